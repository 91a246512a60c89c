//! Whether a change alters what a function does.
//!
//! ```text
//! subject -> lower -> reshape -> encode -> matching -> obligations -> solver      a proof
//!    |                                                      | a candidate
//!    +-----> interpreter <- witness <-----------------------+                     a witness
//! ```
//!
//! The [`prover`] shares out the functions, and [`verdict`] judges each. [`program`] has [`lower`] turn both into the
//! prover's own [`code`], and [`reshape`] make them alike. Then [`refinement`] runs them on symbolic inputs: an
//! instruction gets its [`meaning`] in [`terms`] and [`memory`], the two sides are held together in [`matching`], and
//! [`loops`] are cut there. The [`interpreter`] shares nothing with all that but the [`subject`].

mod analysis;
mod candidate;
mod code;
mod encode;
mod execution;
mod failure;
mod interpreter;
mod log;
mod loops;
mod lower;
mod matching;
mod meaning;
mod memory;
mod obligations;
mod program;
mod prover;
mod refinement;
mod reshape;
mod solver;
mod solver_path;
mod subject;
mod terms;
#[cfg(test)]
mod tests;
mod verdict;
mod witness;

pub use execution::{Behaviour, Executable, Execution};
pub use program::Program;
pub use prover::Prover;
pub use subject::Subject;
