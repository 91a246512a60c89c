//! The functions of LLVM's C API that are used alike in the embedded LLVM and in a library that is loaded at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use anyhow::{Result, anyhow};
use inkwell::llvm_sys::LLVMDiagnosticHandler;
use inkwell::llvm_sys::bit_writer::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::error_handling::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::support::*;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, reason = "they are LLVM's names")]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        /// It also has the compiler check each signature against llvm-sys.
        pub static EMBEDDED: Api = Api { $($name,)* };

        impl Api {
            pub fn of(library: &'static libloading::Library) -> Result<Api> {
                // SAFETY: LLVM never changes the signature of a function of its C API.
                unsafe { Ok(Api { $($name: function(library, stringify!($name))?,)* }) }
            }
        }
    };
}

api! {
    LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    LLVMParseCommandLineOptions(c_int, *const *const c_char, *const c_char);
    LLVMInstallFatalErrorHandler(LLVMFatalErrorHandler);
    LLVMContextSetDiagnosticHandler(LLVMContextRef, LLVMDiagnosticHandler, *mut c_void);
    LLVMGetDiagInfoDescription(LLVMDiagnosticInfoRef) -> *mut c_char;
    LLVMDisposeMessage(*mut c_char);

    LLVMPrintModuleToFile(LLVMModuleRef, *const c_char, *mut *mut c_char) -> LLVMBool;
    LLVMPrintModuleToString(LLVMModuleRef) -> *mut c_char;
    LLVMWriteBitcodeToMemoryBuffer(LLVMModuleRef) -> LLVMMemoryBufferRef;
    LLVMGetBufferStart(LLVMMemoryBufferRef) -> *const c_char;
    LLVMGetBufferSize(LLVMMemoryBufferRef) -> usize;
    LLVMDisposeMemoryBuffer(LLVMMemoryBufferRef);

    LLVMGetModuleContext(LLVMModuleRef) -> LLVMContextRef;
    LLVMGetFirstGlobal(LLVMModuleRef) -> LLVMValueRef;
    LLVMGetNextGlobal(LLVMValueRef) -> LLVMValueRef;
    LLVMGetFirstFunction(LLVMModuleRef) -> LLVMValueRef;
    LLVMGetNextFunction(LLVMValueRef) -> LLVMValueRef;
    LLVMCountBasicBlocks(LLVMValueRef) -> c_uint;

    LLVMGlobalCopyAllMetadata(LLVMValueRef, *mut usize) -> *mut LLVMValueMetadataEntry;
    LLVMValueMetadataEntriesGetMetadata(*mut LLVMValueMetadataEntry, c_uint) -> LLVMMetadataRef;
    LLVMDisposeValueMetadataEntries(*mut LLVMValueMetadataEntry);
    LLVMMetadataAsValue(LLVMContextRef, LLVMMetadataRef) -> LLVMValueRef;
    LLVMAddNamedMetadataOperand(LLVMModuleRef, *const c_char, LLVMValueRef);
}

/// # Safety
///
/// `F` must be the type of the function of that name.
pub unsafe fn function<F: Copy>(library: &'static libloading::Library, name: &str) -> Result<F> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    let found = unsafe { library.get::<F>(name) };
    found.map(|function| *function).map_err(|_| anyhow!("it lacks the function {name} of LLVM's C API"))
}

impl Api {
    pub fn version(&self) -> [u32; 3] {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: it writes the three numbers.
        unsafe { (self.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        [major, minor, patch]
    }

    /// # Safety
    ///
    /// `message` must be a C string that this LLVM has handed over.
    pub unsafe fn take_message(&self, message: *mut c_char) -> Vec<u8> {
        // SAFETY: it is copied before it is disposed of.
        unsafe {
            let bytes = CStr::from_ptr(message).to_bytes().to_vec();
            (self.LLVMDisposeMessage)(message);
            bytes
        }
    }
}
