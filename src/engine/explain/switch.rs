//! A switch marks only its head, or the cases that changed.

use super::lines::Spot;
use super::row::RowExplainer;
use super::words::Word;
use crate::diff::{Action, Edit, Note, Row, RowKind};
use crate::lists::matches_in_order;
use crate::pair::{Pair, Side};
use crate::rules::Term;
use crate::syntax::Span;

impl RowExplainer<'_> {
    /// A row for the head, and one for each case that changed.
    pub(super) fn changed_switch(&self, spots: Pair<Spot>) -> Vec<Row> {
        let forms = spots.map(|spot| spot.form);
        let cases = forms.map(|form| form.entries().collect::<Vec<_>>());
        let heads = Pair::from_fn(|side| {
            let whole = spots[side].whole.span;
            Span { end: whole.start + self.modules[side].module.str(whole).find('\n').unwrap_or(0) as u32, ..whole }
        });
        let mut rows = Vec::new();
        if self.equality.terms(forms.map(|form| form.head())) {
            rows.push(Row::new(
                RowKind::Same,
                Pair::from_fn(|side| Some(self.line(spots.map(Some), side, heads[side], &[]))),
            ));
        } else {
            let mut head = self.changed_part(spots, heads);
            let tails = Pair::from_fn(|side| Span {
                start: cases[side].last().map_or(heads[side], |case| case.source).end,
                ..spots[side].whole.span
            });
            let Row { mut notes, edits, .. } = self.changed_part(spots, tails);
            // The cases show their own weights.
            if let Some(weights) = forms.map(|form| form.head().weight()).both() {
                notes.retain(|note| !matches!(note, Note::Metadata { kind: Some(kind), .. } if kind == "!prof"));
                if !weights.agrees() {
                    let weights = weights.map(|weight| weight.trim_start_matches("!\"branch_weights\", ").to_owned());
                    notes.push(Note::Weight { case: None, weights });
                }
            }
            if !edits.is_empty() {
                head.replaced_values.clear();
            }
            head.notes.extend(notes);
            head.edits.extend(edits);
            head.edits.dedup();
            rows.push(head.with_an_edit("switch"));
        }

        let equal = self.equality.equal_entries(forms);
        let mut differs = cases.as_ref().map(|cases| vec![true; cases.len()]);
        for pair in equal {
            differs.left[pair.left] = false;
            differs.right[pair.right] = false;
        }
        let changed =
            Pair::from_fn(|side| (0..cases[side].len()).filter(|&case| differs[side][case]).collect::<Vec<_>>());
        let value = |side: Side, case: usize| cases[side][case].text.split(',').next();
        let mut same_value = matches_in_order(changed.as_ref().map(Vec::as_slice), value);
        same_value.sort_unstable();
        for pair in same_value {
            differs.left[pair.left] = false;
            differs.right[pair.right] = false;
            rows.push(self.changed_case(spots, Pair::from_fn(|side| cases[side][pair[side]])));
        }
        for side in Side::BOTH {
            let alone = changed[side].iter().filter(|&&case| differs[side][case]);
            rows.extend(alone.map(|&case| self.part_alone(side, spots[side], cases[side][case].source, "case")));
        }
        rows
    }

    fn changed_case(&self, spots: Pair<Spot>, cases: Pair<Term>) -> Row {
        let sources = cases.map(|case| case.source);
        let targets = Pair::from_fn(|side| {
            cases[side].operands.iter().map(|&operand| self.equality.class(side, operand)).collect::<Vec<_>>()
        });
        let label = |side: Side| {
            let slots = self.modules[side].module.slots(spots[side].whole);
            let last = slots.partition_point(|slot| slot.span.end <= sources[side].end).saturating_sub(1);
            vec![Word::of(slots[last])]
        };
        let hunks = if targets.agrees() { Vec::new() } else { vec![Pair::from_fn(label)] };
        let mut row = self.row(spots, sources, &hunks, "case");
        let weights = cases.map(|case| case.weight().unwrap_or_default().to_owned());
        if !weights.agrees() {
            let value = cases.right.text.split([' ', ',']).nth(1).unwrap_or_default();
            row.notes.push(Note::Weight { case: Some(value.to_owned()), weights });
            row.replaced_values.clear();
            row.edits.push(Edit::replaced("case", Pair::new("!prof", "!prof")));
        } else if targets.agrees() {
            row.notes.push(Note::CaseMoved);
            row.edits.push(Edit::new("case", Action::Moved));
        }
        row
    }
}
