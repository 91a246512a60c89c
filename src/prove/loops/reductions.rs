//! A vectorizer splits a sum into lanes, and adds those up after the loop. The same goes for other operations.

use rustc_hash::FxHashMap;

use crate::prove::analysis::LoopId;
use crate::prove::code::{Action, Bitwise, Flags, Intrinsic, Operation, Variable};
use crate::prove::encode::{Function, World};
use crate::prove::meaning::{self, Value};
use crate::prove::terms::{Arithmetic, Term};

/// Variables of one loop that an operation brings together after it.
pub struct Reduction {
    operation: Operation,
    pub lanes: Vec<Variable>,
}

fn without_flags(operation: &Operation) -> Option<Operation> {
    match *operation {
        Operation::Arithmetic(arithmetic @ (Arithmetic::Add | Arithmetic::Multiply), _) => {
            Some(Operation::Arithmetic(arithmetic, Flags::empty()))
        }
        Operation::Bitwise(bitwise, _) => Some(Operation::Bitwise(bitwise, Flags::empty())),
        Operation::Intrinsic(Intrinsic::Minimum(_) | Intrinsic::Maximum(_)) => Some(operation.clone()),
        _ => None,
    }
}

pub fn find(function: &Function, cycle: LoopId, carried: &[Variable]) -> Vec<Reduction> {
    // Where the value of each variable goes next: into a copy, or after the loop into an operation.
    let mut copies: FxHashMap<Variable, Vec<Variable>> = FxHashMap::default();
    let mut combined: FxHashMap<Variable, (Operation, Variable)> = FxHashMap::default();
    let mut sources: FxHashMap<Variable, Variable> = FxHashMap::default();
    for &block in &function.graph.order {
        let is_inside = function.graph.contains(Some(cycle), block);
        for instruction in &function.code.blocks[block].instructions {
            let Action::Compute { result, operation, operands } = &instruction.action else { continue };
            for operand in operands.iter().filter_map(|operand| operand.variable()) {
                match without_flags(operation) {
                    _ if *operation == Operation::Copy && is_inside && carried.contains(result) => {
                        _ = sources.insert(*result, operand)
                    }
                    _ if *operation == Operation::Copy => copies.entry(operand).or_default().push(*result),
                    Some(operation) if !is_inside => _ = combined.entry(operand).or_insert((operation, *result)),
                    _ => {}
                }
            }
        }
    }
    let next = |variable: Variable| {
        let mut same = vec![variable];
        for index in 0..MOST_COPIES {
            same.extend(copies.get(same.get(index)?).into_iter().flatten());
            if let Some(found) = combined.get(&same[index]) {
                return Some(found.clone());
            }
        }
        None
    };
    const MOST_COPIES: usize = 8;
    let mut all: Vec<(Variable, Reduction)> = Vec::new();
    for &lane in carried {
        let Some((operation, first)) = sources.get(&lane).and_then(|&value| next(value)) else { continue };
        let chain = std::iter::successors(Some(first), |end| {
            combined.get(end).filter(|(its, _)| *its == operation).map(|&(_, result)| result)
        });
        let end = chain.take(carried.len()).last().unwrap_or(first);
        match all.iter_mut().find(|(its_end, _)| *its_end == end) {
            Some((_, reduction)) => reduction.lanes.push(lane),
            None => all.push((end, Reduction { operation, lanes: vec![lane] })),
        }
    }
    all.into_iter().map(|(_, reduction)| reduction).filter(|reduction| reduction.lanes.len() > 1).collect()
}

impl Reduction {
    /// What some lanes come to, with a start.
    pub fn total(&self, world: &World, start: Term, lanes: impl Iterator<Item = Value>) -> Value {
        let step = |total: Value, lane| {
            meaning::apply(world.terms, world.objects, &self.operation, &[total, lane], total.ty(world.terms))
        };
        lanes.fold(Value::defined(start), step)
    }

    /// A guess at the start with which the lanes come to a scalar.
    pub fn start(&self, world: &World, scalar: Term, lanes: impl Iterator<Item = Value>) -> Term {
        let (terms, zero) = (world.terms, world.terms.constant_like(0, scalar));
        match self.operation {
            Operation::Arithmetic(Arithmetic::Add, _) => terms.subtract(scalar, self.total(world, zero, lanes).bits),
            Operation::Arithmetic(..) => terms.constant_like(1, scalar),
            Operation::Bitwise(Bitwise::Xor, _) => self.total(world, scalar, lanes).bits,
            _ => scalar,
        }
    }
}
