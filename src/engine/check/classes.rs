//! Numbers the items of two modules so that two get the same number just when they are the same.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::engine::map::Bijection;
use crate::ir::ItemId;
use crate::lists::Few;
use crate::pair::{Pair, Side};
use crate::rules::NormalModule;

/// A number for each item of one module.
pub type Classes = IndexVec<ItemId, u64>;

/// Hands out classes to the items of any number of modules.
#[derive(Default)]
pub struct Classifier<'n> {
    by_content: FxHashMap<(&'n str, Few<u64>), u64>,
    count: u64,
}

impl<'n> Classifier<'n> {
    /// The class of all ignored items.
    const IGNORED: u64 = 0;

    pub fn fresh(&mut self) -> u64 {
        self.count += 1;
        self.count
    }

    pub fn of_content(&mut self, text: &'n str, operands: Few<u64>) -> u64 {
        let unused = self.fresh();
        *self.by_content.entry((text, operands)).or_insert(unused)
    }

    /// The class of an item that is its content, given those of what it refers to.
    pub fn of_item(&mut self, module: &'n NormalModule, item: ItemId, classes: &Classes) -> u64 {
        let text = module.form(item).map_or("", |form| form.head().text);
        self.of_content(text, module.references(item).map(|operand| classes[operand]).collect())
    }

    /// Classifies a module. `given` knows the classes of items that are the same as others
    /// whatever their content; every other entity is unlike anything else.
    pub fn module(&mut self, module: &'n NormalModule, given: impl Fn(ItemId) -> Option<u64>) -> Classes {
        let mut classes = index_vec![Self::IGNORED; module.identities.len()];
        for entity in module.entities() {
            classes[entity] = given(entity).unwrap_or_else(|| self.fresh());
        }
        for &item in &module.contents {
            classes[item] = given(item).unwrap_or_else(|| self.of_item(module, item, &classes));
        }
        classes
    }
}

/// Classifies two modules whose paired items are the same.
pub fn classify(modules: Pair<&NormalModule>, paired: &Bijection<ItemId>) -> Pair<Classes> {
    let mut classifier = Classifier { count: modules.left.identities.len() as u64, ..Classifier::default() };
    let given = |side: Side, item| Some(paired.shared_id(side, item)?.raw() as u64 + 1);
    Pair::from_fn(|side| classifier.module(modules[side], |item| given(side, item)))
}
