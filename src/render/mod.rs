//! One file a format, all drawn from the same [`Diff`](crate::diff::Diff).

mod abridge;
pub mod brief;
mod context;
pub mod duplicates;
pub mod effects;
pub mod groups;
pub mod html;
pub mod hunks;
pub mod json;
pub mod markdown;
mod notes;
pub mod passes;
mod proof;
pub mod rules;
pub mod side_by_side;
pub mod stat;
pub mod terminal;
#[cfg(test)]
mod tests;
pub mod unified;
pub mod wording;

use std::fmt;

use crate::diff::{Entry, Totals};
use terminal::Terminal;

/// A format that takes entries one by one, and keeps of them only what it needs at the end.
pub trait Report {
    fn add(&mut self, out: &mut Terminal, entry: &Entry) -> fmt::Result;

    fn finish(self: Box<Self>, _out: &mut Terminal, _totals: &Totals) -> fmt::Result {
        Ok(())
    }
}
