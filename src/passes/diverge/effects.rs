//! The effects between a function's last states, each with the pass behind it.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::states::State;
use super::uneven::identity;
use crate::diff::{Effect, Measure, PassWork};
use crate::effects::{Analysis, source_name};
use crate::ir::{ItemKind, Module};
use crate::pair::{Pair, Side};
use crate::passes::log::Run;

/// What one run of a pass did, on one side.
struct Step<'s> {
    side: Side,
    run: &'s Run,
    effects: Vec<Effect>,
}

/// There are none for states that could not be parsed.
pub fn with_passes(states: Pair<&[State]>, passes: &BTreeMap<&str, PassWork>) -> Vec<Effect> {
    let ir: Pair<Vec<&State>> = states.map(|states| states.iter().filter(|state| !state.is_machine_code()).collect());
    let Some(last) = ir.as_ref().map(|states| states.last()?.module.as_ref()).both() else { return Vec::new() };
    let steps = |is_wanted: fn(&Run) -> bool| {
        let runs = Side::BOTH.into_iter().flat_map(|side| ir[side].windows(2).map(move |two| (side, two[0], two[1])));
        let steps = Vec::from_iter(runs).into_par_iter().filter_map(|(side, before, after)| {
            let run = after.after.as_ref().filter(|run| is_wanted(run))?;
            let modules = Pair::new(before.module.as_ref()?, after.module.as_ref()?);
            Some(Step { side, run, effects: between(modules, &|side, _| side == Side::Right && is_inliner(run)) })
        });
        steps.collect::<Vec<_>>()
    };

    let inlinings = steps(is_inliner);
    // A state has no callee's body, but its history shows what became of a call.
    let has_inlined = |side: Side, name: &str| {
        let mut effects = inlinings.iter().filter(|step| step.side == side).flat_map(|step| &step.effects);
        effects.any(|effect| matches!(&effect.measure, Measure::Inlined { callee, .. } if source_name(callee) == name))
    };
    let mut effects = between(last, &has_inlined);
    let steps = if effects.is_empty() { Vec::new() } else { steps(|_| true) };
    let has_inlinings = effects.iter().any(|effect| matches!(effect.measure, Measure::Inlined { .. }));
    effects.retain_mut(|effect| {
        let cause = cause(effect, &steps);
        effect.pass = cause.and_then(|step| Some((step.side, passes.get(identity(step.run))?.pass.clone())));
        // The callee's costs come with it.
        effect.measure.is_optimization() || !has_inlinings || cause.is_none_or(|step| !is_inliner(step.run))
    });
    effects
}

fn is_inliner(run: &Run) -> bool {
    run.class.contains("Inliner")
}

fn between(modules: Pair<&Module>, has_inlined: &dyn Fn(Side, &str) -> bool) -> Vec<Effect> {
    let functions =
        modules.map(|module| module.items_of(ItemKind::Function).find(|&item| !module.is_declaration(item)));
    functions.both().map_or_else(Vec::new, |functions| Analysis::new(modules).effects_knowing(functions, has_inlined))
}

/// A run of the pass that accounts for most of an effect, by adding to the side that has more or taking from the other.
fn cause<'a, 's>(effect: &Effect, steps: &'a [Step<'s>]) -> Option<&'a Step<'s>> {
    let is_alike = |other: &&Effect| match (&effect.measure, &other.measure) {
        (Measure::Inlined { callee, .. }, Measure::Inlined { callee: other, .. }) => {
            source_name(callee) == source_name(other)
        }
        (Measure::Vectorized { .. }, Measure::Vectorized { .. }) => true,
        (one, other) => one == other,
    };
    let mut by_pass = BTreeMap::<&str, Vec<(i128, &Step)>>::new();
    for step in steps {
        let growth = |it: &Effect| it.counts.right as i128 - it.counts.left as i128;
        let growth: i128 = step.effects.iter().filter(is_alike).map(growth).sum();
        let share = if step.side == effect.larger_side() { growth } else { -growth };
        by_pass.entry(identity(step.run)).or_default().push((share, step));
    }
    let total = |runs: &Vec<(i128, &Step)>| runs.iter().map(|(share, _)| share).sum::<i128>();
    let runs = by_pass.into_values().filter(|runs| total(runs) > 0).max_by_key(total)?;
    runs.into_iter().max_by_key(|&(share, _)| share).map(|(_, step)| step)
}
