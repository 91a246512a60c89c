//! `-y`: two columns that fit the terminal. A line that is too long goes on in the next.

use std::fmt;

use unicode_width::UnicodeWidthChar;

use super::Report;
use super::context::{Stretch, hunks};
use super::hunks::write_under_heading;
use super::notes::notes_of;
use super::terminal::{Role, Terminal, marked_pieces, printable};
use super::wording::rehashed_summary;
use crate::diff::{Entry, Row, Section, Subject};
use crate::pair::{Pair, Side};

/// What the continuation of a line starts with.
const HANGING_INDENT: &str = "    ";
const GUTTER_WIDTH: usize = 3;
const NARROWEST_COLUMN: usize = 8;

pub struct SideBySide {
    pub context: usize,
    pub width: usize,
}

impl Report for SideBySide {
    fn add(&mut self, out: &mut Terminal, entry: &Entry) -> fmt::Result {
        write_under_heading(out, entry, |out, diff| {
            if let Subject::Inputs(names) = &entry.subject {
                let names = names.as_ref().map(|name| fold([(Role::Heading, name.as_str())], self.column_width()));
                self.write_columns(out, names, " ")?;
            }
            for (index, section) in diff.sections.iter().enumerate() {
                if index > 0 && !(section.is_proved() && diff.sections[index - 1].is_proved()) {
                    out.end_line()?;
                }
                self.write_section(out, section)?;
            }
            let rehashed = Some(diff.rehashed.len()).filter(|&count| count > 0).map(rehashed_summary);
            rehashed.map_or(Ok(()), |summary| self.write_across(out, Role::Heading, &summary, None))
        })
    }
}

impl SideBySide {
    fn column_width(&self) -> usize {
        (self.width.saturating_sub(GUTTER_WIDTH) / 2).max(NARROWEST_COLUMN)
    }

    fn write_section(&self, out: &mut Terminal, section: &Section) -> fmt::Result {
        let demangled = section.demangled();
        if let Some(proof) = &section.proof {
            let (headline, witness) = proof.lines();
            self.write_across(
                out,
                proof.verdict.role(),
                &format!("{}: {headline}", section.title()),
                demangled.as_deref(),
            )?;
            witness.iter().try_for_each(|line| self.write_across(out, Role::Note, &format!("    {line}"), None))?;
        } else {
            self.write_across(out, Role::Heading, &format!("in {}:", section.full_title()), demangled.as_deref())?;
        }
        for (index, hunk) in hunks(section, self.context).into_iter().enumerate() {
            if index > 0 || hunk.block.is_some() || hunk.source.is_some() {
                let place = hunk.block.map_or("...".to_owned(), |block| format!("in block {}:", block.title()));
                self.write_across(out, Role::Label, &place, hunk.source.as_deref())?;
            }
            hunk.stretches.iter().try_for_each(|stretch| self.write_stretch(out, stretch))?;
        }
        Ok(())
    }

    fn write_stretch(&self, out: &mut Terminal, stretch: &Stretch) -> fmt::Result {
        for row in stretch.rows.iter().map(Row::abridged) {
            let column = |side: Side| {
                let Some(line) = &row.lines[side] else { return Vec::new() };
                let pieces = marked_pieces(side, line)
                    .map(|(role, text)| (if row.is_marked() { role } else { Role::Plain }, text));
                fold([(Role::Plain, stretch.indent)].into_iter().chain(pieces), self.column_width())
            };
            let mark = match row.lines.as_ref().map(Option::as_ref).only() {
                _ if !row.is_marked() => " ",
                Some((Side::Left, _)) => "<",
                Some((Side::Right, _)) => ">",
                None => "|",
            };
            self.write_columns(out, Pair::from_fn(column), mark)?;
        }
        notes_of(&stretch.rows)
            .iter()
            .try_for_each(|note| self.write_across(out, Role::Note, &format!("    {note}"), None))
    }

    fn write_columns(&self, out: &mut Terminal, columns: Pair<Vec<Folded>>, mark: &str) -> fmt::Result {
        let blank = Folded::default();
        for index in 0..columns.left.len().max(columns.right.len()) {
            let Pair { left, right } = columns.as_ref().map(|column| column.get(index).unwrap_or(&blank));
            let gutter = format!("{:padding$} {mark} ", "", padding = self.column_width().saturating_sub(left.width));
            left.write(out)?;
            out.write(Role::Label, if right.width == 0 { gutter.trim_end() } else { &gutter })?;
            right.write(out)?;
            out.end_line()?;
        }
        Ok(())
    }

    fn write_across(&self, out: &mut Terminal, role: Role, text: &str, comment: Option<&str>) -> fmt::Result {
        let comment = comment.map(|comment| format!("  ; {comment}")).unwrap_or_default();
        let lines = fold([(role, text), (Role::Comment, &comment)], 2 * self.column_width() + GUTTER_WIDTH);
        lines.iter().try_for_each(|line| line.write(out).and_then(|()| out.end_line()))
    }
}

/// As much of a line as fits in a column.
#[derive(Default)]
struct Folded {
    pieces: Vec<(Role, String)>,
    width: usize,
}

impl Folded {
    fn push(&mut self, role: Role, letter: char) {
        self.width += width_of(letter);
        match self.pieces.last_mut() {
            Some((last, text)) if *last == role => text.push(letter),
            _ => self.pieces.push((role, letter.into())),
        }
    }

    fn write(&self, out: &mut Terminal) -> fmt::Result {
        self.pieces.iter().try_for_each(|(role, text)| out.write(*role, text))
    }
}

/// Breaks a line between words, or within one that would not fit on a line of its own.
fn fold<'t>(pieces: impl IntoIterator<Item = (Role, &'t str)>, width: usize) -> Vec<Folded> {
    let mut letters = Vec::new();
    for (role, text) in pieces {
        letters.extend(printable(text).chars().map(|letter| (role, letter)));
    }
    let (mut lines, mut line) = (Vec::new(), Folded::default());
    for word in letters.chunk_by(|_, &(_, next)| next != ' ') {
        let word_width: usize = word.iter().map(|&(_, letter)| width_of(letter)).sum();
        let keeps_whole = word_width + HANGING_INDENT.len() <= width;
        for (index, &(role, letter)) in word.iter().enumerate() {
            let needed = if index == 0 && keeps_whole { word_width } else { width_of(letter) };
            let breaks = line.width + needed > width;
            if breaks {
                lines.push(std::mem::take(&mut line));
                HANGING_INDENT.chars().for_each(|space| line.push(Role::Plain, space));
            }
            if !(breaks && letter == ' ') {
                line.push(role, letter);
            }
        }
    }
    lines.push(line);
    lines
}

fn width_of(letter: char) -> usize {
    letter.width().unwrap_or(0)
}
