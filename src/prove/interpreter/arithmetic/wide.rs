//! Arithmetic on integers of more than 128 bits.

use num_bigint::{BigInt, BigUint};

use super::flags::{Computed, Flags};
use super::integer::{IntegerOp, Ring, Sign};
use crate::prove::interpreter::value::ones;

/// From the lowest 128 bits up.
pub fn joined(pieces: impl DoubleEndedIterator<Item = u128>) -> BigUint {
    pieces.rev().fold(BigUint::ZERO, |high, piece| (high << 128u32) + piece)
}

/// The lowest `width` bits of a number, in pieces of 128.
pub fn split(number: &BigInt, width: u32) -> impl Iterator<Item = u128> {
    (0..width).step_by(128).map(move |low| {
        u128::try_from((number >> low) & BigInt::from(ones((width - low).min(128)))).unwrap_or_default()
    })
}

/// As a signed number.
pub fn show(pieces: Vec<u128>, width: u32) -> String {
    with_sign(&joined(pieces.into_iter()), width, Sign::Signed).to_string()
}

fn with_sign(number: &BigUint, width: u32, sign: Sign) -> BigInt {
    let is_negative = sign == Sign::Signed && number.bit(u64::from(width) - 1);
    BigInt::from(number.clone()) - (BigInt::from(u8::from(is_negative)) << width)
}

/// The result before it is cut to `to` bits, or else poison or undefined behaviour. `None` if it is not modelled.
pub fn evaluate(
    op: IntegerOp,
    flags: &Flags,
    width: u32,
    to: u32,
    [a, b]: [&BigUint; 2],
) -> Option<Result<BigInt, Computed>> {
    use {IntegerOp::*, Sign::*};
    let both = |sign| (with_sign(a, width, sign), with_sign(b, width, sign));
    let fits = |number: BigInt, sign| match sign {
        Signed => (-1..=0).any(|high| &number >> (to - 1) == BigInt::from(high)),
        Unsigned => number >> to == BigInt::ZERO,
    };
    let unless_wrapped = |exact: &dyn Fn(Sign) -> BigInt| match () {
        () if flags.nuw && !fits(exact(Unsigned), Unsigned) => Err(Computed::Poison("breaks its `nuw`")),
        () if flags.nsw && !fits(exact(Signed), Signed) => Err(Computed::Poison("breaks its `nsw`")),
        () => Ok(exact(Unsigned)),
    };
    let ((x, y), amount) = (both(Signed), u32::try_from(b).unwrap_or(u32::MAX));
    let signs_differ = (x < BigInt::ZERO) != (y < BigInt::ZERO);
    let order = |sign| both(sign).0.cmp(&both(sign).1);
    Some(match op {
        Wrapping(ring) => unless_wrapped(&|sign| match (ring, both(sign)) {
            (Ring::Add, (x, y)) => x + y,
            (Ring::Subtract, (x, y)) => x - y,
            (Ring::Multiply, (x, y)) => x * y,
        }),
        Divide(_) | Remainder(_) if y == BigInt::ZERO => Err(Computed::Undefined("divides by zero")),
        Divide(Signed) | Remainder(Signed) if !fits(&x / &y, Signed) => Err(Computed::Undefined("overflows")),
        Divide(sign) if flags.exact && both(sign).0 % both(sign).1 != BigInt::ZERO => {
            Err(Computed::Poison("breaks its `exact`"))
        }
        Divide(sign) => Ok(both(sign).0 / both(sign).1),
        Remainder(sign) => Ok(both(sign).0 % both(sign).1),
        Or if flags.disjoint && a & b != BigUint::ZERO => Err(Computed::Poison("breaks its `disjoint`")),
        And => Ok(x & y),
        Or => Ok(x | y),
        Xor => Ok(x ^ y),
        ShiftLeft | ShiftRight(_) if amount >= width => Err(Computed::Poison("shifts by its width or more")),
        ShiftLeft => unless_wrapped(&|sign| both(sign).0 << amount),
        ShiftRight(_) if flags.exact && a >> amount << amount != *a => Err(Computed::Poison("breaks its `exact`")),
        ShiftRight(sign) => Ok(both(sign).0 >> amount),
        Least(sign) => Ok(if order(sign).is_lt() { x } else { y }),
        Greatest(sign) => Ok(if order(sign).is_gt() { x } else { y }),
        Compare(_) if flags.samesign && signs_differ => Err(Computed::Poison("breaks its `samesign`")),
        Compare(predicate) => Ok(u8::from(predicate.holds(order(predicate.sign))).into()),
        Resize(_) if flags.nneg && x < BigInt::ZERO => Err(Computed::Poison("breaks its `nneg`")),
        Resize(Signed) => Ok(x),
        Resize(Unsigned) => unless_wrapped(&|sign| both(sign).0),
        CountOnes => Ok(a.count_ones().into()),
        _ => return None,
    })
}
