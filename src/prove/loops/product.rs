//! The run of both functions. The target leads, and the source is kept ahead of it as far as its open loops allow.

use std::cell::OnceCell;

use index_vec::{IndexVec, index_vec};

use super::alone::{self, MOST_TURNS, inner_loops, unroll};
use super::counting::exact_count;
use super::cut::{Cut, Entry};
use super::guesses::{Guesses, Rigour};
use super::memory::Effects;
use super::open::{Chain, OpenLoop};
use super::pairing::Partners;
use super::stretch::{self, Stretch, Turn};
use super::sweeps;
use super::trial::{Trial, carried};
use crate::prove::analysis::LoopId;
use crate::prove::code::BlockId;
use crate::prove::encode::{Edges, Encoder, Observer, Role, State, World};
use crate::prove::failure::{Failure, Mismatch, Problem};
use crate::prove::matching::{Checker, Moment, Recorder, Trace, cover, same_clock, same_memory};
use crate::prove::memory::SHARED;
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Operator, Term, Terms, Time};

pub struct Product<'a, 't> {
    world: &'t World<'t>,
    source: Encoder<'t>,
    target: Encoder<'t>,
    checker: &'a mut Checker<'t>,
    guesses: &'a mut Guesses,
    partners: Partners,
    /// For each loop of the target's, the blocks that lead to it.
    upstream: IndexVec<LoopId, OnceCell<IndexVec<BlockId, bool>>>,
}

/// A stretch of the source's, which may have to wait for the target's loops.
struct Ahead<'t> {
    stretch: Stretch<'t>,
    open: Vec<OpenLoop>,
    /// The target's loop that it keeps step with, and the event of the two.
    partner: Option<LoopId>,
    turn: Time,
}

impl<'a, 't> Product<'a, 't> {
    pub fn new(
        world: &'t World<'t>,
        checker: &'a mut Checker<'t>,
        guesses: &'a mut Guesses,
        partners: &Partners,
    ) -> Self {
        Product {
            world,
            source: Encoder::new(world, world.source),
            target: Encoder::new(world, world.target),
            checker,
            guesses,
            partners: partners.clone(),
            upstream: index_vec![OnceCell::new(); world.target.graph.loops.len()],
        }
    }

    pub fn run(&mut self) -> Result<(), Failure> {
        let mut ahead = Ahead {
            stretch: Stretch::new(&self.world.source.graph, None, self.source.at_entry()),
            open: Vec::new(),
            partner: None,
            turn: 0,
        };
        self.advance(&mut ahead)?;
        let state = self.target.at_entry();
        self.lead(Stretch::new(&self.world.target.graph, None, state), &mut ahead)?;
        Ok(self.checker.finish()?)
    }

    /// Runs a stretch of the target's. The way to a loop that the source waits for comes first, so that the source has
    /// gone past that loop before any other block needs it to.
    fn lead(&mut self, mut stretch: Stretch<'t>, ahead: &mut Ahead<'t>) -> Result<Turn, Failure> {
        loop {
            let is_urgent = |block| ahead.open.is_empty() || self.leads_to_open_loop(ahead, block);
            let Some((block, state)) = stretch.next(self.world, is_urgent) else {
                if ahead.open.is_empty() {
                    return Ok(stretch.end(self.world));
                }
                self.close(ahead, 0)?;
                continue;
            };
            let edges = match stretch.inner_loop_at(block) {
                Some(inner) => {
                    // That a loop which has ended was free to spin says nothing of one around it.
                    let (spun, exits) = (state.spun, self.run_loop(inner, state, ahead)?);
                    exits.into_iter().map(|(next, exit)| (next, State { spun, ..exit })).collect()
                }
                None => {
                    self.checker.catch_up();
                    self.target.run(self.checker, block, state)?
                }
            };
            stretch.send(edges);
        }
    }

    fn leads_to_open_loop(&self, ahead: &Ahead, block: BlockId) -> bool {
        let (terms, graph) = (self.world.terms, &self.world.target.graph);
        let leads_to = |&cycle: &LoopId| {
            self.upstream[cycle].get_or_init(|| {
                terms.spend(graph.order.len() / 8);
                graph.upstream(graph.loops[cycle].header)
            })[block]
        };
        terms.spend(ahead.open.len());
        ahead.open.iter().flat_map(|open| &open.partners).any(leads_to)
    }

    /// Runs all of the source that does not wait for an open loop.
    fn advance(&mut self, ahead: &mut Ahead<'t>) -> Result<(), Failure> {
        while let Some((block, state)) =
            ahead.stretch.next(self.world, |block| !ahead.open.iter().any(|open| open.downstream[block]))
        {
            self.run_source(ahead, block, state)?;
        }
        Ok(())
    }

    fn run_source(&mut self, ahead: &mut Ahead<'t>, block: BlockId, state: State) -> Result<(), Failure> {
        let edges = match ahead.stretch.inner_loop_at(block) {
            Some(inner) => match self.partners.of(&self.world.target.graph, ahead.partner, inner) {
                none if none.is_empty() => {
                    alone::of_source(&mut self.source, &mut self.checker.recorder(), inner, state)?
                }
                partners => return self.open(ahead, inner, partners, state),
            },
            None => self.source.run(&mut self.checker.recorder(), block, state)?,
        };
        ahead.stretch.send(edges);
        Ok(())
    }

    fn open(
        &mut self,
        ahead: &mut Ahead<'t>,
        cycle: LoopId,
        partners: Vec<LoopId>,
        mut state: State,
    ) -> Result<(), Failure> {
        let (world, source, rigour) = (self.world, self.world.source, self.guesses.rigour);
        let done_stores = if rigour == Rigour::Counting { self.sweep(cycle, &mut state)? } else { Vec::new() };
        self.source.done_stores.extend(&done_stores);
        let mut chain = Chain::new(state, 0, if rigour == Rigour::Plain { 0 } else { MOST_TURNS });
        chain.extend(
            &mut self.source,
            &mut self.checker.recorder(),
            cycle,
            if rigour == Rigour::Plain { 0 } else { self.guesses.peeled },
        )?;
        world.terms.spend(source.code.blocks.len() / 4);
        let downstream = source.graph.downstream(&source.code, source.graph.loops[cycle].header);
        ahead.open.push(OpenLoop { cycle, partners, downstream, chains: vec![chain], done_stores });
        Ok(())
    }

    /// Notes the ranges that a loop sweeps, and fills them at once if the target seems to. It says which stores that did.
    fn sweep(&mut self, cycle: LoopId, state: &mut State) -> Result<Vec<(BlockId, usize)>, Failure> {
        let (world, effects) = (self.world, Effects::of(self.world, self.world.source, cycle));
        let partners =
            || self.partners.0.iter_enumerated().filter(|&(_, &partner)| partner == Some(cycle)).map(|(own, _)| own);
        let has_lost_stores = partners().all(|own| Effects::of(world, world.target, own).stores < effects.stores);
        if effects.events > 0
            || effects.stores == 0
            || inner_loops(world.source, cycle).next().is_some()
            || !(has_lost_stores || partners().count() > 1)
        {
            return Ok(Vec::new());
        }
        let trial = Trial::new(&mut self.source, cycle, state, None)?;
        let all = exact_count(world, &trial).map(|count| sweeps::find(world, &trial, count)).unwrap_or_default();
        Ok(if has_lost_stores {
            sweeps::hoist(world, &mut self.checker.recorder(), &trial, &all, state)
        } else {
            Vec::new()
        })
    }

    fn close(&mut self, ahead: &mut Ahead<'t>, index: usize) -> Result<(), Failure> {
        let exits = ahead.open.remove(index).close(&mut self.source, &mut self.checker.recorder(), ahead.turn)?;
        ahead.stretch.send(exits);
        self.advance(ahead)
    }

    /// Runs a loop of the target's, and gives its exits.
    fn run_loop(&mut self, cycle: LoopId, mut state: State, ahead: &mut Ahead<'t>) -> Result<Edges, Failure> {
        let (world, target) = (self.world, self.world.target);
        let place = target.code.blocks[target.graph.loops[cycle].header].place;
        let at_header = |problem: Problem| if world.terms.is_exhausted() { Problem::Effort } else { problem }.at(place);
        if self.partners.0[cycle].is_none() {
            return alone::of_target(&mut self.target, self.checker, cycle, state);
        }
        self.checker.check_scopes().map_err(at_header)?;
        let taken =
            self.take_over(cycle, &mut state, ahead).map_err(|mismatch| at_header(Problem::UnmatchedLoop(mismatch)))?;
        let mut exits = Vec::new();
        if let Some((index, theirs)) = taken {
            let source = ahead.open[index].cycle;
            ahead.open[index].chains.iter_mut().for_each(|chain| chain.give_up(world, state.path));
            let (chain, own_exits) = self
                .keep_step(Entry { cycle: source, state: theirs }, Entry { cycle, state })
                .map_err(|failure| Failure { place: failure.place.or(Some(place)), ..failure })?;
            ahead.open[index].chains.push(chain);
            exits = own_exits.into_iter().map(|(block, exit)| (block, State { turn: ahead.turn, ..exit })).collect();
            self.strike_off(ahead, index, cycle);
            if ahead.open[index].partners.is_empty() {
                self.close(ahead, index)?;
            }
        }
        Ok(exits)
    }

    /// Notes that a loop of the target's has taken over from an open one. If it was thought to stem from another, it
    /// changes places with one that was thought to stem from this.
    fn strike_off(&mut self, ahead: &mut Ahead<'t>, index: usize, cycle: LoopId) {
        let partners = &mut ahead.open[index].partners;
        let expected = partners.remove(partners.iter().position(|&partner| partner == cycle).unwrap_or(0));
        self.partners.0.swap(cycle, expected);
        for partner in ahead.open.iter_mut().flat_map(|open| &mut open.partners).filter(|partner| **partner == cycle) {
            *partner = expected;
        }
    }

    /// Finds the open loop at whose header the source is, and its state there. There is none if the target never comes here.
    fn take_over<'s>(
        &mut self,
        cycle: LoopId,
        state: &mut State,
        ahead: &'s Ahead<'t>,
    ) -> Result<Option<(usize, State)>, Mismatch> {
        let (world, terms, mut mismatch) = (self.world, self.world.terms, Mismatch::Step);
        let own_values: Vec<Term> = carried(world.target, cycle)
            .into_iter()
            .map(|(index, _)| state.variables[index].on_path(terms, state.path).bits)
            .collect();
        let mut order: Vec<usize> = (0..ahead.open.len()).collect();
        order.sort_by_key(|&index| Some(ahead.open[index].cycle) != self.partners.0[cycle]);
        for index in order {
            let open = &ahead.open[index];
            let is_written = [(world.source, open.cycle), (world.target, cycle)]
                .iter()
                .any(|&(function, cycle)| Effects::of(world, function, cycle).written.contains(&SHARED));
            let theirs = carried(world.source, open.cycle);
            let agreement = |stop: &State| {
                theirs
                    .iter()
                    .filter(|&&(index, _)| own_values.contains(&stop.variables[index].on_path(terms, state.path).bits))
                    .count()
            };
            let mut stops: Vec<(&State, usize)> = open
                .chains
                .iter()
                .rev()
                .flat_map(|chain| {
                    chain.stops.iter().enumerate().map(|(at, stop)| (stop, at.abs_diff(chain.usual_stop)))
                })
                .collect();
            stops.retain(|(stop, _)| terms.overlaps(stop.path, state.path));
            stops.sort_by_cached_key(|&(stop, distance)| (std::cmp::Reverse(agreement(stop)), distance));
            let is_there = |stop: &State| terms.and(stop.path, same_clock(terms, stop.clock, state.clock));
            let with_same_values = |&(stop, _): &(&'s State, usize)| {
                let values: Vec<Term> =
                    theirs.iter().map(|&(index, _)| stop.variables[index].on_path(terms, state.path).bits).collect();
                Some((terms.and(is_there(stop), where_among(terms, &own_values, &values)?), stop))
            };
            let likeliest = stops.iter().filter_map(with_same_values).filter(|_| stops.len() > 1);
            let candidates = likeliest.chain(stops.iter().map(|&(stop, _)| (is_there(stop), stop)));
            let has_same_memory = |attempt, stop: &&State| {
                if is_written {
                    same_memory(
                        &self.checker.refiner,
                        attempt,
                        [stop.memory[SHARED], state.memory[SHARED]],
                        Moment::Event,
                    )
                } else {
                    Ok(())
                }
            };
            match cover(world, state, candidates, Depth::Full, has_same_memory) {
                Ok(matched) => {
                    let matched = matched.without_idle_parts(world, state);
                    state.path = matched.junction.path;
                    let taken =
                        matched.parts.into_iter().map(|(path, stop)| State { path, turn: state.turn, ..stop.clone() });
                    return Ok(State::merged(world, taken.collect()).map(|theirs| (index, theirs)));
                }
                Err(other) => mismatch = mismatch.max(other),
            }
        }
        if world.obligations.holds(state.attempt(Depth::Quick), FALSE) { Ok(None) } else { Err(mismatch) }
    }

    /// Learns what the source requires at the start of its next turn. The target may branch on a value that the source
    /// only passes on to there.
    fn look_ahead(&mut self, cycle: LoopId, states: Vec<State>) -> Result<(), Failure> {
        let (world, header) = (self.world, self.world.source.graph.loops[cycle].header);
        let recorder = &mut Recorder { world, trace: &mut Trace::default(), is_trial: false };
        State::merged(world, states).map_or(Ok(()), |state| self.source.run(recorder, header, state).map(drop))
    }

    /// Runs any turn of two loops. It gives the source's chain from the cut point on, and the target's exits.
    fn keep_step(&mut self, source: Entry, target: Entry) -> Result<(Chain, Edges), Failure> {
        let (world, terms, cycles) = (self.world, self.world.terms, [source.cycle, target.cycle]);
        let (cut, [theirs, mut own]) =
            Cut::new([&mut self.source, &mut self.target], self.checker, self.guesses, [source, target])?;
        let spare_turns = if self.guesses.rigour == Rigour::Counting { cut.stride } else { 0 };
        let mut chain = Chain::new(theirs, cut.stride, spare_turns);
        chain.extend(&mut self.source, &mut self.checker.recorder(), cycles[Role::Source as usize], cut.stride - 1)?;
        // The target need not test between its turns if the source cannot leave there.
        if let Some(last) = chain.stops.get(cut.stride - 1).filter(|last| {
            cut.stride > 1 && world.obligations.holds(own.attempt(Depth::Full), terms.given(last.path, own.path))
        }) {
            own.path = last.path;
            chain.exits.clear();
        }
        let last = chain.stops.get(cut.stride - 1).cloned().unwrap_or(State { path: FALSE, ..chain.stops[0].clone() });
        let mut ahead = Ahead {
            stretch: Stretch::new(&world.source.graph, Some(cycles[0]), last),
            open: Vec::new(),
            partner: Some(cycles[1]),
            turn: own.turn,
        };
        self.advance(&mut ahead)?;
        if self.guesses.rigour > Rigour::Plain {
            self.look_ahead(cycles[0], ahead.stretch.going_round())?;
        }
        let Turn { again, exits } = self.lead(Stretch::new(&world.target.graph, Some(cycles[1]), own), &mut ahead)?;
        chain.add(ahead.stretch.end(world));
        if let Some(mut again) = again {
            self.checker.check_scopes()?;
            cut.go_round(self.checker, self.guesses, chain.stops.get(cut.stride), &mut again)?;
            chain.give_up(world, again.path);
        }
        Ok((chain, exits))
    }
}

/// Where those of some values that are choices are all among others, as when the target has run a first turn on only
/// some paths. `None` if no such choice can be.
fn where_among(terms: &Terms, values: &[Term], others: &[Term]) -> Option<Term> {
    let choices = values.iter().filter(|&&value| terms.operator(value) == Operator::Choose && !others.contains(&value));
    let cases = choices.map(|&value| terms.map_alternatives(value, |each| terms.boolean(others.contains(&each))));
    cases.filter(|&case| case != FALSE).reduce(|one, other| terms.and(one, other))
}

/// Runs each function for so many turns of each loop. That proves nothing, but where it fails there may be a witness.
pub fn run_bounded<'t>(world: &'t World<'t>, checker: &mut Checker<'t>, turns: usize) -> Result<(), Failure> {
    fn bounded<'t>(
        encoder: &mut Encoder<'t>,
        observer: &mut dyn Observer<'t>,
        cycle: LoopId,
        state: State,
        turns: usize,
    ) -> Result<Edges, Failure> {
        let inner_loops = |encoder: &mut Encoder<'t>, observer: &mut dyn Observer<'t>, inner, state| {
            bounded(encoder, observer, inner, state, turns.min(2))
        };
        let Turn { again, exits } = unroll(encoder, observer, cycle, state, turns, &inner_loops)?;
        if let Some(rest) = again.filter(|_| encoder.function.role == Role::Source) {
            // Longer runs are of no interest, whatever the target has passed.
            encoder.world.obligations.axiom(encoder.world.terms.not(rest.path));
        }
        Ok(exits)
    }
    let inner_loops = |encoder: &mut Encoder<'t>, observer: &mut dyn Observer<'t>, cycle, state| {
        bounded(encoder, observer, cycle, state, turns)
    };
    let (mut source, mut target) = (Encoder::new(world, world.source), Encoder::new(world, world.target));
    let state = source.at_entry();
    stretch::run(&mut source, &mut checker.recorder(), None, state, &inner_loops)?;
    checker.catch_up();
    let state = target.at_entry();
    stretch::run(&mut target, checker, None, state, &inner_loops).map(drop)
}
