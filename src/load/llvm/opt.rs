//! The user's `opt`, run with no passes. Those who build LLVM themselves mostly have no shared library.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::options;
use super::printed::{Complaint, INPUT_NAME, Printed, Route};
use crate::load::Source;
use crate::load::limits::{self, Budget};
use crate::load::words::into_ascii;
use crate::syntax::{LineKind, classify};

/// A debug build of LLVM is slow to start and to run, so `opt` gets this many times the time of a library.
const PATIENCE: u32 = 3;

pub struct Opt {
    path: PathBuf,
}

struct Output {
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: String,
}

impl Opt {
    /// With its version.
    pub fn start(path: &Path) -> Result<(Opt, [u32; 3])> {
        let opt = Opt { path: path.to_owned() };
        let said = into_ascii(opt.run(&["--version"], b"", &Budget::for_bytes(0))?.stdout);
        let version = version_in(&said).context("it is no opt: its --version names no version of LLVM")?;
        Ok((opt, version))
    }

    pub fn parse_and_print(&self, source: &Source, route: Route) -> Result<Result<Printed, Complaint>> {
        self.read(source, route)
            .with_context(|| format!("{}: cannot read it with {}", source.name, self.path.display()))
    }

    fn read(&self, source: &Source, route: Route) -> Result<Result<Printed, Complaint>> {
        let budget = source.budget();
        let convert = |content: &[u8], form: &str| {
            let arguments = [&options::for_llvm()[..], &["-disable-verify", form, INPUT_NAME, "-o", "-"]].concat();
            self.run(&arguments, content, &budget)
        };
        if route == Route::ThroughBitcode {
            let bitcode = convert(source.content(), "-f")?;
            // The reader refuses some invalid IR that the parser takes.
            if bitcode.status.success()
                && let Ok(printed) = printed(convert(&bitcode.stdout, "-S")?)?
            {
                return Ok(Ok(printed));
            }
        }
        printed(convert(source.content(), "-S")?)
    }

    /// Files stand in for pipes, so that nothing can block but the wait for its end.
    fn run(&self, arguments: &[&str], input: &[u8], budget: &Budget) -> Result<Output> {
        let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind()).context("cannot write a temporary file")?;
        let mut command = Command::new(&self.path);
        command.args(arguments).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        // After a crash, looking up the names for a stack dump can take minutes.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").process_group(0);
        let stack_bytes = budget.stack_bytes as u64;
        // SAFETY: between fork and exec, it only makes system calls.
        unsafe { command.pre_exec(move || confine(stack_bytes)) };
        let mut child = command.spawn().context("it does not run")?;
        let status = wait(&mut child, budget).inspect_err(|_| {
            // A script around `opt` has children of its own.
            _ = killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL);
            _ = child.wait();
        })?;
        ensure!(status.code().is_some(), "it crashed ({status})");
        let stderr = String::from_utf8_lossy(&content_of(stderr)?).into_owned();
        Ok(Output { status, stdout: content_of(stdout)?, stderr })
    }
}

/// From a line such as `Debian LLVM version 22.1.8` or `LLVM version 24.0.0git`.
fn version_in(said: &str) -> Option<[u32; 3]> {
    let (_, version) = said.split_once("LLVM version ")?;
    let mut numbers = version.split(|letter: char| !letter.is_ascii_digit()).map(|digits| digits.parse().ok());
    Some([numbers.next()??, numbers.next().flatten().unwrap_or(0), numbers.next().flatten().unwrap_or(0)])
}

fn printed(Output { status, stdout, stderr }: Output) -> Result<Result<Printed, Complaint>> {
    if !status.success() {
        let is_about_input = status.code() == Some(1) && stderr.contains(&format!("{INPUT_NAME}:"));
        ensure!(is_about_input, "it failed ({status}): {}", stderr.lines().next().unwrap_or("it does not say why"));
        return Ok(Err(Complaint::new(&stderr)));
    }
    let text = into_ascii(stdout);
    // Two empty answers must not pass for two equal modules.
    let is_ir = |line: &str| line.starts_with("; ModuleID") || classify(line, 0).0 == LineKind::Define;
    ensure!(text.lines().any(is_ir), "it printed no module");
    // Its warnings in capitals are about targets that it was built without.
    let warnings = stderr.lines().filter_map(|line| Some(line.split_once("warning: ")?.1.to_owned())).collect();
    Ok(Ok(Printed { warnings, ..Printed::new(text, None) }))
}

/// Gives the child the stack that a library would have, and makes it end with irdiff.
fn confine(stack_bytes: u64) -> io::Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_STACK)?;
    _ = setrlimit(Resource::RLIMIT_STACK, stack_bytes.max(soft).min(hard), hard);
    _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    Ok(())
}

fn wait(child: &mut Child, budget: &Budget) -> Result<ExitStatus> {
    // The pauses are added up, so that the time in which irdiff was stopped does not count.
    let (limit, mut waited) = (PATIENCE * budget.processor_time, Duration::ZERO);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if waited > limit {
            bail!("it has not ended after {} s", limit.as_secs());
        }
        ensure!(resident_bytes(child).unwrap_or(0) <= budget.memory_bytes, "it takes far too much memory");
        let (pause, start) = ((waited / 20).clamp(Duration::from_millis(1), Duration::from_millis(50)), Instant::now());
        std::thread::sleep(pause);
        waited += start.elapsed().min(2 * pause);
    }
}

/// Only Linux tells.
fn resident_bytes(child: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

fn content_of(mut file: File) -> Result<Vec<u8>> {
    ensure!(file.metadata()?.len() <= limits::MOST_PRINTED_BYTES, "it printed more than 4 GiB");
    let mut content = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut content))?;
    Ok(content)
}
