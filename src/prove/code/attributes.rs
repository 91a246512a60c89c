//! What part each attribute plays in a proof.

use crate::syntax::Attribute;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It makes a value poison, or the behaviour undefined, in a way that is modelled.
    Checked,
    /// It rules behaviour out. One side may drop it, but needs the other's word to add it.
    Promise,
    /// It steers the optimizer, and has no bearing on behaviour.
    Hint,
    /// Anything else, so also any that a later LLVM adds. Both sides must agree on it.
    Fixed,
}

/// `all` are the attributes of the same parameter or function.
pub fn part(attribute: &Attribute, all: &[Attribute]) -> Part {
    let is_passed_in_memory = || ["byval", "byref", "inalloca", "preallocated"].iter().any(|name| has(all, name));
    match attribute.name {
        "align" if is_passed_in_memory() => Part::Fixed,
        "align" | "dereferenceable" | "dereferenceable_or_null" | "nofpclass" | "nonnull" | "noundef" | "range" => {
            Part::Checked
        }
        "noreturn" | "returned" => Part::Checked,
        "captures" | "nocapture" | "dead_on_return" | "dead_on_unwind" | "initializes" | "noalias" | "writable" => {
            Part::Promise
        }
        "readnone" | "readonly" | "writeonly" | "memory" | "nofree" | "nosync" | "nounwind" | "willreturn" => {
            Part::Promise
        }
        "mustprogress" | "norecurse" | "nocallback" | "speculatable" | "allocsize" | "nocreateundeforpoison" => {
            Part::Promise
        }
        "cold" | "hot" | "noinline" | "alwaysinline" | "inlinehint" | "optsize" | "minsize" | "nomerge" => Part::Hint,
        "\"function-inline-cost-multiplier\"" => Part::Hint,
        _ => Part::Fixed,
    }
}

pub fn has(attributes: &[Attribute], name: &str) -> bool {
    argument(attributes, name).is_some()
}

pub fn argument<'m>(attributes: &[Attribute<'m>], name: &str) -> Option<&'m str> {
    attributes.iter().find(|attribute| attribute.name == name).map(|attribute| attribute.argument)
}

pub fn never_captures(attributes: &[Attribute]) -> bool {
    argument(attributes, "captures") == Some("none") || has(attributes, "nocapture")
}

/// The first promise among `claimed` that does not follow from those that are `known`.
pub fn first_unfounded<'a, 'm>(claimed: &'a [Attribute<'m>], known: &[Attribute]) -> Option<&'a Attribute<'m>> {
    let follows = |claim: &Attribute| {
        known.iter().any(|each| (each.name, each.argument) == (claim.name, claim.argument))
            || match claim.name {
                "memory" => Effects::parse(claim.argument).is_some_and(|claim| Effects::of(known).is_within(claim)),
                "readonly" | "writeonly" => has(known, "readnone"),
                "captures" => never_captures(known),
                "mustprogress" => has(known, "willreturn"),
                _ => false,
            }
    };
    claimed.iter().find(|claim| part(claim, claimed) == Part::Promise && !follows(claim))
}

/// What a `memory(...)` attribute allows, as a set of locations for reading and one for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub reads: u8,
    pub writes: u8,
}

impl Effects {
    pub const ARGUMENTS: u8 = 1;
    pub const ERRNO: u8 = 2;
    /// What is not listed: globals, and what is reached through pointers in memory.
    pub const OTHER: u8 = 4;
    pub const ANY: Effects = Effects { reads: u8::MAX, writes: u8::MAX };
    const NAMES: [(&str, u8); 5] = [
        ("argmem", Self::ARGUMENTS),
        ("errnomem", Self::ERRNO),
        ("inaccessiblemem", 8),
        ("target_mem0", 16),
        ("target_mem1", 32),
    ];

    /// What all the `memory` attributes in a list allow.
    pub fn of(attributes: &[Attribute]) -> Effects {
        let all =
            attributes.iter().filter(|each| each.name == "memory").filter_map(|each| Effects::parse(each.argument));
        all.fold(Effects::ANY, |all, next| Effects { reads: all.reads & next.reads, writes: all.writes & next.writes })
    }

    /// From `read, argmem: readwrite`.
    fn parse(text: &str) -> Option<Effects> {
        let mut effects = Effects { reads: 0, writes: 0 };
        for entry in text.split(", ") {
            let (locations, access) = match entry.split_once(": ") {
                Some((name, access)) => (Effects::NAMES.iter().find(|(known, _)| *known == name)?.1, access),
                None => (u8::MAX, entry),
            };
            let (reads, writes) = match access {
                "none" => (0, 0),
                "read" => (locations, 0),
                "write" => (0, locations),
                "readwrite" => (locations, locations),
                _ => return None,
            };
            effects =
                Effects { reads: effects.reads & !locations | reads, writes: effects.writes & !locations | writes };
        }
        Some(effects)
    }

    fn is_within(self, other: Effects) -> bool {
        self.reads & !other.reads == 0 && self.writes & !other.writes == 0
    }
}
