//! Reads the def-use edges and the control-flow edges out of a body's forms.

use index_vec::{IndexVec, index_vec};

use super::adjacency::Adjacency;
use crate::hash::hash;
use crate::ir::{LocalId, Ref};
use crate::lists::Few;
use crate::rules::Outline;
use crate::syntax::Opcode;

/// Each target of a terminator, with a hash of its role there: true, false, `case 7` and so on.
pub fn edges<'b>(outline: &Outline<'b>, terminator: LocalId) -> Few<(u64, LocalId)> {
    let Some(form) = outline.form(terminator) else { return Few::new() };
    let labels = |operands: &'b [Ref]| {
        operands.iter().filter_map(|operand| operand.local()).filter(|&local| outline.opcode(local) == Opcode::Label)
    };
    let mut edges: Few<_> = labels(form.head().operands).map(|label| (0, label)).collect();
    // The first target of an `invoke` is where a `call` and a `br` would lead.
    let count = if outline.opcode(terminator) == Opcode::Call { 1 } else { edges.len() };
    edges.iter_mut().enumerate().for_each(|(position, (role, _))| *role = hash((position, count)));
    for case in form.entries() {
        edges.extend(labels(case.operands).map(|label| (hash(case.case_value()), label)));
    }
    edges
}

/// The instructions that use each local, once each and as they are printed.
pub fn users(outline: &Outline) -> Adjacency {
    let locals = &outline.function().locals;
    let mut latest_users: IndexVec<LocalId, Option<LocalId>> = index_vec![None; locals.len()];
    let mut uses = Vec::with_capacity(2 * locals.len());
    for (user, form) in outline.instructions() {
        for used in form.operands().iter().filter_map(|operand| operand.local()) {
            if latest_users[used].replace(user) != Some(user) {
                uses.push((used, user));
            }
        }
    }
    if outline.is_simplified() {
        uses.sort_unstable();
    }
    Adjacency::new(locals.len(), &uses)
}
