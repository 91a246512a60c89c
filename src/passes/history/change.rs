//! What one pass did, and the diff that shows it.

use std::rc::Rc;

use anyhow::Result;

use crate::diff::{Diff, Outcome, Section, SectionKind};
use crate::engine::compare;
use crate::engine::{DifferenceEngine, Selection};
use crate::load::Source;
use crate::pair::Pair;
use crate::passes::dump::{Dump, SymbolKind, instruction_count, printed_name};
use crate::passes::log::Run;
use crate::passes::numbering::{TextComparison, has_group_or_node};
use crate::rules::Rule;

pub struct Change {
    pub run: Run,
    /// The whole module before and after, if the log has both.
    pub modules: Option<Pair<Rc<Dump>>>,
    /// The functions to compare in those modules, if not everything.
    pub only: Option<Vec<String>>,
    /// The symbols whose text changed.
    pub pieces: Vec<Piece>,
    /// The instructions in the chosen functions that the pass ran on or changed.
    pub size: Pair<usize>,
}

pub struct Piece {
    pub name: String,
    pub kind: SymbolKind,
    /// The whole symbol, on the sides that have it.
    pub texts: Pair<Option<Rc<str>>>,
    /// For a loop, the blocks to compare.
    pub excerpts: Option<Pair<String>>,
    /// Whether the earlier text is from several dumps, each with a numbering of its own.
    pub is_patched: bool,
}

impl Change {
    /// `None` if nothing that was asked about changed, not even in its noise.
    pub fn outcome(&self, engine: &DifferenceEngine) -> Option<Outcome> {
        let Some(modules) = &self.modules else { return Some(self.outcome_of_pieces(engine)) };
        let names = self.only.iter().flatten().cloned().collect();
        let engine = DifferenceEngine { selection: Selection { names, ..Selection::default() }, ..engine.clone() };
        let texts = modules.as_ref().map(|module| module.text.as_str());
        if self.only.is_none() {
            return Some(compare_modules(&engine, texts));
        }
        match compare_texts(&engine, texts) {
            Ok(diff) if diff.is_same() && self.pieces.is_empty() => None,
            Ok(diff) => Some(Outcome::Compared(Diff { unmatched: Vec::new(), ..diff })),
            Err(_) => (!self.pieces.is_empty()).then(|| self.outcome_of_text(&engine)),
        }
    }

    fn outcome_of_pieces(&self, engine: &DifferenceEngine) -> Outcome {
        let texts: Pair<String> =
            Pair::from_fn(|side| self.pieces.iter().filter_map(|piece| piece.texts[side].as_deref()).collect());
        // LLVM's parser drops an undefined `#0` in silence, and a change with it.
        let is_whole = self.pieces.iter().all(|piece| piece.excerpts.is_none() && !piece.is_patched)
            && !has_group_or_node(&texts.left)
            && !has_group_or_node(&texts.right);
        let engine = DifferenceEngine { selection: Selection::default(), ..engine.clone() };
        match is_whole.then(|| compare_texts(&engine, texts.as_ref().map(String::as_str))) {
            Some(Ok(diff)) => Outcome::Compared(diff),
            _ => self.outcome_of_text(&engine),
        }
    }

    fn outcome_of_text(&self, engine: &DifferenceEngine) -> Outcome {
        let sections = self.pieces.iter().filter_map(|piece| piece.section(engine)).collect();
        let is_conclusive = |piece: &Piece| {
            piece.excerpts.is_none() && text_comparison(engine, piece.is_patched).is_conclusive(piece.whole())
        };
        as_text(Diff { sections, ..Diff::default() }, || self.pieces.iter().all(is_conclusive))
    }
}

impl Piece {
    fn whole(&self) -> Pair<&str> {
        self.texts.as_ref().map(|text| text.as_deref().unwrap_or_default())
    }

    /// Its text diff, unless only numbering changed.
    pub fn section(&self, engine: &DifferenceEngine) -> Option<Section> {
        let texts = self.texts.as_ref().map(Option::as_deref);
        let whole = self.whole();
        let compared = self.excerpts.as_ref().map_or(whole, |excerpts| excerpts.as_ref().map(String::as_str));
        let section = text_comparison(engine, self.is_patched).diff(compared).sections.pop()?;
        Some(Section {
            kind: if self.kind == SymbolKind::Global { SectionKind::Global } else { SectionKind::Function },
            name: texts.map(|text| Some(printed_name(text?).to_owned())),
            size: whole.map(instruction_count),
            ..section
        })
    }
}

/// As text if they do not parse, as when they come from a later LLVM.
pub fn compare_modules(engine: &DifferenceEngine, texts: Pair<&str>) -> Outcome {
    let comparison = text_comparison(engine, false);
    compare_texts(engine, texts)
        .map_or_else(|_| as_text(comparison.diff(texts), || comparison.is_conclusive(texts)), Outcome::Compared)
}

/// A text diff that shows nothing must not pass for "only noise" unless it saw everything.
fn as_text(diff: Diff, is_conclusive: impl FnOnce() -> bool) -> Outcome {
    if diff.is_same() && !is_conclusive() {
        return Outcome::Trouble("text diff: only noise shows, but a change may hide behind a number".to_owned());
    }
    Outcome::ComparedAsText(diff)
}

fn compare_texts(engine: &DifferenceEngine, texts: Pair<&str>) -> Result<Diff> {
    let sources =
        Pair::new(Source::new("before", texts.left.as_bytes())?, Source::new("after", texts.right.as_bytes())?);
    compare(engine, sources.as_ref())
}

fn text_comparison(engine: &DifferenceEngine, is_patched: bool) -> TextComparison {
    let ignores_debug_info = engine.rules.ignores(Rule::DebugInfo);
    TextComparison { ignores_debug_info, follows_numbers: !is_patched, detail: engine.detail }
}
