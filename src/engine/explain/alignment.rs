//! Puts the blocks and instructions of two bodies in one order: that of the right.

use rustc_hash::FxHashMap;

use crate::diff::Detail;
use crate::engine::check::{Verdict, Verdicts};
use crate::engine::map::BodyMap;
use crate::ir::LocalId;
use crate::lists::{interleave, zip};
use crate::pair::{Pair, Side};
use crate::rules::Outline;

/// Two locals that are shown together, or one alone.
pub type Aligned = Pair<Option<LocalId>>;

/// A block or two paired ones. Where one side's was split, each part is a piece of its own.
pub struct AlignedBlock {
    pub labels: Aligned,
    /// Whether a side's block began in an earlier piece.
    pub continues: Pair<bool>,
    pub instructions: Vec<Aligned>,
    /// The labels of the next piece of these blocks.
    next: Option<Aligned>,
}

#[derive(Clone, Copy)]
pub struct Alignment<'a> {
    pub outlines: Pair<&'a Outline<'a>>,
    pub unfolded: Pair<&'a Outline<'a>>,
    pub map: &'a BodyMap,
    pub verdicts: Option<&'a Verdicts>,
}

impl Alignment<'_> {
    pub fn verdict(&self, side: Side, local: LocalId) -> Verdict {
        self.verdicts.map_or(Verdict::Same, |verdicts| verdicts.0[side][local])
    }

    pub fn pieces(&self, detail: Detail) -> Vec<AlignedBlock> {
        let (map, inner_nodes) = (self.map, self.inner_nodes());
        let mut labels = self.outlines.map(|outline| outline.function().blocks.clone());
        labels.left.retain(|&label| !map.splits.left.is_later_piece(label));
        let blocks = interleave(labels, |label| map.locals.partner(Side::Left, label));
        let ranks = positions(blocks.iter().map(|labels| labels.right));
        let partner = |local| {
            let stays = !matches!(self.verdict(Side::Left, local), Verdict::Moved | Verdict::Unpaired);
            inner_nodes.get(&local).copied().or(map.locals.partner(Side::Left, local).filter(|_| stays))
        };

        let (mut pieces, mut instructions) = (Vec::new(), Pair::<Vec<LocalId>>::default());
        for (rank, &labels) in blocks.iter().enumerate() {
            for side in Side::BOTH {
                instructions[side].clear();
                if let Some(first) = labels[side].filter(|&label| !map.splits[side].is_later_piece(label)) {
                    map.list_instructions(side, self.unfolded[side], first, &mut instructions[side]);
                }
            }
            let is_shown = |side: Side| {
                let is_shown =
                    |&local: &LocalId| detail == Detail::Context || self.verdict(side, local) != Verdict::Same;
                instructions[side].iter().any(is_shown)
            };
            if Side::BOTH.into_iter().any(is_shown) {
                let ranked = |piece: AlignedBlock| (piece.labels.right.map_or(rank, |label| ranks[&label]), piece);
                pieces.extend(self.cut(labels, interleave(instructions.clone(), partner)).into_iter().map(ranked));
            }
        }
        pieces.sort_by_key(|&(rank, _)| rank);
        pieces.into_iter().map(|(_, piece)| piece).collect()
    }

    /// The inner nodes of equal folds are context. Each on the left is shown beside one on the right.
    fn inner_nodes(&self) -> FxHashMap<LocalId, LocalId> {
        let folds = Pair::from_fn(|side| {
            let applied = self.outlines[side].folds().iter().filter(|fold| self.map.folded[side].contains(&fold.root));
            applied.map(|fold| (fold.root, &fold.inner)).collect::<FxHashMap<_, _>>()
        });
        let roots = folds.left.keys().filter_map(|&root| self.map.locals.pair_of(Side::Left, root));
        let inner = roots.filter_map(|roots| Pair::from_fn(|side| folds[side].get(&roots[side]).copied()).both());
        inner.flat_map(zip).map(|nodes| (*nodes.left, *nodes.right)).collect()
    }

    /// Starts a new piece after each terminator that has more of its split block after it.
    fn cut(&self, labels: Aligned, instructions: Vec<Aligned>) -> Vec<AlignedBlock> {
        let mut later = Pair::from_fn(|side| {
            labels[side].into_iter().flat_map(move |first| self.map.splits[side].pieces(first).skip(1))
        });
        let start = |labels, continues| AlignedBlock { labels, continues, instructions: Vec::new(), next: None };
        let (mut pieces, mut piece) = (Vec::new(), start(labels, Pair::default()));
        for entry in instructions {
            piece.instructions.push(entry);
            let begun = Pair::from_fn(|side| {
                entry[side]
                    .filter(|&local| self.outlines[side].function().ends_block(local))
                    .and_then(|_| later[side].next())
            });
            if begun != Pair::default() {
                let labels = Pair::from_fn(|side| begun[side].or(piece.labels[side]));
                piece.next = Some(labels);
                pieces.push(std::mem::replace(&mut piece, start(labels, begun.map(|label| label.is_none()))));
            }
        }
        pieces.push(piece);
        pieces
    }

    /// For each of all the pieces, the positions of those that follow it on either side.
    pub fn successors(&self, pieces: &[AlignedBlock]) -> Vec<Pair<Vec<usize>>> {
        let by_labels: FxHashMap<Aligned, usize> = pieces.iter().map(|piece| piece.labels).zip(0..).collect();
        let starts = Pair::from_fn(|side| {
            positions(pieces.iter().map(|piece| piece.labels[side].filter(|_| !piece.continues[side])))
        });
        let on_side = |piece: &AlignedBlock, side: Side| match (piece.labels[side], piece.next) {
            (label, Some(next)) if next[side] == label => vec![by_labels[&next]],
            (Some(label), _) => targets(self.unfolded[side], label, &starts[side]),
            (None, _) => Vec::new(),
        };
        pieces.iter().map(|piece| Pair::from_fn(|side| on_side(piece, side))).collect()
    }
}

pub fn positions(locals: impl Iterator<Item = Option<LocalId>>) -> FxHashMap<LocalId, usize> {
    locals.enumerate().filter_map(|(position, local)| Some((local?, position))).collect()
}

/// The positions of the blocks that one branches to.
pub fn targets(outline: &Outline, block: LocalId, positions: &FxHashMap<LocalId, usize>) -> Vec<usize> {
    let labels = outline.instructions_in(block).last().into_iter().flat_map(|terminator| outline.targets(terminator));
    let mut targets: Vec<usize> = labels.filter_map(|label| positions.get(&label).copied()).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}
