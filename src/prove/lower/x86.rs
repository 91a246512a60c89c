//! The integer intrinsics of SSE2, SSSE3, AVX2 and AVX-512 that InstCombine folds, in terms of plain operations.

use std::slice::from_ref;

use super::builder::{Builder, Lanes};
use super::computations::element;
use crate::prove::code::{Bitwise, Comparison, Emitter, Flags, Intrinsic, Operand, Operation, ScalarType};
use crate::prove::terms::{Arithmetic, Sign};

const NONE: Flags = Flags::empty();

/// Most of them work on each 128 bits by themselves.
const HALF_BITS: u32 = 128;

pub fn lower(builder: &mut Builder, name: &str, arguments: &[Lanes], types: &[ScalarType]) -> Option<Lanes> {
    let (extension, name) = name.strip_prefix("x86.")?.split_once('.')?;
    let ("sse2" | "ssse3" | "avx2" | "avx512", [first, second]) = (extension, arguments) else { return None };
    let (name, variant) = name.split_once('.')?;
    let width = types.first()?.width();
    let per_half = (HALF_BITS / width) as usize;
    if !matches!(builder.code.type_of(first.first()?), ScalarType::Bits(8..=64))
        || !types.len().is_multiple_of(per_half)
    {
        return None;
    }
    if name == "pshuf" && variant.starts_with('b') {
        let lane = |(lane, control): (usize, &Operand)| {
            let index = builder.emit().compute(ScalarType::Bits(4), Operation::Slice(0), from_ref(control));
            let chosen = element(builder, &first[lane / per_half * per_half..][..per_half], &index);
            let is_cleared = builder.emit().test(Operation::Slice(7), from_ref(control));
            builder.emit().select(is_cleared, Operand::number(0, 8), chosen)
        };
        return Some(second.iter().enumerate().map(lane).collect());
    }
    let emit = &mut builder.emit();
    match name {
        "pavg" => Some(first.iter().zip(second).map(|(one, other)| average(emit, one, other)).collect()),
        "psign" => Some(first.iter().zip(second).map(|(value, sign)| with_sign(emit, value, sign)).collect()),
        "phadd" | "phsub" => {
            let arithmetic = if name == "phadd" { Arithmetic::Add } else { Arithmetic::Subtract };
            let operation = match variant.starts_with("sw") {
                true => Operation::Intrinsic(Intrinsic::Saturating(arithmetic, Sign::Signed)),
                false => Operation::Arithmetic(arithmetic, NONE),
            };
            let halves = first.chunks(per_half).zip(second.chunks(per_half));
            let pairs = halves.flat_map(|(one, other)| one.chunks(2).chain(other.chunks(2)));
            Some(pairs.map(|pair| emit.apply(operation.clone(), pair)).collect())
        }
        "pmadd" => {
            let is_on_bytes = variant.starts_with("ub.sw");
            let pairs = first.chunks(2).zip(second.chunks(2));
            Some(pairs.map(|(ones, others)| sum_of_products(emit, ones, others, is_on_bytes)).collect())
        }
        _ => shift(emit, name, first, second),
    }
}

fn resize(emit: &mut Emitter, sign: Sign, value: &Operand, width: u32) -> Operand {
    emit.compute(ScalarType::Bits(width), Operation::Resize(sign, NONE), from_ref(value))
}

fn average(emit: &mut Emitter, one: &Operand, other: &Operand) -> Operand {
    let width = emit.type_of(one).width();
    let wide = [one, other].map(|narrow| resize(emit, Sign::Unsigned, narrow, 2 * width));
    let sum = emit.apply(Operation::Arithmetic(Arithmetic::Add, NONE), &wide);
    let rounded = emit.apply(Operation::Arithmetic(Arithmetic::Add, NONE), &[sum, Operand::number(1, 2 * width)]);
    emit.compute(ScalarType::Bits(width), Operation::Slice(1), &[rounded])
}

fn with_sign(emit: &mut Emitter, value: &Operand, sign: &Operand) -> Operand {
    let zero = Operand::number(0, emit.type_of(value).width());
    let factor = emit.apply(Operation::Intrinsic(Intrinsic::ThreeWay(Sign::Signed)), &[sign.clone(), zero]);
    emit.apply(Operation::Arithmetic(Arithmetic::Multiply, NONE), &[value.clone(), factor])
}

fn sum_of_products(emit: &mut Emitter, ones: &[Operand], others: &[Operand], is_on_bytes: bool) -> Operand {
    let width = 2 * emit.type_of(&ones[0]).width();
    let products = [0, 1].map(|index| {
        let one = resize(emit, if is_on_bytes { Sign::Unsigned } else { Sign::Signed }, &ones[index], width);
        let other = resize(emit, Sign::Signed, &others[index], width);
        emit.apply(Operation::Arithmetic(Arithmetic::Multiply, NONE), &[one, other])
    });
    let saturating = Operation::Intrinsic(Intrinsic::Saturating(Arithmetic::Add, Sign::Signed));
    emit.apply(if is_on_bytes { saturating } else { Operation::Arithmetic(Arithmetic::Add, NONE) }, &products)
}

/// By the low 64 bits of a vector, by an integer (`psrli`), or lane by lane (`psrlv`). Any count is allowed.
fn shift(emit: &mut Emitter, name: &str, values: &[Operand], counts: &[Operand]) -> Option<Lanes> {
    let (direction, manner) = name.split_at_checked(4)?;
    let operation = match direction {
        "psll" => Operation::ShiftLeft(NONE),
        "psrl" => Operation::ShiftRight(Sign::Unsigned, NONE),
        "psra" => Operation::ShiftRight(Sign::Signed, NONE),
        _ => return None,
    };
    let width = emit.type_of(&values[0]).width();
    let counts = match manner {
        "" => vec![
            emit.compute(ScalarType::Bits(64), Operation::Join, counts.get(..(64 / width) as usize)?);
            values.len()
        ],
        "i" => vec![counts.first()?.clone(); values.len()],
        "v" => counts.to_vec(),
        _ => return None,
    };
    let lane = |(value, count): (&Operand, Operand)| {
        let greatest = Operand::number((width - 1).into(), emit.type_of(&count).width());
        let capped =
            emit.apply(Operation::Intrinsic(Intrinsic::Minimum(Sign::Unsigned)), &[count.clone(), greatest.clone()]);
        let distance = resize(emit, Sign::Unsigned, &capped, width);
        let shifted = emit.apply(operation.clone(), &[value.clone(), distance]);
        if direction == "psra" {
            return shifted;
        }
        let fits = emit.test(Operation::Compare(Comparison::AtMost(Sign::Unsigned), NONE), &[count, greatest]);
        let kept = resize(emit, Sign::Signed, &fits, width);
        emit.apply(Operation::Bitwise(Bitwise::And, NONE), &[shifted, kept])
    };
    Some(values.iter().zip(counts).map(lane).collect())
}
