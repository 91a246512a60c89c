//! Calls: what kind of callee one has, and the call of a function that has a body.

use std::rc::Rc;

use super::contract::Contract;
use super::library::is_known_to_llvm;
use super::machine::{Frame, Machine};
use super::program::{Code, Symbol};
use super::run::Stop::Inconclusive;
use super::run::{Flow, Stop};
use super::value::{Lane, Object, Pointer, Value};
use crate::pair::Side;
use crate::syntax::{Call, Instruction, Type};

/// The interpreter recurses for each call.
const DEEPEST_CALL: usize = 12;

impl<'m> Machine<'_, '_, 'm> {
    pub fn call(&mut self, frame: &Frame<'_, 'm>, instruction: &Instruction<'m>) -> Flow<Value> {
        let call = instruction.call().ok_or(Inconclusive)?;
        let text = self.at;
        let result = match call.intrinsic() {
            Some(name) if name != "trap" => self.intrinsic(frame, instruction, call, name)?,
            _ => {
                let result = self.call_function(frame, instruction, call)?;
                self.at = text;
                self.under_fast_math(instruction, call.result_type(), result)
            }
        };
        self.under_attachments(frame, instruction, call.result_type(), result)
    }

    fn call_function(&mut self, frame: &Frame<'_, 'm>, instruction: &Instruction<'m>, call: &Call<'m>) -> Flow<Value> {
        self.spend(4)?;
        let is_promised_more = instruction.attachments.iter().any(|it| matches!(it.kind.text, "!callees" | "!tbaa"));
        if !call.bundles.is_empty() || call.forwards_varargs || is_promised_more {
            return Err(Inconclusive);
        }
        let mut contract = self.contract(frame, instruction, call)?;
        let arguments = self.operands(frame, &call.arguments)?;
        let address = self.value(frame, &Type::Pointer(0), &call.callee)?;
        let index = match self.pointer(&address)? {
            Pointer { object: None, offset: 0, .. } => return Err(self.undefined("calls a null pointer")),
            Pointer { object: Some(callee @ Object::Given(_)), offset: 0, .. } => {
                return self.call_declared(callee, &contract, arguments);
            }
            Pointer { object: Some(Object::Global(index)), offset: 0, .. } => index,
            _ => return Err(Inconclusive),
        };
        let symbol = self.world.program.symbol(index).clone();
        let side = self.side_of_callee(&symbol).ok_or(Inconclusive)?;
        let (header, item) = symbol.headers[side].as_ref().zip(symbol.items[side]).ok_or(Inconclusive)?;
        self.add_header(&mut contract, call, header, side)?;

        let is_noreturn = contract.function.iter().any(|attribute| attribute.name == "noreturn");
        if is_known_to_llvm(symbol.name) && !is_noreturn {
            self.call_library(&symbol.name[1..], contract, arguments)
        } else if header.has_body {
            let code = self.world.program.code(side, item).ok_or(Inconclusive)?;
            self.call_defined(&code, &contract, arguments)
        } else {
            self.call_declared(Object::Global(index), &contract, arguments)
        }
    }

    /// Whose header and body a callee has. A declared one behaves alike on both sides, so it keeps only the source's
    /// promises. `None` if one side defines what the other declares.
    fn side_of_callee(&self, symbol: &Symbol) -> Option<Side> {
        let source = if self.is_source() { self.mode.side } else { self.mode.side.other() };
        let has_body = symbol.headers.as_ref().map(|header| Some(header.as_ref()?.has_body));
        if has_body.both().is_some_and(|has_body| !has_body.agrees()) {
            return None;
        }
        Some(symbol.side(if has_body.newest()? { self.mode.definitions } else { source }))
    }

    pub fn call_defined(&mut self, code: &Rc<Code<'m>>, contract: &Contract<'m>, arguments: Vec<Value>) -> Flow<Value> {
        let callee = self.world.program.global(code.side, code.subject.function);
        if self.promises.len() >= DEEPEST_CALL {
            return Err(Inconclusive);
        }
        self.doubt_if(self.promises.iter().any(|call| call.is_norecurse && call.callee == callee))?;
        let arguments = self.promise(contract, callee, arguments)?;
        let returned = contract.parameters.iter().position(|parameter| parameter.has("returned"));
        let returned = returned.map(|index| arguments[index].clone());
        let first_local = self.memory.locals.len() as u32;

        let result = self.run_body(code, arguments);
        if let Ok(value) = &result {
            let lets_return = |pointer| self.promises.last().is_some_and(|call| call.lets_return(pointer));
            let is_captured = value.iter().any(|&lane| matches!(lane, Lane::Pointer(pointer) if !lets_return(pointer)));
            let is_fresh = |lane: &Lane| match lane {
                Lane::Pointer(Pointer { object: Some(Object::Local(index)), .. }) => *index >= first_local,
                _ => *lane == Lane::Pointer(Pointer::NULL),
            };
            let is_aliased = contract.result.has("noalias") && !value.iter().all(is_fresh);
            self.doubt_if(is_captured || is_aliased || returned.is_some_and(|argument| argument != *value))?;
        }
        self.finish_call(contract, result)
    }

    /// Ends the innermost call, and holds its outcome against its promises.
    pub fn finish_call(&mut self, contract: &Contract<'m>, result: Flow<Value>) -> Flow<Value> {
        if let Err(Stop::Inconclusive | Stop::Undefined(_)) = result {
            return result;
        }
        let promises = self.promises.pop().ok_or(Inconclusive)?;
        self.memory.pop_stack(promises.first_local);
        self.at = contract.result.text;
        match result {
            Ok(_) if promises.is_noreturn => Err(self.undefined("breaks its `noreturn`")),
            Err(Stop::Unwinds) if promises.is_nounwind => Err(self.undefined("breaks its `nounwind`")),
            Err(Stop::Exits) if promises.is_willreturn => Err(self.undefined("breaks its `willreturn`")),
            result => self.under_attributes(&contract.result.attributes, &contract.result.ty, result?),
        }
    }
}
