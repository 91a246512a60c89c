//! Child processes that do not outlive irdiff, whether it ends, gives up on them or is interrupted.

use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::cleanup::{Cleanup, Stage};
use super::guard::TemporaryFolder;

/// A command that runs in a process group of its own. Dropping it ends the group.
pub struct Job {
    child: Child,
    end_of_group: Option<Cleanup>,
    /// Dropping the sender calls off the timeout. The thread tells whether it struck.
    watchdog: Option<(mpsc::Sender<()>, JoinHandle<bool>)>,
    _tmpdir: Option<TemporaryFolder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

impl Job {
    /// With `own_tmpdir`, what the command leaves in `$TMPDIR` goes when the job does.
    pub fn start(mut command: Command, timeout: Option<Duration>, own_tmpdir: bool) -> io::Result<Job> {
        let tmpdir = own_tmpdir.then(TemporaryFolder::new).transpose()?;
        if let Some(tmpdir) = &tmpdir {
            command.env("TMPDIR", tmpdir.path());
        }
        let ((child, group), end_of_group) = Cleanup::after(Stage::Processes, || {
            let child = command.process_group(0).spawn()?;
            let group = Pid::from_raw(child.id().cast_signed());
            Ok(((child, group), move || _ = end(group)))
        })?;
        let watchdog = timeout.map(|timeout| {
            let (sender, receiver) = mpsc::channel();
            let watch = move || receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) && end(group);
            (sender, thread::spawn(watch))
        });
        Ok(Job { child, end_of_group: Some(end_of_group), watchdog, _tmpdir: tmpdir })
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
        drop(self.end_of_group.take());
        _ = self.child.wait();
    }
}

/// Asks first, since compilers then delete their half-written output. Returns whether anything ran.
fn end(group: Pid) -> bool {
    // To `killpg`, 0 is this process's own group, and 1 is every process.
    let was_running = group.as_raw() > 1 && killpg(group, Signal::SIGTERM).is_ok();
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
