//! How much of a name counts: the rules `generated-names` and `symbol-hashes`.

use std::borrow::Cow;

use super::assembly::AssemblyWords;
use super::{Rule, Rules};
use crate::ir::{ItemId, ItemKind, Module, unquote};

#[derive(Clone, Debug)]
pub struct Naming<'m> {
    pub full: &'m str,
    /// Whether the full name alone says which symbol this is.
    pub is_fixed: bool,
    /// The name less what a compiler invented; empty if it invented all of it.
    pub base: Cow<'m, str>,
    /// The base less any hash.
    pub stem: Cow<'m, str>,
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
        Naming { full: "", is_fixed: false, base: Cow::Borrowed(""), stem: Cow::Borrowed("") };

    pub(super) fn of(module: &'m Module, item: ItemId, rules: Rules, assembly: &AssemblyWords) -> Naming<'m> {
        let (kind, full) = (module.items[item].kind, unquote(module.name(item)));
        let fixed = |stem| Naming { full, is_fixed: true, base: full.into(), stem };
        let invented = Naming { full, ..Naming::NAMELESS };
        let forgives = rules.ignores(Rule::GeneratedNames);
        let linkage = module.linkage(item);
        let is_numbered = module.name(item).starts_with(|first: char| first.is_ascii_digit());
        match kind {
            ItemKind::Type if forgives => invented,
            ItemKind::Type | ItemKind::Comdat | ItemKind::NamedMetadata => fixed(full.into()),
            _ if !kind.is_symbol() => Naming::NAMELESS,
            _ if !is_numbered && assembly.name(full, linkage == "private") => fixed(full.into()),
            _ if forgives && (linkage == "private" || is_numbered) => invented,
            _ if forgives && linkage == "internal" => {
                let base = base_of(full);
                Naming { full, is_fixed: false, stem: without_rust_hash(base.clone()), base }
            }
            _ if linkage == "internal" || linkage == "private" => fixed(without_rust_hash(full.into())),
            _ => fixed(without_rust_hash(without_suffixes(full, false))),
        }
    }

    /// The same symbol, as if a compiler had invented all of its name but `base`.
    pub(super) fn with_base(&self, base: String) -> Naming<'m> {
        let base = Cow::<str>::Owned(base);
        Naming { full: self.full, is_fixed: false, stem: without_rust_hash(base.clone()), base }
    }

    pub fn change_to(&self, other: &Naming, rules: Rules) -> NameChange {
        if self.full == other.full || self.base == other.base {
            NameChange::None
        } else if self.stem == other.stem {
            if rules.ignores(Rule::SymbolHashes) { NameChange::None } else { NameChange::Rehashed }
        } else {
            NameChange::Renamed
        }
    }
}

/// An unquoted name less all that a rule may forgive. Symbols with one stem may pair crosswise.
pub fn stem_of(name: &str) -> Cow<'_, str> {
    without_rust_hash(base_of(name))
}

/// The name of an internal symbol less the numbers that a compiler gives out in order: LLVM's `.N`, `.llvm.N` and
/// `.__uniq.N`, the `$_N` of clang's lambdas and unnamed types, and the `__anon_N` of Zig.
pub fn base_of(name: &str) -> Cow<'_, str> {
    const MARKERS: [&str; 6] = ["$_", "__anon_", "__struct_", "__enum_", "__union_", "__opaque_"];
    let mut name = without_suffixes(name, true);
    for marker in MARKERS {
        if name.contains(marker) {
            name = without_numbers_after(marker, &name).into();
        }
    }
    name
}

fn without_numbers_after(marker: &str, name: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut parts = name.split(marker);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let digits = part.len() - part.trim_start_matches(is_digit).len();
        // In a mangled name the length comes first, as in `3$_0`, and the next length can follow the number.
        let is_length = |digits: &usize| marker == "$_" && kept.ends_with(&(marker.len() + digits).to_string());
        match (1..=digits).find(is_length) {
            Some(own) => {
                kept.truncate(kept.len() - (marker.len() + own).to_string().len());
                kept.extend([marker, &part[own..]]);
            }
            None if marker == "$_" => kept.extend([marker, part]),
            None => kept.extend([marker, &part[digits..]]),
        }
    }
    kept
}

/// Drops `.llvm.N` and `.__uniq.N` anywhere in a name and, if `counters`, each trailing `.N`.
fn without_suffixes(name: &str, counters: bool) -> Cow<'_, str> {
    if !name.contains('.') {
        return name.into();
    }
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let mut kept: Vec<&str> = Vec::new();
    for part in name.split('.') {
        if is_number(part) && kept.len() > 1 && matches!(kept.last(), Some(&("llvm" | "__uniq"))) {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    while counters && kept.len() > 1 && kept.last().is_some_and(|last| is_number(last)) {
        kept.pop();
    }
    // An empty base would pass for a name that is wholly invented.
    Some(kept.join(".")).filter(|base| !base.is_empty()).map_or(name.into(), Cow::Owned)
}

fn without_rust_hash(name: Cow<'_, str>) -> Cow<'_, str> {
    const DIGITS: usize = 16;
    // A v0 hash has no fixed length, and the back-references after it shift with it.
    if name.starts_with("_R")
        && let Ok(demangled) = rustc_demangle::try_demangle(&name)
    {
        return format!("{demangled:#}").into();
    }
    let is_hash = |rest: &[u8]| rest.get(DIGITS) == Some(&b'E') && rest[..DIGITS].iter().all(u8::is_ascii_hexdigit);
    let mut starts = name.rmatch_indices("17h").map(|(at, marker)| at + marker.len());
    match starts.find(|&start| is_hash(&name.as_bytes()[start..])).filter(|_| name.starts_with("_ZN")) {
        Some(start) => [&name[..start], &name[start + DIGITS..]].concat().into(),
        None => name,
    }
}
