//! What a symbol takes along: the items without which its lines cannot be judged.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::check::Finding;
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind};
use crate::pair::{Pair, Side};
use crate::rules::{NameChange, NormalModule};

/// An item of either module.
pub type SidedItem = (Side, ItemId);

pub fn items_of(finding: &Finding) -> impl Iterator<Item = SidedItem> {
    Side::BOTH.into_iter().filter_map(|side| Some((side, finding.items[side]?)))
}

/// The uses within two paired modules.
pub struct Uses<'a> {
    pub modules: Pair<&'a NormalModule<'a>>,
    map: &'a ModuleMap,
    pub symbols: Vec<SidedItem>,
    /// How many symbols of a side have a name, less its counters and hashes.
    namesakes: FxHashMap<(Side, &'a str), usize>,
}

impl<'a> Uses<'a> {
    pub fn new(modules: Pair<&'a NormalModule<'a>>, map: &'a ModuleMap) -> Self {
        let (mut symbols, mut namesakes) = (Vec::new(), FxHashMap::default());
        for side in Side::BOTH {
            let module = modules[side];
            for symbol in module.entities().filter(|&item| module.kind(item).is_symbol()) {
                symbols.push((side, symbol));
                *namesakes.entry((side, &*module.naming(symbol).stem)).or_default() += 1;
            }
        }
        Uses { modules, map, symbols, namesakes }
    }

    pub fn name(&self, (side, item): SidedItem) -> &'a str {
        self.modules[side].module.name(item)
    }

    pub fn kind(&self, (side, item): SidedItem) -> ItemKind {
        self.modules[side].kind(item)
    }

    pub fn partner(&self, (side, item): SidedItem) -> Option<SidedItem> {
        Some((side.other(), self.map.items.partner(side, item)?))
    }

    pub fn used_by(&self, (side, item): SidedItem) -> impl Iterator<Item = SidedItem> {
        self.modules[side].references(item).map(move |used| (side, used))
    }

    /// `roots`, their partners, and what they use as far as `follows(user, used)` allows.
    pub fn reach(
        &self,
        roots: impl IntoIterator<Item = SidedItem>,
        follows: impl Fn(SidedItem, SidedItem) -> bool,
    ) -> FxHashSet<SidedItem> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
        while let Some(user) = pending.pop() {
            if reached.insert(user) {
                if self.kind(user).is_symbol() {
                    pending.extend(self.partner(user));
                }
                pending.extend(self.used_by(user).filter(|&used| follows(user, used)));
            }
        }
        reached
    }

    /// Whether whoever asks for `user` means `used` too.
    pub fn takes_along(&self, user: SidedItem, used: SidedItem) -> bool {
        self.kind(user) == ItemKind::Alias || self.is_nameless(used) || self.is_paired_crosswise(used)
    }

    /// Whether an item has no name to be chosen by, as a string literal, `@0`, a type or a node.
    pub fn is_nameless(&self, used @ (side, item): SidedItem) -> bool {
        let module = self.modules[side];
        !module.kind(item).is_symbol()
            || module.is_private(item)
            || module.naming(item).base.is_empty()
            || self.name(used).parse::<u32>().is_ok()
    }

    /// Whether a module has a definition for the sake of its users: an internal one, or its copy of an inline one.
    pub fn is_callee(&self, (side, item): SidedItem) -> bool {
        let module = self.modules[side];
        let linkage = module.module.linkage(item);
        module.is_local(item) || matches!(linkage, "linkonce" | "linkonce_odr" | "weak_odr" | "available_externally")
    }

    /// A call of `@h.1` on the left and of `@h.2` on the right is unmarked if the two are paired. Unless each is
    /// the one `h` of its module, only their own diff tells whether that is the same function.
    fn is_paired_crosswise(&self, symbol: SidedItem) -> bool {
        let Some(partner) = self.partner(symbol) else { return false };
        let naming = |(side, item): SidedItem| self.modules[side].naming(item);
        let has_namesake = |symbol: SidedItem| self.namesakes.get(&(symbol.0, &*naming(symbol).stem)) > Some(&1);
        self.name(symbol) != self.name(partner)
            && naming(symbol).change_to(naming(partner), self.modules.left.rules) == NameChange::None
            && (has_namesake(symbol) || has_namesake(partner))
    }

    /// Whether a symbol is a function, or an alias or ifunc that leads to one.
    pub fn is_callable(&self, symbol: SidedItem) -> bool {
        match self.kind(symbol) {
            ItemKind::Alias => {
                self.with_targets([symbol]).into_iter().any(|item| self.kind(item) == ItemKind::Function)
            }
            kind => kind == ItemKind::Function,
        }
    }

    /// Some symbols, and the targets of those that are aliases.
    pub fn with_targets(&self, symbols: impl IntoIterator<Item = SidedItem>) -> FxHashSet<SidedItem> {
        self.reach(symbols, |user, _| self.kind(user) == ItemKind::Alias)
    }
}
