//! `irdiff --launch COMPILER...`: the process that a build runs in place of its compiler.

use std::env;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use super::compare::record::Recorder;
use super::compilation::{Call, Compilation, Kind};
use super::exchange::{Exchange, Passes, Plan, Record, State, Task, VARIABLE};
use super::objects::Slot;
use super::{clang, rustc};
use crate::passes::bisect::trial::{PassCount, temporary_file};
use crate::passes::compiler::driver::is_on;
use crate::passes::compiler::{Surroundings, options};
use crate::passes::log::{self, Log};

/// Returns how the compiler ended. Outside a build of irdiff's, the process simply becomes the compiler.
pub fn launch(command: &[OsString]) -> Result<ExitStatus> {
    let exchange = Exchange::of_this_build();
    let command = if exchange.is_some() { without_sccache(command) } else { command };
    let (program, arguments) = command.split_first().context("--launch needs a compiler's command")?;
    let mut untouched = Command::new(program);
    untouched.args(arguments);
    if let Some(exchange) = exchange {
        let plan = exchange.plan()?;
        let surroundings = without_stand_ins(&plan)?;
        if let Task::Record { bounds, scope } = &plan.task {
            let (exchange, surroundings) = (&exchange, &surroundings);
            return Recorder { exchange, bounds, scope, start: plan.start, surroundings }.run(command);
        }
        let call = if rustc::is_rustc(command) {
            rustc::recognize(command, &surroundings)
        } else {
            clang::recognize(command, &surroundings, &exchange)?
        };
        match call {
            Call::Compilations(all) if !all.is_empty() => return Launcher { exchange, plan }.run_all(all),
            Call::Unseen(part) => exchange.note("unseen", &part)?,
            Call::Compilations(_) | Call::Other => {}
        }
        untouched.env_clear().envs(surroundings.variables);
    }
    Err(untouched.exec()).with_context(|| format!("cannot run {}", program.display()))
}

/// sccache cannot be turned off. It would take `-###` for a compile, and replay that over another file's object.
fn without_sccache(command: &[OsString]) -> &[OsString] {
    match command {
        [cache, compiler, ..]
            if Path::new(cache).ends_with("sccache") && !compiler.as_encoded_bytes().starts_with(b"-") =>
        {
            &command[1..]
        }
        _ => command,
    }
}

/// A wrapper that runs the next compiler on `PATH` must find the real one.
fn without_stand_ins(plan: &Plan) -> Result<Surroundings> {
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| name != VARIABLE).collect();
    if let Some((_, path)) = variables.iter_mut().find(|(name, _)| name == "PATH") {
        *path = env::join_paths(env::split_paths(path).filter(|folder| *folder != plan.stand_ins))?;
    }
    Ok(Surroundings { directory: env::current_dir()?.into(), variables })
}

struct Launcher {
    exchange: Exchange,
    plan: Plan,
}

impl Launcher {
    fn run_all(&self, compilations: Vec<Compilation>) -> Result<ExitStatus> {
        for compilation in compilations {
            let status = self.run(compilation)?;
            if !status.success() {
                return Ok(status);
            }
        }
        Ok(ExitStatus::default())
    }

    fn run(&self, compilation: Compilation) -> Result<ExitStatus> {
        let limit = match &self.plan.task {
            Task::Limit(limits) => limits.get(&compilation.id()).copied(),
            Task::Record { .. } | Task::Watch => None,
        };
        let mut record = Record { compilation, limit, state: State::Started, passes: Passes::default() };
        self.exchange.record(&record)?;
        let compilation = &record.compilation;
        let status = match &self.plan.task {
            Task::Limit(_) if is_optimized(compilation) => self.count_passes(&mut record)?,
            _ => {
                let compiler = compilation.compiler();
                let status = compiler.with_arguments(&[] as &[OsString]).status();
                status.with_context(|| format!("cannot run {}", compiler.name()))?
            }
        };
        record.state = if status.success() { State::Succeeded } else { State::Failed };
        self.exchange.record(&record)?;
        Ok(status)
    }

    fn count_passes(&self, record: &mut Record) -> Result<ExitStatus> {
        let slot = Slot::of(&record.compilation, record.limit, &self.exchange, self.plan.start);
        let mut command = record.compilation.compiler().command(&[options::limit(record.limit)]);
        if let Some(slot) = &slot {
            if let Some(passes) = slot.restore()? {
                record.passes = passes;
                return Ok(ExitStatus::default());
            }
            slot.prepare(&mut command)?;
        }
        // LLVM writes its lines a few bytes at a time, which costs far more through a pipe.
        let mut said = temporary_file()?;
        let status = command.stderr(said.try_clone()?).status().context("cannot run the compiler")?;
        said.rewind()?;
        let (mut log, mut count) = (Log::new(said), PassCount::default());
        while let Some(line) = log.next_record()? {
            match line {
                log::Record::Numbered(pass) => count.add(pass),
                log::Record::Message(message) => io::stderr().write_all(format!("{message}\n").as_bytes())?,
                _ => {}
            }
        }
        record.passes = Passes::new(count);
        if let Some(slot) = slot.filter(|_| status.success()) {
            slot.keep(&record.passes)?;
        }
        Ok(status)
    }
}

/// In a release build too, cargo does not optimize the crates that only build scripts and macros use.
fn is_optimized(compilation: &Compilation) -> bool {
    match compilation.kind {
        Kind::Source { .. } => true,
        Kind::Crate { .. } => {
            is_on(compilation.compiler().words(), "opt-level") || compilation.command.iter().any(|word| word == "-O")
        }
        Kind::Link => compilation.has_lto,
    }
}
