//! The machine functions as far as the dumps so far have shown them. Each dump holds one whole function.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Change, ChangedSymbol, Event};
use crate::mir;
use crate::pair::Pair;
use crate::passes::dump::{Dump, SymbolKind};
use crate::passes::log::Run;

#[derive(Default)]
pub struct MachineCode(FxHashMap<String, Known>);

struct Known {
    text: Arc<str>,
    /// The pass that was about to run, if the latest dump was one from before a pass.
    upcoming: Option<Run>,
}

impl MachineCode {
    /// What follows from a dump of `name` from before `run`, or from after it if it `has_run`.
    pub fn update(&mut self, name: &str, dump: Dump, run: Run, has_run: bool) -> Option<Event> {
        let text: Arc<str> = dump.text.as_str().into();
        let upcoming = if has_run { None } else { Some(run.clone()) };
        let (before, run) = match self.0.insert(name.to_owned(), Known { text: text.clone(), upcoming }) {
            Some(known) if known.text == text => return None,
            _ if has_run && selects_instructions(&run) => (None, run),
            Some(known) if has_run => (Some(known.text), run),
            Some(known) => (Some(known.text), known.upcoming.unwrap_or_else(|| Run::unlogged(name))),
            None => {
                let after = Some(run).filter(|_| has_run);
                return Some(Event::First { after, dump: Arc::new(dump), functions: vec![name.to_owned()] });
            }
        };
        let texts = Pair::new(before, Some(text));
        let size = texts.as_ref().map(|text| text.as_deref().map_or(0, mir::instruction_count));
        let symbol = ChangedSymbol {
            name: name.to_owned(),
            kind: SymbolKind::Machine,
            texts,
            excerpts: None,
            is_patched: false,
        };
        Some(Event::Change(Change { run, modules: None, only: None, symbols: vec![symbol], size }))
    }
}

/// Whether it is the pass that makes a machine function out of IR.
fn selects_instructions(run: &Run) -> bool {
    run.class.contains("Instruction Selection") || run.class.starts_with("IRTranslator")
}
