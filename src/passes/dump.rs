//! One dump of IR, with an index of its symbols. It is not parsed, since many dumps cannot be.

use std::ops::Range;

use crate::decode::plain_name;
use crate::mir;
use crate::syntax::{LineKind, classify, continues_instruction, debug_info, tokens};

#[derive(Debug)]
pub struct Dump {
    pub text: String,
    pub form: Form,
    /// Whether the log has it only because the pass changed something, as with `-print-changed`.
    pub follows_change: bool,
    symbols: Vec<Indexed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Module,
    /// Functions without what they refer to.
    Functions,
    /// A loop's preheader, blocks and exits.
    Loop,
    /// Machine functions.
    Machine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Definition,
    Declaration,
    /// A variable, an alias or an ifunc.
    Global,
    /// A machine function.
    Machine,
}

#[derive(Clone, Copy)]
pub struct Symbol<'d> {
    /// As banners write it: with no quotes or escapes.
    pub name: &'d str,
    pub kind: SymbolKind,
    /// With the comment that spells out a function's attributes.
    pub text: &'d str,
}

#[derive(Debug)]
struct Indexed {
    name: String,
    kind: SymbolKind,
    range: Range<usize>,
}

pub const ATTRIBUTES_COMMENT: &str = "; Function Attrs:";
const MODULE_COMMENT: &str = "; ModuleID";

impl Dump {
    pub fn new(text: String) -> Dump {
        let (mut form, mut symbols) = (Form::Functions, Vec::new());
        let (mut at, mut comment) = (0, None);
        while at < text.len() {
            let rest = &text[at..];
            let line = rest.split_inclusive('\n').next().unwrap_or(rest);
            let (line_kind, name) = classify(line, 0);
            let (kind, length) = match line_kind {
                LineKind::Define => {
                    let end = memchr::memmem::find(rest.as_bytes(), b"\n}\n");
                    (Some(SymbolKind::Definition), end.map_or(rest.len(), |end| end + "\n}\n".len()))
                }
                LineKind::Declare => (Some(SymbolKind::Declaration), line.len()),
                LineKind::Variable | LineKind::Alias => (Some(SymbolKind::Global), line.len()),
                _ => (None, line.len()),
            };
            if let Some(kind) = kind {
                let range = comment.unwrap_or(at)..at + length;
                symbols.push(Indexed { name: plain_name(&line[name.range()][1..]), kind, range });
            } else if line_kind == LineKind::Setting || line.starts_with(MODULE_COMMENT) {
                form = Form::Module;
            } else if starts_loop(line) {
                form = Form::Loop;
            }
            comment = line.starts_with(ATTRIBUTES_COMMENT).then_some(at);
            at += length;
        }
        Dump { text, form, follows_change: false, symbols }
    }

    /// It has no index of symbols.
    pub fn of_machine_code(text: String) -> Dump {
        Dump { text, form: Form::Machine, follows_change: false, symbols: Vec::new() }
    }

    /// The name of its first function, whether that is IR or machine code.
    pub fn first_function(&self) -> Option<&str> {
        match self.form {
            Form::Machine => mir::dumped_name(self.text.lines().next()?),
            _ => Some(self.functions().next()?.name),
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.symbols.iter().map(|Indexed { name, kind, range }| Symbol {
            name,
            kind: *kind,
            text: &self.text[range.clone()],
        })
    }

    /// The functions that it defines.
    pub fn functions(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.symbols().filter(|symbol| symbol.kind == SymbolKind::Definition)
    }

    pub fn without(&self, is_unwanted: impl Fn(&str) -> bool) -> Dump {
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for symbol in self.symbols.iter().filter(|symbol| is_unwanted(&symbol.name)) {
            text.push_str(&self.text[copied..symbol.range.start]);
            copied = symbol.range.end;
        }
        Dump { follows_change: self.follows_change, ..Dump::new(text + &self.text[copied..]) }
    }

    /// What tells one module from another in a log of several.
    pub fn module_id(&self) -> Option<&str> {
        self.text.lines().find(|line| !line.is_empty())?.strip_prefix(MODULE_COMMENT)
    }
}

/// The name in a symbol's text as LLVM prints it, without the `@`.
pub fn printed_name(text: &str) -> &str {
    tokens(text, 0).find_map(|token| token.text.strip_prefix('@')).unwrap_or_default()
}

/// Whether a line is one of the comments with which LLVM begins the dump of a loop.
pub fn starts_loop(line: &str) -> bool {
    matches!(line.trim_ascii_end(), "; Preheader:" | "; Loop:")
}

/// How many instructions a piece of IR has, debug records aside.
pub fn instruction_count(text: &str) -> usize {
    let first_lines = text.lines().filter(|line| line.starts_with("  ") && !continues_instruction(line.as_bytes()));
    first_lines.filter(|line| !is_debug_record(line.trim_ascii_start())).count()
}

/// `line` has no indentation. Before LLVM 19 a record was a call.
pub fn is_debug_record(line: &str) -> bool {
    let callee = line.strip_prefix("tail ").unwrap_or(line).strip_prefix("call void ");
    debug_info::is_record(line.as_bytes()) || callee.is_some_and(debug_info::is_intrinsic)
}

/// The label that a line defines, without the colon. A message such as `error: no such file` defines none.
pub fn label(line: &str) -> Option<&str> {
    let (kind, name) = classify(line, 0);
    let is_alone = || tokens(line, 0).nth(2).is_none_or(|comment| comment.text == ";");
    (kind == LineKind::Label && name.start == 0 && is_alone()).then(|| &line[name.range()])
}
