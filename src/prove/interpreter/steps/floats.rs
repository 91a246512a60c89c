//! An operation on floats, with all that the language leaves open in it.

use crate::prove::interpreter::arithmetic::float::{
    self, FloatOp, INFINITE, NAN, OfNan, SIGNALING, SUBNORMAL, ZERO, as_double, class, classes, open_nan, sign_bit,
};
use crate::prove::interpreter::arithmetic::{Computed, Denormals, Flags};
use crate::prove::interpreter::code::Lanewise;
use crate::prove::interpreter::machine::Machine;
use crate::prove::interpreter::stop::Flow;
use crate::prove::interpreter::value::{Lane, Open, Scalar, ones, signed};
use crate::syntax::Float;

/// The operands of a target are not `undef`.
pub fn apply(machine: &mut Machine, step: &Lanewise, op: FloatOp, mut operands: [Open; 3]) -> Flow<Lane> {
    let (flags, reason) = (&step.flags, operands[0].and(operands[1]).and(operands[2]));
    let may_be_poison = flags.nnan || flags.ninf || flags.nneg || matches!(op, FloatOp::ToInteger(_));
    let anything = if may_be_poison { Lane::Unknown(reason.read) } else { reason.with(0, ones(step.to.width())) };
    let mut operand_classes = 0;
    if let Scalar::Float(format) = step.from {
        for operand in &mut operands[..op.float_operands()] {
            let classes = classes(format, *operand);
            if let Some(spoilt) = broken_flag(machine, flags, classes, reason) {
                return Ok(spoilt);
            }
            operand_classes |= classes;
            if operand.mask == 0 {
                let Some(bits) = as_used(machine, op, flags, format, operand.bits) else { return Ok(anything) };
                operand.bits = bits;
            } else if classes & !NAN == 0 && !op.is_bitwise() {
                operand.mask = 0;
            }
        }
    } else if flags.nneg && operands[0].mask == 0 && signed(operands[0].bits, step.from.width()) < 0 {
        return Ok(machine.poison("breaks its `nneg`"));
    }
    let is_rounded =
        !matches!(op, FloatOp::Compare(_) | FloatOp::IsClass | FloatOp::Negate | FloatOp::Absolute | FloatOp::CopySign);
    let result = match step.from {
        _ if flags.is_inexact && is_rounded && machine.is_source() => return Ok(anything),
        Scalar::Float(format) if op.is_bitwise() => bitwise(op, format, operands),
        _ if operands.iter().any(|operand| operand.mask != 0) => return Ok(anything),
        _ => match (compute(machine, step, op, operands.map(|it| it.bits), operand_classes)?, step.to) {
            (None, _) => return Ok(anything),
            (Some(Computed::Nan), Scalar::Float(format)) => nan(machine, format, operand_classes & SIGNALING != 0),
            (Some(Computed::Bits(bits)), _) => Open { bits, ..Open::FIXED },
            (Some(other), _) => return machine.lane_of(other),
        },
    };
    let Scalar::Float(format) = step.to else { return Ok(reason.with(result.bits, result.mask)) };
    if *flags == Flags::default() {
        return Ok(reason.with(result.bits, result.mask));
    }
    let classes = classes(format, result);
    if let Some(spoilt) = broken_flag(machine, flags, classes, reason) {
        return Ok(spoilt);
    }
    let mut bits = result.bits;
    if result.mask == 0 && classes & SUBNORMAL != 0 && !op.is_bitwise() && flags.denormal_results != Denormals::Kept {
        let Some(zero) = flushed(flags.denormal_results, format, bits) else { return Ok(anything) };
        bits = if machine.choose(2) == 1 { zero } else { bits };
    }
    if flags.nsz && machine.is_source() && result.mask == 0 && class(format, bits) & ZERO != 0 && machine.choose(2) == 1
    {
        bits ^= sign_bit(format);
    }
    Ok(reason.with(bits, result.mask))
}

/// What `nnan` and `ninf` make of an operation that has an operand or a result of one of these classes.
fn broken_flag(machine: &Machine, flags: &Flags, classes: u32, reason: Open) -> Option<Lane> {
    let forbidden = if flags.nnan { NAN } else { 0 } | if flags.ninf { INFINITE } else { 0 };
    match classes & forbidden {
        0 => None,
        broken if broken != classes => Some(Lane::Unknown(reason.read)),
        broken => Some(machine.poison(if broken & NAN != 0 { "breaks its `nnan`" } else { "breaks its `ninf`" })),
    }
}

/// An operand under `nsz` and the function's treatment of subnormals. `None` if it is open.
fn as_used(machine: &mut Machine, op: FloatOp, flags: &Flags, format: Float, bits: u128) -> Option<u128> {
    // The sign of a zero operand of any other operation shows only in a zero result, which a source leaves open.
    let shows_sign = matches!(op, FloatOp::Divide | FloatOp::CopySign | FloatOp::Approximate(..) | FloatOp::IsClass);
    if flags.nsz && class(format, bits) & ZERO != 0 && (shows_sign || !machine.is_source()) {
        return Some(if machine.choose(2) == 1 { bits ^ sign_bit(format) } else { bits });
    }
    if flags.denormal_operands == Denormals::Kept || op.is_bitwise() || class(format, bits) & SUBNORMAL == 0 {
        return Some(bits);
    }
    // LLVM may fold the operation away, and so skip the flush.
    let zero = flushed(flags.denormal_operands, format, bits).filter(|_| !matches!(op, FloatOp::Extreme(..)))?;
    Some(if machine.is_source() && machine.choose(2) == 1 { bits } else { zero })
}

fn flushed(mode: Denormals, format: Float, bits: u128) -> Option<u128> {
    match mode {
        Denormals::Kept => Some(bits),
        Denormals::SignedZero => Some(bits & sign_bit(format)),
        Denormals::PositiveZero => Some(0),
        Denormals::Dynamic => None,
    }
}

fn bitwise(op: FloatOp, format: Float, [a, b, _]: [Open; 3]) -> Open {
    let sign = sign_bit(format);
    let (bits, mask) = match op {
        FloatOp::Negate => ((a.bits ^ sign) & !a.mask, a.mask),
        FloatOp::Absolute => (a.bits & !sign, a.mask & !sign),
        FloatOp::CopySign => (a.bits & !sign | b.bits & sign, a.mask & !sign | b.mask & sign),
        FloatOp::IsClass => match (classes(format, a), b.bits as u32) {
            (classes, wanted) if classes & wanted == 0 => (0, 0),
            (classes, wanted) if classes & wanted == classes => (1, 0),
            _ => (0, 1),
        },
        _ => (a.bits, a.mask),
    };
    Open { bits, mask, ..Open::FIXED }
}

/// `None` if the result is open.
fn compute(
    machine: &mut Machine,
    step: &Lanewise,
    op: FloatOp,
    operands: [u128; 3],
    classes: u32,
) -> Flow<Option<Computed>> {
    let cannot_run = machine.cannot_run();
    let evaluate = |op| float::evaluate(op, step.from, step.to, operands).ok_or(cannot_run);
    let (usual, [a, b, _]) = (evaluate(op)?, operands);
    let other = match (op, usual, step.from) {
        (FloatOp::MultiplyAdd, ..) => evaluate(FloatOp::Fused)?,
        (FloatOp::Extreme(_, OfNan::IgnoredIfQuiet), ..) if classes & SIGNALING != 0 && !machine.is_source() => {
            return Ok(None);
        }
        (FloatOp::Extreme(_, OfNan::IgnoredIfQuiet), ..) if classes & SIGNALING != 0 => Computed::Nan,
        (FloatOp::Extreme(_, OfNan::IgnoredIfQuiet), Computed::Bits(bits), _)
            if classes == ZERO && machine.is_source() =>
        {
            Computed::Bits(a ^ b ^ bits)
        }
        (FloatOp::Approximate(..), Computed::Bits(bits), Scalar::Float(format)) if machine.is_source() => {
            let is_small_and_whole =
                |bits| as_double(format, bits).fract() == 0.0 && as_double(format, bits).abs() < 1e6;
            return Ok(match () {
                () if [a, b, bits].into_iter().all(is_small_and_whole) => Some(usual),
                // LLVM rewrites `pow` in ways that lose several digits.
                () if !machine.is_whole() => None,
                () if class(format, bits) & (ZERO | INFINITE) != 0 => Some(usual),
                // The library that a program is linked with is taken to be within one unit in the last place.
                () => Some(Computed::Bits([bits, bits - 1, bits + 1][machine.choose(3) as usize])),
            });
        }
        _ => usual,
    };
    Ok(Some(if other != usual && machine.choose(2) == 1 { other } else { usual }))
}

fn nan(machine: &mut Machine, format: Float, may_signal: bool) -> Open {
    if machine.is_source() {
        return open_nan(format, may_signal);
    }
    let sign = if machine.choose(2) == 1 { sign_bit(format) } else { 0 };
    Open { bits: open_nan(format, false).bits | sign, ..Open::FIXED }
}
