//! `--function` over a whole log, in which functions come and go.

use rustc_hash::FxHashSet;

use crate::engine::Selection;

/// Patterns are matched against every name seen so far. Otherwise `f` would turn from a name into
/// a pattern once `f` had been inlined and deleted.
pub struct Chosen {
    patterns: Vec<String>,
    seen: FxHashSet<String>,
    chosen: FxHashSet<String>,
    unmatched: Vec<String>,
}

impl Chosen {
    pub fn new(patterns: &[String]) -> Chosen {
        let (seen, chosen) = Default::default();
        Chosen { patterns: patterns.to_vec(), seen, chosen, unmatched: patterns.to_vec() }
    }

    pub fn is_everything(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn contains(&self, function: &str) -> bool {
        self.is_everything() || self.chosen.contains(function)
    }

    pub fn unmatched(&self) -> &[String] {
        &self.unmatched
    }

    /// The names of all functions so far, chosen or not.
    pub fn seen(&self) -> impl Iterator<Item = &String> {
        self.seen.iter()
    }

    pub fn see<'n>(&mut self, functions: impl Iterator<Item = &'n str>) {
        let known = self.seen.len();
        self.seen.extend(functions.map(str::to_owned));
        if self.seen.len() == known || self.is_everything() {
            return;
        }
        let names: Vec<&str> = self.seen.iter().map(String::as_str).collect();
        self.chosen.clear();
        for pattern in &self.patterns {
            let picks = Selection::pick(pattern, &names);
            self.unmatched.retain(|unmatched| unmatched != pattern || !picks.contains(&true));
            self.chosen.extend(names.iter().zip(picks).filter(|&(_, picked)| picked).map(|(&name, _)| name.to_owned()));
        }
    }
}
