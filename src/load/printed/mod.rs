//! Reads the output of LLVM's printer into an [`ir::Module`](Module).
//!
//! The printer's layout is fixed, so this finds lines and references, and parses nothing else.

mod assembly;
mod body;
mod names;
mod scanner;
mod type_or_value;

use anyhow::{Result, bail};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use crate::ir::{Item, ItemId, ItemKind, Line, Module, Ref, Slot};
use crate::syntax::{LineKind, Span, classify, tokens};
use names::Names;
use scanner::{Scanner, UNRESOLVED};

pub fn read(text: String) -> Result<Module> {
    let (module, undefined) = read_incomplete(text)?;
    match undefined.first() {
        Some(name) => bail!("LLVM printed `{name}` but not its definition"),
        None => Ok(module),
    }
}

/// The module, and the names that it uses but does not define.
pub fn read_incomplete(text: String) -> Result<(Module, Vec<String>)> {
    let text = assembly::with_line_for_each_string(text);
    let mut reader = Reader::new(&text);
    while let Some(line) = reader.scanner.next_line() {
        reader.read_item(line)?;
    }
    let undefined = reader.resolve_items();
    let Reader { scanner: Scanner { slots, .. }, items, .. } = reader;
    let mut module = Module { text, slots, items, ..Module::default() };
    if !undefined.is_empty() {
        drop_unresolved(&mut module);
    }
    Ok((module, undefined))
}

struct Reader<'t> {
    text: &'t str,
    scanner: Scanner<'t>,
    items: IndexVec<ItemId, Item>,
    symbols: Names<'t, ItemId>,
    types: Names<'t, ItemId>,
    comdats: Names<'t, ItemId>,
    attribute_groups: Names<'t, ItemId>,
    nodes: Names<'t, ItemId>,
}

impl<'t> Reader<'t> {
    fn new(text: &'t str) -> Self {
        Reader {
            text,
            scanner: Scanner::new(text),
            items: IndexVec::new(),
            symbols: Names::default(),
            types: Names::default(),
            comdats: Names::default(),
            attribute_groups: Names::default(),
            nodes: Names::default(),
        }
    }

    fn str(&self, span: Span) -> &'t str {
        &self.text[span.range()]
    }

    fn read_item(&mut self, mut line: Line) -> Result<()> {
        let text = self.str(line.span);
        let (line_kind, mut name) = classify(text, line.span.start);
        if name.is_empty() {
            name = tokens(text, line.span.start).next().map_or(line.span, |first| first.span);
        }
        let kind = item_kind(line_kind);
        self.scanner.forget_slot(&mut line, name);
        let (id, bare_name) = (self.items.next_idx(), self.str(name).get(1..).unwrap_or_default());
        match kind {
            ItemKind::Function | ItemKind::Variable | ItemKind::Alias => {
                self.symbols.define(bare_name, id);
                self.add_comdat_slot(&mut line, bare_name);
            }
            ItemKind::Type => self.types.define(bare_name, id),
            ItemKind::Comdat => self.comdats.define(bare_name, id),
            ItemKind::AttributeGroup => self.attribute_groups.define(bare_name, id),
            ItemKind::Node => self.nodes.define(bare_name, id),
            ItemKind::Setting | ItemKind::NamedMetadata | ItemKind::BlockAddress => {}
        }
        let mut body = None;
        if line_kind == LineKind::Define && text.ends_with(" {") {
            line.span.end -= 2;
            body = Some(Box::new(self.read_body(line)?));
        }
        self.items.push(Item { kind, name, line, body });
        Ok(())
    }

    /// Makes a slot of `comdat($name)`, and of a bare `comdat`, which means the symbol's own name.
    fn add_comdat_slot(&mut self, line: &mut Line, symbol: &str) {
        let text = self.str(line.span);
        if !text.contains(" comdat") {
            return;
        }
        let mut rest = tokens(text, line.span.start).skip_while(|token| token.text != "comdat");
        let Some(keyword) = rest.next() else { return };
        let (span, name) = match (rest.next(), rest.next(), rest.next()) {
            (Some(open), Some(name), Some(close)) if open.text == "(" => {
                (keyword.span.through(close.span), name.text.trim_start_matches('$'))
            }
            _ => (keyword.span, symbol),
        };
        if let Some(comdat) = self.comdats.get(name) {
            self.scanner.insert_slot(line, Slot { span, target: Ref::Item(comdat) });
        }
    }

    /// Resolves every slot that is not a local. Items can be used before they are defined.
    /// Returns the names that stay unresolved.
    fn resolve_items(&mut self) -> Vec<String> {
        let (mut undefined, mut seen) = (Vec::new(), FxHashSet::default());
        let mut addresses = names::BlockAddresses::default();
        for index in 0..self.scanner.slots.len() {
            let Slot { span, target } = self.scanner.slots[index];
            if target != UNRESOLVED {
                continue;
            }
            let text = self.str(span);
            let item = match text.split_at(1) {
                ("@", name) => self.symbols.get(name),
                ("%", name) => self.types.get(name),
                ("#", number) => self.attribute_groups.get(number),
                ("!", number) => self.nodes.get(number),
                _ => addresses.resolve(self, span),
            };
            match item {
                Some(item) => self.scanner.slots[index].target = Ref::Item(item),
                None if seen.insert(text) => undefined.push(text.to_owned()),
                None => {}
            }
        }
        undefined
    }
}

/// A line that irdiff does not know is compared as a setting is, by its text.
pub fn item_kind(line: LineKind) -> ItemKind {
    match line {
        LineKind::Type => ItemKind::Type,
        LineKind::Comdat => ItemKind::Comdat,
        LineKind::Variable => ItemKind::Variable,
        LineKind::Alias => ItemKind::Alias,
        LineKind::Declare | LineKind::Define => ItemKind::Function,
        LineKind::AttributeGroup => ItemKind::AttributeGroup,
        LineKind::NamedMetadata => ItemKind::NamedMetadata,
        LineKind::Node => ItemKind::Node,
        _ => ItemKind::Setting,
    }
}

/// Takes the unresolved slots out of every line, which leaves their names as plain text.
fn drop_unresolved(module: &mut Module) {
    let mut kept_before = vec![0];
    for slot in &module.slots {
        kept_before.push(kept_before[kept_before.len() - 1] + usize::from(slot.target != UNRESOLVED));
    }
    let shift = |line: &mut Line| {
        line.slots = Span::new(kept_before[line.slots.start as usize], kept_before[line.slots.end as usize]);
    };
    for item in &mut module.items {
        shift(&mut item.line);
        item.body.iter_mut().flat_map(|body| &mut body.locals).for_each(|local| shift(&mut local.line));
    }
    module.slots.retain(|slot| slot.target != UNRESOLVED);
}
