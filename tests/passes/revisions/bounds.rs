//! A build that reaches for the user's own tree gets the copy, or is refused.

use super::{MAKE, commit, edit, files, project};
use crate::support::Scratch;

/// With a changed source, and objects of the user's own.
fn with_work(scratch: Scratch) -> Scratch {
    commit(&scratch);
    edit(&scratch, "twice.c", "x + x", "x + 7");
    scratch.shell(MAKE).expect(0);
    scratch
}

#[test]
fn its_path_leads_to_the_copy() {
    let scratch = Scratch::with_project("project");
    let root = scratch.root().canonicalize().unwrap().display().to_string();
    scratch.write("includer.c", "#include <twice.c>\n");
    scratch.write("absolute.mk", format!("all:\n\trm -f {root}/*.o\n\tclang-22 -c {root}/twice.c -o {root}/main.o\n"));
    scratch.write_script("tracked", r#"cd "$(dirname "$0")" && rm -f *.o && clang-22 -c twice.c"#);
    scratch.shell(&format!("ln -s '{root}' link")).expect(0);
    let scratch = with_work(scratch);
    scratch.write_script("untracked", &format!("cd '{root}' && rm -f *.o && clang-22 -c twice.c"));

    let before = files(&scratch);
    for command in [
        format!("clang-22 -I{root} -c includer.c"),
        format!("{MAKE} -C {root}"),
        format!("{MAKE} -C link"),
        format!("{root}/tracked"),
        format!("{root}/untracked"),
        "sh -c 'clang-22 -c $SOURCE'".to_owned(),
        "make -f absolute.mk".to_owned(),
    ] {
        scratch
            .shell(&format!("SOURCE={root}/twice.c $IRDIFF build HEAD -- {command}"))
            .expect(1)
            .prints("function twice");
        assert_eq!(files(&scratch), before, "{command}");
    }
}

#[test]
fn a_build_that_finds_it_otherwise_is_refused() {
    let (scratch, outside) = (with_work(Scratch::with_project("project")), Scratch::with_sources());
    let root = scratch.root().canonicalize().unwrap();
    outside.write("root", root.display().to_string());
    outside.write_script("build", &format!("cd '{}' && rm *.o && {MAKE}", root.display()));
    let place = outside.root().display();
    let build = |script: &str| scratch.irdiff(&format!("build HEAD -- sh -c 'root=$(cat {place}/root); {script}'"));

    let before = files(&scratch);
    for script in [
        format!("{place}/build"),
        "cd $root && clang-22 -c twice.c".to_owned(),
        "clang-22 -c twice.c -o $root/twice.o".to_owned(),
        "clang-22 -c main.c; gcc -c $root/twice.c; true".to_owned(),
        "echo \"#include <twice.c>\" >new.c && CPATH=$root clang-22 -c new.c".to_owned(),
    ] {
        build(&script).expect(2).says("it must not use");
        assert_eq!(files(&scratch), before, "{script}");
    }
    build("clang-22 -c main.c && cp main.o $root/new.o").expect(2).says("new.o was written while the build ran");
}

#[test]
fn an_output_elsewhere_is_made_anew_for_each_side_but_overwrites_nothing() {
    let (scratch, outside) = (with_work(Scratch::with_project("project")), Scratch::new());
    let object = outside.path("twice.o").display().to_string();
    let build = format!("build HEAD -- sh -c 'test -e {object} || clang-22 -c twice.c -o {object}'");
    scratch.irdiff(&build).expect(1).prints("function twice");
    assert!(!outside.path("twice.o").exists());

    outside.write("twice.o", "mine");
    scratch.irdiff(&format!("build HEAD -- clang-22 -c twice.c -o {object}")).expect(2).says("would overwrite");
    assert_eq!(outside.read("twice.o"), "mine");
}

#[test]
fn a_signal_leaves_nothing() {
    let scratch = project();
    let before = files(&scratch);
    for (signal, status) in [("INT", 130), ("HUP", 129)] {
        let build = format!("sh -c '{MAKE} && kill -{signal} $PPID && sleep 60'");
        scratch.shell(&format!("$IRDIFF build HEAD -- {build}; echo status $?")).prints(&format!("status {status}"));
        assert_eq!(files(&scratch), before);
        scratch.assert_no_temporary_file();
    }
}
