//! Guesses which block, line and name on the left is which on the right.
//!
//! It does not rely on SSA form. [`blocks`] pair first. Then [`lines`] and [`names`] take turns: lines are aligned by
//! what is known of their names, and the aligned lines vote on the names. Of several tries, the one that marks the
//! fewest lines is kept, and among equals the one that pairs the most names with themselves.

mod blocks;
mod lines;
mod names;

use super::check::{Map, Verdict, Verdicts, check};
use super::function::Function;
use super::line::{Name, NameId};
use super::words::IR_LOCALS;
use crate::engine::Bijection;
use crate::pair::{Pair, Side};
use blocks::{BlockPairer, Start};
use names::Traits;

/// A map, with what the check makes of it.
pub struct Solution {
    pub map: Map,
    pub verdicts: Verdicts,
    /// How many names pair with one of another number.
    renumbered: usize,
}

/// `ir_locals` are the values and blocks of the IR function that are known to correspond.
pub fn pair(functions: Pair<&Function>, ir_locals: &[Pair<&str>]) -> Solution {
    let traits = functions.map(Traits::of);
    let block_pairer = BlockPairer::new(functions);
    let known = known_names(functions, ir_locals);
    let solve =
        |blocks: &[Pair<usize>], known: &Bijection<NameId>| solve(functions, traits.as_ref(), blocks, known.clone());

    let mut tried = vec![block_pairer.pair(Start::SamePosition)];
    let mut best = solve(&tried[0], &known);
    for start in [Start::UniqueContent, Start::SameNumber] {
        if best.verdicts.marked() == 0 {
            return best;
        }
        let blocks = block_pairer.pair(start);
        if !tried.contains(&blocks) {
            best = best.or_better(solve(&blocks, &known));
            tried.push(blocks);
        }
    }
    // Votes do not see the declarations of stack objects and constants, which most passes leave under their numbers.
    let kept = declared_on_both_sides(functions);
    if best.verdicts.marked() > 0
        && kept.iter().any(|pair| best.map.names.pair_of(Side::Left, pair.left) != Some(*pair))
    {
        let mut known = known;
        kept.into_iter().for_each(|pair| _ = known.insert(pair));
        for blocks in &tried {
            best = best.or_better(solve(blocks, &known));
        }
    }
    best
}

fn declared_on_both_sides(functions: Pair<&Function>) -> Vec<Pair<NameId>> {
    let declared = functions.left.properties().filter_map(|line| functions.left.lines[line].defined());
    let with_namesake = |left: NameId| {
        let name = Some(functions.left.names.all[left]).filter(|name| name.kind != Name::REGISTER)?;
        Some(Pair::new(left, functions.right.names.find(name)?))
    };
    declared.filter_map(with_namesake).collect()
}

/// Pairs the lines and names, given the blocks.
fn solve(
    functions: Pair<&Function>,
    traits: Pair<&Traits>,
    blocks: &[Pair<usize>],
    mut fixed: Bijection<NameId>,
) -> Solution {
    const MOST_ROUNDS: usize = 4;
    for pair in blocks {
        let labels = Pair::from_fn(|side| functions[side].lines[functions[side].label(pair[side])].defined());
        if let Some(labels) = labels.both() {
            fixed.insert(labels);
        }
    }
    let round = |assumed: &Bijection<NameId>| {
        let lines = lines::align(functions, traits, blocks, assumed);
        let mut map = Map { names: names::vote(functions, traits, &lines, fixed.clone()), lines };
        lines::pair_properties(functions, &mut map);
        names::pair_the_rest(functions, &mut map);
        let renumbered = map.names.pairs().filter(|&pair| !names::are_spelled_alike(functions, pair)).count();
        Solution { verdicts: check(functions, &map), map, renumbered }
    };
    let mut best = round(&fixed);
    let mut assumed = best.map.names.clone();
    for number in 1..MOST_ROUNDS {
        if best.verdicts.marked() == 0 {
            break;
        }
        let next = round(&assumed);
        assumed = next.map.names.clone();
        // A chain of like instructions that was aligned one off would keep confirming itself.
        let doubtful = next.results_of_rewired_lines(functions);
        best = best.or_better(next);
        if doubtful.is_empty() {
            break;
        }
        if number == 1 {
            let doubtful = doubtful.into_iter().filter(|&name| !fixed.is_paired(Side::Left, name));
            doubtful.for_each(|name| assumed.remove(Side::Left, name));
        }
    }
    best
}

impl Solution {
    fn or_better(self, other: Solution) -> Solution {
        let cost = |solution: &Solution| (solution.verdicts.marked(), solution.renumbered);
        if cost(&other) < cost(&self) { other } else { self }
    }

    /// What those lines of the left define that differ from their partners in names alone.
    fn results_of_rewired_lines(&self, functions: Pair<&Function>) -> Vec<NameId> {
        let changed = self.map.lines.pairs().filter(|pair| self.verdicts.0.left[pair.left] != Verdict::Same);
        let lines = changed.map(|pair| Pair::from_fn(|side| &functions[side].lines[pair[side]]));
        lines.filter(|lines| lines.left.shape == lines.right.shape).filter_map(|lines| lines.left.defined()).collect()
    }
}

fn known_names(functions: Pair<&Function>, ir_locals: &[Pair<&str>]) -> Bijection<NameId> {
    // Where only one side mentions a value, its name pairs with this spare one, so that it can pair with no other.
    let mut spare = functions.map(|function| function.names.all.len());
    let mut names = Bijection::new(Pair::from_fn(|_| spare.left + spare.right));
    for (locals, kind) in ir_locals.iter().flat_map(|locals| IR_LOCALS.map(|kind| (locals, kind))) {
        let found = Pair::from_fn(|side| functions[side].names.find(Name { kind, number: locals[side] }));
        if found.newest().is_some() {
            names.insert(Pair::from_fn(|side| {
                found[side].unwrap_or_else(|| {
                    spare[side] += 1;
                    NameId::new(spare[side] - 1)
                })
            }));
        }
    }
    names
}
