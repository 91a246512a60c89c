//! Functions and global variables.

use std::sync::Arc;

use crate::ir::ItemId;
use crate::pair::Side;

pub struct Symbol {
    pub side: Side,
    pub item: ItemId,
    pub name: String,
    /// Two symbols of the two sides are one and the same just if their classes are equal.
    pub class: u64,
    pub kind: SymbolKind,
    /// Whether its definition is just the one that the program will have.
    pub is_exact: bool,
    /// Whether any other definition that the linker may pick has the same source.
    pub is_odr: bool,
    pub is_internal: bool,
    /// Whether other modules have their own copy, if they can use it at all.
    pub is_discardable: bool,
    /// Whether the linker may give it a meaning by where it is put.
    pub has_section: bool,
    /// Whether no other symbol can have its address.
    pub has_own_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Variable {
        size: Option<u64>,
        alignment: u64,
        is_constant: bool,
    },
    /// An alias, an ifunc or an `extern_weak` symbol, which may be any other, or null.
    Unknown,
}

/// What a constant holds, in the order of the offsets. A gap is padding.
pub struct Image {
    pub pieces: Vec<(u64, Piece)>,
    /// Equal for two that hold the same.
    pub spelling: String,
}

pub enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    /// With an offset.
    Address(Arc<Symbol>, i64),
    /// Something that is not modelled.
    Unknown,
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Symbol) -> bool {
        self.class == other.class
    }
}

impl Image {
    /// The piece in which an offset lies or after which it comes, and the offset in that.
    pub fn piece_at(&self, offset: u64) -> Option<(&Piece, u64)> {
        let (start, piece) = &self.pieces[self.pieces.partition_point(|&(start, _)| start <= offset).checked_sub(1)?];
        Some((piece, offset - start))
    }

    pub fn byte(&self, offset: u64) -> Option<u8> {
        match self.piece_at(offset)? {
            (Piece::Bytes(bytes), at) => bytes.get(usize::try_from(at).ok()?).copied(),
            (&Piece::Zeros(count), at) => (at < count).then_some(0),
            (Piece::Address(..) | Piece::Unknown, _) => None,
        }
    }
}
