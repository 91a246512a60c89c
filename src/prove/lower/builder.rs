//! What is kept while one function is lowered.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::unit::Unit;
use super::{module, types};
use crate::ir::{ItemId, Line, LocalId, Ref};
use crate::prove::code::{BlockId, Code, Emitter, Operand, Operation, Place, ScalarType, Scope, Variable};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::subject::Subject;
use crate::syntax::{Span, Type, Value};

pub type Lanes = Vec<Operand>;

pub struct Builder<'u, 'm> {
    pub unit: &'u Unit<'m>,
    pub subject: Subject<'m>,
    pub code: Code,
    /// Where instructions go.
    pub block: BlockId,
    /// The instruction at hand, and the line in which its operands are found.
    pub place: Place,
    pub line: Line,
    /// The arguments, and the results so far.
    pub values: FxHashMap<LocalId, Lanes>,
    /// By the node of each alias scope.
    pub scopes: FxHashMap<ItemId, Scope>,
    pub domains: FxHashMap<ItemId, Variable>,
}

impl<'m> Builder<'_, 'm> {
    pub fn emit(&mut self) -> Emitter<'_> {
        let Code { variables, blocks, pointer_bits, .. } = &mut self.code;
        Emitter {
            variables,
            instructions: &mut blocks[self.block].instructions,
            place: self.place,
            pointer_bits: *pointer_bits,
        }
    }

    pub fn lanes(&self, ty: &Type<'m>) -> Vec<ScalarType> {
        types::lanes(self.subject.layout, ty)
    }

    pub fn is_modelled(&self, ty: &Type<'m>) -> bool {
        types::modelled(self.subject.layout, ty).is_some()
    }

    pub fn new_variables(&mut self, ty: &Type<'m>) -> Vec<Variable> {
        self.lanes(ty).into_iter().map(|lane| self.code.variables.push(lane)).collect()
    }

    /// The argument, result or block that a value names.
    pub fn local(&self, value: &Value) -> Outcome<LocalId> {
        self.subject.module.target(self.line, value.span).and_then(Ref::local).ok_or(Problem::Invalid)
    }

    pub fn spelling(&self, span: Span) -> Outcome<String> {
        module::spelling(&self.subject, self.line, span)
    }

    pub fn type_spelling(&self, ty: &Type<'m>) -> Outcome<String> {
        types::spelling(self.subject.layout, ty)
    }

    pub fn scope(&mut self, node: ItemId, domain: ItemId) -> Scope {
        *self.scopes.entry(node).or_insert_with(|| {
            let instance = self.code.variables.push(ScalarType::Bits(32));
            Scope { instance, domain: *self.domains.entry(domain).or_insert(instance) }
        })
    }

    /// A function of some operands of which only the spelling is known.
    pub fn opaque(&mut self, key: &str, operands: &[Operand], result: &[ScalarType], is_strict: bool) -> Lanes {
        let key: Arc<str> = key.into();
        let lane =
            |(lane, &ty)| self.emit().compute(ty, Operation::Opaque { key: key.clone(), lane, is_strict }, operands);
        result.iter().enumerate().map(lane).collect()
    }
}

/// The operands of one lane of an operation. One that is no vector is the same for every lane.
pub fn lane_of(operands: &[Lanes], lane: usize) -> Vec<Operand> {
    operands.iter().filter_map(|lanes| lanes.get(lane).or(lanes.first())).cloned().collect()
}

pub fn only(mut lanes: Lanes) -> Outcome<Operand> {
    lanes.pop().filter(|_| lanes.is_empty()).ok_or(Problem::Invalid)
}
