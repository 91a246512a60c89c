//! What each operator gives on numbers.

use std::cmp::Ordering;

use super::{Arithmetic, Operator, Sign, mask, signed};

/// `width` is that of the operands. The result is still to be cut to its own. `None` for an unknown or a float.
pub fn evaluate(operator: Operator, width: u32, operands: &[u128]) -> Option<u128> {
    let number = |index: usize| signed(operands[index], width);
    let distance = || u32::try_from(operands[1]).unwrap_or(u32::MAX);
    let order = |sign| if sign == Sign::Signed { number(0).cmp(&number(1)) } else { operands[0].cmp(&operands[1]) };
    Some(match operator {
        Operator::Unknown(_) | Operator::Float(..) => return None,
        Operator::Constant(value) => value,
        Operator::Decide | Operator::Choose => operands[if operands[0] == 1 { 1 } else { 2 }],
        Operator::Sum => operands.iter().fold(0, |sum, operand| sum.wrapping_add(*operand)),
        Operator::Multiply => operands[0].wrapping_mul(operands[1]),
        Operator::Divide(Sign::Signed) if operands[1] == 0 && number(0) < 0 => 1,
        Operator::Divide(_) if operands[1] == 0 => u128::MAX,
        Operator::Divide(Sign::Unsigned) => operands[0] / operands[1],
        Operator::Divide(Sign::Signed) => number(0).wrapping_div(number(1)).cast_unsigned(),
        Operator::Remainder(_) if operands[1] == 0 => operands[0],
        Operator::Remainder(Sign::Unsigned) => operands[0] % operands[1],
        Operator::Remainder(Sign::Signed) => number(0).wrapping_rem(number(1)).cast_unsigned(),
        Operator::And => operands[0] & operands[1],
        Operator::Or => operands[0] | operands[1],
        Operator::Xor => operands[0] ^ operands[1],
        Operator::ShiftLeft => operands[0].unbounded_shl(distance()),
        Operator::ShiftRight(Sign::Unsigned) => operands[0].unbounded_shr(distance()),
        Operator::ShiftRight(Sign::Signed) => number(0).unbounded_shr(distance()).cast_unsigned(),
        Operator::Extend(Sign::Signed) => number(0).cast_unsigned(),
        Operator::Extend(Sign::Unsigned) | Operator::Truncate | Operator::Folded => operands[0],
        Operator::Below => (order(Sign::Unsigned) == Ordering::Less).into(),
        Operator::Less(sign) => (order(sign) == Ordering::Less).into(),
        Operator::InBounds => (order(Sign::Unsigned) != Ordering::Greater).into(),
        Operator::Overflows(operation, Sign::Unsigned) => {
            let exact = match operation {
                Arithmetic::Add => operands[0].checked_add(operands[1]),
                Arithmetic::Subtract => operands[0].checked_sub(operands[1]),
                Arithmetic::Multiply => operands[0].checked_mul(operands[1]),
            };
            exact.is_none_or(|exact| exact > mask(width)).into()
        }
        Operator::Overflows(operation, Sign::Signed) => {
            let exact = match operation {
                Arithmetic::Add => number(0).checked_add(number(1)),
                Arithmetic::Subtract => number(0).checked_sub(number(1)),
                Arithmetic::Multiply => number(0).checked_mul(number(1)),
            };
            exact.is_none_or(|exact| exact != signed(exact.cast_unsigned(), width)).into()
        }
    })
}
