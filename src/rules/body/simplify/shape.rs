//! Which blocks a simplified body has, and what stands in them.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::ir::LocalId;
use crate::rules::body::code::{Arrangement, Code};

/// What became of the printed blocks.
#[derive(Default)]
pub struct Shape {
    /// The blocks that were joined to the end of each block, in order.
    pub joined: FxHashMap<LocalId, Vec<LocalId>>,
    /// The reverse of that.
    pub heads: FxHashMap<LocalId, LocalId>,
    /// For a block that only branches on, the last printed edge on the way to one that does more.
    pub forwards: FxHashMap<LocalId, PrintedEdge>,
}

#[derive(Clone, Copy)]
pub struct PrintedEdge {
    pub from: LocalId,
    pub to: LocalId,
}

impl Shape {
    pub fn remains(&self, block: LocalId) -> bool {
        !self.heads.contains_key(&block) && !self.forwards.contains_key(&block)
    }

    /// A block, and those that were joined to it.
    pub fn pieces(&self, head: LocalId) -> impl Iterator<Item = LocalId> {
        std::iter::once(head).chain(self.joined.get(&head).into_iter().flatten().copied())
    }

    pub fn last_piece(&self, head: LocalId) -> LocalId {
        self.joined.get(&head).and_then(|pieces| pieces.last().copied()).unwrap_or(head)
    }

    /// Lays out what is left. The floating instructions are listed at the end of the entry block.
    pub fn arrange(self, draft: Draft) -> Code {
        let Draft { function, mut code, mut floating, .. } = draft;
        floating.retain(|&local| code.form_ids[local].is_some());
        let mut is_floating: IndexVec<LocalId, bool> = index_vec![false; function.locals.len()];
        floating.iter().for_each(|&local| is_floating[local] = true);

        let blocks: Vec<LocalId> = function.blocks.iter().copied().filter(|&block| self.remains(block)).collect();
        let mut block_of: IndexVec<LocalId, LocalId> = function.locals.iter().map(|local| local.block).collect();
        let (mut order, mut positions) = (Vec::from_iter(function.arguments()), FxHashMap::default());
        for &block in &blocks {
            let label = order.len();
            positions.insert(block, label);
            order.push(block);
            for piece in self.pieces(block) {
                block_of[piece] = block;
                order.extend(
                    function.instructions_in(piece).filter(|&it| code.form_ids[it].is_some() && !is_floating[it]),
                );
            }
            let terminator = order.len() - 1;
            order.splice(terminator..terminator, floating.drain(..));
            order[label..].iter().for_each(|&local| block_of[local] = block);
        }
        code.forms.shrink_to_fit();
        Code { arrangement: Some(Arrangement { blocks, order, positions, block_of, joined: self.joined }), ..code }
    }
}
