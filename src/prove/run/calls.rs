//! What the attributes at a call and on its callee make of it.

use super::access::Claims;
use super::operations::{Nature, Operation, WAY_BITS};
use super::{Outcome, Run, Task};
use crate::ir::LocalId;
use crate::prove::code::attributes::{self, Effects, Part};
use crate::prove::code::lanes::{self, Lane};
use crate::prove::code::library;
use crate::prove::meaning::Scalar;
use crate::prove::memory::Clobber;
use crate::prove::terms::{FALSE, TRUE};
use crate::syntax::{Attribute, Attributes, Call, Header, Instruction, Operand, Type, ValueKind, is_fast_math_flag};

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn call(&mut self, local: LocalId, instruction: &Instruction<'m>, call: &Call<'m>) -> Outcome<()> {
        let known = self.known_attributes(local, call);
        let mut arguments = Vec::new();
        for (argument, attributes) in call.arguments.iter().zip(&known[2..]) {
            let mut value = if argument.ty == Type::Metadata { Vec::new() } else { self.operand(argument)? };
            self.constrain(&mut value, &argument.ty, attributes)?;
            arguments.push(value);
        }
        let modelled = if instruction.keyword.text == "call" {
            self.intrinsic(local, instruction, call, &arguments)?
        } else {
            None
        };
        let (mut result, way_out) = match modelled {
            Some(result) => (result, self.terms.constant(0, WAY_BITS)),
            None => {
                let operation = self.operation_of_call(local, instruction, call, &arguments, known.clone())?;
                let Some(effect) = self.perform(operation)? else { return Ok(()) };
                (effect.result, effect.way_out)
            }
        };

        // What is promised of the result, and `noreturn`, hold only where the call returns.
        let targets = self.code.labels(local, instruction);
        if targets.len() > 1 {
            self.state.define(local, &result);
            self.go_to(self.ways_out(&targets, way_out).into_iter().skip(1))?;
            self.state.path = self.terms.and(self.state.path, self.terms.is_zero(way_out));
        }
        if attributes::has(&known[0], "noreturn") {
            return self.require(FALSE, "the callee may return");
        }
        if let Some(index) = known[2..].iter().position(|list| attributes::has(list, "returned")) {
            let argument = &arguments[index];
            if argument
                .iter()
                .map(|scalar| scalar.lane(self.terms))
                .eq(result.iter().map(|scalar| scalar.lane(self.terms)))
            {
                result.clone_from(argument);
            }
        }
        self.constrain(&mut result, call.result_type(), &known[1])?;
        self.constrain_by_metadata(&mut result, call.result_type(), local, instruction)?;
        self.state.define(local, &result);
        self.go_to(targets.first().map(|&normal| (normal, TRUE)))
    }

    /// The attributes at a call, each list with what the left module promises of the callee.
    pub(super) fn known_attributes(&self, local: LocalId, call: &Call<'m>) -> Vec<Attributes<'m>> {
        let (code, mut known) = (self.code, written_attributes(call));
        let callee = code
            .subject
            .item(code.line(local), call.callee.span)
            .and_then(|callee| self.setting.callees.header(&code.subject, callee));
        let fits = |header: &Header<'m>| {
            header.parameters.len() <= call.arguments.len()
                && (header.is_variadic || header.parameters.len() == call.arguments.len())
                && header.result == *call.result_type()
                && header
                    .parameters
                    .iter()
                    .zip(&call.arguments)
                    .all(|(parameter, argument)| parameter.ty == argument.ty)
        };
        if let Some(header) = callee.filter(fits) {
            let forgoes_builtins =
                |attribute: &Attribute| attribute.name == "nobuiltin" || attribute.name.starts_with("\"no-builtin");
            let is_builtin = !known[0]
                .iter()
                .chain(&header.attributes)
                .chain(&self.setting.source.header.attributes)
                .any(forgoes_builtins);
            if is_builtin && !header.has_body {
                for (index, _) in
                    call.arguments.iter().enumerate().filter(|(_, argument)| argument.ty == Type::Pointer(0))
                {
                    known[2 + index].extend(library::of_argument(header.name.text, index));
                }
            }
            let declared = [header.attributes, header.result_attributes]
                .into_iter()
                .chain(header.parameters.into_iter().map(|parameter| parameter.attributes));
            known.iter_mut().zip(declared).for_each(|(list, declared)| list.extend(declared));
        }
        // If the source does not unwind, neither does what it calls with no landing pad.
        if code.instruction(local).is_some_and(|instruction| instruction.keyword.text == "call") {
            known[0]
                .extend(self.setting.source.header.attributes.iter().filter(|attribute| attribute.name == "nounwind"));
        }
        known
    }

    fn operation_of_call(
        &mut self,
        local: LocalId,
        instruction: &Instruction<'m>,
        call: &Call<'m>,
        arguments: &[Vec<Scalar>],
        known: Vec<Attributes<'m>>,
    ) -> Outcome<Operation<'m>> {
        let (code, line, claimed) = (self.code, self.line, written_attributes(call));
        let mut operands = arguments.concat();
        let callee = match call.callee.kind {
            ValueKind::Global if call.intrinsic().is_some() => call.callee.text.to_owned(),
            ValueKind::Global | ValueKind::Assembly(_) => code.spelling(line, call.callee.span),
            _ => {
                operands.extend(self.value(&Type::Pointer(0), &call.callee)?);
                String::new()
            }
        };
        for operand in call.bundles.iter().flat_map(|bundle| &bundle.operands) {
            let value = self.operand(operand)?;
            value.iter().for_each(|&scalar| self.capture(scalar));
            operands.extend(value);
        }
        for (value, attributes) in arguments.iter().zip(&known[2..]) {
            for &scalar in value {
                if attributes::never_captures(attributes) {
                    self.keep_in_memory(scalar.provenance)
                } else {
                    self.capture(scalar)
                }
            }
        }

        let nature = self.nature_of_call(instruction, call, arguments, &known);
        let argument_spelling = |argument: &Operand<'m>| match argument.ty {
            Type::Metadata => code.spelling(line, argument.span),
            _ => code.type_spelling(&argument.ty),
        };
        let is_fixed =
            |each: &Attribute, all: &[Attribute]| attributes::part(each, all) == Part::Fixed || each.name == "returned";
        let flags = instruction
            .flags
            .iter()
            .map(|flag| flag.name)
            .filter(|&flag| is_fast_math_flag(flag) || flag == "musttail");
        let key = (
            (
                callee,
                code.type_spelling(&call.ty),
                call.arguments.iter().map(argument_spelling).collect::<Vec<_>>(),
                call.forwards_varargs,
            ),
            (flags.collect::<Vec<_>>(), code.spellings(line, &call.modifiers, |_, _| true)),
            claimed.iter().map(|list| code.spellings(line, list, is_fixed)).collect::<Vec<_>>(),
            call.bundles.iter().map(|bundle| (bundle.tag, bundle.operands.len())).collect::<Vec<_>>(),
            matches!(nature, Nature::Event { may_unwind: true, .. })
                .then_some((instruction.keyword.text, instruction.operands.len())),
        );
        let claims = self.claims_of_call(local, instruction);
        let has_float_flags = instruction.flags.iter().any(|flag| is_fast_math_flag(flag.name));
        let result = lanes::or_handle(code.subject.layout, call.result_type());
        Ok(Operation {
            key: self.terms.unknown("operation", key, &[], WAY_BITS),
            operands,
            result,
            nature,
            claimed,
            known,
            claims,
            has_float_flags,
        })
    }

    /// `tail` promises that the callee leaves the caller's stack alone, which is no claim if none of that is in memory.
    pub(super) fn claims_of_call(&self, local: LocalId, instruction: &Instruction<'m>) -> Claims {
        let mut claims = self.claims(local, instruction);
        if instruction.has_flag("tail") && (self.task != Task::Check || self.has_stack_in_memory()) {
            claims.others.push("tail".to_owned());
        }
        claims
    }

    fn has_stack_in_memory(&self) -> bool {
        let code = self.code;
        let is_private = |local| {
            self.slots.iter().any(|(&provenance, &slot)| slot == local && self.private_slot(provenance).is_some())
        };
        code.instructions().any(|(local, instruction)| instruction.keyword.text == "alloca" && !is_private(local))
            || code.header.is_variadic
            || code.header.parameters.iter().any(|parameter| attributes::has(&parameter.attributes, "byval"))
    }

    fn nature_of_call(
        &self,
        instruction: &Instruction,
        call: &Call,
        arguments: &[Vec<Scalar>],
        known: &[Attributes],
    ) -> Nature {
        let has = |name| attributes::has(&known[0], name);
        // An operand bundle can give any call an effect.
        let effects = if call.bundles.is_empty() { Effects::of(&known[0]) } else { Effects::ANY };
        let always_returns = has("willreturn") && has("nounwind");
        // A coroutine may go on in another thread, and a convergent call depends on which others make it.
        let is_tied_to_its_place = has("convergent")
            || has("strictfp")
            || self.code.has_attribute("presplitcoroutine")
            || instruction.keyword.text == "callbr";
        let is_copied = |list: &Attributes| attributes::has(list, "byval");
        if effects.writes == 0
            && always_returns
            && !is_tied_to_its_place
            && !matches!(call.callee.kind, ValueKind::Assembly(_))
        {
            let reads_memory = effects.reads != 0 || known.iter().any(is_copied);
            return Nature::Function { reads_memory, is_speculatable: has("speculatable") && !reads_memory };
        }
        let is_written = |list: &Attributes| {
            effects.writes & Effects::ARGUMENTS != 0
                && !["readonly", "readnone"].iter().any(|name| attributes::has(list, name))
        };
        let written =
            arguments.iter().zip(&known[2..]).filter(|(_, list)| is_written(list)).flat_map(|(value, _)| value);
        let passes_handles = arguments.iter().flatten().any(|scalar| scalar.lane(self.terms) == Lane::HANDLE);
        let elsewhere =
            effects.writes & Effects::OTHER != 0 || (passes_handles && effects.writes & Effects::ARGUMENTS != 0);
        let clobber = Clobber {
            through: written.filter(|scalar| scalar.is_pointer()).map(|scalar| scalar.provenance).collect(),
            elsewhere,
            errno: effects.writes & Effects::ERRNO != 0,
            hidden: effects.writes != 0,
            frees: effects.writes & (Effects::ARGUMENTS | Effects::OTHER) != 0 && !(has("nofree") && has("nosync")),
        };
        let may_unwind = !instruction.operands.is_empty() && (instruction.keyword.text == "callbr" || !has("nounwind"));
        Nature::Event { clobber, always_returns, may_unwind }
    }
}

fn written_attributes<'m>(call: &Call<'m>) -> Vec<Attributes<'m>> {
    let of_arguments = call.arguments.iter().map(|argument| argument.attributes.clone());
    [call.attributes.clone(), call.result_attributes.clone()].into_iter().chain(of_arguments).collect()
}
