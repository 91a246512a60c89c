//! A version of a file in git's object store.

use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::process::git::{git, run};

#[derive(Clone)]
pub struct Blob {
    /// What messages call it.
    pub name: String,
    pub id: String,
    pub top: PathBuf,
    pub path: PathBuf,
}

impl Blob {
    /// As it would be checked out, so that a file in Git LFS is itself and not its pointer.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut path = OsString::from("--path=");
        path.push(&self.path);
        run(git(&["cat-file", "--filters"]).arg(path).arg(&self.id).current_dir(&self.top))
            .with_context(|| format!("cannot read {}", self.name))
    }

    /// At most `length` bytes, as they are stored: a filter might fetch the whole file.
    pub fn read_start(&self, length: u64) -> Result<Vec<u8>> {
        let mut command = git(&["cat-file", "blob", &self.id]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context("cannot run git")?;
        let mut start = Vec::new();
        let read = child.stdout.take().map(|output| output.take(length).read_to_end(&mut start));
        // The closed pipe ends it.
        child.wait()?;
        read.transpose()?;
        Ok(start)
    }
}
