//! Every call into LLVM: parse a module, print it, and count what it holds.

mod attached_types;
mod guard;
pub mod keys;
mod printer;

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;

use inkwell::context::Context;
use inkwell::llvm_sys::core::{LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription};
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

use super::Source;
pub use guard::exit_on_crash;

/// What LLVM is told that every input is called. It would take the real name for the module's
/// `source_filename`, if that has none.
const BUFFER_NAME: &str = "<irdiff input>";

static ALLOWS_INCOMPLETE_IR: OnceLock<bool> = OnceLock::new();

/// A module as LLVM prints it.
#[derive(Serialize, Deserialize)]
pub struct Printed {
    pub text: String,
    /// The number of blocks in each function, as the C API counts them.
    pub block_counts: Vec<usize>,
    pub warnings: Vec<String>,
}

/// The version of the LLVM that is linked in, such as `22.1.8`.
pub fn version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

pub fn major_version() -> u32 {
    inkwell::support::get_llvm_version().0
}

/// How a text gets to the printer.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Direct,
    /// LLVM's bitcode reader upgrades more than its parser does, such as the data layout. So text that is compared with
    /// bitcode has to pass through it too.
    ThroughBitcode,
}

/// Why LLVM printed nothing.
pub enum Refusal {
    /// LLVM's message, from after the file's name.
    Complaint(String),
    /// See [`keys`].
    AmbiguousKey(Vec<u8>),
}

pub fn parse_and_print(source: &Source, route: Route) -> anyhow::Result<Result<Printed, Refusal>> {
    configure(false);
    let terminated = source.terminated();
    guard::run(source, || with_module(&terminated[..terminated.len() - 1], |module| print_by(route, module)))
}

/// `content` must be followed by a NUL, unless it is bitcode.
fn with_module(content: &[u8], print: impl FnOnce(&Module) -> Result<Printed, Refusal>) -> Result<Printed, Refusal> {
    let mut warnings: Vec<String> = Vec::new();
    let context = Context::create();
    // SAFETY: the context calls the handler on this thread only, and is dropped before `warnings` is read.
    unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(collect_warning), (&raw mut warnings).cast()) };
    let module = context.create_module_from_ir(MemoryBuffer::create_from_memory_range(content, BUFFER_NAME)).map_err(
        |message| Refusal::Complaint(message.to_string_lossy().trim_start_matches(BUFFER_NAME).trim_end().to_owned()),
    )?;
    let printed = print(&module);
    drop(module);
    drop(context);
    printed.map(|printed| Printed { warnings, ..printed })
}

fn print_by(route: Route, module: &Module) -> Result<Printed, Refusal> {
    if let Some(key) = keys::first_ambiguous(module) {
        return Err(Refusal::AmbiguousKey(key));
    }
    if route == Route::ThroughBitcode {
        let bitcode = module.write_bitcode_to_memory();
        // The reader refuses some invalid IR that the parser takes.
        if let Ok(printed) = with_module(bitcode.as_slice(), |module| Ok(print(module))) {
            return Ok(printed);
        }
    }
    Ok(print(module))
}

/// LLVM's own handler would print to stderr, and exit on an error.
extern "C" fn collect_warning(diagnostic: LLVMDiagnosticInfoRef, warnings: *mut c_void) {
    // SAFETY: `warnings` is the vector that `with_module` registered, and the description is a
    // C string that is ours to dispose of.
    unsafe {
        let description = LLVMGetDiagInfoDescription(diagnostic);
        (*warnings.cast::<Vec<String>>()).push(CStr::from_ptr(description).to_string_lossy().into_owned());
        LLVMDisposeMessage(description);
    }
}

fn print(module: &Module) -> Printed {
    if module.get_source_file_name().to_bytes() == BUFFER_NAME.as_bytes() {
        module.set_source_file_name("");
    }
    let mut text = printer::text_of(module);
    if attached_types::are_missing(&text) {
        text = attached_types::print_with(module);
    }
    let block_counts = module.get_functions().map(|function| function.count_basic_blocks() as usize).collect();
    Printed { text, block_counts, warnings: Vec::new() }
}

/// Lets IR use symbols and metadata that it does not define. LLVM's options belong to the process,
/// so this holds for every module, and only if none has been loaded yet.
pub fn allow_incomplete_ir() {
    configure(true);
}

pub fn allows_incomplete_ir() -> bool {
    configure(false)
}

fn configure(allows_incomplete_ir: bool) -> bool {
    *ALLOWS_INCOMPLETE_IR.get_or_init(|| {
        // The upgrade runs the verifier, which aborts on the output of a broken pass.
        let mut arguments = vec![c"irdiff".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
        if allows_incomplete_ir {
            arguments.push(c"-allow-incomplete-ir".as_ptr());
        }
        // SAFETY: the arguments are static C strings, and no parse starts before this returns.
        unsafe { LLVMParseCommandLineOptions(arguments.len() as c_int, arguments.as_ptr(), c"".as_ptr()) };
        allows_incomplete_ir
    })
}
