//! What counts as noise.
//!
//! The rules rewrite each line into a [`Form`] from which the noise is gone. Pairing and comparing
//! see only forms, so they cannot disagree about a rule.

#![allow(dead_code, unused_imports)]

mod assembly;
mod body;
mod bpf;
pub mod by_names;
mod choice;
mod form;
mod items;
mod location;
mod metadata;
mod mobility;
mod module;
mod naming;
mod noise;
mod operands;
mod parameters;
mod regroup;
mod rotate;
mod table;
mod writer;

pub use body::{NormalBody, Outline};
pub use choice::{Rules, Topic};
pub use form::{Form, OPERAND, Term};
pub use location::RustLocation;
pub use metadata::{declares_alias_scope, tbaa_type_name};
pub use mobility::Mobility;
pub use module::{Identity, NormalModule, Purpose};
pub use naming::{NameChange, Naming, base_of, stem_of};
pub use noise::{LineKind, is_flag};
pub use table::{Preset, Rule};
