//! LLVM's own options. They belong to the process, and so hold for every module.

use std::sync::OnceLock;

static ALLOWS_INCOMPLETE_IR: OnceLock<bool> = OnceLock::new();

/// Lets IR use symbols and metadata that it does not define. It has no effect once a module has been loaded.
pub fn allow_incomplete_ir() {
    _ = ALLOWS_INCOMPLETE_IR.set(true);
}

pub fn allows_incomplete_ir() -> bool {
    *ALLOWS_INCOMPLETE_IR.get_or_init(|| false)
}

pub fn for_llvm() -> Vec<&'static str> {
    // The upgrade runs the verifier, which aborts on the output of a broken pass.
    let mut options = vec!["-disable-auto-upgrade-debug-info"];
    if allows_incomplete_ir() {
        options.push("-allow-incomplete-ir");
    }
    options
}
