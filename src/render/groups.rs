//! `--group`: each distinct edit once, the most frequent first.

use std::fmt;

use super::Report;
use super::hunks::{write_rehashed, write_run};
use super::terminal::{Role, Terminal};
use super::wording::{counted, grouped};
use crate::demangle::demangle;
use crate::diff::{Entry, Group, Groups, Subject, Totals};

const MOST_PLACES: usize = 3;

pub struct Grouped {
    groups: Groups,
    is_brief: bool,
    /// The headings of entries that have no edits to group.
    ungrouped: Vec<String>,
}

impl Grouped {
    pub fn new(is_brief: bool) -> Grouped {
        Grouped { groups: Groups::keeping(MOST_PLACES), is_brief, ungrouped: Vec::new() }
    }
}

impl Report for Grouped {
    fn add(&mut self, _: &mut Terminal, entry: &Entry) -> fmt::Result {
        self.groups.add(entry);
        self.ungrouped.extend(entry.heading().filter(|_| entry.diff().is_none()));
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        if totals.is_same() {
            return Ok(());
        }
        if let Some(verdicts) = totals.verdicts.describe() {
            out.write_line(Role::Heading, &verdicts)?;
        }
        let groups = self.groups.sorted();
        out.write_line(Role::Plain, &format!("{}; {}", totals.describe(), counted(groups.len(), "distinct edit")))?;
        write_rehashed(out, totals.rehashed)?;
        for group in &groups {
            let edit = if self.is_brief { group.edit.with_short_symbols() } else { group.edit.clone() };
            out.write(Role::Heading, &edit.describe(|code| format!("`{code}`")))?;
            out.write_line(Role::Plain, &format!(": {}", group.frequency(totals)))?;
            write_run(out, &[group.example.excerpt()], "  ")?;
            out.write_line(Role::Comment, &format!("  in {}", places(group)))?;
            out.write_line(Role::Comment, &format!("  key {}", group.edit.key()))?;
        }
        self.ungrouped.iter().try_for_each(|heading| out.write_line(Role::Heading, heading))
    }
}

/// As in `lvm.ll: luaV_execute (812), ltable.ll: resize (40) and 478 more`.
fn places(group: &Group) -> String {
    let named = group.places.iter().map(|place| {
        let name = place.name.as_deref().unwrap_or(place.kind.noun());
        let is_in_title = matches!(&place.subject, Subject::Pass(pass) if pass.unit == name);
        let name = (!is_in_title).then(|| demangle(name).unwrap_or_else(|| name.to_owned()));
        let count = if place.count > 1 { format!(" ({})", grouped(place.count)) } else { String::new() };
        place.subject.name().into_iter().chain(name).collect::<Vec<_>>().join(": ") + &count
    });
    let named = named.collect::<Vec<_>>().join(", ");
    match group.spread.values().sum::<usize>() - group.places.len() {
        0 => named,
        rest => format!("{named} and {} more", grouped(rest)),
    }
}
