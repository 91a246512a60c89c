//! One state of a function, and how it differs from another.

use std::sync::Arc;

use anyhow::Result;

use super::trail::{Stop, TextKind, Trails};
use crate::diff::{Diff, Outcome};
use crate::engine::DifferenceEngine;
use crate::ir::Module;
use crate::load::{self, Source};
use crate::mir;
use crate::pair::{Pair, Side};
use crate::passes::dump::{Dump, SymbolKind, instruction_count};
use crate::passes::history::{ChangedSymbol, compare_machine_code, compare_symbols};
use crate::passes::log::Run;
use crate::passes::numbering::has_group_or_node;

pub struct State {
    /// The pass that led to it; `None` at the start.
    pub after: Option<Run>,
    kind: TextKind,
    /// `None` if the log does not hold enough to parse it.
    pub module: Option<Module>,
    /// `None` if it has been deleted.
    text: Option<Arc<str>>,
    /// In instructions.
    pub size: usize,
    /// How many lines the pass added, removed or changed.
    pub distance: usize,
}

/// A function's states, less those that differ from the one before only in noise. `edit` is applied to each text.
pub fn distinct_states(
    engine: &DifferenceEngine,
    trails: &Trails,
    stops: &[Stop],
    edit: impl Fn(String) -> String,
) -> Result<Vec<State>> {
    let mut states: Vec<State> = Vec::new();
    if stops.is_empty() {
        states.push(State::new(None, TextKind::Module, String::new())?);
    }
    for stop in stops {
        let mut state = State::new(stop.after.clone(), stop.kind, edit(trails.text(stop)?))?;
        spell_alike(states.last_mut().into_iter().chain([&mut state]));
        let Some(latest) = states.last_mut() else {
            states.push(state);
            continue;
        };
        let change = compare(engine, Pair::new(latest, &state));
        if !is_same(&change) {
            states.push(State { distance: distance(&change), ..state });
        } else if latest.kind == TextKind::Patched {
            // The numbered operands of a patched text are not compared, so it must not stand for a later one.
            *latest = State { after: latest.after.take(), distance: latest.distance, ..state };
        }
    }
    Ok(states)
}

/// Has one LLVM read all of them.
pub fn spell_alike<'s>(states: impl Iterator<Item = &'s mut State>) {
    load::spell_alike(states.filter_map(|state| state.module.as_mut()));
}

impl State {
    fn new(after: Option<Run>, kind: TextKind, text: String) -> Result<State> {
        if kind == TextKind::Machine {
            let size = mir::instruction_count(&text);
            return Ok(State { after, kind, module: None, text: Some(text.into()), size, distance: 0 });
        }
        let source = (kind == TextKind::Module).then(|| Source::new("state", text.as_bytes())).transpose()?;
        let text: Option<Arc<str>> = Dump::new(text).functions().next().map(|function| function.text.into());
        let size = text.as_deref().map_or(0, instruction_count);
        let module = source.and_then(|source| load::load(&source).ok());
        Ok(State { after, kind, module, text, size, distance: 0 })
    }

    /// A hash of its code under the engine's rules, for [`may_be_same`].
    pub fn fingerprint(&self, engine: &DifferenceEngine) -> Option<u64> {
        if let Some(module) = &self.module {
            return Some(engine.fingerprint(module));
        }
        // Without a group or a node, it depends on the other text whether LLVM reads it.
        let fragment = self.text.as_deref().filter(|text| !self.is_only_text() && has_group_or_node(text))?;
        let read = load::read_unparsed(Pair::new(fragment.as_bytes(), b"")).ok()?;
        Some(engine.fingerprint(&read.left.module))
    }

    /// Whether it is compared line by line, so that no rule takes an instruction away.
    fn is_only_text(&self) -> bool {
        matches!(self.kind, TextKind::Machine | TextKind::Patched)
    }

    pub fn is_machine_code(&self) -> bool {
        self.kind == TextKind::Machine
    }

    fn machine_code(&self) -> &str {
        self.text.as_deref().filter(|_| self.is_machine_code()).unwrap_or_default()
    }
}

/// A quick test that any two states which are the same pass.
pub fn may_be_same(states: Pair<&State>, fingerprints: Pair<Option<u64>>) -> bool {
    if states.left.is_only_text() || states.right.is_only_text() {
        return states.left.size == states.right.size;
    }
    let are_read_alike = states.map(|state| state.module.is_some()).agrees();
    !are_read_alike || fingerprints.both().is_none_or(|fingerprints| fingerprints.agrees())
}

pub fn are_same(engine: &DifferenceEngine, states: Pair<&State>) -> bool {
    is_same(&compare(engine, states))
}

fn is_same(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Compared(diff) | Outcome::ComparedAsText(diff) if diff.is_same())
}

/// If only one state is machine code, the diff is that the other has none.
pub fn compare(engine: &DifferenceEngine, states: Pair<&State>) -> Outcome {
    let has = |kind: TextKind| Side::BOTH.into_iter().any(|side| states[side].kind == kind);
    if has(TextKind::Machine) {
        return compare_machine_code(engine, states.map(State::machine_code));
    }
    if let Some(modules) = states.map(|state| state.module.as_ref()).both() {
        return Outcome::Compared(Diff { unmatched: Vec::new(), ..engine.diff(modules.left, modules.right) });
    }
    let (texts, is_patched) = (states.map(|state| state.text.clone()), has(TextKind::Patched));
    let symbol = ChangedSymbol { name: String::new(), kind: SymbolKind::Definition, texts, excerpts: None, is_patched };
    compare_symbols(engine, &[symbol])
}

/// How many lines are added, removed or changed.
pub fn distance(outcome: &Outcome) -> usize {
    match outcome {
        Outcome::Compared(diff) | Outcome::ComparedAsText(diff) => diff.counts().total(),
        Outcome::OnlyIn(..) | Outcome::Trouble(_) => 0,
    }
}
