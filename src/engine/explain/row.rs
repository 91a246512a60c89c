//! Says what differs between two paired lines: what to emphasise, what to note, what the edits are.

use super::lines::Spot;
use super::lookups::Lookups;
use super::words::{self, Hunk, Word};
use crate::diff::{Action, Edit, Note, Row, RowKind};
use crate::engine::check::{Classes, Equality};
use crate::engine::map::{Bijection, BodyMap};
use crate::ir::{Function, ItemId, ItemKind};
use crate::pair::{Pair, Side};
use crate::rules::{LineOf, NormalModule};
use crate::syntax::{Opcode, Span};

/// No more than this many hunks of a line, or words of a hunk, get a note.
pub const MOST_EXPLAINED: usize = 12;

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub functions: Pair<&'a Function>,
    pub map: &'a BodyMap,
}

#[derive(Clone, Copy)]
pub struct RowExplainer<'a> {
    pub modules: Pair<&'a NormalModule<'a>>,
    pub items: &'a Bijection<ItemId>,
    pub classes: Pair<&'a Classes>,
    pub equality: Equality<'a>,
    pub lookups: &'a Lookups,
    pub body: Option<Body<'a>>,
}

impl RowExplainer<'_> {
    /// The row of a line that only `side` has.
    pub fn alone(&self, side: Side, spot: Spot) -> Row {
        self.part_alone(side, spot, spot.whole.span, spot.subject())
    }

    pub(super) fn part_alone(&self, side: Side, spot: Spot, span: Span, subject: &str) -> Row {
        let (kind, action) = match side {
            Side::Left => (RowKind::Removed, Action::Removed),
            Side::Right => (RowKind::Added, Action::Added),
        };
        let line = self.line(Pair::oriented(side, Some(spot), None), side, span, &[]);
        Row { edits: vec![Edit::new(subject, action)], ..Row::new(kind, Pair::oriented(side, Some(line), None)) }
    }

    pub fn changed(&self, spots: Pair<Spot>) -> Row {
        self.changed_part(spots, spots.map(|spot| spot.whole.span)).with_an_edit(spots.right.subject())
    }

    pub fn changed_instruction(&self, spots: Pair<Spot>) -> Vec<Row> {
        const SWITCH: LineOf = LineOf::Instruction(Opcode::Switch);
        match (spots.left.kind, spots.right.kind) {
            (SWITCH, SWITCH) => self.changed_switch(spots),
            (LineOf::Instruction(opcode), _) => {
                vec![RowExplainer { equality: self.equality.at(opcode), ..*self }.changed(spots)]
            }
            _ => vec![self.changed(spots)],
        }
    }

    pub(super) fn changed_part(&self, spots: Pair<Spot>, spans: Pair<Span>) -> Row {
        let hunks = words::differing(spots, spans, self.equality);
        let subject = spots.right.subject();
        let mut row = self.row(spots, spans, &hunks, subject);
        // Two unrelated instructions, or calls, differ in all sorts of things that are not worth a note.
        if spots.left.subject() != subject {
            row.notes.clear();
        } else if let Some(callees) = self.changed_callees(spots, &hunks) {
            let on_callees = self.notes_on_names(spots, &callees.map(|callee| vec![callee]), true);
            row.notes.retain(|note| on_callees.contains(note) || matches!(note, Note::Location { .. }));
        }
        let faults = spots.map(|spot| spot.form.oddity());
        if !faults.agrees() {
            for side in Side::BOTH {
                row.notes.extend(faults[side].map(|fault| Note::Invalid(side, fault.to_owned())));
            }
            row.edits.push(Edit::replaced(subject, faults.map(|fault| fault.map_or("", |_| "invalid position"))));
            row.replaced_values.clear();
        } else if hunks.is_empty() && spans == spots.map(|spot| spot.whole.span) {
            row.notes.push(Note::Reordered);
        }
        row
    }

    pub(super) fn row(&self, spots: Pair<Spot>, spans: Pair<Span>, hunks: &[Hunk], subject: &str) -> Row {
        let words = Pair::from_fn(|side| hunks.iter().flat_map(|hunk| &hunk[side]).copied().collect::<Vec<_>>());
        let lines = Pair::from_fn(|side| {
            let emphasis: Vec<Span> = words[side].iter().map(|word| word.span).collect();
            Some(self.line(spots.map(Some), side, spans[side], &emphasis))
        });
        let mut row = Row::new(RowKind::Changed, lines);
        self.explain_attribute_group(&mut row, &words, subject);
        self.explain_attachments(&mut row, &words, subject);

        let mut visible = hunks.to_vec();
        words::remove(&mut visible, |side, word| {
            word.is_attachment() || self.item_of_kind(side, word, ItemKind::AttributeGroup).is_some()
        });
        let only_locals_differ = words.left.iter().chain(&words.right).all(|word| word.local().is_some());
        for hunk in visible.iter().take(MOST_EXPLAINED) {
            for note in self.notes_on_names(spots, hunk, only_locals_differ) {
                if !row.notes.contains(&note) {
                    row.notes.push(note);
                }
            }
        }
        row.edits.extend(self.visible_edits(spots, visible, subject));
        row.edits.sort();
        row.edits.dedup();
        row.replaced_values =
            hunks.iter().map(|hunk| self.replacement(spots, hunk)).collect::<Option<_>>().unwrap_or_default();
        row
    }

    fn explain_attribute_group(&self, row: &mut Row, words: &Hunk, subject: &str) {
        let groups = Pair::from_fn(|side| {
            words[side].iter().find_map(|word| self.item_of_kind(side, word, ItemKind::AttributeGroup))
        });
        let changes = self.attribute_changes(groups);
        if !changes.is_empty() {
            row.edits.extend(changes.iter().map(|change| Edit::replaced(subject, change.clone())));
            row.notes.push(Note::Attributes(changes));
        }
    }

    fn explain_attachments(&self, row: &mut Row, words: &Hunk, subject: &str) {
        let attachments = words.left.iter().chain(&words.right).filter(|word| word.is_attachment());
        let mut kinds: Vec<&str> = attachments.map(|word| word.text).collect();
        kinds.sort_unstable();
        kinds.dedup();
        for kind in kinds {
            let nodes = Pair::from_fn(|side| {
                words[side].iter().filter(|word| word.text == kind).filter_map(Word::item).collect::<Vec<_>>()
            });
            let tokens = nodes.as_ref().map(|nodes| if nodes.is_empty() { "" } else { kind });
            if let Some(change) = self.node_change(kind, nodes) {
                row.notes.push(Note::Metadata { kind: Some(kind.to_owned()), change });
                row.edits.push(Edit::replaced(subject, tokens));
            }
        }
    }

    /// The callees of two direct calls, if they differ.
    pub(super) fn changed_callees(&self, spots: Pair<Spot>, hunks: &[Hunk]) -> Option<Pair<Word<'static>>> {
        if spots.left.kind != LineOf::Instruction(Opcode::Call) || spots.right.kind != spots.left.kind {
            return None;
        }
        let callees = spots.map(|spot| spot.module.module.callee(spot.whole).map(Word::of)).both()?;
        let are_direct = callees.left.item().is_some() && callees.right.item().is_some();
        let differ = hunks.iter().flat_map(|hunk| &hunk.left).any(|word| word.span == callees.left.span);
        (are_direct && differ).then_some(callees)
    }

    pub(super) fn item_of_kind(&self, side: Side, word: &Word, kind: ItemKind) -> Option<ItemId> {
        word.item().filter(|&item| self.modules[side].kind(item) == kind)
    }
}

impl Row {
    /// A change that no word shows, such as a new order of the same ones, must not drop out of the summaries.
    pub(super) fn with_an_edit(mut self, subject: &str) -> Row {
        if self.edits.is_empty() {
            self.edits.push(Edit::replaced(subject, Pair::new("", "")));
        }
        self
    }
}
