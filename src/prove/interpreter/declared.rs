//! Calls of functions that have no body here. The input says what they do, within what their attributes allow.

use smallvec::smallvec;

use super::aliasing::Labels;
use super::bytes::Byte;
use super::contract::Contract;
use super::input::{Conduct, Ending, Nature, Options, Origin, Question, Target};
use super::machine::Machine;
use super::memory::Kind;
use super::promises::Promises;
use super::run::Stop::Inconclusive;
use super::run::{Argument, Call, Flow, Stop};
use super::value::{Lane, Object, Pointer, Typed, Value, scalars};

/// How many bytes a callee looks at, or writes, behind a pointer that it is passed.
const REACH: i64 = 64;

/// The size of what a `noalias` call returns, and its alignment.
const ALLOCATED: u64 = 1 << 12;

impl<'m> Machine<'_, '_, 'm> {
    pub fn call_declared(&mut self, callee: Object, contract: &Contract<'m>, arguments: Vec<Value>) -> Flow<Value> {
        let marks = self.marks;
        let passed = self.promise(contract, Some(callee), arguments)?;
        let may_keep = |pointer| self.promises.last().is_some_and(|call| call.lets_store(pointer));
        let escapes = |lane: &Lane| matches!(*lane, Lane::Pointer(it) if self.is_uncaptured(it) && may_keep(it));
        self.doubt_if(passed.iter().flatten().any(escapes))?;
        let nature = self.nature(callee, contract)?;
        let mut result = if nature.is_observable {
            self.call_observably(callee, contract, &passed, nature)
        } else {
            self.call_quietly(callee, contract, &passed)
        };
        if let (Ok(value), Some(index)) = (&mut result, nature.returned_argument) {
            *value = passed.get(index).filter(|argument| argument.len() == value.len()).ok_or(Inconclusive)?.clone();
        }
        // The callee keeps no pointer, so the marks of its parameters are free again.
        self.marks = marks;
        for lane in result.iter_mut().flatten() {
            if let Lane::Pointer(pointer) = lane {
                pointer.based_on &= !u64::MAX.unbounded_shl(marks);
            }
        }
        let is_poison = |value: &Value| value.iter().any(|lane| matches!(lane, Lane::Poison(_)));
        match self.finish_call(contract, result) {
            // The source may never have made this call, so nothing has held the answer to the callee's promises.
            Err(Stop::Undefined(_)) if !nature.is_observable => Err(Inconclusive),
            Ok(value) if !nature.is_observable && is_poison(&value) => Err(Inconclusive),
            result => result,
        }
    }

    /// The first call of a callee decides what it is like, and later ones must not promise otherwise.
    fn nature(&mut self, callee: Object, contract: &Contract) -> Flow<Nature> {
        let is_noreturn = self.promises.last().is_some_and(|call| call.is_noreturn);
        // A call surely keeps its place among the others only if it may touch any memory at all.
        let is_ordered = |call: &Promises| call.inaccessible.reads && call.touches_other_memory();
        let may_be_observed =
            self.promises.iter().all(|call| call.inaccessible.writes && (is_noreturn || is_ordered(call)));
        let promised = Nature {
            is_observable: may_be_observed && self.promises.iter().all(|call| !call.labels.has_scopes()),
            returned_argument: contract.parameters.iter().position(|parameter| parameter.has("returned")),
            allocates: contract.result.has("noalias"),
        };
        let nature = *self.world.input.natures.entry(callee).or_insert(promised);
        let fits = (promised.is_observable || !nature.is_observable)
            && promised.returned_argument.is_none_or(|index| nature.returned_argument == Some(index))
            && (nature.allocates || !promised.allocates)
            && (nature.is_observable || !nature.allocates);
        if fits { Ok(nature) } else { Err(Inconclusive) }
    }

    /// The callee returns, writes nothing, and computes its result from the arguments that are numbers.
    fn call_quietly(&mut self, callee: Object, contract: &Contract<'m>, passed: &[Value]) -> Flow<Value> {
        let results = scalars(contract.layout, &contract.result.ty).ok_or(Inconclusive)?;
        let mut arguments = Vec::new();
        for (parameter, value) in contract.parameters.iter().zip(passed) {
            for (scalar, &lane) in scalars(contract.layout, &parameter.ty).ok_or(Inconclusive)?.into_iter().zip(value) {
                match lane {
                    Lane::Bits(bits) => arguments.push((scalar, bits)),
                    Lane::Pointer(_) => {}
                    _ => return Ok(smallvec![Lane::Unknown; results.len()]),
                }
            }
        }
        let question = |lane| Question::QuietResult { callee, arguments: arguments.clone(), lane };
        Ok(results.into_iter().enumerate().map(|(lane, scalar)| self.world.ask(question(lane), scalar)).collect())
    }

    fn call_observably(
        &mut self,
        callee: Object,
        contract: &Contract<'m>,
        passed: &[Value],
        nature: Nature,
    ) -> Flow<Value> {
        let number = self.calls.len();
        let conduct = self.conduct(number, passed);
        let mut arguments = Vec::new();
        for (parameter, lanes) in contract.parameters.iter().zip(passed) {
            let value = Typed { ty: parameter.ty.clone(), lanes: lanes.clone() };
            arguments.push(Argument { value, pointee: self.pointee(lanes)? });
        }
        let reads_memory =
            self.may_read(Pointer::NULL) && self.promises.iter().all(|call| !call.labels.excludes_scopes());
        self.calls.push(Call { callee, arguments, writes_before: self.memory.writes.len(), reads_memory, conduct });

        if let Some((target, size)) = conduct.write {
            self.write_for_callee(number, target, size, passed)?;
        }
        match conduct.ending {
            Ending::Exits => Err(Stop::Exits),
            Ending::Unwinds => Err(Stop::Unwinds),
            Ending::Returns if nature.allocates => Ok(smallvec![Lane::Pointer(self.memory.allocate(
                ALLOCATED.into(),
                ALLOCATED,
                Kind::Returned(number)
            )?)]),
            Ending::Returns if nature.returned_argument.is_some() => {
                Ok(smallvec![Lane::Unknown; scalars(contract.layout, &contract.result.ty).ok_or(Inconclusive)?.len()])
            }
            Ending::Returns => {
                let results =
                    scalars(contract.layout, &contract.result.ty).ok_or(Inconclusive)?.into_iter().enumerate();
                Ok(results
                    .map(|(lane, scalar)| self.world.ask(Question::Result { call: number, lane }, scalar))
                    .collect())
            }
        }
    }

    /// The source decides it, and the target's call of the same number does likewise.
    fn conduct(&mut self, number: usize, passed: &[Value]) -> Conduct {
        let known = self.world.input.conducts.get(&number).copied();
        if !self.is_source() {
            return known.unwrap_or_default();
        }
        let mut conduct = known.unwrap_or_else(|| {
            let options = self.options(passed);
            self.world.chooser.conduct(&options)
        });
        if self.promises.last().is_some_and(|call| call.is_noreturn)
            && (conduct.ending == Ending::Returns || self.promises.iter().any(|call| call.is_willreturn))
        {
            conduct.ending = Ending::Exits;
        }
        self.world.input.conducts.insert(number, conduct);
        conduct
    }

    fn options(&self, passed: &[Value]) -> Options {
        let mut writes = Vec::new();
        for (index, value) in passed.iter().enumerate() {
            if let [Lane::Pointer(pointer)] = value[..]
                && let Some((object, size)) = self.reach(pointer)
                && self.may_write(pointer)
                && !self.is_constant(object)
            {
                writes.push((Target::Argument(index), size));
            }
        }
        if let Some((pointer, size)) = self.history.last_read.filter(|&(pointer, _)| self.may_write(pointer)) {
            writes.push((Target::At(pointer), size));
        }
        let may_unwind = self.promises.last().is_some_and(|call| !call.is_nounwind);
        Options { may_unwind, writes }
    }

    /// The object of a pointer, and how much of it a callee can reach from there.
    fn reach(&self, pointer: Pointer) -> Option<(Object, u64)> {
        let object = pointer.object.filter(|&object| self.memory.is_alive(object))?;
        let extent = self.bounds(object)?.extent;
        let is_hidden = matches!(object, Object::Global(index) if self.world.program.symbol(index).is_hidden);
        let is_within = extent.holds(pointer.offset, 1) && !is_hidden;
        is_within.then(|| (object, (extent.end - pointer.offset).min(REACH) as u64))
    }

    fn pointee(&mut self, argument: &[Lane]) -> Flow<Vec<Byte>> {
        let &[Lane::Pointer(pointer)] = argument else { return Ok(Vec::new()) };
        let Some((object, size)) = self.reach(pointer) else { return Ok(Vec::new()) };
        let is_lent_elsewhere = self.exclusive_marks(Some(object)) & !pointer.based_on != 0;
        let has_scopes = self.promises.iter().any(|call| call.labels.excludes_scopes());
        if is_lent_elsewhere || has_scopes || !self.may_read(pointer) {
            return Ok(Vec::new());
        }
        self.spend(size as u32 / 16)?;
        Ok(self.get(object, pointer.offset, size).map(|bytes| bytes.into_vec()).unwrap_or_default())
    }

    fn write_for_callee(&mut self, number: usize, target: Target, size: u64, passed: &[Value]) -> Flow<()> {
        let pointer = match target {
            Target::At(pointer) => pointer,
            Target::Argument(index) => match passed.get(index).map(|value| &value[..]) {
                Some(&[Lane::Pointer(pointer)]) => pointer,
                _ => return Err(Inconclusive),
            },
        };
        if self.reach(pointer).is_none_or(|(_, reach)| reach < size) {
            return Err(Inconclusive);
        }
        let bytes: Vec<Byte> = (0..size as i64).map(|offset| Byte::Given(Origin::Write(number), offset)).collect();
        self.write(pointer, &bytes, &Labels::default())
    }
}
