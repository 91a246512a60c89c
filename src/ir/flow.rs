//! The control-flow graph of a body as it is printed, and its dominator tree.

use index_vec::{IndexVec, index_vec};

use super::{Function, LocalId, Module};
use crate::lists::Few;
use crate::syntax::Opcode;

pub struct Flow<'m> {
    pub function: &'m Function,
    /// In printed order.
    blocks: Vec<FlowNode>,
    /// For each label, its place among the blocks.
    indices: IndexVec<LocalId, u32>,
    /// The blocks that can be reached from the entry, in reverse postorder: each after its dominators.
    pub reachable: Vec<LocalId>,
}

#[derive(Default)]
struct FlowNode {
    terminator: usize,
    /// One for each edge.
    successors: Few<LocalId>,
    predecessors: Few<LocalId>,
    /// Its place among the reachable blocks.
    rank: Option<usize>,
    /// The places of the blocks that it dominates, in a preorder walk of the dominator tree.
    subtree: std::ops::Range<usize>,
}

impl<'m> Flow<'m> {
    pub fn of(module: &Module, function: &'m Function) -> Self {
        let (blocks, indices) = (Vec::new(), index_vec![0; function.locals.len()]);
        let mut flow = Flow { function, blocks, indices, reachable: Vec::new() };
        for (index, &label) in function.blocks.iter().enumerate() {
            let terminator = function.blocks.get(index + 1).map_or(function.locals.len(), |next| next.index()) - 1;
            let operands = module.slots(function.locals[terminator].line).iter().filter_map(|slot| slot.target.local());
            let successors = operands.filter(|&local| function.locals[local].opcode == Opcode::Label).collect();
            flow.indices[label] = index as u32;
            flow.blocks.push(FlowNode { terminator, successors, ..FlowNode::default() });
        }
        for &label in &function.blocks {
            for successor in flow.block(label).successors.clone() {
                flow.block_mut(successor).predecessors.push(label);
            }
        }
        flow.rank_blocks();
        flow.number_subtrees(&flow.immediate_dominators());
        flow
    }

    pub fn terminator(&self, block: LocalId) -> LocalId {
        LocalId::new(self.block(block).terminator)
    }

    /// In the order in which the terminator names them.
    pub fn successors(&self, block: LocalId) -> &[LocalId] {
        &self.block(block).successors
    }

    /// In printed order, once for each edge.
    pub fn predecessors(&self, block: LocalId) -> &[LocalId] {
        &self.block(block).predecessors
    }

    pub fn is_reachable(&self, block: LocalId) -> bool {
        self.block(block).rank.is_some()
    }

    /// Phis aside, each comes after its operands.
    pub fn reachable_instructions(&self) -> impl Iterator<Item = LocalId> {
        self.reachable.iter().flat_map(|&block| self.function.instructions_in(block))
    }

    /// Whether a value is defined at the end of a block, on every path that leads there.
    pub fn is_available(&self, value: LocalId, block: LocalId) -> bool {
        let (definer, block) = (self.block(self.function.locals[value].block), self.block(block));
        block.rank.is_none() || definer.subtree.contains(&block.subtree.start)
    }

    fn block(&self, label: LocalId) -> &FlowNode {
        &self.blocks[self.indices[label] as usize]
    }

    fn block_mut(&mut self, label: LocalId) -> &mut FlowNode {
        &mut self.blocks[self.indices[label] as usize]
    }

    fn rank_blocks(&mut self) {
        let mut is_visited = vec![false; self.blocks.len()];
        is_visited[0] = true;
        let mut path = vec![(self.function.blocks[0], 0)];
        while let Some((block, edge)) = path.pop() {
            let Some(&next) = self.successors(block).get(edge) else {
                self.reachable.push(block);
                continue;
            };
            path.push((block, edge + 1));
            if !std::mem::replace(&mut is_visited[self.indices[next] as usize], true) {
                path.push((next, 0));
            }
        }
        self.reachable.reverse();
        for rank in 0..self.reachable.len() {
            self.block_mut(self.reachable[rank]).rank = Some(rank);
        }
    }

    /// By rank, with the iterative algorithm of Cooper, Harvey and Kennedy.
    fn immediate_dominators(&self) -> Vec<usize> {
        let predecessors_of = |&block: &LocalId| {
            let mut ranks: Few<usize> = self.predecessors(block).iter().filter_map(|&it| self.block(it).rank).collect();
            // From the deepest up, so that many exits from one long chain take one walk along it.
            ranks.sort_unstable_by(|one, other| other.cmp(one));
            ranks
        };
        let predecessors: Vec<Few<usize>> = self.reachable.iter().map(predecessors_of).collect();
        let mut dominators = vec![0];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (rank, from) in predecessors.iter().enumerate().skip(1) {
                let known = from.iter().copied().filter(|&predecessor| predecessor < dominators.len());
                let nearest = known.reduce(|one, other| common_dominator(&dominators, one, other)).unwrap_or(0);
                has_changed |= dominators.get(rank) != Some(&nearest);
                dominators.resize(dominators.len().max(rank + 1), 0);
                dominators[rank] = nearest;
            }
        }
        dominators
    }

    fn number_subtrees(&mut self, dominators: &[usize]) {
        let mut sizes = vec![1; dominators.len()];
        for rank in (1..dominators.len()).rev() {
            sizes[dominators[rank]] += sizes[rank];
        }
        // For each block, the first place in its subtree that no child has taken yet.
        let mut next_free = vec![0; dominators.len()];
        for (rank, &dominator) in dominators.iter().enumerate() {
            let start = next_free[dominator];
            next_free[dominator] += sizes[rank];
            next_free[rank] = start + 1;
            self.block_mut(self.reachable[rank]).subtree = start..start + sizes[rank];
        }
    }
}

fn common_dominator(dominators: &[usize], mut one: usize, mut other: usize) -> usize {
    while one != other {
        if one > other {
            one = dominators[one];
        } else {
            other = dominators[other];
        }
    }
    one
}
