//! What counts as noise.
//!
//! The rules rewrite each line into a [`Form`] from which the noise is gone. Pairing and comparing see only forms, so
//! they cannot disagree about a rule. Each folder uses only those above it:
//!
//! | Where | What goes there |
//! |---|---|
//! | `table.rs` | Each rule's name, summary, example and preset |
//! | `roles/` | What must be known of a whole module first, such as which nodes are alias scopes |
//! | `names/` | Rules on the names of symbols |
//! | `line/` | Rules on one line |
//! | `body/` | Rules on several instructions; in `simplify/`, those that remove instructions or blocks |
//! | `module/` | Rules on definitions, and the module that holds all forms |

mod body;
pub mod by_names;
mod choice;
mod form;
mod line;
mod module;
mod names;
mod roles;
mod table;

pub use body::{Mobility, NormalBody, Outline, inverse_predicate};
pub use choice::{Rules, Topic};
pub use form::{Form, Forms, OPERAND, Term};
pub use line::{LineOf, Purpose};
pub use module::{Identity, NormalModule};
pub use names::{NameChange, base_of, stem_of};
pub use roles::{RustLocation, declares_alias_scope, has_bpf_types, sections_of, tbaa_type_name};
pub use table::{Preset, Rule};
