//! Recognises a block that the other side has in several pieces, perhaps with new code between.

use crate::engine::map::BodyMap;
use crate::engine::pairing::body::graph::Graph;
use crate::ir::LocalId;
use crate::lists::{Features, unique_matches};
use crate::pair::{Pair, Side};

/// Adds unpaired blocks below a paired one to it, if they hold the rest of its partner.
pub fn extend_downward(graphs: Pair<&Graph>, map: &mut BodyMap, pair: Pair<LocalId>) -> bool {
    Side::BOTH.into_iter().any(|side| {
        let last = map.splits[side].last_piece(pair[side]);
        if !graphs[side].successors(last).any(|block| map.is_free(side, block)) {
            return false;
        }
        let below = Below::explore(graphs[side], last, |block| map.is_free(side, block));
        if below.blocks.len() == 1 {
            return false;
        }
        let whole = Whole::new(graphs, map, side.other(), pair[side.other()]);
        let pieces: Vec<LocalId> = map.splits[side].pieces(pair[side]).collect();
        let worth = |more: &[LocalId]| {
            whole.shared_instructions(pieces.iter().chain(more))
                + whole.shared_edges(more.last().copied().unwrap_or(last))
        };
        let as_it_is = worth(&[]);
        // A few instructions turn up in any large block, so content counts only if it is much of it.
        let is_convincing = |run: &Vec<LocalId>| {
            let added = features(graphs[side], run.iter().copied()).count();
            run.last().is_some_and(|&end| whole.shared_edges(end) > whole.shared_edges(last) + 1)
                || 2 * worth(run) >= 2 * as_it_is + added
        };
        let runs = below.blocks[1..].iter().filter_map(|&end| below.dominators_of(end)).filter(is_convincing);
        let best = runs.map(|run| (worth(&run), run)).min_by_key(|(worth, run)| (std::cmp::Reverse(*worth), run.len()));
        let Some((_, run)) = best.filter(|&(worth, _)| worth > as_it_is) else { return false };
        run.into_iter().for_each(|piece| map.splits[side].append(pair[side], piece));
        true
    })
}

/// An edge that led to a block now leads to a new one, and only from there to that block's partner. This makes the
/// new block the first piece, if it holds the old one's first instructions or has all of its predecessors.
pub fn extend_upward(graphs: Pair<&Graph>, map: &mut BodyMap, rivals: Pair<LocalId>) -> Option<Pair<LocalId>> {
    let (whole_side, lower) = Pair::from_fn(|side| map.locals.partner(side, rivals[side])).only()?;
    let side = whole_side.other();
    let (graph, upper) = (graphs[side], rivals[side]);
    if !map.is_free(side, upper) || lower == graph.blocks()[0] {
        return None;
    }
    let run = Below::explore(graph, upper, |block| block == lower || map.is_free(side, block)).dominators_of(lower)?;

    let whole = Whole::new(graphs, map, whole_side, rivals[whole_side]);
    let pieces: Vec<LocalId> = map.splits[side].pieces(lower).collect();
    let added = std::iter::once(&upper).chain(&run[..run.len() - 1]);
    let only_falls_through = graph.has_only_terminator(upper) && graph.predecessors(lower).eq([upper]);
    if !only_falls_through
        && !whole.has_prefix(upper, lower)
        && whole.shared_instructions(added.chain(&pieces)) <= whole.shared_instructions(pieces.iter())
    {
        return None;
    }
    map.locals.remove(side, lower);
    map.locals.insert(rivals);
    run.into_iter().for_each(|piece| map.splits[side].append(upper, piece));
    Some(rivals)
}

/// The block that may be in pieces on the other side.
struct Whole<'a> {
    side: Side,
    other_graph: &'a Graph<'a>,
    graph: &'a Graph<'a>,
    map: &'a BodyMap,
    instructions: Features,
    first_piece: LocalId,
    last_piece: LocalId,
}

impl<'a> Whole<'a> {
    fn new(graphs: Pair<&'a Graph>, map: &'a BodyMap, side: Side, block: LocalId) -> Self {
        let (graph, splits) = (graphs[side], &map.splits[side]);
        let instructions = features(graph, splits.pieces(block));
        Whole {
            side,
            graph,
            other_graph: graphs[side.other()],
            map,
            instructions,
            first_piece: block,
            last_piece: splits.last_piece(block),
        }
    }

    fn shared_instructions<'p>(&self, pieces: impl Iterator<Item = &'p LocalId>) -> usize {
        self.instructions.common(&features(self.other_graph, pieces.copied()))
    }

    /// Whether all its edges now enter new code that leads on to `lower`, as when a call is inlined.
    fn has_prefix(&self, upper: LocalId, lower: LocalId) -> bool {
        let graph = self.other_graph;
        let ways_in = graph.predecessors(upper).count();
        let stays_in_new_code = |next| next == lower || self.map.is_free(self.side.other(), next);
        // One block on one edge reads better as just that.
        let is_on_one_edge = ways_in == 1 && graph.only_successor(upper) == Some(lower);
        ways_in == self.graph.predecessors(self.first_piece).count()
            && graph.successors(upper).all(stays_in_new_code)
            && !is_on_one_edge
    }

    /// How well a piece's terminator could stand for the whole's.
    fn shared_edges(&self, piece: LocalId) -> usize {
        let edges = Pair::new(self.graph.edges(self.last_piece), self.other_graph.edges(piece));
        let same_role = unique_matches(edges, |_, (role, _)| role);
        let agreeing = same_role
            .iter()
            .filter(|edge| self.map.locals.partner(self.side, edge.left.1) == Some(edge.right.1))
            .count();
        let (ours, theirs) = (self.graph.terminator(self.last_piece), self.other_graph.terminator(piece));
        let same_terminator = self.graph.near[ours] == self.other_graph.near[theirs];
        // The way out of the function is an edge too.
        let same_exit = edges.left.is_empty() && self.graph.keyword[ours] == self.other_graph.keyword[theirs];
        2 * (agreeing + usize::from(same_exit)) + usize::from(same_terminator)
    }
}

/// Two for each instruction but the terminators.
fn features(graph: &Graph, pieces: impl Iterator<Item = LocalId>) -> Features {
    pieces
        .flat_map(|piece| graph.before_terminator(piece))
        .flat_map(|local| [graph.gist[local], graph.near[local]])
        .collect()
}

/// A few of the blocks that can be reached from one, and which of them dominate which.
struct Below {
    /// The start comes first.
    blocks: Vec<LocalId>,
    /// A bit set for each block. It lacks the start if there is a way in from elsewhere.
    dominators: Vec<u32>,
}

impl Below {
    fn explore(graph: &Graph, start: LocalId, may_enter: impl Fn(LocalId) -> bool) -> Below {
        let (mut blocks, mut next) = (vec![start], 0);
        while let Some(&block) = blocks.get(next) {
            next += 1;
            for successor in graph.successors(block).take(u32::BITS as usize) {
                let can_continue = || may_enter(successor) && !graph.is_pad(successor);
                if blocks.len() < u32::BITS as usize && can_continue() && !blocks.contains(&successor) {
                    blocks.push(successor);
                }
            }
        }
        let mut dominators = vec![u32::MAX; blocks.len()];
        dominators[0] = 1;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 1..blocks.len() {
                let of = |block| blocks.iter().position(|&known| known == block).map(|position| dominators[position]);
                let on_all_paths =
                    graph.predecessors(blocks[index]).try_fold(u32::MAX, |all, previous| Some(all & of(previous)?));
                let updated = on_all_paths.unwrap_or(0) | 1 << index;
                changed |= std::mem::replace(&mut dominators[index], updated) != updated;
            }
        }
        Below { blocks, dominators }
    }

    /// The blocks after the start that are on every path to `end`, in order, and `end` itself.
    fn dominators_of(&self, end: LocalId) -> Option<Vec<LocalId>> {
        let set = self.dominators[self.blocks.iter().position(|&block| block == end)?];
        // The search was breadth first, so a dominator comes before what it dominates.
        (set & 1 != 0).then(|| {
            (1..self.blocks.len()).filter(|index| set >> index & 1 != 0).map(|index| self.blocks[index]).collect()
        })
    }
}
