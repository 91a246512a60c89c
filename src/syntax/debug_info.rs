//! Which parts of a module are debug info.

/// Of a kind of attachment, as in `!dbg`.
pub fn is_attachment(kind: &str) -> bool {
    matches!(kind, "!dbg" | "!DIAssignID" | "!srcloc" | "!heapallocsite")
}

/// Of what follows the `=` in a node's definition, as in `distinct !DISubprogram(...)`.
pub fn is_node(definition: &[u8]) -> bool {
    let node = definition.strip_prefix(b"distinct ").unwrap_or(definition);
    node.starts_with(b"!DI") || node.starts_with(b"!GenericDINode")
}

/// Of an instruction's text, as in `#dbg_value(...)`.
pub fn is_record(instruction: &[u8]) -> bool {
    instruction.starts_with(b"#dbg_")
}

/// Of a callee, as in `@llvm.dbg.value`. LLVM 18 and older print calls of these in place of records.
pub fn is_intrinsic(callee: &str) -> bool {
    callee.starts_with("@llvm.dbg.")
}

/// Of the name of named metadata, without its `!`.
pub fn is_named_metadata(name: &str) -> bool {
    name == "llvm.dbg.cu"
}

/// Of the key of a module flag, without its quotes.
pub fn is_module_flag(key: &str) -> bool {
    matches!(
        key,
        "Dwarf Version"
            | "DWARF64"
            | "Debug Info Version"
            | "CodeView"
            | "CodeViewGHash"
            | "debug-info-assignment-tracking"
    )
}
