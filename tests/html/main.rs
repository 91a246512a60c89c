//! `--format html`, as a reader meets it in a browser.

mod browser;
mod chromium;
mod document;
mod finding;
mod firefox;
mod graphs;
mod hunks;
mod many;
mod reviewing;
#[path = "../common/scratch.rs"]
mod scratch;

use std::process::Command;

use browser::Page;
use scratch::{IRDIFF, Scratch, run};

const LEFT: &str = include_str!("../../testdata/html/left.ll");
const RIGHT: &str = include_str!("../../testdata/html/right.ll");
/// The names in the headings of the symbols.
const SYMBOLS: &str = ".symbol > h3 > a";

/// What irdiff prints when run among these files.
fn report(files: &[(&str, &str)], arguments: &[&str], status: i32) -> String {
    let scratch = Scratch::new();
    for (name, text) in files {
        scratch.write(name, text);
    }
    run(Command::new(IRDIFF).current_dir(scratch.root()).args(arguments).args(["--format", "html"]))
        .expect(status)
        .stdout
}

fn report_on_pair(left: &str, right: &str) -> String {
    report(&[("a.ll", left), ("b.ll", right)], &["a.ll", "b.ll"], 1)
}

/// The report on a module made by `module` without and with a change.
fn open_change(module: impl Fn(bool) -> String) -> Page {
    Page::open(&report_on_pair(&module(false), &module(true)))
}

fn open_sample() -> Page {
    Page::open(&report_on_pair(LEFT, RIGHT))
}

/// A function that stores `length` numbers in turn, the one in the middle under the given flag.
fn stores(name: &str, length: usize, is_changed: bool) -> String {
    let store =
        |at| format!("store {}i32 {at}, ptr %p\n", if is_changed && at == length / 2 { "volatile " } else { "" });
    format!("define void @{name}(ptr %p) {{\n{}ret void\n}}\n", (0..length).map(store).collect::<String>())
}
