//! Checks the bodies that were not loaded because both sides share them.

use std::sync::LazyLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Classes, Finding};
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind, Stub};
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
    let is_about_variable = |finding: &Finding| {
        Side::BOTH
            .into_iter()
            .any(|side| finding.items[side].is_some_and(|item| modules[side].kind(item) == ItemKind::Variable))
    };
    // Under `source-locations`, only a loaded body can show that a variable which differs is a mere location.
    let variables_differ = findings.iter().any(is_about_variable);
    let are_all_in_place = LazyLock::new(|| are_all_in_place(modules, map));
    let used_by_shown = LazyLock::new(|| used_by_shown(modules, findings));
    let is_proven = |function: ItemId, stub: Stub| {
        let Some(pair) = map.items.pair_of(Side::Left, function) else { return false };
        let uses = |side: Side| {
            let uses = modules[side].shared_uses(pair[side]).into_iter().flatten();
            uses.map(move |used| used.map(|item| classes[side][item]))
        };
        let is_same_text = || {
            let may_hide_locations = variables_differ && modules.left.may_hide_locations(function);
            !may_hide_locations && !shown.contains(&function) && uses(Side::Left).eq(uses(Side::Right))
        };
        match stub {
            _ if modules.right.module.stub(pair.right) != Some(stub) => false,
            Stub::SameText { .. } => is_same_text(),
            // With its body to go by, the item that uses it might have found another partner.
            Stub::SameTextAmongNamesakes { .. } => {
                is_same_text() && !Side::BOTH.into_iter().any(|side| used_by_shown[side].contains(&pair[side]))
            }
            Stub::WithoutDebugInfo { .. } => !shown.contains(&function),
            Stub::SameBitcode => *are_all_in_place,
            Stub::NotChosen { .. } => true,
        }
    };
    let module = modules.left.module;
    let is_needed = |&function: &ItemId| module.stub(function).is_some_and(|stub| !is_proven(function, stub));
    let functions: Vec<ItemId> = module.items_of(ItemKind::Function).collect();
    functions.into_par_iter().filter(is_needed).map(|function| module.name(function).to_owned()).collect()
}

fn used_by_shown(modules: Pair<&NormalModule>, findings: &[Finding]) -> Pair<FxHashSet<ItemId>> {
    Pair::from_fn(|side| {
        let shown = findings.iter().filter(|finding| finding.has_lines()).filter_map(|finding| finding.items[side]);
        shown.flat_map(|item| modules[side].references(item)).collect()
    })
}

/// Whether each entity is paired with the one in its place. That cannot be told of a node, as LLVM numbers those anew.
fn are_all_in_place(modules: Pair<&NormalModule>, map: &ModuleMap) -> bool {
    let is_in_place = |side: Side, entity| {
        modules[side].kind(entity) != ItemKind::Node && map.items.partner(side, entity) == Some(entity)
    };
    Side::BOTH.into_iter().all(|side| modules[side].entities().all(|entity| is_in_place(side, entity)))
}
