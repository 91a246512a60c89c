//! Narrows a diff to the matching instructions that appear or disappear, or to those of one line of source.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::numbering::shape;
use crate::diff::{Diff, Line, Row, RowKind, Section, SectionKind};
use crate::mir;
use crate::pair::{Pair, Side};
use crate::syntax::{LineKind, classify};

#[derive(Clone, Debug)]
pub enum Blame {
    Instruction(Regex),
    /// `file:line`. The file may lack its folders.
    Source(String),
}

impl FromStr for Blame {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Blame, regex::Error> {
        let is_place = Regex::new(r"^[\w./+-]+\.\w+:[0-9]+$")?.is_match(text);
        Ok(if is_place { Blame::Source(text.to_owned()) } else { Blame::Instruction(Regex::new(text)?) })
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Blame::Instruction(pattern) => pattern.fmt(f),
            Blame::Source(place) => place.fmt(f),
        }
    }
}

impl Blame {
    /// `diff` needs [`Detail::Context`](crate::diff::Detail), for the bodies of functions that come and go.
    pub fn narrow(&self, diff: &mut Diff) {
        diff.rehashed.clear();
        diff.sections.retain(|section| section.kind.is_function());
        for section in &mut diff.sections {
            match self {
                Blame::Instruction(pattern) => keep_matching(section, pattern),
                Blame::Source(place) => keep_from(section, place),
            }
            section.blocks.retain(|block| !block.rows.is_empty());
            section.blocks.iter_mut().for_each(|block| block.successors = Pair::default());
            // The lines of a function that only one side has would be summed up, not shown.
            if let Some(side) = section.only_in() {
                section.name[side.other()] = section.name[side].clone();
                section.size = Pair::default();
            }
        }
        diff.sections.retain(|section| section.all_rows().next().is_some());
    }
}

/// Keeps all that happened to the instructions from `place`.
fn keep_from(section: &mut Section, place: &str) {
    let is_place = |source: &str| {
        let folders = source.strip_suffix(place.trim_start_matches("./"));
        folders.is_some_and(|folders| folders.is_empty() || folders.ends_with(['/', '\\']))
    };
    let is_from_place =
        |line: &Option<Line>| line.as_ref().and_then(|line| line.source.as_deref()).is_some_and(is_place);
    section.rows.clear();
    for block in &mut section.blocks {
        block.rows.retain(|row| row.is_marked() && (is_from_place(&row.lines.left) || is_from_place(&row.lines.right)));
    }
}

fn keep_matching(section: &mut Section, pattern: &Regex) {
    let is_machine_code = section.kind == SectionKind::MachineFunction;
    let is_instruction = if is_machine_code { mir::is_instruction } else { is_instruction };
    if is_machine_code {
        section.rows.clear();
    }
    let matching = |row: &Row| {
        let is_match = |line: &Line| row.is_marked() && is_instruction(&line.text) && pattern.is_match(&line.text);
        // If both lines match, the instruction was only altered.
        row.lines.clone().map(|line| line.filter(is_match)).only()
    };
    // One that disappears here and appears there has only moved.
    let key = |line: &Line| shape(&line.text).join(" ");
    let mut surplus = FxHashMap::<String, Pair<usize>>::default();
    for (side, line) in section.all_rows().filter_map(matching) {
        surplus.entry(key(&line)).or_default()[side] += 1;
    }
    let mut narrow_rows = |rows: &mut Vec<Row>| {
        let kept = rows.iter().filter_map(matching).filter(|(side, line)| {
            let counts = surplus.entry(key(line)).or_default();
            let is_surplus = counts[*side] > counts[side.other()];
            if is_surplus {
                counts[*side] -= 1;
            }
            is_surplus
        });
        *rows = kept.map(|(side, line)| one_sided(side, line)).collect();
    };
    narrow_rows(&mut section.rows);
    section.blocks.iter_mut().for_each(|block| narrow_rows(&mut block.rows));
}

fn one_sided(side: Side, line: Line) -> Row {
    let kind = if side == Side::Left { RowKind::Removed } else { RowKind::Added };
    Row::new(kind, Pair::oriented(side, Some(Line { emphasis: Vec::new(), ..line }), None))
}

fn is_instruction(line: &str) -> bool {
    // In a text diff, a case of a `switch` is a line of its own.
    matches!(classify(line, 0).0, LineKind::Instruction | LineKind::DebugRecord | LineKind::Unknown)
}
