//! All that is done with a module in LLVM's memory: printing it, writing it as bitcode, and counting its blocks.

use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use memchr::memmem::find;
use memchr::{memchr, memrchr};
use rustc_hash::FxHashSet;

use super::api::Api;
use crate::load::words::into_ascii;
use crate::syntax::tokens;

pub struct Module<'a> {
    api: &'a Api,
    raw: LLVMModuleRef,
}

impl<'a> Module<'a> {
    /// # Safety
    ///
    /// `raw` must be a module of the LLVM that `api` belongs to, and outlive the result.
    pub unsafe fn new(api: &'a Api, raw: LLVMModuleRef) -> Self {
        Module { api, raw }
    }

    pub fn text(&self) -> String {
        let text = self.print();
        if lacks_attached_types(&text) { self.print_with_attached_types() } else { text }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        let api = self.api;
        // SAFETY: the buffer has the size that it says, and is ours to dispose of.
        unsafe {
            let buffer = (api.LLVMWriteBitcodeToMemoryBuffer)(self.raw);
            let (start, size) = ((api.LLVMGetBufferStart)(buffer), (api.LLVMGetBufferSize)(buffer));
            let bitcode = std::slice::from_raw_parts(start.cast::<u8>(), size).to_vec();
            (api.LLVMDisposeMemoryBuffer)(buffer);
            bitcode
        }
    }

    pub fn block_counts(&self) -> Vec<usize> {
        // SAFETY: each is a live function.
        self.functions().map(|function| unsafe { (self.api.LLVMCountBasicBlocks)(function) } as usize).collect()
    }

    fn functions(&self) -> impl Iterator<Item = LLVMValueRef> {
        // SAFETY: the module is alive, and the two getters belong together.
        unsafe { list((self.api.LLVMGetFirstFunction)(self.raw), self.api.LLVMGetNextFunction) }
    }

    fn variables(&self) -> impl Iterator<Item = LLVMValueRef> {
        // SAFETY: as for functions.
        unsafe { list((self.api.LLVMGetFirstGlobal)(self.raw), self.api.LLVMGetNextGlobal) }
    }

    fn print(&self) -> String {
        // SAFETY: the module is alive, and the string is ours to dispose of.
        let to_string = || unsafe { self.api.take_message((self.api.LLVMPrintModuleToString)(self.raw)) };
        into_ascii(self.print_to_memory_file().unwrap_or_else(to_string))
    }

    /// LLVM buffers what it prints to a file, but not what it prints to a string, which takes twice as long.
    #[cfg(target_os = "linux")]
    fn print_to_memory_file(&self) -> Option<Vec<u8>> {
        use std::io::Read;
        use std::os::fd::AsRawFd;

        use nix::sys::memfd::{MFdFlags, memfd_create};

        // A write beyond the limit would end the process.
        if crate::load::limits::file_size().is_some() {
            return None;
        }
        let mut file = std::fs::File::from(memfd_create("irdiff", MFdFlags::MFD_CLOEXEC).ok()?);
        let path = std::ffi::CString::new(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
        let mut message = std::ptr::null_mut();
        // SAFETY: the module is alive. If printing fails, it sets the message.
        unsafe {
            if (self.api.LLVMPrintModuleToFile)(self.raw, path.as_ptr(), &mut message) != 0 {
                self.api.take_message(message);
                return None;
            }
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    #[cfg(not(target_os = "linux"))]
    fn print_to_memory_file(&self) -> Option<Vec<u8>> {
        None
    }

    /// The printer does look into named metadata, so this lists all attached nodes there, and cuts the list out again.
    fn print_with_attached_types(&self) -> String {
        let api = self.api;
        for global in self.variables().chain(self.functions()) {
            // SAFETY: `global` is a live variable or function. Its entries are ours to dispose of, and each holds a node.
            unsafe {
                let mut count = 0;
                let entries = (api.LLVMGlobalCopyAllMetadata)(global, &mut count);
                for index in 0..count {
                    let node = (api.LLVMValueMetadataEntriesGetMetadata)(entries, index as u32);
                    let node = (api.LLVMMetadataAsValue)((api.LLVMGetModuleContext)(self.raw), node);
                    (api.LLVMAddNamedMetadataOperand)(self.raw, c"irdiff.attached".as_ptr(), node);
                }
                (api.LLVMDisposeValueMetadataEntries)(entries);
            }
        }
        self.print().split_inclusive('\n').filter(|line| !line.starts_with("!irdiff.attached = ")).collect()
    }
}

/// # Safety
///
/// `first` must be null, or a value that `next` takes and that outlives the result.
unsafe fn list(
    first: LLVMValueRef,
    next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef,
) -> impl Iterator<Item = LLVMValueRef> {
    let if_any = |value: LLVMValueRef| Some(value).filter(|value| !value.is_null());
    // SAFETY: `next` gives null, or another such value.
    std::iter::successors(if_any(first), move |&value| if_any(unsafe { next(value) }))
}

/// LLVM's printer leaves out the definition of a type that only the metadata attached to a global uses.
fn lacks_attached_types(printed: &str) -> bool {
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
