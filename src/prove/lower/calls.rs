//! Calls, and the instructions that are not modelled, which become calls too.

use std::fmt::Write;
use std::sync::Arc;

use super::builder::{Builder, Lanes, only};
use super::computations::flags;
use super::metadata::{self, Attached};
use super::{attributes, constants, intrinsics};
use crate::ir::{ItemKind, LocalId, Ref};
use crate::prove::code::{
    Action, Argument, Attributes, Call, Callee, Captures, Claims, Limit, Operand, Operation, Parameter, Promises,
    ScalarType, Variable,
};
use crate::prove::failure::{Outcome, Problem};
use crate::syntax::{self, Details, Instruction, MemoryEffects, Type, ValueKind};

/// The result, and the variable that says which target of a terminator comes next.
pub type Made = (Lanes, Option<Variable>);

pub fn call<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction<'m>,
    call: &syntax::Call<'m>,
) -> Outcome<Made> {
    let mut claimed = attributes::of_call(&builder.subject, builder.line, call)?;
    let Attached { result: constraints, mut claims } = metadata::of(builder, instruction)?;
    claimed.result.limits.extend(constraints.limits);
    claimed.result.dereferenceable.extend(constraints.dereferenceable);
    claimed.result.is_noundef |= constraints.is_noundef;
    claims.is_tail = instruction.has_flag("tail");
    let values = constants::operands(builder, &call.arguments)?;

    let mut key = format!("{:?}", (flags(instruction), &claimed.settings, &claimed.fixed, &claimed.result.fixed));
    let (mut known, mut spells_alignments) = (claimed.clone(), false);
    let callee = match (&call.callee.kind, call.intrinsic()) {
        (ValueKind::Assembly(_), _) => {
            // Assembly may have effects whatever the call promises.
            known.fixed.push(Attributes::TIED.to_owned());
            key += &builder.spelling(call.callee.span)?;
            Callee::Spelled
        }
        (ValueKind::Global, Some(name)) => {
            let item = builder.subject.item(builder.line, call.callee.span).ok_or(Problem::Invalid)?;
            let declared = builder.unit.attributes(item)?;
            if let Some(result) =
                intrinsics::lower(builder, instruction, call, &values, (&claimed, &declared), &claims)?
            {
                return Ok((result, None));
            }
            known.learn(&declared);
            known.fixed.extend(declared.fixed.iter().chain(&declared.settings).cloned());
            // One of these that is not modelled is volatile, which is an effect that its declaration does not show.
            if name.starts_with("mem") {
                known.memory = MemoryEffects::ANY;
                known.parameters.iter_mut().for_each(|parameter| parameter.captures |= Captures::ADDRESS);
                known.fixed.push("volatile".to_owned());
            }
            // To some, such as `llvm.vp.load`, a missing `align` means more than a small one.
            spells_alignments = true;
            key += name;
            Callee::Spelled
        }
        _ => Callee::Pointer(only(constants::value(builder, &Type::Pointer(0), &call.callee)?)?),
    };
    for word in ["musttail", "notail"].into_iter().filter(|word| instruction.has_flag(word)) {
        key += word;
    }
    if let Type::Function { parameters, .. } = &call.ty {
        _ = write!(key, " {} fixed {}", parameters.len(), call.forwards_varargs);
    }
    if instruction.keyword.text == "callbr" {
        known.fixed.push(Attributes::TIED.to_owned());
        _ = write!(key, " callbr {}", instruction.operands.len());
    }

    let mut arguments = Vec::new();
    for ((lanes, written), parameter) in values.into_iter().zip(&call.arguments).zip(&claimed.parameters) {
        let key = match written.ty {
            Type::Metadata => builder.spelling(written.span)?,
            _ if spells_alignments => {
                let alignment = parameter.limits.iter().find(|limit| matches!(limit, Limit::Aligned(_)));
                format!("{} {:?} {alignment:?}", parameter.ty, parameter.fixed)
            }
            _ => format!("{} {:?}", parameter.ty, parameter.fixed),
        };
        arguments.push(Argument { lanes, key: key.into() });
    }
    // An operand bundle can give any call an effect, and what it holds may be captured.
    for bundle in &call.bundles {
        let lanes = constants::operands(builder, &bundle.operands)?.concat();
        arguments.push(Argument { lanes, key: bundle.tag.into() });
        claimed.parameters.push(Parameter { ty: "bundle".to_owned(), ..Parameter::default() });
        known.parameters.push(Parameter::default());
        known.memory = MemoryEffects::ANY;
    }
    let results = builder.new_variables(call.result_type());
    Ok(Draft { callee, key, arguments, results, claimed, known, claims }.emit(builder, instruction))
}

/// A call, but for what any instruction's own spelling says.
struct Draft {
    callee: Callee,
    key: String,
    arguments: Vec<Argument>,
    results: Vec<Variable>,
    claimed: Attributes,
    known: Attributes,
    claims: Claims,
}

impl Draft {
    fn emit(self, builder: &mut Builder, instruction: &Instruction) -> Made {
        let Draft { callee, key, arguments, results, claimed, known, claims } = self;
        let has_targets = instruction.operands.iter().any(|operand| operand.ty == Type::Label);
        let way_out = has_targets.then(|| builder.code.variables.push(ScalarType::Bits(32)));
        let made = (results.iter().copied().map(Operand::Variable).collect(), way_out);
        let (key, claimed, known, flags) = (key.into(), Arc::new(claimed), Arc::new(known), flags(instruction));
        let call = Call { callee, key, arguments, results, way_out, claimed, known, claims, flags };
        builder.emit().push(Action::Call(Box::new(call)));
        made
    }
}

/// All of an instruction but its operands and its metadata.
pub fn instruction_key<'m>(builder: &Builder<'_, 'm>, instruction: &Instruction<'m>) -> Outcome<String> {
    let mut key = instruction.keyword.text.to_owned();
    for word in instruction.flags.iter().chain(&instruction.qualifiers) {
        _ = write!(key, " {}", builder.spelling(word.span)?);
    }
    for operand in &instruction.operands {
        _ = write!(key, " {}", builder.type_spelling(&operand.ty)?);
    }
    let details = match &instruction.details {
        Details::Type(ty) => builder.type_spelling(ty)?,
        Details::Predicate(predicate) => predicate.text.to_owned(),
        Details::Indices(indices) => format!("{indices:?}"),
        Details::UnwindsToCaller(does) => does.to_string(),
        _ => String::new(),
    };
    Ok(format!("{key} {details}"))
}

/// `result` is the type with which the result is used, if it is. `starts_dead` is for an alloca.
pub fn unmodelled<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction<'m>,
    result: Option<&Type<'m>>,
    starts_dead: bool,
) -> Outcome<Made> {
    let Attached { result: constraints, claims } = metadata::of(builder, instruction)?;
    let (mut key, mut known) = (instruction_key(builder, instruction)?, effects(instruction)?);
    if starts_dead {
        key += " dead";
    }
    let mut arguments = Vec::new();
    for operand in &instruction.operands {
        if operand.ty != Type::Label {
            arguments.push(Argument { lanes: constants::operand(builder, operand)?, key: "".into() });
        } else if instruction.keyword.text == "indirectbr" {
            _ = write!(key, " {:?}", address_class(builder, builder.local(&operand.value)?));
        }
    }
    let accessed = match instruction.keyword.text {
        "load" | "atomicrmw" | "cmpxchg" => arguments.first(),
        "store" => arguments.get(1),
        _ => None,
    };
    if let Some([pointer]) = accessed
        .map(|argument| &argument.lanes[..])
        .filter(|lanes| lanes.iter().all(|lane| builder.code.type_of(lane).is_pointer()))
    {
        builder.emit().apply(Operation::Defined, std::slice::from_ref(pointer));
    }
    let callee = match &instruction.details {
        Details::LandingPad { ty, clauses } => {
            key = builder.type_spelling(ty)?;
            arguments.iter_mut().zip(clauses).for_each(|(argument, &clause)| argument.key = clause.into());
            let is_cleanup = instruction.has_flag("cleanup");
            let catches_all = |clause: &Argument| {
                &*clause.key == "catch" && matches!(clause.lanes[..], [Operand::Constant(ScalarType::Pointer(_), 0)])
            };
            // An exception that no clause names passes it by.
            known.promises.set(Promises::NOUNWIND, is_cleanup || arguments.iter().any(catches_all));
            Callee::LandingPad { is_cleanup }
        }
        _ if instruction.keyword.text == "resume" => Callee::Resume,
        _ => Callee::Spelled,
    };
    known.parameters = vec![Parameter::default(); arguments.len()];
    let claimed = Attributes { parameters: known.parameters.clone(), result: constraints, ..Attributes::default() };
    let result = match &instruction.details {
        Details::LandingPad { ty, .. } => Some(ty),
        _ => result,
    };
    let results = result.map_or(Vec::new(), |ty| builder.new_variables(ty));
    Ok(Draft { callee, key, arguments, results, claimed, known, claims }.emit(builder, instruction))
}

/// The most that an instruction which is not modelled may do.
fn effects(instruction: &Instruction) -> Outcome<Attributes> {
    let harmless =
        Promises::NOUNWIND | Promises::WILLRETURN | Promises::NOFREE | Promises::NOSYNC | Promises::NOCALLBACK;
    let both = |locations| MemoryEffects { reads: locations, writes: locations };
    let (keyword, mut fixed) = (instruction.keyword.text, vec![Attributes::TIED.to_owned()]);
    let orders =
        instruction.qualifiers.iter().any(|word| matches!(word.name, "acquire" | "release" | "acq_rel" | "seq_cst"));
    let (promises, memory) = match keyword {
        "udiv" | "sdiv" | "urem" | "srem" => {
            fixed.clear();
            (harmless, MemoryEffects::NONE)
        }
        "landingpad" | "indirectbr" => (harmless, MemoryEffects::NONE),
        "alloca" if instruction.flags.is_empty() => (harmless, both(MemoryEffects::INACCESSIBLE)),
        "fence" => (harmless - Promises::NOSYNC, MemoryEffects::ANY),
        "load" | "store" | "atomicrmw" | "cmpxchg" if orders => (harmless - Promises::NOSYNC, MemoryEffects::ANY),
        "load" | "store" | "atomicrmw" | "cmpxchg" if instruction.has_flag("volatile") => {
            let may_trap = if keyword == "load" { Promises::empty() } else { Promises::WILLRETURN };
            fixed.push("volatile".to_owned());
            (harmless - may_trap, both(MemoryEffects::ARGUMENTS | MemoryEffects::INACCESSIBLE))
        }
        "load" if instruction.flags.is_empty() => {
            (harmless, MemoryEffects { reads: MemoryEffects::ARGUMENTS, writes: 0 })
        }
        "load" | "store" | "atomicrmw" | "cmpxchg" => (harmless, both(MemoryEffects::ARGUMENTS)),
        "va_arg" => (harmless, MemoryEffects::ANY),
        "resume" => {
            (Promises::NORETURN | Promises::NOFREE | Promises::NOSYNC | Promises::NOCALLBACK, MemoryEffects::NONE)
        }
        "catchswitch" | "catchpad" | "cleanuppad" | "catchret" | "cleanupret" => {
            (Promises::empty(), MemoryEffects::ANY)
        }
        _ => return Err(Problem::refused(format_args!("this `{keyword}`"))),
    };
    Ok(Attributes { promises, memory, fixed, ..Attributes::default() })
}

/// The class of a block's `blockaddress`, if it has one.
fn address_class(builder: &Builder, block: LocalId) -> Option<u64> {
    let (module, wanted) = (builder.subject.module, [Ref::Item(builder.subject.function), Ref::Local(block)]);
    let mut addresses = builder
        .unit
        .users(builder.subject.function)
        .iter()
        .filter(|&&item| module.items[item].kind == ItemKind::BlockAddress);
    let address =
        addresses.find(|&&item| module.slots(module.items[item].line).iter().map(|slot| slot.target).eq(wanted))?;
    Some(builder.subject.classes[*address])
}
