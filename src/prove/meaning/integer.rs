//! Operations on integers. Each gives the bits of the result, and when that is poison although no operand is.

use crate::prove::code::{Bitwise, Comparison, Flags, Intrinsic};
use crate::prove::terms::{Arithmetic, FALSE, Sign, Term, Terms, sign_bit};

/// The signs under which the flags forbid wrapping.
fn signs(flags: Flags) -> impl Iterator<Item = Sign> {
    let all = [(Flags::NUW, Sign::Unsigned), (Flags::NSW, Sign::Signed)];
    all.into_iter().filter(move |&(flag, _)| flags.contains(flag)).map(|(_, sign)| sign)
}

fn if_set(flags: Flags, flag: Flags, is_broken: impl FnOnce() -> Term) -> Term {
    if flags.contains(flag) { is_broken() } else { FALSE }
}

pub fn arithmetic(terms: &Terms, operation: Arithmetic, flags: Flags, one: Term, other: Term) -> (Term, Term) {
    let bits = match operation {
        Arithmetic::Add => terms.add(one, other),
        Arithmetic::Subtract => terms.subtract(one, other),
        Arithmetic::Multiply => terms.multiply(one, other),
    };
    (bits, terms.any(signs(flags).map(|sign| terms.overflows(operation, sign, one, other))))
}

pub fn divide(terms: &Terms, sign: Sign, flags: Flags, one: Term, other: Term) -> (Term, Term) {
    // With nothing to round, a division by a power of two is a shift.
    if let Some(power) = terms.signed_value(other).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)
        && flags.contains(Flags::EXACT)
    {
        return shift_right(terms, sign, flags, one, terms.constant_like(power.ilog2().into(), other));
    }
    (
        terms.divide(sign, one, other),
        if_set(flags, Flags::EXACT, || terms.not(terms.is_zero(terms.remainder(sign, one, other)))),
    )
}

pub fn bitwise(terms: &Terms, operation: Bitwise, flags: Flags, one: Term, other: Term) -> (Term, Term) {
    let bits = match operation {
        Bitwise::And => terms.bit_and(one, other),
        Bitwise::Or => terms.bit_or(one, other),
        Bitwise::Xor => terms.xor(one, other),
    };
    (bits, if_set(flags, Flags::DISJOINT, || terms.not(terms.is_zero(terms.bit_and(one, other)))))
}

fn is_too_far(terms: &Terms, amount: Term) -> Term {
    terms.at_most(Sign::Unsigned, terms.constant_like(terms.width(amount).into(), amount), amount)
}

pub fn shift_left(terms: &Terms, flags: Flags, value: Term, amount: Term) -> (Term, Term) {
    let wraps = terms.any(signs(flags).map(|sign| shifts_bits_out(terms, sign, value, amount)));
    (terms.shift_left(value, amount), terms.or(is_too_far(terms, amount), wraps))
}

fn shifts_bits_out(terms: &Terms, sign: Sign, value: Term, amount: Term) -> Term {
    match terms.value(amount) {
        // Spelled as for the `mul` that it may have been.
        Some(amount) if amount < u128::from(terms.width(value) - 1) => {
            terms.overflows(Arithmetic::Multiply, sign, value, terms.constant(1 << amount, terms.width(value)))
        }
        _ => terms.not(terms.equal(terms.shift_right(sign, terms.shift_left(value, amount), amount), value)),
    }
}

pub fn shift_right(terms: &Terms, sign: Sign, flags: Flags, value: Term, amount: Term) -> (Term, Term) {
    let low_bits = || terms.add_constant(terms.shift_left(terms.constant_like(1, value), amount), -1);
    let is_inexact = if_set(flags, Flags::EXACT, || terms.not(terms.is_zero(terms.bit_and(value, low_bits()))));
    (terms.shift_right(sign, value, amount), terms.or(is_too_far(terms, amount), is_inexact))
}

pub fn compare(terms: &Terms, comparison: Comparison, flags: Flags, one: Term, other: Term) -> (Term, Term) {
    let holds = match comparison {
        Comparison::Equal => terms.equal(one, other),
        Comparison::Unequal => terms.not(terms.equal(one, other)),
        Comparison::Less(sign) => terms.less(sign, one, other),
        Comparison::AtMost(sign) => terms.at_most(sign, one, other),
    };
    (holds, if_set(flags, Flags::SAMESIGN, || terms.xor(terms.is_negative(one), terms.is_negative(other))))
}

pub fn with_other_sign(comparison: Comparison) -> Comparison {
    let other = |sign| if sign == Sign::Signed { Sign::Unsigned } else { Sign::Signed };
    match comparison {
        Comparison::Less(sign) => Comparison::Less(other(sign)),
        Comparison::AtMost(sign) => Comparison::AtMost(other(sign)),
        Comparison::Equal | Comparison::Unequal => comparison,
    }
}

pub fn resize(terms: &Terms, sign: Sign, flags: Flags, value: Term, width: u32) -> (Term, Term) {
    let fits = |sign| {
        let least = if sign == Sign::Signed { sign_bit(width).wrapping_neg() } else { 0 };
        terms.between(value, least, least.wrapping_add(crate::prove::terms::mask(width)))
    };
    let loses_bits = terms.not(terms.all(signs(flags).map(fits)));
    (terms.resize(sign, value, width), terms.or(loses_bits, if_set(flags, Flags::NNEG, || terms.is_negative(value))))
}

/// `width` is that of the result.
pub fn intrinsic(terms: &Terms, intrinsic: Intrinsic, operands: &[Term], width: u32) -> (Term, Term) {
    let (value, other) = (operands[0], operands[operands.len() - 1]);
    let number = |value: u128| terms.constant(value, width);
    let bit = |index| terms.slice(value, index, 1);
    let count_zeros = |position: &dyn Fn(u32) -> u32, zero_is_poison: bool| {
        let count = (0..width)
            .rev()
            .fold(number(width.into()), |more, count| terms.choose(bit(position(count)), number(count.into()), more));
        (count, terms.and(terms.boolean(zero_is_poison), terms.is_zero(value)))
    };
    let limit_by_sign = || terms.choose(terms.is_negative(value), number(sign_bit(width)), number(sign_bit(width) - 1));
    let bits = match intrinsic {
        Intrinsic::Absolute(least_is_poison) => {
            let is_poison = terms.and(terms.boolean(least_is_poison), terms.equal(value, number(sign_bit(width))));
            return (terms.choose(terms.is_negative(value), terms.negate(value), value), is_poison);
        }
        Intrinsic::LeadingZeros(zero_is_poison) => return count_zeros(&|count| width - 1 - count, zero_is_poison),
        Intrinsic::TrailingZeros(zero_is_poison) => return count_zeros(&|count| count, zero_is_poison),
        Intrinsic::CountOnes => {
            (0..width).fold(number(0), |sum, index| terms.add(sum, terms.extend(Sign::Unsigned, bit(index), width)))
        }
        Intrinsic::Reverse(unit) => {
            terms.join(&(0..width / unit).rev().map(|index| terms.slice(value, index * unit, unit)).collect::<Vec<_>>())
        }
        Intrinsic::FunnelLeft | Intrinsic::FunnelRight => {
            let amount = terms.remainder(Sign::Unsigned, other, number(width.into()));
            let leftward =
                if intrinsic == Intrinsic::FunnelLeft { amount } else { terms.subtract(number(width.into()), amount) };
            let rightward = terms.subtract(number(width.into()), leftward);
            terms.bit_or(terms.shift_left(value, leftward), terms.shift_right(Sign::Unsigned, operands[1], rightward))
        }
        Intrinsic::Minimum(sign) => terms.choose(terms.less(sign, value, other), value, other),
        Intrinsic::Maximum(sign) => terms.choose(terms.less(sign, value, other), other, value),
        Intrinsic::ThreeWay(sign) => {
            let unless_less = terms.choose(terms.equal(value, other), number(0), number(1));
            terms.choose(terms.less(sign, value, other), number(u128::MAX), unless_less)
        }
        Intrinsic::Saturating(operation, sign) => {
            let limit = match (sign, operation) {
                (Sign::Signed, _) => limit_by_sign(),
                (Sign::Unsigned, Arithmetic::Add) => number(u128::MAX),
                (Sign::Unsigned, _) => number(0),
            };
            terms.choose(
                terms.overflows(operation, sign, value, other),
                limit,
                arithmetic(terms, operation, Flags::empty(), value, other).0,
            )
        }
        Intrinsic::SaturatingShift(sign) => {
            let limit = if sign == Sign::Signed { limit_by_sign() } else { number(u128::MAX) };
            let bits = terms.choose(shifts_bits_out(terms, sign, value, other), limit, terms.shift_left(value, other));
            return (bits, is_too_far(terms, other));
        }
    };
    (bits, FALSE)
}
