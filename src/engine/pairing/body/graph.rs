//! One body, with its edges in both directions and a few hashes for each instruction.
//!
//! No hash depends on anything that a rule calls noise, so two bodies that are the same have the
//! same hashes.

use index_vec::{IndexVec, index_vec};

use super::adjacency::Adjacency;
use super::links;
use crate::engine::pairing::fingerprint::{Hashes, deepen};
use crate::engine::pairing::keys::Keys;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::{LocalId, Ref};
use crate::rules::{Form, Mobility, Outline, Term};
use crate::syntax::Opcode;

#[derive(Clone)]
pub struct Graph<'b> {
    pub outline: Outline<'b>,
    pub keys: &'b Keys,
    /// For a local that is paired from the start, a hash of its pair.
    given: Hashes,
    /// The opcode alone.
    pub keyword: Hashes,
    /// The opcode, the symbols and the integer constants. It outlasts new flags and attributes.
    pub gist: Hashes,
    /// The whole form, less its locals.
    pub exact: Hashes,
    /// That, and the same of its operands.
    pub near: Hashes,
    /// Two levels of operands, as a step to the next.
    between: Hashes,
    /// Three levels of operands. One edit changes many of these, so they serve to tell twins apart.
    pub far: Hashes,
    /// The nearest ordered instruction above, or else the block's label.
    pub barriers: IndexVec<LocalId, LocalId>,
    users: Adjacency,
    /// By label.
    instructions: Adjacency,
    /// By label.
    edges: Adjacency<(u64, LocalId)>,
    /// By label.
    predecessors: Adjacency,
}

/// Whether a hash takes in one, two or three levels of operands.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Near,
    Between,
    Far,
}

impl<'b> Graph<'b> {
    /// `given` names the locals that are paired from the start, which hash as their pairs.
    pub fn new(outline: Outline<'b>, keys: &'b Keys, given: impl Fn(LocalId) -> Option<LocalId>) -> Self {
        let (module, locals) = (outline.body.module, &outline.function().locals);
        let blank: Hashes = index_vec![0; locals.len()];
        let exact = deepen(&outline, |item| keys.exact[item], &blank, &blank);
        let given: Hashes = locals.indices().map(|local| given(local).map_or(0, hash)).collect();
        let [near, between, far] = std::array::from_fn(|_| blank.clone());

        let (mut keyword, mut gist) = (blank.clone(), blank);
        let mut barriers: IndexVec<LocalId, LocalId> = locals.indices().collect();
        let mut barrier = None;
        let mut instructions = Vec::with_capacity(locals.len());
        for (local, form) in outline.instructions() {
            keyword[local] = hash(Opcode::keyword(module.str(locals[local].line.span)));
            let symbols = form.head().operands.iter().filter_map(|operand| keys.paired_symbol(module, operand.item()?));
            gist[local] = hash_in_any_order(keyword[local], symbols.chain(constants(form, locals[local].opcode)));
            let block = outline.block_of(local);
            instructions.push((block, local));
            barriers[local] = barrier.filter(|&barrier| outline.block_of(barrier) == block).unwrap_or(block);
            if outline.mobility(local) == Mobility::Ordered {
                barrier = Some(local);
            }
        }
        let (instructions, users) = (Adjacency::new(locals.len(), &instructions), links::users(&outline));
        let (mut all_edges, mut predecessors) = (Vec::new(), Vec::new());
        for &block in outline.blocks() {
            if let Some(&terminator) = instructions.of(block).last() {
                all_edges.extend(links::edges(&outline, terminator).into_iter().map(|edge| (block, edge)));
            }
            let branches = users.of(block).iter().filter(|&&user| outline.opcode(user) != Opcode::Phi);
            predecessors.extend(branches.map(|&branch| (block, outline.block_of(branch))));
        }
        let mut graph = Graph {
            outline,
            keys,
            given,
            between,
            keyword,
            gist,
            exact,
            near,
            far,
            barriers,
            users,
            instructions,
            edges: Adjacency::new(locals.len(), &all_edges),
            predecessors: Adjacency::new(locals.len(), &predecessors),
        };
        for level in [Level::Near, Level::Between, Level::Far] {
            graph.rehash(level, locals.indices());
        }
        graph
    }

    /// The same graph, with more locals paired from the start. Each comes with the id of its pair.
    pub fn with_given(&self, more: impl Iterator<Item = (LocalId, LocalId)>) -> Self {
        let mut graph = self.clone();
        let mut stale = Vec::new();
        for (local, shared_id) in more {
            graph.given[local] = hash(shared_id);
            stale.push(local);
        }
        // Each level of operands carries the news to one more round of users.
        for level in [Level::Near, Level::Between, Level::Far] {
            stale.extend(stale.clone().into_iter().flat_map(|local| self.users(local)));
            stale.sort_unstable();
            stale.dedup();
            graph.rehash(level, stale.iter().copied());
        }
        graph
    }

    fn rehash(&mut self, level: Level, locals: impl Iterator<Item = LocalId>) {
        let Graph { outline, keys, given, exact, near, between, far, .. } = self;
        let (operands, hashes) = match level {
            Level::Near => (&*exact, near),
            Level::Between => (&*near, between),
            Level::Far => (&*between, far),
        };
        let key = |operand| match operand {
            Ref::Local(local) if level == Level::Near => operands[local] ^ given[local],
            Ref::Local(local) => operands[local],
            Ref::Item(item) => keys.exact[item],
        };
        for local in locals {
            hashes[local] = given[local] ^ outline.form(local).map_or(0, |form| form.hash(key));
        }
    }

    pub fn blocks(&self) -> &'b [LocalId] {
        self.outline.blocks()
    }

    pub fn users(&self, local: LocalId) -> &[LocalId] {
        self.users.of(local)
    }

    /// Those that are compared.
    pub fn instructions_in(&self, block: LocalId) -> &[LocalId] {
        self.instructions.of(block)
    }

    pub fn terminator(&self, block: LocalId) -> LocalId {
        self.instructions_in(block).last().copied().unwrap_or(block)
    }

    pub fn before_terminator(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        self.instructions_in(block).iter().copied().filter(move |&local| local != self.terminator(block))
    }

    pub fn has_only_terminator(&self, block: LocalId) -> bool {
        self.outline.lines_in(block).nth(1).is_none()
    }

    pub fn successors(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        self.edges(block).iter().map(|&(_, target)| target)
    }

    pub fn predecessors(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        self.predecessors.of(block).iter().copied()
    }

    /// How many blocks lead to a block, and how many edges leave it without unwinding.
    pub fn degrees(&self, block: LocalId) -> (usize, usize) {
        (self.predecessors(block).count(), self.successors(block).filter(|&next| !self.is_pad(next)).count())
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
        self.instructions_in(block).iter().copied().find(|&local| self.outline.opcode(local) != Opcode::Phi)
    }

    pub fn only_successor(&self, block: LocalId) -> Option<LocalId> {
        let mut onward = self.successors(block);
        onward.next().filter(|_| onward.next().is_none())
    }

    /// By label, whether a path from the entry leads there.
    pub fn reachable_blocks(&self) -> IndexVec<LocalId, bool> {
        let (mut is_reached, mut pending) = (index_vec![false; self.exact.len()], vec![self.blocks()[0]]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.successors(block));
            }
        }
        is_reached
    }

    /// Each successor with a hash of its role in the branch.
    pub fn edges(&self, block: LocalId) -> &[(u64, LocalId)] {
        self.edges.of(block)
    }
}

/// The integer operands. A phi or a switch has too many for them to outlast an edit.
fn constants(form: Form<'_>, opcode: Opcode) -> impl Iterator<Item = u64> {
    let has_many_entries = matches!(opcode, Opcode::Phi | Opcode::Switch);
    form.terms().filter(move |_| !has_many_entries).flat_map(Term::integers).map(hash)
}
