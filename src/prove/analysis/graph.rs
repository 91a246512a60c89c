//! A function's blocks in the order in which they are run, and its loops.

use index_vec::{IndexVec, index_vec};

use crate::prove::code::{BlockId, Code, ENTRY};

index_vec::define_index_type! {
    pub struct LoopId = u32;
}

pub struct Graph {
    /// The reachable blocks. Each comes after its predecessors, but for the edges back to a loop's header.
    pub order: Vec<BlockId>,
    pub positions: IndexVec<BlockId, usize>,
    pub predecessors: IndexVec<BlockId, Vec<BlockId>>,
    /// Each comes after those around it.
    pub loops: IndexVec<LoopId, Loop>,
    pub innermost: IndexVec<BlockId, Option<LoopId>>,
    /// The first block of a cycle that can also be entered at another. If there is one, `loops` is incomplete.
    pub irreducible: Option<BlockId>,
}

pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// In order, with those of the loops inside it.
    pub blocks: Vec<BlockId>,
    pub latches: Vec<BlockId>,
}

impl Graph {
    pub fn new(code: &Code) -> Graph {
        let (order, count) = (reverse_postorder(code), code.blocks.len());
        let (positions, predecessors) = (index_vec![usize::MAX; count], index_vec![Vec::new(); count]);
        let innermost = index_vec![None; count];
        let mut graph = Graph { order, positions, predecessors, loops: IndexVec::new(), innermost, irreducible: None };
        for (position, &block) in graph.order.iter().enumerate() {
            graph.positions[block] = position;
            for next in code.blocks[block].exit.successors() {
                if graph.predecessors[next].last() != Some(&block) {
                    graph.predecessors[next].push(block);
                }
            }
        }
        graph.irreducible = graph.order.clone().into_iter().find(|&header| !graph.add_loop(header));
        graph
    }

    /// Adds the loop that a block heads, if any. Fails if that can be entered elsewhere.
    fn add_loop(&mut self, header: BlockId) -> bool {
        let is_later = |block: &BlockId| self.positions[*block] >= self.positions[header];
        let latches: Vec<BlockId> = self.predecessors[header].iter().copied().filter(is_later).collect();
        if latches.is_empty() {
            return true;
        }
        let (id, parent) = (self.loops.next_idx(), self.innermost[header]);
        let (mut blocks, mut pending) = (vec![header], latches.clone());
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            if self.positions[block] < self.positions[header] {
                return false;
            }
            if self.innermost[block].replace(id) != Some(id) {
                blocks.push(block);
                pending.extend(&self.predecessors[block]);
            }
        }
        blocks.sort_unstable_by_key(|&block| self.positions[block]);
        self.loops.push(Loop { header, parent, blocks, latches });
        true
    }

    /// `None` stands for the whole function.
    pub fn contains(&self, cycle: Option<LoopId>, block: BlockId) -> bool {
        cycle.is_none()
            || std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent)
                .any(|each| Some(each) == cycle)
    }

    pub fn loop_headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&cycle| self.loops[cycle].header == block)
    }

    /// Whether a loop can be left from a block.
    pub fn exits_at(&self, code: &Code, cycle: LoopId, block: BlockId) -> bool {
        code.blocks[block].exit.successors().into_iter().any(|next| !self.contains(Some(cycle), next))
    }

    /// Which blocks can come after one, if no edge back is taken.
    pub fn downstream(&self, code: &Code, start: BlockId) -> IndexVec<BlockId, bool> {
        let (mut is_reached, mut pending) = (index_vec![false; code.blocks.len()], vec![start]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                let successors = code.blocks[block].exit.successors().into_iter();
                pending.extend(successors.filter(|&next| self.positions[next] > self.positions[block]));
            }
        }
        is_reached
    }

    /// Which blocks can come before one, likewise.
    pub fn upstream(&self, end: BlockId) -> IndexVec<BlockId, bool> {
        let (mut leads_there, mut pending) = (index_vec![false; self.positions.len()], vec![end]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut leads_there[block], true) {
                pending.extend(
                    self.predecessors[block].iter().filter(|&&from| self.positions[from] < self.positions[block]),
                );
            }
        }
        leads_there
    }

    /// The blocks of a loop that every whole turn goes through, in order.
    pub fn spine(&self, code: &Code, cycle: LoopId) -> Vec<BlockId> {
        let (Loop { header, blocks, .. }, mut spine, mut furthest) = (&self.loops[cycle], Vec::new(), 0);
        for &block in blocks {
            // No edge so far jumps over it.
            if furthest <= self.positions[block] {
                spine.push(block);
            }
            let inside =
                code.blocks[block].exit.successors().into_iter().filter(|&next| self.contains(Some(cycle), next));
            furthest = inside
                .map(|next| if next == *header { usize::MAX } else { self.positions[next] })
                .fold(furthest, usize::max);
        }
        spine
    }
}

fn reverse_postorder(code: &Code) -> Vec<BlockId> {
    let (mut order, mut is_seen) = (Vec::new(), index_vec![false; code.blocks.len()]);
    let successors = |block: BlockId| code.blocks[block].exit.successors().into_iter();
    let mut path = vec![(ENTRY, successors(ENTRY))];
    is_seen[ENTRY] = true;
    while let Some((block, rest)) = path.last_mut() {
        // From the back, so that the first successor comes first in the end.
        match rest.next_back() {
            Some(next) if !std::mem::replace(&mut is_seen[next], true) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
