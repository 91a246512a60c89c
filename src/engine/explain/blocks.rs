//! Lays two bodies out as blocks of rows.

use super::Explainer;
use super::alignment::{Alignment, Entry, Piece, positions, targets};
use super::lines::{Spot, local_name};
use super::row::{Body, RowExplainer};
use crate::diff::{Action, Block, Detail, Edit, Row, RowKind};
use crate::engine::check::{Equality, Verdict, Verdicts};
use crate::engine::map::BodyMap;
use crate::ir::{LocalId, Opcode};
use crate::pair::{Pair, Side};
use crate::rules::NormalBody;

impl Explainer<'_> {
    pub(super) fn paired_blocks(
        &self,
        bodies: Pair<&NormalBody>,
        map: &BodyMap,
        verdicts: Option<&Verdicts>,
    ) -> Vec<Block> {
        if verdicts.is_none() && self.detail == Detail::Changes {
            return Vec::new();
        }
        let (outlines, functions) = (map.outlines(bodies), bodies.map(|body| body.function));
        let explainer =
            self.explainer(Equality::new(self.classes).within(functions, map), Some(Body { functions, map }));
        let unfolded = bodies.map(|body| body.outline(|_| false));
        let alignment = Alignment { outlines: outlines.as_ref(), unfolded: unfolded.as_ref(), map, verdicts };
        let layout = Layout { explainer, alignment, detail: self.detail };

        let pieces = alignment.pieces(self.detail);
        let mut successors =
            (self.detail == Detail::Context).then(|| alignment.successors(&pieces)).into_iter().flatten();
        let block = |piece: &Piece| {
            let (rows, successors) = (layout.rows(piece), successors.next().unwrap_or_default());
            let label = || Pair::from_fn(|side| piece.labels[side].map(|label| layout.name(side, label)));
            (!rows.is_empty() || self.detail == Detail::Context).then(|| Block {
                label: label(),
                continues: piece.continues,
                rows,
                successors,
            })
        };
        pieces.iter().filter_map(block).collect()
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
                ..spot.alone(side)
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
    detail: Detail,
}

impl Layout<'_> {
    fn name(&self, side: Side, local: LocalId) -> String {
        local_name(self.alignment.outlines[side].body.module, self.alignment.outlines[side].function(), local)
    }

    fn rows(&self, piece: &Piece) -> Vec<Row> {
        let (mut rows, mut in_run) = (Vec::new(), false);
        for &entry in &piece.instructions {
            let Some(verdict) =
                Pair::from_fn(|side| entry[side].map(|local| self.alignment.verdict(side, local))).newest()
            else {
                continue;
            };
            if verdict != Verdict::Same || self.detail == Detail::Context {
                let spots = Pair::from_fn(|side| {
                    Spot::of_instruction(self.explainer.modules[side], self.alignment.unfolded[side], entry[side]?)
                });
                for mut row in self.rows_of(entry, spots, verdict) {
                    row.continues_run = std::mem::replace(&mut in_run, row.is_marked()) && row.is_marked();
                    rows.extend(Some(row).filter(|row| row.is_marked() || self.detail == Detail::Context));
                }
            }
            in_run &= verdict != Verdict::Same;
        }
        rows.chunk_by_mut(|_, next| next.continues_run).for_each(say_which_moved);
        rows
    }

    fn rows_of(&self, entry: Entry, spots: Pair<Option<Spot>>, verdict: Verdict) -> Vec<Row> {
        let plain = |kind| Row::new(kind, spots.map(|spot| spot.map(Spot::line)));
        let moved = |spot: Spot| Edit { subject: spot.subject().to_owned(), action: Action::Moved };
        match (verdict, spots.both(), spots.only().zip(entry.newest())) {
            (Verdict::Changed, Some(spots), _) => self.explainer.changed_instruction(spots),
            (Verdict::BlockMoved, Some(_), _) => {
                let edit = Edit { subject: "block".to_owned(), action: Action::Moved };
                vec![Row {
                    notes: vec!["the block has another place in the function".to_owned()],
                    edits: vec![edit],
                    ..plain(RowKind::Changed)
                }]
            }
            (Verdict::Moved, _, Some(((side, spot), local))) if self.is_one_instruction(side, local, spot) => {
                let edits = Vec::from_iter((side == Side::Right).then(|| moved(spot)));
                vec![Row { notes: Vec::from_iter(self.whereabouts(side, local)), edits, ..plain(RowKind::Moved) }]
            }
            (Verdict::Moved | Verdict::Unpaired, _, Some(((side, spot), _))) => vec![spot.alone(side)],
            _ => vec![plain(RowKind::Same)],
        }
    }

    /// Whether an instruction and its partner elsewhere are equal. If not, one replaces the other.
    fn is_one_instruction(&self, side: Side, local: LocalId, spot: Spot) -> bool {
        let Alignment { outlines, map, .. } = self.alignment;
        let partner = map.locals.partner(side, local).and_then(|partner| outlines[side.other()].form(partner));
        let equality = self.explainer.equality.at(outlines[side].opcode(local));
        partner.is_some_and(|partner| equality.forms(Pair::oriented(side, spot.form, partner)))
    }

    fn whereabouts(&self, side: Side, local: LocalId) -> Option<String> {
        let Alignment { outlines, map, .. } = self.alignment;
        let pair = map.locals.pair_of(side, local)?;
        let blocks = Pair::from_fn(|side| outlines[side].block_of(pair[side]));
        let elsewhere = self.name(side.other(), blocks[side.other()]);
        Some(match side {
            _ if map.have_one_place(blocks) => "moved within the block".to_owned(),
            Side::Left => format!("moved to block %{elsewhere}"),
            Side::Right => format!("moved from block %{elsewhere}"),
        })
    }
}

/// Within a run, notes follow all the lines, so one about some of them has to say which.
fn say_which_moved(run: &mut [Row]) {
    const MOST_NAMED: usize = 4;
    let mut moves: Vec<(String, usize, String)> = Vec::new();
    for (index, row) in run.iter_mut().enumerate().filter(|(_, row)| row.kind == RowKind::Moved) {
        let text = row.lines.as_ref().map(Option::as_ref).newest().map_or("", |line| &line.text);
        let name = text
            .split_once(" = ")
            .filter(|_| text.starts_with('%'))
            .map_or_else(|| format!("the {}", Opcode::keyword(text)), |(name, _)| name.to_owned());
        moves.extend(row.notes.pop().map(|whereabouts| (whereabouts, index, name)));
    }
    moves.sort();
    for together in moves.chunk_by(|one, next| one.0 == next.0) {
        let (whereabouts, last, _) = &together[together.len() - 1];
        let mut names: Vec<&str> = together.iter().map(|(.., name)| name.as_str()).collect();
        names.dedup();
        run[*last].notes.push(match names.len() {
            _ if together.len() == run.len() => whereabouts.clone(),
            ..=MOST_NAMED => format!("{} {whereabouts}", names.join(", ")),
            _ => format!("{} of these {whereabouts}", together.len()),
        });
    }
}
