//! Which pure calls with the same arguments the source lets give the same.
//!
//! The target may take each result only once. So this is worth it only for a callee that the target calls less.

use rustc_hash::FxHashMap;

use super::storage::Function;
use crate::lists::surplus;
use crate::pair::Pair;
use crate::prove::code::Instruction;

#[derive(Clone, Copy)]
pub enum Merging {
    Always,
    /// The target makes such a call in a loop, and may get another result in each turn.
    WithinATurn,
}

/// By the class of the callee.
pub fn merged_callees(source: &Function, target: &Function) -> FxHashMap<u64, Merging> {
    let (both, mut merged) = (Pair::new(source, target), FxHashMap::default());
    for only_in_loops in [false, true] {
        let surplus = surplus(both.map(|function| pure_callees(function, only_in_loops)));
        merged.extend(surplus.into_iter().filter(|&(_, more)| more > 0).map(|(callee, _)| (callee, Merging::Always)));
    }
    for callee in pure_callees(target, true) {
        merged.entry(callee).and_modify(|merging| *merging = Merging::WithinATurn);
    }
    merged
}

/// One for each call.
fn pure_callees(function: &Function, only_in_loops: bool) -> impl Iterator<Item = u64> {
    let blocks = function.code.blocks.iter_enumerated();
    let blocks = blocks.filter(move |&(id, _)| !only_in_loops || function.graph.innermost[id].is_some());
    let calls = blocks.flat_map(|(_, block)| &block.instructions).filter_map(Instruction::call);
    calls.filter(|call| call.is_pure()).filter_map(|call| Some(call.symbol()?.class))
}
