//! Pairs symbols, types, comdats and distinct nodes: by name, then by content, then by use.

use rustc_hash::FxHashSet;

use super::pairer::{Assumption, ItemPairer};
use super::{lookalikes, renames};
use crate::engine::check::{Classes, Finding, classify, findings};
use crate::engine::map::ModuleMap;
use crate::ir::{ItemId, ItemKind, Ref};
use crate::lists::{for_each_group, unique_matches};
use crate::pair::{Pair, Side};
use crate::rules::{NormalModule, Rule, sections_of};

/// Each round can tell apart items whose difference lies two references deeper.
const CONTENT_ROUNDS: usize = 6;

pub fn pair_modules(modules: Pair<&NormalModule>) -> ModuleMap {
    let by_names = pair_items(modules, Vec::new());
    let exchanged = lookalikes::symbols_with_exchanged_names(modules);
    if exchanged.is_empty() {
        return by_names;
    }
    let marked = |map: &ModuleMap| {
        let classes = classify(modules, &map.items);
        findings(modules, map, classes.as_ref()).iter().map(Finding::marked).sum::<usize>()
    };
    std::cmp::min_by_key(by_names, pair_items(modules, exchanged), marked)
}

fn pair_items(modules: Pair<&NormalModule>, given: Vec<Pair<ItemId>>) -> ModuleMap {
    let mut pairer = ItemPairer::new(modules);
    pairer.insert_all(given);
    pairer.by_name();
    pairer.blur_lookalikes();
    pairer.by_content();
    pairer.by_content_under_any_name();
    pairer.despite_changes();
    pairer.unmoved_locations();
    pairer.despite_renames();
    pairer.revise_bodies();
    pairer.block_addresses();
    pairer.map
}

impl<'a> ItemPairer<'a> {
    fn by_name(&mut self) {
        let modules = self.modules;
        let naming = |side: Side, item| modules[side].naming(item);
        let mut same_name = self.unique_by(|side, item| Some(naming(side, item).full).filter(|name| !name.is_empty()));
        same_name.retain(|pair| naming(Side::Left, pair.left).is_fixed || naming(Side::Right, pair.right).is_fixed);
        self.insert_all(same_name);
        self.insert_all(self.unique_by(|side, item| Some(&naming(side, item).base).filter(|base| !base.is_empty())));
        self.by_unique_stem();

        let access_types = modules.map(|module| module.access_types().collect::<Vec<_>>());
        let same_name = unique_matches(access_types.as_ref().map(Vec::as_slice), |_, (_, name)| name);
        self.insert_all(same_name.into_iter().map(|pair| pair.map(|(node, _)| node)));
    }

    /// Makes renamed `!tbaa` types and moved source locations look alike, so that they pair by their uses.
    fn blur_lookalikes(&mut self) {
        let (types, locations) =
            (lookalikes::renamed_access_types(self.modules), lookalikes::moved_locations(self.modules));
        for side in Side::BOTH {
            self.keys[side].blurred.extend(types[side].iter().chain(&locations[side]).copied());
        }
    }

    /// The locations that no paired lines use.
    fn unmoved_locations(&mut self) {
        self.insert_all(self.unique_by(|side, item| {
            let is_blurred = self.keys[side].blurred.contains_key(&item);
            let head = self.modules[side].form(item).filter(|_| is_blurred)?.head();
            Some((head.text, self.keys[side].exact[item]))
        }));
    }

    /// Under the rule `renames`, pairs what is equal but for the names of internal symbols.
    fn by_content_under_any_name(&mut self) {
        let rules = self.modules.left.rules;
        let is_renamable = |side: Side, item| {
            let naming = self.modules[side].naming(item);
            naming.is_arbitrary(rules) && !naming.stem.is_empty()
        };
        if self.unpaired(is_renamable).map(|items| items.is_empty()) != Pair::new(false, false) {
            return;
        }
        Side::BOTH.into_iter().for_each(|side| self.keys[side].forgets_names = true);
        self.by_content();
        Side::BOTH.into_iter().for_each(|side| self.keys[side].forgets_names = false);
        self.refresh_keys();
    }

    fn by_unique_stem(&mut self) {
        let modules = self.modules;
        self.insert_all(
            self.unique_by(|side, item| Some(&modules[side].naming(item).stem).filter(|stem| !stem.is_empty())),
        );
    }

    fn by_content(&mut self) {
        for round in 0..CONTENT_ROUNDS {
            let before = self.map.items.pairs().count();
            self.refresh_keys();
            self.insert_all(self.unique_by(|side, item| self.content(side, item, &self.keys[side].exact)));
            self.insert_all(self.unique_by(|side, item| self.content(side, item, &self.keys[side].shallow)));
            if round == 0 {
                // Most bodies are paired next, and need the nodes' keys to reflect these pairs.
                self.refresh_keys();
            }
            self.follow_uses(Self::are_twins);
            if self.map.items.pairs().count() == before || self.is_done() {
                break;
            }
        }
    }

    /// The key under which an item may pair by content. A distinct node or a blurred item pairs by use.
    fn content(&self, side: Side, item: ItemId, digests: &Classes) -> Option<(&'a str, u64)> {
        let module = self.modules[side];
        let pairs_by_content = module.kind(item).is_symbol() || module.kind(item) == ItemKind::Type;
        if !pairs_by_content || self.keys[side].blurred.contains_key(&item) {
            return None;
        }
        Some((self.keys[side].stem(module, item), digests[item]))
    }

    fn despite_changes(&mut self) {
        let modules = self.modules;
        if self.is_done() {
            return self.follow_uses(Self::have_one_stem);
        }
        let unused = Pair::in_parallel(|side| unused_entities(modules[side]));
        // Equal unused items are interchangeable, so their names may as well decide. What they use pairs after them.
        let same_name = self.unique_by(|side, item| {
            Some((modules[side].naming(item).full, self.content(side, item, &self.keys[side].exact)?))
                .filter(|_| unused[side].contains(&item) && sections_of(modules[side].module, item).is_empty())
        });
        self.insert_all(same_name);
        self.follow_uses(Self::are_twins);
        self.follow_uses(Self::have_one_stem);
        self.twins_in_order(|side, item| unused[side].contains(&item));
        self.twins_in_order(|_, _| true);

        // Two strings called `@.str.4` that no paired lines use are unrelated.
        let is_numbered_data = |side: Side, item| {
            modules[side].kind(item) != ItemKind::Type
                && modules[side].naming(item).stem.is_empty()
                && !unused[side].contains(&item)
        };
        let name = |side: Side, item| Some(modules[side].naming(item).full).filter(|name| !name.is_empty());
        let mut same_name = self.unique_by(name);
        same_name.retain(|pair| !is_numbered_data(Side::Left, pair.left) || !is_numbered_data(Side::Right, pair.right));
        // A type that only addresses use does not count under that rule, so there it takes a use to pair two.
        if modules.left.rules.ignores(Rule::Addresses) {
            same_name.retain(|pair| modules.left.kind(pair.left) != ItemKind::Type);
        }
        self.insert_all(same_name);
        self.by_unique_stem();
        self.follow_uses(Self::have_one_stem);
    }

    fn twins_in_order(&mut self, is_eligible: impl Fn(Side, ItemId) -> bool) {
        let mut groups = Vec::new();
        let key = |side, item| self.content(side, item, &self.keys[side].exact).filter(|_| is_eligible(side, item));
        let unpaired = self.unpaired(|side, item| key(side, item).is_some());
        for_each_group(unpaired.as_ref().map(Vec::as_slice), key, |group| groups.push(group.map(<[_]>::to_vec)));
        groups.sort_unstable();
        for group in groups {
            let mut rest = group.map(Vec::into_iter);
            while let Some(pair) =
                Pair::from_fn(|side| rest[side].find(|&item| !self.map.items.is_paired(side, item))).both()
            {
                self.insert_all([pair]);
                self.follow_new_uses(Self::have_one_stem);
            }
        }
    }

    fn despite_renames(&mut self) {
        for _ in 0..CONTENT_ROUNDS {
            let before = self.map.items.pairs().count();
            let can_be_renamed = |side: Side, item| renames::can_be_renamed(self.modules[side], item);
            if self.unpaired(can_be_renamed).as_ref().map(Vec::is_empty) != Pair::new(false, false) {
                break;
            }
            self.refresh_keys();
            self.follow_uses(Self::are_equal_but_for_name);
            let content = |side: Side, item| {
                renames::can_be_renamed(self.modules[side], item).then(|| self.keys[side].exact[item])
            };
            self.insert_all(self.unique_by(content));
            self.follow_uses(Self::may_be_renamed);
            if self.map.items.pairs().count() == before {
                let functions = self.unpaired(|side, item| self.modules[side].body(item).is_some());
                let alike = renames::most_alike(self.modules, self.keys.as_ref(), functions.as_ref());
                if alike.is_empty() {
                    break;
                }
                self.insert_all(alike);
            }
        }
        self.follow_uses(Self::may_be_renamed);
    }

    /// A body is paired before all the items that it uses are. It is paired anew if one of those found another partner
    /// than its instructions suggested, or one that differs from it.
    fn revise_bodies(&mut self) {
        if self.assumptions.is_empty() {
            return;
        }
        self.refresh_keys();
        for Assumption { function, pairs, had_equal_keys } in std::mem::take(&mut self.assumptions) {
            if !had_equal_keys || !self.have_equal_keys(&pairs) {
                self.unread.extend(self.map.items.pair_of(Side::Left, function));
            }
        }
        self.follow_uses(Self::may_be_renamed);
    }

    /// Two block addresses are the same when their functions and their blocks are paired.
    fn block_addresses(&mut self) {
        let target = |side: Side, address| {
            let module = self.modules[side];
            let form = module.form(address).filter(|_| module.kind(address) == ItemKind::BlockAddress)?;
            let &[Ref::Item(function), Ref::Local(block)] = form.operands() else { return None };
            let function = self.map.items.shared_id(side, function)?;
            Some((function, self.map.bodies.get(&function)?.locals.shared_id(side, block)?))
        };
        self.insert_all(self.unique_by(target));
    }

    fn are_twins(&self, pair: Pair<ItemId>) -> bool {
        self.have_one_stem(pair) && Pair::from_fn(|side| self.keys[side].shallow[pair[side]]).agrees()
    }

    fn have_one_stem(&self, pair: Pair<ItemId>) -> bool {
        let sorts = Pair::from_fn(|side| renames::sort_of(self.modules[side], pair[side]));
        let stems = Pair::from_fn(|side| self.keys[side].stem(self.modules[side], pair[side]));
        sorts.left.is_some()
            && sorts.agrees()
            && (stems.agrees() || self.modules.left.kind(pair.left) == ItemKind::Comdat)
    }

    fn are_equal_but_for_name(&self, pair: Pair<ItemId>) -> bool {
        renames::can_be_renamed(self.modules.left, pair.left)
            && Pair::from_fn(|side| self.keys[side].shallow[pair[side]]).agrees()
    }

    fn may_be_renamed(&self, pair: Pair<ItemId>) -> bool {
        self.have_one_stem(pair) || renames::resemble(self.modules, self.keys.as_ref(), pair)
    }

    fn is_done(&self) -> bool {
        let unpaired = self.unpaired(|side, item| self.content(side, item, &self.keys[side].exact).is_some());
        unpaired.left.is_empty() || unpaired.right.is_empty()
    }
}

/// The entities that nothing else refers to.
fn unused_entities(module: &NormalModule) -> FxHashSet<ItemId> {
    let mut is_used: index_vec::IndexVec<ItemId, bool> = index_vec::index_vec![false; module.identities.len()];
    for user in module.identities.indices() {
        module.references(user).filter(|&used| used != user).for_each(|used| is_used[used] = true);
    }
    module.entities().filter(|&entity: &ItemId| !is_used[entity]).collect()
}
