//! The processes that run LLVM.

#![cfg(target_os = "linux")]

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Scratch, stores};

/// The state and the parent of a process.
fn stat(process: &str) -> Option<(String, String)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').map(str::to_owned);
    Some((fields.next()?, fields.next()?))
}

#[test]
fn a_worker_ends_with_its_parent_without_seeing_its_input_end() {
    let scratch = Scratch::new();
    // The report is more than its pipe holds, so irdiff stays alive, and its worker too.
    for index in 0..40 {
        scratch.write_both(format!("{index}.ll"), stores("f", 0..1), stores("f", 0..500));
    }
    let mut irdiff =
        scratch.irdiff_command("a b").env("RAYON_NUM_THREADS", "1").stdout(Stdio::piped()).spawn().unwrap();
    irdiff.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let is_worker = |process: &String| stat(process).is_some_and(|(_, parent)| parent == irdiff.id().to_string());
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let worker = processes.map(|entry| entry.file_name().to_string_lossy().into_owned()).find(is_worker).unwrap();

    // A worker that is busy does not read its input. To hold that open has the same effect.
    let _input = OpenOptions::new().write(true).open(format!("/proc/{worker}/fd/0")).unwrap();
    irdiff.kill().unwrap();
    irdiff.wait().unwrap();
    // The limit only keeps a failure from hanging.
    for _ in 0..6000 {
        if stat(&worker).is_none_or(|(state, _)| state == "Z") {
            return;
        }
        sleep(Duration::from_millis(20));
    }
    panic!("the worker outlived irdiff");
}
