//! `irdiff bisect --save`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cli::output;
use crate::pair::{Pair, Side};
use crate::passes::bisect::Culprit;
use crate::passes::reproducer::Reproducer;

pub const MODULES: Pair<&str> = Pair { left: "before.ll", right: "after.ll" };
const SMALL_MODULE: &str = "repro.ll";
const SCRIPT: &str = "repro.sh";

/// Checked before the search, which may take long.
pub fn check_vacant(directory: &Path) -> Result<()> {
    ensure!(directory.is_dir() || !directory.exists(), "cannot save in {}: it is no directory", directory.display());
    for path in [MODULES.left, MODULES.right, SMALL_MODULE, SCRIPT].map(|name| directory.join(name)) {
        ensure!(path.symlink_metadata().is_err(), "{} exists already, and --save does not overwrite", path.display());
    }
    Ok(())
}

pub fn save_modules(culprit: &Culprit, directory: &Path) -> Result<()> {
    for side in Side::BOTH {
        match culprit.modules.as_ref().and_then(|modules| modules[side].as_ref()) {
            Some(module) => save(directory, MODULES[side], &module.text)?,
            None => output::warn(&format!("there is no IR to save as {}", directory.join(MODULES[side]).display())),
        }
    }
    Ok(())
}

/// Returns the command to run in the current directory.
pub fn save_reproducer(reproducer: &Reproducer, directory: &Path) -> Result<String> {
    save(directory, SMALL_MODULE, &reproducer.module)?;
    let script = format!("cd \"$(dirname \"$0\")\" || exit\n{}\n", reproducer.line(Path::new(SMALL_MODULE))?);
    save(directory, SCRIPT, &script)?;
    reproducer.line(&directory.join(SMALL_MODULE))
}

fn save(directory: &Path, name: &str, text: &str) -> Result<()> {
    let path = directory.join(name);
    let written = fs::create_dir_all(directory).and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
