//! Pairs blocks, the surest first: from the entry and from unique content, along the edges.

mod by_content;
mod by_edges;
mod profiles;
mod splits;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Graph;
use crate::engine::map::BodyMap;
use crate::ir::LocalId;
use crate::lists::{Few, unique_matches};
use crate::pair::{Pair, Side};
use profiles::{FEATURES, Profile, profiles};

/// What an edge that agrees is worth: a little less than one feature that both blocks have.
const SAME_EDGE: i64 = 3;
/// What it is worth to be neighbours of a pair in any role, or to share a unique instruction.
const HINT: i64 = 2;
/// Among more neighbours than this, only those with equal content are tried against each other.
const MOST_TRIED: usize = 25;

/// Which evidence goes first.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    FromUniqueBlocks,
    FromEntry,
    /// The shape of the graph, whatever is in the blocks.
    AlongEdges,
}

/// What is known of two bodies' blocks, however they come to be paired.
pub struct Blocks<'a> {
    graphs: Pair<&'a Graph<'a>>,
    profiles: Pair<FxHashMap<LocalId, Profile>>,
    reachable: Pair<FxHashSet<LocalId>>,
}

impl<'a> Blocks<'a> {
    pub fn of(graphs: Pair<&'a Graph<'a>>) -> Self {
        Blocks { graphs, profiles: graphs.map(profiles), reachable: graphs.map(Graph::reachable_blocks) }
    }

    /// `given`, with the blocks added.
    pub fn pair(&self, given: &BodyMap, start: Start) -> BodyMap {
        let mut pairer = BlockPairer {
            graphs: self.graphs,
            profiles: &self.profiles,
            map: given.clone(),
            candidates: FxHashMap::default(),
            queue: BinaryHeap::new(),
            unchecked: Vec::new(),
            rivals: Vec::new(),
            start,
        };
        pairer.accept(self.graphs.map(|graph| graph.blocks()[0]));
        if start != Start::FromUniqueBlocks {
            pairer.grow(Tier::AlikeSuccessors);
        }
        pairer.anchor_by_signature();
        pairer.grow(Tier::Equal);
        pairer.anchor_by_instruction();
        pairer.grow(Tier::Unlike);
        pairer.pair_leftovers(&self.reachable);
        pairer.pair_dead_blocks(&self.reachable);
        pairer.pair_last_predecessors();
        pairer.map
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Unlike,
    Alike,
    /// Inlining makes many blocks alike, and only the way that leads to them tells them apart.
    AlikeSuccessors,
    Equal,
    SameShape,
}

/// Why two blocks are proposed for each other.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    SameShape,
    SameEdge,
    Successors,
    Predecessors,
    Content,
}

struct Candidate {
    tier: Tier,
    score: i64,
    /// Whether pairing them is better than leaving them both unpaired.
    is_plausible: bool,
    on_same_edge: bool,
}

struct BlockPairer<'a> {
    graphs: Pair<&'a Graph<'a>>,
    profiles: &'a Pair<FxHashMap<LocalId, Profile>>,
    map: BodyMap,
    candidates: FxHashMap<Pair<LocalId>, Candidate>,
    queue: BinaryHeap<(Tier, i64, Reverse<Pair<LocalId>>)>,
    /// Pairs that may each be the first piece of a split block.
    unchecked: Vec<Pair<LocalId>>,
    /// Blocks on the same edge, of which one is paired elsewhere: the other may be a first piece.
    rivals: Vec<Pair<LocalId>>,
    start: Start,
}

impl BlockPairer<'_> {
    fn free_blocks(&self) -> Pair<Vec<LocalId>> {
        Pair::from_fn(|side| {
            self.graphs[side].blocks().iter().copied().filter(|&block| self.map.is_free(side, block)).collect()
        })
    }

    fn signature(&self, side: Side, block: LocalId) -> u64 {
        self.profiles[side][&block].signature
    }

    /// Accepts the best candidates, down to the tier `lowest`.
    fn grow(&mut self, lowest: Tier) {
        loop {
            let best_tier = self.queue.peek().map(|&(tier, ..)| tier);
            // Splits are sought once all blocks that resemble each other are out of the way.
            if lowest == Tier::Unlike && best_tier <= Some(Tier::Unlike) && self.find_splits() {
                continue;
            }
            if best_tier < Some(lowest) {
                return;
            }
            let Some((_, score, Reverse(pair))) = self.queue.pop() else { return };
            let Candidate { score: latest, is_plausible, on_same_edge, .. } = self.candidates[&pair];
            if score == latest && is_plausible && !self.accept(pair) && on_same_edge {
                self.rivals.push(pair);
            }
        }
    }

    fn find_splits(&mut self) -> bool {
        let mut found = false;
        for rivals in std::mem::take(&mut self.rivals) {
            if let Some(pair) = splits::extend_upward(self.graphs, &mut self.map, rivals) {
                self.propose_neighbours(pair);
                found = true;
            }
        }
        for pair in std::mem::take(&mut self.unchecked) {
            if self.map.locals.contains(pair) && splits::extend_downward(self.graphs, &mut self.map, pair) {
                self.propose_neighbours(pair);
                found = true;
            }
        }
        found
    }

    fn accept(&mut self, pair: Pair<LocalId>) -> bool {
        let accepted = self.map.is_free(Side::Left, pair.left)
            && self.map.is_free(Side::Right, pair.right)
            && self.map.locals.insert(pair);
        if accepted {
            self.unchecked.push(pair);
            self.propose_neighbours(pair);
        }
        accepted
    }

    /// Proposes neighbours for each other. One with a twin beside it waits for a surer sign.
    fn propose_among(&mut self, mut blocks: Pair<Few<LocalId>>, reason: Reason) {
        for side in Side::BOTH {
            blocks[side].retain(|block| self.map.is_free(side, *block));
            blocks[side].sort_unstable_by_key(|&block| (self.signature(side, block), block));
            blocks[side].dedup();
            let runs = blocks[side].chunk_by(|&one, &next| self.signature(side, one) == self.signature(side, next));
            blocks[side] = runs.filter(|run| run.len() == 1).map(|run| run[0]).collect();
        }
        let pairs: Few<Pair<LocalId>> = if blocks.left.len() * blocks.right.len() <= MOST_TRIED {
            blocks.left.iter().flat_map(|&left| blocks.right.iter().map(move |&right| Pair::new(left, right))).collect()
        } else {
            unique_matches(blocks.as_ref().map(|blocks| &blocks[..]), |side, block| self.signature(side, block))
        };
        pairs.into_iter().for_each(|pair| self.propose(pair, reason));
    }

    fn propose(&mut self, pair: Pair<LocalId>, reason: Reason) {
        let profiles = Pair::from_fn(|side| &self.profiles[side][&pair[side]]);
        let candidate = self.candidates.entry(pair).or_insert_with(|| {
            let total = (profiles.left.features.count() + profiles.right.features.count()) as i64;
            let is_equal = profiles.left.signature == profiles.right.signature;
            let common =
                if is_equal { total / 2 } else { profiles.left.features.common(&profiles.right.features) as i64 };
            let score = 4 * common - total;
            let tier = if is_equal && self.start == Start::FromUniqueBlocks {
                Tier::Equal
            } else if score >= 0 {
                Tier::Alike
            } else {
                Tier::Unlike
            };
            // Any two blocks may share a terminator.
            Candidate {
                tier,
                score,
                is_plausible: tier != Tier::Unlike || common > FEATURES as i64,
                on_same_edge: false,
            }
        });
        candidate.score += if reason == Reason::SameEdge { SAME_EDGE } else { HINT };
        candidate.on_same_edge |= reason == Reason::SameEdge;
        candidate.is_plausible |= candidate.on_same_edge;
        if candidate.tier == Tier::Alike && matches!(reason, Reason::SameEdge | Reason::Successors) {
            candidate.tier = Tier::AlikeSuccessors;
        }
        if reason == Reason::SameShape {
            (candidate.tier, candidate.is_plausible) = (Tier::SameShape, true);
        }
        self.queue.push((candidate.tier, candidate.score, Reverse(pair)));
    }
}
