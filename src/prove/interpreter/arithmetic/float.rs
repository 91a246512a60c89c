//! Arithmetic on IEEE floats, rounded to nearest.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as Ieee, FloatConvert, Round, Status};

use super::flags::Computed;
use super::integer::Sign;
use crate::prove::interpreter::value::{Open, Scalar, ones, signed, truncate};
use crate::syntax::Float;

/// Evaluates `$body` with `$F` as the type that computes in `$format`. No lane is a `ppc_fp128`.
macro_rules! in_format {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            Float::Half => in_format!(@ $F = Half, $body),
            Float::Brain => in_format!(@ $F = BFloat, $body),
            Float::Single => in_format!(@ $F = Single, $body),
            Float::Double => in_format!(@ $F = Double, $body),
            Float::X86Extended => in_format!(@ $F = X87DoubleExtended, $body),
            Float::Quad | Float::DoubleDouble => in_format!(@ $F = Quad, $body),
        }
    };
    (@ $F:ident = $ty:ty, $body:expr) => {{
        type $F = $ty;
        $body
    }};
}

/// In the mask of `llvm.is.fpclass`.
pub const SIGNALING: u32 = 0b1;
pub const NAN: u32 = 0b11;
pub const INFINITE: u32 = 0b10_0000_0100;
pub const SUBNORMAL: u32 = 0b1001_0000;
pub const ZERO: u32 = 0b110_0000;

#[derive(Clone, Copy, Debug)]
pub enum FloatOp {
    /// What the fast-math flags of a `select`, a phi or a call do to its result.
    Keep,
    Negate,
    Absolute,
    CopySign,
    IsClass,
    /// With a bit for each outcome for which it holds: equal, greater, less, unordered.
    Compare(u8),
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Fused,
    /// That, or a product and a sum that are each rounded.
    MultiplyAdd,
    SquareRoot,
    Round(Round),
    /// The least or the greatest. With what it makes of a NaN.
    Extreme(Ordering, OfNan),
    Scale,
    Convert,
    FromInteger(Sign),
    ToInteger(Sign),
    ToIntegerSaturating(Sign),
    /// One that each C library rounds in its own way.
    Approximate(fn(f64, f64) -> f64, usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OfNan {
    /// `minimum`.
    Propagated,
    /// `minimumnum`.
    Ignored,
    /// `minnum`. LLVM's releases disagree about a signaling NaN, and about the order of the two zeros.
    IgnoredIfQuiet,
}

impl FloatOp {
    /// That of an instruction, of an intrinsic without its `llvm.` and its types, or of a function of `math.h`.
    pub fn named(name: &str) -> Option<FloatOp> {
        use FloatOp::*;
        Some(match name {
            "fneg" => Negate,
            "fabs" => Absolute,
            "copysign" => CopySign,
            "is.fpclass" => IsClass,
            "fadd" => Add,
            "fsub" => Subtract,
            "fmul" => Multiply,
            "fdiv" => Divide,
            "frem" | "fmod" => Remainder,
            "fma" => Fused,
            "fmuladd" => MultiplyAdd,
            "sqrt" => SquareRoot,
            "floor" => Round(rustc_apfloat::Round::TowardNegative),
            "ceil" => Round(rustc_apfloat::Round::TowardPositive),
            "trunc" => Round(rustc_apfloat::Round::TowardZero),
            "round" => Round(rustc_apfloat::Round::NearestTiesToAway),
            "roundeven" | "rint" | "nearbyint" => Round(rustc_apfloat::Round::NearestTiesToEven),
            "minimum" | "fminimum" => Extreme(Ordering::Less, OfNan::Propagated),
            "maximum" | "fmaximum" => Extreme(Ordering::Greater, OfNan::Propagated),
            "minimumnum" => Extreme(Ordering::Less, OfNan::Ignored),
            "maximumnum" => Extreme(Ordering::Greater, OfNan::Ignored),
            "minnum" | "fmin" => Extreme(Ordering::Less, OfNan::IgnoredIfQuiet),
            "maxnum" | "fmax" => Extreme(Ordering::Greater, OfNan::IgnoredIfQuiet),
            "ldexp" | "scalbn" => Scale,
            "fptrunc" | "fpext" => Convert,
            "sitofp" => FromInteger(Sign::Signed),
            "uitofp" => FromInteger(Sign::Unsigned),
            "fptosi" => ToInteger(Sign::Signed),
            "fptoui" => ToInteger(Sign::Unsigned),
            "fptosi.sat" => ToIntegerSaturating(Sign::Signed),
            "fptoui.sat" => ToIntegerSaturating(Sign::Unsigned),
            "pow" => Approximate(f64::powf, 2),
            "atan2" => Approximate(f64::atan2, 2),
            "hypot" => Approximate(f64::hypot, 2),
            "sin" => Approximate(|x, _| x.sin(), 1),
            "cos" => Approximate(|x, _| x.cos(), 1),
            "tan" => Approximate(|x, _| x.tan(), 1),
            "asin" => Approximate(|x, _| x.asin(), 1),
            "acos" => Approximate(|x, _| x.acos(), 1),
            "atan" => Approximate(|x, _| x.atan(), 1),
            "sinh" => Approximate(|x, _| x.sinh(), 1),
            "cosh" => Approximate(|x, _| x.cosh(), 1),
            "tanh" => Approximate(|x, _| x.tanh(), 1),
            "exp" => Approximate(|x, _| x.exp(), 1),
            "exp2" => Approximate(|x, _| x.exp2(), 1),
            "exp10" => Approximate(|x, _| 10f64.powf(x), 1),
            "expm1" => Approximate(|x, _| x.exp_m1(), 1),
            "log" => Approximate(|x, _| x.ln(), 1),
            "log2" => Approximate(|x, _| x.log2(), 1),
            "log10" => Approximate(|x, _| x.log10(), 1),
            "log1p" => Approximate(|x, _| x.ln_1p(), 1),
            "cbrt" => Approximate(|x, _| x.cbrt(), 1),
            _ => return None,
        })
    }

    pub fn comparison(predicate: &str) -> Option<FloatOp> {
        const PREDICATES: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
        PREDICATES.split(' ').position(|name| name == predicate).map(|outcomes| FloatOp::Compare(outcomes as u8))
    }

    pub fn arity(self) -> usize {
        use FloatOp::*;
        match self {
            Approximate(_, arity) => arity,
            Fused | MultiplyAdd => 3,
            CopySign | IsClass | Compare(_) | Add | Subtract | Multiply | Divide | Remainder | Extreme(..) | Scale => 2,
            _ => 1,
        }
    }

    /// How many of its operands are floats. They come first.
    pub fn float_operands(self) -> usize {
        match self {
            FloatOp::FromInteger(_) => 0,
            FloatOp::IsClass | FloatOp::Scale => 1,
            _ => self.arity(),
        }
    }

    /// Whether it works on the bits alone, so that it keeps the payload of a NaN and flushes nothing.
    pub fn is_bitwise(self) -> bool {
        matches!(self, FloatOp::Keep | FloatOp::Negate | FloatOp::Absolute | FloatOp::CopySign | FloatOp::IsClass)
    }

    /// These are computed in a `double`, which is too narrow for the wider formats.
    pub fn is_modelled_in(self, scalar: Scalar) -> bool {
        scalar.width() <= 64 || !matches!(self, FloatOp::SquareRoot | FloatOp::Approximate(..))
    }
}

fn result<F: Ieee>(value: F) -> Computed {
    if value.is_nan() { Computed::Nan } else { Computed::Bits(value.to_bits()) }
}

/// Every other format converts to this one exactly.
fn widened(format: Float, bits: u128) -> Quad {
    in_format!(format, F => F::from_bits(bits).convert(&mut false).value)
}

pub fn sign_bit(format: Float) -> u128 {
    1 << (format.bits() - 1)
}

/// The NaNs that arithmetic may give. It may pass on one that signals.
pub fn open_nan(format: Float, may_signal: bool) -> Open {
    let (quiet, digits) = in_format!(format, F => (F::qnan(None).to_bits(), F::PRECISION as u32));
    let mask = sign_bit(format) | ones(digits - 2 + u32::from(may_signal));
    Open { bits: quiet & !mask, mask, ..Open::FIXED }
}

/// Its bit in the mask of `llvm.is.fpclass`.
pub fn class(format: Float, bits: u128) -> u32 {
    fn class_of<F: Ieee>(value: F) -> u32 {
        if value.is_nan() {
            return if value.is_signaling() { 1 } else { 2 };
        }
        let sizes = [value.is_zero(), value.is_denormal(), value.is_normal()];
        let size = sizes.iter().position(|&holds| holds).unwrap_or(sizes.len());
        if value.is_negative() { 32 >> size } else { 64 << size }
    }
    in_format!(format, F => class_of(F::from_bits(bits)))
}

/// The classes that a float with open bits may be of.
pub fn classes(format: Float, float: Open) -> u32 {
    let (least, most) = (class(format, float.bits), class(format, float.most()));
    if float.mask & !sign_bit(format) == 0 || least & NAN != 0 { least | most } else { ones(10) as u32 }
}

/// `None` if one is a NaN.
pub fn order(format: Float, a: u128, b: u128) -> Option<Ordering> {
    in_format!(format, F => F::from_bits(a).partial_cmp(&F::from_bits(b)))
}

/// `None` if the operation does not go from the one type to the other.
pub fn evaluate(op: FloatOp, from: Scalar, to: Scalar, [a, b, c]: [u128; 3]) -> Option<Computed> {
    let format = match (op, from, to) {
        (FloatOp::FromInteger(Sign::Signed), Scalar::Integer(width), Scalar::Float(to)) => {
            return Some(in_format!(to, F => result(F::from_i128(signed(a, width)).value)));
        }
        (FloatOp::FromInteger(_), _, Scalar::Float(to)) => {
            return Some(in_format!(to, F => result(F::from_u128(a).value)));
        }
        (FloatOp::Convert, Scalar::Float(from), Scalar::Float(to)) => {
            return Some(in_format!(to, F => result::<F>(widened(from, a).convert(&mut false).value)));
        }
        (_, Scalar::Float(format), _) => format,
        _ => return None,
    };
    let of_double = |value: f64| if value.is_nan() { Computed::Nan } else { Computed::Bits(nearest(format, value)) };
    Some(match op {
        FloatOp::ToInteger(sign) => match to_integer(format, a, to.width(), sign) {
            (bits, true) => Computed::Bits(bits),
            _ => Computed::Poison("is given a number that does not fit"),
        },
        FloatOp::ToIntegerSaturating(sign) => Computed::Bits(to_integer(format, a, to.width(), sign).0),
        FloatOp::IsClass => Computed::Bits((class(format, a) & b as u32 != 0).into()),
        FloatOp::Compare(outcomes) => {
            let outcome = order(format, a, b).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
            Computed::Bits((outcomes & outcome != 0).into())
        }
        // A double has more than twice the digits of the narrower formats, so rounding twice does no harm.
        FloatOp::SquareRoot => of_double(as_double(format, a).sqrt()),
        FloatOp::Approximate(function, _) => of_double(function(as_double(format, a), as_double(format, b))),
        _ => in_format!(format, F => arithmetic::<F>(op, [a, b, c])?),
    })
}

fn arithmetic<F: Ieee>(op: FloatOp, operands: [u128; 3]) -> Option<Computed> {
    let [a, b, c] = operands.map(F::from_bits);
    Some(result(match op {
        FloatOp::Add => (a + b).value,
        FloatOp::Subtract => (a - b).value,
        FloatOp::Multiply => (a * b).value,
        FloatOp::Divide => (a / b).value,
        FloatOp::Remainder => a.c_fmod(b).value,
        FloatOp::Fused => a.mul_add(b, c).value,
        FloatOp::MultiplyAdd => ((a * b).value + c).value,
        FloatOp::Round(direction) => a.round_to_integral(direction).value,
        FloatOp::Scale => a.scalbn((operands[1] as i32).clamp(-40_000, 40_000)),
        FloatOp::Extreme(_, of_nan) if of_nan != OfNan::Propagated && a.is_nan() => b,
        FloatOp::Extreme(_, of_nan) if of_nan != OfNan::Propagated && b.is_nan() => a,
        FloatOp::Extreme(Ordering::Less, _) => a.minimum(b),
        FloatOp::Extreme(..) => a.maximum(b),
        _ => return None,
    }))
}

/// The nearest integer of that width, and whether the float fits.
fn to_integer(format: Float, bits: u128, width: u32, sign: Sign) -> (u128, bool) {
    let whole = widened(format, bits).round_to_integral(Round::TowardZero).value;
    let converted = if sign == Sign::Signed {
        let limit = i128::MAX >> (128 - width);
        let wide = whole.to_i128(128);
        let clamped = wide.value.clamp(-limit - 1, limit);
        if clamped == wide.value { wide.status } else { Status::INVALID_OP }.and(clamped as u128)
    } else {
        whole.to_u128(width as usize)
    };
    (truncate(converted.value, width), !converted.status.contains(Status::INVALID_OP))
}

pub fn as_double(format: Float, bits: u128) -> f64 {
    let double: Double = in_format!(format, F => F::from_bits(bits).convert(&mut false).value);
    f64::from_bits(double.to_bits() as u64)
}

pub fn nearest(format: Float, value: f64) -> u128 {
    in_format!(format, F => {
        let nearest: F = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
        nearest.to_bits()
    })
}

/// With the fewest digits that identify it. A NaN shows its bits, unless it is the usual one.
pub fn show(format: Float, bits: u128) -> String {
    match format {
        _ if bits == open_nan(format, false).bits => "NaN".to_owned(),
        _ if class(format, bits) & NAN != 0 => format!("NaN ({bits:#X})"),
        Float::Double => format!("{:?}", as_double(format, bits)),
        Float::Half | Float::Brain | Float::Single => format!("{:?}", as_double(format, bits) as f32),
        _ => in_format!(format, F => F::from_bits(bits).to_string()),
    }
}
