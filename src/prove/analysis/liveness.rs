//! Which variables each block needs from those before it.

use index_vec::{IndexVec, index_vec};

use super::Graph;
use crate::prove::code::{BlockId, Code, Operand, Variable};

/// By block, in order.
pub struct Liveness(pub IndexVec<BlockId, Vec<Variable>>);

impl Liveness {
    /// Each use is followed upward to the assignments. `None` if that takes more than so many steps.
    pub fn new(code: &Code, graph: &Graph, mut most_steps: u64) -> Option<Liveness> {
        let mut assigned: IndexVec<Variable, Vec<BlockId>> = index_vec![Vec::new(); code.variables.len()];
        let mut needed = assigned.clone();
        for &id in &graph.order {
            let block = &code.blocks[id];
            let of_instructions = block.instructions.iter().map(|each| (each.action.uses(), each.action.results()));
            let of_exit = (block.exit.operands().iter().filter_map(Operand::variable).collect(), Default::default());
            for (uses, results) in of_instructions.chain([of_exit]) {
                uses.into_iter()
                    .filter(|&used| assigned[used].last() != Some(&id))
                    .for_each(|used| needed[used].push(id));
                results.into_iter().for_each(|result| assigned[result].push(id));
            }
        }
        let mut live: IndexVec<BlockId, Vec<Variable>> = index_vec![Vec::new(); code.blocks.len()];
        let mut assigns: IndexVec<BlockId, Option<Variable>> = index_vec![None; code.blocks.len()];
        for (variable, mut pending) in needed.into_iter_enumerated() {
            assigned[variable].iter().for_each(|&block| assigns[block] = Some(variable));
            while let Some(block) = pending.pop() {
                if live[block].last() != Some(&variable) {
                    most_steps = most_steps.checked_sub(1)?;
                    live[block].push(variable);
                    pending
                        .extend(graph.predecessors[block].iter().filter(|&&before| assigns[before] != Some(variable)));
                }
            }
        }
        Some(Liveness(live))
    }
}
