//! Finds pairs of blocks by what is in them, wherever they are.

use index_vec::IndexVec;

use super::pairer::{BlockPairer, Reason, Tier};
use super::profiles::Profiles;
use crate::engine::pairing::body::graph::Graph;
use crate::ir::LocalId;
use crate::lists::{Few, for_each_group, matches_in_order, tally, unique_matches};
use crate::pair::{Pair, Side};

/// By label, whether a path from the entry leads there.
pub type Reachable = Pair<IndexVec<LocalId, bool>>;

/// The blocks that are unique together with all that is within 0, 1 and 2 edges of them.
pub type UniqueBlocks = [Few<Pair<LocalId>>; 3];

pub fn unique_blocks(graphs: Pair<&Graph>, profiles: Pair<&Profiles>) -> UniqueBlocks {
    let levels = profiles.map(Profiles::neighbourhoods);
    std::array::from_fn(|radius| unique_matches(graphs.map(Graph::blocks), |side, block| levels[side][radius][block]))
}

impl BlockPairer<'_> {
    /// Pairs blocks that are unique, alone or together with their neighbours.
    pub(super) fn anchor_by_signature(&mut self, [alone, near, far]: &UniqueBlocks) {
        for &pair in far.iter().chain(near) {
            self.accept(pair);
        }
        for &pair in alone {
            // A lone branch is unique only by accident.
            if !self.graphs.left.has_only_terminator(pair.left) {
                self.propose(pair, Reason::Content);
            }
        }
    }

    /// Lets the instructions that are unique among the unpaired blocks vote for their blocks.
    pub(super) fn anchor_by_instruction(&mut self) {
        let free = self.free_blocks();
        let instructions = Pair::from_fn(|side| {
            free[side].iter().flat_map(|&block| self.graphs[side].before_terminator(block)).collect::<Vec<_>>()
        });
        let mut votes = Vec::new();
        for hashes in [
            self.graphs.map(|graph| &graph.near),
            self.graphs.map(|graph| &graph.exact),
            self.graphs.map(|graph| &graph.gist),
        ] {
            let unique = unique_matches(instructions.as_ref().map(Vec::as_slice), |side, local| hashes[side][local]);
            votes.extend(
                unique
                    .into_iter()
                    .map(|pair| (Pair::from_fn(|side| self.graphs[side].outline.block_of(pair[side])), 1)),
            );
        }
        tally(votes).into_iter().for_each(|(pair, _)| self.propose(pair, Reason::Content));
    }

    /// Pairs equal blocks that no edge led to, such as unreachable ones.
    pub(super) fn pair_leftovers(&mut self, reachable: &Reachable) {
        let mut groups = Vec::new();
        let free = self.free_blocks();
        let key = |side: Side, block| {
            (
                reachable[side][block],
                self.graphs[side].predecessors(block).next().is_some(),
                self.signature(side, block),
            )
        };
        for_each_group(free.as_ref().map(Vec::as_slice), key, |group| {
            groups.push((key(Side::Left, group.left[0]), group.map(<[_]>::to_vec)))
        });
        for ((is_reachable, ..), group) in groups {
            let is_trivial = self.graphs.left.has_only_terminator(group.left[0]);
            if is_reachable && is_trivial && self.graphs.left.successors(group.left[0]).next().is_some() {
                continue;
            }
            let mut rest = group.map(Vec::into_iter);
            while let Some(pair) = Pair::from_fn(|side| rest[side].find(|&block| self.map.is_free(side, block))).both()
            {
                self.accept(pair);
                self.grow(Tier::Unlike);
            }
        }
    }

    /// Pairs unreachable blocks that changed, and those that have lost the last way into them.
    pub(super) fn pair_dead_blocks(&mut self, reachable: &Reachable) {
        let free = self.free_blocks();
        let dead: Pair<Few<_>> =
            Pair::from_fn(|side| free[side].iter().copied().filter(|&block| !reachable[side][block]).collect());
        self.propose_among(dead.clone(), Reason::Content);
        self.grow(Tier::Unlike);
        for side in Side::BOTH.into_iter().filter(|&side| !dead[side].is_empty()) {
            let blocks = Pair::oriented(side, dead[side].clone(), free[side.other()].iter().copied().collect());
            let signature = |side, block| self.signature(side, block);
            for pair in matches_in_order(blocks.as_ref().map(|blocks| &blocks[..]), signature) {
                self.accept(pair);
                self.grow(Tier::Unlike);
            }
            self.propose_among(blocks, Reason::Content);
            self.grow(Tier::Unlike);
        }
    }
}
