//! `irdiff --accept OLD NEW`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::support::{CRASHES_LLVM, Scratch, function, run};

fn snapshots() -> Scratch {
    let scratch = Scratch::new();
    scratch.write_both("changed.ll", function("f", "add"), function("f", "sub"));
    scratch.write_both("noise.ll", function("f", "add"), function("f", "add").replace("%r", "%sum"));
    scratch.write("a/gone.ll", "; gone").write("b/sub/new.ll", "; new").write_both("notes.txt", "one", "two");
    scratch
}

#[test]
fn only_what_differs_by_more_than_noise_is_written() {
    let scratch = snapshots();
    let report = scratch.irdiff("--accept a b").expect(0).says("kept a/gone.ll");
    assert_eq!(report.stdout, "updated a/changed.ll\nadded a/sub/new.ll\n");
    let contents =
        ["changed.ll", "noise.ll", "gone.ll", "sub/new.ll", "notes.txt"].map(|path| scratch.read(&format!("a/{path}")));
    assert_eq!(contents, [&function("f", "sub"), &function("f", "add"), "; gone", "; new", "one"]);

    assert_eq!(scratch.irdiff("--accept --delete a b").expect(0).stdout, "deleted a/gone.ll\n");
    scratch.irdiff("a b").expect(0);
    assert_eq!(scratch.irdiff("--accept a b").expect(0).stdout, "");
}

#[test]
fn the_settings_say_what_is_noise() {
    let scratch = Scratch::new();
    scratch
        .write_both("x.ll", function("f", "add"), function("f", "add nsw"))
        .write("irdiff.toml", "ignore = ['flags']");
    assert_eq!(scratch.irdiff("--accept a b").expect(0).stdout, "");
    assert_eq!(scratch.irdiff("--accept --no-config a b").expect(0).stdout, "updated a/x.ll\n");
}

#[test]
fn what_does_not_load_is_never_written() {
    for content in [b"define i32 @f(", CRASHES_LLVM, b""] {
        let scratch = snapshots();
        scratch.write_both("bad.bc", function("f", "add"), content).write("b/bad-new.bc", content);
        let report = scratch.irdiff("--accept a b").expect(2).prints("updated a/changed.ll");
        report.says("did not write a/bad.bc").says("did not write a/bad-new.bc");
        assert_eq!((scratch.read("a/bad.bc"), scratch.path("a/bad-new.bc").exists()), (function("f", "add"), false));
    }
}

#[test]
fn a_snapshot_that_no_longer_loads_is_replaced() {
    let scratch = Scratch::new();
    scratch.write_both("x.ll", "<<<<<<< HEAD", "; new").irdiff("--accept a b").expect(0).prints("updated a/x.ll");
}

#[test]
fn a_failed_build_deletes_nothing() {
    let scratch = Scratch::new();
    scratch.write("a/x.ll", "; old").write("b/build.log", "error");
    scratch.irdiff("--accept --delete a b").expect(2).says("nothing was accepted");
    symlink("nowhere", scratch.path("b/y.ll")).unwrap();
    scratch.irdiff("--accept --delete a b").expect(2).says("nothing is deleted");
    scratch.irdiff("--delete a b").expect(2).says("--accept");
    assert_eq!(scratch.read("a/x.ll"), "; old");
}

#[test]
fn a_file_is_replaced_whole_and_keeps_its_mode_and_its_links() {
    let scratch = Scratch::new();
    scratch.write("real.ll", function("f", "add")).write_both("same.ll", "", "").write("b/x.ll", function("f", "sub"));
    fs::set_permissions(scratch.path("real.ll"), Permissions::from_mode(0o640)).unwrap();
    symlink("../real.ll", scratch.path("a/x.ll")).unwrap();
    let opened_before = File::open(scratch.path("real.ll")).unwrap();
    scratch.irdiff("--accept a b").expect(0);
    assert_eq!(std::io::read_to_string(opened_before).unwrap(), function("f", "add"));
    assert_eq!(scratch.read("real.ll"), function("f", "sub"));
    assert_eq!(scratch.path("real.ll").metadata().unwrap().mode() & 0o777, 0o640);
    assert!(scratch.path("a/x.ll").is_symlink());
}

#[test]
fn a_closed_pipe_does_not_stop_the_work() {
    let scratch = snapshots();
    run(scratch.irdiff_command("--accept --delete a b").stdout(std::io::pipe().unwrap().1)).expect(0);
    scratch.irdiff("a b").expect(0);
}

#[test]
fn one_file_a_pipe_and_the_first_snapshots() {
    let scratch = snapshots();
    let piped = |path| run(scratch.irdiff_command("--accept x.ll -").stdin(File::open(scratch.path(path)).unwrap()));
    assert_eq!(piped("a/noise.ll").expect(0).stdout, "added x.ll\n");
    assert_eq!(piped("b/noise.ll").expect(0).stdout, "");
    assert_eq!(scratch.irdiff("--accept x.ll b/changed.ll").expect(0).stdout, "updated x.ll\n");
    assert_eq!(scratch.read("x.ll"), function("f", "sub"));
    scratch.irdiff("--accept first b").expect(0).prints("added first/sub/new.ll");
    scratch.irdiff("--accept a b f").expect(2).says("cannot be used with");
}

#[test]
fn a_lit_test_is_not_replaced_by_its_output() {
    let scratch = Scratch::new();
    scratch.write_both("x.ll", "; RUN: opt %s", function("f", "add")).write_both("y.ll", "; RUN: opt", "; RUN: llc");
    scratch.irdiff("--accept a b").expect(2).says("did not write a/x.ll: it is a lit test").prints("updated a/y.ll");
}
