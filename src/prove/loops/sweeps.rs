//! An access that each turn of a counted loop makes a constant stride further on *sweeps* a range.
//!
//! All of that range lies in one object, which is what a vectorizer's run-time check rests on. And a store that fills it
//! is a `memset` or a `memcpy` before the loop.

use super::counting::{as_line, turns};
use super::trial::Trial;
use crate::prove::code::{BlockId, Call};
use crate::prove::encode::{Access, Observer, State, World};
use crate::prove::matching::Made;
use crate::prove::meaning::Value;
use crate::prove::memory::{Content, Footprint, History};
use crate::prove::obligations::Depth;
use crate::prove::terms::{Sign, Term};

pub struct Sweep<'a, 't> {
    made: &'a Made<'t>,
    stride: i128,
    /// All that it covers, with the gaps.
    whole: Access<'t>,
}

/// `count` is how often the loop goes round. It must have no events and no loops inside.
pub fn find<'a, 't>(world: &World, trial: &'a Trial<'t>, count: Term) -> Vec<Sweep<'a, 't>> {
    let (terms, Some(again)) = (world.terms, &trial.again) else { return Vec::new() };
    let sweep = |path: Term, made: &'a Made<'t>| {
        let (Access { pointer, size, .. }, turns) = (made.access.clone(), turns(world, trial));
        let (first, stride) = as_line(terms, trial.in_turn(world, pointer.bits, turns), turns, trial.time)?;
        let is_in_last_turn = Some(path == trial.head.path).filter(|&is_in_all| is_in_all || path == again.path)?;
        let size = terms
            .signed_value(size)
            .filter(|&size| size > 0 && size <= stride.abs() && trial.is_invariant(world, pointer.provenance))?;
        let width = terms.width(first);
        let last = terms.add_constant(count, i128::from(is_in_last_turn) - 1);
        let distance = terms.multiply(terms.truncate(last, width), terms.constant_like(stride.abs(), first));
        let start = Value {
            provenance: pointer.provenance,
            ..Value::defined(if stride > 0 { first } else { terms.subtract(first, distance) })
        };
        let span = terms.add_constant(distance, size);

        let happens =
            if is_in_last_turn { trial.entry.path } else { terms.and_not(trial.entry.path, terms.is_zero(count)) };
        let attempt = trial.entry.attempt(Depth::Logic).within(terms, happens);
        let most_turns = terms.constant_like((1 << (width - 1)) / stride.abs() + 1, last);
        let does_not_wrap = terms.less(Sign::Unsigned, start.bits, terms.add(start.bits, span));
        for fact in [terms.less(Sign::Unsigned, last, most_turns), world.objects.has_room(start, span), does_not_wrap] {
            world.obligations.assume(attempt, fact);
        }
        let labels = made.access.labels.before(terms, trial.time);
        let alignment = made.access.alignment.min(1 << stride.trailing_zeros().min(32));
        Some(Sweep {
            made,
            stride,
            whole: Access { pointer: start, size: span, labels, alignment, ..made.access.clone() },
        })
    };
    trial.trace.accesses.all.iter().filter_map(|step| sweep(step.path, &step.what)).collect()
}

/// Does before the loop all that some of its stores do, and says which those are.
pub fn hoist<'t>(
    world: &World,
    observer: &mut dyn Observer<'t>,
    trial: &Trial<'t>,
    sweeps: &[Sweep<'_, 't>],
    state: &mut State,
) -> Vec<(BlockId, usize)> {
    let terms = world.terms;
    let memories = trial.again.iter().flat_map(|again| trial.head.memory.iter().zip(&again.memory));
    let mut steps = memories.flat_map(|(&before, &after)| world.memories.between(before, after));
    let marks_lifetimes = steps
        .any(|step| matches!(&*step, History::Write(_, write) if matches!(write.content, Content::Lifetime { .. })));
    let reads = |call: &Call| call.known.memory.reads != 0 || call.passed().any(|(_, its)| call.reads_through(its));
    if marks_lifetimes || trial.trace.calls.all.iter().any(|step| reads(step.what.invocation.call)) {
        return Vec::new();
    }
    let is_dense = |sweep: &&Sweep| terms.signed_value(sweep.made.access.size) == Some(sweep.stride.abs());
    let footprint = |made: &Made| -> Footprint { made.access.location().footprint().in_any_turn(terms, trial.time) };
    let meets_others = |own: &Made, only_writes: bool| {
        let mut others = trial
            .trace
            .accesses
            .all
            .iter()
            .map(|step| &step.what)
            .filter(|&other| !std::ptr::eq(other, own) && other.access.region == own.access.region);
        others.any(|other| {
            (other.access.is_write || !only_writes)
                && world.memories.may_alias(own.memory, &footprint(own), &footprint(other))
        })
    };
    let mut done = Vec::new();
    for store in
        sweeps.iter().filter(is_dense).filter(|sweep| sweep.made.access.is_write && !meets_others(sweep.made, false))
    {
        let after =
            trial.trace.writes.get(&(store.made.memory, store.made.access.location())).and_then(|all| all.first());
        let Some(History::Write(_, crate::prove::memory::Write { content: Content::Value(value), .. })) =
            after.map(|&after| (*world.memories.history(after)).clone())
        else {
            continue;
        };
        let is_its_load = |load: &&Sweep| {
            let has_same_range = (load.stride, load.whole.size) == (store.stride, store.whole.size);
            has_same_range
                && load.made.loaded.is_some_and(|(_, loaded)| loaded == value)
                && !meets_others(load.made, true)
        };
        let content = if let Some(byte) = repeated_byte(world, value).filter(|byte| byte.birth(terms) < trial.time) {
            Content::Repeated(byte)
        } else if let Some(load) = sweeps.iter().filter(is_dense).find(is_its_load) {
            let (original, memory) = (load.whole.location(), state.memory[load.whole.region]);
            observer.accessed(state, &load.whole, memory);
            Content::Copy(world.memories.last_to_touch(memory, Some(&[original.footprint()])), original)
        } else {
            continue;
        };
        let before = state.memory[store.whole.region];
        state.memory[store.whole.region] = world.memories.write(before, store.whole.location(), content);
        observer.accessed(state, &store.whole, before);
        done.push(store.made.access.at);
    }
    done
}

/// The byte that all of a value's are.
fn repeated_byte(world: &World, value: Value) -> Option<Value> {
    let (terms, width) = (world.terms, world.terms.width(value.bits));
    if width == 8 && !value.is_pointer() {
        return Some(value);
    }
    let bytes =
        terms.value(value.bits).filter(|&bits| width % 8 == 0 && (bits == 0 || !value.is_pointer()))?.to_le_bytes();
    let has_object = value.is_pointer() && terms.value(value.provenance) != Some(0);
    (!has_object && bytes[..width as usize / 8].iter().all(|&byte| byte == bytes[0]))
        .then(|| Value::new(terms.constant(bytes[0].into(), 8), value.poison))
}
