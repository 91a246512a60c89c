//! Whether text is laid out as LLVM's printer would, to the degree that a survey relies on.
//!
//! LLVM's parser ignores line breaks, so `%t = type {}` may hide at the end of any line, and one name has many
//! spellings. Rather than follow all that, a survey says that it is unsure of a text that does any of it.

use memchr::{memchr, memchr_iter, memmem};

use super::{Extent, Survey};
use crate::load::words::{as_ascii, words};
use crate::syntax::LineKind;

/// What a walk saw of a line's brackets at the top level.
#[derive(Default)]
pub struct Brackets {
    pub pairs: usize,
    /// Where the last one closes.
    pub end: usize,
}

/// Whether an extent is one definition, whole and alone. `code_end` leaves out a comment after it.
pub fn is_one_definition(survey: &Survey, extent: &Extent, brackets: &Brackets, code_end: usize) -> bool {
    let code = survey.text[extent.text.start..code_end].trim_ascii_end();
    let ends_at_bracket = brackets.end == extent.text.start + code.len();
    match extent.kind {
        LineKind::Define => {
            let header = survey.text[extent.text.start..extent.body.start.max(extent.text.start)].trim_ascii_end();
            // A function that is written on one line is never left out, so its layout does not matter.
            let line = if extent.body.is_empty() { code } else { header };
            let ends_with_body = ends_at_bracket && (extent.body.is_empty() || extent.body.end + 1 == brackets.end);
            ends_with_body && is_alone(line, 0) && !has_second_function(line)
        }
        LineKind::Node => ends_at_bracket && brackets.pairs == 1 && is_alone(code, 1),
        LineKind::Declare => is_alone(code, 0),
        LineKind::Setting => is_alone(code, usize::from(!code.starts_with(b"module"))),
        LineKind::Type => {
            let name = extent.name.map_or(&b"%0"[..], |name| survey.name(name));
            // The uses of a type are found by its spelling, and `%0` is passed over as a value.
            is_alone(code, 1) && is_spelled_as_printed(name) && !name.get(1).is_none_or(u8::is_ascii_digit)
        }
        LineKind::Variable | LineKind::Alias | LineKind::Comdat | LineKind::Summary => is_alone(code, 1),
        LineKind::AttributeGroup | LineKind::NamedMetadata => is_alone(code, 1),
        _ => false,
    }
}

/// Whether code is one line, with no more `=` than its own, so that no other type, group or node is defined in it.
fn is_alone(code: &[u8], own_equals_signs: usize) -> bool {
    let count_exactly = || {
        let code = as_ascii(code);
        let words: Vec<_> = words(&code).filter(|word| word.depth == 0).collect();
        // Not the one in `"key"="value"`.
        words.windows(2).filter(|pair| pair[1].text == "=" && !pair[0].text.starts_with('"')).count()
    };
    memchr(b'\n', code).is_none()
        && (memchr_iter(b'=', code).count() <= own_equals_signs || count_exactly() <= own_equals_signs)
}

fn has_second_function(line: &[u8]) -> bool {
    memmem::rfind(line, b"define") != Some(0) && words(&as_ascii(line)).skip(1).any(|word| word.text == "define")
}

/// Whether a `%name` or a `@name` has just the quotes and escapes that LLVM's printer gives it.
pub fn is_spelled_as_printed(name: &[u8]) -> bool {
    let is_plain =
        |bytes: &[u8]| bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'));
    match name {
        [_, b'"', inside @ .., b'"'] => {
            let needs_quotes = !is_plain(inside) || inside.first().is_some_and(u8::is_ascii_digit);
            needs_quotes && has_printers_escapes(inside)
        }
        _ => is_plain(&name[1..]),
    }
}

fn has_printers_escapes(mut string: &[u8]) -> bool {
    let is_printable = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"';
    let digit = |byte: &u8| b"0123456789ABCDEF".iter().position(|digit| digit == byte);
    loop {
        string = match string {
            [] => return true,
            [b'\\', b'\\', rest @ ..] => rest,
            [b'\\', high, low, rest @ ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) if !is_printable((16 * high + low) as u8) => rest,
                _ => return false,
            },
            [byte, rest @ ..] if is_printable(*byte) && *byte != b'\\' => rest,
            _ => return false,
        };
    }
}
