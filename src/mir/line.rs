//! A line of Machine IR as the words that are compared.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::hash::{hash, hash_in_any_order, hash_in_order};
use crate::syntax::Span;

index_vec::define_index_type! {
    pub struct NameId = u32;
}

/// Something whose number or spelling is noise, as long as the two sides' correspond one to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name<'t> {
    /// How it starts, as in `%stack.`. Only names of one kind can correspond.
    pub kind: &'t str,
    pub number: &'t str,
}

impl Name<'_> {
    pub const REGISTER: &'static str = "%";
    pub const BLOCK: &'static str = "%bb.";
}

#[derive(Default)]
pub struct Names<'t> {
    pub all: IndexVec<NameId, Name<'t>>,
    ids: FxHashMap<Name<'t>, NameId>,
}

impl<'t> Names<'t> {
    pub fn find(&self, name: Name<'t>) -> Option<NameId> {
        self.ids.get(&name).copied()
    }

    pub fn add(&mut self, name: Name<'t>) -> NameId {
        *self.ids.entry(name).or_insert_with(|| self.all.push(name))
    }
}

pub struct Line<'t> {
    pub text: &'t str,
    pub role: Role,
    /// The opcode, or the key of a property.
    pub subject: &'t str,
    pub words: Vec<Word<'t>>,
    /// How many of the words say what it defines or declares.
    pub defining: usize,
    /// Its block's position; `None` for a property.
    pub block: Option<usize>,
    pub location: Option<Location<'t>>,
    /// A hash of its words, in which all names of one kind are alike.
    pub shape: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Property,
    Label,
    /// `successors:`, `liveins:`, or the brace that ends a bundle.
    Structure,
    Instruction,
    DebugInstruction,
}

#[derive(Clone, Copy)]
pub enum Location<'t> {
    /// The operand of `debug-location`.
    Node(&'t str),
    /// `file:line`, from the comment in a dump.
    Source(&'t str),
}

#[derive(Clone, Copy)]
pub struct Word<'t> {
    pub span: Span,
    pub meaning: Meaning<'t>,
    /// Counts from 1 through the entries of a list whose order is noise, such as a `PHI`'s. Otherwise 0.
    pub entry: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning<'t> {
    Text(&'t str),
    /// The `:gr32` or `(s32)` after a virtual register.
    Annotation(&'t str),
    /// See [`Surroundings::symbols`].
    Symbol(usize),
    /// See [`Node::content`](super::module::Node::content).
    Node(usize),
    /// With its kind.
    Name(&'t str, NameId),
}

impl Word<'_> {
    pub fn name(&self) -> Option<NameId> {
        match self.meaning {
            Meaning::Name(_, name) => Some(name),
            _ => None,
        }
    }

    /// A hash in which a name counts for what `identity` says.
    pub fn hash(&self, identity: impl Fn(NameId) -> u64) -> u64 {
        match self.meaning {
            Meaning::Name(kind, name) => hash((kind, identity(name))),
            meaning => hash(meaning),
        }
    }
}

impl<'t> Line<'t> {
    /// The words that have a fixed place, and then each entry.
    pub fn entries(&self) -> impl Iterator<Item = &[Word<'t>]> {
        self.words.chunk_by(|word, next| word.entry == next.entry)
    }

    pub fn names(&self) -> impl Iterator<Item = NameId> {
        self.words.iter().filter_map(Word::name)
    }

    /// The first name that it defines or declares.
    pub fn defined(&self) -> Option<NameId> {
        self.words[..self.defining].iter().find_map(Word::name)
    }

    /// A hash in which a name counts for what `identity` says.
    pub fn hash(&self, identity: impl Fn(NameId) -> u64) -> u64 {
        let hash_entry = |entry: &[Word]| hash_in_order(0, entry.iter().map(|word| word.hash(&identity)));
        hash_in_any_order(0, self.entries().map(hash_entry))
    }
}
