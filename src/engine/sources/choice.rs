//! Tells the loader what the user chose, and checks that the bodies which it left out for that do not matter.

use super::finding_about;
use crate::engine::check::Finding;
use crate::engine::map::ModuleMap;
use crate::engine::selection::{Callees, Selection};
use crate::ir::{ItemKind, Stub};
use crate::load::Wanted;
use crate::pair::{Pair, Side};
use crate::rules::NormalModule;

/// Which of `names` are chosen.
pub fn picks(selection: &Selection, names: &[&str]) -> Vec<bool> {
    let by_name = selection.names.iter().map(|name| Selection::pick_exactly(name, names));
    let by_pattern = selection.functions.iter().map(|pattern| Selection::pick(pattern, names));
    let mut is_chosen = vec![false; names.len()];
    for picks in by_name.chain(by_pattern) {
        is_chosen.iter_mut().zip(picks).for_each(|(is_chosen, is_picked)| *is_chosen |= is_picked);
    }
    is_chosen
}

pub fn callees(selection: &Selection) -> Wanted {
    match selection.callees {
        Callees::Ignore => Wanted::Never,
        Callees::Mention => Wanted::IfUnchanged,
        Callees::Compare => Wanted::Always,
    }
}

/// The names of all bodies that were left out as not chosen, if a difference in them would change the report.
pub fn needed_after_all(
    selection: &Selection,
    modules: Pair<&NormalModule>,
    map: &ModuleMap,
    findings: &[Finding],
) -> Vec<String> {
    let module = modules.left.module;
    let is_unseen = |&function: &_| matches!(module.stub(function), Some(Stub::NotChosen { .. }));
    let unseen: Vec<_> = module.items_of(ItemKind::Function).filter(is_unseen).collect();
    let outcome = |differing: &[_]| {
        let pairs = differing.iter().filter_map(|&function| map.items.pair_of(Side::Left, function));
        let seen = findings.iter().filter(|finding| finding.has_lines()).map(|finding| finding.items);
        let mut findings = seen.chain(pairs.map(|pair| pair.map(Some))).map(finding_about).collect();
        let narrowed = selection.narrow(modules, map, &mut findings);
        (findings.len(), narrowed.excluded, narrowed.warning)
    };
    if unseen.is_empty() || outcome(&unseen) == outcome(&[]) {
        return Vec::new();
    }
    unseen.into_iter().map(|function| module.name(function).to_owned()).collect()
}
