//! One line for a move, for a rename, and for a value that replaced another in many uses.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::{Action, Entry, Note, Row, RowKind, Section, Totals};
use crate::pair::Pair;
use crate::render::Report;
use crate::render::terminal::Terminal;

/// Fewer uses than this are shown where they are.
const MANY_USES: usize = 3;

/// A report of lines, which gets its entries condensed. Summaries count the rows as they are.
pub struct Condensed(pub Box<dyn Report>);

impl Report for Condensed {
    fn add(&mut self, out: &mut Terminal, entry: &Entry) -> fmt::Result {
        let mut entry = entry.clone();
        entry.sections_mut().iter_mut().for_each(condense);
        self.0.add(out, &entry)
    }

    fn finish(self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        self.0.finish(out, totals)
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
                row.lines.right.iter_mut().for_each(|line| line.text += &format!("  ; {whereabouts}"));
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
        let continues_run = section.rows.last().is_some_and(Row::is_marked);
        section.rows.push(Row { continues_run, ..remark(Note::Replaced { values, uses }) });
    }
}

/// A row that is nothing but a note.
fn remark(note: Note) -> Row {
    Row { notes: vec![note], ..Row::new(RowKind::Changed, Pair::default()) }
}
