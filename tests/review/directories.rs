//! `irdiff DIR_A DIR_B`.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{CRASHES_LLVM, IRDIFF, Scratch, function, run, stores};

fn with_change(scratch: &Scratch, path: impl AsRef<std::path::Path>) -> &Scratch {
    scratch.write_both(path, function("f", "add"), function("f", "sub"))
}

#[test]
fn files_pair_by_relative_path_and_only_those_that_differ_are_named() {
    let scratch = Scratch::new();
    with_change(&scratch, "deep/er/x.ll").write_both("noise.ll", "; one", "; two").write_both("README", "one", "one");
    scratch.write("a/old.ll", "").write("b/deep/new.bc", "");
    let report = scratch.irdiff("a b");
    let headings = [
        "file deep/er/x.ll",
        "file deep/new.bc exists only in right directory",
        "file old.ll exists only in left directory",
    ];
    assert_eq!((report.status, report.lines_starting("file "), report.stderr.as_str()), (1, headings.into(), ""));
    report.prints("    >   %r = sub i32 %a, 1");
}

#[test]
fn identical_files_are_not_parsed() {
    let scratch = Scratch::new();
    let report =
        scratch.write_both("x.ll", "junk", "junk").write_both("y.bc", CRASHES_LLVM, CRASHES_LLVM).irdiff("a b");
    assert_eq!((report.status, report.stdout + &report.stderr), (0, String::new()));
}

#[test]
fn a_difference_at_the_end_of_a_large_file_is_seen() {
    let (scratch, padding) = (Scratch::new(), "; comment\n".repeat(20_000));
    scratch.write_both("x.ll", padding.clone() + &function("f", "add"), padding + &function("f", "sub"));
    assert_eq!(scratch.irdiff("a b").status, 1);
}

#[test]
fn the_order_does_not_depend_on_which_file_is_done_first() {
    let scratch = Scratch::new();
    for index in 0..40 {
        let size = if index % 10 == 0 { 2000 } else { 1 };
        scratch.write_both(format!("{index:02}.ll"), stores("f", 0..size), stores("f", 0..size + 1));
    }
    let report = run(scratch.irdiff_command("a b").env("RAYON_NUM_THREADS", "5"));
    assert_eq!(report.lines_starting("file "), (0..40).map(|index| format!("file {index:02}.ll")).collect::<Vec<_>>());
}

#[test]
fn the_rest_go_on_after_a_syntax_error_or_a_crash() {
    let scratch = Scratch::new();
    with_change(&scratch, "3.ll").write_both("1.ll", "", "\n junk").write_both("2.bc", "", CRASHES_LLVM);
    let report = run(scratch.irdiff_command("a b").env("RAYON_NUM_THREADS", "1"));
    report.expect(2).says("b/1.ll:2:2").expect(2).says("b/2.bc");
    let headings = ["file 1.ll could not be compared", "file 2.bc could not be compared", "file 3.ll"];
    assert_eq!(report.lines_starting("file "), headings);
    assert_eq!(scratch.irdiff("-q a b").expect(2).says("b/1.ll").stdout, "");
}

#[test]
fn workers_compare_as_the_options_say() {
    let scratch = Scratch::new();
    scratch.write_both("x.ll", function("f", "add"), function("f", "add nsw").replace("%a, 1", "1, %a"));
    for (options, status) in [("-q", 1), ("--ignore flags", 0), ("--ignore flags --strict", 1)] {
        assert_eq!(scratch.irdiff(&format!("{options} a b")).status, status, "{options}");
    }
    scratch.write_both("x.ll", "", "define void @f() { call void @undeclared() ret void }");
    assert_eq!((scratch.irdiff("a b").status, scratch.irdiff("--allow-incomplete-ir a b").status), (2, 1));
}

#[test]
fn a_selection_is_trouble_only_if_no_file_has_it() {
    let scratch = Scratch::new();
    with_change(&scratch, "changed.ll").write_both("same.ll", function("g", "add"), function("g", "add"));
    scratch.write("b/new.ll", function("h", "add"));
    assert_eq!(scratch.irdiff("a b f").lines_starting("file "), ["file changed.ll"]);
    assert_eq!(scratch.irdiff("a b h").lines_starting("file "), ["file new.ll exists only in right directory"]);
    assert_eq!((scratch.irdiff("a b g").status, scratch.irdiff("--function ^g a b").status), (0, 0));
    scratch.irdiff("a b f nowhere").expect(2).says("`nowhere`");
    scratch.irdiff("--function ^z a b").expect(2).says("`^z`");
}

#[test]
fn snapshots_of_other_things_are_passed_over_but_broken_ir_is_not() {
    let scratch = Scratch::new();
    let snapshot = |body: &str| format!("---\nsource: tests/x.rs\nexpression: output\n---\n{body}");
    scratch
        .write_both("tree.snap", snapshot("define the terms"), snapshot("Ast { n: 2 }"))
        .write("b/new.snap", snapshot("7"));
    let report = scratch.write_both("same.ll", "", "").irdiff("a b");
    assert_eq!((report.status, report.stdout.as_str()), (0, ""));
    assert!(report.stderr.contains("passed over 2 changed snapshots"), "{report:?}");

    scratch.write_both("ir.snap", snapshot(&function("f", "add")), snapshot(&function("f", "sub")));
    assert_eq!(scratch.irdiff("a b").prints("file ir.snap\n").status, 1);
    scratch.write("b/ir.snap", snapshot("thread panicked")).irdiff("a b").expect(2).says("b/ir.snap");
    scratch.write("a/ir.snap", snapshot("junk\ndefine i32 @f(")).irdiff("a b").expect(2).says("a/ir.snap");
}

#[test]
fn paths_that_are_not_utf8_stay_apart() {
    let scratch = Scratch::new();
    for name in [b"\xFE.ll", b"\xFF.ll"] {
        with_change(&scratch, OsStr::from_bytes(name));
    }
    assert_eq!(scratch.irdiff("a b").lines_starting("file "), [r"file \FE.ll", r"file \FF.ll"]);
}

#[test]
fn links_are_followed_and_what_cannot_be_read_is_trouble() {
    let scratch = Scratch::new();
    scratch
        .write("a/sub/x.ll", function("f", "add"))
        .write("elsewhere/x.ll", function("f", "sub"))
        .write("b/README", "");
    for (target, link) in [("../elsewhere", "b/sub"), (".", "b/loop"), ("nowhere", "b/dangling.txt")] {
        symlink(target, scratch.path(link)).unwrap();
    }
    let report = scratch.irdiff("a b");
    assert_eq!((report.status, report.lines_starting("file ")), (1, vec!["file sub/x.ll"]));

    symlink("nowhere", scratch.path("b/dangling.ll")).unwrap();
    assert_eq!(run(&mut scratch.command("mkfifo", &["a/pipe.ll"])).status, 0);
    scratch.irdiff("a b").expect(2).says("b/dangling.ll").expect(2).says("a/pipe.ll").prints("file sub/x.ll");
}

#[test]
fn a_file_against_a_directory_says_so() {
    let scratch = Scratch::new();
    with_change(&scratch, "x.ll").irdiff("a/x.ll b").expect(2).says("b is a directory but a/x.ll is a file");
    scratch.irdiff("a missing").expect(2).says("cannot read missing");
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_trouble() {
    let scratch = Scratch::new();
    for index in 0..30 {
        with_change(&scratch, format!("{index}.ll"));
    }
    for option in ["--format=text", "--stat", "--format=json"] {
        let command = || scratch.irdiff_command(&format!("{option} a b"));
        let closed = run(command().stdout(std::io::pipe().unwrap().1));
        assert_eq!((closed.status, closed.stderr.as_str()), (1, ""), "{option}");
        run(command().stdout(File::create("/dev/full").unwrap())).expect(2).says("No space left");
    }
}

#[test]
fn a_closed_pipe_does_not_end_the_search_for_a_difference() {
    let scratch = Scratch::new();
    for index in 0..30 {
        scratch.write_both(format!("{index}.ll"), "", "");
    }
    let status =
        |option| run(scratch.irdiff_command(&format!("{option} a b")).stdout(std::io::pipe().unwrap().1)).status;
    assert_eq!(status("--format=json"), 0);
    with_change(&scratch, "last.ll");
    assert_eq!(["--format=json", "--name-only", "--format=html"].map(status), [1; 3]);
    scratch.write("b/last.ll", "junk");
    assert_eq!(status("--format=json"), 2);
}

#[test]
fn to_compare_no_file_is_trouble() {
    let scratch = Scratch::new();
    scratch.write_both("notes.txt", "one", "one");
    assert_eq!(scratch.irdiff("--format=json a b").expect(2).json()["summary"]["same"], false);
    for options in ["-q", "--format=text", "--name-only"] {
        assert_eq!(scratch.irdiff(&format!("{options} a b")).expect(2).says("nothing was compared").stdout, "");
    }
    scratch.write_both("tree.snap", "Ast", "Ast").irdiff("a b").expect(2);
    with_change(&scratch, "x.ll").irdiff("--exclude-files x.ll a b").expect(2).says("by exclude-files: x.ll");
}

#[test]
fn changed_files_with_another_extension_are_named_and_can_be_included() {
    let scratch = Scratch::new();
    scratch
        .write("b/sub/x.ll.golden", function("f", "add"))
        .write_both("same.ll", "", "")
        .write_both("same.txt", "", "");
    scratch.write_both(".git/HEAD", "one", "two");
    scratch
        .irdiff("a b")
        .expect(0)
        .says("passed over 1 changed file with another extension: sub/x.ll.golden; --include");
    for glob in ["*.ll.golden", "sub/*.golden", "sub"] {
        let report =
            scratch.irdiff(&format!("--include {glob} a b")).expect(1).prints("file sub/x.ll.golden exists only");
        assert_eq!(report.stderr, "");
    }
    scratch.irdiff("--include /*.golden a b").expect(0);
}

#[test]
fn name_only_lists_the_files_that_differ() {
    let scratch = Scratch::new();
    with_change(&scratch, "sub/x.ll").write_both("noise.ll", "; one", "; two").write("b/new.ll", "");
    assert_eq!(scratch.irdiff("--name-only a b").expect(1).stdout, "new.ll\nsub/x.ll\n");
    assert_eq!(scratch.irdiff("--name-only a/sub/x.ll b/sub/x.ll").expect(1).stdout, "b/sub/x.ll\n");
    assert_eq!(scratch.irdiff("--name-only a/noise.ll b/noise.ll").expect(0).stdout, "");
}

#[test]
fn a_link_into_an_unreadable_folder_is_trouble() {
    for target in ["../locked", "../locked/inner"] {
        let scratch = Scratch::new();
        scratch.write_both("same.ll", "", "").write("locked/inner/x.ll", "");
        symlink(target, scratch.path("b/link")).unwrap();
        fs::set_permissions(scratch.path("locked"), Permissions::from_mode(0o000)).unwrap();
        // Root reads all, unless it gives up the capability.
        let mut command = if fs::read_dir(scratch.path("locked")).is_ok() {
            let dropped = "-dac_override,-dac_read_search";
            scratch.command("setpriv", &["--bounding-set", dropped, "--inh-caps", dropped, IRDIFF, "a", "b"])
        } else {
            scratch.irdiff_command("a b")
        };
        let report = run(&mut command);
        fs::set_permissions(scratch.path("locked"), Permissions::from_mode(0o700)).unwrap();
        report.expect(2).says("cannot read b/link: Permission denied");
    }
}

#[test]
fn a_directory_may_be_called_build() {
    let scratch = Scratch::new();
    scratch.write("build/x.ll", function("f", "add")).write("main/x.ll", function("f", "sub"));
    scratch.irdiff("build main").expect(1).prints("file x.ll");
    scratch.irdiff("build main -- true").expect(2).says("git");
}
