//! What an internal function can count on, since all its calls are known.
//!
//! Those are the right's calls. The left's pass values that these refine, if the callers are right themselves.

use std::sync::Arc;

use super::callees::remaining_parameters;
use super::uses::{Site, dead_parameters};
use super::{Context, Preparation};
use crate::pair::{Pair, Side};
use crate::prove::code::{Code, ENTRY, Emitter, Exit, Limit, Operand, Parameter, Promises, ScalarType, SymbolKind};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::reshape;
use crate::syntax::MemoryEffects;

impl Preparation<'_, '_> {
    pub(super) fn take_from_callers(&self, codes: &mut Pair<Code>) -> Outcome<()> {
        let uses = self.program.uses(&codes.right.symbol);
        let are_internal = codes.left.symbol.is_internal && codes.right.symbol.is_internal;
        let Some(sites) = uses.calls.as_deref().filter(|sites| are_internal && !sites.is_empty()) else {
            return Ok(());
        };
        let Some(remains) = remaining_parameters(codes.as_ref()) else { return Ok(()) };
        let mut asks_of_callers = remains.contains(&false);

        let indices = remains.iter().enumerate().filter(|&(_, &remains)| remains).map(|(index, _)| index);
        for indices in indices.zip(0..).map(|(left, right)| Pair::new(left, right)) {
            let demanded = codes.right.attributes.parameters[indices.right].clone();
            let mut known = codes.left.attributes.parameters[indices.left].clone();
            known.take_constraints(&demanded);
            if known != codes.left.attributes.parameters[indices.left] {
                asks_of_callers = true;
                assume(&mut codes.left, indices.left, known);
            }
            if let Some(constants) = common_argument(sites, indices.right).filter(|_| demanded.by_value.is_none()) {
                self.bind(codes, indices, constants, sites);
            }
        }
        if !sites.iter().any(|site| site.uses_result) {
            drop_result(&mut codes.left);
            drop_result(&mut codes.right);
        }
        reshape::add_parameters(&mut codes.right, &codes.left, &remains);
        for Site { caller, .. } in sites.iter().filter(|_| asks_of_callers) {
            // A caller that only the right has cannot be proved.
            self.program.units.left.counterpart(caller).ok_or_else(|| Problem::RestsOn(caller.name.to_string()))?;
            self.rest_on(caller, Context::Callers);
        }
        Ok(())
    }

    /// Puts the constants that all sites pass in place of a parameter, unless that would lose a promise.
    fn bind(&self, codes: &mut Pair<Code>, indices: Pair<usize>, constants: &[Operand], sites: &[Site]) {
        let can_be_accessed = |constant: &Operand| match constant {
            Operand::Constant(ScalarType::Bits(_), _) => false,
            Operand::Constant(ScalarType::Pointer(_), _) => codes.right.null_is_valid(),
            _ => true,
        };
        // What is promised of a pointer argument would be lost on its accesses, if they went by a constant.
        if constants.iter().any(can_be_accessed) {
            let allows_it =
                |site: &Site| with_globals_for_arguments(site.call.claimed.memory) == site.call.claimed.memory;
            if !(dead_parameters(&codes.right)[indices.right] && sites.iter().all(allows_it)) {
                return;
            }
            let memory = &mut Arc::make_mut(&mut codes.left.attributes).memory;
            *memory = with_globals_for_arguments(*memory);
        }
        for side in Side::BOTH {
            let on_side = |constant: &Operand| match constant {
                Operand::Symbol(symbol) => {
                    self.program.on_side(symbol, side).map_or_else(|| constant.clone(), Operand::Symbol)
                }
                _ => constant.clone(),
            };
            let lanes = codes[side].parameters[indices[side]].clone();
            at_entry(&mut codes[side], |emit| {
                lanes.iter().zip(constants).for_each(|(&lane, constant)| emit.copy(lane, on_side(constant)))
            });
        }
    }
}

/// The same effects, where a global may stand for an argument.
fn with_globals_for_arguments(memory: MemoryEffects) -> MemoryEffects {
    let widened = |locations: u8| match locations & MemoryEffects::ARGUMENTS {
        0 => locations,
        _ => locations | MemoryEffects::OTHER,
    };
    MemoryEffects { reads: widened(memory.reads), writes: widened(memory.writes) }
}

/// The constants that all calls pass for a parameter.
fn common_argument(sites: &[Site], index: usize) -> Option<&[Operand]> {
    let is_plain = |site: &Site| {
        let is_never_null = matches!(&site.call.arguments[index].lanes[..], [Operand::Symbol(symbol)] if symbol.kind != SymbolKind::Unknown);
        site.call.claimed.parameters[index].limits.iter().all(|limit| *limit == Limit::NonNull && is_never_null)
    };
    let first = &sites.first()?.call.arguments[index].lanes;
    let is_constant = first.iter().all(|lane| matches!(lane, Operand::Constant(..) | Operand::Symbol(_)));
    (is_constant && sites.iter().all(|site| site.call.arguments[index].lanes == *first && is_plain(site)))
        .then_some(first)
}

fn assume(code: &mut Code, index: usize, attributes: Parameter) {
    let lanes = code.parameters[index].clone();
    at_entry(code, |emit| {
        for lane in lanes {
            let value = emit.constrain(Operand::Variable(lane), &[&attributes]);
            emit.copy(lane, value);
        }
    });
    Arc::make_mut(&mut code.attributes).parameters[index] = attributes;
}

fn at_entry(code: &mut Code, make: impl FnOnce(&mut Emitter)) {
    let (mut first, place) = (Vec::new(), code.header_place());
    make(&mut Emitter {
        variables: &mut code.variables,
        instructions: &mut first,
        place,
        pointer_bits: code.pointer_bits,
    });
    code.blocks[ENTRY].instructions.splice(0..0, first);
}

fn drop_result(code: &mut Code) {
    // Running the code checks this promise against the result.
    if code.attributes.parameters.iter().any(|parameter| parameter.promises.contains(Promises::RETURNED))
        && code.symbol.side == Side::Right
    {
        return;
    }
    for block in code.blocks.iter_mut().filter(|block| matches!(block.exit, Exit::Return(_))) {
        block.exit = Exit::Return(Vec::new());
    }
    Arc::make_mut(&mut code.attributes).result = Parameter { ty: "void".to_owned(), ..Parameter::default() };
}
