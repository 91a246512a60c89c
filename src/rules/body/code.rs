//! The forms of a body's instructions, and the blocks that they stand in.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mobility::{AllowedNext, Mobility, mobilities};
use crate::ir::{Function, LocalId};
use crate::rules::form::{Form, FormId, Forms, MISPLACED};
use crate::rules::line::{LineOf, Sieve, StandIns, Writer, operands};
use crate::rules::table::Rule;
use crate::syntax::Opcode;

pub struct Code {
    pub forms: Forms,
    /// `None` for arguments, labels, and instructions that are ignored or removed.
    pub form_ids: IndexVec<LocalId, Option<FormId>>,
    pub mobility: IndexVec<LocalId, Mobility>,
    pub stand_ins: StandIns,
    /// The comparisons that have the inverse of their printed predicate.
    pub inverted: FxHashSet<LocalId>,
    /// `None` if all stands where it is printed.
    pub arrangement: Option<Arrangement>,
}

/// The blocks and instructions of a simplified body.
pub struct Arrangement {
    pub blocks: Vec<LocalId>,
    /// The arguments, then each block's label followed by its instructions.
    pub order: Vec<LocalId>,
    /// Where each block is in that order.
    pub positions: FxHashMap<LocalId, usize>,
    /// For a label, the block that it was joined to, or else itself.
    pub block_of: IndexVec<LocalId, LocalId>,
    /// The blocks that were joined to the end of each block, in order.
    pub joined: FxHashMap<LocalId, Vec<LocalId>>,
}

/// Several instructions that a rule can treat as one.
pub struct Fold {
    pub root: LocalId,
    /// The instructions that exist only to feed the root.
    pub inner: Vec<LocalId>,
    pub(super) form: FormId,
}

impl Code {
    pub fn as_printed<'m>(sieve: &Sieve<'m>, function: &'m Function) -> Code {
        let mut forms = Forms::with_capacity(function.locals.len());
        let mut form_ids = index_vec![None; function.locals.len()];
        for &block in &function.blocks {
            let mut allowed = AllowedNext::default();
            for id in function.instructions_in(block) {
                let instruction = &function.locals[id];
                let is_misplaced = !allowed.admits(sieve.module, instruction);
                if sieve.ignores(instruction) {
                    continue;
                }
                if is_misplaced {
                    forms.push_mark(MISPLACED);
                }
                let mut writer =
                    Writer::new(sieve, &mut forms, instruction.line, LineOf::Instruction(instruction.opcode));
                if instruction.opcode != Opcode::Phi {
                    writer.watch_for_early_uses(id, function);
                }
                form_ids[id] = Some(operands::write_instruction(writer, instruction.opcode, sieve.rules));
            }
        }
        forms.shrink_to_fit();
        let mobility = if sieve.rules.ignores(Rule::InstructionOrder) {
            mobilities(sieve, function)
        } else {
            index_vec![Mobility::Ordered; function.locals.len()]
        };
        let (stand_ins, inverted) = Default::default();
        Code { forms, form_ids, mobility, stand_ins, inverted, arrangement: None }
    }

    pub fn form(&self, local: LocalId) -> Option<Form<'_>> {
        self.form_ids[local].map(|id| self.forms.get(id))
    }

    pub fn block_of(&self, function: &Function, local: LocalId) -> LocalId {
        match &self.arrangement {
            Some(arrangement) => arrangement.block_of[local],
            None => function.locals[local].block,
        }
    }

    /// The arguments, then each block's label followed by its instructions, from the `first` of all these on.
    pub fn in_order(&self, first: usize) -> impl DoubleEndedIterator<Item = LocalId> {
        let order = self.arrangement.as_ref().map(|arrangement| &arrangement.order);
        let count = order.map_or(self.form_ids.len(), Vec::len);
        (first..count).map(move |position| order.map_or(LocalId::new(position), |order| order[position]))
    }

    pub fn use_counts(&self) -> IndexVec<LocalId, u32> {
        let mut uses = index_vec![0; self.form_ids.len()];
        for &id in self.form_ids.iter().flatten() {
            let locals = self.forms.get(id).operands().iter().filter_map(|operand| operand.local());
            locals.for_each(|local| uses[local] += 1);
        }
        uses
    }
}
