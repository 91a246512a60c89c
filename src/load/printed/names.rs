//! Tables from printed names to what they name.

use rustc_hash::FxHashMap;

use super::Reader;
use crate::ir::{Item, ItemId, ItemKind, Line, LocalId, Ref, Slot};
use crate::syntax::{Span, tokens};

/// One namespace. The printer numbers what has no name in order, so numbers need no hashing.
pub struct Names<'t, Id> {
    numbered: Vec<Id>,
    named: FxHashMap<&'t str, Id>,
}

impl<Id> Default for Names<'_, Id> {
    fn default() -> Self {
        Names { numbered: Vec::new(), named: FxHashMap::default() }
    }
}

impl<'t, Id: Copy> Names<'t, Id> {
    pub fn define(&mut self, name: &'t str, id: Id) {
        if name.parse() == Ok(self.numbered.len()) {
            self.numbered.push(id);
        } else {
            self.named.insert(name, id);
        }
    }

    /// Gives `id` the next number, which the printer leaves out for an entry block.
    pub fn define_next_number(&mut self, id: Id) {
        self.numbered.push(id);
    }

    pub fn get(&self, name: &str) -> Option<Id> {
        let numbered = name.parse().ok().and_then(|number: usize| self.numbered.get(number));
        numbered.or_else(|| self.named.get(name)).copied()
    }
}

/// Makes one item of each distinct `blockaddress(@f, %block)`.
#[derive(Default)]
pub struct BlockAddresses<'t> {
    items: FxHashMap<&'t str, ItemId>,
    labels: FxHashMap<ItemId, FxHashMap<&'t str, LocalId>>,
}

impl<'t> BlockAddresses<'t> {
    pub fn resolve(&mut self, reader: &mut Reader<'t>, span: Span) -> Option<ItemId> {
        let text = reader.str(span);
        if let Some(&known) = self.items.get(text) {
            return Some(known);
        }
        let mut names = tokens(text, span.start).filter(|token| token.text.starts_with(['@', '%']));
        let (function_name, label) = (names.next()?, names.next()?);
        let function = reader.symbols.get(&function_name.text[1..])?;
        let body = reader.items[function].body.as_ref()?;
        let labels = self
            .labels
            .entry(function)
            .or_insert_with(|| body.blocks.iter().map(|&block| (reader.str(body.locals[block].name), block)).collect());
        // Only the entry block can lack a printed label.
        let block = *labels.get(&label.text[1..]).or(labels.get(""))?;

        let slots = &mut reader.scanner.slots;
        let line = Line { span, slots: Span::new(slots.len(), slots.len() + 2) };
        slots.push(Slot { span: function_name.span, target: Ref::Item(function) });
        slots.push(Slot { span: label.span, target: Ref::Local(block) });
        let item = reader.items.push(Item { kind: ItemKind::BlockAddress, name: Span::default(), line, body: None });
        self.items.insert(text, item);
        Some(item)
    }
}
