//! One comparison within a report. A report on two files has one; on directories or passes, many.

use super::{Diff, Section};
use crate::pair::{Pair, Side};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub subject: Subject,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// The two inputs of a report that has no other entry.
    Inputs(Pair<String>),
    /// A path relative to two directories, or to a repository.
    File(String),
    /// A file's old and new path.
    RenamedFile(Pair<String>),
    Pass(Pass),
}

impl Subject {
    pub fn is_file(&self) -> bool {
        matches!(self, Subject::File(_) | Subject::RenamedFile(_))
    }
}

/// One run of an optimization pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// Its number under `-opt-bisect-limit`, where known.
    pub number: Option<u64>,
    pub name: String,
    /// What it ran on: `[module]`, a function, a call-graph component or a loop.
    pub unit: String,
}

impl Pass {
    /// The name of what stands for the ends of two pipelines.
    pub const LAST: &str = "the last";
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// For a pass, a diff with no difference means that it changed only noise.
    Compared(Diff),
    /// It is not valid IR, so its lines were compared as text.
    ComparedAsText(Diff),
    OnlyIn(Side, Holder),
    /// Why it could not be compared.
    Trouble(String),
}

/// What each side's files are in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holder {
    #[default]
    Directory,
    Revision,
    Build,
    /// An archive, or another file with several modules.
    Input,
}

impl Entry {
    pub fn diff(&self) -> Option<&Diff> {
        match &self.outcome {
            Outcome::Compared(diff) | Outcome::ComparedAsText(diff) => Some(diff),
            Outcome::OnlyIn(..) | Outcome::Trouble(_) => None,
        }
    }

    pub fn sections(&self) -> &[Section] {
        self.diff().map_or(&[], |diff| &diff.sections)
    }

    pub fn diff_mut(&mut self) -> Option<&mut Diff> {
        match &mut self.outcome {
            Outcome::Compared(diff) | Outcome::ComparedAsText(diff) => Some(diff),
            Outcome::OnlyIn(..) | Outcome::Trouble(_) => None,
        }
    }

    pub fn sections_mut(&mut self) -> &mut [Section] {
        self.diff_mut().map_or(&mut [], |diff| &mut diff.sections)
    }

    pub fn is_same(&self) -> bool {
        self.diff().is_some_and(Diff::is_same)
    }

    /// A file in which nothing differs is counted, but a report for people does not name it.
    pub fn is_unchanged_file(&self) -> bool {
        matches!(self.subject, Subject::File(_)) && self.is_same()
    }
}
