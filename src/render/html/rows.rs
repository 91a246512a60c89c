//! Sets the rows of a diff side by side.

use std::collections::BTreeSet;

use askama::Template;

use super::numbers::EditNumbers;
use crate::diff::{Row, RowKind};
use crate::pair::{Pair, Side};
use crate::render::wording::{counted, segments};

/// A much longer line in which nothing stands out is cut to this many bytes.
const LONGEST_CONTEXT: usize = 240;
const LONGEST_MARKED: usize = 4000;

#[derive(Template)]
#[template(path = "rows.html")]
pub struct Rows<'a>(Vec<[Option<Cell<'a>>; 2]>);

struct Cell<'a> {
    tag: &'static str,
    is_moved: bool,
    segments: Vec<(&'a str, bool)>,
    /// How much of the line's end is left out.
    cut: Option<String>,
    notes: Vec<String>,
    edits: BTreeSet<usize>,
}

impl<'a> Rows<'a> {
    /// Unpaired lines that follow each other share rows, so that a replacement stands beside what it replaces.
    pub fn new(rows: &'a [Row], numbers: &EditNumbers) -> Self {
        let is_unpaired = |row: &Row| row.is_marked() && row.kind != RowKind::Changed;
        let mut pairs = Vec::new();
        for run in rows.chunk_by(|row, next| is_unpaired(row) && is_unpaired(next)) {
            let mut columns = Side::BOTH.map(|side| run.iter().filter_map(move |row| Cell::new(row, side, numbers)));
            let next_pair =
                || Some(columns.each_mut().map(Iterator::next)).filter(|pair| pair.iter().any(Option::is_some));
            pairs.extend(std::iter::from_fn(next_pair));
        }
        Rows(pairs)
    }
}

impl<'a> Cell<'a> {
    fn new(row: &'a Row, side: Side, numbers: &EditNumbers) -> Option<Self> {
        let line = row.lines[side].as_ref()?;
        let longest = if row.is_marked() { LONGEST_MARKED } else { LONGEST_CONTEXT };
        let (segments, cut) = if line.emphasis.is_empty() && line.text.len() > longest + longest / 4 {
            let (kept, rest) = line.text.split_at(line.text.floor_char_boundary(longest));
            (vec![(kept, false)], Some(counted(rest.len(), "more byte")))
        } else {
            (segments(line), None)
        };
        let is_last_side = side == Side::Right || row.lines.right.is_none();
        Some(Cell {
            tag: if row.is_marked() { Pair::new("del", "ins")[side] } else { "span" },
            is_moved: row.kind == RowKind::Moved,
            segments,
            cut,
            notes: if is_last_side { row.worded_notes() } else { Vec::new() },
            edits: numbers.of([row]),
        })
    }
}
