//! Keeps what clang made of a source under each limit, so that a build which compiles everything anew, as
//! `make -B` does, pays only for the file whose limit has changed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::compilation::{Compilation, Kind};
use super::exchange::{self, Exchange, Passes};
use crate::hash::hash;

/// The place for the outputs of one command under one limit.
pub struct Slot {
    folder: PathBuf,
    source: PathBuf,
    directory: PathBuf,
    outputs: Vec<PathBuf>,
    /// A file that is older was not written by the build.
    start: SystemTime,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// The source and its headers, each with its [`Slot::version`].
    inputs: Vec<(OsString, Vec<u8>)>,
    passes: Passes,
}

impl Slot {
    /// `None` for a crate or a link. Their inputs change from step to step, and cargo keeps crates itself.
    pub fn of(compilation: &Compilation, limit: Option<u64>, exchange: &Exchange, start: SystemTime) -> Option<Slot> {
        let Kind::Source { path, outputs, .. } = &compilation.kind else { return None };
        let name = format!("{}-{}", compilation.id(), hash((&compilation.command, limit)));
        Some(Slot {
            folder: exchange.0.join("objects").join(name),
            source: compilation.resolve(path),
            directory: compilation.surroundings.directory.clone().into(),
            outputs: outputs.iter().map(|output| compilation.resolve(output)).collect(),
            start,
        })
    }

    /// Puts the kept outputs in place, unless there are none or a generated input has changed since.
    pub fn restore(&self) -> Result<Option<Passes>> {
        let Ok(receipt) = exchange::read::<Receipt>(&self.folder.join("receipt")) else { return Ok(None) };
        if receipt.inputs.iter().any(|(path, version)| self.version(path.as_ref()) != *version) {
            return Ok(None);
        }
        for (kept, output) in self.places().filter(|(kept, _)| kept.exists()) {
            // It may be a hard link into a compiler cache.
            _ = fs::remove_file(output);
            fs::write(output, fs::read(kept)?)?;
        }
        Ok(Some(receipt.passes))
    }

    /// Makes clang list the headers that it reads, whatever dependency file the build asks for.
    pub fn prepare(&self, clang: &mut Command) -> Result<()> {
        _ = fs::remove_dir_all(&self.folder);
        fs::create_dir_all(&self.folder)?;
        clang.env("CC_PRINT_HEADERS", "1").env("CC_PRINT_HEADERS_FILE", self.folder.join("headers"));
        Ok(())
    }

    pub fn keep(&self, passes: &Passes) -> Result<()> {
        // A wrapper may have kept the variables from clang.
        let Ok(listed) = fs::read(self.folder.join("headers")) else { return Ok(()) };
        for (kept, output) in self.places().filter(|(_, output)| output.is_file()) {
            fs::copy(output, kept)?;
        }
        let headers = listed.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        let paths = headers.map(|header| self.directory.join(OsStr::from_bytes(header))).chain([self.source.clone()]);
        let inputs = paths.map(|path| (path.clone().into_os_string(), self.version(&path))).collect();
        exchange::write(&self.folder.join("receipt"), &Receipt { inputs, passes: passes.clone() })
    }

    fn places(&self) -> impl Iterator<Item = (PathBuf, &PathBuf)> {
        self.outputs.iter().enumerate().map(|(index, output)| (self.folder.join(index.to_string()), output))
    }

    /// A digest of a file that the build wrote, perhaps with a program that is itself being bisected. Empty for any other.
    fn version(&self, path: &Path) -> Vec<u8> {
        if path.metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified < self.start) {
            return Vec::new();
        }
        Sha256::digest(fs::read(path).unwrap_or_default()).to_vec()
    }
}
