//! Cuts long text to a length that can be read.

use crate::pair::Pair;

/// About how many characters of one thing a note or a summary shows.
pub const WIDTH: usize = 72;

/// The first `width` characters, and `...` if there are more.
pub fn start_of(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// About `width` characters of each text, chosen so that the first place where they differ is among them.
pub fn around_difference(texts: Pair<&str>, width: usize) -> Pair<String> {
    let common = texts.left.bytes().zip(texts.right.bytes()).take_while(|(left, right)| left == right).count();
    if common + width / 4 <= width || texts.left.len().max(texts.right.len()) <= width {
        return texts.map(|text| start_of(text, width));
    }
    let start = texts.left.floor_char_boundary(common - width / 3);
    // Starting just after a backslash would make the rest of an escape read as text.
    let escape = texts.left.as_bytes()[start - 2..start].iter().position(|&byte| byte == b'\\');
    let start = escape.map_or(start, |offset| start - 2 + offset);
    texts.map(|text| format!("{}{}", start_of(text, width / 4), start_of(&text[start..], width - width / 4)))
}
