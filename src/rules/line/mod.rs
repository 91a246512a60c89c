//! From one printed line to its form.

pub mod addresses;
pub mod operands;
mod parameters;
mod sieve;
mod stand_ins;
mod writer;

pub use parameters::possible_parameters;
pub use sieve::{LineOf, Purpose, Sieve, Sifted};
pub use stand_ins::{StandIns, Used};
pub use writer::Writer;
