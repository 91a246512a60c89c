//! The rule `placement`: an instruction that may move freely belongs to no block, and equal ones are one.
//!
//! In SSA such an instruction gives the same value wherever it stands below its operands.

use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::hash::hash;
use crate::ir::{Flow, LocalId};
use crate::rules::body::mobility::{Mobility, mobilities};
use crate::rules::line::Used;
use crate::rules::table::Rule;

pub fn release_free_instructions(draft: &mut Draft, flow: &Flow) {
    let mobility = if draft.sieve.rules.ignores(Rule::InstructionOrder) {
        draft.code.mobility.clone()
    } else {
        mobilities(draft.sieve, draft.function)
    };
    for local in flow.reachable_instructions() {
        // Each `freeze` of poison picks a value of its own.
        if mobility[local] == Mobility::Free
            && draft.is_present(local)
            && !matches!(draft.keyword(local), "phi" | "freeze")
        {
            draft.floating.push(local);
            draft.code.mobility[local] = Mobility::Free;
        }
    }
}

/// Returns whether there were any.
pub fn merge_repeats(draft: &mut Draft) -> bool {
    let mut firsts: FxHashMap<u64, LocalId> = FxHashMap::default();
    let mut has_merged = false;
    for index in 0..draft.floating.len() {
        let local = draft.floating[index];
        draft.refresh(local);
        let Some(form) = draft.code.form(local) else { continue };
        let first = *firsts.entry(form.hash(hash)).or_insert(local);
        if first != local && draft.code.form(first).is_some_and(|first| first.is_identical_to(form)) {
            draft.replace(local, Used::Local(first));
            has_merged = true;
        }
    }
    has_merged
}
