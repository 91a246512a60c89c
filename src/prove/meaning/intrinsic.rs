//! The intrinsics on integers. A name is without `llvm.` and its types.

use super::{Scalar, integer};
use crate::prove::terms::{Arithmetic, Sign, Term, Terms, sign_bit};

/// One lane of an intrinsic whose result has this width.
pub fn on_lane(terms: &Terms, name: &str, arguments: &[Scalar], width: u32) -> Option<Scalar> {
    let all_bits: Vec<Term> = arguments.iter().map(|argument| argument.bits).collect();
    let defined = |bits| Some(Scalar::new(bits, terms.any(arguments.iter().map(|argument| argument.poison))));
    let number = |value: u32| terms.constant(value.into(), width);
    let bit = |value, index| terms.slice(value, index, 1);
    match (name, &all_bits[..]) {
        ("expect", &[value, _]) => defined(value),
        ("abs", &[value, least_is_poison]) => {
            let is_poison = terms.and(least_is_poison, terms.equal(value, terms.constant(sign_bit(width), width)));
            Some(
                defined(terms.choose(terms.is_negative(value), terms.negate(value), value))?
                    .poison_if(terms, is_poison),
            )
        }
        ("ctpop", &[value]) => defined(
            (0..width)
                .fold(number(0), |sum, index| terms.add(sum, terms.extend(Sign::Unsigned, bit(value, index), width))),
        ),
        ("ctlz" | "cttz", &[value, zero_is_poison]) => {
            let is_set = |count| bit(value, if name == "cttz" { count } else { width - 1 - count });
            let count =
                (0..width).rev().fold(number(width), |more, count| terms.choose(is_set(count), number(count), more));
            Some(defined(count)?.poison_if(terms, terms.and(zero_is_poison, terms.is_zero(value))))
        }
        ("bswap" | "bitreverse", &[value]) => {
            let unit = Some(if name == "bswap" { 8 } else { 1 }).filter(|&unit| width.is_multiple_of(unit))?;
            defined(
                terms.join(
                    &(0..width / unit).rev().map(|index| terms.slice(value, index * unit, unit)).collect::<Vec<_>>(),
                ),
            )
        }
        ("fshl" | "fshr", &[high, low, amount]) if width > 1 => {
            let amount = terms.remainder(Sign::Unsigned, amount, number(width));
            let leftward = if name == "fshl" { amount } else { terms.subtract(number(width), amount) };
            let rightward = terms.subtract(number(width), leftward);
            defined(terms.bit_or(terms.shift_left(high, leftward), terms.shift_right(Sign::Unsigned, low, rightward)))
        }
        (_, &[one, other]) => defined(signed_or_unsigned(terms, name, one, other, width)?),
        _ => None,
    }
}

fn signed_or_unsigned(terms: &Terms, name: &str, one: Term, other: Term, width: u32) -> Option<Term> {
    let (sign, operation) = integer::split_sign(name)?;
    let number = |value: u128| terms.constant(value, width);
    Some(match operation {
        "min" => terms.choose(terms.less(sign, one, other), one, other),
        "max" => terms.choose(terms.less(sign, one, other), other, one),
        "cmp" => terms.choose(
            terms.less(sign, one, other),
            number(u128::MAX),
            terms.choose(terms.equal(one, other), number(0), number(1)),
        ),
        "add.sat" | "sub.sat" => {
            let operation = integer::operation(operation.strip_suffix(".sat")?)?;
            let limit = match (sign, operation) {
                (Sign::Signed, _) => {
                    terms.choose(terms.is_negative(one), number(sign_bit(width)), number(sign_bit(width) - 1))
                }
                (Sign::Unsigned, Arithmetic::Add) => number(u128::MAX),
                (Sign::Unsigned, _) => number(0),
            };
            terms.choose(
                terms.overflows(operation, sign, one, other),
                limit,
                integer::arithmetic(terms, operation, one, other),
            )
        }
        _ => return None,
    })
}

/// The result and the overflow bit of one lane of `sadd.with.overflow` and its kin.
pub fn with_overflow(terms: &Terms, name: &str, one: Scalar, other: Scalar) -> Option<(Scalar, Scalar)> {
    let (sign, operation) = integer::split_sign(name.strip_suffix(".with.overflow")?)?;
    let (operation, poison) = (integer::operation(operation)?, terms.or(one.poison, other.poison));
    let (result, overflows) = (
        integer::arithmetic(terms, operation, one.bits, other.bits),
        terms.overflows(operation, sign, one.bits, other.bits),
    );
    Some((Scalar::new(result, poison), Scalar::new(overflows, poison)))
}

/// `vector.reduce.add` and its kin.
pub fn reduce(terms: &Terms, name: &str, lanes: &[Scalar]) -> Option<Scalar> {
    let (operation, (&first, rest)) = (name.strip_prefix("vector.reduce.")?, lanes.split_first()?);
    let step = |all: Scalar, next: Scalar| {
        integer::binary(terms, operation, &|_| false, all, next)
            .or_else(|| on_lane(terms, operation, &[all, next], terms.width(all.bits)))
    };
    step(first, first)?;
    rest.iter().copied().try_fold(first, step)
}
