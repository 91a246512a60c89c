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
    let report = scratch.irdiff("--accept a b").expect(1).says("kept a/gone.ll");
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
    scratch.write("a/real", function("f", "add")).write("b/x.ll", function("f", "sub"));
    fs::set_permissions(scratch.path("a/real"), Permissions::from_mode(0o640)).unwrap();
    symlink("real", scratch.path("a/x.ll")).unwrap();
    let opened_before = File::open(scratch.path("a/real")).unwrap();
    scratch.irdiff("--accept a b").expect(0);
    assert_eq!(std::io::read_to_string(opened_before).unwrap(), function("f", "add"));
    assert_eq!(scratch.read("a/real"), function("f", "sub"));
    assert_eq!(scratch.path("a/real").metadata().unwrap().mode() & 0o777, 0o640);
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

/// With one.ll and two.ll, which differ.
fn two_versions() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("one.ll", function("f", "add")).write("two.ll", function("f", "sub"));
    scratch
}

#[test]
fn what_is_no_snapshot_is_left_alone() {
    let quoting = format!("/* It compiles to:\n{}*/\nint f(int);\n", function("f", "add"));
    for (name, content) in
        [("f.c", quoting.as_str()), ("x.ll", "%{\n%}\n%%"), ("x.bc", "define f(x) {\n}"), ("x.el", "; hi")]
    {
        let scratch = two_versions();
        scratch.write(name, content).irdiff(&format!("--accept {name} two.ll")).expect(2).says("no snapshot");
        assert_eq!(scratch.read(name), content);
    }
    let scratch = two_versions();
    scratch.write("a/scanner.ll", "%{\n%}\n%%").sh("mkdir b; cp one.ll b; mkfifo pipe.ll");
    scratch.irdiff("--accept --delete a b").expect(2).says("did not delete a/scanner.ll").prints("added a/one.ll");
    assert!(scratch.path("a/scanner.ll").exists());
    scratch.irdiff("--accept pipe.ll one.ll").expect(2).says("no regular file");
}

#[test]
fn a_snapshot_keeps_its_form() {
    let scratch = two_versions();
    let header = "---\nsource: x.rs\n---\n";
    scratch.write("old.snap", format!("{header}{}", function("f", "add")));
    scratch.write("new.snap", format!("{header}{}", function("f", "sub")));
    scratch.write("old.ll.zst", zstd::encode_all(function("f", "add").as_bytes(), 0).unwrap());
    scratch.sh("gzip -k one.ll two.ll; cp one.ll plain.ll; cp one.ll bare.ll; llvm-as-22 one.ll; llvm-as-22 two.ll");
    for pair in [
        "one.ll.gz two.ll",
        "old.ll.zst two.ll.gz",
        "plain.ll two.ll.gz",
        "old.snap two.ll",
        "bare.ll new.snap",
        "first.ll.gz two.ll",
    ] {
        scratch.irdiff(&format!("--accept {pair}")).expect(0);
        scratch.irdiff(pair).expect(0);
    }
    scratch.sh(
        "gzip -dc one.ll.gz | cmp - two.ll; gzip -t first.ll.gz; cmp plain.ll two.ll; cmp bare.ll two.ll; cmp ???.snap",
    );
    zstd::decode_all(File::open(scratch.path("old.ll.zst")).unwrap()).unwrap();

    scratch.sh("cp one.bc before.bc; clang-22 -w -c -fembed-bitcode one.ll; llvm-ar-22 rc one.a one.bc");
    for pair in ["one.bc two.ll", "one.ll two.bc", "one.o two.bc", "one.a two.bc", "first.bc two.ll"] {
        scratch.irdiff(&format!("--accept {pair}")).expect(2).says("it is to hold");
    }
    scratch.sh("cmp one.bc before.bc").irdiff("--accept one.bc two.bc").expect(0).prints("updated");
}

#[test]
fn nothing_in_a_wrapping_is_still_nothing() {
    let scratch = two_versions();
    scratch.write("blank", "\n").write("comment", "; error\n").write("header", "---\nsource: x.rs\n---\n");
    scratch.sh("gzip </dev/null >packed; gzip -k one.ll; llvm-as-22 one.ll; llvm-ar-22 rc one.a one.bc; ar rc none.a");
    for pair in
        ["one.ll blank", "one.ll comment", "one.ll header", "one.ll.gz packed", "first.ll packed", "one.a none.a"]
    {
        scratch.irdiff(&format!("--accept {pair}")).expect(2).says("is empty");
    }
    scratch.sh("mkdir a b; cp one.ll two.ll a; cp blank b/one.ll");
    scratch.irdiff("--accept --delete a b").expect(2).says("nothing is deleted");
    scratch.sh("cmp one.ll a/one.ll; cmp two.ll a/two.ll");
}

#[test]
fn links_lead_neither_out_of_the_snapshots_nor_to_one_that_stays() {
    let cases = [
        ("ln -s ../other a/shared", "outside a"),
        ("ln -s ../other/x.ll a/y.ll; cp two.ll b/y.ll", "outside a"),
        ("ln -s ../other a/shared; mkdir b/shared; cp one.ll b/shared/x.ll; cp one.ll b/shared/new.ll", "outside a"),
        ("ln -s v2 a/latest", "it is also a/v2/x.ll"),
        ("ln -s v2/x.ll a/y.ll; cp two.ll b/y.ll", "which has another new version"),
        ("ln -s v2/x.ll a/hop.ll; ln -s hop.ll a/y.ll; cp one.ll b/y.ll", "it is also a/y.ll"),
        ("cp one.ll a/y.ll; ln -s ../a/y.ll b/z.ll", "b/z.ll leads to it"),
        ("ln -s nowhere a/y.ll; cp two.ll b/y.ll", "cannot follow the link"),
    ];
    for (links, cause) in cases {
        let scratch = two_versions();
        scratch
            .sh("mkdir -p a/v2 b/v2 other; for folder in a/v2 b/v2 other; do cp one.ll $folder/x.ll; done")
            .sh(links);
        scratch.irdiff("--accept --delete a b").expect(2).says(cause);
        scratch.sh("cmp one.ll a/v2/x.ll; cmp one.ll other/x.ll; test $(ls other) = x.ll; cat b/v2/*.ll; test -z \"$(find b -xtype l)\"");
    }
}

#[test]
fn a_link_that_has_no_new_version_goes_alone() {
    let scratch = two_versions();
    scratch.sh("mkdir a b; cp one.ll a; cp two.ll b/one.ll; ln -s one.ll a/near.ll; ln -s ../two.ll a/far.ll");
    scratch.irdiff("--accept --delete a b").expect(0);
    scratch.sh("cmp two.ll a/one.ll").irdiff("a b").expect(0);
}

#[test]
fn one_folder_may_lie_within_the_other_only_if_it_is_the_new_one() {
    let scratch = two_versions();
    scratch.sh("mkdir -p a/new; cp one.ll a/x.ll; cp two.ll a/new/x.ll");
    scratch.irdiff("--accept a/new a").expect(2).says("a/new is inside a");
    scratch.irdiff("--accept a/first a").expect(2).says("is inside");
    assert_eq!(scratch.irdiff("--accept --delete a a/new").expect(0).stdout, "updated a/x.ll\n");
    scratch.irdiff("a a/new").expect(0);
    scratch.sh("mkdir a/new/new; cp one.ll a/new/new/x.ll").irdiff("--accept a a/new").expect(2).says("inside a/new");
    scratch.sh("cmp two.ll a/new/x.ll; test ! -e a/first");
}
