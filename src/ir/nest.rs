//! The natural loops of a body. A cycle that can be entered at two blocks is none.

use rustc_hash::FxHashMap;

use super::{Flow, LocalId};

#[derive(Default)]
pub struct Nest {
    /// Each comes before the loop around it.
    pub cycles: Vec<Cycle>,
    innermost: FxHashMap<LocalId, usize>,
}

pub struct Cycle {
    pub header: LocalId,
    /// The blocks that branch back to the header.
    pub latches: Vec<LocalId>,
    /// In printed order, and without those of the loops within it.
    pub blocks: Vec<LocalId>,
    pub outer: Option<usize>,
}

impl Nest {
    pub fn of(flow: &Flow) -> Nest {
        let mut nest = Nest::default();
        let predecessors = |block| flow.predecessors(block).iter().copied().filter(|&from| flow.is_reachable(from));
        // For each loop, the outermost one so far that holds it, or one on the way there.
        let mut holders = Vec::<usize>::new();
        for &header in flow.reachable.iter().rev() {
            let latches: Vec<LocalId> = predecessors(header).filter(|&from| flow.is_available(header, from)).collect();
            if latches.is_empty() {
                continue;
            }
            let (index, mut blocks, mut pending) = (nest.cycles.len(), vec![header], latches.clone());
            nest.innermost.insert(header, index);
            holders.push(index);
            while let Some(block) = pending.pop() {
                let Some(&(mut inner)) = nest.innermost.get(&block) else {
                    nest.innermost.insert(block, index);
                    blocks.push(block);
                    pending.extend(predecessors(block));
                    continue;
                };
                while inner != index {
                    let holder = std::mem::replace(&mut holders[inner], index);
                    if holder == inner {
                        nest.cycles[inner].outer = Some(index);
                        pending.extend(predecessors(nest.cycles[inner].header));
                    }
                    inner = holder;
                }
            }
            blocks.sort();
            nest.cycles.push(Cycle { header, latches, blocks, outer: None });
        }
        nest
    }

    /// The index of the innermost loop around a block.
    pub fn around(&self, block: LocalId) -> Option<usize> {
        self.innermost.get(&block).copied()
    }
}
