//! What a block looks like, alone and among its neighbours.

use rustc_hash::FxHashMap;

use crate::engine::pairing::body::graph::Graph;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::LocalId;
use crate::lists::Features;
use crate::syntax::Opcode;

pub struct Profile {
    /// Of its instructions, and of the values that it gives to phis.
    pub features: Features,
    pub signature: u64,
    /// How many blocks lead to it, and how many edges leave it without unwinding.
    pub degrees: (usize, usize),
}

/// How many features each instruction has.
pub const FEATURES: usize = 5;

pub fn profiles(graph: &Graph) -> FxHashMap<LocalId, Profile> {
    let mut features: FxHashMap<LocalId, Vec<u64>> = graph.blocks().iter().map(|&block| (block, Vec::new())).collect();
    for (local, form) in graph.outline.instructions() {
        let own: [u64; FEATURES] =
            [graph.keyword[local], graph.gist[local], graph.exact[local], graph.near[local], graph.far[local]];
        features.entry(graph.outline.block_of(local)).or_default().extend(own);
        for entry in form.entries().filter(|_| graph.outline.opcode(local) == Opcode::Phi) {
            let value = entry.hash(|operand| {
                operand
                    .local()
                    .map_or_else(|| operand.item().map_or(0, |item| graph.keys.exact[item]), |local| graph.near[local])
            });
            let from = entry.operands.last().and_then(|label| label.local());
            if let Some(features) = from.and_then(|from| features.get_mut(&from)) {
                features.push(value);
            }
        }
    }
    let profile = |block, features: Vec<u64>| Profile {
        degrees: (
            graph.predecessors(block).count(),
            graph.successors(block).filter(|&next| !graph.is_pad(next)).count(),
        ),
        signature: hash_in_any_order(0, features.iter().copied()),
        features: features.into_iter().collect(),
    };
    features.into_iter().map(|(block, features)| (block, profile(block, features))).collect()
}

/// A hash of each block with all that is within 0, 1 and 2 edges of it.
pub fn neighbourhoods(graph: &Graph, profiles: &FxHashMap<LocalId, Profile>) -> Vec<FxHashMap<LocalId, u64>> {
    let widen = |inner: &FxHashMap<LocalId, u64>| {
        let with_neighbours = |&block: &LocalId| {
            let onward = hash_in_any_order(inner[&block], graph.successors(block).map(|next| inner[&next]));
            (block, hash_in_any_order(hash(onward), graph.predecessors(block).map(|previous| inner[&previous])))
        };
        graph.blocks().iter().map(with_neighbours).collect()
    };
    let alone = profiles.iter().map(|(&block, profile)| (block, profile.signature)).collect();
    let near = widen(&alone);
    let far = widen(&near);
    vec![alone, near, far]
}
