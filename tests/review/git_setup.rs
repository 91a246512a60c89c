//! `irdiff git-setup`, under real git.

use std::fs;

use crate::support::{IRDIFF, Scratch, function, run};

fn driver_of(repository: &Scratch, path: &str) -> String {
    repository.git(&format!("check-attr diff -- {path}")).stdout.trim_end().rsplit(' ').next().unwrap().to_owned()
}

#[test]
fn it_says_what_it_wrote_and_keeps_what_was_there() {
    let repository = Scratch::plain_repository(&[]);
    repository.git("config diff.irdiff.command mine");
    let first = repository.write(".git/info/attributes", "*.png binary").irdiff("git-setup").expect(0);
    first.prints("kept diff.irdiff.command = mine").prints("wrote to .git/config: difftool.irdiff.cmd = ");
    assert_eq!(repository.irdiff("git-setup").lines_starting("wrote"), [""; 0]);
    assert_eq!(repository.read(".git/info/attributes"), "*.png binary");
    assert_eq!(repository.git("status --porcelain").stdout, "");
}

#[test]
fn it_needs_a_repository() {
    Scratch::new().irdiff("git-setup").expect(2).says("not a git repository");
}

#[test]
fn a_tracked_gitattributes_wins_even_if_it_comes_later() {
    let repository = Scratch::plain_repository(&[(".gitattributes", "*.bc binary\n"), ("x.bc", ""), ("x.ll", "")]);
    repository.irdiff("git-setup").prints("attribute that you gave x.bc\n");
    repository.write("vendor/.gitattributes", "*.ll diff=theirs\n");
    let drivers = ["x.bc", "x.ll", "vendor/x.ll"].map(|path| driver_of(&repository, path));
    assert_eq!(drivers, ["unset", "irdiff", "theirs"]);
}

#[test]
fn the_users_own_attributes_file_goes_on_working() {
    let (repository, home) = (Scratch::plain_repository(&[]), Scratch::new());
    home.write(".config/git/attributes", "*.py diff=python\n*.snap -diff\n");
    run(repository.irdiff_command("git-setup").env("HOME", home.root())).expect(0).prints("a copy of");
    assert_eq!(["x.py", "x.snap", "x.ll"].map(|path| driver_of(&repository, path)), ["python", "unset", "irdiff"]);

    let repository = Scratch::plain_repository(&[("sub/x.c", "")]);
    repository.git("config core.attributesFile own");
    for driver in ["cpp", "other"] {
        repository.write("own", format!("*.c diff={driver}"));
        run(repository.irdiff_command("git-setup").current_dir(repository.path("sub"))).expect(0);
        assert_eq!(["x.c", "x.ll"].map(|path| driver_of(&repository, path)), [driver, "irdiff"]);
    }
}

#[test]
fn difftool_still_shows_other_files() {
    let (repository, home) = (Scratch::repository(&[("x.c", "one\n")]), Scratch::new());
    home.write(".gitconfig", "[merge]\ntool = cat\n[difftool \"cat\"]\ncmd = cat $REMOTE\n");
    let mut difftool = repository.write("x.c", "two\n").git_command("difftool --no-prompt");
    assert_eq!(run(difftool.env("HOME", home.root())).expect(0).stdout, "two\n");
}

#[test]
fn linked_worktrees_share_it_and_a_second_run_follows_a_move() {
    let scratch = Scratch::new();
    scratch.git("init --initial-branch=main first");
    scratch.git("-C first commit --allow-empty --message=start");
    scratch.git("-C first worktree add ../linked");
    run(scratch.irdiff_command("git-setup").current_dir(scratch.path("first"))).expect(0);
    scratch.git("-C linked check-attr diff x.ll").prints("irdiff");

    fs::rename(scratch.path("first"), scratch.path("moved")).unwrap();
    run(scratch.irdiff_command("git-setup").current_dir(scratch.path("moved"))).expect(0);
    scratch.git("-C moved check-attr diff x.ll").prints("irdiff");
    assert_eq!(scratch.git("-C moved config --get-all core.attributesFile").stdout.lines().count(), 1);
}

#[test]
fn the_set_up_of_the_first_release_works_and_is_mended() {
    let repository =
        Scratch::plain_repository(&[("a.ll", &function("f", "add")), (".gitattributes", "*.snap -diff\n")]);
    let config = format!(
        "[diff \"irdiff\"]\n\tcommand = '{IRDIFF}' git-driver --\n\
        [difftool \"irdiff\"]\n\tcmd = '{IRDIFF}' -- \\\"$LOCAL\\\" \\\"$REMOTE\\\"\n[diff]\n\ttool = irdiff\n"
    );
    repository.write(".git/config", repository.read(".git/config") + &config).write("a.ll", function("f", "sub"));
    repository.write(".git/info/attributes", "*.png binary\n*.ll diff=irdiff\n*.bc diff=irdiff\n*.snap diff=irdiff\n");
    let report = repository.git("diff").prints(">   %r = sub").stdout;
    repository.git("difftool --dir-diff").prints(">   %r = sub");
    assert_eq!(driver_of(&repository, "x.snap"), "irdiff");

    repository.irdiff("git-setup").expect(0).prints("removed from .git/config: diff.tool = irdiff");
    assert_eq!(repository.git("diff").stdout, report);
    assert_eq!(driver_of(&repository, "x.snap"), "unset");
    assert_eq!(repository.read(".git/info/attributes"), "*.png binary\n");
    run(&mut repository.git_command("config diff.tool")).expect(1);

    // From now on it is the user's own choice.
    repository.git("config diff.tool irdiff");
    repository.irdiff("git-setup").expect(0);
    repository.git("config diff.tool").prints("irdiff");
}
