//! Hashes of instructions that take in their operands.

use index_vec::{IndexVec, index_vec};

use crate::hash::{hash, hash_in_any_order, hash_in_order};
use crate::ir::{ItemId, LocalId, Ref};
use crate::rules::{Mobility, NormalBody, Outline};

pub type Hashes = IndexVec<LocalId, u64>;

/// A hash that bodies which are the same share, given a `key` that their items share.
pub fn fingerprint(body: &NormalBody, key: impl Fn(ItemId) -> u64) -> u64 {
    let outline = body.canonical();
    let mut arguments: Hashes = index_vec![0; outline.function().locals.len()];
    outline.function().arguments().for_each(|argument| arguments[argument] = hash(argument));
    let mut hashes = arguments.clone();
    for _ in 0..2 {
        hashes = deepen(&outline, &key, &hashes, &arguments);
        // A label stands for its block, so that the next round takes in where branches lead.
        for &block in outline.blocks() {
            let is_ordered = |local: &LocalId| outline.mobility(*local) == Mobility::Ordered;
            let ordered =
                hash_in_order(0, outline.instructions_in(block).filter(is_ordered).map(|local| hashes[local]));
            hashes[block] = hash_in_any_order(ordered, outline.instructions_in(block).map(|local| hashes[local]));
        }
    }
    hash_in_any_order(0, outline.blocks().iter().map(|&block| hashes[block]))
}

/// Hashes each instruction with the hashes of its `operands`, and mixes in each local's `own`.
pub fn deepen(outline: &Outline, key: impl Fn(ItemId) -> u64, operands: &Hashes, own: &Hashes) -> Hashes {
    let mut hashes = own.clone();
    for (local, form) in outline.instructions() {
        hashes[local] ^= form.hash(|operand| match operand {
            Ref::Local(local) => operands[local],
            Ref::Item(item) => key(item),
        });
    }
    hashes
}
