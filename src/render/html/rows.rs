//! Sets the rows of a diff side by side, with both their brief and their raw text.

use std::collections::BTreeSet;

use askama::Template;

use super::numbers::EditNumbers;
use crate::diff::{Line, Row, RowKind};
use crate::pair::{Pair, Side};
use crate::render::brief::{Replacements, ShortNames, is_left_end_of_move};
use crate::render::wording::{counted, segments};

/// A much longer line in which nothing stands out is cut to this many bytes.
const LONGEST_CONTEXT: usize = 240;
const LONGEST_MARKED: usize = 4000;

/// What the rows of one section are drawn with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub numbers: &'a EditNumbers<'a>,
    pub names: &'a ShortNames,
    /// `None` for an example, which is shown whole.
    pub replacements: Option<&'a Replacements>,
}

impl Setting<'_> {
    /// Whether the brief view leaves a row out, since another line stands for it.
    pub fn condenses(&self, row: &Row) -> bool {
        self.replacements.is_some_and(|replacements| replacements.cover(row) || is_left_end_of_move(row))
    }
}

#[derive(Template)]
#[template(path = "rows.html")]
pub struct Rows<'a>(Vec<[Option<Cell<'a>>; 2]>);

struct Cell<'a> {
    tag: &'static str,
    is_moved: bool,
    is_condensed: bool,
    /// Each with whether it is emphasised.
    segments: Vec<(Vec<Text<'a>>, bool)>,
    /// How much of the line's end is left out.
    cut: Option<String>,
    /// Each with the one view that has it, if not both do.
    notes: Vec<(String, Option<&'static str>)>,
    edits: BTreeSet<usize>,
    source: Option<&'a str>,
}

enum Text<'a> {
    Plain(&'a str),
    Respelled { raw: &'a str, brief: &'a str },
}

impl<'a> Rows<'a> {
    /// Unpaired lines that follow each other share rows, so that a replacement stands beside what it replaces.
    pub fn new(rows: &'a [Row], setting: Setting) -> Self {
        let is_unpaired = |row: &Row| row.is_marked() && row.kind != RowKind::Changed;
        let mut pairs = Vec::new();
        for run in rows.chunk_by(|row, next| is_unpaired(row) && is_unpaired(next)) {
            let mut columns = Side::BOTH.map(|side| run.iter().filter_map(move |row| Cell::new(row, side, setting)));
            let next_pair =
                || Some(columns.each_mut().map(Iterator::next)).filter(|pair| pair.iter().any(Option::is_some));
            pairs.extend(std::iter::from_fn(next_pair));
        }
        Rows(pairs)
    }
}

fn is_condensed(pair: &[Option<Cell>; 2]) -> bool {
    pair.iter().flatten().all(|cell| cell.is_condensed)
}

impl<'a> Cell<'a> {
    fn new(row: &'a Row, side: Side, setting: Setting) -> Option<Self> {
        let line = row.lines[side].as_ref()?;
        let longest = if row.is_marked() { LONGEST_MARKED } else { LONGEST_CONTEXT };
        let (segments, cut) = if line.emphasis.is_empty() && line.text.len() > longest + longest / 4 {
            let (kept, rest) = line.text.split_at(line.text.floor_char_boundary(longest));
            (vec![(kept, false)], Some(counted(rest.len(), "more byte")))
        } else {
            (segments(line), None)
        };
        let mut end = 0;
        let respelled = |(text, is_emphasised): (&str, bool)| {
            end += text.len();
            (texts(line, end - text.len(), end), is_emphasised)
        };
        let is_last_side = side == Side::Right || row.lines.right.is_none();
        Some(Cell {
            tag: if row.is_marked() { Pair::new("del", "ins")[side] } else { "span" },
            is_moved: row.kind == RowKind::Moved,
            is_condensed: setting.condenses(row),
            segments: segments.into_iter().map(respelled).collect(),
            cut,
            notes: if is_last_side { notes(row, setting.names) } else { Vec::new() },
            edits: setting.numbers.of([row]),
            source: line.source.as_deref().filter(|_| row.is_marked()),
        })
    }

    fn classes(&self) -> String {
        let all = [("moved", self.is_moved), ("condensed", self.is_condensed)];
        all.into_iter().filter(|&(_, applies)| applies).map(|(class, _)| class).collect::<Vec<_>>().join(" ")
    }
}

/// A stretch of a line, divided at the respellings that lie wholly within it.
fn texts(line: &Line, mut start: usize, end: usize) -> Vec<Text<'_>> {
    let first = line.respellings.partition_point(|respelling| respelling.range.start < start);
    let mut texts = Vec::new();
    for respelling in line.respellings[first..].iter().take_while(|respelling| respelling.range.end <= end) {
        if respelling.range.start >= start {
            texts.push(Text::Plain(&line.text[start..respelling.range.start]));
            texts.push(Text::Respelled { raw: &line.text[respelling.range.clone()], brief: &respelling.text });
            start = respelling.range.end;
        }
    }
    texts.push(Text::Plain(&line.text[start..end]));
    texts
}

fn notes(row: &Row, names: &ShortNames) -> Vec<(String, Option<&'static str>)> {
    let raw = row.worded_notes();
    let mut brief = row.word(&row.brief_notes(names));
    let mut notes: Vec<_> = raw.iter().map(|note| (note.clone(), (!brief.contains(note)).then_some("raw"))).collect();
    brief.retain(|note| !raw.contains(note));
    notes.extend(brief.into_iter().map(|note| (note, Some("brief"))));
    notes
}
