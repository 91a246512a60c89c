//! Turns a model of a failed proof into an input for the interpreter to try.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Callee, Operand, ScalarType, SymbolKind};
use super::encode::World;
use super::matching::{Made, Step, Trace};
use super::meaning::Value;
use super::terms::{FALSE, Term};
use super::witness::{Base, Candidate, HintedLane, HintedResult, Hints};

/// Only so many of the source's accesses and calls are asked about.
const MOST_STEPS: usize = 200;

struct Model(FxHashMap<Term, u128>);

pub fn hints(world: &World, trace: &Trace) -> Option<Hints> {
    let mut hints = from_model(world, trace, &[])?;
    let overlapping = overlap(world, trace).and_then(|wishes| from_model(world, trace, &wishes));
    hints.candidates.extend(overlapping.into_iter().flat_map(|more| more.candidates));
    Some(hints)
}

/// That a load reads what a store through another pointer wrote. The proof knows nothing of such a load, so a model has
/// no reason to make the two meet.
fn overlap(world: &World, trace: &Trace) -> Option<Vec<Term>> {
    let (terms, steps) = (world.terms, &trace.accesses.all[..trace.accesses.all.len().min(MOST_STEPS)]);
    let (store, load) =
        steps.iter().enumerate().filter(|(_, step)| step.what.access.is_write).find_map(|(index, store)| {
            let (written, memory) = (&store.what.access, store.what.memory);
            let may_read_it = |load: &&Rc<Step<Made>>| {
                let read = &load.what.access;
                load.what.loaded.is_some()
                    && (read.region, read.size) == (written.region, written.size)
                    && terms.distance(read.pointer.bits, written.pointer.bits).is_none()
                    && terms.overlaps(store.path, load.path)
                    && world.memories.may_alias(memory, &written.location().footprint(), &read.location().footprint())
            };
            Some((store, steps[index..].iter().find(may_read_it)?))
        })?;
    let earlier = steps[..load.number].iter().filter_map(|step| step.what.loaded);
    let are_telling = earlier.map(|(_, value)| terms.not(terms.is_zero(value.bits)));
    Some(
        [store.path, load.path, terms.equal(store.what.access.pointer.bits, load.what.access.pointer.bits)]
            .into_iter()
            .chain(are_telling)
            .collect(),
    )
}

fn from_model(world: &World, trace: &Trace, wishes: &[Term]) -> Option<Hints> {
    let (terms, code) = (world.terms, &world.source.code);
    let lanes = |(index, lanes): (usize, &Vec<_>)| {
        lanes
            .iter()
            .enumerate()
            .map(|(lane, &variable)| world.argument(index, lane, code.variables[variable]))
            .collect()
    };
    let arguments: Vec<Vec<Value>> = code.parameters.iter().enumerate().map(lanes).collect();
    let (accesses, calls) = (trace.accesses.all.iter().take(MOST_STEPS), trace.calls.all.iter().take(MOST_STEPS));
    let global = |operand: &Operand| match operand {
        Operand::Symbol(symbol) if matches!(symbol.kind, SymbolKind::Variable { .. }) => Some((
            world.objects.address_of(symbol).provenance,
            (world.objects.address_of(symbol).bits, Base::Global(symbol.side, symbol.item)),
        )),
        _ => None,
    };
    let argument = |(index, lanes): (usize, &Vec<Value>)| {
        lanes.first().filter(|lane| lane.is_pointer()).map(|lane| (lane.provenance, (lane.bits, Base::Argument(index))))
    };
    // By their provenance, the objects that the interpreter knows by name, each with an address in it.
    let bases: FxHashMap<Term, (Term, Base)> =
        code.operands().filter_map(global).chain(arguments.iter().enumerate().filter_map(argument)).collect();

    let mut inputs: Vec<Value> = arguments.concat();
    inputs.extend(accesses.clone().filter_map(|step| Some(step.what.loaded?.1)));
    inputs.extend(calls.clone().flat_map(|step| step.what.returned.results.iter().copied()));
    let mut wanted: Vec<Term> = inputs.iter().flat_map(|value| [value.bits, value.poison, value.undef]).collect();
    wanted.extend(accesses.clone().flat_map(|step| [step.path, step.what.access.pointer.bits]));
    wanted.extend(calls.clone().map(|step| step.path).chain(bases.values().map(|&(start, _)| start)));
    wanted.sort_unstable();
    wanted.dedup();
    let preferred: Vec<Term> =
        inputs.iter().map(|value| value.is_defined(terms)).filter(|&is_defined| is_defined != FALSE).collect();
    // Each pointer is best off in a large object of its own.
    let addresses: FxHashMap<Term, u128> =
        inputs.iter().filter(|value| value.is_pointer()).zip(1..).map(|(value, nth)| (value.bits, nth << 20)).collect();
    let likely = |term| match terms.purpose(term) {
        Some("size" | "allocated" | "allocated on entry") => u128::MAX,
        _ => addresses.get(&term).copied().unwrap_or(0),
    };
    let values = world.obligations.counterexample(&wanted, &[&preferred, wishes].concat(), likely)?;
    let model = Model(wanted.into_iter().zip(values).collect());

    let (mut memory, mut seen) = (Vec::new(), FxHashSet::default());
    for step in accesses.filter(|step| model.0[&step.path] == 1) {
        let (pointer, size) =
            (step.what.access.pointer, terms.value(step.what.access.size).unwrap_or(0).min(16) as u64);
        let address = model.0[&pointer.bits] as u64;
        let (base, start) = bases
            .get(&pointer.provenance)
            .map_or((Base::Address(address), 0), |&(start, base)| (base, address.wrapping_sub(model.0[&start] as u64)));
        // Only the first access to a byte can see what it holds at entry.
        for offset in (0..size).filter(|&offset| seen.insert(address.wrapping_add(offset))) {
            let position = if code.is_big_endian { size - 1 - offset } else { offset };
            let loaded = step.what.loaded.filter(|&(ty, _)| ty != ScalarType::Handle);
            memory.extend(loaded.map(|(_, value)| {
                (base, start.wrapping_add(offset) as i64, (model.0[&value.bits] >> (8 * position)) as u8)
            }));
        }
    }
    let mut results: Vec<HintedResult> = Vec::new();
    for step in
        calls.filter(|step| model.0[&step.path] == 1 && matches!(step.what.invocation.call.callee, Callee::Pointer(_)))
    {
        let callee = step.what.invocation.call.symbol().map(|symbol| (symbol.side, symbol.item));
        let nth = results.iter().filter(|earlier| earlier.callee == callee).count();
        results.push(HintedResult { callee, nth, lanes: model.lanes(&step.what.returned.results) });
    }
    Some(Hints {
        candidates: vec![Candidate {
            arguments: arguments.iter().map(|lanes| model.lanes(lanes)).collect(),
            memory,
            results,
        }],
        arguments: arguments.iter().map(|lanes| Some(lanes.iter().map(|lane| model.0[&lane.bits]).collect())).collect(),
        values: inputs.iter().map(|value| model.0[&value.bits]).collect(),
        ..Hints::default()
    })
}

impl Model {
    fn lanes(&self, values: &[Value]) -> Vec<HintedLane> {
        let lane = |value: &Value| match (self.0[&value.poison], self.0[&value.undef]) {
            (1, _) => HintedLane::Poison,
            (_, 1) => HintedLane::Undef,
            _ => HintedLane::Bits(self.0[&value.bits]),
        };
        values.iter().map(lane).collect()
    }
}
