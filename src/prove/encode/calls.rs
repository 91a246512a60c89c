//! What a call does, going by its attributes alone.

use super::accesses::labels;
use super::encoder::Encoder;
use super::merging::Merging;
use super::observer::Observer;
use super::state::State;
use super::world::World;
use crate::prove::code::{Call, Callee, Captures, Parameter, Promises, ScalarType};
use crate::prove::failure::Outcome;
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::{Escape, Kind, Object};
use crate::prove::memory::{Clobber, Footprint, History, Labels, Memory, Region, SHARED};
use crate::prove::terms::{FALSE, Term, Time};
use crate::syntax::MemoryEffects;

const WAY_BITS: u32 = 32;

/// A call with the values of its operands.
#[derive(Clone)]
pub struct Invocation<'t> {
    pub call: &'t Call,
    pub callee: Option<Value>,
    pub passed: Vec<Passed<'t>>,
    pub result_types: Vec<ScalarType>,
    pub labels: Labels,
}

/// One lane of an argument.
#[derive(Clone)]
pub struct Passed<'t> {
    pub value: Value,
    pub ty: ScalarType,
    pub region: Region,
    pub parameter: &'t Parameter,
}

#[derive(Clone)]
pub struct Returned {
    pub results: Vec<Value>,
    /// Which of a terminator's targets comes next.
    pub way_out: Term,
}

pub fn call<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    call: &'t Call,
) -> Outcome<Returned> {
    let (world, function) = (encoder.world, encoder.function);
    let pass = |(lane, parameter)| Passed {
        value: encoder.operand(state, lane),
        ty: function.code.type_of(lane),
        region: world.storage.region_of(function, lane),
        parameter,
    };
    let passed = call.passed().map(pass).collect();
    let callee = if let Callee::Pointer(pointer) = &call.callee { Some(encoder.operand(state, pointer)) } else { None };
    if let Some(callee) = callee {
        encoder.require(observer, state, callee.is_defined(world.terms), "what it calls may be poison")?;
    }
    let result_types = call.results.iter().map(|&result| function.code.variables[result]).collect();
    let mut returned = observer
        .call(state, Invocation { call, callee, passed, result_types, labels: labels(encoder, &call.claims) })?;
    if call.known.promises.contains(Promises::NORETURN) && state.path != FALSE {
        encoder.require(
            observer,
            state,
            world.terms.not(world.terms.is_zero(returned.way_out)),
            "the callee may return",
        )?;
    }
    if let Some(lanes) = call.returned() {
        returned.results = lanes.iter().map(|lane| encoder.operand(state, lane)).collect();
    }
    Ok(returned)
}

impl Invocation<'_> {
    /// The arguments through which it may write, or else read or write.
    fn accessed(&self, only_writes: bool) -> impl Iterator<Item = &Passed<'_>> {
        let is_accessed = move |each: &&Passed| {
            self.call.writes_through(each.parameter) || (!only_writes && self.call.reads_through(each.parameter))
        };
        self.passed.iter().filter(|each| !matches!(each.ty, ScalarType::Bits(_))).filter(is_accessed)
    }

    /// Whether it may touch the shared region other than through the pointers that it is handed.
    fn reaches_further(&self) -> bool {
        let MemoryEffects { reads, writes } = self.call.known.memory;
        (reads | writes) & !MemoryEffects::ARGUMENTS != 0
            || self.call.may_synchronize()
            || self.accessed(false).any(|each| each.ty == ScalarType::Handle)
    }

    /// The pointers through which it may access memory, if it can through no others.
    pub fn only_through(&self) -> Option<Vec<(Region, Term)>> {
        (!self.reaches_further())
            .then(|| self.accessed(false).map(|each| (each.region, each.value.provenance)).collect())
    }

    /// The regions on which what happens next may depend. If it unwinds, the caller sees what it would at a return.
    pub fn regions(&self, world: &World) -> Vec<Region> {
        let mut regions: Vec<Region> =
            self.accessed(false).map(|each| each.region).chain(self.reaches_further().then_some(SHARED)).collect();
        if !self.call.known.promises.contains(Promises::NOUNWIND) {
            regions.extend(&world.storage.visible);
        }
        regions.sort_unstable();
        regions.dedup();
        regions
    }

    /// Of a pure call: the earliest state of a region in which it would give the same.
    pub fn memory_read(&self, world: &World, state: &State, region: Region) -> Memory {
        let places = self.footprints(region, false);
        world.memories.last_to_touch(
            state.memory[region],
            Some(&places[..]).filter(|_| region != SHARED || !self.reaches_further()),
        )
    }

    fn footprints(&self, region: Region, only_writes: bool) -> Vec<Footprint> {
        let through = self.accessed(only_writes).filter(|each| each.region == region && each.ty.is_pointer());
        through
            .map(|each| Footprint { provenance: Some(each.value.provenance), bytes: None, labels: self.scopes() })
            .collect()
    }

    fn scopes(&self) -> Labels {
        Labels { tag: None, ..self.labels.clone() }
    }

    fn let_arguments_escape(&self, world: &World, escape: Escape) {
        for Passed { value, parameter, .. } in self.passed.iter().filter(|each| each.ty.is_pointer()) {
            let parameter = self.call.known.implied(parameter);
            if (parameter.captures | parameter.captures_by_result).intersects(Captures::PROVENANCE) {
                world.objects.let_escape(*value, escape);
            }
        }
    }
}

/// Makes a call with unknowns of its own.
pub fn perform(world: &World, state: &mut State, invocation: &Invocation) -> Returned {
    let (terms, call) = (world.terms, invocation.call);
    let first_way = terms.constant(0, WAY_BITS);
    if call.is_pure() {
        invocation.let_arguments_escape(world, Escape { to_pointers: 0, to_events: world.time.get() + 1 });
        return Returned { results: results_of_pure_call(world, state, invocation), way_out: first_way };
    }
    let time = world.next_event();
    invocation.let_arguments_escape(world, Escape { to_pointers: time, to_events: time });
    let result = |(lane, &ty)| from_outside(world, Value::unknown(terms, time, "result", lane, &[], ty), ty);
    let results: Vec<Value> = invocation.result_types.iter().enumerate().map(result).collect();
    for region in invocation.regions(world) {
        let mut clobber = Clobber { time, through: invocation.footprints(region, true), ..Clobber::default() };
        if region == SHARED {
            add_shared_effects(world, invocation, &results, &mut clobber);
        }
        if clobber != (Clobber { time, ..Clobber::default() }) {
            state.memory[region] = world.memories.make(History::Event(state.memory[region], clobber));
        }
    }
    let (now, has) = (world.obligations.event(time), |promises| call.known.promises.contains(promises));
    state.clock = now;
    if !has(Promises::WILLRETURN | Promises::NOUNWIND) {
        state.barrier = now;
    }
    if call.may_free() {
        state.epoch = now;
    }
    let can_only_return =
        call.way_out.is_none() || (has(Promises::NOUNWIND) && matches!(call.callee, Callee::Pointer(_)));
    Returned {
        results,
        way_out: if can_only_return { first_way } else { terms.unknown_at(time, "way out", (), &[], WAY_BITS) },
    }
}

fn from_outside(world: &World, value: Value, ty: ScalarType) -> Value {
    if ty == ScalarType::Handle { value } else { world.undefs.given_from_outside(value) }
}

fn add_shared_effects(world: &World, invocation: &Invocation, results: &[Value], clobber: &mut Clobber) {
    let (call, writes) = (invocation.call, invocation.call.known.memory.writes);
    let writes_through_handle = invocation.accessed(true).any(|each| each.ty == ScalarType::Handle);
    if call.may_synchronize() || writes & MemoryEffects::OTHER != 0 || writes_through_handle {
        clobber.elsewhere = Some(invocation.scopes());
    }
    clobber.errno = writes & MemoryEffects::ERRNO != 0;
    clobber.hidden = writes & !MemoryEffects::ARGUMENTS != 0;
    match results {
        [pointer] if pointer.is_pointer() && call.known.result.promises.contains(Promises::NOALIAS) => {
            world.objects.add(pointer.provenance, Object { can_be_freed: true, ..Object::new(Kind::Heap) });
            let (kind, byte) =
                (call.known.fixed.iter().find(|each| each.starts_with("allockind")), ScalarType::Bits(8));
            let content = match kind.filter(|kind| !kind.contains("realloc")) {
                Some(kind) if kind.contains("zeroed") => Some(Value::constant(world.terms, byte, 0)),
                Some(kind) if kind.contains("uninitialized") => Some(world.undefs.constant(byte)),
                _ => None,
            };
            clobber.makes = Some((pointer.provenance, content));
        }
        // It may hand out memory that only callees could reach, and that it has written.
        _ if clobber.hidden && clobber.elsewhere.is_none() && call.returned().is_none() => {
            let pointers = results.iter().filter(|result| result.is_pointer());
            clobber.through.extend(
                pointers.map(|result| Footprint { provenance: Some(result.provenance), ..Footprint::default() }),
            );
        }
        _ => {}
    }
}

/// A pure call may still make a choice, as by `freeze`, so two of the source's give the same only if that is needed.
fn results_of_pure_call(world: &World, state: &State, invocation: &Invocation) -> Vec<Value> {
    let (terms, call) = (world.terms, invocation.call);
    let merging = match call.symbol() {
        Some(symbol) => world.merged_callees.get(&symbol.class).copied(),
        None => matches!(call.callee, Callee::Spelled).then_some(Merging::Always),
    };
    let memories: Vec<Memory> =
        invocation.regions(world).into_iter().map(|region| invocation.memory_read(world, state, region)).collect();
    let values = invocation.passed.iter().map(|each| each.value).chain(invocation.callee);
    let operands: Vec<Term> = values.clone().flat_map(|value| [value.bits, value.provenance, value.poison]).collect();
    let (since, serial): (Time, u32) = match merging {
        Some(Merging::Always) => (0, 0),
        Some(Merging::WithinATurn) => (state.turn, 0),
        None => (state.turn, world.next_serial()),
    };
    let time = memories.iter().map(|&memory| world.memories.birth(memory)).fold(since, Time::max);
    // Calls whose operands are only equal must be free to differ, since the target may take both.
    let spelling = call.symbol().map(|_| &operands);
    let key = (
        spelling,
        &call.key,
        call.arguments.iter().map(|argument| &argument.key).collect::<Vec<_>>(),
        memories,
        serial,
    );
    let takes_poison = terms.any(values.clone().map(|value| terms.not(value.is_defined(terms))));
    let result = |(lane, &ty): (usize, &ScalarType)| {
        let value = Value::unknown(terms, time, "pure result", (&key, lane), &operands, ty);
        if call.known.promises.contains(Promises::NOCREATEUNDEFORPOISON)
            && call.flags.is_empty()
            && takes_poison == FALSE
        {
            return value.as_defined();
        }
        // An intrinsic is as an instruction is: it can vary if an operand does.
        let can_vary = matches!(call.callee, Callee::Spelled)
            && ty != ScalarType::Handle
            && values.clone().any(|value| value.origins != 0);
        if can_vary { world.undefs.perhaps(value, None) } else { from_outside(world, value, ty) }
    };
    invocation.result_types.iter().enumerate().map(result).collect()
}
