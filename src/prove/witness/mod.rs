//! Finds an input on which two functions behave differently, by running them.
//!
//! [`search`] makes up inputs, [`trial`] runs both functions on one, and [`judge`] compares the runs. What they find is
//! made simple by [`shrink`], replayed, and put into words by [`describe`]. The search is seeded and counts its steps,
//! so it finds the same on every run.

mod describe;
mod internal;
mod judge;
mod notation;
mod random;
mod search;
mod shrink;
mod trial;

use super::interpreter::Program;
use super::subject::Subject;
use crate::diff::Witness;
use crate::pair::Pair;
pub use shrink::Simplest;
use trial::{Goal, Trials};

/// Values to try first, such as those in a solver's model of an obligation that failed.
#[derive(Default)]
pub struct Hints {
    /// For each argument, the bits of its scalars.
    pub arguments: Vec<Option<Vec<u128>>>,
    /// Others, such as what was loaded and what calls returned.
    pub values: Vec<u128>,
}

pub struct Found {
    pub witness: Witness,
    /// One sentence, which names the instruction or the promise at fault if there is one.
    pub reason: String,
}

/// An input on which the left is defined and the right does not refine it.
pub fn difference(functions: Pair<&Subject>, hints: &Hints, effort: u32) -> Option<Found> {
    find(functions, Goal::Difference, hints, effort)
}

/// An input on which only the left is poison or undefined.
pub fn broken_promise(functions: Pair<&Subject>, hints: &Hints, effort: u32) -> Option<Found> {
    find(functions, Goal::BrokenPromise, hints, effort)
}

fn find(functions: Pair<&Subject>, goal: Goal, hints: &Hints, effort: u32) -> Option<Found> {
    let mut trials = Trials::new(Program::new(functions)?, goal)?;
    let found = search::search(&mut trials, hints, effort)?;
    let mut input = shrink::shrink(&mut trials, found);
    let (runs, difference) = trials.witness(&mut input, &mut Simplest)?;
    Some(describe::describe(&trials, &input, &runs, &difference))
}
