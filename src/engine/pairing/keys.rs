//! Stand-ins for the classes of items, while their pairing is still under way.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::fingerprint::fingerprint;
use crate::engine::check::Classes;
use crate::hash::{hash, hash_in_order};
use crate::ir::{ItemId, Module};
use crate::rules::NormalModule;

/// Hashes of one module's items. Items that may turn out to be the same have equal keys.
#[derive(Clone, Default)]
pub struct Keys {
    /// For a paired item, its pair; for any other, its content.
    pub exact: Classes,
    /// Whether an item is an unpaired entity, or contains one.
    pub is_open: IndexVec<ItemId, bool>,
    /// The content of an unpaired entity, without that of the entities that it refers to.
    pub shallow: Classes,
    is_paired: IndexVec<ItemId, bool>,
    /// The items whose keys leave out the part of their line that may have changed, each with a hash of the rest.
    pub blurred: FxHashMap<ItemId, u64>,
    /// Whether keys leave out the names that the rule `renames` forgives.
    pub forgets_names: bool,
}

impl Keys {
    pub fn new(module: &NormalModule) -> Keys {
        let count = module.identities.len();
        let (hashes, flags) = (index_vec![0; count], index_vec![false; count]);
        Keys { exact: hashes.clone(), shallow: hashes, is_open: flags.clone(), is_paired: flags, ..Keys::default() }
    }

    /// Keys for items that are not going to be paired, because their classes are known.
    pub fn settled(exact: Classes, is_open: IndexVec<ItemId, bool>) -> Keys {
        Keys { exact, is_paired: is_open.iter().map(|is_open| !is_open).collect(), is_open, ..Keys::default() }
    }

    pub fn set_paired(&mut self, item: ItemId, shared_id: ItemId) {
        self.exact[item] = hash(shared_id);
        self.is_paired[item] = true;
        self.is_open[item] = false;
    }

    /// What of an item's name its partner must share.
    pub fn stem<'n>(&self, module: &'n NormalModule, item: ItemId) -> &'n str {
        let naming = module.naming(item);
        if self.forgets_names && naming.is_arbitrary(module.rules) { "" } else { &naming.stem }
    }

    /// Brings the keys of unpaired items up to date with the pairs made so far.
    pub fn refresh(&mut self, module: &NormalModule) {
        let open: Vec<ItemId> = module.entities().filter(|&entity| !self.is_paired[entity]).collect();
        for &entity in &open {
            self.exact[entity] = hash((module.kind(entity), self.stem(module, entity)));
            self.is_open[entity] = true;
        }
        self.deepen(module, &open);
        open.iter().for_each(|&entity| self.shallow[entity] = self.exact[entity]);
        self.deepen(module, &open);
        self.refresh_contents(module);
    }

    /// Takes in one more level of what the open entities refer to.
    fn deepen(&mut self, module: &NormalModule, open: &[ItemId]) {
        self.refresh_contents(module);
        let digests: Vec<u64> = open.iter().map(|&entity| self.digest(module, entity)).collect();
        open.iter().zip(digests).for_each(|(&entity, digest)| self.exact[entity] = digest);
    }

    fn refresh_contents(&mut self, module: &NormalModule) {
        for &item in module.contents.iter().filter(|&&item| !self.is_paired[item]) {
            self.exact[item] = self.line_hash(module, item);
            self.is_open[item] =
                self.blurred.contains_key(&item) || module.references(item).any(|operand| self.is_open[operand]);
        }
    }

    fn digest(&self, module: &NormalModule, entity: ItemId) -> u64 {
        let kind = module.kind(entity);
        // A declaration has nothing to go by but its name.
        let name = (kind.is_symbol() && module.module.is_declaration(entity)).then(|| &module.naming(entity).stem);
        let body = module.body(entity).map(|body| fingerprint(body, |item| self.exact[item]));
        hash((kind, name, self.line_hash(module, entity), body))
    }

    fn line_hash(&self, module: &NormalModule, item: ItemId) -> u64 {
        if let Some(&rest) = self.blurred.get(&item) {
            return hash_in_order(rest, module.references(item).map(|operand| self.exact[operand]));
        }
        module.form(item).map_or(0, |form| form.hash(|operand| operand.item().map_or(0, |item| self.exact[item])))
    }

    /// The key of a symbol that is paired, which no change in content can alter.
    pub fn paired_symbol(&self, module: &Module, item: ItemId) -> Option<u64> {
        (self.is_paired[item] && module.items[item].kind.is_symbol()).then(|| self.exact[item])
    }
}
