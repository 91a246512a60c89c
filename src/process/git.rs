//! Runs git, and reads what it prints.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::cleanup::Cleanup;

/// The variables that say where the repository is. A hook inherits them.
pub const GIT_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// A command on the repository that the user's own git would take.
pub fn git(arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(arguments).stdin(Stdio::null());
    // Some commands run at the top of the repository, and these count from the user's directory. Only the index does not.
    for variable in GIT_VARIABLES.into_iter().filter(|&variable| variable != "GIT_INDEX_FILE") {
        if let Some(path) = std::env::var_os(variable).and_then(|path| std::path::absolute(path).ok()) {
            command.env(variable, path);
        }
    }
    command
}

/// A command on the repository around `folder`, which may be a submodule, whatever the environment says.
pub fn git_in(folder: &Path) -> Command {
    let mut command = git(&[]);
    command.current_dir(folder);
    for variable in GIT_VARIABLES {
        command.env_remove(variable);
    }
    command
}

/// What a git command prints, or `None` for a silent exit status of 1, which means "not set".
pub fn ask(command: &mut Command) -> Result<Option<Vec<u8>>> {
    let output = command.output().context("cannot run git")?;
    let is_unset = output.status.code() == Some(1) && output.stderr.is_empty();
    if is_unset { Ok(None) } else { printed(command, output).map(Some) }
}

/// What a git command prints. It must succeed.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    printed(command, output)
}

/// Like [`run`], for a command that fills a temporary folder. If irdiff is ended, it must stop before that is removed.
pub fn run_writing(command: &mut Command) -> Result<Vec<u8>> {
    // It is no job, since a filter may ask for a password.
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot run git")?;
    let process = Pid::from_raw(child.id().cast_signed());
    let ending = Cleanup::new(move || _ = kill(process, Signal::SIGKILL))?;
    let output = child.wait_with_output()?;
    ending.call_off();
    printed(command, output)
}

fn printed(command: &Command, output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let is_subcommand = |word: &&str| !word.starts_with('-') && !word.contains(['=', '/']);
    let subcommand = command.get_args().filter_map(OsStr::to_str).find(is_subcommand).unwrap_or_default();
    match String::from_utf8_lossy(&output.stderr).trim_end() {
        "" => bail!("git {subcommand} failed"),
        said => bail!("git {subcommand}: {said}"),
    }
}

/// Output that is one path on a line.
pub fn as_path(mut line: Vec<u8>) -> PathBuf {
    line.pop_if(|last| *last == b'\n');
    OsString::from_vec(line).into()
}

/// The fields of what a command prints under `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &Path> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty()).map(|field| Path::new(OsStr::from_bytes(field)))
}
