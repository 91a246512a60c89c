//! Each call of the target's answers to one of the source's, with the same arguments and memory.
//!
//! An event must come at the same time. A pure call may come at any, and the source need not use its result.

use std::rc::Rc;

use super::cover::{Matched, cover};
use super::memory::{Moment, same_memory};
use super::paths::Paths;
use super::refine::Refiner;
use super::trace::{Performed, Step, Trace};
use crate::hash::hash;
use crate::prove::code::{Call, Callee, Promises};
use crate::prove::encode::{Invocation, Returned, Standard, State};
use crate::prove::failure::{Mismatch, Outcome, Problem};
use crate::prove::meaning::Value;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{Term, Time};

pub type Counterparts<'t> = Matched<Rc<Step<Performed<'t>>>>;

/// By the first lane of a pure call's result, the paths on which the target has taken it. It may do so only once, since
/// its own calls need not agree with each other.
pub type Taken = Paths<Term>;

/// What pure calls are filed under.
pub fn callee_key(call: &Call) -> u64 {
    hash((call.symbol().map(|symbol| symbol.class), &call.key))
}

fn are_alike(one: &Call, other: &Call) -> bool {
    let have_one_kind = match (&one.callee, &other.callee) {
        (Callee::Pointer(_), Callee::Pointer(_)) => {
            one.symbol().zip(other.symbol()).is_none_or(|(one, other)| one == other)
        }
        (Callee::LandingPad { is_cleanup }, Callee::LandingPad { is_cleanup: its }) => is_cleanup == its,
        (Callee::Spelled, Callee::Spelled) | (Callee::Resume, Callee::Resume) => true,
        _ => false,
    };
    have_one_kind
        && one.key == other.key
        && one.arguments.iter().map(|each| &each.key).eq(other.arguments.iter().map(|each| &each.key))
}

pub fn counterparts<'t>(
    refiner: &Refiner<'t>,
    trace: &Trace<'t>,
    taken: &Taken,
    state: &State,
    own: &Invocation,
    depth: Depth,
) -> Outcome<Counterparts<'t>> {
    let (world, terms) = (refiner.world, refiner.world.terms);
    let pure =
        trace.calls.under(&callee_key(own.call)).iter().filter(|step| are_alike(step.what.invocation.call, own.call));
    let mut candidates: Vec<_> =
        pure.filter_map(|step| Some((where_free(refiner, taken, state, step)?, step.clone()))).collect();
    let values = |invocation: &Invocation| invocation.passed.iter().map(|each| each.value.bits).collect::<Vec<_>>();
    candidates
        .sort_by_cached_key(|(_, step)| (values(&step.what.invocation) != values(own), step.clock != state.clock));
    candidates.extend(
        trace.calls.due(world, state, |theirs| {
            !theirs.invocation.call.is_pure() && are_alike(theirs.invocation.call, own.call)
        }),
    );
    terms.spend(candidates.len());

    let mut promise = None;
    let matched = cover(world, state, candidates, depth, |attempt, step| {
        same_inputs(refiner, attempt, &step.what, state, own)?;
        promise = unfounded(own.call, step.what.invocation.call).filter(|_| world.standard == Standard::Refines);
        let is_one_to_one = !own.call.known.is_convergent() || step.path == state.path;
        if promise.is_none() && is_one_to_one { Ok(()) } else { Err(Mismatch::Path) }
    });
    matched.map_err(|mismatch| match promise {
        Some(promise) => Problem::Promise(promise),
        None if mismatch == Mismatch::Step
            && !matches!(own.call.callee, Callee::Pointer(_))
            && own.call.known.is_tied_to_its_place() =>
        {
            Problem::NotModelled
        }
        None => Problem::Unmatched(mismatch),
    })
}

/// The paths on which the target may take a pure call of the source's for its own.
fn where_free(refiner: &Refiner, taken: &Taken, state: &State, step: &Step<Performed>) -> Option<Term> {
    let (world, terms) = (refiner.world, refiner.world.terms);
    if !terms.overlaps(step.path, state.path) {
        return None;
    }
    let happens = terms.and(step.path, world.obligations.has_passed(step.barrier));
    let Some(result) = step.what.returned.results.first().filter(|_| step.what.invocation.callee.is_some()) else {
        return Some(happens);
    };
    // Taken in a loop, it must be another in each turn.
    (terms.birth(result.bits) >= state.turn).then(|| terms.and_not(happens, taken.of(&result.bits)))
}

fn same_inputs(
    refiner: &Refiner,
    attempt: Attempt,
    theirs: &Performed,
    state: &State,
    own: &Invocation,
) -> Result<(), Mismatch> {
    let (world, source) = (refiner.world, &theirs.invocation);
    let address = |callee: Option<Value>| callee.map(|callee| Value::defined(callee.bits)).into_iter();
    refiner.refine_all(attempt, address(source.callee), address(own.callee))?;
    refiner.refine_all(
        attempt,
        source.passed.iter().map(|each| each.value),
        own.passed.iter().map(|each| each.value),
    )?;
    let is_nounwind =
        |call: &Call| call.known.promises.contains(Promises::NOUNWIND) && matches!(call.callee, Callee::Pointer(_));
    if !source.result_types.starts_with(&own.result_types)
        || (source.call.way_out.is_some() != own.call.way_out.is_some() && !is_nounwind(source.call))
    {
        return Err(Mismatch::Step);
    }
    source.regions(world).into_iter().try_for_each(|region| {
        let memories = match source.call.is_pure() {
            true => [&theirs.before, state].map(|state| source.memory_read(world, state, region)),
            false => [theirs.before.memory[region], state.memory[region]],
        };
        same_memory(refiner, attempt, memories, Moment::Event)
    })
}

/// The name of a promise at a call that does not follow from what is known of the source's.
fn unfounded(own: &Call, theirs: &Call) -> Option<String> {
    let other = own.claims.others.iter().find(|claim| !theirs.claims.others.contains(claim));
    let has_tag =
        own.claims.tag.as_ref().is_none_or(|weaker| theirs.claims.tag.as_ref().is_some_and(|tag| tag.implies(weaker)));
    own.claimed
        .first_unfounded(&theirs.known)
        .or(other.and_then(|claim| claim.split(' ').next()).map(str::to_owned))
        .or((!has_tag).then(|| "!tbaa".to_owned()))
        .or((own.claims.is_tail && !theirs.claims.is_tail).then(|| "tail".to_owned()))
}

/// Goes on from where the source does after the call. There must be a counterpart.
pub fn adopt(
    refiner: &Refiner,
    taken: &mut Taken,
    state: &mut State,
    own: &Invocation,
    matched: &Counterparts,
) -> Returned {
    let (world, terms, junction) = (refiner.world, refiner.world.terms, &matched.junction);
    for (case, step) in &matched.parts {
        match (step.what.invocation.call.is_pure(), step.what.returned.results.first()) {
            (true, Some(result)) => taken.add(terms, result.bits, *case),
            (true, None) => {}
            (false, _) => {
                world.obligations.pass(terms.value(step.what.after.clock).unwrap_or(0) as Time, *case, step.path)
            }
        }
    }
    let after = |step: &Rc<Step<Performed>>| {
        let (Performed { invocation, after, .. }, mut next) = (&step.what, state.clone());
        if !invocation.call.is_pure() {
            (next.clock, next.barrier, next.epoch) = (after.clock, after.barrier, after.epoch);
            invocation.regions(world).into_iter().for_each(|region| next.memory[region] = after.memory[region]);
        }
        next
    };
    let states: Vec<State> = matched.steps().map(after).collect();
    let term = |of: fn(&State) -> Term| junction.term(terms, states.iter().map(of));
    (state.clock, state.barrier, state.epoch) =
        (term(|state| state.clock), term(|state| state.barrier), term(|state| state.epoch));
    for (region, memory) in state.memory.iter_mut().enumerate() {
        *memory = junction.memory(world, states.iter().map(|state| state.memory[region]));
    }
    let result = |lane: usize| junction.value(terms, matched.steps().map(|step| step.what.returned.results[lane]));
    Returned {
        results: (0..own.result_types.len()).map(result).collect(),
        way_out: junction.term(terms, matched.steps().map(|step| step.what.returned.way_out)),
    }
}
