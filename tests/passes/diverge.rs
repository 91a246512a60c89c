//! `irdiff diverge`.

use crate::support::{Run, Scratch};

fn diverge(scratch: &Scratch, options: &str, left: &str, right: &str) -> Run {
    scratch.irdiff(&format!("diverge {options} 'opt-22 -passes={left} sum.ll' 'opt-22 -passes={right} <sum.ll'"))
}

#[test]
fn states_are_aligned_and_not_numbers() {
    let ran =
        diverge(&Scratch::with_ir("sum"), "", "sroa,instcombine", "no-op-function,adce,mem2reg,gvn-hoist,instcombine");
    assert_eq!(ran.expect(0).stdout, "");
}

#[test]
fn names_the_last_shared_state_and_the_next_passes() {
    let ran = diverge(&Scratch::with_ir("sum"), "--function rotate", "sroa,adce", "sroa,instcombine").expect(1);
    let expected = "\
function rotate: the pipelines part
  last shared state:
    left:  after pass (3) sroa on rotate
    right: after pass (3) sroa on rotate
  next:
    left:  no further change
    right: pass (4) instcombine on rotate
  they never meet again
in function rotate:
";
    assert!(ran.stdout.starts_with(expected), "{}", ran.stdout);
    assert!(!ran.prints(">   %2 = call i32 @llvm.fshl").stdout.contains("function sum"));
}

#[test]
fn says_where_they_meet_again() {
    let scratch = Scratch::with_ir("sum");
    let ran = diverge(&scratch, "--function rotate", "sroa,instcombine", "instcombine").expect(1);
    ran.prints("left:  the start").prints("they meet again:\n    left:  after pass (4) instcombine on rotate\n");
    let document = diverge(&scratch, "--function rotate --format json", "sroa,instcombine", "instcombine");
    assert!(document.expect(1).says("they meet again").json().to_string().contains("sroa / instcombine"));
}

#[test]
fn under_loose_rules_they_meet_in_states_of_different_sizes() {
    let scratch = Scratch::with_sources();
    let module = |code: &str| {
        format!("define i8 @f(i8 %a) #0 {{\n{code}\n%r = mul i8 %a, 3\nret i8 %r\n}}\nattributes #0 = {{ nounwind }}")
    };
    scratch.write("a.ll", module("%unused = add i8 %a, 1\nbr label %next\nnext:"));
    scratch.write("b.ll", module("%unused = sub i8 1, %a"));
    for depth in ["", "--quick"] {
        let diverge = format!("diverge {depth} 'opt-22 -passes=dce a.ll' 'opt-22 -passes=dce b.ll'");
        scratch.irdiff(&diverge).expect(1).prints("they never meet again");
        scratch.irdiff(&format!("{diverge} --loose")).expect(1).prints("they meet again");
    }
}

#[test]
fn a_log_compares_with_a_command() {
    let scratch = Scratch::with_sources();
    let clang = "clang-22 -g -O2 -S -emit-llvm sum.c";
    scratch.shell(&format!("{clang} -mllvm -print-after-all -mllvm -print-module-scope 2>log")).expect(0);
    scratch.irdiff(&format!("diverge log 'UNUSED=1 {clang}'")).expect(0);
    let ran = scratch.irdiff(&format!("diverge log 'cd . && {clang} -fno-unroll-loops'")).expect(1);
    assert!(!ran.prints("function sum: the pipelines differ from the start").stdout.contains("text diff"));
}

#[test]
fn logs_of_single_functions_are_compared_too() {
    let scratch = Scratch::with_ir("sum");
    let logs = "opt-22 -passes=sroa -print-changed sum.ll -o x 2>a; opt-22 -passes=sroa,instcombine -print-changed sum.ll -o x 2>b";
    scratch.shell(logs).expect(0);
    scratch.irdiff("diverge a a").expect(0);
    scratch
        .irdiff("diverge a b")
        .expect(1)
        .prints("the pipelines part\n")
        .prints("right: pass InstCombinePass on rotate");
}

#[test]
fn another_callee_or_global_is_a_difference() {
    let scratch = Scratch::with_sources();
    for definition in ["declare void @NAME()", "define void @NAME() { ret void }", "@NAME = global i8 0"] {
        for name in ["a", "b"] {
            let module = format!("{definition}\ndefine void @f() {{\n  call void @NAME()\n  ret void\n}}\n");
            scratch.write(format!("{name}.ll"), module.replace("NAME", name));
        }
        let ran = scratch.irdiff("diverge --function f 'opt-22 -passes=adce a.ll' 'opt-22 -passes=adce b.ll'");
        ran.expect(1).prints("@b");
    }
}

#[test]
fn a_function_that_one_side_deletes_or_lacks_is_reported() {
    let scratch = Scratch::with_ir("sum");
    diverge(&scratch, "", "inline", "adce").expect(1).prints("function @rotate exists only in right module");
    let ran = scratch.irdiff("diverge 'clang-22 -O1 -c sum.c' 'clang-22 -O1 -c overflow.c'");
    ran.expect(1).prints("function @sum exists only in left").prints("function @main exists only in right");
}

#[test]
fn a_function_with_unnamed_types_and_globals_is_compared_as_ir() {
    let scratch = Scratch::with_sources();
    let module = "%0 = type { i8 }\n%1 = type { %0 }\n@0 = private constant i8 0\n@1 = private constant ptr @0\n\
                  define ptr @f() {\n  %unused = alloca %1\n  ret ptr @1\n}\n";
    scratch.write("sum.ll", module);
    assert!(!diverge(&scratch, "", "adce", "no-op-function").expect(1).prints("alloca").stdout.contains("text diff"));
}

#[test]
fn a_function_is_followed_whatever_bytes_its_name_has() {
    let scratch = Scratch::with_sources();
    for name in [r"\FF\C3\A9", r"\22a\22", r"@\C3\A9", r"a\5C41"] {
        scratch.write("sum.ll", format!("define i8 @\"{name}\"(i8 %a) {{\n%r = mul i8 %a, 2\nret i8 %r\n}}\n"));
        diverge(&scratch, "", "dce", "instcombine").expect(1).prints("shl i8");
    }
}

#[test]
fn trouble_is_status_2() {
    let scratch = Scratch::with_ir("sum");
    diverge(&scratch, "", "sroa", "no-such-pass").expect(2).says("unknown pass name");
    diverge(&scratch, "--function absent", "sroa", "sroa").expect(2).says("`absent`");
    diverge(&scratch, "--function rotaet", "sroa", "sroa").expect(2).says("did you mean `rotate`?");
    scratch.irdiff("passes --function rotaet -- opt-22 -passes=sroa sum.ll").expect(2).says("did you mean `rotate`?");
    scratch.irdiff("diverge absent.log 'opt-22 -O1 sum.ll'").expect(2).says("`absent.log` is no file");
}

#[test]
fn the_vectorizer_comes_first_for_a_loop_that_only_one_side_vectorizes() {
    let sides = "'clang-19 -O2 -S -emit-llvm search.c' 'clang-22 -O2 -S -emit-llvm search.c'";
    let scratch = Scratch::with_sources();
    let ran = scratch.irdiff(&format!("diverge {sides}")).expect(1);
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert!(lines[0].starts_with("function search ends with "), "{}", ran.stdout);
    assert!(
        lines[2..5].iter().any(|row| row.starts_with("      0 ") && row.ends_with("loop-vectorize")),
        "{}",
        ran.stdout
    );
    let ran = scratch.irdiff(&format!("diverge --final {sides}")).expect(1).prints("x i8>");
    assert!(!ran.stdout.contains("the pipelines"));
}

#[test]
fn two_different_passes_each_show_their_own_diff() {
    let ran = diverge(&Scratch::with_ir("sum"), "--function rotate", "sroa", "instcombine").expect(1);
    ran.prints("from the shared state, on the left:\npass (2) sroa on rotate\nin function rotate:\n");
    ran.prints("from the shared state, on the right:\npass (2) instcombine on rotate\nin function rotate:\n");
}

#[test]
fn pair_follows_two_functions() {
    let scratch = Scratch::with_sources();
    let twins = "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n\
                 int g(int n) { return n < 2 ? n : g(n - 1) + g(n - 2); }\n\
                 int h(int n) { return n < 2 ? n : h(n - 1) + h(n - 3); }\n";
    scratch.write("twins.c", twins);
    let clang = "'clang-22 -O1 -c twins.c'";
    scratch.irdiff(&format!("diverge --codegen --pair f g {clang}")).expect(0);
    scratch.irdiff(&format!("diverge --pair f h {clang} {clang}")).expect(1).prints("function f / h: the pipelines");
    scratch.irdiff(&format!("diverge --pair f absent {clang}")).expect(2).says("no function named `absent`");
}

#[test]
fn each_instance_of_a_generic_function_is_followed_against_itself() {
    let rustc = "rustc -O --crate-name b --emit llvm-ir=out.ll instances.rs --edition";
    let run = Scratch::with_sources().irdiff(&format!("diverge '{rustc} 2018' '{rustc} 2021'")).expect(1);
    assert!(!run.marked_lines().iter().any(|line| line.contains("= mul i32")), "{}", run.stdout);
}

#[test]
fn a_trifle_is_named_once_and_the_pipelines_are_followed_past_it() {
    let scratch = Scratch::with_sources();
    let function = |name| format!("define i8 @{name}(i8 %a) #0 {{\n  %r = mul i8 %a, 2\n  ret i8 %r\n}}\n");
    let code = function("f") + "define void @g() #0 {\n  ret void\n}\n";
    scratch.write("a.ll", format!("{code}attributes #0 = {{ \"target-features\"=\"+sse\" }}"));
    scratch.write("b.ll", format!("{code}attributes #0 = {{ \"target-features\"=\"+cmov,+sse\" }}"));
    let ran = scratch.irdiff("diverge 'opt-22 -passes=adce a.ll' 'opt-22 -passes=instcombine b.ll'").expect(1);
    ran.prints("as with --ignore target").prints(">   %r = shl i8 %a, 1").prints("differs in 1 more function");
    assert_eq!(ran.stdout.matches("+cmov").count(), 1, "{}", ran.stdout);
    scratch.irdiff("diverge 'opt-22 -passes=adce a.ll' 'opt-22 -passes=adce b.ll'").expect(1).prints("+cmov");
}

#[test]
fn each_effect_has_its_pass() {
    let scratch = Scratch::with_sources();
    let source = "int small(int x) { return x * 3; }\nint large(int x) { return x * x * 5 + x / 7 + (x >> 3) * 9; }\n\
                  int both(int x) { return small(x) + large(x); }\n\
                  void fill(int *a, int *d, int n) { for (int i = 0; i < n; i++) a[i] = i ^ *d; }";
    scratch.write("f.c", source);
    let sides = |flags: &str| format!("'clang-22 -O2 -S -emit-llvm f.c' 'clang-22 -O2 -S -emit-llvm {flags} f.c'");
    let lower = sides("-mllvm -inline-threshold=-10");
    let ran = scratch.irdiff(&format!("diverge --function both {lower}")).expect(1);
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert_eq!(lines[1], "  worse:  `large` is no longer inlined [inline, on the left]", "{}", ran.stdout);
    assert!(lines[4].ends_with("  inline"), "{}", ran.stdout);

    let scalar = sides("-fno-vectorize");
    let ran = scratch.irdiff(&format!("diverge --effects --function fill {scalar}")).expect(1);
    ran.prints("a loop is no longer vectorized (width 4) [loop-vectorize, on the left]");
    assert!(!ran.stdout.contains("the pipelines"), "{}", ran.stdout);
    scratch.irdiff(&format!("diverge --effects --format json --function both {lower}")).prints(r#""pass":"inline""#);
}

#[test]
fn a_pass_with_an_effect_is_ranked_although_both_sides_run_it() {
    let scratch = Scratch::with_sources();
    let source = "static int large(int x) { return x * x * 5 + x / 7 + (x >> 3) * 9; }\n\
                  ATTRIBUTE static int small(int x) { return x * 3; }\nint both(int x) { return small(x) + large(x); }";
    scratch
        .write("a.c", source.replace("ATTRIBUTE", ""))
        .write("b.c", source.replace("ATTRIBUTE", "[[gnu::noinline]]"));
    let ran =
        scratch.irdiff("diverge --function both 'clang-22 -O2 -S -emit-llvm a.c' 'clang-22 -O2 -S -emit-llvm b.c'");
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert!(lines[1].contains("`small` is no longer inlined") && lines[3].ends_with("  inline"), "{}", ran.stdout);
}

#[test]
fn two_compilers_that_agree_do_not_part_and_what_is_skipped_is_said_once() {
    let scratch = Scratch::with_sources();
    scratch.write("f.c", "void use(char *);\nvoid f(void) { char buffer[8]; use(buffer); }");
    let ran = scratch.irdiff("diverge --loose 'clang-19 -O2 -c f.c' 'clang-22 -O2 -c f.c'");
    assert!(!ran.stdout.contains("llvm.lifetime"), "{}", ran.stdout);
    assert_eq!(ran.stderr.matches("skipped").count(), 1, "{}", ran.stderr);
}
