//! The command line: arguments in, a report and an exit status out. No part of the library's API.

mod build;
mod diff;
mod dups;
mod format;
mod help;
mod manuals;
mod options;
mod output;
mod passes;
mod progress;
mod review;
mod rule_options;
mod settings;
mod source_files;
mod words;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::load;
use crate::process::threads;
use output::Output;

const EXAMPLES: &str = "\
Examples:
  irdiff a.ll b.ll                            what differs, noise aside
  irdiff --loose a.ll b.ll                    also looking past moved code and inverted branches
  irdiff --prove a.ll b.ll                    whether each changed function still does the same
  irdiff a.c b.c                              the same for source files in C, C++ or Rust
  irdiff git main...                          what this branch did to its IR files
  irdiff build HEAD -- cargo build --release  what your edits do to the IR
  irdiff passes -- clang -O2 -c f.c           what each pass did
  irdiff bisect --test ./check -- make        which file and pass break a program";

const EXIT_STATUS: &str = "Exit status: 0 the same, 1 different, 2 trouble.";

/// Clap's own layout, but with the examples first.
const HELP_LAYOUT: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

/// A semantic differ for LLVM IR
#[derive(Parser)]
#[command(name = "irdiff", version = version(), max_term_width = 100)]
#[command(help_template = HELP_LAYOUT, before_help = EXAMPLES, after_help = EXIT_STATUS)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
#[command(disable_help_subcommand = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    diff: diff::Arguments,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
#[command(next_help_heading = "What to compare")]
struct Reading {
    /// Read with this LLVM: a prefix, a build tree, a libLLVM or an opt [default: $IRDIFF_LLVM, or the one that fits]
    #[arg(long, global = true, value_name = "PATH", hide_short_help = true)]
    llvm: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Passes(passes::Command),
    #[command(flatten)]
    Build(build::Command),
    /// List the functions that could be merged
    Dups(dups::Arguments),
    /// List the rules that say what is noise, and the settings in force
    Rules(settings::in_force::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page of irdiff, or of one command
    Man { command: Option<String> },
}

impl Cli {
    /// A worker is told by its parent which LLVM to use, and the others need none.
    fn reads_ir(&self) -> bool {
        !matches!(
            self.command,
            Some(Command::Review(review::Command::Worker) | Command::Build(build::Command::Launch { .. }))
                | Some(Command::Rules(_) | Command::Completions { .. } | Command::Man { .. })
        )
    }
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
    let cli = words::parse(&std::env::args_os().collect::<Vec<_>>())
        .unwrap_or_else(|error| passes::with_tip_about_dashes(error).exit());
    load::exit_on_crash();
    // A bug must not pass for a verdict. The panic has printed its message by now.
    let outcome = std::panic::catch_unwind(|| run(&cli)).unwrap_or(Ok(Status::Trouble));
    let status = outcome.unwrap_or_else(|error| {
        output::complain(&error);
        Status::Trouble
    });
    if let Some(llvm) = load::other_llvm().filter(|_| cli.reads_ir()) {
        output::tell(&format!("read with {llvm}"));
    }
    ExitCode::from(status as u8)
}

fn definition() -> clap::Command {
    help::with_short_help(Cli::command())
}

fn run(cli: &Cli) -> Result<Status> {
    // A plain comparison looks at the size of its inputs first.
    if cli.command.is_some() {
        threads::start();
    }
    if cli.reads_ir() {
        load::name_llvm(cli.reading.llvm.as_deref())?;
    }
    match &cli.command {
        None => diff::run(&cli.diff, &cli.output),
        Some(Command::Passes(command)) => passes::run(command, &cli.output),
        Some(Command::Build(command)) => build::run(command, &cli.output),
        Some(Command::Review(command)) => review::run(command, &cli.output),
        Some(Command::Dups(arguments)) => dups::run(arguments, &cli.output),
        Some(Command::Completions { shell }) => manuals::completions(definition(), *shell),
        Some(Command::Man { command }) => manuals::man_page(definition(), command.as_deref()),
        Some(Command::Rules(arguments)) => settings::in_force::run(arguments, &cli.output),
    }
}

fn version() -> String {
    format!("{} (LLVM {})", env!("CARGO_PKG_VERSION"), load::Llvm::embedded().version())
}
