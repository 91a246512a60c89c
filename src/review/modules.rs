//! Loads the modules in some files and directories, past those that do not load.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::files::{self, shown};
use crate::ir::Module;
use crate::load::{self, Source, is_stdin};
use crate::process::pool;
use crate::process::worker::{Input, Options, Worker};

/// Each module with its name, or why it does not load.
pub fn load_all(inputs: &[PathBuf], options: &Options) -> Result<Vec<Result<(Module, String)>>> {
    let paths = paths(inputs);
    let load = |worker: &mut Worker, path: &Result<PathBuf, String>| {
        let path = path.as_ref().map_err(|cause| anyhow!("{cause}"))?;
        match real_file(path) {
            Some(file) if paths.len() > 1 => Ok((worker.load(&Input::named(&file, shown(path)))?, shown(path))),
            // A worker cannot read our pipes, and a lone file has no others to take down with it.
            _ => Source::read(path).and_then(|source| Ok((load::load(&source)?, source.name))),
        }
    };
    let mut loaded = Vec::new();
    _ = pool::for_each_in_order(options, &paths, load, |_, module| {
        loaded.push(module);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(loaded)
}

/// Each file once, however many ways lead to it.
fn paths(inputs: &[PathBuf]) -> Vec<Result<PathBuf, String>> {
    let within = |input: &PathBuf| {
        if is_stdin(input) || !input.is_dir() {
            return vec![Ok(input.clone())];
        }
        let listed = files::list(input).into_iter().map(|(path, state)| state.map(|()| input.join(path)));
        listed.filter(|path| !path.as_ref().is_ok_and(|path| files::is_foreign_snapshot(path))).collect()
    };
    let mut seen = HashSet::new();
    let is_new =
        |path: &Result<PathBuf, String>| path.as_deref().ok().and_then(real_file).is_none_or(|file| seen.insert(file));
    inputs.iter().flat_map(within).filter(is_new).collect()
}

fn real_file(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| !is_stdin(path) && real.is_file())
}
