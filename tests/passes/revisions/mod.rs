//! `irdiff build`.

mod account;
mod bounds;
mod rust;

use crate::cargo::{BUILD, workspace};
use crate::support::{Run, Scratch};

const MAKE: &str = "make CC=clang-22";
const GIT: &str = "git -c user.name=irdiff -c user.email=irdiff@example.invalid -c protocol.file.allow=always";

fn commit(scratch: &Scratch) {
    scratch.write(".gitignore", "/tmp\n/cache\n/Cargo.lock\n");
    scratch.shell(&format!("git init -q && git add -A && {GIT} commit -qm change")).expect(0);
}

fn project() -> Scratch {
    let scratch = Scratch::with_project("project");
    commit(&scratch);
    scratch
}

fn edit(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.read(file);
    assert!(text.contains(old));
    scratch.write(file, text.replacen(old, new, 1));
}

/// The name, size and time of each of the user's files, those in `.git` too.
fn files(scratch: &Scratch) -> String {
    scratch.shell("find . -path ./tmp -prune -o -path ./cache -prune -o -type f -printf '%p %s %T@\\n' | sort").stdout
}

fn headings(ran: &Run) -> Vec<&str> {
    ran.stdout.lines().filter(|line| line.starts_with("file ") || line.starts_with("in function")).collect()
}

#[test]
fn make_shows_the_changed_function_alone_and_touches_nothing() {
    let scratch = project();
    edit(&scratch, "twice.c", "int twice", "// A comment.\nint twice");
    // Its outputs are neither tracked nor ignored.
    scratch.shell(MAKE).expect(0);
    let before = files(&scratch);
    let ran = scratch.irdiff(&format!("build HEAD -- {MAKE}")).expect(0);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str(), files(&scratch)), ("", "", before));

    edit(&scratch, "twice.c", "x + x", "x + 7");
    let ran = scratch.irdiff(&format!("build HEAD -- {MAKE} -j2")).expect(1).prints("add nsw i32 %0, 7");
    assert_eq!(headings(&ran), ["file twice.c.ll", "in function twice:"]);
    scratch.assert_no_temporary_file();
}

#[test]
fn two_revisions_with_cmake_from_a_subfolder() {
    let scratch = Scratch::with_project("project");
    scratch.shell("mkdir sub && mv *.c CMakeLists.txt sub").expect(0);
    commit(&scratch);
    edit(&scratch, "sub/grows.c", "x + 1 > x", "x > 3");
    scratch.write("sub/new.c", "int added;\n");
    edit(&scratch, "sub/CMakeLists.txt", "twice.c", "twice.c new.c");
    commit(&scratch);
    scratch.write("sub/main.c", "not C");
    let cmake = "sh -c 'CC=clang-22 cmake -G Ninja -B out && ninja -C out'";
    let ran = scratch.shell(&format!("cd sub && $IRDIFF build HEAD~ HEAD -- {cmake}")).expect(1);
    let added = "file sub/new.c.ll exists only in right build";
    let expected = ["file sub/grows.c.ll", "in function grows:", added, "file sub/out/libhelpers.a"];
    assert_eq!(headings(&ran), expected);
}

#[test]
fn cargo_compares_the_crates_of_the_repository() {
    let scratch = workspace();
    commit(&scratch);
    // The panic in `pick` holds its line.
    edit(&scratch, "grows/src/lib.rs", "\n\n", "\n\n// A comment.\n");
    scratch.irdiff(&format!("build HEAD -- {BUILD}")).expect(1).prints("file grows.ll");
    scratch.irdiff(&format!("build --loose HEAD -- {BUILD}")).expect(0);
    scratch.irdiff(&format!("build --crate program HEAD -- {BUILD}")).expect(0);
    scratch.irdiff(&format!("build --crate absent HEAD -- {BUILD}")).expect(2).says("`absent`");
    commit(&scratch);

    edit(&scratch, "grows/src/lib.rs", "> x", "> 5");
    for lto in ["false", "thin"] {
        let ran = scratch.shell(&format!("CARGO_PROFILE_RELEASE_LTO={lto} $IRDIFF build HEAD -- {BUILD}")).expect(1);
        assert_eq!(headings(&ran).len(), 2, "{}", ran.stdout);
        ran.prints("grows::grows");
    }
    assert!(!scratch.path("target").exists() && !scratch.path("Cargo.lock").exists());
}

#[test]
fn a_dependency_is_built_once_and_compared_only_on_request() {
    let (scratch, outside) = (workspace(), workspace());
    let place = outside.path("grows").display().to_string();
    scratch.shell("rm -r grows").expect(0);
    outside.shell("rm Cargo.toml").expect(0);
    edit(&scratch, "Cargo.toml", "\"grows\"", &format!("'{place}'"));
    commit(&scratch);
    outside.write_script("wrapper", &format!("echo \"$*\" >>'{}'\nexec \"$@\"", outside.path("calls").display()));
    let build = |options: &str| {
        let wrapper = outside.path("wrapper").display().to_string();
        outside.write("calls", "");
        let ran = scratch.shell(&format!("RUSTC_WRAPPER={wrapper} $IRDIFF build {options} HEAD -- {BUILD}"));
        let calls = outside.read("calls");
        ran.expect(0);
        calls.lines().filter(|call| call.contains("--crate-name grows") && !call.contains("--print=crate-name")).count()
    };
    // A library that is compared is compiled twice for each side.
    assert_eq!((build(""), build("--crate grows")), (1, 4));
}

#[test]
fn two_commands_on_one_tree() {
    let scratch = project();
    scratch.write("untracked.c", "int f(int x) { return x + 1 > x; }\n");
    let ran = scratch.irdiff("build 'clang-22 -O2 -c *.c' 'clang-22 -O2 -fwrapv -c *.c' --").expect(1);
    assert!(!ran.prints("file untracked.c.ll").prints("file grows.c.ll").stdout.contains("main.c"));
}

#[test]
fn a_source_that_is_compiled_twice_pairs_by_its_output() {
    let scratch = project();
    scratch.write("twice.c", "int n(void) { return N; }\n");
    let both = |n| format!("clang-22 -O2 -DN=1 -c twice.c -o one.o; clang-22 -O2 -DN={n} -c twice.c -o two.o");
    let ran = scratch.irdiff(&format!("build '{}' '{}' --", both(2), both(3))).expect(1);
    assert_eq!(headings(&ran), ["file twice.c (two.o).ll", "in function n:"]);
}

#[test]
fn a_submodule_is_built_at_the_commit_of_each_side() {
    let (scratch, library) = (project(), project());
    scratch.shell(&format!("{GIT} submodule -q add '{}' library", library.root().display())).expect(0);
    commit(&scratch);
    edit(&scratch, "library/twice.c", "x + x", "x + 7");
    scratch.irdiff(&format!("build HEAD -- {MAKE} -C library")).expect(1).prints("file library/twice.c.ll");
}

#[test]
fn a_revision_may_be_a_search() {
    let scratch = project();
    edit(&scratch, "twice.c", "x + x", "x + 7");
    scratch.irdiff("build :/change -- clang-22 -c twice.c").expect(1).prints("function twice");
}

#[test]
fn files_outside_a_sparse_checkout_are_as_the_index_has_them() {
    let scratch = Scratch::with_project("project");
    scratch.shell("mkdir in out && mv main.c in && mv twice.c out").expect(0);
    commit(&scratch);
    scratch.shell("git sparse-checkout set in && ! test -e out").expect(0);
    scratch.irdiff("build HEAD -- sh -c 'clang-22 -c */*.c'").expect(0);
}

#[test]
fn trouble_is_status_2() {
    let scratch = project();
    scratch.irdiff(&format!("build absent -- {MAKE}")).expect(2).says("no revision `absent`");
    scratch.irdiff("build HEAD -- true").expect(2).says("nothing through irdiff");
    scratch.irdiff("build HEAD").expect(2).says("after `--`");
    scratch.write("main.c", "not C");
    scratch
        .irdiff(&format!("build HEAD -- {MAKE}"))
        .expect(2)
        .says("in the working tree: the build failed")
        .says("not C");
    Scratch::with_sources().irdiff("build HEAD -- make").expect(2).says("needs a git repository");
    scratch.assert_no_temporary_file();
}

#[test]
fn without_dashes_build_is_a_directory() {
    let scratch = Scratch::with_sources();
    scratch.write("build/a.ll", "@a = global i8 0\n").write("build2/a.ll", "@a = global i8 1\n");
    scratch.irdiff("build build2").expect(1).prints("file a.ll");
}
