//! Runs the user's build, any number of times, with irdiff in place of its compilers.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};

use super::exchange::{Exchange, Plan, Record, Task, VARIABLE};
use super::stand_ins::{LAUNCHER, StandIns};
use crate::passes::bisect::trial::{LastLines, temporary_file};
use crate::passes::compiler::Driver;
use crate::process::cleanup::Cleanup;
use crate::process::guard::TemporaryFolder;
use crate::process::job::{Ending, Job};

/// What the runs of a build share. Dropping it removes all that they wrote outside the build's own places.
pub struct Build {
    pub(super) exchange: Exchange,
    stand_ins: StandIns,
    /// A file that is older was not written by the build.
    pub(super) start: SystemTime,
    /// It needs the folder, so it must be dropped first.
    _removal_of_strays: Cleanup,
    _folder: TemporaryFolder,
}

/// One run of a build.
pub struct Built {
    pub ending: Ending,
    pub stdout: File,
    /// The last lines of its stdout and stderr, each after a line break.
    said: String,
    /// The latest of each compilation, from this run or an earlier one.
    pub records: Vec<Record>,
    /// The parts of the program that were compiled out of irdiff's sight.
    pub unseen: BTreeSet<String>,
}

impl Build {
    pub fn new() -> Result<Build> {
        let folder = TemporaryFolder::new().context("cannot make a temporary folder")?;
        let exchange = Exchange(folder.path().to_owned());
        let launcher = folder.path().join(LAUNCHER);
        std::os::unix::fs::symlink(std::env::current_exe()?, &launcher)?;
        // It is compared with the times of files, whose clock is coarser than the system's.
        let start = launcher.symlink_metadata()?.modified()?;
        let stand_ins = StandIns::install(&folder.path().join("stand-ins"))?;
        let swept = exchange.clone();
        let removal = Cleanup::new(move || swept.remove_strays())?;
        Ok(Build { exchange, stand_ins, start, _removal_of_strays: removal, _folder: folder })
    }

    /// The compilers and wrappers that irdiff stands in for.
    pub fn programs(&self) -> impl Iterator<Item = &Path> {
        self.stand_ins.programs.iter().map(PathBuf::as_path)
    }

    /// A place for temporary files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.exchange.0.join(name)
    }

    /// The process for a program and its arguments.
    pub fn command(&self, words: &[OsString]) -> Result<Command> {
        let program = words.first().context("the command is empty")?;
        let mut command = Command::new(program);
        if program.to_str().and_then(Driver::of).is_some() {
            command = Command::new(self.path(LAUNCHER));
            command.arg("--launch").arg(program);
        }
        command.args(&words[1..]).envs(self.variables());
        Ok(command)
    }

    /// What a build needs in its environment.
    pub(super) fn variables(&self) -> Vec<(&'static str, OsString)> {
        let own = [
            (VARIABLE, self.exchange.0.clone().into()),
            // A cache would answer in the compiler's place, and keep half-optimized objects.
            ("CCACHE_DISABLE", "1".into()),
            // An sccache that is named by its path runs the stand-ins. It must not answer in their place, nor keep what
            // they make under a key that another build looks up.
            ("SCCACHE_RECACHE", "1".into()),
            ("SCCACHE_EXTRAFILES", self.path("plan").into()),
            ("CARGO_INCREMENTAL", "0".into()),
            // There cargo compiles every crate anew, and leaves those of the user's own builds alone.
            ("CARGO_BUILD_BUILD_DIR", self.path("cargo").into()),
        ];
        [&own[..], &self.stand_ins.variables].concat()
    }

    /// `command` comes from [`Build::command`].
    pub(super) fn run(&self, mut command: Command, task: Task, timeout: Option<Duration>) -> Result<Built> {
        self.exchange.set_plan(&Plan { task, stand_ins: self.stand_ins.on_path.clone().into(), start: self.start })?;
        let (stdout, stderr) = (temporary_file()?, temporary_file()?);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let program = command.get_program().to_owned();
        let job = Job::start(command, timeout, false).with_context(|| format!("cannot run {}", program.display()))?;
        let ending = job.wait()?;
        let said = LastLines::of(stdout.try_clone()?)?.text() + &LastLines::of(stderr)?.text();
        Ok(Built {
            ending,
            stdout,
            said,
            records: self.exchange.records()?,
            unseen: BTreeSet::from_iter(self.exchange.take_notes("unseen")?),
        })
    }
}

impl Built {
    pub fn failure(&self) -> String {
        format!("the build failed ({}){}", self.ending, self.said)
    }

    pub fn check_succeeded(&self) -> Result<()> {
        ensure!(self.ending.is_success(), self.failure());
        Ok(())
    }

    /// For a build in which irdiff found nothing to work on.
    pub fn nothing_compiled(&self) -> anyhow::Error {
        let reasons = if self.unseen.is_empty() {
            "\n  If it was up to date, clean it first, or use `make -B`.\
             \n  If it names its compiler by an absolute path, put `irdiff --launch` before that path; for CMake, \
             configure with '-DCMAKE_C_COMPILER_LAUNCHER=irdiff;--launch', and the same for CXX.\
             \n  If it only checks, or does not optimize, use its release build."
                .to_owned()
        } else {
            format!("\n  irdiff cannot follow {}.", Vec::from_iter(self.unseen.iter().cloned()).join(", nor "))
        };
        let said = if self.said.is_empty() { String::new() } else { format!("\nThe build said:{}", self.said) };
        anyhow!("the build compiled nothing through irdiff.{reasons}{said}")
    }
}

/// The words that run shell text.
pub fn in_shell(text: &OsStr) -> Vec<OsString> {
    vec!["sh".into(), "-c".into(), text.to_owned()]
}
