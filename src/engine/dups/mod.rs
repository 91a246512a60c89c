//! The engine's second door: are two functions the same, wherever they are and whatever their names?
//!
//! Bodies are paired and compared just as in a diff. What differs is who says whether two globals
//! are the same: not a pairing of two modules, but their identity in the linked program.

mod groups;
mod identity;
mod parameters;
mod program;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::DifferenceEngine;
use super::check::Finding;
use super::selection::Selection;
use crate::diff::{Diff, Duplicates};
use crate::engine::losses;
use crate::ir::{ItemId, ItemKind, Module};
use crate::pair::{Pair, Side};
use crate::rules::{NormalModule, Purpose};
use crate::syntax;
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
            let mut diff = self.explain(modules, map, classes, finding.as_slice()).expect("the modules are whole");
            diff.sections.extend(losses::of_functions(modules, map, functions.map(|it| it.function)).sections);
            diff
        });
        let of_loading = distinct.iter().flat_map(|module| module.warnings.clone());
        Ok(Diff { warnings: of_loading.chain(diff.warnings).collect(), ..diff })
    }
}

/// An alias stands for its target.
fn find_definition(module: &Module, name: &str) -> Result<ItemId> {
    let (names, functions): (Vec<&str>, Vec<ItemId>) =
        module.items.indices().filter_map(|item| Some((module.name(item), definition_behind(module, item)?))).unzip();
    let picks = functions.into_iter().zip(Selection::pick_exactly(name, &names));
    let mut picked: Vec<ItemId> = picks.filter(|&(_, is_picked)| is_picked).map(|(function, _)| function).collect();
    picked.sort_unstable();
    picked.dedup();
    ensure!(picked.len() <= 1, "{} functions are called `{name}`; give the mangled name", picked.len());
    picked.first().copied().with_context(|| format!("no function named `{name}` is defined"))
}

/// A function that has a body, or the one of which `symbol` is an alias.
fn definition_behind(module: &Module, mut symbol: ItemId) -> Option<ItemId> {
    // In broken IR, aliases can form a cycle.
    let mut seen = FxHashSet::default();
    while module.items[symbol].kind == ItemKind::Alias && seen.insert(symbol) {
        let Some(syntax::Definition::Variable(alias)) = module.view_of(symbol) else { return None };
        let aliasee = alias.value.filter(|_| alias.keyword == "alias")?;
        symbol = module.target(module.items[symbol].line, aliasee.value.span)?.item()?;
    }
    Some(symbol).filter(|&function| module.items[function].body.is_some())
}
