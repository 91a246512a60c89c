//! Inputs that LLVM alone does not read, or does not read faithfully.

mod containers;
mod llvm_23;
mod readers;
mod resources;
#[path = "../common/scratch.rs"]
mod scratch;
mod source_files;
mod unknown_syntax;
mod unparsed;
mod upgrades;

use std::process::Command;

use scratch::{IRDIFF, Run, Scratch};

const REPORT: &str = include_str!("../../testdata/example/report.txt");

fn example() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("before.ll", include_str!("../../testdata/example/before.ll"));
    scratch.write("after.ll", include_str!("../../testdata/example/after.ll"));
    scratch
}

/// Runs a line of bash, in which `irdiff` is the binary under test.
fn shell(scratch: &Scratch, script: &str) -> Run {
    let script = format!("irdiff() {{ \"$IRDIFF\" \"$@\"; }}; {script}");
    scratch::run(Command::new("bash").current_dir(scratch.root()).env("IRDIFF", IRDIFF).args(["-c", &script]))
}

/// Writes a.ll and b.ll from `text`, in which `«left|right»` is where they differ.
fn write_sides(scratch: &Scratch, text: &str) {
    let choice = regex::Regex::new("«([^|]*)\\|([^»]*)»").unwrap();
    scratch.write("a.ll", &*choice.replace_all(text, "$1")).write("b.ll", &*choice.replace_all(text, "$2"));
}

/// Compares the two modules in such a text.
fn compare(options: &str, text: &str) -> Run {
    let scratch = Scratch::new();
    write_sides(&scratch, text);
    shell(&scratch, &format!("irdiff {options} a.ll b.ll"))
}

#[track_caller]
fn assert_silent(run: &Run) {
    assert_eq!((run.status, &run.stdout[..], &run.stderr[..]), (0, "", ""));
}

fn marked_lines(run: &Run) -> Vec<&str> {
    run.stdout.lines().map(str::trim_start).filter(|line| line.starts_with(['<', '>'])).collect()
}
