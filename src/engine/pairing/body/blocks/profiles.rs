//! What a block looks like, alone and among its neighbours.

use std::cell::OnceCell;

use index_vec::{IndexVec, index_vec};

use crate::engine::pairing::body::adjacency::Adjacency;
use crate::engine::pairing::body::graph::Graph;
use crate::engine::pairing::fingerprint::Hashes;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::{LocalId, Ref};
use crate::lists::Features;
use crate::syntax::Opcode;

/// How many features each instruction has.
pub const FEATURES: usize = 5;

/// The features of a block are those of its instructions, and the values that it gives to phis.
pub struct Profiles<'a> {
    graph: &'a Graph<'a>,
    /// By label, a hash of all features.
    pub signatures: Hashes,
    /// By the label of the block that gives them.
    phi_values: Adjacency<u64>,
    /// By label, and on demand, since most blocks pair by their signatures.
    features: IndexVec<LocalId, OnceCell<Box<Features>>>,
}

impl<'a> Profiles<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let (locals, phi_values) = (graph.exact.len(), phi_values(graph));
        let mut signatures: Hashes = index_vec![0; locals];
        for &block in graph.blocks() {
            signatures[block] = hash_in_any_order(0, features_of(graph, &phi_values, block));
        }
        Profiles { graph, signatures, phi_values, features: index_vec![OnceCell::new(); locals] }
    }

    pub fn features(&self, block: LocalId) -> &Features {
        self.features[block].get_or_init(|| Box::new(features_of(self.graph, &self.phi_values, block).collect()))
    }

    pub fn count_features(&self, block: LocalId) -> usize {
        FEATURES * self.graph.instructions_in(block).len() + self.phi_values.of(block).len()
    }

    /// A hash of each block with all that is within 0, 1 and 2 edges of it.
    pub fn neighbourhoods(&self) -> [Hashes; 3] {
        let graph = self.graph;
        let widen = |inner: &Hashes| {
            let mut wider = inner.clone();
            for &block in graph.blocks() {
                let onward = hash_in_any_order(inner[block], graph.successors(block).map(|next| inner[next]));
                wider[block] = hash_in_any_order(hash(onward), graph.predecessors(block).map(|from| inner[from]));
            }
            wider
        };
        let near = widen(&self.signatures);
        let far = widen(&near);
        [self.signatures.clone(), near, far]
    }
}

fn features_of(graph: &Graph, phi_values: &Adjacency<u64>, block: LocalId) -> impl Iterator<Item = u64> {
    let own = graph.instructions_in(block).iter().flat_map(|&local| -> [u64; FEATURES] {
        [graph.keyword[local], graph.gist[local], graph.exact[local], graph.near[local], graph.far[local]]
    });
    own.chain(phi_values.of(block).iter().copied())
}

fn phi_values(graph: &Graph) -> Adjacency<u64> {
    let key = |operand| match operand {
        Ref::Local(local) => graph.near[local],
        Ref::Item(item) => graph.keys.exact[item],
    };
    let phis = graph.outline.locals().filter(|&local| graph.outline.opcode(local) == Opcode::Phi);
    let entries = phis.filter_map(|phi| graph.outline.form(phi)).flat_map(|form| form.entries());
    let values: Vec<_> = entries.filter_map(|entry| Some((entry.operands.last()?.local()?, entry.hash(key)))).collect();
    Adjacency::new(graph.exact.len(), &values)
}
