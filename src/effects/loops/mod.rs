//! The loops of a function, and what became of each.

mod pairs;
mod shape;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::body::{Body, Step};
use super::inlining::{Inlining, source_name};
use super::profile::Profile;
use super::work::Work;
use crate::diff::{Effect, Measure, Operation};
use crate::ir::{Cycle, Frame, Opcode};
use crate::pair::{Pair, Side};
use shape::{Counter, Shape};

/// What is said of a loop leaves out the loops within it.
pub struct Loop<'m> {
    pub shape: Shape,
    frame: Option<Frame<'m>>,
    /// A hash of its place in the source.
    position: Option<u64>,
    /// Without the counting.
    work: Work,
    /// Its stores and calls.
    deeds: Work,
    operations: BTreeMap<Operation, usize>,
    /// By their names in the source.
    callees: BTreeSet<String>,
    inner_loops: usize,
    /// The least by which a counter moves on.
    stride: Option<usize>,
    turns: Option<usize>,
}

/// One for each loop of the body's nest. `None` for a remainder.
pub fn read<'m>(body: &Body<'m>) -> Vec<Option<Loop<'m>>> {
    let mut loops: Vec<_> = body.nest.cycles.iter().map(|cycle| Loop::of(body, cycle)).collect();
    for (index, cycle) in body.nest.cycles.iter().enumerate() {
        let counts = usize::from(loops[index].is_some());
        if let Some(outer) = cycle.outer.and_then(|outer| loops[outer].as_mut()) {
            outer.inner_loops += counts;
        }
    }
    loops
}

/// In printed order. Of the versions that unswitching makes of one loop, the most optimized stands for all.
pub fn of_source(loops: Vec<Option<Loop>>) -> Vec<Loop> {
    let (mut kept, mut by_position) = (Vec::<Loop>::new(), FxHashMap::<u64, usize>::default());
    for cycle in loops.into_iter().rev().flatten() {
        let first = cycle.position.map(|position| *by_position.entry(position).or_insert(kept.len()));
        let rank = |cycle: &Loop| (cycle.shape.width, cycle.shape.copies, cycle.work.total());
        // All that a macro expands to has one position.
        match first.and_then(|first| kept.get_mut(first)).filter(|first| first.work.likeness(&cycle.work) >= 0.5) {
            Some(first) if rank(&cycle) > rank(first) => *first = cycle,
            Some(_) => {}
            None => kept.push(cycle),
        }
    }
    kept
}

impl<'m> Loop<'m> {
    fn of(body: &Body<'m>, cycle: &Cycle) -> Option<Loop<'m>> {
        let module = body.module;
        let steps: Vec<Step> = cycle.blocks.iter().flat_map(|&block| body.steps_in(block)).collect();
        let counters = shape::counters(body, cycle);
        let branches = || cycle.latches.iter().map(|&latch| body.function.locals[body.flow.terminator(latch)].line);
        let properties = branches().find_map(|line| module.attachments(line).find(|(kind, _)| *kind == "!llvm.loop"));
        let properties = properties.and_then(|(_, slot)| slot.target.item());
        let mut shape = Shape::of(body, &steps, &counters, properties)?;

        let start =
            properties.and_then(|node| module.items_in(module.items[node].line).find_map(|node| module.frame(node)));
        let frames =
            branches().chain(steps.iter().map(|step| step.local.line)).filter_map(|line| module.frame_of(line));
        let frame = start.into_iter().chain(frames).find(|frame| frame.source().is_some());
        let counting: BTreeSet<_> =
            counters.iter().flat_map(|it| it.steps.into_iter().chain(it.test)).map(|step| step.id).collect();
        // Unrolling makes offsets from the counter.
        let is_counting = |step: &Step| {
            let base =
                step.operand(0).and_then(|base| step.local_of(base)).filter(|_| matches!(step.keyword(), "add" | "or"));
            let is_offset = step.operand(1).is_some_and(|offset| offset.integer().is_some());
            counting.contains(&step.id) || (is_offset && base.is_some_and(|base| counting.contains(&base)))
        };
        let mut operations = BTreeMap::<Operation, usize>::new();
        steps.iter().filter_map(|&step| operation(step)).for_each(|it| *operations.entry(it).or_default() += 1);
        if shape.width == 0 && shape.copies == 1 {
            let total: usize = operations.values().sum();
            shape.copies = copies_by_prologue(body, &counters).filter(|&copies| copies <= total).unwrap_or(1);
        }
        Some(Loop {
            shape,
            frame,
            position: frame.map(Frame::position),
            work: Work::of(steps.iter().copied().filter(|step| !is_counting(step))),
            deeds: Work::of(
                steps
                    .iter()
                    .copied()
                    .filter(|&step| matches!(operation(step), Some(Operation::Store | Operation::Call))),
            ),
            operations,
            callees: steps.iter().filter_map(|step| step.callee_name()).map(source_name).collect(),
            inner_loops: 0,
            stride: counters.iter().filter_map(|counter| shape::size(counter.stride)).min(),
            turns: counters.iter().find_map(Counter::turns),
        })
    }

    fn source(&self) -> Option<String> {
        self.frame?.source()
    }
}

/// A loop whose remainder comes first shows in no other way that it was unrolled.
fn copies_by_prologue(body: &Body, counters: &[Counter]) -> Option<usize> {
    counters.iter().find_map(|counter| {
        let mut earlier = counter.origins().filter_map(|origin| body.nest.around(body.function.locals[origin].block));
        let copies = earlier
            .find_map(|it| shape::counters(body, &body.nest.cycles[it]).iter().find_map(Counter::remainder_of))?;
        shape::size(counter.stride)?.is_multiple_of(copies).then_some(copies)
    })
}

fn operation(step: Step) -> Option<Operation> {
    match step.local.opcode {
        Opcode::Load => Some(Operation::Load),
        Opcode::Division => Some(Operation::Division),
        Opcode::Call => step.is_true_call().then_some(Operation::Call),
        _ => (step.keyword() == "store").then_some(Operation::Store),
    }
}

pub fn compare(profiles: Pair<&Profile>, inlinings: &[Inlining]) -> Vec<Effect> {
    let pairs::Pairs { pairs, lone } = pairs::pair(profiles.map(|profile| profile.loops.as_slice()));
    let mut effects = Vec::new();
    for loops in pairs {
        let source = loops.map(Loop::source).newest();
        let (shapes, copies) = (loops.map(|cycle| cycle.shape), copies(loops));
        let is_vectorized_alike = shapes.map(|shape| (shape.width, shape.is_scalable)).agrees();
        if !is_vectorized_alike {
            let measure = Measure::Vectorized { is_scalable: shapes.map(|shape| shape.is_scalable) };
            effects.push(Effect {
                measure,
                counts: shapes.map(|shape| shape.width),
                source: source.clone(),
                pass: None,
            });
        } else if !copies.agrees() {
            let counts = copies.map(|copies| if copies == 1 { 0 } else { copies });
            effects.push(Effect { measure: Measure::Unrolled, counts, source: source.clone(), pass: None });
        }
        let calls_inlined = |cycle: &Loop| inlinings.iter().any(|inlining| cycle.callees.contains(inlining.name));
        if loops.map(calls_inlined) == Pair::new(false, false) && loops.map(|cycle| cycle.inner_loops).agrees() {
            let per_turn = |operation| {
                Pair::from_fn(|side| {
                    loops[side].operations.get(&operation).map_or(0, |count| count.div_ceil(copies[side]))
                })
            };
            // Vectors change how memory is accessed, and unrolling lets turns share their accesses.
            let is_same_shape = is_vectorized_alike && copies.agrees();
            effects.extend(in_loops(per_turn, is_same_shape, &source));
        }
    }

    let mut unexplained = Pair::<Vec<&Loop>>::default();
    for side in Side::BOTH {
        let gained = profiles[side.other()].work.beyond(&profiles[side].work);
        let inlined = inlinings.iter().filter(|inlining| inlining.effect.larger_side() == side);
        let has_inlined_loops = inlined.flat_map(|inlining| &inlining.code).any(|callee| !callee.loops.is_empty());
        for cycle in lone[side].iter().filter(|_| !has_inlined_loops) {
            match unrolled_turns(cycle, &gained, !inlinings.is_empty()) {
                Some(turns) => {
                    let counts = Pair::oriented(side, 0, turns.saturating_mul(cycle.shape.copies));
                    effects.push(Effect {
                        measure: Measure::FullyUnrolled,
                        counts,
                        source: cycle.source(),
                        pass: None,
                    });
                }
                None => unexplained[side].push(cycle),
            }
        }
    }
    if inlinings.is_empty() {
        let source = unexplained.right.iter().chain(&unexplained.left).find_map(|cycle| cycle.source());
        let count = |cycle: &&Loop, operation| {
            cycle.operations.get(&operation).map_or(0, |count| count.div_ceil(cycle.shape.copies))
        };
        let in_all =
            |operation| unexplained.as_ref().map(|loops| loops.iter().map(|cycle| count(cycle, operation)).sum());
        effects.extend(in_loops(in_all, true, &source));
    }
    effects
}

/// How many copies of its body each loop has. Where the code does not say, the strides and the work must agree.
fn copies(loops: Pair<&Loop>) -> Pair<usize> {
    let (shown, work) = (loops.map(|cycle| cycle.shape.copies), loops.map(|cycle| cycle.work.total()));
    if loops.left.shape.width > 0 || loops.right.shape.width > 0 || shown.left.min(shown.right) > 1 {
        return shown;
    }
    let more = if work.left > work.right { Side::Left } else { Side::Right };
    let (less, growth) = (more.other(), work[more] as f32 / work[more.other()].max(1) as f32);
    let by_strides = loops.map(|cycle| cycle.stride).both().map(|strides| strides[more] / strides[less]);
    let ratio = by_strides.filter(|&ratio| ratio > 1 && growth > ratio as f32 / 2.);
    match ratio {
        Some(ratio) if shown[more] > 1 => Pair::oriented(more, shown[more], (shown[more] / ratio).max(1)),
        Some(ratio) => Pair::oriented(more, shown[less].saturating_mul(ratio), shown[less]),
        None if shown[more] > 1 && growth >= 1.5 => shown,
        None => Pair::from_fn(|_| shown.left.max(shown.right)),
    }
}

/// How many turns a loop has, if the side that lacks it has `gained` the work of all but one.
fn unrolled_turns(cycle: &Loop, gained: &Work, has_inlinings: bool) -> Option<usize> {
    let Some(turns) = cycle.turns else {
        // Unrolling can find a count that no counter shows. Without one, inlined code could pass for the other turns.
        let more_turns = cycle.deeds.counts().map(|(task, count)| gained.count(task) / count).min()?;
        return (more_turns > 0 && !has_inlinings).then_some(more_turns + 1);
    };
    let more_turns = turns.saturating_sub(1);
    let found = cycle.work.found_in(gained, more_turns);
    (found > 0 && found.saturating_mul(3) >= cycle.work.total().saturating_mul(more_turns)).then_some(turns)
}

fn in_loops(count: impl Fn(Operation) -> Pair<usize>, counts_accesses: bool, source: &Option<String>) -> Vec<Effect> {
    let effect = |operation| {
        let counts = count(operation);
        let is_access = matches!(operation, Operation::Load | Operation::Store);
        // In a large loop most operations are on rare paths, which LLVM merges and duplicates as it likes.
        let is_notable = !counts.agrees() && 4 * counts.left.abs_diff(counts.right) >= counts.left.min(counts.right);
        (is_notable && (counts_accesses || !is_access)).then(|| Effect {
            measure: Measure::InLoop(operation),
            counts,
            source: source.clone(),
            pass: None,
        })
    };
    [Operation::Call, Operation::Division, Operation::Load, Operation::Store].into_iter().filter_map(effect).collect()
}
