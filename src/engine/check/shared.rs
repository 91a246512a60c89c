//! Checks the bodies that were not loaded because both sides share their text.

use rustc_hash::FxHashSet;

use super::{Classes, Finding};
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind};
use crate::pair::{Pair, Side};
use crate::rules::NormalModule;

/// The names of the stubs whose bodies the report would need: those that were paired with another function than
/// planned, those whose lines are to be shown, and those that use an item which is not the same on both sides.
pub fn unproven_bodies(
    modules: Pair<&NormalModule>,
    map: &ModuleMap,
    classes: Pair<&Classes>,
    findings: &[Finding],
) -> Vec<String> {
    let shown: FxHashSet<ItemId> =
        findings.iter().filter(|finding| finding.has_lines()).filter_map(|finding| finding.items.left).collect();
    let is_proven = |function: ItemId| {
        let Some(pair) = map.items.pair_of(Side::Left, function) else { return false };
        let numbers = Pair::from_fn(|side| modules[side].module.stub_number(pair[side]));
        let uses = |side: Side| {
            let uses = modules[side].shared_uses(pair[side]).into_iter().flatten();
            uses.map(move |used| used.map(|item| classes[side][item]))
        };
        numbers.agrees() && !shown.contains(&function) && uses(Side::Left).eq(uses(Side::Right))
    };
    let module = modules.left.module;
    let stubs = module.items_of(ItemKind::Function).filter(|&function| module.stub_number(function).is_some());
    stubs.filter(|&function| !is_proven(function)).map(|function| module.name(function).to_owned()).collect()
}
