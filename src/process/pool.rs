//! Spreads work over worker processes, and yields the results in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};

use anyhow::{Context, Result};

use super::worker::{Options, Worker};

/// How many results a worker may be ahead of the one that is due. This bounds memory.
const AHEAD: usize = 4;

/// Hands `take` the result of `work` on each item, until it breaks off.
pub fn for_each_in_order<T: Sync, R: Send>(
    options: &Options,
    items: &[T],
    work: impl Fn(&mut Worker, &T) -> R + Sync,
    mut take: impl FnMut(&T, R) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let cores = rayon::current_num_threads();
    let workers = cores.min(items.len()).max(1);
    let (queue, queued) = mpsc::channel::<(&T, mpsc::Sender<R>)>();
    let (queued, is_over) = (Mutex::new(queued), AtomicBool::new(false));
    let next = || queued.lock().ok()?.recv().ok().filter(|_| !is_over.load(Ordering::Relaxed));

    std::thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                let mut worker = Worker::new(options, cores / workers);
                std::iter::from_fn(next).for_each(|(item, result)| _ = result.send(work(&mut worker, item)));
            });
        }
        // Once this is dropped, with the queue that it owns, the workers end.
        let mut started = items.iter().map(move |item| {
            let (result, awaited) = mpsc::channel();
            _ = queue.send((item, result));
            (item, awaited)
        });
        let mut in_flight: VecDeque<_> = started.by_ref().take(AHEAD * workers).collect();
        let mut flow = Ok(ControlFlow::Continue(()));
        while let (Ok(ControlFlow::Continue(())), Some((item, awaited))) = (&flow, in_flight.pop_front()) {
            flow = awaited.recv().context("the work on a file was abandoned").and_then(|result| take(item, result));
            in_flight.extend(started.next());
        }
        is_over.store(true, Ordering::Relaxed);
        flow
    })
}
