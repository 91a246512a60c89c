//! A function's blocks in the order in which they are run, and its loops.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Code;
use crate::ir::LocalId;
use crate::prove::failure::{Failure, Problem};

pub type NodeId = usize;

/// A block can be several nodes. All values travel in the state of a run, so a copy needs no new phis.
#[derive(Clone)]
pub struct Node {
    pub block: LocalId,
    /// For each block that it branches to, the node that stands for that block.
    pub successors: Vec<(LocalId, NodeId)>,
}

#[derive(Clone)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The reachable nodes. Each comes after its predecessors, but for the edges back to a loop's header.
    pub order: Vec<NodeId>,
    /// By header.
    pub loops: FxHashMap<NodeId, Loop>,
}

#[derive(Clone)]
pub struct Loop {
    nodes: FxHashSet<NodeId>,
    latches: Vec<NodeId>,
    /// The blocks that branch back in the code as it is written, and so carry any `!llvm.loop`.
    pub written_latches: Vec<LocalId>,
}

impl Graph {
    pub fn new(code: &Code) -> Result<Graph, Failure> {
        let blocks = &code.subject.body.blocks;
        let node = |&block: &LocalId| {
            let successors = code.successors(block).into_iter();
            Node {
                block,
                successors: successors.filter_map(|label| Some((label, blocks.binary_search(&label).ok()?))).collect(),
            }
        };
        Graph::of(blocks.iter().map(node).collect()).ok_or_else(|| Problem::IrreducibleLoop.into())
    }

    /// `None` if a cycle can be entered at two blocks.
    fn of(nodes: Vec<Node>) -> Option<Graph> {
        let order = reverse_postorder(&nodes);
        let positions: FxHashMap<NodeId, usize> = order.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); nodes.len()];
        for &node in &order {
            nodes[node].successors.iter().for_each(|&(_, successor)| predecessors[successor].push(node));
        }
        let mut loops = FxHashMap::default();
        for &header in &order {
            let latches: Vec<NodeId> =
                predecessors[header].iter().copied().filter(|from| positions[from] >= positions[&header]).collect();
            let (mut inside, mut pending) = (FxHashSet::from_iter([header]), latches.clone());
            while let Some(node) = pending.pop() {
                if inside.insert(node) {
                    pending.extend(&predecessors[node]);
                }
            }
            if !latches.is_empty() {
                if inside.contains(&0) {
                    return None;
                }
                let written_latches = latches.iter().map(|&latch| nodes[latch].block).collect();
                loops.insert(header, Loop { nodes: inside, latches, written_latches });
            }
        }
        Some(Graph { nodes, order, loops })
    }

    pub fn is_back_edge(&self, from: NodeId, to: NodeId) -> bool {
        self.loops.get(&to).is_some_and(|cycle| cycle.latches.contains(&from))
    }

    /// The header of the innermost loop around a node.
    pub fn loop_around(&self, node: NodeId) -> Option<NodeId> {
        let around = self.loops.iter().filter(|(_, cycle)| cycle.nodes.contains(&node));
        around.min_by_key(|(_, cycle)| cycle.nodes.len()).map(|(&header, _)| header)
    }

    /// The blocks from which a loop can be left, in order.
    pub fn exiting_blocks(&self, header: NodeId) -> Vec<LocalId> {
        let cycle = &self.loops[&header];
        let exiting = self.order.iter().filter(|&&node| cycle.nodes.contains(&node) && self.leaves(cycle, node));
        exiting.map(|&node| self.nodes[node].block).collect()
    }

    fn leaves(&self, cycle: &Loop, node: NodeId) -> bool {
        self.nodes[node].successors.iter().any(|(_, next)| !cycle.nodes.contains(next))
    }

    /// The headers of the loops that test at the top and not at the bottom, in order.
    pub fn unrotated_loops(&self) -> Vec<NodeId> {
        self.order.iter().copied().filter(|&header| self.body_after(header).is_some()).collect()
    }

    /// Where such a loop goes on after its test.
    fn body_after(&self, header: NodeId) -> Option<NodeId> {
        let cycle = self.loops.get(&header)?;
        let inside =
            self.nodes[header].successors.iter().map(|&(_, next)| next).filter(|next| cycle.nodes.contains(next));
        let [body] = inside.collect::<Vec<_>>()[..] else { return None };
        (self.leaves(cycle, header) && !cycle.latches.iter().all(|&latch| self.leaves(cycle, latch))).then_some(body)
    }

    /// The same function with each such loop entered through a copy of its test, as `loop-rotate` leaves it. That moves
    /// the point at which the loop is cut to where the other side's is.
    pub fn rotated(&self) -> Graph {
        let inner_first = self.unrotated_loops().into_iter().rev();
        inner_first.fold(self.clone(), |graph, header| graph.with_one_rotated(header).unwrap_or(graph))
    }

    fn with_one_rotated(&self, header: NodeId) -> Option<Graph> {
        let body = self.body_after(header).filter(|body| !self.loops.contains_key(body))?;
        let (mut nodes, copy) = (self.nodes.clone(), self.nodes.len());
        for (_, outside) in nodes.iter_mut().enumerate().filter(|(node, _)| !self.loops[&header].nodes.contains(node)) {
            outside.successors.iter_mut().filter(|(_, next)| *next == header).for_each(|(_, next)| *next = copy);
        }
        nodes.push(nodes[header].clone());
        let mut rotated = Graph::of(nodes)?;
        for (&old_header, cycle) in &self.loops {
            let moved = rotated.loops.get_mut(if old_header == header { &body } else { &old_header })?;
            moved.written_latches.clone_from(&cycle.written_latches);
        }
        Some(rotated)
    }
}

fn reverse_postorder(nodes: &[Node]) -> Vec<NodeId> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; nodes.len()]);
    let mut path = vec![(0, nodes[0].successors.iter())];
    is_seen[0] = true;
    while let Some((node, successors)) = path.last_mut() {
        // From the back, so that the first successor comes first in the end.
        match successors.next_back() {
            Some(&(_, next)) if !std::mem::replace(&mut is_seen[next], true) => {
                path.push((next, nodes[next].successors.iter()))
            }
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
