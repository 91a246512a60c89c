//! Nothing that irdiff starts outlives it.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::Scratch;

/// Hangs in a grandchild that ignores a polite request, and notes the process's id.
const HANG: &str = r#"trap "" TERM; sleep 600 & echo $! >>pids; wait"#;

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let mut polls = (0..3000).inspect(|_| thread::sleep(Duration::from_millis(20)));
    assert!(polls.any(|_| condition()), "gave up waiting until {what}");
}

fn assert_nothing_is_left(scratch: &Scratch) {
    for pid in scratch.read("pids").lines() {
        // An orphan stays a zombie where the first process reaps none.
        let state = || scratch.shell(&format!("ps -o state= -p {pid}")).stdout;
        wait_until("the process has ended", || matches!(state().trim(), "" | "Z"));
    }
    assert_eq!(fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_hang_is_bad_and_its_whole_group_is_ended() {
    let scratch = Scratch::with_ir("overflow");
    let test = format!("grep -q icmp out.ll || {{ {HANG}; }}");
    let opt = "opt-22 -passes=sroa,instcombine -S overflow.ll -o out.ll";
    scratch
        .irdiff(&format!("bisect --timeout 2 --test '{test}' -- {opt}"))
        .expect(0)
        .prints(") instcombine on grows\n");
    assert_nothing_is_left(&scratch);
}

#[test]
fn an_interrupt_leaves_no_child_and_no_temporary_file() {
    // clang's object file is in $TMPDIR while its linker runs.
    let clang = "clang-22 -O1 overflow.c --ld-path=./slow-linker";
    let in_test = format!("bisect --test '{HANG}' -- clang-22 -O1 overflow.c");
    for arguments in [format!("passes -- {clang}"), format!("bisect -- {clang}"), in_test] {
        let scratch = Scratch::with_sources();
        scratch.write("slow-linker", format!("#!/bin/sh\n{HANG}\n"));
        scratch.shell("chmod +x slow-linker; touch pids").expect(0);
        let mut irdiff = scratch.command(&format!("exec $IRDIFF {arguments}")).stdout(Stdio::null()).spawn().unwrap();
        wait_until("it hangs", || !scratch.read("pids").is_empty());
        kill(Pid::from_raw(irdiff.id().cast_signed()), Signal::SIGINT).unwrap();
        assert_eq!(irdiff.wait().unwrap().signal(), Some(Signal::SIGINT as i32));
        assert_nothing_is_left(&scratch);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn every_signal_that_ends_it_clears_away_but_nohup_is_heeded() {
    for (start, signals, status) in [("", "HUP", 129), ("", "TERM", 143), ("", "QUIT", 131), ("nohup", "HUP TERM", 143)]
    {
        let scratch = Scratch::with_sources();
        let send = format!("(until [ -s pids ]; do sleep 0.05; done; for s in {signals}; do kill -$s $PPID; done) &");
        scratch.write("hang", format!("{send}\n{HANG}\n"));
        let bisect = "$IRDIFF bisect --test 'exec sh hang' -- clang-22 -O1 overflow.c";
        scratch.shell(&format!("ulimit -c 0; {start} {bisect}; echo status $?")).prints(&format!("status {status}"));
        assert_nothing_is_left(&scratch);
    }
}

/// util-linux's `script` runs a command on a terminal.
#[test]
#[cfg(target_os = "linux")]
fn a_terminal_that_closes_leaves_no_child() {
    let scratch = Scratch::with_sources();
    scratch.write("hang", format!("{HANG}\n"));
    scratch.shell("touch pids").expect(0);
    let script = "exec script -qc 'exec $IRDIFF bisect --test \"sh hang\" -- clang-22 -O1 overflow.c' /dev/null";
    let mut terminal = scratch.command(script).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    wait_until("it hangs", || !scratch.read("pids").is_empty());
    terminal.kill().and_then(|()| terminal.wait()).unwrap();
    assert_nothing_is_left(&scratch);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let scratch = Scratch::with_sources();
    let output = scratch.command("exec $IRDIFF passes -- clang-22 -O2 -c sum.c").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
