//! The state of a run, and its way through the blocks of a function.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::aliasing::History;
use super::constant::Place;
use super::contract::Contract;
use super::input::{Question, World};
use super::memory::Memory;
use super::program::Code;
use super::promises::Promises;
use super::run::Stop::Inconclusive;
use super::run::{Call, Cause, CauseId, Fault, Flow, Mode, Role, Run, Stop, Trail};
use super::value::{Computed, Lane, Object, Parts, Scalar, Typed, Value, parts};
use crate::ir::{LocalId, Opcode, Ref};
use crate::syntax::{self, Details, Instruction, Operand, Type, ValueKind};

/// What entering a function costs, in steps.
const STEPS_TO_ENTER: u32 = 8;

pub(super) struct Machine<'r, 'w, 'm> {
    pub world: &'r mut World<'w, 'm>,
    pub mode: Mode,
    pub memory: Memory,
    pub history: History<'m>,
    /// One for each call in progress, outermost first.
    pub promises: Vec<Promises>,
    pub calls: Vec<Call<'m>>,
    pub exclusive: FxHashSet<Object>,
    pub dead: FxHashSet<Object>,
    pub reads_addresses: bool,
    /// How many bits of [`Pointer::based_on`](super::Pointer::based_on) are in use.
    pub marks: u32,
    /// The instruction or the parameter that is to blame for what goes wrong now.
    pub at: &'m str,
    pub trail: Trail,
    picks: u32,
    steps: u32,
}

/// One call of a function that has a body.
pub(super) struct Frame<'c, 'm> {
    pub code: &'c Code<'m>,
    /// The instruction that is being run.
    pub local: LocalId,
    values: FxHashMap<LocalId, Value>,
}

enum Next {
    Instruction,
    Block(LocalId),
    Return(Value),
}

pub fn run<'m>(world: &mut World<'_, 'm>, mode: Mode) -> Run<'m> {
    let mut machine = Machine {
        world,
        mode,
        memory: Memory::default(),
        history: History::default(),
        promises: Vec::new(),
        calls: Vec::new(),
        exclusive: FxHashSet::default(),
        dead: FxHashSet::default(),
        reads_addresses: false,
        marks: 0,
        at: "",
        trail: Trail::default(),
        picks: 0,
        steps: 0,
    };
    let end = machine.start();
    let Machine { calls, memory, exclusive, dead, trail, reads_addresses, steps, .. } = machine;
    Run { end, calls, writes: memory.writes, exclusive, dead, trail, reads_addresses, steps }
}

impl<'m> Frame<'_, 'm> {
    pub fn place(&self) -> Place {
        Place { side: self.code.side, line: self.code.subject.body.locals[self.local].line }
    }

    pub fn parts(&self, ty: &Type<'m>) -> Flow<Parts> {
        parts(self.code.subject.layout, ty).ok_or(Inconclusive)
    }

    fn local_of(&self, value: &syntax::Value) -> Flow<LocalId> {
        self.code.subject.module.target(self.place().line, value.span).and_then(Ref::local).ok_or(Inconclusive)
    }
}

impl<'m> Machine<'_, '_, 'm> {
    fn start(&mut self) -> Flow<Typed<'m>> {
        let subject = self.world.program.subjects[self.mode.side];
        let code = self.world.program.code(self.mode.side, subject.function).ok_or(Inconclusive)?;
        let mut arguments = Vec::new();
        for (index, parameter) in code.header.parameters.iter().enumerate() {
            let parts = parts(subject.layout, &parameter.ty).ok_or(Inconclusive)?;
            let lanes = parts.iter().enumerate();
            let value: Value =
                lanes.map(|(lane, part)| self.world.ask(Question::Argument { index, lane }, part.scalar)).collect();
            if self.mode.trusts_callers
                && self.under_attributes(&parameter.attributes, &parameter.ty, value.clone()).as_ref() != Ok(&value)
            {
                return Err(Inconclusive);
            }
            arguments.push(value);
        }
        let lanes = self.call_defined(&code, &Contract::of_entry(&code), arguments)?;
        Ok(Typed { ty: code.header.result.clone(), lanes })
    }

    pub fn run_body(&mut self, code: &Rc<Code<'m>>, arguments: Vec<Value>) -> Flow<Value> {
        self.spend(STEPS_TO_ENTER)?;
        let body = code.subject.body;
        let mut block = *body.blocks.first().ok_or(Inconclusive)?;
        let mut frame = Frame { code, local: block, values: body.arguments().zip(arguments).collect() };
        'blocks: loop {
            for local in body.instructions_in(block) {
                if body.locals[local].opcode == Opcode::Phi || code.subject.skips(local) {
                    continue;
                }
                let instruction = self.go_to(&mut frame, local)?;
                match self.step(&mut frame, instruction)? {
                    Next::Instruction => {}
                    Next::Return(value) => return Ok(value),
                    Next::Block(next) => {
                        self.cross(&mut frame, block, next)?;
                        block = next;
                        continue 'blocks;
                    }
                }
            }
            return Err(Inconclusive);
        }
    }

    fn go_to<'c>(&mut self, frame: &mut Frame<'c, 'm>, local: LocalId) -> Flow<&'c Instruction<'m>> {
        self.spend(1)?;
        frame.local = local;
        let subject = frame.code.subject;
        self.at = subject.module.str(subject.body.locals[local].whole_line().span);
        frame.code.instruction(local).ok_or(Inconclusive)
    }

    /// Gives the phis of `to` their values, all at once.
    fn cross(&mut self, frame: &mut Frame<'_, 'm>, from: LocalId, to: LocalId) -> Flow<()> {
        self.trail.edges.push((frame.code.subject.function, from, to));
        let body = frame.code.subject.body;
        let mut values = SmallVec::<[_; 4]>::new();
        for phi in body.instructions_in(to).take_while(|&local| body.locals[local].opcode == Opcode::Phi) {
            let instruction = self.go_to(frame, phi)?;
            let entry = instruction.operands.chunks_exact(2).find(|entry| frame.local_of(&entry[1].value) == Ok(from));
            let incoming = &entry.ok_or(Inconclusive)?[0];
            let value = self.operand(frame, incoming)?;
            values.push((phi, self.under_fast_math(instruction, &incoming.ty, value)));
        }
        frame.values.extend(values);
        Ok(())
    }

    fn step(&mut self, frame: &mut Frame<'_, 'm>, instruction: &Instruction<'m>) -> Flow<Next> {
        let jump = |frame: &Frame, target: &Operand| frame.local_of(&target.value).map(Next::Block);
        let value = match (instruction.keyword.text, &instruction.operands[..]) {
            ("ret", []) => return Ok(Next::Return(Value::new())),
            ("ret", [value]) => return self.operand(frame, value).map(Next::Return),
            ("br", [target]) => return jump(frame, target),
            ("br", [condition, yes, no]) => {
                let target = if self.condition(frame, condition)? == 1 { yes } else { no };
                return jump(frame, target);
            }
            ("switch", [condition, default, cases @ ..]) => {
                let bits = self.condition(frame, condition)?;
                self.trail.compared.extend(cases.iter().filter_map(|case| case.value.integer()));
                for case in cases.chunks_exact(2) {
                    if self.condition(frame, &case[0])? == bits {
                        return jump(frame, &case[1]);
                    }
                }
                return jump(frame, default);
            }
            ("unreachable", _) => return Err(self.undefined("is reached")),
            ("resume", _) => return Err(Stop::Unwinds),
            ("invoke", [normal, unwind]) => match self.call(frame, instruction) {
                Err(Stop::Unwinds) => return jump(frame, unwind),
                result => {
                    frame.values.insert(frame.local, result?);
                    return jump(frame, normal);
                }
            },
            ("landingpad", _) => land(frame, instruction)?,
            ("call", _) => self.call(frame, instruction)?,
            ("alloca", _) => self.alloca(frame, instruction)?,
            ("load" | "store" | "atomicrmw" | "cmpxchg" | "fence", _) => self.access(frame, instruction)?,
            _ => {
                let operands = self.operands(frame, &instruction.operands)?;
                self.compute(frame.code.subject.layout, instruction, &operands)?
            }
        };
        frame.values.insert(frame.local, value);
        Ok(Next::Instruction)
    }

    fn condition(&mut self, frame: &Frame<'_, 'm>, operand: &Operand<'m>) -> Flow<u128> {
        let value = self.operand(frame, operand)?;
        self.number(&value, "branches on poison")
    }

    /// An integer that must not be poison.
    pub fn number(&mut self, value: &[Lane], deed: &'static str) -> Flow<u128> {
        match *value {
            [Lane::Bits(bits)] => Ok(bits),
            [Lane::Poison(poison)] => Err(self.undefined_by(poison, deed)),
            _ => Err(Inconclusive),
        }
    }

    pub fn operand(&mut self, frame: &Frame<'_, 'm>, operand: &Operand<'m>) -> Flow<Value> {
        self.value(frame, &operand.ty, &operand.value)
    }

    pub fn operands(&mut self, frame: &Frame<'_, 'm>, operands: &[Operand<'m>]) -> Flow<Vec<Value>> {
        operands.iter().map(|operand| self.operand(frame, operand)).collect()
    }

    pub fn value(&mut self, frame: &Frame<'_, 'm>, ty: &Type<'m>, value: &syntax::Value<'m>) -> Flow<Value> {
        match value.kind {
            ValueKind::Local => frame.values.get(&frame.local_of(value)?).cloned().ok_or(Inconclusive),
            _ => self.constant(frame.place(), ty, value, true),
        }
    }

    pub fn spend(&mut self, steps: u32) -> Flow<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.mode.most_steps { Err(Inconclusive) } else { Ok(()) }
    }

    pub fn is_source(&self) -> bool {
        self.mode.role == Role::Source
    }

    /// For what may be undefined behaviour. A target goes on, since that is one of its behaviours either way.
    pub fn doubt_if(&self, may_be_undefined: bool) -> Flow<()> {
        if may_be_undefined && self.is_source() { Err(Inconclusive) } else { Ok(()) }
    }

    /// A value that is not poison, and otherwise open.
    pub fn pick(&mut self, scalar: Scalar) -> Lane {
        if self.is_source() {
            return Lane::Unknown;
        }
        self.picks += 1;
        self.world.ask(Question::Pick(self.picks), scalar)
    }

    fn cause(&mut self, deed: &'static str) -> CauseId {
        self.world.program.intern(Cause { text: self.at, deed })
    }

    pub fn poison(&mut self, deed: &'static str) -> Lane {
        Lane::Poison(Some(self.cause(deed)))
    }

    pub fn undefined(&mut self, deed: &'static str) -> Stop {
        self.undefined_by(None, deed)
    }

    pub fn undefined_by(&mut self, poison: Option<CauseId>, deed: &'static str) -> Stop {
        Stop::Undefined(Fault { cause: self.cause(deed), poison })
    }

    pub fn lane_of(&mut self, computed: Computed) -> Flow<Lane> {
        match computed {
            Computed::Lane(lane) => Ok(lane),
            Computed::Poison(deed) => Ok(self.poison(deed)),
            Computed::Undefined(deed) => Err(self.undefined(deed)),
        }
    }
}

/// Only the personality knows which exceptions a clause matches, unless it matches all.
fn land<'m>(frame: &Frame<'_, 'm>, pad: &Instruction<'m>) -> Flow<Value> {
    let Details::LandingPad { ty, clauses } = &pad.details else { return Err(Inconclusive) };
    let catches_all = clauses.first() == Some(&"catch") && matches!(pad.operands[0].value.kind, ValueKind::Null);
    if !catches_all && !clauses.is_empty() {
        return Err(Inconclusive);
    }
    Ok(smallvec![Lane::Unknown; frame.parts(ty)?.len()])
}
