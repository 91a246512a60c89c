//! Aligns the states that a function goes through in two pipelines.

mod effects;
mod partners;
mod states;
mod trail;

use anyhow::Result;

use crate::diff::{Outcome, Parting, Summary};
use crate::engine::{DifferenceEngine, Selection};
use crate::mir;
use crate::pair::{Pair, Side};
use crate::syntax::{is_name_byte, tokens, unquote};
use effects::{identity, uneven_effects};
pub use partners::functions;
use states::{State, are_same, compare, distance, distinct_states, spell_alike};
pub use trail::Trails;

/// A function whose two trails part.
pub struct Divergence {
    pub summary: Summary,
    pub forks: Vec<Fork>,
    /// How its last states differ.
    pub ending: Outcome,
}

/// A parting with its diffs.
pub struct Fork {
    pub parting: Parting,
    /// Between the states that come next.
    pub across: Outcome,
    /// What each next pass does to the shared state, if they are two different passes.
    pub own: Option<Pair<Outcome>>,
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
    let states = Pair::from_fn(|side| {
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
    let forks = forks(engine, aligner, states, &function);
    if forks.is_empty() {
        return Ok(None);
    }
    let last = states.map(|states| &states[states.len() - 1]);
    let summary = Summary {
        function,
        sizes: last.map(|state| state.size),
        lines: distance(aligner, last),
        effects: uneven_effects(aligner, states),
    };
    Ok(Some(Divergence { summary, forks, ending: compare(engine, last) }))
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

/// Each place where the states part.
fn forks(engine: &DifferenceEngine, aligner: &DifferenceEngine, states: Pair<&[State]>, function: &str) -> Vec<Fork> {
    let state = |at: Pair<usize>| Pair::from_fn(|side| &states[side][at[side]]);
    let passes = |at: Pair<usize>| state(at).map(|state| Some(state.after.as_ref()?.pass.clone()));
    let last = states.map(|states| states.len() - 1);

    let (mut forks, mut shared) = (Vec::new(), None::<Pair<usize>>);
    while shared != Some(last) {
        // A side that has no further state stays in its last.
        let next = shared.map_or(Pair::default(), |at| Pair::from_fn(|side| last[side].min(at[side] + 1)));
        let meeting = nearest_first(next, last).find(|&at| are_same(aligner, state(at)));
        if meeting != Some(next) {
            let has_moved = |side: Side| shared.is_some_and(|shared| shared[side] < next[side]);
            let runs = Pair::from_fn(|side| state(next)[side].after.as_ref().filter(|_| has_moved(side)));
            let parting = Parting {
                function: function.to_owned(),
                shared: shared.map(passes),
                next: runs.map(|run| Some(run?.pass.clone())),
                meeting: meeting.map(passes),
            };
            let are_two_passes = runs.both().is_some_and(|runs| !runs.map(identity).agrees());
            let own = |shared| Pair::from_fn(|side| compare(engine, Pair::new(state(shared)[side], state(next)[side])));
            let own = shared.filter(|_| are_two_passes).map(own);
            forks.push(Fork { parting, across: compare(engine, state(next)), own });
        }
        let Some(meeting) = meeting else { break };
        shared = Some(meeting);
    }
    forks
}

/// The positions from `first` to `last`, by the number of steps that the two sides take in all.
fn nearest_first(first: Pair<usize>, last: Pair<usize>) -> impl Iterator<Item = Pair<usize>> {
    let room = Pair::from_fn(|side| last[side] - first[side]);
    (0..=room.left + room.right).flat_map(move |steps| {
        let lefts = steps.saturating_sub(room.right)..=steps.min(room.left);
        lefts.map(move |left| Pair::new(first.left + left, first.right + steps - left))
    })
}
