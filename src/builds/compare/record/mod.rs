//! The launcher's part of `irdiff build`: runs a compiler's command, and notes its [`Step`]s.
//!
//! A command that is not understood is simply run. What it makes then has no step, and is compared as bytes.

mod c;
mod link;
mod rust;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use regex::bytes::Regex;

use super::Scope;
use super::bounds::{Bounds, resolved};
use super::step::{Step, Store, Stored};
use crate::builds::exchange::Exchange;
use crate::builds::rustc;
use crate::passes::compiler::Surroundings;
use crate::review::files::shown;

pub struct Recorder<'a> {
    pub exchange: &'a Exchange,
    pub bounds: &'a Bounds,
    pub scope: &'a Scope,
    /// A file that is older was not written by the build.
    pub start: SystemTime,
    pub surroundings: &'a Surroundings,
}

impl Recorder<'_> {
    pub fn run(&self, command: &[OsString]) -> Result<ExitStatus> {
        let mut command = command.to_vec();
        command[0] = self.bounds.program(&command[0]);
        let record = || {
            self.bounds.check_words(&command[1..], self.surroundings.directory.as_ref())?;
            if rustc::is_rustc(&command) { self.rust(&command) } else { self.c(&command) }
        };
        record().inspect_err(|trouble| _ = self.exchange.note("trouble", &format!("{trouble:#}")))
    }

    fn process(&self, command: &[OsString]) -> Command {
        let mut process = Command::new(&command[0]);
        process.args(&command[1..]).env_clear().envs(self.surroundings.variables.iter().cloned());
        process
    }

    /// Runs a command for the build.
    fn run_aloud(&self, command: &[OsString]) -> Result<ExitStatus> {
        self.process(command).status().with_context(|| format!("cannot run {}", command[0].display()))
    }

    /// Runs a command for irdiff alone, and returns whether it succeeded.
    fn run_aside(&self, command: &[OsString]) -> bool {
        let status = self.process(command).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
        status.is_ok_and(|status| status.success())
    }

    fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        Path::new(&self.surroundings.directory).join(path)
    }

    /// cargo's build folder counts as a part of the copy.
    fn is_in_copy(&self, path: &Path) -> bool {
        resolved(path).starts_with(&*self.bounds.own)
    }

    /// Whether a file is in the copy, or was written by the build.
    fn is_ours(&self, path: &Path) -> bool {
        let is_new = || path.metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified >= self.start);
        path.is_file() && (self.is_in_copy(path) || is_new())
    }

    /// To be called before a compiler writes `output`. Outside the copy, it must be new and will be removed.
    fn claim(&self, output: &OsStr) -> Result<()> {
        let path = resolved(&self.absolute(output));
        let is_stream = (path.exists() && !path.is_file()) || path.starts_with("/proc") || path.starts_with("/dev/fd");
        if self.is_in_copy(&path) || is_stream {
            return Ok(());
        }
        self.bounds.check_write(&path)?;
        if path.exists() && !self.is_ours(&path) {
            bail!("the build would overwrite {}, which is outside its copy of the repository", shown(&path));
        }
        self.exchange.note_stray(&path)
    }

    /// The files that a compiler has read, from a dependency file for make. Fails if one is of the user's tree.
    fn checked_inputs(&self, dependency_file: &Path) -> Result<Vec<PathBuf>> {
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)(\\ |[^\s\\])+").expect("it is valid"));
        let text = fs::read(dependency_file).unwrap_or_default();
        let mut inputs = Vec::new();
        for line in text.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#")) {
            for word in WORD.find_iter(line).map(|word| word.as_bytes()).filter(|word| !word.ends_with(b":")) {
                let unescaped: Vec<u8> = word.iter().copied().filter(|&byte| byte != b'\\').collect();
                inputs.push(self.absolute(OsStr::from_bytes(&unescaped)));
            }
        }
        inputs.sort();
        inputs.dedup();
        inputs.iter().try_for_each(|input| self.bounds.check_read(input))?;
        Ok(inputs)
    }

    fn store(&self) -> Store<'_> {
        Store(self.exchange)
    }

    fn stored(&self, path: &Path) -> Result<Stored> {
        Ok(Stored { name: self.bounds.name(path), content: self.store().put_file(path)? })
    }

    /// Those of `outputs` that are there.
    fn made<'o>(&self, outputs: impl IntoIterator<Item = &'o OsString>) -> Result<Vec<Stored>> {
        let paths = outputs.into_iter().map(|output| self.absolute(output));
        paths.filter(|path| path.is_file()).map(|path| self.stored(&path)).collect()
    }

    fn note(&self, step: &Step) -> Result<()> {
        self.exchange.note("steps", step)
    }
}

fn words<const N: usize>(words: [&str; N]) -> [OsString; N] {
    words.map(OsString::from)
}
