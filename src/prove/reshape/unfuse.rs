//! `llvm.fmuladd` may be fused or not.

use crate::prove::code::{Action, Code, FloatOperation, Operation};
use crate::prove::terms::FloatOperator;

/// Makes the choice that `llvm.fmuladd` leaves open. Only the source may.
pub fn unfuse(code: &mut Code, is_fused: bool) {
    code.rewrite(|emit, action| {
        let Action::Compute {
            result,
            operation: Operation::Float(FloatOperation::MultiplyAdd, format, flags),
            operands,
        } = &action
        else {
            return Some(action);
        };
        let float = |operator| Operation::Float(FloatOperation::Arithmetic(operator), *format, *flags);
        let value = if is_fused {
            emit.apply(float(FloatOperator::FusedMultiplyAdd), operands)
        } else {
            let product = emit.apply(float(FloatOperator::Multiply), &operands[..2]);
            emit.apply(float(FloatOperator::Add), &[product, operands[2].clone()])
        };
        emit.copy(*result, value);
        None
    });
}
