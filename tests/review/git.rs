//! The driver, under real git.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{CRASHES_LLVM, IRDIFF, Scratch, function, run, stores};

#[test]
fn git_diff_shows_the_report_and_sums_up_noise() {
    let repository = Scratch::repository(&[("a.ll", &function("f", "add")), ("b.ll", "; one")]);
    repository.write("a.ll", function("f", "sub")).write("b.ll", "; two");
    let expected = "\
file a.ll
in function f:
  in block %entry:
    >   %r = sub i32 %a, 1
    <   %r = add i32 %a, 1

file b.ll: only noise changed

";
    assert_eq!(repository.git("diff").stdout, expected);
}

#[test]
fn added_deleted_and_renamed_files_and_modes() {
    let files = [("gone.ll", &function("gone", "add")[..]), ("old.ll", &stores("f", 0..30)), ("run.ll", "; run")];
    let repository = Scratch::repository(&files);
    repository.git("rm gone.ll old.ll");
    repository.write("added.ll", "@added = global i8 0").write("new.ll", stores("f", 0..31));
    fs::set_permissions(repository.path("run.ll"), fs::Permissions::from_mode(0o755)).unwrap();
    repository.commit();
    let report = repository.git("show --ext-diff");
    report.prints("file added.ll (added)\nglobal @added exists only in right module");
    report.prints("file gone.ll (deleted)\nfunction @gone exists only in left module");
    report.prints("file new.ll (renamed from old.ll)\nin function f:").prints(">   store i32 30");
    report.prints("file run.ll (mode 100644 -> 100755)\n");
}

#[test]
fn an_unmerged_file_is_named() {
    let repository = Scratch::with_edit_of("a.ll");
    repository.commit();
    repository.git("checkout -b other HEAD~");
    repository.write("a.ll", function("f", "xor")).commit();
    assert_eq!(run(&mut repository.git_command("merge main")).status, 1);
    let report =
        run(repository.git_command("diff --cached").env("GIT_EXTERNAL_DIFF", format!("'{IRDIFF}' git-driver")));
    assert_eq!(report.prints("file a.ll (unmerged)\n").status, 0);
}

#[test]
fn what_is_not_ir_gets_a_text_diff_and_a_crash_does_not_stop_git() {
    let repository = Scratch::repository(&[("a.bc", ""), ("b.ll", "one\ntwo 2\nend\n"), ("c.ll", "")]);
    repository.write("a.bc", CRASHES_LLVM).write("b.ll", "one\ntwo \x1b\nend").write("c.ll", function("f", "add"));
    let report = repository.git("diff");
    report.prints("Binary files a/a.bc and b/a.bc differ");
    report.prints("file b.ll\nnot valid IR, so this is a text diff: a/b.ll:1:1");
    report.prints(" one\n-two 2\n-end\n+two \\1B\n+end (no newline at end of file)\n");
    report.prints("function @f exists only in right module");
}

#[test]
fn a_text_diff_emphasises_words_but_not_numbering() {
    let repository = Scratch::repository(&[("a.ll", "%1 = add i32 %0, 1\n")]);
    let report = repository.write("a.ll", "%5 = add nsw i32 %4, 1\n").git("-c color.ui=always diff");
    assert_eq!(report.prints(";7mnsw\x1b").stdout.matches(";7m").count(), 1);
}

#[test]
fn options_come_before_a_path_that_may_look_like_one() {
    for path in ["-u", "--stat", "-", "-x y.ll"] {
        let repository = Scratch::with_edit_of(path);
        repository.git("config --remove-section diff.irdiff");
        let driver = format!("'{IRDIFF}' git-driver -U1 --ignore flags");
        let report = run(repository.git_command("diff").env("GIT_EXTERNAL_DIFF", driver));
        report.prints(&format!("file {path}\n")).prints("-  %r = add i32 %a, 1\n+  %r = sub i32 %a, 1\n");
        assert_eq!(report.status, 0);
    }
}

#[test]
fn colour_follows_the_pager_and_gits_settings() {
    let repository = Scratch::with_edit_of("a.ll");
    let (paged, no_color) = (("GIT_PAGER_IN_USE", "true"), ("NO_COLOR", "1"));
    let cases = [
        ("diff", vec![], false),
        ("diff", vec![paged], true),
        ("diff", vec![paged, no_color], false),
        ("-c color.ui=never diff", vec![paged], false),
        ("-c color.diff=always diff", vec![], true),
    ];
    for (arguments, environment, is_coloured) in cases {
        let report = run(repository.git_command(arguments).envs(environment.clone()));
        assert_eq!(report.prints("sub").stdout.contains('\x1b'), is_coloured, "{arguments} {environment:?}");
    }
}

#[test]
fn difftool_compares_directories() {
    let report = Scratch::with_edit_of("sub/a.ll").git("difftool --dir-diff --tool=irdiff");
    report.prints("file sub/a.ll\n").prints(">   %r = sub i32 %a, 1");
}

#[test]
fn what_was_not_compared_is_not_called_noise() {
    let repository = Scratch::repository(&[("a.ll", "declare void @f() #0")]);
    let diff = repository.write("a.ll", "declare void @f() #1").git("diff");
    assert_eq!(diff.says("#1 was not compared").stdout, "file a.ll\n\n");
}

#[test]
fn the_driver_heeds_the_settings_and_outlives_a_fault_in_them() {
    let repository = Scratch::with_edit_of("a.ll");
    repository.write("irdiff.toml", "exclude = ['^f$']");
    let report = repository.git("diff").prints("file a.ll\n").prints("hidden: 1 symbol");
    assert!(!report.stdout.contains("sub"), "{report:?}");
    repository.write("irdiff.toml", "exclud = []").git("diff").says("irdiff.toml:1").prints(">   %r = sub");
}
