//! Directories and git.

pub mod directories;
mod git_driver;

use std::path::Path;

use anyhow::{Context, Result};
use clap::Subcommand;

use super::Status;
use super::output::Output;
use crate::process::worker;
use crate::render::terminal::Role;
use crate::review::git_setup;

#[derive(Subcommand)]
pub enum Command {
    /// Make `git diff` and `git difftool` use irdiff in this repository
    GitSetup,
    /// Show one changed file; git calls this
    GitDriver(git_driver::Arguments),
    #[command(name = worker::COMMAND, hide = true)]
    Worker,
}

pub fn run(command: &Command, output: &Output) -> Result<Status> {
    match command {
        Command::GitSetup => set_up_git(output),
        Command::GitDriver(arguments) => git_driver::run(arguments, output),
        Command::Worker => worker::serve(),
    }
    .map(|()| Status::Same)
}

fn set_up_git(output: &Output) -> Result<()> {
    // A name that was found on PATH goes on working after irdiff is moved or upgraded.
    let is_on_path = std::env::args_os().next().is_some_and(|name| name == "irdiff");
    let program = if is_on_path { Path::new("irdiff").to_owned() } else { std::env::current_exe()? };
    let say = |line: String| output.print(|out| out.write_line(Role::Plain, &line)).map(drop);
    git_setup::configure(program.to_str().context("the path of irdiff is not UTF-8; put it on PATH")?, say)?;
    say("`git diff` now uses irdiff for these files; `git show` and `git log -p` do with --ext-diff.".to_owned())
}
