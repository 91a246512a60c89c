//! A printed line and the references in it.

use super::ItemId;
use crate::syntax::Span;

index_vec::define_index_type! {
    pub struct LocalId = u32;
}

/// One instruction or definition. LLVM prints a few of them, such as `switch`, with line breaks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub span: Span,
    /// Its range of the module's slots.
    pub slots: Span,
}

/// A place where a line names something else.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub span: Span,
    pub target: Ref,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ref {
    Local(LocalId),
    Item(ItemId),
}

impl Ref {
    pub fn local(self) -> Option<LocalId> {
        match self {
            Ref::Local(local) => Some(local),
            Ref::Item(_) => None,
        }
    }

    pub fn item(self) -> Option<ItemId> {
        match self {
            Ref::Item(item) => Some(item),
            Ref::Local(_) => None,
        }
    }
}
