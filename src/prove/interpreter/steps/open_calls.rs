//! Calls of functions that have no body here. The input says what they do, within what their attributes allow.

use std::rc::Rc;

use smallvec::smallvec;

use super::calls::{enter, exit, leave};
use crate::prove::interpreter::code::{Call, Contract, Labels};
use crate::prove::interpreter::input::{Conduct, Ending, Nature, Options, Question, Target};
use crate::prove::interpreter::machine::Machine;
use crate::prove::interpreter::memory::aliasing::TagId;
use crate::prove::interpreter::memory::{Byte, CallId, Fill, Kind, Origin};
use crate::prove::interpreter::promises::Activation;
use crate::prove::interpreter::run::{Argument, OpenCall, Typed};
use crate::prove::interpreter::stop::{Flow, Stop};
use crate::prove::interpreter::value::{Lane, Object, Pointer, Value};
use crate::syntax::MemoryEffects;

/// How many bytes a callee writes behind a pointer that it is passed.
const REACH: i64 = 64;

/// The size of what a `noalias` call returns, and its alignment.
const ALLOCATED: u64 = 1 << 12;

/// One that `never_returns` does not unwind either, whatever its attributes say.
pub fn call_open<'m>(
    machine: &mut Machine<'_, 'm>,
    callee: Object,
    call: &Call,
    contract: &Rc<Contract<'m>>,
    mut passed: Vec<Value>,
    never_returns: bool,
) -> Flow<Value> {
    if machine.is_whole() || call.labels.tag != TagId::default() || contract.allocator.is_some() {
        return Err(machine.cannot_run());
    }
    enter(machine, contract, callee, Some(call), &mut passed, &[])?;
    let leaks = contract.parameters.iter().zip(&passed).any(|(parameter, value)| {
        value.iter().any(|&lane| matches!(lane, Lane::Address(it) if machine.promises.may_leak(it)))
            || (parameter.may_be_stored && machine.may_hold_bare_argument(&parameter.shape, value))
    });
    machine.doubt_if(leaks, "passes on a pointer that `captures` rules out")?;
    let nature = nature(machine, callee, contract)?;
    let mut result = if nature.is_observable {
        call_observably(machine, callee, contract, &passed, nature, never_returns)
    } else {
        Ok(call_quietly(machine, callee, contract, &passed, nature))
    };
    if let (Ok(value), Some(index)) = (&mut result, nature.returned_argument) {
        *value = passed
            .get(index)
            .filter(|it| it.len() == contract.result.shape.parts.len())
            .ok_or(machine.cannot_run())?
            .clone();
    }
    // The source may never have made a quiet call, so nothing has held the answer to the callee's promises.
    let unheld = machine.unsure("returns what its attributes rule out");
    match leave(machine, result) {
        Err(Stop::Undefined(_)) if !nature.is_observable => Err(unheld),
        Ok(value) if !nature.is_observable && value.iter().any(|lane| lane.is_poison()) => Err(unheld),
        result => result,
    }
}

/// The first call of a callee decides what it is like, and later ones must not promise otherwise.
fn nature(machine: &mut Machine, callee: Object, contract: &Contract) -> Flow<Nature> {
    // A call surely keeps its place among the others only if it may touch any memory at all.
    let is_observable = |call: &Activation| {
        let MemoryEffects { reads, writes } = call.contract.memory;
        let is_ordered = reads & MemoryEffects::INACCESSIBLE != 0 && (reads | writes) & MemoryEffects::OTHER != 0;
        writes & MemoryEffects::INACCESSIBLE != 0
            && (contract.is_noreturn || is_ordered)
            && call.labels.scopes.is_empty()
    };
    let promised = Nature {
        is_observable: machine.promises.calls.iter().all(is_observable),
        returned_argument: contract.parameters.iter().position(|parameter| parameter.is_returned),
        allocates: contract.result.is_noalias || !contract.allocated_size.is_empty(),
    };
    let nature = *machine.world.input.natures.entry(callee).or_insert(promised);
    let fits = (promised.is_observable || !nature.is_observable)
        && promised.returned_argument.is_none_or(|index| nature.returned_argument == Some(index))
        && (nature.allocates || !promised.allocates)
        && (nature.is_observable || !nature.allocates);
    if fits { Ok(nature) } else { Err(machine.unsure("promises what another call of its callee does not")) }
}

/// The callee returns, writes nothing, and computes its result from the arguments that are numbers.
fn call_quietly(machine: &mut Machine, callee: Object, contract: &Contract, passed: &[Value], nature: Nature) -> Value {
    let results = contract.result.shape.scalars();
    let mut arguments = Vec::new();
    for (parameter, value) in contract.parameters.iter().zip(passed) {
        for (scalar, &lane) in parameter.shape.scalars().zip(value) {
            let settled = machine.settle(lane);
            match machine.as_open(settled, scalar.width()) {
                Some(number) if scalar.is_pointer() && !number.is_undef => {}
                Some(number) if number.mask == 0 => arguments.push((scalar, number.bits)),
                _ => return smallvec![Lane::Unknown(None); results.len()],
            }
        }
    }
    let question = |lane| Question::QuietResult { callee, arguments: arguments.clone(), lane };
    let results = results.enumerate().filter(|_| nature.returned_argument.is_none());
    results.map(|(lane, scalar)| machine.ask(question(lane), scalar)).collect()
}

fn call_observably<'m>(
    machine: &mut Machine<'_, 'm>,
    callee: Object,
    contract: &Contract<'m>,
    passed: &[Value],
    nature: Nature,
    never_returns: bool,
) -> Flow<Value> {
    let nth = machine.record.calls.iter().rev().find(|call| call.id.callee == callee).map_or(0, |call| call.id.nth + 1);
    let id = CallId { callee, nth };
    machine.spend(8 + machine.memory.len() as u64 / 4)?;
    let conduct = conduct(machine, id, contract, passed, never_returns);
    record_call(machine, id, contract, passed, conduct);
    if let Some((target, size)) = conduct.write {
        write_for_callee(machine, id, target, size, passed)?;
    }
    match conduct.ending {
        Ending::Exits => Err(exit(machine)),
        Ending::Unwinds => Err(Stop::Unwinds),
        Ending::Returns if nature.allocates => {
            let mut factors = contract.allocated_size.iter().filter_map(|&index| passed.get(index)?.first());
            let size = factors.try_fold(None, |size: Option<u128>, &factor| {
                Ok(Some(size.unwrap_or(1).saturating_mul(machine.number(factor)?)))
            })?;
            let fill = Fill::Given(Origin::Allocation(id));
            let pointer = machine.allocate(Kind::Heap, size.unwrap_or(ALLOCATED.into()), ALLOCATED, fill)?;
            machine.block_mut(pointer.object)?.is_exact = false;
            Ok(smallvec![Lane::Address(pointer)])
        }
        Ending::Returns => {
            let results = contract.result.shape.scalars().enumerate().filter(|_| nature.returned_argument.is_none());
            Ok(results.map(|(lane, scalar)| machine.ask(Question::Result { call: id, lane }, scalar)).collect())
        }
    }
}

/// With all that the callee can see.
pub fn record_call<'m>(
    machine: &mut Machine<'_, 'm>,
    id: CallId,
    contract: &Contract<'m>,
    passed: &[Value],
    conduct: Conduct,
) {
    let mut arguments = Vec::new();
    for (parameter, lanes) in contract.parameters.iter().zip(passed) {
        let is_readable = matches!(lanes[..], [Lane::Address(pointer)] if reach(machine, pointer, false).is_some());
        arguments.push(Argument { value: Typed { shape: parameter.shape.clone(), lanes: lanes.clone() }, is_readable });
    }
    let calls = &machine.promises.calls;
    machine.record.calls.push(OpenCall {
        id,
        arguments,
        is_variadic: contract.is_variadic,
        state: machine.state(),
        reads_memory: machine.promises.allow_effects(MemoryEffects::OTHER, 0)
            && calls.iter().all(|call| call.labels.apart_from.is_empty()),
        exclusive: machine.promises.exclusive_objects().collect(),
        conduct,
        may_exit: !is_promised_to_return(machine),
    });
}

fn is_promised_to_return(machine: &Machine) -> bool {
    machine.promises.calls.iter().any(|call| call.contract.is_willreturn)
}

/// The source decides it, and the target's call does likewise.
fn conduct(machine: &mut Machine, id: CallId, contract: &Contract, passed: &[Value], never_returns: bool) -> Conduct {
    let is_noreturn = never_returns || contract.is_noreturn;
    let mut conduct = match machine.world.input.conducts.get(&id) {
        Some(&known) => known,
        // There is no need to see all of an error's way out.
        None if machine.is_source() && machine.is_doomed && contract.is_nounwind && !is_promised_to_return(machine) => {
            Conduct { ending: Ending::Exits, write: None }
        }
        None if machine.is_source() => {
            let writes = possible_writes(machine, passed);
            let output = writes.iter().copied().find(|&(target, _)| is_uninitialized(machine, target, passed));
            let options = Options { may_unwind: !contract.is_nounwind && !never_returns, writes, output };
            machine.world.chooser.conduct(&options)
        }
        None => Conduct { ending: if is_noreturn { Ending::Exits } else { Ending::Returns }, write: None },
    };
    if is_noreturn && machine.is_source() && conduct.ending == Ending::Returns {
        conduct.ending = Ending::Exits;
    }
    machine.world.input.conducts.insert(id, conduct);
    conduct
}

/// Behind each pointer that it is passed, and where the function last wrote or read what anyone can name.
fn possible_writes(machine: &mut Machine, passed: &[Value]) -> Vec<(Target, u64)> {
    let mut writes = Vec::new();
    for (index, value) in passed.iter().enumerate() {
        if let [Lane::Address(pointer)] = value[..] {
            writes.extend(reach(machine, pointer, true).map(|size| (Target::Argument(index), size)));
        }
    }
    let last_read = machine.world.input.last_read_at_entry();
    for (pointer, size) in last_read.into_iter().chain(machine.record.writes.last().copied()) {
        writes.extend(reach(machine, pointer, true).map(|reach| (Target::At(pointer), size.min(reach))));
    }
    writes
}

fn is_uninitialized(machine: &Machine, target: Target, passed: &[Value]) -> bool {
    let Target::Argument(index) = target else { return false };
    let ([Lane::Address(pointer)], mut first) = (&passed[index][..], [Byte::UNDEF]) else { return false };
    machine.memory.get(&pointer.object).map(|block| block.get(pointer.offset, &mut first));
    first == [Byte::Uninitialized]
}

/// How many bytes the callee may access from a pointer on.
fn reach(machine: &mut Machine, pointer: Pointer, is_write: bool) -> Option<u64> {
    let bounds = machine.bounds(pointer.object).filter(|it| it.is_alive && it.extent.holds(pointer.offset, 1))?;
    let is_hidden = machine.world.program.symbol(pointer.object).is_some_and(|symbol| symbol.is_hidden());
    let is_allowed = !(is_write && (is_hidden || bounds.kind == Kind::Constant))
        && machine.promises.allows(pointer, bounds.kind, is_write);
    is_allowed.then(|| (bounds.extent.end - pointer.offset).min(REACH) as u64)
}

fn write_for_callee(machine: &mut Machine, call: CallId, target: Target, size: u64, passed: &[Value]) -> Flow<()> {
    let pointer = match target {
        Target::At(pointer) => Some(Lane::Address(pointer)),
        Target::Argument(index) => passed.get(index).and_then(|value| value.first().copied()),
    };
    // The source has let the callee write through this argument, so a target that forbids it breaks its own promise.
    let is_bound = !machine.is_source() && matches!(target, Target::Argument(_));
    let may_write = |machine: &mut Machine, pointer| match reach(machine, pointer, true) {
        Some(reach) => reach >= size,
        None => is_bound && machine.promises.is_read_only(pointer),
    };
    match pointer {
        Some(Lane::Address(pointer)) if may_write(machine, pointer) => {
            let bytes: Vec<Byte> = (0..size as i64).map(|offset| Byte::Given(Origin::Write(call), offset)).collect();
            machine.write(pointer, &bytes, &Labels::default())
        }
        _ => Err(machine.unsure("cannot write where the input says that it does")),
    }
}
