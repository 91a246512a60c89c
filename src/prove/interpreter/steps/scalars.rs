//! An operation on one lane of each operand.

use super::{addresses, floats};
use crate::prove::interpreter::arithmetic::float::FloatOp;
use crate::prove::interpreter::arithmetic::integer::{IntegerOp, Sign, evaluate};
use crate::prove::interpreter::arithmetic::open::{evaluate_open, is_tight};
use crate::prove::interpreter::code::{Lanewise, Op};
use crate::prove::interpreter::machine::Machine;
use crate::prove::interpreter::stop::Flow;
use crate::prove::interpreter::value::{Lane, Open, Scalar, ones};

/// The lanes that the operation does not take are zero.
pub fn apply(machine: &mut Machine, step: &Lanewise, lanes: [Lane; 3]) -> Flow<Lane> {
    if let Op::Integer(IntegerOp::Compare(_)) | Op::Float(FloatOp::Compare(_)) = step.op {
        machine.note_comparison(step.from, [lanes[0], lanes[1]]);
    }
    // A search should try a negative number here.
    if let (Op::Integer(IntegerOp::Resize(Sign::Signed)), [_]) = (step.op, &machine.promises.calls[..]) {
        machine.note_comparison(step.from, [lanes[0], lanes[1]]);
    }
    if let (Op::Integer(IntegerOp::Resize(_)), Scalar::Pointer { .. }) = (step.op, step.from) {
        machine.record.exposes_argument |= match lanes[0] {
            Lane::Address(pointer) => !machine.promises.let_store(pointer, None),
            bare => machine.bare_arguments.iter().any(|&(argument, _)| argument == bare),
        };
    }
    match (step.op, lanes) {
        (Op::Integer(op), [Lane::Bits(a), Lane::Bits(b), Lane::Bits(c)]) => {
            return machine.lane_of(evaluate(op, &step.flags, step.from.width(), step.to.width(), [a, b, c]));
        }
        (Op::Integer(IntegerOp::Divide(sign) | IntegerOp::Remainder(sign)), [dividend, divisor, _]) => {
            check_division(machine, sign, step.from.width(), dividend, divisor)?;
        }
        _ => {}
    }
    match (spoilt(machine, &lanes), step.op) {
        (Some(lane), _) => Ok(lane),
        (None, Op::Integer(op)) => integer(machine, step, op, lanes),
        (None, Op::Float(op)) => {
            let settled = lanes.map(|lane| machine.settle(lane));
            let operands = numbers(machine, settled, step.from.width());
            floats::apply(machine, step, op, operands)
        }
    }
}

/// What an operation gives if one of these is poison, or may be.
pub fn spoilt(machine: &Machine, lanes: &[Lane]) -> Option<Lane> {
    match lanes.iter().find(|lane| lane.is_poison()) {
        Some(Lane::Poison(None)) => Some(machine.poison("has an operand that is poison")),
        Some(&poison) => Some(poison),
        None => lanes.iter().copied().find(|lane| matches!(lane, Lane::Unknown(_))),
    }
}

fn numbers(machine: &mut Machine, lanes: [Lane; 3], width: u32) -> [Open; 3] {
    lanes.map(|lane| machine.as_open(lane, width).unwrap_or(Open { mask: ones(width), ..Open::FIXED }))
}

/// A division can be undefined although an operand is poison or open.
fn check_division(machine: &mut Machine, sign: Sign, width: u32, dividend: Lane, divisor: Lane) -> Flow<()> {
    let number = match machine.as_open(divisor, width) {
        Some(Open { bits: 0, mask: 0, .. }) => return Err(machine.undefined("divides by zero")),
        Some(number @ Open { bits: 1.., .. }) => number,
        _ => return Err(machine.misuse(divisor, ["divides by poison", "divides by `undef`"])),
    };
    let may_be_least = machine.as_open(dividend, width).is_none_or(|it| it.bits & ones(width) >> 1 == 0);
    machine.doubt_if(sign == Sign::Signed && number.most() == ones(width) && may_be_least, "may overflow")
}

fn integer(machine: &mut Machine, step: &Lanewise, op: IntegerOp, lanes: [Lane; 3]) -> Flow<Lane> {
    if let Some(lane) = addresses::arithmetic(machine, step, op, [lanes[0], lanes[1]]) {
        return Ok(lane);
    }
    let (width, to) = (step.from.width(), step.to.width());
    let operands = numbers(machine, lanes, width);
    if operands.iter().all(|operand| operand.mask == 0) {
        return machine.lane_of(evaluate(op, &step.flags, width, to, operands.map(|operand| operand.bits)));
    }
    let result = evaluate_open(op, &step.flags, width, to, operands);
    // What a target takes for `undef` must be able to have each of its values.
    let is_exact = is_tight(op, width, operands)
        && operands.iter().all(|operand| operand.mask == 0 || operand.is_undef)
        && !matches!(result, Lane::Unknown(_));
    if machine.is_source() || is_exact || !lanes.iter().any(|lane| lane.is_undef()) {
        return Ok(result);
    }
    let settled = lanes.map(|lane| machine.settle(lane));
    integer(machine, step, op, settled)
}
