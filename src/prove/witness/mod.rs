//! Finds an input on which two functions behave differently, by running them.
//!
//! [`search`] makes up inputs, [`trial`] runs both functions on one, and [`judge`] compares the runs. What they find is
//! made simple by [`shrink`], replayed, and put into words by [`describe`]. The search is seeded and counts its steps,
//! so it finds the same on every run.

mod describe;
#[allow(dead_code, reason = "for the prover")]
mod hints;
mod internal;
mod judge;
mod notation;
mod random;
mod search;
mod shrink;
mod trial;

use std::fmt;

use super::interpreter::Program;
use super::subject::Subject;
use crate::diff::Witness;
use crate::pair::Pair;
#[allow(unused_imports, reason = "for the prover")]
pub use hints::{Base, Candidate, HintedLane, HintedResult, Hints};
pub use shrink::Simplest;
use trial::{Goal, Trials};

/// For each unit of effort.
const STEPS: u64 = 20_000;

pub struct Found {
    pub witness: Witness,
    /// One sentence, which names the instruction or the promise at fault if there is one.
    pub reason: String,
    /// Whether neither side has undefined behaviour on this input, nor poison or `undef` where the two differ.
    #[allow(dead_code, reason = "for the prover")]
    pub both_defined: bool,
}

/// Why a search found no witness. It displays as a phrase for the reason of an `unknown`, which may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(dead_code, reason = "for the prover")]
pub enum GaveUp {
    /// The two agreed on all that was tried.
    #[default]
    FoundNone,
    /// Most runs were cut short.
    Effort,
    /// Most runs came to this, which the interpreter cannot run.
    CannotRun(String),
}

impl fmt::Display for GaveUp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            GaveUp::FoundNone => Ok(()),
            GaveUp::Effort => f.write_str("the search for a witness needs more --effort"),
            GaveUp::CannotRun(obstacle) => write!(f, "the search for a witness stops at {obstacle}"),
        }
    }
}

/// An input on which the left is defined and the right does not refine it.
pub fn difference(functions: Pair<&Subject>, hints: &Hints, effort: u32) -> Result<Found, GaveUp> {
    find(functions, Goal::Difference, hints, STEPS * u64::from(effort), effort).ok_or(GaveUp::FoundNone)
}

/// An input on which only the left is poison or undefined.
pub fn broken_promise(functions: Pair<&Subject>, hints: &Hints, effort: u32) -> Option<Found> {
    find(functions, Goal::BrokenPromise, hints, STEPS * u64::from(effort), effort)
}

/// What a few short runs have against a proof that the right refines the left.
#[allow(dead_code, reason = "for the prover")]
pub fn contradiction(functions: Pair<&Subject>) -> Option<Found> {
    find(functions, Goal::Difference, &Hints::default(), STEPS / 10, 1)
}

fn find(functions: Pair<&Subject>, goal: Goal, hints: &Hints, steps: u64, effort: u32) -> Option<Found> {
    let mut trials = Trials::new(Program::new(functions)?, goal)?;
    let found = search::search(&mut trials, hints, steps, effort)?;
    let mut input = shrink::shrink(&mut trials, found);
    let (runs, difference) = trials.witness(&mut input, &mut Simplest)?;
    Some(describe::describe(&trials, &input, &runs, &difference))
}
