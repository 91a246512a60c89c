//! Finds the passes that do much more to a function in one pipeline than in the other.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::states::{State, distance};
use crate::diff::Effect;
use crate::engine::DifferenceEngine;
use crate::pair::{Pair, Side};
use crate::passes::log::Run;

/// The passes that changed it on one side only, or far more on one side. The largest difference comes first.
pub fn uneven_effects(engine: &DifferenceEngine, states: Pair<&[State]>) -> Vec<Effect> {
    let mut effects = BTreeMap::<&str, Effect>::new();
    for side in Side::BOTH {
        for (before, after) in states[side].iter().zip(&states[side][1..]) {
            let Some(run) = &after.after else { continue };
            let effect = effects.entry(identity(run)).or_default();
            effect.lines[side] += distance(engine, Pair::new(before, after));
            // Older versions of LLVM have only the class, and no name that a pipeline takes.
            if effect.pass.is_empty() || run.pass.name != run.class {
                effect.pass = if run.argument().is_some() { run.class.clone() } else { run.pass.name.clone() };
            }
        }
    }
    let mut uneven: Vec<Effect> = effects.into_values().filter(is_uneven).collect();
    uneven.sort_by_key(|effect| Reverse(effect.lines.left.abs_diff(effect.lines.right)));
    uneven
}

/// What all versions of LLVM call a pass: its class, or in code generation its long name.
pub fn identity(run: &Run) -> &str {
    run.class.rsplit_once(" (").map_or(&run.class, |(long_name, _)| long_name)
}

fn is_uneven(Effect { lines, .. }: &Effect) -> bool {
    /// Twice as much is nothing special while both are small.
    const LEAST_DIFFERENCE: usize = 5;
    let (less, more) = (lines.left.min(lines.right), lines.left.max(lines.right));
    (less == 0 && more > 0) || (more >= 2 * less && more - less >= LEAST_DIFFERENCE)
}
