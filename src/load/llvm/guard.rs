//! Runs LLVM where it cannot overflow the stack, and turns its crashes into messages.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use nix::time::{ClockId, clock_gettime};

use super::api::Api;
use crate::load::Source;
use crate::load::limits::{self, Budget};

static MAY_EXIT: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// How a message about the file that this thread is loading starts and ends.
    static LOADING: Cell<Option<*const [String; 2]>> = const { Cell::new(None) };
}

/// From now on, an input that crashes or hangs LLVM ends the process with status 2 and a message.
/// Nothing less can stop LLVM, so this is for programs to call, and the library never does.
pub fn exit_on_crash() {
    MAY_EXIT.store(true, Ordering::Relaxed);
    let action = SigAction::new(SigHandler::Handler(on_signal), SaFlags::SA_ONSTACK, SigSet::empty());
    for signal in [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE, Signal::SIGABRT, Signal::SIGTRAP] {
        // SAFETY: the handler only reads a thread-local, writes to stderr and exits.
        _ = unsafe { sigaction(signal, &action) };
    }
}

/// Each LLVM has a handler of its own.
pub fn catch_fatal_errors(api: &Api) {
    if MAY_EXIT.load(Ordering::Relaxed) {
        // SAFETY: the handler never returns to LLVM.
        unsafe { (api.LLVMInstallFatalErrorHandler)(Some(on_fatal_error)) };
    }
}

/// Runs `open`, and blames a crash on the library that it loads.
pub fn while_opening<T>(library: &Path, open: impl FnOnce() -> T) -> T {
    let name = library.display().to_string();
    let message = [format!("irdiff: {}: ", name.escape_debug()), "; the library is probably damaged\n".to_owned()];
    let _loading = Loading::start(&message);
    open()
}

/// Runs `work`, which hands `source` to LLVM, on a thread of its own, and watches what that uses.
pub fn run<T: Send>(source: &Source, work: impl Fn() -> T + Sync) -> Result<T> {
    let guess = match limits::address_space() {
        Some(_) => "`ulimit -v` may leave it too little memory",
        None if source.is_bitcode() => "the bitcode is probably damaged",
        None => "it may nest too deeply",
    };
    let message = [format!("irdiff: {}: ", source.name.escape_debug()), format!("; {guess}\n")];
    let guarded = || {
        let _loading = Loading::start(&message);
        work()
    };
    let (budget, start) = (source.budget(), Usage::now());
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(budget.stack_bytes);
        if thread.spawn_scoped(scope, move || sender.send(guarded())).is_err() {
            // With no thread to spare, a crash is still caught, but nothing stops LLVM if it spins.
            return Ok(guarded());
        }
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Err(RecvTimeoutError::Timeout) => {
                    if let Some(excess) = start.excess(&budget) {
                        exit_with(&message, &[excess.as_bytes()]);
                    }
                }
                result => return result.context("the thread for LLVM ended early"),
            }
        }
    })
}

/// While this lives, a crash on its thread is blamed on one file.
struct Loading<'m>(PhantomData<&'m [String; 2]>);

impl<'m> Loading<'m> {
    fn start(message: &'m [String; 2]) -> Self {
        LOADING.set(Some(message));
        Loading(PhantomData)
    }
}

impl Drop for Loading<'_> {
    fn drop(&mut self) {
        LOADING.set(None);
    }
}

/// What the whole process has used. Time counts only if it passed both on the clock and on a
/// processor, so that neither a stopped process nor other threads are held against the input.
struct Usage {
    taken_at: Instant,
    processor_time: Duration,
    peak_memory_bytes: u64,
}

impl Usage {
    fn now() -> Usage {
        let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        Usage {
            taken_at: Instant::now(),
            processor_time: clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).map_or(Duration::ZERO, Duration::from),
            peak_memory_bytes: getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * unit),
        }
    }

    fn excess(&self, budget: &Budget) -> Option<&'static str> {
        let now = Usage::now();
        let time = now.processor_time.saturating_sub(self.processor_time).min(self.taken_at.elapsed());
        if !MAY_EXIT.load(Ordering::Relaxed) {
            None
        } else if time > budget.processor_time {
            Some("LLVM takes far too long to read it")
        } else if now.peak_memory_bytes.saturating_sub(self.peak_memory_bytes) > budget.memory_bytes {
            Some("LLVM takes far too much memory to read it")
        } else {
            None
        }
    }
}

extern "C" fn on_signal(signal: c_int) {
    // LLVM is never handed a mapped file.
    if signal == libc::SIGBUS && LOADING.get().is_none() {
        exit_with(&[String::new(), String::new()], &[b"irdiff: an input was cut short while it was being read\n"]);
    }
    exit_while_loading(&[b"LLVM crashed while reading it"]);
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string that outlives the call.
    let reason = unsafe { CStr::from_ptr(reason) }.to_bytes();
    exit_while_loading(&[
        b"LLVM gave up on it: ",
        reason.split(|byte| !(b' '..=b'~').contains(byte)).next().unwrap_or_default(),
    ]);
}

fn exit_while_loading(cause: &[&[u8]]) -> ! {
    match LOADING.get() {
        // SAFETY: the pointer is set only while a `Loading` borrows the message.
        Some(message) => exit_with(unsafe { &*message }, cause),
        None => exit_with(
            &[String::new(), String::new()],
            &[b"irdiff: crashed, perhaps for lack of memory, or after damaged bitcode corrupted LLVM's\n"],
        ),
    }
}

/// Safe to call from a signal handler: it takes no lock and allocates nothing.
fn exit_with([start, end]: &[String; 2], cause: &[&[u8]]) -> ! {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    // Both sides can crash at once, and their messages must not mingle.
    while IS_EXITING.swap(true, Ordering::Relaxed) {
        std::hint::spin_loop();
    }
    for part in [start.as_bytes()].iter().chain(cause).chain([&end.as_bytes()]) {
        // SAFETY: the pointer and the length are those of a live slice.
        unsafe { libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()) };
    }
    // SAFETY: it has no preconditions. Exit handlers are skipped because LLVM's state is broken.
    unsafe { libc::_exit(2) }
}
