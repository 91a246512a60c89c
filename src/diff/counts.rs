//! How many lines were added, removed and changed.

use std::iter::Sum;

use super::{Diff, Entry, Hidden, Outcome, Row, RowKind, Section, Subject, Verdict};
use crate::pair::Side;

/// How many lines were added, removed and changed. A line is an instruction or a definition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Lines that only the right side has.
    pub added: usize,
    /// Lines that only the left side has.
    pub removed: usize,
    /// An instruction that moved counts as one that changed.
    pub changed: usize,
}

impl Counts {
    /// The sum of the three.
    pub fn total(self) -> usize {
        self.added + self.removed + self.changed
    }
}

impl Row {
    /// A move counts where it ends.
    pub fn counts(&self) -> Counts {
        let is_changed = self.kind == RowKind::Changed || (self.kind == RowKind::Moved && self.lines.right.is_some());
        let (added, removed) = (self.kind == RowKind::Added, self.kind == RowKind::Removed);
        Counts { added: added.into(), removed: removed.into(), changed: is_changed.into() }
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Counts>>(all: I) -> Counts {
        all.fold(Counts::default(), |sum, next| Counts {
            added: sum.added + next.added,
            removed: sum.removed + next.removed,
            changed: sum.changed + next.changed,
        })
    }
}

impl Section {
    /// A body that only one side has counts with all its instructions, at any [`Detail`](super::Detail).
    pub fn counts(&self) -> Counts {
        let body = match self.size.map(|size| Some(size).filter(|&size| size > 0)).only() {
            Some((Side::Left, removed)) => Counts { removed, ..Counts::default() },
            Some((Side::Right, added)) => Counts { added, ..Counts::default() },
            None => self.blocks.iter().flat_map(|block| &block.rows).map(Row::counts).sum(),
        };
        let is_whole_function = self.only_in().is_some() && body.total() > 0;
        self.rows.iter().filter(|_| !is_whole_function).map(Row::counts).chain([body]).sum()
    }
}

impl Diff {
    /// The sum of the counts of its sections.
    pub fn counts(&self) -> Counts {
        self.sections.iter().map(Section::counts).sum()
    }
}

/// What all the entries of a report add up to.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub same: usize,
    pub different: usize,
    pub one_sided: usize,
    pub trouble: usize,
    /// How many of the entries are files of a directory, and how many are passes.
    pub files: usize,
    pub passes: usize,
    /// Changed, added and removed ones.
    pub functions: usize,
    pub rehashed: usize,
    pub lines: Counts,
    pub edits: usize,
    /// How many of the edits only show that two compilers annotate code differently.
    pub trifles: usize,
    /// How many of the `different` entries have a proof for every difference.
    pub proved: usize,
    pub verdicts: VerdictCounts,
    pub hidden: Hidden,
}

/// How many functions have each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerdictCounts {
    pub equivalent: usize,
    pub refines: usize,
    pub differs: usize,
    pub unknown: usize,
}

impl VerdictCounts {
    pub(super) fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Equivalent => self.equivalent += 1,
            Verdict::Refines => self.refines += 1,
            Verdict::Differs => self.differs += 1,
            Verdict::Unknown => self.unknown += 1,
        }
    }
}

impl Totals {
    pub fn add(&mut self, entry: &Entry) {
        match entry.outcome {
            Outcome::OnlyIn(..) => self.one_sided += 1,
            Outcome::Trouble(_) => self.trouble += 1,
            _ if entry.is_same() => self.same += 1,
            _ => self.different += 1,
        }
        self.files += usize::from(entry.subject.is_file());
        self.passes += usize::from(matches!(entry.subject, Subject::Pass(_)));
        if let Some(diff) = entry.diff() {
            self.functions += diff.sections.iter().filter(|section| section.kind.is_function()).count();
            self.hidden += &diff.hidden;
            self.rehashed += diff.rehashed.len();
            self.lines = [self.lines, diff.counts()].into_iter().sum();
            self.edits += diff.sections.iter().flat_map(Section::all_rows).map(|row| row.edits.len()).sum::<usize>();
            self.trifles += diff.trifles();
            self.proved += usize::from(diff.is_proved() && !diff.is_same());
            let changed =
                diff.sections.iter().filter(|section| section.kind.is_function() && section.only_in().is_none());
            for proof in changed.filter_map(|section| section.proof.as_ref()) {
                self.verdicts.add(proof.verdict);
            }
        }
    }

    /// Whether every entry is the same, or has a proof for every difference. The exit status is then 0.
    pub fn is_proved(&self) -> bool {
        self.different == self.proved && self.one_sided + self.trouble == 0
    }

    pub fn is_same(&self) -> bool {
        self.different + self.one_sided + self.trouble == 0
    }
}
