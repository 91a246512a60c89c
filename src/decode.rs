//! Text from bytes that may not be UTF-8.

use std::fmt::Write;

use crate::syntax::{unescape, unquote};

/// A name that LLVM printed, with no quotes, and escapes only for the bytes that are not UTF-8.
pub fn plain_name(printed: &str) -> String {
    let mut name = String::new();
    push_decoded(&mut name, &unescape(unquote(printed)));
    name
}

/// Appends bytes as text. Those that are not UTF-8 are escaped the way LLVM escapes them.
pub fn push_decoded(text: &mut String, bytes: &[u8]) {
    // Valid text is checked many times faster as a whole.
    if let Ok(valid) = str::from_utf8(bytes) {
        return text.push_str(valid);
    }
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\{byte:02X}"));
    }
}
