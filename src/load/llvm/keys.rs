//! LLVM prints a few strings without escapes: the keys of attributes, the names of garbage collectors, and the triple.
//!
//! With a quote or a backslash in one of those, two modules can print alike. A NUL cuts the printed text short.

use std::ffi::{CStr, c_uint};

use inkwell::llvm_sys::LLVMAttributeFunctionIndex;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMValueRef};
use inkwell::module::Module;
use inkwell::values::{AsValueRef, FunctionValue};

use crate::load::words::{Word, as_ascii, words};
use crate::syntax::{unescape, unquote};

fn is_ambiguous(key: &[u8]) -> bool {
    key.iter().any(|byte| matches!(byte, b'"' | b'\\' | b'\0'))
}

/// Among the strings that the C API has access to.
pub fn first_ambiguous(module: &Module) -> Option<Vec<u8>> {
    let triple = module.get_triple();
    if is_ambiguous(triple.as_str().to_bytes()) {
        return Some(triple.as_str().to_bytes().to_vec());
    }
    module.get_functions().find_map(in_function)
}

/// The C API has none to the attributes of variables, so those are looked for in a line of the text that defines a
/// variable or a group.
pub fn first_ambiguous_in_line(line: &[u8]) -> Option<Vec<u8>> {
    if !line.contains(&b'\\') && !line.contains(&b'\0') {
        return None;
    }
    let line = as_ascii(line);
    let mut previous = Word::default();
    for word in words(&line) {
        let is_key = word.text.starts_with('"') && !matches!(previous.text, "=" | "(" | ":" | "section" | "partition");
        let key = if is_key { unescape(unquote(word.text)) } else { Vec::new() };
        if is_ambiguous(&key) {
            return Some(key);
        }
        previous = word;
    }
    None
}

fn in_function(function: FunctionValue) -> Option<Vec<u8>> {
    let value = function.as_value_ref();
    // SAFETY: `value` is a live function. Its collector is null or a C string that the context owns.
    let collector = unsafe { LLVMGetGC(value).as_ref().map(|name| CStr::from_ptr(name).to_bytes()) };
    if let Some(collector) = collector.filter(|collector| is_ambiguous(collector)) {
        return Some(collector.to_vec());
    }
    // SAFETY: the two getters are those for a function.
    let in_header = unsafe {
        in_attributes(value, function.count_params(), LLVMGetAttributeCountAtIndex, LLVMGetAttributesAtIndex)
    };
    let instructions = function.get_basic_block_iter().flat_map(|block| block.get_instructions());
    in_header.or_else(|| instructions.map(|instruction| instruction.as_value_ref()).find_map(in_instruction))
}

fn in_instruction(instruction: LLVMValueRef) -> Option<Vec<u8>> {
    // SAFETY: it is a live instruction, and the getters for calls are used only if it is one.
    unsafe {
        if LLVMIsACallInst(instruction).is_null()
            && LLVMIsAInvokeInst(instruction).is_null()
            && LLVMIsACallBrInst(instruction).is_null()
        {
            return None;
        }
        let arguments = LLVMGetNumArgOperands(instruction);
        in_attributes(instruction, arguments, LLVMGetCallSiteAttributeCount, LLVMGetCallSiteAttributes)
    }
}

/// # Safety
///
/// `count` and `get` must be the C API's getters of attributes for this kind of live value.
unsafe fn in_attributes(
    value: LLVMValueRef,
    parameters: c_uint,
    count: unsafe extern "C" fn(LLVMValueRef, c_uint) -> c_uint,
    get: unsafe extern "C" fn(LLVMValueRef, c_uint, *mut LLVMAttributeRef),
) -> Option<Vec<u8>> {
    let mut attributes = smallvec::SmallVec::<[LLVMAttributeRef; 16]>::new();
    // The result has index 0, and the parameters follow.
    for index in (0..=parameters).chain([LLVMAttributeFunctionIndex]) {
        // SAFETY: `get` fills as many places as `count` says. A key has the length given, and the context owns it.
        unsafe {
            attributes.resize(count(value, index) as usize, std::ptr::null_mut());
            get(value, index, attributes.as_mut_ptr());
            for &attribute in attributes.iter().filter(|&&attribute| LLVMIsStringAttribute(attribute) != 0) {
                let mut length = 0;
                let start = LLVMGetStringAttributeKind(attribute, &mut length);
                let key = if length == 0 { &[] } else { std::slice::from_raw_parts(start.cast(), length as usize) };
                if is_ambiguous(key) {
                    return Some(key.to_vec());
                }
            }
        }
    }
    None
}
