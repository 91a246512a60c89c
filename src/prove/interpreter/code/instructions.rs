//! Turns the view of an instruction into a step.

use rustc_hash::FxHashSet;

use super::constants::{indices, operand, operands};
use super::intrinsics::{Decoded, assembly, intrinsic, landing_pad};
use super::labels::{claims, labels};
use super::reader::{Reader, Site, Tables};
use super::step::{
    Access, AccessKind, Call, Checks, Effect, ElementPointer, Lanewise, Op, Operand, Operation, Pure, Step,
};
use crate::ir::{ItemKind, LocalId, Opcode};
use crate::prove::interpreter::arithmetic::float::FloatOp;
use crate::prove::interpreter::arithmetic::integer::{IntegerOp, Predicate};
use crate::prove::interpreter::arithmetic::{Denormals, Flags};
use crate::prove::interpreter::shape::{is_typed, member};
use crate::prove::interpreter::symbols::Unit;
use crate::prove::interpreter::value::{Object, Pointer, Scalar, truncate};
use crate::prove::subject::Subject;
use crate::syntax::{self, Details, Float, Header, Instruction, Type, ValueKind};

/// What the rest of a function says about the meaning of its instructions.
pub struct Environment {
    /// The allocas that are dead until their `llvm.lifetime.start`.
    scoped: FxHashSet<LocalId>,
    /// The values that are called.
    callees: FxHashSet<LocalId>,
    /// What becomes of subnormal results and operands: those of type `float`, and the others.
    denormals: [[Denormals; 2]; 2],
    /// Whether an attribute takes liberties with floats that their instructions do not show.
    has_loose_floats: bool,
    /// Whether an object may lie at null: it says so, or it uses another address space.
    pub is_null_valid: bool,
}

/// What the environment says of one instruction.
struct Role {
    is_scoped: bool,
    is_callee: bool,
}

impl Environment {
    pub fn of(function: &Subject, header: &Header) -> Environment {
        let Subject { module, body, .. } = *function;
        let starts = body.instructions().filter(|&local| {
            let callee = || module.callee(body.locals[local].line).map(|slot| module.str(slot.span));
            body.locals[local].opcode == Opcode::Call
                && callee().is_some_and(|name| name.starts_with("@llvm.lifetime.start"))
                && !function.skips(local)
        });
        let slots = starts.flat_map(|start| module.slots(body.locals[start].line));
        let value_of =
            |name: &str| Some(header.attributes.iter().find(|it| it.name == name)?.argument.trim_matches('"'));
        let general = value_of("\"denormal-fp-math\"").or(value_of("denormal_fpenv").map(|_| "dynamic"));
        let modes = [value_of("\"denormal-fp-math-f32\"").or(general), general].map(|modes| {
            let modes = modes.unwrap_or("ieee");
            <[&str; 2]>::from(modes.split_once(',').unwrap_or((modes, modes))).map(|mode| match mode {
                "ieee" => Denormals::Kept,
                "preserve-sign" => Denormals::SignedZero,
                "positive-zero" => Denormals::PositiveZero,
                _ => Denormals::Dynamic,
            })
        });
        let calls = body.locals.iter().filter(|local| local.opcode == Opcode::Call);
        Environment {
            callees: calls.filter_map(|call| module.callee(call.line)?.target.local()).collect(),
            scoped: slots.filter_map(|slot| slot.target.local()).collect(),
            denormals: modes,
            is_null_valid: value_of("null_pointer_is_valid").is_some()
                || body.instructions().any(|local| module.str(body.locals[local].line.span).contains("addrspace(")),
            has_loose_floats: header
                .attributes
                .iter()
                .any(|it| it.name.contains("fp-math") && it.argument == "\"true\""),
        }
    }

    fn flags(&self, instruction: &Instruction) -> Flags {
        let is_single = |ty: &Type| *ty.scalar() == Type::Float(Float::Single);
        let of_operands = instruction.all_operands().next().is_some_and(|first| is_single(&first.ty));
        let of_result = if let Details::Type(to) = &instruction.details { is_single(to) } else { of_operands };
        Flags {
            denormal_results: self.denormals[usize::from(!of_result)][0],
            denormal_operands: self.denormals[usize::from(!of_operands)][1],
            ..Flags::of(instruction)
        }
    }
}

/// What is not modelled becomes a step that stops the run. Most instructions take one step.
pub fn decode<'m>(
    tables: &mut Tables<'m>,
    unit: Unit,
    function: &Subject<'m>,
    environment: &Environment,
    local: LocalId,
) -> impl Iterator<Item = Step<'m>> + use<'m> {
    let line = function.body.locals[local].whole_line();
    let (block, text) = (function.body.locals[local].block, function.module.str(line.span));
    let site = tables.sites.push(Site { unit, function: function.function, block, line, text });
    let (mut reader, mut checks) = (Reader { subject: *function, ..tables.reader(unit, line) }, Checks::default());
    let mut first = None;
    let decoded = function.instruction(local).and_then(|instruction| {
        let flags = environment.flags(&instruction);
        let role =
            Role { is_scoped: environment.scoped.contains(&local), is_callee: environment.callees.contains(&local) };
        let mut decoded = operation(&mut reader, &instruction, flags, role, &mut checks)?;
        if let (Operation::Pure(Pure::Lanewise(_)), None) = (&decoded.0, instruction.call())
            && let Some((index, (operation, operands))) = narrowed_address(&mut reader, &instruction)
        {
            // Until it has its result, its own register is free to hold that operand.
            decoded.1[index] = Operand::Register(local);
            first = Some(Step { site, local, operation, operands, checks: None });
        }
        let is_float = matches!(decoded.0, Operation::Pure(Pure::Lanewise(Lanewise { op: Op::Float(_), .. })));
        (!(is_float && environment.has_loose_floats && instruction.flags.is_empty())).then_some(decoded)
    });
    let (operation, operands) = decoded.unwrap_or((Operation::Unsupported, Vec::new()));
    let claims_any = checks.operands.iter().chain([&checks.result]).any(|claims| !claims.list.is_empty());
    let checks = (claims_any || checks.fast_math.is_some()).then(|| Box::new(checks));
    first.into_iter().chain([Step { site, local, operation, operands, checks }])
}

/// An operand such as `ptrtoint (ptr @g to i32)`, whose bits only a run knows. With its index.
fn narrowed_address<'m>(reader: &mut Reader<'_, 'm>, at: &Instruction<'m>) -> Option<(usize, Decoded<'m>)> {
    at.operands.iter().enumerate().find_map(|(index, operand)| {
        let ValueKind::Expression(cast) = &operand.value.kind else { return None };
        let from = &cast.operands.first().filter(|_| cast.keyword.text == "ptrtoint")?.ty;
        let step = arithmetic(reader, cast, from, Flags::default())?;
        Some((index, (Operation::Pure(step), operands(reader, &cast.operands)?)))
    })
}

fn operation<'m>(
    reader: &mut Reader<'_, 'm>,
    at: &Instruction<'m>,
    flags: Flags,
    Role { is_scoped, is_callee }: Role,
    checks: &mut Checks,
) -> Option<Decoded<'m>> {
    let label = |index: usize| reader.local(&at.operands.get(index)?.value);
    let (operation, used) = match (at.keyword.text, &at.details, &at.operands[..]) {
        ("ret", _, used @ ([] | [_])) => (Operation::Return, used),
        ("br", _, [_]) => (Operation::Jump(label(0)?), &[][..]),
        ("br", _, [_, _, _]) => {
            (Operation::Switch { width: 1, default: label(2)?, cases: [(1, label(1)?)].into() }, &at.operands[..1])
        }
        ("switch", ..) => (switch(reader, at)?, &at.operands[..1]),
        ("indirectbr", _, [_, labels @ ..]) => (indirect_jump(reader, labels)?, &at.operands[..1]),
        ("unreachable", ..) => (Operation::Unreachable, &[][..]),
        ("resume", ..) => (Operation::Resume, &[][..]),
        ("fence", ..) => (Operation::Effect(Effect::Fence), &[][..]),
        ("va_arg", Details::Type(ty @ (Type::Integer(_) | Type::Float(_) | Type::Pointer(_))), used @ [_]) => {
            (Operation::Effect(Effect::TakeVariadic(reader.scalar(ty)?)), used)
        }
        ("landingpad", ..) => return landing_pad(reader, at),
        ("phi", Details::Phi { ty, .. }, entries) => {
            let blocks = (1..entries.len()).step_by(2).map(label).collect::<Option<_>>()?;
            checks.fast_math = fast_math(reader, ty, Flags { is_inexact: false, ..flags });
            let values = entries.iter().step_by(2).map(|entry| operand(reader, ty, &entry.value));
            return Some((Operation::Phi(blocks), values.collect::<Option<_>>()?));
        }
        ("call" | "invoke", ..) => return call(reader, at, flags, checks),
        ("alloca", Details::Type(ty), used @ ([] | [_]))
            if at.flags.is_empty() && at.qualifier("addrspace").is_none() =>
        {
            let is_typed = is_typed(reader.subject.layout, ty) && used.is_empty();
            let size = reader.subject.layout.size(ty)?;
            (Operation::Effect(Effect::Alloca { size, alignment: alignment(at), is_typed, is_scoped }), used)
        }
        ("load" | "store" | "atomicrmw" | "cmpxchg", _, used) => {
            (Operation::Access(access(reader, at, is_callee, checks)?), used)
        }
        ("select", _, used @ [_, yes, _]) => {
            checks.fast_math = fast_math(reader, &yes.ty, Flags { is_inexact: false, ..flags });
            (Operation::Pure(Pure::Select), used)
        }
        ("shufflevector", _, [first, _, mask]) => {
            let lanes = match &mask.value.kind {
                ValueKind::Aggregate(lanes) => lanes.iter().map(|lane| lane.value.integer()).collect(),
                _ => vec![mask.value.splat_integer(); reader.shape(&mask.ty)?.parts.len()],
            };
            reader.shape(&first.ty)?;
            let lanes = lanes.into_iter().map(|lane| lane.map(|lane| lane as usize)).collect();
            (Operation::Pure(Pure::Rearrange(lanes)), &at.operands[..2])
        }
        (_, _, used) => (Operation::Pure(pure(reader, at, flags)?), used),
    };
    Some((operation, operands(reader, used)?))
}

fn indirect_jump<'m>(reader: &mut Reader, labels: &[syntax::Operand]) -> Option<Operation<'m>> {
    let labels: Vec<LocalId> = labels.iter().map(|label| reader.local(&label.value)).collect::<Option<_>>()?;
    let (Subject { module, function, .. }, mut cases) = (reader.subject, Vec::new());
    for address in module.items_of(ItemKind::BlockAddress) {
        let [owner, block] = module.slots(module.items[address].line) else { continue };
        if let Some(label) =
            block.target.local().filter(|it| owner.target.item() == Some(function) && labels.contains(it))
        {
            let index = reader.tables.symbols.intern(&reader.tables.units, reader.unit, address)?;
            cases.push((Pointer::to(Object::Global(index), 0).far_address(), label));
        }
    }
    cases.sort_unstable();
    cases.is_sorted_by(|a, b| a.0 < b.0).then(|| Operation::IndirectJump(cases.into()))
}

fn switch<'m>(reader: &Reader, at: &Instruction) -> Option<Operation<'m>> {
    let [condition, default, rest @ ..] = &at.operands[..] else { return None };
    let width = reader.scalar(&condition.ty)?.width();
    let mut cases = Vec::new();
    for case in rest.chunks_exact(2) {
        cases.push((truncate(case[0].value.integer()? as u128, width), reader.local(&case[1].value)?));
    }
    cases.sort_unstable();
    Some(Operation::Switch { width, default: reader.local(&default.value)?, cases: cases.into() })
}

fn fast_math<'m>(reader: &mut Reader<'_, 'm>, ty: &Type<'m>, flags: Flags) -> Option<Lanewise> {
    (flags.nnan || flags.ninf || flags.nsz || flags.is_inexact).then_some(())?;
    let scalar = reader.shape(ty)?.scalars().next()?;
    Some(Lanewise { op: Op::Float(FloatOp::Keep), from: scalar, to: scalar, flags })
}

fn alignment(at: &Instruction) -> u64 {
    at.qualifier("align").and_then(|align| align.argument.parse().ok()).unwrap_or(1)
}

fn call<'m>(
    reader: &mut Reader<'_, 'm>,
    at: &Instruction<'m>,
    flags: Flags,
    checks: &mut Checks,
) -> Option<Decoded<'m>> {
    let view = at.call()?;
    checks.result = claims(reader, at, view.result_type())?;
    let targets = match &at.operands[..] {
        [normal, unwind] => Some([reader.local(&normal.value)?, reader.local(&unwind.value)?]),
        _ => None,
    };
    match view.intrinsic() {
        Some("trap" | "ubsantrap") => {}
        Some(name) => return intrinsic(reader, at, name, flags, checks).filter(|_| targets.is_none()),
        None if matches!(view.callee.kind, ValueKind::Assembly(_)) => {
            return assembly(reader, view).filter(|_| targets.is_none());
        }
        None => {}
    }
    if !view.bundles.is_empty() || view.forwards_varargs {
        return None;
    }
    checks.fast_math = fast_math(reader, view.result_type(), flags);
    let mut values = operands(reader, &view.arguments)?;
    values.push(operand(reader, &Type::Pointer(0), &view.callee)?);
    let is_tail_call = at.has_flag("tail") || at.has_flag("musttail");
    let call = Call { view: view.clone(), flags, is_tail_call, labels: labels(reader, at)?, targets };
    Some((Operation::Call(Box::new(call)), values))
}

fn access<'m>(
    reader: &mut Reader<'_, 'm>,
    at: &Instruction<'m>,
    is_of_callee: bool,
    checks: &mut Checks,
) -> Option<Access<'m>> {
    let (kind, ty) = match (at.keyword.text, &at.details, &at.operands[..]) {
        ("load", Details::Type(ty), [_]) => (AccessKind::Load { is_of_callee }, ty),
        ("store", _, [value, _]) => (AccessKind::Store, &value.ty),
        ("cmpxchg", _, [_, expected, _]) => {
            (AccessKind::CompareExchange { is_weak: at.has_flag("weak") }, &expected.ty)
        }
        ("atomicrmw", _, [_, value]) => {
            let (name, scalar) = (at.flags.last()?.name, reader.scalar(&value.ty)?);
            let op = match scalar {
                _ if name == "xchg" => None,
                Scalar::Float(_) => Some(Op::Float(FloatOp::named(name)?)),
                _ => Some(Op::Integer(IntegerOp::named(name)?)),
            };
            (
                AccessKind::Modify(op.map(|op| Lanewise { op, from: scalar, to: scalar, flags: Flags::default() })),
                &value.ty,
            )
        }
        _ => return None,
    };
    checks.result = claims(reader, at, ty)?;
    Some(Access {
        kind,
        shape: reader.shape(ty)?,
        alignment: alignment(at),
        is_volatile: at.has_flag("volatile"),
        synchronizes: at.qualifiers.iter().any(|it| matches!(it.name, "acquire" | "release" | "acq_rel" | "seq_cst")),
        labels: labels(reader, at)?,
    })
}

fn pure<'m>(reader: &mut Reader<'_, 'm>, at: &Instruction<'m>, flags: Flags) -> Option<Pure<'m>> {
    let (ty, layout) = (&at.operands.first()?.ty, reader.subject.layout);
    let shape = reader.shape(ty)?;
    Some(match (at.keyword.text, &at.details, at.operands.len()) {
        ("getelementptr", Details::Type(element), _) => {
            let width = reader.scalar(ty)?.width();
            Pure::ElementPointer(ElementPointer { width, flags, indices: indices(layout, element, at)? })
        }
        ("bitcast", Details::Type(to), 1) => Pure::Bitcast([shape, reader.shape(to)?]),
        ("freeze", _, 1) => Pure::Freeze(shape),
        ("extractelement", _, 2) => reader.scalar(&at.operands[1].ty).map(|_| Pure::ExtractElement)?,
        ("insertelement", _, 3) => reader.scalar(&at.operands[2].ty).map(|_| Pure::InsertElement)?,
        ("extractvalue", Details::Indices(path), 1) => Pure::Rearrange(member(layout, ty, path)?.map(Some).collect()),
        ("insertvalue", Details::Indices(path), 2) => {
            let (part, count) = (member(layout, ty, path)?, shape.parts.len());
            let source = |lane| Some(if part.contains(&lane) { count + lane - part.start } else { lane });
            Pure::Rearrange((0..count).map(source).collect())
        }
        _ => arithmetic(reader, at, ty, flags)?,
    })
}

fn arithmetic<'m>(reader: &Reader<'_, 'm>, at: &Instruction<'m>, from: &Type<'m>, flags: Flags) -> Option<Pure<'m>> {
    let keyword = at.keyword.text;
    let (op, to) = match &at.details {
        Details::Predicate(name) if keyword == "fcmp" => {
            (Op::Float(FloatOp::comparison(name.text)?), &Type::Integer(1))
        }
        Details::Predicate(name) => (Op::Integer(IntegerOp::Compare(Predicate::named(name.text)?)), &Type::Integer(1)),
        details => {
            let op = IntegerOp::named(keyword).map(Op::Integer).or_else(|| FloatOp::named(keyword).map(Op::Float))?;
            (op, if let Details::Type(to) = details { to } else { from })
        }
    };
    Some(match (op, from, to) {
        _ if op.arity() != at.operands.len() => return None,
        (Op::Integer(op), &Type::Integer(width), &Type::Integer(to)) if width.max(to) > 128 => {
            Pure::Wide { op, flags, width, to }
        }
        _ => Pure::Lanewise(Lanewise { op, from: reader.scalar(from)?, to: reader.scalar(to)?, flags }),
    })
}
