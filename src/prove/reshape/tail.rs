//! `tail` promises that a callee leaves its caller's stack alone. That is no claim where it cannot reach that stack.

use index_vec::index_vec;

use crate::prove::analysis::{Pointers, Root, captures};
use crate::prove::code::{Action, Captures, Code, Operand};

pub fn drop_harmless_tails(code: &mut Code) {
    let has_other_stack = |action: &Action| matches!(action, Action::Call(call) if call.key.starts_with("alloca") || call.key.contains("va_start"));
    let actions = || code.instructions().map(|instruction| &instruction.action);
    if !actions().flat_map(Action::claims).any(|claims| claims.is_tail) || actions().any(has_other_stack) {
        return;
    }
    let (pointers, attributes) = (Pointers::new(code), code.attributes.clone());
    let is_on_stack = |operand: &Operand| {
        pointers.roots(operand).into_iter().any(|root| match root {
            Root::Parameter(index) => attributes.parameters[index].by_value.is_some(),
            _ => matches!(root, Root::Slot(_)),
        })
    };
    let lets_stack_out = |action: &Action| {
        captures(action)
            .iter()
            .any(|&(operand, captures)| captures.intersects(Captures::PROVENANCE) && is_on_stack(operand))
    };

    let mut is_out = index_vec![false; code.blocks.len()];
    let leaking = code.blocks.iter().filter(|block| block.instructions.iter().any(|each| lets_stack_out(&each.action)));
    let mut pending: Vec<_> = leaking.flat_map(|block| block.exit.successors()).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_out[block], true) {
            pending.extend(code.blocks[block].exit.successors());
        }
    }
    for (block, mut is_out) in code.blocks.iter_mut().zip(is_out) {
        for action in block.instructions.iter_mut().map(|instruction| &mut instruction.action) {
            let is_given_stack = match &*action {
                Action::Call(call) => {
                    call.passed().any(|(lane, parameter)| is_on_stack(lane) && parameter.by_value.is_none())
                }
                other => other.operands().into_iter().any(is_on_stack),
            };
            let is_blind =
                matches!(&*action, Action::Call(call) if call.known.memory == crate::syntax::MemoryEffects::NONE);
            is_out |= lets_stack_out(action);
            if is_blind || !(is_out || is_given_stack) {
                action.parts_mut().2.into_iter().for_each(|claims| claims.is_tail = false);
            }
        }
    }
}
