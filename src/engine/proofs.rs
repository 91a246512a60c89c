//! Puts a proof in the section of each function that changed, and of each symbol that those proofs account for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Classes, Finding};
use crate::diff::{Diff, Proof, SectionKind, Verdict};
use crate::ir::{ItemId, ItemKind};
use crate::pair::{Pair, Side};
use crate::prove::{Program, Prover, Subject};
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
    let any_function = |side: Side| {
        let (module, rules, locations) = (modules[side].module, modules[side].rules, modules[side].locations());
        let (function, body) =
            module.items.iter_enumerated().find_map(|(id, item)| Some((id, item.body.as_deref()?)))?;
        Some(Subject { module, layout: &layouts[side], classes: classes[side], rules, locations, function, body })
    };
    let Some(subjects) = Pair::from_fn(any_function).both() else { return };
    let mut program = Program::new(subjects, modules.left.purpose == Purpose::Diff);
    program.is_from_source = prover.is_for_source;

    let findings: Vec<&Finding> = findings.iter().filter(|finding| finding.has_lines()).collect();
    let have_bodies =
        |items: &Pair<ItemId>| Side::BOTH.iter().all(|&side| modules[side].module.items[items[side]].body.is_some());
    let (changed, functions): (Vec<&Finding>, Vec<Pair<ItemId>>) =
        findings.iter().filter_map(|&finding| Some((finding, finding.items.both().filter(have_bodies)?))).unzip();
    let mut proofs: FxHashMap<Pair<Option<ItemId>>, Proof> = FxHashMap::default();
    for (finding, mut proof) in changed.iter().zip(prover.prove_all(&program, &functions)) {
        proof.leaves_header =
            (proof.leaves_header && finding.line_differs) || finding.name_change == NameChange::Renamed;
        proofs.insert(finding.items, proof);
    }
    add_covered(&program, modules, &findings, &mut proofs);

    let names = |items: Pair<Option<ItemId>>| {
        Pair::from_fn(|side| items[side].map(|item| modules[side].module.name(item).to_owned()))
    };
    let mut by_names: FxHashMap<_, Proof> = proofs.into_iter().map(|(items, proof)| (names(items), proof)).collect();
    for section in
        diff.sections.iter_mut().filter(|section| matches!(section.kind, SectionKind::Function | SectionKind::Global))
    {
        section.proof = by_names.remove(&section.name);
    }
    let hidden: Vec<String> = modules
        .left
        .rules
        .topics()
        .filter(|topic| topic.rule.description().bears_on_behaviour)
        .map(|topic| topic.to_string())
        .collect();
    if !functions.is_empty() && !hidden.is_empty() {
        diff.warnings
            .push(format!("the verdicts are about both sides without what these rules hide: {}", hidden.join(", ")));
    }
}

/// Adds proofs for the helpers and tables that only one side has, and for variables that are now known better.
fn add_covered(
    program: &Program,
    modules: Pair<&NormalModule>,
    findings: &[&Finding],
    proofs: &mut FxHashMap<Pair<Option<ItemId>>, Proof>,
) {
    let mut covered = Vec::new();
    for side in Side::BOTH {
        let proved: FxHashSet<ItemId> =
            proofs.iter().filter(|(_, proof)| proof.verdict.is_proved()).filter_map(|(items, _)| items[side]).collect();
        let lone = findings.iter().filter(|finding| finding.items[side.other()].is_none());
        let symbols: Vec<ItemId> = lone
            .clone()
            .filter_map(|finding| finding.items[side])
            .filter(|&item| modules[side].module.items[item].kind.is_symbol())
            .collect();
        let symbols = program.covered(side, &symbols, |user| proved.contains(&user));
        let lone = lone.filter(|finding| finding.items[side].is_some_and(|item| symbols.contains(&item)));
        covered.extend(lone.map(|finding| (finding.items, "nothing uses it that is not proved")));
    }
    let is_variable = |items: &Pair<ItemId>| modules.left.module.items[items.left].kind == ItemKind::Variable;
    for finding in findings.iter().filter(|finding| finding.name_change != NameChange::Renamed) {
        if finding.items.both().filter(is_variable).is_some_and(|items| program.only_gains_true_promises(items)) {
            covered.push((finding.items, "its uses bear out what it now promises"));
        }
    }
    proofs.extend(
        covered.into_iter().map(|(items, reason)| (items, Proof::new(Verdict::Equivalent, Some(reason.to_owned())))),
    );
}
