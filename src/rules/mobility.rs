//! How far an instruction may move within its block: the rule `instruction-order`.

use std::cell::LazyCell;

use index_vec::IndexVec;

use super::{Rule, Rules};
use crate::ir::{Function, Line, Local, LocalId, Module, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mobility {
    /// Anywhere below the definitions of its operands.
    Free,
    /// It reads memory or can trap, so it crosses no ordered instruction.
    Pinned,
    Ordered,
}

pub fn mobilities(module: &Module, function: &Function, rules: Rules) -> IndexVec<LocalId, Mobility> {
    let calls = |call: &Local, name: &str| {
        call.opcode == Opcode::Call
            && module.callee(call.line).is_some_and(|callee| module.str(callee.span).starts_with(name))
    };
    let can_suspend = LazyCell::new(|| function.locals.iter().any(|local| calls(local, "@llvm.coro.suspend")));
    let mobility = |instruction: &Local| {
        let text = module.str(instruction.line.span);
        match instruction.opcode {
            _ if !rules.ignores(Rule::InstructionOrder) => Mobility::Ordered,
            Opcode::Commutative | Opcode::Binary | Opcode::Compare | Opcode::Pure | Opcode::Phi => Mobility::Free,
            Opcode::Call if calls_pure_intrinsic(module, instruction.line) => {
                // `noundef` makes poison undefined behaviour, and a coroutine may resume on another thread.
                let can_trap = text.contains(" noundef ") && !rules.ignores_attribute("noundef");
                let reads_thread = calls(instruction, "@llvm.threadlocal.address") && *can_suspend;
                if can_trap || reads_thread { Mobility::Pinned } else { Mobility::Free }
            }
            // Arguments in memory have to be on top of the stack at their call.
            Opcode::Alloca if text.starts_with("alloca inalloca ") => Mobility::Ordered,
            Opcode::Alloca | Opcode::Division => Mobility::Pinned,
            Opcode::Load if !text.starts_with("load volatile ") && !text.starts_with("load atomic ") => {
                Mobility::Pinned
            }
            _ => Mobility::Ordered,
        }
    };
    function.locals.iter().map(mobility).collect()
}

/// Whether `instruction` may not directly follow `previous` in valid IR. A free instruction that
/// moves to such a place has broken its block.
pub fn is_misplaced(module: &Module, instruction: &Local, previous: Option<&Local>, after_leading_phis: bool) -> bool {
    let text = |local: &Local| module.str(local.line.span);
    match instruction.opcode {
        Opcode::Phi | Opcode::Pad => after_leading_phis,
        _ => {
            previous.is_some_and(|previous| text(previous).starts_with("musttail "))
                && !text(instruction).starts_with("ret ")
        }
    }
}

fn calls_pure_intrinsic(module: &Module, call: Line) -> bool {
    let Some(callee) = module.callee(call).filter(|callee| module.str(callee.span).starts_with("@llvm.")) else {
        return false;
    };
    let text = module.str(call.span);
    // An operand bundle can give any call an effect.
    if Opcode::keyword(text) != "call" || text.starts_with("musttail ") || text.contains(" [ \"") {
        return false;
    }
    let mut groups = callee.target.item().into_iter().flat_map(|callee| module.items_in(module.items[callee].line));
    groups.any(|group| {
        let words: Vec<&str> = module.tokens(module.definition(group)).map(|token| token.text).collect();
        words.contains(&"speculatable") && words.windows(4).any(|words| words == ["memory", "(", "none", ")"])
    })
}
