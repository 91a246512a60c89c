//! Pairs the arguments, blocks and instructions of two functions.

mod blocks;
mod graph;
mod in_step;
mod instructions;
mod neighbours;
mod pairer;
mod solution;
mod swaps;

use super::keys::Keys;
use crate::engine::map::BodyMap;
use crate::ir::LocalId;
use crate::lists::{unique_matches, zip};
use crate::pair::{Pair, Side};
use crate::rules::{NormalBody, Rules};
use blocks::{Blocks, Start};
use solution::{Problem, Solution, broken_edges};

/// Pairs the bodies as they are printed. If they differ so, it pairs them as the rules simplify them too, and keeps
/// that only if it marks fewer lines. So those rules never lengthen a report.
pub fn pair_bodies(bodies: Pair<&NormalBody>, keys: Pair<&Keys>, rules: Rules) -> BodyMap {
    let outlines = bodies.map(|body| body.outline(|_| false));
    let problem = Problem { outlines: outlines.as_ref(), keys, rules };
    let printed = match in_step::pair(outlines.as_ref(), keys) {
        Some(paired) if paired.is_equal || !rules.simplifies() => return paired.map,
        Some(paired) => problem.judge(paired.map),
        None => search(problem),
    };
    if printed.verdicts.marked() == 0 {
        return printed.map;
    }
    let Some(outlines) = bodies.map(NormalBody::simplified).both() else { return printed.map };
    let problem = Problem { outlines: outlines.as_ref(), keys, rules };
    let simplified = match in_step::pair(outlines.as_ref(), keys) {
        Some(paired) => problem.judge(paired.map),
        None => search(problem),
    };
    if simplified.verdicts.marked() < printed.verdicts.marked() { simplified.map } else { printed.map }
}

/// Pairs the blocks in up to three ways, since each is misled by other edits, and keeps the best.
fn search(problem: Problem<'_>) -> Solution<'_> {
    let mut given = BodyMap::new(problem.outlines);
    given.folded = problem.outlines.map(|outline| outline.folds().iter().map(|fold| fold.root).collect());
    given.locals.insert_all(known_arguments(problem.outlines.map(|outline| outline.body)));
    let graphs = problem.graphs(&given, &given);
    let graphs = graphs.as_ref();
    let blocks = Blocks::of(graphs);
    let mut best = problem.solve(graphs, &given, blocks.pair(&given, Start::FromUniqueBlocks));

    // Look-alike blocks are told apart by the way to them, and by which variables they use.
    if best.has_doubtful_blocks() {
        let mut given = given.clone();
        given.locals.insert_all(best.unchanged_variables());
        let graphs = problem.graphs(&given, &given);
        let paired = Blocks::of(graphs.as_ref()).pair(&given, Start::FromEntry);
        if !best.has_blocks_of(&paired) {
            let second = problem.solve(graphs.as_ref(), &given, paired);
            best = std::cmp::min_by_key(best, second, |solution| solution.verdicts.marked());
        }
    }

    // Code that moves into an empty block makes it look like the block that the code came from.
    let broken = broken_edges(graphs, &best.map);
    if broken > 0 {
        let paired = blocks.pair(&given, Start::AlongEdges);
        if !best.has_blocks_of(&paired) && broken_edges(graphs, &paired) <= broken {
            let third = problem.solve(graphs, &given, paired);
            best = std::cmp::min_by_key(third, best, |solution| (solution.edits(), solution.verdicts.marked()));
        }
    }
    best
}

/// By position. If their number changed, those that a programmer named alike; the rest pair by use.
fn known_arguments(bodies: Pair<&NormalBody>) -> Vec<Pair<LocalId>> {
    let mut arguments = bodies.map(|body| body.function.arguments().collect::<Vec<_>>());
    if arguments.as_ref().map(Vec::len).agrees() {
        return zip(arguments).collect();
    }
    let name = |side: Side, argument: LocalId| bodies[side].module.str(bodies[side].function.locals[argument].name);
    // A name such as `%2` or `%_2` only says where the argument stands.
    arguments.left.retain(|&argument| !name(Side::Left, argument).ends_with(|last: char| last.is_ascii_digit()));
    unique_matches(arguments.as_ref().map(Vec::as_slice), name).to_vec()
}
