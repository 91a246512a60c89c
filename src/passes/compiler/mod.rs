//! Runs the user's compiler with more options for LLVM, and reads what it writes to stderr.

mod driver;
pub mod options;
mod read_ahead;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::log::{Log, Record};
use crate::process::job::{Ending, Job};
pub use driver::Driver;
use read_ahead::ReadAhead;

pub struct Compiler {
    driver: Driver,
    /// The compiler's name and arguments, to look at.
    words: Vec<String>,
    /// What is run. Added arguments go between the two parts.
    command: (Vec<OsString>, Vec<OsString>),
    is_shell_text: bool,
    /// A copy of standard input if the compiler reads it, since it may run many times.
    input: Option<File>,
}

impl Compiler {
    /// A program and its arguments, which no shell ever sees.
    pub fn new(command: &[OsString], driver: Option<Driver>) -> Result<Compiler> {
        let words: Vec<String> = command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let program = words.first().context("the command is empty")?;
        let known = Driver::of(program);
        let driver = driver.or(known).with_context(|| unknown(program))?;
        // To a compiler, all that follows `--` is a file. To a wrapper it may be the compiler.
        let end = words.iter().position(|word| word == "--").filter(|_| known.is_some()).unwrap_or(words.len());
        let input =
            reads_stdin(driver, command).then(copy_of_stdin).transpose().context("cannot read standard input")?;
        let command = (command[..end].to_vec(), command[end..].to_vec());
        Ok(Compiler { driver, words, command, is_shell_text: false, input })
    }

    /// Shell text whose last command is the compiler.
    pub fn in_shell(text: &OsStr, driver: Option<Driver>) -> Result<Compiler> {
        let shown = text.to_string_lossy();
        let Some(words) = shlex::split(&shown) else {
            bail!("`{shown}` is no file, and as a command it lacks a quote")
        };
        let last = words.rsplit(|word| matches!(word.as_str(), "|" | "&&" | "||") || word.ends_with(';'));
        let last = last.into_iter().find(|command| !command.is_empty()).unwrap_or_default();
        let words: Vec<String> = last.iter().skip_while(|word| word.contains('=')).cloned().collect();
        let program = words.first().context("the command is empty")?;
        let driver = Driver::of(program).or(driver);
        let driver = driver.with_context(|| format!("`{shown}` is no file, and {}", unknown(program)))?;
        let text = text.as_bytes().trim_ascii_end();
        let script = [text.strip_suffix(b";").unwrap_or(text), b" \"$@\""].concat();
        let command = ["sh".as_ref(), "-c".as_ref(), OsStr::from_bytes(&script), "sh".as_ref()].map(OsStr::to_owned);
        Ok(Compiler { driver, words, command: (command.to_vec(), Vec::new()), is_shell_text: true, input: None })
    }

    pub fn name(&self) -> &str {
        &self.words[0]
    }

    /// Why it cannot be bisected, as far as its arguments tell.
    pub fn obstacle(&self) -> Option<&'static str> {
        let reads_pipe = self.reads_pipe().then_some("it reads a pipe, which gives its content only once; use a file");
        self.driver.obstacle(&self.words).or(reads_pipe)
    }

    /// Whether an input, such as that of `<(...)`, would be gone after one run.
    fn reads_pipe(&self) -> bool {
        let is_pipe = |word: &OsString| Path::new(word).metadata().is_ok_and(|file| file.file_type().is_fifo());
        operands(&self.command.0).chain(&self.command.1).any(|word| !is_stdin(word) && is_pipe(word))
    }

    fn has_limit(&self) -> bool {
        driver::has_limit(&self.words)
    }

    /// Starts it with `options` for LLVM. What it writes to stdout is dropped.
    pub fn start(&self, options: &[String], timeout: Option<Duration>) -> Result<(Job, Log)> {
        let is_clang = self.driver == Driver::Clang;
        let mut added = self.driver.arguments(options);
        if is_clang && !self.words.iter().any(|word| word == "-cc1") {
            // Each crash would leave a copy of the source behind.
            added.push("-fno-crash-diagnostics".to_owned());
        }
        let words = self.with(&added);
        let mut command = Command::new(words[0]);
        let stdin = match self.input.as_ref() {
            Some(mut input) => input.rewind().and_then(|()| input.try_clone())?.into(),
            None => Stdio::null(),
        };
        command.args(&words[1..]).stdin(stdin).stdout(Stdio::null()).stderr(Stdio::piped());
        // An interrupted clang leaves its objects in `$TMPDIR`, but shell text may name files by it.
        let job = Job::start(command, timeout, is_clang && !self.is_shell_text);
        let mut job = job.with_context(|| format!("cannot run {}", self.name()))?;
        let log = Log::new(ReadAhead::new(job.take_stderr().context("the compiler has no stderr")?));
        Ok((job, log))
    }

    /// Runs it to its end, and shows `visit` each record of its log.
    pub fn run(&self, options: &[String], timeout: Option<Duration>, mut visit: impl FnMut(Record)) -> Result<Ending> {
        let (job, mut log) = self.start(options, timeout)?;
        while let Some(record) = log.next_record()? {
            visit(record);
        }
        Ok(job.wait()?)
    }

    /// The command with `options` for LLVM, quoted for a shell.
    pub fn quoted(&self, options: &[String]) -> Result<String> {
        let added = self.driver.arguments(options);
        let words = self.with(&added).into_iter().map(quoted);
        Ok(words.collect::<Result<Vec<_>>>()?.join(" "))
    }

    fn with<'a>(&'a self, added: &'a [String]) -> Vec<&'a OsStr> {
        let (first, last) = (self.command.0.iter().map(OsString::as_os_str), self.command.1.iter());
        first.chain(added.iter().map(OsStr::new)).chain(last.map(OsString::as_os_str)).collect()
    }
}

fn quoted(word: &OsStr) -> Result<String> {
    match word.to_str().filter(|word| !word.contains(char::is_control)) {
        // In an option, `=` means nothing to a shell.
        Some(word) if word.starts_with('-') && shlex::try_quote(&word.replace('=', "-"))? == word.replace('=', "-") => {
            Ok(word.to_owned())
        }
        Some(word) => Ok(shlex::try_quote(word)?.into_owned()),
        // No terminal can show these bytes, so the shell is to make them.
        None => Ok(format!(
            "\"$(printf '{}')\"",
            String::from_iter(word.as_bytes().iter().map(|byte| format!("\\{byte:03o}")))
        )),
    }
}

fn unknown(program: &str) -> String {
    format!("`{program}` is not opt, clang or rustc; if it wraps one of them, say which with --driver")
}

/// The arguments, less the name of the output.
fn operands(command: &[OsString]) -> impl Iterator<Item = &OsString> {
    command.windows(2).filter(|pair| pair[0] != "-o").map(|pair| &pair[1])
}

fn is_stdin(word: &OsString) -> bool {
    word == "-" || word == "/dev/stdin"
}

fn reads_stdin(driver: Driver, command: &[OsString]) -> bool {
    let is_input = |word: &OsString| {
        let bytes = word.as_bytes();
        Path::new(word).exists() || bytes.starts_with(b"@") || bytes.ends_with(b".ll") || bytes.ends_with(b".bc")
    };
    let has_no_input = driver == Driver::Opt && !operands(command).any(is_input);
    (operands(command).any(is_stdin) || has_no_input) && !io::IsTerminal::is_terminal(&io::stdin())
}

fn copy_of_stdin() -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut io::stdin(), &mut copy)?;
    Ok(copy)
}
