//! The tokens of IR as a person wrote it. Unlike LLVM's printer, people put comments anywhere.

use crate::syntax::tokens;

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

pub fn words(mut text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut depth = 0u32;
    std::iter::from_fn(move || {
        let rest = after_gap(text);
        let token = tokens(rest, 0).next()?;
        let mut word = Word { text: token.text, gap: &text[..text.len() - rest.len()], depth };
        text = &rest[token.text.len()..];
        if word.opens() {
            depth += 1;
        } else if word.closes() {
            depth = depth.saturating_sub(1);
            word.depth = depth;
        }
        Some(word)
    })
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
