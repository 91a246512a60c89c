//! Lays two bodies out as blocks of rows.

use super::alignment::{Aligned, AlignedBlock, Alignment, positions, targets};
use super::inversion::Inversions;
use super::lines::{Spot, local_name};
use super::row::{Body, RowExplainer};
use crate::diff::{Action, Block, Detail, Edit, Note, Row, RowKind};
use crate::engine::check::{Verdict, Verdicts};
use crate::ir::LocalId;
use crate::pair::{Pair, Side};
use crate::rules::NormalBody;

impl<'a> RowExplainer<'a> {
    /// `self` must be for the two `bodies`.
    pub(super) fn paired_blocks(
        &self,
        bodies: Pair<&NormalBody>,
        body: Body<'a>,
        detail: Detail,
        verdicts: Option<&Verdicts>,
    ) -> Vec<Block> {
        if verdicts.is_none() && detail == Detail::Changes {
            return Vec::new();
        }
        let (map, outlines) = (body.map, body.map.outlines(bodies));
        let unfolded = bodies.map(|body| body.outline(|_| false));
        let alignment = Alignment { outlines: outlines.as_ref(), unfolded: unfolded.as_ref(), map, verdicts };
        let inversions = verdicts.map(|verdicts| self.inversions(body, verdicts)).unwrap_or_default();
        let layout = Layout { explainer: *self, alignment, inversions, detail };

        let pieces = alignment.pieces(detail);
        let has_context = detail == Detail::Context;
        let mut successors = if has_context { alignment.successors(&pieces) } else { Vec::new() }.into_iter();
        let mut blocks = Vec::new();
        for piece in &pieces {
            let rows = layout.rows(piece);
            if has_context || !rows.is_empty() {
                let label = Pair::from_fn(|side| piece.labels[side].map(|label| layout.name(side, label)));
                let successors = successors.next().unwrap_or_default();
                blocks.push(Block { label, continues: piece.continues, rows, successors });
            }
        }
        blocks
    }

    /// The blocks of a body that only `side` has.
    pub(super) fn whole_body(&self, side: Side, body: &NormalBody) -> Vec<Block> {
        let (outline, function) = (body.outline(|_| false), body.function);
        let positions = positions(function.blocks.iter().copied().map(Some));
        let block = |&label: &LocalId| {
            let spots = outline
                .instructions_in(label)
                .filter_map(|local| Spot::of_instruction(self.modules[side], &outline, local));
            // The function counts as one edit, not one for each of its instructions.
            let rows = spots.enumerate().map(|(index, spot)| Row {
                continues_run: index > 0,
                edits: Vec::new(),
                ..self.alone(side, spot)
            });
            Block {
                label: Pair::oriented(side, Some(local_name(body.module, function, label)), None),
                continues: Pair::default(),
                rows: rows.collect(),
                successors: Pair::oriented(side, targets(&outline, label, &positions), Vec::new()),
            }
        };
        function.blocks.iter().map(block).collect()
    }
}

struct Layout<'a> {
    explainer: RowExplainer<'a>,
    alignment: Alignment<'a>,
    inversions: Inversions,
    detail: Detail,
}

impl Layout<'_> {
    fn name(&self, side: Side, local: LocalId) -> String {
        local_name(self.alignment.outlines[side].body.module, self.alignment.outlines[side].function(), local)
    }

    fn rows(&self, piece: &AlignedBlock) -> Vec<Row> {
        let (mut rows, mut in_run) = (Vec::new(), false);
        for &entry in &piece.instructions {
            let Some(verdict) =
                Pair::from_fn(|side| entry[side].map(|local| self.alignment.verdict(side, local))).newest()
            else {
                continue;
            };
            // What a rule took out of the left, or let stand elsewhere, is no context for the right.
            if verdict == Verdict::Same && entry.right.is_none() {
                continue;
            }
            if verdict != Verdict::Same || self.detail == Detail::Context {
                let spots = Pair::from_fn(|side| {
                    Spot::of_instruction(self.explainer.modules[side], self.alignment.unfolded[side], entry[side]?)
                });
                for mut row in self.rows_of(entry, spots, verdict) {
                    if row.is_marked() {
                        self.explainer.explain_inversion(&self.inversions, entry, spots, &mut row);
                    }
                    row.continues_run = in_run && row.is_marked();
                    in_run = row.is_marked();
                    if row.is_marked() || self.detail == Detail::Context {
                        rows.push(row);
                    }
                }
            }
            in_run &= verdict != Verdict::Same;
        }
        rows
    }

    fn rows_of(&self, entry: Aligned, spots: Pair<Option<Spot>>, verdict: Verdict) -> Vec<Row> {
        let plain = |kind| Row::new(kind, self.explainer.lines(spots));
        match (verdict, spots.both(), spots.only().zip(entry.newest())) {
            (Verdict::Changed, Some(spots), _) => self.explainer.changed_instruction(spots),
            (Verdict::BlockMoved, Some(_), _) => {
                let edits = vec![Edit::new("block", Action::Moved)];
                vec![Row { notes: vec![Note::BlockMoved], edits, ..plain(RowKind::Changed) }]
            }
            (Verdict::Moved, _, Some(((side, spot), local))) if self.is_one_instruction(side, local, spot) => {
                let row = Row { notes: Vec::from_iter(self.whereabouts(side, local)), ..plain(RowKind::Moved) };
                let edits = vec![Edit::new(spot.subject(), Action::Moved)];
                vec![if side == Side::Right { Row { edits, ..row } } else { Row { shared_edits: edits, ..row } }]
            }
            (Verdict::Moved | Verdict::Unpaired, _, Some(((side, spot), _))) => vec![self.explainer.alone(side, spot)],
            _ => vec![plain(RowKind::Same)],
        }
    }

    /// Whether an instruction and its partner elsewhere are equal. If not, one replaces the other.
    fn is_one_instruction(&self, side: Side, local: LocalId, spot: Spot) -> bool {
        let Alignment { unfolded: outlines, map, .. } = self.alignment;
        let partner = map.locals.partner(side, local).and_then(|partner| outlines[side.other()].form(partner));
        let equality = self.explainer.equality.at(outlines[side].opcode(local));
        partner.is_some_and(|partner| equality.forms(Pair::oriented(side, spot.form, partner)))
    }

    fn whereabouts(&self, side: Side, local: LocalId) -> Option<Note> {
        let Alignment { unfolded: outlines, map, .. } = self.alignment;
        let pair = map.locals.pair_of(side, local)?;
        let blocks = Pair::from_fn(|side| outlines[side].block_of(pair[side]));
        if map.have_one_place(blocks) {
            return Some(Note::InstructionMoved(None));
        }
        let elsewhere = self.explainer.local_name(self.explainer.body?, side.other(), blocks[side.other()]);
        Some(Note::InstructionMoved(Some(elsewhere)))
    }
}
