//! What pairing hands to comparing: which thing on the left is meant to be which on the right.

mod bijection;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{ItemId, LocalId};
use crate::pair::{Pair, Side};
use crate::rules::{NormalBody, Outline};
pub use bijection::Bijection;

pub struct ModuleMap {
    pub items: Bijection<ItemId>,
    /// By the left function, where both sides have a body.
    pub bodies: FxHashMap<ItemId, BodyMap>,
}

#[derive(Clone)]
pub struct BodyMap {
    pub locals: Bijection<LocalId>,
    pub splits: Pair<Splits>,
    /// Whether it pairs the simplified bodies, and not the printed ones.
    pub is_simplified: bool,
    /// The roots of the folds that are applied.
    pub folded: Pair<FxHashSet<LocalId>>,
    /// What printed lines name that was simplified away, with what stands in for it. See [`BodyMap::as_printed`].
    stand_ins: Pair<FxHashMap<LocalId, LocalId>>,
}

impl BodyMap {
    pub fn new(outlines: Pair<&Outline>) -> BodyMap {
        BodyMap {
            locals: Bijection::new(outlines.map(|outline| outline.function().locals.len())),
            splits: Pair::default(),
            is_simplified: outlines.left.is_simplified(),
            folded: Pair::default(),
            stand_ins: Pair::default(),
        }
    }

    /// The two bodies as they are compared.
    pub fn outlines<'b>(&self, bodies: Pair<&'b NormalBody>) -> Pair<Outline<'b>> {
        Pair::from_fn(|side| {
            let is_folded = |root| self.folded[side].contains(&root);
            let simplified = if self.is_simplified { bodies[side].simplified() } else { None };
            simplified.map_or_else(|| bodies[side].outline(is_folded), |outline| outline.folded(is_folded))
        })
    }

    /// The same pairing, for showing the printed lines. Blocks that were joined are pieces of a split block.
    pub fn as_printed(&self, bodies: Pair<&NormalBody>) -> Cow<'_, BodyMap> {
        if !self.is_simplified {
            return Cow::Borrowed(self);
        }
        let outlines = self.outlines(bodies);
        let splits = Pair::from_fn(|side| {
            let mut splits = Splits::default();
            for &first in outlines[side].blocks().iter().filter(|&&block| self.locals.is_paired(side, block)) {
                let with_joined = |piece| std::iter::once(piece).chain(outlines[side].joined_to(piece).iter().copied());
                self.splits[side].pieces(first).flat_map(with_joined).skip(1).for_each(|it| splits.append(first, it));
            }
            splits
        });
        let stand_ins = outlines.as_ref().map(|outline| outline.stand_ins().collect());
        Cow::Owned(BodyMap { splits, stand_ins, ..self.clone() })
    }

    /// The local itself, unless it was simplified away.
    pub fn stand_in(&self, side: Side, local: LocalId) -> LocalId {
        self.stand_ins[side].get(&local).copied().unwrap_or(local)
    }

    /// The pair of blocks that a block is, or is a piece of, named by its left label.
    pub fn place(&self, side: Side, block: LocalId) -> Option<LocalId> {
        self.locals.shared_id(side, self.splits[side].first_piece(block))
    }

    /// Whether a block is neither paired nor a piece of one that is.
    pub fn is_free(&self, side: Side, block: LocalId) -> bool {
        self.place(side, block).is_none()
    }

    /// Whether two blocks are paired, or are pieces of two that are.
    pub fn have_one_place(&self, blocks: Pair<LocalId>) -> bool {
        let places = Pair::from_fn(|side| self.place(side, blocks[side]));
        places.left.is_some() && places.agrees()
    }

    /// The place of a block that a phi names. Control leaves a split block from its last piece.
    pub fn exit_place(&self, side: Side, block: LocalId) -> Option<LocalId> {
        let splits = &self.splits[side];
        self.place(side, block).filter(|_| splits.last_piece(splits.first_piece(block)) == block)
    }

    /// Adds the compared instructions of a block to a list, through all its pieces.
    pub fn list_instructions(&self, side: Side, outline: &Outline, block: LocalId, list: &mut Vec<LocalId>) {
        for piece in self.splits[side].pieces(block) {
            list.extend(outline.instructions_in(piece));
        }
    }
}

/// Runs of blocks that together stand for one block of the other side. Only the first piece of a
/// run is paired, and each piece dominates the next.
#[derive(Clone, Default)]
pub struct Splits {
    first_pieces: FxHashMap<LocalId, LocalId>,
    later_pieces: FxHashMap<LocalId, Vec<LocalId>>,
}

impl Splits {
    pub fn first_piece(&self, block: LocalId) -> LocalId {
        self.first_pieces.get(&block).copied().unwrap_or(block)
    }

    pub fn last_piece(&self, first: LocalId) -> LocalId {
        self.later_pieces.get(&first).and_then(|later| later.last()).copied().unwrap_or(first)
    }

    pub fn is_later_piece(&self, block: LocalId) -> bool {
        self.first_pieces.contains_key(&block)
    }

    pub fn pieces(&self, first: LocalId) -> impl Iterator<Item = LocalId> {
        std::iter::once(first).chain(self.later_pieces.get(&first).into_iter().flatten().copied())
    }

    /// Appends `block`, and any later pieces that it has, to the run that starts at `first`.
    pub fn append(&mut self, first: LocalId, block: LocalId) {
        for piece in std::iter::once(block).chain(self.later_pieces.remove(&block).unwrap_or_default()) {
            self.first_pieces.insert(piece, first);
            self.later_pieces.entry(first).or_default().push(piece);
        }
    }
}
