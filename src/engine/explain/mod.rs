//! Turns findings into the sections of a [`Diff`].

mod alignment;
mod attributes;
mod blocks;
mod edits;
mod lines;
mod metadata;
mod names;
mod row;
mod switch;
mod words;

use rayon::prelude::*;

use super::check::{Classes, Equality, Finding};
use super::map::{BodyMap, ModuleMap};
use crate::diff::{Action, Detail, Diff, Edit, Note, Row, RowKind, Section, SectionKind};
use crate::ir::{ItemId, ItemKind};
use crate::pair::{Pair, Side};
use crate::rules::{NameChange, NormalBody, NormalModule};
use lines::{Spot, local_name};
use row::RowExplainer;

pub struct Explainer<'a> {
    pub modules: Pair<&'a NormalModule<'a>>,
    pub map: &'a ModuleMap,
    pub classes: Pair<&'a Classes>,
    pub detail: Detail,
}

impl Explainer<'_> {
    pub fn explain(&self, findings: &[Finding]) -> Diff {
        let mut sections: Vec<Section> =
            findings.par_iter().filter(|finding| finding.has_lines()).map(|finding| self.section(finding)).collect();
        sections.sort_by_key(|section| (section.only_in(), std::cmp::Reverse(section.kind)));
        sections.dedup_by(|next, first| {
            let both_in_module = next.kind == SectionKind::Module && first.kind == SectionKind::Module;
            if both_in_module {
                first.rows.append(&mut next.rows);
            }
            both_in_module
        });
        let rehashed = findings.iter().filter(|finding| finding.name_change == NameChange::Rehashed);
        Diff {
            sections,
            rehashed: rehashed.filter_map(|finding| self.names(finding.items).both()).collect(),
            ..Diff::default()
        }
    }

    fn names(&self, items: Pair<Option<ItemId>>) -> Pair<Option<String>> {
        Pair::from_fn(|side| items[side].map(|item| self.modules[side].module.name(item).to_owned()))
    }

    fn section(&self, finding: &Finding) -> Section {
        let items = finding.items;
        let kind = match Pair::from_fn(|side| items[side].map(|item| self.modules[side].kind(item))).newest() {
            Some(ItemKind::Function) => SectionKind::Function,
            Some(ItemKind::Variable | ItemKind::Alias) => SectionKind::Global,
            Some(ItemKind::Type) => SectionKind::Type,
            _ => SectionKind::Module,
        };
        let bodies = Pair::from_fn(|side| self.modules[side].body(items[side]?));
        let mut definition = self.definition(finding);
        if let Some((side, _)) = bodies.only().filter(|_| items.both().is_some()) {
            definition.notes.push(Note::BodyOnlyIn(side));
        }
        if let (Some(bodies), Some(function)) = (bodies.both(), items.left) {
            definition.notes.extend(displaced_arguments(bodies, &self.map.bodies[&function]));
        }
        let blocks = match (bodies.both(), bodies.only(), items.left) {
            (Some(bodies), _, Some(function)) => {
                self.paired_blocks(bodies, &self.map.bodies[&function], finding.verdicts.as_ref())
            }
            (_, Some((side, body)), _) if self.detail == Detail::Context => self.whole_body(side, body),
            _ => Vec::new(),
        };
        Section {
            kind,
            name: if kind == SectionKind::Module { Pair::default() } else { self.names(items) },
            size: bodies.map(|body| body.map_or(0, |body| body.function.size())),
            rows: if definition.is_marked() || self.detail == Detail::Context { vec![definition] } else { Vec::new() },
            blocks,
            proof: None,
        }
    }

    /// The row of an item's own line.
    fn definition(&self, finding: &Finding) -> Row {
        let spots = Pair::from_fn(|side| Spot::of_item(self.modules[side], finding.items[side]?));
        if let Some((side, spot)) = spots.only() {
            return spot.alone(side);
        }
        let mut row = Row::new(RowKind::Same, spots.map(|spot| spot.map(Spot::line)));
        let Some(spots) = spots.both() else { return row };
        let edit = |action| Edit::new(spots.right.subject(), action);
        if finding.line_differs {
            row = self.explainer(Equality::new(self.classes), None).changed(spots);
        }
        if finding.name_change == NameChange::Renamed {
            row.kind = RowKind::Changed;
            row.edits.push(edit(Action::Renamed));
            Side::BOTH.into_iter().for_each(|side| spots[side].emphasise_name(&mut row.lines[side]));
        }
        if finding.moved {
            row.kind = RowKind::Changed;
            row.edits.push(edit(Action::Moved));
            row.notes.push(Note::MovedInSection);
        }
        row
    }

    fn explainer<'e>(&'e self, equality: Equality<'e>, body: Option<row::Body<'e>>) -> RowExplainer<'e> {
        RowExplainer { modules: self.modules, items: &self.map.items, equality, body }
    }
}

/// A note on the arguments that have both another place and another name. Their uses are not marked.
fn displaced_arguments(bodies: Pair<&NormalBody>, map: &BodyMap) -> Option<Note> {
    let mut right = bodies.right.function.arguments();
    let displaced = bodies.left.function.arguments().filter_map(|left| {
        let in_its_place = right.next();
        let pair = map.locals.pair_of(Side::Left, left).filter(|pair| Some(pair.right) != in_its_place)?;
        let names = Pair::from_fn(|side| local_name(bodies[side].module, bodies[side].function, pair[side]));
        Some(names).filter(|names| !names.agrees())
    });
    let displaced: Vec<Pair<String>> = displaced.collect();
    (!displaced.is_empty()).then_some(Note::ArgumentsMoved(displaced))
}
