//! The exact comparison. It takes a frozen pairing and finds all that is unpaired, unequal or out
//! of order under it, so a poor pairing can lengthen a report but cannot hide a change.

mod body;
mod classes;
mod equality;
mod module;
mod order;
mod shared;

pub use body::{Verdict, Verdicts};
pub use classes::{Classes, Classifier, classify};
pub use equality::{Class, Equality};
pub use module::{Finding, findings, judge, mark_moves_past_others};
pub use shared::unproven_bodies;
