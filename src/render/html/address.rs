//! The `id`s that links point at. They are made of names, so that a link outlives the report that it was copied from.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::diff::{Entry, Section, Subject};

/// As in `file:lvm.ll` and `pass:sroa:main`. The only two inputs of a report are `inputs`.
pub fn of_entries(entries: &[Entry]) -> Vec<String> {
    numbered(entries.iter().map(|entry| match &entry.subject {
        Subject::Inputs(_) => "inputs".to_owned(),
        Subject::File(path) => format!("file:{}", escaped(path)),
        Subject::RenamedFile(paths) => format!("file:{}", escaped(&paths.right)),
        // Its number changes with every pass before it.
        Subject::Pass(pass) => format!("pass:{}:{}", escaped(&pass.name), escaped(&pass.unit)),
    }))
}

/// As in `function:main`, after the address of a file or a pass.
pub fn of_sections(entry: &str, sections: &[Section]) -> Vec<String> {
    let within = if entry == "inputs" { String::new() } else { format!("{entry}/") };
    numbered(sections.iter().map(|section| {
        let name = section.name.as_ref().map(Option::as_deref).newest().unwrap_or_default();
        format!("{within}{}:{}", section.kind.noun().replace(' ', "-"), escaped(name))
    }))
}

/// Adds `:2` to the second of one name, and so on.
fn numbered(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut counts = FxHashMap::<String, usize>::default();
    let number = |name: String| {
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 { name } else { format!("{name}:{count}") }
    };
    names.map(number).collect()
}

/// Only characters that no browser or mail program rewrites in an address.
fn escaped(name: &str) -> String {
    let mut text = String::new();
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || b"_.$/-".contains(&byte) {
            text.push(byte.into());
        } else {
            write!(text, "~{byte:02X}").expect("a string takes any text");
        }
    }
    text
}
