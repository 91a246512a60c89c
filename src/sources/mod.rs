//! Compares two inputs at once, which lets the loader leave out the function bodies that they share.

use anyhow::Result;

use crate::diff::Diff;
use crate::engine::{Callees, DifferenceEngine, Selection};
use crate::load::{Choice, Inputs, Leniency, Source, Wanted};
use crate::mir;
use crate::pair::Pair;
use crate::rules::{self, Rule};

/// How often the plan is corrected before the whole texts are loaded instead.
const MOST_TRIES: usize = 2;

/// How `sources.right` differs from `sources.left`. It fails if either does not load.
pub fn compare(engine: &DifferenceEngine, sources: Pair<&Source>) -> Result<Diff> {
    if mir::is_machine_ir(sources.left.content()) || mir::is_machine_ir(sources.right.content()) {
        return mir::compare(engine, sources);
    }
    let inputs = Inputs::new(sources);
    if engine.needs_whole_modules() {
        return compare_whole(engine, &inputs);
    }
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
    let selection = &engine.selection;
    // What a body in bitcode uses is not known, and a selection follows uses.
    if selection.is_empty()
        && selection.excluded.is_empty()
        && let Some(modules) = inputs.load_without_shared_bitcode()
    {
        return engine.diff_abridged(modules.as_ref()).ok();
    }

    let leniency = Leniency {
        ignores_debug_info: engine.rules.ignores(Rule::DebugInfo),
        name_keys: [rules::base_of, rules::stem_of],
        tbaa_type_name: rules::tbaa_type_name,
    };
    let choice = Choice { picks: &|names| picks(selection, names), callees: callees(selection) };
    // Any body may hold the evidence that a variable is a source location.
    let skips_unchosen = !selection.is_empty() && !engine.rules.ignores(Rule::SourceLocations);
    let mut plan = inputs.plan(leniency, skips_unchosen.then_some(&choice))?;
    for _ in 0..MOST_TRIES {
        // Among many changes, some call has likely come or gone. Then the effects need its callee, and the try is lost.
        if !plan.is_worthwhile() || (engine.finds_effects && !plan.leaves_little()) {
            break;
        }
        let modules = inputs.load_without(&plan)?;
        // The plan has emptied the lists of their members.
        if rules::has_bpf_types(&modules.left) || rules::has_bpf_types(&modules.right) {
            break;
        }
        match engine.diff_abridged(modules.as_ref()) {
            Ok(diff) => return Some(diff),
            Err(needed) if needed.is_empty() => break,
            Err(needed) => plan.keep(&needed),
        }
    }
    None
}

/// Which of `names` are chosen.
fn picks(selection: &Selection, names: &[&str]) -> Vec<bool> {
    let by_name = selection.names.iter().map(|name| Selection::pick_exactly(name, names));
    let by_pattern = selection.functions.iter().map(|pattern| Selection::pick(pattern, names));
    let mut is_chosen = vec![false; names.len()];
    for picks in by_name.chain(by_pattern) {
        is_chosen.iter_mut().zip(picks).for_each(|(is_chosen, is_picked)| *is_chosen |= is_picked);
    }
    is_chosen
}

fn callees(selection: &Selection) -> Wanted {
    match selection.callees {
        Callees::Ignore => Wanted::Never,
        Callees::Mention => Wanted::IfUnchanged,
        Callees::Compare => Wanted::Always,
    }
}

#[cfg(test)]
mod tests;
