//! Whole builds, in which irdiff stands in for the compiler.
//!
//! A [`Build`] runs the user's command with [`stand_ins`] in place of its compilers. Each of them starts the
//! [`launcher`], a process of irdiff that finds the [`compilation`]s in its command, runs them as the plan in the
//! [`exchange`] folder says, and leaves a record of each there. On that rest [`bisect`], [`compare`] for
//! `irdiff build`, and the choice of one of cargo's [`crates`].

mod binary;
pub mod bisect;
mod build;
mod clang;
pub mod compare;
mod compilation;
pub mod crates;
mod exchange;
pub mod launcher;
mod objects;
mod rustc;
mod stand_ins;

pub use build::{Build, in_shell};
