//! From bytes to an [`ir::Module`](crate::ir::Module). Nothing outside this folder touches LLVM.
//!
//! A [`Source`] is an input's bytes. The [`llvm`] that [`reader`] picks parses and prints it, and [`printed`] reads what
//! that printed. [`Inputs`] does so for two at once, which lets it leave out what they share.

mod alone;
mod bitstream;
mod code_sizes;
mod containers;
mod diagnosis;
#[cfg(test)]
mod fuzz;
mod input;
mod inputs;
mod keys;
mod limits;
mod llvm;
mod losses;
pub mod machine_code;
mod printed;
mod reader;
mod shared;
mod source;
mod survey;
mod unparsed;
mod words;
mod writer;

pub use alone::{load, print, read, spell_alike};
pub use code_sizes::CodeSizes;
pub use containers::{Member, NoBitcode, Unpacked, all_members, unpack};
#[cfg(test)]
pub use fuzz::{check_cases, mangled};
pub use inputs::Inputs;
pub use llvm::{Hints, Llvm, allow_incomplete_ir, exit_on_crash, look_beside, name_llvm};
pub use reader::{note_other_llvm, other_llvm};
pub use shared::{Choice, Leniency, Wanted};
pub use source::{Source, is_stdin};
pub use unparsed::read_unparsed;
