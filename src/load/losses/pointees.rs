//! LLVM reads `i8*` as `ptr`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finder, Found, shape};
use crate::hash::{hash, hash_in_order};
use crate::ir::LossKind;
use crate::load::words::{as_ascii, words};
use crate::syntax::{LineKind, debug_info};

pub(super) fn find<'f>(finder: &Finder<'f>) -> Vec<Found<'f>> {
    let (survey, mut found) = (finder.survey, Vec::new());
    if !survey.extents.iter().any(|extent| extent.has_pointee) {
        return found;
    }
    let content = |definition| shape(words(&as_ascii(survey.content_of(definition))).map(|word| word.text));
    let types =
        survey.extents_of(LineKind::Type).filter_map(|extent| Some((survey.name(extent.name?), content(extent))));
    let types: FxHashMap<&[u8], u64> = types.collect();

    for owner in finder.loaded_extents().filter(|extent| extent.has_pointee) {
        let mut position = owner.text.start;
        for line in survey.text_of(owner).split_inclusive(|&byte| byte == b'\n') {
            let text = if line.contains(&b'*') { as_ascii(line) } else { String::new() };
            let Opaque { words, pointees } = Opaque::of(&text);
            if !pointees.is_empty() && !words.iter().any(|word| debug_info::is_intrinsic(word)) {
                let named = hash(pointees.iter().map(|word| without_counter(word)).collect::<Vec<_>>());
                let unnamed = pointees.iter().map(|word| types.get(word.as_bytes()).copied().unwrap_or(hash(word)));
                let loss = Found::new(LossKind::Pointee, owner, position, shape(words), named);
                found.push(Found { dropped_unnamed: hash_in_order(0, unnamed), ..loss });
            }
            position += line.len();
        }
    }

    // A struct that is only ever pointed to is dropped whole.
    let uses = survey.extents.iter().flat_map(|extent| {
        survey.mentions_in(extent).iter().map(|mention| mention.name).filter(|&name| Some(name) != extent.name)
    });
    let used: FxHashSet<_> = uses.filter(|&name| survey.name(name)[0] == b'%').collect();
    for owner in survey.extents_of(LineKind::Type) {
        if finder.item(owner).is_none() && owner.name.is_some_and(|name| used.contains(&name)) {
            found.push(Found::new(LossKind::Pointee, owner, owner.text.start, 0, content(owner)));
        }
    }
    found
}

/// LLVM calls a second `%struct.s` `%struct.s.0`.
fn without_counter(word: &str) -> &str {
    let name = word.trim_end_matches('"');
    let base = name.trim_end_matches(|last: char| last.is_ascii_digit()).strip_suffix('.');
    base.filter(|_| word.starts_with('%')).unwrap_or(name)
}

/// A line with opaque pointers in place of typed ones.
#[derive(Default)]
pub struct Opaque<'t> {
    pub words: Vec<&'t str>,
    /// The words that this took away.
    pointees: Vec<&'t str>,
}

impl<'t> Opaque<'t> {
    pub fn of(line: &'t str) -> Self {
        let mut opaque = Opaque::default();
        for word in words(line) {
            if word.text == "*" {
                let start = start_of_last_type(&opaque.words);
                opaque.pointees.extend(opaque.words.drain(start..));
                opaque.words.push("ptr");
            } else {
                opaque.words.push(word.text);
            }
        }
        opaque
    }
}

fn start_of_last_type(words: &[&str]) -> usize {
    let mut depth = 0;
    for (at, &word) in words.iter().enumerate().rev() {
        match word {
            ")" | "]" | "}" | ">" => depth += 1,
            "(" | "[" | "{" | "<" => depth -= 1,
            _ => {}
        }
        // Parentheses hold the parameters of a function or an address space, and the type starts before those.
        if depth <= 0 && word != "(" && word != "addrspace" {
            return at;
        }
    }
    0
}
