//! `irdiff passes`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use heck::ToKebabCase;
use regex::{Regex, RegexBuilder};

use super::Common;
use super::command::CrateChoice;
use super::reading::{Input, check_all_matched};
use crate::cli::Status;
use crate::cli::format::Format;
use crate::cli::output::{self, Output, Reader};
use crate::diff::{Detail, Entry, Outcome, Subject};
use crate::engine::DifferenceEngine;
use crate::pair::Pair;
use crate::passes::blame;
use crate::passes::history::{Change, Event};
use crate::passes::log::Run;
use crate::render::passes::{write_table_head, write_table_row};
use crate::render::terminal::Terminal;
use crate::rules::Rules;

const EXAMPLES: &str = "\
Examples:
  irdiff passes --function sum -- clang -O2 -c sum.c
  irdiff passes --blame llvm.fshl -- opt -O2 -disable-output sum.ll
  irdiff passes --stat print-after-all.log

Exit status: 0 it ran, 2 trouble.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A saved log or an -ir-dump-directory; `-`, or none, is standard input
    #[arg(value_name = "LOG", conflicts_with_all = ["command", "driver", "name"])]
    log: Option<PathBuf>,
    /// opt, clang, rustc or cargo with its arguments; irdiff adds those that make the log
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Only the passes whose names match, in any case
    #[arg(long, value_name = "REGEX", value_parser = any_case)]
    pass: Vec<Regex>,
    /// Only the passes at which a matching instruction appears or disappears
    #[arg(long, value_name = "REGEX")]
    blame: Option<Regex>,
    #[command(flatten)]
    choice: CrateChoice,
    #[command(flatten)]
    common: Common,
}

/// So that `instcombine` finds `InstCombinePass`, in a log that has only that name.
fn any_case(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let Common { comparison, format, .. } = &arguments.common;
    let input = arguments.input()?;
    let detail = if arguments.blame.is_some() { Detail::Context } else { format.detail() };
    let engine = comparison.engine(Rules::default(), detail);
    let has_table = format.stat && format.format == Format::Text;
    let report = if has_table { format.besides_stat() } else { Some(format.clone()) };
    let mut printer = report.as_ref().map(|report| report.printer(output, format!("the passes of {}", input.name())));

    // The table is printed row by row, unless it has to wait for the end of another report.
    let (mut printed, mut table) = (0, String::new());
    let (mut passed_over, mut warned) = (BTreeSet::new(), BTreeSet::new());
    let read = input.follow(&comparison.functions, |event, progress| {
        if let Event::Change(Change { run, .. }) | Event::Undumped(run) = &event
            && !arguments.wants(run)
        {
            passed_over.insert(run.pass.name.clone());
            return Ok(Reader::Present);
        }
        let warn_once = |warning: &String| {
            if warned.insert(warning.clone()) {
                progress.suspend(|| output::warn(warning));
            }
        };
        let Some((entry, size)) = arguments.entry(event, &engine, warn_once) else { return Ok(Reader::Present) };
        printed += 1;
        if has_table {
            let out = &mut Terminal::new(&mut table, output.has_color());
            if printed == 1 {
                write_table_head(out)?;
            }
            write_table_row(out, &entry, size)?;
        }
        progress.suspend(|| match &mut printer {
            Some(printer) => printer.print(entry),
            None => output::write_stdout(std::mem::take(&mut table).as_bytes()),
        })
    });
    let Some(read) = read.transpose() else { return Ok(Status::Same) };
    output::write_stdout(table.as_bytes())?;
    let ending = read.and_then(|read| read.conclude().and(check_all_matched(&engine.selection, &read.unmatched)));
    match printer {
        Some(printer) => printer.conclude(Pair::from_fn(|_| input.name()), ending)?,
        None => ending?,
    }
    if printed == 0 {
        output::tell(&match &arguments.blame {
            Some(pattern) => {
                format!("at no pass in the log does an instruction that matches `{pattern}` appear or disappear")
            }
            None if passed_over.is_empty() => "the log shows no pass that changed the IR".to_owned(),
            None => format!(
                "the log shows no pass that matches --pass and changed the IR; it has changes by {}",
                Vec::from_iter(passed_over).join(", ")
            ),
        });
    }
    Ok(Status::Same)
}

impl Arguments {
    fn input(&self) -> Result<Input<'_>> {
        if !self.command.is_empty() {
            return Ok(Input::Compiler(Box::new(self.choice.of_words(&self.command, self.common.driver)?)));
        }
        ensure!(self.log.is_some() || !io::stdin().is_terminal(), "give a log, or a compiler's command after `--`");
        Ok(Input::Log(self.log.as_deref().unwrap_or(Path::new("-"))))
    }

    fn wants(&self, run: &Run) -> bool {
        // A log may have only `LoopRotatePass`, for what a pipeline calls `loop-rotate`.
        let names = [&run.pass.name, &run.class, &run.class.to_kebab_case()];
        self.pass.is_empty() || self.pass.iter().any(|pattern| names.iter().any(|name| pattern.is_match(name)))
    }

    /// What to print about an event, with the number of instructions before and after it.
    fn entry(
        &self,
        event: Event,
        engine: &DifferenceEngine,
        warn: impl FnMut(&String),
    ) -> Option<(Entry, Option<Pair<usize>>)> {
        let (run, mut outcome, size) = match event {
            Event::Change(change) => {
                let outcome = change.outcome(engine)?;
                (change.run, outcome, Some(change.size))
            }
            Event::Undumped(run) => (run, Outcome::Trouble("the log has no dump after it".into()), None),
            Event::First { .. } => return None,
        };
        if let Outcome::Compared(diff) = &outcome {
            diff.warnings().iter().for_each(warn);
        }
        if let Some(pattern) = &self.blame {
            let (Outcome::Compared(diff) | Outcome::ComparedAsText(diff)) = &mut outcome else { return None };
            blame::narrow(diff, pattern);
            if diff.is_same() {
                return None;
            }
        }
        Some((Entry { subject: Subject::Pass(run.pass), outcome }, size))
    }
}
