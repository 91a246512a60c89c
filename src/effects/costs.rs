//! What a function pays for: checks, stack, copies and allocations.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::body::{Body, Step};
use super::inlining::{Inlining, source_name};
use super::loops::Loop;
use super::profile::Profile;
use crate::diff::{Check, Effect, Measure};
use crate::ir::{Frame, ItemKind, Line, Opcode};
use crate::pair::{Pair, Side};
use crate::syntax::{Details, Layout};

#[derive(Clone, Copy)]
pub struct Site {
    line: Line,
    amount: usize,
    is_in_loop: bool,
}

/// `loops` has an entry for each loop of the body's nest, which is `None` for a remainder.
pub fn read(body: &Body, layout: Option<&Layout>, loops: &[Option<Loop>]) -> BTreeMap<Measure, Vec<Site>> {
    let mut costs = BTreeMap::<Measure, Vec<Site>>::new();
    for step in body.steps() {
        let around = body.nest.around(step.local.block);
        if around.is_some_and(|index| loops[index].is_none()) {
            continue;
        }
        let mut add = |measure, amount| {
            costs.entry(measure).or_default().push(Site {
                line: step.local.line,
                amount,
                is_in_loop: around.is_some(),
            });
        };
        if let Some(bytes) = layout.and_then(|layout| stack_bytes(step, layout)) {
            add(Measure::Stack, bytes);
        }
        let (Some(call), Some(name)) = (step.view.call(), step.callee_name().map(source_name)) else { continue };
        if is_copy(call.intrinsic().unwrap_or(&name)) {
            let length = call.arguments.get(2).and_then(|length| length.value.integer()?.try_into().ok());
            add(Measure::Copies, 1);
            add(Measure::CopiedBytes, length.unwrap_or(0));
        } else if allocates(body, step, &name) {
            add(Measure::Allocations, 1);
        } else if let Some(check) = check_of(body, step, &name) {
            add(Measure::Checks(check), ways_to(body, step, loops));
        }
    }
    costs
}

fn stack_bytes(step: Step, layout: &Layout) -> Option<usize> {
    let (Opcode::Alloca, Details::Type(ty)) = (step.local.opcode, &step.view.details) else { return None };
    let count = step.operand(0).map_or(Some(1), |count| count.integer())?;
    usize::try_from(count.checked_mul(layout.size(ty)?.into())?).ok()
}

fn is_copy(name: &str) -> bool {
    let name = name.split('.').next().unwrap_or(name).trim_start_matches("__").trim_end_matches("_chk");
    matches!(name, "memcpy" | "memmove" | "memset" | "mempcpy")
}

fn allocates(body: &Body, call: Step, name: &str) -> bool {
    const OF_C: [&str; 8] =
        ["malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "strdup", "strndup"];
    const OF_RUST: [&str; 3] = ["__rust_alloc", "__rust_alloc_zeroed", "__rust_realloc"];
    let module = body.module;
    let header = call.callee().into_iter().flat_map(|callee| module.items_in(module.items[callee].line));
    let mut groups = header.filter(|&item| module.items[item].kind == ItemKind::AttributeGroup);
    let says_so = |group: &str| group.contains("allockind(\"alloc") || group.contains("allockind(\"realloc");
    OF_C.contains(&name)
        || OF_RUST.contains(&name.trim_start_matches("__rustc::"))
        || (name.starts_with("operator new") && !name.ends_with("void*)"))
        || groups.any(|group| says_so(module.str(module.definition(group))))
}

/// The check that has failed if this call is reached.
fn check_of(body: &Body, call: Step, name: &str) -> Option<Check> {
    const OF_C: [&str; 7] = [
        "__ubsan_handle_",
        "__assert",
        "std::__throw_",
        "std::__glibcxx_assert",
        "std::__1::__libcpp_verbose",
        "_assert",
        "_wassert",
    ];
    const OF_RUST: [&str; 3] = ["core::", "alloc::", "std::"];
    const BOUNDS: [&str; 6] = ["bounds", "slice_index", "_index_len_", "slice_error", "len_mismatch", "out_of_range"];
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if let Some(intrinsic @ ("trap" | "ubsantrap")) = call.view.call()?.intrinsic() {
        let number = call.view.call()?.arguments.first().and_then(|number| number.value.integer());
        return Some(check_of_trap(body, call, number.filter(|_| intrinsic == "ubsantrap")));
    }
    // A panic while unwinding is no check of the program's.
    let is_panic =
        starts(&OF_RUST) && !has(&["in_cleanup", "cannot_unwind", "process::exit"]) && never_returns(body, call);
    if !is_panic && !starts(&OF_C) && name != "abort" {
        None
    } else if has(&BOUNDS) && !has(&["shift"]) {
        Some(Check::Bounds)
    } else if has(&["by_zero"]) {
        Some(Check::DivisionByZero)
    } else if has(&["_overflow", "shift"]) && !has(&["capacity"]) {
        Some(Check::Overflow)
    } else {
        Some(Check::Other)
    }
}

/// `number` is clang's for the kind of check, if it gave one.
fn check_of_trap(body: &Body, trap: Step, number: Option<i128>) -> Check {
    let tests_overflow = |&block: &_| {
        let branch = body.step(body.flow.terminator(block));
        let flag = branch.and_then(|branch| branch.definition(branch.operand(0)?));
        let result = flag.and_then(|flag| flag.definition(flag.operand(0)?));
        result.and_then(Step::callee_name).is_some_and(|name| name.contains(".with.overflow."))
    };
    match number {
        Some(18) => Check::Bounds,
        Some(0 | 12 | 13 | 20 | 21) => Check::Overflow,
        _ if body.flow.predecessors(trap.local.block).iter().any(tests_overflow) => Check::Overflow,
        _ => Check::Other,
    }
}

fn never_returns(body: &Body, call: Step) -> bool {
    let next = match call.keyword() {
        "invoke" => call.operand(0).and_then(|block| body.steps_in(call.local_of(block)?).next()),
        _ => (call.id.index() + 1..body.function.locals.len()).find_map(|next| body.step(next.into())),
    };
    next.is_some_and(|next| next.keyword() == "unreachable")
}

/// How many checks lead to a call, into which LLVM may have merged those of several.
fn ways_to(body: &Body, call: Step, loops: &[Option<Loop>]) -> usize {
    let arguments = call.view.call().map_or(&[][..], |call| &call.arguments);
    let Some(location) = arguments.last().filter(|_| call.is_true_call()) else {
        // The copies in an unrolled loop are one check.
        let mut edges = FxHashMap::<Option<usize>, usize>::default();
        body.flow
            .predecessors(call.local.block)
            .iter()
            .for_each(|&from| *edges.entry(body.nest.around(from)).or_default() += 1);
        let checks = edges.into_iter().map(|(around, edges)| match around {
            Some(index) => loops[index].as_ref().map_or(0, |cycle| edges.div_ceil(cycle.shape.copies)),
            None => edges,
        });
        return checks.sum::<usize>().max(1);
    };
    match call.definition(&location.value).filter(|chooser| chooser.local.opcode == Opcode::Phi) {
        Some(phi) => phi.view.operands.iter().step_by(2).map(|it| it.value.text).collect::<BTreeSet<_>>().len(),
        None => 1,
    }
}

/// Leaves out what `inlinings` and the effects on `loops` account for.
pub fn compare(profiles: Pair<&Profile>, inlinings: &[Inlining], loops: &[Effect]) -> Vec<Effect> {
    let measures: BTreeSet<&Measure> = profiles.left.costs.keys().chain(profiles.right.costs.keys()).collect();
    let mut effects = Vec::new();
    for measure in measures {
        let counts = profiles.map(|profile| total(profile, measure));
        let mut effect = Effect { measure: measure.clone(), counts, source: None, pass: None };
        let more = effect.larger_side();
        let inlined = inlinings.iter().map(|inlining| {
            let of_callee: usize = inlining.code.iter().map(|profile| total(profile, measure)).sum();
            of_callee.saturating_mul(inlining.effect.counts[more])
        });
        let is_by_inlining = counts[more] - counts[more.other()] <= inlined.fold(0, usize::saturating_add);
        let is_unrolled =
            |it: &Effect| matches!(it.measure, Measure::Unrolled | Measure::FullyUnrolled) && it.larger_side() == more;
        let is_by_unrolling =
            loops.iter().any(is_unrolled) && Side::BOTH.into_iter().any(|side| is_in_loop(profiles[side], measure));
        // Their number says enough, if it changed.
        let copies = profiles.map(|profile| total(profile, &Measure::Copies));
        let is_by_number =
            *measure == Measure::CopiedBytes && (is_notable(&Measure::Copies, copies) || counts[more.other()] == 0);
        if is_notable(measure, counts) && !is_by_inlining && !is_by_unrolling && !is_by_number {
            let lines =
                profiles.map(|profile| sites(profile, measure).iter().map(|site| site.line).collect::<Vec<_>>());
            let sides = Pair::new(more, more.other());
            effect.source = source_of_surplus(sides.map(|side| profiles[side]), sides.map(|side| &lines[side]));
            effects.push(effect);
        }
    }
    effects
}

/// Each check and each allocation matters. Slots and small copies come and go with any change.
fn is_notable(measure: &Measure, counts: Pair<usize>) -> bool {
    const MANY_BYTES: usize = 256;
    let change = counts.left.abs_diff(counts.right);
    let is_large = change >= MANY_BYTES || change * 10 >= counts.left.min(counts.right);
    change > 0 && (is_large || matches!(measure, Measure::Checks(_) | Measure::Allocations))
}

fn sites<'p>(profile: &'p Profile, measure: &Measure) -> &'p [Site] {
    profile.costs.get(measure).map_or(&[], Vec::as_slice)
}

fn total(profile: &Profile, measure: &Measure) -> usize {
    sites(profile, measure).iter().fold(0, |sum, site| sum.saturating_add(site.amount))
}

fn is_in_loop(profile: &Profile, measure: &Measure) -> bool {
    let is_copied = |site: &Site| site.is_in_loop || matches!(measure, Measure::Checks(_));
    sites(profile, measure).iter().any(is_copied) && !profile.loops.is_empty()
}

/// The source of a line on the left that has no counterpart among those on the right; or else that of the only one.
pub fn source_of_surplus(profiles: Pair<&Profile>, lines: Pair<&Vec<Line>>) -> Option<String> {
    let frames = |side: Side| lines[side].iter().filter_map(|&line| profiles[side].module.frame_of(line)).collect();
    let mut frames: Pair<Vec<Frame>> = Pair::from_fn(frames);
    let only = frames.left.first().copied().filter(|_| lines.left.len() == 1);
    // An edit above a line moves it, and leaves its column.
    for key in [Frame::position, Frame::columns] {
        let mut counterparts = FxHashMap::<u64, Vec<Frame>>::default();
        frames.right.iter().for_each(|&frame| counterparts.entry(key(frame)).or_default().push(frame));
        frames.left.retain(|&frame| counterparts.get_mut(&key(frame)).and_then(Vec::pop).is_none());
        frames.right = counterparts.into_values().flatten().collect();
    }
    frames.left.into_iter().chain(only).find_map(Frame::source)
}
