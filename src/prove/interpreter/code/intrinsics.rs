//! LLVM's intrinsics, and the other instructions that stand for something outside the module.

use super::claims::Claims;
use super::constants::{operand, operands};
use super::labels::{fields, labels, scopes};
use super::reader::Reader;
use super::step::{
    Access, AccessKind, Checks, Effect, Lanewise, Op, Operand, Operation, Pure, Spread, Transfer, TransferKind,
};
use crate::prove::interpreter::arithmetic::Flags;
use crate::prove::interpreter::arithmetic::float::FloatOp;
use crate::prove::interpreter::arithmetic::integer::{IntegerOp, Ring, Sign};
use crate::prove::interpreter::arithmetic::x86::X86Op;
use crate::prove::interpreter::value::{Lane, Scalar, Value, ones};
use crate::syntax::{self, Bundle, Instruction, Type, ValueKind};

pub type Decoded<'m> = (Operation<'m>, Vec<Operand>);

/// A name without the types that it is overloaded on: `sadd.sat` for `sadd.sat.v4i32`.
fn base_name(mut name: &str) -> &str {
    while let Some((base, suffix)) = name.rsplit_once('.')
        && suffix.contains(|letter: char| letter.is_ascii_digit())
        && !matches!(suffix, "interleave2" | "deinterleave2")
    {
        name = base;
    }
    name
}

/// `name` has lost its `llvm.`.
pub fn intrinsic<'m>(
    reader: &mut Reader<'_, 'm>,
    at: &Instruction<'m>,
    name: &str,
    flags: Flags,
    checks: &mut Checks,
) -> Option<Decoded<'m>> {
    let (name, call, layout) = (base_name(name), at.call()?, reader.subject.layout);
    let effect = |effect| Some((Operation::Effect(effect), Vec::new()));
    match name {
        "donothing" | "sideeffect" | "prefetch" | "pseudoprobe" | "fake.use" => {
            return effect(Effect::Nothing);
        }
        _ if name.starts_with("dbg.") => return effect(Effect::Nothing),
        "experimental.noalias.scope.decl" => {
            let ValueKind::Metadata(list) = &call.arguments.first()?.value.kind else { return None };
            return effect(Effect::DeclareScopes(scopes(reader, reader.item(list.span)?)));
        }
        _ if call.attributes.iter().any(|attribute| attribute.name == "strictfp") => return None,
        _ => {}
    }
    let mut values = operands(reader, &call.arguments)?;
    for argument in &call.arguments {
        checks.operands.push(Claims::about(layout, &argument.ty));
        // The alignment of a masked access counts only where the mask is true.
        let is_claim = |it: &&syntax::Attribute| !(it.name == "align" && name.starts_with("masked."));
        let attributes: Vec<_> = argument.attributes.iter().filter(is_claim).copied().collect();
        checks.operands.last_mut()?.add_attributes(layout, &attributes)?;
    }
    checks.result.add_attributes(layout, &call.result_attributes)?;
    for bundle in &call.bundles {
        assume_bundle(reader, bundle, &mut values, checks).filter(|()| name == "assume")?;
    }
    let operation = match (name, values.len()) {
        ("assume", 1..) => Operation::Effect(Effect::Assume),
        ("lifetime.start" | "lifetime.end", 1..) => Operation::Effect(Effect::Lifetime(name == "lifetime.start")),
        ("stacksave", 0) => Operation::Effect(Effect::SaveStack),
        ("stackrestore", 1) => Operation::Effect(Effect::RestoreStack),
        ("va_start", 1) => Operation::Effect(Effect::StartVariadic),
        ("va_end", 1) => Operation::Effect(Effect::EndVariadic),
        ("va_copy", 2) => Operation::Effect(Effect::CopyVariadic),
        ("memcpy" | "memcpy.inline", 4) => transfer(reader, at, TransferKind::Copy)?,
        ("memmove", 4) => transfer(reader, at, TransferKind::Move)?,
        ("memset" | "memset.inline", 4) => transfer(reader, at, TransferKind::Set)?,
        ("stepvector", 0) => {
            let count = reader.shape(call.result_type())?.parts.len();
            values.push(Operand::Constant((0..count as u128).map(Lane::Bits).collect()));
            Operation::Pure(Pure::Rearrange((0..count).map(Some).collect()))
        }
        (_, 2) if name.starts_with("x86.") => Operation::Pure(x86(reader, call, &name["x86.".len()..])?),
        _ if name.starts_with("masked.") => masked(reader, at, name, &mut values, checks)?,
        _ => Operation::Pure(rearrangement(reader, call, name).or_else(|| arithmetic(reader, call, name, flags))?),
    };
    Some((operation, values))
}

/// A bundle says what the attribute of its name would say of a `noundef` argument.
fn assume_bundle<'m>(
    reader: &mut Reader<'_, 'm>,
    bundle: &Bundle<'m>,
    values: &mut Vec<Operand>,
    checks: &mut Checks,
) -> Option<()> {
    let name = bundle.tag.trim_matches('"');
    if !matches!(name, "ignore" | "cold") {
        let (value, numbers) = bundle.operands.split_first()?;
        let mut claims = Claims::about(reader.subject.layout, &value.ty);
        claims.add(name, numbers.iter().map(|number| number.value.integer()).collect::<Option<_>>()?)?;
        claims.add("noundef", Vec::new())?;
        values.push(operand(reader, &value.ty, &value.value)?);
        checks.operands.push(claims);
    }
    Some(())
}

fn transfer<'m>(reader: &mut Reader<'_, 'm>, at: &Instruction<'m>, kind: TransferKind) -> Option<Operation<'m>> {
    let fields = match at.attachments.iter().find(|attachment| attachment.kind.text == "!tbaa.struct") {
        Some(attachment) => Some(fields(reader, reader.item(attachment.node.span)?)?),
        None => None,
    };
    let transfer = Transfer { kind, is_tail_call: at.has_flag("tail"), labels: labels(reader, at)?, fields };
    Some(Operation::Effect(Effect::Transfer(Box::new(transfer))))
}

fn masked<'m>(
    reader: &mut Reader<'_, 'm>,
    at: &Instruction<'m>,
    name: &str,
    values: &mut Vec<Operand>,
    checks: &mut Checks,
) -> Option<Operation<'m>> {
    let kind = match name {
        "masked.load" => AccessKind::MaskedLoad(Spread::Contiguous),
        "masked.expandload" => AccessKind::MaskedLoad(Spread::Packed),
        "masked.gather" => AccessKind::MaskedLoad(Spread::Scattered),
        "masked.store" => AccessKind::MaskedStore(Spread::Contiguous),
        "masked.compressstore" => AccessKind::MaskedStore(Spread::Packed),
        "masked.scatter" => AccessKind::MaskedStore(Spread::Scattered),
        _ => return None,
    };
    let (call, pointer) = (at.call()?, usize::from(matches!(kind, AccessKind::MaskedStore(_))));
    let alignment = match values.len() {
        3 => call.arguments[pointer].attributes.iter().find(|it| it.name == "align").map_or("1", |it| it.argument),
        // Before LLVM 22 it is an argument.
        4 => {
            values.remove(pointer + 1);
            checks.operands.remove(pointer + 1);
            call.arguments[pointer + 1].value.text
        }
        _ => return None,
    };
    let ty = if pointer == 0 { call.result_type() } else { &call.arguments[0].ty };
    let shape = reader.shape(ty.scalar()).filter(|shape| shape.scalar().is_some_and(|it| it.width() % 8 == 0))?;
    let (alignment, labels) = (alignment.parse().ok()?, labels(reader, at)?);
    Some(Operation::Access(Access { kind, shape, alignment, is_volatile: false, synchronizes: false, labels }))
}

fn rearrangement<'m>(reader: &mut Reader<'_, 'm>, call: &syntax::Call<'m>, name: &str) -> Option<Pure<'m>> {
    let count = reader.shape(call.result_type())?.parts.len();
    let mut length_of = |index: usize| Some(reader.shape(&call.arguments.get(index)?.ty)?.parts.len());
    let (first, second) = (length_of(0)?, length_of(1).unwrap_or(0));
    let last = call.arguments.last()?.value.integer().and_then(|number| isize::try_from(number).ok());
    let start = last.and_then(|start| usize::try_from(start).ok());
    let source = |lane: usize| match name {
        "expect" | "expect.with.probability" | "threadlocal.address" | "ssa.copy" | "arithmetic.fence" => Some(lane),
        "vector.reverse" => Some(count - 1 - lane),
        "vector.splice" if last? < 0 => (first + lane).checked_add_signed(last?),
        "vector.splice" | "vector.splice.left" | "vector.extract" => Some(start? + lane),
        "vector.splice.right" => (first + lane).checked_sub(start?),
        "vector.insert" if (start?..start? + second).contains(&lane) => Some(first + lane - start?),
        "vector.insert" => Some(lane),
        "vector.interleave2" => Some(lane % 2 * first + lane / 2),
        "vector.deinterleave2" => Some((2 * lane) % count + 2 * lane / count),
        _ => None,
    };
    (0..count.max(1)).map(|lane| source(lane).map(Some)).collect::<Option<_>>().map(Pure::Rearrange)
}

fn arithmetic<'m>(reader: &mut Reader<'_, 'm>, call: &syntax::Call<'m>, name: &str, flags: Flags) -> Option<Pure<'m>> {
    let (first, result) = (&call.arguments.first()?.ty, call.result_type());
    if let (&Type::Integer(width @ 129..), true) = (first, first == result) {
        return Some(Pure::Wide { op: IntegerOp::named(name)?, flags, width, to: width });
    }
    let from = reader.scalar(first)?;
    let lanewise = |op, to| Lanewise { op, from, to, flags };
    if let Some(operation) = name.strip_suffix(".with.overflow") {
        let sign = if operation.starts_with('s') { Sign::Signed } else { Sign::Unsigned };
        let IntegerOp::Wrapping(ring) = IntegerOp::named(operation.get(1..)?)? else { return None };
        return Some(with_overflow(ring, sign, from));
    }
    let to = reader.scalar(result)?;
    let named = |name| match from {
        Scalar::Float(_) => FloatOp::named(name).filter(|op| op.is_modelled_in(from)).map(Op::Float),
        _ => IntegerOp::named(name).map(Op::Integer),
    };
    Some(match (name, name.strip_prefix("vector.reduce.")) {
        (_, Some(operation)) => Pure::Reduce(lanewise(named(operation)?, to)),
        ("get.active.lane.mask", _) => Pure::ActiveLanes(reader.shape(result)?.parts.len()),
        ("is.constant", _) => Pure::Estimate { width: 1, fallback: 0 },
        ("objectsize", _) => {
            let is_least = call.arguments.get(1)?.value.integer()? == 1;
            Pure::Estimate { width: to.width(), fallback: if is_least { 0 } else { ones(to.width()) } }
        }
        ("ptrmask", _) => Pure::Lanewise(lanewise(Op::Integer(IntegerOp::And), to)),
        ("ldexp", _) if *call.arguments.get(1)?.ty.scalar() != Type::Integer(32) => return None,
        _ => Pure::Lanewise(lanewise(named(name).filter(|op| op.arity() == call.arguments.len())?, to)),
    })
}

fn x86<'m>(reader: &mut Reader<'_, 'm>, call: &syntax::Call<'m>, name: &str) -> Option<Pure<'m>> {
    let (from, result) = (reader.scalar(&call.arguments[0].ty)?, reader.shape(call.result_type())?);
    let (Scalar::Integer(width @ 8..=64), Scalar::Integer(to @ 8..=64)) = (from, result.scalar()?) else { return None };
    // The forms for MMX have other lanes than their type says.
    (result.size >= 16).then_some(Pure::X86 { op: X86Op::named(name)?, width, to, count: result.parts.len() })
}

fn with_overflow<'m>(ring: Ring, sign: Sign, from: Scalar) -> Pure<'m> {
    let lanewise = |op, to| Lanewise { op: Op::Integer(op), from, to, flags: Flags::default() };
    Pure::Both([
        lanewise(IntegerOp::Wrapping(ring), from),
        lanewise(IntegerOp::Overflows(ring, sign), Scalar::Integer(1)),
    ])
}

/// An empty piece of inline assembly only hides something from the optimizer.
pub fn assembly<'m>(reader: &mut Reader<'_, 'm>, call: &syntax::Call<'m>) -> Option<Decoded<'m>> {
    let ValueKind::Assembly(code) = &call.callee.kind else { return None };
    match (code.text, &call.arguments[..]) {
        ("\"\"", _) if *call.result_type() == Type::Void => Some((Operation::Effect(Effect::Nothing), Vec::new())),
        ("\"\"", [only]) if only.ty == *call.result_type() && call.callee.text.contains("\"=r,0") => {
            let lanes = (0..reader.shape(&only.ty)?.parts.len()).map(Some).collect();
            Some((Operation::Pure(Pure::Rearrange(lanes)), operands(reader, &call.arguments)?))
        }
        _ => None,
    }
}

/// Only the personality knows which exceptions a clause matches, unless it matches all.
pub fn landing_pad<'m>(reader: &mut Reader<'_, 'm>, pad: &Instruction<'m>) -> Option<Decoded<'m>> {
    let syntax::Details::LandingPad { ty, clauses } = &pad.details else { return None };
    let catches_all = clauses.first() == Some(&"catch") && matches!(pad.operands[0].value.kind, ValueKind::Null);
    let exception: Value = reader.shape(ty)?.scalars().map(|scalar| Lane::any(scalar.width())).collect();
    let operation = Operation::Pure(Pure::Rearrange((0..exception.len()).map(Some).collect()));
    (catches_all || clauses.is_empty()).then_some((operation, vec![Operand::Constant(exception)]))
}
