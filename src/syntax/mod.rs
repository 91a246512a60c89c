//! All that irdiff knows of how IR is written. It uses nothing else of irdiff, and no LLVM.
//!
//! [`tokens`] splits text, and [`classify`] says what kind of line it is. An [`Instruction`] or a [`Definition`] is a
//! typed view of one line, made on demand: the text stays the truth, and each part has its [`Span`]. A line in syntax
//! that the view does not know has none, so rules leave it alone and proofs answer `unknown`.

/// The latest release whose syntax the views cover.
pub const NEWEST_KNOWN_LLVM: u32 = 23;

pub mod debug_info;
mod floats;
mod layout;
mod lines;
mod memory;
mod opcode;
mod span;
#[cfg(test)]
mod tests;
mod tokens;
#[allow(dead_code, reason = "the view holds every part of a line, though only its test reads some")]
mod view;
mod words;

pub use layout::Layout;
pub use lines::{LineKind, classify, continues_instruction};
pub use opcode::Opcode;
pub use span::Span;
pub use tokens::{Token, is_name_byte, tokens, unescape, unquote};
pub use view::attribute::{Attribute, Attributes};
pub use view::call::{Bundle, Call};
#[cfg(test)]
pub use view::definition::Parameter;
pub use view::definition::{Definition, Header, Variable};
pub use view::instruction::{Details, Instruction};
pub use view::metadata::{Attachment, Field, Metadata, MetadataKind};
pub use view::types::{Float, Type};
pub use view::value::{Operand, Value, ValueKind};
pub use words::{is_cast, is_flag, is_linkage, is_parameter_attribute};
pub use {floats::float_classes, memory::MemoryEffects};
