//! Sends a report through the user's pager if standard output is a terminal, as git does.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::passes::compiler::shell::find_program;
use crate::process::cleanup::Cleanup;

enum State {
    Off,
    /// The pager's command. It starts with the report's first byte, so an empty report needs none.
    Wanted(String),
    Running {
        input: ChildStdin,
        /// It waits for the pager, which has the terminal until the user leaves it.
        _waiting: Cleanup,
    },
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State::Off);
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, the report is paged.
pub(super) fn enable() {
    if !io::stdout().is_terminal() {
        return;
    }
    let command = env::var("IRDIFF_PAGER").or_else(|_| env::var("PAGER")).unwrap_or_else(|_| "less".to_owned());
    // A shell that cannot find the pager would swallow the report.
    let program = command.split_whitespace().find(|word| !word.contains('='));
    if program.is_some_and(|program| program != "cat" && find_program(program).is_some()) {
        *state() = State::Wanted(command);
    }
}

pub fn is_enabled() -> bool {
    !matches!(*state(), State::Off)
}

pub fn is_running() -> bool {
    matches!(*state(), State::Running { .. })
}

/// Writes a part of the report. `None` if there is no pager.
pub(super) fn write(bytes: &[u8]) -> Option<io::Result<()>> {
    let mut state = state();
    if let State::Wanted(command) = &*state
        && !bytes.is_empty()
    {
        *state = start(command).unwrap_or(State::Off);
    }
    match &mut *state {
        State::Running { input, .. } => Some(input.write_all(bytes)),
        _ => None,
    }
}

/// Shows a message in the pager, which would paint over it on the terminal. Returns whether it did.
pub(super) fn write_message(text: &str) -> bool {
    match &mut *state() {
        State::Running { input, .. } => io::stderr().is_terminal() && input.write_all(text.as_bytes()).is_ok(),
        _ => false,
    }
}

/// Dropping it ends the report, and waits until the user has left the pager.
#[must_use]
pub struct Paging;

impl Drop for Paging {
    fn drop(&mut self) {
        let running = std::mem::replace(&mut *state(), State::Off);
        drop(running);
    }
}

fn start(command: &str) -> io::Result<State> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).stdin(Stdio::piped());
    // Quit if it fits on one screen, show colours, and leave the text on the screen.
    for (variable, options) in [("LESS", "FRX"), ("LV", "-c")] {
        if env::var_os(variable).is_none() {
            shell.env(variable, options);
        }
    }
    let mut pager: Child = shell.spawn()?;
    let input = pager.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    Ok(State::Running { input, _waiting: Cleanup::new(move || _ = pager.wait())? })
}
