//! The default report. It follows llvm-diff, so that eyes and FileCheck scripts carry over.

use std::fmt;

use super::Report;
use super::context::{runs, source_of};
use super::notes::notes_of;
use super::proof::write_verdict;
use super::terminal::{Role, Terminal};
use super::wording::rehashed_summary;
use crate::diff::excerpt::start_of;
use crate::diff::{Block, Diff, Entry, Note, Pass, Row, Section, Subject};
use crate::pair::{Pair, Side};
use crate::syntax::tokens;

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write(&mut Terminal::new(f, false), self)
    }
}

#[derive(Default)]
pub struct Hunks {
    /// Whether to leave out the heading of a function that the heading of its pass already names.
    pub is_brief: bool,
}

impl Report for Hunks {
    fn add(&mut self, out: &mut Terminal, entry: &Entry) -> fmt::Result {
        match (&entry.subject, entry.sections()) {
            (Subject::Pass(pass), [only]) if self.is_brief && is_unit_of(pass, only) => {
                write_under_heading(out, entry, |out, diff| {
                    write_changes(out, only)?;
                    write_rehashed(out, diff.rehashed.len())
                })
            }
            _ => write_under_heading(out, entry, write),
        }
    }
}

/// Whether a pass ran on this function alone, or on one of its loops.
fn is_unit_of(pass: &Pass, section: &Section) -> bool {
    let Some(name) = section.name.right.as_deref().filter(|_| section.name.agrees()) else { return false };
    let is_named =
        pass.unit == name || pass.unit == format!("({name})") || pass.unit.ends_with(&format!(" in function {name}"));
    is_named && section.kind.is_function()
}

/// An entry's heading and, if anything differs, its `body`. A pair of files has no heading.
pub fn write_under_heading(
    out: &mut Terminal,
    entry: &Entry,
    body: impl FnOnce(&mut Terminal, &Diff) -> fmt::Result,
) -> fmt::Result {
    let heading = entry.heading().filter(|_| !entry.is_unchanged_file());
    if let Some(heading) = &heading {
        out.write_line(Role::Heading, heading)?;
    }
    if let Some(diff) = entry.diff().filter(|diff| !diff.is_same()) {
        body(out, diff)?;
        if heading.is_some() {
            out.end_line()?;
        }
    }
    Ok(())
}

pub fn write(out: &mut Terminal, diff: &Diff) -> fmt::Result {
    // Sections of one line follow each other closely, and a blank line sets off the others.
    let mut previous: Option<&Section> = None;
    for section in &diff.sections {
        let is_listed = |section: &Section| section.is_proved() || old_name(section).is_some();
        if previous.is_some_and(|previous| previous.only_in().is_none() && !(is_listed(previous) && is_listed(section)))
        {
            out.end_line()?;
        }
        previous = Some(section);
        if let Some(side) = section.only_in() {
            write_one_sided(out, section, side)?;
        } else if section.is_proved() {
            write_verdict(out, section, "")?;
        } else if let Some(old) = old_name(section) {
            out.write_line(Role::Heading, &format!("{} was renamed from {old}", section.title()))?;
        } else {
            write_section(out, section)?;
        }
    }
    if !diff.rehashed.is_empty() && previous.is_some() {
        out.end_line()?;
    }
    write_rehashed(out, diff.rehashed.len())
}

/// Under `--brief`, the name that a symbol had, if nothing else differs in it.
fn old_name(section: &Section) -> Option<&str> {
    match &section.rows[..] {
        [only] if section.proof.is_none() && !section.blocks.iter().any(Block::is_changed) => match &only.notes[..] {
            [Note::RenamedFrom(old)] => Some(old),
            _ => None,
        },
        _ => None,
    }
}

pub fn write_rehashed(out: &mut Terminal, count: usize) -> fmt::Result {
    if count == 0 { Ok(()) } else { out.write_line(Role::Heading, &rehashed_summary(count)) }
}

fn write_one_sided(out: &mut Terminal, section: &Section, side: Side) -> fmt::Result {
    let name = section.name[side].as_deref().unwrap_or_default();
    out.write(Role::Line(side), &format!("{} @{name} exists only in {} module", section.kind.noun(), side.name()))?;
    out.end_with_comment(section.demangled().or_else(|| content(section.rows.first()?, side)).as_deref())
}

/// The name of a string literal or a location says nothing, so what it holds is shown.
fn content(definition: &Row, side: Side) -> Option<String> {
    const LONGEST: usize = 60;
    if let Some(note) = definition.worded_notes().pop() {
        return Some(note);
    }
    let line = &definition.lines[side].as_ref()?.text;
    let is_private = tokens(line, 0).nth(2)?.text == "private";
    let string = tokens(line, 0).find_map(|token| token.text.strip_prefix("c\"")).filter(|_| is_private)?;
    Some(format!("\"{}", start_of(string, LONGEST)))
}

fn write_section(out: &mut Terminal, section: &Section) -> fmt::Result {
    out.write(Role::Heading, &format!("in {}:", section.title()))?;
    out.end_with_comment(section.demangled().as_deref())?;
    write_changes(out, section)
}

fn write_changes(out: &mut Terminal, section: &Section) -> fmt::Result {
    if let Some(proof) = &section.proof {
        let (headline, witness) = proof.lines();
        out.write_line(proof.verdict.role(), &format!("  {headline}"))?;
        witness.iter().try_for_each(|line| out.write_line(Role::Note, &format!("    {line}")))?;
    }
    write_rows(out, &section.rows, "  ", None)?;
    for block in section.blocks.iter().filter(|block| block.is_changed() && !section.is_body_proved()) {
        let source = runs(&block.rows).next().and_then(source_of);
        out.write(Role::Label, &format!("  in block {}:", block.title()))?;
        out.end_with_comment(source)?;
        write_rows(out, &block.rows, "    ", source)?;
    }
    Ok(())
}

/// A run says where in the source it is, unless that place is the one `named` last.
fn write_rows<'r>(out: &mut Terminal, rows: &'r [Row], indent: &str, mut named: Option<&'r str>) -> fmt::Result {
    for run in runs(rows) {
        if let Some(source) = source_of(run).filter(|&source| named.replace(source) != Some(source)) {
            out.write_line(Role::Comment, &format!("{indent}; {source}"))?;
        }
        write_run(out, run, indent)?;
    }
    Ok(())
}

/// The `>` lines of some rows, their `<` lines, and their notes.
pub fn write_run(out: &mut Terminal, run: &[Row], indent: &str) -> fmt::Result {
    const MARKS: Pair<&str> = Pair { left: "<   ", right: ">   " };
    let shown: Vec<_> = run.iter().map(Row::abridged).collect();
    for side in [Side::Right, Side::Left] {
        for line in shown.iter().filter_map(|row| row.lines[side].as_ref()) {
            out.write(Role::Plain, indent)?;
            out.write(Role::Line(side), MARKS[side])?;
            out.write_marked(side, line)?;
            out.end_line()?;
        }
    }
    // Notes stand under the text of their lines, if there are any.
    let margin = if run.iter().flat_map(Row::each_line).next().is_some() { "    " } else { "" };
    notes_of(run).iter().try_for_each(|note| out.write_line(Role::Note, &format!("{indent}{margin}{note}")))
}
