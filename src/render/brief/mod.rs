//! `--brief`: one set of names, short symbols, and one line for what would take many.

mod condense;
mod symbols;

use std::ops::Range;

use crate::diff::{Block, Edit, Entry, Line, Note, Respelling, Row, Section, Subject, left_only};
use crate::pair::{Pair, Side};
use crate::syntax::tokens;
pub use condense::{Condensed, Replacements, is_left_end_of_move};
pub use symbols::{Namesakes, ShortNames};

/// Rewrites the names in the entries of one report.
#[derive(Default)]
pub struct Brief {
    /// Passes come one at a time, and their headings must tell a function from those in earlier ones.
    earlier: Namesakes,
}

impl Brief {
    /// Adds the short names of symbols to each line's respellings, and changes nothing else.
    pub fn prepare(&mut self, entry: &mut Entry) -> ShortNames {
        let mut symbols: Vec<&str> = Vec::new();
        if let Subject::Pass(pass) = &entry.subject {
            symbols.extend(words(&pass.unit));
        }
        symbols.extend(entry.sections().iter().flat_map(shown_names));
        let earlier = if matches!(entry.subject, Subject::Pass(_)) { self.earlier.add(&symbols) } else { Vec::new() };
        symbols.extend(earlier.iter().map(String::as_str));
        for line in entry.sections().iter().flat_map(Section::all_rows).flat_map(Row::each_line) {
            symbols.extend(symbols_in(line));
        }
        let names = ShortNames::new(symbols);

        let rows = entry.sections_mut().iter_mut().flat_map(Section::all_rows_mut);
        for line in rows.flat_map(|row| row.lines.left.iter_mut().chain(&mut row.lines.right)) {
            add_short_names(line, &names);
        }
        names
    }

    /// Writes the entry with the right side's names, and with short symbols.
    pub fn rename(&mut self, entry: &mut Entry) {
        let names = self.prepare(entry);
        if let Subject::Pass(pass) = &mut entry.subject {
            pass.unit = names.in_unit(&pass.unit);
        }
        for section in entry.sections_mut() {
            section.name = section.brief_name(&names);
            for block in &mut section.blocks {
                block.label = block.brief_label(&names);
            }
            for row in section.all_rows_mut() {
                row.notes = row.brief_notes(&names);
                row.lines.left.iter_mut().chain(&mut row.lines.right).for_each(respell);
                for values in &mut row.replaced_values {
                    *values = names.values(values);
                }
            }
        }
    }
}

/// The names in a pass's unit, such as `(f, g)` or `loop %x in function f`.
fn words(unit: &str) -> impl Iterator<Item = &str> {
    unit.split([' ', '(', ')', ','])
}

/// A symbol goes by its right name, unless it was renamed.
fn shown_names(section: &Section) -> Vec<&str> {
    let names = section.name.as_ref().map(Option::as_deref);
    if section.is_renamed() {
        names.left.into_iter().chain(names.right).collect()
    } else {
        Vec::from_iter(names.newest())
    }
}

/// The names that a line has once it is respelled, each with its sigil and the range that it takes the place of.
fn names_in(line: &Line) -> impl Iterator<Item = (Range<usize>, &str)> {
    let names = tokens(&line.text, 0).filter(|token| token.text.starts_with(['@', '%', '$']));
    names.map(|token| {
        let range = token.span.range();
        match line.respellings.binary_search_by_key(&range.start, |respelling| respelling.range.start) {
            Ok(index) => (range, line.respellings[index].text.as_str()),
            Err(_) => (range, token.text),
        }
    })
}

fn symbols_in(line: &Line) -> impl Iterator<Item = &str> {
    names_in(line).filter_map(|(_, name)| ShortNames::symbol_in(name))
}

fn add_short_names(line: &mut Line, names: &ShortNames) {
    let short = names_in(line).filter_map(|(range, name)| Some(Respelling { range, text: names.token(name)? }));
    let mut respellings: Vec<Respelling> = short.collect();
    respellings.append(&mut line.respellings);
    // The sort is stable, so a short name replaces the long one that the same range had.
    respellings.sort_by_key(|respelling| respelling.range.start);
    respellings.dedup_by_key(|respelling| respelling.range.start);
    line.respellings = respellings;
}

/// Applies a line's respellings to its text.
fn respell(line: &mut Line) {
    let (mut text, mut copied) = (String::new(), 0);
    // Where each respelling ends, in the old text and in the new.
    let mut ends = vec![(0, 0)];
    for Respelling { range, text: new } in std::mem::take(&mut line.respellings) {
        if range.start >= copied {
            text.extend([&line.text[copied..range.start], &new]);
            copied = range.end;
            ends.push((copied, text.len()));
        }
    }
    text.push_str(&line.text[copied..]);
    let moved = |at: usize| {
        let (old, new) = ends[ends.partition_point(|&(end, _)| end <= at) - 1];
        new + at - old
    };
    line.emphasis = line.emphasis.iter().map(|range| moved(range.start)..moved(range.end)).collect();
    line.text = text;
}

impl Edit {
    /// To be described. It has another key.
    pub(super) fn with_short_symbols(&self) -> Edit {
        let Some(texts) = self.tokens() else { return self.clone() };
        let mut lines = texts.map(|text| Line { text: text.to_owned(), ..Line::default() });
        let names = ShortNames::new(symbols_in(&lines.left).chain(symbols_in(&lines.right)));
        for side in Side::BOTH {
            add_short_names(&mut lines[side], &names);
            respell(&mut lines[side]);
        }
        Edit::replaced(&self.subject, lines.map(|line| line.text))
    }
}

impl Section {
    pub(super) fn brief_name(&self, names: &ShortNames) -> Pair<Option<String>> {
        let shown = shown_names(self);
        Pair::from_fn(|side| {
            self.name[side].as_ref()?;
            let name = if side == Side::Left { shown.first() } else { shown.last() }?;
            Some(names.symbol(name).unwrap_or(name).to_owned())
        })
    }
}

impl Block {
    pub(super) fn brief_label(&self, names: &ShortNames) -> Pair<Option<String>> {
        let right = self.label.right.as_ref().map(|label| names.local(label));
        let left = self.label.left.as_ref().map(|label| match &right {
            Some(right) if !self.continues.right => right.clone(),
            _ => left_only(&names.local(label)),
        });
        Pair::new(left, right)
    }
}

impl Row {
    /// With one set of names, the lines themselves show which operand changed.
    pub(super) fn brief_notes(&self, names: &ShortNames) -> Vec<Note> {
        let mut notes = self.notes.clone();
        notes.retain(|note| !matches!(note, Note::Operand { .. } | Note::Counterpart { .. } | Note::ArgumentsMoved(_)));
        for note in &mut notes {
            if let Note::InstructionMoved(Some(block)) = note {
                block.own = match &block.partner {
                    _ if self.lines.left.is_some() => names.local(&block.own),
                    Some(partner) => names.local(partner),
                    None => left_only(&names.local(&block.own)),
                };
            }
        }
        notes
    }
}
