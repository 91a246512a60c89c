//! Why a run does not go on.

use super::value::{Cause, SiteId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Unwinds,
    /// A callee did not return.
    Exits,
    Undefined(Fault),
    /// It may be undefined, or what it does depends on a value that the language leaves open.
    Doubt(Cause),
    /// This instruction, or what it calls, is not modelled.
    CannotRun(SiteId),
    OutOfSteps,
}

pub type Flow<T> = Result<T, Stop>;

/// The deed of a load from which an `undef` stems.
pub const UNINITIALIZED: &str = "reads memory that is not initialized";

/// Undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub cause: Cause,
    /// What made the poison, or read the uninitialized memory, that it used.
    pub origin: Option<Cause>,
}
