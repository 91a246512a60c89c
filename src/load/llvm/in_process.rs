//! Reading with an LLVM that runs in this process: the embedded one, or a library.

use std::cell::RefCell;
use std::ffi::{CString, c_int, c_void};
use std::sync::Once;

use anyhow::Result;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef};

use super::api::Api;
use super::module::Module;
use super::printed::{Complaint, Printed, Route};
use super::{guard, options};
use crate::load::Source;

pub trait InProcess: Sync {
    fn api(&self) -> &Api;

    /// Whether it has been given its options.
    fn set_up(&self) -> &Once;

    /// Hands `work` the module, or gives LLVM's error. `content` must be followed by a NUL, unless it is bitcode.
    fn parse<T>(&self, content: &[u8], warnings: &Warnings, work: impl FnOnce(&Module) -> T) -> Result<T, String>;
}

pub fn parse_and_print(llvm: &impl InProcess, source: &Source, route: Route) -> Result<Result<Printed, Complaint>> {
    llvm.set_up().call_once(|| set_up(llvm.api()));
    let terminated = source.terminated();
    guard::run(source, || {
        let warnings = Warnings::new(llvm.api());
        let printed = llvm.parse(&terminated[..terminated.len() - 1], &warnings, |module| print(llvm, module, route));
        let printed = printed.map_err(|message| Complaint::new(&message))?;
        Ok(Printed { warnings: warnings.messages.take(), ..printed })
    })
}

fn print(llvm: &impl InProcess, module: &Module, route: Route) -> Printed {
    let as_printed = |module: &Module| Printed::new(module.text(), Some(module.block_counts()));
    if route == Route::ThroughBitcode {
        // The reader refuses some invalid IR that the parser takes.
        if let Ok(printed) = llvm.parse(&module.bitcode(), &Warnings::new(llvm.api()), as_printed) {
            return printed;
        }
    }
    as_printed(module)
}

fn set_up(api: &Api) {
    let words = ["irdiff"].into_iter().chain(options::for_llvm());
    let words: Vec<CString> = words.filter_map(|word| CString::new(word).ok()).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: the words outlive the call, and no parse starts before it returns.
    unsafe { (api.LLVMParseCommandLineOptions)(pointers.len() as c_int, pointers.as_ptr(), c"".as_ptr()) };
    guard::catch_fatal_errors(api);
}

/// What LLVM says while it reads. Its own handler would print that to stderr, and exit on an error.
pub struct Warnings<'a> {
    api: &'a Api,
    messages: RefCell<Vec<String>>,
}

impl<'a> Warnings<'a> {
    fn new(api: &'a Api) -> Self {
        Warnings { api, messages: RefCell::default() }
    }

    /// # Safety
    ///
    /// The context must be of this LLVM, stay on this thread, and end before `self` does.
    pub unsafe fn collect_from(&self, context: LLVMContextRef) {
        let this = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: `this` is what the handler expects, and the caller keeps it alive.
        unsafe { (self.api.LLVMContextSetDiagnosticHandler)(context, Some(Self::collect), this) };
    }

    extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, this: *mut c_void) {
        // SAFETY: `this` is what `collect_from` registered, and the description is ours to dispose of.
        unsafe {
            let Warnings { api, messages } = &*this.cast::<Warnings>();
            let description = api.take_message((api.LLVMGetDiagInfoDescription)(diagnostic));
            messages.borrow_mut().push(String::from_utf8_lossy(&description).into_owned());
        }
    }
}
