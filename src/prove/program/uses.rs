//! What the rest of a module does with a function or a variable.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::prove::code::{Action, Call, Code, Operand, Operation, Promises, Symbol, Variable};
use crate::prove::lower::Unit;

#[derive(Default)]
pub struct Uses {
    /// All its calls, if it is used in no other way.
    pub calls: Option<Vec<Site>>,
    /// Whether its address is only loaded from.
    pub is_only_read: bool,
    /// Whether its address is only called or accessed, and so compared with no other.
    pub hides_address: bool,
}

pub struct Site {
    pub caller: Arc<Symbol>,
    pub call: Call,
    pub uses_result: bool,
}

impl Uses {
    pub fn of(unit: &Unit, symbol: &Symbol) -> Uses {
        let users: Option<Vec<Arc<Code>>> = unit.users(symbol.item).iter().map(|&user| unit.code(user).ok()).collect();
        let Some(users) = users.filter(|_| !unit.is_named_in_assembly(symbol)) else { return Uses::default() };
        let mut uses = Uses { calls: Some(Vec::new()), is_only_read: true, hides_address: true };
        for code in &users {
            if !uses.add(code, symbol, unit.mentions(code.symbol.item, symbol.item)) {
                return Uses::default();
            }
        }
        let header = unit.attributes(symbol.item).ok();
        let fits = |site: &Site| {
            header.as_ref().is_some_and(|header| header.fits(&site.call.claimed) && !site.call.key.contains("musttail"))
        };
        uses.calls = uses.calls.filter(|calls| calls.iter().all(fits));
        uses
    }

    /// Fails if the address gets out. `mentions` is how often the function's text names the symbol.
    fn add(&mut self, code: &Code, symbol: &Symbol, mentions: usize) -> bool {
        let is_symbol = |operand: &Operand| matches!(operand, Operand::Symbol(its) if its.item == symbol.item);
        let derived = derived_variables(code, is_symbol);
        let is_derived = |operand: &Operand| {
            is_symbol(operand) || operand.variable().is_some_and(|variable| derived.contains(&variable))
        };
        let used = code.used_variables();
        for action in code.instructions().map(|instruction| &instruction.action) {
            let mut open = action.operands().into_iter().filter(|operand| is_derived(operand)).count();
            match action {
                _ if open == 0 => continue,
                Action::Call(call) if call.symbol().is_some_and(|callee| callee.item == symbol.item) => {
                    let uses_result = call.claimed.result.demands_noundef()
                        || call.claimed.parameters.iter().any(|each| each.promises.contains(Promises::RETURNED))
                        || call.results.iter().any(|result| used.contains(result));
                    self.calls.iter_mut().for_each(|calls| {
                        calls.push(Site { caller: code.symbol.clone(), call: (**call).clone(), uses_result })
                    });
                    (open, self.is_only_read) = (open - 1, false);
                }
                Action::Compute { result, .. } if derived.contains(result) => (open, self.calls) = (0, None),
                _ => {
                    for (_, is_write) in action.accesses().into_iter().filter(|(access, _)| is_derived(&access.pointer))
                    {
                        (open, self.calls) = (open - 1, None);
                        self.is_only_read &= !is_write;
                    }
                }
            }
            if open > 0 {
                return false;
            }
        }
        // It may also be named where lowering keeps only the spelling, as in a constant expression.
        let is_all_seen =
            code.operands().filter(|operand| is_symbol(operand)).count() >= mentions && !code.has_spelled(symbol);
        is_all_seen && !code.blocks.iter().flat_map(|block| block.exit.operands()).any(is_derived)
    }
}

/// The variables that may hold a pointer which is derived from some.
fn derived_variables(code: &Code, is_root: impl Fn(&Operand) -> bool) -> FxHashSet<Variable> {
    let mut derived = FxHashSet::default();
    loop {
        let count = derived.len();
        for instruction in code.instructions() {
            if let Action::Compute { result, operation, operands } = &instruction.action
                && (operation.passes_on() || matches!(operation, Operation::Advance(..) | Operation::Select))
                && operands.iter().any(|operand| {
                    is_root(operand) || operand.variable().is_some_and(|variable| derived.contains(&variable))
                })
            {
                derived.insert(*result);
            }
        }
        if derived.len() == count {
            return derived;
        }
    }
}

/// Which parameters of a function bear on nothing that it does, but perhaps on what their attributes demand.
pub fn dead_parameters(code: &Code) -> Vec<bool> {
    let is_dead = |(index, lanes): (usize, &Vec<Variable>)| {
        let mut copies: FxHashSet<Variable> = lanes.iter().copied().collect();
        let is_copy = |copies: &FxHashSet<Variable>, operand: &Operand| {
            operand.variable().is_some_and(|variable| copies.contains(&variable))
        };
        for instruction in code.instructions() {
            if let Action::Compute { result, operation, operands } = &instruction.action
                && instruction.place.instruction.is_none()
                && operation.passes_on()
                && is_copy(&copies, &operands[0])
            {
                copies.insert(*result);
            }
        }
        let is_idle = |action: &Action| match action {
            Action::Call(call) if call.symbol() == Some(&code.symbol) => {
                call.arguments
                    .iter()
                    .enumerate()
                    .all(|(at, argument)| at == index || !argument.lanes.iter().any(|lane| is_copy(&copies, lane)))
                    && !call.claimed.parameters.get(index).is_some_and(|argument| argument.is_constrained())
                    && !call.claimed.counts_if_unused(index)
            }
            _ => !action.operands().into_iter().any(|operand| is_copy(&copies, operand)),
        };
        let is_of_header = |each: &&crate::prove::code::Instruction| {
            each.place.instruction.is_none() && each.action.results().iter().all(|result| copies.contains(result))
        };
        !code.attributes.counts_if_unused(index)
            && code.instructions().filter(|each| !is_of_header(each)).all(|each| is_idle(&each.action))
            && !code.blocks.iter().flat_map(|block| block.exit.operands()).any(|operand| is_copy(&copies, operand))
    };
    code.parameters.iter().enumerate().map(is_dead).collect()
}
