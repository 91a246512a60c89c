//! Tells which loops of two functions are versions of one.

use super::Loop;
use crate::pair::{Pair, Side};

/// Loops that share less of their work are not versions of one, unless the debug info says so.
const LEAST_LIKENESS: f32 = 0.5;

pub struct Pairs<'p, 'm> {
    /// In the order of the right.
    pub pairs: Vec<Pair<&'p Loop<'m>>>,
    /// Those with nothing like them on the other side.
    pub lone: Pair<Vec<&'p Loop<'m>>>,
}

pub fn pair<'p, 'm>(loops: Pair<&'p [Loop<'m>]>) -> Pairs<'p, 'm> {
    /// Keeps the time linear in a function with thousands of loops.
    const REACH: usize = 100;
    let mut candidates = Vec::new();
    for (left, cycle) in loops.left.iter().enumerate() {
        let middle = left * loops.right.len() / loops.left.len();
        for right in middle.saturating_sub(REACH)..loops.right.len().min(middle + REACH) {
            let is_only_choice = loops.map(<[Loop]>::len) == Pair::new(1, 1);
            let likeness = likeness(Pair::new(cycle, &loops.right[right]));
            if likeness >= LEAST_LIKENESS || (is_only_choice && likeness > 0.) {
                // Among near equals, pair what did not change, and then what is near.
                let tiebreak =
                    0.25 * f32::from(cycle.shape == loops.right[right].shape) - 0.0001 * right.abs_diff(middle) as f32;
                candidates.push((likeness + tiebreak, Pair::new(left, right)));
            }
        }
    }
    candidates.sort_by(|(one, _), (other, _)| other.total_cmp(one));

    let mut is_taken = loops.map(|loops| vec![false; loops.len()]);
    let mut has_candidate = is_taken.clone();
    let mut pairs = Vec::new();
    for (_, pair) in candidates {
        let is_free = !is_taken.left[pair.left] && !is_taken.right[pair.right];
        for side in Side::BOTH {
            has_candidate[side][pair[side]] = true;
            is_taken[side][pair[side]] |= is_free;
        }
        pairs.extend(is_free.then_some(pair));
    }
    pairs.sort_by_key(|pair| pair.right);
    let is_lone = |side: Side, index: usize| {
        !is_taken[side][index] && (!has_candidate[side][index] || loops[side][index].turns.is_some())
    };
    Pairs {
        pairs: pairs.into_iter().map(|pair| Pair::from_fn(|side| &loops[side][pair[side]])).collect(),
        lone: Pair::from_fn(|side| {
            (0..loops[side].len()).filter(|&index| is_lone(side, index)).map(|index| &loops[side][index]).collect()
        }),
    }
}

fn likeness(loops: Pair<&Loop>) -> f32 {
    let by_position = match loops.map(|cycle| cycle.position).both() {
        Some(positions) if positions.agrees() => 1.,
        Some(_) => -0.1,
        None => 0.,
    };
    loops.left.work.likeness(&loops.right.work) + by_position
}
