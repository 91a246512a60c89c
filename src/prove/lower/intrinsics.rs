//! The intrinsics whose meaning is known. Any other is a call, with the attributes that LLVM gives it.

use std::slice::from_ref;

use super::builder::{Builder, Lanes, lane_of};
use super::computations::flags;
use super::computations::{arithmetic, binary, split_sign};
use super::{constants, floats, metadata, x86};
use crate::prove::code::{
    Access, Action, Attributes, Claims, Flags, Intrinsic, Limit, Operand, Operation, Parameter, ScalarType,
};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::terms::{Arithmetic, Sign};
use crate::syntax::{Bundle, Call, Instruction, ValueKind};

/// The name of an intrinsic without the types at its end: `sadd.sat` for `sadd.sat.v4i32`.
fn without_types(name: &str) -> &str {
    let is_type = |part: &str| {
        let digits =
            part.trim_start_matches("nxv").trim_start_matches("bf").trim_start_matches(['v', 'i', 'f', 'p', 'a']);
        digits.len() < part.len() && digits.starts_with(|first: char| first.is_ascii_digit()) || part == "ppcf128"
    };
    let mut dots = name.match_indices('.').map(|(at, _)| at);
    dots.find(|&at| name[at + 1..].split('.').next().is_some_and(is_type)).map_or(name, |at| &name[..at])
}

/// `None` if it is not modelled. `attributes` are those of the call and of the declaration.
pub fn lower<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction<'m>,
    call: &Call<'m>,
    values: &[Lanes],
    (claimed, declared): (&Attributes, &Attributes),
    claims: &Claims,
) -> Outcome<Option<Lanes>> {
    let name = without_types(call.intrinsic().unwrap_or_default());
    if name.starts_with("coro.") || matches!(name, "eh.sjlj.setjmp" | "localescape" | "experimental.gc.statepoint") {
        return Err(Problem::refused(format_args!("`llvm.{name}`")));
    }
    let is_plain =
        call.arguments.iter().map(|each| &each.ty).chain([call.result_type()]).all(|ty| builder.is_modelled(ty))
            && instruction.keyword.text == "call"
            && (call.bundles.is_empty() || name == "assume")
            && claimed.first_unfounded(declared).is_none();
    if !is_plain {
        // A marker that is a mere call would leave its alloca dead, or alive, for ever.
        return if name.starts_with("lifetime.") && builder.is_modelled(&call.arguments[0].ty) {
            Err(Problem::refused("such a lifetime marker"))
        } else {
            Ok(None)
        };
    }
    let length = builder.code.blocks[builder.block].instructions.len();
    let mut arguments = Vec::new();
    for (lanes, parameter) in values.iter().zip(&claimed.parameters) {
        arguments
            .push(lanes.iter().map(|lane| builder.emit().constrain(lane.clone(), &[parameter])).collect::<Lanes>());
    }
    // An alloca is `nonnull` anyway, and the marker has to name it.
    let is_idle = |parameter: &Parameter| {
        parameter.limits.iter().all(|limit| *limit == Limit::NonNull && !builder.code.null_is_valid())
    };
    if name.starts_with("lifetime.") && claimed.parameters.iter().all(is_idle) {
        arguments = values.to_vec();
    }
    let types = builder.lanes(call.result_type());
    let mut result = floats::intrinsic(builder, instruction, call, name, &arguments, claims)?;
    if result.is_none() && !flags(instruction).is_empty() {
        builder.code.blocks[builder.block].instructions.truncate(length);
        return Ok(None);
    }
    if result.is_none() {
        result = on_memory(builder, name, &arguments, claims)?;
    }
    if result.is_none() {
        result = annotation(builder, call, name, &arguments)?;
    }
    match result
        .or_else(|| on_integers(builder, name, &arguments, &types))
        .or_else(|| x86::lower(builder, name, &arguments, &types))
    {
        Some(lanes) => {
            Ok(Some(lanes.into_iter().map(|lane| builder.emit().constrain(lane, &[&claimed.result])).collect()))
        }
        None => {
            builder.code.blocks[builder.block].instructions.truncate(length);
            Ok(None)
        }
    }
}

/// Those that tell the optimizer something.
fn annotation<'m>(
    builder: &mut Builder<'_, 'm>,
    call: &Call<'m>,
    name: &str,
    arguments: &[Lanes],
) -> Outcome<Option<Lanes>> {
    match (name, arguments) {
        ("expect" | "expect.with.probability" | "threadlocal.address" | "ssa.copy", [value, ..]) => {
            return Ok(Some(value.clone()));
        }
        ("donothing", []) => {}
        ("assume", [condition]) => {
            builder.emit().apply(Operation::Assume, condition);
            call.bundles.iter().try_for_each(|bundle| assume(builder, bundle))?;
        }
        ("experimental.noalias.scope.decl", [_]) => {
            let ValueKind::Metadata(list) = &call.arguments[0].value.kind else { return Err(Problem::Invalid) };
            for scope in metadata::scopes(builder, list).ok_or(Problem::Invalid)? {
                builder.emit().push(Action::DeclareScope(scope.instance));
            }
        }
        _ => return Ok(None),
    }
    Ok(Some(Vec::new()))
}

fn assume<'m>(builder: &mut Builder<'_, 'm>, bundle: &Bundle<'m>) -> Outcome<()> {
    let operands = constants::operands(builder, &bundle.operands)?.concat();
    let is_pointer = operands.first().is_some_and(|first| builder.code.type_of(first).is_pointer());
    let number = |index: usize| u64::try_from(operands.get(index)?.constant()?).ok();
    let mut promised = Parameter { is_noundef: true, ..Parameter::default() };
    let mut value = operands.first().cloned();
    match (bundle.tag.trim_matches('"'), operands.len(), number(1), number(2)) {
        ("ignore" | "cold", ..) => return Ok(()),
        ("noundef", 1, ..) => {}
        ("nonnull", 1, ..) if is_pointer => promised.limits.push(Limit::NonNull),
        ("dereferenceable", 2, Some(bytes @ 1..), _) if is_pointer => promised.dereferenceable.push((bytes, false)),
        ("align", count, Some(alignment), offset)
            if is_pointer && alignment.is_power_of_two() && (count == 2 || offset.is_some()) =>
        {
            value = value.map(|pointer| builder.emit().offset(&pointer, offset.unwrap_or(0).wrapping_neg()));
            promised.limits.push(Limit::Aligned(alignment));
        }
        (tag, ..) => return Err(Problem::refused(format_args!("this `{tag}` of `llvm.assume`"))),
    }
    builder.emit().constrain(value.ok_or(Problem::Invalid)?, &[&promised]);
    Ok(())
}

fn on_memory(builder: &mut Builder, name: &str, arguments: &[Lanes], claims: &Claims) -> Outcome<Option<Lanes>> {
    let access = |pointer: &Operand| Access { claims: claims.clone(), ..Access::plain(pointer.clone(), 1) };
    if let Some(name) = name.strip_prefix("masked.") {
        return Ok(masked(builder, name, arguments, access));
    }
    let action = match (name, &arguments.concat()[..]) {
        ("lifetime.start" | "lifetime.end", [.., Operand::Poison(_)]) => return Ok(Some(Vec::new())),
        // Before LLVM 22 a size came first. One that is not the alloca's was never more than a hint.
        ("lifetime.start" | "lifetime.end", &[.., Operand::Slot(slot)]) => {
            Action::Lifetime { slot, starts: name == "lifetime.start" }
        }
        ("lifetime.start" | "lifetime.end", _) if builder.code.slots.is_empty() => return Ok(None),
        ("lifetime.start" | "lifetime.end", _) => return Err(Problem::refused("a lifetime marker on this pointer")),
        ("memset" | "memset.inline", [to, byte, length, Operand::Constant(_, 0)]) => {
            Action::Fill { byte: byte.clone(), length: as_size(builder, length)?, to: access(to) }
        }
        ("memcpy" | "memcpy.inline" | "memmove", [to, from, length, Operand::Constant(_, 0)]) => {
            let length = as_size(builder, length)?;
            Action::Transfer { from: Box::new(access(from)), length, to: access(to), may_overlap: name == "memmove" }
        }
        _ => return Ok(None),
    };
    builder.emit().push(action);
    Ok(Some(Vec::new()))
}

fn as_size(builder: &mut Builder, length: &Operand) -> Outcome<Operand> {
    let (from, to) = (builder.code.type_of(length).width(), builder.code.pointer_bits);
    match length.constant() {
        Some(bytes) if bytes >> to == 0 => Ok(Operand::number(bytes, to)),
        _ if from == to => Ok(length.clone()),
        _ if from < to => Ok(builder.emit().compute(
            ScalarType::Bits(to),
            Operation::Resize(Sign::Unsigned, Flags::empty()),
            from_ref(length),
        )),
        _ => Err(Problem::refused("a length that is wider than a pointer")),
    }
}

/// As LLVM 22 has them, with the alignment in an attribute.
fn masked(
    builder: &mut Builder,
    name: &str,
    arguments: &[Lanes],
    access: impl Fn(&Operand) -> Access,
) -> Option<Lanes> {
    let (pointers, mask, values) = match (name, arguments) {
        ("load" | "gather", [pointers, mask, values]) | ("store" | "scatter", [values, pointers, mask]) => {
            (pointers, mask, values)
        }
        _ => return None,
    };
    let ty = Some(builder.code.type_of(values.first()?)).filter(|ty| ty.width() % 8 == 0)?;
    let mut result = Vec::new();
    for (lane, (guard, value)) in mask.iter().zip(values).enumerate() {
        let pointer = match name {
            "load" | "store" => builder.emit().offset(&pointers[0], lane as u64 * ty.size()),
            _ => pointers[lane].clone(),
        };
        let access = Access { guard: Some(guard.clone()), ..access(&pointer) };
        if matches!(name, "store" | "scatter") {
            builder.emit().push(Action::Store { value: value.clone(), to: access });
        } else {
            let loaded = builder.code.variables.push(ty);
            builder.emit().push(Action::Load { result: loaded, from: access });
            result.push(builder.emit().select(guard.clone(), Operand::Variable(loaded), value.clone()));
        }
    }
    Some(result)
}

fn on_integers(builder: &mut Builder, name: &str, arguments: &[Lanes], types: &[ScalarType]) -> Option<Lanes> {
    let first = arguments.first()?;
    let index = |position: usize| usize::try_from(arguments.get(position)?.first()?.constant()?).ok();
    match name {
        "vector.reverse" => return Some(first.iter().rev().cloned().collect()),
        "vector.extract" => return Some(first.get(index(1)?..)?.get(..types.len())?.to_vec()),
        "vector.insert" => {
            let (start, inserted) = (index(2)?, &arguments[1]);
            return Some([first.get(..start)?, inserted, first.get(start + inserted.len()..)?].concat());
        }
        _ => {}
    }
    if let Some(name) = name.strip_prefix("vector.reduce.") {
        let operation = binary(name, Flags::empty()).or_else(|| Some(Operation::Intrinsic(of_two(name)?)))?;
        return first
            .iter()
            .cloned()
            .reduce(|total, lane| builder.emit().apply(operation.clone(), &[total, lane]))
            .map(|total| vec![total]);
    }
    let mut lanewise = |operation: Operation, count: usize, ty: ScalarType| -> Lanes {
        (0..first.len())
            .map(|lane| builder.emit().compute(ty, operation.clone(), &lane_of(&arguments[..count], lane)))
            .collect()
    };
    let ty = *types.first()?;
    if let Some((sign, name)) = name.strip_suffix(".with.overflow").and_then(split_sign) {
        let values = lanewise(Operation::Arithmetic(arithmetic(name)?, Flags::empty()), 2, ty);
        return Some(
            [values, lanewise(Operation::Overflows(arithmetic(name)?, sign), 2, ScalarType::Bits(1))].concat(),
        );
    }
    let (intrinsic, count) = match (name, arguments.len()) {
        ("ptrmask", 2) => return Some(lanewise(Operation::MaskPointer, 2, ty)),
        ("abs", 2) => (Intrinsic::Absolute(index(1)? == 1), 1),
        ("ctlz", 2) => (Intrinsic::LeadingZeros(index(1)? == 1), 1),
        ("cttz", 2) => (Intrinsic::TrailingZeros(index(1)? == 1), 1),
        ("ctpop", 1) => (Intrinsic::CountOnes, 1),
        ("bswap", 1) if ty.width() % 8 == 0 => (Intrinsic::Reverse(8), 1),
        ("bitreverse", 1) => (Intrinsic::Reverse(1), 1),
        ("fshl", 3) if ty.width() > 1 => (Intrinsic::FunnelLeft, 3),
        ("fshr", 3) if ty.width() > 1 => (Intrinsic::FunnelRight, 3),
        (_, 2) => (of_two(name)?, 2),
        _ => return None,
    };
    Some(lanewise(Operation::Intrinsic(intrinsic), count, ty))
}

fn of_two(name: &str) -> Option<Intrinsic> {
    let (sign, name) = split_sign(name)?;
    Some(match name {
        "min" => Intrinsic::Minimum(sign),
        "max" => Intrinsic::Maximum(sign),
        "cmp" => Intrinsic::ThreeWay(sign),
        "add.sat" => Intrinsic::Saturating(Arithmetic::Add, sign),
        "sub.sat" => Intrinsic::Saturating(Arithmetic::Subtract, sign),
        "shl.sat" => Intrinsic::SaturatingShift(sign),
        _ => return None,
    })
}
