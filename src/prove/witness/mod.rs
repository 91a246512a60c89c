//! Finds an input on which two functions behave differently, by running them.
//!
//! [`search`] makes up inputs, [`trial`] runs both functions on one, and [`judge`] compares the runs. [`turn`] changes an
//! input so that a run goes another way: [`guide`] tells it which way, and [`invert`] how. What they find is made simple
//! by [`shrink`], replayed, and put into words by [`describe`]. The search is seeded and counts its steps, so it finds
//! the same on every run.

mod aim;
mod candidate;
mod describe;
mod exits;
mod guide;
mod hints;
mod internal;
mod invert;
mod judge;
mod notation;
mod random;
mod search;
mod shrink;
mod trial;
mod turn;
mod verdict;

use super::subject::Subject;
use crate::pair::Pair;
pub use hints::{Base, Candidate, HintedLane, HintedResult, Hints};
pub use notation::excerpts;
use search::Budget;
use trial::{Goal, Trials};
pub use verdict::{Found, GaveUp};

/// An input on which the left is defined and the right does not refine it. One on which both are defined is preferred.
pub fn difference(functions: Pair<&Subject>, hints: &Hints, effort: u32) -> Result<Found, GaveUp> {
    let steps = if hints.is_faint { 900_000 } else { 2_400_000 };
    find(functions, Goal::Difference, hints, Budget { steps, effort })
}

/// An input on which only the left is poison or undefined.
pub fn broken_promise(functions: Pair<&Subject>, hints: &Hints, effort: u32) -> Option<Found> {
    find(functions, Goal::BrokenPromise, hints, Budget { steps: 40_000, effort }).ok()
}

/// What a few short runs have against a proof that the right refines the left.
pub fn contradiction(functions: Pair<&Subject>) -> Option<Found> {
    find(functions, Goal::Difference, &Hints::default(), Budget { steps: 2_000, effort: 1 }).ok()
}

fn find(functions: Pair<&Subject>, goal: Goal, hints: &Hints, budget: Budget) -> Result<Found, GaveUp> {
    let mut trials = Trials::new(functions, goal)?;
    let found = search::search(&mut trials, hints, budget)?;
    let (input, evidence) = shrink::shrink(&mut trials, found);
    Ok(describe::describe(&trials, &input, &evidence))
}
