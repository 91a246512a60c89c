//! Whether a change alters what a function does.
//!
//! The [`prover`] asks [`refinement`] whether one function may replace the other. That [`run`]s both on symbolic inputs:
//! [`code`] is what is read off them, [`meaning`] and [`memory`] turn instructions into [`terms`], and [`obligations`]
//! decides conditions, with the [`solver`]'s help. If there is no proof, [`witness`] looks for an input on which the two
//! differ, with an [`interpreter`] that shares nothing with all that but the [`subject`].

mod code;
mod execution;
mod failure;
mod interpreter;
mod meaning;
mod memory;
mod obligations;
mod prover;
mod refinement;
mod run;
mod solver;
mod solver_path;
mod subject;
mod terms;
#[cfg(test)]
mod tests;
mod witness;

pub use execution::{Behaviour, Executable, Execution};
pub use prover::{Change, Prover};
pub use subject::Subject;
