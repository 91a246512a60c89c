//! Judges each item of two modules.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Classes, Equality, Verdicts};
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind};
use crate::lists::{common_subsequence, longest_increasing};
use crate::pair::{Pair, Side};
use crate::rules::{Forms, NameChange, NormalModule, sections_of};

/// An item, or a pair of them, that differs in some way.
pub struct Finding {
    pub items: Pair<Option<ItemId>>,
    pub name_change: NameChange,
    /// Whether the definitions differ; for functions, the headers.
    pub line_differs: bool,
    /// Whether a variable has another place within its section.
    pub moved: bool,
    /// For bodies that differ.
    pub verdicts: Option<Verdicts>,
}

impl Finding {
    fn new(items: Pair<Option<ItemId>>, line_differs: bool) -> Finding {
        Finding { items, name_change: NameChange::None, line_differs, moved: false, verdicts: None }
    }

    fn one_sided(side: Side, item: ItemId) -> Finding {
        Finding::new(Pair::oriented(side, Some(item), None), true)
    }

    /// Stands for a difference that was not seen, to ask a selection whether it would want it.
    pub fn supposed(items: Pair<Option<ItemId>>) -> Finding {
        Finding::new(items, true)
    }

    /// About how many lines a report marks for it.
    pub fn marked(&self) -> usize {
        let definitions = usize::from(self.items.left.is_some()) + usize::from(self.items.right.is_some());
        usize::from(self.line_differs) * definitions + self.verdicts.as_ref().map_or(0, Verdicts::marked)
    }

    /// Whether anything but a hash in the name differs.
    pub fn has_lines(&self) -> bool {
        self.line_differs || self.moved || self.verdicts.is_some() || self.name_change == NameChange::Renamed
    }
}

pub fn findings(modules: Pair<&NormalModule>, map: &ModuleMap, classes: Pair<&Classes>) -> Vec<Finding> {
    let moved = moved_within_sections(modules, map);
    // A block address is paired only if its function and its block are.
    let pairs: Vec<Pair<ItemId>> =
        map.items.pairs().filter(|pair| modules.left.kind(pair.left) != ItemKind::BlockAddress).collect();
    let finding = |pair: Pair<ItemId>| {
        let (name_change, moved) = (name_change(modules, map, pair), moved.contains(&pair.left));
        match judge(modules, map, classes, pair) {
            Some(content) => Some(Finding { name_change, moved, ..content }),
            None if !moved && name_change == NameChange::None => None,
            None => Some(Finding { name_change, moved, ..Finding::new(pair.map(Some), false) }),
        }
    };
    let mut findings: Vec<Finding> = pairs.into_par_iter().filter_map(finding).collect();
    drop_unused_types(modules, &mut findings);
    findings.extend(changed_settings(modules, classes));
    for side in Side::BOTH {
        let alone = modules[side]
            .entities()
            .filter(|&item| !map.items.is_paired(side, item) && counts_alone(modules[side], item));
        findings.extend(alone.map(|item| Finding::one_sided(side, item)));
    }
    findings
}

/// How the definitions and the bodies of two items differ, if they do.
pub fn judge(
    modules: Pair<&NormalModule>,
    map: &ModuleMap,
    classes: Pair<&Classes>,
    pair: Pair<ItemId>,
) -> Option<Finding> {
    let equality = Equality::new(classes);
    let line_differs = !equality.forms(Pair::from_fn(|side| modules[side].form(pair[side])).both()?)
        && !are_leniently_equal(modules, equality, pair);
    let verdicts = Pair::from_fn(|side| modules[side].body(pair[side])).both().map(|bodies| {
        let body_map = &map.bodies[&pair.left];
        Verdicts::of(body_map.outlines(bodies).as_ref(), body_map, equality, modules.left.rules)
    });
    let verdicts = verdicts.filter(|verdicts| verdicts.marked() > 0);
    (line_differs || verdicts.is_some()).then(|| Finding { verdicts, ..Finding::new(pair.map(Some), line_differs) })
}

fn are_leniently_equal(modules: Pair<&NormalModule>, equality: Equality, pair: Pair<ItemId>) -> bool {
    let (mut left, mut right) = (Forms::default(), Forms::default());
    let forms =
        Pair::new(modules.left.lenient_form(pair.left, &mut left), modules.right.lenient_form(pair.right, &mut right));
    forms.both().is_some_and(|forms| equality.forms(forms))
}

fn name_change(modules: Pair<&NormalModule>, map: &ModuleMap, pair: Pair<ItemId>) -> NameChange {
    // A comdat that is named after a symbol follows that symbol's name.
    let namesakes = Pair::from_fn(|side| modules[side].namesake_of_comdat(pair[side])).both();
    if namesakes.is_some_and(|symbols| map.items.contains(symbols)) {
        return NameChange::None;
    }
    modules.left.naming(pair.left).change_to(modules.right.naming(pair.right), modules.left.rules)
}

/// Whether an item that only one side has is reported. A type, a comdat or a node is printed only
/// because something uses it, and that user is reported instead.
fn counts_alone(module: &NormalModule, item: ItemId) -> bool {
    match module.kind(item) {
        ItemKind::Function => !module.is_intrinsic(item),
        kind => kind.is_symbol() || kind == ItemKind::NamedMetadata,
    }
}

/// LLVM also prints the types that only ignored attributes and debug records use.
fn drop_unused_types(modules: Pair<&NormalModule>, findings: &mut Vec<Finding>) {
    let is_type = |finding: &Finding| finding.items.left.is_some_and(|item| modules.left.kind(item) == ItemKind::Type);
    if findings.iter().any(is_type) {
        let is_used = Pair::in_parallel(|side| {
            let module = modules[side];
            let roots = module
                .entities()
                .filter(|&item| module.kind(item).is_symbol() || module.kind(item) == ItemKind::NamedMetadata);
            module.reachable(roots.collect(), |_| true)
        });
        let is_used = |finding: &Finding| {
            Side::BOTH.into_iter().any(|side| finding.items[side].is_some_and(|item| is_used[side][item]))
        };
        findings.retain(|finding| !is_type(finding) || is_used(finding));
    }
}

fn changed_settings(modules: Pair<&NormalModule>, classes: Pair<&Classes>) -> Vec<Finding> {
    let settings = modules.map(|normal| {
        normal.module.items_of(ItemKind::Setting).filter(|&item| normal.is_compared(item)).collect::<Vec<_>>()
    });
    let keys = Pair::from_fn(|side| settings[side].iter().map(|&item| classes[side][item]).collect::<Vec<_>>());
    let common = common_subsequence(keys.as_ref().map(Vec::as_slice));
    let Pair { left, right } = Pair::from_fn(|side| {
        let kept: FxHashSet<usize> = common.iter().map(|pair| pair[side]).collect();
        settings[side]
            .iter()
            .enumerate()
            .filter(|(index, _)| !kept.contains(index))
            .map(|(_, &item)| item)
            .collect::<Vec<_>>()
    });

    let (mut findings, mut right) = (Vec::new(), right.into_iter().peekable());
    for left in left {
        let replacement = right.next_if(|&right| modules.right.module.name(right) == modules.left.module.name(left));
        findings.push(Finding::new(Pair::new(Some(left), replacement), true));
    }
    findings.extend(right.map(|item| Finding::one_sided(Side::Right, item)));
    findings
}

/// The variables that both sides have in each section, in the left side's order. A table such as `.init_array` is read
/// in order, so they must keep it.
fn by_section(modules: Pair<&NormalModule>, map: &ModuleMap) -> impl Iterator<Item = Vec<Pair<ItemId>>> {
    let mut sections: FxHashMap<String, Vec<Pair<ItemId>>> = FxHashMap::default();
    for pair in
        modules.left.module.items_of(ItemKind::Variable).filter_map(|variable| map.items.pair_of(Side::Left, variable))
    {
        let Pair { left, right } = Pair::from_fn(|side| sections_of(modules[side].module, pair[side]));
        for section in left.into_iter().filter(|section| right.contains(section)) {
            sections.entry(section).or_default().push(pair);
        }
    }
    sections.into_values()
}

/// As few variables as explain the new order.
fn moved_within_sections(modules: Pair<&NormalModule>, map: &ModuleMap) -> FxHashSet<ItemId> {
    let moved_in = |pairs: Vec<Pair<ItemId>>| {
        let stays = longest_increasing(&pairs.iter().map(|pair| pair.right).collect::<Vec<_>>());
        pairs.into_iter().zip(stays).filter(|&(_, stays)| !stays).map(|(pair, _)| pair.left)
    };
    by_section(modules, map).flat_map(moved_in).collect()
}

/// Marks each chosen variable as moved that has changed places with one that is not chosen, whichever of the two the
/// whole report would blame.
pub fn mark_moves_past_others(
    modules: Pair<&NormalModule>,
    map: &ModuleMap,
    is_chosen: impl Fn(ItemId) -> bool,
    findings: &mut Vec<Finding>,
) {
    let mut moved = BTreeSet::new();
    for pairs in by_section(modules, map) {
        let mut others: Vec<ItemId> =
            pairs.iter().filter(|pair| !is_chosen(pair.left)).map(|pair| pair.right).collect();
        others.sort_unstable();
        // Those before it on the left must be just those before it on the right.
        let (mut count, mut last) = (0, None);
        for pair in pairs {
            if !is_chosen(pair.left) {
                (count, last) = (count + 1, last.max(Some(pair.right)));
            } else if last > Some(pair.right) || others.partition_point(|&other| other < pair.right) != count {
                moved.insert(pair.map(Some));
            }
        }
    }
    findings.iter_mut().for_each(|finding| finding.moved |= moved.remove(&finding.items));
    findings.extend(moved.into_iter().map(|items| Finding { moved: true, ..Finding::new(items, false) }));
}
