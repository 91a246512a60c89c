//! LLVM's printer leaves out the definition of a type that only the metadata attached to a global uses.

use inkwell::llvm_sys::core::{
    LLVMAddNamedMetadataOperand, LLVMDisposeValueMetadataEntries, LLVMGetModuleContext, LLVMGlobalCopyAllMetadata,
    LLVMMetadataAsValue, LLVMValueMetadataEntriesGetMetadata,
};
use inkwell::module::Module;
use inkwell::values::AsValueRef;
use memchr::memmem::find;
use memchr::{memchr, memrchr};
use rustc_hash::FxHashSet;

use super::printer;
use crate::syntax::tokens;

/// Whether a node uses a type that is not defined.
pub fn are_missing(printed: &str) -> bool {
    let mut nodes = find(printed.as_bytes(), b"\n!0 = ").map_or("", |start| &printed[start..]);
    let mut used = FxHashSet::default();
    while let Some(sigil) = memchr(b'%', nodes.as_bytes()) {
        let start = memrchr(b'\n', &nodes.as_bytes()[..sigil]).unwrap_or(0);
        let end = memchr(b'\n', &nodes.as_bytes()[sigil..]).map_or(nodes.len(), |length| sigil + length);
        used.extend(tokens(&nodes[start..end], 0).map(|token| token.text).filter(|word| word.starts_with('%')));
        nodes = &nodes[end..];
    }
    if !used.is_empty() {
        for definition in printed.lines().filter_map(|line| tokens(line, 0).next().filter(|_| line.starts_with('%'))) {
            used.remove(definition.text);
        }
    }
    !used.is_empty()
}

/// The printer does look into named metadata, so this lists all attached nodes there, and cuts the list out again.
pub fn print_with(module: &Module) -> String {
    let variables = module.get_globals().map(|variable| variable.as_value_ref());
    for global in variables.chain(module.get_functions().map(|function| function.as_value_ref())) {
        // SAFETY: `global` is a live variable or function. Its entries are ours to dispose of, and each holds a node.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(global, &mut count);
            for index in 0..count {
                let node = LLVMValueMetadataEntriesGetMetadata(entries, index as u32);
                let node = LLVMMetadataAsValue(LLVMGetModuleContext(module.as_mut_ptr()), node);
                LLVMAddNamedMetadataOperand(module.as_mut_ptr(), c"irdiff.attached".as_ptr(), node);
            }
            LLVMDisposeValueMetadataEntries(entries);
        }
    }
    printer::text_of(module).split_inclusive('\n').filter(|line| !line.starts_with("!irdiff.attached = ")).collect()
}
