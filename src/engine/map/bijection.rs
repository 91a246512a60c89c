//! A one-to-one map between some of the left's things and some of the right's.

use index_vec::{Idx, IndexVec, index_vec};

use crate::pair::{Pair, Side};

#[derive(Clone)]
pub struct Bijection<I: Idx>(Pair<IndexVec<I, Option<I>>>);

impl<I: Idx> Bijection<I> {
    /// An empty map, which can take the ids below `sizes`.
    pub fn new(sizes: Pair<usize>) -> Self {
        Bijection(sizes.map(|size| index_vec![None; size]))
    }

    pub fn partner(&self, side: Side, id: I) -> Option<I> {
        *self.0[side].get(id)?
    }

    pub fn is_paired(&self, side: Side, id: I) -> bool {
        self.partner(side, id).is_some()
    }

    pub fn pair_of(&self, side: Side, id: I) -> Option<Pair<I>> {
        Some(Pair::oriented(side, id, self.partner(side, id)?))
    }

    /// What both members of a pair are called: the left one's id.
    pub fn shared_id(&self, side: Side, id: I) -> Option<I> {
        Some(self.pair_of(side, id)?.left)
    }

    pub fn contains(&self, pair: Pair<I>) -> bool {
        self.0.left[pair.left] == Some(pair.right)
    }

    /// Pairs the two, unless either has a partner.
    pub fn insert(&mut self, pair: Pair<I>) -> bool {
        let is_free = !self.is_paired(Side::Left, pair.left) && !self.is_paired(Side::Right, pair.right);
        if is_free {
            self.0.left[pair.left] = Some(pair.right);
            self.0.right[pair.right] = Some(pair.left);
        }
        is_free
    }

    /// Passes over those in which either has a partner.
    pub fn insert_all(&mut self, pairs: impl IntoIterator<Item = Pair<I>>) {
        for pair in pairs {
            self.insert(pair);
        }
    }

    pub fn remove(&mut self, side: Side, id: I) {
        if let Some(partner) = self.0[side][id].take() {
            self.0[side.other()][partner] = None;
        }
    }

    /// The pairs, in the left's order.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<I>> {
        self.0.left.iter_enumerated().filter_map(|(left, right)| Some(Pair::new(left, (*right)?)))
    }
}
