//! One step of a bisection: a compile, and the verdict on it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::diff::Pass;
use crate::passes::compiler::{Compiler, options};
use crate::passes::log::{Log, Record};
use crate::process::job::{Ending, Job};

pub struct Judge<'a> {
    /// Shell text. Without it, what is bad is a failure of the compiler.
    pub test: Option<&'a OsStr>,
    /// Whether the test's stdin is the compiler's stdout.
    pub reads_output: bool,
    pub timeout: Option<Duration>,
}

/// A run of a compiler, or of a whole build.
pub struct Compiled {
    pub ending: Ending,
    pub last_pass: Option<Pass>,
    /// What to say if it failed.
    pub failure: String,
    /// Its stdout, if that was kept.
    pub output: Option<File>,
    /// What the test needs in its environment to see the result.
    pub variables: Vec<(&'static str, OsString)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Good,
    Bad,
    Skip,
}

pub struct Trial {
    pub verdict: Verdict,
    /// How the compiler or the test ended, with its last lines.
    pub account: String,
    /// The last pass that ran.
    pub last_pass: Option<Pass>,
}

impl Judge<'_> {
    pub fn name(&self) -> &'static str {
        if self.test.is_some() { "test" } else { "compiler" }
    }

    pub fn compile(&self, compiler: &Compiler, limit: Option<u64>) -> Result<Compiled> {
        let output = if self.reads_output { Some(temporary_file()?) } else { None };
        let stdout = output.as_ref().map(File::try_clone).transpose()?.map_or(Stdio::null(), Stdio::from);
        let (job, mut log) = compiler.start_into(stdout, &[options::limit(limit)], self.timeout)?;
        let (mut count, mut said) = (PassCount::default(), LastLines::default());
        while let Some(record) = log.next_record()? {
            match record {
                Record::Numbered(pass) => count.add(pass),
                other => said.keep(other),
            }
        }
        let ending = job.wait()?;
        let failure = said.account("the compiler failed", ending);
        Ok(Compiled { ending, last_pass: count.last()?, failure, output, variables: Vec::new() })
    }

    pub fn judge(&self, compiled: Compiled) -> Result<Trial> {
        let (ending, last_pass) = (compiled.ending, compiled.last_pass.clone());
        let (verdict, account) = match self.test {
            Some(test) if ending.is_success() => self.run_test(test, compiled)?,
            None if ending.is_success() => (Verdict::Good, "the compiler succeeded".to_owned()),
            // The test would see the output of an earlier run.
            Some(_) if ending != Ending::TimedOut => (Verdict::Skip, compiled.failure),
            _ => (Verdict::Bad, compiled.failure),
        };
        Ok(Trial { verdict, account, last_pass })
    }

    fn run_test(&self, test: &OsStr, compiled: Compiled) -> Result<(Verdict, String)> {
        let stdin = match compiled.output {
            Some(mut file) if self.reads_output => file.rewind().map(|()| file.into())?,
            _ => Stdio::null(),
        };
        let said = temporary_file()?;
        let mut command = Command::new("sh");
        command.arg("-c").arg(test).envs(compiled.variables);
        command.stdin(stdin).stdout(said.try_clone()?).stderr(said.try_clone()?);
        let ending = Job::start(command, self.timeout, false).and_then(Job::wait).context("cannot run the test")?;
        let (verdict, what) = match ending.code() {
            Some(0) => (Verdict::Good, "the test passed"),
            Some(125) => (Verdict::Skip, "the test asked to skip"),
            _ => (Verdict::Bad, "the test failed"),
        };
        Ok((verdict, LastLines::of(said)?.account(what, ending)))
    }
}

/// For what a process writes. A pipe would be held open by any process that it leaves behind.
pub fn temporary_file() -> Result<File> {
    tempfile::tempfile().context("cannot make a temporary file")
}

/// Follows the `BISECT` lines of one command.
#[derive(Default)]
pub struct PassCount {
    pub latest: Option<Pass>,
    pub has_restarted: bool,
}

impl PassCount {
    pub fn add(&mut self, pass: Pass) {
        self.has_restarted |= self.latest.as_ref().is_some_and(|latest| latest.number >= pass.number);
        self.latest = Some(pass);
    }

    /// Fails unless a number stands for one pass.
    pub fn last(self) -> Result<Option<Pass>> {
        ensure!(
            !self.has_restarted,
            "cannot bisect this command: it compiles several source files, or one for several targets, and each \
             numbers its passes anew; compile the others beforehand"
        );
        Ok(self.latest)
    }
}

/// The end of what a process wrote.
#[derive(Default)]
pub struct LastLines(Vec<String>);

impl LastLines {
    pub fn of(mut file: File) -> Result<LastLines> {
        const MOST_BYTES: u64 = 1 << 12;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MOST_BYTES)))?;
        let (mut log, mut lines) = (Log::new(file), LastLines::default());
        while let Ok(Some(record)) = log.next_record() {
            lines.keep(record);
        }
        Ok(lines)
    }

    fn keep(&mut self, record: Record) {
        const MOST_LINES: usize = 40;
        if let Record::Message(line) = record {
            self.0.push(line.replace('\t', " "));
            self.0.drain(..self.0.len().saturating_sub(MOST_LINES));
        }
    }

    /// Each line, after a line break.
    pub fn text(&self) -> String {
        self.0.iter().flat_map(|line| ["\n", line]).collect()
    }

    pub fn account(&self, what: &str, ending: Ending) -> String {
        format!("{what} ({ending}){}", self.text())
    }
}
