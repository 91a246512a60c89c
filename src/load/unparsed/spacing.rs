//! Writes statements with the white space that LLVM's printer would give them.

use std::fmt::Write;

use super::statements::{is_label, keyword};
use crate::load::words::Word;
use crate::syntax::debug_info;

const BEFORE_CASE: &str = "\n    ";
const BEFORE_CLAUSE: &str = "\n          ";

pub fn definition(words: &[Word]) -> String {
    let mut text = String::new();
    write_words(&mut text, words, |at| space_between(words[at - 1], words[at]));
    text
}

/// From the opening brace to the closing one.
pub fn body(lines: &[&[Word]]) -> String {
    let mut text = " {".to_owned();
    for &line in lines {
        text.push_str(match line {
            _ if is_label(line) => "\n",
            [first, ..] if debug_info::is_record(first.text.as_bytes()) => "\n    ",
            _ => "\n  ",
        });
        let keyword = keyword(line);
        write_words(&mut text, line, |at| {
            line_break(keyword, &line[..at], line[at]).unwrap_or_else(|| space_between(line[at - 1], line[at]))
        });
    }
    text + "\n}"
}

fn write_words(text: &mut String, words: &[Word], space_before: impl Fn(usize) -> &'static str) {
    for (at, word) in words.iter().enumerate() {
        if at > 0 {
            text.push_str(space_before(at));
        }
        for character in word.text.chars() {
            if character.is_ascii_control() {
                _ = write!(text, "\\{:02X}", u32::from(character));
            } else {
                text.push(character);
            }
        }
    }
}

fn space_between(previous: Word, word: Word) -> &'static str {
    let is_defined = |name: Word| name.text.starts_with(['%', '@', '$', '!', '#']);
    match (previous.text, word.text) {
        ("(", _) | (_, ")" | "," | "*" | ":") => "",
        (",", _) => " ",
        (_, "=") if is_defined(previous) => " ",
        ("=", next) if !next.starts_with(|first: char| first == '"' || first.is_ascii_digit()) => " ",
        _ if word.gap.is_empty() => "",
        _ => " ",
    }
}

/// The printer spreads a few instructions over several lines.
fn line_break(keyword: &str, before: &[Word], word: Word) -> Option<&'static str> {
    let follows = |distance: usize, text| before.len().checked_sub(distance).is_some_and(|at| before[at].text == text);
    match (keyword, word.text, word.depth) {
        ("switch", "]", 1) => Some("\n  "),
        ("switch", _, 2) if follows(1, "[") || follows(2, "label") => Some(BEFORE_CASE),
        ("invoke" | "callbr", "to", 1) | ("landingpad", "cleanup" | "catch" | "filter", 1) => Some(BEFORE_CLAUSE),
        _ => None,
    }
}
