//! Tells snapshots of IR from snapshots of other things.

use crate::load::Source;
use crate::mir::is_machine_ir;
use crate::syntax::{Definition, Instruction, LineKind, classify};

/// How a file begins, past blank lines, comments and the markers of a merge conflict.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Beginning {
    Blank,
    /// It has nothing else.
    Comments,
    Instruction,
    /// As text or as bitcode.
    Module,
    MachineIr,
    /// No IR, though it may quote some further down.
    Other,
}

pub fn beginning(source: &Source) -> Beginning {
    if source.is_bitcode() {
        return Beginning::Module;
    }
    let is_conflict = |line: &str| ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|it| line.starts_with(it));
    let mut found = Beginning::Blank;
    for line in source.content().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
        let line = String::from_utf8_lossy(line);
        if line.starts_with(';') || is_conflict(&line) {
            found = Beginning::Comments;
        } else if is_line_of_ir(&line) {
            return if classify(&line, 0).0 == LineKind::Instruction {
                Beginning::Instruction
            } else {
                Beginning::Module
            };
        } else {
            return if is_machine_ir(source.content()) { Beginning::MachineIr } else { Beginning::Other };
        }
    }
    found
}

/// One line of IR is enough, so that a damaged snapshot is reported rather than passed over.
pub fn holds_ir(source: &Source) -> bool {
    encloses_bitcode(source)
        || is_machine_ir(source.content())
        || String::from_utf8_lossy(source.content()).lines().map(str::trim).any(is_line_of_ir)
}

/// Also where irdiff cannot take it out, as from a WebAssembly object or an archive within an archive.
pub fn encloses_bitcode(source: &Source) -> bool {
    // The magic number, and the start of the block that names the producer.
    source.is_bitcode() || memchr::memmem::find(source.content(), b"BC\xC0\xDE\x35\x14").is_some()
}

fn is_line_of_ir(line: &str) -> bool {
    match classify(line, 0).0 {
        LineKind::Setting | LineKind::Type | LineKind::Variable | LineKind::Alias => true,
        LineKind::Declare | LineKind::Define | LineKind::AttributeGroup => true,
        // Other languages have lines that start as these do.
        LineKind::Comdat | LineKind::NamedMetadata | LineKind::Node => Definition::parse(line, 0).is_some(),
        LineKind::Instruction => line != "unreachable" && Instruction::parse(line, 0).is_some(),
        LineKind::Blank => line.starts_with("; ModuleID"),
        _ => false,
    }
}
