//! What many rows of one diff ask for, worked out once.

use std::hash::Hash;
use std::sync::{Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::NodeChange;
use crate::engine::check::Classes;
use crate::ir::{ItemId, ItemKind};
use crate::pair::Pair;
use crate::rules::NormalModule;

/// Thousands of instructions can use one large list or constant, so each pair of those is explained only once.
#[derive(Default)]
pub struct Lookups {
    pub node_changes: Memo<Pair<Vec<ItemId>>, NodeChange>,
    pub definitions: Memo<Pair<Option<ItemId>>, Pair<String>>,
    right_items: OnceLock<FxHashMap<u64, ItemId>>,
    right_names: OnceLock<FxHashSet<String>>,
    users: OnceLock<Pair<FxHashMap<ItemId, ItemId>>>,
}

impl Lookups {
    /// The first item of the right module that is of this class.
    pub fn right_item(&self, right: &NormalModule, classes: &Classes, class: u64) -> Option<ItemId> {
        let by_class = self.right_items.get_or_init(|| {
            let compared = classes.indices().rev().filter(|&item| right.is_compared(item));
            compared.map(|item| (classes[item], item)).collect()
        });
        by_class.get(&class).copied()
    }

    /// Whether the right module has a symbol, a type or a comdat of this name, which has its sigil.
    pub fn is_right_name(&self, right: &NormalModule, name: &str) -> bool {
        let names = self.right_names.get_or_init(|| {
            let named = right.module.items.iter().filter(|item| item.kind != ItemKind::Node);
            named.map(|item| right.module.str(item.name).to_owned()).collect()
        });
        names.contains(name)
    }

    /// For each variable that a function uses, the first such function.
    pub fn users(&self, modules: Pair<&NormalModule>) -> &Pair<FxHashMap<ItemId, ItemId>> {
        self.users.get_or_init(|| {
            modules.map(|normal| {
                let mut users = FxHashMap::default();
                for function in normal.module.items_of(ItemKind::Function) {
                    for variable in normal.references(function).filter(|&used| normal.kind(used) == ItemKind::Variable)
                    {
                        users.entry(variable).or_insert(function);
                    }
                }
                users
            })
        })
    }
}

/// The results of a function so far, shared between threads.
pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get_or_compute(&self, key: K, compute: impl FnOnce(&K) -> V) -> V {
        let results = || self.0.lock().expect("nothing panics while it holds the lock");
        if let Some(known) = results().get(&key) {
            return known.clone();
        }
        let value = compute(&key);
        results().insert(key, value.clone());
        value
    }
}
