//! The state of a pairing of instructions.

use super::graph::Graph;
use crate::engine::map::BodyMap;
use crate::ir::{LocalId, Ref};
use crate::pair::{Pair, Side};
use crate::rules::Mobility;
use crate::syntax::Opcode;

/// Some instructions of each side.
pub type Lists = Pair<Vec<LocalId>>;

pub struct Pairer<'a> {
    pub graphs: Pair<&'a Graph<'a>>,
    pub map: &'a mut BodyMap,
    /// The instructions of each pair of blocks that has something unpaired on both sides.
    pub blocks: Vec<Lists>,
    /// Pairs whose operands and users have not been looked at yet.
    pub fresh: Vec<Pair<LocalId>>,
}

impl<'a> Pairer<'a> {
    pub fn new(graphs: Pair<&'a Graph<'a>>, map: &'a mut BodyMap) -> Self {
        let labels = graphs.left.blocks().iter().filter_map(|&block| map.locals.pair_of(Side::Left, block));
        let pieces =
            |side: Side, block| map.splits[side].pieces(block).map(move |piece| graphs[side].instructions_in(piece));
        let is_open =
            |side: Side, block| pieces(side, block).flatten().any(|&local| !map.locals.is_paired(side, local));
        let mut blocks = Vec::new();
        for labels in labels.filter(|labels| is_open(Side::Left, labels.left) && is_open(Side::Right, labels.right)) {
            let mut instructions = Lists::default();
            for side in Side::BOTH {
                pieces(side, labels[side]).for_each(|piece| instructions[side].extend_from_slice(piece));
            }
            blocks.push(instructions);
        }
        let is_variable =
            |pair: &Pair<LocalId>| matches!(graphs.left.outline.opcode(pair.left), Opcode::Argument | Opcode::Alloca);
        let fresh = map.locals.pairs().filter(is_variable).collect();
        Pairer { graphs, map, blocks, fresh }
    }

    pub fn is_paired(&self, side: Side, local: LocalId) -> bool {
        self.map.locals.is_paired(side, local)
    }

    /// The pair of blocks that an instruction is in.
    pub fn place(&self, side: Side, local: LocalId) -> Option<LocalId> {
        self.map.place(side, self.graphs[side].outline.block_of(local))
    }

    pub fn mobility(&self, side: Side, local: LocalId) -> Mobility {
        self.graphs[side].outline.mobility(local)
    }

    pub fn insert(&mut self, pair: Pair<LocalId>) {
        if self.map.locals.insert(pair) {
            self.fresh.push(pair);
        }
    }

    /// An operand's hash, if it is an item or is paired.
    pub fn known_operand(&self, side: Side, operand: Ref) -> Option<u64> {
        match operand {
            Ref::Item(item) => Some(self.graphs[side].keys.exact[item]),
            // For a value, `place` is simply its pair.
            Ref::Local(local) => self.map.place(side, local).map(|shared| u64::from(shared.raw()) + 1),
        }
    }

    /// A hash of an instruction and of all that is known so far about its operands.
    pub fn known(&self, side: Side, local: LocalId) -> u64 {
        let form = self.graphs[side].outline.form(local);
        form.map_or(0, |form| form.hash(|operand| self.known_operand(side, operand).unwrap_or(0)))
    }
}
