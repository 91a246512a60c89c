//! Tells snapshots of IR from snapshots of other things.

use crate::load::Source;
use crate::mir::is_machine_ir;
use crate::syntax::{Definition, Instruction, LineKind, classify};

/// One line of IR is enough, so that a damaged snapshot is reported rather than passed over.
pub fn holds_ir(source: &Source) -> bool {
    source.is_bitcode()
        || is_machine_ir(source.content())
        || String::from_utf8_lossy(source.content()).lines().map(str::trim).any(is_line_of_ir)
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
