//! One line for what would take several: a move, a rename, a value that replaced another in many uses, a phi or a branch
//! with other edges, and many removed blocks.

use std::fmt;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::{Action, Block, Entry, Line, Note, Row, RowKind, Section, Totals};
use crate::pair::{Pair, Side};
use crate::render::Report;
use crate::render::terminal::Terminal;
use crate::render::wording::segments;
use crate::syntax::tokens;

/// Fewer uses than this are shown where they are.
const MANY_USES: usize = 3;

/// Removed blocks are summed up if they have more instructions than this.
const MOST_REMOVED: usize = 20;

/// A report of lines, which gets its entries condensed. Summaries count the rows as they are.
pub struct Condensed {
    pub report: Box<dyn Report>,
    /// Whether it is the default report, which is the shortest. `-u` and `-y` show both lines of each change.
    pub is_terse: bool,
}

impl Report for Condensed {
    fn add(&mut self, out: &mut Terminal, entry: &Entry) -> fmt::Result {
        let mut entry = entry.clone();
        for section in entry.sections_mut() {
            condense(section);
            if self.is_terse && section.kind.is_function() {
                let instructions = section.blocks.iter_mut().flat_map(|block| &mut block.rows);
                section.rows.iter_mut().chain(instructions).for_each(join_lines);
                sum_up_removed_blocks(section);
            }
        }
        self.report.add(out, &entry)
    }

    fn finish(self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        self.report.finish(out, totals)
    }
}

/// The values of one function that replaced another in many uses.
#[derive(Default)]
pub struct Replacements {
    frequent: FxHashSet<Pair<String>>,
    /// Each old and new value with its count among the covered rows, in the order of their first uses.
    pub counts: Vec<(Pair<String>, usize)>,
}

impl Replacements {
    pub fn of(section: &Section) -> Replacements {
        let mut uses = FxHashMap::<&Pair<String>, usize>::default();
        for values in section.all_rows().filter(|row| is_plain(row)).flat_map(|row| &row.replaced_values) {
            *uses.entry(values).or_default() += 1;
        }
        let frequent = uses.into_iter().filter(|&(_, count)| count >= MANY_USES).map(|(values, _)| values.clone());
        let mut replacements = Replacements { frequent: frequent.collect(), counts: Vec::new() };

        let (mut counts, mut positions) = (Vec::new(), FxHashMap::default());
        for values in section.all_rows().filter(|row| replacements.cover(row)).flat_map(|row| &row.replaced_values) {
            let position = *positions.entry(values).or_insert(counts.len());
            if position == counts.len() {
                counts.push((values.clone(), 0));
            }
            counts[position].1 += 1;
        }
        replacements.counts = counts;
        replacements
    }

    /// Whether they are all that differs in a row.
    pub fn cover(&self, row: &Row) -> bool {
        is_plain(row) && row.replaced_values.iter().all(|values| self.frequent.contains(values))
    }
}

/// Whether a row has other values, and nothing to say about them. Operands that were exchanged were not replaced.
fn is_plain(row: &Row) -> bool {
    let values = &row.replaced_values;
    let old: FxHashSet<&String> = values.iter().map(|values| &values.left).collect();
    !values.is_empty()
        && !values.iter().any(|values| old.contains(&values.right))
        && row.notes.iter().all(|note| matches!(note, Note::Operand { .. } | Note::Counterpart { .. }))
}

pub fn is_left_end_of_move(row: &Row) -> bool {
    row.lines.right.is_none() && matches!(row.notes[..], [Note::InstructionMoved(_)])
}

fn condense(section: &mut Section) {
    let replacements = Replacements::of(section);
    for block in &mut section.blocks {
        let mut follows_marked = false;
        block.rows.retain_mut(|row| {
            if is_left_end_of_move(row) {
                follows_marked &= row.continues_run;
                return false;
            }
            if replacements.cover(row) {
                *row = Row::new(RowKind::Same, std::mem::take(&mut row.lines));
            } else if let [Note::InstructionMoved(_)] = row.notes[..] {
                let whereabouts = row.worded_notes().concat();
                row.notes.clear();
                add_comment(row, &whereabouts);
            }
            row.continues_run &= follows_marked && row.is_marked();
            follows_marked = row.is_marked();
            true
        });
    }
    if let ([header], Some(old)) = (&mut section.rows[..], &section.name.left)
        && matches!(&header.edits[..], [edit] if edit.action == Action::Renamed)
    {
        *header = remark(Note::RenamedFrom(old.clone()));
        section.name.left = section.name.right.clone();
    }
    for (values, uses) in replacements.counts {
        add_remark(section, Note::Replaced { values, uses });
    }
}

/// Shows only the new line where a comment reads better than the old one: for a `br`, an `invoke` or a phi with other
/// values or edges, and for a line that only gained or only lost something, such as a flag.
fn join_lines(row: &mut Row) {
    let Some(lines) = row.lines.as_ref().map(Option::as_ref).both() else { return };
    if row.kind != RowKind::Changed || !row.notes.is_empty() {
        return;
    }
    let comment = match row.edits.first().map(|edit| edit.subject.as_str()) {
        Some("br" | "invoke") if is_plain(row) => {
            let changes = row.replaced_values.iter().map(|values| format!("{} replaces {}", values.right, values.left));
            changes.collect::<Vec<_>>().join(", ")
        }
        Some("phi") => match lines.map(changed_entries).both() {
            None => return,
            Some(entries) => match (entries.left.join(", "), entries.right.join(", ")) {
                (old, new) if old.is_empty() && new.is_empty() => return,
                (old, new) if old.is_empty() => format!("gains {new}"),
                (old, new) if new.is_empty() => format!("loses {old}"),
                (old, new) => format!("{new} in place of {old}"),
            },
        },
        // What a `br` gains with a condition lies on both sides of its old target, and reads badly as a list.
        Some("br") => return,
        _ => match lines.map(|line| line.emphasis.is_empty()) {
            Pair { left: true, right: false } => format!("gains {}", emphasized(lines.right)),
            Pair { left: false, right: true } => format!("loses {}", emphasized(lines.left)),
            _ => return,
        },
    };
    row.lines.left = None;
    add_comment(row, &comment);
}

/// What stands out in a line.
fn emphasized(line: &Line) -> String {
    let segments = segments(line);
    let stretches = segments.chunk_by(|one, next| one.1 == next.1).filter(|stretch| stretch[0].1);
    let stretches: Vec<String> = stretches.map(|stretch| stretch.iter().map(|&(text, _)| text).collect()).collect();
    stretches.join(", ")
}

/// The entries of a phi in which something stands out; `None` if something outside them does.
fn changed_entries(line: &Line) -> Option<Vec<&str>> {
    let mut entries: Vec<Range<usize>> = Vec::new();
    let mut start = None;
    for token in tokens(&line.text, 0).filter(|token| token.depth == 0) {
        let range = token.span.range();
        match token.text {
            // An array type has no space after its bracket.
            "[" if line.text[range.end..].starts_with(' ') => start = Some(range.start),
            "]" => entries.extend(start.take().map(|start| start..range.end)),
            _ => {}
        }
    }
    let mut changed = Vec::new();
    for emphasis in &line.emphasis {
        let entry = entries.get(entries.partition_point(|entry| entry.end < emphasis.end))?;
        if emphasis.start < entry.start {
            return None;
        }
        changed.push(entry.clone());
    }
    changed.dedup();
    Some(changed.into_iter().map(|entry| &line.text[entry]).collect())
}

/// Like the body of a removed function, much removed code is left to `-u`.
fn sum_up_removed_blocks(section: &mut Section) {
    let is_removed = |block: &Block| block.only_in() == Some(Side::Left) && block.is_changed();
    let removed = section.blocks.iter().filter(|block| is_removed(block));
    let (blocks, instructions) = (removed.clone().count(), removed.map(|block| block.rows.len()).sum());
    if instructions > MOST_REMOVED && section.only_in().is_none() {
        section.blocks.retain(|block| !is_removed(block));
        add_remark(section, Note::BlocksRemoved { blocks, instructions });
    }
}

fn add_comment(row: &mut Row, comment: &str) {
    if let Some(line) = &mut row.lines.right {
        line.text += &format!("  ; {comment}");
    }
}

fn add_remark(section: &mut Section, note: Note) {
    if !section.is_body_proved() {
        let continues_run = section.rows.last().is_some_and(Row::is_marked);
        section.rows.push(Row { continues_run, ..remark(note) });
    }
}

/// A row that is nothing but a note.
fn remark(note: Note) -> Row {
    Row { notes: vec![note], ..Row::new(RowKind::Changed, Pair::default()) }
}
