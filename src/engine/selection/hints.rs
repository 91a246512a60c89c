//! What the user may have meant by a name that matches nothing.

use std::collections::BTreeSet;

use regex::Regex;

use super::{Selection, is_named, matches};
use crate::demangle::demangle;
use crate::ir::{ItemKind, Local, Module, Opcode};
use crate::syntax::unquote;

const MOST_NAMES: usize = 3;

/// Gathers them from any number of modules.
pub struct Hints<'s> {
    wanted: &'s str,
    /// `None` for an exact name.
    pattern: Option<Regex>,
    /// Whether it came with `--function`, which takes demangled names too.
    is_function: bool,
    /// Each with how unlike it is, the nearest first.
    near: BTreeSet<(u32, String)>,
    inlined_into: BTreeSet<String>,
}

impl<'s> Hints<'s> {
    pub fn new(selection: &Selection, wanted: &'s str) -> Self {
        let is_function = selection.functions.iter().any(|pattern| pattern == wanted);
        let pattern = Regex::new(wanted).ok().filter(|_| is_function);
        Hints { wanted, pattern, is_function, near: BTreeSet::new(), inlined_into: BTreeSet::new() }
    }

    pub fn add(&mut self, module: &Module) {
        for (id, item) in module.items.iter_enumerated() {
            if item.kind == ItemKind::Function || (item.kind.is_symbol() && !self.is_function) {
                self.add_name(module.name(id));
            }
            let is_inlined_in = |local: &Local| match local.opcode {
                // The inliner names the block that follows a call after the callee.
                Opcode::Label => {
                    unquote(module.str(local.name)).split_once(".exit").is_some_and(|(it, _)| self.is_wanted(it))
                }
                _ => {
                    let frames: Vec<_> = module.frames(local.line).collect();
                    frames.iter().rev().skip(1).flat_map(|frame| frame.names()).any(|name| self.is_wanted(name))
                }
            };
            if item.body.as_ref().is_some_and(|body| body.locals.iter().any(is_inlined_in)) {
                self.inlined_into.insert(self.spelled(module.name(id)));
            }
        }
    }

    pub fn add_name(&mut self, printed: &str) {
        const LEAST_LIKENESS: f32 = 0.7;
        let wanted = self.wanted.trim_matches(['@', '^', '$']).to_lowercase();
        let whole = demangle(printed).unwrap_or_else(|| unquote(printed).to_owned()).to_lowercase();
        // People leave out parameters, template arguments and the start of a path.
        let path = without_arguments(&whole);
        let ends = path.match_indices("::").map(|(at, _)| &path[at + 2..]).chain([path.as_str(), &whole]);
        let likeness = |end: &str| match end.len().abs_diff(wanted.len()) <= wanted.len() {
            true => similar::TextDiff::from_chars(end, wanted.as_str()).ratio(),
            false => 0.,
        };
        let best = ends.map(likeness).fold(0., f32::max);
        if best >= LEAST_LIKENESS {
            self.near.insert((((1. - best) * 1000.) as u32, self.spelled(printed)));
        }
    }

    /// To follow the message that nothing matches.
    pub fn describe(&self) -> String {
        let listed = |names: Vec<&String>, last: &str| {
            let mut names: Vec<String> = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
            let end = names.pop().unwrap_or_default();
            if names.is_empty() { end } else { format!("{} {last} {end}", names.join(", ")) }
        };
        match self.inlined_into.len() {
            0 if self.near.is_empty() => String::new(),
            0 => format!("; did you mean {}?", listed(self.near.iter().map(|(_, name)| name).collect(), "or")),
            count => {
                let more = if count > MOST_NAMES { ", among others" } else { "" };
                format!("; it was inlined into {}{more}", listed(self.inlined_into.iter().collect(), "and"))
            }
        }
    }

    fn is_wanted(&self, name: &str) -> bool {
        is_named(name, self.wanted)
            || demangle(name).as_deref() == Some(self.wanted)
            || self.pattern.as_ref().is_some_and(|pattern| matches(pattern, name))
    }

    /// As the user could choose it.
    fn spelled(&self, printed: &str) -> String {
        demangle(printed).filter(|_| self.is_function).unwrap_or_else(|| unquote(printed).to_owned())
    }
}

/// `V::push` for `V<int>::push(long)`.
fn without_arguments(name: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |&letter: &char| {
        depth += usize::from(matches!(letter, '<' | '('));
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(matches!(letter, '>' | ')')));
        is_outside
    };
    name.chars().filter(is_outside).collect()
}
