//! A cut point: the states of two loops at the start of any turn, and the check that a turn leads back to such states.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::guesses::{AboutLoop, Guesses, Holder, Rigour};
use super::head::{Carried, Head, Parts};
use super::invariants::{Invariants, bounds, pointers_in_bounds, sentinels, turn_limits};
use super::memory::{Effects, covers, summary};
use super::reductions;
use super::trial::{Motion, Trial, carried, extension, recomputed};
use crate::prove::analysis::LoopId;
use crate::prove::code::{Action, ScalarType};
use crate::prove::encode::{Encoder, Role, Standard, State, World, read};
use crate::prove::failure::{Failure, Outcome, Problem};
use crate::prove::log::log;
use crate::prove::matching::{Checker, Made, Moment, cover, same_clock, same_memory};
use crate::prove::meaning::Value;
use crate::prove::memory::{Clobber, Content, Footprint, History, Location, Memory, Region, SHARED, Write};
use crate::prove::obligations::Depth;
use crate::prove::terms::{Sign, TRUE, Time};

const SOURCE: usize = Role::Source as usize;
const TARGET: usize = Role::Target as usize;
const ROLES: [Role; 2] = [Role::Source, Role::Target];

/// A side comes to a loop.
pub struct Entry {
    pub cycle: LoopId,
    pub state: State,
}

/// A place in memory that is a variable for the time of a loop, since the other side may keep it in one.
struct Cell {
    region: Region,
    place: Location,
    ty: ScalarType,
}

/// A region that a loop writes.
struct Forgotten {
    /// Whose writes the clobber stands for. If the region is `is_common`, the target has the source's memory.
    role: Role,
    region: Region,
    is_common: bool,
    clobber: Clobber,
    /// At the start of a turn.
    memory: Memory,
}

/// Where a carried value is in its side's state.
enum Seat {
    Variable(usize),
    Cell(usize),
    /// A place that the source loads from, and that stays in memory.
    Loaded(Cell),
}

pub struct Cut {
    cycle: LoopId,
    time: Time,
    /// How many turns of the source's one of the target's stands for.
    pub stride: usize,
    cells: Vec<Cell>,
    forgotten: Vec<Forgotten>,
    seats: Vec<(Role, Seat)>,
    head: std::cell::Cell<Option<Parts>>,
    invariants: Invariants,
}

impl Cut {
    /// Each array has the source's first. The two have the same path and clock, and the same shared memory if either
    /// writes it. It gives their states in any turn.
    pub fn new<'t>(
        encoders: [&mut Encoder<'t>; 2],
        checker: &mut Checker<'t>,
        guesses: &mut Guesses,
        entries: [Entry; 2],
    ) -> Result<(Cut, [State; 2]), Failure> {
        let (world, rigour, cycle) = (encoders[SOURCE].world, guesses.rigour, entries[TARGET].cycle);
        let effects = ROLES.map(|role| Effects::of(world, world.function(role), entries[role as usize].cycle));
        let attempt = entries[TARGET].state.attempt(Depth::Full);
        let written: BTreeSet<Region> = effects.iter().flat_map(|each| &each.written).copied().collect();
        let is_common = |region: Region| {
            let memories = entries.each_ref().map(|entry| entry.state.memory[region]);
            region == SHARED
                || (world.storage.is_paired[region]
                    && same_memory(&checker.refiner, attempt, memories, Moment::Event).is_ok())
        };
        let written: Vec<(Region, bool)> = written.into_iter().map(|region| (region, is_common(region))).collect();
        let mut trials = [None, None];
        for (side, encoder) in encoders.into_iter().enumerate() {
            let writes_its_own =
                written.iter().any(|&(region, is_common)| !is_common && effects[side].written.contains(&region));
            if rigour == Rigour::Counting || (rigour == Rigour::Careful && (side == SOURCE || writes_its_own)) {
                trials[side] = Some(Self::try_out(encoder, &entries[side], &effects[side])?);
            }
        }
        if world.standard == Standard::Refines && declares_scope_for_next_turn(world, cycle) {
            return Err(Problem::Promise("!noalias".to_owned()).into());
        }

        let time = world.next_event();
        world.objects.let_all_escape(time);
        let stride = match &trials {
            [Some(source), Some(target)] if rigour == Rigour::Counting => stride(world, &effects, [source, target]),
            _ => 1,
        };
        let (head, invariants) = (std::cell::Cell::new(None), Invariants::none());
        let mut cut =
            Cut { cycle, time, stride, cells: Vec::new(), forgotten: Vec::new(), seats: Vec::new(), head, invariants };
        let about = guesses.loops.entry(cycle).or_default();
        let mut states = entries.each_ref().map(|entry| entry.state.clone());
        let mut all: [Vec<(Carried, Seat)>; 2] =
            ROLES.map(|role| cut.variables(world, role, &entries[role as usize], trials[role as usize].as_ref()));
        let mut loaded = Vec::new();
        for (region, is_common) in written {
            let owners = ROLES.into_iter().filter(|&role| {
                if is_common { role == Role::Source } else { effects[role as usize].written.contains(&region) }
            });
            for role in owners {
                let trial = trials[role as usize].as_ref().filter(|_| !about.coarse.contains(&(role, region)));
                let first = cut.cells.len();
                if let Some(trial) =
                    trial.filter(|_| !is_common || effects[TARGET].stores < stride * effects[SOURCE].stores)
                    && !about.has_no_cells.contains(&(role, region))
                {
                    cut.find_cells(world, trial, region);
                }
                let is_cell = |footprint: &Footprint| {
                    cut.cells[first..].iter().any(|cell| footprint.bytes == Some((cell.place.address, cell.place.size)))
                };
                let clobber = trial.map_or_else(
                    || effects[role as usize].coarsely(region, time),
                    |trial| trial.writes(world, region, is_cell),
                );
                let clobber = Clobber { time, writes_undef: about.gets_undef.contains(&(role, region)), ..clobber };
                let (before, is_idle) =
                    (states[role as usize].memory[region], clobber == Clobber { time, ..Clobber::default() });
                let memory =
                    if is_idle { before } else { world.memories.make(History::Event(before, clobber.clone())) };
                for side in ROLES.into_iter().filter(|&side| side == role || is_common) {
                    states[side as usize].memory[region] = memory;
                    for (index, cell) in cut.cells.iter().enumerate().skip(first) {
                        let on_entry = world.memories.read(before, &cell.place, cell.ty);
                        all[side as usize].push((
                            Carried::new((side, Holder::Cell(index)), cell.ty, Motion::Other, on_entry),
                            Seat::Cell(index),
                        ));
                    }
                }
                if let Some(trial) = trials[SOURCE].as_ref().filter(|_| role == Role::Source && about.coarse.is_empty())
                {
                    for cell in cut.loaded_places(world, trial, region) {
                        let [on_entry, value] = [before, memory]
                            .map(|memory| read(world, &entries[SOURCE].state, memory, &cell.place, cell.ty));
                        let key = (Role::Source, Holder::Loaded(loaded.len()));
                        loaded.extend(
                            (value != on_entry)
                                .then(|| (Carried::loaded(key, cell.ty, on_entry, value), Seat::Loaded(cell))),
                        );
                    }
                }
                cut.forgotten.push(Forgotten { role, region, is_common, clobber, memory });
            }
        }
        let lanes: Vec<_> = carried(world.target, cycle).into_iter().map(|(_, variable)| variable).collect();
        let reductions = if stride > 1 && world.standard == Standard::Refines {
            reductions::find(world.target, cycle, &lanes)
        } else {
            Vec::new()
        };
        let (carried, seats): (Vec<Carried>, Vec<_>) = loaded
            .into_iter()
            .chain(all.into_iter().flatten())
            .map(|(carried, seat)| (carried.key.0, carried, seat))
            .map(|(role, carried, seat)| (carried, (role, seat)))
            .unzip();
        let mut head = Head::new(&checker.refiner, rigour, time, carried, reductions);
        cut.seats = seats;
        head.guess(attempt, about);
        let sentinels = || sentinels(world.source, entries[SOURCE].cycle);
        cut.invariants = match (&trials, rigour) {
            ([Some(source), Some(target)], Rigour::Counting) => {
                let mut candidates = turn_limits(world, &head, [(source, stride), (target, 1)]);
                candidates.extend(bounds(world, &head, source, &sentinels(), !candidates.is_empty()));
                Invariants::guess(world, &head, candidates, attempt, about)
            }
            ([Some(source), _], _) => {
                let mut candidates = bounds(world, &head, source, &sentinels(), false);
                candidates.extend(pointers_in_bounds(world, &head));
                Invariants::guess(world, &head, candidates, attempt.at_most(Depth::Logic), about)
            }
            _ => Invariants::none(),
        };
        cut.take_seats(world, &head, &mut states, effects.iter().any(|each| each.frees));
        cut.head.set(Some(head.put_aside()));
        for invariant in cut.invariants.all() {
            log!("  invariant: {}", world.terms.show(invariant));
            world.obligations.assume(states[TARGET].attempt(Depth::Logic), invariant);
            checker.promised.invariants.push(world.terms.implies(states[TARGET].path, invariant));
        }
        Ok((cut, states))
    }

    /// A second trial starts with what the first shows to be left alone, and so may find more addresses that never change.
    fn try_out<'t>(encoder: &mut Encoder<'t>, entry: &Entry, effects: &Effects) -> Result<Trial<'t>, Failure> {
        let first = Trial::new(encoder, entry.cycle, &entry.state, None)?;
        let spares_something = |&region: &Region| {
            let clobber = first.writes(encoder.world, region, |_| false);
            clobber.elsewhere.is_none() && !clobber.through.contains(&Footprint::default())
        };
        let is_worth_it = effects.loads > 0 && effects.written.iter().any(spares_something);
        if is_worth_it { Trial::new(encoder, entry.cycle, &entry.state, Some(&first)) } else { Ok(first) }
    }

    fn variables(&self, world: &World, role: Role, entry: &Entry, trial: Option<&Trial>) -> Vec<(Carried, Seat)> {
        let (terms, function) = (world.terms, world.function(role));
        let turns = if role == Role::Source { self.stride } else { 1 };
        let recomputed = recomputed(function, entry.cycle);
        let variable = |(index, variable): (usize, _)| {
            let motion = match trial.map_or(Motion::Other, |trial| trial.motions[index]) {
                _ if recomputed.contains(&variable) => Motion::None,
                Motion::Step(step) => Motion::Step(terms.multiply(step, terms.constant_like(turns as i128, step))),
                other => other,
            };
            let on_entry = entry.state.variables[index].on_path(terms, entry.state.path);
            let mut carried =
                Carried::new((role, Holder::Variable(variable)), function.code.variables[variable], motion, on_entry);
            carried.sign = extension(function, entry.cycle, variable).unwrap_or(Sign::Signed);
            (carried, Seat::Variable(index))
        };
        carried(function, entry.cycle).into_iter().map(variable).collect()
    }

    /// The scalars that a turn stores at addresses that never change.
    fn find_cells(&mut self, world: &World, trial: &Trial, region: Region) {
        let (terms, first) = (world.terms, self.cells.len());
        let histories = trial
            .again
            .iter()
            .flat_map(|again| world.memories.between(trial.head.memory[region], again.memory[region]));
        for history in histories {
            let History::Write(_, Write { to, content: Content::Value(value) }) = &*history else {
                continue;
            };
            let overlaps = |cell: &Cell| cell.place.overlap(terms, to) == Some(TRUE);
            if to.birth(terms) < trial.time
                && !self.cells[first..].iter().any(overlaps)
                && trial.holds_whole_value(world, region, to, value.ty(terms))
            {
                self.cells.extend(trial.in_every_turn(world, region, to).map(|place| Cell {
                    region,
                    place,
                    ty: value.ty(terms),
                }));
            }
        }
    }

    /// The other places that a turn loads from and that never move. GVN keeps such a one in a variable as well.
    fn loaded_places(&self, world: &World, trial: &Trial, region: Region) -> Vec<Cell> {
        const MOST_PLACES: usize = 12;
        let mut all: Vec<Cell> = Vec::new();
        for Made { access, loaded, memory } in trial.trace.accesses.all.iter().map(|step| &step.what) {
            let place = access.location();
            let Some((ty, _)) = loaded.filter(|_| access.region == region && place.birth(world.terms) < trial.time)
            else {
                continue;
            };
            let Some(place) = trial.in_every_turn(world, region, &place) else { continue };
            let may_meet = |cell: &Cell| world.memories.may_alias(*memory, &cell.place.footprint(), &place.footprint());
            if all.len() < MOST_PLACES
                && !all.iter().any(|cell| (cell.place.address, cell.ty) == (place.address, ty))
                && !self.cells.iter().any(|cell| cell.region == region && may_meet(cell))
            {
                all.push(Cell { region, place, ty });
            }
        }
        all
    }

    /// Puts the values of a head into the states, which have passed the loops' event.
    fn take_seats(&mut self, world: &World, head: &Head, states: &mut [State; 2], frees: bool) {
        for ((role, seat), own) in self.seats.iter().zip(&head.carried) {
            log!("  {:?} is {}", own.key, world.terms.show(own.value.bits));
            let state = &mut states[*role as usize];
            match *seat {
                Seat::Variable(index) => state.variables[index] = own.value,
                Seat::Cell(index) => {
                    let Cell { region, place, .. } = &self.cells[index];
                    state.memory[*region] =
                        world.memories.write(state.memory[*region], place.clone(), Content::Cell(own.value));
                }
                Seat::Loaded(_) => {}
            }
        }
        self.forgotten.iter_mut().for_each(|each| each.memory = states[each.role as usize].memory[each.region]);
        let (now, epoch) = (world.obligations.event(self.time), states[SOURCE].epoch);
        world.obligations.pass(self.time, states[TARGET].path, states[TARGET].path);
        for state in states {
            (state.clock, state.barrier, state.epoch, state.turn) =
                (now, now, if frees { now } else { epoch }, self.time);
        }
    }

    /// Shows that where the target goes round, so does the source, and revises what may then not hold.
    pub fn go_round(
        &self,
        checker: &Checker,
        guesses: &mut Guesses,
        theirs: Option<&State>,
        own: &mut State,
    ) -> Outcome<()> {
        let (world, terms) = (checker.refiner.world, checker.refiner.world.terms);
        let about = guesses.loops.entry(self.cycle).or_default();
        let before = about.clone();
        let candidate =
            theirs.map(|theirs| (terms.and(theirs.path, same_clock(terms, theirs.clock, own.clock)), theirs));
        let matched = cover(world, own, candidate, Depth::Full, |_, _| Ok(())).map_err(Problem::UnmatchedLoop)?;
        own.path = matched.junction.path;
        let (Some(&theirs), Some(parts)) = (matched.steps().next(), self.head.take()) else { return Ok(()) };

        let (states, attempt, head) =
            ([theirs, &*own], own.attempt(Depth::Full), Head::resume(&checker.refiner, parts));
        let next = |(role, seat): &(Role, Seat)| {
            let state = states[*role as usize];
            match seat {
                Seat::Variable(index) => state.variables[*index],
                Seat::Cell(index) => {
                    let Cell { region, place, ty } = &self.cells[*index];
                    world.memories.read(state.memory[*region], place, *ty)
                }
                Seat::Loaded(Cell { region, place, ty }) => read(world, state, state.memory[*region], place, *ty),
            }
        };
        let next: Vec<Value> = self.seats.iter().map(|seat| next(seat).on_path(terms, own.path)).collect();
        head.revise(attempt, about, &next);
        // An invariant excuses poison, so it may hold once a variable is allowed to be that.
        if about.flaws == before.flaws {
            self.invariants.revise(world, &head, attempt, about, &next);
        }
        self.revise_writes(world, about, states);
        if *about != before {
            guesses.is_revised = true;
            return Ok(());
        }
        // The source's loops inside have later events, so this takes in what they do.
        let [source_may_spin, target_may_spin] =
            states.map(|state| terms.at_most(Sign::Unsigned, world.obligations.event(self.time), state.spun));
        if world.standard == Standard::Refines
            && !world.obligations.holds(attempt, terms.implies(source_may_spin, target_may_spin))
        {
            return Err(Problem::Promise("mustprogress".to_owned()));
        }
        self.forgotten.iter().filter(|each| each.is_common).try_for_each(|&Forgotten { region, .. }| {
            let cells = self.cells.iter().filter(|cell| cell.region == region);
            let cells: Vec<(Location, ScalarType)> = cells.map(|cell| (cell.place.clone(), cell.ty)).collect();
            same_memory(&checker.refiner, attempt, states.map(|state| state.memory[region]), Moment::Turn(&cells))
                .map_err(Problem::UnmatchedLoop)
        })
    }

    fn revise_writes(&self, world: &World, about: &mut AboutLoop, states: [&State; 2]) {
        for &Forgotten { role, region, ref clobber, memory, .. } in &self.forgotten {
            let (terms, after) = (world.terms, states[role as usize].memory[region]);
            let cells = || self.cells.iter().filter(|cell| cell.region == region);
            let is_cell = |footprint: &Footprint| {
                cells().any(|cell| cell.place.footprint().covers(&footprint.in_any_turn(terms, self.time)))
            };
            let breaks_cell = |history: &Rc<History>| {
                cells().any(|Cell { place, ty, .. }| match &**history {
                    History::Write(_, write) => write.goes_to(terms, place) && !write.is_whole_value(terms, place, *ty),
                    History::Event(before, clobber) => world.memories.may_write(*before, clobber, &place.footprint()),
                    History::Start(_) | History::Choose(..) => false,
                })
            };
            if world.memories.between(memory, after).iter().any(breaks_cell) {
                about.has_no_cells.insert((role, region));
            }
            let seen = summary(world, memory, after, self.time, is_cell);
            if !covers(clobber, &seen) {
                about.coarse.insert((role, region));
            }
            if seen.writes_undef {
                about.gets_undef.insert((role, region));
            }
        }
    }
}

/// The target's promises about such a scope would hold between turns that are never compared.
fn declares_scope_for_next_turn(world: &World, cycle: LoopId) -> bool {
    let carried = carried(world.target, cycle);
    super::memory::actions(world.target, cycle).any(
        |action| matches!(action, Action::DeclareScope(instance) if carried.iter().any(|(_, own)| own == instance)),
    )
}

/// A guess at how often the target has unrolled a loop: by the steps of two counters, or else by what a turn does.
fn stride(world: &World, effects: &[Effects; 2], trials: [&Trial; 2]) -> usize {
    const MOST_TURNS: usize = 128;
    let terms = world.terms;
    let steps = trials.map(|trial| {
        let step = |(motion, first): (&Motion, &Value)| {
            if let Motion::Step(step) = motion {
                Some((first.bits, terms.signed_value(*step)?.unsigned_abs() as usize))
            } else {
                None
            }
        };
        trial.motions.iter().zip(&trial.entry.variables).filter_map(step).collect::<Vec<_>>()
    });
    let ratio = |few: usize, many: usize| {
        (few > 0 && many > 0 && many.is_multiple_of(few)).then(|| many / few).filter(|&ratio| ratio <= MOST_TURNS)
    };
    let by_count = |count: fn(&Effects) -> usize| ratio(count(&effects[SOURCE]), count(&effects[TARGET]));
    let pairs = || steps[SOURCE].iter().flat_map(|one| steps[TARGET].iter().map(move |other| (one, other)));
    let by_steps = |is_same_start: bool| {
        pairs()
            .filter(move |(one, other)| !is_same_start || one.0 == other.0)
            .filter_map(|(one, other)| ratio(one.1, other.1))
    };
    let by_effects = by_count(|each| each.events).or(by_count(|each| each.stores)).or(by_count(|each| each.loads));
    match by_effects {
        Some(ratio) if ratio == 1 && by_steps(true).all(|other| other > 1) => by_steps(true).min().unwrap_or(1),
        Some(ratio)
            if ratio == 1 || by_steps(false).next().is_none() || by_steps(false).any(|other| other == ratio) =>
        {
            ratio
        }
        _ => by_steps(true)
            .min()
            .or(by_effects)
            .or_else(|| by_steps(false).min())
            .or(by_count(|each| each.exits))
            .unwrap_or(1),
    }
}
