//! The part of the page for one entry: a pair of inputs, a file or a pass.

use rayon::prelude::*;

use super::address;
use super::marks::{Change, Tally};
use super::numbers::EditNumbers;
use super::symbol::Symbol;
use crate::diff::{Diff, Entry, Outcome, Pass, Subject};
use crate::pair::Pair;
use crate::render::brief::ShortNames;

pub struct Part<'a> {
    /// Its element's `id`.
    pub id: String,
    pub entry: &'a Entry,
    /// The only pair of inputs needs none.
    pub title: Option<String>,
    /// The title with its symbols as they are printed.
    pub full_title: String,
    pub symbols: Vec<Symbol<'a>>,
    pub tally: Tally,
}

impl<'a> Part<'a> {
    pub fn new(id: String, entry: &'a Entry, reach: usize, numbers: &'a EditNumbers, names: &'a ShortNames) -> Self {
        let sections = (address::of_sections(&id, entry.sections()), entry.sections()).into_par_iter();
        let (title, full_title) = match &entry.subject {
            Subject::Pass(pass) => {
                (Some(Pass { unit: names.in_unit(&pass.unit), ..pass.clone() }.title()), pass.title())
            }
            _ => (entry.name(), entry.name().unwrap_or_default()),
        };
        Part {
            symbols: sections.map(|(id, section)| Symbol::new(id, section, reach, numbers, names)).collect(),
            id,
            entry,
            title,
            full_title,
            tally: Tally(entry.diff().map(Diff::counts).unwrap_or_default()),
        }
    }

    /// What sets it apart from an ordinary diff, and its class in the stylesheet.
    pub fn badge(&self) -> Option<(&'static str, String)> {
        Some(match &self.entry.outcome {
            Outcome::OnlyIn(side, _) => (Change::only_in(*side).class(), format!("only in {}", side.name())),
            Outcome::Trouble(_) => (Change::Removed.class(), "not compared".to_owned()),
            _ if self.entry.is_same() => (Change::Same.class(), "only noise".to_owned()),
            Outcome::ComparedAsText(_) => (Change::Same.class(), "text diff: not valid IR".to_owned()),
            Outcome::Compared(diff) => diff.overall_verdict().map(|verdict| (verdict, verdict.to_owned()))?,
        })
    }

    /// Why it, or something in it, was not compared.
    pub fn problems(&self) -> &'a [String] {
        match &self.entry.outcome {
            Outcome::Trouble(cause) => std::slice::from_ref(cause),
            _ => self.entry.diff().map_or(&[], Diff::warnings),
        }
    }

    pub fn rehashed(&self) -> &'a [Pair<String>] {
        self.entry.diff().map_or(&[], |diff| &diff.rehashed)
    }

    /// The height of its bar in the timeline, in per cent. The scale is logarithmic, so that small steps show.
    pub fn bar_height(&self, largest: &usize) -> f64 {
        (100. * (self.tally.0.total() as f64).ln_1p() / (*largest.max(&1) as f64).ln_1p()).round()
    }
}
