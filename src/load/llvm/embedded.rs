//! The LLVM that is linked into irdiff.

use std::sync::Once;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;

use super::api::{self, Api};
use super::in_process::{InProcess, Warnings};
use super::module::Module;
use super::printed::INPUT_NAME;

pub struct Embedded;

impl InProcess for Embedded {
    fn api(&self) -> &Api {
        &api::EMBEDDED
    }

    fn set_up(&self) -> &Once {
        static SET_UP: Once = Once::new();
        &SET_UP
    }

    fn parse<T>(&self, content: &[u8], warnings: &Warnings, work: impl FnOnce(&Module) -> T) -> Result<T, String> {
        let context = Context::create();
        // SAFETY: the context is this LLVM's, and is dropped before `warnings` can be.
        unsafe { warnings.collect_from(context.raw()) };
        let buffer = MemoryBuffer::create_from_memory_range(content, INPUT_NAME);
        let module = context.create_module_from_ir(buffer).map_err(|message| message.to_string_lossy().into_owned())?;
        // SAFETY: the module is this LLVM's, and outlives `work`.
        Ok(work(&unsafe { Module::new(self.api(), module.as_mut_ptr()) }))
    }
}
