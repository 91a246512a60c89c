//! Turns the words in which two lines differ into edits. Every such word is part of one.

use super::lines::Spot;
use super::row::RowExplainer;
use super::words::{self, Hunk, Word};
use crate::diff::{Action, Edit};
use crate::ir::{ItemKind, Ref, Span};
use crate::pair::{Pair, Side};
use crate::rules::LineOf;

impl RowExplainer<'_> {
    /// The edits of the hunks that the lines show, that is, without attribute groups and attachments.
    pub(super) fn visible_edits(&self, spots: Pair<Spot>, mut hunks: Vec<Hunk>, subject: &str) -> Vec<Edit> {
        /// The entries of a table are too many, and too unlike those of any other, to count one by one.
        const MOST_ENTRIES: usize = 2;
        let mut edits = Vec::new();
        let subjects = spots.map(Spot::subject);
        if !subjects.agrees() {
            edits.push(Edit::replaced("instruction", subjects));
            // Two kinds of instruction differ in all sorts of ways, which make sense only together.
            let rest = |side: Side| hunks.iter().flat_map(|hunk| &hunk[side]).copied().collect::<Vec<_>>();
            hunks = vec![Pair::from_fn(rest)];
            words::remove(&mut hunks, |side, word| word.text == subjects[side]);
        } else if let Some(callees) = self.changed_callees(spots, &hunks) {
            edits.push(Edit::replaced(subject, Pair::from_fn(|side| self.abstracted(spots, side, &[callees[side]]))));
            words::remove(&mut hunks, |side, word| word.span == callees[side].span);
        }

        let is_table = matches!(spots.right.kind, LineOf::Item(ItemKind::Variable | ItemKind::Type | ItemKind::Node));
        let is_entry = |hunk: &Hunk| hunk.left.iter().chain(&hunk.right).all(|word| word.is_in_brackets);
        if is_table && hunks.iter().filter(|hunk| is_entry(hunk)).count() > MOST_ENTRIES {
            edits.push(Edit::replaced(subject, Pair::from_fn(|_| "content")));
            hunks.retain(|hunk| !is_entry(hunk));
        }
        let defined = spots.map(|spot| spot.defines.item());
        for hunk in &hunks {
            edits.push(if self.is_moved_location(defined, hunk) {
                Edit::new("source location", Action::Moved)
            } else {
                Edit::replaced(subject, Pair::from_fn(|side| self.abstracted(spots, side, &hunk[side])))
            });
        }
        edits
    }

    /// Words without the names that vary from place to place.
    fn abstracted(&self, spots: Pair<Spot>, side: Side, words: &[Word]) -> String {
        let module = self.modules[side];
        let mut text = String::new();
        for word in words {
            let spelling = match word.target {
                Some(Ref::Local(_)) => "%_".to_owned(),
                Some(Ref::Item(item)) if module.kind(item) == ItemKind::Node => "!_".to_owned(),
                Some(Ref::Item(item)) if module.is_private(item) => "@_".to_owned(),
                Some(_) => module.module.str(word.span).to_owned(),
                None => without_private_names(spots[side], word.span),
            };
            let is_joined = text.ends_with(['(', '[', '<']) || spelling.starts_with(['(', ')', ']', '>']);
            if !text.is_empty() && !is_joined {
                text.push(' ');
            }
            text.push_str(&spelling);
        }
        text
    }
}

/// A word may be a whole constant expression.
fn without_private_names(spot: Spot, span: Span) -> String {
    let (module, mut text, mut start) = (spot.module.module, String::new(), span.start);
    let slots = module.slots(spot.whole);
    let within = slots[slots.partition_point(|slot| slot.span.start < span.start)..].iter();
    for slot in within.take_while(|slot| slot.span.end <= span.end) {
        if slot.target.item().is_some_and(|item| spot.module.is_private(item)) {
            text.extend([module.str(Span { start, end: slot.span.start }), "@_"]);
            start = slot.span.end;
        }
    }
    text + module.str(Span { start, ..span })
}
