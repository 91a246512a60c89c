//! Looks for a state that both pipelines reach, without a diff of each state against each other.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::states::{State, are_same, may_be_same};
use crate::engine::DifferenceEngine;
use crate::pair::Pair;

/// A function's states in two pipelines, under one set of rules. A position has an index for each side.
pub struct Aligner<'s> {
    pub engine: DifferenceEngine,
    pub states: Pair<&'s [State]>,
    /// Made on demand, since most functions go through the same states.
    fingerprints: OnceLock<Pair<Vec<Option<u64>>>>,
}

impl<'s> Aligner<'s> {
    pub fn new(engine: DifferenceEngine, states: Pair<&'s [State]>) -> Self {
        Aligner { engine, states, fingerprints: OnceLock::new() }
    }

    pub fn states_at(&self, at: Pair<usize>) -> Pair<&'s State> {
        Pair::from_fn(|side| &self.states[side][at[side]])
    }

    pub fn last(&self) -> Pair<usize> {
        self.states.map(|states| states.len() - 1)
    }

    pub fn are_same(&self, at: Pair<usize>) -> bool {
        are_same(&self.engine, self.states_at(at))
    }

    /// The nearest position from `first` on at which the states are the same.
    pub fn meeting(&self, first: Pair<usize>) -> Option<Pair<usize>> {
        nearest_first(first, self.last()).find(|&at| (at == first || self.may_be_same(at)) && self.are_same(at))
    }

    fn may_be_same(&self, at: Pair<usize>) -> bool {
        let of_all = |states: &[State]| states.par_iter().map(|state| state.fingerprint(&self.engine)).collect();
        let fingerprints = self.fingerprints.get_or_init(|| self.states.map(of_all));
        may_be_same(self.states_at(at), Pair::from_fn(|side| fingerprints[side][at[side]]))
    }
}

/// The positions from `first` to `last`, by the number of steps that the two sides take in all.
fn nearest_first(first: Pair<usize>, last: Pair<usize>) -> impl Iterator<Item = Pair<usize>> {
    let room = Pair::from_fn(|side| last[side] - first[side]);
    (0..=room.left + room.right).flat_map(move |steps| {
        let lefts = steps.saturating_sub(room.right)..=steps.min(room.left);
        lefts.map(move |left| Pair::new(first.left + left, first.right + steps - left))
    })
}
