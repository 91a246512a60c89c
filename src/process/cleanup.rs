//! Work that is done on every way out of irdiff: a return, an error, a panic, or a signal that ends it.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// Work that is done when this is dropped, or on a signal. The work must not make or drop another `Cleanup`.
#[must_use]
pub struct Cleanup(u64);

/// On a signal, processes are ended first, since they may still write the files that are to go.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Processes,
    Files,
}

struct Entry {
    number: u64,
    stage: Stage,
    work: Box<dyn FnOnce() + Send>,
}

struct Pending {
    /// In the order of their making.
    entries: Vec<Entry>,
    /// How many there have been.
    count: u64,
    is_watching_signals: bool,
}

/// After a signal this waits for ever, so that the death of a child is never taken for a result.
fn pending() -> MutexGuard<'static, Pending> {
    static PENDING: Mutex<Pending> = Mutex::new(Pending { entries: Vec::new(), count: 0, is_watching_signals: false });
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cleanup {
    pub fn new(work: impl FnOnce() + Send + 'static) -> io::Result<Cleanup> {
        Cleanup::after(Stage::Files, || Ok(((), work))).map(|((), cleanup)| cleanup)
    }

    /// `make` returns what it made, and the work that undoes it. No signal is acted on between the two.
    pub(super) fn after<T, Work: FnOnce() + Send + 'static>(
        stage: Stage,
        make: impl FnOnce() -> io::Result<(T, Work)>,
    ) -> io::Result<(T, Cleanup)> {
        let mut pending = pending();
        if !pending.is_watching_signals {
            watch_signals()?;
            pending.is_watching_signals = true;
        }
        let (made, work) = make()?;
        pending.count += 1;
        let number = pending.count;
        pending.entries.push(Entry { number, stage, work: Box::new(work) });
        Ok((made, Cleanup(number)))
    }

    pub fn call_off(self) {
        pending().entries.retain(|entry| entry.number != self.0);
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        for entry in pending().entries.extract_if(.., |entry| entry.number == self.0) {
            (entry.work)();
        }
    }
}

/// Never returns once a signal has come. For long work that would go on making what the cleanup is removing.
pub fn halt_if_ending() {
    drop(pending());
}

fn watch_signals() -> io::Result<()> {
    let hangup = (!ignores_hangup()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM, SIGXFSZ].into_iter().chain(hangup))?;
    let watch = move || {
        // Once SIGXFSZ is caught, the write that went past `ulimit -f` fails with an error of its own.
        let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) else { return };
        let mut pending = pending();
        pending.entries.reverse();
        pending.entries.sort_by_key(|entry| entry.stage);
        pending.entries.drain(..).for_each(|entry| (entry.work)());
        _ = signal_hook::low_level::emulate_default_handler(signal);
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// Whether irdiff runs under `nohup`, which a handler would undo. Where there is no `/proc` to ask, the sign is that
/// `nohup` takes the terminal away.
fn ignores_hangup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.map_or(!io::stderr().is_terminal(), |mask| mask & (1 << (SIGHUP - 1)) != 0)
}
