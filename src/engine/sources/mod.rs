//! Compares two inputs at once, which lets the loader leave out the function bodies that they share.

pub(super) mod losses;

use anyhow::Result;

use crate::diff::Diff;
use crate::engine::DifferenceEngine;
use crate::load::{Inputs, Leniency, Source};
use crate::pair::Pair;
use crate::rules::{self, Rule};

/// How often the plan is corrected before the whole texts are loaded instead.
const MOST_TRIES: usize = 2;

/// How `sources.right` differs from `sources.left`. It fails if either does not load.
pub fn compare(engine: &DifferenceEngine, sources: Pair<&Source>) -> Result<Diff> {
    let inputs = Inputs::new(sources);
    match compare_abridged(engine, &inputs) {
        Some(diff) => Ok(diff),
        None => compare_whole(engine, &inputs),
    }
}

fn compare_whole(engine: &DifferenceEngine, inputs: &Inputs) -> Result<Diff> {
    let modules = inputs.load_whole()?;
    Ok(engine.diff(&modules.left, &modules.right))
}

/// The same diff, in time that follows the size of the change. `None` if anything is in doubt.
fn compare_abridged(engine: &DifferenceEngine, inputs: &Inputs) -> Option<Diff> {
    let mut plan = inputs.shared_bodies(Leniency {
        ignores_debug_info: engine.rules.ignores(Rule::DebugInfo),
        name_keys: [rules::base_of, rules::stem_of],
        tbaa_type_name: rules::tbaa_type_name,
    })?;
    for _ in 0..MOST_TRIES {
        if !plan.is_worthwhile() {
            break;
        }
        let modules = inputs.load_without(&plan)?;
        match engine.diff_abridged(modules.as_ref()) {
            Ok(diff) => return Some(diff),
            Err(needed) => plan.keep(&needed),
        }
    }
    None
}

#[cfg(test)]
mod tests;
