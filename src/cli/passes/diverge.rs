//! `irdiff diverge`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;

use super::command::CrateChoice;
use super::reading::{Input, check_all_matched};
use super::{Common, narrate};
use crate::cli::Status;
use crate::cli::format::Format;
use crate::cli::output::{self, Output, Reader};
use crate::diff::{Entry, Outcome, Parting, Pass, Subject};
use crate::pair::{Pair, Side};
use crate::passes::diverge::{self, Trails};
use crate::render::passes::write_parting;
use crate::rules::Rules;

const EXAMPLES: &str = "\
Examples:
  irdiff diverge 'clang -O2 -c sum.c' 'clang -O3 -c sum.c'
  irdiff diverge --function sum old.log new.log

Exit status: 0 every function goes through the same states, 1 they part, 2 trouble.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A log if there is such a file, and otherwise a shell command that ends in opt, clang, rustc or cargo
    left: OsString,
    /// What to compare it with
    right: OsString,
    #[command(flatten)]
    choice: CrateChoice,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let Common { comparison, format, .. } = &arguments.common;
    let given = Pair::new(arguments.left.as_os_str(), arguments.right.as_os_str());
    ensure!(given.left != "-" || given.right != "-", "only one side can be standard input");
    let engine = comparison.engine(Rules::default(), format.detail());

    // One after the other, since two commands may well write the same file.
    let (left, mut unmatched) = follow(&arguments.input(given.left)?, &comparison.functions)?;
    let (right, unmatched_on_right) = follow(&arguments.input(given.right)?, &comparison.functions)?;
    unmatched.retain(|pattern| unmatched_on_right.contains(pattern));
    check_all_matched(&engine.selection, &unmatched)?;
    let trails = Pair::new(&left, &right);
    if left.has_fragments() || right.has_fragments() {
        output::warn(
            "without -print-module-scope, what `#0` and `!3` stand for is not compared; \
             logs made with different -print options may seem to part",
        );
    }

    let names = given.map(|given| given.to_string_lossy().into_owned());
    let mut printer = format.printer(output, format!("{} and {}", names.left, names.right));
    let mut status = Status::Same;
    for function in diverge::functions(trails) {
        for (parting, outcome) in diverge::partings(&engine, trails, function)? {
            let is_text_diff = matches!(outcome, Outcome::ComparedAsText(_));
            narrate(format, output, |out| {
                if status == Status::Different {
                    out.end_line()?;
                }
                write_parting(out, &parting, is_text_diff)
            })?;
            status = Status::Different;
            let subject = if format.format == Format::Text { Subject::Inputs(names.clone()) } else { subject(parting) };
            if printer.print(Entry { subject, outcome })? == Reader::Gone {
                return Ok(status);
            }
        }
    }
    printer.finish()?;
    Ok(status)
}

impl Arguments {
    fn input<'a>(&self, given: &'a OsStr) -> Result<Input<'a>> {
        if given == "-" || Path::new(given).exists() {
            Ok(Input::Log(Path::new(given)))
        } else {
            Ok(Input::Compiler(Box::new(self.choice.of_shell_text(given, self.common.driver)?)))
        }
    }
}

/// Also returns the patterns that matched nothing.
fn follow(input: &Input, patterns: &[String]) -> Result<(Trails, Vec<String>)> {
    let mut trails = Trails::new()?;
    let read = input.follow(patterns, |event, _| trails.record(&event).map(|()| Reader::Present))?;
    if let Some(read) = &read {
        read.conclude()?;
    }
    ensure!(!patterns.is_empty() || !trails.functions.is_empty(), "{} shows the IR of no function", input.name());
    Ok((trails, read.map(|read| read.unmatched).unwrap_or_default()))
}

/// In a document, a parting goes by the two passes that came next.
fn subject(parting: Parting) -> Subject {
    let name = |side: Side| parting.next[side].as_ref().map_or("no pass", |pass| &pass.name);
    let name = format!("{} / {}", name(Side::Left), name(Side::Right));
    Subject::Pass(Pass { number: None, name, unit: parting.function })
}
