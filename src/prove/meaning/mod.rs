//! What each [`Operation`] means, by LLVM's language reference: its bits, when it is poison, and when it is undefined.

pub mod float;
mod integer;
pub mod objects;
pub mod undef;
mod value;

use super::code::{Comparison, Flags, Limit, Operation, ScalarType};
use super::terms::{FALSE, Sign, TRUE, Term, Terms, sign_bit};
use objects::Objects;
pub use value::{PROVENANCE_BITS, Value};

/// The result for one instance of each operand. Whether it can vary from use to use is for [`undef`] to say, unless
/// the operation only moves an operand. `freeze` makes a choice, and is the encoder's to do.
pub fn apply(terms: &Terms, objects: &Objects, operation: &Operation, operands: &[Value], ty: ScalarType) -> Value {
    let is_any_poison = || terms.any(operands.iter().map(|operand| operand.poison));
    let strict = |(bits, poison): (Term, Term)| Value::new(bits, terms.or(is_any_poison(), poison));
    let (bits, width): (Vec<Term>, u32) = (operands.iter().map(|operand| operand.bits).collect(), ty.width());
    match *operation {
        Operation::Copy | Operation::Freeze | Operation::Dereferenceable { .. } | Operation::Assume => operands[0],
        Operation::Defined | Operation::NoUndef => operands[0].as_defined(),
        Operation::Select => {
            Value::choose(terms, bits[0], operands[1], operands[2]).poison_if(terms, operands[0].poison)
        }
        Operation::Element => element(terms, operands[0], &operands[1..]),
        Operation::Arithmetic(arithmetic, flags) => {
            strict(integer::arithmetic(terms, arithmetic, flags, bits[0], bits[1]))
        }
        Operation::Overflows(arithmetic, sign) => strict((terms.overflows(arithmetic, sign, bits[0], bits[1]), FALSE)),
        Operation::Divide(sign, flags) => strict(integer::divide(terms, sign, flags, bits[0], bits[1])),
        Operation::Remainder(sign) => strict((terms.remainder(sign, bits[0], bits[1]), FALSE)),
        Operation::Bitwise(bitwise, flags) => strict(integer::bitwise(terms, bitwise, flags, bits[0], bits[1])),
        Operation::ShiftLeft(flags) => strict(integer::shift_left(terms, flags, bits[0], bits[1])),
        Operation::ShiftRight(sign, flags) => strict(integer::shift_right(terms, sign, flags, bits[0], bits[1])),
        Operation::Compare(comparison @ (Comparison::Equal | Comparison::Unequal), flags)
            if flags.is_empty() && operands[0].is_pointer() && terms.value(bits[1]) == Some(0) =>
        {
            let is_null = objects.is_null_unless_poison(operands[0]);
            strict((if comparison == Comparison::Equal { is_null } else { terms.not(is_null) }, FALSE))
        }
        Operation::Compare(comparison, flags) => {
            if operands[0].is_pointer() {
                objects.note_comparison(operands[0], operands[1]);
                if matches!(comparison, Comparison::Less(Sign::Unsigned) | Comparison::AtMost(Sign::Unsigned)) {
                    objects.note_order(operands[0], operands[1]);
                }
            }
            strict(integer::compare(terms, comparison, flags, bits[0], bits[1]))
        }
        Operation::Resize(sign, flags) => strict(integer::resize(terms, sign, flags, bits[0], width)),
        Operation::Slice(first) => strict((terms.slice(bits[0], first, width), FALSE)),
        Operation::Join => strict((terms.join(&bits), FALSE)),
        Operation::Intrinsic(intrinsic) => strict(integer::intrinsic(terms, intrinsic, &bits, width)),
        Operation::Float(operation, format, flags) => strict(float::apply(terms, operation, format, flags, &bits)),
        Operation::Advance(ref strides, flags) => objects.advance(operands[0], &operands[1..], strides, flags),
        Operation::Address { .. } => strict((terms.resize(Sign::Unsigned, bits[0], width), FALSE)),
        Operation::FromAddress => {
            Value { poison: operands[0].poison, ..objects.at_address(terms.resize(Sign::Unsigned, bits[0], width)) }
        }
        Operation::MaskPointer => {
            let mask = terms.resize(Sign::Unsigned, bits[1], width);
            Value { provenance: operands[0].provenance, ..strict((terms.bit_and(bits[0], mask), FALSE)) }
        }
        Operation::Limit(ref limit) if ty == ScalarType::Handle => {
            Value::unknown(terms, 0, "limited", limit, &bits, ty).poison_if(terms, is_any_poison())
        }
        Operation::Limit(ref limit) => operands[0].poison_if(terms, breaks(terms, objects, limit, operands[0])),
        Operation::Opaque { ref key, lane, is_strict } => {
            let parts =
                |operand: &Value| [operand.bits, operand.provenance, if is_strict { FALSE } else { operand.poison }];
            let result = Value::unknown(
                terms,
                0,
                "opaque",
                (key, lane),
                &operands.iter().flat_map(parts).collect::<Vec<_>>(),
                ty,
            );
            if is_strict { Value { poison: is_any_poison(), ..result } } else { result }
        }
    }
}

/// Other bits for the result, which are as good unless it is poison.
pub fn other_spelling(terms: &Terms, operation: &Operation, operands: &[Value], width: u32) -> Option<Term> {
    let bits = |index: usize| operands[index].bits;
    match *operation {
        Operation::Resize(_, flags) if flags.contains(Flags::NNEG) => Some(terms.extend(Sign::Signed, bits(0), width)),
        Operation::Bitwise(_, flags) if flags.contains(Flags::DISJOINT) => Some(terms.add(bits(0), bits(1))),
        Operation::Compare(comparison, flags) if flags.contains(Flags::SAMESIGN) => {
            Some(integer::compare(terms, integer::with_other_sign(comparison), Flags::empty(), bits(0), bits(1)).0)
        }
        _ => None,
    }
}

/// What must hold for the behaviour to be defined, and how it may fail to. What needs memory is the encoder's to say.
pub fn requirement(terms: &Terms, operation: &Operation, operands: &[Value]) -> Option<(Term, &'static str)> {
    Some(match *operation {
        Operation::Divide(sign, _) | Operation::Remainder(sign) => {
            (can_divide(terms, sign, operands[0], operands[1]), "it may divide by zero, or overflow")
        }
        Operation::Defined => (operands[0].is_defined(terms), "its pointer may be poison"),
        Operation::NoUndef => {
            (operands[0].is_defined(terms), "a value that must be `noundef` may be poison or `undef`")
        }
        Operation::Assume => (terms.and_not(operands[0].bits, operands[0].poison), "what it assumes may be false"),
        _ => return None,
    })
}

fn can_divide(terms: &Terms, sign: Sign, dividend: Value, divisor: Value) -> Term {
    let is_usable = terms.not(terms.or(divisor.poison, terms.is_zero(divisor.bits)));
    if sign == Sign::Unsigned {
        return is_usable;
    }
    let least = sign_bit(terms.width(divisor.bits));
    let may_be_least = terms.or(dividend.poison, terms.between(dividend.bits, least, least));
    terms.and_not(is_usable, terms.and(may_be_least, terms.between(divisor.bits, u128::MAX, u128::MAX)))
}

fn element(terms: &Terms, index: Value, lanes: &[Value]) -> Value {
    let reachable = lanes.iter().zip(0..=super::terms::mask(terms.width(index.bits))).collect::<Vec<_>>();
    let choose =
        |rest, &(&lane, at): &(&Value, u128)| Value::choose(terms, terms.between(index.bits, at, at), lane, rest);
    reachable.iter().rev().fold(Value { poison: TRUE, ..lanes[0] }, choose).poison_if(terms, index.poison)
}

fn breaks(terms: &Terms, objects: &Objects, limit: &Limit, value: Value) -> Term {
    match *limit {
        Limit::NonNull => objects.is_null(value),
        Limit::Aligned(alignment) => terms.not(objects::is_aligned(terms, value.bits, alignment)),
        Limit::InRanges(ref ranges) => {
            // An empty range is written with two equal ends.
            let is_inside = |&(low, high): &(i128, i128)| {
                if low == high {
                    FALSE
                } else {
                    terms.between(value.bits, low.cast_unsigned(), high.cast_unsigned().wrapping_sub(1))
                }
            };
            terms.not(terms.any(ranges.iter().map(is_inside)))
        }
        Limit::NotOfClasses(format, classes) => float::is_of_class(terms, format, value.bits, classes),
    }
}
