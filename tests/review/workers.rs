//! The processes that run LLVM.

#![cfg(target_os = "linux")]

use std::fs::{self, OpenOptions};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Scratch, stores};

/// Polls until there is an answer. The limit only keeps a failure from hanging.
fn wait_for<T>(mut answer: impl FnMut() -> Option<T>) -> Option<T> {
    (0..60_000).find_map(|_| {
        answer().or_else(|| {
            sleep(Duration::from_millis(2));
            None
        })
    })
}

/// The state and the parent of a process.
fn stat(process: &str) -> Option<(String, String)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').map(str::to_owned);
    Some((fields.next()?, fields.next()?))
}

#[test]
fn a_worker_ends_with_its_parent_without_seeing_its_input_end() {
    let scratch = Scratch::new();
    // The report is more than its pipe holds, so irdiff stays alive, and its workers too.
    for index in 0..40 {
        scratch.write_both(format!("{index}.ll"), stores("f", 0..1), stores("f", 0..500));
    }
    let mut irdiff = scratch.irdiff_command("a b").stdout(Stdio::piped()).spawn().unwrap();
    let is_worker = |process: &String| {
        stat(process).is_some_and(|(_, parent)| parent == irdiff.id().to_string())
            && fs::read_dir(format!("/proc/{process}/task")).is_ok_and(|threads| threads.count() > 1)
    };
    let processes =
        || fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let worker = wait_for(|| processes().find(is_worker)).unwrap();

    // A worker that is busy does not read its input. To hold that open has the same effect.
    let _input = OpenOptions::new().write(true).open(format!("/proc/{worker}/fd/0")).unwrap();
    irdiff.kill().unwrap();
    irdiff.wait().unwrap();
    let has_ended = || stat(&worker).is_none_or(|(state, _)| state == "Z");
    assert!(wait_for(|| Some(()).filter(|()| has_ended())).is_some());
}
