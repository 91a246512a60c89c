//! Child processes that do not outlive irdiff, whether it ends, gives up on them or is interrupted.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, fs, io};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

/// A command that runs in a process group of its own. Dropping it ends the group.
pub struct Job {
    child: Child,
    group: Pid,
    /// Dropping the sender calls off the timeout. The thread tells whether it struck.
    watchdog: Option<(mpsc::Sender<()>, JoinHandle<bool>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

/// Work that is done when this is dropped, or on an interrupt once all jobs have ended.
pub struct Cleanup(u64);

/// A temporary folder that also goes on an interrupt.
pub struct TemporaryFolder {
    path: PathBuf,
    _removal: Cleanup,
}

/// What an interrupt must clear away.
struct Running {
    /// Each with its temporary directory.
    groups: Vec<(Pid, Option<PathBuf>)>,
    /// In the order of their making.
    cleanups: Vec<(u64, Box<dyn FnOnce() + Send>)>,
    is_watching_signals: bool,
}

impl Running {
    fn watch_signals(&mut self) -> io::Result<()> {
        if !self.is_watching_signals {
            // `nohup` takes the terminal away, and a handler would undo its ignoring of the signal.
            let hangup = io::IsTerminal::is_terminal(&io::stderr()).then_some(SIGHUP);
            let signals = Signals::new([SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangup))?;
            thread::Builder::new().spawn(|| clear_away_on(signals))?;
            self.is_watching_signals = true;
        }
        Ok(())
    }
}

fn running() -> MutexGuard<'static, Running> {
    static RUNNING: Mutex<Running> =
        Mutex::new(Running { groups: Vec::new(), cleanups: Vec::new(), is_watching_signals: false });
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    /// With `own_tmpdir`, what the command leaves in `$TMPDIR` goes when the job does.
    pub fn start(mut command: Command, timeout: Option<Duration>, own_tmpdir: bool) -> io::Result<Job> {
        let mut running = running();
        running.watch_signals()?;
        let directory = own_tmpdir.then(tempfile::tempdir).transpose()?;
        if let Some(directory) = &directory {
            command.env("TMPDIR", directory.path());
        }
        let child = command.process_group(0).spawn()?;
        let group = Pid::from_raw(child.id().cast_signed());
        running.groups.push((group, directory.map(tempfile::TempDir::keep)));
        let watchdog = timeout.map(|timeout| {
            let (sender, receiver) = mpsc::channel();
            let watch = move || receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) && end(group);
            (sender, thread::spawn(watch))
        });
        Ok(Job { child, group, watchdog })
    }

    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.child.stderr.take()
    }

    pub fn wait(mut self) -> io::Result<Ending> {
        let status = self.child.wait()?;
        let watchdog = self.watchdog.take().map(|(_, thread)| thread);
        let has_timed_out = watchdog.is_some_and(|thread| thread.join().unwrap_or_default());
        Ok(if has_timed_out { Ending::TimedOut } else { Ending::Exited(status) })
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // After an interrupt this waits for ever, so the job's death is never taken for a result.
        let mut running = running();
        running.groups.extract_if(.., |(group, _)| *group == self.group).for_each(clear_away);
        _ = self.child.wait();
    }
}

impl Cleanup {
    pub fn new(work: impl FnOnce() + Send + 'static) -> io::Result<Cleanup> {
        let mut running = running();
        running.watch_signals()?;
        let number = running.cleanups.last().map_or(0, |(latest, _)| latest + 1);
        running.cleanups.push((number, Box::new(work)));
        Ok(Cleanup(number))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        for (_, work) in running().cleanups.extract_if(.., |(number, _)| *number == self.0) {
            work();
        }
    }
}

impl TemporaryFolder {
    pub fn new() -> io::Result<TemporaryFolder> {
        let private = fs::Permissions::from_mode(0o700);
        let path = tempfile::Builder::new().prefix("irdiff-").permissions(private).tempdir()?.keep().canonicalize()?;
        let doomed = path.clone();
        Ok(TemporaryFolder { path, _removal: Cleanup::new(move || _ = fs::remove_dir_all(doomed))? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn clear_away_on(mut signals: Signals) {
    if let Some(signal) = signals.forever().next() {
        let mut running = running();
        running.groups.drain(..).for_each(clear_away);
        for (_, work) in running.cleanups.drain(..).rev() {
            work();
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

fn clear_away((group, directory): (Pid, Option<PathBuf>)) {
    end(group);
    if let Some(directory) = directory {
        _ = fs::remove_dir_all(directory);
    }
}

/// Asks first, since compilers then delete their half-written output. Returns whether anything ran.
fn end(group: Pid) -> bool {
    let was_running = killpg(group, Signal::SIGTERM).is_ok();
    if was_running {
        thread::sleep(Duration::from_millis(100));
        _ = killpg(group, Signal::SIGKILL);
    }
    was_running
}

impl Ending {
    pub fn code(self) -> Option<i32> {
        match self {
            Ending::Exited(status) => status.code(),
            Ending::TimedOut => None,
        }
    }

    pub fn is_success(self) -> bool {
        self.code() == Some(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) => status.fmt(f),
            Ending::TimedOut => f.write_str("timed out"),
        }
    }
}
