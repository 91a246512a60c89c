//! Completes a pairing of blocks to one of whole bodies, and measures how good it is.

use super::graph::Graph;
use super::{instructions, swaps};
use crate::engine::check::{Equality, Verdict, Verdicts};
use crate::engine::map::BodyMap;
use crate::engine::pairing::keys::Keys;
use crate::ir::{LocalId, Ref};
use crate::lists::{Features, Few};
use crate::pair::{Pair, Side};
use crate::rules::{Mobility, Outline, Rules};
use crate::syntax::Opcode;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// With nothing folded.
    pub outlines: Pair<&'a Outline<'a>>,
    pub keys: Pair<&'a Keys>,
    pub rules: Rules,
}

pub struct Solution<'a> {
    problem: Problem<'a>,
    pub map: BodyMap,
    pub verdicts: Verdicts,
}

impl<'a> Problem<'a> {
    /// With the pairs that are `given`, and the folds of `folding`.
    pub fn graphs(self, given: &BodyMap, folding: &BodyMap) -> Pair<Graph<'a>> {
        let Pair { left, right } = self.folded_as(folding);
        let graph = |side, outline| Graph::new(outline, self.keys[side], |local| given.locals.shared_id(side, local));
        let (left, right) = rayon::join(|| graph(Side::Left, left), || graph(Side::Right, right));
        Pair::new(left, right)
    }

    /// `map` has the pairs that are `given`, and the blocks.
    pub fn solve(self, graphs: Pair<&Graph<'a>>, given: &BodyMap, mut map: BodyMap) -> Solution<'a> {
        instructions::pair_instructions(graphs, &mut map);
        let mut best = self.judge(map);

        // A fold that differs is taken apart, so that only its changed members are marked.
        for side in Side::BOTH {
            best.map.folded[side].retain(|&root| best.verdicts.0[side][root] == Verdict::Same);
        }
        let has_unfolded = best.map.folded != given.folded;
        let unfolded = if has_unfolded { Some(self.graphs(given, &best.map)) } else { None };
        let graphs = unfolded.as_ref().map_or(graphs, Pair::as_ref);
        if has_unfolded {
            pair_anew(graphs, &mut best.map, &best.verdicts);
            best = self.judge(best.map);
        }

        // The first guesses were made before much was known about the neighbours.
        for repair in [pair_anew, swap_operands] {
            let mut map = best.map.clone();
            if best.verdicts.marked() > 2 && repair(graphs, &mut map, &best.verdicts) {
                best = std::cmp::min_by_key(best, self.judge(map), |solution| solution.verdicts.marked());
            }
        }
        best
    }

    /// How many instructions have no equal on the other side, whichever locals they use.
    pub fn least_marked(self) -> usize {
        let forms = Pair::from_fn(|side| {
            let key = |operand: Ref| operand.item().map_or(0, |item| self.keys[side].exact[item]);
            self.outlines[side].folded(|_| true).instructions().map(|(_, form)| form.hash(key)).collect::<Features>()
        });
        forms.left.count() + forms.right.count() - 2 * forms.left.common(&forms.right)
    }

    fn folded_as(self, map: &BodyMap) -> Pair<Outline<'a>> {
        Pair::from_fn(|side| self.outlines[side].folded(|root| map.folded[side].contains(&root)))
    }

    pub fn judge(self, map: BodyMap) -> Solution<'a> {
        let equality = Equality::new(self.keys.map(|keys| &keys.exact));
        let verdicts = Verdicts::of(self.folded_as(&map).as_ref(), &map, equality, self.rules);
        Solution { problem: self, map, verdicts }
    }
}

impl Solution<'_> {
    /// Whether two look-alike blocks may each have the other's partner. Their lines would then be marked only for
    /// where they are or what they use.
    pub fn has_doubtful_blocks(&self) -> bool {
        let (outlines, keys) = (self.problem.folded_as(&self.map), self.problem.keys);
        let is_doubtful = |pair: &Pair<LocalId>| {
            let shape = |side: Side| {
                let form = outlines[side].form(pair[side])?;
                Some(form.hash(|operand| operand.item().map_or(0, |item| keys[side].exact[item])))
            };
            self.verdicts.0.left[pair.left] != Verdict::Same && Pair::from_fn(shape).agrees()
        };
        let has_unpaired_blocks =
            |side: Side| outlines[side].blocks().iter().any(|&block| self.map.is_free(side, block));
        self.map.locals.pairs().filter(is_doubtful).count() > 1 || Side::BOTH.into_iter().all(has_unpaired_blocks)
    }

    /// Whether another map pairs the blocks as this one does, so that solving it would give nothing new.
    pub fn has_blocks_of(&self, other: &BodyMap) -> bool {
        let mut blocks = self.problem.outlines.left.blocks().iter();
        blocks.all(|&block| self.map.locals.partner(Side::Left, block) == other.locals.partner(Side::Left, block))
    }

    pub fn unchanged_variables(&self) -> impl Iterator<Item = Pair<LocalId>> {
        let function = self.problem.outlines.left.function();
        let is_wanted = |&local: &LocalId| {
            matches!(function.locals[local].opcode, Opcode::Argument | Opcode::Alloca)
                && self.verdicts.0.left[local] == Verdict::Same
        };
        let variables = function.arguments().chain(function.instructions_in(function.blocks[0])).filter(is_wanted);
        variables.filter_map(|local| self.map.locals.pair_of(Side::Left, local))
    }

    /// The marked lines and the blocks that came or went. All that was hoisted or sunk from one block
    /// to another counts as one move, or enough of it would make rewired branches the cheaper story.
    pub fn edits(&self) -> usize {
        let outlines = self.problem.outlines;
        let is_hoisted = |pair: &Pair<LocalId>| {
            self.verdicts.0.left[pair.left] == Verdict::Moved && outlines.left.mobility(pair.left) != Mobility::Ordered
        };
        let blocks_of = |pair: Pair<LocalId>| Pair::from_fn(|side| outlines[side].block_of(pair[side]));
        let mut moves: Vec<_> = self.map.locals.pairs().filter(is_hoisted).map(blocks_of).collect();
        moves.sort_unstable();
        let repeated_moves = moves.windows(2).filter(|moves| moves[0] == moves[1]).count();
        let lone_blocks = Pair::from_fn(|side| {
            outlines[side].blocks().iter().filter(|&&block| !self.map.locals.is_paired(side, block)).count()
        });
        self.verdicts.marked() - 2 * repeated_moves + lone_blocks.left + lone_blocks.right
    }
}

/// The number of blocks whose partners are missing or lead elsewhere, and of the cuts in split ones.
pub fn broken_edges(graphs: Pair<&Graph>, map: &BodyMap) -> usize {
    let targets = |side: Side, block| {
        let mut targets: Few<_> = graphs[side].successors(block).map(|next| map.locals.shared_id(side, next)).collect();
        targets.sort_unstable();
        targets
    };
    let pairs = graphs.left.blocks().iter().filter_map(|&block| map.locals.pair_of(Side::Left, block));
    let intact = pairs.filter(|pair| Pair::from_fn(|side| targets(side, pair[side])).agrees()).count();
    let broken = |side: Side| {
        let blocks = graphs[side].blocks();
        blocks.len() - intact + blocks.iter().filter(|&&block| map.splits[side].is_later_piece(block)).count()
    };
    broken(Side::Left) + broken(Side::Right)
}

/// Undoes every pair that is not the same, and pairs again. Returns whether anything changed.
fn pair_anew(graphs: Pair<&Graph>, map: &mut BodyMap, verdicts: &Verdicts) -> bool {
    let before = map.locals.clone();
    for (local, _) in verdicts.0.left.iter_enumerated().filter(|&(_, &verdict)| verdict != Verdict::Same) {
        map.locals.remove(Side::Left, local);
    }
    instructions::pair_instructions(graphs, map);
    !map.locals.pairs().eq(before.pairs())
}

fn swap_operands(graphs: Pair<&Graph>, map: &mut BodyMap, verdicts: &Verdicts) -> bool {
    let changed = verdicts.0.left.iter_enumerated().filter(|&(_, &verdict)| verdict == Verdict::Changed);
    swaps::improve(graphs, map, &changed.map(|(local, _)| local).collect::<Vec<_>>())
}
