//! The tokens of IR as a person wrote it. Unlike LLVM's printer, people put comments anywhere.

use crate::syntax::{is_name_byte, tokens};

#[derive(Clone, Copy, Default)]
pub struct Word<'t> {
    pub text: &'t str,
    /// The white space and the comments before it.
    pub gap: &'t str,
    /// How many brackets enclose it. A bracket is outside itself.
    pub depth: u32,
}

impl Word<'_> {
    pub fn starts_line(&self) -> bool {
        self.gap.contains(['\n', '\r'])
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{" | "<")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}" | ">")
    }
}

pub fn words(text: &str) -> Words<'_> {
    Words { rest: text, depth: 0 }
}

pub struct Words<'t> {
    rest: &'t str,
    depth: u32,
}

impl<'t> Iterator for Words<'t> {
    type Item = Word<'t>;

    fn next(&mut self) -> Option<Word<'t>> {
        let code = after_gap(self.rest);
        let token = tokens(code, 0).next()?;
        let mut word = Word { text: token.text, gap: &self.rest[..self.rest.len() - code.len()], depth: self.depth };
        self.rest = &code[token.text.len()..];
        if word.opens() {
            self.depth += 1;
        } else if word.closes() {
            self.depth = self.depth.saturating_sub(1);
            word.depth = self.depth;
        }
        Some(word)
    }
}

impl Words<'_> {
    /// Whether the latest word has a colon directly after it, as a label does.
    pub fn is_at_colon(&self) -> bool {
        self.rest.starts_with(':')
    }

    /// Leaps over the keywords, numbers and commas that come next in both. It leaves the last word, which may be a label.
    pub fn skip_common_keywords(&mut self, other: &mut Words) {
        let mut last_gap = 0;
        for (at, (byte, others)) in self.rest.bytes().zip(other.rest.bytes()).enumerate() {
            if byte != others || !(is_name_byte(byte) || matches!(byte, b' ' | b'\n' | b',' | b'=')) {
                break;
            }
            if byte <= b' ' {
                last_gap = at;
            }
        }
        (self.rest, other.rest) = (&self.rest[last_gap..], &other.rest[last_gap..]);
    }
}

fn after_gap(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        if text.starts_with(';') {
            text = memchr::memchr2(b'\n', b'\r', text.as_bytes()).map_or("", |end| &text[end..]);
        } else if let Some((_, rest)) = text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            text = rest;
        } else {
            return text;
        }
    }
}

/// Like [`as_ascii`], but without a copy if there is nothing to escape.
pub fn into_ascii(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text,
        Ok(text) => as_ascii(text.as_bytes()),
        Err(error) => as_ascii(error.as_bytes()),
    }
}

/// Escapes the bytes beyond ASCII, as LLVM's printer does in nearly all strings.
pub fn as_ascii(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.to_owned(),
        _ => bytes
            .iter()
            .map(|&byte| if byte.is_ascii() { char::from(byte).into() } else { format!("\\{byte:02X}") })
            .collect(),
    }
}
