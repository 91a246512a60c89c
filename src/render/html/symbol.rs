//! The card that shows one section of a diff.

use std::collections::BTreeSet;

use askama::Template;

use super::graph::Graph;
use super::hunks::{Panel, Passage, panels};
use super::marks::{Change, Tally};
use super::numbers::EditNumbers;
use super::rows::Rows;
use crate::diff::Section;
use crate::render::wording::counted;

#[derive(Template)]
#[template(path = "symbol.html")]
pub struct Symbol<'a> {
    /// Its element's `id`.
    pub id: String,
    pub section: &'a Section,
    pub tally: Tally,
    pub change: Change,
    pub edits: BTreeSet<usize>,
    /// Its title without the kind.
    name: String,
    demangled: Option<String>,
    graph: Option<Graph>,
    panels: Vec<Panel<'a>>,
    numbers: &'a EditNumbers<'a>,
}

impl<'a> Symbol<'a> {
    pub fn new(id: String, section: &'a Section, reach: usize, numbers: &'a EditNumbers) -> Self {
        Symbol {
            id,
            section,
            tally: Tally(section.counts()),
            change: section.only_in().map_or(Change::Changed, Change::only_in),
            edits: numbers.of(section.all_rows()),
            name: section.title().strip_prefix(section.kind.noun()).unwrap_or_default().trim_start().to_owned(),
            demangled: section.demangled(),
            graph: Graph::of(&section.blocks),
            panels: panels(section, reach),
            numbers,
        }
    }

    /// What a list calls it.
    pub fn short_name(&self) -> &str {
        let name = self.demangled.as_ref().unwrap_or(&self.name);
        if name.is_empty() { self.section.kind.noun() } else { name }
    }

    fn rows(&self, passage: &Passage<'a>) -> Rows<'a> {
        Rows::new(passage.rows, self.numbers)
    }

    /// A guess at its height in lines, which keeps the scroll bar steady before it is laid out.
    fn height(&self) -> usize {
        let lines = |panel: &Panel| if let Panel::Hunk(passage) = panel { passage.rows.len() * 4 / 3 + 1 } else { 1 };
        self.panels.iter().map(lines).sum::<usize>() + if self.graph.is_some() { 7 } else { 0 }
    }
}
