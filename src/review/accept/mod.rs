//! `--accept`: brings snapshots up to date. All that is to be done is planned and checked before anything is written.

mod form;
mod places;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use sha2::{Digest, Sha256};

use super::directives;
use super::files::{has_known_extension, replace, shown};
use super::listing::{Content, FilePair};
use super::snapshots::{Beginning, beginning};
use crate::engine::DifferenceEngine;
use crate::load::{self, Source};
use crate::pair::Pair;
use crate::process::pool;
use crate::process::worker::{self, Worker};
use form::Form;
use places::Places;
pub use places::Roots;

/// What is to become of one snapshot, or why nothing can.
pub struct Step<'f> {
    /// As the user would write it.
    pub target: PathBuf,
    pub action: Result<Action<'f>>,
}

pub enum Action<'f> {
    Write {
        place: PathBuf,
        new: &'f Content,
        form: Form,
        checksum: [u8; 32],
        is_added: bool,
    },
    Delete {
        entry: PathBuf,
    },
    /// It has no new version, and was not to be deleted.
    Keep,
}

/// A step for each of the `stale` ones among `files`. If a new version is unfit, the build may have failed, and nothing
/// is deleted.
pub fn plan<'f>(
    roots: &Roots,
    files: &'f [FilePair],
    stale: &[&'f FilePair],
    deletes: bool,
    workers: &worker::Options,
) -> Result<Vec<Step<'f>>> {
    let places = Places::new(roots, files);
    let step = |worker: &mut Worker, &file: &&'f FilePair| {
        let target = roots.target(file);
        let (verb, action) = match &file.contents.right {
            Some(new) => ("write", plan_write(worker, &places, &target, file, new)),
            None if deletes => ("delete", plan_deletion(worker, &places, &target, file)),
            None => ("keep", Ok(Action::Keep)),
        };
        Step { action: action.with_context(|| format!("did not {verb} {}", shown(&target))), target }
    };
    let mut steps = pool::map(workers, stale, step)?;
    if steps.iter().zip(stale).any(|(step, file)| step.action.is_err() && file.contents.right.is_some()) {
        for step in steps.iter_mut().filter(|step| matches!(step.action, Ok(Action::Delete { .. }))) {
            let target = shown(&step.target);
            step.action = Err(anyhow!("kept {target}: nothing is deleted unless all new versions are written"));
        }
    }
    Ok(steps)
}

fn plan_write<'f>(
    worker: &mut Worker,
    places: &Places,
    target: &Path,
    file: &FilePair,
    new: &'f Content,
) -> Result<Action<'f>> {
    let place = places.to_write(target, file)?;
    let (bytes, name) = new.read_raw()?;
    let source = Source::new(name, &bytes)?;
    let old = file.contents.left.as_ref().map(|old| snapshot(worker, old, target)).transpose()?;

    // This is what a compiler that crashed leaves behind, and to LLVM it is a valid module.
    let was_filled = old.as_ref().is_some_and(|(_, old)| beginning(old) > Beginning::Comments);
    ensure!(beginning(&source) > if was_filled { Beginning::Comments } else { Beginning::Blank }, "{name} is empty");
    if let Some((_, old)) = &old {
        ensure!(!directives::were_dropped(Pair::new(old, &source)), "it is a lit test, and {name} has no directives");
    }
    let form = match old.filter(|(bytes, _)| !bytes.trim_ascii().is_empty()) {
        Some((bytes, old)) => Form::of(&bytes, &old)?,
        None => Form::of(&bytes, &source)?.named_like(target, name),
    };
    let checksum = Sha256::digest(form.give_to(&bytes, &source)?).into();

    check_loads(worker, source)?;
    Ok(Action::Write { place, new, form, checksum, is_added: file.contents.left.is_none() })
}

fn check_loads(worker: &mut Worker, source: Source) -> Result<()> {
    let name = source.name.clone();
    let modules = load::unpack(source)?.members;
    ensure!(!modules.is_empty(), "{name} is empty");
    for member in modules {
        // To compare it with nothing is how Machine IR is loaded too.
        worker.compare(&DifferenceEngine::default(), Pair::new(&Source::new("", b"")?, &member.source))?;
    }
    Ok(())
}

fn plan_deletion(worker: &mut Worker, places: &Places, target: &Path, file: &FilePair) -> Result<Action<'static>> {
    let entry = places.to_delete(target)?;
    file.contents.left.as_ref().map(|old| snapshot(worker, old, target)).transpose()?;
    Ok(Action::Delete { entry })
}

/// The bytes of a file that may be replaced, and what they hold. It need not load: a merge may have damaged it.
fn snapshot(worker: &mut Worker, old: &Content, target: &Path) -> Result<(Vec<u8>, Source)> {
    let (bytes, name) = old.read_raw()?;
    let source = Source::new(name, &bytes)?;
    let is_snapshot = match beginning(&source) {
        Beginning::Blank | Beginning::Instruction | Beginning::Module | Beginning::MachineIr => true,
        // Other languages have such comments too.
        Beginning::Comments => has_known_extension(target) || directives::are_in(&source),
        Beginning::Other => check_loads(worker, source.clone()).is_ok(),
    };
    ensure!(is_snapshot, "it holds no IR, and so is no snapshot");
    Ok((bytes, source))
}

impl Action<'_> {
    /// Returns what was done, if anything.
    pub fn carry_out(&self, target: &Path) -> Result<Option<&'static str>> {
        match self {
            Action::Write { place, new, form, checksum, is_added } => {
                // Only the plan is in memory, so the bytes are read again.
                let (bytes, name) = new.read_raw()?;
                let bytes = form.give_to(&bytes, &Source::new(name, &bytes)?)?;
                let is_as_checked = Sha256::digest(&bytes)[..] == checksum[..];
                ensure!(is_as_checked, "did not write {}: {name} has changed in the meantime", shown(target));
                replace(place, &bytes)?;
                Ok(Some(if *is_added { "added" } else { "updated" }))
            }
            Action::Delete { entry } => match fs::remove_file(entry) {
                // Two paths may have led to it.
                Err(error) if error.kind() != ErrorKind::NotFound => bail!("cannot delete {}: {error}", shown(target)),
                _ => Ok(Some("deleted")),
            },
            Action::Keep => Ok(None),
        }
    }
}
