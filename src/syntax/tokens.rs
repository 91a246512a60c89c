//! Splits printed IR into tokens.

use super::Span;

/// A word, a number, a name with its sigil, a string, or one mark of punctuation.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    /// How many brackets enclose it. A bracket is outside itself.
    pub depth: u32,
}

/// Whether a byte can be part of an unquoted name, a keyword or a number.
pub const fn is_name_byte(byte: u8) -> bool {
    // Every scan of IR asks this of most bytes, and a table needs no branches.
    const TABLE: [bool; 256] = {
        let (mut table, mut at) = ([true; 256], 0u8);
        while at.is_ascii() {
            table[at as usize] = at.is_ascii_alphanumeric() || matches!(at, b'_' | b'.' | b'$' | b'-' | b'+' | b'\\');
            at += 1;
        }
        table
    };
    TABLE[byte as usize]
}

pub fn unquote(name: &str) -> &str {
    name.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(name)
}

/// The bytes that a printed name or string stands for.
pub fn unescape(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        text = if code.is_some() { &escape[2..] } else { escape.strip_prefix('\\').unwrap_or(escape) };
    }
    bytes.extend(text.bytes());
    bytes
}

/// The tokens of `text`, whose spans count from `offset`.
pub fn tokens(text: &str, offset: u32) -> impl Iterator<Item = Token<'_>> {
    let bytes = text.as_bytes();
    let (mut end, mut depth) = (0, 0u32);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        end = start + token_length(&bytes[start..]);
        if matches!(bytes[start], b')' | b']' | b'}' | b'>') {
            depth = depth.saturating_sub(1);
        }
        let span = Span { start: offset + start as u32, end: offset + end as u32 };
        let token = Token { text: &text[start..end], span, depth };
        depth += u32::from(matches!(bytes[start], b'(' | b'[' | b'{' | b'<'));
        Some(token)
    })
}

fn token_length(bytes: &[u8]) -> usize {
    // A quote inside a string is always written `\22`, so the next quote ends it.
    let string_from = |quote: usize| memchr::memchr(b'"', &bytes[quote + 1..]).map_or(bytes.len(), |at| quote + at + 2);
    match bytes {
        [b'"', ..] => string_from(0),
        [b'%' | b'@' | b'!' | b'$' | b'c', b'"', ..] => string_from(1),
        [first, rest @ ..] if matches!(first, b'%' | b'@' | b'!' | b'#') || is_name_byte(*first) => {
            1 + rest.iter().take_while(|&&byte| is_name_byte(byte)).count()
        }
        _ => 1,
    }
}
