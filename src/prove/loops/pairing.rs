//! Which loop of the source's each of the target's stems from, and where the two are best cut. These are guesses by
//! their looks, and a wrong one only makes a proof fail.

use std::mem::discriminant;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::hash::hash;
use crate::lists::{Features, common_subsequence};
use crate::pair::{Pair, Side};
use crate::prove::analysis::{Graph, LoopId};
use crate::prove::code::{Action, BlockId, Code, Operation};
use crate::prove::reshape::{cut_after_merged_loads, cut_at};

/// By the target's loop.
#[derive(Clone)]
pub struct Partners(pub IndexVec<LoopId, Option<LoopId>>);

/// The source is on the left.
type Sides<'a> = Pair<(&'a Code, &'a Graph)>;

/// By their headers, the loops that are better unrolled. One gets a partner only if that would be left without.
pub type ShortLoops = Pair<FxHashSet<BlockId>>;

const EXIT: u64 = 0;

/// What an instruction looks like. Those that passes add and drop freely have no looks.
fn token(action: &Action) -> Option<u64> {
    Some(match action {
        Action::Compute { operation, .. }
            if operation.passes_on() || matches!(operation, Operation::Resize(..) | Operation::Freeze) =>
        {
            return None;
        }
        Action::MaySpin => return None,
        Action::Compute { operation, .. } => hash(discriminant(operation)),
        Action::Call(call) => hash((call.symbol().map(|symbol| symbol.class), call.arguments.len())),
        other => hash((discriminant(other), 1)),
    })
}

fn tokens(code: &Code, graph: &Graph, cycle: LoopId, blocks: impl Iterator<Item = BlockId>) -> Vec<u64> {
    let of_block = |block: BlockId| {
        let of_instructions =
            code.blocks[block].instructions.iter().filter_map(|instruction| token(&instruction.action));
        of_instructions.chain(graph.exits_at(code, cycle, block).then_some(EXIT))
    };
    blocks.flat_map(of_block).collect()
}

impl Partners {
    pub fn new(sides: Sides, short: &ShortLoops) -> Partners {
        let looks = sides.map(|(code, graph)| {
            let of_loop =
                |cycle| Features::from_iter(tokens(code, graph, cycle, graph.loops[cycle].blocks.iter().copied()));
            graph.loops.indices().map(of_loop).collect::<IndexVec<LoopId, _>>()
        });
        let mut partners = Partners(index_vec![None; looks.right.len()]);
        partners.pair_children(sides.map(|(_, graph)| graph), looks.as_ref(), short, Pair::new(None, None));
        partners
    }

    fn pair_children(
        &mut self,
        graphs: Pair<&Graph>,
        looks: Pair<&IndexVec<LoopId, Features>>,
        short: &ShortLoops,
        parents: Pair<Option<LoopId>>,
    ) {
        /// Loops keep their order, more or less, so only those this near in it are compared.
        const REACH: usize = 32;
        let children = Pair::from_fn(|side| {
            graphs[side]
                .loops
                .indices()
                .filter(|&cycle| graphs[side].loops[cycle].parent == parents[side])
                .collect::<Vec<_>>()
        });
        // First by the kinds of instruction, which unrolling keeps, and then by their numbers.
        let likeness = |source: usize, target: usize| {
            let (one, other) = (&looks.left[children.left[source]], &looks.right[children.right[target]]);
            let share =
                |one: &Features, other: &Features| 200 * one.common(other) / (one.count() + other.count()).max(1);
            let kinds = [one, other].map(|all| Features::from_iter(all.distinct()));
            2 * share(&kinds[0], &kinds[1]) + share(one, other)
        };
        let near = |target: usize| target.saturating_sub(REACH)..(target + REACH).min(children.left.len());
        let mut all: Vec<(usize, usize)> =
            (0..children.right.len()).flat_map(|target| near(target).map(move |source| (source, target))).collect();
        let is_short =
            |side: Side, index: usize| short[side].contains(&graphs[side].loops[children[side][index]].header);
        all.retain(|&(source, target)| !(is_short(Side::Left, source) && is_short(Side::Right, target)));
        all.sort_by_cached_key(|&(source, target)| {
            let is_either_short = is_short(Side::Left, source) || is_short(Side::Right, target);
            (is_either_short, std::cmp::Reverse(likeness(source, target)), source.abs_diff(target))
        });
        let (mut sources, mut is_taken) = (vec![None; children.right.len()], vec![false; children.left.len()]);
        for &(source, target) in &all {
            if sources[target].is_none() && !std::mem::replace(&mut is_taken[source], true) {
                sources[target] = Some(source);
            }
        }
        // One that is left over goes with its neighbour's, as a vector loop does with the scalar one after it.
        let first = sources.clone();
        for target in (0..sources.len()).filter(|&target| first[target].is_none() && !is_short(Side::Right, target)) {
            let paired = first.iter().enumerate().filter_map(|(other, source)| Some((other, (*source)?)));
            let neighbours =
                [paired.clone().rfind(|&(other, _)| other < target), paired.clone().find(|&(other, _)| other > target)];
            let best = neighbours.into_iter().flatten().max_by_key(|&(other, source)| {
                (likeness(source, target), std::cmp::Reverse(other.abs_diff(target)), other)
            });
            sources[target] = best.map(|(_, source)| source);
        }
        for (&target, source) in children.right.iter().zip(sources) {
            self.0[target] = source.map(|source| children.left[source]);
            if self.0[target].is_some() {
                self.pair_children(graphs, looks, short, Pair::new(self.0[target], Some(target)));
            }
        }
    }

    /// The loops directly inside one of the target's that stem from a loop of the source's.
    pub fn of(&self, graph: &Graph, parent: Option<LoopId>, source: LoopId) -> Vec<LoopId> {
        self.0
            .indices()
            .filter(|&target| self.0[target] == Some(source) && graph.loops[target].parent == parent)
            .collect()
    }

    /// Whether each loop has just one on the other side, or else is short.
    pub fn are_one_to_one(&self, graphs: Pair<&Graph>, short: &ShortLoops) -> bool {
        let mut partners: Pair<IndexVec<LoopId, usize>> = graphs.map(|graph| index_vec![0; graph.loops.len()]);
        for (target, source) in self.0.iter_enumerated().filter_map(|(target, source)| Some((target, (*source)?))) {
            partners.left[source] += 1;
            partners.right[target] += 1;
        }
        Side::BOTH.into_iter().all(|side| {
            graphs[side]
                .loops
                .iter()
                .zip(&partners[side])
                .all(|(cycle, &count)| count == 1 || (count == 0 && short[side].contains(&cycle.header)))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cutting {
    /// A loop is rotated if that makes it more like its partner.
    Alike,
    /// Also, a loop is merged with one that starts right inside it, if the other side has only one.
    Flattened,
    AsWritten,
}

/// Moves the headers of loops. It says whether it moved any. The source is on the left.
pub fn align_cuts(codes: &mut Pair<Code>, cutting: Cutting, short: &ShortLoops) -> bool {
    const MOST_MERGES: usize = 8;
    let has_flattened =
        cutting == Cutting::Flattened && (0..MOST_MERGES).take_while(|_| flatten_one(codes, short)).count() > 0;
    if cutting == Cutting::AsWritten || (cutting == Cutting::Flattened && !has_flattened) {
        return false;
    }
    let has_merged_loads = Side::BOTH.map(|side| cut_after_merged_loads(&mut codes[side])).contains(&true);
    let graphs = codes.as_ref().map(Graph::new);
    let sides = Pair::from_fn(|side| (&codes[side], &graphs[side]));
    let mut cuts: Vec<(Side, BlockId, BlockId)> = Vec::new();
    for (target, source) in Partners::new(sides, short).0.into_iter_enumerated().rev() {
        let Some(loops) = source.map(|source| Pair::new(source, target)) else { continue };
        if let Some((side, cut)) = best_cut(sides, loops) {
            let header = graphs[side].loops[loops[side]].header;
            cuts.extend(
                (!cuts.iter().any(|&(its, other, _)| (its, other) == (side, header))).then_some((side, header, cut)),
            );
        }
    }
    for &(side, header, cut) in &cuts {
        let graph = Graph::new(&codes[side]);
        if let Some(cycle) =
            graph.loop_headed_by(header).filter(|&cycle| graph.spine(&codes[side], cycle).contains(&cut))
        {
            cut_at(&mut codes[side], &graph, cycle, cut);
        }
    }
    has_flattened || has_merged_loads || !cuts.is_empty()
}

/// The block at which one of two loops is better cut than at its header.
fn best_cut(sides: Sides, loops: Pair<LoopId>) -> Option<(Side, BlockId)> {
    const MOST_CUTS: usize = 3;
    const ENDS: usize = 24;
    let turn_from = |side: Side, cut: BlockId| {
        let ((code, graph), blocks) = (sides[side], &sides[side].1.loops[loops[side]].blocks);
        let first = blocks.iter().position(|&block| block == cut).unwrap_or(0);
        tokens(code, graph, loops[side], blocks[first..].iter().chain(&blocks[..first]).copied())
    };
    let likeness = |one: &[u64], other: &[u64]| {
        let starts = Pair::new(one, other).map(|all| &all[..all.len().min(ENDS)]);
        let common_start = one.iter().zip(other).take_while(|(one, other)| one == other).count().min(ENDS);
        4 * usize::from((one.last() == Some(&EXIT)) == (other.last() == Some(&EXIT)))
            + common_subsequence(starts).len()
            + common_start
    };
    let written = Pair::from_fn(|side| turn_from(side, sides[side].1.loops[loops[side]].header));
    let mut best = (likeness(&written.left, &written.right), None);
    for side in Side::BOTH.into_iter().filter(|_| !written.agrees()) {
        let (code, graph) = sides[side];
        let is_own = |block: &BlockId| graph.innermost[*block] == Some(loops[side]);
        let end = graph.loops[loops[side]]
            .blocks
            .iter()
            .find(|block| !is_own(block))
            .map_or(usize::MAX, |&inner| graph.positions[inner]);
        let spine = graph.spine(code, loops[side]);
        let after_exits =
            spine.windows(2).filter(|two| graph.exits_at(code, loops[side], two[0]) && graph.positions[two[1]] < end);
        for cut in after_exits.map(|two| two[1]).take(MOST_CUTS) {
            let score = likeness(&turn_from(side, cut), &written[side.other()]);
            best = if score > best.0 { (score, Some((side, cut))) } else { best };
        }
    }
    best.1
}

/// Does away with one level of nesting that only one side has.
fn flatten_one(codes: &mut Pair<Code>, short: &ShortLoops) -> bool {
    let graphs = codes.as_ref().map(Graph::new);
    let partners = Partners::new(Pair::from_fn(|side| (&codes[side], &graphs[side])), short);
    let Some(side) = Side::BOTH.into_iter().find(|&side| graphs[side].loops.len() > graphs[side.other()].loops.len())
    else {
        return false;
    };
    let (graph, code) = (&graphs[side], &mut codes[side]);
    let children = |graph: &Graph, cycle| graph.loops.iter().filter(|inner| inner.parent == Some(cycle)).count();
    let has_more_children = |cycle: LoopId| {
        let partner =
            if side == Side::Right { partners.0[cycle] } else { partners.0.position(|&source| source == Some(cycle)) };
        partner.is_none_or(|partner| {
            children(graph, cycle) > children(&graphs[side.other()], partner)
                || depth_below(graph, cycle) > depth_below(&graphs[side.other()], partner)
        })
    };
    let first_inner = |cycle: LoopId| {
        let inner =
            graph.loops[cycle].blocks[1..].iter().copied().find(|&block| graph.loop_headed_by(block).is_some())?;
        let before = graph.loops[cycle].blocks.iter().take_while(|&&block| block != inner);
        Some((before.map(|&block| code.blocks[block].instructions.len()).sum::<usize>(), cycle, inner))
            .filter(|_| graph.spine(code, cycle).contains(&inner))
    };
    let Some((_, cycle, inner)) =
        graph.loops.indices().filter(|&cycle| has_more_children(cycle)).filter_map(first_inner).min()
    else {
        return false;
    };
    cut_at(code, graph, cycle, inner);
    true
}

fn depth_below(graph: &Graph, cycle: LoopId) -> usize {
    let children = graph.loops.indices().filter(|&inner| graph.loops[inner].parent == Some(cycle));
    children.map(|inner| 1 + depth_below(graph, inner)).max().unwrap_or(0)
}
