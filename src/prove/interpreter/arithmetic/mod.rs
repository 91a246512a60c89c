//! What an operation makes of scalars. Nothing here knows of memory or of a run.

mod flags;
pub mod float;
pub mod integer;
pub mod open;
pub mod wide;
pub mod x86;

pub use flags::{Computed, Denormals, Flags};
