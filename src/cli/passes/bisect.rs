//! `irdiff bisect`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::{Common, narrate, saving};
use crate::builds::bisect::{BuildBisection, Location};
use crate::cli::Status;
use crate::cli::format::Format;
use crate::cli::output::{self, Output};
use crate::cli::progress;
use crate::diff::{Cause, Conclusion, Entry, Outcome, Section, Subject};
use crate::engine::DifferenceEngine;
use crate::pair::Pair;
use crate::passes::bisect::cause::Inquiry;
use crate::passes::bisect::conclusion;
use crate::passes::bisect::trial::Judge;
use crate::passes::bisect::{Bisection, Culprit};
use crate::passes::compiler::{Compiler, Driver, options};
use crate::passes::history::{compare_machine_code, compare_modules};
use crate::passes::reproducer::Reproducer;
use crate::render::passes::{write_cause, write_reproduction};
use crate::render::terminal::{Role, printable};
use crate::rules::Rules;

const EXAMPLES: &str = "\
Examples:
  irdiff bisect --prove --test ./prog -- clang -O2 prog.c -o prog
  irdiff bisect --test 'make check' -- make -B CC=clang
  irdiff bisect --test target/release/prog -- cargo build --release
  irdiff bisect --save report --reduce -- opt -O2 -disable-output crashes.ll

A build that names its compiler by an absolute path must run `irdiff --launch COMPILER` instead.

Exit status: 0 it found the pass, 2 it did not.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// opt, llc, clang or rustc with its arguments, or a whole build; irdiff adds the limit
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    /// Run after each compile: 0 is good, 125 is skip, all else is bad [default: a compile that fails is bad]
    #[arg(long, value_name = "SHELL COMMAND")]
    test: Option<OsString>,
    /// Give the test the compiler's stdout as its stdin
    #[arg(long, requires = "test")]
    test_output: bool,
    /// Count a compile or a test that takes longer as bad
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Keep the IR before and after the pass here, and a small module with the opt command that changes it alike
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Shrink that module with llvm-reduce, while the pass still crashes or --prove still finds a witness
    #[arg(long, requires = "save")]
    reduce: bool,
    #[command(flatten)]
    common: Common,
}

struct Found {
    culprit: Culprit,
    /// The one that ran the pass.
    compiler: Compiler,
    /// If the command is a build.
    location: Option<Location>,
}

fn seconds(text: &str) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.strip_suffix('s').unwrap_or(text).parse()?)?;
    ensure!(!duration.is_zero(), "it must be more than 0");
    Ok(duration)
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let Arguments { common: Common { comparison, format, .. }, save, .. } = arguments;
    save.as_deref().map(saving::check_vacant).transpose()?;
    let engine = comparison.engine(Rules::strict(), format.needs());
    let start = SystemTime::now();
    let found = arguments.find()?;
    let (culprit, here) = (&found.culprit, std::env::current_dir()?);

    let title = format!("first bad pass: {}", culprit.pass.title());
    let mut outcome = outcome(culprit, &engine);
    let conclusion = match &outcome {
        // A pass that crashed needs no verdict.
        Outcome::Trouble(_) => None,
        outcome => engine.prover.as_ref().map(|_| conclude(culprit, outcome, &engine)),
    };
    if let Outcome::Compared(diff) = &outcome {
        diff.warnings().iter().for_each(|warning| output::warn(warning));
    }
    narrate(format, output, |out| {
        out.write_line(Role::Heading, &title)?;
        if let Some(location) = &found.location {
            out.write_line(Role::Heading, &format!("in {}", location.compilation.title(&here)))?;
        }
        remark(&outcome, &engine).map_or(Ok(()), |remark| out.write_line(Role::Note, remark))
    })?;
    // In text, the first line is heading enough.
    let subject = match format.format {
        Format::Text => Subject::Inputs(saving::names(culprit).map(str::to_owned)),
        _ => Subject::Pass(culprit.pass.clone()),
    };
    let proved = if format.format == Format::Text && !format.unproved { take_proofs(&mut outcome) } else { Vec::new() };
    let mut printer = format.printer(output, title);
    printer.print(Entry { subject, outcome })?;
    printer.finish()?;

    let (heading, commands) = found.reproduction(&here)?;
    narrate(format, output, |out| {
        write_reproduction(out, &heading, &commands)?;
        let held = found.location.as_ref().and_then(|location| location.describe_held(&here));
        held.map_or(Ok(()), |held| out.write_line(Role::Note, &held))
    })?;
    if let (Some(conclusion), Some(prover)) = (&conclusion, &engine.prover) {
        let cause = arguments.cause(&found, start, prover.effort);
        narrate(format, output, |out| write_cause(out, &cause, conclusion, &proved))?;
    }
    if let Some(directory) = save {
        saving::save_modules(culprit, directory)?;
        if !culprit.is_in_code_generation() {
            arguments.save_reproducer(&found, conclusion.as_ref(), directory, output)?;
        }
    }
    Ok(Status::Same)
}

impl Arguments {
    fn judge(&self) -> Judge<'_> {
        Judge { test: self.test.as_deref(), reads_output: self.test_output, timeout: self.timeout }
    }

    fn cause(&self, Found { culprit, compiler, location }: &Found, start: SystemTime, effort: u32) -> Cause {
        let _progress = progress::spinner().with_message("running the program");
        let others: Vec<Compiler> = location.iter().flat_map(|it| &it.other_sources).map(|it| it.compiler()).collect();
        Inquiry { judge: &self.judge(), culprit, compiler, others: &others, start, effort }.cause()
    }

    fn find(&self) -> Result<Found> {
        let (progress, judge) = (progress::spinner(), self.judge());
        let on_trial = &|trial: String| progress.set_message(format!("trying {}", printable(&trial)));
        let bisection = Bisection { judge, on_trial };
        if let Some(compiler) = self.single_compiler()? {
            return Ok(Found { culprit: bisection.of_command(&compiler)?, compiler, location: None });
        }
        let tell = |message: &str| progress.suspend(|| output::warn(message));
        let (culprit, location) = BuildBisection::new(&bisection, &self.command)?.find(tell)?;
        Ok(Found { culprit, compiler: location.compilation.compiler(), location: Some(location) })
    }

    /// `None` for a build: anything but a compiler that numbers all its passes in one sequence.
    fn single_compiler(&self) -> Result<Option<Compiler>> {
        let driver = self.common.driver;
        if driver.is_none() && self.command[0].to_str().and_then(Driver::of).is_none() {
            return Ok(None);
        }
        let compiler = Compiler::new(&self.command, driver)?;
        let outline = if driver.is_none() && compiler.driver() == Driver::Clang { compiler.outline() } else { None };
        Ok(if outline.is_some_and(|outline| outline.runs_llvm_again()) { None } else { Some(compiler) })
    }

    /// The pass has been found whether or not this succeeds, so a failure is only a warning.
    fn save_reproducer(
        &self,
        found: &Found,
        conclusion: Option<&Conclusion>,
        directory: &Path,
        output: &Output,
    ) -> Result<()> {
        let progress = progress::spinner().with_message("looking for a small module");
        let mut reproducer = match Reproducer::find(&found.compiler, &found.culprit, self.timeout) {
            Ok(reproducer) => reproducer,
            Err(error) => {
                progress.suspend(|| output::warn(&format!("there is no reproducer for opt: {error:#}")));
                return Ok(());
            }
        };
        if self.reduce {
            progress.set_message("running llvm-reduce");
            if let Err(error) = self.reduce(&mut reproducer, conclusion) {
                progress.suspend(|| output::warn(&format!("the module was not reduced: {error:#}")));
            }
        }
        drop(progress);
        let line = saving::save_reproducer(&reproducer, directory)?;
        narrate(&self.common.format, output, |out| {
            out.end_line()?;
            out.write_line(Role::Heading, "with opt alone:")?;
            out.write_line(Role::Plain, &format!("  {line}"))
        })?;
        Ok(())
    }

    fn reduce(&self, reproducer: &mut Reproducer, conclusion: Option<&Conclusion>) -> Result<()> {
        if reproducer.is_crash() {
            return reproducer.reduce_crash();
        }
        let prover =
            self.common.comparison.proving.0.as_ref().context("the pass does not crash, so that takes --prove")?;
        let verdict = conclusion.and_then(Conclusion::witnessed).context("the verdict has no witness to keep")?;
        reproducer.reduce_witness(prover, verdict)
    }
}

fn conclude(culprit: &Culprit, outcome: &Outcome, engine: &DifferenceEngine) -> Conclusion {
    match (outcome, culprit.modules.as_ref().map(Option::as_ref).both()) {
        (Outcome::Compared(diff), Some(modules)) => conclusion::draw(&culprit.pass, diff, engine, modules),
        _ => Conclusion::Unknown,
    }
}

/// Returns the functions that have a verdict. A report would fold a proved one to a line, but here its diff is the answer.
fn take_proofs(outcome: &mut Outcome) -> Vec<Section> {
    let Outcome::Compared(diff) = outcome else { return Vec::new() };
    let judged = diff.sections.iter().filter(|section| section.proof.is_some()).cloned().collect();
    for section in &mut diff.sections {
        section.proof = None;
    }
    judged
}

impl Found {
    /// A heading, and the commands for the last good limit and the first bad one.
    fn reproduction(&self, here: &Path) -> Result<(String, Pair<String>)> {
        let limits = Pair::new(self.culprit.last_good, self.culprit.last_good + 1);
        if let Some(location) = &self.location {
            return location.reproduction(limits, here);
        }
        let commands = limits.map(|limit| self.compiler.quoted(&[options::limit(Some(limit))])).transpose()?;
        Ok(("to reproduce:".to_owned(), commands))
    }
}

/// Why there is no diff, or not the usual one.
fn remark<'o>(outcome: &'o Outcome, engine: &DifferenceEngine) -> Option<&'o str> {
    match outcome {
        Outcome::Trouble(reason) => Some(reason),
        Outcome::Compared(diff) if diff.is_same() && !engine.selection.is_empty() => {
            Some("The pass changed none of the functions that --function chooses.")
        }
        Outcome::Compared(diff) if diff.is_same() => {
            Some("The pass changed nothing that the rules count as a difference.")
        }
        Outcome::ComparedAsText(_) => Some("This is a text diff, since the IR does not parse."),
        _ => None,
    }
}

fn outcome(culprit: &Culprit, engine: &DifferenceEngine) -> Outcome {
    let reason = match (&culprit.modules.left, &culprit.modules.right) {
        (Some(before), Some(after)) if culprit.is_on_machine_code() => {
            return compare_machine_code(engine, Pair::new(&before.text, &after.text));
        }
        (Some(before), Some(after)) => {
            let outcome = compare_modules(engine, Pair::new(&before.text, &after.text));
            let Outcome::Compared(diff) = &outcome else { return outcome };
            let matched = engine.selection.check_all_matched(&diff.unmatched);
            return matched.map_or_else(|error| Outcome::Trouble(format!("There is no diff: {error}")), |()| outcome);
        }
        (Some(_), None) => "The pass did not finish, so there is no IR diff.",
        (None, _) => "The compiler dumped nothing for this pass, so there is no IR diff.",
    };
    Outcome::Trouble(reason.to_owned())
}
