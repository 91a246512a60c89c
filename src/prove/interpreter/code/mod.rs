//! Functions in the form that is run. Each block is decoded from its text once, when a run first comes to it.

mod claims;
mod constants;
mod contract;
mod instructions;
mod intrinsics;
mod labels;
mod reader;
mod step;

pub use claims::{Claim, Claims};
pub use constants::image;
pub use contract::{Allocator, Contract, Parameter};
pub use instructions::{Environment, decode};
pub use reader::{Site, Tables};
pub use step::*;
