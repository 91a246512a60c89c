//! Pairs instructions within paired blocks, in steps from the surest evidence to the weakest.
//! After each step, [`neighbours`](super::neighbours) spreads the new pairs along def-use edges.

use index_vec::{IndexVec, index_vec};

use super::graph::Graph;
use super::neighbours::Leniency;
use super::pairer::{Lists, Pairer};
use crate::engine::map::BodyMap;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::{LocalId, Ref};
use crate::lists::{Few, common_subsequence, for_each_group, unique_matches, zip};
use crate::pair::{Pair, Side};
use crate::rules::Mobility;
use crate::syntax::Opcode;

/// How many twins each side must have for them to be paired.
#[derive(Clone, Copy, PartialEq)]
enum TwinCounts {
    Equal,
    Any,
}

/// Pairs what is not paired yet.
pub fn pair_instructions(graphs: Pair<&Graph>, map: &mut BodyMap) {
    let mut pairer = Pairer::new(graphs, map);
    pairer.pair_unchanged();
    pairer.pair_changed();
}

impl Pairer<'_> {
    fn pair_unchanged(&mut self) {
        self.terminators(Self::have_one_opcode);
        self.each_block(Self::unchanged_sequence);
        self.unique_by(Self::known_with_far_operands);
        self.unique_by(Self::known);
        self.side_effects_aligned_by(Self::known_with_near_operands);
        self.side_effects_aligned_by(Self::known);
        self.revisit(Leniency::Equal);
        self.twins(TwinCounts::Equal);
    }

    fn pair_changed(&mut self) {
        // With other flags or attributes. That can make more instructions equal, or leave twins over.
        self.revisit(Leniency::Similar);
        self.unique_by(Self::known);
        self.twins(TwinCounts::Any);
        // In another block.
        self.moved();
        // With other operands.
        self.unique_by(Self::form_alone);
        // With other constants.
        self.revisit(Leniency::SameOpcode);
        self.all_aligned_by(Self::form_alone);
        self.all_aligned_by(Self::gist);
        // With little in common but their place.
        self.revisit(Leniency::Any);
        self.all_aligned_by(Self::opcode_alone);
        self.terminators(|_, _| true);
        self.revisit(Leniency::Any);
    }

    fn known_with_far_operands(&self, side: Side, local: LocalId) -> u64 {
        hash((self.known(side, local), self.graphs[side].far[local]))
    }

    fn known_with_near_operands(&self, side: Side, local: LocalId) -> u64 {
        hash((self.known(side, local), self.graphs[side].near[local]))
    }

    fn form_alone(&self, side: Side, local: LocalId) -> u64 {
        self.graphs[side].exact[local]
    }

    fn gist(&self, side: Side, local: LocalId) -> u64 {
        self.graphs[side].gist[local]
    }

    fn opcode_alone(&self, side: Side, local: LocalId) -> u64 {
        self.graphs[side].keyword[local]
    }

    fn have_one_opcode(&self, pair: Pair<LocalId>) -> bool {
        Pair::from_fn(|side| self.opcode_alone(side, pair[side])).agrees()
    }

    fn side_effects_aligned_by(&mut self, key: impl Fn(&Self, Side, LocalId) -> u64) {
        self.aligned_by(Mobility::Ordered, key);
    }

    fn all_aligned_by(&mut self, key: impl Fn(&Self, Side, LocalId) -> u64) {
        self.aligned_by(Mobility::Free, key);
    }

    fn unpaired(&self, block: &Lists) -> Pair<Few<LocalId>> {
        Pair::from_fn(|side| block[side].iter().copied().filter(|&local| !self.is_paired(side, local)).collect())
    }

    /// Keeps the blocks that still have something unpaired on both sides.
    fn drop_finished_blocks(&mut self) {
        let mut blocks = std::mem::take(&mut self.blocks);
        blocks.retain(|block| {
            Side::BOTH.into_iter().all(|side| block[side].iter().any(|&local| !self.is_paired(side, local)))
        });
        self.blocks = blocks;
    }

    fn each_block(&mut self, step: impl Fn(&mut Self, &Lists)) {
        self.drop_finished_blocks();
        let blocks = std::mem::take(&mut self.blocks);
        blocks.iter().for_each(|block| step(self, block));
        self.blocks = blocks;
    }

    fn terminators(&mut self, accepts: impl Fn(&Self, Pair<LocalId>) -> bool) {
        self.each_block(|pairer, block| {
            if let Some(pair) =
                block.as_ref().map(|all| all.last().copied()).both().filter(|&pair| accepts(pairer, pair))
            {
                pairer.insert(pair);
            }
        });
    }

    /// Pairs a block's ordered instructions by position, if that makes them all equal.
    fn unchanged_sequence(&mut self, block: &Lists) {
        let ordered: Pair<Few<LocalId>> = Pair::from_fn(|side| {
            block[side].iter().copied().filter(|&local| self.mobility(side, local) == Mobility::Ordered).collect()
        });
        let hashes = |side: Side| {
            let pairer = &*self;
            ordered[side].iter().map(move |&local| pairer.known_with_near_operands(side, local))
        };
        if hashes(Side::Left).eq(hashes(Side::Right)) {
            zip(ordered).for_each(|pair| self.insert(pair));
        }
    }

    fn unique_by(&mut self, key: impl Fn(&Self, Side, LocalId) -> u64) {
        self.each_block(|pairer, block| {
            let unpaired = pairer.unpaired(block);
            let matches = unique_matches(unpaired.as_ref().map(Few::as_slice), |side, local| key(pairer, side, local));
            matches.into_iter().for_each(|pair| pairer.insert(pair));
        });
        self.spread(Leniency::Equal);
    }

    /// Aligns the unpaired instructions that are at least as bound as `least`, between the paired
    /// ordered ones.
    fn aligned_by(&mut self, least: Mobility, key: impl Fn(&Self, Side, LocalId) -> u64) {
        self.each_block(|pairer, block| {
            let takes_part = |side, local| {
                let needed = if pairer.is_paired(side, local) { Mobility::Ordered } else { least };
                pairer.mobility(side, local) >= needed
            };
            let sequences: Lists =
                Pair::from_fn(|side| block[side].iter().copied().filter(|&local| takes_part(side, local)).collect());
            if Side::BOTH.into_iter().any(|side| sequences[side].iter().all(|&local| pairer.is_paired(side, local))) {
                return;
            }
            let keys = Pair::from_fn(|side| {
                let key = |&local: &LocalId| {
                    pairer.map.locals.shared_id(side, local).map_or_else(|| key(pairer, side, local), hash)
                };
                sequences[side].iter().map(key).collect::<Vec<_>>()
            });
            for positions in common_subsequence(keys.as_ref().map(Vec::as_slice)) {
                pairer.insert(Pair::from_fn(|side| sequences[side][positions[side]]));
            }
        });
        self.spread(Leniency::Equal);
    }

    /// Pairs instructions that look alike one at a time, since each choice decides others.
    fn twins(&mut self, counts: TwinCounts) {
        self.drop_finished_blocks();
        if self.blocks.is_empty() {
            return;
        }
        let mut groups: Vec<Lists> = Vec::new();
        for with_users in [true, false] {
            let mut hashes = self.graphs.map(|graph| index_vec![0; graph.exact.len()]);
            for block in &self.blocks {
                Side::BOTH.into_iter().for_each(|side| self.hash_twins(side, &block[side], &mut hashes[side]));
                let key = |side: Side, local: LocalId| {
                    let users = self.graphs[side].users(local).iter().filter(|_| with_users);
                    hash_in_any_order(
                        hashes[side][local],
                        users.map(|&user| self.known_operand(side, Ref::Local(user)).unwrap_or(0)),
                    )
                };
                for_each_group(self.unpaired(block).as_ref().map(Few::as_slice), key, |group| {
                    if counts == TwinCounts::Any || group.map(<[_]>::len).agrees() {
                        groups.push(group.map(<[_]>::to_vec));
                    }
                });
            }
            // Sure choices first, then unused values, which decide their operands, then from the bottom up.
            let is_used = |group: &Lists| !self.graphs.left.users(group.left[0]).is_empty();
            groups.sort_by_key(|group| {
                (group.left.len() + group.right.len() > 2, is_used(group), std::cmp::Reverse(group.left[0]))
            });
            for group in groups.drain(..) {
                let mut rest = group.map(Vec::into_iter);
                while let Some(pair) =
                    Pair::from_fn(|side| rest[side].find(|&local| !self.is_paired(side, local))).both()
                {
                    self.insert(pair);
                    self.spread(Leniency::Equal);
                }
            }
        }
    }

    /// Hashes a block's unpaired instructions through all their unpaired operands in the block,
    /// and with their position among the paired ordered instructions, where that counts.
    fn hash_twins(&self, side: Side, instructions: &[LocalId], hashes: &mut IndexVec<LocalId, u64>) {
        let graph = self.graphs[side];
        let mut last_ordered = None;
        for &local in instructions {
            let mobility = self.mobility(side, local);
            if let Some(shared) = self.map.locals.shared_id(side, local) {
                if mobility == Mobility::Ordered {
                    last_ordered = Some(shared);
                }
            } else if let Some(form) = graph.outline.form(local) {
                let is_phi = graph.outline.opcode(local) == Opcode::Phi;
                let unknown = |operand: LocalId| {
                    let is_above = !is_phi && graph.outline.block_of(operand) == graph.outline.block_of(local);
                    if is_above { hashes[operand] } else { graph.far[operand] }
                };
                let own = form
                    .hash(|operand| self.known_operand(side, operand).or(operand.local().map(unknown)).unwrap_or(0));
                hashes[local] = hash((own, last_ordered.filter(|_| mobility != Mobility::Free)));
            }
        }
    }

    /// Pairs equal instructions in different blocks, so that their users are not marked.
    fn moved(&mut self) {
        self.revisit(Leniency::Moved);
        let unpaired: Lists = Pair::from_fn(|side| {
            let graph = self.graphs[side];
            let is_terminator = |local| graph.terminator(graph.outline.block_of(local)) == local;
            let unpaired = graph.outline.locals().filter(|&local| !self.is_paired(side, local));
            unpaired.filter(|&local| graph.outline.form(local).is_some() && !is_terminator(local)).collect()
        });
        let key = |side: Side, local| (self.known(side, local), self.graphs[side].near[local]);
        unique_matches(unpaired.as_ref().map(Vec::as_slice), key).into_iter().for_each(|pair| self.insert(pair));
        self.spread(Leniency::Moved);
    }
}
