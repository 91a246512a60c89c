//! The engine's second door: are two functions the same, wherever they are and whatever their names?
//!
//! Bodies are paired and compared just as in a diff. What differs is who says whether two globals
//! are the same: not a pairing of two modules, but their identity in the linked program.

mod groups;
mod identity;
mod parameters;
mod program;

use anyhow::{Context, Result, ensure};

use super::DifferenceEngine;
use super::check::Finding;
use super::explain::Explainer;
use super::selection::Selection;
use crate::diff::{Diff, Duplicates};
use crate::ir::{ItemId, Module};
use crate::pair::{Pair, Side};
use crate::rules::{NormalModule, Purpose};
use program::{Definition, Program};

impl DifferenceEngine {
    /// The groups of functions that are the same and, if `near`, of those that differ only in
    /// constants. The group that would save most comes first.
    pub(crate) fn duplicates(&self, modules: &[Module], least_size: usize, near: bool) -> Result<Vec<Duplicates>> {
        let candidates = groups::candidates(modules, &self.selection, least_size)?;
        let purposes = [Purpose::Merge, Purpose::MergeWithParameters].into_iter().take(1 + usize::from(near));
        let mut groups: Vec<Duplicates> =
            purposes.flat_map(|purpose| groups::find(modules, self.rules, purpose, &candidates)).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.saving()));
        Ok(groups)
    }

    /// Why two functions are no duplicates. Both sides may be the very same module.
    pub(crate) fn diff_functions(&self, modules: Pair<&Module>, names: Pair<&str>) -> Result<Diff> {
        let distinct = if std::ptr::eq(modules.left, modules.right) {
            vec![modules.left]
        } else {
            vec![modules.left, modules.right]
        };
        let normal: Vec<NormalModule> =
            distinct.iter().map(|module| NormalModule::new(module, self.rules, Purpose::Merge)).collect();
        let functions = Pair::from_fn(|side| {
            let module = if side == Side::Left { 0 } else { normal.len() - 1 };
            find_definition(modules[side], names[side]).map(|function| Definition { module, function })
        });
        let functions = functions.transpose()?;

        let diff = Program::new(&normal).compare(functions, |modules, map, classes, finding: Option<Finding>| {
            Explainer { modules, map, classes, detail: self.detail }.explain(finding.as_slice())
        });
        Ok(Diff { warnings: distinct.iter().flat_map(|module| module.warnings.clone()).collect(), ..diff })
    }
}

fn find_definition(module: &Module, name: &str) -> Result<ItemId> {
    let functions: Vec<ItemId> = module.items.indices().filter(|&item| module.items[item].body.is_some()).collect();
    let names: Vec<&str> = functions.iter().map(|&function| module.name(function)).collect();
    let picked: Vec<ItemId> = functions
        .iter()
        .zip(Selection::pick_exactly(name, &names))
        .filter_map(|(&function, picked)| picked.then_some(function))
        .collect();
    ensure!(picked.len() <= 1, "{} functions are called `{name}`; give the mangled name", picked.len());
    picked.first().copied().with_context(|| format!("no function named `{name}` is defined"))
}
