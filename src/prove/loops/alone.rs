//! A loop that the other side lacks. It is unrolled if it ends soon enough. One of the source's that only counts or
//! fills has a closed form: its last turn.

use super::counting::{counts, exact_count};
use super::memory::{Effects, actions};
use super::stretch::{self, Turn};
use super::sweeps;
use super::trial::{TURN_BITS, Trial, forget, skim};
use crate::prove::analysis::LoopId;
use crate::prove::code::Action;
use crate::prove::encode::{Edges, Encoder, Function, Observer, State};
use crate::prove::failure::{Failure, Mismatch, Problem};
use crate::prove::meaning::Value;
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Sign};

/// If constants say when it ends, and if it takes the solver to see that it does.
const MOST_PLAIN_TURNS: usize = 300;
pub const MOST_TURNS: usize = 8;

/// The exits of a loop's first turns, and the state that is left over after so many.
pub fn unroll<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    state: State,
    most_turns: usize,
    inner_loops: stretch::InnerLoops<'_, 't>,
) -> Result<Turn, Failure> {
    let (world, mut all) = (encoder.world, Turn { again: Some(state), exits: Vec::new() });
    let (mut turns, mut open_turns) = (0, 0);
    while turns < MOST_PLAIN_TURNS
        && open_turns < most_turns
        && let Some(state) = all.again.take()
    {
        let path = state.path;
        let Turn { again, exits } = stretch::run(encoder, observer, Some(cycle), state, inner_loops)?;
        let is_decided = again.as_ref().is_none_or(|again| again.path == path) && exits.is_empty();
        (turns, open_turns) = (turns + 1, open_turns + usize::from(!is_decided));
        let asks = !is_decided && most_turns <= MOST_TURNS + 1 && most_turns > 1;
        all.again = again.filter(|again| {
            !(asks
                && world.obligations.holds(
                    crate::prove::obligations::Attempt { case: again.path, path, ..again.attempt(Depth::Quick) },
                    FALSE,
                ))
        });
        all.exits.extend(exits);
    }
    Ok(all)
}

/// A look ahead, which leaves out all but the first turn.
pub fn first_turn<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    state: State,
) -> Result<Edges, Failure> {
    Ok(stretch::run(encoder, observer, Some(cycle), state, &first_turn)?.exits)
}

pub fn of_target<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    state: State,
) -> Result<Edges, Failure> {
    let (world, function) = (encoder.world, encoder.function);
    let most_turns = turns_at_most(encoder, cycle, &state)?.unwrap_or(MOST_TURNS);
    match unroll(encoder, observer, cycle, state, most_turns, &of_target)? {
        Turn { again: Some(rest), .. } if !world.obligations.holds(rest.attempt(Depth::Quick), FALSE) => {
            Err(Problem::UnmatchedLoop(Mismatch::Step)
                .at(function.code.blocks[function.graph.loops[cycle].header].place))
        }
        Turn { exits, .. } => Ok(exits),
    }
}

/// The paths on which it goes on for longer are left out, so the target cannot follow them.
pub fn of_source<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    state: State,
) -> Result<Edges, Failure> {
    let (world, function) = (encoder.world, encoder.function);
    if let Some(turns) = turns_at_most(encoder, cycle, &state)? {
        return Ok(unroll(encoder, observer, cycle, state, turns, &of_source)?.exits);
    }
    // The first turn may show what the target takes for granted, or that there is no second.
    let Turn { again, exits } = stretch::run(encoder, observer, Some(cycle), state.clone(), &of_source)?;
    let Some(again) = again else { return Ok(exits) };
    let is_decided = exits.is_empty() && again.path == state.path;
    let may_be_short = is_decided && counts(world, &Trial::new(encoder, cycle, &state, None)?).is_empty();
    if Effects::of(world, function, cycle).events == 0
        && !may_be_short
        && let Some(exits) = last_turn(encoder, observer, cycle, state)?
    {
        return Ok(exits);
    }
    Ok([exits, unroll(encoder, observer, cycle, again, MOST_TURNS, &of_source)?.exits].concat())
}

/// A small number of turns that a loop is shown not to go beyond.
fn turns_at_most<'t>(encoder: &mut Encoder<'t>, cycle: LoopId, state: &State) -> Result<Option<usize>, Failure> {
    let (world, terms) = (encoder.world, encoder.world.terms);
    let counts = counts(world, &Trial::new(encoder, cycle, state, None)?);
    let constant =
        counts.iter().filter_map(|&count| terms.value(count)).min().filter(|&count| count < MOST_PLAIN_TURNS as u128);
    let is_small = |&count| {
        world.obligations.holds(
            state.attempt(Depth::Quick),
            terms.at_most(Sign::Unsigned, count, terms.constant(MOST_TURNS as u128, TURN_BITS)),
        )
    };
    Ok(constant.map(|count| count as usize + 1).or_else(|| counts.iter().any(is_small).then_some(MOST_TURNS + 1)))
}

fn may_spin(function: &Function, cycle: LoopId) -> bool {
    actions(function, cycle).any(|action| matches!(action, Action::MaySpin))
}

pub fn inner_loops(function: &Function, cycle: LoopId) -> impl Iterator<Item = LoopId> {
    function.graph.loops[cycle].blocks[1..].iter().filter_map(|&block| function.graph.loop_headed_by(block))
}

/// `None` if the loop is not known to end. It must have no events.
fn last_turn<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    mut state: State,
) -> Result<Option<Edges>, Failure> {
    let (world, terms, function) = (encoder.world, encoder.world.terms, encoder.function);
    let mut trial = Trial::new(encoder, cycle, &state, None)?;
    let count = exact_count(world, &trial);
    if (count.is_none() && may_spin(function, cycle))
        || inner_loops(function, cycle).any(|inner| may_spin(function, inner))
    {
        return Ok(None);
    }
    let mut done = Vec::new();
    if let Some(count) = count.filter(|_| inner_loops(function, cycle).next().is_none()) {
        done = sweeps::hoist(world, observer, &trial, &sweeps::find(world, &trial, count), &mut state);
        encoder.done_stores.extend(&done);
        trial = if done.is_empty() { trial } else { Trial::new(encoder, cycle, &state, None)? };
    }
    let mut head = forget(
        world,
        function,
        cycle,
        &state,
        |index| trial.after(world, index, terms.constant(0, TURN_BITS)).is_some(),
        |_, region, _| trial.writes(world, region, |_| false),
    );
    let turns = count.unwrap_or_else(|| terms.unknown_at(head.turn, "turns", (), &[], TURN_BITS));
    for (index, variable) in head.variables.iter_mut().enumerate() {
        // A trial does not show what becomes of `undef`.
        let may_vary = [&state].into_iter().chain(&trial.again).any(|state| state.variables[index].origins != 0);
        if let Some(bits) = trial
            .after(world, index, turns)
            .filter(|_| !may_vary)
            .filter(|&bits| terms.width(bits) > 1 || trial.head.variables[index] == state.variables[index])
        {
            *variable = Value { bits, ..*variable };
        }
    }
    let Turn { mut exits, .. } =
        stretch::run(encoder, observer, Some(cycle), State { turn: state.turn, ..head }, &skim)?;
    done.iter().for_each(|store| _ = encoder.done_stores.remove(store));
    world.obligations.assume(
        state.attempt(Depth::Logic),
        terms.any(exits.iter().map(|(_, exit)| terms.given(exit.path, state.path))),
    );
    if let [(_, only)] = &mut exits[..] {
        only.path = state.path;
    }
    Ok(Some(exits))
}
