//! Finds pairs of blocks among the neighbours of a pair.

use super::pairer::{BlockPairer, Reason, Start, Tier};
use crate::ir::LocalId;
use crate::lists::{Few, unique_matches};
use crate::pair::{Pair, Side};

impl BlockPairer<'_> {
    pub(super) fn propose_neighbours(&mut self, pair: Pair<LocalId>) {
        let graphs = self.graphs;
        let edges = Pair::from_fn(|side| graphs[side].edges(self.map.splits[side].last_piece(pair[side])));
        let same_role = unique_matches(edges, |_, (role, _)| role);
        for targets in same_role {
            let targets = targets.map(|(_, target)| target);
            self.propose_on_edge(targets);
            self.propose_beyond_detours(targets);
            if self.start == Start::AlongEdges {
                self.propose_by_shape(targets);
            }
        }
        self.propose_among(edges.map(|edges| edges.iter().map(|&(_, target)| target).collect()), Reason::Successors);
        self.propose_among(Pair::from_fn(|side| graphs[side].predecessors(pair[side]).collect()), Reason::Predecessors);
    }

    fn propose_on_edge(&mut self, pair: Pair<LocalId>) {
        match (self.map.is_free(Side::Left, pair.left), self.map.is_free(Side::Right, pair.right)) {
            (true, true) => self.propose(pair, Reason::SameEdge),
            (false, false) => {}
            _ => self.rivals.push(pair),
        }
    }

    /// A new block on an edge must not hide the block that the edge used to lead to.
    fn propose_beyond_detours(&mut self, targets: Pair<LocalId>) {
        if self.signature(Side::Left, targets.left) == self.signature(Side::Right, targets.right) {
            return;
        }
        for side in Side::BOTH {
            if let Some(beyond) = self.graphs[side].only_successor(targets[side])
                && self.map.is_free(side, beyond)
                && self.map.is_free(side.other(), targets[side.other()])
                && self.is_detour(targets, Pair::oriented(side, beyond, targets[side.other()]))
            {
                self.propose(Pair::oriented(side, beyond, targets[side.other()]), Reason::Successors);
            }
        }
    }

    /// Proposes the ends of an edge if as many edges meet there, looking past a new block that only forwards.
    fn propose_by_shape(&mut self, targets: Pair<LocalId>) {
        let degrees = |pair: Pair<LocalId>| Pair::from_fn(|side| self.graphs[side].degrees(pair[side]));
        let forwarded = Pair::from_fn(|side| self.graphs[side].forwards_to(targets[side]));
        let beyond = |side: Side| {
            let pair = Pair::oriented(side, forwarded[side]?, targets[side.other()]);
            let exits_agree = degrees(pair).map(|(_, exits)| exits).agrees();
            (degrees(pair).agrees() || (exits_agree && forwarded[side.other()].is_none())).then_some(pair)
        };
        if degrees(targets).agrees() {
            self.propose(targets, Reason::SameShape);
        } else if let Some(pair) = Side::BOTH.into_iter().find_map(beyond) {
            self.propose(pair, Reason::SameShape);
        }
    }

    /// Whether the block beyond is the better match. A small block scores well with little in common.
    fn is_detour(&self, direct: Pair<LocalId>, beyond: Pair<LocalId>) -> bool {
        let features = |pair: Pair<LocalId>| Pair::from_fn(|side| self.profiles[side].features(pair[side]));
        let common = |pair| features(pair).left.common(features(pair).right);
        common(beyond) > common(direct) || Pair::from_fn(|side| self.signature(side, beyond[side])).agrees()
    }

    /// If only one predecessor of a phi's block is unpaired on each side, pairing the two keeps the phi unmarked.
    pub(super) fn pair_last_predecessors(&mut self) {
        let graph = self.graphs.left;
        for &block in graph.blocks().iter().filter(|&&block| graph.starts_with_phi(block)) {
            let Some(pair) = self.map.locals.pair_of(Side::Left, block) else { continue };
            let free = Pair::from_fn(|side| {
                self.graphs[side]
                    .predecessors(pair[side])
                    .filter(|&from| self.map.is_free(side, from))
                    .collect::<Few<_>>()
            });
            if let (&[left], &[right]) = (&free.left[..], &free.right[..]) {
                self.accept(Pair::new(left, right));
                self.grow(Tier::Unlike);
            }
        }
    }
}
