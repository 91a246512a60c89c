//! Hands files to LLVM in another process, because LLVM can crash or exit on damaged input.
//!
//! A request and its reply are a line of JSON each. The worker's standard error shares the pipe of its
//! replies, so what it says belongs to the request at hand, and no second pipe can fill up.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::diff::{Diff, InTransit};
use crate::engine::compare;
use crate::engine::{DifferenceEngine, EngineLayout};
use crate::ir::Module;
use crate::load::{self, Source, is_stdin};
use crate::pair::Pair;
use crate::review::files::shown;

/// The hidden command that makes this executable call [`serve`].
pub const COMMAND: &str = "internal-worker";

/// Starts a line that is a reply.
const REPLY: &[u8] = b"\0reply ";

#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    /// Unlike a path, this serializes even if it is not UTF-8.
    path: OsString,
    /// What messages call it.
    name: String,
}

impl Input {
    pub fn new(path: &Path) -> Input {
        Input::named(path, shown(path))
    }

    pub fn named(path: &Path, name: String) -> Input {
        let path = if is_stdin(path) { Path::new("./-") } else { path };
        Input { path: path.into(), name }
    }

    fn read(self) -> Result<Source> {
        let mut source = Source::read(self.path.as_ref())?;
        source.name = self.name;
        Ok(source)
    }
}

#[derive(Serialize, Deserialize)]
enum Request {
    Compare(Pair<Option<Input>>),
    Print(Input),
}

/// All that a worker needs to compare as the user asked. It is the first line that the worker reads.
#[derive(Serialize, Deserialize)]
pub struct Options {
    #[serde(with = "EngineLayout")]
    pub engine: DifferenceEngine,
    pub allows_incomplete_ir: bool,
}

/// The worker's end: answers requests until there are no more.
pub fn serve() -> Result<()> {
    let mut lines = io::stdin().lines();
    let Options { engine, allows_incomplete_ir } = serde_json::from_str(&lines.next().context("no options came")??)?;
    if allows_incomplete_ir {
        load::allow_incomplete_ir();
    }
    for line in lines {
        match serde_json::from_str(&line?)? {
            Request::Compare(inputs) => {
                let sources = inputs.map(|input| input.map_or_else(|| Source::new("", b""), Input::read)).transpose();
                reply(sources.and_then(|sources| compare(&engine, sources.as_ref())).map(InTransit))?;
            }
            Request::Print(input) => reply(input.read().and_then(|source| load::print(&source)))?,
        }
    }
    Ok(())
}

fn reply(answer: Result<impl Serialize>) -> Result<()> {
    let json = serde_json::to_vec(&answer.map_err(|error| format!("{error:#}")))?;
    Ok(io::stdout().write_all(&[b"\n", REPLY, &json, b"\n"].concat())?)
}

/// A process that is started when it is first needed, and again after it has died.
pub struct Worker<'a> {
    options: &'a Options,
    threads: usize,
    process: Option<Process>,
}

struct Process {
    child: Child,
    output: BufReader<PipeReader>,
}

impl<'a> Worker<'a> {
    pub fn new(options: &'a Options, threads: usize) -> Self {
        Worker { options, threads, process: None }
    }

    /// A side without an input is an empty module.
    pub fn compare(&mut self, inputs: Pair<Option<Input>>) -> Result<Diff> {
        let (InTransit(mut diff), said) = self.ask(&Request::Compare(inputs))?;
        diff.warnings.extend(said);
        Ok(diff)
    }

    pub fn load(&mut self, input: &Input) -> Result<Module> {
        let (printed, said) = self.ask(&Request::Print(input.clone()))?;
        let mut module = load::read(&input.name, printed)?;
        module.warnings.extend(said);
        Ok(module)
    }

    /// Damaged input can corrupt LLVM's memory and take effect later. So a process is kept only while
    /// all goes well, and a request is blamed for a death only if it was the process's first.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<(T, Vec<String>)> {
        let is_first = self.process.is_none();
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.start().context("cannot start a process for LLVM")?,
        };
        match process.ask(request)? {
            (Some(Ok(answer)), said) => {
                self.process = Some(process);
                Ok((answer, said))
            }
            (Some(Err(cause)), _) => bail!(cause),
            (None, _) if !is_first => self.ask(request),
            (None, said) => bail!(cause_of_death(request, process.child.wait()?, said)),
        }
    }

    fn start(&self) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND).env("RAYON_NUM_THREADS", self.threads.to_string());
        let child = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let mut process = Process { child, output: BufReader::new(reader) };
        process.send(self.options)?;
        Ok(process)
    }
}

/// What the process said, after a line that names the files if it does not.
fn cause_of_death(request: &Request, status: ExitStatus, mut said: Vec<String>) -> String {
    let names: Vec<&str> = match request {
        Request::Compare(inputs) => inputs.left.iter().chain(&inputs.right).map(|input| input.name.as_str()).collect(),
        Request::Print(input) => vec![&input.name],
    };
    if !said.first().is_some_and(|first| names.iter().any(|name| first.starts_with(name))) {
        said.insert(0, format!("the process that read {} ended ({status})", names.join(" and ")));
    }
    said.join("\n")
}

type Reply<T> = Result<T, String>;

impl Process {
    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        if let Some(stdin) = &mut self.child.stdin {
            // If it has died already, its output says why.
            _ = stdin.write_all(line.as_bytes());
        }
        Ok(())
    }

    /// The reply, unless the process died first, and the lines that it wrote before.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<(Option<Reply<T>>, Vec<String>)> {
        self.send(request)?;
        let mut said = Vec::new();
        for line in (&mut self.output).split(b'\n') {
            let line = line?;
            if let Some(reply) = line.strip_prefix(REPLY) {
                return Ok((Some(serde_json::from_slice(reply).context("a worker's reply was cut short")?), said));
            }
            let line = String::from_utf8_lossy(line.strip_prefix(b"irdiff: ").unwrap_or(&line));
            said.extend((!line.is_empty()).then(|| line.into_owned()));
        }
        Ok((None, said))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
