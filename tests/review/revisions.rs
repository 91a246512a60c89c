//! `irdiff git`, under real git and with no set-up.

use std::fs;

use crate::support::{Scratch, function, run, stores};

/// `main` changes main.ll, and `topic`, which is checked out, changes sub/topic.ll.
fn forked() -> Scratch {
    let add = function("f", "add");
    let repository = Scratch::plain_repository(&[("main.ll", &add), ("sub/topic.ll", &add), ("x.c", "")]);
    repository.git("branch topic");
    repository.write("main.ll", function("f", "mul")).commit();
    repository.git("checkout topic");
    repository.write("sub/topic.ll", function("f", "sub")).commit();
    repository
}

#[test]
fn it_lists_what_git_diff_lists() {
    let repository = forked();
    repository.write("staged.ll", function("s", "add")).git("add staged.ll");
    repository.write("main.ll", function("f", "xor")).write("untracked.ll", "");
    let queries = [
        "",
        "--staged",
        "--cached main",
        "HEAD",
        "main topic",
        "main..topic",
        "main...",
        "topic^!",
        "main -- sub",
        "main sub",
    ];
    for query in queries {
        let expected = repository.git(format!("diff --name-only {query}").trim_end()).stdout;
        assert_eq!(
            repository.irdiff(format!("git --name-only {query}").trim_end()).expect(1).stdout,
            expected,
            "{query}"
        );
    }
}

#[test]
fn each_side_has_the_content_that_git_means() {
    let repository = forked();
    repository.write("main.ll", function("f", "and")).git("add main.ll");
    repository.write("main.ll", function("f", "xor"));
    for (query, old, new) in [("git", "and", "xor"), ("git --staged", "add", "and"), ("git topic main", "add", "mul")] {
        let lines = format!("    >   %r = {new} i32 %a, 1\n    <   %r = {old} i32 %a, 1\n");
        repository.irdiff(&format!("{query} -- main.ll")).expect(1).prints("file main.ll\n").prints(&lines);
    }
}

#[test]
fn the_exit_status_is_the_usual_one() {
    let repository = forked();
    assert_eq!(repository.irdiff("git").expect(0).stdout, "");
    repository.write("main.ll", function("f", "add").replace("%r", "%sum")).write("x.c", "int x;");
    assert_eq!(repository.irdiff("git").expect(0).says("passed over 1 changed file").stdout, "");
    repository.irdiff("git -- sub").expect(0);
    repository.irdiff("git -- sbu").expect(2).says("nothing was compared");
    repository.irdiff("git nowhere").expect(2).says("nowhere");
    repository.write("main.ll", "junk").irdiff("git").expect(2).says("b/main.ll:1:1");
    Scratch::with_pair("", "").irdiff("git a.ll b.ll").expect(2).says("not a git repository");
}

#[test]
fn any_format_and_option_applies_from_any_folder() {
    let repository = forked();
    repository.git("config diff.relative true");
    let from_below = |arguments| run(repository.irdiff_command(arguments).current_dir(repository.path("sub")));
    assert_eq!(from_below("git --format json main").expect(1).json()["entries"][1]["file"], "sub/topic.ll");
    assert_eq!(from_below("git --name-only main -- .").stdout, "sub/topic.ll\n");
    from_below("git --format markdown main...").expect(1).prints("git diff main...");
    from_below("git main --exclude ^f$").expect(0).prints("hidden: 2 symbols");
    from_below("git main --function ^g").expect(2).says("`^g`");
}

#[test]
fn added_deleted_and_renamed_files() {
    let files =
        [("gone.ll", &function("gone", "add")[..]), ("old.ll", &stores("f", 0..30)), ("one.ll", "@one = global i8 1")];
    let repository = Scratch::plain_repository(&files);
    repository.git("config diff.renames false");
    repository.git("mv one.ll uno.ll");
    repository.irdiff("git HEAD").expect(0).prints("file uno.ll (renamed from one.ll)");
    repository.git("rm gone.ll old.ll");
    repository.write("-added é.ll", "@added = global i8 0").write("new.ll", stores("f", 0..31)).commit();
    let report = repository.irdiff("git HEAD~ HEAD").expect(1);
    report.prints("file -added é.ll exists only in right").prints("file gone.ll exists only in left");
    report.prints("file new.ll (renamed from old.ll)\nin function f:").prints(">   store i32 30");
    repository.irdiff("git HEAD~ HEAD~ -- gone.ll").expect(0);
}

#[test]
fn a_file_is_read_as_it_would_be_checked_out() {
    let repository = Scratch::plain_repository(&[(".gitattributes", "*.ll filter=rot\n")]);
    let filter = "[filter \"rot\"]\n\tclean = tr a-z n-za-m\n\tsmudge = tr a-z n-za-m\n";
    repository.write(".git/config", repository.read(".git/config") + filter);
    repository.write("sub/x.ll", function("f", "add")).commit();
    repository.write("sub/x.ll", function("f", "sub")).irdiff("git").expect(1).prints("<   %r = add");
}

#[test]
fn an_unmerged_file_is_trouble_once() {
    let repository = forked();
    repository.write("main.ll", function("f", "xor")).commit();
    run(&mut repository.git_command("merge main")).expect(1);
    let report = repository.irdiff("git").expect(2).says("main.ll is unmerged");
    assert_eq!(report.lines_starting("file "), ["file main.ll could not be compared"]);
}

#[test]
fn a_path_called_git_is_still_compared() {
    let repository = forked();
    repository.write("git", function("f", "add"));
    for arguments in ["git sub/topic.ll", "git -U0 sub/topic.ll f"] {
        assert!(!repository.irdiff(arguments).expect(1).prints("sub i32").stdout.contains("file "));
    }
    repository.irdiff("git main...").expect(1).prints("file sub/topic.ll");
    repository.irdiff("git -- sub/topic.ll").expect(0);
    fs::remove_file(repository.path("git")).unwrap();
    repository.irdiff("git sub/topic.ll").expect(0);
}

#[test]
fn a_repository_without_ir_is_trouble() {
    let repository = Scratch::plain_repository(&[("x.golden", &function("f", "add"))]);
    std::fs::remove_file(repository.path("x.golden")).unwrap();
    repository.irdiff("git").expect(2).says("x.golden").says("nothing was compared");
    repository.irdiff("git --include *.golden").expect(1).prints("file x.golden");
}

#[test]
fn a_bare_repository_will_do() {
    let repository = forked();
    repository.git("clone --bare . bare");
    let in_bare = |arguments| run(repository.irdiff_command(arguments).current_dir(repository.path("bare")));
    in_bare("git main...topic").expect(1).prints("file sub/topic.ll");
    in_bare("git main main").expect(0);
}

#[test]
fn proofs_decide_the_exit_status() {
    let repository = Scratch::plain_repository(&[("x.ll", &function("f", "add"))]);
    repository.write("x.ll", function("f", "sub").replace(", 1", ", -1"));
    repository.irdiff("git").expect(1);
    repository.irdiff("git --prove").expect(0).prints("equivalent");
    repository.write("x.ll", function("f", "sub")).irdiff("git --prove").expect(1).prints("differs");
    repository.irdiff("dups --prove x.ll").expect(2).says("--pair");
}

#[test]
fn paths_need_no_dashes() {
    let repository = Scratch::plain_repository(&[("d/x.ll", &function("f", "add")), ("notes.txt", "one")]);
    repository.irdiff("git HEAD d").expect(0);
    repository.write("d/x.ll", function("f", "sub")).write("untracked.ll", "");
    for paths in ["HEAD notes.txt", "notes.txt", "HEAD HEAD notes.txt", "HEAD untracked.ll", "HEAD *.txt"] {
        repository.irdiff(&format!("git {paths}")).expect(2).says("nothing was compared");
    }
    repository.irdiff("git HEAD notes.txt d").expect(1);
}

#[test]
fn a_relative_git_dir_counts_from_the_current_directory() {
    let repository = Scratch::plain_repository(&[("d/x.ll", &function("f", "add"))]);
    repository.write("d/x.ll", function("f", "sub"));
    let mut command = repository.irdiff_command("git HEAD");
    command.current_dir(repository.path("d")).env("GIT_DIR", "../.git").env("GIT_WORK_TREE", "..");
    crate::support::run(&mut command).expect(1).prints("file d/x.ll");
}

#[test]
fn a_changed_module_is_compared_whatever_its_name() {
    let quoting = |operation| format!("It compiles to:\n{}", function("f", operation));
    let repository = Scratch::plain_repository(&[("a/x.out", &function("f", "add")), ("a/x.md", &quoting("add"))]);
    repository.sh("cp -r a b").write("a/x.out", function("f", "sub")).write("a/x.md", quoting("sub")).commit();
    repository.write("b/x.ll.orig", function("f", "add"));
    assert_eq!(repository.irdiff("git --name-only HEAD~ HEAD").expect(1).stdout, "a/x.out\n");
    assert_eq!(repository.irdiff("--name-only a b").expect(1).says("x.ll.orig, x.md").stdout, "x.out\n");
}

#[test]
fn a_file_on_one_side_is_in_a_revision() {
    let repository = forked();
    repository.write("new.ll", function("g", "add")).commit();
    repository.irdiff("git HEAD^!").expect(1).prints("file new.ll exists only in right revision\n");
    repository.irdiff("git --format markdown HEAD HEAD^").expect(1).prints("only in the left revision\n");
}
