//! Pairs blocks, best first: each pair proposes its neighbours in the graph and in the layout.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::hash::{hash, hash_in_order};
use crate::lists::{Features, tally, unique_matches, zip};
use crate::mir::function::Function;
use crate::mir::line::Role;
use crate::pair::{Pair, Side};

/// What the first pairs go by.
#[derive(Clone, Copy)]
pub enum Start {
    /// This settles a function whose graph and layout did not change.
    SamePosition,
    UniqueContent,
    /// Most passes leave the numbers of blocks as they are.
    SameNumber,
}

pub struct BlockPairer<'f> {
    functions: Pair<&'f Function<'f>>,
    profiles: Pair<Vec<Profile>>,
}

struct Profile {
    content: u64,
    features: Features,
    /// Successors, predecessors, the block before and the block after.
    neighbours: [Vec<usize>; 4],
}

/// For each block of a side, its partner.
type Partners = Pair<Vec<Option<usize>>>;

/// More neighbours than this, as a switch has, are taken in step rather than each with each.
const MOST_NEIGHBOURS: usize = 8;

impl<'f> BlockPairer<'f> {
    pub fn new(functions: Pair<&'f Function<'f>>) -> Self {
        BlockPairer { functions, profiles: functions.map(profiles) }
    }

    /// The pairs, in the left's order.
    pub fn pair(&self, start: Start) -> Vec<Pair<usize>> {
        let counts = self.profiles.as_ref().map(Vec::len);
        let blocks = counts.map(|count| Vec::from_iter(0..count));
        let blocks = blocks.as_ref().map(Vec::as_slice);
        let mut first = match start {
            Start::SamePosition if counts.agrees() => return zip(counts.map(|count| 0..count)).collect(),
            Start::SamePosition | Start::UniqueContent => {
                unique_matches(blocks, |side, block| self.profiles[side][block].content)
            }
            Start::SameNumber => unique_matches(blocks, |side, block| {
                let function = self.functions[side];
                function.lines[function.label(block)].defined().map(|name| function.names.all[name])
            }),
        };
        if counts.left > 0 && counts.right > 0 {
            first.insert(0, Pair::new(0, 0));
        }
        let mut partners: Partners = counts.map(|count| vec![None; count]);
        first.retain(|pair| join(&mut partners, *pair));
        self.grow(&mut partners, first.iter().flat_map(|&pair| self.neighbours_of(pair)).collect());
        let distant = self.sharing_rare_lines(&partners);
        self.grow(&mut partners, distant);
        partners.left.iter().enumerate().filter_map(|(left, right)| Some(Pair::new(left, (*right)?))).collect()
    }

    fn grow(&self, partners: &mut Partners, mut proposed: Vec<Pair<usize>>) {
        let mut queue = BinaryHeap::new();
        loop {
            for pair in proposed.drain(..).filter(|&pair| are_free(partners, pair)) {
                queue.extend(self.score(partners, pair).map(|score| (score, Reverse(pair))));
            }
            let Some((_, Reverse(pair))) = queue.pop() else { return };
            if join(partners, pair) {
                proposed = self.neighbours_of(pair);
            }
        }
    }

    fn neighbours_of(&self, pair: Pair<usize>) -> Vec<Pair<usize>> {
        let mut proposed = Vec::new();
        for lists in zip(Pair::from_fn(|side| &self.profiles[side][pair[side]].neighbours)) {
            if lists.left.len().max(lists.right.len()) > MOST_NEIGHBOURS {
                proposed.extend(zip(lists.map(|list| list.iter().copied())));
            } else {
                for &left in lists.left {
                    proposed.extend(lists.right.iter().map(|&right| Pair::new(left, right)));
                }
            }
        }
        proposed
    }

    /// `None` if too little speaks for the pair.
    fn score(&self, partners: &Partners, pair: Pair<usize>) -> Option<usize> {
        let profiles = Pair::from_fn(|side| &self.profiles[side][pair[side]]);
        let features = profiles.map(|profile| &profile.features);
        let percent = match features.left.count() + features.right.count() {
            0 => 100,
            count => 200 * features.left.common(features.right) / count,
        };
        let agreeing = |lists: Pair<&Vec<usize>>| {
            let lefts = lists.left.iter().take(MOST_NEIGHBOURS).filter_map(|&left| partners.left[left]);
            lefts.filter(|right| lists.right.iter().take(MOST_NEIGHBOURS).any(|other| other == right)).count().min(2)
        };
        let agreeing: usize = zip(profiles.map(|profile| &profile.neighbours)).map(agreeing).sum();
        (percent >= 25 || agreeing >= 2).then_some(percent + 15 * agreeing)
    }

    /// The free blocks that share a line which no other free block has.
    fn sharing_rare_lines(&self, partners: &Partners) -> Vec<Pair<usize>> {
        let features = Pair::from_fn(|side| {
            let free = self.profiles[side].iter().enumerate().filter(|&(block, _)| partners[side][block].is_none());
            free.flat_map(|(block, profile)| profile.features.distinct().map(move |it| (block, it))).collect::<Vec<_>>()
        });
        let shared = unique_matches(features.as_ref().map(Vec::as_slice), |_, (_, feature)| feature);
        let votes = shared.iter().map(|pair| (pair.map(|(block, _)| block), 1));
        tally(votes.collect()).into_iter().map(|(pair, _)| pair).collect()
    }
}

fn are_free(partners: &Partners, pair: Pair<usize>) -> bool {
    Side::BOTH.into_iter().all(|side| partners[side][pair[side]].is_none())
}

/// Pairs the two, unless either has a partner.
fn join(partners: &mut Partners, pair: Pair<usize>) -> bool {
    let are_free = are_free(partners, pair);
    if are_free {
        Side::BOTH.into_iter().for_each(|side| partners[side][pair[side]] = Some(pair[side.other()]));
    }
    are_free
}

fn profiles(function: &Function) -> Vec<Profile> {
    let successors = function.successors();
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (block, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(block));
    }
    let profile = |(block, (successors, predecessors)): (usize, (Vec<usize>, Vec<usize>))| {
        let instructions =
            || function.lines_in(block).map(|line| &function.lines[line]).filter(|line| line.role == Role::Instruction);
        let before = Vec::from_iter(block.checked_sub(1));
        let after = Vec::from_iter(Some(block + 1).filter(|&next| next < function.block_count()));
        Profile {
            content: hash_in_order(0, instructions().map(|line| line.shape)),
            // Register allocation leaves no line as it was, but most opcodes.
            features: instructions().flat_map(|line| [line.shape, hash(line.subject)]).collect(),
            neighbours: [successors, predecessors, before, after],
        }
    };
    successors.into_iter().zip(predecessors).enumerate().map(profile).collect()
}
