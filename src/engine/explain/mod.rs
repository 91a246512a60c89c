//! Turns findings into the sections of a [`Diff`].

mod alignment;
mod attributes;
mod blocks;
mod edits;
mod inversion;
mod lines;
mod location;
mod lookups;
mod metadata;
mod names;
mod row;
mod spelling;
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
use lookups::Lookups;
use row::{Body, RowExplainer};

pub struct Explainer<'a> {
    pub modules: Pair<&'a NormalModule<'a>>,
    pub map: &'a ModuleMap,
    pub classes: Pair<&'a Classes>,
    pub detail: Detail,
}

impl Explainer<'_> {
    pub fn explain(&self, findings: &[Finding]) -> Diff {
        let lookups = Lookups::default();
        let rows = RowExplainer {
            modules: self.modules,
            items: &self.map.items,
            classes: self.classes,
            equality: Equality::new(self.classes),
            lookups: &lookups,
            body: None,
        };
        let mut sections: Vec<Section> = findings
            .par_iter()
            .filter(|finding| finding.has_lines())
            .map(|finding| self.section(rows, finding))
            .collect();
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

    fn section(&self, rows: RowExplainer, finding: &Finding) -> Section {
        let items = finding.items;
        let kind = match Pair::from_fn(|side| items[side].map(|item| self.modules[side].kind(item))).newest() {
            Some(ItemKind::Function) => SectionKind::Function,
            Some(ItemKind::Variable | ItemKind::Alias) => SectionKind::Global,
            Some(ItemKind::Type) => SectionKind::Type,
            _ => SectionKind::Module,
        };
        let bodies = Pair::from_fn(|side| self.modules[side].body(items[side]?));
        let map = bodies.both().zip(items.left).map(|(bodies, function)| self.map.bodies[&function].as_printed(bodies));
        let functions = bodies.both().map(|bodies| bodies.map(|body| body.function));
        let body = functions.zip(map.as_deref()).map(|(functions, map)| Body { functions, map });
        let rows = match body {
            Some(body) => {
                RowExplainer { equality: rows.equality.within(body.functions, body.map), body: Some(body), ..rows }
            }
            None => rows,
        };
        let mut definition = self.definition(rows, finding);
        let mut blocks = Vec::new();
        if let (Some(bodies), Some(body)) = (bodies.both(), body) {
            definition.notes.extend(displaced_arguments(bodies, body.map));
            blocks = rows.paired_blocks(bodies, body, self.detail, finding.verdicts.as_ref());
        } else if let Some((side, body)) = bodies.only() {
            if items.both().is_some() {
                definition.notes.push(Note::BodyOnlyIn(side));
            }
            if self.detail == Detail::Context {
                blocks = rows.whole_body(side, body);
            }
        }
        Section {
            kind,
            name: if kind == SectionKind::Module { Pair::default() } else { self.names(items) },
            size: bodies.map(|body| body.map_or(0, |body| body.function.size())),
            rows: if definition.is_marked() || self.detail == Detail::Context { vec![definition] } else { Vec::new() },
            blocks,
            proof: None,
            effects: Default::default(),
        }
    }

    /// The row of an item's own line.
    fn definition(&self, rows: RowExplainer, finding: &Finding) -> Row {
        let spots = Pair::from_fn(|side| Spot::of_item(self.modules[side], finding.items[side]?));
        if let Some((side, spot)) = spots.only() {
            return Row { notes: Vec::from_iter(rows.location_note(finding.items)), ..rows.alone(side, spot) };
        }
        let mut row = Row::new(RowKind::Same, rows.lines(spots));
        let Some(spots) = spots.both() else { return row };
        let edit = |action| Edit::new(spots.right.subject(), action);
        if finding.line_differs {
            row = rows.changed(spots);
            row.notes.extend(rows.location_note(finding.items));
            // Only the uses within a body are summed up.
            row.replaced_values.clear();
        }
        if finding.name_change == NameChange::Renamed {
            row.kind = RowKind::Changed;
            row.edits.push(edit(Action::Renamed));
            for side in Side::BOTH {
                if let Some(line) = &mut row.lines[side] {
                    spots[side].emphasise_name(line);
                }
            }
        }
        if finding.moved {
            row.kind = RowKind::Changed;
            row.edits.push(edit(Action::Moved));
            row.notes.push(Note::MovedInSection);
        }
        row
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
