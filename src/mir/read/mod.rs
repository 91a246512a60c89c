//! Finds the text of each machine function, in either of the two forms in which LLVM prints one.

mod dump;
mod file;
mod statements;
mod yaml;

use anyhow::Result;

use crate::rules::Rules;
pub use dump::{DUMP_END, DUMP_START, dumped_name};

#[derive(Default)]
pub struct Printed {
    /// The embedded module, with its lines where they are in the file. Empty if there is none.
    pub ir: String,
    pub functions: Vec<PrintedFunction>,
}

#[derive(Default)]
pub struct PrintedFunction {
    /// With no quotes or escapes.
    pub name: String,
    /// One line for each property, as in `alignment: 16`. One that declares something starts with the name that
    /// instructions use for it, as in `%stack.0: { size: 4 }`.
    pub properties: Vec<String>,
    /// One label, list or instruction to a line.
    pub body: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The YAML of `llc -stop-after`.
    File,
    /// The text of `-print-after`.
    Dump,
}

impl Form {
    pub fn of(content: &[u8]) -> Option<Form> {
        let lines = content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
        let is_dump_start = |line: &[u8]| line.starts_with(DUMP_START.as_bytes());
        let is_comment = |line: &[u8]| line.trim_ascii_start().starts_with(b"#") && !is_dump_start(line);
        // YAML allows these before the first document.
        let is_prelude = |line: &[u8]| line == b"..." || line.starts_with(b"%YAML") || line.starts_with(b"%TAG");
        let mut lines = lines.filter(|line| !line.is_empty() && !is_comment(line) && !is_prelude(line));
        let first = lines.next()?;
        let is_key = |line: &[u8], key: &[u8]| {
            line.strip_prefix(key).is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"))
        };
        if is_dump_start(first) {
            Some(Form::Dump)
        } else if let Some(rest) = first.strip_prefix(b"---") {
            let is_module = rest.trim_ascii_start().starts_with(b"|");
            (is_module || lines.any(|line| is_key(line.trim_ascii_start(), b"name"))).then_some(Form::File)
        } else {
            // A lone function needs no `---`, and its keys come in any order.
            let key = first.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
            let has = |key: &[u8]| is_key(first, key) || lines.clone().any(|line| is_key(line, key));
            (is_key(first, b"name") || (is_key(first, key) && has(b"name") && has(b"body"))).then_some(Form::File)
        }
    }

    pub fn read(self, text: &str, rules: Rules) -> Result<Printed> {
        match self {
            Form::File => file::read(text, rules),
            Form::Dump => dump::read(text, rules),
        }
    }
}
