//! Runs the user's compiler with more options for LLVM, and reads what it writes to stderr.

pub mod driver;
pub mod options;
pub mod outline;
mod outputs;
pub mod probe;
mod read_ahead;
pub mod shell;

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::log::{Log, Record};
use crate::load;
use crate::process::guard::Guard;
use crate::process::job::{Ending, Job};
pub use driver::Driver;
use outline::Outline;
use read_ahead::ReadAhead;

pub struct Compiler {
    driver: Driver,
    /// What messages call it.
    name: String,
    /// The compiler's name and arguments, to look at.
    words: Vec<String>,
    /// What is run. Added arguments go between the two parts.
    command: (Vec<OsString>, Vec<OsString>),
    is_shell_text: bool,
    /// A copy of standard input if the compiler reads it, since it may run many times.
    input: Option<File>,
    stages: Stages,
    /// `None` if they are irdiff's own.
    surroundings: Option<Surroundings>,
    guards: OnceCell<Vec<Guard>>,
}

/// Which of clang's runs of LLVM get irdiff's options. Under LTO the linker has a run of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stages {
    Compile,
    Link,
    Both,
}

/// Where a command runs, and all of its environment.
#[derive(Clone, Serialize, Deserialize)]
pub struct Surroundings {
    pub directory: OsString,
    pub variables: Vec<(OsString, OsString)>,
}

impl Compiler {
    /// A program and its arguments, which no shell ever sees.
    pub fn new(command: &[OsString], driver: Option<Driver>) -> Result<Compiler> {
        let program = command.first().context("the command is empty")?.to_string_lossy();
        let driver = driver.or(Driver::of(&program)).with_context(|| unknown(&program))?;
        let mut compiler = Compiler::plain(command, driver);
        if reads_stdin(driver, command) {
            compiler.input = Some(copy_of_stdin().context("cannot read standard input")?);
        }
        Ok(compiler)
    }

    /// Shell text whose last command is the compiler.
    pub fn in_shell(text: &OsStr, driver: Option<Driver>) -> Result<Compiler> {
        let words = shell::last_command(text)?;
        let program = words.first().context("the command is empty")?;
        let driver = Driver::of(program).or(driver);
        let driver = driver.with_context(|| format!("`{}` is no file, and {}", text.display(), unknown(program)))?;
        look_for_llvm_beside(&words);
        let text = text.as_bytes().trim_ascii_end();
        let script = [text.strip_suffix(b";").unwrap_or(text), b" \"$@\""].concat();
        let command = ["sh".as_ref(), "-c".as_ref(), OsStr::from_bytes(&script), "sh".as_ref()].map(OsStr::to_owned);
        Ok(Compiler { name: program.clone(), words, is_shell_text: true, ..Compiler::plain(&command, driver) })
    }

    /// A command that a build ran.
    pub fn of_build(command: &[OsString], driver: Driver, stages: Stages, surroundings: Surroundings) -> Compiler {
        Compiler { stages, surroundings: Some(surroundings), ..Compiler::plain(command, driver) }
    }

    fn plain(command: &[OsString], driver: Driver) -> Compiler {
        let words: Vec<String> = command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        // To a compiler, all that follows `--` is a file. To a wrapper it may be the compiler.
        let is_wrapped = words.first().is_none_or(|program| Driver::of(program).is_none());
        let end = words.iter().position(|word| word == "--").filter(|_| !is_wrapped).unwrap_or(words.len());
        let command = (command[..end].to_vec(), command[end..].to_vec());
        let name = words.first().cloned().unwrap_or_default();
        look_for_llvm_beside(&words);
        Compiler {
            driver,
            name,
            words,
            command,
            stages: Stages::Compile,
            is_shell_text: false,
            input: None,
            surroundings: None,
            guards: OnceCell::new(),
        }
    }

    pub fn driver(&self) -> Driver {
        self.driver
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether it is a rustc that leaves some of its passes to the linker.
    pub fn defers_to_link(&self) -> bool {
        self.driver == Driver::Rustc && driver::is_on(&self.words, "linker-plugin-lto")
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn called(self, name: String) -> Compiler {
        Compiler { name, ..self }
    }

    /// Asks clang for names such as `%for.body`, unless its arguments say otherwise.
    pub fn keep_value_names(&mut self) {
        let has_a_say = self.words.iter().any(|word| word == "-cc1" || word.ends_with("discard-value-names"));
        if self.driver == Driver::Clang && !has_a_say {
            self.command.0.push("-fno-discard-value-names".into());
        }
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

    /// Has the files that it writes put back as they are now, once it is dropped. It is to run with passes turned off.
    pub fn guard_outputs(&self) -> Result<()> {
        let guard =
            |file: PathBuf| Guard::new(&file).with_context(|| format!("cannot keep a copy of {}", file.display()));
        let guards = outputs::of(self).into_iter().map(guard).collect::<Result<_>>()?;
        _ = self.guards.set(guards);
        Ok(())
    }

    /// Whether it optimizes just one module, and cleans up after itself if it is ended. rustc does not.
    fn may_stop_after_first_module(&self) -> bool {
        match self.driver {
            Driver::Opt | Driver::Llc => true,
            Driver::Clang => self.outline_unless_wrapped().is_some_and(|outline| !outline.runs_llvm_again()),
            Driver::Rustc => false,
        }
    }

    fn has_limit(&self) -> bool {
        driver::has_limit(&self.words)
    }

    /// What it would do. `None` if it is neither clang nor gcc.
    pub fn outline(&self) -> Option<Outline> {
        let printed = self.with_arguments(&["-###".to_owned()]).stdin(Stdio::null()).output().ok()?;
        Outline::parse(&printed.stderr).filter(|_| printed.status.success())
    }

    /// A cache such as sccache would take the question for a compile.
    fn outline_unless_wrapped(&self) -> Option<Outline> {
        Driver::of(self.words.first()?).and_then(|_| self.outline())
    }

    /// Makes LLVM's options reach the linker too, if this is a clang that links with LTO.
    pub fn through_link(mut self) -> Compiler {
        let may_use_lto = self.words.iter().any(|word| word.starts_with("-flto") || word.contains("lld"));
        if self.driver == Driver::Clang
            && may_use_lto
            && self.outline().is_some_and(|outline| outline.links_with_llvm())
        {
            self.stages = Stages::Both;
        }
        self
    }

    /// The process to run, with `options` for LLVM.
    pub fn command(&self, options: &[String]) -> Command {
        let mut added = self.arguments(options);
        if self.driver == Driver::Clang && !self.words.iter().any(|word| word == "-cc1") {
            // Each crash would leave a copy of the source behind.
            added.push("-fno-crash-diagnostics".to_owned());
        }
        if self.stages == Stages::Both {
            // With nothing to compile, `-mllvm` is unused.
            added.push("-Qunused-arguments".to_owned());
        }
        let mut command = self.with_arguments(&added);
        if self.is_thin_rustc() {
            command.env("RUSTC_BOOTSTRAP", "1");
        }
        command
    }

    /// The process to run, with more of the compiler's own arguments.
    pub fn with_arguments(&self, added: &[impl AsRef<OsStr>]) -> Command {
        let (first, last) = &self.command;
        let mut command = Command::new(&first[0]);
        command.args(&first[1..]).args(added).args(last);
        if let Some(Surroundings { directory, variables }) = &self.surroundings {
            command.current_dir(directory).env_clear().envs(variables.iter().cloned());
        }
        command
    }

    /// Starts it with `options` for LLVM. What it writes to stdout is dropped.
    pub fn start(&self, options: &[String], timeout: Option<Duration>) -> Result<(Job, Log)> {
        self.start_into(Stdio::null(), options, timeout)
    }

    pub fn start_into(&self, stdout: Stdio, options: &[String], timeout: Option<Duration>) -> Result<(Job, Log)> {
        let mut command = self.command(options);
        let stdin = match self.input.as_ref() {
            Some(mut input) => input.rewind().and_then(|()| input.try_clone())?.into(),
            None => Stdio::null(),
        };
        command.stdin(stdin).stdout(stdout).stderr(Stdio::piped());
        // An interrupted clang leaves its objects in `$TMPDIR`, but shell text may name files by it.
        let job = Job::start(command, timeout, self.driver == Driver::Clang && !self.is_shell_text);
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
        let command = self.with_arguments(&self.arguments(options));
        let line = shell::line([command.get_program()].into_iter().chain(command.get_args()))?;
        Ok(if self.is_thin_rustc() { format!("RUSTC_BOOTSTRAP=1 {line}") } else { line })
    }

    /// The arguments that hand `options` to LLVM.
    pub fn arguments(&self, options: &[String]) -> Vec<String> {
        let mut arguments = Vec::new();
        if self.stages != Stages::Link {
            arguments.extend(self.driver.arguments(options));
        }
        if self.stages != Stages::Compile {
            arguments.extend(driver::linker_arguments(&self.words, options));
        }
        if self.is_thin_rustc() {
            arguments.push("-Zno-parallel-backend".to_owned());
        }
        arguments
    }

    /// ThinLTO optimizes several modules at once, and only an unstable option of rustc stops that.
    fn is_thin_rustc(&self) -> bool {
        self.driver == Driver::Rustc && driver::settings(&self.words, "lto").last() == Some(&"thin")
    }
}

/// What a compiler writes is best read by its own LLVM. In a command it may come after a wrapper.
pub fn look_for_llvm_beside(command: &[String]) {
    let compiler = command.iter().find(|word| Driver::of(word).is_some());
    if let Some(compiler) = compiler.and_then(shell::find_program) {
        load::look_beside(&compiler);
    }
}

fn unknown(program: &str) -> String {
    format!("`{program}` is not opt, llc, clang or rustc; if it wraps one of them, say which with --driver")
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
    let has_no_input = matches!(driver, Driver::Opt | Driver::Llc) && !operands(command).any(is_input);
    (operands(command).any(is_stdin) || has_no_input) && !io::IsTerminal::is_terminal(&io::stdin())
}

fn copy_of_stdin() -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut io::stdin(), &mut copy)?;
    Ok(copy)
}
