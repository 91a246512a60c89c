//! The command line: arguments in, a report and an exit status out. No part of the library's API.

mod diff;
mod dups;
mod format;
mod manuals;
mod options;
mod output;
mod passes;
mod progress;
mod review;
mod rule_options;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::{load, render};
use output::Output;

const EXAMPLES: &str = "\
Examples:
  irdiff a.ll b.ll                            what differs, noise aside
  irdiff a.ll b.bc main @table                only these symbols
  irdiff --ignore flags,attributes a.ll b.ll  overlook more
  irdiff --group old/ new/                    each distinct edit once
  irdiff --format html old/ new/ > diff.html  a page to review
  irdiff passes --function f -- clang -O2 -c f.c

Exit status: 0 the same, 1 different, 2 trouble.";

/// A semantic differ for LLVM IR
#[derive(Parser)]
#[command(name = "irdiff", version = version(), after_help = EXAMPLES, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
#[command(disable_help_subcommand = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    diff: diff::Arguments,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Passes(passes::Command),
    #[command(flatten)]
    Review(review::Command),
    /// List the functions that could be merged
    Dups(dups::Arguments),
    /// List the rules that say what is noise
    Rules,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page of irdiff, or of one command
    Man { command: Option<String> },
}

/// How a command that met no trouble ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    /// Also: a command that compares nothing has done its job.
    Same = 0,
    Different = 1,
    /// The cause has been reported already.
    Trouble = 2,
}

/// Runs irdiff with the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| passes::with_tip_about_dashes(error).exit());
    load::exit_on_crash();
    // A bug must not pass for a verdict. The panic has printed its message by now.
    let outcome = std::panic::catch_unwind(|| run(&cli)).unwrap_or(Ok(Status::Trouble));
    let status = outcome.unwrap_or_else(|error| {
        output::complain(&error);
        Status::Trouble
    });
    ExitCode::from(status as u8)
}

fn run(cli: &Cli) -> Result<Status> {
    match &cli.command {
        None => diff::run(&cli.diff, &cli.output),
        Some(Command::Passes(command)) => passes::run(command, &cli.output),
        Some(Command::Review(command)) => review::run(command, &cli.output),
        Some(Command::Dups(arguments)) => dups::run(arguments, &cli.output),
        Some(Command::Completions { shell }) => manuals::completions(Cli::command(), *shell),
        Some(Command::Man { command }) => manuals::man_page(Cli::command(), command.as_deref()),
        Some(Command::Rules) => cli.output.print(render::rules::write).map(|_| Status::Same),
    }
}

fn version() -> String {
    format!("{} (LLVM {})", env!("CARGO_PKG_VERSION"), load::llvm_version())
}
