//! Steps that change [`code`](super::code) and keep its meaning, so that the two sides look more alike.

mod callees;
mod cuts;
mod inline;
mod library;
mod promote;
mod standard;
mod tail;
mod tidy;
mod unfuse;

pub use callees::{Described, add_parameters, annotate, drop_arguments, drop_noundef_of_header};
pub use cuts::{cut_after_merged_loads, cut_at, make_reducible};
pub use inline::{can_inline, inline};
pub use library::spell_library_calls;
pub use promote::promote_slots;
pub use standard::is_borne_out;
pub use tail::drop_harmless_tails;
pub use tidy::tidy;
pub use unfuse::unfuse;
