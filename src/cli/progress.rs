//! A line on standard error that says how far a long run has come. It is hidden where that is no
//! terminal or a pager has it, and cleared when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::pager;

pub fn spinner() -> ProgressBar {
    start(ProgressBar::new_spinner(), "{spinner} {elapsed} {wide_msg}")
}

pub fn over_files(count: usize) -> ProgressBar {
    start(ProgressBar::new(count as u64), "comparing {pos}/{len} files {wide_bar}")
}

pub fn over_proofs(count: usize) -> ProgressBar {
    start(ProgressBar::new(count as u64), "proving {pos}/{len} functions {wide_bar}")
}

/// Takes the line away while `print` writes a part of the report, or for good if a pager is about to have the terminal.
pub fn around_report<T>(bar: &ProgressBar, print: impl FnOnce() -> T) -> T {
    if pager::is_enabled() {
        bar.finish_and_clear();
    }
    bar.suspend(print)
}

fn start(bar: ProgressBar, template: &str) -> ProgressBar {
    if pager::is_running() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    // The ticks take a thread.
    if !bar.is_hidden() {
        bar.tick();
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
