//! `irdiff bisect`.

use crate::support::{Run, Scratch};

const CLANG: &str = "clang-22 -O2 overflow.c -o program";
const OPT: &str = "opt-22 -O2 -S overflow.ll -o out.ll";
/// Fails once the comparison is folded. It is quicker than running the program.
const GREP: &str = "grep -q icmp out.ll";

/// Tries each limit in turn, and checks that `bisect` names the pass at which the test first fails.
fn assert_agrees_with_sweep(scratch: &Scratch, compiler: &str, limit_option: &str, test: &str) {
    let mut trials = (0..).map(|limit| scratch.shell(&format!("{compiler} {limit_option}={limit} && {test}")));
    let first_bad = trials.find(|trial| trial.status != 0).unwrap();
    let ran = scratch.irdiff(&format!("bisect --test '{test}' -- {compiler}")).expect(0);
    assert_eq!(ran.stdout.lines().next().unwrap(), format!("first bad pass: {}", first_bad.numbered().last().unwrap()));
    let ran = ran.prints("icmp sgt i32");
    for (comment, status) in [("# good", 0), ("# bad", 1)] {
        let command = ran.stdout.lines().find(|line| line.ends_with(comment)).unwrap();
        scratch.shell(&format!("{command}\n{test}")).expect(status);
    }
}

fn bisect_with_test(test: &str) -> Run {
    Scratch::with_ir("overflow").irdiff(&format!("bisect --test '{test}' -- {OPT}"))
}

#[test]
fn through_clang() {
    assert_agrees_with_sweep(&Scratch::with_sources(), CLANG, "-mllvm -opt-bisect-limit", "./program");
}

#[test]
fn through_opt() {
    assert_agrees_with_sweep(&Scratch::with_ir("overflow"), OPT, "-opt-bisect-limit", "lli-22 -O0 out.ll");
}

#[test]
fn through_rustc() {
    let limit = "-Ccodegen-units=1 -Cllvm-args=-opt-bisect-limit";
    assert_agrees_with_sweep(&Scratch::with_sources(), "rustc -O -Ccodegen-units=4 overflow.rs", limit, "./overflow");
}

#[test]
fn takes_a_logarithmic_number_of_trials_and_keeps_their_output_to_itself() {
    let scratch = Scratch::with_ir("overflow");
    let passes = scratch.shell(&format!("{OPT} -opt-bisect-limit=-1")).numbered().len();
    let ran = scratch.irdiff(&format!("bisect --test 'echo trial | tee -a trials; {GREP}' -- {OPT}")).expect(0);
    assert!(scratch.read("trials").lines().count() <= passes.ilog2() as usize + 7);
    assert!(ran.stdout.starts_with("first bad pass") && !ran.stdout.contains("trial"));
}

#[test]
fn checks_both_ends() {
    bisect_with_test("echo why; false")
        .expect(2)
        .says("with no passes, so the cause is outside this command")
        .says("why");
    bisect_with_test("true").expect(2).says("the test never fails");
    bisect_with_test("exit 125").expect(2).says("cannot test with all passes");
    Scratch::with_sources().irdiff(&format!("bisect -- {CLANG}")).expect(2).says("the compiler never fails");
    Scratch::with_sources().irdiff("bisect --test true -- clang-22 -O2 absent.c").expect(2).says("no such file");
}

#[test]
fn a_flaky_test_is_called_flaky() {
    let every_other_time = "if [ -e failed ]; then rm failed; else touch failed; false; fi";
    assert_eq!(bisect_with_test(every_other_time).expect(2).says("flaky").stdout, "");
    bisect_with_test("[ -e once ] || { touch once; false; }").expect(2).says("flaky");
}

#[test]
fn skipped_limits_are_stepped_around_or_reported() {
    let expected = bisect_with_test(GREP).expect(0).stdout;
    let once_inferred = "grep -q unnamed_addr out.ll && ! grep -q nofree out.ll && exit 125";
    assert_eq!(bisect_with_test(&format!("{once_inferred}; {GREP}")).expect(0).stdout, expected);
    let all_between =
        format!("{GREP} || exit 1; [ -e first.ll ] || cp out.ll first.ll; cmp first.ll out.ll || exit 125");
    bisect_with_test(&all_between).expect(2).says("the first bad pass is one of");
}

#[test]
fn without_a_test_a_crash_is_bad() {
    let ran = Scratch::with_ir("sum").irdiff("bisect -- opt-22 -passes=sroa,trigger-crash-function,adce sum.ll");
    ran.expect(0).prints("first bad pass: (2) trigger-crash-function on sum\nThe pass did not finish");
}

#[test]
fn the_diff_is_strict() {
    let scratch = Scratch::with_sources();
    scratch.write("it's.ll", "define i8 @loop(i8 %a) {\n  %r = add i8 1, %a\n  ret i8 %r\n}\n");
    let ran = scratch
        .irdiff("bisect --test 'grep -q \"i8 1,\" out' -- opt-22 -passes=adce,instcombine -S \"it's.ll\" -o out");
    ran.expect(0).prints(">   %r = add i8 %a, 1").prints(" \"it's.ll\" -o out -opt-bisect-limit=2");
}

#[test]
fn a_pass_that_deletes_its_loop_has_a_diff() {
    let test = "--test '! grep -q \"@table, i64 12\" out.ll'";
    let opt = "opt-22 '-passes=sroa,instcombine<no-verify-fixpoint>,loop(loop-rotate,loop-unroll-full)' -S vanishing.ll -o out.ll";
    let ran = Scratch::with_ir("vanishing").irdiff(&format!("bisect {test} -- {opt}"));
    ran.expect(0).prints("loop-unroll-full on loop").prints("in function total:");
}

#[test]
fn instruction_selection_is_compared_with_the_one_that_does_not_optimize() {
    let (scratch, clang) = (Scratch::with_sources(), "clang-22 -O1 -Xclang -disable-llvm-passes -S sum.c");
    scratch.write("sum.c", "int sum(int x) { return x + x + x; }");
    scratch.shell(&format!("{clang} -mllvm -opt-bisect-limit=0 -o plain.s")).expect(0);
    let ran = scratch.irdiff(&format!("bisect --save kept --test 'cmp sum.s plain.s' -- {clang}")).expect(0);
    ran.prints(" on function (").prints("in machine function sum:").prints("ADD32rr");
}

#[test]
fn saves_both_modules_and_overwrites_nothing() {
    let scratch = Scratch::with_ir("overflow");
    let bisect = format!("bisect --save a/b --format json --test '{GREP}' -- {OPT}");
    assert!(scratch.irdiff(&bisect).expect(0).says("first bad pass").json().to_string().contains("icmp sgt"));
    scratch.irdiff("a/b/before.ll a/b/after.ll").expect(1).prints("icmp sgt");
    scratch.write("a/b/after.ll", "mine");
    scratch.irdiff(&bisect).expect(2).says("does not overwrite");
    assert_eq!(scratch.read("a/b/after.ll"), "mine");
}

#[test]
fn refuses_what_it_cannot_bisect() {
    let scratch = Scratch::with_sources();
    let refusals = [
        ("rustc -O -Cincremental=cache overflow.rs", "incremental"),
        ("opt-22 -O2 -opt-bisect-limit=3 a.ll", "sets -opt-bisect-limit"),
    ];
    for (command, reason) in refusals {
        scratch
            .irdiff(&format!("bisect --test 'touch tested' -- {command}"))
            .expect(2)
            .says("cannot bisect")
            .says(reason);
    }
    assert!(!scratch.path("tested").exists());
    scratch
        .irdiff("bisect --test true --driver clang -- env clang-22 -O2 overflow.c sum.c")
        .says("several source files");
}

#[test]
fn a_diff_that_function_empties_says_so() {
    let scratch = Scratch::with_sources();
    let bisect =
        |options| scratch.irdiff(&format!("bisect {options} --test ./a.out -- clang-22 -O1 overflow.c")).expect(0);
    bisect("--function main").prints("changed none of the functions that --function chooses");
    assert_eq!(bisect("--function absent --format json").json()["entries"][0]["status"], "error");
}

#[test]
fn the_test_may_read_the_compilers_output() {
    let scratch = Scratch::with_ir("overflow");
    scratch.write("checks", "CHECK: icmp sgt\n");
    let bisect =
        |option| scratch.irdiff(&format!("bisect {option} --test 'FileCheck-22 checks' -- opt-22 -O2 -S overflow.ll"));
    bisect("--test-output").expect(0).prints(") early-cse on grows\n");
    bisect("").expect(2).says("fails with no passes");
}

#[test]
fn a_pass_on_the_module_has_a_diff_where_passes_go_by_their_classes() {
    let scratch = Scratch::with_sources();
    scratch
        .write("a.c", "static __attribute__((noinline)) int h(int x) { return x * x; }\nint f(int x) { return h(x); }");
    let run = scratch.irdiff("bisect --save kept --test '! grep -q fastcc a.ll' -- clang-19 -O2 -S -emit-llvm a.c");
    run.expect(0).prints("GlobalOptPass on [module]").prints(">   define internal fastcc");
    assert!(scratch.read("kept/after.ll").contains("fastcc") && !scratch.read("kept/before.ll").contains("fastcc"));
}

#[test]
fn where_skipping_passes_crashes_the_compiler_the_suspects_are_named() {
    let run = Scratch::with_sources().irdiff("bisect --test ./p -- clang-22 -O2 dead_slot.c -o p");
    assert!(!run.expect(2).says("stack-coloring on function (main)").stderr.contains("Stack dump"), "{}", run.stderr);
}
