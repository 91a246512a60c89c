//! Finds the solver's program.

use std::path::PathBuf;

/// The wheel installs `z3` beside irdiff, but pipx puts only a link to irdiff on `PATH`. Any other is left to `PATH`.
pub fn of(program: &str) -> PathBuf {
    let beside = || Some(std::env::current_exe().ok()?.canonicalize().ok()?.with_file_name(program));
    (program == "z3").then(beside).flatten().filter(|path| path.is_file()).unwrap_or_else(|| program.into())
}
