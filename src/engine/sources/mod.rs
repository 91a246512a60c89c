//! Loads two inputs side by side and compares them.

use anyhow::Result;

use crate::diff::Diff;
use crate::engine::DifferenceEngine;
use crate::load::{Source, Surveyed};
use crate::pair::Pair;
use crate::rules::Rule;

/// How often the plan is corrected before the whole texts are loaded instead.
const MOST_TRIES: usize = 2;

/// How `sources.right` differs from `sources.left`. It fails if either does not load.
pub fn compare(engine: &DifferenceEngine, sources: Pair<&Source>) -> Result<Diff> {
    let inputs = Pair::in_parallel(|side| Surveyed::new(sources[side]));
    if let Some(diff) = without_shared_bodies(engine, inputs.as_ref()) {
        return Ok(diff);
    }
    let modules = Pair::in_parallel(|side| inputs[side].load()).transpose()?;
    Ok(engine.diff(&modules.left, &modules.right))
}

/// The same diff, in time that follows the size of the change.
fn without_shared_bodies(engine: &DifferenceEngine, inputs: Pair<&Surveyed>) -> Option<Diff> {
    let mut plan = Surveyed::shared_bodies(inputs, engine.rules.ignores(Rule::DebugInfo));
    for _ in 0..MOST_TRIES {
        let modules = Surveyed::load_abridged(inputs, Some(&plan).filter(|plan| !plan.is_empty())?)?;
        match engine.diff_abridged(modules.as_ref()) {
            Ok(diff) => return Some(diff),
            Err(needed) => plan.keep(&needed),
        }
    }
    None
}

#[cfg(test)]
mod tests;
