//! The loops that plainly end within a few turns, as inlining leaves many. They are better unrolled than paired: a pass
//! may have folded or deleted one, and by its looks it would be taken for another.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::alone::inner_loops;
use super::stretch::{self, Turn};
use super::trial::skim_with;
use crate::prove::analysis::LoopId;
use crate::prove::code::BlockId;
use crate::prove::encode::{Edges, Encoder, Function, Observer, State, World};
use crate::prove::failure::Failure;
use crate::prove::matching::{Recorder, Trace};
use crate::prove::obligations::Depth;
use crate::prove::terms::FALSE;

/// How often such a loop may come to its header.
const MOST_VISITS: usize = 3;

/// By their headers. It is only a guess, and leaves facts that need not hold, so the world must serve nothing else.
pub fn short_loops<'t>(world: &'t World<'t>, function: &'t Function) -> FxHashSet<BlockId> {
    let (mut encoder, long) = (Encoder::new(world, function), RefCell::default());
    let (recorder, state) =
        (&mut Recorder { world, trace: &mut Trace::default(), is_trial: false }, encoder.at_entry());
    let outcome = stretch::run(&mut encoder, recorder, None, state, &|encoder, observer, cycle, state| {
        run_loop(encoder, observer, cycle, state, &long)
    });
    let is_short = |cycle: &LoopId| outcome.is_ok() && !world.terms.is_exhausted() && !long.borrow().contains(cycle);
    function.graph.loops.indices().filter(is_short).map(|cycle| function.graph.loops[cycle].header).collect()
}

fn run_loop<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: LoopId,
    entry: State,
    long: &RefCell<FxHashSet<LoopId>>,
) -> Result<Edges, Failure> {
    let inside = |encoder: &mut Encoder<'t>, observer: &mut dyn Observer<'t>, inner, state| {
        run_loop(encoder, observer, inner, state, long)
    };
    let (world, mut state, mut all_exits) = (encoder.world, entry.clone(), Vec::new());
    let visits = if inner_loops(encoder.function, cycle).next().is_none() { MOST_VISITS } else { 0 };
    for _ in 0..visits {
        let Turn { again, exits } = stretch::run(encoder, observer, Some(cycle), state, &inside)?;
        all_exits.extend(exits);
        match again.filter(|again| !world.obligations.holds(again.attempt(Depth::Logic), FALSE)) {
            Some(again) => state = again,
            None => return Ok(all_exits),
        }
    }
    long.borrow_mut().insert(cycle);
    skim_with(encoder, observer, cycle, entry, &inside)
}
