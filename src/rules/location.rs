//! Recognises Rust's `core::panic::Location` by its layout and content.

use crate::ir::{ItemId, ItemKind, Module, unescape, unquote};

/// A constant such as `<{ ptr @file, [16 x i8] c"..." }>`, whose bytes are the length of the file's name, the
/// line and the column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RustLocation {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl RustLocation {
    pub fn of(module: &Module, variable: ItemId) -> Option<RustLocation> {
        let record = module.str(module.definition(variable));
        if module.items[variable].kind != ItemKind::Variable
            || !record.starts_with("private unnamed_addr constant <{ ptr, [")
        {
            return None;
        }
        let &[name] = module.slots(module.items[variable].line) else { return None };
        let (fields, name) = (only_string(module, variable)?, only_string(module, name.target.item()?)?);
        let file = name.strip_suffix(b"\0").unwrap_or(&name);
        let (length, position) = fields.split_at_checked(fields.len().checked_sub(8)?)?;
        let is_laid_out = record.contains(&format!("<{{ ptr, [{} x i8] }}>", fields.len())) && length.len() <= 8;
        if !is_laid_out || !file.ends_with(b".rs") {
            return None;
        }
        // The length tells the byte order too.
        let read = [little_endian, big_endian].into_iter().find(|read| read(length) == file.len() as u64)?;
        let (line, column) = (read(&position[..4]) as u32, read(&position[4..]) as u32);
        Some(RustLocation { file: String::from_utf8_lossy(file).into_owned(), line, column })
    }
}

/// The bytes of the one `c"..."` in a constant's initializer.
fn only_string(module: &Module, variable: ItemId) -> Option<Vec<u8>> {
    let mut strings = module.tokens(module.definition(variable)).filter(|token| token.text.starts_with("c\""));
    let string = strings.next().filter(|_| strings.next().is_none())?;
    Some(unescape(unquote(&string.text[1..])))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
