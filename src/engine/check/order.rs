//! Finds the instructions of a block that crossed something that they may not cross.

use crate::engine::map::Bijection;
use crate::ir::LocalId;
use crate::lists::longest_increasing;
use crate::pair::{Pair, Side};
use crate::rules::{Mobility, Outline};

#[derive(Clone, Copy)]
struct Step {
    pair: Pair<LocalId>,
    right_position: usize,
    is_ordered: bool,
}

/// As few of the otherwise equal instructions as explain the new order: when a store crosses ten
/// loads, it is the store that moved.
pub fn out_of_order(
    outlines: Pair<&Outline>,
    locals: &Bijection<LocalId>,
    instructions: Pair<&Vec<LocalId>>,
    is_same: impl Fn(LocalId) -> bool,
) -> Vec<Pair<LocalId>> {
    let mobility = |pair: Pair<LocalId>| outlines.left.mobility(pair.left).max(outlines.right.mobility(pair.right));
    let constrained = |side: Side| {
        let pairs = instructions[side].iter().filter_map(move |&local| locals.pair_of(side, local));
        pairs.filter(|&pair| is_same(pair.left) && mobility(pair) != Mobility::Free)
    };
    if constrained(Side::Left).eq(constrained(Side::Right)) {
        return Vec::new();
    }

    let mut positions: Vec<(LocalId, usize)> = instructions.right.iter().copied().zip(0..).collect();
    positions.sort_unstable();
    let step = |pair: Pair<LocalId>| {
        let found = positions.binary_search_by_key(&pair.right, |&(local, _)| local).ok()?;
        Some(Step { pair, right_position: positions[found].1, is_ordered: mobility(pair) == Mobility::Ordered })
    };
    let mut steps: Vec<Step> = constrained(Side::Left).filter_map(step).collect();
    // Pinned instructions between two ordered ones can be in any order.
    for pinned in steps.split_mut(|step| step.is_ordered) {
        pinned.sort_unstable_by_key(|step| step.right_position);
    }
    let stays = longest_increasing(&steps.iter().map(|step| step.right_position).collect::<Vec<_>>());

    // A pinned instruction has moved only if it crossed an ordered one that stays.
    let barriers: Vec<usize> = steps
        .iter()
        .zip(&stays)
        .filter(|&(step, &stays)| stays && step.is_ordered)
        .map(|(step, _)| step.right_position)
        .collect();
    let (mut barriers_passed, mut moved) = (0, Vec::new());
    for (step, stays) in steps.iter().zip(stays) {
        if step.is_ordered && stays {
            barriers_passed += 1;
        } else if step.is_ordered
            || barriers.partition_point(|&barrier| barrier < step.right_position) != barriers_passed
        {
            moved.push(step.pair);
        }
    }
    moved
}
