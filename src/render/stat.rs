//! `--stat`: how much changed in each file and function, the largest first.

use std::cmp::Reverse;
use std::fmt;

use super::Report;
use super::hunks::write_rehashed;
use super::terminal::{Role, Terminal};
use crate::diff::{Counts, Entry, Totals};
use crate::pair::Side;

#[derive(Default)]
pub struct Stat {
    files: Vec<FileStat>,
    /// The headings of entries that have no counts.
    uncounted: Vec<String>,
}

/// An entry's line of the table, and those of its sections.
pub struct FileStat {
    pub name: Option<String>,
    pub counts: Counts,
    pub sections: Vec<SectionStat>,
}

pub struct SectionStat {
    pub title: String,
    pub demangled: Option<String>,
    /// As in `: equivalent`. Empty if it has no proof.
    pub verdict: String,
    pub counts: Counts,
}

impl FileStat {
    /// `None` unless the entry was compared and differs.
    pub fn of(entry: &Entry) -> Option<FileStat> {
        let diff = entry.diff().filter(|diff| !diff.is_same())?;
        let sections = diff.sections.iter().map(|section| SectionStat {
            title: section.full_title(),
            demangled: section.demangled(),
            verdict: section.proof.as_ref().map(|proof| format!(": {}", proof.label())).unwrap_or_default(),
            counts: section.counts(),
        });
        let mut sections: Vec<_> = sections.collect();
        sections.sort_by_key(|section| Reverse(section.counts.total()));
        Some(FileStat { name: entry.subject.name(), counts: diff.counts(), sections })
    }
}

impl Report for Stat {
    fn add(&mut self, _: &mut Terminal, entry: &Entry) -> fmt::Result {
        self.files.extend(FileStat::of(entry));
        self.uncounted.extend(entry.heading().filter(|_| entry.diff().is_none()));
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        if totals.is_same() {
            return Ok(());
        }
        self.files.sort_by_key(|file| Reverse(file.counts.total()));
        if let Some(verdicts) = totals.verdicts.describe() {
            out.write_line(Role::Heading, &verdicts)?;
        }
        out.write_line(Role::Heading, "   added  removed  changed")?;
        for file in &self.files {
            if let Some(name) = &file.name {
                write_row(out, file.counts, Role::Heading, name)?;
                out.end_line()?;
            }
            let indent = if file.name.is_some() { "  " } else { "" };
            for section in &file.sections {
                write_row(out, section.counts, Role::Plain, &format!("{indent}{}{}", section.title, section.verdict))?;
                out.end_with_comment(section.demangled.as_deref())?;
            }
        }
        self.uncounted.iter().try_for_each(|heading| out.write_line(Role::Plain, heading))?;
        write_rehashed(out, totals.rehashed)?;
        out.write_line(Role::Heading, &totals.describe())
    }
}

fn write_row(out: &mut Terminal, counts: Counts, role: Role, title: &str) -> fmt::Result {
    out.write(Role::Plain, " ")?;
    write_counts(out, Some(counts))?;
    out.write(role, title)
}

pub fn write_counts(out: &mut Terminal, counts: Option<Counts>) -> fmt::Result {
    write_cell(out, Role::Line(Side::Right), counts.map(|counts| counts.added))?;
    write_cell(out, Role::Line(Side::Left), counts.map(|counts| counts.removed))?;
    write_cell(out, Role::Note, counts.map(|counts| counts.changed))
}

/// A number that is not known is a dash.
pub fn write_cell(out: &mut Terminal, role: Role, number: Option<usize>) -> fmt::Result {
    let text = number.map_or("-".to_owned(), |number| number.to_string());
    out.write(if number > Some(0) { role } else { Role::Comment }, &format!("{text:>7}  "))
}
