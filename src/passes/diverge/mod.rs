//! Aligns the states that a function goes through in two pipelines.

mod trail;

use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::dump::{Dump, SymbolKind, instruction_count};
use super::history::{ChangedSymbol, compare_symbols};
use crate::demangle::demangle;
use crate::diff::{Diff, Outcome, Parting, Pass};
use crate::engine::{DifferenceEngine, Selection};
use crate::ir::Module;
use crate::load::{self, Source};
use crate::pair::{Pair, Side};
pub use trail::Trails;
use trail::{Stop, TextKind};

/// Each function of either pipeline, as its positions in [`Trails::functions`]. Those left without
/// a partner by name pair by demangled name, since two compilers give Rust symbols different hashes.
pub fn functions(trails: Pair<&Trails>) -> Vec<Pair<Option<usize>>> {
    let mut pairs: Vec<_> = (0..trails.left.functions.len()).map(|left| Pair::new(Some(left), None)).collect();
    let mut rights: Vec<usize> = (0..trails.right.functions.len()).collect();
    for key in [|name: &str| Some(name.to_owned()), demangle] {
        let mut open: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for left in (0..pairs.len()).rev().filter(|&left| pairs[left].right.is_none()) {
            if let Some(key) = key(&trails.left.functions[left].0) {
                open.entry(key).or_default().push(left);
            }
        }
        rights.retain(|&right| {
            let left = key(&trails.right.functions[right].0).and_then(|key| open.get_mut(&key)?.pop());
            if let Some(left) = left {
                pairs[left].right = Some(right);
            }
            left.is_none()
        });
    }
    pairs.into_iter().chain(rights.into_iter().map(|right| Pair::new(None, Some(right)))).collect()
}

/// Each place where a function's two trails part, with the diff between the states that come next.
pub fn partings(
    engine: &DifferenceEngine,
    trails: Pair<&Trails>,
    function: Pair<Option<usize>>,
) -> Result<Vec<(Parting, Outcome)>> {
    let functions = Pair::from_fn(|side| function[side].map(|position| &trails[side].functions[position]));
    let names: Vec<String> = Side::BOTH.into_iter().filter_map(|side| Some(functions[side]?.0.clone())).collect();
    let selection = Selection { names: names.clone(), ..Selection::default() };
    let engine = &DifferenceEngine { selection, ..engine.clone() };
    let states =
        Pair::from_fn(|side| distinct_states(engine, trails[side], functions[side].map_or(&[], |(_, stops)| stops)))
            .transpose()?;
    let state = |at: Pair<usize>| Pair::from_fn(|side| &states[side][at[side]]);
    let passes = |at: Pair<usize>| state(at).map(|state| state.after.clone());
    let last = states.as_ref().map(|states| states.len() - 1);

    let (mut partings, mut shared) = (Vec::new(), None::<Pair<usize>>);
    while shared != Some(last) {
        // A side that has no further state stays in its last.
        let next = shared.map_or(Pair::default(), |at| Pair::from_fn(|side| last[side].min(at[side] + 1)));
        let meeting = nearest_first(next, last).find(|&at| are_same(engine, state(at)));
        if meeting != Some(next) {
            let has_moved = |side: Side| shared.is_some_and(|shared| shared[side] < next[side]);
            let parting = Parting {
                function: names.last().cloned().unwrap_or_default(),
                shared: shared.map(passes),
                next: Pair::from_fn(|side| passes(next)[side].clone().filter(|_| has_moved(side))),
                meeting: meeting.map(passes),
            };
            partings.push((parting, compare(engine, state(next))));
        }
        let Some(meeting) = meeting else { break };
        shared = Some(meeting);
    }
    Ok(partings)
}

/// The positions from `first` to `last`, by the number of steps that the two sides take in all.
fn nearest_first(first: Pair<usize>, last: Pair<usize>) -> impl Iterator<Item = Pair<usize>> {
    let room = Pair::from_fn(|side| last[side] - first[side]);
    (0..=room.left + room.right).flat_map(move |steps| {
        let lefts = steps.saturating_sub(room.right)..=steps.min(room.left);
        lefts.map(move |left| Pair::new(first.left + left, first.right + steps - left))
    })
}

struct State {
    after: Option<Pass>,
    /// `None` if the log does not hold enough to parse it.
    module: Option<Module>,
    /// `None` if it has been deleted.
    text: Option<Rc<str>>,
    size: usize,
    is_patched: bool,
}

/// A function's states, less those that differ from the one before only in noise.
fn distinct_states(engine: &DifferenceEngine, trails: &Trails, stops: &[Stop]) -> Result<Vec<State>> {
    let mut states: Vec<State> = Vec::new();
    if stops.is_empty() {
        states.push(State::new(None, TextKind::Module, String::new())?);
    }
    for stop in stops {
        let state = State::new(stop.after.clone(), stop.kind, trails.text(stop)?)?;
        match states.last_mut().filter(|latest| are_same(engine, Pair::new(latest, &state))) {
            // The numbered operands of a patched text are not compared, so it must not stand for a later one.
            Some(latest) if latest.is_patched => *latest = State { after: latest.after.take(), ..state },
            Some(_) => {}
            None => states.push(state),
        }
    }
    Ok(states)
}

impl State {
    fn new(after: Option<Pass>, kind: TextKind, text: String) -> Result<State> {
        let source = (kind == TextKind::Module).then(|| Source::new("state", text.as_bytes())).transpose()?;
        let text: Option<Rc<str>> = Dump::new(text).functions().next().map(|function| function.text.into());
        Ok(State {
            after,
            module: source.and_then(|source| load::load(&source).ok()),
            size: text.as_deref().map_or(0, instruction_count),
            text,
            is_patched: kind == TextKind::Patched,
        })
    }
}

fn are_same(engine: &DifferenceEngine, states: Pair<&State>) -> bool {
    (states.map(|state| state.size).agrees() || !engine.rules.preserves_size())
        && matches!(compare(engine, states), Outcome::Compared(diff) | Outcome::ComparedAsText(diff) if diff.is_same())
}

fn compare(engine: &DifferenceEngine, states: Pair<&State>) -> Outcome {
    if let Some(modules) = states.map(|state| state.module.as_ref()).both() {
        return Outcome::Compared(Diff { unmatched: Vec::new(), ..engine.diff(modules.left, modules.right) });
    }
    let (texts, is_patched) =
        (states.map(|state| state.text.clone()), states.left.is_patched || states.right.is_patched);
    let symbol = ChangedSymbol { name: String::new(), kind: SymbolKind::Definition, texts, excerpts: None, is_patched };
    compare_symbols(engine, &[symbol])
}
