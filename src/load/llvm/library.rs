//! A `libLLVM` of the user's, loaded at run time.

use std::ffi::{CString, c_char};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Once;

use anyhow::Result;
use inkwell::llvm_sys::prelude::{LLVMBool, LLVMContextRef, LLVMMemoryBufferRef, LLVMModuleRef};

use super::api::{Api, function};
use super::guard;
use super::in_process::{InProcess, Warnings};
use super::module::Module;
use super::printed::INPUT_NAME;

pub struct Library {
    api: Api,
    set_up: Once,
    create_context: unsafe extern "C" fn() -> LLVMContextRef,
    dispose_context: unsafe extern "C" fn(LLVMContextRef),
    create_buffer: unsafe extern "C" fn(*const c_char, usize, *const c_char, LLVMBool) -> LLVMMemoryBufferRef,
    parse: unsafe extern "C" fn(LLVMContextRef, LLVMMemoryBufferRef, *mut LLVMModuleRef, *mut *mut c_char) -> LLVMBool,
    parse_takes_buffer: bool,
}

impl Library {
    /// `path` must be absolute, or the system would search for it.
    pub fn load(path: &Path) -> Result<Library> {
        // SAFETY: this runs the library's constructors. The user has named it, or installed it where programs are.
        let library = guard::while_opening(path, || unsafe { libloading::Library::new(path) })?;
        // LLVM does not support being unloaded.
        let library: &'static _ = Box::leak(Box::new(library));
        let api = Api::of(library)?;
        // SAFETY: these are the types that llvm-sys gives the functions.
        unsafe {
            // LLVM 22 added the second, and deprecated the first.
            let second = function(library, "LLVMParseIRInContext2");
            Ok(Library {
                api,
                set_up: Once::new(),
                create_context: function(library, "LLVMContextCreate")?,
                dispose_context: function(library, "LLVMContextDispose")?,
                create_buffer: function(library, "LLVMCreateMemoryBufferWithMemoryRange")?,
                parse_takes_buffer: second.is_err(),
                parse: second.or_else(|_| function(library, "LLVMParseIRInContext"))?,
            })
        }
    }
}

impl InProcess for Library {
    fn api(&self) -> &Api {
        &self.api
    }

    fn set_up(&self) -> &Once {
        &self.set_up
    }

    fn parse<T>(&self, content: &[u8], warnings: &Warnings, work: impl FnOnce(&Module) -> T) -> Result<T, String> {
        let name = CString::new(INPUT_NAME).unwrap_or_default();
        let (mut module, mut message) = (null_mut(), null_mut());
        // SAFETY: the buffer only points to `content`, which outlives it. Parsing sets the module, or else the message.
        // The context owns the module, and is disposed of last.
        unsafe {
            let context = (self.create_context)();
            warnings.collect_from(context);
            let buffer = (self.create_buffer)(content.as_ptr().cast(), content.len(), name.as_ptr(), 0);
            let result = match (self.parse)(context, buffer, &mut module, &mut message) {
                0 => Ok(work(&Module::new(&self.api, module))),
                _ => Err(String::from_utf8_lossy(&self.api.take_message(message)).into_owned()),
            };
            (self.dispose_context)(context);
            if !self.parse_takes_buffer {
                (self.api.LLVMDisposeMemoryBuffer)(buffer);
            }
            result
        }
    }
}
