//! How the values of a run came from its input. A search follows that backwards, to see which answer to change.

use super::arithmetic::integer::IntegerOp;
use super::code::{Access, AccessKind, Index, Op, Operation, Pure};
use super::value::{Influence, Influenced, Lane, Scalar};

/// The influences from this one up are derivations, and those below are answers and branches.
const FIRST: u32 = 1 << 31;

/// Those of one run, in the order in which they were computed.
pub struct Derivations(Vec<Derivation>);

impl Default for Derivations {
    /// With room for those of most runs.
    fn default() -> Derivations {
        Derivations(Vec::with_capacity(256))
    }
}

pub struct Derivation {
    pub rule: Rule,
    pub operands: [Influenced; 2],
    pub result: Lane,
    /// The highest number of any answer that it depends on.
    latest: u32,
}

#[derive(Clone, Copy)]
pub enum Rule {
    /// With the type of the operands, and the width of the result.
    Integer {
        op: IntegerOp,
        from: Scalar,
        to: u32,
    },
    FloatComparison(Scalar),
    /// A pointer plus some constant, and plus an index of that width times a size.
    Offset {
        width: u32,
        size: u64,
    },
    /// The second operand, which the first has selected.
    Selection,
    /// What a constant holds at an address.
    Lookup(Scalar),
}

impl Derivations {
    /// `None` unless the influence is a derivation's.
    pub fn get(&self, influence: Influence) -> Option<&Derivation> {
        self.0.get(influence.0.checked_sub(FIRST)? as usize)
    }

    /// The highest number of any answer behind an influence.
    pub fn latest(&self, influence: Influence) -> u32 {
        self.get(influence).map_or(influence.answer(), |derivation| derivation.latest)
    }

    /// The influence that the next one will have.
    pub fn end(&self) -> Influence {
        Influence(FIRST.saturating_add(self.0.len() as u32))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Influence, &Derivation)> {
        (FIRST..u32::MAX).map(Influence).zip(&self.0)
    }

    /// Records an operation on scalars, and returns the influence on its result. `None` if it has no rule.
    pub(super) fn add(
        &mut self,
        operation: &Operation,
        operand: impl Fn(usize) -> Influenced,
        (result, influence): Influenced,
    ) -> Option<Influence> {
        let (rule, operands) = match operation {
            Operation::Pure(Pure::Lanewise(step)) => match step.op {
                Op::Integer(op) if op.arity() <= 2 => {
                    (Rule::Integer { op, from: step.from, to: step.to.width() }, [operand(0), operand(1)])
                }
                Op::Float(_) if step.to.width() == 1 => (Rule::FloatComparison(step.from), [operand(0), operand(1)]),
                _ => return None,
            },
            Operation::Pure(Pure::ElementPointer(step)) => {
                let at = (1..=step.indices.len()).max_by_key(|&at| operand(at).1)?;
                let (size, width) = match step.indices[at - 1] {
                    Index::Elements { size, width } => (size, width),
                    Index::Field(_) => (0, step.width),
                };
                (Rule::Offset { width, size }, [operand(0), operand(at)])
            }
            Operation::Pure(Pure::Select) => {
                (Rule::Selection, [operand(0), operand(if operand(0).0 == Lane::Bits(1) { 1 } else { 2 })])
            }
            // Only a load from a constant keeps the influence on its address.
            Operation::Access(Access { kind: AccessKind::Load { .. }, shape, .. }) if operand(0).1 == influence => {
                (Rule::Lookup(shape.scalar()?), [operand(0), operand(1)])
            }
            _ => return None,
        };
        let (influence, latest) = (self.end(), self.latest(operands[0].1).max(self.latest(operands[1].1)));
        self.0.push(Derivation { rule, operands, result, latest });
        Some(influence)
    }
}
