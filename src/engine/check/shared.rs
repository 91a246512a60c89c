//! Checks the bodies that were not loaded because both sides share their text.

use rustc_hash::FxHashSet;

use super::{Classes, Finding};
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind};
use crate::pair::{Pair, Side};
use crate::rules::NormalModule;

/// The names of the shared functions that the report would need: those that something differs
/// about, and those that use an item which is not the same on both sides.
pub fn unproven_bodies(
    modules: Pair<&NormalModule>,
    map: &ModuleMap,
    classes: Pair<&Classes>,
    findings: &[Finding],
) -> Vec<String> {
    let reported: FxHashSet<ItemId> = findings.iter().filter_map(|finding| finding.items.left).collect();
    let is_proven = |function: ItemId| {
        let pair = map.items.pair_of(Side::Left, function).filter(|_| !reported.contains(&function))?;
        let uses = |side: Side| {
            Some(modules[side].shared_uses(pair[side])?.map(move |used| used.map(|item| classes[side][item])))
        };
        let are_namesakes = Pair::from_fn(|side| modules[side].module.name(pair[side])).agrees();
        Some(are_namesakes && uses(Side::Left)?.eq(uses(Side::Right)?))
    };
    let shared = modules
        .left
        .module
        .items_of(ItemKind::Function)
        .filter(|&function| modules.left.shared_uses(function).is_some());
    shared
        .filter(|&function| is_proven(function) != Some(true))
        .map(|function| modules.left.module.name(function).to_owned())
        .collect()
}
