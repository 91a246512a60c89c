//! Runs a block of [`code`](super::code) on symbolic values, through all its paths at once.
//!
//! The encoder knows what each instruction does, and nothing of the other side. It tells an [`Observer`] of each step,
//! which may record it, or hold it against the source's and answer with the source's terms.

mod accesses;
mod calls;
mod computations;
mod encoder;
mod merging;
mod observer;
mod state;
mod storage;
mod world;

pub use accesses::read;
pub use calls::{Invocation, Returned, perform};
pub use encoder::{Edges, Encoder};
pub use merging::merged_callees;
pub use observer::{Access, Counterpart, Frozen, Observer};
pub use state::{Junction, State};
pub use storage::{Function, Role, Storage};
pub use world::{Standard, World};
