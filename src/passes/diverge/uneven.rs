//! Finds the passes that do much more to a function in one pipeline than in the other.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::states::State;
use crate::diff::{Effect, PassWork};
use crate::pair::{Pair, Side};
use crate::passes::log::Run;

/// What the passes did to a function, each by its [`identity`].
pub fn work_by_pass(states: Pair<&[State]>) -> BTreeMap<&str, PassWork> {
    let mut by_pass = BTreeMap::<&str, PassWork>::new();
    for side in Side::BOTH {
        for state in &states[side][1..] {
            let Some(run) = &state.after else { continue };
            let work = by_pass.entry(identity(run)).or_default();
            work.lines[side] += state.distance;
            // Older versions of LLVM have only the class, and no name that a pipeline takes.
            if work.pass.is_empty() || run.pass.name != run.class {
                work.pass = if run.argument().is_some() { run.class.clone() } else { run.pass.name.clone() };
            }
        }
    }
    by_pass
}

/// The passes behind `effects`, and then those that did far more on one side. The largest difference comes first.
pub fn ranked(all: impl Iterator<Item = PassWork>, effects: &[Effect]) -> Vec<PassWork> {
    let has_effect =
        |work: &PassWork| effects.iter().flat_map(|effect| &effect.pass).any(|(_, pass)| *pass == work.pass);
    let mut uneven: Vec<PassWork> = all.filter(|work| has_effect(work) || is_uneven(work)).collect();
    uneven.sort_by_key(|work| Reverse((has_effect(work), work.lines.left.abs_diff(work.lines.right))));
    uneven
}

/// What all versions of LLVM call a pass: its class, or in code generation its long name.
pub fn identity(run: &Run) -> &str {
    run.class.rsplit_once(" (").map_or(&run.class, |(long_name, _)| long_name)
}

fn is_uneven(PassWork { lines, .. }: &PassWork) -> bool {
    /// Twice as much is nothing special while both are small.
    const LEAST_DIFFERENCE: usize = 5;
    let (less, more) = (lines.left.min(lines.right), lines.left.max(lines.right));
    (less == 0 && more > 0) || (more >= 2 * less && more - less >= LEAST_DIFFERENCE)
}
