//! Floating-point arithmetic, on the bits of IEEE 754 numbers. Only the solver knows what it gives.
//!
//! Which NaN an operation gives is left open, but it is the same one for the same operands.

use super::{Operator, Sign, Term, Terms, mask, sign_bit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub width: u32,
    pub fraction_bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

/// The format that goes with one is that of its operands, or of its result if the operand is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    SquareRoot,
    FusedMultiplyAdd,
    ToIntegral(Rounding),
    Resize(Format),
    /// From a signed integer.
    FromInteger,
    /// With the integer's width. It gives anything for a number that does not fit.
    ToInteger(Sign, u32),
    Fits(Sign, u32),
}

impl Format {
    pub fn infinity(self) -> u128 {
        mask(self.width - 1) & !mask(self.fraction_bits)
    }

    pub fn one(self) -> u128 {
        self.infinity() >> 1 & self.infinity()
    }

    pub fn is_nan(self, bits: u128) -> bool {
        bits & mask(self.width - 1) > self.infinity()
    }

    /// Of a power of two, if both it and its reciprocal are normal.
    fn exact_reciprocal(self, bits: u128) -> Option<u128> {
        let (sign, magnitude) = (bits & sign_bit(self.width), bits & mask(self.width - 1));
        let is_exact = magnitude & mask(self.fraction_bits) == 0 && (1..2 * self.one()).contains(&magnitude);
        is_exact.then(|| sign | (2 * self.one() - magnitude))
    }
}

impl Terms {
    pub fn float(&self, operator: FloatOperator, format: Format, operands: &[Term]) -> Term {
        let number = |bits| self.constant(bits, format.width);
        let last = operands.last().and_then(|&last| self.value(last)).filter(|&last| !format.is_nan(last));
        match (operator, operands, last) {
            (FloatOperator::Subtract, &[one, _], Some(other)) => {
                return self.float(FloatOperator::Add, format, &[one, number(other ^ sign_bit(format.width))]);
            }
            (FloatOperator::Divide, &[one, _], Some(divisor)) => {
                if let Some(reciprocal) = format.exact_reciprocal(divisor) {
                    return self.float(FloatOperator::Multiply, format, &[one, number(reciprocal)]);
                }
            }
            _ => {}
        }
        let mut operands = operands.to_vec();
        if matches!(operator, FloatOperator::Add | FloatOperator::Multiply | FloatOperator::FusedMultiplyAdd) {
            [operands[0], operands[1]] = self.in_order(operands[0], operands[1]);
        }
        let width = match operator {
            FloatOperator::Resize(to) => to.width,
            FloatOperator::ToInteger(_, width) => width,
            FloatOperator::Fits(..) => 1,
            _ => format.width,
        };
        self.apply(Operator::Float(operator, format), width, &operands)
    }
}
