//! From two modules to a [`Diff`]: [`pairing`] proposes a [`map`], [`check`] decides what differs under
//! it, and [`explain`] puts that into rows.

mod check;
mod dups;
mod effects;
mod explain;
mod losses;
mod map;
mod pairing;
mod partners;
mod proofs;
mod selection;

use serde::{Deserialize, Serialize};

use crate::diff::{Detail, Diff, Hidden};
use crate::hash::hash_in_any_order;
use crate::ir::Module;
use crate::pair::Pair;
use crate::prove::Prover;
use crate::rules::{NormalModule, Purpose, Rules};
use check::{Classes, Finding};
use explain::Explainer;
use map::ModuleMap;
use selection::Narrowed;
pub use selection::{Callees, Hints, Rename, Selection};
pub use {map::Bijection, partners::Partners};

/// Compares modules under a set of rules.
#[derive(Clone, Debug, Default)]
pub struct DifferenceEngine {
    pub(crate) rules: Rules,
    pub(crate) selection: Selection,
    pub(crate) detail: Detail,
    pub(crate) finds_effects: bool,
    pub(crate) prover: Option<Prover>,
}

/// Carries an engine to a worker process, without making its layout part of the library's API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "DifferenceEngine")]
pub struct EngineLayout {
    #[serde(with = "crate::rules::by_names")]
    rules: Rules,
    selection: Selection,
    detail: Detail,
    finds_effects: bool,
    prover: Option<Prover>,
}

impl DifferenceEngine {
    /// An engine that treats as noise what `rules` ignores.
    pub fn new(rules: Rules) -> Self {
        DifferenceEngine { rules, ..Self::default() }
    }

    /// How `right` differs from `left`.
    pub fn diff(&self, left: &Module, right: &Module) -> Diff {
        self.diff_abridged(Pair::new(left, right)).expect("only the loader of a pair of inputs leaves bodies out")
    }

    /// A hash of the bodies in a module, which it shares with any module that is the same.
    pub(crate) fn fingerprint(&self, module: &Module) -> u64 {
        let normal = NormalModule::new(module, self.rules.with_bare_markers(true), Purpose::Diff);
        let bodies = normal.entities().filter_map(|item| normal.body(item));
        hash_in_any_order(0, bodies.map(|body| pairing::fingerprint(body, |_| 0)))
    }

    /// Whether the loader must leave no function's body out.
    pub(crate) fn needs_whole_modules(&self) -> bool {
        self.prover.is_some()
    }

    /// `None` if the effects depend on a body that was left out.
    fn explain(
        &self,
        modules: Pair<&NormalModule>,
        map: &ModuleMap,
        classes: Pair<&Classes>,
        findings: &[Finding],
    ) -> Option<Diff> {
        let mut diff = Explainer { modules, map, classes, detail: self.detail }.explain(findings);
        if let Some(prover) = &self.prover {
            proofs::add(prover, modules, classes, findings, &mut diff);
        }
        if self.finds_effects {
            effects::add(modules.map(|normal| normal.module), findings, &mut diff)?;
        }
        Some(diff)
    }

    /// Compares modules that lack the bodies which they share. Fails with the names of those that
    /// are needed after all, or with none if any may be.
    pub(crate) fn diff_abridged(&self, loaded: Pair<&Module>) -> Result<Diff, Vec<String>> {
        let rules =
            self.rules.with_bare_markers(loaded.left.losses.has_bare_markers || loaded.right.losses.has_bare_markers);
        let mut modules = Pair::in_parallel(|side| NormalModule::new(loaded[side], rules, Purpose::Diff));
        let renamed = Pair::from_fn(|side| self.selection.rename(&mut modules[side]));
        let modules = modules.as_ref();

        let map = pairing::pair_modules(modules);
        let classes = check::classify(modules, &map.items);
        let mut findings = check::findings(modules, &map, classes.as_ref());
        let mut needed = check::unproven_bodies(modules, &map, classes.as_ref(), &findings);
        needed.extend(selection::needed_after_all(&self.selection, modules, &map, &findings));
        if !needed.is_empty() {
            return Err(needed);
        }

        let Narrowed { unmatched, excluded, warning } = self.selection.narrow(modules, &map, &mut findings);
        let renames = selection::count_renames(modules, &map, renamed.as_ref().map(Vec::as_slice));
        let hidden = Hidden { symbols: excluded, renames, ..Hidden::default() };
        let losses = losses::of_modules(modules, &map, |lost| _ = self.selection.narrow(modules, &map, lost));
        let warnings =
            [&loaded.left.warnings[..], &loaded.right.warnings[..], &losses.warnings, warning.as_slice()].concat();
        let mut diff = self.explain(modules, &map, classes.as_ref(), &findings).ok_or_else(Vec::new)?;
        diff.sections.extend(losses.sections);
        let compilers = loaded.map(Module::compilers);
        let is_across_compilers = !compilers.agrees() && !compilers.left.is_empty() && !compilers.right.is_empty();
        Ok(Diff { warnings: [warnings, diff.warnings].concat(), unmatched, hidden, is_across_compilers, ..diff })
    }
}
