//! Where a run may go on for ever without doing anything.
//!
//! `mustprogress` rules that out for a function, and `llvm.loop.mustprogress` for a loop with the loops inside it,
//! but neither for a callee. Each other edge that closes a cycle gets an [`Action::MaySpin`]. As an instruction, that
//! stays on its paths however the loops are reshaped.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::prove::analysis::Graph;
use crate::prove::code::{Action, Block, BlockId, Code, ENTRY, Exit, Instruction, Promises};

/// `marked` are the blocks whose branches have `llvm.loop.mustprogress`.
pub fn mark(code: &mut Code, marked: &FxHashSet<BlockId>) {
    if code.attributes.all_promises().contains(Promises::MUSTPROGRESS) {
        return;
    }
    let graph = Graph::new(code);
    let mut edges_back: Vec<(BlockId, BlockId)> = Vec::new();
    for &header in &graph.order {
        let latches =
            graph.predecessors[header].iter().filter(|&&from| graph.positions[from] >= graph.positions[header]);
        edges_back.extend(latches.map(|&latch| (latch, header)));
    }
    // The header of the outermost marked loop that each block is in.
    let mut headers: IndexVec<BlockId, Option<BlockId>> = index_vec![None; code.blocks.len()];
    let mut unmarked = Vec::new();
    for (latch, header) in edges_back {
        match marked.contains(&latch).then(|| natural_loop(&graph, latch, header)).flatten() {
            Some(blocks) => blocks.into_iter().for_each(|block| _ = headers[block].get_or_insert(header)),
            None => unmarked.push((latch, header)),
        }
    }
    for (latch, header) in unmarked {
        let is_inside_marked =
            headers[header].is_some_and(|outer| outer != header) && headers[latch] == headers[header];
        if !is_inside_marked {
            let place = code.blocks[latch].place;
            let instructions = vec![Instruction { action: Action::MaySpin, place }];
            let edge = code.blocks.push(Block { instructions, exit: Exit::Jump(header), place });
            code.blocks[latch].exit.redirect(|next| if next == header { edge } else { next });
        }
    }
}

/// The blocks from a header to a latch. `None` if the latch can be reached without the header, so that they are no loop.
fn natural_loop(graph: &Graph, latch: BlockId, header: BlockId) -> Option<FxHashSet<BlockId>> {
    let (mut blocks, mut pending) = (FxHashSet::from_iter([header]), vec![latch]);
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(&graph.predecessors[block]);
        }
    }
    (!blocks.contains(&ENTRY)).then_some(blocks)
}
