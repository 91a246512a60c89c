//! `irdiff build`, and the launcher through which a build reaches irdiff.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};

use super::output::{self, Output};
use super::review::ReportOptions;
use super::{Status, progress};
use crate::builds::compare::{Scope, Version, collect};
use crate::builds::{in_shell, launcher};
use crate::diff::Holder;
use crate::pair::Pair;
use crate::render::terminal::printable;
use crate::review::listing::{Listing, PassedOver};
use crate::rules::Rule;

const EXAMPLES: &str = "\
Examples:
  irdiff build --loose HEAD -- cargo build --release     is my refactoring free?
  irdiff build v1.0 v1.1 -- make CC=clang
  irdiff build 'make CC=clang-19' 'make CC=clang-22' --  two commands on the working tree

Exit status: 0 the same, 1 different, 2 trouble.";

const WITHOUT_IR: &str = "comparing machine code, since no clang or rustc ran through irdiff; if the build names one by an \
                          absolute path, put `irdiff --launch` before that";

#[derive(Subcommand)]
pub enum Command {
    /// Build two git revisions, and compare what they make
    Build(Box<Arguments>),
    #[command(name = "internal-launch", long_flag = "launch", hide = true)]
    Launch {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        compiler: Vec<OsString>,
    },
}

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "irdiff build [OPTIONS] <REV> [REV] -- <BUILD>...")]
pub struct Arguments {
    /// A revision; or a shell command, if nothing follows `--`
    #[arg(value_name = "REV")]
    left: OsString,
    /// What to compare it with [default: the working tree]
    #[arg(value_name = "REV")]
    right: Option<OsString>,
    /// The command that builds a fresh copy of the sources
    #[arg(last = true, value_name = "BUILD")]
    command: Vec<OsString>,
    /// Only this crate, which may be a dependency [default: those in the repository]
    #[arg(long = "crate", value_name = "NAME", help_heading = "What to compare")]
    crates: Vec<String>,
    #[command(flatten)]
    options: ReportOptions,
}

pub fn run(command: &Command, output: &Output) -> Result<Status> {
    match command {
        Command::Build(arguments) => compare_builds(arguments, output),
        Command::Launch { compiler } => {
            let status = launcher::launch(compiler)?;
            // As a shell reports a signal.
            std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or_default()))
        }
    }
}

fn compare_builds(arguments: &Arguments, output: &Output) -> Result<Status> {
    let (options, versions) = (&arguments.options, arguments.versions()?);
    let settings = options.settings.load(&[], options.format.needs())?;
    let progress = progress::spinner();
    let on_start = |name: &str| progress.set_message(format!("building {}", printable(name)));
    let rules = settings.for_file(Pair::from_fn(|_| Path::new(""))).engine.rules;
    let scope =
        Scope { crates: arguments.crates.clone(), ignores_source_locations: rules.ignores(Rule::SourceLocations) };
    let collected = collect(&versions, &scope, on_start)?;
    drop(progress);

    if !collected.has_ir {
        output::tell(WITHOUT_IR);
    }
    let settings = settings.below(&[&collected.root]);
    let mut listing = Listing { holder: Holder::Build, omits_unchanged_ir: true, ..Listing::default() };
    for file in collected.files {
        match settings.passes_over(&file.paths.right) {
            Some(PassedOver::Excluded) if file.are_identical_files() => {}
            Some(PassedOver::Excluded) => listing.passed_over.push((PassedOver::Excluded, file.paths.right)),
            _ => listing.files.push(file),
        }
    }
    options.run(listing, &settings, versions.map(|version| version.name), output)
}

impl Arguments {
    fn versions(&self) -> Result<Pair<Version>> {
        let given = Pair::new(Some(&self.left), self.right.as_ref());
        if !self.command.is_empty() {
            return Ok(given.map(|revision| Version {
                name: revision.map_or("the working tree".to_owned(), |revision| revision.display().to_string()),
                revision: revision.cloned(),
                command: self.command.clone(),
            }));
        }
        match given.both().filter(|_| std::env::args_os().any(|word| word == "--")) {
            Some(texts) => Ok(texts.map(|text| Version {
                name: format!("`{}`", text.display()),
                revision: None,
                command: in_shell(text),
            })),
            None => bail!("put the build's command after `--`; to compare two directories, both must exist"),
        }
    }
}
