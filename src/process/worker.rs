//! Hands modules to LLVM in another process, because LLVM can crash or exit on damaged input.
//!
//! A request is a line of JSON followed by the bytes of its inputs, so a worker opens no file. A reply is a
//! line of JSON too. The worker's standard error shares the pipe of its replies, so what it says belongs to
//! the request at hand, and no second pipe can fill up.

use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::os::unix::process::parent_id;
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::diff::{Diff, InTransit};
use crate::engine::{DifferenceEngine, EngineLayout};
use crate::ir::Module;
use crate::load::{self, Source};
use crate::pair::Pair;
use crate::sources::compare;

/// The hidden command that makes this executable call [`serve`].
pub const COMMAND: &str = "internal-worker";

/// Starts a line that is a reply.
const REPLY: &[u8] = b"\0reply ";

/// What holds for the whole life of a worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    pub allows_incomplete_ir: bool,
}

/// The first line that a worker reads.
#[derive(Serialize, Deserialize)]
struct Greeting {
    parent: u32,
    options: Options,
    hints: load::Hints,
}

#[derive(Serialize, Deserialize)]
enum Request {
    Compare(Box<Comparison>),
    Print(Header),
}

#[derive(Serialize, Deserialize)]
struct Comparison {
    #[serde(with = "EngineLayout")]
    engine: DifferenceEngine,
    headers: Pair<Header>,
}

/// Announces the bytes of an input.
#[derive(Serialize, Deserialize)]
struct Header {
    name: String,
    length: usize,
}

impl Header {
    fn of(source: &Source) -> Header {
        Header { name: source.name.clone(), length: source.content().len() }
    }

    fn read(self, input: &mut impl Read) -> Result<Source> {
        let mut content = vec![0; self.length];
        input.read_exact(&mut content)?;
        Source::new(&self.name, &content)
    }
}

/// The worker's end: answers requests until there are no more.
pub fn serve() -> Result<()> {
    let mut input = io::stdin().lock();
    let Greeting { parent, options, hints } = receive(&mut input)?.context("no options came")?;
    end_with(parent);
    hints.adopt();
    if options.allows_incomplete_ir {
        load::allow_incomplete_ir();
    }
    while let Some(request) = receive(&mut input)? {
        match request {
            Request::Compare(comparison) => {
                let Comparison { engine, headers } = *comparison;
                let sources = headers.map(|header| header.read(&mut input)).transpose()?;
                reply(compare(&engine, sources.as_ref()).map(InTransit))?;
            }
            Request::Print(header) => reply(load::print(&header.read(&mut input)?))?,
        }
    }
    Ok(())
}

/// An idle worker sees its input end. A busy one would go on, perhaps for ever, after its parent was killed.
fn end_with(parent: u32) {
    let watch = move || {
        while parent_id() == parent {
            thread::sleep(Duration::from_millis(50));
        }
        // `exit` would run LLVM's destructors while another thread is within LLVM.
        _ = nix::sys::signal::raise(nix::sys::signal::Signal::SIGKILL);
    };
    // With no thread to spare, the worker still ends after the request at hand.
    _ = thread::Builder::new().stack_size(128 << 10).spawn(watch);
}

fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> Result<Option<T>> {
    input.lines().next().map(|line| Ok(serde_json::from_str(&line?)?)).transpose()
}

fn reply(answer: Result<impl Serialize>) -> Result<()> {
    let json = serde_json::to_vec(&(answer.map_err(|error| format!("{error:#}")), load::other_llvm()))?;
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

    pub fn compare(&mut self, engine: &DifferenceEngine, sources: Pair<&Source>) -> Result<Diff> {
        let request =
            Request::Compare(Box::new(Comparison { engine: engine.clone(), headers: sources.map(Header::of) }));
        let (InTransit(mut diff), said) = self.ask(&request, &[sources.left, sources.right])?;
        diff.warnings.extend(said);
        Ok(diff)
    }

    pub fn load(&mut self, source: &Source) -> Result<Module> {
        let (printout, said) = self.ask(&Request::Print(Header::of(source)), &[source])?;
        let mut module = load::read(source, printout)?;
        module.warnings.extend(said);
        Ok(module)
    }

    /// Damaged input can corrupt LLVM's memory and take effect later. So a process is kept only while
    /// all goes well, and a request is blamed for a death only if it was the process's first.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request, sources: &[&Source]) -> Result<(T, Vec<String>)> {
        let is_first = self.process.is_none();
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.start().context("cannot start a process for LLVM")?,
        };
        process.send(request, sources)?;
        match process.listen()? {
            (Some(Ok(answer)), said) => {
                self.process = Some(process);
                Ok((answer, said))
            }
            (Some(Err(cause)), _) => bail!(cause),
            (None, _) if !is_first => self.ask(request, sources),
            (None, said) => bail!(cause_of_death(sources, process.child.wait()?, said)),
        }
    }

    fn start(&self) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND).env("RAYON_NUM_THREADS", self.threads.to_string());
        let child = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let mut process = Process { child, output: BufReader::new(reader) };
        let greeting = Greeting { parent: process::id(), options: self.options.clone(), hints: load::Hints::current() };
        process.send(&greeting, &[])?;
        Ok(process)
    }
}

/// What the process said, after a line that names the files if it does not.
fn cause_of_death(sources: &[&Source], status: ExitStatus, mut said: Vec<String>) -> String {
    let names: Vec<&str> = sources.iter().map(|source| source.name.as_str()).filter(|name| !name.is_empty()).collect();
    if !said.first().is_some_and(|first| names.iter().any(|name| first.starts_with(name))) {
        said.insert(0, format!("the process that read {} ended ({status})", names.join(" and ")));
    }
    said.join("\n")
}

type Reply<T> = Result<T, String>;

impl Process {
    fn send(&mut self, message: &impl Serialize, sources: &[&Source]) -> io::Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        if let Some(stdin) = &mut self.child.stdin {
            let mut pieces = [line.as_bytes()].into_iter().chain(sources.iter().map(|source| source.content()));
            // If it has died already, its output says why.
            _ = pieces.try_for_each(|piece| stdin.write_all(piece));
        }
        Ok(())
    }

    /// The reply, unless the process died first, and the lines that it wrote before.
    fn listen<T: DeserializeOwned>(&mut self) -> Result<(Option<Reply<T>>, Vec<String>)> {
        let mut said = Vec::new();
        for line in (&mut self.output).split(b'\n') {
            let line = line?;
            if let Some(reply) = line.strip_prefix(REPLY) {
                let (reply, other_llvm): (_, Option<String>) =
                    serde_json::from_slice(reply).context("a worker's reply was cut short")?;
                other_llvm.into_iter().for_each(load::note_other_llvm);
                return Ok((Some(reply), said));
            }
            let line = line.strip_prefix(b"irdiff: ").unwrap_or(&line);
            if !line.is_empty() {
                said.push(String::from_utf8_lossy(line).into_owned());
            }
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
