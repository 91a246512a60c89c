//! Narrows a comparison to some symbols.

use index_vec::IndexVec;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::check::Finding;
use super::map::ModuleMap;
use crate::demangle::demangle;
use crate::ir::{ItemId, ItemKind, unescape, unquote};
use crate::pair::{Pair, Side};
use crate::rules::{NameChange, NormalModule};

/// The symbols to compare. If it is empty, whole modules are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// Exact names, with or without `@`.
    pub names: Vec<String>,
    /// Each selects the function of that name or, if there is none, those that it matches as a
    /// regular expression. Mangled and demangled names both count.
    pub functions: Vec<String>,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.functions.is_empty()
    }

    /// Which of `names` one of [`Selection::functions`] picks.
    pub fn pick(pattern: &str, names: &[&str]) -> Vec<bool> {
        let exact = Selection::pick_exactly(pattern, names);
        let Some(regex) = Regex::new(pattern).ok().filter(|_| !exact.contains(&true)) else { return exact };
        names
            .iter()
            .map(|name| regex.is_match(unquote(name)) || demangle(name).is_some_and(|name| regex.is_match(&name)))
            .collect()
    }

    /// Which of `names` are `wanted`, as they stand or else demangled.
    pub fn pick_exactly(wanted: &str, names: &[&str]) -> Vec<bool> {
        let mangled: Vec<bool> = names.iter().map(|name| is_named(name, wanted)).collect();
        if mangled.contains(&true) {
            mangled
        } else {
            names.iter().map(|name| demangle(name).as_deref() == Some(wanted)).collect()
        }
    }

    /// Fails if something was selected that does not exist: that must not pass for "the same".
    pub fn check_all_matched(&self, unmatched: &[String]) -> anyhow::Result<()> {
        let Some(wanted) = unmatched.first() else { return Ok(()) };
        anyhow::ensure!(self.functions.contains(wanted), "neither side has a symbol named `{wanted}`");
        match Regex::new(wanted) {
            Ok(_) => anyhow::bail!("no function matches `{wanted}`"),
            Err(error) => anyhow::bail!("no function is named `{wanted}`, and it is no valid pattern: {error}"),
        }
    }

    /// Keeps the findings about the selected symbols. Returns what matched nothing.
    pub(super) fn apply(
        &self,
        modules: Pair<&NormalModule>,
        map: &ModuleMap,
        findings: &mut Vec<Finding>,
    ) -> Vec<String> {
        if self.is_empty() {
            return Vec::new();
        }
        let symbols_of = |side: Side| {
            modules[side]
                .entities()
                .filter(move |&item| modules[side].kind(item).is_symbol())
                .map(move |item| (side, item))
        };
        let symbols: Vec<(Side, ItemId)> = Side::BOTH.into_iter().flat_map(symbols_of).collect();
        let functions: Vec<_> =
            symbols.iter().copied().filter(|&(side, item)| modules[side].kind(item) == ItemKind::Function).collect();
        let name_of = |&(side, item): &(Side, ItemId)| modules[side].module.name(item);
        let function_names: Vec<&str> = functions.iter().map(name_of).collect();

        let by_name = self
            .names
            .iter()
            .map(|name| (name, symbols.iter().filter(|symbol| is_named(name_of(symbol), name)).collect::<Vec<_>>()));
        let by_pattern = self.functions.iter().map(|pattern| {
            let picked = functions.iter().zip(Selection::pick(pattern, &function_names));
            (pattern, picked.filter_map(|(function, picked)| picked.then_some(function)).collect())
        });
        let (mut roots, mut unmatched) = (Pair::<Vec<ItemId>>::default(), Vec::new());
        for (wanted, found) in by_name.chain(by_pattern) {
            unmatched.extend(found.is_empty().then(|| wanted.clone()));
            for &(side, item) in found {
                roots[side].push(item);
                roots[side.other()].extend(map.items.partner(side, item));
            }
        }
        let selected = Pair::from_fn(|side| with_their_parts(modules[side], &roots[side]));
        let mentioned = Pair::from_fn(|side| {
            let users = selected[side].indices().filter(|&item| selected[side][item]);
            users.flat_map(|user| modules[side].references(user)).collect::<FxHashSet<_>>()
        });
        // The users of a renamed symbol are unmarked only because the rename is shown.
        findings.retain(|finding| {
            let is_wanted = |side: Side, item: ItemId| {
                selected[side][item] || (finding.name_change != NameChange::None && mentioned[side].contains(&item))
            };
            Side::BOTH.into_iter().any(|side| finding.items[side].is_some_and(|item: ItemId| is_wanted(side, item)))
        });
        unmatched
    }
}

/// Whether a printed name is the one that a user wrote, as printed or as it is in the object file.
fn is_named(printed: &str, wanted: &str) -> bool {
    let (printed, bare) = (unquote(printed), unquote(wanted.strip_prefix('@').unwrap_or(wanted)));
    printed == wanted || printed == bare || (printed.contains('\\') && unescape(printed) == bare.as_bytes())
}

/// A symbol takes along what it uses that has no name of its own to be selected by: string
/// literals, types and nodes.
fn with_their_parts(module: &NormalModule, roots: &[ItemId]) -> IndexVec<ItemId, bool> {
    module.reachable(roots.to_vec(), |used| !module.kind(used).is_symbol() || module.is_private(used))
}
