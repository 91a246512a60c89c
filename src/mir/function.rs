//! A machine function as lines of words, with no noise left but the names.

use std::ops::Range;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::line::{Line, Meaning, Name, NameId, Names, Role, Word};
use super::module::Surroundings;
use super::read::PrintedFunction;
use super::words::{self, WordReader};
use crate::rules::Rule;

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
