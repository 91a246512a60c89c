//! `irdiff build`, and the launcher through which a build reaches irdiff.

use std::ffi::OsString;

use anyhow::Result;
use clap::Subcommand;

use super::Status;
use super::output::Output;

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: &Command, _: &Output) -> Result<Status> {
    match *command {}
}

/// The process's arguments, for clap.
pub fn command_line() -> Vec<OsString> {
    std::env::args_os().collect()
}
