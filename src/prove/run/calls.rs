//! Calls, and the instructions that are not modelled. All that is known of these is that the same operation on the same
//! operands and memory does the same.
//!
//! An *event* may write, or never return, so both sides must have the same events in the same order. Anything else is a
//! function of its operands, which the source may compute as often as it likes, or not use.

use super::access::Claims;
use super::{Outcome, Run, Task};
use crate::ir::LocalId;
use crate::prove::code::attributes::{self, Effects, Part};
use crate::prove::code::lanes::{self, Lane};
use crate::prove::code::library;
use crate::prove::failure::{Mismatch, Problem};
use crate::prove::meaning::Scalar;
use crate::prove::memory::{Clobber, History, Memory};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, TRUE, Term};
use crate::syntax::{
    Attribute, Attributes, Call, Details, Header, Instruction, Opcode, Operand, Type, ValueKind, is_fast_math_flag,
};

#[derive(Clone)]
pub struct Operation<'m> {
    /// Stands for all that must be spelled the same on both sides.
    key: Term,
    operands: Vec<Scalar>,
    result: Vec<Lane>,
    nature: Nature,
    /// The attributes of a call, of its result and of each argument: those at the call, and those with the callee's.
    claimed: Vec<Attributes<'m>>,
    known: Vec<Attributes<'m>>,
    claims: Claims,
    has_float_flags: bool,
}

#[derive(Clone)]
enum Nature {
    Event { clobber: Clobber, always_returns: bool, may_unwind: bool },
    Function { reads_memory: bool, is_speculatable: bool },
}

pub struct Performed<'m> {
    operation: Operation<'m>,
    effect: Effect,
}

#[derive(Clone)]
struct Effect {
    result: Vec<Scalar>,
    memory: Memory,
    goes_on: Term,
    /// Which of a terminator's targets comes next.
    way_out: Term,
}

const WAY_BITS: u32 = 32;

/// Whether an instruction does nothing but compute a value.
pub fn is_computation(keyword: &str) -> bool {
    matches!(
        Opcode::of(keyword),
        Opcode::Commutative | Opcode::Binary | Opcode::Division | Opcode::Compare | Opcode::Pure
    )
}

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

    fn ways_out(&self, targets: &[LocalId], way_out: Term) -> Vec<(LocalId, Term)> {
        let (terms, mut is_left) = (self.terms, TRUE);
        let mut way = |(index, &target): (usize, &LocalId)| {
            let is_this = if index + 1 == targets.len() {
                TRUE
            } else {
                terms.equal(way_out, terms.constant(index as u128, WAY_BITS))
            };
            let condition = terms.and(is_left, is_this);
            is_left = terms.and_not(is_left, is_this);
            (target, condition)
        };
        targets.iter().enumerate().map(&mut way).collect()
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
        let mut claims = self.claims(local, instruction);
        // `tail` promises that the callee leaves the caller's allocas alone.
        if instruction.has_flag("tail") && (self.task != Task::Check || self.has_stack_in_memory()) {
            claims.others.push("tail".to_owned());
        }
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
            frees: effects.writes & (Effects::ARGUMENTS | Effects::OTHER) != 0 && !(has("nofree") && has("nosync")),
        };
        let may_unwind = !instruction.operands.is_empty() && (instruction.keyword.text == "callbr" || !has("nounwind"));
        Nature::Event { clobber, always_returns, may_unwind }
    }

    /// An instruction that is not modelled must be the same on both sides.
    pub(super) fn unmodelled(&mut self, local: LocalId, instruction: &Instruction<'m>) -> Outcome<()> {
        let (code, line, keyword) = (self.code, self.line, instruction.keyword.text);
        let mut operands = Vec::new();
        for operand in instruction.operands.iter().filter(|operand| operand.ty != Type::Label) {
            operands.extend(self.operand(operand)?);
        }
        operands.iter().for_each(|&scalar| self.capture(scalar));
        let targets = code.labels(local, instruction);
        let details = self.detail_spelling(instruction);
        let attached =
            instruction.attachments.iter().filter(|attachment| !super::values::HINTS.contains(&attachment.kind.text));
        let key = (
            (
                keyword,
                details,
                instruction.operands.iter().map(|operand| code.type_spelling(&operand.ty)).collect::<Vec<_>>(),
            ),
            [&instruction.flags, &instruction.qualifiers].map(|words| code.spellings(line, words, |_, _| true)),
            attached.map(|attachment| code.attachment_spelling(line, attachment)).collect::<Vec<_>>(),
            targets
                .iter()
                .map(|&target| code.address_class(target).filter(|_| keyword == "indirectbr"))
                .collect::<Vec<_>>(),
        );
        let is_inert = matches!(keyword, "landingpad" | "alloca" | "indirectbr");
        let nature = if is_computation(keyword) && keyword != "freeze" {
            Nature::Function { reads_memory: false, is_speculatable: Opcode::of(keyword) != Opcode::Division }
        } else {
            let clobber = Clobber { elsewhere: !is_inert, frees: !is_inert, ..Clobber::default() };
            Nature::Event { clobber, always_returns: is_inert, may_unwind: !targets.is_empty() }
        };
        let key = self.terms.unknown("operation", key, &[], WAY_BITS);
        let (claimed, known, claims) = Default::default();
        let operation = Operation {
            key,
            operands,
            result: vec![Lane::HANDLE],
            nature,
            claimed,
            known,
            claims,
            has_float_flags: false,
        };
        let effect = self.perform(operation).map_err(|problem| {
            if let Problem::Unmatched(Mismatch::Step) = problem { Problem::NotModelled } else { problem }
        })?;
        let Some(effect) = effect else { return Ok(()) };
        self.state.define(local, &effect.result);
        self.go_to(self.ways_out(&targets, effect.way_out))
    }

    /// `None` if it turns out never to be reached.
    fn perform(&mut self, operation: Operation<'m>) -> Outcome<Option<Effect>> {
        let effect = if self.task == Task::Check {
            self.effect_in_the_source(&operation)?
        } else {
            Some(self.own_effect(&operation))
        };
        let Some(effect) = effect else { return Ok(None) };
        self.note(|trace| &mut trace.calls, &[operation.key], Performed { operation, effect: effect.clone() });
        (self.state.memory, self.state.path) = (effect.memory, self.terms.and(self.state.path, effect.goes_on));
        Ok(Some(effect))
    }

    fn own_effect(&mut self, operation: &Operation) -> Effect {
        let (terms, memory) = (self.terms, self.state.memory);
        let (lanes, first_way) = (operation.result.iter().enumerate(), terms.constant(0, WAY_BITS));
        match &operation.nature {
            &Nature::Function { reads_memory, .. } => {
                let memory_read = reads_memory.then(|| self.world.memories.as_last_written(memory));
                let operands: Vec<Term> = operation.operands.iter().flat_map(|operand| operand.parts()).collect();
                let mut result: Vec<Scalar> = lanes
                    .map(|(index, &lane)| {
                        Scalar::unknown(terms, "result", (operation.key, memory_read, index), &operands, lane)
                    })
                    .collect();
                if operation.known.first().is_some_and(|list| attributes::has(list, "nocreateundeforpoison"))
                    && !operation.has_float_flags
                {
                    let takes_poison =
                        terms.any(operation.operands.iter().map(|operand| terms.not(operand.is_defined(terms))));
                    result.iter_mut().for_each(|scalar| scalar.poison = terms.and(scalar.poison, takes_poison));
                }
                Effect { result, memory, goes_on: TRUE, way_out: first_way }
            }
            Nature::Event { clobber, always_returns, may_unwind } => {
                let event = self.new_event();
                Effect {
                    result: lanes
                        .map(|(index, &lane)| Scalar::unknown(terms, "result of event", (event, index), &[], lane))
                        .collect(),
                    memory: self.world.memories.make(History::Event(memory, event, clobber.clone())),
                    goes_on: if *always_returns { TRUE } else { terms.unknown("goes on", event, &[], 1) },
                    way_out: if *may_unwind { terms.unknown("way out", event, &[], WAY_BITS) } else { first_way },
                }
            }
        }
    }

    pub(super) fn new_event(&mut self) -> usize {
        self.world.events += 1;
        self.world.events
    }

    fn effect_in_the_source(&mut self, operation: &Operation<'m>) -> Outcome<Option<Effect>> {
        let (terms, calls) = (self.terms, &self.world.trace.calls);
        let is_function = |performed: &Performed| matches!(performed.operation.nature, Nature::Function { .. });
        let mut candidates = self.at_any_time(calls, operation.key, is_function);
        candidates
            .extend(self.due(calls, |performed| performed.operation.key == operation.key && !is_function(performed)));
        candidates.sort_by_key(|(_, step)| step.what.operation.operands != operation.operands);

        let claims_nothing = operation.claims.others.iter().all(|claim| claim == "tail") && !operation.adds_promises();
        let is_speculatable =
            matches!(operation.nature, Nature::Function { is_speculatable: true, .. }) && claims_nothing;
        if is_speculatable {
            let own = self.own_effect(operation);
            if candidates.is_empty() || !own.result.iter().any(|scalar| self.is_new(scalar.bits)) {
                return Ok(Some(own));
            }
        }
        let mut promise = None;
        let matched =
            self.cover(candidates, if is_speculatable { Depth::Quick } else { Depth::Full }, |run, attempt, step| {
                let theirs = &step.what.operation;
                run.same_inputs(attempt, theirs, step.memory, operation)?;
                let claim = operation.claims.others.iter().find(|claim| !theirs.claims.others.contains(claim));
                promise = unfounded(operation, &theirs.known)
                    .or(claim.and_then(|claim| claim.split(' ').next().map(str::to_owned)));
                let is_one_to_one = !attributes::has(operation.known.first().map_or(&[], Vec::as_slice), "convergent")
                    || step.path == run.state.path;
                if promise.is_none() && is_one_to_one { Ok(()) } else { Err(Mismatch::Path) }
            });
        let matched = match matched {
            Ok(matched) if matched.steps.is_empty() => return Ok(None),
            Ok(matched) => matched,
            Err(_) if is_speculatable => return Ok(Some(self.own_effect(operation))),
            Err(mismatch) => return Err(promise.map_or(Problem::Unmatched(mismatch), Problem::Promise)),
        };
        let (junction, effects) = (&matched.junction, || matched.steps.iter().map(|step| &step.what.effect));
        let term = |of: fn(&Effect) -> Term| {
            junction.choose(effects().map(of).collect(), |selector, then, otherwise| {
                terms.choose(selector, then, otherwise)
            })
        };
        let lane = |index: usize| junction.scalar(terms, effects().map(|effect| effect.result[index]).collect());
        let memories = matched
            .steps
            .iter()
            .map(|step| if is_function(&step.what) { self.state.memory } else { step.what.effect.memory })
            .collect();
        Ok(Some(Effect {
            result: (0..operation.result.len()).map(lane).collect::<Option<_>>().ok_or(Problem::Invalid)?,
            memory: junction.memory(&mut self.world.memories, memories),
            goes_on: term(|effect| effect.goes_on).ok_or(Problem::Invalid)?,
            way_out: term(|effect| effect.way_out).ok_or(Problem::Invalid)?,
        }))
    }

    fn same_inputs(
        &mut self,
        attempt: Attempt,
        theirs: &Operation,
        their_memory: Memory,
        own: &Operation,
    ) -> Result<(), Mismatch> {
        self.refine_all(attempt, &theirs.operands, &own.operands)?;
        let memories = [their_memory, self.state.memory];
        match theirs.nature {
            Nature::Function { reads_memory: false, .. } => Ok(()),
            Nature::Function { .. } => {
                let [source, target] = memories.map(|memory| self.world.memories.as_last_written(memory));
                self.same_memory(attempt, source, target)
            }
            Nature::Event { .. } => self.same_memory(attempt, memories[0], memories[1]),
        }
    }
}

impl Operation<'_> {
    /// Whether the call promises more than its callee does.
    fn adds_promises(&self) -> bool {
        self.claimed
            .iter()
            .zip(&self.known)
            .any(|(claimed, known)| attributes::first_unfounded(claimed, &known[claimed.len()..]).is_some())
    }
}

fn written_attributes<'m>(call: &Call<'m>) -> Vec<Attributes<'m>> {
    let of_arguments = call.arguments.iter().map(|argument| argument.attributes.clone());
    [call.attributes.clone(), call.result_attributes.clone()].into_iter().chain(of_arguments).collect()
}

/// The name of a promise at a call that does not follow from what is known.
fn unfounded(operation: &Operation, known: &[Attributes]) -> Option<String> {
    let mut lists = operation.claimed.iter().zip(known);
    lists
        .find_map(|(claimed, known)| attributes::first_unfounded(claimed, known))
        .map(|promise| promise.name.to_owned())
}
