//! From bytes to an [`ir::Module`](crate::ir::Module). Nothing outside this folder touches LLVM.
//!
//! A [`Source`] is an input's bytes. LLVM parses and prints it, and [`printed`] reads what LLVM printed. [`Inputs`] does
//! that for two at once, which lets it leave out what they share.

mod bitstream;
mod containers;
mod diagnosis;
#[cfg(test)]
mod fuzz;
mod input;
mod inputs;
mod limits;
mod llvm;
mod losses;
pub mod machine_code;
mod printed;
mod shared;
mod source;
mod survey;
mod unparsed;
mod words;

pub use containers::{Member, NoBitcode, Unpacked, all_members, unpack};
#[cfg(test)]
pub use fuzz::{check_cases, mangled};
pub use input::{load, print, read};
pub use inputs::Inputs;
pub use llvm::{allow_incomplete_ir, exit_on_crash, version as llvm_version};
pub use shared::{Choice, Leniency, Wanted};
pub use source::{Source, is_stdin};
pub use unparsed::read_unparsed;
