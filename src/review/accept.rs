//! `--accept`: replaces a snapshot with its new version.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::directives;
use super::files::{replace, shown};
use super::listing::Content;
use crate::engine::DifferenceEngine;
use crate::load::{self, Source};
use crate::pair::Pair;
use crate::process::worker::Worker;

/// Writes `new` to `target`, which holds `old`, if it is fit to be a snapshot.
pub fn update(worker: &mut Worker, target: &Path, old: Option<&Content>, new: &Content) -> Result<()> {
    let bytes = checked(worker, target, old, new).with_context(|| format!("did not write {}", shown(target)))?;
    replace(target, &bytes)
}

/// The file is read once, so that the bytes which are written are the ones that were checked.
fn checked(worker: &mut Worker, target: &Path, old: Option<&Content>, new: &Content) -> Result<Vec<u8>> {
    let (bytes, name) = new.read_raw()?;
    // This is what a compiler that crashed leaves behind, and to LLVM it is a valid module.
    ensure!(!bytes.is_empty(), "{name} is empty");
    let source = Source::new(name, &bytes)?;
    ensure!(!source.is_bitcode() || target.extension().is_none_or(|end| end != "ll"), "{name} is bitcode, not text");
    if let Some(Ok(old)) = old.map(Content::read) {
        ensure!(!directives::were_dropped(Pair::new(&old, &source)), "it is a lit test, and {name} has no directives");
    }
    for member in load::unpack(source)?.members {
        // To compare it with nothing is how Machine IR is loaded too.
        worker.compare(&DifferenceEngine::default(), Pair::new(&Source::new("", b"")?, &member.source))?;
    }
    Ok(bytes)
}
