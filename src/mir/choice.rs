//! Which machine functions the user's [`Selection`] asks for.

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plain;
use super::read::PrintedFunction;
use crate::demangle::demangle;
use crate::engine::{Callees, Selection};
use crate::pair::{Pair, Side};
use crate::syntax::tokens;

/// A function and its partner, or one alone.
pub type Candidate<'p> = Pair<Option<&'p PrintedFunction>>;

pub struct Choice {
    /// One for each candidate.
    pub fates: Vec<Fate>,
    /// The names and patterns that some machine function has.
    pub matched: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    NotChosen,
    /// It is compared only to count what `--exclude` hides.
    Excluded,
    Chosen,
}

/// `internal` are the functions that no other module can call.
pub fn choose(selection: &Selection, candidates: &[Candidate], internal: &FxHashSet<Vec<u8>>) -> Choice {
    let names: Pair<Vec<&str>> = Pair::from_fn(|side| {
        candidates.iter().map(|it| it[side].or(it[side.other()]).map_or("", |function| &function.name)).collect()
    });
    // The patterns were checked when they were given.
    let excluded: Vec<Regex> = selection.excluded.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect();
    let is_match = |name: &str| {
        excluded.iter().any(|pattern| pattern.is_match(name) || demangle(name).is_some_and(|it| pattern.is_match(&it)))
    };
    let unless_excluded =
        |at: usize| if is_match(names.left[at]) && is_match(names.right[at]) { Fate::Excluded } else { Fate::Chosen };
    if selection.is_empty() {
        return Choice { fates: (0..candidates.len()).map(unless_excluded).collect(), matched: Vec::new() };
    }

    let mut choice = Choice { fates: vec![Fate::NotChosen; candidates.len()], matched: Vec::new() };
    let wanted =
        selection.names.iter().map(|name| (name, false)).chain(selection.functions.iter().map(|it| (it, true)));
    let all_names = [&names.left[..], &names.right[..]].concat();
    for (wanted, may_be_pattern) in wanted {
        let exact = Selection::pick_exactly(wanted, &all_names);
        let is_pattern = may_be_pattern && !exact.contains(&true);
        let picks = if is_pattern { Selection::pick(wanted, &all_names) } else { exact };
        for at in (0..picks.len()).filter(|&at| picks[at]).map(|at| at % candidates.len()) {
            choice.fates[at] = choice.fates[at].max(if is_pattern { unless_excluded(at) } else { Fate::Chosen });
        }
        if picks.contains(&true) {
            choice.matched.push(wanted.clone());
        }
    }
    if selection.callees == Callees::Compare {
        let callees: FxHashMap<&[u8], usize> = (all_names.iter().map(|name| name.as_bytes()))
            .zip((0..candidates.len()).cycle())
            .filter(|(name, _)| internal.contains(*name))
            .collect();
        let mut pending: Vec<usize> = (0..candidates.len()).filter(|&at| choice.fates[at] == Fate::Chosen).collect();
        while let Some(caller) = pending.pop() {
            for &callee in symbols_in(candidates[caller]).filter_map(|symbol| callees.get(&symbol[..])) {
                if choice.fates[callee] == Fate::NotChosen {
                    choice.fates[callee] = unless_excluded(callee);
                    pending.push(callee);
                }
            }
        }
    }
    choice
}

fn symbols_in(candidate: Candidate) -> impl Iterator<Item = Vec<u8>> {
    let lines = Side::BOTH.into_iter().filter_map(move |side| candidate[side]).flat_map(|it| it.body.lines());
    lines.flat_map(|line| tokens(line, 0)).filter_map(|token| token.text.strip_prefix('@')).map(plain)
}
