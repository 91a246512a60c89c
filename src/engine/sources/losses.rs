//! Warns where two texts differ in something that LLVM's parser dropped from both.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::engine::check::Finding;
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind, Loss, LossKind};
use crate::pair::{Pair, Side};
use crate::rules::{NormalModule, Rule};

/// One warning for each kind of loss. `narrow` drops the findings that the user did not ask for.
pub fn warnings(modules: Pair<&NormalModule>, map: &ModuleMap, narrow: impl FnOnce(&mut Vec<Finding>)) -> Vec<String> {
    let hidden = hidden_differences(modules, map);
    if hidden.is_empty() {
        return Vec::new();
    }
    let mut findings = hidden.iter().map(|hidden| super::finding_about(hidden.items)).collect();
    narrow(&mut findings);
    let wanted: BTreeSet<_> = findings.iter().map(|finding| finding.items).collect();
    let hidden = hidden.iter().filter(|hidden| wanted.contains(&hidden.items));
    let losses: Vec<(&Loss, &Mismatch)> = hidden.filter_map(|hidden| Some((hidden.losses.newest()?, hidden))).collect();
    losses.chunk_by(|one, next| one.0.kind == next.0.kind).map(warning).collect()
}

/// What one item lost that its partner did not.
struct Mismatch<'m> {
    losses: Pair<Option<&'m Loss>>,
    items: Pair<Option<ItemId>>,
}

/// The differences that the parser hid, at most one of each kind for each item.
fn hidden_differences<'m>(modules: Pair<&NormalModule<'m>>, map: &ModuleMap) -> Vec<Mismatch<'m>> {
    let items = modules.map(|normal| {
        let module = normal.module;
        let named =
            module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol() || item.kind == ItemKind::Type);
        named.map(|(id, item)| (module.str(item.name), id)).collect::<FxHashMap<&str, ItemId>>()
    });
    let mut alike: BTreeMap<(LossKind, &str, u64), Pair<Vec<&Loss>>> = BTreeMap::new();
    for side in Side::BOTH {
        for loss in modules[side].module.losses.iter().filter(|loss| is_compared(modules[side], loss.kind)) {
            // An owner that LLVM dropped or renamed goes by its name. One with no partner is reported whole.
            let left_name = match items[side].get(&*loss.owner).map(|&item| map.items.pair_of(side, item)) {
                Some(Some(pair)) => modules.left.module.str(modules.left.module.items[pair.left].name),
                Some(None) => continue,
                None => &loss.owner,
            };
            alike.entry((loss.kind, left_name, loss.rest)).or_default()[side].push(loss);
        }
    }

    let mut hidden = BTreeMap::new();
    for ((kind, left_name, _), losses) in alike {
        let losses = Pair::from_fn(|side| first_unmatched(&losses[side], &losses[side.other()]));
        // Otherwise a line that only one side has is in the report.
        if losses.both().is_some() || (kind == LossKind::LifetimeMarker && losses.newest().is_some()) {
            let left = items.left.get(left_name).copied();
            let items = Pair::new(left, left.and_then(|left| map.items.partner(Side::Left, left)));
            hidden.entry((kind, left_name)).or_insert(Mismatch { losses, items });
        }
    }
    hidden.into_values().collect()
}

fn is_compared(module: &NormalModule, kind: LossKind) -> bool {
    match kind {
        LossKind::Pointee => true,
        LossKind::LifetimeSize | LossKind::LifetimeMarker => !module.rules.ignores(Rule::Lifetimes),
        LossKind::IntrinsicAttributes => !module.rules.ignores(Rule::Attributes),
    }
}

fn first_unmatched<'m>(losses: &[&'m Loss], others: &[&Loss]) -> Option<&'m Loss> {
    let mut left_over: FxHashMap<u64, isize> = FxHashMap::default();
    for other in others {
        *left_over.entry(other.dropped).or_default() += 1;
    }
    losses.iter().copied().find(|loss| {
        let count = left_over.entry(loss.dropped).or_default();
        *count -= 1;
        *count < 0
    })
}

fn warning(losses: &[(&Loss, &Mismatch)]) -> String {
    let (loss, first) = losses[0];
    let what = match loss.kind {
        LossKind::Pointee => "the pointee types of typed pointers",
        LossKind::LifetimeSize => "the sizes in lifetime markers",
        LossKind::LifetimeMarker => "lifetime markers on anything but an alloca",
        LossKind::IntrinsicAttributes => "the attributes of intrinsics",
    };
    let places: Vec<&str> = Side::BOTH.into_iter().filter_map(|side| Some(&*first.losses[side]?.place)).collect();
    let owner = if loss.owner.is_empty() { "metadata" } else { &loss.owner };
    let more = if losses.len() > 1 { format!(" and {} more", losses.len() - 1) } else { String::new() };
    format!("not compared, as LLVM's parser drops them: {what}, which differ in {owner} ({}){more}", places.join(", "))
}
