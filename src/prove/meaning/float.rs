//! Operations on floats, as their bits.
//!
//! Signs, classes and comparisons are spelled out here, and arithmetic is left to the solver. Under a fast-math flag
//! that allows another result, an operation is an unknown function.

use crate::prove::code::{Flags, FloatOperation};
use crate::prove::terms::{FALSE, FloatOperator, Format, Operator, Sign, Term, Terms, Time, mask, sign_bit};

/// Masks of `llvm.is.fpclass`.
pub const NAN: u32 = 0b11;
const QUIET_NAN: u32 = 0b10;
pub const ZERO: u32 = 0b11 << 5;

/// The bits of the result, and when it is poison although no operand is.
pub fn apply(
    terms: &Terms,
    operation: FloatOperation,
    format: Format,
    flags: Flags,
    operands: &[Term],
) -> (Term, Term) {
    let (value, sign) = (operands[0], terms.constant(sign_bit(format.width), format.width));
    let (exact, poison) = match operation {
        FloatOperation::IsOfClass(classes) => return (is_of_class(terms, format, value, classes), FALSE),
        FloatOperation::Compare(outcomes) => return (compare(terms, format, outcomes, value, operands[1]), FALSE),
        FloatOperation::Loosen => (value, FALSE),
        FloatOperation::Negate => (terms.xor(value, sign), FALSE),
        FloatOperation::Absolute => (magnitude(terms, value), FALSE),
        FloatOperation::CopySign => (terms.bit_or(magnitude(terms, value), terms.bit_and(operands[1], sign)), FALSE),
        FloatOperation::Extreme { .. } if !flags.is_empty() => {
            return (terms.unknown("loose", (operation, format, flags), operands, format.width), FALSE);
        }
        FloatOperation::Extreme { is_greatest, skips_nan, .. } => {
            // Versions of LLVM disagree on two zeros and on a signaling NaN, so those stay unknown.
            let wins = |one, other| {
                let is_beyond = compare(terms, format, [!is_greatest, false, is_greatest, false], one, other);
                let is_alone =
                    terms.and_not(is_of_class(terms, format, other, QUIET_NAN), is_of_class(terms, format, one, NAN));
                terms.or(is_beyond, terms.and(terms.boolean(skips_nan), is_alone))
            };
            let (other, unknown) = (operands[1], terms.unknown("extreme", (operation, format), operands, format.width));
            (terms.choose(wins(value, other), value, terms.choose(wins(other, value), other, unknown)), FALSE)
        }
        FloatOperation::MultiplyAdd => {
            let fused = terms.float(FloatOperator::FusedMultiplyAdd, format, operands);
            (terms.unknown("fused or not", (), &terms.node(fused).operands, format.width), FALSE)
        }
        FloatOperation::FromInteger(sign) => {
            // Only the number counts, whatever its width and however it is read.
            let width = (terms.width(value) + u32::from(sign == Sign::Unsigned)).max(65);
            (terms.float(FloatOperator::FromInteger, format, &[terms.extend(sign, value, width)]), FALSE)
        }
        FloatOperation::Arithmetic(operator @ FloatOperator::ToInteger(sign, width)) => (
            terms.float(operator, format, operands),
            terms.not(terms.float(FloatOperator::Fits(sign, width), format, operands)),
        ),
        FloatOperation::Arithmetic(operator) => (terms.float(operator, format, operands), FALSE),
    };
    let is_arithmetic = matches!(
        operation,
        FloatOperation::Arithmetic(_) | FloatOperation::MultiplyAdd | FloatOperation::FromInteger(_)
    );
    let flags = if is_arithmetic { flags } else { flags & Flags::NSZ };
    (if flags.is_empty() { exact } else { loosely(terms, operation, format, flags, operands, exact) }, poison)
}

fn loosely(
    terms: &Terms,
    operation: FloatOperation,
    format: Format,
    flags: Flags,
    operands: &[Term],
    exact: Term,
) -> Term {
    let node = terms.node(exact);
    let Operator::Float(operator, _) = node.operator else {
        let loose = terms.unknown("loose", (operation, format, flags), operands, node.width);
        // Only the sign of a zero is open, unless that decides another.
        let is_open = match operation {
            FloatOperation::Loosen | FloatOperation::Negate | FloatOperation::Absolute => {
                is_of_class(terms, format, exact, ZERO)
            }
            _ => return loose,
        };
        return terms.choose(
            is_open,
            terms.bit_and(loose, terms.constant(sign_bit(format.width), format.width)),
            exact,
        );
    };
    // Under `reassoc` a sum or a product is a function of its operands in any order.
    let purpose = match operator {
        FloatOperator::Add if flags.contains(Flags::REASSOC) => "loose sum",
        FloatOperator::Multiply if flags.contains(Flags::REASSOC) => "loose product",
        _ => return terms.unknown("loose", (operator, format, flags), &node.operands, node.width),
    };
    const MOST_OPERANDS: usize = 64;
    let of = |operands: &[Term]| terms.unknown(purpose, (format, flags), operands, node.width);
    let mut all = Vec::new();
    for &operand in &node.operands {
        let parts = terms.node(operand).operands;
        if terms.purpose(operand) == Some(purpose) && parts.len() < MOST_OPERANDS && of(&parts) == operand {
            all.extend(parts);
        } else {
            all.push(operand);
        }
    }
    all.sort_unstable();
    of(&all)
}

/// A result, with a zero of any sign in place of its own. The source may pick that sign.
pub fn with_either_zero(terms: &Terms, format: Format, exact: Term, time: Time, serial: u32) -> Term {
    let sign = terms.unknown_at(time, "either zero", serial, &[], format.width);
    let zero = terms.multiply(sign, terms.constant(sign_bit(format.width), format.width));
    terms.choose(is_of_class(terms, format, exact, ZERO), zero, exact)
}

/// Where such a zero may be another value.
pub fn is_other_zero(terms: &Terms, zero: Term, other: Term) -> Option<Term> {
    let [sign, _] = terms.operands(zero, Operator::Multiply)?;
    let is_zero = terms.purpose(sign) == Some("either zero") && terms.value(terms.add(zero, zero)) == Some(0);
    is_zero.then(|| terms.is_zero(magnitude(terms, other)))
}

fn magnitude(terms: &Terms, value: Term) -> Term {
    terms.bit_and(value, terms.constant(mask(terms.width(value) - 1), terms.width(value)))
}

pub fn is_of_class(terms: &Terms, format: Format, value: Term, classes: u32) -> Term {
    let (normal, infinity, sign) = (1 << format.fraction_bits, format.infinity(), sign_bit(format.width));
    let quiet_nan = infinity | sign_bit(format.fraction_bits);
    // The magnitudes of each class, with its bit for negative and for positive numbers.
    let bands = [
        (0, 0, 5, 6),
        (1, normal - 1, 4, 7),
        (normal, infinity - 1, 3, 8),
        (infinity, infinity, 2, 9),
        (infinity + 1, quiet_nan - 1, 0, 0),
        (quiet_nan, sign - 1, 1, 1),
    ];
    let signed_bands = bands
        .into_iter()
        .flat_map(|(low, high, negative, positive)| [(low | sign, high | sign, negative), (low, high, positive)]);
    terms.any(
        signed_bands
            .filter(|(_, _, bit)| classes >> bit & 1 == 1)
            .map(|(low, high, _)| terms.between(value, low, high)),
    )
}

fn compare(
    terms: &Terms,
    format: Format,
    [less, equal, greater, unordered]: [bool; 4],
    one: Term,
    other: Term,
) -> Term {
    // As integers that are ordered like the floats, with both zeros at 0.
    let rank = |value| {
        terms.choose(
            terms.is_negative(value),
            terms.subtract(terms.constant(sign_bit(format.width), format.width), value),
            value,
        )
    };
    let is_unordered = terms.or(is_of_class(terms, format, one, NAN), is_of_class(terms, format, other, NAN));
    let (one, other) = (rank(one), rank(other));
    // The same two atoms serve every predicate, in either order of the operands.
    let (low, high, if_less, if_greater) =
        if one <= other { (one, other, less, greater) } else { (other, one, greater, less) };
    let unless_equal =
        terms.choose(terms.less(Sign::Signed, low, high), terms.boolean(if_less), terms.boolean(if_greater));
    terms.choose(
        is_unordered,
        terms.boolean(unordered),
        terms.choose(terms.equal(low, high), terms.boolean(equal), unless_equal),
    )
}

/// Where an operation of the source's may give other bits than it is taken to: a NaN may have either sign, and the
/// payload of any operand that is a NaN, made quiet or not, or none.
pub fn is_other_nan(terms: &Terms, result: Term, other: Term) -> Option<Term> {
    let node = terms.node(result);
    let format = match node.operator {
        Operator::Float(FloatOperator::ToInteger(..) | FloatOperator::Fits(..) | FloatOperator::FromInteger, _) => {
            return None;
        }
        Operator::Float(FloatOperator::Resize(format), _) | Operator::Float(_, format) => format,
        _ => return None,
    };
    let is_nan = |value| is_of_class(terms, format, value, NAN);
    let quiet = terms.constant(format.infinity() | sign_bit(format.fraction_bits), format.width);
    let own = magnitude(terms, other);
    let is_from = |operand| {
        terms.and(
            is_nan(operand),
            terms.or(
                terms.equal(own, magnitude(terms, operand)),
                terms.equal(own, magnitude(terms, terms.bit_or(operand, quiet))),
            ),
        )
    };
    let [inputs, its_inputs] = Payloads::of_both(terms, [result, other]).map(|payloads| payloads.inputs);
    let is_alike = matches!(terms.operator(other), Operator::Float(..))
        && its_inputs.iter().all(|&(input, read_as)| inputs.contains(&(input, read_as.or(Some(format)))));
    let of_its_format = inputs.into_iter().filter(|&(_, its)| its == Some(format)).map(|(input, _)| input);
    let has_payload = if is_alike {
        terms.boolean(true)
    } else {
        terms.or(terms.equal(own, quiet), terms.any(of_its_format.map(is_from)))
    };
    Some(terms.all([is_nan(result), is_nan(other), has_payload]))
}

/// The ways by which the payload of a NaN can reach the result of some arithmetic.
#[derive(Default)]
pub struct Payloads {
    /// Without their signs, and each with the format in which it is read.
    inputs: Vec<(Term, Option<Format>)>,
    /// The operations on those ways, each of which would have to pass it on.
    pub operations: Vec<Term>,
}

impl Payloads {
    /// An operation that both results come from gives both the same, and so is an input of each.
    pub fn of_both(terms: &Terms, results: [Term; 2]) -> [Payloads; 2] {
        let [mut common, others] = results.map(|result| Payloads::of(terms, result, &[]).operations);
        common.retain(|operation| others.contains(operation));
        results.map(|result| Payloads::of(terms, result, &common))
    }

    fn of(terms: &Terms, result: Term, given: &[Term]) -> Payloads {
        let (mut all, mut pending) = (Payloads::default(), vec![(result, None)]);
        while let Some((term, read_as)) = pending.pop().filter(|_| terms.spend(1)) {
            let node = terms.node(term);
            match (node.operator, &node.operands[..]) {
                _ if given.contains(&term) => all.inputs.push((term, read_as)),
                (Operator::Float(FloatOperator::FromInteger, _), _) => {}
                (Operator::Float(FloatOperator::ToInteger(..), _), _) => all.inputs.push((term, read_as)),
                // It cuts a payload short.
                (Operator::Float(FloatOperator::Resize(to), from), _) if to.width < from.width && term != result => {
                    all.inputs.push((term, read_as))
                }
                (Operator::Float(_, format), operands) => {
                    let may_be_nan = |operand: &&Term| terms.value(**operand).is_none_or(|bits| format.is_nan(bits));
                    pending.extend(operands.iter().filter(may_be_nan).map(|&operand| (operand, Some(format))));
                    all.operations.push(term);
                }
                (Operator::Xor, &[value, sign]) if terms.value(sign) == Some(sign_bit(node.width)) => {
                    pending.push((value, read_as))
                }
                _ => all.inputs.push((term, read_as)),
            }
        }
        all
    }
}
