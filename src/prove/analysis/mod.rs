//! What can be read off [`code`](super::code) without running it.

mod graph;
mod liveness;
mod offsets;
mod outside;
mod pointers;
pub mod promises;

pub use graph::{Graph, LoopId};
pub use liveness::Liveness;
pub use offsets::Offsets;
pub use outside::{FromOutside, Outside};
pub use pointers::{Pointers, Root, captures};
