//! Arithmetic on IEEE floats, in the default environment.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::integer::{signed, truncate};
use super::value::{Computed, Format, Lane};

/// Evaluates `$body` with `$F` as the type that computes in `$format`.
macro_rules! in_format {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            Format::Half => in_format!(@ $F = Half, $body),
            Format::Brain => in_format!(@ $F = BFloat, $body),
            Format::Single => in_format!(@ $F = Single, $body),
            Format::Double => in_format!(@ $F = Double, $body),
            Format::Quad => in_format!(@ $F = Quad, $body),
        }
    };
    (@ $F:ident = $ty:ty, $body:expr) => {{
        type $F = $ty;
        $body
    }};
}

fn read<F: Float>(lane: Lane) -> F {
    if let Lane::Bits(bits) = lane { F::from_bits(bits) } else { F::NAN }
}

fn result<F: Float>(value: F) -> Lane {
    if value.is_nan() { Lane::Nan } else { Lane::Bits(value.to_bits()) }
}

/// Every other format converts to this one exactly.
fn widened(format: Format, lane: Lane) -> Quad {
    in_format!(format, F => read::<F>(lane).convert(&mut false).value)
}

pub fn convert(from: Format, to: Format, lane: Lane) -> Lane {
    in_format!(to, F => result::<F>(widened(from, lane).convert(&mut false).value))
}

pub fn is_nan(format: Format, lane: Lane) -> bool {
    class(format, lane) & NAN != 0
}

pub const NAN: u32 = 0b11;
pub const INFINITE: u32 = 0b10_0000_0100;
pub const ZERO: u32 = 0b110_0000;

/// The bits of the mask of `llvm.is.fpclass` that a float may match.
pub fn class(format: Format, lane: Lane) -> u32 {
    fn class_of<F: Float>(value: F) -> u32 {
        if value.is_nan() {
            return if value.is_signaling() { 1 } else { 2 };
        }
        let sizes = [value.is_zero(), value.is_denormal(), value.is_normal()];
        let size = sizes.iter().position(|&holds| holds).unwrap_or(sizes.len());
        if value.is_negative() { 32 >> size } else { 64 << size }
    }
    if lane == Lane::Nan { NAN } else { in_format!(format, F => class_of(read::<F>(lane))) }
}

/// The mask that the argument of `nofpclass` spells.
pub fn class_mask(names: &str) -> Option<u32> {
    const CLASSES: [&str; 10] = ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
    let mask_of = |name: &str| {
        let matching = (0..10).filter(|&bit| name == "all" || name == CLASSES[bit] || name == &CLASSES[bit][1..]);
        matching.map(|bit| 1 << bit).reduce(|a, b| a | b)
    };
    names.split(' ').try_fold(0, |mask, name| Some(mask | mask_of(name)?))
}

/// An instruction or an intrinsic whose operands and result have one format.
pub fn arithmetic(name: &str, format: Format, operands: &[Lane]) -> Option<Lane> {
    if let ("sqrt", &[operand]) = (name, operands) {
        // A double has more than twice the digits of the narrower formats, so rounding twice does no harm.
        let double = read::<Double>(convert(format, Format::Double, operand));
        let root = Lane::Bits(f64::from_bits(double.to_bits() as u64).sqrt().to_bits().into());
        return (format != Format::Quad).then(|| convert(Format::Double, format, root));
    }
    in_format!(format, F => arithmetic_in::<F>(name, operands))
}

fn arithmetic_in<F: Float>(name: &str, operands: &[Lane]) -> Option<Lane> {
    let rounded = |a: F, round| a.round_to_integral(round).value;
    let values: Vec<F> = operands.iter().map(|&lane| read(lane)).collect();
    Some(result(match (name, &values[..]) {
        ("copysign", _) if operands.get(1) == Some(&Lane::Nan) => return Some(Lane::Unknown),
        ("fneg" | "fabs" | "copysign", _) if operands.first() == Some(&Lane::Nan) => return Some(Lane::Nan),
        // These change the sign alone, of a NaN too.
        ("fneg", &[a]) => return Some(Lane::Bits((-a).to_bits())),
        ("fabs", &[a]) => return Some(Lane::Bits(a.abs().to_bits())),
        ("copysign", &[a, b]) => return Some(Lane::Bits(a.copy_sign(b).to_bits())),
        ("fadd", &[a, b]) => (a + b).value,
        ("fsub", &[a, b]) => (a - b).value,
        ("fmul", &[a, b]) => (a * b).value,
        ("fdiv", &[a, b]) => (a / b).value,
        ("frem", &[a, b]) => a.c_fmod(b).value,
        ("floor", &[a]) => rounded(a, Round::TowardNegative),
        ("ceil", &[a]) => rounded(a, Round::TowardPositive),
        ("trunc", &[a]) => rounded(a, Round::TowardZero),
        ("round", &[a]) => rounded(a, Round::NearestTiesToAway),
        ("roundeven" | "rint" | "nearbyint", &[a]) => rounded(a, Round::NearestTiesToEven),
        ("fmuladd", &[a, b, c]) if result(a.mul_add(b, c).value) != result(((a * b).value + c).value) => {
            return Some(Lane::Unknown);
        }
        ("fma" | "fmuladd", &[a, b, c]) => a.mul_add(b, c).value,
        // The releases of LLVM disagree about NaNs and the signs of zeros.
        ("minnum" | "maxnum", &[a, b]) if a.is_nan() || b.is_nan() || (a.is_zero() && b.is_zero()) => {
            return Some(Lane::Unknown);
        }
        ("minimum" | "minnum", &[a, b]) => a.minimum(b),
        ("maximum" | "maxnum", &[a, b]) => a.maximum(b),
        _ => return None,
    }))
}

pub fn compare(predicate: &str, format: Format, a: Lane, b: Lane) -> Option<bool> {
    let order = widened(format, a).partial_cmp(&widened(format, b));
    let relation = match predicate {
        "true" | "false" => return Some(predicate == "true"),
        "ord" | "uno" => return Some(order.is_some() == (predicate == "ord")),
        _ => match predicate.get(1..)? {
            "eq" => Ordering::is_eq,
            "ne" => Ordering::is_ne,
            "lt" => Ordering::is_lt,
            "le" => Ordering::is_le,
            "gt" => Ordering::is_gt,
            "ge" => Ordering::is_ge,
            _ => return None,
        },
    };
    Some(order.map_or(predicate.starts_with('u'), relation))
}

pub fn from_integer(format: Format, bits: u128, width: u32, is_signed: bool) -> Lane {
    in_format!(format, F => result(if is_signed { F::from_i128(signed(bits, width)) } else { F::from_u128(bits) }.value))
}

pub fn to_integer(format: Format, lane: Lane, width: u32, is_signed: bool, saturates: bool) -> Computed {
    let whole = widened(format, lane).round_to_integral(Round::TowardZero).value;
    let converted = if is_signed {
        let limit = i128::MAX >> (128 - width);
        let wide = whole.to_i128(128);
        let clamped = wide.value.clamp(-limit - 1, limit);
        if clamped == wide.value { wide.status } else { Status::INVALID_OP }.and(clamped as u128)
    } else {
        whole.to_u128(width as usize)
    };
    if converted.status.contains(Status::INVALID_OP) && !saturates {
        return Computed::Poison("is given a number that does not fit");
    }
    Computed::bits(truncate(converted.value, width))
}

/// The bits of a constant as LLVM prints it.
pub fn float_literal(format: Format, text: &str) -> Option<u128> {
    let hexadecimal = |digits| u128::from_str_radix(digits, 16).ok();
    if let Some(digits) = ["0xH", "0xR", "f0x"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
        return hexadecimal(digits);
    }
    if let Some(digits) = text.strip_prefix("0xL") {
        // The low half comes first.
        return Some(hexadecimal(digits)?.rotate_left(64));
    }
    let Some(digits) = text.strip_prefix("0x") else {
        let is_number = text.contains(|letter: char| letter.is_ascii_digit()) && !text.contains("nan");
        return in_format!(format, F => text.parse::<F>().ok().filter(|_| is_number).map(F::to_bits));
    };
    // A float is written as the double of the same value.
    let double = hexadecimal(digits)?;
    match (convert(Format::Double, format, Lane::Bits(double)), format) {
        (Lane::Bits(bits), _) => Some(bits),
        (_, Format::Double) => Some(double),
        (_, Format::Single) => Some(double >> 63 << 31 | 0x7f80_0000 | truncate(double >> 29, 23)),
        _ => None,
    }
}

pub fn nearest_float(format: Format, value: f64) -> u128 {
    in_format!(format, F => {
        let nearest: F = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
        nearest.to_bits()
    })
}

/// With the fewest digits that identify it.
pub fn show_float(format: Format, bits: u128) -> String {
    match format {
        Format::Double => format!("{:?}", f64::from_bits(bits as u64)),
        Format::Quad => Quad::from_bits(bits).to_string(),
        _ => match convert(format, Format::Single, Lane::Bits(bits)) {
            Lane::Bits(single) => format!("{:?}", f32::from_bits(single as u32)),
            _ => "NaN".to_owned(),
        },
    }
}
