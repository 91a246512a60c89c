//! A module under the rules: a form for each item, and what makes each item the one that it is.

mod items;

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::NormalBody;
use super::choice::Rules;
use super::form::{Form, FormId, Forms};
use super::line::{LineOf, Purpose, Sieve, Sifted, possible_parameters};
use super::names::{Mentions, Naming};
use super::roles::{Roles, is_reporter};
use super::table::Rule;
use crate::ir::{Function, ItemId, ItemKind, Line, LocalId, Module, SharedUse};
use crate::syntax::Span;
pub use items::Identity;

pub struct NormalModule<'m> {
    pub module: &'m Module,
    pub rules: Rules,
    pub purpose: Purpose,
    pub identities: IndexVec<ItemId, Identity>,
    /// The items that have [`Identity::Content`], each after those that it refers to.
    pub contents: Vec<ItemId>,
    content_ranks: IndexVec<ItemId, u32>,
    sieve: Arc<Sieve<'m>>,
    forms: Forms,
    form_ids: IndexVec<ItemId, Option<FormId>>,
    namings: Vec<Naming<'m>>,
    bodies: Vec<Option<NormalBody<'m>>>,
    comdat_namesakes: FxHashMap<ItemId, ItemId>,
}

impl<'m> NormalModule<'m> {
    pub fn new(module: &'m Module, rules: Rules, purpose: Purpose) -> Self {
        let needs_layout = rules.ignores(Rule::Addresses) || purpose == Purpose::MergeWithParameters;
        let layout = if needs_layout { module.layout() } else { None };
        let roles = Roles::of(module, rules);
        let mut identities: IndexVec<ItemId, Identity> =
            module.items.indices().map(|item| items::identity(module, item, rules, &roles)).collect();
        let is_compared = identities.iter().map(|&identity| identity != Identity::Ignored).collect();
        let mut sieve = Sieve { module, rules, purpose, roles, layout, is_compared };

        // Backwards, since symbols leave out the groups and nodes that turn out to be empty.
        let (mut forms, mut form_ids) = (Forms::default(), index_vec![None; module.items.len()]);
        for item in module.items.indices().rev() {
            if sieve.is_compared[item] {
                form_ids[item] = items::write(&sieve, item, identities[item], &mut forms);
            }
            if form_ids[item].is_none() {
                identities[item] = Identity::Ignored;
                sieve.is_compared[item] = false;
            }
        }

        // Metadata nodes are printed last and have no names; with debug info they are most of the items.
        let named = module.items.indices().take_while(|&item| module.items[item].kind != ItemKind::Node);
        let mentions = Mentions::of(module);
        let namings: Vec<Naming> = named.map(|item| Naming::of(module, item, rules, &mentions)).collect();
        let sieve = Arc::new(sieve);
        let bodies = module.items.raw[..namings.len()]
            .par_iter()
            .map(|item| Some(NormalBody::new(&sieve, item.body.as_ref().filter(|body| body.shared.is_none())?)))
            .collect();
        let mut normal = NormalModule {
            module,
            rules,
            purpose,
            identities,
            contents: Vec::new(),
            content_ranks: index_vec![0; module.items.len()],
            sieve,
            forms,
            form_ids,
            namings,
            bodies,
            comdat_namesakes: FxHashMap::default(),
        };
        normal.comdat_namesakes = normal.find_comdat_namesakes();
        normal.sort_contents();
        normal
    }

    /// Sorts a line into what is compared and what is not.
    pub fn sift(&self, line: Line, kind: LineOf) -> Sifted<'m> {
        self.sieve.sift(line, kind)
    }

    /// A form for an item that forgives more than its usual one: the name of a `!tbaa` type, or the types in an
    /// initializer's addresses. Two items are the same if either kind of form is.
    pub fn lenient_form<'f>(&self, item: ItemId, forms: &'f mut Forms) -> Option<Form<'f>> {
        let id = items::write_leniently(&self.sieve, item, forms)?;
        Some(forms.get(id))
    }

    /// What `source-locations` hides, in order.
    pub fn locations(&self) -> &[Span] {
        &self.sieve.roles.locations.spans
    }

    /// Whether a body that was not loaded may be all that shows some variables to be source locations.
    pub fn may_hide_locations(&self, function: ItemId) -> bool {
        let mut uses = self.shared_uses(function).into_iter().flatten().flatten();
        self.rules.ignores(Rule::SourceLocations) && uses.any(|used| is_reporter(self.module, used))
    }

    pub fn is_compared(&self, item: ItemId) -> bool {
        self.identities[item] != Identity::Ignored
    }

    pub fn kind(&self, item: ItemId) -> ItemKind {
        self.module.items[item].kind
    }

    pub fn form(&self, item: ItemId) -> Option<Form<'_>> {
        self.form_ids[item].map(|id| self.forms.get(id))
    }

    pub fn body(&self, function: ItemId) -> Option<&NormalBody<'m>> {
        self.bodies.get(function.index())?.as_ref()
    }

    /// For a body that was not loaded because both sides share it, what it uses that is compared.
    pub fn shared_uses(&self, function: ItemId) -> Option<impl Iterator<Item = Option<ItemId>>> {
        let is_compared = |used: &SharedUse| self.is_compared(used.item) && !self.ignores_attachment(used.attachment);
        let uses = self.module.items[function].body.as_ref()?.shared.as_ref()?;
        Some(uses.iter().map(move |used| is_compared(used).then_some(used.item)))
    }

    /// A stub lists no debug info that is ignored, so only the rule `metadata` is left to ask.
    fn ignores_attachment(&self, kind: Span) -> bool {
        self.rules.ignores_some(Rule::Metadata)
            && !kind.is_empty()
            && self.rules.ignores_attachment(self.module.str(kind))
    }

    pub fn naming(&self, item: ItemId) -> &Naming<'m> {
        const NAMELESS: &Naming = &Naming::NAMELESS;
        self.namings.get(item.index()).unwrap_or(NAMELESS)
    }

    /// Makes a symbol go by `base`, as if a compiler had invented the rest of its name.
    pub fn rename(&mut self, symbol: ItemId, base: String) {
        self.namings[symbol.index()] = self.namings[symbol.index()].with_base(base);
    }

    /// Whether a symbol's name means nothing outside its module, nor to a reader.
    pub fn is_private(&self, item: ItemId) -> bool {
        self.kind(item).is_symbol() && self.module.linkage(item) == "private"
    }

    /// Whether a symbol cannot be named from another module.
    pub fn is_local(&self, symbol: ItemId) -> bool {
        matches!(self.module.linkage(symbol), "private" | "internal") || self.module.name(symbol).parse::<u32>().is_ok()
    }

    /// A key by which each content sorts after all that it refers to.
    pub fn content_rank(&self, item: ItemId) -> u32 {
        self.content_ranks[item]
    }

    /// The constants that are left out of a function's forms, each with its instruction.
    pub fn parameters_in(&self, function: &Function) -> Vec<(Span, LocalId)> {
        let instructions = function.instructions().filter(|_| self.purpose == Purpose::MergeWithParameters);
        let of =
            |local: LocalId| possible_parameters(self.module, self.sieve.layout.as_ref(), function.locals[local].line);
        instructions.flat_map(|local| of(local).into_iter().map(move |constant| (constant, local))).collect()
    }

    pub fn is_intrinsic(&self, item: ItemId) -> bool {
        self.kind(item) == ItemKind::Function
            && self.module.name(item).starts_with("llvm.")
            && self.module.is_declaration(item)
    }

    /// The member of a comdat that has the comdat's name, if a change to that name means the same for both.
    pub fn namesake_of_comdat(&self, comdat: ItemId) -> Option<ItemId> {
        self.comdat_namesakes.get(&comdat).copied()
    }

    fn find_comdat_namesakes(&self) -> FxHashMap<ItemId, ItemId> {
        let module = self.module;
        let symbols = module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol());
        let (mut namesakes, mut linked_by_name) = (FxHashMap::default(), FxHashSet::default());
        for (symbol, item) in symbols {
            let Some((slot, comdat)) = module
                .slots(item.line)
                .iter()
                .find_map(|slot| Some((slot, slot.target.item().filter(|&used| self.kind(used) == ItemKind::Comdat)?)))
            else {
                continue;
            };
            if module.str(slot.span) == "comdat" {
                namesakes.insert(comdat, symbol);
            }
            if !self.is_local(symbol) {
                linked_by_name.insert(comdat);
            }
        }
        // The linker picks among the copies of a member that other modules see by the comdat's name.
        namesakes.retain(|comdat, &mut symbol| !self.is_local(symbol) || !linked_by_name.contains(comdat));
        namesakes
    }

    pub fn entities(&self) -> impl Iterator<Item = ItemId> {
        self.identities.indices().filter(|&item| self.identities[item] == Identity::Entity)
    }

    /// The type descriptors of `!tbaa`, with their names. Each is part of every access to its type,
    /// so one that changes is best paired by name and shown once.
    pub fn access_types(&self) -> impl Iterator<Item = (ItemId, &'m str)> {
        self.contents
            .iter()
            .filter_map(|node| Some((*node, self.module.str(*self.sieve.roles.access_types.get(node)?))))
    }

    /// The items that an item's form and body refer to, with repeats.
    pub fn references(&self, item: ItemId) -> impl Iterator<Item = ItemId> {
        let in_line = self.form(item).map_or(&[][..], Form::operands);
        let in_body = self.body(item).map_or(&[][..], NormalBody::printed_operands);
        let loaded = in_line.iter().chain(in_body).filter_map(|operand| operand.item());
        loaded.chain(self.shared_uses(item).into_iter().flatten().flatten())
    }

    /// Marks `roots`, and what they refer to as far as `follows` allows.
    pub fn reachable(&self, mut roots: Vec<ItemId>, follows: impl Fn(ItemId) -> bool) -> IndexVec<ItemId, bool> {
        let mut is_reached = index_vec![false; self.identities.len()];
        while let Some(item) = roots.pop() {
            if !std::mem::replace(&mut is_reached[item], true) {
                roots.extend(self.references(item).filter(|&used| !is_reached[used] && follows(used)));
            }
        }
        is_reached
    }

    /// Orders the contents. Those that lead into a cycle have no finite content, and become entities.
    fn sort_contents(&mut self) {
        let is_content = |item: &ItemId| self.identities[*item] == Identity::Content;
        let mut uses: Vec<(ItemId, ItemId)> = Vec::new();
        let mut waiting_for: IndexVec<ItemId, u32> = index_vec![0; self.identities.len()];
        for user in self.identities.indices().filter(is_content) {
            for used in self.references(user).filter(is_content) {
                uses.push((used, user));
                waiting_for[user] += 1;
            }
        }
        uses.sort_unstable();
        let mut sorted: Vec<ItemId> =
            self.identities.indices().filter(is_content).filter(|&item| waiting_for[item] == 0).collect();
        let mut next = 0;
        while let Some(&ready) = sorted.get(next) {
            next += 1;
            self.content_ranks[ready] = next as u32;
            let first_use = uses.partition_point(|&(used, _)| used < ready);
            for &(_, user) in uses[first_use..].iter().take_while(|&&(used, _)| used == ready) {
                waiting_for[user] -= 1;
                if waiting_for[user] == 0 {
                    sorted.push(user);
                }
            }
        }
        self.contents = sorted;
        for (item, _) in waiting_for.iter_enumerated().filter(|&(_, &count)| count > 0) {
            self.identities[item] = Identity::Entity;
        }
    }
}
