//! Puts a proof in the section of each function that changed.

use rustc_hash::FxHashMap;

use super::check::{Classes, Finding};
use crate::diff::{Diff, SectionKind};
use crate::ir::ItemId;
use crate::pair::Pair;
use crate::prove::{Change, Prover, Subject};
use crate::rules::{NameChange, NormalModule, Purpose};

pub fn add(
    prover: &Prover,
    modules: Pair<&NormalModule>,
    classes: Pair<&Classes>,
    findings: &[Finding],
    diff: &mut Diff,
) {
    // LLVM refuses a malformed data layout, so only text that it did not parse has none.
    let Some(layouts) = modules.map(|normal| normal.module.layout()).both() else { return };
    let change = |functions: Pair<ItemId>| {
        let subjects = Pair::from_fn(|side| {
            let (module, function) = (modules[side].module, functions[side]);
            let body = module.items[function].body.as_deref()?;
            Some(Subject {
                module,
                layout: &layouts[side],
                classes: classes[side],
                rules: modules[side].rules,
                locations: modules[side].locations(),
                function,
                body,
            })
        });
        Some(Change { functions: subjects.both()?, compares_linkage: modules.left.purpose == Purpose::Diff })
    };
    let changed = findings.iter().filter(|finding| finding.has_lines());
    let (findings, changes): (Vec<&Finding>, Vec<Change>) =
        changed.filter_map(|finding| Some((finding, change(finding.items.both()?)?))).unzip();

    let mut by_name = FxHashMap::default();
    for ((finding, change), mut proof) in findings.iter().zip(&changes).zip(prover.prove_all(&changes)) {
        proof.leaves_header =
            (proof.leaves_header && finding.line_differs) || finding.name_change == NameChange::Renamed;
        by_name.insert(modules.left.module.name(change.functions.left.function), proof);
    }
    for section in diff.sections.iter_mut().filter(|section| section.kind == SectionKind::Function) {
        section.proof = section.name.left.as_deref().and_then(|name| by_name.remove(name));
    }
    let hidden: Vec<String> = modules
        .left
        .rules
        .topics()
        .filter(|topic| topic.rule.description().bears_on_behaviour)
        .map(|topic| topic.to_string())
        .collect();
    if !changes.is_empty() && !hidden.is_empty() {
        diff.warnings
            .push(format!("the verdicts are about both sides without what these rules hide: {}", hidden.join(", ")));
    }
}
