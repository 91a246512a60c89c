//! The states that each function of one pipeline went through. Their texts wait in a file.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::passes::dump::{Dump, Form, SymbolKind};
use crate::passes::extract::Definitions;
use crate::passes::history::{Change, Event};
use crate::passes::log::Run;
use crate::passes::unit::Unit;

pub struct Trails {
    /// In the order in which the functions first appear.
    pub functions: Vec<(String, Vec<Stop>)>,
    positions: FxHashMap<String, usize>,
    /// It has no name, so nothing is left behind however irdiff ends.
    texts: File,
    length: u64,
}

/// One state of a function.
pub struct Stop {
    /// The pass that led to it; `None` at the start.
    pub after: Option<Run>,
    pub kind: TextKind,
    offset: u64,
    length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    /// A module of its own. It is empty while the function does not exist.
    Module,
    Function,
    /// A function with the dump of a loop fitted into it.
    Patched,
    Machine,
}

impl Trails {
    pub fn new() -> Result<Trails> {
        let texts = tempfile::tempfile().context("cannot make a temporary file")?;
        Ok(Trails { functions: Vec::new(), positions: FxHashMap::default(), texts, length: 0 })
    }

    pub fn record(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::First { after, dump, functions } if dump.form == Form::Machine => {
                functions.iter().try_for_each(|name| self.push(name, after.as_ref(), TextKind::Machine, &dump.text))
            }
            Event::First { after, dump, functions } => {
                // Under LTO a function comes back in the linker's module.
                let is_back = after.is_none() && functions.iter().any(|function| self.positions.contains_key(function));
                let linking = is_back.then(|| Run::named("linking", "[module]"));
                let after = after.as_ref().or(linking.as_ref());
                self.record_dump(dump, after, |name| functions.iter().any(|function| function == name))
            }
            Event::Change(change) => self.record_change(change),
            Event::Undumped(_) => Ok(()),
        }
    }

    fn record_change(&mut self, Change { run, modules, only, symbols, .. }: &Change) -> Result<()> {
        for symbol in symbols {
            let kind = if symbol.excerpts.is_some() { TextKind::Patched } else { TextKind::Function };
            if symbol.kind == SymbolKind::Definition && symbol.texts.left.is_none() {
                // It was absent until this pass made it.
                self.push(&symbol.name, None, TextKind::Module, "")?;
            }
            match &symbol.texts.right {
                Some(text) if symbol.kind == SymbolKind::Machine => {
                    self.push(&symbol.name, Some(run), TextKind::Machine, text)?
                }
                _ if !self.positions.contains_key(&symbol.name) && symbol.kind != SymbolKind::Definition => {}
                None => self.push(&symbol.name, Some(run), TextKind::Module, "")?,
                Some(text) if modules.is_none() => self.push(&symbol.name, Some(run), kind, text)?,
                Some(_) => {}
            }
        }
        let unit = Unit::parse(&run.pass.unit);
        let is_wanted = |name: &str| {
            (unit.covers(name) || symbols.iter().any(|symbol| symbol.name == name))
                && only.as_ref().is_none_or(|only| only.iter().any(|function| function == name))
        };
        modules.as_ref().map_or(Ok(()), |modules| self.record_dump(&modules.right, Some(run), is_wanted))
    }

    fn record_dump(&mut self, dump: &Dump, after: Option<&Run>, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let definitions = (dump.form == Form::Module).then(|| Definitions::of(dump));
        dump.functions().filter(|function| is_wanted(function.name)).try_for_each(|function| match &definitions {
            Some(definitions) => {
                self.push(function.name, after, TextKind::Module, &definitions.for_comparison(function.text))
            }
            None => self.push(function.name, after, TextKind::Function, function.text),
        })
    }

    fn push(&mut self, function: &str, after: Option<&Run>, kind: TextKind, text: &str) -> Result<()> {
        let position = *self.positions.entry(function.to_owned()).or_insert_with(|| {
            self.functions.push((function.to_owned(), Vec::new()));
            self.functions.len() - 1
        });
        let latest = self.functions[position].1.last();
        // Its IR stays in the module, where the passes on other functions show it again.
        if kind != TextKind::Machine && latest.is_some_and(|latest| latest.kind == TextKind::Machine) {
            return Ok(());
        }
        let latest = latest.filter(|latest| latest.length == text.len());
        if latest.map(|latest| self.text(latest)).transpose()?.is_none_or(|latest| latest != text) {
            self.texts.write_all(text.as_bytes()).context("cannot write a temporary file")?;
            self.functions[position].1.push(Stop {
                after: after.cloned(),
                kind,
                offset: self.length,
                length: text.len(),
            });
            self.length += text.len() as u64;
        }
        Ok(())
    }

    /// Whether some state can be compared only as text.
    pub fn has_fragments(&self) -> bool {
        self.functions
            .iter()
            .flat_map(|(_, stops)| stops)
            .any(|stop| matches!(stop.kind, TextKind::Function | TextKind::Patched))
    }

    pub fn text(&self, stop: &Stop) -> Result<String> {
        let mut bytes = vec![0; stop.length];
        self.texts.read_exact_at(&mut bytes, stop.offset).context("cannot read a temporary file")?;
        Ok(String::from_utf8(bytes)?)
    }
}
