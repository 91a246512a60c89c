//! Checks that the bodies which the loader left out, as they were not chosen, do not matter.

use super::Selection;
use crate::engine::check::Finding;
use crate::engine::map::ModuleMap;
use crate::ir::{ItemKind, Stub};
use crate::pair::{Pair, Side};
use crate::rules::NormalModule;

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
        let mut findings = seen.chain(pairs.map(|pair| pair.map(Some))).map(Finding::supposed).collect();
        let narrowed = selection.narrow(modules, map, &mut findings);
        (findings.len(), narrowed.excluded, narrowed.warning)
    };
    if unseen.is_empty() || outcome(&unseen) == outcome(&[]) {
        return Vec::new();
    }
    unseen.into_iter().map(|function| module.name(function).to_owned()).collect()
}
