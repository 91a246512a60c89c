//! LLVM sees every call of an internal function, and may change it in ways that are right only for those calls.

use crate::ir::{LocalId, Ref};
use crate::pair::Pair;
use crate::prove::subject::Subject;
use crate::syntax::Header;

pub fn is_internal(functions: Pair<&Subject>) -> bool {
    let is_local = |it: &Subject| matches!(it.module.linkage(it.function), "internal" | "private");
    is_local(functions.left) || is_local(functions.right)
}

/// Whether the right may rest on something about its arguments that no single input can be checked for: that one is
/// always the same constant, or is never aliased.
pub fn rests_on_callers(functions: Pair<&Subject>, headers: Pair<&Header>) -> bool {
    let arguments = functions.left.body.arguments().zip(functions.right.body.arguments());
    arguments.enumerate().any(|(index, (left, right))| {
        let is_noalias =
            headers.map(|header| header.parameters[index].attributes.iter().any(|it| it.name == "noalias"));
        (is_used(functions.left, left) && !is_used(functions.right, right)) || (is_noalias.right && !is_noalias.left)
    })
}

fn is_used(function: &Subject, argument: LocalId) -> bool {
    let instructions = function.body.instructions().filter(|&local| !function.skips(local));
    let mut slots = instructions.flat_map(|local| function.module.slots(function.body.locals[local].line));
    slots.any(|slot| slot.target == Ref::Local(argument))
}

/// Whether it returns `poison` or `undef`, as LLVM makes it do once no caller needs the result.
pub fn drops_result(function: &Subject) -> bool {
    let lines = function.body.instructions().map(|local| function.module.str(function.body.locals[local].line.span));
    lines.filter(|line| line.starts_with("ret ")).any(|line| line.contains(" poison") || line.contains(" undef"))
}
