//! What each kind of step does to the [`Machine`](super::machine::Machine).

pub mod accesses;
pub mod addresses;
pub mod calls;
pub mod claims;
pub mod effects;
mod floats;
pub mod open_calls;
pub mod scalars;
pub mod values;
pub mod variadic;
