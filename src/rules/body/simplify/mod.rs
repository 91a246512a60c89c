//! The rules that remove or move instructions and blocks. Each step leaves a body that computes the same.
//!
//! Instructions keep their ids, so a report can still show them as LLVM printed them.

mod blocks;
mod branch_sense;
mod comparisons;
mod draft;
mod phis;
mod placement;
mod shape;
mod well_formed;

use super::code::Code;
use crate::ir::{Flow, Function};
use crate::rules::line::{Purpose, Sieve};
use crate::rules::table::Rule;
pub use comparisons::inverse_predicate;
use draft::Draft;
use shape::Shape;
use well_formed::is_well_formed;

/// One rule can give another more to do, as when two merged values make a phi trivial.
const MOST_ROUNDS: usize = 4;

/// `None` if none of these rules is on, or if the body breaks the rules of SSA on which they rely.
pub fn simplify<'m>(sieve: &Sieve<'m>, function: &'m Function, printed: &Code) -> Option<Code> {
    let is_on = |rule| sieve.rules.ignores(rule);
    // Forms without their constants do not say which instructions are equal.
    if !sieve.rules.simplifies() || sieve.purpose == Purpose::MergeWithParameters {
        return None;
    }
    let flow = Flow::of(sieve.module, function);
    if !is_well_formed(&flow, printed) {
        return None;
    }
    let phis = phis::read(sieve.module, function, &flow)?;
    let mut draft = Draft::new(sieve, function, printed);
    if is_on(Rule::Placement) {
        placement::release_free_instructions(&mut draft, &flow);
    }
    for _ in 0..MOST_ROUNDS {
        let mut has_changed = is_on(Rule::EmptyBlocks) && phis::remove_trivial(&mut draft, &phis);
        has_changed |= placement::merge_repeats(&mut draft);
        draft.refresh_all();
        has_changed |= is_on(Rule::BranchSense) && branch_sense::remove_negations(&mut draft, &flow);
        if !has_changed {
            break;
        }
    }
    let shape =
        if is_on(Rule::EmptyBlocks) { blocks::remove_empty(&mut draft, &flow, &phis)? } else { Shape::default() };
    Some(shape.arrange(draft))
}
