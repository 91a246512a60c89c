//! Directories and git.

mod accept;
mod git_driver;
mod report;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use super::Status;
use super::output::Output;
use crate::pair::Pair;
use crate::process::worker;
use crate::render::terminal::Role;
use crate::review::directories;
use crate::review::files::shown;
use crate::review::git::{revisions, setup};
pub use accept::Accept;
pub use report::{ReportOptions, tell_passed_over};

#[derive(Subcommand)]
pub enum Command {
    /// Compare the IR files that `git diff` would list
    Git(Box<GitArguments>),
    /// Make `git diff` itself use irdiff in this repository
    GitSetup,
    /// Show one changed file; git calls this
    #[command(hide = true)]
    GitDriver(git_driver::Arguments),
    #[command(name = worker::COMMAND, hide = true)]
    Worker,
}

#[derive(Args)]
pub struct GitArguments {
    /// As for `git diff`: none, REV, REV REV, A..B or A...B
    #[arg(value_name = "REV")]
    revisions: Vec<OsString>,
    /// Only the files at these paths
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<OsString>,
    /// Compare the index, not the working tree, with REV or HEAD
    #[arg(long, alias = "cached")]
    staged: bool,
    #[command(flatten)]
    options: ReportOptions,
}

pub fn run(command: &Command, output: &Output) -> Result<Status> {
    match command {
        Command::Git(arguments) => return compare_revisions(arguments, output),
        Command::GitSetup => set_up_git(output)?,
        Command::GitDriver(arguments) => git_driver::run(arguments, output)?,
        Command::Worker => worker::serve()?,
    }
    Ok(Status::Same)
}

/// Compares the symbols of these `names`, or all if there are none.
pub fn compare_directories(
    roots: Pair<&Path>,
    names: &[String],
    options: &ReportOptions,
    output: &Output,
) -> Result<Status> {
    let settings = options.settings.load(names, options.format.needs())?.below(&[roots.left, roots.right]);
    let listing = directories::list(roots, &|path| settings.passes_over(path));
    options.run(listing, &settings, roots.map(shown), output)
}

fn compare_revisions(arguments: &GitArguments, output: &Output) -> Result<Status> {
    let GitArguments { revisions, paths, staged, options } = arguments;
    let (query, top) = (revisions::Query { revisions, is_staged: *staged, pathspecs: paths }, revisions::top()?);
    let settings = options.settings.load(&[], options.format.needs())?.below(&[&top]);
    let listing = query.list(&top, &|path| settings.passes_over(path))?;
    options.run(listing, &settings, Pair::from_fn(|_| query.describe()), output)
}

fn set_up_git(output: &Output) -> Result<()> {
    // A name that was found on PATH goes on working after irdiff is moved or upgraded.
    let is_on_path = std::env::args_os().next().is_some_and(|name| name == "irdiff");
    let program = if is_on_path { Path::new("irdiff").to_owned() } else { std::env::current_exe()? };
    let mut say = |line: String| output.print(|out| out.write_line(Role::Plain, &line)).map(drop);
    setup::configure(program.to_str().context("the path of irdiff is not UTF-8; put it on PATH")?, &mut say)?;
    say("`git diff` now uses irdiff for these files; `git show` and `git log -p` do with --ext-diff.".to_owned())
}
