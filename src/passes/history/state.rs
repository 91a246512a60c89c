//! The IR as far as the dumps so far have shown it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::change::ChangedSymbol;
use super::loops;
use crate::pair::Pair;
use crate::passes::dump::{Dump, Form, SymbolKind};
use crate::passes::numbering::{is_renumbered, numbers_defined};
use crate::passes::unit::Unit;

#[derive(Default)]
pub struct State {
    /// The latest dump of the whole module.
    module: Option<Arc<Dump>>,
    /// Whether a dump of some part has shown a change since.
    is_module_stale: bool,
    symbols: BTreeMap<String, Known>,
    /// The function of the latest dump. Older versions of LLVM do not say which one a loop is in.
    latest_function: String,
    latest_unit: Option<(Form, String)>,
}

struct Known {
    kind: SymbolKind,
    text: Arc<str>,
    /// The latest dump of a loop in it, if one has numbered its blocks differently from the rest.
    patch: Option<Arc<Dump>>,
}

/// How a dump differs from the state before it.
#[derive(Default)]
pub struct Update {
    pub modules: Option<Pair<Arc<Dump>>>,
    pub symbols: Vec<ChangedSymbol>,
    /// The functions of which nothing was known.
    pub first_seen: Vec<String>,
}

impl State {
    pub fn is_of_another_module(&self, dump: &Dump) -> bool {
        let ids = Pair::new(self.module.as_ref().and_then(|module| module.module_id()), dump.module_id());
        ids.both().is_some_and(|ids| !ids.agrees())
    }

    /// The name and text of each defined function.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &str)> {
        let defined = self.symbols.iter().filter(|(_, known)| known.kind == SymbolKind::Definition);
        defined.map(|(name, known)| (name.as_str(), &*known.text))
    }

    pub fn text_of(&self, symbol: &str) -> Option<&str> {
        self.symbols.get(symbol).map(|known| &*known.text)
    }

    /// `unit` is what the dump's banner names. `has_changed` if the log has the dump only because that changed.
    pub fn update(&mut self, dump: &Arc<Dump>, unit: Option<&str>, has_changed: bool) -> Update {
        // LLVM renumbers attribute groups whenever another function changes, so `#1` becoming `#2` is a change only if
        // the log says that the unit changed, or if no other unit was dumped in between.
        let dumped = unit.map(|unit| (dump.form, unit.to_owned()));
        let is_again = std::mem::replace(&mut self.latest_unit, dumped) == self.latest_unit;
        let numbers_count = dump.form == Form::Functions && (has_changed || is_again);
        if dump.form == Form::Module
            && !self.is_module_stale
            && self.module.as_ref().is_some_and(|old| old.text == dump.text)
        {
            return Update::default();
        }
        let function = unit.and_then(|unit| Unit::parse(unit).functions().first().copied());
        let named = function.filter(|&name| self.symbols.contains_key(name));
        if let Some(name) = named.or_else(|| Some(dump.functions().next()?.name)) {
            name.clone_into(&mut self.latest_function);
        }
        let mut update = match dump.form {
            Form::Loop => Update { symbols: Vec::from_iter(self.update_loop(dump)), ..Update::default() },
            Form::Functions | Form::Module | Form::Machine => self.update_symbols(dump, numbers_count),
        };
        if dump.form == Form::Module {
            let before = self.module.replace(dump.clone()).filter(|_| !self.is_module_stale);
            update.modules = before.map(|before| Pair::new(before, dump.clone()));
        }
        self.is_module_stale = dump.form != Form::Module && (self.is_module_stale || !update.symbols.is_empty());
        update
    }

    fn update_symbols(&mut self, dump: &Dump, numbers_count: bool) -> Update {
        let mut update = Update::default();
        let is_module = dump.form == Form::Module;
        let knew_all = is_module && self.module.is_some();
        let mut vanished = if is_module { std::mem::take(&mut self.symbols) } else { BTreeMap::new() };
        let changed = |name: &str, kind, old: Option<Known>, new| {
            let is_patched = old.as_ref().is_some_and(|old| old.patch.is_some());
            ChangedSymbol {
                name: name.to_owned(),
                kind,
                texts: Pair::new(old.map(|old| old.text), new),
                excerpts: None,
                is_patched,
            }
        };
        for symbol in dump.symbols() {
            let text: Arc<str> = symbol.text.into();
            let known = Known { kind: symbol.kind, text: text.clone(), patch: None };
            let old = self.symbols.insert(symbol.name.to_owned(), known).or_else(|| vanished.remove(symbol.name));
            match old {
                Some(old) if old.text == text => {}
                Some(old) if !numbers_count && is_renumbered(Pair::new(&old.text, &text)) => {}
                None if !knew_all && symbol.kind == SymbolKind::Definition => {
                    update.first_seen.push(symbol.name.into())
                }
                // A declaration arrives with the first call of it, which an earlier pass may have made.
                None if !knew_all || symbol.kind == SymbolKind::Declaration => {}
                old => update.symbols.push(changed(symbol.name, symbol.kind, old, Some(text))),
            }
        }
        let vanished = vanished.into_iter().filter(|(name, _)| !name.starts_with("llvm."));
        update.symbols.extend(vanished.map(|(name, old)| changed(&name, old.kind, Some(old), None)));
        update
    }

    fn update_loop(&mut self, dump: &Arc<Dump>) -> Option<ChangedSymbol> {
        let known = self.symbols.get_mut(&self.latest_function)?;
        let before = known.text.clone();
        let fitted = loops::fit(&before, &dump.text);
        let excerpts = Pair::new(fitted.replaced.concat(), fitted.dumped.concat());
        if is_renumbered(excerpts.as_ref().map(String::as_str)) {
            return None;
        }
        let is_patched =
            known.patch.as_ref().is_some_and(|patch| !fitted.replaced.iter().all(|&block| patch.text.contains(block)));
        if known.patch.is_some() || numbers_defined(&excerpts.left) != numbers_defined(&excerpts.right) {
            known.patch = Some(dump.clone());
        }
        known.text = fitted.function.into();
        let texts = Pair::new(Some(before), Some(known.text.clone()));
        Some(ChangedSymbol {
            name: self.latest_function.clone(),
            kind: known.kind,
            texts,
            excerpts: Some(excerpts),
            is_patched,
        })
    }
}
