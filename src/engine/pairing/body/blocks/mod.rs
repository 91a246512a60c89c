//! Pairs blocks, the surest first: from the entry and from unique content, along the edges.

mod by_content;
mod by_edges;
mod pairer;
mod profiles;
mod splits;

use super::graph::Graph;
use crate::engine::map::BodyMap;
use crate::pair::Pair;
use by_content::{Reachable, UniqueBlocks, unique_blocks};
pub use pairer::Start;
use pairer::{BlockPairer, Tier};
use profiles::Profiles;

/// What is known of two bodies' blocks, however they come to be paired.
pub struct Blocks<'a> {
    graphs: Pair<&'a Graph<'a>>,
    profiles: Pair<Profiles<'a>>,
    unique: UniqueBlocks,
    reachable: Reachable,
}

impl<'a> Blocks<'a> {
    pub fn of(graphs: Pair<&'a Graph<'a>>) -> Self {
        let profiles = Pair::in_parallel(|side| Profiles::of(graphs[side]));
        let unique = unique_blocks(graphs, profiles.as_ref());
        Blocks { graphs, profiles, unique, reachable: graphs.map(Graph::reachable_blocks) }
    }

    /// `given`, with the blocks added.
    pub fn pair(&self, given: &BodyMap, start: Start) -> BodyMap {
        let mut pairer = BlockPairer::new(self.graphs, self.profiles.as_ref(), given.clone(), start);
        pairer.accept(self.graphs.map(|graph| graph.blocks()[0]));
        if start != Start::FromUniqueBlocks {
            pairer.grow(Tier::AlikeSuccessors);
        }
        pairer.anchor_by_signature(&self.unique);
        pairer.grow(Tier::Equal);
        pairer.anchor_by_instruction();
        pairer.grow(Tier::Unlike);
        pairer.pair_leftovers(&self.reachable);
        pairer.pair_dead_blocks(&self.reachable);
        pairer.pair_last_predecessors();
        pairer.map
    }
}
