//! How far an instruction may move within its block: the rule `instruction-order`.

use std::cell::LazyCell;

use index_vec::IndexVec;

use crate::ir::{Function, ItemKind, Local, LocalId, Module};
use crate::rules::line::Sieve;
use crate::rules::roles::metadata::{attributes_in, callee_name};
use crate::syntax::{Attribute, Opcode};

/// The attributes of a value that at worst make it poison. Any other, such as `noundef` or `dereferenceable`, may
/// make the call undefined behaviour.
const WITHOUT_TRAP: &str = "align captures immarg inreg nocapture nofpclass nonnull range readnone readonly returned \
    signext zeroext";
/// The attributes of a call that give it no effect. Any other, such as `strictfp` or `convergent`, may.
const WITHOUT_EFFECT: &str = "alwaysinline builtin cold memory mustprogress nobuiltin nocallback nocreateundeforpoison \
    nofree noinline norecurse nosync nounwind speculatable willreturn";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mobility {
    /// Anywhere below the definitions of its operands.
    Free,
    /// It reads memory or can trap, so it crosses no ordered instruction.
    Pinned,
    Ordered,
}

pub fn mobilities(sieve: &Sieve, function: &Function) -> IndexVec<LocalId, Mobility> {
    let module = sieve.module;
    let calls = |call: &Local, name: &str| callee_name(module, call).is_some_and(|callee| callee.starts_with(name));
    let can_suspend = LazyCell::new(|| function.locals.iter().any(|local| calls(local, "@llvm.coro.suspend")));
    let mobility = |instruction: &Local| {
        let text = module.str(instruction.line.span);
        match instruction.opcode {
            Opcode::Argument | Opcode::Label => Mobility::Ordered,
            _ if module.may_have_unknown_syntax() && module.view(instruction).is_none() => Mobility::Ordered,
            Opcode::Pure if may_read_unstable_address(module, text) => Mobility::Pinned,
            Opcode::Commutative | Opcode::Binary | Opcode::Compare | Opcode::Pure | Opcode::Phi => Mobility::Free,
            Opcode::Call => match of_pure_call(sieve, instruction) {
                // A coroutine may resume on another thread.
                Some(Mobility::Free) if calls(instruction, "@llvm.threadlocal.address") && *can_suspend => {
                    Mobility::Pinned
                }
                mobility => mobility.unwrap_or(Mobility::Ordered),
            },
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

/// A garbage collector may move what a non-integral pointer points to, at any call.
fn may_read_unstable_address(module: &Module, instruction: &str) -> bool {
    let has_non_integral_pointers = || {
        let mut settings = module.items.iter().take_while(|item| item.kind == ItemKind::Setting);
        settings.any(|setting| ["ni:", "-pu"].iter().any(|mark| module.str(setting.line.span).contains(mark)))
    };
    (instruction.starts_with("ptrto") || instruction.starts_with("inttoptr "))
        && instruction.contains(" addrspace(")
        && has_non_integral_pointers()
}

/// `None` unless it calls a pure intrinsic, and nothing at the call gives that an effect.
fn of_pure_call(sieve: &Sieve, instruction: &Local) -> Option<Mobility> {
    let module = sieve.module;
    if !sieve.roles.pure_intrinsics.contains(&module.callee(instruction.line)?.target.item()?) {
        return None;
    }
    let view = module.view(instruction)?;
    let call = view.call()?;
    let is_among = |known: &str, attribute: &Attribute| {
        known.split(' ').any(|name| name == attribute.name) || sieve.rules.ignores_attribute(attribute.name)
    };
    let mut of_call = module.items_in(instruction.line).flat_map(|group| attributes_in(module, group));
    let is_pure = view.keyword.text == "call"
        && !view.has_flag("musttail")
        && call.bundles.is_empty()
        && of_call.all(|attribute| attribute.name.starts_with('"') || is_among(WITHOUT_EFFECT, &attribute));
    if !is_pure {
        return None;
    }
    let of_arguments = call.arguments.iter().flat_map(|argument| &argument.attributes);
    let can_trap = call.result_attributes.iter().chain(of_arguments).any(|it| !is_among(WITHOUT_TRAP, it));
    Some(if can_trap { Mobility::Pinned } else { Mobility::Free })
}

/// Which instructions LLVM allows next in a block. A free one that moves to another place has broken its block.
#[derive(Default)]
pub struct AllowedNext {
    is_past_phis: bool,
    /// After a `musttail` call or a deoptimization.
    must_return: bool,
}

impl AllowedNext {
    /// Moves past an instruction.
    pub fn admits(&mut self, module: &Module, instruction: &Local) -> bool {
        let text = module.str(instruction.line.span);
        let is_allowed = match instruction.opcode {
            Opcode::DebugRecord => return true,
            Opcode::Phi | Opcode::Pad => !self.is_past_phis,
            _ => !self.must_return || text.starts_with("ret "),
        };
        self.is_past_phis |= instruction.opcode != Opcode::Phi;
        if let Some(callee) = callee_name(module, instruction) {
            self.must_return |= callee.starts_with("@llvm.experimental.deoptimize");
        }
        self.must_return |= text.starts_with("musttail ");
        is_allowed
    }
}
