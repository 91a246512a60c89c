//! One quick pass over textual IR as the user wrote it, before LLVM sees it.
//!
//! It knows strings, comments, brackets and names, and nothing of the grammar. What it finds serves
//! to refuse, to warn and to save work, and never stands in for LLVM's parse.

mod notable;
mod regularity;
mod walk;

use std::ops::Range;

use index_vec::IndexVec;

use crate::syntax::LineKind;

index_vec::define_index_type! {
    pub struct NameId = u32;
}

index_vec::define_index_type! {
    pub struct AttachmentKindId = u16;
}

#[derive(Default)]
pub struct Survey<'t> {
    pub text: &'t [u8],
    /// Each distinct `@symbol`, `!0` and `#0`, and each `%name` that is or may be a type.
    pub names: IndexVec<NameId, Name<'t>>,
    /// Each place where one of those occurs, in order.
    pub mentions: Vec<Mention>,
    pub attachment_kinds: IndexVec<AttachmentKindId, AttachmentKind<'t>>,
    /// All at the top level but comments, in order.
    pub extents: Vec<Extent>,
    /// The most brackets that are open at once, and where.
    pub deepest: (u32, usize),
    /// Whether the text is so unlike LLVM's own that a use or a definition may be missing here. See [`regularity`].
    pub is_irregular: bool,
}

pub struct Name<'t> {
    /// With its sigil.
    pub text: &'t [u8],
    /// Its place in [`Survey::extents`].
    definition: Option<u32>,
}

pub struct AttachmentKind<'t> {
    /// As in `!tbaa`.
    pub text: &'t [u8],
    is_debug_info: bool,
}

#[derive(Clone, Copy)]
pub struct Mention {
    pub start: u32,
    pub name: NameId,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A node that is attached, and as what.
    Attachment(AttachmentKindId),
    /// The operand of `llvm.experimental.noalias.scope.decl`.
    ScopeDeclaration,
    /// The function in a `blockaddress`.
    BlockAddress,
    /// An operand of a debug record.
    DebugRecord,
    Other,
}

/// A line outside all brackets. That of a function goes on through its body.
#[derive(Clone)]
pub struct Extent {
    pub kind: LineKind,
    pub text: Range<usize>,
    /// Its range of [`Survey::mentions`].
    pub mentions: Range<usize>,
    /// What it defines.
    pub name: Option<NameId>,
    /// Between a function's braces, if they are where LLVM prints them. Else it is empty.
    pub body: Range<usize>,
    pub has_string: bool,
    /// Whether it has a node that is written in place, and so has no name.
    pub has_inline_node: bool,
    /// Whether it has a `*`, as in `i8*`.
    pub has_pointee: bool,
}

impl<'t> Survey<'t> {
    pub fn of(text: &'t [u8]) -> Self {
        walk::survey(text)
    }

    pub fn name(&self, name: NameId) -> &'t [u8] {
        self.names[name].text
    }

    pub fn definition(&self, name: NameId) -> Option<&Extent> {
        self.names[name].definition.map(|index| &self.extents[index as usize])
    }

    pub fn extents_of(&self, kind: LineKind) -> impl Iterator<Item = &Extent> {
        self.extents.iter().filter(move |extent| extent.kind == kind)
    }

    pub fn text_of(&self, extent: &Extent) -> &'t [u8] {
        &self.text[extent.text.clone()]
    }

    pub fn mentions_in(&self, extent: &Extent) -> &[Mention] {
        &self.mentions[extent.mentions.clone()]
    }

    pub fn range_of(&self, mention: Mention) -> Range<usize> {
        mention.start as usize..mention.start as usize + self.name(mention.name).len()
    }

    pub fn is_debug_info(&self, mention: Mention) -> bool {
        match mention.role {
            Role::Attachment(kind) => self.attachment_kinds[kind].is_debug_info,
            role => role == Role::DebugRecord,
        }
    }

    /// Whether anything has a `!dbg`, or a like attachment.
    pub fn has_debug_info(&self) -> bool {
        self.attachment_kinds.iter().any(|kind| kind.is_debug_info)
    }

    /// What follows the `=` in a definition.
    pub fn content_of(&self, definition: &Extent) -> &'t [u8] {
        let after_name =
            self.mentions_in(definition).first().map_or(definition.text.end, |&own| self.range_of(own).end);
        let rest = self.text[after_name..definition.text.end].trim_ascii();
        rest.strip_prefix(b"=").unwrap_or(rest).trim_ascii_start()
    }

    /// The first word of a symbol's definition, which is its linkage unless that is `external`.
    pub fn linkage(&self, symbol: NameId) -> &'t [u8] {
        let words = match self.definition(symbol) {
            Some(function) if function.kind == LineKind::Define => &self.text_of(function)["define".len()..],
            Some(other) => self.content_of(other),
            None => b"",
        };
        words.trim_ascii_start().split(|&byte| byte == b' ').next().unwrap_or_default()
    }

    /// The text before, between and after the names in an extent.
    pub fn gaps(&self, extent: &Extent) -> impl Iterator<Item = &'t [u8]> {
        let names = self.mentions_in(extent).iter().map(|&mention| self.range_of(mention));
        let (text, Range { mut start, end }) = (self.text, extent.text.clone());
        names
            .chain(std::iter::once(end..end))
            .map(move |name| &text[std::mem::replace(&mut start, name.end)..name.start])
    }

    /// The names with a sigil that are used but not defined.
    pub fn undefined(&self, sigil: u8) -> impl Iterator<Item = &'t [u8]> {
        self.names.iter().filter(move |name| name.definition.is_none() && name.text[0] == sigil).map(|name| name.text)
    }

    /// The line that holds a position.
    pub fn line_around(&self, position: usize) -> Range<usize> {
        let start = memchr::memrchr(b'\n', &self.text[..position]).map_or(0, |at| at + 1);
        start..memchr::memchr(b'\n', &self.text[position..]).map_or(self.text.len(), |length| position + length)
    }

    /// The number of the line that holds a position.
    pub fn line_at(&self, position: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text[..position]).count()
    }
}
