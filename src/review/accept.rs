//! `--accept`: replaces a snapshot with its new version.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::files::{replace, shown};
use super::listing::Content;
use crate::load::{self, Source};
use crate::process::worker::Worker;

/// Writes `new` to `target`, if it is fit to be a snapshot. The bytes that are checked are the ones written.
pub fn update(worker: &mut Worker, target: &Path, new: &Content) -> Result<()> {
    let checked = |worker: &mut Worker| -> Result<Vec<u8>> {
        let (bytes, name) = new.read_raw()?;
        // This is what a compiler that crashed leaves behind, and to LLVM it is a valid module.
        ensure!(!bytes.is_empty(), "{name} is empty");
        let source = Source::new(name, &bytes)?;
        ensure!(
            !source.is_bitcode() || target.extension().is_none_or(|end| end != "ll"),
            "{name} is bitcode, not text"
        );
        for member in load::unpack(source)?.members {
            worker.load(&member.source)?;
        }
        Ok(bytes)
    };
    let bytes = checked(worker).with_context(|| format!("did not write {}", shown(target)))?;
    replace(target, &bytes)
}
