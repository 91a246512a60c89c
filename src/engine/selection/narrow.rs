//! Keeps the findings that the user asked for.

use regex::Regex;
use rustc_hash::FxHashSet;

use super::scope::{SidedItem, Uses, items_of};
use super::{Callees, Selection, is_named, matches};
use crate::engine::check::{Finding, mark_moves_past_others};
use crate::engine::map::ModuleMap;
use crate::pair::{Pair, Side};
use crate::rules::{NameChange, NormalModule};

/// What there is to say about the findings that were dropped.
#[derive(Default)]
pub struct Narrowed {
    /// The names and patterns that neither module has.
    pub unmatched: Vec<String>,
    /// How many symbols differ that were excluded.
    pub excluded: usize,
    pub warning: Option<String>,
}

#[derive(Default)]
struct Chosen {
    by_name: Vec<SidedItem>,
    by_pattern: Vec<SidedItem>,
    unmatched: Vec<String>,
}

impl Selection {
    pub(in crate::engine) fn narrow(
        &self,
        modules: Pair<&NormalModule>,
        map: &ModuleMap,
        findings: &mut Vec<Finding>,
    ) -> Narrowed {
        if self.is_empty() && self.excluded.is_empty() {
            return Narrowed::default();
        }
        let uses = Uses::new(modules, map);
        let chosen = self.choose(&uses);
        let excluded = self.find_excluded(&uses, &chosen.by_name);
        let mut outside = Vec::new();
        let roots = [chosen.by_name, chosen.by_pattern].concat();
        if !self.is_empty() {
            let scope = scope(&uses, &roots, self.callees == Callees::Compare);
            // The users of a renamed symbol are unmarked only because the rename is shown.
            let used: FxHashSet<SidedItem> = scope.iter().flat_map(|&user| uses.used_by(user)).collect();
            let is_wanted = |finding: &Finding| {
                touches(finding, &scope) || (finding.name_change != NameChange::None && touches(finding, &used))
            };
            outside.extend(findings.extract_if(.., |finding| !is_wanted(finding)));
            mark_moves_past_others(modules, map, |left| scope.contains(&(Side::Left, left)), findings);
        }
        let mut warning = None;
        if self.callees == Callees::Mention {
            outside.retain(|finding| finding.has_lines() && !touches(finding, &excluded));
            warning = mention_callees(&uses, roots, findings, &outside);
        }
        Narrowed { unmatched: chosen.unmatched, excluded: drop_excluded(&uses, &excluded, findings), warning }
    }

    fn choose(&self, uses: &Uses) -> Chosen {
        let mut chosen = Chosen::default();
        for name in &self.names {
            let found: Vec<_> = uses.symbols.iter().filter(|&&symbol| is_named(uses.name(symbol), name)).collect();
            if found.is_empty() {
                chosen.unmatched.push(name.clone());
            }
            chosen.by_name.extend(found);
        }
        let functions: Vec<_> = uses.symbols.iter().copied().filter(|&symbol| uses.is_callable(symbol)).collect();
        let names: Vec<&str> = functions.iter().map(|&function| uses.name(function)).collect();
        for pattern in &self.functions {
            let picks = Selection::pick(pattern, &names);
            if !picks.contains(&true) {
                chosen.unmatched.push(pattern.clone());
            }
            let is_name = Selection::pick_exactly(pattern, &names).contains(&true);
            let list = if is_name { &mut chosen.by_name } else { &mut chosen.by_pattern };
            list.extend(functions.iter().zip(picks).filter(|&(_, is_picked)| is_picked).map(|(function, _)| function));
        }
        chosen
    }

    /// A renamed symbol is excluded only if both its names are.
    fn find_excluded(&self, uses: &Uses, chosen_by_name: &[SidedItem]) -> FxHashSet<SidedItem> {
        // The patterns were checked when they were given.
        let patterns: Vec<Regex> = self.excluded.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect();
        if patterns.is_empty() {
            return FxHashSet::default();
        }
        let wanted = uses.with_targets(chosen_by_name.iter().copied());
        let is_match = |symbol| patterns.iter().any(|pattern| matches(pattern, uses.name(symbol)));
        let symbols = uses.symbols.iter().copied().filter(|symbol| !wanted.contains(symbol));
        symbols.filter(|&symbol| is_match(symbol) && uses.partner(symbol).is_none_or(is_match)).collect()
    }
}

fn touches(finding: &Finding, items: &FxHashSet<SidedItem>) -> bool {
    items_of(finding).any(|item| items.contains(&item))
}

fn scope(uses: &Uses, roots: &[SidedItem], with_callees: bool) -> FxHashSet<SidedItem> {
    let follows = |user, used| uses.takes_along(user, used) || (with_callees && uses.is_callee(used));
    uses.reach(roots.iter().copied(), follows)
}

/// "The same" must not be taken to cover the internal code that an unchanged symbol runs.
fn mention_callees(uses: &Uses, mut roots: Vec<SidedItem>, shown: &[Finding], outside: &[Finding]) -> Option<String> {
    const MOST_NAMES: usize = 3;
    let changed: FxHashSet<SidedItem> = shown.iter().flat_map(items_of).collect();
    roots.retain(|root| !changed.contains(root));
    let callees = scope(uses, &roots, true);
    let names: Vec<&str> = (outside.iter().filter(|finding| touches(finding, &callees)))
        .filter_map(|finding| items_of(finding).last())
        .map(|(side, item)| {
            let module = uses.modules[side].module;
            module.str(module.items[item].name)
        })
        .collect();
    let list = match names.len() {
        0 => return None,
        1..=MOST_NAMES => names.join(", "),
        count => format!("{} and {} more", names[..MOST_NAMES].join(", "), count - MOST_NAMES),
    };
    Some(format!("what was chosen depends on internal code or data that changed: {list}; --callees compares that too"))
}

/// Drops the findings about `excluded` symbols, and about the literals, types and nodes that only those
/// use. Returns how many symbols that were.
fn drop_excluded(uses: &Uses, excluded: &FxHashSet<SidedItem>, findings: &mut Vec<Finding>) -> usize {
    if excluded.is_empty() {
        return 0;
    }
    let theirs = uses.reach(excluded.iter().copied(), |_, used| uses.is_nameless(used));
    let entities = Side::BOTH.into_iter().flat_map(|side| uses.modules[side].entities().map(move |item| (side, item)));
    let others = entities.filter(|entity| !theirs.contains(entity));
    let needed = uses.reach(others, |_, used| uses.is_nameless(used) && !excluded.contains(&used));
    let dropped = findings.extract_if(.., |finding| touches(finding, &theirs) && !touches(finding, &needed));
    dropped.filter(|finding| items_of(finding).any(|item| uses.kind(item).is_symbol())).count()
}
