//! A machine function as lines of words, with no noise left but the names.

use std::ops::Range;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::Surroundings;
use super::read::PrintedFunction;
use super::words::{self, WordReader};
use crate::hash::{hash, hash_in_any_order, hash_in_order};
use crate::rules::Rule;
use crate::syntax::Span;

index_vec::define_index_type! {
    pub struct NameId = u32;
}

index_vec::define_index_type! {
    pub struct LineId = u32;
}

#[derive(Default)]
pub struct Function<'t> {
    /// Each block's label and what follows it, and then the properties.
    pub lines: IndexVec<LineId, Line<'t>>,
    /// The positions of each block's lines.
    blocks: Vec<Range<usize>>,
    pub names: Names<'t>,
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

impl<'t> Function<'t> {
    pub fn new(printed: &'t PrintedFunction, surroundings: &Surroundings<'t>) -> Self {
        let mut reader = WordReader { surroundings, names: Names::default() };
        let (mut lines, mut blocks) = (IndexVec::new(), Vec::<Range<usize>>::new());
        for text in printed.body.lines().map(str::trim_ascii) {
            if words::is_debug_instruction(text) && surroundings.rules.ignores(Rule::DebugInfo) {
                continue;
            }
            let Some(line) = reader.body_line(text) else { continue };
            if line.role == Role::Label || blocks.is_empty() {
                blocks.push(lines.len()..lines.len());
            }
            lines.push(Line { block: Some(blocks.len() - 1), ..line });
            blocks.last_mut().into_iter().for_each(|block| block.end = lines.len());
        }
        let annotations = drop_repeated_annotations(&mut lines.raw);
        for text in &printed.properties {
            if !says_nothing_new(text, &reader.names, &annotations) {
                lines.push(reader.property(text));
            }
        }
        lines.iter_mut().for_each(|line| line.shape = line.hash(|_| 0));
        Function { lines, blocks, names: reader.names }
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Its label, which is its first line.
    pub fn label(&self, block: usize) -> LineId {
        LineId::new(self.blocks[block].start)
    }

    pub fn lines_in(&self, block: usize) -> impl Iterator<Item = LineId> + use<> {
        self.blocks[block].clone().map(LineId::new)
    }

    pub fn properties(&self) -> impl Iterator<Item = LineId> + use<> {
        (self.blocks.last().map_or(0, |block| block.end)..self.lines.len()).map(LineId::new)
    }

    /// How many instructions it has, debug instructions aside.
    pub fn size(&self) -> usize {
        self.lines.iter().filter(|line| line.role == Role::Instruction).count()
    }

    /// For each block, those that it names. A file may leave out `successors:` where the branches tell them.
    pub fn successors(&self) -> Vec<Vec<usize>> {
        let blocks: FxHashMap<NameId, usize> = (0..self.block_count())
            .filter_map(|block| Some((self.lines[self.label(block)].defined()?, block)))
            .collect();
        let of = |block: usize| {
            let lines = self.lines_in(block).skip(1).map(|line| &self.lines[line]);
            let names = lines.filter(|line| !words::is_phi(line.subject)).flat_map(Line::names);
            let mut seen = FxHashSet::default();
            names.filter_map(|name| blocks.get(&name).copied()).filter(|&target| seen.insert(target)).collect()
        };
        (0..self.block_count()).map(of).collect()
    }
}

/// The classes and types that definitions give their registers.
type Annotations<'t> = FxHashSet<(NameId, &'t str)>;

/// LLVM repeats a register's class and type at its uses. They count where it is defined, so that a change is shown once.
fn drop_repeated_annotations<'t>(lines: &mut [Line<'t>]) -> Annotations<'t> {
    let annotation = |register: &mut Option<NameId>, word: &Word<'t>| {
        *register = word.name().or(*register);
        match word.meaning {
            Meaning::Annotation(text) => Some(((*register)?, text)),
            _ => None,
        }
    };
    let (mut defined, mut register) = (Annotations::default(), None);
    for line in lines.iter() {
        defined.extend(line.words[..line.defining].iter().filter_map(|word| annotation(&mut register, word)));
    }
    for line in lines {
        let is_repeat = |word: &mut Word<'t>| annotation(&mut register, word).is_some_and(|it| defined.contains(&it));
        line.words.extract_if(line.defining.., is_repeat).for_each(drop);
    }
    defined
}

/// Whether it is the entry of a virtual register that no instruction has, or only repeats the class of its definition.
fn says_nothing_new(property: &str, names: &Names, annotations: &Annotations) -> bool {
    let parts = property.strip_prefix('%').and_then(|rest| rest.strip_suffix(" }")?.split_once(": { class: "));
    let Some((number, rest)) = parts else { return false };
    names
        .find(Name { kind: Name::REGISTER, number })
        .is_none_or(|name| annotations.contains(&(name, &format!(":{rest}"))))
}
