//! The state of a pairing of items: the pairs so far, and the votes that they cast for more.

use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::pair_bodies;
use super::keys::Keys;
use super::uses;
use crate::engine::map::{Bijection, BodyMap, ModuleMap};
use crate::hash::hash;
use crate::ir::{ItemId, ItemKind};
use crate::lists::{tally, unique_matches};
use crate::pair::{Pair, Side};
use crate::rules::{Identity, NormalModule};

pub struct ItemPairer<'a> {
    pub modules: Pair<&'a NormalModule<'a>>,
    pub map: ModuleMap,
    pub keys: Pair<Keys>,
    /// Pairs whose lines have not yet voted on the items that they use.
    pub unread: Vec<Pair<ItemId>>,
    /// Votes that no step so far has accepted.
    votes: Vec<(Pair<ItemId>, u32)>,
    pub assumptions: Vec<Assumption>,
    /// Pairs of nodes that have passed their vote on to what is inside them.
    descended: FxHashSet<Pair<ItemId>>,
}

/// The items that a function's body uses and that were unpaired when the body was paired.
pub struct Assumption {
    pub function: ItemId,
    /// The pairs that its instructions suggested for them.
    pub pairs: Vec<Pair<ItemId>>,
    /// Whether their keys agreed then. If not, their users passed for changed.
    pub had_equal_keys: bool,
}

/// Says whether a pair that is used in the same places may be paired.
type Acceptance<'a> = fn(&ItemPairer<'a>, Pair<ItemId>) -> bool;

impl<'a> ItemPairer<'a> {
    pub fn new(modules: Pair<&'a NormalModule<'a>>) -> Self {
        ItemPairer {
            modules,
            map: ModuleMap {
                items: Bijection::new(modules.map(|module| module.identities.len())),
                bodies: FxHashMap::default(),
            },
            keys: modules.map(Keys::new),
            unread: Vec::new(),
            votes: Vec::new(),
            assumptions: Vec::new(),
            descended: FxHashSet::default(),
        }
    }

    /// Pairs the items that paired lines use in the same places, and so on from there.
    pub fn follow_uses(&mut self, accepts: Acceptance<'a>) {
        self.read_new_pairs();
        let earlier = std::mem::take(&mut self.votes);
        self.count(earlier, accepts);
        self.follow_new_uses(accepts);
    }

    pub fn follow_new_uses(&mut self, accepts: Acceptance<'a>) {
        while !self.unread.is_empty() {
            let earlier = self.votes.len();
            self.read_new_pairs();
            let new = self.votes.split_off(earlier);
            self.count(new, accepts);
        }
    }

    fn count(&mut self, votes: Vec<(Pair<ItemId>, u32)>, accepts: Acceptance<'a>) {
        for (pair, sum) in tally(votes) {
            if Side::BOTH.into_iter().any(|side| self.map.items.is_paired(side, pair[side])) {
                continue;
            }
            if accepts(self, pair) {
                self.insert_all([pair]);
            } else {
                self.votes.push((pair, sum));
            }
        }
    }

    /// Pairs the bodies of new pairs, and collects the votes of all their lines.
    fn read_new_pairs(&mut self) {
        let (modules, keys) = (self.modules, self.keys.as_ref());
        let read = |pair: Pair<ItemId>| {
            let bodies = Pair::from_fn(|side| modules[side].body(pair[side])).both();
            let body_map = bodies.map(|bodies| pair_bodies(bodies, keys, modules.left.rules));
            (pair.left, uses::votes(modules, keys, pair, bodies.zip(body_map.as_ref())), body_map)
        };
        // One body can take as long as all the others, so no thread may take many at once.
        let results: Vec<(_, _, Option<BodyMap>)> =
            std::mem::take(&mut self.unread).into_par_iter().with_max_len(8).map(read).collect();
        for (function, votes, body_map) in results {
            if body_map.is_some() && !votes.is_empty() {
                let pairs: Vec<_> = votes.iter().map(|&(pair, _)| pair).collect();
                self.assumptions.push(Assumption { function, had_equal_keys: self.have_equal_keys(&pairs), pairs });
            }
            if let Some(body_map) = body_map {
                self.map.bodies.insert(function, body_map);
            }
            self.cast(votes);
        }
    }

    /// A vote for two nodes that have no identity is a vote for the entities inside them.
    fn cast(&mut self, mut pending: Vec<(Pair<ItemId>, u32)>) {
        while let Some((pair, weight)) = pending.pop() {
            let identities = Pair::from_fn(|side| self.modules[side].identities[pair[side]]);
            match (identities.left, identities.right) {
                (Identity::Entity, Identity::Entity) => self.votes.push((pair, weight)),
                (Identity::Content, Identity::Content) if self.descended.insert(pair) => {
                    pending.extend(uses::votes(self.modules, self.keys.as_ref(), pair, None));
                    let are_blurred =
                        Side::BOTH.into_iter().all(|side| self.keys[side].blurred.contains_key(&pair[side]));
                    if are_blurred && self.have_equal_keys(&[pair]) {
                        self.votes.push((pair, weight));
                    }
                }
                _ => {}
            }
        }
    }

    pub fn insert_all(&mut self, pairs: impl IntoIterator<Item = Pair<ItemId>>) {
        for pair in pairs {
            if self.map.items.insert(pair) {
                Side::BOTH.into_iter().for_each(|side| self.keys[side].set_paired(pair[side], pair.left));
                self.unread.push(pair);
            }
        }
    }

    pub fn have_equal_keys(&self, pairs: &[Pair<ItemId>]) -> bool {
        pairs.iter().all(|pair| self.keys.left.exact[pair.left] == self.keys.right.exact[pair.right])
    }

    pub fn refresh_keys(&mut self) {
        let Pair { left, right } = &mut self.keys;
        rayon::join(|| left.refresh(self.modules.left), || right.refresh(self.modules.right));
    }

    pub fn unpaired(&self, is_wanted: impl Fn(Side, ItemId) -> bool) -> Pair<Vec<ItemId>> {
        Pair::from_fn(|side| {
            self.modules[side]
                .entities()
                .filter(|&item| !self.map.items.is_paired(side, item) && is_wanted(side, item))
                .collect()
        })
    }

    /// The unpaired entities whose key occurs once on each side within their namespace.
    pub fn unique_by<K: Hash>(&self, key: impl Fn(Side, ItemId) -> Option<K>) -> Vec<Pair<ItemId>> {
        let namespace = |kind: ItemKind| if kind.is_symbol() { ItemKind::Function } else { kind };
        let keyed = Pair::from_fn(|side| {
            let unpaired = self.modules[side].entities().filter(|&item| !self.map.items.is_paired(side, item));
            unpaired
                .filter_map(|item| Some((item, hash((namespace(self.modules[side].kind(item)), key(side, item)?)))))
                .collect::<Vec<_>>()
        });
        let mut matches: Vec<_> = unique_matches(keyed.as_ref().map(Vec::as_slice), |_, (_, key)| key)
            .into_iter()
            .map(|pair| pair.map(|(item, _)| item))
            .collect();
        matches.sort_unstable();
        matches
    }
}
