//! Pairs the arguments, blocks and instructions of two functions.

mod adjacency;
mod blocks;
mod graph;
mod in_step;
mod instructions;
mod links;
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
    let (printed, start) = match in_step::pair(outlines.as_ref(), keys) {
        Some(paired) if paired.is_equal || !rules.simplifies() => return paired.map,
        Some(paired) => (problem.judge(paired.map), Start::FromUniqueBlocks),
        None => search(problem),
    };
    if printed.verdicts.marked() == 0 {
        return printed.map;
    }
    let Some(outlines) = bodies.map(NormalBody::simplified).both() else { return printed.map };
    let problem = Problem { outlines: outlines.as_ref(), keys, rules };
    match pair_simplified(problem, &printed, start) {
        Some(simplified) if simplified.verdicts.marked() < printed.verdicts.marked() => simplified.map,
        _ => printed.map,
    }
}

/// A second whole search would double the cost. So it first tries the way that suited the printed bodies, and
/// searches only if that marks far more lines than any pairing must. `None` if no pairing can beat the printed one.
fn pair_simplified<'a>(problem: Problem<'a>, printed: &Solution, start: Start) -> Option<Solution<'a>> {
    const FAR_MORE: usize = 4;
    if let Some(paired) = in_step::pair(problem.outlines, problem.keys) {
        return Some(problem.judge(paired.map));
    }
    let least = problem.least_marked();
    if least >= printed.verdicts.marked() {
        return None;
    }
    let mut given = anchors(problem);
    if start == Start::FromEntry {
        given.locals.insert_all(printed.unchanged_variables());
    }
    let graphs = problem.graphs(&given, &given);
    let first = problem.solve(graphs.as_ref(), &given, Blocks::of(graphs.as_ref()).pair(&given, start));
    if first.verdicts.marked() <= FAR_MORE * least {
        return Some(first);
    }
    Some(std::cmp::min_by_key(first, search(problem).0, |solution| solution.verdicts.marked()))
}

/// Pairs the blocks in up to three ways, since each is misled by other edits, and returns the best with its way.
fn search(problem: Problem<'_>) -> (Solution<'_>, Start) {
    let given = anchors(problem);
    let graphs = problem.graphs(&given, &given);
    let graphs = graphs.as_ref();
    let blocks = Blocks::of(graphs);
    let mut start = Start::FromUniqueBlocks;
    let mut best = problem.solve(graphs, &given, blocks.pair(&given, start));

    // Look-alike blocks are told apart by the way to them, and by which variables they use.
    if best.has_doubtful_blocks() {
        let mut given = given.clone();
        let more: Vec<_> = best.unchanged_variables().filter(|&pair| given.locals.insert(pair)).collect();
        let graphs = Pair::from_fn(|side| graphs[side].with_given(more.iter().map(|pair| (pair[side], pair.left))));
        let paired = Blocks::of(graphs.as_ref()).pair(&given, Start::FromEntry);
        if !best.has_blocks_of(&paired) {
            let second = problem.solve(graphs.as_ref(), &given, paired);
            if second.verdicts.marked() < best.verdicts.marked() {
                best = second;
                start = Start::FromEntry;
            }
        }
    }

    // Code that moves into an empty block makes it look like the block that the code came from.
    let broken = broken_edges(graphs, &best.map);
    if broken > 0 {
        let paired = blocks.pair(&given, Start::AlongEdges);
        if !best.has_blocks_of(&paired) && broken_edges(graphs, &paired) <= broken {
            let third = problem.solve(graphs, &given, paired);
            if (third.edits(), third.verdicts.marked()) <= (best.edits(), best.verdicts.marked()) {
                best = third;
                start = Start::AlongEdges;
            }
        }
    }
    (best, start)
}

/// What every pairing starts from: all folds applied, and the arguments paired.
fn anchors(problem: Problem) -> BodyMap {
    let mut map = BodyMap::new(problem.outlines);
    map.folded = problem.outlines.map(|outline| outline.folds().iter().map(|fold| fold.root).collect());
    map.locals.insert_all(known_arguments(problem.outlines.map(|outline| outline.body)));
    map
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
