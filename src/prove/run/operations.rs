//! Calls, and the instructions that are not modelled. All that is known of these is that the same operation on the same
//! operands and memory does the same.
//!
//! An *event* may write, or never return, so both sides must have the same events in the same order. Anything else is a
//! function of its operands, which the source may compute as often as it likes, or not use.

use super::access::Claims;
use super::values::{HINTS, is_computation};
use super::{Outcome, Run, Task};
use crate::ir::LocalId;
use crate::prove::code::attributes;
use crate::prove::code::lanes::Lane;
use crate::prove::failure::{Mismatch, Problem};
use crate::prove::meaning::Scalar;
use crate::prove::memory::{Clobber, History, Memory};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{TRUE, Term};
use crate::syntax::{Attributes, Instruction, Opcode, Type};

#[derive(Clone)]
pub struct Operation<'m> {
    /// Stands for all that must be spelled the same on both sides.
    pub key: Term,
    pub operands: Vec<Scalar>,
    pub result: Vec<Lane>,
    pub nature: Nature,
    /// The attributes of a call, of its result and of each argument: those at the call, and those with the callee's.
    pub claimed: Vec<Attributes<'m>>,
    pub known: Vec<Attributes<'m>>,
    pub claims: Claims,
    pub has_float_flags: bool,
}

#[derive(Clone)]
pub enum Nature {
    Event { clobber: Clobber, always_returns: bool, may_unwind: bool },
    Function { reads_memory: bool, is_speculatable: bool },
}

pub struct Performed<'m> {
    operation: Operation<'m>,
    effect: Effect,
}

#[derive(Clone)]
pub struct Effect {
    pub result: Vec<Scalar>,
    pub memory: Memory,
    pub goes_on: Term,
    /// Which of a terminator's targets comes next.
    pub way_out: Term,
}

pub const WAY_BITS: u32 = 32;

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn ways_out(&self, targets: &[LocalId], way_out: Term) -> Vec<(LocalId, Term)> {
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
        let attached = instruction.attachments.iter().filter(|attachment| !HINTS.contains(&attachment.kind.text));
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
    pub(super) fn perform(&mut self, operation: Operation<'m>) -> Outcome<Option<Effect>> {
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

/// The name of a promise at a call that does not follow from what is known.
fn unfounded(operation: &Operation, known: &[Attributes]) -> Option<String> {
    let mut lists = operation.claimed.iter().zip(known);
    lists
        .find_map(|(claimed, known)| attributes::first_unfounded(claimed, known))
        .map(|promise| promise.name.to_owned())
}
