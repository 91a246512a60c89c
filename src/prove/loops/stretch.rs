//! A stretch of a run in which no edge back is taken: the whole function, or one turn of a loop.

use std::collections::BTreeMap;

use crate::prove::analysis::{Graph, LoopId};
use crate::prove::code::{BlockId, ENTRY};
use crate::prove::encode::{Edges, Encoder, Observer, State, World};
use crate::prove::failure::Failure;
use crate::prove::terms::FALSE;

pub struct Stretch<'t> {
    graph: &'t Graph,
    /// `None` for the whole function.
    pub cycle: Option<LoopId>,
    /// By the position of a block, the states in which control has come to it.
    pending: BTreeMap<usize, Vec<State>>,
    again: Vec<State>,
    exits: Edges,
}

/// How a turn ends.
pub struct Turn {
    /// At the header again.
    pub again: Option<State>,
    pub exits: Edges,
}

impl<'t> Stretch<'t> {
    pub fn new(graph: &'t Graph, cycle: Option<LoopId>, state: State) -> Self {
        let first = cycle.map_or(ENTRY, |cycle| graph.loops[cycle].header);
        Stretch {
            graph,
            cycle,
            pending: BTreeMap::from_iter((state.path != FALSE).then(|| (graph.positions[first], vec![state]))),
            again: Vec::new(),
            exits: Vec::new(),
        }
    }

    pub fn send(&mut self, edges: Edges) {
        for (next, state) in edges.into_iter().filter(|(_, state)| state.path != FALSE) {
            if self.cycle.is_some_and(|cycle| self.graph.loops[cycle].header == next) {
                self.again.push(state);
            } else if self.graph.contains(self.cycle, next) {
                self.pending.entry(self.graph.positions[next]).or_default().push(state);
            } else {
                self.exits.push((next, state));
            }
        }
    }

    /// The first block that control has come to and that is ready, with its state.
    pub fn next(&mut self, world: &World, is_ready: impl Fn(BlockId) -> bool) -> Option<(BlockId, State)> {
        let position = self.pending.keys().copied().find(|&position| is_ready(self.graph.order[position]))?;
        Some((self.graph.order[position], State::merged(world, self.pending.remove(&position)?)?))
    }

    /// The loop inside the stretch that a block heads.
    pub fn inner_loop_at(&self, block: BlockId) -> Option<LoopId> {
        self.graph.loop_headed_by(block).filter(|&inner| Some(inner) != self.cycle)
    }

    /// The states so far that are at the header again.
    pub fn going_round(&self) -> Vec<State> {
        self.again.clone()
    }

    pub fn end(self, world: &World) -> Turn {
        Turn { again: State::merged(world, self.again), exits: self.exits }
    }
}

/// What runs the loops inside a stretch, and gives their exits.
pub type InnerLoops<'a, 't> =
    &'a dyn Fn(&mut Encoder<'t>, &mut dyn Observer<'t>, LoopId, State) -> Result<Edges, Failure>;

/// Runs a stretch of one function with no regard for the other's loops.
pub fn run<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    cycle: Option<LoopId>,
    state: State,
    inner_loops: InnerLoops<'_, 't>,
) -> Result<Turn, Failure> {
    let mut stretch = Stretch::new(&encoder.function.graph, cycle, state);
    while let Some((block, state)) = stretch.next(encoder.world, |_| true) {
        let edges = match stretch.inner_loop_at(block) {
            Some(inner) => inner_loops(encoder, observer, inner, state)?,
            None => encoder.run(observer, block, state)?,
        };
        stretch.send(edges);
    }
    Ok(stretch.end(encoder.world))
}
