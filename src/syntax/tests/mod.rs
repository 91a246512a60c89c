mod layout;
mod literals;
mod print;
mod views;

use std::io::Write;
use std::process::{Command, Stdio};

/// What `opt` prints for a module after some passes.
fn through_opt(module: &str, passes: &str) -> String {
    let mut opt = Command::new("opt-22");
    opt.args(["-S", "-disable-verify", "-disable-auto-upgrade-debug-info", &format!("-passes={passes}")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut opt = opt.spawn().expect("opt-22 is on PATH");
    opt.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
    let output = opt.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}
