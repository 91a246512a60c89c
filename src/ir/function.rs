//! A function body.

use index_vec::IndexVec;

use super::{ItemId, Line, LocalId};
use crate::syntax::{Opcode, Span};

#[derive(Debug, Default)]
pub struct Function {
    /// In printed order: the arguments, then each block's label followed by its instructions.
    pub locals: IndexVec<LocalId, Local>,
    /// The label of each block.
    pub blocks: Vec<LocalId>,
    /// If set, the body above only stands in for the real one, which was not loaded.
    pub stub: Option<Stub>,
    /// For a stub, what the real body is known to use. Each entry corresponds to the one in its place on the other side.
    pub shared: Option<Vec<SharedUse>>,
}

/// Why a body was not loaded. The other module has an equal value for the function that it was meant to pair with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    /// The two bodies are the same if their lists of uses are.
    SameText { pair: usize },
    /// Likewise, but the functions have namesakes, from which only their bodies or their uses tell them apart.
    SameTextAmongNamesakes { pair: usize },
    /// The two texts are equal, but no stub can stand for them. Only their debug info was left out.
    WithoutDebugInfo { pair: usize },
    /// What they use is not known. They are the same if each item is paired with the one in its place.
    SameBitcode,
    /// They may differ, but nothing that the user chose was expected to depend on them.
    NotChosen { pair: usize },
}

/// An item that is used by a body that was not loaded.
#[derive(Clone, Copy, Debug)]
pub struct SharedUse {
    pub item: ItemId,
    /// The kind of attachment, if it is one.
    pub attachment: Span,
}

/// An argument, a block's label or an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub opcode: Opcode,
    /// Without its `%`. Empty for an instruction with no result, and for an unnamed entry block.
    pub name: Span,
    /// An instruction, from its opcode on.
    pub line: Line,
    /// The label of the block that it belongs to; for an argument, of the entry block.
    pub block: LocalId,
}

impl Local {
    /// An instruction, with the `%name = ` of its result.
    pub fn whole_line(&self) -> Line {
        let start = if self.name.is_empty() { self.line.span.start } else { self.name.start - 1 };
        Line { span: Span { start, end: self.line.span.end }, ..self.line }
    }
}

impl Function {
    pub fn make_stub(&mut self, stub: Stub, uses: Vec<SharedUse>) {
        self.stub = Some(stub);
        self.shared = Some(uses);
    }

    pub fn arguments(&self) -> impl Iterator<Item = LocalId> {
        self.locals.indices().take_while(|&local| self.locals[local].opcode == Opcode::Argument)
    }

    pub fn instructions(&self) -> impl Iterator<Item = LocalId> {
        self.locals.indices().filter(|&local| self.locals[local].opcode.is_instruction())
    }

    pub fn ends_block(&self, instruction: LocalId) -> bool {
        self.locals.get(instruction + 1).is_none_or(|next| next.opcode == Opcode::Label)
    }

    pub fn instructions_in(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        (block.index() + 1..self.locals.len())
            .map(LocalId::new)
            .take_while(move |&local| self.locals[local].block == block)
    }

    /// How many instructions it has, debug records aside.
    pub fn size(&self) -> usize {
        self.instructions().filter(|&local| self.locals[local].opcode != Opcode::DebugRecord).count()
    }
}
