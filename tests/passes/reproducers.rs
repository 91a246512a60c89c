//! The small module and the command of opt that `bisect --save` writes, and `--reduce`.

use crate::support::{Run, Scratch};

/// Runs the saved script, and compares its result with the module that the compiler had after the pass.
fn assert_makes_the_same_change(scratch: &Scratch, function: &str) {
    scratch.irdiff(&format!("kept/repro.ll kept/after.ll {function}")).expect(1);
    scratch.shell(&format!("sh kept/repro.sh | $IRDIFF - kept/after.ll {function}")).expect(0);
}

fn opt_line(ran: &Run) -> &str {
    ran.stdout.split_once("with opt alone:\n").unwrap_or_else(|| panic!("{}", ran.stderr)).1
}

#[test]
fn holds_the_function_and_what_it_needs() {
    let scratch = Scratch::with_sources();
    let ran = scratch.irdiff("bisect --save kept --test ./a.out -- clang-22 -g -O2 overflow.c").expect(0);
    assert!(opt_line(&ran).ends_with("opt -passes=early-cse -S kept/repro.ll\n"), "{}", ran.stdout);
    assert!(!scratch.read("kept/repro.ll").contains("@main"));
    assert_makes_the_same_change(&scratch, "grows");
}

#[test]
fn a_pass_gets_the_parameters_that_it_had() {
    let scratch = Scratch::with_sources();
    scratch.write("a.c", "int f(int x) { switch (x) { case 0: return 7; case 1: return 2; case 2: return 9; case 3: return 4; } return 0; }");
    let ran = scratch
        .irdiff("bisect --save kept --test '! grep switch.table a.ll' -- clang-22 -O2 -S -emit-llvm a.c")
        .expect(0);
    assert!(opt_line(&ran).contains(";switch-to-lookup;"), "{}", ran.stdout);
    assert_makes_the_same_change(&scratch, "f");
}

#[test]
fn a_loop_pass_stops_after_its_loop() {
    let scratch = Scratch::with_sources();
    let body = "for (int i = 0; i < n; i++) g(a * b);";
    scratch.write("a.c", format!("void g(int);\nvoid f(int n, int a, int b) {{ {body} {} }}", body.replace('*', "^")));
    let test = "! grep -q phi a.ll || ! sed /phi/q a.ll | grep -q mul";
    let ran =
        scratch.irdiff(&format!("bisect --save kept --test '{test}' -- clang-22 -O1 -S -emit-llvm a.c")).expect(0);
    assert!(opt_line(&ran).contains("licm") && opt_line(&ran).contains("-opt-bisect-limit="), "{}", ran.stdout);
    assert_makes_the_same_change(&scratch, "f");
}

#[test]
fn the_inliner_gets_the_callee() {
    let scratch = Scratch::with_sources();
    scratch.write("a.c", "int next(int x) { return x + 1; }\nint f(int x) { return next(x); }\nvoid other(void) {}\n");
    scratch.irdiff("bisect --save kept --test 'grep call a.ll' -- clang-22 -O2 -S -emit-llvm a.c").expect(0);
    assert!(!scratch.read("kept/repro.ll").contains("@other"));
    assert_makes_the_same_change(&scratch, "f");
}

#[test]
fn what_opt_does_not_repeat_is_not_saved() {
    let scratch = Scratch::with_ir("overflow");
    scratch.write_script("opt-fickle", "case \"$*\" in *input.ll*) exit 0;; esac\nexec opt-22 \"$@\"");
    let bisect = "bisect --save kept --test 'grep icmp out.ll' -- ./opt-fickle -O2 -S overflow.ll -o out.ll";
    scratch.irdiff(bisect).expect(0).says("no reproducer for opt");
    assert!(scratch.path("kept/before.ll").exists() && !scratch.path("kept/repro.ll").exists());
}

#[test]
fn a_crash_is_reduced() {
    let scratch = Scratch::with_sources();
    scratch.write("a.ll", "define i8 @f(i8 %a) {\n  %r = mul i8 %a, 3\n  ret i8 %r\n}\n");
    scratch.irdiff("bisect --save kept --reduce -- opt-22 -passes=adce,trigger-crash-function a.ll").expect(0);
    assert!(!scratch.read("kept/repro.ll").contains("mul"));
    scratch.shell("! sh kept/repro.sh").expect(0).says("trigger-crash-function");
}
