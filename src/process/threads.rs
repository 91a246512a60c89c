//! Starts the threads that share the work, or as many of them as the system allows.

use std::sync::mpsc;
use std::thread;

use rayon::{ThreadBuilder, ThreadPoolBuilder};

/// One for each core. Rayon would panic if it could not start a thread, so they are started first, and it
/// gets those that did.
pub fn start() {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let wanted =
        asked.filter(|&count| count > 0).unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    let mut idle: Vec<_> = (0..wanted).map_while(|_| idle_thread()).collect();
    if idle.is_empty() {
        return use_only_this_one();
    }
    let pool = ThreadPoolBuilder::new().num_threads(idle.len()).spawn_handler(|work| {
        if let Some(thread) = idle.pop() {
            _ = thread.send(work);
        }
        Ok(())
    });
    // It fails only if there is a pool already.
    _ = pool.build_global();
}

/// After this no other thread may use rayon, since it would wait for this one.
pub fn use_only_this_one() {
    _ = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
}

fn idle_thread() -> Option<mpsc::Sender<ThreadBuilder>> {
    let (sender, receiver) = mpsc::channel::<ThreadBuilder>();
    thread::Builder::new().spawn(move || receiver.recv().map(ThreadBuilder::run)).ok()?;
    Some(sender)
}
