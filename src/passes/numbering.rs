//! Compares IR as text, without regard to how its values, attributes and metadata are numbered.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, capture_diff_slices};

use super::dump::{ATTRIBUTES_COMMENT, is_debug_record, label};
use crate::diff::{Detail, Diff};
use crate::hash::{hash, hash_in_order};
use crate::pair::{Pair, Side};
use crate::syntax::{debug_info, tokens};
use crate::text_diff::text_diff;

/// Whether two texts differ at most in the numbers of attribute groups and metadata nodes, which
/// shift whenever something else in the module changes.
pub fn is_renumbered(texts: Pair<&str>) -> bool {
    texts.agrees() || unnumbered_words(texts.left).eq(unnumbered_words(texts.right))
}

/// A hash that texts share if one [is the other renumbered](is_renumbered).
pub fn unnumbered_hash(text: &str) -> u64 {
    hash_in_order(0, unnumbered_words(text).map(hash))
}

fn unnumbered_words(text: &str) -> impl Iterator<Item = &str> {
    tokens(text, 0).map(|token| if is_group_or_node(token.text) { "" } else { token.text })
}

pub fn has_group_or_node(text: &str) -> bool {
    tokens(text, 0).any(|token| is_group_or_node(token.text))
}

pub fn is_group_or_node(word: &str) -> bool {
    word.strip_prefix(['#', '!']).is_some_and(is_number)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The numbers that a text gives to values and blocks.
pub fn numbers_defined(text: &str) -> Vec<&str> {
    text.lines().flat_map(defined_by).filter(|name| is_number(name)).collect()
}

/// A line's words, with nothing left of local names or of numbering.
pub fn shape(line: &str) -> Vec<&str> {
    let blank = |word| if is_group_or_node(word) || word.starts_with('%') { &word[..1] } else { word };
    tokens(line, 0).map(|token| token.text).take_while(|&word| word != ";").map(blank).collect()
}

#[derive(Clone, Copy)]
pub struct TextComparison {
    pub ignores_debug_info: bool,
    /// False for a text that was pieced together from dumps, where `%5` may mean two things.
    pub follows_numbers: bool,
    pub detail: Detail,
}

#[derive(PartialEq, Eq, Hash)]
enum Word<'t> {
    Plain(&'t str),
    /// A value or a block. Those that correspond have the same identity on both sides.
    Local(usize),
}

impl TextComparison {
    /// Lines are first aligned with their local names left out. That pairs the definitions, so that
    /// a second alignment can tell a renumbered operand from a different one.
    pub fn diff(self, texts: Pair<&str>) -> Diff {
        let lines = texts.map(|text| self.lines(text));
        let lines = lines.as_ref().map(|lines| lines.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
        let locals: Pair<FxHashSet<&str>> =
            lines.as_ref().map(|lines| lines.iter().flat_map(|line| defined_by(line)).collect());
        // A loop uses values from outside. If nothing in it was renumbered, neither were they.
        let is_steady = self.follows_numbers && texts.map(numbers_defined).agrees();
        // A name that both sides define stands for itself.
        let is_kept = |name: &str| !is_number(name) && locals.left.contains(name) && locals.right.contains(name);
        let keys = |identities: &Pair<FxHashMap<&str, usize>>| {
            Pair::from_fn(|side| {
                let identity = |name: &str| {
                    let is_blanked =
                        if locals[side].contains(name) { !is_kept(name) } else { is_number(name) && !is_steady };
                    is_blanked.then(|| identities[side].get(name).copied().unwrap_or_default())
                };
                lines[side].iter().map(|line| key(line, identity)).collect::<Vec<_>>()
            })
        };
        let blank = keys(&Pair::default());
        let mut identities = Pair::<FxHashMap<&str, usize>>::default();
        for (names, identity) in paired_locals(lines.as_ref(), blank.as_ref(), is_kept).into_iter().zip(1..) {
            for side in Side::BOTH {
                let followed = names[side].filter(|name| self.follows_numbers || !is_number(name));
                identities[side].extend(followed.map(|name| (name, identity)));
            }
        }
        let keys = keys(&identities);
        text_diff(lines.as_ref().map(Vec::as_slice), keys.as_ref().map(Vec::as_slice), self.detail)
    }

    /// Whether an empty diff of two whole functions or modules shows that only noise changed. It does not if an
    /// attribute group or a node has another number, since that may stand for another content.
    pub fn is_conclusive(self, texts: Pair<&str>) -> bool {
        let numbers = |text| -> Vec<String> {
            let lines = self.lines(text);
            let words = lines.iter().flat_map(|line| tokens(line, 0)).map(|token| token.text);
            words.filter(|word| is_group_or_node(word)).map(str::to_owned).collect()
        };
        self.follows_numbers && texts.map(numbers).agrees()
    }

    fn lines(self, text: &str) -> Vec<Cow<'_, str>> {
        let lines = text.lines().map(|line| label(line).map_or(line.trim_ascii(), |name| &line[..=name.len()]));
        let lines =
            lines.filter(|line| !line.is_empty() && (!line.starts_with(';') || line.starts_with(ATTRIBUTES_COMMENT)));
        if self.ignores_debug_info {
            lines.filter(|line| !is_debug_record(line)).map(without_debug_attachments).collect()
        } else {
            lines.map(Cow::from).collect()
        }
    }
}

fn without_debug_attachments(line: &str) -> Cow<'_, str> {
    let words: Vec<_> = tokens(line, 0).collect();
    let mut line = Cow::from(line);
    for (index, pair) in words.windows(2).enumerate().skip(1).rev() {
        if debug_info::is_attachment(pair[0].text) && is_group_or_node(pair[1].text) {
            let before = words[index - 1];
            let start = if before.text == "," { before.span.start } else { before.span.end };
            line.to_mut().replace_range(start as usize..pair[1].span.end as usize, "");
        }
    }
    line
}

/// The names, without `%`, of a line's result, label or arguments.
fn defined_by(line: &str) -> Vec<&str> {
    let words: Vec<_> = tokens(line, 0).collect();
    match &words[..] {
        [result, equals, ..] if equals.text == "=" => Vec::from_iter(result.text.strip_prefix('%')),
        [first, ..] if first.text == "define" => {
            let arguments = words.windows(2).filter(|pair| pair[0].depth == 1 && matches!(pair[1].text, "," | ")"));
            arguments.filter_map(|pair| pair[0].text.strip_prefix('%')).collect()
        }
        _ => Vec::from_iter(label(line)),
    }
}

/// Every local, with its partner if it has one. A changed line pairs with the one that took its
/// place, so that its users are not marked too.
fn paired_locals<'t>(
    lines: Pair<&Vec<&'t str>>,
    keys: Pair<&Vec<Vec<Word>>>,
    is_kept: impl Fn(&str) -> bool,
) -> Vec<Pair<Option<&'t str>>> {
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, keys.left, keys.right) {
        let replaced = Pair::new(&lines.left[operation.old_range()], &lines.right[operation.new_range()]);
        let mut names = replaced.map(|lines| {
            lines.iter().flat_map(|line| defined_by(line)).filter(|name| !is_kept(name)).collect::<Vec<_>>()
        });
        // From the end, since later code mostly uses the last value of a rewritten run.
        while !names.left.is_empty() || !names.right.is_empty() {
            pairs.push(Pair::new(names.left.pop(), names.right.pop()));
        }
    }
    pairs
}

fn key(line: &str, identity: impl Fn(&str) -> Option<usize>) -> Vec<Word<'_>> {
    if let Some(name) = label(line) {
        return vec![identity(name).map_or(Word::Plain(name), Word::Local)];
    }
    let word = |word| match str::strip_prefix(word, '%').and_then(&identity) {
        Some(identity) => Word::Local(identity),
        None if is_group_or_node(word) => Word::Plain(&word[..1]),
        None => Word::Plain(word),
    };
    tokens(line, 0).map(|token| word(token.text)).collect()
}
