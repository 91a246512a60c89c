//! What one pass did, and the diff that shows it.

use std::sync::Arc;

use anyhow::Result;

use crate::diff::{Diff, Outcome, Section, SectionKind};
use crate::engine::{DifferenceEngine, Selection};
use crate::load::{Source, read_unparsed};
use crate::mir;
use crate::pair::Pair;
use crate::passes::dump::{Dump, SymbolKind, instruction_count, printed_name};
use crate::passes::log::Run;
use crate::passes::numbering::{TextComparison, has_group_or_node, numbers_defined};
use crate::rules::{Rule, Rules};
use crate::sources::compare;

pub struct Change {
    pub run: Run,
    /// The whole module before and after, if the log has both.
    pub modules: Option<Pair<Arc<Dump>>>,
    /// The functions to compare in those modules, if not everything.
    pub only: Option<Vec<String>>,
    /// The symbols whose text changed.
    pub symbols: Vec<ChangedSymbol>,
    /// The instructions in the chosen functions that the pass ran on or changed.
    pub size: Pair<usize>,
}

pub struct ChangedSymbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The whole symbol, on the sides that have it.
    pub texts: Pair<Option<Arc<str>>>,
    /// For a loop, the blocks to compare.
    pub excerpts: Option<Pair<String>>,
    /// Whether the earlier text is from several dumps, each with a numbering of its own.
    pub is_patched: bool,
}

const UNPARSED: &str = "LLVM cannot parse some dumps, so irdiff read them itself";
const FRAGMENTS: &str = "without -print-module-scope, what `#0` and `!3` stand for is not compared";

impl Change {
    /// `None` if nothing that was asked about changed, not even in its noise.
    pub fn outcome(&self, engine: &DifferenceEngine) -> Option<Outcome> {
        if let [symbol @ ChangedSymbol { kind: SymbolKind::Machine, .. }] = &self.symbols[..] {
            // Many analyses change only slot indexes, which no rule could bring to light.
            let strict = DifferenceEngine::new(Rules::strict());
            let is_same = |outcome: &Outcome| matches!(outcome, Outcome::Compared(diff) if diff.is_same());
            let outcome = compare_machine_code(engine, symbol.whole());
            let is_idle = is_same(&outcome) && is_same(&compare_machine_code(&strict, symbol.whole()));
            return Some(outcome).filter(|_| !is_idle);
        }
        let Some(modules) = &self.modules else { return Some(self.outcome_of_symbols(engine)) };
        let names = self.only.iter().flatten().cloned().collect();
        let engine = DifferenceEngine { selection: Selection { names, ..Selection::default() }, ..engine.clone() };
        let texts = modules.as_ref().map(|module| module.text.as_str());
        if self.only.is_none() {
            return Some(compare_modules(&engine, texts));
        }
        match compare_parsed(&engine, texts).or_else(|_| compare_unparsed(&engine, texts, UNPARSED)) {
            Ok(diff) if diff.is_same() && self.symbols.is_empty() => None,
            Ok(diff) => Some(Outcome::Compared(Diff { unmatched: Vec::new(), ..diff })),
            Err(_) if self.symbols.is_empty() => None,
            Err(_) => Some(self.outcome_of_symbols(&engine)),
        }
    }

    fn outcome_of_symbols(&self, engine: &DifferenceEngine) -> Outcome {
        let is_conclusive = |symbol: &ChangedSymbol| {
            symbol.excerpts.is_none() && text_comparison(engine, symbol.is_patched).is_conclusive(symbol.whole())
        };
        unless_inconclusive(compare_symbols(engine, &self.symbols), || self.symbols.iter().all(is_conclusive))
    }
}

impl ChangedSymbol {
    fn whole(&self) -> Pair<&str> {
        self.texts.as_ref().map(|text| text.as_deref().unwrap_or_default())
    }

    /// Whether a number such as `%5` means one thing in each of its texts. The dump of a loop may number its values
    /// anew, and then no longer fits the rest of its function.
    fn is_consistent(&self) -> bool {
        let is_steady = |excerpts: &Pair<String>| numbers_defined(&excerpts.left) == numbers_defined(&excerpts.right);
        !self.is_patched && self.excerpts.as_ref().is_none_or(is_steady)
    }

    /// Its text diff, unless only numbering changed.
    fn section(&self, engine: &DifferenceEngine) -> Option<Section> {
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

/// Compares symbols that come without their module: with LLVM's parser, or else with irdiff's reader, or else as text.
pub fn compare_symbols(engine: &DifferenceEngine, symbols: &[ChangedSymbol]) -> Outcome {
    if symbols.iter().all(ChangedSymbol::is_consistent) {
        let engine = DifferenceEngine { selection: Selection::default(), ..engine.clone() };
        let texts: Pair<String> = Pair::from_fn(|side| symbols.iter().map(|symbol| symbol.whole()[side]).collect());
        let texts = texts.as_ref().map(String::as_str);
        // LLVM's parser drops an undefined `#0` in silence, and a change with it.
        let may_parse = symbols.iter().all(|symbol| symbol.excerpts.is_none())
            && !has_group_or_node(texts.left)
            && !has_group_or_node(texts.right);
        if may_parse && let Ok(diff) = compare_parsed(&engine, texts) {
            return Outcome::Compared(diff);
        }
        if let Ok(diff) = compare_unparsed(&engine, texts, FRAGMENTS) {
            return Outcome::Compared(diff);
        }
    }
    let sections = symbols.iter().filter_map(|symbol| symbol.section(engine)).collect();
    Outcome::ComparedAsText(Diff { sections, ..Diff::default() })
}

/// Either text may be empty.
pub fn compare_machine_code(engine: &DifferenceEngine, texts: Pair<&str>) -> Outcome {
    let engine = DifferenceEngine { selection: Selection::default(), ..engine.clone() };
    mir::compare_dumps(&engine, texts).map_or_else(|error| Outcome::Trouble(format!("{error:#}")), Outcome::Compared)
}

/// They need not parse, as when they come from a later LLVM.
pub fn compare_modules(engine: &DifferenceEngine, texts: Pair<&str>) -> Outcome {
    if let Ok(diff) = compare_parsed(engine, texts).or_else(|_| compare_unparsed(engine, texts, UNPARSED)) {
        return Outcome::Compared(diff);
    }
    let comparison = text_comparison(engine, false);
    unless_inconclusive(Outcome::ComparedAsText(comparison.diff(texts)), || comparison.is_conclusive(texts))
}

/// A diff that shows nothing must not pass for "only noise" unless it saw everything.
fn unless_inconclusive(outcome: Outcome, is_conclusive: impl FnOnce() -> bool) -> Outcome {
    let shows_nothing = matches!(&outcome, Outcome::Compared(diff) | Outcome::ComparedAsText(diff) if diff.is_same());
    if shows_nothing && !is_conclusive() {
        return Outcome::Trouble("only noise shows, but a change may hide behind a number".to_owned());
    }
    outcome
}

fn compare_parsed(engine: &DifferenceEngine, texts: Pair<&str>) -> Result<Diff> {
    let sources =
        Pair::new(Source::new("before", texts.left.as_bytes())?, Source::new("after", texts.right.as_bytes())?);
    compare(engine, sources.as_ref())
}

fn compare_unparsed(engine: &DifferenceEngine, texts: Pair<&str>, warning: &str) -> Result<Diff> {
    let read = read_unparsed(texts.map(str::as_bytes))?;
    let mut diff = engine.diff(&read.left.module, &read.right.module);
    diff.warnings.push(warning.to_owned());
    // A proof must not take an attribute group or a callee that it cannot see for an empty one.
    if !read.left.undefined.is_empty() || !read.right.undefined.is_empty() {
        for section in &mut diff.sections {
            section.proof = None;
        }
    }
    Ok(diff)
}

fn text_comparison(engine: &DifferenceEngine, is_patched: bool) -> TextComparison {
    let ignores_debug_info = engine.rules.ignores(Rule::DebugInfo);
    TextComparison { ignores_debug_info, follows_numbers: !is_patched, detail: engine.detail }
}
