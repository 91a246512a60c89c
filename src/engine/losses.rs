//! Finds where two texts differ in something that LLVM's parser dropped from both.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::diff::{Detail, Diff, Note, Row, Section};
use crate::engine::check::Finding;
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind, LocalId, Loss, LossKind};
use crate::pair::{Pair, Side};
use crate::rules::{NormalModule, Rule};
use crate::text_diff::not_ir;

/// What an item lost on each side. It has no id where LLVM dropped or renamed it.
#[derive(Default)]
struct Owner<'m> {
    items: Pair<Option<ItemId>>,
    losses: Pair<Vec<&'m Loss>>,
}

/// `narrow` drops the findings that the user did not ask for.
pub fn of_modules(modules: Pair<&NormalModule>, map: &ModuleMap, narrow: impl FnOnce(&mut Vec<Finding>)) -> Diff {
    if modules.left.module.losses.list.is_empty() && modules.right.module.losses.list.is_empty() {
        return Diff::default();
    }
    let mut all: Vec<_> = owners(modules, map).map(|owner| (owner.items, mismatches(modules, map, &owner))).collect();
    all.retain(|(_, mismatches)| !mismatches.is_empty());
    let mut findings = all.iter().map(|&(items, _)| Finding::supposed(items)).collect();
    narrow(&mut findings);
    let wanted: BTreeSet<_> = findings.iter().map(|finding| finding.items).collect();
    report(all.into_iter().filter(|(items, _)| wanted.contains(items)).flat_map(|(_, mismatches)| mismatches))
}

/// For two functions that are compared by themselves.
pub fn of_functions(modules: Pair<&NormalModule>, map: &ModuleMap, functions: Pair<ItemId>) -> Diff {
    let losses = Pair::from_fn(|side| {
        let module = modules[side].module;
        module.losses.list.iter().filter(|loss| loss.owner == module.str(module.items[functions[side]].name)).collect()
    });
    report(mismatches(modules, map, &Owner { items: functions.map(Some), losses }))
}

/// An item with no partner is left out, since it is reported whole.
fn owners<'m>(modules: Pair<&NormalModule<'m>>, map: &ModuleMap) -> impl Iterator<Item = Owner<'m>> {
    let mut owners = BTreeMap::<&str, Owner>::new();
    for side in Side::BOTH {
        let module = modules[side].module;
        let named = module.items.iter_enumerated().filter(|(_, it)| it.kind.is_symbol() || it.kind == ItemKind::Type);
        let named: FxHashMap<&str, ItemId> = named.map(|(id, item)| (module.str(item.name), id)).collect();
        for loss in &module.losses.list {
            let (left_name, items) = match named.get(&*loss.owner).map(|&item| map.items.pair_of(side, item)) {
                Some(Some(pair)) => {
                    (modules.left.module.str(modules.left.module.items[pair.left].name), pair.map(Some))
                }
                Some(None) => continue,
                None => (&*loss.owner, Pair::default()),
            };
            owners.entry(left_name).or_insert(Owner { items, ..Owner::default() }).losses[side].push(loss);
        }
    }
    owners.into_values()
}

fn mismatches<'m>(modules: Pair<&NormalModule>, map: &ModuleMap, owner: &Owner<'m>) -> Vec<Pair<Option<&'m Loss>>> {
    let (rules, left_names) = (modules.left.rules, left_names_of_locals(modules, map, owner.items));
    let mut alike = BTreeMap::<_, Pair<Vec<&Loss>>>::new();
    for side in Side::BOTH {
        for &loss in &owner.losses[side] {
            let as_on_left = |name: &'m String| match (side, &left_names) {
                (Side::Right, Some(names)) => names.get(name.as_str()).copied().unwrap_or(name),
                _ => name.as_str(),
            };
            let locals: Vec<&str> = loss.locals.iter().map(as_on_left).collect();
            alike.entry((loss.kind, loss.rest, locals)).or_default()[side].push(loss);
        }
    }

    let are_both_old = modules.map(|normal| normal.module.losses.may_have_old_markers) == Pair::new(true, true);
    let compares_markers = are_both_old && left_names.is_some() && !rules.ignores(Rule::Lifetimes);
    let mut mismatches = Vec::new();
    for ((kind, ..), mut losses) in alike {
        strike_equal(&mut losses, |loss| loss.dropped);
        if rules.ignores(Rule::GeneratedNames) {
            strike_equal(&mut losses, |loss| loss.dropped_unnamed);
        }
        let count = match kind {
            LossKind::LifetimeSize | LossKind::LifetimeMarker if !compares_markers => 0,
            LossKind::IntrinsicAttributes if rules.ignores(Rule::Attributes) => 0,
            LossKind::LifetimeMarker => losses.left.len().max(losses.right.len()),
            // A line that only one side has is in the report already.
            _ => losses.left.len().min(losses.right.len()),
        };
        mismatches.extend((0..count).map(|index| losses.as_ref().map(|losses| losses.get(index).copied())));
    }
    mismatches.sort_by_key(|losses| losses.newest().map(|loss| (loss.place.len(), &loss.place)));
    mismatches
}

/// What the left calls each value and block of the right. `None` unless both have a body.
fn left_names_of_locals<'m>(
    modules: Pair<&NormalModule<'m>>,
    map: &ModuleMap,
    items: Pair<Option<ItemId>>,
) -> Option<FxHashMap<&'m str, &'m str>> {
    let items = items.both()?;
    let bodies = Pair::from_fn(|side| modules[side].module.items[items[side]].body.as_deref()).both()?;
    let name = |side: Side, local: LocalId| Some(modules[side].module.str(bodies[side].locals.get(local)?.name));
    let pairs = map.bodies.get(&items.left)?.locals.pairs();
    Some(pairs.filter_map(|pair| Some((name(Side::Right, pair.right)?, name(Side::Left, pair.left)?))).collect())
}

/// Takes away the losses for which the other side has one with the same key.
fn strike_equal(losses: &mut Pair<Vec<&Loss>>, key: impl Fn(&Loss) -> u64) {
    let mut counts = Pair::<FxHashMap<u64, isize>>::default();
    for side in Side::BOTH {
        losses[side].iter().for_each(|loss| *counts[side].entry(key(loss)).or_default() += 1);
    }
    for side in Side::BOTH {
        losses[side].retain(|loss| {
            let left_over = counts[side.other()].entry(key(loss)).or_default();
            *left_over -= 1;
            *left_over < 0
        });
    }
}

fn report<'m>(mismatches: impl IntoIterator<Item = Pair<Option<&'m Loss>>>) -> Diff {
    let (mut sections, mut warnings) = (BTreeMap::<&str, Section>::new(), Vec::new());
    for losses in mismatches {
        let Some(newest) = losses.newest() else { continue };
        let what = match newest.kind {
            LossKind::Pointee => "typed pointers",
            LossKind::LifetimeSize | LossKind::LifetimeMarker => "old lifetime markers",
            LossKind::IntrinsicAttributes => {
                let Loss { place, owner, .. } = newest;
                warnings
                    .push(format!("{place}: the attributes of {owner} differ, but LLVM gives an intrinsic its own"));
                continue;
            }
        };
        let lines = losses.map(|loss| Vec::from_iter(loss.map(|loss| loss.text.clone())));
        // The two lines may read the same, and stand in different places.
        let keys = Pair::from_fn(|side| Vec::from_iter(losses[side].map(|_| side)));
        let Some(mut section) = not_ir(what, lines, keys.as_ref().map(Vec::as_slice), Detail::Changes) else {
            continue;
        };
        let places = Side::BOTH.into_iter().filter_map(|side| Some(losses[side]?.place.clone())).collect();
        let mut rows: Vec<Row> = std::mem::take(&mut section.rows);
        rows[0].notes.push(Note::Dropped { owner: newest.owner.clone(), places });
        sections.entry(what).or_insert(section).rows.extend(rows);
    }
    // Two releases of LLVM may disagree on hundreds.
    warnings.truncate(1);
    Diff { sections: sections.into_values().collect(), warnings, ..Diff::default() }
}
