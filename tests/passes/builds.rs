//! `irdiff bisect` on whole builds of C.

use crate::support::{Run, Scratch};

fn project() -> Scratch {
    Scratch::with_project("project")
}

/// `flags` are those of the build that change which passes run.
#[track_caller]
fn assert_finds_grows(ran: &Run, flags: &str) {
    let sweep = format!("clang-22 {flags} -c grows.c -mllvm LIMIT && clang-22 main.c twice.c grows.o && ./a.out");
    let start = project().sweep(&sweep) + "in file grows.c\n";
    assert!(ran.expect(0).prints("<   %3 = icmp sgt").stdout.starts_with(&start), "{start}\n{}", ran.stdout);
}

#[test]
fn through_make_in_parallel() {
    let scratch = project();
    let ran = scratch.irdiff("bisect --test ./program -- make -j3 CC=clang-22");
    assert_finds_grows(&ran, "-O2");
    scratch.assert_no_temporary_file();
    // What is left is what a plain build makes.
    scratch.shell("make -q CC=clang-22 && mv grows.o left.o && make CC=clang-22 && cmp grows.o left.o").expect(0);
    for (comment, status) in [("# good", 0), ("# bad", 1)] {
        let script = format!("{} && clang-22 main.o twice.o grows.o && exec ./a.out", ran.command_for(comment));
        assert_eq!(scratch.shell(&script).status.min(1), status);
    }
}

#[test]
fn objects_are_reused_and_a_wrapper_in_cc_is_kept() {
    let scratch = project();
    scratch.write_script("wrapper", "echo \"$*\" >>calls\nexec clang-22 \"$@\"");
    assert_finds_grows(&scratch.shell("CC='./wrapper -w' $IRDIFF bisect --test ./program -- make -B"), "-O2");
    let calls = scratch.read("calls");
    let compiles = calls.lines().filter(|call| call.contains("twice.c") && !call.contains("-###"));
    assert_eq!(compiles.inspect(|call| assert!(call.starts_with("-w "))).count(), 2, "with all passes and with none");
}

#[test]
fn an_object_is_not_reused_once_its_generated_header_has_changed() {
    let scratch = project();
    scratch.write("user.c", "#include \"generated.h\"\nint main(void) { return STATUS; }\n");
    let generate = "make -B CC=clang-22 && ./program; echo \"#define STATUS $?\" >generated.h";
    scratch.write_script("build", &format!("{generate}\nclang-22 -O2 -c user.c && clang-22 user.o -o user"));
    assert_finds_grows(&scratch.irdiff("bisect --test ./user -- ./build"), "-O2");
}

#[test]
fn through_a_compiler_cache() {
    let scratch = project();
    let script = "export CCACHE_DIR=$PWD/ccache; make 'CC=ccache clang-22' && $IRDIFF bisect --test ./program -- \
                  make -s -B 'CC=ccache clang-22' >report && make -B 'CC=ccache clang-22' >/dev/null && ! ./program";
    let ran = scratch.shell(script);
    assert_finds_grows(&Run { stdout: scratch.read("report"), ..ran }, "-O2");
}

#[test]
fn sccache_is_passed_by() {
    let scratch = project();
    // Like the real one, it keeps what any command leaves, even one with `-###`, and does not look at `-mllvm`.
    let cache = r#"for word; do case $word in *.o) object=$word;; -c) kept=kept;; esac; done
        [ "$kept" ] || exec "$@"
        [ -e "$object.kept" ] || { "$@"; cp "$object" "$object.kept"; }
        cp "$object.kept" "$object""#;
    scratch.shell("mkdir bin").expect(0);
    scratch.write_script("bin/sccache", cache);
    let shell = |script: &str| scratch.shell(&format!("PATH=$PWD/bin:$PATH; {script}"));
    let make = "make -B 'CC=sccache clang-22'";
    for bisect in [
        format!("$IRDIFF bisect --test ./program -- {make}"),
        "CC='sccache clang-22' $IRDIFF bisect --test ./program -- make -B".to_owned(),
    ] {
        assert_finds_grows(&shell(&bisect), "-O2");
        shell(&format!("! ./program && {make} && test -e grows.o.kept && ! ./program")).expect(0);
    }
}

#[test]
fn a_command_with_several_jobs_or_an_end_of_options() {
    for rest in ["-save-temps main.c grows.c twice.c", "-MD -MF /dev/null -- main.c grows.c twice.c"] {
        let ran = project().irdiff(&format!("bisect --test ./p -- sh -c 'clang-22 -O2 -o p {rest}'"));
        ran.expect(0).prints("early-cse on grows\nin file grows.c");
    }
}

#[test]
fn through_cmake_with_ninja_and_the_launcher() {
    let scratch = project();
    scratch.shell("cmake -G Ninja -B plain -DCMAKE_C_COMPILER=clang-22").expect(0);
    scratch
        .irdiff("bisect --test plain/program -- ninja -C plain")
        .expect(2)
        .says("nothing through irdiff")
        .says("--launch");
    scratch.shell("cmake plain \"-DCMAKE_C_COMPILER_LAUNCHER=$IRDIFF;--launch\" && ninja -C plain clean").expect(0);
    assert_finds_grows(&scratch.irdiff("bisect --test plain/program -- cmake --build plain"), "-O2");
    scratch.shell("ninja -C plain").expect(0).prints("no work to do");
}

#[test]
fn a_build_that_configures_itself_goes_on_working_afterwards() {
    let scratch = project();
    scratch.write_script("build", "test -d out || cmake -G Ninja -B out -DCMAKE_C_COMPILER=clang-22\nninja -C out");
    assert_finds_grows(&scratch.irdiff("bisect --test out/program -- ./build"), "-O2");
    scratch.shell("ninja -C out clean && ninja -C out").expect(0);
}

#[test]
fn through_one_command_with_several_sources() {
    let scratch = project();
    assert_finds_grows(
        &scratch.irdiff("bisect --test ./p -- clang-22 -O2 -Werror -x c main.c grows.c twice.c -o p -lm"),
        "-O2",
    );
    let ran = scratch.irdiff("bisect --test 'clang-22 *.o && ./a.out' -- clang-22 -O1 -c main.c grows.c twice.c");
    assert_finds_grows(&ran, "-O1");
}

#[test]
fn probes_run_as_they_would_without_irdiff() {
    let scratch = project();
    let probe = "cp twice.c conftest.c; clang-22 -O2 -S -emit-llvm conftest.c; grep -q 'shl ' conftest.ll || exit 1";
    scratch.write_script("build", &format!("{probe}\nmake -B CC=clang-22"));
    assert_finds_grows(&scratch.irdiff("bisect --test ./program -- ./build"), "-O2");
}

#[test]
fn a_second_culprit_is_held_and_named() {
    let scratch = project();
    scratch.write("twice.c", "int twice(int x) { volatile int m = 2147483647; int y = m; return x + (y + 1 > y); }\n");
    scratch
        .irdiff("bisect --test ./program -- make CC=clang-22")
        .expect(0)
        .prints("in file grows.c")
        .prints("file twice.c.");
}

#[test]
fn without_a_test_it_finds_the_compile_that_crashes() {
    let scratch = project();
    let crash = "case \"$*\" in *-###*|*limit=[0-4]\\ *) ;; *twice.c*) clang-22 \"$@\"; kill -SEGV $$;; esac";
    scratch.write_script("fragile", &format!("{crash}\nexec clang-22 \"$@\""));
    scratch
        .shell("CC=./fragile $IRDIFF bisect -- make")
        .expect(0)
        .prints("first bad pass: (5) ")
        .prints("in file twice.c");
    assert!(!scratch.path("twice.o").exists());
}

#[test]
fn says_why_nothing_was_compiled() {
    let scratch = project();
    let bisect = |build: &str| scratch.irdiff(&format!("bisect --test false -- {build}")).expect(2);
    bisect("make CC=gcc").says("nothing through irdiff").says("gcc compiled, since it is not clang");
    bisect("make CC=clang-22").says("nothing through irdiff").says("is up to date");
    bisect("make -B CC=clang-22").says("the cause is outside this command");
    bisect("make absent").says("the build failed").says("No rule");
    bisect("./absent").says("cannot run ./absent");
    scratch.write_script("once", "test -e built || make -B CC=clang-22; touch built");
    bisect("./once").says("did not make").says("again");
}

#[test]
fn an_interrupt_leaves_no_half_optimized_file() {
    let scratch = project();
    // The test first succeeds on a build in which grows.c has no passes.
    let test = "./program && kill -INT $PPID && sleep 60";
    scratch.shell(&format!("$IRDIFF bisect --test '{test}' -- make CC=clang-22; echo status $?")).prints("status 130");
    assert!(["grows.o", "program"].iter().all(|file| !scratch.path(file).exists()));
    scratch.assert_no_temporary_file();
}

#[test]
fn after_an_interrupt_the_next_build_makes_its_archives_anew() {
    let scratch = project();
    scratch.write(
        "Makefile",
        "CFLAGS = -O2\nprogram: main.o lib.a\n\t$(CC) $^ -o $@\nlib.a: grows.o twice.o\n\tar rc $@ $^\n",
    );
    let test = "./program && kill -HUP $PPID && sleep 60";
    scratch.shell(&format!("$IRDIFF bisect --test '{test}' -- make CC=clang-22; echo status $?")).prints("status 129");
    scratch.shell("! test -e program && make CC=clang-22 && ! ./program").expect(0);
}
