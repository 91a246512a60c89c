//! `-u`: the layout of a patch, `-` before `+`, with context.

use std::fmt;

use super::Report;
use super::context::{Stretch, hunks};
use super::hunks::{write_rehashed, write_under_heading};
use super::notes::notes_of;
use super::proof::write_verdict;
use super::terminal::{Role, Terminal};
use crate::diff::{Entry, Outcome, Row, Section, SectionKind, Subject};
use crate::pair::{Pair, Side};

pub struct Unified {
    pub context: usize,
}

impl Report for Unified {
    fn add(&mut self, out: &mut Terminal, entry: &Entry) -> fmt::Result {
        write_under_heading(out, entry, |out, diff| {
            if let Subject::Inputs(names) = &entry.subject {
                out.write_line(Role::Heading, &format!("--- {}", names.left))?;
                out.write_line(Role::Heading, &format!("+++ {}", names.right))?;
            }
            diff.sections.iter().try_for_each(|section| self.write_section(out, entry, section))?;
            write_rehashed(out, diff.rehashed.len())
        })
    }
}

impl Unified {
    pub fn write_section(&self, out: &mut Terminal, entry: &Entry, section: &Section) -> fmt::Result {
        write_verdict(out, section, "\\ ")?;
        let mut demangled = section.demangled().filter(|_| section.proof.is_none());
        let is_nameless_text =
            matches!(entry.outcome, Outcome::ComparedAsText(_)) && section.kind == SectionKind::Module;
        let title = if is_nameless_text { "text".to_owned() } else { section.full_title() };
        for hunk in hunks(section, self.context) {
            let block = hunk.block.map(|block| format!(", block {}", block.title())).unwrap_or_default();
            let source = hunk.source.map(|source| format!(" {source}")).unwrap_or_default();
            out.write(Role::Label, &format!("@@ {title}{block} @@{source}"))?;
            out.end_with_comment(demangled.take().as_deref())?;
            hunk.stretches.iter().try_for_each(|stretch| write_stretch(out, stretch))?;
        }
        Ok(())
    }
}

fn write_stretch(out: &mut Terminal, stretch: &Stretch) -> fmt::Result {
    const MARKS: Pair<&str> = Pair { left: "-", right: "+" };
    let Stretch { rows, indent, .. } = stretch;
    if !stretch.is_marked() {
        let line = rows[0].lines.as_ref().map(Option::as_ref).newest();
        return line.map_or(Ok(()), |line| out.write_line(Role::Plain, &format!(" {indent}{}", line.text)));
    }
    let shown: Vec<_> = rows.iter().map(Row::abridged).collect();
    for side in Side::BOTH {
        for line in shown.iter().filter_map(|row| row.lines[side].as_ref()) {
            out.write(Role::Line(side), &format!("{}{indent}", MARKS[side]))?;
            out.write_marked(side, line)?;
            out.end_line()?;
        }
    }
    // In a patch, too, a backslash starts a remark that is no line of either file.
    notes_of(rows).iter().try_for_each(|note| out.write_line(Role::Note, &format!("\\ {indent}{note}")))
}
