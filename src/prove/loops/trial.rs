//! A turn of one loop from a state of which nothing is known, to see what any turn does.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{Effects, actions, summary};
use super::stretch::{self, Turn};
use crate::prove::analysis::LoopId;
use crate::prove::code::{Action, Operation, ScalarType, Variable};
use crate::prove::encode::{Edges, Encoder, Function, Observer, State, World};
use crate::prove::failure::Failure;
use crate::prove::matching::{Made, Recorder, Step, Trace};
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::Kind;
use crate::prove::memory::{Clobber, Content, Footprint, History, Labels, Location, Region, SHARED, Write};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Sign, TRUE, Term, Time};

/// The width of the number of a turn.
pub const TURN_BITS: u32 = 64;

/// What a turn does to a variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    None,
    /// It adds the same to it each time.
    Step(Term),
    Other,
}

pub struct Trial<'t> {
    pub time: Time,
    pub entry: State,
    pub head: State,
    pub again: Option<State>,
    /// For each variable of the states.
    pub motions: Vec<Motion>,
    pub trace: Trace<'t>,
}

/// The variables that a loop needs at its header, each with its place in the state there, if it assigns them.
pub fn carried(function: &Function, cycle: LoopId) -> Vec<(usize, Variable)> {
    let assigned: FxHashSet<Variable> = actions(function, cycle).flat_map(|action| action.results()).collect();
    let live = &function.live.0[function.graph.loops[cycle].header];
    live.iter().copied().enumerate().filter(|(_, variable)| assigned.contains(variable)).collect()
}

/// The variables that a loop seems to compute anew in each turn, from what it does not change.
pub fn recomputed(function: &Function, cycle: LoopId) -> FxHashSet<Variable> {
    let mut assignments: FxHashMap<Variable, usize> = FxHashMap::default();
    actions(function, cycle).flat_map(Action::results).for_each(|result| *assignments.entry(result).or_default() += 1);
    let mut all = FxHashSet::default();
    for action in actions(function, cycle) {
        if let Action::Compute { result, operation, .. } = action
            && !matches!(operation, Operation::Freeze)
            && assignments[result] == 1
            && action.uses().iter().all(|used| all.contains(used) || !assignments.contains_key(used))
        {
            all.insert(*result);
        }
    }
    all
}

/// The sign with which a loop first extends a variable, or what it adds up from that.
pub fn extension(function: &Function, cycle: LoopId, variable: Variable) -> Option<Sign> {
    let (mut derived, types) = (vec![variable], &function.code.variables);
    actions(function, cycle).find_map(|action| {
        let Action::Compute { result, operation, operands } = action else { return None };
        operands.first()?.variable().filter(|first| derived.contains(first))?;
        match *operation {
            Operation::Resize(sign, _) if types[*result].width() > types[variable].width() => return Some(sign),
            Operation::Copy | Operation::Arithmetic(..) => derived.push(*result),
            _ => {}
        }
        None
    })
}

/// A state at a loop's header in any turn. `keeps_object` says which pointers stay in their objects, and `clobber` what
/// is written to a region.
pub fn forget(
    world: &World,
    function: &Function,
    cycle: LoopId,
    state: &State,
    keeps_object: impl Fn(usize) -> bool,
    clobber: impl Fn(&Effects, Region, Time) -> Clobber,
) -> State {
    let (time, effects) = (world.next_event(), Effects::of(world, function, cycle));
    let mut head = State { turn: time, ..state.clone() };
    world.objects.let_all_escape(time);
    for (index, variable) in carried(function, cycle) {
        let unknown =
            Value::unknown(world.terms, time, "in any turn", variable, &[], function.code.variables[variable]);
        let provenance = if keeps_object(index) { state.variables[index].provenance } else { unknown.provenance };
        head.variables[index] = Value { provenance, poison: FALSE, ..unknown };
    }
    for &region in &effects.written {
        let clobber = Clobber { time, ..clobber(&effects, region, time) };
        if clobber != (Clobber { time, ..Clobber::default() }) {
            head.memory[region] = world.memories.make(History::Event(state.memory[region], clobber));
        }
    }
    if effects.frees {
        head.epoch = world.obligations.event(time);
    }
    head
}

/// Runs only the last turn of a loop, from a state of which nothing is known.
pub fn skim<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    state: State,
) -> Result<Edges, Failure> {
    skim_with(encoder, observer, cycle, state, &skim)
}

pub fn skim_with<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    state: State,
    inner_loops: stretch::InnerLoops<'_, 't>,
) -> Result<Edges, Failure> {
    let head = forget(encoder.world, encoder.function, cycle, &state, |_| false, Effects::coarsely);
    let Turn { exits, .. } = stretch::run(encoder, observer, Some(cycle), head, inner_loops)?;
    Ok(exits.into_iter().map(|(block, exit)| (block, State { turn: state.turn, ..exit })).collect())
}

impl<'t> Trial<'t> {
    /// Pointers are first taken to stay in their objects. With `earlier`, only what that wrote is forgotten.
    pub fn new(
        encoder: &mut Encoder<'t>,
        cycle: LoopId,
        entry: &State,
        earlier: Option<&Trial>,
    ) -> Result<Trial<'t>, Failure> {
        let (world, function, mut strays) = (encoder.world, encoder.function, FxHashSet::default());
        let clobber = |effects: &Effects, region, time| {
            earlier.map_or_else(|| effects.coarsely(region, time), |earlier| earlier.writes(world, region, |_| false))
        };
        loop {
            let (head, mut trace) =
                (forget(world, function, cycle, entry, |index| !strays.contains(&index), clobber), Trace::default());
            let Turn { again, .. } = stretch::run(
                encoder,
                &mut Recorder { world, trace: &mut trace, is_trial: true },
                Some(cycle),
                head.clone(),
                &skim,
            )?;
            let next = again.as_ref().map_or(&head.variables, |again| &again.variables);
            let count = strays.len();
            strays.extend((0..next.len()).filter(|&index| {
                next[index].provenance != head.variables[index].provenance
                    && head.variables[index] != entry.variables[index]
            }));
            if strays.len() == count {
                let live = &function.live.0[function.graph.loops[cycle].header];
                let motion = |index: usize| match motion(world, head.turn, head.variables[index], next[index]) {
                    _ if head.variables[index] == entry.variables[index] => Motion::None,
                    _ if again.as_ref().is_some_and(|again| keeps_truth(world, (entry, again), index)) => Motion::None,
                    _ if strays.contains(&index) || function.code.variables[live[index]] == ScalarType::Handle => {
                        Motion::Other
                    }
                    motion => motion,
                };
                return Ok(Trial {
                    time: head.turn,
                    entry: entry.clone(),
                    motions: (0..next.len()).map(motion).collect(),
                    head,
                    again,
                    trace,
                });
            }
        }
    }

    /// What any turn that goes round writes to a region.
    pub fn writes(&self, world: &World, region: Region, skips: impl Fn(&Footprint) -> bool) -> Clobber {
        self.again.as_ref().map_or_else(Clobber::default, |again| {
            summary(world, self.head.memory[region], again.memory[region], self.time, skips)
        })
    }

    /// A place as it can be read in every turn. What an access claims, by its labels or by the object that its pointer
    /// is from, holds only if it is made.
    pub fn in_every_turn(&self, world: &World, region: Region, place: &Location) -> Option<Location> {
        let is_always_made = |step: &Rc<Step<Made>>| {
            (step.path, step.barrier) == (self.head.path, self.head.barrier) && step.what.access.location() == *place
        };
        if self.trace.accesses.all.iter().any(is_always_made) {
            return Some(Location { labels: place.labels.before(world.terms, self.time), ..place.clone() });
        }
        let is_in_its_object = || {
            let has_room = world.objects.has_room(place.pointer(), place.size);
            world.objects.all(place.provenance, |object| matches!(object.kind, Kind::Slot { .. } | Kind::Global { .. }))
                && world.obligations.holds(self.entry.attempt(Depth::Logic), has_room)
        };
        (region != SHARED || is_in_its_object()).then(|| Location { labels: Labels::default(), ..place.clone() })
    }

    /// Whether one value says all about a place wherever anything may look at it. One that is loaded from other bytes
    /// does not: a poison byte spreads to all of it, and an integer has no provenance.
    pub fn holds_whole_value(&self, world: &World, region: Region, place: &Location, ty: ScalarType) -> bool {
        let (terms, memories, head) = (world.terms, world.memories, &self.head);
        let is_stored_first = |step: &Rc<Step<Made>>| {
            let in_first_turn = || self.in_turn(world, step.path, terms.constant(0, TURN_BITS));
            step.clock == head.clock
                && step.what.access.is_write
                && step.what.access.location() == *place
                && world.obligations.holds(self.entry.attempt(Depth::Quick), in_first_turn())
        };
        let before = memories.last_to_touch(self.entry.memory[region], Some(&[place.footprint()]));
        let was_stored = matches!(&*memories.history(before), History::Write(_, Write { to, content: Content::Value(value) })
            if to.address == place.address && value.ty(terms) == ty);
        let on_entry = memories.read(before, place, ty);
        let is_plain = on_entry.poison == FALSE
            && (terms.value(on_entry.bits).is_some() || world.undefs.is_constant(on_entry) == TRUE);
        was_stored || is_plain || self.trace.accesses.all.iter().any(is_stored_first)
    }

    /// Where a turn goes round.
    pub fn goes_round(&self, world: &World) -> Term {
        self.again.as_ref().map_or(FALSE, |again| world.terms.given(again.path, self.head.path))
    }

    /// A variable's bits after some turns, if it moves evenly.
    pub fn after(&self, world: &World, index: usize, turns: Term) -> Option<Term> {
        let (terms, start) = (world.terms, self.entry.variables[index].bits);
        match self.motions[index] {
            Motion::None => Some(start),
            Motion::Step(step) => {
                Some(terms.add(start, terms.multiply(step, terms.resize(Sign::Unsigned, turns, terms.width(start)))))
            }
            Motion::Other => None,
        }
    }

    /// A term of the trial's, in the turn after so many.
    pub fn in_turn(&self, world: &World, term: Term, turns: Term) -> Term {
        let moved = (0..self.motions.len()).filter(|&index| self.head.variables[index] != self.entry.variables[index]);
        let values: FxHashMap<Term, Term> = moved
            .filter_map(|index| Some((self.head.variables[index].bits, self.after(world, index, turns)?)))
            .collect();
        world.terms.substitute(term, |unknown| values.get(&unknown).copied())
    }

    pub fn is_invariant(&self, world: &World, term: Term) -> bool {
        world.terms.birth(term) < self.time
    }
}

fn motion(world: &World, time: Time, value: Value, next: Value) -> Motion {
    let (terms, width) = (world.terms, world.terms.width(value.bits));
    if next == value {
        return Motion::None;
    }
    let step = (2..=TURN_BITS).contains(&width).then(|| terms.subtract(next.bits, value.bits));
    step.filter(|&step| terms.birth(step) < time).map_or(Motion::Other, Motion::Step)
}

/// The bits of a Boolean, where the path decides it. A test that ends a loop is such a one in each turn that goes round.
fn decided(world: &World, value: Value, path: Term) -> Option<Term> {
    let terms = world.terms;
    (terms.width(value.bits) == 1).then(|| terms.given(value.bits, path)).filter(|&bits| terms.value(bits).is_some())
}

fn keeps_truth(world: &World, (entry, again): (&State, &State), index: usize) -> bool {
    let on_entry = decided(world, entry.variables[index], entry.path);
    on_entry.is_some() && on_entry == decided(world, again.variables[index], again.path)
}
