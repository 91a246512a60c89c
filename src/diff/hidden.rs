//! Takes the edits that the user skips out of a diff, and counts what was hidden.

use std::ops::AddAssign;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Block, Diff, Edit, EditKey, Row, RowKind, Section, Verdict};

/// How much the user's options kept out of a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden {
    /// Occurrences of the edits that `--ignore-edit` names.
    pub edits: usize,
    /// Symbols that differ, and that `--exclude` leaves out.
    pub symbols: usize,
    /// Names that `--rename` pairs.
    pub renames: usize,
    /// The path of irdiff.toml, if more would be reported without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings_file: Option<String>,
}

impl Hidden {
    pub fn is_empty(&self) -> bool {
        *self == Hidden::default()
    }
}

impl AddAssign<&Hidden> for Hidden {
    fn add_assign(&mut self, other: &Hidden) {
        self.edits += other.edits;
        self.symbols += other.symbols;
        self.renames += other.renames;
        self.settings_file = self.settings_file.take().or_else(|| other.settings_file.clone());
    }
}

impl Diff {
    /// Whether it has an edit more often than `other` does.
    pub(crate) fn shows_more_than(&self, other: &Diff) -> bool {
        let mut surplus = FxHashMap::<&Edit, isize>::default();
        for (diff, step) in [(self, 1), (other, -1)] {
            let edits = diff.sections.iter().flat_map(Section::all_rows).flat_map(|row| &row.edits);
            edits.for_each(|edit| *surplus.entry(edit).or_default() += step);
        }
        surplus.values().any(|&count| count > 0) || self.rehashed.len() > other.rehashed.len()
    }

    /// Hides the edits that have one of these keys. A row that has another edit too stays marked. A function with a
    /// witness that it behaves differently stays whole.
    pub(crate) fn hide_edits(&mut self, keys: &[EditKey]) {
        if keys.is_empty() {
            return;
        }
        self.sections.retain_mut(|section| {
            if section.proof.as_ref().is_some_and(|proof| proof.verdict == Verdict::Differs) {
                return true;
            }
            let hidden = section.hide_edits(keys);
            self.hidden.edits += hidden;
            hidden == 0 || section.all_rows().any(Row::is_marked)
        });
    }
}

impl Section {
    /// Returns how many edits it hid.
    fn hide_edits(&mut self, keys: &[EditKey]) -> usize {
        let has_context = self.all_rows().any(|row| !row.is_marked())
            || self.blocks.iter().any(|block| block.successors != Default::default());
        let mut hidden = hide_in_rows(&mut self.rows, keys, has_context);
        if hidden > 0 && !self.rows.iter().any(Row::is_marked) {
            if let Some(proof) = &mut self.proof {
                proof.leaves_header = false;
            }
            // The edit of the header stands for all of a body that only one side has.
            if self.size.left == 0 || self.size.right == 0 {
                self.blocks.clear();
            }
        }
        for block in &mut self.blocks {
            hidden += hide_in_rows(&mut block.rows, keys, has_context);
        }
        if !has_context {
            self.blocks.retain(Block::is_changed);
        }
        hidden
    }
}

/// A row with no edit left becomes context, or is dropped if there is no context.
fn hide_in_rows(rows: &mut Vec<Row>, keys: &[EditKey], has_context: bool) -> usize {
    let is_kept = |edit: &Edit| !keys.contains(&edit.key());
    let (mut hidden, mut follows_marked) = (0, false);
    for row in rows.iter_mut() {
        let (had_edits, counted) = (row.all_edits().next().is_some(), row.edits.len());
        row.edits.retain(is_kept);
        row.shared_edits.retain(is_kept);
        hidden += counted - row.edits.len();
        if had_edits && row.all_edits().next().is_none() {
            let mut lines = std::mem::take(&mut row.lines);
            lines.left.iter_mut().chain(&mut lines.right).for_each(|line| line.emphasis.clear());
            *row = Row::new(RowKind::Same, lines);
        }
        row.continues_run &= follows_marked;
        follows_marked = row.is_marked();
    }
    if !has_context {
        rows.retain(Row::is_marked);
    }
    hidden
}
