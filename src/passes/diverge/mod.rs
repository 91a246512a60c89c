//! Aligns the states that a function goes through in two pipelines.

mod aligner;
mod effects;
mod forks;
mod partners;
mod states;
mod trail;
mod uneven;

use anyhow::Result;

use crate::diff::{Outcome, Summary};
use crate::engine::{DifferenceEngine, Selection};
use crate::mir;
use crate::pair::{Pair, Side};
use crate::syntax::{is_name_byte, tokens, unquote};
use aligner::Aligner;
pub use forks::Fork;
use forks::forks;
pub use partners::functions;
use states::{compare, distance, distinct_states, spell_alike};
pub use trail::Trails;

/// A function whose two trails part.
pub struct Divergence {
    pub summary: Summary,
    pub forks: Vec<Fork>,
    /// How its last states differ.
    pub ending: Outcome,
}

/// Follows a function through both pipelines. `None` if it goes through the same states. With `is_renamed`, it has
/// another name on the right, which does not count.
pub fn follow(
    engine: &DifferenceEngine,
    trails: Pair<&Trails>,
    function: Pair<Option<usize>>,
    is_renamed: bool,
) -> Result<Option<Divergence>> {
    let functions = Pair::from_fn(|side| function[side].map(|position| &trails[side].functions[position]));
    let names = functions.map(|function| function.map(|(name, _)| name.as_str()));
    let selection = Selection {
        names: [names.left, names.right].into_iter().flatten().map(str::to_owned).collect(),
        ..Selection::default()
    };
    // Only the diffs that are shown need context and proofs.
    let aligner = &DifferenceEngine { selection: selection.clone(), ..DifferenceEngine::new(engine.rules) };
    let engine = &DifferenceEngine { selection, ..engine.clone() };
    let two_names = names.both().filter(|names| !names.agrees());
    let states = Pair::in_parallel(|side| {
        let edit = |text: String| match two_names {
            // Dumps of machine code pair by name alone.
            Some(names) if side == Side::Right && (is_renamed || text.starts_with(mir::DUMP_START)) => {
                exchanged(&text, names)
            }
            _ => text,
        };
        distinct_states(aligner, trails[side], functions[side].map_or(&[], |(_, stops)| stops), edit)
    });
    let mut states = states.transpose()?;
    spell_alike(states.left.iter_mut().chain(&mut states.right));
    let states = states.as_ref().map(Vec::as_slice);

    let function = match two_names.filter(|_| is_renamed) {
        Some(names) => format!("{} / {}", names.left, names.right),
        None => names.newest().unwrap_or_default().to_owned(),
    };
    let forks = forks(engine, Aligner::new(aligner.clone(), states), &function);
    if forks.is_empty() {
        return Ok(None);
    }
    let last = states.map(|states| &states[states.len() - 1]);
    let by_pass = uneven::work_by_pass(states);
    let effects = effects::with_passes(states, &by_pass);
    let summary = Summary {
        function,
        sizes: last.map(|state| state.size),
        lines: distance(&compare(aligner, last)),
        uneven: uneven::ranked(by_pass.into_values(), &effects),
        effects,
    };
    let mut ending = compare(engine, last);
    if let Outcome::Compared(diff) = &mut ending
        && let Some(section) = diff.sections.iter_mut().find(|it| it.kind.is_function() && it.size != Pair::default())
    {
        section.effects.list.clone_from(&summary.effects);
    }
    Ok(Some(Divergence { summary, forks, ending }))
}

/// The text of the right function under the left one's name, and the other way round.
fn exchanged(text: &str, names: Pair<&str>) -> String {
    let rename = |line: &str| {
        if let Some(rest) = line.strip_prefix(mir::DUMP_START).and_then(|rest| rest.strip_prefix(names.right)) {
            return format!("{}{}{rest}", mir::DUMP_START, names.left);
        }
        let (mut renamed, mut copied) = (String::new(), 0);
        for token in tokens(line, 0).filter(|token| token.text.starts_with(['@', '$'])) {
            let (sigil, name) = token.text.split_at(1);
            let side = Side::BOTH.into_iter().find(|&side| unquote(name) == names[side]);
            if let Some(side) = side {
                let other = names[side.other()];
                let quote = if other.bytes().all(is_name_byte) { "" } else { "\"" };
                renamed.extend([&line[copied..token.span.start as usize], sigil, quote, other, quote]);
                copied = token.span.end as usize;
            }
        }
        renamed + &line[copied..]
    };
    text.split_inclusive('\n').map(rename).collect()
}
