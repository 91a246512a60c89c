//! Finds the calls that one side makes and the other has inlined.
//!
//! That a call is gone is not enough: it may have been deleted, or merged with another. The callee's code must be there in
//! its place. Debug info says so. Without that, the function must have gained much of the callee's work.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::body::Body;
use super::profile::{Profile, Profiles};
use super::work::Work;
use crate::demangle::demangle;
use crate::diff::{Effect, Measure};
use crate::ir::{Line, Opcode};
use crate::pair::{Pair, Side};
use crate::syntax::unquote;

/// What a function has of another.
#[derive(Default)]
pub struct Callee<'m> {
    /// Empty if it is not called.
    symbol: &'m str,
    calls: Vec<Line>,
    /// How many inlined copies the debug info shows.
    copies: usize,
    /// How many the names of blocks show. The inliner names one after the callee.
    exits: usize,
}

pub struct Inlining<'p, 'm> {
    pub effect: Effect,
    /// The callee's name in the source.
    pub name: &'p str,
    /// The callee, and those of its own callees that came with it.
    pub code: Vec<&'p Profile<'m>>,
}

/// A symbol's name without what differs from build to build: Rust's hash, and LLVM's suffixes.
pub fn source_name(symbol: &str) -> String {
    let without_suffix = || symbol.split('.').next().filter(|start| !start.is_empty()).unwrap_or(symbol);
    demangle(symbol)
        .filter(|name| !name.contains(" [clone "))
        .unwrap_or_else(|| demangle(without_suffix()).unwrap_or_else(|| without_suffix().to_owned()))
}

pub fn callees<'m>(body: &Body<'m>) -> BTreeMap<String, Callee<'m>> {
    let (mut callees, mut seen) = (BTreeMap::<String, Callee>::new(), FxHashSet::default());
    for step in body.steps() {
        if let Some(symbol) = step.callee_name().filter(|_| step.is_true_call()) {
            let callee = callees.entry(source_name(symbol)).or_default();
            callee.symbol = symbol;
            callee.calls.push(step.local.line);
        }
        for frame in body.module.frames(step.local.line) {
            // Each inlining has a call site of its own.
            let Some(name) = frame.caller().filter(|site| seen.insert(site.id())).and(frame.names().last()) else {
                break;
            };
            callees.entry(source_name(name)).or_default().copies += 1;
        }
    }
    for label in body.function.locals.iter().filter(|local| local.opcode == Opcode::Label) {
        if let Some((symbol, _)) = unquote(body.module.str(label.name)).split_once(".exit") {
            callees.entry(source_name(symbol)).or_default().exits += 1;
        }
    }
    callees
}

pub fn compare<'p, 'm>(
    all: Pair<&'p Profiles<'m>>,
    profiles: Pair<&'p Profile<'m>>,
    has_inlined: &dyn Fn(Side, &str) -> bool,
) -> Vec<Inlining<'p, 'm>> {
    let mut inlinings = Vec::new();
    for side in Side::BOTH {
        let (caller, inliner) = (profiles[side.other()], profiles[side]);
        let (gained, nothing) = (inliner.work.beyond(&caller.work), Callee::default());
        let brought_along = calls_of_callees(all, caller, inliner);
        for (name, called) in &caller.callees {
            let inlined = inliner.callees.get(name).unwrap_or(&nothing);
            let fewer_calls = called.calls.len().saturating_sub(inlined.calls.len());
            if fewer_calls == 0 {
                continue;
            }
            // The inliner's own version of the callee is what it inlined, if it has kept that.
            let versions = [side, side.other()].map(|side| code_of(all[side], called.symbol, inliner));
            let more_copies =
                inlined.copies.saturating_sub(called.copies).max(inlined.exits.saturating_sub(called.exits));
            let is_gone = inlined.calls.is_empty();
            let remains = match (is_gone && !brought_along.contains(name.as_str()), versions[0].is_empty()) {
                (false, _) => Remains::Calls,
                (true, false) => Remains::Definition,
                (true, true) => Remains::Nothing,
            };
            let count = if has_inlined(side, name) || (is_gone && inlined.copies + inlined.exits > 0) {
                fewer_calls
            } else if more_copies > 0 || inliner.has_debug_info {
                more_copies.min(fewer_calls)
            } else if versions.iter().any(|code| is_among(code, &gained, remains)) {
                fewer_calls
            } else {
                0
            };
            if count > 0 {
                let measure = Measure::Inlined { callee: called.symbol.to_owned(), calls: called.calls.len() };
                let source = super::costs::source_of_surplus(
                    Pair::new(caller, inliner),
                    Pair::new(&called.calls, &inlined.calls),
                );
                let effect = Effect { measure, counts: Pair::oriented(side, count, 0), source, pass: None };
                inlinings.push(Inlining {
                    effect,
                    name,
                    code: versions.into_iter().max_by_key(Vec::len).unwrap_or_default(),
                });
            }
        }
    }
    inlinings
}

/// The calls that `caller` may make only because it has inlined a function which `other` calls.
fn calls_of_callees<'p>(all: Pair<&'p Profiles>, caller: &Profile, other: &Profile) -> FxHashSet<&'p str> {
    let calls = |name: &str| caller.callees.get(name).map_or(0, |callee| callee.calls.len());
    let callees = other.callees.iter().filter(|(name, callee)| callee.calls.len() > calls(name));
    let versions = callees.flat_map(|(_, callee)| Side::BOTH.map(|side| all[side].named(callee.symbol))).flatten();
    versions.flat_map(|profile| profile.callees.keys().map(String::as_str)).collect()
}

/// A function, and those that it calls in turn, as far as `inliner` does not call them.
fn code_of<'p, 'm>(profiles: &'p Profiles<'m>, symbol: &'m str, inliner: &Profile) -> Vec<&'p Profile<'m>> {
    const MOST_FUNCTIONS: usize = 32;
    let (mut code, mut seen) = (Vec::from_iter(profiles.named(symbol)), BTreeSet::from([symbol]));
    for done in 0..MOST_FUNCTIONS {
        let Some(&profile) = code.get(done) else { break };
        let is_called = |name| inliner.callees.get(name).is_some_and(|callee| !callee.calls.is_empty());
        let others = profile.callees.iter().filter(|&(name, callee)| !is_called(name) && seen.insert(callee.symbol));
        code.extend(others.filter_map(|(_, callee)| profiles.named(callee.symbol)));
    }
    code
}

/// What is left of a callee on the side that may have inlined it. The less, the likelier that is.
#[derive(Clone, Copy)]
enum Remains {
    /// In the function, or in another that it calls.
    Calls,
    Definition,
    Nothing,
}

/// Whether the work that a function `gained` is that of a callee's `code`. Constant arguments can fold most of that away.
fn is_among(code: &[&Profile], gained: &Work, remains: Remains) -> bool {
    let Some(own) = code.first() else { return false };
    let mut whole = Work::default();
    code.iter().flat_map(|profile| profile.work.counts()).for_each(|(task, count)| whole.add(task, count));
    let share = |part: usize, all: usize| if all == 0 { 1. } else { part as f32 / all as f32 };
    let found = whole.found_in(gained, 1);
    let of_callee = share(own.work.found_in(gained, 1), own.work.total()).max(share(found, whole.total()));
    let of_gain = share(found, gained.total());
    match remains {
        // Equal calls are merged and duplicated all the time.
        Remains::Calls => of_callee >= 0.7 && found >= 3,
        Remains::Definition => of_callee >= 0.4 || (found >= 2 && of_gain >= 0.6),
        Remains::Nothing => of_callee >= 0.25 || (found >= 1 && of_gain >= 0.6),
    }
}
