//! Tells which names of two modules correspond, for text that refers to their IR, as Machine IR does.

use rustc_hash::FxHashMap;

use super::{DifferenceEngine, pairing};
use crate::ir::{ItemId, Module};
use crate::pair::Pair;
use crate::rules::{NormalModule, Purpose};

/// Names are as LLVM prints them, without their sigils.
#[derive(Default)]
pub struct Partners<'m> {
    pub symbols: Vec<Pair<&'m str>>,
    /// The arguments, blocks and values of each function, by its name on the left.
    pub locals: FxHashMap<&'m str, Vec<Pair<&'m str>>>,
}

impl DifferenceEngine {
    pub(crate) fn partners<'m>(&self, loaded: Pair<&'m Module>) -> Partners<'m> {
        let modules = Pair::in_parallel(|side| {
            let mut module = NormalModule::new(loaded[side], self.rules, Purpose::Diff);
            self.selection.rename(&mut module);
            module
        });
        let map = pairing::pair_modules(modules.as_ref());
        let locals = |items: Pair<ItemId>| {
            let functions = Pair::from_fn(|side| loaded[side].items[items[side]].body.as_deref()).both()?;
            let pairs = map.bodies.get(&items.left)?.locals.pairs();
            let names =
                pairs.map(|pair| Pair::from_fn(|side| loaded[side].str(functions[side].locals[pair[side]].name)));
            Some(names.filter(|names| !names.left.is_empty()).collect())
        };

        let mut partners = Partners::default();
        for items in map.items.pairs().filter(|items| loaded.left.items[items.left].kind.is_symbol()) {
            let names = Pair::from_fn(|side| loaded[side].name(items[side]));
            partners.symbols.push(names);
            if let Some(locals) = locals(items) {
                partners.locals.insert(names.left, locals);
            }
        }
        partners
    }
}
