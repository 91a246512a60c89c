//! The steps that compute a value from their operands alone.

use num_bigint::{BigInt, BigUint};
use smallvec::{SmallVec, smallvec};

use super::addresses::element_pointer;
use super::scalars::{apply, spoilt};
use crate::prove::interpreter::arithmetic::integer::IntegerOp;
use crate::prove::interpreter::arithmetic::{Flags, wide, x86};
use crate::prove::interpreter::code::{Lanewise, Pure};
use crate::prove::interpreter::machine::Machine;
use crate::prove::interpreter::shape::Shape;
use crate::prove::interpreter::stop::Flow;
use crate::prove::interpreter::value::{Lane, Open, Scalar, Value, ones};
use crate::syntax::Type;

pub fn compute(machine: &mut Machine, pure: &Pure, operands: &[&[Lane]]) -> Flow<Value> {
    let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
    machine.spend(count as u64 / 2)?;
    Ok(match (pure, operands) {
        (Pure::Lanewise(step), _) => lanewise(machine, step, operands)?,
        (Pure::Both([first, second]), _) => {
            let mut both = lanewise(machine, first, operands)?;
            both.extend(lanewise(machine, second, operands)?);
            both
        }
        (Pure::Reduce(step), _) => {
            let mut lanes = operands.iter().copied().flatten().copied();
            let first = lanes.next().ok_or(machine.cannot_run())?;
            smallvec![lanes.try_fold(first, |so_far, lane| apply(machine, step, [so_far, lane, Lane::Bits(0)]))?]
        }
        (&Pure::Wide { op, ref flags, width, to }, _) => on_wide(machine, op, flags, [width, to], operands)?,
        (&Pure::X86 { op, width, to, count }, [first, second]) => {
            let mut known = |&lane: &Lane| if let Lane::Bits(bits) = machine.settle(lane) { Some(bits) } else { None };
            let [first, second] = [first, second].map(|lanes| lanes.iter().map(&mut known).collect::<Vec<_>>());
            let lanes = (0..count).map(|lane| x86::evaluate(op, width, to, [&first, &second], lane));
            lanes.map(|bits| bits.map_or(Lane::Unknown(None), Lane::Bits)).collect()
        }
        (Pure::ElementPointer(step), _) => {
            let element = |lane| {
                let lanes: SmallVec<[Lane; 4]> = operands.iter().map(|operand| at_lane(operand, lane)).collect();
                spoilt(machine, &lanes).unwrap_or_else(|| element_pointer(machine, step, lanes[0], &lanes[1..]))
            };
            (0..count).map(element).collect()
        }
        (Pure::Bitcast([from, to]), [value]) => bitcast(machine, from, to, value),
        (Pure::Select, [condition, yes, no]) if yes.len() == no.len() => select(machine, condition, yes, no),
        (Pure::Freeze(shape), [value]) => {
            value.iter().zip(shape.scalars()).map(|(&lane, scalar)| freeze(machine, lane, scalar)).collect()
        }
        (Pure::Rearrange(sources), _) => {
            let all: SmallVec<[Lane; 8]> = operands.iter().copied().flatten().copied().collect();
            sources
                .iter()
                .map(|source| source.and_then(|at| all.get(at).copied()).unwrap_or(Lane::Poison(None)))
                .collect()
        }
        (Pure::ExtractElement, [vector, [index]]) => {
            smallvec![position(machine, *index, vector.len()).map_or_else(|spoilt| spoilt, |at| vector[at])]
        }
        (Pure::InsertElement, [vector, element, [index]]) => match position(machine, *index, vector.len()) {
            Ok(at) => [&vector[..at], element, &vector[at + 1..]].concat().into(),
            Err(spoilt) => smallvec![spoilt; vector.len()],
        },
        (&Pure::ActiveLanes(count), [[Lane::Bits(base)], [Lane::Bits(limit @ 1..)]]) => {
            (0..count as u128).map(|lane| Lane::Bits((base.saturating_add(lane) < *limit).into())).collect()
        }
        (&Pure::Estimate { width, .. }, _) if machine.is_source() => smallvec![Lane::any(width)],
        (&Pure::Estimate { fallback, .. }, _) => smallvec![Lane::Bits(fallback)],
        _ => return Err(machine.cannot_run()),
    })
}

/// A scalar operand stands for itself in every lane.
fn at_lane(value: &[Lane], lane: usize) -> Lane {
    value.get(lane).or(value.first()).copied().unwrap_or(Lane::Unknown(None))
}

pub fn lanewise(machine: &mut Machine, step: &Lanewise, operands: &[&[Lane]]) -> Flow<Value> {
    let mut result = Value::new();
    for lane in 0..operands.first().map_or(0, |first| first.len()) {
        let lanes = [0, 1, 2].map(|index| operands.get(index).map_or(Lane::Bits(0), |it| at_lane(it, lane)));
        result.push(apply(machine, step, lanes)?);
    }
    Ok(result)
}

fn select(machine: &mut Machine, conditions: &[Lane], yes: &[Lane], no: &[Lane]) -> Value {
    let decide = |&condition: &Lane| match machine.settle(condition) {
        Lane::Open(open) if !open.is_undef && machine.is_source() => {
            machine.record.has_guessed = true;
            Lane::Bits(machine.choose(2).into())
        }
        settled => settled,
    };
    let conditions: Value = conditions.iter().map(decide).collect();
    let choose = |(lane, (&yes, &no)): (usize, (&Lane, &Lane))| match (
        at_lane(&conditions, lane),
        yes.as_open(),
        no.as_open(),
    ) {
        (Lane::Bits(1), ..) => yes,
        (Lane::Bits(_), ..) => no,
        (Lane::Open(_), ..) if yes == no => yes,
        (Lane::Open(open), Some(yes), Some(no)) if machine.is_source() => {
            open.and(yes).and(no).with(yes.bits, yes.mask | no.mask | (yes.bits ^ no.bits))
        }
        (Lane::Open(open), ..) => Lane::Unknown(open.read),
        (spoilt, ..) => spoilt,
    };
    yes.iter().zip(no).enumerate().map(choose).collect()
}

fn freeze(machine: &mut Machine, lane: Lane, scalar: Scalar) -> Lane {
    let Open { bits, mask, .. } = match lane {
        Lane::Open(open) if open.is_undef => open,
        Lane::Poison(_) => Open { mask: ones(scalar.width()), ..Open::FIXED },
        Lane::Unknown(_) => return Lane::any(scalar.width()),
        _ => return lane,
    };
    if !machine.is_source() {
        return Lane::Bits(bits | (machine.pick(scalar.width()) & mask));
    }
    // A few bits are tried one by one, which keeps the uses of the result in step.
    match u32::try_from(mask) {
        Ok(most @ ..=255) if machine.may_list(most + 1) => {
            Lane::Bits(bits | (u128::from(machine.choose(most + 1)) & mask))
        }
        _ => Open::FIXED.with(bits, mask),
    }
}

/// An index into a vector, or else what the result is.
fn position(machine: &mut Machine, index: Lane, length: usize) -> Result<usize, Lane> {
    match machine.settle(index) {
        Lane::Bits(index) if index < length as u128 => Ok(index as usize),
        Lane::Bits(_) => Err(machine.poison("has an index beyond its vector")),
        poison @ Lane::Poison(_) => Err(poison),
        other => Err(Lane::Unknown(other.uninitialized_read())),
    }
}

/// The lanes of a wide integer are poison together.
pub fn spread_poison(shape: &Shape, value: &mut Value) {
    if shape.is_wide()
        && let Some(&spoilt) = value.iter().find(|lane| matches!(lane, Lane::Poison(_) | Lane::Unknown(_)))
    {
        value.fill(spoilt);
    }
}

pub fn bitcast(machine: &mut Machine, from: &Shape, to: &Shape, value: &[Lane]) -> Value {
    if from.scalars().map(Scalar::width).eq(to.scalars().map(Scalar::width)) && from.is_wide() == to.is_wide() {
        let is_float = matches!(to.scalar(), Some(Scalar::Float(_)));
        if !(is_float && value.iter().any(|lane| matches!(lane, Lane::Address(_)))) {
            return value.into();
        }
    }
    // For each lane, its lowest bit in the whole, and its width.
    let is_big_endian = machine.world.program.is_big_endian;
    let fields = |shape: &Shape| -> Vec<(u32, u32)> {
        let is_reversed = is_big_endian && matches!(shape.ty, Type::Vector { .. });
        let (count, stride) = (shape.parts.len(), shape.scalars().next().map_or(0, Scalar::width));
        let low = |lane| stride * if is_reversed { count - 1 - lane } else { lane } as u32;
        shape.scalars().enumerate().map(|(lane, scalar)| (low(lane), scalar.width())).collect()
    };
    let sources = fields(from);
    let lane = |(low, width): (u32, u32)| {
        let overlapping =
            sources.iter().zip(value).filter(|&(&(start, size), _)| start < low + width && low < start + size);
        let lanes: Value = overlapping.clone().map(|(_, &lane)| lane).collect();
        if let Some(spoilt) = spoilt(machine, &lanes) {
            return spoilt;
        }
        let has_fixed = lanes.iter().any(|lane| !matches!(lane, Lane::Bits(_)) && !lane.is_undef());
        let mut whole = Open::FIXED;
        for (&(start, size), &lane) in overlapping {
            let lane = if has_fixed { machine.settle(lane) } else { lane };
            let part = machine.as_open(lane, size).unwrap_or(Open::FIXED);
            let placed =
                |bits: u128| if start < low { bits >> (low - start) } else { bits << (start - low) } & ones(width);
            whole =
                Open { bits: whole.bits | placed(part.bits), mask: whole.mask | placed(part.mask), ..whole.and(part) };
        }
        whole.with(whole.bits, whole.mask)
    };
    let mut result = fields(to).into_iter().map(lane).collect();
    spread_poison(to, &mut result);
    result
}

fn on_wide(
    machine: &mut Machine,
    op: IntegerOp,
    flags: &Flags,
    [width, to]: [u32; 2],
    operands: &[&[Lane]],
) -> Flow<Value> {
    machine.spend(8)?;
    let (count, lanes) = (to.div_ceil(128) as usize, operands.concat());
    let is_division = matches!(op, IntegerOp::Divide(_) | IntegerOp::Remainder(_));
    if is_division && lanes.iter().any(|lane| !matches!(lane, Lane::Bits(_))) {
        return Err(machine.cannot_run());
    }
    if let Some(spoilt) = spoilt(machine, &lanes) {
        return Ok(smallvec![spoilt; count]);
    }
    // The least and the greatest value of each operand.
    let (mut reason, mut bounds) = (Open::FIXED, [[BigUint::ZERO, BigUint::ZERO], [BigUint::ZERO, BigUint::ZERO]]);
    for (operand, bounds) in operands.iter().zip(&mut bounds) {
        let number = |&lane: &Lane| {
            let settled = machine.settle(lane);
            machine.as_open(settled, width.min(128)).unwrap_or(Open::FIXED)
        };
        let pieces: Vec<Open> = operand.iter().map(number).collect();
        reason = pieces.iter().fold(reason, |reason, &piece| reason.and(piece));
        *bounds = [wide::joined(pieces.iter().map(|it| it.bits)), wide::joined(pieces.iter().map(|it| it.most()))];
    }
    let [[a, most_a], [b, most_b]] = &bounds;
    let evaluate = |a, b| wide::evaluate(op, flags, width, to, [a, b]).ok_or(machine.cannot_run());
    let (least, most) = (evaluate(a, b)?, evaluate(most_a, most_b)?);
    // These make each bit of the result grow with the bits of the operands.
    let is_monotone = match op {
        IntegerOp::And | IntegerOp::Or | IntegerOp::Resize(_) => !flags.nsw,
        IntegerOp::ShiftLeft | IntegerOp::ShiftRight(_) => b == most_b && !flags.nsw,
        _ => false,
    };
    let pieces = |least: &BigInt, most: &BigInt| {
        wide::split(least, to)
            .zip(wide::split(most, to))
            .map(|(least, most)| reason.with(least, least ^ most))
            .collect()
    };
    Ok(match (least, most) {
        (Ok(least), Ok(most)) if is_monotone || (a, b) == (most_a, most_b) => pieces(&least, &most),
        (Err(failure), _) if (a, b) == (most_a, most_b) => smallvec![machine.lane_of(failure)?; count],
        _ => smallvec![Lane::Unknown(reason.read); count],
    })
}
