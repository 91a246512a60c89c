//! Pairs instructions within paired blocks, in steps from the surest evidence to the weakest.
//! After each step, [`neighbours`](super::neighbours) spreads the new pairs along def-use edges.

use index_vec::{IndexVec, index_vec};

use super::graph::Graph;
use super::neighbours::Leniency;
use crate::engine::map::BodyMap;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::{LocalId, Opcode, Ref};
use crate::lists::{common_subsequence, for_each_group, unique_matches, zip};
use crate::pair::{Pair, Side};
use crate::rules::Mobility;

/// The instructions of a pair of blocks.
type Place = Pair<Vec<LocalId>>;

/// Pairs what is not paired yet.
pub fn pair_instructions(graphs: Pair<&Graph>, map: &mut BodyMap) {
    let blocks = graphs.left.blocks().iter().filter_map(|&block| map.locals.pair_of(Side::Left, block));
    let places = blocks
        .map(|block| Pair::from_fn(|side| map.instructions_in(side, &graphs[side].outline, block[side])))
        .collect();
    let is_variable =
        |pair: &Pair<LocalId>| matches!(graphs.left.outline.opcode(pair.left), Opcode::Argument | Opcode::Alloca);
    let fresh = map.locals.pairs().filter(is_variable).collect();
    let mut pairer = Pairer { graphs, map, places, fresh };

    // Instructions that did not change.
    pairer.terminators(|pairer, pair| Pair::from_fn(|side| pairer.graphs[side].keyword[pair[side]]).agrees());
    pairer.each_place(Pairer::unchanged_sequence);
    pairer.unique_by(|pairer, side, local| hash((pairer.known(side, local), pairer.graphs[side].far[local])));
    pairer.unique_by(Pairer::known);
    pairer.aligned_by(Mobility::Ordered, |pairer, side, local| {
        hash((pairer.known(side, local), pairer.graphs[side].near[local]))
    });
    pairer.aligned_by(Mobility::Ordered, Pairer::known);
    pairer.revisit(Leniency::Equal);
    pairer.twins(|counts| counts.agrees());

    // Instructions that changed.
    pairer.revisit(Leniency::Similar);
    pairer.unique_by(Pairer::known);
    pairer.twins(|_| true);
    pairer.moved();
    pairer.unique_by(|pairer, side, local| pairer.graphs[side].exact[local]);
    pairer.revisit(Leniency::SameOpcode);
    pairer.aligned_by(Mobility::Free, |pairer, side, local| pairer.graphs[side].exact[local]);
    pairer.aligned_by(Mobility::Free, |pairer, side, local| pairer.graphs[side].gist[local]);
    pairer.revisit(Leniency::Any);
    pairer.aligned_by(Mobility::Free, |pairer, side, local| pairer.graphs[side].keyword[local]);
    pairer.terminators(|_, _| true);
    pairer.revisit(Leniency::Any);
}

pub struct Pairer<'a> {
    pub graphs: Pair<&'a Graph<'a>>,
    pub map: &'a mut BodyMap,
    /// Those that still have something unpaired on both sides.
    places: Vec<Place>,
    /// Pairs that have not been spread from yet.
    pub fresh: Vec<Pair<LocalId>>,
}

impl Pairer<'_> {
    pub fn is_paired(&self, side: Side, local: LocalId) -> bool {
        self.map.locals.is_paired(side, local)
    }

    pub fn place(&self, side: Side, local: LocalId) -> Option<LocalId> {
        self.map.place(side, self.graphs[side].outline.block_of(local))
    }

    pub fn insert(&mut self, pair: Pair<LocalId>) {
        if self.map.locals.insert(pair) {
            self.fresh.push(pair);
        }
    }

    /// An operand's hash, if it is an item or is paired.
    pub fn known_operand(&self, side: Side, operand: Ref) -> Option<u64> {
        match operand {
            Ref::Item(item) => Some(self.graphs[side].keys.exact[item]),
            // For a value, `place` is simply its pair.
            Ref::Local(local) => self.map.place(side, local).map(|shared| u64::from(shared.raw()) + 1),
        }
    }

    /// A hash of an instruction and of all that is known so far about its operands.
    pub fn known(&self, side: Side, local: LocalId) -> u64 {
        self.graphs[side]
            .outline
            .form(local)
            .map_or(0, |form| form.hash(|operand| self.known_operand(side, operand).unwrap_or(0)))
    }

    fn mobility(&self, side: Side, local: LocalId) -> Mobility {
        self.graphs[side].outline.body.mobility[local]
    }

    fn unpaired(&self, place: &Place) -> Place {
        Pair::from_fn(|side| place[side].iter().copied().filter(|&local| !self.is_paired(side, local)).collect())
    }

    fn each_place(&mut self, step: impl Fn(&mut Self, &Place)) {
        let mut places = std::mem::take(&mut self.places);
        places.retain(|place| {
            Side::BOTH.into_iter().all(|side| place[side].iter().any(|&local| !self.is_paired(side, local)))
        });
        places.iter().for_each(|place| step(self, place));
        self.places = places;
    }

    fn terminators(&mut self, accepts: impl Fn(&Self, Pair<LocalId>) -> bool) {
        self.each_place(|pairer, place| {
            if let Some(pair) =
                place.as_ref().map(|all| all.last().copied()).both().filter(|&pair| accepts(pairer, pair))
            {
                pairer.insert(pair);
            }
        });
    }

    /// Pairs a block's ordered instructions by position, if that makes them all equal.
    fn unchanged_sequence(&mut self, place: &Place) {
        let ordered: Place = Pair::from_fn(|side| {
            place[side].iter().copied().filter(|&local| self.mobility(side, local) == Mobility::Ordered).collect()
        });
        let hashes = |side: Side| {
            ordered[side]
                .iter()
                .map(move |&local| (side, local))
                .map(|(side, local)| (self.graphs[side].near[local], self.known(side, local)))
        };
        if hashes(Side::Left).eq(hashes(Side::Right)) {
            zip(ordered).for_each(|pair| self.insert(pair));
        }
    }

    fn unique_by(&mut self, key: impl Fn(&Self, Side, LocalId) -> u64) {
        self.each_place(|pairer, place| {
            let unpaired = pairer.unpaired(place);
            let matches = unique_matches(unpaired.as_ref().map(Vec::as_slice), |side, local| key(pairer, side, local));
            matches.into_iter().for_each(|pair| pairer.insert(pair));
        });
        self.spread(Leniency::Equal);
    }

    /// Aligns the unpaired instructions that are at least as bound as `least`, between the paired
    /// ordered ones.
    fn aligned_by(&mut self, least: Mobility, key: impl Fn(&Self, Side, LocalId) -> u64) {
        self.each_place(|pairer, place| {
            let takes_part = |side, local| {
                pairer.mobility(side, local) >= if pairer.is_paired(side, local) { Mobility::Ordered } else { least }
            };
            let sequences: Place =
                Pair::from_fn(|side| place[side].iter().copied().filter(|&local| takes_part(side, local)).collect());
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
    fn twins(&mut self, accepts_counts: impl Fn(Pair<usize>) -> bool) {
        self.each_place(|_, _| {});
        let mut groups: Vec<Place> = Vec::new();
        for with_users in [true, false] {
            let mut hashes = self.graphs.map(|graph| index_vec![0; graph.exact.len()]);
            for place in &self.places {
                Side::BOTH.into_iter().for_each(|side| self.hash_twins(side, &place[side], &mut hashes[side]));
                let key = |side: Side, local: LocalId| {
                    let users = self.graphs[side].users(local).iter().filter(|_| with_users);
                    hash_in_any_order(
                        hashes[side][local],
                        users.map(|&user| self.known_operand(side, Ref::Local(user)).unwrap_or(0)),
                    )
                };
                for_each_group(self.unpaired(place).as_ref().map(Vec::as_slice), key, |group| {
                    if accepts_counts(group.map(<[_]>::len)) {
                        groups.push(group.map(<[_]>::to_vec));
                    }
                });
            }
            // Sure choices first, then unused values, which decide their operands, then from the bottom up.
            let is_used = |group: &Place| !self.graphs.left.users(group.left[0]).is_empty();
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
                last_ordered = if mobility == Mobility::Ordered { Some(shared) } else { last_ordered };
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
        let unpaired: Place = Pair::from_fn(|side| {
            let graph = self.graphs[side];
            let is_terminator = |local| graph.terminator(graph.outline.block_of(local)) == local;
            graph
                .outline
                .instructions()
                .map(|(local, _)| local)
                .filter(|&local| !self.is_paired(side, local) && !is_terminator(local))
                .collect()
        });
        let key = |side: Side, local| (self.known(side, local), self.graphs[side].near[local]);
        unique_matches(unpaired.as_ref().map(Vec::as_slice), key).into_iter().for_each(|pair| self.insert(pair));
        self.spread(Leniency::Moved);
    }
}
