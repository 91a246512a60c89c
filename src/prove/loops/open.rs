//! A loop of the source's that is *open*: the source has come to it, and the target may still have loops for it.

use index_vec::IndexVec;

use super::alone::{first_turn, unroll};
use super::stretch::{self, Turn};
use crate::prove::analysis::LoopId;
use crate::prove::code::BlockId;
use crate::prove::encode::{Edges, Encoder, Observer, State, World};
use crate::prove::failure::Failure;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Term};

pub struct OpenLoop {
    pub cycle: LoopId,
    /// The loops of the target's that are yet to keep step with it.
    pub partners: Vec<LoopId>,
    /// The blocks that must wait for it.
    pub downstream: IndexVec<BlockId, bool>,
    /// One from where the source came to the loop, and one from each cut point since.
    pub chains: Vec<Chain>,
    /// The stores whose work was done before it.
    pub done_stores: Vec<(BlockId, usize)>,
}

/// Some turns of the source's, one after the other. Wherever it is at its header, a loop of the target's may take over.
pub struct Chain {
    /// At the header, before the first turn and after each.
    pub stops: Vec<State>,
    pub exits: Edges,
    /// The stop at which the target is the likeliest to take over.
    pub usual_stop: usize,
    /// How many more turns it may take if no loop does.
    pub spare_turns: usize,
    /// Whether a turn follows the last stop, after which the source cannot be at its header.
    has_ended: bool,
}

impl Chain {
    pub fn new(start: State, usual_stop: usize, spare_turns: usize) -> Chain {
        Chain { stops: vec![start], exits: Vec::new(), usual_stop, spare_turns, has_ended: false }
    }

    pub fn add(&mut self, Turn { again, exits }: Turn) {
        self.has_ended = again.is_none();
        self.stops.extend(again);
        self.exits.extend(exits);
    }

    /// Of the loops inside, these turns take only the first turn.
    pub fn extend<'t>(
        &mut self,
        encoder: &mut Encoder<'t>,
        observer: &mut dyn Observer<'t>,
        cycle: LoopId,
        turns: usize,
    ) -> Result<(), Failure> {
        for _ in 0..turns {
            if let Some(last) = self.stops.last().filter(|_| !self.has_ended) {
                self.add(stretch::run(encoder, observer, Some(cycle), last.clone(), &first_turn)?);
            }
        }
        Ok(())
    }

    /// Leaves out the paths on which a loop of the target's has taken over.
    pub fn give_up(&mut self, world: &World, taken: Term) {
        let states = self.stops.iter_mut().chain(self.exits.iter_mut().map(|(_, state)| state));
        states.for_each(|state| state.path = world.terms.and_not(state.path, taken));
    }

    /// The paths on which it would go on for longer are left out, so the target cannot follow them.
    fn into_exits<'t>(
        mut self,
        encoder: &mut Encoder<'t>,
        observer: &mut dyn Observer<'t>,
        cycle: LoopId,
    ) -> Result<Edges, Failure> {
        let (world, start) = (encoder.world, self.stops[0].path);
        let can_happen = |state: &State| {
            state.path != FALSE
                && !world.obligations.holds(Attempt { path: start, ..state.attempt(Depth::Quick) }, FALSE)
        };
        if let Some(last) = self.stops.pop().filter(|last| !self.has_ended && self.spare_turns > 0 && can_happen(last))
        {
            self.exits.extend(unroll(encoder, observer, cycle, last, self.spare_turns, &first_turn)?.exits);
        }
        Ok(self.exits)
    }
}

impl OpenLoop {
    /// `turn` is that of the stretch around it.
    pub fn close<'t>(
        self,
        encoder: &mut Encoder<'t>,
        observer: &mut dyn Observer<'t>,
        turn: crate::prove::terms::Time,
    ) -> Result<Edges, Failure> {
        let mut all = Vec::new();
        for chain in self.chains {
            all.extend(
                chain
                    .into_exits(encoder, observer, self.cycle)?
                    .into_iter()
                    .map(|(block, state)| (block, State { turn, ..state })),
            );
        }
        self.done_stores.iter().for_each(|store| _ = encoder.done_stores.remove(store));
        Ok(all)
    }
}
