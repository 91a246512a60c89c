//! Git, through its program: the files that revisions change, the external diff, and its set-up.

pub mod change;
pub mod revisions;
pub mod setup;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

fn git(arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(arguments);
    // Some commands run at the top of the repository, and these count from the user's directory.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"] {
        if let Some(path) = std::env::var_os(variable).and_then(|path| std::path::absolute(path).ok()) {
            command.env(variable, path);
        }
    }
    command
}

/// What a git command prints, or `None` for a silent exit status of 1, which means "not set".
fn ask(command: &mut Command) -> Result<Option<Vec<u8>>> {
    let output = command.output().context("cannot run git")?;
    match output.status.code() {
        Some(0) => Ok(Some(output.stdout)),
        Some(1) if output.stderr.is_empty() => Ok(None),
        _ => bail!("git {}: {}", subcommand(command), String::from_utf8_lossy(&output.stderr).trim_end()),
    }
}

/// What a git command prints. It must succeed.
fn run(command: &mut Command) -> Result<Vec<u8>> {
    ask(command)?.with_context(|| format!("git {} failed", subcommand(command)))
}

fn subcommand(command: &Command) -> String {
    command.get_args().next().unwrap_or_default().to_string_lossy().into_owned()
}

/// Output that is one path on a line.
fn as_path(mut line: Vec<u8>) -> PathBuf {
    line.pop_if(|last| *last == b'\n');
    OsString::from_vec(line).into()
}

/// The fields of what a command prints under `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = &Path> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty()).map(|field| Path::new(OsStr::from_bytes(field)))
}
