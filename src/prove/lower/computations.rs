//! The instructions that compute a value and touch no memory, and the constant expressions that mirror them.

use super::builder::{Builder, Lanes, lane_of, only};
use super::{calls, constants, floats, metadata, types};
use crate::prove::code::{Bitwise, Comparison, Flags, Operand, Operation, ScalarType};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::terms::{Arithmetic, Sign, signed};
use crate::syntax::{Details, Instruction, Opcode, Type, is_cast};

pub fn is_computation(keyword: &str) -> bool {
    use Opcode::*;
    matches!(Opcode::of(keyword), Commutative | Binary | Division | Compare | Pure)
}

pub fn flags(instruction: &Instruction) -> Flags {
    instruction.flags.iter().filter_map(|flag| Flags::from_name(&flag.name.to_uppercase())).collect()
}

/// `result` is the type with which the result is used, if it is.
pub fn lower<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction<'m>,
    result: Option<&Type<'m>>,
) -> Outcome<Lanes> {
    let attached = metadata::of(builder, instruction)?;
    if attached.result.is_constrained() {
        return Err(Problem::refused("such metadata on this instruction"));
    }
    let operands = constants::operands(builder, &instruction.operands)?;
    let keyword = instruction.keyword.text;
    let is_on_floats = keyword.starts_with('f') && keyword != "freeze" || keyword.ends_with("tofp");
    let converts_to = match &instruction.details {
        Details::Type(to) if is_cast(keyword) => Some(to),
        _ => None,
    };
    let has_handles =
        instruction.operands.iter().map(|each| &each.ty).chain(converts_to).any(|ty| !builder.is_modelled(ty));
    let lanes = match (keyword, &operands[..]) {
        ("freeze", [value]) => {
            Some(value.iter().map(|lane| builder.emit().apply(Operation::Freeze, std::slice::from_ref(lane))).collect())
        }
        ("select", [condition, then, _]) if builder.code.type_of(&condition[0]) != ScalarType::Handle => {
            let select = |lane| builder.emit().compute_like(&then[lane], Operation::Select, &lane_of(&operands, lane));
            let selected = (0..then.len()).map(select).collect();
            Some(floats::under_flags(builder, instruction, &instruction.operands[1].ty, selected)?)
        }
        _ if has_handles || instruction.has_flag("inrange") => None,
        _ if is_on_floats => Some(floats::instruction(builder, instruction, &operands, &attached.claims)?),
        ("getelementptr", _) => address(builder, instruction, &operands),
        (_, [value]) if let Some(to) = converts_to => cast(builder, instruction, value, to),
        ("extractvalue" | "insertvalue" | "extractelement" | "insertelement" | "shufflevector", _) => {
            Some(rearrange(builder, instruction, &operands).ok_or(Problem::Invalid)?)
        }
        (_, [first, _]) => {
            let (operation, is_swapped) = on_integers(instruction).ok_or(Problem::Syntax)?;
            let lane = |lane| {
                let mut operands = lane_of(&operands, lane);
                operands.rotate_left(is_swapped.into());
                match operation {
                    Operation::Compare(..) => builder.emit().test(operation.clone(), &operands),
                    _ => builder.emit().apply(operation.clone(), &operands),
                }
            };
            Some((0..first.len()).map(lane).collect())
        }
        _ => None,
    };
    match lanes {
        Some(lanes) => Ok(lanes),
        // It may be undefined, so the target may not add it.
        None if matches!(keyword, "udiv" | "sdiv" | "urem" | "srem") => {
            Ok(calls::unmodelled(builder, instruction, result, false)?.0)
        }
        None => {
            let key = calls::instruction_key(builder, instruction)? + &attached.claims.others.concat();
            let lanes = result.map_or(Vec::new(), |ty| builder.lanes(ty));
            Ok(builder.opaque(&key, &operands.concat(), &lanes, false))
        }
    }
}

/// The sign that a name such as `udiv` or `slt` starts with, and the rest of it.
pub fn split_sign(name: &str) -> Option<(Sign, &str)> {
    let unsigned = name.strip_prefix('u').map(|rest| (Sign::Unsigned, rest));
    unsigned.or_else(|| Some((Sign::Signed, name.strip_prefix('s')?)))
}

pub fn arithmetic(name: &str) -> Option<Arithmetic> {
    match name {
        "add" => Some(Arithmetic::Add),
        "sub" => Some(Arithmetic::Subtract),
        "mul" => Some(Arithmetic::Multiply),
        _ => None,
    }
}

pub fn binary(keyword: &str, flags: Flags) -> Option<Operation> {
    Some(match (keyword, split_sign(keyword)) {
        ("and", _) => Operation::Bitwise(Bitwise::And, flags),
        ("or", _) => Operation::Bitwise(Bitwise::Or, flags),
        ("xor", _) => Operation::Bitwise(Bitwise::Xor, flags),
        ("shl", _) => Operation::ShiftLeft(flags),
        ("lshr", _) => Operation::ShiftRight(Sign::Unsigned, flags),
        ("ashr", _) => Operation::ShiftRight(Sign::Signed, flags),
        (_, Some((sign, "div"))) => Operation::Divide(sign, flags),
        (_, Some((sign, "rem"))) => Operation::Remainder(sign),
        _ => Operation::Arithmetic(arithmetic(keyword)?, flags),
    })
}

/// The operation, and whether it takes the operands in the other order.
fn on_integers(instruction: &Instruction) -> Option<(Operation, bool)> {
    let Details::Predicate(predicate) = &instruction.details else {
        return Some((binary(instruction.keyword.text, flags(instruction))?, false));
    };
    let (comparison, is_swapped) = match (predicate.text, split_sign(predicate.text)) {
        ("eq", _) => (Comparison::Equal, false),
        ("ne", _) => (Comparison::Unequal, false),
        (_, Some((sign, order @ ("lt" | "gt")))) => (Comparison::Less(sign), order == "gt"),
        (_, Some((sign, order @ ("le" | "ge")))) => (Comparison::AtMost(sign), order == "ge"),
        _ => return None,
    };
    Some((Operation::Compare(comparison, flags(instruction)), is_swapped))
}

fn cast<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction,
    value: &[Operand],
    to: &Type<'m>,
) -> Option<Lanes> {
    let types = builder.lanes(to);
    let operation = match instruction.keyword.text {
        "bitcast" => return bitcast(builder, value, &types),
        "trunc" | "zext" => Operation::Resize(Sign::Unsigned, flags(instruction)),
        "sext" => Operation::Resize(Sign::Signed, flags(instruction)),
        "ptrtoint" => Operation::Address { exposes: true },
        "ptrtoaddr" => Operation::Address { exposes: false },
        "inttoptr" => Operation::FromAddress,
        _ => return None,
    };
    Some(
        value
            .iter()
            .zip(types)
            .map(|(lane, ty)| builder.emit().compute(ty, operation.clone(), std::slice::from_ref(lane)))
            .collect(),
    )
}

/// A lane of the result is poison if any bit of it comes from one that is.
pub fn bitcast(builder: &mut Builder, value: &[Operand], types: &[ScalarType]) -> Option<Lanes> {
    let (from, to) = (builder.code.type_of(value.first()?), *types.first()?);
    if from == to {
        return Some(value.to_vec());
    }
    let (ScalarType::Bits(from), ScalarType::Bits(to)) = (from, to) else { return None };
    let is_big_endian = builder.code.is_big_endian;
    let low_first = |mut lanes: Lanes| {
        if is_big_endian {
            lanes.reverse();
        }
        lanes
    };
    let value = low_first(value.to_vec());
    let lane = |index: u32| {
        let (start, end) = (index * to, (index + 1) * to);
        let part = |source: u32| {
            let (first, last) = (start.max(source * from), end.min((source + 1) * from));
            let whole = std::slice::from_ref(&value[source as usize]);
            if last - first == from {
                whole[0].clone()
            } else {
                builder.emit().compute(ScalarType::Bits(last - first), Operation::Slice(first - source * from), whole)
            }
        };
        let parts: Lanes = (start / from..end.div_ceil(from)).map(part).collect();
        only(parts.clone()).unwrap_or_else(|_| builder.emit().compute(ScalarType::Bits(to), Operation::Join, &parts))
    };
    Some(low_first((0..types.len() as u32).map(lane).collect()))
}

fn address<'m>(builder: &mut Builder<'_, 'm>, instruction: &Instruction<'m>, operands: &[Lanes]) -> Option<Lanes> {
    let Details::Type(ty) = &instruction.details else { return None };
    let count = operands.iter().map(Vec::len).max()?;
    (0..count).map(|lane| advance(builder, ty, flags(instruction), &lane_of(operands, lane))).collect()
}

fn advance<'m>(builder: &mut Builder<'_, 'm>, ty: &Type<'m>, flags: Flags, scalars: &[Operand]) -> Option<Operand> {
    let (layout, width) = (builder.subject.layout, builder.code.pointer_bits);
    let (mut operands, mut strides, mut indexed) = (vec![scalars[0].clone()], Vec::new(), ty);
    for (position, index) in scalars[1..].iter().enumerate() {
        let (index, stride) = match layout.resolve(indexed) {
            _ if position == 0 => (widened(builder, index, flags), layout.size(indexed)?),
            Type::Vector { element, .. } if layout.bits(element)? != 8 * layout.size(element)? => return None,
            Type::Array { element, .. } | Type::Vector { element, .. } => {
                indexed = element;
                (widened(builder, index, flags), layout.size(element)?)
            }
            _ => {
                let number = index.constant()?;
                let (offset, field) = layout.field(indexed, number.try_into().ok()?)?;
                indexed = field;
                (Operand::number((number != 0).into(), width), offset)
            }
        };
        operands.push(index);
        strides.push(Some(stride).filter(|stride| stride >> (width - 1) == 0)?);
    }
    Some(builder.emit().apply(Operation::Advance(strides.into(), flags), &operands))
}

/// An index as wide as a pointer.
fn widened(builder: &mut Builder, index: &Operand, flags: Flags) -> Operand {
    let (from, to) = (builder.code.type_of(index).width(), builder.code.pointer_bits);
    let mut exact = Flags::empty();
    exact.set(Flags::NSW, from > to && flags.intersects(Flags::INBOUNDS | Flags::NUSW));
    exact.set(Flags::NUW, from > to && flags.contains(Flags::NUW));
    match index.constant() {
        _ if from == to => index.clone(),
        Some(value) if from < to => Operand::number(signed(value, from).cast_unsigned(), to),
        _ => builder.emit().compute(
            ScalarType::Bits(to),
            Operation::Resize(Sign::Signed, exact),
            std::slice::from_ref(index),
        ),
    }
}

/// The instructions that only move lanes about.
fn rearrange<'m>(builder: &mut Builder<'_, 'm>, instruction: &Instruction<'m>, operands: &[Lanes]) -> Option<Lanes> {
    match (instruction.keyword.text, &instruction.details, operands) {
        (_, Details::Indices(indices), [aggregate, rest @ ..]) => {
            let member = types::member(builder.subject.layout, &instruction.operands[0].ty, indices)?;
            let (before, inside, after) =
                (aggregate.get(..member.start)?, aggregate.get(member.clone())?, aggregate.get(member.end..)?);
            Some(rest.first().map_or_else(|| inside.to_vec(), |inserted| [before, inserted, after].concat()))
        }
        ("extractelement", _, [vector, index]) => Some(vec![element(builder, vector, index.first()?)]),
        ("insertelement", _, [vector, inserted, index]) => {
            // Each lane is looked up in the vectors that the index can make.
            let lane = |lane: usize| {
                let by_index: Lanes = (0..vector.len())
                    .map(|index| if index == lane { &inserted[0] } else { &vector[lane] }.clone())
                    .collect();
                element(builder, &by_index, &index[0])
            };
            Some((0..vector.len()).map(lane).collect())
        }
        ("shufflevector", _, [first, second, mask]) => {
            let both = [&first[..], second].concat();
            let poison = Operand::Poison(builder.code.type_of(both.first()?));
            Some(
                mask.iter()
                    .map(|index| index.constant().and_then(|index| both.get(index as usize)).unwrap_or(&poison).clone())
                    .collect(),
            )
        }
        _ => None,
    }
}

/// Poison for an index that is out of range.
pub fn element(builder: &mut Builder, lanes: &[Operand], index: &Operand) -> Operand {
    let ty = builder.code.type_of(&lanes[0]);
    match index.constant() {
        Some(index) => {
            usize::try_from(index).ok().and_then(|index| lanes.get(index)).cloned().unwrap_or(Operand::Poison(ty))
        }
        None => builder.emit().compute(ty, Operation::Element, &[std::slice::from_ref(index), lanes].concat()),
    }
}
