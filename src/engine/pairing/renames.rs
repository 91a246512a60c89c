//! Recognises a definition under a new name, even if its constants or callees changed too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::Keys;
use crate::hash::hash_in_any_order;
use crate::ir::{ItemId, ItemKind};
use crate::lists::{Features, for_each_group, tally};
use crate::pair::{Pair, Side};
use crate::rules::{Form, NormalBody, NormalModule};

/// A feature that more functions than this share says nothing about any of them.
const MOST_SHARERS: usize = 6;
/// How many of its likeliest partners each function is measured against.
const CANDIDATES: usize = 3;
/// Functions shorter than this resemble each other by chance.
const LEAST_INSTRUCTIONS: usize = 3;

/// What two items must have in common to be paired by use. A block address never is.
pub fn sort_of<'m>(module: &NormalModule<'m>, item: ItemId) -> Option<(ItemKind, &'m str)> {
    match module.kind(item) {
        ItemKind::BlockAddress => None,
        ItemKind::Node => {
            Some((ItemKind::Node, module.module.str(module.module.definition(item)).split(['(', '{']).next()?))
        }
        kind => Some((kind, "")),
    }
}

/// A call to another external function is a change in the caller, not a rename.
pub fn can_be_renamed(module: &NormalModule, item: ItemId) -> bool {
    let kind = module.kind(item);
    kind == ItemKind::Type || (kind.is_symbol() && !module.module.is_declaration(item))
}

/// Whether two items that are used in the same places are alike enough to be one.
pub fn resemble(modules: Pair<&NormalModule>, keys: Pair<&Keys>, pair: Pair<ItemId>) -> bool {
    let is_candidate = |side: Side| can_be_renamed(modules[side], pair[side]);
    let kinds = Pair::from_fn(|side| modules[side].kind(pair[side]));
    if !kinds.agrees() || !Side::BOTH.into_iter().all(is_candidate) {
        return false;
    }
    let portraits = Pair::from_fn(|side| Portrait::of(modules[side], keys[side], pair[side]));
    kinds.left == ItemKind::Type || likeness(portraits.as_ref()) >= 50
}

/// The pairs of functions that are much alike, the likest first.
pub fn most_alike(modules: Pair<&NormalModule>, keys: Pair<&Keys>, functions: Pair<&Vec<ItemId>>) -> Vec<Pair<ItemId>> {
    let portraits: Pair<FxHashMap<ItemId, Portrait>> = Pair::from_fn(|side| {
        let portraits =
            functions[side].iter().map(|&function| (function, Portrait::of(modules[side], keys[side], function)));
        portraits.filter(|(_, portrait)| portrait.lines > LEAST_INSTRUCTIONS).collect()
    });
    let index: Pair<Vec<(u64, ItemId)>> = Pair::from_fn(|side| {
        let entries = portraits[side].iter().flat_map(|(&function, portrait)| {
            portrait.features.distinct().chain([portrait.skeleton]).map(move |feature| (feature, function))
        });
        entries.collect()
    });
    let mut votes = Vec::new();
    for_each_group(
        index.as_ref().map(Vec::as_slice),
        |_, (feature, _)| feature,
        |sharers| {
            if sharers.left.len().max(sharers.right.len()) <= MOST_SHARERS {
                votes.extend(
                    sharers
                        .left
                        .iter()
                        .flat_map(|left| sharers.right.iter().map(|right| (Pair::new(left.1, right.1), 1))),
                );
            }
        },
    );

    let mut tries: FxHashMap<ItemId, usize> = FxHashMap::default();
    let mut scores = Vec::new();
    for (pair, _) in tally(votes) {
        let tried = tries.entry(pair.left).or_default();
        *tried += 1;
        if *tried <= CANDIDATES {
            let portraits = Pair::from_fn(|side| &portraits[side][&pair[side]]);
            let related = Pair::from_fn(|side| &modules[side].naming(pair[side]).stem).agrees();
            let least = if related || portraits.map(|portrait| portrait.skeleton).agrees() { 50 } else { 75 };
            let likeness = likeness(portraits);
            if likeness >= least {
                scores.push((pair, likeness));
            }
        }
    }
    let mut taken = Pair::<FxHashSet<ItemId>>::default();
    let is_first = |pair: &Pair<ItemId>| {
        !taken.right.contains(&pair.right) && taken.left.insert(pair.left) && taken.right.insert(pair.right)
    };
    tally(scores).into_iter().map(|(pair, _)| pair).filter(is_first).collect()
}

struct Portrait {
    /// Two for each line: with and without its constants and callees.
    features: Features,
    /// All the lines without theirs.
    skeleton: u64,
    lines: usize,
}

impl Portrait {
    fn of(module: &NormalModule, keys: &Keys, item: ItemId) -> Portrait {
        let outline = module.body(item).map(NormalBody::canonical);
        let body = outline.iter().flat_map(|outline| outline.instructions().map(|(_, form)| form));
        let forms: Vec<Form> = module.form(item).into_iter().chain(body).collect();
        let exact = forms.iter().map(|form| form.hash(|operand| operand.item().map_or(0, |item| keys.exact[item])));
        let bare: Vec<u64> = forms.iter().map(|form| form.head().hash_without_constants()).collect();
        Portrait {
            skeleton: hash_in_any_order(0, bare.iter().copied()),
            features: exact.chain(bare).collect(),
            lines: forms.len(),
        }
    }
}

/// In per cent. Definitions that differ in every constant and in nothing else score 50.
fn likeness(portraits: Pair<&Portrait>) -> u32 {
    let (left, right) = (&portraits.left.features, &portraits.right.features);
    (200 * left.common(right) / (left.count() + right.count()).max(1)) as u32
}
