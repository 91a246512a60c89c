//! Turns LLVM's IR into the prover's [`code`](super::code).
//!
//! Each attribute, piece of metadata, intrinsic and instruction is one of three things. It is *modelled*, and becomes
//! code that means the same. Or it is *opaque*: it becomes an operation or a call of which only the spelling is known,
//! and both sides must have it. Or it is on no list here, and is refused.

mod accesses;
mod attributes;
mod builder;
mod calls;
mod computations;
mod constants;
mod floats;
mod function;
mod intrinsics;
mod metadata;
mod module;
mod progress;
mod types;
mod unit;
mod x86;

pub use unit::{Cache, Unit};
