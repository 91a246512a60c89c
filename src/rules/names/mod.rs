//! How much of a name counts: the rules `generated-names`, `symbol-hashes` and `renames`.

mod mentions;
mod spelling;

use std::borrow::Cow;

use super::choice::Rules;
use super::table::Rule;
use crate::ir::{ItemId, ItemKind, Module};
use crate::syntax::unquote;
pub use mentions::Mentions;
pub use spelling::{base_of, stem_of};
use spelling::{hip_prefix, v0_disambiguators, without_rust_hash, without_suffixes};

#[derive(Clone, Debug)]
pub struct Naming<'m> {
    pub full: &'m str,
    pub reach: Reach,
    /// Whether the full name alone says which symbol this is.
    pub is_fixed: bool,
    /// The name less what a compiler invented; empty if it invented all of it.
    pub base: Cow<'m, str>,
    /// The base less any hash.
    pub stem: Cow<'m, str>,
}

/// Who depends on a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only a reader of its module.
    Module,
    /// Other modules.
    Program,
    /// Assembly, an attribute or the code generator, so that no rule forgives a change.
    Text,
}

/// How the names of two paired items relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameChange {
    None,
    Rehashed,
    Renamed,
}

impl<'m> Naming<'m> {
    pub(super) const NAMELESS: Naming<'m> =
        Naming { full: "", reach: Reach::Program, is_fixed: false, base: Cow::Borrowed(""), stem: Cow::Borrowed("") };

    pub(super) fn of(module: &'m Module, item: ItemId, rules: Rules, mentions: &Mentions) -> Naming<'m> {
        let (kind, full) = (module.items[item].kind, unquote(module.name(item)));
        let fixed = |reach, stem| Naming { full, reach, is_fixed: true, base: full.into(), stem };
        let forgives = rules.ignores(Rule::GeneratedNames);
        match kind {
            ItemKind::Type if forgives => return Naming { full, ..Naming::NAMELESS },
            ItemKind::Type | ItemKind::Comdat | ItemKind::NamedMetadata => return fixed(Reach::Program, full.into()),
            _ if !kind.is_symbol() => return Naming::NAMELESS,
            _ => {}
        }
        let linkage = module.linkage(item);
        let is_numbered = module.name(item).starts_with(|first: char| first.is_ascii_digit());
        let is_mentioned = !is_numbered && mentions.include(full, linkage == "private");
        if is_mentioned || (linkage == "internal" && mentions::is_runtime_name(full)) {
            fixed(Reach::Text, full.into())
        } else if forgives && (linkage == "private" || is_numbered) {
            Naming { full, reach: Reach::Module, ..Naming::NAMELESS }
        } else if forgives && (linkage == "internal" || hip_prefix(full).is_some()) {
            let base = base_of(full);
            Naming { full, reach: Reach::Module, is_fixed: false, stem: without_rust_hash(base.clone()), base }
        } else if linkage == "internal" || linkage == "private" {
            fixed(Reach::Module, without_rust_hash(full.into()))
        } else {
            fixed(Reach::Program, without_rust_hash(without_suffixes(full, false)))
        }
    }

    /// The same symbol, as if a compiler had invented all of its name but `base`.
    pub(super) fn with_base(&self, base: String) -> Naming<'m> {
        let base = Cow::<str>::Owned(base);
        Naming { full: self.full, reach: self.reach, is_fixed: false, stem: without_rust_hash(base.clone()), base }
    }

    /// Whether the rule `renames` lets it have any name.
    pub fn is_arbitrary(&self, rules: Rules) -> bool {
        self.reach == Reach::Module && rules.ignores(Rule::Renames)
    }

    pub fn change_to(&self, other: &Naming, rules: Rules) -> NameChange {
        if self.full == other.full || (self.is_arbitrary(rules) && other.is_arbitrary(rules)) {
            NameChange::None
        } else if self.reach == Reach::Text || other.reach == Reach::Text {
            NameChange::Renamed
        } else if self.base == other.base {
            NameChange::None
        } else if self.stem != other.stem || v0_disambiguators(&self.base) != v0_disambiguators(&other.base) {
            NameChange::Renamed
        } else if rules.ignores(Rule::SymbolHashes) {
            NameChange::None
        } else {
            NameChange::Rehashed
        }
    }
}
