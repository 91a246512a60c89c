//! Integer instructions. `has` says whether the instruction has a flag. Each gives `None` for what it does not know.

use super::Scalar;
use crate::prove::terms::{Arithmetic, FALSE, Sign, Term, Terms, sign_bit};

const WRAP_FLAGS: [(&str, Sign); 2] = [("nuw", Sign::Unsigned), ("nsw", Sign::Signed)];

pub fn arithmetic(terms: &Terms, operation: Arithmetic, one: Term, other: Term) -> Term {
    match operation {
        Arithmetic::Add => terms.add(one, other),
        Arithmetic::Subtract => terms.subtract(one, other),
        Arithmetic::Multiply => terms.multiply(one, other),
    }
}

pub fn operation(name: &str) -> Option<Arithmetic> {
    match name {
        "add" => Some(Arithmetic::Add),
        "sub" => Some(Arithmetic::Subtract),
        "mul" => Some(Arithmetic::Multiply),
        _ => None,
    }
}

/// The sign that a name such as `udiv` or `slt` starts with, and the rest of it.
pub fn split_sign(name: &str) -> Option<(Sign, &str)> {
    let unsigned = name.strip_prefix('u').map(|rest| (Sign::Unsigned, rest));
    unsigned.or_else(|| Some((Sign::Signed, name.strip_prefix('s')?)))
}

pub fn binary(
    terms: &Terms,
    keyword: &str,
    has: &dyn Fn(&str) -> bool,
    first: Scalar,
    second: Scalar,
) -> Option<Scalar> {
    let (one, other) = (first.bits, second.bits);
    let broken = |flag, breaks: &dyn Fn() -> Term| if has(flag) { breaks() } else { FALSE };
    let too_far = || terms.at_most(Sign::Unsigned, terms.constant_like(terms.width(one).into(), one), other);
    let (bits, poison) = match keyword {
        "add" | "sub" | "mul" => {
            let operation = operation(keyword)?;
            let wraps = WRAP_FLAGS.map(|(flag, sign)| broken(flag, &|| terms.overflows(operation, sign, one, other)));
            (arithmetic(terms, operation, one, other), terms.any(wraps))
        }
        "and" => (terms.bit_and(one, other), FALSE),
        "or" => (terms.bit_or(one, other), broken("disjoint", &|| terms.not(terms.is_zero(terms.bit_and(one, other))))),
        "xor" => (terms.xor(one, other), FALSE),
        "shl" => {
            let wraps = WRAP_FLAGS.map(|(flag, sign)| broken(flag, &|| shifts_bits_out(terms, sign, one, other)));
            (terms.shift_left(one, other), terms.or(too_far(), terms.any(wraps)))
        }
        "lshr" | "ashr" => {
            let sign = if keyword == "ashr" { Sign::Signed } else { Sign::Unsigned };
            let low_bits = || terms.add_constant(terms.shift_left(terms.constant_like(1, one), other), -1);
            let is_inexact = broken("exact", &|| terms.not(terms.is_zero(terms.bit_and(one, low_bits()))));
            (terms.shift_right(sign, one, other), terms.or(too_far(), is_inexact))
        }
        _ => match split_sign(keyword)? {
            // With nothing to round, a division by a power of two is a shift.
            (Sign::Signed, "div")
                if has("exact")
                    && let Some(power) =
                        terms.signed_value(other).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1) =>
            {
                let amount = Scalar { bits: terms.constant_like(power.ilog2().into(), other), ..second };
                return binary(terms, "ashr", has, first, amount);
            }
            (sign, "div") => {
                let is_inexact = broken("exact", &|| terms.not(terms.is_zero(terms.remainder(sign, one, other))));
                (terms.divide(sign, one, other), is_inexact)
            }
            (sign, "rem") => (terms.remainder(sign, one, other), FALSE),
            _ => return None,
        },
    };
    Some(Scalar::new(bits, terms.any([first.poison, second.poison, poison])))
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

/// When a division or a remainder does not have undefined behaviour.
pub fn can_divide(terms: &Terms, sign: Sign, dividend: Scalar, divisor: Scalar) -> Term {
    let width = terms.width(divisor.bits);
    let is_usable = terms.and_not(divisor.is_defined(terms), terms.is_zero(divisor.bits));
    if sign == Sign::Unsigned {
        return is_usable;
    }
    let may_be_least = terms
        .or(terms.not(dividend.is_defined(terms)), terms.equal(dividend.bits, terms.constant(sign_bit(width), width)));
    terms.and_not(is_usable, terms.and(may_be_least, terms.equal(divisor.bits, terms.constant(u128::MAX, width))))
}

/// Pointers are compared by their addresses.
pub fn compare(
    terms: &Terms,
    predicate: &str,
    has: &dyn Fn(&str) -> bool,
    first: Scalar,
    second: Scalar,
) -> Option<Scalar> {
    let (one, other) = (first.bits, second.bits);
    let bits = match (predicate, split_sign(predicate)) {
        ("eq", _) => terms.equal(one, other),
        ("ne", _) => terms.not(terms.equal(one, other)),
        (_, Some((sign, "lt"))) => terms.less(sign, one, other),
        (_, Some((sign, "gt"))) => terms.less(sign, other, one),
        (_, Some((sign, "le"))) => terms.at_most(sign, one, other),
        (_, Some((sign, "ge"))) => terms.at_most(sign, other, one),
        _ => return None,
    };
    let signs_differ =
        if has("samesign") { terms.xor(terms.is_negative(one), terms.is_negative(other)) } else { FALSE };
    Some(Scalar::new(bits, terms.any([first.poison, second.poison, signs_differ])))
}

pub fn cast(terms: &Terms, keyword: &str, has: &dyn Fn(&str) -> bool, value: Scalar, width: u32) -> Option<Scalar> {
    let from = terms.width(value.bits);
    let (bits, poison) = match keyword {
        "trunc" if width < from => {
            let bits = terms.truncate(value.bits, width);
            let flags = WRAP_FLAGS.into_iter().filter(|(flag, _)| has(flag));
            (bits, terms.any(flags.map(|(_, sign)| terms.not(terms.equal(terms.extend(sign, bits, from), value.bits)))))
        }
        "zext" if width > from => (
            terms.extend(Sign::Unsigned, value.bits, width),
            if has("nneg") { terms.is_negative(value.bits) } else { FALSE },
        ),
        "sext" if width > from => (terms.extend(Sign::Signed, value.bits, width), FALSE),
        _ => return None,
    };
    Some(Scalar::new(bits, terms.or(value.poison, poison)))
}

/// Whether a value is in the range from `low` up to `high`, which may wrap.
pub fn is_in_range(terms: &Terms, value: Term, low: i128, high: i128) -> Term {
    let size = terms.constant_like(high.wrapping_sub(low), value);
    terms.less(Sign::Unsigned, terms.add_constant(value, low.wrapping_neg()), size)
}
