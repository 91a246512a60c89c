//! The state of a pairing of blocks: the pairs so far, and a queue of candidates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::profiles::{FEATURES, Profiles};
use super::splits;
use crate::engine::map::BodyMap;
use crate::engine::pairing::body::graph::Graph;
use crate::ir::LocalId;
use crate::lists::{Few, unique_matches};
use crate::pair::{Pair, Side};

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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Unlike,
    Alike,
    /// Inlining makes many blocks alike, and only the way that leads to them tells them apart.
    AlikeSuccessors,
    Equal,
    SameShape,
}

/// Why two blocks are proposed for each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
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

impl Candidate {
    /// The order of the reasons makes no difference.
    fn add(&mut self, reason: Reason) {
        self.score += if reason == Reason::SameEdge { SAME_EDGE } else { HINT };
        self.on_same_edge |= reason == Reason::SameEdge;
        self.is_plausible |= matches!(reason, Reason::SameEdge | Reason::SameShape);
        if reason == Reason::SameShape {
            self.tier = Tier::SameShape;
        } else if self.tier == Tier::Alike && matches!(reason, Reason::SameEdge | Reason::Successors) {
            self.tier = Tier::AlikeSuccessors;
        }
    }
}

pub struct BlockPairer<'a> {
    pub graphs: Pair<&'a Graph<'a>>,
    pub profiles: Pair<&'a Profiles<'a>>,
    pub map: BodyMap,
    /// Not yet scored. Many never need to be, as both blocks are paired before the queue is next read.
    proposals: Vec<(Pair<LocalId>, Reason)>,
    candidates: FxHashMap<Pair<LocalId>, Candidate>,
    queue: BinaryHeap<(Tier, i64, Reverse<Pair<LocalId>>)>,
    /// Pairs that may each be the first piece of a split block.
    unchecked: Vec<Pair<LocalId>>,
    /// Blocks on the same edge, of which one is paired elsewhere: the other may be a first piece.
    pub rivals: Vec<Pair<LocalId>>,
    pub start: Start,
}

impl<'a> BlockPairer<'a> {
    pub fn new(graphs: Pair<&'a Graph<'a>>, profiles: Pair<&'a Profiles<'a>>, map: BodyMap, start: Start) -> Self {
        let (proposals, candidates, queue, unchecked, rivals) = Default::default();
        BlockPairer { graphs, profiles, map, proposals, candidates, queue, unchecked, rivals, start }
    }

    pub fn free_blocks(&self) -> Pair<Vec<LocalId>> {
        Pair::from_fn(|side| {
            self.graphs[side].blocks().iter().copied().filter(|&block| self.map.is_free(side, block)).collect()
        })
    }

    pub fn signature(&self, side: Side, block: LocalId) -> u64 {
        self.profiles[side].signatures[block]
    }

    /// Accepts the best candidates, down to the tier `lowest`.
    pub fn grow(&mut self, lowest: Tier) {
        loop {
            self.score_proposals();
            let best_tier = self.queue.peek().map(|&(tier, ..)| tier);
            // Splits are sought once all blocks that resemble each other are out of the way.
            if lowest == Tier::Unlike && best_tier <= Some(Tier::Unlike) && self.find_splits() {
                continue;
            }
            if best_tier < Some(lowest) {
                return;
            }
            let Some((_, score, Reverse(pair))) = self.queue.pop() else { return };
            let Candidate { score: latest, on_same_edge, .. } = self.candidates[&pair];
            // A candidate is queued again whenever its score rises.
            if score == latest {
                let is_accepted = self.accept(pair);
                if !is_accepted && on_same_edge {
                    self.rivals.push(pair);
                }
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

    pub fn accept(&mut self, pair: Pair<LocalId>) -> bool {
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
    pub fn propose_among(&mut self, mut blocks: Pair<Few<LocalId>>, reason: Reason) {
        for side in Side::BOTH {
            blocks[side].retain(|block| self.map.is_free(side, *block));
            if blocks[side].is_empty() {
                return;
            } else if blocks[side].len() == 1 {
                continue;
            }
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

    pub fn propose(&mut self, pair: Pair<LocalId>, reason: Reason) {
        self.proposals.push((pair, reason));
    }

    fn score_proposals(&mut self) {
        let mut proposals = std::mem::take(&mut self.proposals);
        proposals.retain(|(pair, _)| Side::BOTH.into_iter().any(|side| self.map.is_free(side, pair[side])));
        proposals.sort_unstable_by_key(|&(pair, _)| pair);
        for of_one_pair in proposals.chunk_by(|one, next| one.0 == next.0) {
            self.score(of_one_pair[0].0, of_one_pair.iter().map(|&(_, reason)| reason));
        }
        proposals.clear();
        self.proposals = proposals;
    }

    fn score(&mut self, pair: Pair<LocalId>, reasons: impl Iterator<Item = Reason>) {
        let Pair { left, right } = self.profiles;
        let candidate = self.candidates.entry(pair).or_insert_with(|| {
            let total = (left.count_features(pair.left) + right.count_features(pair.right)) as i64;
            let is_equal = left.signatures[pair.left] == right.signatures[pair.right];
            let common =
                if is_equal { total / 2 } else { left.features(pair.left).common(right.features(pair.right)) as i64 };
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
        reasons.for_each(|reason| candidate.add(reason));
        if candidate.is_plausible {
            self.queue.push((candidate.tier, candidate.score, Reverse(pair)));
        }
    }
}
