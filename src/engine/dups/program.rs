//! A set of modules, in which any two functions can be compared.

use rustc_hash::{FxHashMap, FxHashSet};

use super::identity;
use crate::engine::check::{Classes, Classifier, Equality, Finding, judge};
use crate::engine::map::{Bijection, BodyMap, ModuleMap};
use crate::engine::pairing::{Keys, fingerprint, pair_bodies, votes};
use crate::hash::hash;
use crate::ir::ItemId;
use crate::pair::{Pair, Side};
use crate::rules::{Identity, NormalModule};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Definition {
    pub module: usize,
    pub function: ItemId,
}

pub struct Program<'n> {
    pub modules: &'n [NormalModule<'n>],
    classifier: Classifier<'n>,
    /// Each module's keys twice, since it can be on both sides of a comparison. A comparison
    /// overwrites a few, and puts them back.
    keys: Pair<Vec<Keys>>,
    /// The class of each function within its own body, which makes self-recursive twins equal.
    itself: u64,
}

impl<'n> Program<'n> {
    pub fn new(modules: &'n [NormalModule<'n>]) -> Self {
        let mut classifier = Classifier::default();
        let keys: Vec<Keys> = modules.iter().map(|module| identity::keys(&mut classifier, module)).collect();
        Program { modules, itself: classifier.fresh(), classifier, keys: Pair::new(keys.clone(), keys) }
    }

    /// The class of an item that `user` refers to.
    pub fn class(&self, user: Definition, item: ItemId) -> u64 {
        if item == user.function { self.itself } else { self.keys.left[user.module].exact[item] }
    }

    /// A hash that functions which are the same share.
    pub fn fingerprint(&self, definition: Definition) -> u64 {
        let module = &self.modules[definition.module];
        let class = |item| self.class(definition, item);
        let header = module.form(definition.function).map(|form| form.hash(|operand| operand.item().map_or(0, class)));
        hash((header, module.body(definition.function).map(|body| fingerprint(body, class))))
    }

    /// Compares two functions, and hands `look` the pairing and what differs under it.
    pub fn compare<T>(
        &mut self,
        functions: Pair<Definition>,
        look: impl FnOnce(Pair<&NormalModule>, &ModuleMap, Pair<&Classes>, Option<Finding>) -> T,
    ) -> T {
        let modules = functions.map(|definition| &self.modules[definition.module]);
        let items = functions.map(|definition| definition.function);
        let mut overwritten = Vec::new();
        for side in Side::BOTH {
            self.overwrite(functions, side, items[side], self.itself, &mut overwritten);
        }

        let bodies = Pair::from_fn(|side| modules[side].body(items[side])).both();
        let body_map = bodies.map(|bodies| pair_bodies(bodies, self.keys_of(functions), modules.left.rules));
        let mut paired = self.pair_open_nodes(functions, body_map.as_ref());
        // Two scopes in different domains are not a pair after all, and neither are the scopes within them.
        loop {
            self.settle_open_nodes(functions, &paired, &mut overwritten);
            let (equality, before) = (Equality::new(self.keys_of(functions).map(|keys| &keys.exact)), paired.len());
            paired.retain(|nodes| {
                Pair::from_fn(|side| modules[side].form(nodes[side])).both().is_some_and(|forms| equality.forms(forms))
            });
            if paired.len() == before {
                break;
            }
        }

        let map = ModuleMap {
            items: Bijection::new(Pair::default()),
            bodies: body_map.map(|map| (items.left, map)).into_iter().collect(),
        };
        let classes = self.keys_of(functions).map(|keys| &keys.exact);
        let result = look(modules, &map, classes, judge(modules, &map, classes, items));
        for (side, item, class) in overwritten.into_iter().rev() {
            self.keys[side][functions[side].module].exact[item] = class;
        }
        result
    }

    fn keys_of(&self, functions: Pair<Definition>) -> Pair<&Keys> {
        Pair::from_fn(|side| &self.keys[side][functions[side].module])
    }

    fn overwrite(
        &mut self,
        functions: Pair<Definition>,
        side: Side,
        item: ItemId,
        class: u64,
        log: &mut Vec<(Side, ItemId, u64)>,
    ) {
        log.push((side, item, std::mem::replace(&mut self.keys[side][functions[side].module].exact[item], class)));
    }

    /// Pairs the two functions' own distinct nodes one to one, by use.
    fn pair_open_nodes(&self, functions: Pair<Definition>, body_map: Option<&BodyMap>) -> Vec<Pair<ItemId>> {
        let (modules, keys) = (functions.map(|definition| &self.modules[definition.module]), self.keys_of(functions));
        let bodies = Pair::from_fn(|side| modules[side].body(functions[side].function)).both();
        let mut pending = std::collections::VecDeque::from(votes(
            modules,
            keys,
            functions.map(|definition| definition.function),
            bodies.zip(body_map),
        ));
        let (mut visited, mut taken, mut paired) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        while let Some((nodes, _)) = pending.pop_front() {
            let are_entities =
                Side::BOTH.into_iter().all(|side| modules[side].identities[nodes[side]] == Identity::Entity);
            let are_free = Side::BOTH.into_iter().all(|side| !taken.contains(&(side, nodes[side])));
            if are_free && visited.insert(nodes) {
                pending.extend(votes(modules, keys, nodes, None));
                if are_entities {
                    taken.extend(Side::BOTH.map(|side| (side, nodes[side])));
                    paired.push(nodes);
                }
            }
        }
        paired
    }

    /// Gives exact classes to the open items that the two functions reach.
    fn settle_open_nodes(
        &mut self,
        functions: Pair<Definition>,
        paired: &[Pair<ItemId>],
        log: &mut Vec<(Side, ItemId, u64)>,
    ) {
        let mut shared = FxHashMap::default();
        for nodes in paired {
            let class = self.classifier.fresh();
            shared.extend(Side::BOTH.map(|side| ((side, nodes[side]), class)));
        }
        for side in Side::BOTH {
            let module = &self.modules[functions[side].module];
            let (mut reached, mut pending) = (FxHashSet::default(), vec![functions[side].function]);
            while let Some(item) = pending.pop() {
                let keys = self.keys_of(functions)[side];
                pending.extend(module.references(item).filter(|&used| keys.is_open[used] && reached.insert(used)));
            }
            let mut reached = Vec::from_iter(reached);
            reached.sort_unstable_by_key(|&item| (module.content_rank(item), item));
            for item in reached {
                let class = match module.identities[item] {
                    Identity::Content => {
                        self.classifier.of_item(module, item, &self.keys[side][functions[side].module].exact)
                    }
                    _ => shared.get(&(side, item)).copied().unwrap_or_else(|| self.classifier.fresh()),
                };
                self.overwrite(functions, side, item, class, log);
            }
        }
    }
}
