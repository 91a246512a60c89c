//! The card that shows one section of a diff.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;

use super::graph::Graph;
use super::hunks::{Panel, Passage, panels};
use super::marks::{Change, Tally};
use super::numbers::EditNumbers;
use super::rows::{Rows, Setting};
use crate::diff::{Block, Counts, Section};
use crate::render::brief::{Replacements, ShortNames};
use crate::render::notes::replaced;
use crate::render::wording::{both_names, counted};

#[derive(Template)]
#[template(path = "symbol.html")]
pub struct Symbol<'a> {
    /// Its element's `id`.
    pub id: String,
    pub section: &'a Section,
    pub tally: Tally,
    pub change: Change,
    pub edits: BTreeSet<usize>,
    /// Its names as LLVM prints them, and as `--brief` does.
    name: String,
    brief_name: String,
    demangled: Option<String>,
    graph: Option<Graph>,
    panels: Vec<Panel<'a>>,
    numbers: &'a EditNumbers<'a>,
    names: &'a ShortNames,
    replacements: Replacements,
}

impl<'a> Symbol<'a> {
    pub fn new(
        id: String,
        section: &'a Section,
        reach: usize,
        numbers: &'a EditNumbers,
        names: &'a ShortNames,
    ) -> Self {
        let sigil = section.kind.sigil().unwrap_or_default();
        Symbol {
            id,
            section,
            tally: Tally(section.counts()),
            change: section.only_in().map_or(Change::Changed, Change::only_in),
            edits: numbers.of(section.all_rows()),
            name: both_names(&section.name, sigil),
            brief_name: both_names(&section.brief_name(names), sigil),
            demangled: section.demangled(),
            graph: Graph::of(&section.blocks),
            panels: panels(section, reach),
            numbers,
            names,
            replacements: Replacements::of(section),
        }
    }

    /// What a list calls it.
    pub fn short_name(&self) -> &str {
        if self.brief_name.is_empty() { self.section.kind.noun() } else { &self.brief_name }
    }

    pub fn full_name(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.name)
    }

    fn setting(&self) -> Setting<'_> {
        Setting { numbers: self.numbers, names: self.names, replacements: Some(&self.replacements) }
    }

    fn rows(&self, passage: &Passage<'a>) -> Rows<'a> {
        Rows::new(passage.rows, self.setting())
    }

    /// Whether the brief view leaves out all that is marked in a hunk.
    fn is_condensed(&self, passage: &Passage) -> bool {
        passage.block.is_some() && passage.rows.iter().all(|row| !row.is_marked() || self.setting().condenses(row))
    }

    /// The lines that stand for many uses of a value in the brief view.
    fn summaries(&self) -> impl Iterator<Item = String> {
        self.replacements.counts.iter().map(|(values, uses)| replaced(&self.names.values(values), *uses))
    }

    /// A block's title as LLVM's names give it, and as `--brief` does.
    fn block_titles(&self, block: &Block) -> (String, String) {
        let (label, continues) = (block.brief_label(self.names), block.continues);
        (block.title(), Block { label, continues, rows: Vec::new(), successors: Default::default() }.title())
    }

    /// Its counts by the edits of the lines, from which the script works out what the ticks leave. As in
    /// `0 3:0,0,12;1:4,0,0`: twelve changed lines have the edits 0 and 3, and four added ones have edit 1.
    fn counts_by_edits(&self) -> String {
        let mut all = BTreeMap::<BTreeSet<usize>, Vec<Counts>>::new();
        if (self.section.size.left == 0) != (self.section.size.right == 0) {
            all.insert(self.edits.clone(), vec![self.tally.0]);
        } else {
            for row in self.section.all_rows().filter(|row| row.is_marked()) {
                all.entry(self.numbers.of([row])).or_default().push(row.counts());
            }
        }
        let describe = |(edits, counts): (BTreeSet<usize>, Vec<Counts>)| {
            let Counts { added, removed, changed } = counts.into_iter().sum();
            let edits: Vec<String> = edits.iter().map(usize::to_string).collect();
            format!("{}:{added},{removed},{changed}", edits.join(" "))
        };
        all.into_iter().map(describe).collect::<Vec<_>>().join(";")
    }

    /// A guess at its height in lines, which keeps the scroll bar steady before it is laid out.
    fn height(&self) -> usize {
        if self.section.is_proved() {
            return 3;
        }
        let lines = |panel: &Panel| if let Panel::Hunk(passage) = panel { passage.rows.len() * 4 / 3 + 1 } else { 1 };
        self.panels.iter().map(lines).sum::<usize>() + if self.graph.is_some() { 7 } else { 0 }
    }
}
