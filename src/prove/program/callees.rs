//! What a proof believes of a callee.
//!
//! It relies on the source's promises, so that two new ones of the target's cannot vouch for each other. With context it
//! relies on those too, and then rests on the callee's proof. That may come round to this function again, which
//! is sound for a promise that a finite run can break. `willreturn` is none of those.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::uses::dead_parameters;
use super::{Context, Preparation, Program};
use crate::ir::ItemId;
use crate::pair::{Pair, Side};
use crate::prove::code::{Action, Attributes, Code, Exit, Operand, Promises, Symbol};
use crate::prove::failure::{Failure, Outcome};
use crate::prove::reshape::{self, Described};

/// Those of a function's promises that hold of all that it calls.
pub fn inherited(caller: &Attributes) -> Promises {
    caller.promises & (Promises::NOUNWIND | Promises::WILLRETURN | Promises::NOSYNC)
}

impl Preparation<'_, '_> {
    pub(super) fn annotate(&self, code: &mut Code, inherited: Promises) -> Result<(), Failure> {
        reshape::annotate(code, inherited, |callee| self.describe(callee))?;
        if self.reach.context >= Context::Callees {
            self.leave_out_dead_arguments(code);
        }
        Ok(())
    }

    fn describe(&self, callee: &Symbol) -> Outcome<Described> {
        let (program, units) = (self.program, &self.program.units);
        if callee.kind != crate::prove::code::SymbolKind::Function {
            return Ok(Described::default());
        }
        let own = units[callee.side].attributes(callee.item)?;
        let headers =
            Pair::from_fn(|side| units[side].counterpart(callee).and_then(|item| units[side].attributes(item).ok()));
        let has_same_types = |other: &Arc<Attributes>| other.has_types_of(&own);
        let mut believed = headers[self.target.other()].clone().filter(has_same_types);
        if let (Some(old), Some(new)) =
            (&believed, headers.right.filter(|_| self.reach.context >= Context::Callees).filter(has_same_types))
        {
            believed = self.with_new_promises(callee, old, &new).or(believed);
        }
        let is_new_helper = callee.is_internal
            && callee.side == self.target
            && units[self.target.other()].counterpart(callee).is_none();
        let result = (self.reach.context >= Context::Callees && callee.side == Side::Left && callee.is_exact)
            .then(|| constant_result(&*program.body(callee)?))
            .flatten();
        Ok(Described { own: Some(own), believed, takes_any_value: is_new_helper && program.is_from_source, result })
    }

    fn with_new_promises(&self, callee: &Symbol, old: &Attributes, new: &Attributes) -> Option<Arc<Attributes>> {
        let right = self.program.on_side(callee, Side::Right).filter(|right| right.is_exact)?;
        self.program.with_partner(self.program.units.left.counterpart(callee)?)?;
        if self.reach.context == Context::Callers && right.item == self.functions.right {
            return None;
        }
        let mut new = new.clone();
        let comes_back = |side: Side| {
            self.program.on_side(callee, side).is_none_or(|callee| self.program.leads_to(&callee, self.functions[side]))
        };
        if new.promises.contains(Promises::WILLRETURN) && Side::BOTH.into_iter().any(comes_back) {
            new.promises -= Promises::WILLRETURN;
        }
        let mut all = old.clone();
        all.learn(&new);
        all.result.take_constraints(&new.result);
        (all != *old).then(|| {
            self.rest_on(callee, Context::Callees);
            Arc::new(all)
        })
    }

    fn leave_out_dead_arguments(&self, code: &mut Code) {
        for instruction in code.instructions_mut() {
            let Action::Call(call) = &mut instruction.action else { continue };
            let Some(callee) = call.symbol().cloned() else { continue };
            let Some(kept) = self.program.kept_parameters(&callee) else { continue };
            if kept.left.len() != kept.right.len() {
                self.rest_on(&callee, Context::Callers);
            }
            let mut arguments = kept[callee.side].iter().enumerate();
            if self.program.units[callee.side].attributes(callee.item).is_ok_and(|header| header.fits(&call.claimed))
                && arguments.all(|(index, &is_kept)| is_kept || !call.claimed.counts_if_unused(index))
            {
                reshape::drop_arguments(call, &kept[callee.side]);
            }
        }
    }
}

impl Program<'_> {
    /// Which of a function's parameters matter on each side, if not all do.
    pub(super) fn kept_parameters(&self, function: &Symbol) -> Option<Pair<Vec<bool>>> {
        let symbols = Pair::from_fn(|side| self.on_side(function, side).filter(|symbol| symbol.is_exact)).both()?;
        let codes = symbols.as_ref().map(|symbol| self.body(symbol)).both()?;
        let is_dead = codes.as_ref().map(|code| dead_parameters(code));
        let remains = remaining_parameters(codes.as_ref().map(|code| &**code))?;
        let (mut kept, mut of_right) = (Pair::new(Vec::new(), Vec::new()), is_dead.right.into_iter());
        for (remains, is_dead) in remains.into_iter().zip(is_dead.left) {
            let is_kept = remains && !(of_right.next()? && is_dead);
            kept.left.push(is_kept);
            kept.right.extend(remains.then_some(is_kept));
        }
        kept.left.contains(&false).then_some(kept)
    }

    /// Whether a function may come to another by calling or naming functions.
    pub(super) fn leads_to(&self, from: &Symbol, to: ItemId) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![to]);
        while let Some(function) = pending.pop() {
            if function == from.item {
                return true;
            }
            pending.extend(self.units[from.side].users(function).iter().filter(|&&user| seen.insert(user)));
        }
        false
    }
}

/// Which of the left's parameters the right still has. It is a guess, which the function's own proof checks.
pub fn remaining_parameters(codes: Pair<&Code>) -> Option<Vec<bool>> {
    let mut missing = codes.left.parameters.len().checked_sub(codes.right.parameters.len())?;
    let is_dead = if missing > 0 { dead_parameters(codes.left) } else { vec![false; codes.left.parameters.len()] };
    let remains: Vec<bool> = is_dead
        .into_iter()
        .map(|is_dead| !(is_dead && missing.checked_sub(1).inspect(|&rest| missing = rest).is_some()))
        .collect();
    let remaining = codes.left.attributes.parameters.iter().zip(&remains).filter(|&(_, &remains)| remains);
    let have_same_types = remaining.map(|(parameter, _)| &parameter.ty).eq(codes
        .right
        .attributes
        .parameters
        .iter()
        .map(|parameter| &parameter.ty));
    (have_same_types && codes.left.attributes.is_variadic == codes.right.attributes.is_variadic).then_some(remains)
}

/// The constants that a function returns wherever it does.
fn constant_result(code: &Code) -> Option<Vec<Operand>> {
    let mut returns =
        code.blocks.iter().filter_map(|block| if let Exit::Return(lanes) = &block.exit { Some(lanes) } else { None });
    let first = returns
        .next()
        .filter(|lanes| lanes.iter().all(|lane| matches!(lane, Operand::Constant(..) | Operand::Symbol(_))))?;
    returns.all(|lanes| lanes == first).then(|| first.clone())
}
