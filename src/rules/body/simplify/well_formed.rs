//! What the steps assume of a body.

use crate::ir::{Flow, LocalId};
use crate::rules::body::code::Code;
use crate::rules::body::mobility::Mobility;
use crate::syntax::Opcode;

/// Whether control leaves each block only at its end, never returns to the entry, and passes each definition
/// before its uses. Phis are not looked at. Text that LLVM has not verified, or not even parsed, may fail this.
pub fn is_well_formed(flow: &Flow, code: &Code) -> bool {
    let locals = &flow.function.locals;
    let can_use = |user: LocalId, used: LocalId| match locals[used].opcode {
        Opcode::Label => user == flow.terminator(locals[user].block),
        _ => flow.is_available(used, locals[user].block),
    };
    let is_in_order = |user: LocalId| match (code.form(user), locals[user].opcode) {
        (None, _) | (_, Opcode::DebugRecord) => true,
        (Some(form), _) if form.oddity().is_some() => false,
        (_, Opcode::Phi) => true,
        (Some(form), _) => form.operands().iter().filter_map(|it| it.local()).all(|used| can_use(user, used)),
    };
    let ends_in_order = |&block: &LocalId| {
        let last = flow.terminator(block);
        code.form(last).is_some() && code.mobility[last] == Mobility::Ordered
    };
    flow.predecessors(flow.function.blocks[0]).is_empty()
        && flow.function.blocks.iter().all(ends_in_order)
        && locals.indices().all(is_in_order)
}
