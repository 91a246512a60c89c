//! Where a search should spend most of its trials: in the blocks that changed, and in those that branch to them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::hash::hash;
use crate::ir::{Line, LocalId};
use crate::pair::{Pair, Side};
use crate::prove::subject::Subject;

/// For each side, where the lines of those blocks end.
pub struct Aim(Pair<FxHashSet<u32>>);

/// A line without the names in it.
fn outline(function: &Subject, local: LocalId) -> u64 {
    let tokens = function.module.tokens(function.body.locals[local].line.span).map(|token| token.text);
    hash(tokens.filter(|token| !token.starts_with(['%', '!', '#'])).collect::<Vec<_>>())
}

impl Aim {
    pub fn of(functions: Pair<&Subject>) -> Aim {
        let outlines = functions.map(|function| {
            let instructions = function.body.instructions().filter(|&local| !function.skips(local));
            instructions.map(|local| (local, outline(function, local))).collect::<Vec<_>>()
        });
        let mut counts = FxHashMap::<u64, Pair<usize>>::default();
        for side in Side::BOTH {
            outlines[side].iter().for_each(|&(_, outline)| counts.entry(outline).or_default()[side] += 1);
        }
        Aim(Pair::from_fn(|side| {
            let Subject { module, body, .. } = functions[side];
            let changed = outlines[side].iter().filter(|(_, outline)| !counts[outline].agrees());
            let changed: FxHashSet<LocalId> = changed.map(|&(local, _)| body.locals[local].block).collect();
            let leads_there = |&local: &LocalId| {
                let mut named = module.slots(body.locals[local].line).iter().filter_map(|slot| slot.target.local());
                body.ends_block(local) && named.any(|label| changed.contains(&label))
            };
            let before: FxHashSet<LocalId> =
                body.instructions().filter(leads_there).map(|it| body.locals[it].block).collect();
            let near =
                body.locals.iter().filter(|local| changed.contains(&local.block) || before.contains(&local.block));
            near.map(|local| local.line.span.end).collect()
        }))
    }

    pub fn holds(&self, side: Side, line: Line) -> bool {
        self.0[side].contains(&line.span.end)
    }
}
