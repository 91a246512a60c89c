//! A function's instructions as typed views, with its control flow.

use index_vec::IndexVec;

use crate::ir::{Flow, Function, ItemId, Local, LocalId, Module, Nest, Opcode};
use crate::syntax::{Instruction, Value, unquote};

pub struct Body<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    pub flow: Flow<'m>,
    pub nest: Nest,
    views: IndexVec<LocalId, Option<Instruction<'m>>>,
}

/// An instruction that has a view.
#[derive(Clone, Copy)]
pub struct Step<'b, 'm> {
    body: &'b Body<'m>,
    pub id: LocalId,
    pub local: &'m Local,
    pub view: &'b Instruction<'m>,
}

impl<'m> Body<'m> {
    pub fn new(module: &'m Module, function: &'m Function) -> Self {
        let is_code = |local: &&Local| local.opcode.is_instruction() && local.opcode != Opcode::DebugRecord;
        let views = function.locals.iter().map(|local| module.view(Some(local).filter(is_code)?)).collect();
        let flow = Flow::of(module, function);
        Body { module, function, nest: Nest::of(&flow), flow, views }
    }

    pub fn step(&self, id: LocalId) -> Option<Step<'_, 'm>> {
        Some(Step { body: self, id, local: &self.function.locals[id], view: self.views[id].as_ref()? })
    }

    pub fn steps_in(&self, block: LocalId) -> impl Iterator<Item = Step<'_, 'm>> {
        self.function.instructions_in(block).filter_map(|id| self.step(id))
    }

    /// Those that can be reached, in printed order.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_, 'm>> {
        let blocks = self.function.blocks.iter().filter(|&&block| self.flow.is_reachable(block));
        blocks.flat_map(|&block| self.steps_in(block))
    }
}

impl<'b, 'm> Step<'b, 'm> {
    pub fn keyword(self) -> &'m str {
        self.view.keyword.text
    }

    /// The instruction or block that one of its values names.
    pub fn local_of(self, value: &Value) -> Option<LocalId> {
        self.body.module.target(self.local.line, value.span)?.local()
    }

    /// The instruction that computes one of its values.
    pub fn definition(self, value: &Value) -> Option<Step<'b, 'm>> {
        self.body.step(self.local_of(value)?)
    }

    pub fn operand(self, index: usize) -> Option<&'b Value<'m>> {
        self.view.operands.get(index).map(|operand| &operand.value)
    }

    /// The function that it calls by name.
    pub fn callee(self) -> Option<ItemId> {
        self.body.module.target(self.local.line, self.view.call()?.callee.span)?.item()
    }

    pub fn callee_name(self) -> Option<&'m str> {
        self.callee().map(|callee| unquote(self.body.module.name(callee)))
    }

    /// Whether it calls anything but an intrinsic or inline assembly.
    pub fn is_true_call(self) -> bool {
        self.view.call().is_some_and(|call| call.intrinsic().is_none() && !call.callee.text.starts_with("asm "))
    }
}
