//! Spreads work over worker processes, and yields the results in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::{Context, Result};

use super::worker::{Options, Worker};

/// How many results a worker may be ahead of the one that is due. This bounds memory.
const AHEAD: usize = 4;

/// The result of `work` on each item.
pub fn map<T: Sync, R: Send>(
    options: &Options,
    items: &[T],
    work: impl Fn(&mut Worker, &T) -> R + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::with_capacity(items.len());
    _ = for_each_in_order(options, items, work, |_, result| {
        results.push(result);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(results)
}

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
    let serve = || {
        let mut worker = Worker::new(options, cores / workers);
        while let Some((item, result)) = next() {
            _ = result.send(work(&mut worker, item));
        }
    };

    thread::scope(|scope| {
        // If rayon has only this thread, work on another would wait for it for ever.
        let wanted = if rayon::current_thread_index().is_some() { 0 } else { workers };
        let threads = (0..wanted).map_while(|_| thread::Builder::new().spawn_scoped(scope, serve).ok()).count();
        if threads == 0 {
            let mut worker = Worker::new(options, 1);
            for item in items {
                if take(item, work(&mut worker, item))?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            return Ok(ControlFlow::Continue(()));
        }
        // This iterator owns the queue, so the threads end once it is dropped.
        let mut started = items.iter().map(move |item| {
            let (result, awaited) = mpsc::channel();
            _ = queue.send((item, result));
            (item, awaited)
        });
        let mut in_flight: VecDeque<_> = started.by_ref().take(AHEAD * threads).collect();
        let mut flow = Ok(ControlFlow::Continue(()));
        while let (Ok(ControlFlow::Continue(())), Some((item, awaited))) = (&flow, in_flight.pop_front()) {
            flow = awaited.recv().context("the work on a file was abandoned").and_then(|result| take(item, result));
            in_flight.extend(started.next());
        }
        is_over.store(true, Ordering::Relaxed);
        flow
    })
}
