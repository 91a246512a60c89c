//! What the rules that fold instructions know of a body.

use index_vec::IndexVec;

use super::code::Code;
use crate::ir::{Function, LocalId};
use crate::rules::line::{LineOf, Sieve, Sifted, Used};
use crate::syntax::{Instruction, Opcode, Operand};

pub struct Folding<'f, 'm> {
    pub sieve: &'f Sieve<'m>,
    pub function: &'m Function,
    pub code: &'f Code,
    pub uses: IndexVec<LocalId, u32>,
}

/// An instruction that a fold may take in.
pub struct FoldMember<'m> {
    pub local: LocalId,
    pub view: Instruction<'m>,
    pub sifted: Sifted<'m>,
}

impl FoldMember<'_> {
    pub fn compared_flags(&self) -> impl Iterator<Item = &str> {
        self.view.flags.iter().filter(|flag| !self.sifted.is_noise(flag.span)).map(|flag| flag.name)
    }

    pub fn has_metadata(&self) -> bool {
        !self.sifted.attachments.is_empty()
    }
}

impl<'m> Folding<'_, 'm> {
    /// `None` for one that stands in a wrong place, which no fold may hide.
    pub fn member(&self, local: LocalId) -> Option<FoldMember<'m>> {
        if self.code.form(local)?.oddity().is_some() {
            return None;
        }
        let instruction = &self.function.locals[local];
        let sifted = self.sieve.sift(instruction.line, LineOf::Instruction(instruction.opcode));
        Some(FoldMember { local, view: self.sieve.module.view(instruction)?, sifted })
    }

    pub fn keyword(&self, local: LocalId) -> &'m str {
        Opcode::keyword(self.sieve.module.str(self.function.locals[local].line.span))
    }

    /// What an operand of a member stands for.
    pub fn used(&self, member: &FoldMember, operand: &Operand) -> Used {
        let line = self.function.locals[member.local].line;
        self.code.stand_ins.resolve(Used::of(self.sieve.module, line, &operand.value))
    }

    /// Whether `root` is the only user of an instruction, and in the same block.
    pub fn only_feeds(&self, instruction: LocalId, root: LocalId) -> bool {
        let block_of = |local| self.code.block_of(self.function, local);
        self.uses[instruction] == 1 && block_of(instruction) == block_of(root)
    }
}
