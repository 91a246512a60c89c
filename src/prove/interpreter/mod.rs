//! Runs one side's function on one concrete input, by LLVM's language reference. It shares no meaning with the
//! prover, so each can check the other.
//!
//! A run never guesses. A value that the reference leaves open is [`Lane::Unknown`], and a run that depends on one, or
//! meets anything that is not modelled, is [`Stop::Inconclusive`].

mod access;
mod aliasing;
mod attributes;
mod bytes;
mod calls;
mod constant;
mod contract;
mod declared;
mod float;
mod input;
mod integer;
mod intrinsics;
mod library;
mod machine;
mod memory;
mod operations;
mod pointer;
mod program;
mod promises;
mod run;
mod value;
mod words;

pub use bytes::{Byte, Bytes};
pub use float::{float_literal, is_nan, nearest_float, show_float};
pub use input::{Chooser, Conduct, Ending, Extent, Input, Options, Origin, Question, Target, World};
pub use integer::{signed, truncate};
pub use machine::run;
pub use program::Program;
pub use run::{Aliasing, Call, CauseId, Fault, Mode, Role, Run, Stop};
pub use value::{Format, Lane, Object, Pointer, Scalar, Typed, scalars};
#[cfg(test)]
pub use {input::Answer, library::is_known_to_llvm};
