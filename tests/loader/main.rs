//! Inputs that LLVM alone does not read, or does not read faithfully.

mod containers;
mod resources;
#[path = "../common/scratch.rs"]
mod scratch;
mod unparsed;
mod upgrades;

use std::process::Command;

use scratch::{IRDIFF, Run, Scratch};

/// Runs a line of bash, in which `irdiff` is the binary under test.
fn shell(scratch: &Scratch, script: &str) -> Run {
    let script = format!("irdiff() {{ \"$IRDIFF\" \"$@\"; }}; {script}");
    scratch::run(Command::new("bash").current_dir(scratch.root()).env("IRDIFF", IRDIFF).args(["-c", &script]))
}

/// Compares the two modules in `text`, in which `«left|right»` is where they differ.
fn compare(options: &str, text: &str) -> Run {
    let (scratch, choice) = (Scratch::new(), regex::Regex::new("«([^|]*)\\|([^»]*)»").unwrap());
    scratch.write("a.ll", &*choice.replace_all(text, "$1")).write("b.ll", &*choice.replace_all(text, "$2"));
    shell(&scratch, &format!("irdiff {options} a.ll b.ll"))
}

#[track_caller]
fn assert_silent(run: &Run) {
    assert_eq!((run.status, &run.stdout[..], &run.stderr[..]), (0, "", ""));
}

fn marked_lines(run: &Run) -> Vec<&str> {
    run.stdout.lines().map(str::trim_start).filter(|line| line.starts_with(['<', '>'])).collect()
}
