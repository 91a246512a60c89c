//! The symbols as the user speaks of them: which to compare, which to leave out, and which names are one.

mod hints;
mod narrow;
mod rename;
mod scope;
mod unloaded;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::decode::plain_name;
use crate::demangle::demangle;
use crate::syntax::unquote;
pub use hints::Hints;
pub(super) use narrow::Narrowed;
pub use rename::Rename;
pub(super) use rename::count_renames;
pub(super) use unloaded::needed_after_all;

/// The symbols to compare. By default, whole modules are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// Exact names, with or without `@`.
    pub names: Vec<String>,
    /// Each selects the function of that name or, if there is none, those that it matches as a
    /// regular expression. Mangled and demangled names both count.
    pub functions: Vec<String>,
    pub callees: Callees,
    /// Regular expressions for the symbols to leave out, unless they are chosen by their exact name.
    pub excluded: Vec<String>,
    /// Applied in order to each name, before symbols are paired.
    pub renames: Vec<Rename>,
}

/// What becomes of the internal and inline functions and variables that a chosen symbol uses, directly or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Callees {
    #[default]
    Ignore,
    /// Warn if they differ while the chosen symbol does not.
    Mention,
    Compare,
}

impl Selection {
    /// Whether no symbol is chosen, so that all are compared but the excluded ones.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.functions.is_empty()
    }

    /// The chosen names and patterns.
    pub fn wanted(&self) -> impl Iterator<Item = &String> {
        self.names.iter().chain(&self.functions)
    }

    /// Which of some symbols outside a module are to be compared. Each has its name, and whether it is a function.
    pub fn wants_among(&self, symbols: &[(&str, bool)]) -> Vec<bool> {
        let excluded: Vec<Regex> = self.excluded.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect();
        let picks: Vec<Vec<bool>> = self.picks_among(symbols).collect();
        let is_wanted = |(index, &(name, _)): (usize, &(&str, bool))| {
            let is_chosen = self.is_empty() || picks.iter().any(|picks| picks[index]);
            let is_chosen_by_name = self.wanted().any(|wanted| is_named(name, wanted));
            is_chosen_by_name || (is_chosen && !excluded.iter().any(|pattern| matches(pattern, name)))
        };
        symbols.iter().enumerate().map(is_wanted).collect()
    }

    /// The names and patterns that none of such symbols has.
    pub fn unmatched_among(&self, symbols: &[(&str, bool)]) -> Vec<String> {
        let all = self.wanted().zip(self.picks_among(symbols));
        all.filter(|(_, picks)| !picks.contains(&true)).map(|(wanted, _)| wanted.clone()).collect()
    }

    /// For each of [`Selection::wanted`], the symbols that it picks.
    fn picks_among(&self, symbols: &[(&str, bool)]) -> impl Iterator<Item = Vec<bool>> {
        let names: Vec<&str> = symbols.iter().map(|&(name, _)| name).collect();
        let by_name = self.names.iter().map(|wanted| symbols.iter().map(|(name, _)| is_named(name, wanted)).collect());
        by_name.chain(self.functions.iter().map(move |pattern| {
            let picks = Selection::pick(pattern, &names).into_iter().zip(symbols);
            picks.map(|(is_picked, &(_, is_function))| is_picked && is_function).collect()
        }))
    }

    /// Which of `names` one of [`Selection::functions`] picks.
    pub fn pick(pattern: &str, names: &[&str]) -> Vec<bool> {
        let exact = Selection::pick_exactly(pattern, names);
        let Some(regex) = Regex::new(pattern).ok().filter(|_| !exact.contains(&true)) else { return exact };
        names.iter().map(|name| matches(&regex, name)).collect()
    }

    /// Which of `names` are `wanted`, as they stand or else demangled.
    pub fn pick_exactly(wanted: &str, names: &[&str]) -> Vec<bool> {
        let mangled: Vec<bool> = names.iter().map(|name| is_named(name, wanted)).collect();
        if mangled.contains(&true) {
            mangled
        } else {
            names.iter().map(|name| demangle(name).as_deref() == Some(wanted)).collect()
        }
    }

    /// Fails if something was selected that does not exist: that must not pass for "the same".
    pub fn check_all_matched(&self, unmatched: &[String]) -> anyhow::Result<()> {
        let Some(wanted) = unmatched.first() else { return Ok(()) };
        anyhow::ensure!(self.functions.contains(wanted), "neither side has a symbol named `{wanted}`");
        match Regex::new(wanted) {
            Ok(_) => anyhow::bail!("no function matches `{wanted}`"),
            Err(error) => anyhow::bail!("no function is named `{wanted}`, and it is no valid pattern: {error}"),
        }
    }
}

fn matches(pattern: &Regex, printed: &str) -> bool {
    pattern.is_match(unquote(printed)) || demangle(printed).is_some_and(|name| pattern.is_match(&name))
}

/// Whether a printed name is the one that a user wrote, as printed or as it is in the object file.
fn is_named(printed: &str, wanted: &str) -> bool {
    let (printed, bare) = (unquote(printed), unquote(wanted.strip_prefix('@').unwrap_or(wanted)));
    let is_wanted = |name: &str| name == wanted || name == bare;
    is_wanted(printed) || (printed.contains('\\') && is_wanted(&plain_name(printed)))
}
