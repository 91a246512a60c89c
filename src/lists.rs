//! Ways to match up two lists.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use smallvec::SmallVec;

use crate::pair::{Pair, Side};

pub type Few<T> = SmallVec<[T; 4]>;

/// Calls `visit` with the members of each key that both sides have, in their original order.
pub fn for_each_group<T: Copy, K: Ord>(
    lists: Pair<&[T]>,
    key: impl Fn(Side, T) -> K,
    mut visit: impl FnMut(Pair<&[T]>),
) {
    if lists.left.is_empty() || lists.right.is_empty() {
        return;
    }
    let mut keyed: SmallVec<[(K, Side, usize); 8]> = SmallVec::with_capacity(lists.left.len() + lists.right.len());
    for side in Side::BOTH {
        keyed.extend(lists[side].iter().enumerate().map(|(index, &member)| (key(side, member), side, index)));
    }
    keyed.sort_unstable();
    for group in keyed.chunk_by(|one, next| one.0 == next.0) {
        let lefts = group.partition_point(|&(_, side, _)| side == Side::Left);
        if let (1, [left, right]) = (lefts, group) {
            visit(Pair::new(&lists.left[left.2..][..1], &lists.right[right.2..][..1]));
        } else if 0 < lefts && lefts < group.len() {
            let members: Few<T> = group.iter().map(|&(_, side, index)| lists[side][index]).collect();
            visit(Pair::new(&members[..lefts], &members[lefts..]));
        }
    }
}

/// The pairs whose key occurs once on each side.
pub fn unique_matches<T: Copy, K: Ord>(lists: Pair<&[T]>, key: impl Fn(Side, T) -> K) -> Few<Pair<T>> {
    let mut matches = Few::new();
    // Most calls are about the operands of one instruction or the edges of one block.
    if let (&[left], &[right]) = (lists.left, lists.right) {
        if key(Side::Left, left) == key(Side::Right, right) {
            matches.push(Pair::new(left, right));
        }
        return matches;
    }
    for_each_group(lists, key, |group| {
        if let (&[left], &[right]) = (group.left, group.right) {
            matches.push(Pair::new(left, right));
        }
    });
    matches
}

/// The first of each key with the first, the second with the second, and so on.
pub fn matches_in_order<T: Copy, K: Ord>(lists: Pair<&[T]>, key: impl Fn(Side, T) -> K) -> Vec<Pair<T>> {
    let mut matches = Vec::new();
    for_each_group(lists, key, |group| matches.extend(zip(group.map(|members| members.iter().copied()))));
    matches
}

pub fn zip<I: IntoIterator>(lists: Pair<I>) -> impl Iterator<Item = Pair<I::Item>> {
    lists.left.into_iter().zip(lists.right).map(|(left, right)| Pair::new(left, right))
}

/// The positions of a long common subsequence. `similar` bounds its own work on hard inputs.
pub fn common_subsequence<K: Eq + Hash>(keys: Pair<&[K]>) -> Vec<Pair<usize>> {
    // It compares each key many times, and numbers compare faster than text.
    let mut numbers = FxHashMap::default();
    let mut number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    let keys: Pair<Vec<usize>> = keys.map(|keys| keys.iter().map(&mut number).collect());
    let runs = capture_diff_slices(Algorithm::Myers, &keys.left, &keys.right).into_iter().filter_map(|op| match op {
        DiffOp::Equal { old_index, new_index, len } => {
            Some(zip(Pair::new(old_index..old_index + len, new_index..new_index + len)))
        }
        _ => None,
    });
    runs.flatten().collect()
}

/// Marks the members of a longest increasing subsequence, in O(n log n).
pub fn longest_increasing<T: Ord>(values: &[T]) -> Vec<bool> {
    // `ends[n]` is where the best subsequence of length n + 1 ends.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(values.len()));
    for (index, value) in values.iter().enumerate() {
        let length = ends.partition_point(|&end| values[end] < *value);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut members = vec![false; values.len()];
    std::iter::successors(ends.last().copied(), |&index| previous[index]).for_each(|index| members[index] = true);
    members
}

/// Sums the votes for each pair, and ranks the pairs by their sums, then by position.
pub fn tally<T: Copy + Ord>(mut votes: Vec<(Pair<T>, u32)>) -> Vec<(Pair<T>, u32)> {
    votes.sort_unstable();
    votes.dedup_by(|next, first| {
        let is_repeat = next.0 == first.0;
        first.1 += if is_repeat { next.1 } else { 0 };
        is_repeat
    });
    votes.sort_by_key(|&(_, sum)| std::cmp::Reverse(sum));
    votes
}

/// A multiset of hashes.
#[derive(Clone, Default)]
pub struct Features(Vec<u64>);

impl FromIterator<u64> for Features {
    fn from_iter<I: IntoIterator<Item = u64>>(features: I) -> Self {
        let mut sorted = Vec::from_iter(features);
        sorted.sort_unstable();
        Features(sorted)
    }
}

impl Features {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn distinct(&self) -> impl Iterator<Item = u64> {
        self.0.chunk_by(u64::eq).map(|run| run[0])
    }

    /// The size of the intersection, in time that follows the smaller of the two.
    pub fn common(&self, other: &Features) -> usize {
        let (few, many) = if self.count() <= other.count() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        if many.len() <= 8 * few.len() {
            return count_common_in_step(few, many);
        }
        let shared = |run: &[u64]| {
            let from = &many[many.partition_point(|&feature| feature < run[0])..];
            from.iter().take(run.len()).take_while(|&&feature| feature == run[0]).count()
        };
        few.chunk_by(u64::eq).map(shared).sum()
    }
}

/// Of two sorted lists. It has no branch on their members, which a processor could not predict.
fn count_common_in_step(left: &[u64], right: &[u64]) -> usize {
    let (mut at, mut common) = (Pair::new(0, 0), 0);
    while let (Some(one), Some(other)) = (left.get(at.left), right.get(at.right)) {
        common += usize::from(one == other);
        at = Pair::new(at.left + usize::from(one <= other), at.right + usize::from(other <= one));
    }
    common
}

/// Merges two lists into the right's order. What only the left has goes after whatever precedes it there.
pub fn interleave<T: Copy + Eq + Hash>(lists: Pair<Vec<T>>, partner: impl Fn(T) -> Option<T>) -> Vec<Pair<Option<T>>> {
    let positions: FxHashMap<T, usize> = lists.right.iter().copied().zip(0..).collect();
    let targets: Vec<Option<usize>> = lists.left.iter().map(|&left| positions.get(&partner(left)?).copied()).collect();
    let mut in_order = longest_increasing(&targets.iter().flatten().collect::<Vec<_>>()).into_iter();

    let rights = lists.right.iter().enumerate().map(|(at, &right)| ((at, true), Pair::new(None, Some(right))));
    let mut entries: Vec<_> = rights.collect();
    let mut next = 0;
    for (&left, target) in lists.left.iter().zip(targets) {
        match target {
            Some(at) => {
                entries[at].1.left = Some(left);
                if in_order.next() == Some(true) {
                    next = at + 1;
                }
            }
            None => entries.push(((next, false), Pair::new(Some(left), None))),
        }
    }
    entries.sort_by_key(|&(position, _)| position);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// For each item, how many more of it the left has.
pub fn surplus<T: Eq + Hash>(lists: Pair<impl Iterator<Item = T>>) -> FxHashMap<T, isize> {
    let mut surplus = FxHashMap::default();
    for (list, step) in [(lists.left, 1), (lists.right, -1)] {
        list.for_each(|item| *surplus.entry(item).or_default() += step);
    }
    surplus
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_is_not_unique() {
        let matches = unique_matches(Pair::new(&[10, 21, 22, 30][..], &[31, 23, 11][..]), |_, number| number / 10);
        assert_eq!(matches[..], [Pair::new(10, 11), Pair::new(30, 31)]);
    }

    #[test]
    fn one_value_out_of_place_is_the_only_one_left_out() {
        assert_eq!(longest_increasing(&[9, 1, 2, 3]), [false, true, true, true]);
    }

    #[test]
    fn common_features_count_repeats() {
        assert_eq!(Features::from_iter([1, 1, 1, 2]).common(&Features::from_iter([1, 3, 1, 4, 5])), 2);
        assert_eq!(Features::from_iter([1, 1, 1, 2]).common(&Features::from_iter((3..99).chain([1, 1]))), 2);
    }
}
