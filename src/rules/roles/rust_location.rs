//! Recognises Rust's `core::panic::Location` by its layout and content.

use crate::ir::{ItemId, ItemKind, Module};
use crate::syntax::{Definition, Value, ValueKind, unescape, unquote};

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
        if !module.str(module.definition(variable)).starts_with("private unnamed_addr constant <{ ptr, [") {
            return None;
        }
        let ValueKind::Aggregate(fields) = constant_value(module, variable)?.kind else { return None };
        let [name, numbers] = &fields[..] else { return None };
        let name = string_at(module, module.target(module.items[variable].line, name.value.span)?.item()?)?;
        let file = name.strip_suffix(b"\0").unwrap_or(&name);
        let numbers = bytes_of(&numbers.value)?;
        let (length, position) = numbers.split_at_checked(numbers.len().checked_sub(8)?)?;
        if length.len() > 8 || !file.ends_with(b".rs") {
            return None;
        }
        // The length tells the byte order too.
        let read = [little_endian, big_endian].into_iter().find(|read| read(length) == file.len() as u64)?;
        let (line, column) = (read(&position[..4]) as u32, read(&position[4..]) as u32);
        Some(RustLocation { file: String::from_utf8_lossy(file).into_owned(), line, column })
    }
}

/// The initializer of a variable that is declared `constant`.
pub fn constant_value(module: &Module, variable: ItemId) -> Option<Value<'_>> {
    if module.items[variable].kind != ItemKind::Variable {
        return None;
    }
    match module.view_of(variable)? {
        Definition::Variable(view) if view.keyword == "constant" => Some(view.value?.value),
        _ => None,
    }
}

/// The bytes of a constant string.
pub fn string_at(module: &Module, variable: ItemId) -> Option<Vec<u8>> {
    bytes_of(&constant_value(module, variable)?)
}

fn bytes_of(value: &Value) -> Option<Vec<u8>> {
    match &value.kind {
        ValueKind::Bytes => Some(unescape(unquote(&value.text[1..]))),
        // Older releases of rustc wrap each string in a struct.
        ValueKind::Aggregate(fields) if fields.len() == 1 => bytes_of(&fields[0].value),
        _ => None,
    }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
