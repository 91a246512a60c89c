//! A semantic differ for LLVM IR.
//!
//! ```
//! use irdiff::{DifferenceEngine, Module, Rules};
//!
//! let left = Module::parse("define i8 @f(i8 %a, i8 %b) { %r = add i8 %a, %b  ret i8 %r }")?;
//! let right = Module::parse("define i8 @f(i8 %x, i8 %y) { %s = add i8 %y, %x  ret i8 %s }")?;
//!
//! assert!(DifferenceEngine::default().diff(&left, &right).is_same());
//! let strict = DifferenceEngine::new(Rules::strict()).diff(&left, &right);
//! assert!(strict.to_string().contains(">   %s = add i8 %y, %x"));
//! # Ok::<(), irdiff::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod api;
mod builds;
#[doc(hidden)]
pub mod cli;
mod compile;
mod decode;
mod demangle;
mod diff;
mod effects;
mod engine;
mod hash;
mod ir;
mod lists;
#[allow(unsafe_code)]
mod load;
mod mir;
mod pair;
mod passes;
mod process;
mod prove;
mod render;
mod review;
mod rules;
mod rust_library;
mod sources;
mod syntax;
mod text_diff;

pub use api::*;
pub use diff::Diff;
pub use engine::DifferenceEngine;
pub use ir::Module;
pub use rules::{Rule, Rules};
