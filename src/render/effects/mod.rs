//! `--effects`: the functions that got better or worse, the most notable first.

mod ranking;
mod words;

use std::collections::BTreeMap;
use std::fmt;

use super::Report;
use super::hunks::write_rehashed;
use super::terminal::{Role, Terminal};
use super::wording::counted;
use crate::diff::{Effect, Entry, SectionKind, Totals};
use crate::pair::{Pair, Side};
pub use ranking::Ranking;
pub use words::details;

#[derive(Default)]
pub struct EffectsReport {
    /// With the verdict of each function, if it has one.
    ranking: Ranking<String>,
    /// How many sections of each kind have no code.
    others: BTreeMap<SectionKind, usize>,
    /// What could not be looked into.
    remarks: Vec<String>,
}

impl Report for EffectsReport {
    fn add(&mut self, _: &mut Terminal, entry: &Entry) -> fmt::Result {
        self.remarks.extend(entry.heading().filter(|_| entry.diff().is_none()));
        for section in entry.sections() {
            let verdict = section.proof.as_ref().map(|proof| format!(" ({})", proof.label())).unwrap_or_default();
            self.ranking.add(entry, section, verdict);
            if section.kind == SectionKind::NotIr {
                let place = entry.subject.name().map(|name| name + ": ").unwrap_or_default();
                self.remarks.push(format!("{place}{} differs", section.title()));
            } else if section.size == Pair::default() {
                *self.others.entry(section.kind).or_default() += 1;
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        let ranking = self.ranking.sorted();
        totals.verdicts.describe().iter().try_for_each(|verdicts| out.write_line(Role::Heading, verdicts))?;
        // One function's own line says it all. Passes meet the same few functions again and again, so no sum is of use.
        let has_sums = totals.passes <= 1;
        let has_summary = has_sums && (ranking.functions > 1 || ranking.listed().is_empty());
        for summary in [ranking.describe(), ranking.describe_kinds()].iter().flatten().filter(|_| has_summary) {
            out.write_line(Role::Heading, summary)?;
        }
        for (index, function) in ranking.listed().iter().enumerate() {
            if index == 0 && has_summary {
                out.end_line()?;
            }
            out.write(Role::Label, &function.title())?;
            out.write_line(Role::Plain, &format!("{}: {}", function.detail, function.sizes()))?;
            write_effects(out, &function.effects.list)?;
        }
        let functions = ranking.describe_rest();
        let others = self.others.iter().rev().map(|(kind, &count)| match kind {
            SectionKind::Function | SectionKind::MachineFunction => counted(count, "declaration"),
            _ => kind.counted(count),
        });
        if let Some(rest) =
            functions.into_iter().chain(others).filter(|_| has_sums).reduce(|all, next| format!("{all}, {next}"))
        {
            out.write_line(Role::Comment, &format!("changed without an effect: {rest}"))?;
        }
        self.remarks.iter().try_for_each(|remark| out.write_line(Role::Plain, remark))?;
        write_rehashed(out, totals.rehashed)
    }
}

/// A line for each.
pub fn write_effects(out: &mut Terminal, effects: &[Effect]) -> fmt::Result {
    let mut effects = effects.to_vec();
    words::shorten([].into_iter(), effects.iter_mut());
    words::distinct(&effects).into_iter().try_for_each(|(effect, times)| {
        let side = if effect.is_worse() { Side::Left } else { Side::Right };
        out.write(Role::Line(side), &format!("  {:8}", format!("{}:", effect.direction())))?;
        out.write(Role::Plain, &(effect.describe(|name| format!("`{name}`")) + &details(effect, times)))?;
        out.end_with_comment(effect.source.as_deref())
    })
}
