//! A switch marks only its head, or the cases that changed.

use super::lines::{Spot, one_sided};
use super::row::RowExplainer;
use super::words::Word;
use crate::diff::{Action, Edit, Row, RowKind};
use crate::ir::Span;
use crate::lists::matches_in_order;
use crate::pair::{Pair, Side};
use crate::rules::Term;

impl RowExplainer<'_> {
    /// A row for the head, and one for each case that changed.
    pub(super) fn changed_switch(&self, spots: Pair<Spot>) -> Vec<Row> {
        let forms = spots.map(|spot| spot.form);
        let cases = forms.map(|form| form.entries().collect::<Vec<_>>());
        let heads = Pair::from_fn(|side| {
            let whole = spots[side].whole.span;
            Span { end: whole.start + self.modules[side].module.str(whole).find('\n').unwrap_or(0) as u32, ..whole }
        });
        let mut rows = vec![Row::new(RowKind::Same, Pair::from_fn(|side| Some(spots[side].part(heads[side], &[]))))];
        if !self.equality.terms(forms.map(|form| form.head())) {
            rows[0] = self.changed_part(spots, heads);
            let tails = Pair::from_fn(|side| Span {
                start: cases[side].last().map_or(heads[side], |case| case.source).end,
                ..spots[side].whole.span
            });
            let Row { mut notes, edits, .. } = self.changed_part(spots, tails);
            // The cases show their own weights.
            if let Some(weights) = forms.map(|form| form.head().weight()).both() {
                notes.retain(|note| !note.starts_with("!prof"));
                notes.extend((!weights.agrees()).then(|| {
                    format!(
                        "default weight: {}",
                        weights.map(|weight| weight.trim_start_matches("!\"branch_weights\", ")).arrow()
                    )
                }));
            }
            rows[0].notes.extend(notes);
            rows[0].edits.extend(edits);
        }

        let equal = self.equality.equal_entries(forms);
        let mut differs = cases.as_ref().map(|cases| vec![true; cases.len()]);
        equal.iter().for_each(|pair| (differs.left[pair.left], differs.right[pair.right]) = (false, false));
        let changed =
            Pair::from_fn(|side| (0..cases[side].len()).filter(|&case| differs[side][case]).collect::<Vec<_>>());
        let value = |side: Side, case: usize| cases[side][case].text.split(',').next();
        let mut same_value = matches_in_order(changed.as_ref().map(Vec::as_slice), value);
        same_value.sort_unstable();
        for pair in same_value {
            (differs.left[pair.left], differs.right[pair.right]) = (false, false);
            rows.push(self.changed_case(spots, Pair::from_fn(|side| cases[side][pair[side]])));
        }
        for side in Side::BOTH {
            let alone = changed[side].iter().filter(|&&case| differs[side][case]);
            rows.extend(alone.map(|&case| one_sided(side, spots[side].part(cases[side][case].source, &[]), "case")));
        }
        rows
    }

    fn changed_case(&self, spots: Pair<Spot>, cases: Pair<Term>) -> Row {
        let sources = cases.map(|case| case.source);
        let targets = Pair::from_fn(|side| {
            cases[side].operands.iter().map(|&operand| self.equality.class(side, operand)).collect::<Vec<_>>()
        });
        if !targets.agrees() {
            let labels = Pair::from_fn(|side| {
                let module = self.modules[side].module;
                let slots = module.slots(spots[side].whole);
                let label = slots[slots.partition_point(|slot| slot.span.end <= sources[side].end).saturating_sub(1)];
                vec![Word::of(label)]
            });
            return self.row(spots, sources, &[labels], "case");
        }
        let weights = cases.map(|case| case.weight().unwrap_or_default());
        let value = cases.right.text.split([' ', ',']).nth(1).unwrap_or_default();
        let (note, action) = match weights.agrees() {
            true => ("the case has another place in the switch".to_owned(), Action::Moved),
            false => (
                format!("weight of case {value}: {}", weights.arrow()),
                Action::Replaced(Pair::new("!prof".into(), "!prof".into())),
            ),
        };
        Row {
            notes: vec![note],
            edits: vec![Edit { subject: "case".to_owned(), action }],
            ..self.row(spots, sources, &[], "case")
        }
    }
}
