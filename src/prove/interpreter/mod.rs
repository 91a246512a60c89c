//! Runs IR on one concrete input, by LLVM's language reference. It shares no meaning with the prover, so each can check
//! the other.
//!
//! A run never guesses. What the reference leaves open is an [`Open`] lane or one of some listed [`Choices`], and a run
//! that depends on more than that, or meets anything that is not modelled, [`Stop`]s and says why.
//!
//! Each of these layers uses only those before it:
//!
//! | Layer | Files |
//! |---|---|
//! | Values | [`value`], [`shape`], [`stop`], [`arithmetic`], [`memory`] |
//! | What all runs share | [`symbols`], [`code`], [`program`] |
//! | One run | [`influence`], [`input`], [`promises`], [`run`], [`machine`] |
//! | What instructions mean | [`steps`], [`library`] |
//! | Where control goes | [`execute`], [`call_sites`], [`startup`] |

mod arithmetic;
mod call_sites;
mod code;
mod execute;
mod influence;
mod input;
mod library;
mod machine;
mod memory;
mod program;
mod promises;
mod run;
mod shape;
mod startup;
mod steps;
mod stop;
mod symbols;
mod value;
mod words;

pub use arithmetic::{Computed, Flags, float, integer, wide};
pub use call_sites::{Passed, Sample, sample_calls};
pub use code::Claim;
pub use execute::{accepts_arguments, run};
pub use influence::{Derivation, Derivations, Rule};
pub use input::{
    Answer, Chooser, Conduct, Context, Ending, Input, Key, Options, Placement, Question, Simplest, Target, World,
};
#[cfg(test)]
pub use library::is_known as is_known_to_llvm;
pub use machine::{MOST_WAYS, NO_FUNCTION, NO_OBJECT};
pub use memory::{Block, Byte, CallId, Extent, Kind, Origin};
pub use program::{Code, Program};
pub use run::{Choices, Decided, Decision, Mode, OpenCall, Role, Run, State, Touch, Typed, Volatile};
pub use shape::Shape;
pub use startup::run_main;
pub use stop::{Fault, Stop, UNINITIALIZED};
pub use value::{Cause, Influence, Influenced, Lane, Object, Open, Pointer, Scalar, SiteId, ones, signed, truncate};
