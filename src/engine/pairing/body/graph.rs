//! One body, with its edges in both directions and a few hashes for each instruction.
//!
//! No hash depends on anything that a rule calls noise, so two bodies that are the same have the
//! same hashes.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::engine::pairing::fingerprint::{Hashes, deepen};
use crate::engine::pairing::keys::Keys;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::{LocalId, Ref};
use crate::rules::{Form, Mobility, Outline, Term};
use crate::syntax::Opcode;

pub struct Graph<'b> {
    pub outline: Outline<'b>,
    pub keys: &'b Keys,
    /// The opcode alone.
    pub keyword: Hashes,
    /// The opcode, the symbols and the integer constants. It outlasts new flags and attributes.
    pub gist: Hashes,
    /// The whole form, less its locals.
    pub exact: Hashes,
    /// That, and the same of its operands.
    pub near: Hashes,
    /// Three levels of operands. One edit changes many of these, so they serve to tell twins apart.
    pub far: Hashes,
    /// The nearest ordered instruction above, or else the block's label.
    pub barriers: IndexVec<LocalId, LocalId>,
    /// By label.
    terminators: IndexVec<LocalId, LocalId>,
    /// The users of local `n` are at `user_starts[n]..user_starts[n + 1]`.
    user_starts: Vec<u32>,
    users: Vec<LocalId>,
}

impl<'b> Graph<'b> {
    /// `given` names the locals that are paired from the start, which hash as their pairs.
    pub fn new(outline: Outline<'b>, keys: &'b Keys, given: impl Fn(LocalId) -> Option<LocalId>) -> Self {
        let (module, locals) = (outline.body.module, &outline.function().locals);
        let given: Hashes = locals.indices().map(|local| given(local).map_or(0, hash)).collect();
        let blank: Hashes = index_vec![0; locals.len()];
        let exact = deepen(&outline, |item| keys.exact[item], &blank, &blank);
        let deeper = |operands: &Hashes| deepen(&outline, |item| keys.exact[item], operands, &given);
        let near = deeper(&exact.iter().zip(&given).map(|(&exact, &given)| exact ^ given).collect());
        let far = deeper(&deeper(&near));

        let (mut keyword, mut gist) = (blank.clone(), blank);
        let mut barriers: IndexVec<LocalId, LocalId> = locals.indices().collect();
        let mut barrier = None;
        let mut terminators: IndexVec<LocalId, LocalId> = locals.indices().collect();
        let mut uses: Vec<(LocalId, LocalId)> = Vec::with_capacity(2 * locals.len());
        for (local, form) in outline.instructions() {
            keyword[local] = hash(Opcode::keyword(module.str(locals[local].line.span)));
            let symbols = form.head().operands.iter().filter_map(|operand| keys.paired_symbol(module, operand.item()?));
            gist[local] = hash_in_any_order(keyword[local], symbols.chain(constants(form, locals[local].opcode)));
            let block = outline.block_of(local);
            terminators[block] = local;
            barriers[local] = barrier.filter(|&barrier| outline.block_of(barrier) == block).unwrap_or(block);
            if outline.mobility(local) == Mobility::Ordered {
                barrier = Some(local);
            }
            uses.extend(form.operands().iter().filter_map(|operand| Some((operand.local()?, local))));
        }
        uses.sort_unstable();
        uses.dedup();
        let mut user_starts = vec![0; locals.len() + 1];
        uses.iter().for_each(|(used, _)| user_starts[used.index() + 1] += 1);
        (1..user_starts.len()).for_each(|index| user_starts[index] += user_starts[index - 1]);
        let users = uses.into_iter().map(|(_, user)| user).collect();
        Graph { outline, keys, keyword, gist, exact, near, far, barriers, terminators, user_starts, users }
    }

    pub fn blocks(&self) -> &'b [LocalId] {
        self.outline.blocks()
    }

    pub fn users(&self, local: LocalId) -> &[LocalId] {
        &self.users[self.user_starts[local.index()] as usize..self.user_starts[local.index() + 1] as usize]
    }

    pub fn terminator(&self, block: LocalId) -> LocalId {
        self.terminators[block]
    }

    pub fn before_terminator(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        self.outline.instructions_in(block).filter(move |&local| local != self.terminator(block))
    }

    pub fn has_only_terminator(&self, block: LocalId) -> bool {
        self.outline.lines_in(block).nth(1).is_none()
    }

    pub fn successors(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        self.outline.targets(self.terminator(block))
    }

    pub fn predecessors(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        let branches = self.users(block).iter().filter(|&&user| self.outline.opcode(user) != Opcode::Phi);
        branches.map(|&branch| self.outline.block_of(branch))
    }

    /// The block that one with nothing but phis and a branch hands over to.
    pub fn forwards_to(&self, block: LocalId) -> Option<LocalId> {
        self.only_successor(block).filter(|_| self.first_after_phis(block) == Some(self.terminator(block)))
    }

    pub fn starts_with_phi(&self, block: LocalId) -> bool {
        self.outline.lines_in(block).next().is_some_and(|first| self.outline.opcode(first) == Opcode::Phi)
    }

    /// Whether only unwinding leads to a block.
    pub fn is_pad(&self, block: LocalId) -> bool {
        self.first_after_phis(block).is_some_and(|first| self.outline.opcode(first) == Opcode::Pad)
    }

    fn first_after_phis(&self, block: LocalId) -> Option<LocalId> {
        self.outline.instructions_in(block).find(|&local| self.outline.opcode(local) != Opcode::Phi)
    }

    pub fn only_successor(&self, block: LocalId) -> Option<LocalId> {
        let mut onward = self.successors(block);
        onward.next().filter(|_| onward.next().is_none())
    }

    pub fn reachable_blocks(&self) -> FxHashSet<LocalId> {
        let (mut reached, mut pending) = (FxHashSet::default(), vec![self.blocks()[0]]);
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(self.successors(block));
            }
        }
        reached
    }

    /// Each successor with a hash of its role in the branch: true, false, `case 7` and so on.
    pub fn edges(&self, block: LocalId) -> Vec<(u64, LocalId)> {
        let Some(form) = self.outline.form(self.terminator(block)) else { return Vec::new() };
        let labels = |operands: &'b [Ref]| {
            operands
                .iter()
                .filter_map(|operand| operand.local())
                .filter(|&local| self.outline.opcode(local) == Opcode::Label)
        };
        // The first target of an `invoke` is where a `call` and a `br` would lead.
        let is_call = self.outline.opcode(self.terminator(block)) == Opcode::Call;
        let count = if is_call { 1 } else { labels(form.head().operands).count() };
        let in_head =
            labels(form.head().operands).enumerate().map(|(position, label)| (hash((position, count)), label));
        let cases =
            form.entries().flat_map(|case| labels(case.operands).map(move |label| (hash(case.case_value()), label)));
        in_head.chain(cases).collect()
    }
}

/// The integer operands. A phi or a switch has too many for them to outlast an edit.
fn constants(form: Form<'_>, opcode: Opcode) -> impl Iterator<Item = u64> {
    let has_many_entries = matches!(opcode, Opcode::Phi | Opcode::Switch);
    form.terms().filter(move |_| !has_many_entries).flat_map(Term::integers).map(hash)
}
