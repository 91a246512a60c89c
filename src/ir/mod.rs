//! A module as plain data: the lines that LLVM printed, with their references resolved.
//!
//! A line's text is its whole identity, so a flag that a later LLVM adds is compared without
//! anyone having heard of it.

mod flow;
mod frames;
mod function;
mod line;
mod loss;
mod nest;

use std::collections::BTreeSet;

use index_vec::IndexVec;

use crate::syntax::{Definition, Instruction, Layout, NEWEST_KNOWN_LLVM, Token, is_name_byte, tokens};
pub use crate::syntax::{Opcode, Span};
pub use flow::Flow;
pub use frames::Frame;
pub use function::{Function, Local, SharedUse, Stub};
pub use line::{Line, LocalId, Ref, Slot};
pub use loss::{Loss, LossKind, Losses};
pub use nest::{Cycle, Nest};

index_vec::define_index_type! {
    pub struct ItemId = u32;
}

/// An LLVM module, loaded and ready to compare. It holds nothing of LLVM's.
///
/// Each is read by the LLVM that fits it. Two that different releases read may differ in mere spelling, such as that of
/// floats. To have one LLVM read all, name it in the environment variable `IRDIFF_LLVM`.
#[derive(Debug, Default)]
pub struct Module {
    pub(crate) text: String,
    pub(crate) slots: Vec<Slot>,
    pub(crate) items: IndexVec<ItemId, Item>,
    /// What LLVM dropped while loading, and is therefore not compared.
    pub(crate) warnings: Vec<String>,
    pub(crate) losses: Losses,
    /// Whether LLVM refused the text, so that it was read as written. It may be invalid, and have stand-ins for what it
    /// does not define.
    pub(crate) is_unparsed: bool,
    /// The major version of the LLVM that printed it.
    pub(crate) spelling: u32,
}

/// Anything that a module defines outside function bodies.
#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// The name with its sigil, as in `@main` or `!3`; for a setting, its keywords.
    pub name: Span,
    /// The definition; for a function, its header.
    pub line: Line,
    pub body: Option<Box<Function>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    /// `source_filename`, `target triple`, `module asm`, and any line that irdiff does not know.
    Setting,
    Type,
    Comdat,
    Variable,
    /// An alias or an ifunc.
    Alias,
    Function,
    /// The inside of a `blockaddress(@f, %block)`.
    BlockAddress,
    AttributeGroup,
    NamedMetadata,
    Node,
}

impl ItemKind {
    pub fn is_symbol(self) -> bool {
        matches!(self, ItemKind::Variable | ItemKind::Alias | ItemKind::Function)
    }
}

impl Module {
    pub(crate) fn str(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// Whether an instruction that starts as a known one may go on in a way that irdiff has never seen.
    pub(crate) fn may_have_unknown_syntax(&self) -> bool {
        self.is_unparsed || self.spelling > NEWEST_KNOWN_LLVM
    }

    pub(crate) fn slots(&self, line: Line) -> &[Slot] {
        &self.slots[line.slots.range()]
    }

    pub(crate) fn tokens(&self, span: Span) -> impl Iterator<Item = Token<'_>> {
        tokens(self.str(span), span.start)
    }

    /// The typed view of an instruction, with its result.
    pub(crate) fn view(&self, instruction: &Local) -> Option<Instruction<'_>> {
        let span = instruction.whole_line().span;
        Instruction::parse(self.str(span), span.start)
    }

    /// The typed view of an item's line.
    pub(crate) fn view_of(&self, item: ItemId) -> Option<Definition<'_>> {
        let span = self.items[item].line.span;
        Definition::parse(self.str(span), span.start)
    }

    /// The sizes and offsets of the module's types.
    pub(crate) fn layout(&self) -> Option<Layout<'_>> {
        let relevant = self.items_of(ItemKind::Setting).chain(self.items_of(ItemKind::Type));
        Layout::of(relevant.filter_map(|item| self.view_of(item)))
    }

    /// What the name at `span` in a line refers to.
    pub(crate) fn target(&self, line: Line, span: Span) -> Option<Ref> {
        let slots = self.slots(line);
        let index = slots.binary_search_by_key(&span, |slot| slot.span).ok()?;
        Some(slots[index].target)
    }

    /// An item's name without its sigil. Quotes and escapes stay as LLVM prints them.
    pub(crate) fn name(&self, item: ItemId) -> &str {
        let name = self.str(self.items[item].name);
        name.strip_prefix(['@', '%', '$', '!', '#']).unwrap_or(name)
    }

    /// What follows `NAME = ` in an item's line; for a function, what follows `define`.
    pub(crate) fn definition(&self, item: ItemId) -> Span {
        let Item { kind, name, line, .. } = &self.items[item];
        let start = match kind {
            ItemKind::Function => line.span.start + self.str(line.span).find(' ').map_or(0, |at| at as u32 + 1),
            ItemKind::Setting | ItemKind::BlockAddress => line.span.start,
            _ => name.end + " = ".len() as u32,
        };
        Span { start: start.min(line.span.end), end: line.span.end }
    }

    /// The first word of a symbol's definition, which is its linkage unless that is `external`.
    pub(crate) fn linkage(&self, symbol: ItemId) -> &str {
        self.str(self.definition(symbol)).split(' ').next().unwrap_or_default()
    }

    /// Why a function's body was not loaded, if it was not.
    pub(crate) fn stub(&self, function: ItemId) -> Option<Stub> {
        self.items[function].body.as_ref()?.stub
    }

    /// Whether a symbol is defined in some other module.
    pub(crate) fn is_declaration(&self, symbol: ItemId) -> bool {
        let item = &self.items[symbol];
        match item.kind {
            ItemKind::Function => item.body.is_none(),
            _ => matches!(self.linkage(symbol), "external" | "extern_weak"),
        }
    }

    pub(crate) fn items_of(&self, kind: ItemKind) -> impl Iterator<Item = ItemId> {
        self.items.indices().filter(move |&item| self.items[item].kind == kind)
    }

    /// The compilers that `!llvm.ident` names.
    pub(crate) fn compilers(&self) -> BTreeSet<&str> {
        let list = self.items_of(ItemKind::NamedMetadata).find(|&item| self.name(item) == "llvm.ident");
        let nodes = list.into_iter().flat_map(|list| self.items_in(self.items[list].line));
        nodes.map(|node| self.str(self.definition(node))).collect()
    }

    /// The items that a line refers to, in order.
    pub(crate) fn items_in(&self, line: Line) -> impl Iterator<Item = ItemId> {
        self.slots(line).iter().filter_map(|slot| slot.target.item())
    }

    /// The metadata attached to a line: each kind, as in `!tbaa`, with the slot of its node.
    pub(crate) fn attachments(&self, line: Line) -> impl Iterator<Item = (&str, Slot)> {
        self.slots(line).iter().filter_map(move |&slot| {
            slot.target.item().filter(|_| self.str(slot.span).starts_with('!'))?;
            let before = self.str(Span { start: line.span.start, end: slot.span.start }).strip_suffix(' ')?;
            let name = before.bytes().rev().take_while(|&byte| is_name_byte(byte)).count();
            let kind = before.get(before.len().checked_sub(name + 1)?..)?;
            (name > 0 && kind.starts_with('!')).then_some((kind, slot))
        })
    }

    /// The slot of the function that a call calls, unless that is inline assembly or a constant.
    pub(crate) fn callee(&self, call: Line) -> Option<Slot> {
        self.slots(call).iter().copied().find(|slot| self.text[slot.span.end as usize..].starts_with('('))
    }
}
