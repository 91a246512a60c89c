//! Loads the modules in some files and directories, past those that do not load.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::directories;
use super::files::{has_known_extension, may_hold_no_ir};
use super::listing::{Content, PassedOver};
use super::snapshots::holds_ir;
use crate::ir::Module;
use crate::load::{self, Member, NoBitcode, Source, Unpacked, is_stdin};
use crate::mir::is_machine_ir;
use crate::process::pool;
use crate::process::worker::{self, Worker};

enum Input {
    /// The user named it, so it must hold IR. It may be a pipe.
    Named(PathBuf),
    Found {
        content: Content,
        may_hold_no_ir: bool,
    },
}

#[derive(Default)]
pub struct Loaded {
    /// Each with its name, or why it does not load.
    pub modules: Vec<Result<(Module, String)>>,
    pub passed_over: Vec<(PassedOver, PathBuf)>,
}

/// Reads a file that the user named.
type Read = fn(&Path) -> Result<Source>;

pub fn load_all(paths: &[PathBuf], read: Read, workers: &worker::Options) -> Result<Loaded> {
    let inputs = list(paths);
    let mut all = Loaded::default();
    for loaded in pool::map(workers, &inputs, |worker, input| load_input(worker, input, read, inputs.len() == 1))? {
        match loaded {
            Ok(loaded) => {
                all.modules.extend(loaded.modules);
                all.passed_over.extend(loaded.passed_over);
            }
            Err(error) => all.modules.push(Err(error)),
        }
    }
    load::spell_alike(all.modules.iter_mut().flatten().map(|(module, _)| module));
    Ok(all)
}

fn load_input(worker: &mut Worker, input: &Input, read: Read, is_only_input: bool) -> Result<Loaded> {
    let (source, must_hold_ir) = match input {
        Input::Named(path) => (read(path)?, true),
        Input::Found { content, may_hold_no_ir } => (content.read()?, !may_hold_no_ir),
    };
    let name = source.name.clone();
    let Unpacked { mut members, without_bitcode } = match load::unpack(source) {
        Err(error) if !must_hold_ir && error.is::<NoBitcode>() => {
            return Ok(Loaded { modules: Vec::new(), passed_over: vec![(PassedOver::NoBitcode, name.into())] });
        }
        unpacked => unpacked?,
    };
    members.retain(|member| must_hold_ir || (holds_ir(&member.source) && !is_machine_ir(member.source.content())));
    // A lone module has no others to take down with it.
    let is_alone = is_only_input && members.len() == 1;
    let load =
        |Member { source, .. }| Ok((if is_alone { load::load(&source) } else { worker.load(&source) }?, source.name));
    let native = without_bitcode.iter().map(|member| (PassedOver::NoBitcode, format!("{name}({member})").into()));
    Ok(Loaded { modules: members.into_iter().map(load).collect(), passed_over: native.collect() })
}

/// Each file once, however many ways lead to it.
fn list(paths: &[PathBuf]) -> Vec<Input> {
    let filter = |path: &Path| if has_known_extension(path) { None } else { Some(PassedOver::Extension) };
    let mut seen = HashSet::new();
    let mut is_new = |path: &Path| path.canonicalize().map_or(true, |real| !real.is_file() || seen.insert(real));
    let mut inputs = Vec::new();
    for path in paths {
        if !is_stdin(path) && path.is_dir() {
            for found in directories::walk(path, &filter) {
                if found.passed_over.is_none() && is_new(&path.join(&found.relative)) {
                    inputs
                        .push(Input::Found { content: found.content, may_hold_no_ir: may_hold_no_ir(&found.relative) });
                }
            }
        } else if is_stdin(path) || is_new(path) {
            inputs.push(Input::Named(path.clone()));
        }
    }
    inputs
}
