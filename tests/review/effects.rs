//! `--effects`, on what clang and rustc really write.

use crate::support::{Run, Scratch, function};

const ADD: &str =
    "void add(int *restrict a, int *restrict b, int n) {\n  for (int i = 0; i < n; i++) a[i] += b[i];\n}\n";
const DIGIT: &str = "static int clamp(int x) { return x < 0 ? 0 : x > 9 ? 9 : x; }\n\
                     int digit(int x) {\n  return 48 + clamp(x);\n}\n";

/// `a/f.ll` and `b/f.ll`, from each side's source and flags.
fn compiled(sources: [&str; 2], flags: [&str; 2]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_both("f.c", sources[0], sources[1]);
    for (side, flags) in ["a", "b"].into_iter().zip(flags) {
        scratch.sh(&format!("cd {side}; clang-22 --target=x86_64-linux-gnu -w -O2 -S -emit-llvm {flags} f.c; rm f.c"));
    }
    scratch
}

fn lines_of_effects(run: &Run) -> Vec<String> {
    run.lines_starting("  ").iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// The effects are `expected` with debug info, and the same but for their places without it. With the sides exchanged,
/// what was worse is better.
#[track_caller]
fn check(sources: [&str; 2], flags: [&str; 2], expected: &[&str]) {
    let with_debug_info = flags.map(|flags| format!("{flags} -g"));
    let scratch = compiled(sources, with_debug_info.each_ref().map(String::as_str));
    assert_eq!(lines_of_effects(&scratch.irdiff("--effects a b").expect(1)), expected);
    let worse = expected.iter().filter(|line| line.starts_with("worse")).count();
    assert_eq!(scratch.irdiff("--effects b a").lines_starting("  better").len(), worse);

    let without_places: Vec<&str> = expected.iter().filter_map(|line| line.split(" ;").next()).collect();
    assert_eq!(lines_of_effects(&compiled(sources, flags).irdiff("--effects a b").expect(1)), without_places);
}

#[test]
fn vectorizing() {
    let lost = "worse: a loop is no longer vectorized (width 4) ; f.c:2";
    check([ADD; 2], ["", "-fno-vectorize"], &[lost]);
    check([ADD; 2], ["", "-fno-vectorize -fno-unroll-loops"], &[lost]);
    let wider = "better: a loop is vectorized with width 8 instead of 4 ; f.c:2";
    check([ADD; 2], ["", "-mavx2"], &[wider]);
    let scalable = "better: a loop is vectorized with width vscale x 4 instead of 4 ; f.c:2";
    check([ADD; 2], ["--target=aarch64", "--target=aarch64 -march=armv9-a -mtune=neoverse-v1"], &[scalable]);
}

#[test]
fn a_loop_is_known_again_after_an_edit() {
    let sum = "int sum(short *p, int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++) s += p[i];\n  BEFORE\n  \
               for (int i = 0; i < n; i++) { p[i] = p[i] * 3; AFTER }\n  return s;\n}\nvoid note(void);";
    let old = sum.replace("BEFORE", "").replace("AFTER", "");
    let new = format!("void note(void);{}", sum.replace("BEFORE", "\n\n").replace("AFTER", "note();"));
    let expected =
        ["worse: a loop is no longer vectorized (width 8) ; f.c:7", "worse: calls in a loop: 0 -> 1 ; f.c:7"];
    check([&old, &new], [""; 2], &expected);
}

#[test]
fn unrolling() {
    let lost = "worse: a loop is no longer unrolled (4 times) ; f.c:2";
    check([ADD; 2], ["-fno-vectorize", "-fno-vectorize -fno-unroll-loops"], &[lost]);
    let by = |times| ADD.replace("  for", &format!("_Pragma(\"unroll {times}\") for"));
    check([&by(4), &by(8)], ["-fno-vectorize"; 2], &["better: a loop is unrolled 8 times instead of 4 ; f.c:2"]);
    let four = "void g(int);\nvoid f(void) { for (int i = 0; i < 4; i++) g(i); }";
    check([four; 2], ["", "-fno-unroll-loops"], &["worse: a loop is no longer fully unrolled ; f.c:2"]);
    let table =
        "void g(int); static const int t[] = {7, 2, 5, 0};\nvoid f(void) { for (const int *p = t; *p; p++) g(*p); }";
    check([table; 2], ["", "-fno-unroll-loops"], &["worse: a loop is no longer fully unrolled ; f.c:2"]);
}

#[test]
fn inlining() {
    let lost = "worse: `clamp` is no longer inlined ; f.c:3";
    check([DIGIT; 2], ["", "-fno-inline"], &[lost]);
    check([DIGIT, &format!("__attribute__((noinline)) {DIGIT}")], [""; 2], &[lost]);
}

#[test]
fn what_a_callee_costs_is_no_effect_of_its_own() {
    let source = "void *malloc(unsigned long); void use(void *, void *);\n\
                  void helper(int n) { char buffer[64]; for (int i = 0; i < n; i++) use(buffer, malloc(i)); }\n\
                  void f(int n) { helper(n + 1); }";
    check([source; 2], ["-fno-inline", ""], &["better: `helper` is now inlined ; f.c:3"]);
}

#[test]
fn a_call_that_comes_with_an_inlined_callee_is_no_lost_inlining() {
    let source = "int g(int); __attribute__((noinline)) int inner(int x) { return g(x) * 3; }\n\
                  ATTRIBUTE int outer(int x) { return inner(x + 1) - 7; }\nint f(int x) { return outer(x) * 3; }";
    let flags = ["-DATTRIBUTE=", "'-DATTRIBUTE=__attribute__((noinline))'"];
    check([source; 2], flags, &["worse: `outer` is no longer inlined ; f.c:3"]);
}

#[test]
fn a_call_that_was_deleted_was_not_inlined() {
    let source = "int total;\n__attribute__((noinline)) void count(int x) { total = total * 31 + x; }\n\
                  int f(int x) { CALL return x - 1; }";
    check([&source.replace("CALL", "count(x);"), &source.replace("CALL", "")], [""; 2], &[]);
    let source = source.replace("void count", "static void count");
    check([&source.replace("CALL", "count(x);"), &source.replace("CALL", "")], [""; 2], &[]);
}

#[test]
fn stack_copies_and_allocations() {
    let source = |body: &str| {
        format!(
            "void *malloc(unsigned long); void use(void *); struct s {{ char c[SIZE]; }};\nvoid f(struct s *p) {{ {body} }}"
        )
    };
    let (direct, copy) = (source("use(p);"), source("struct s own = *p; use(&own);"));
    let copies = "worse: calls of memcpy, memmove or memset: 0 -> 1 ; f.c:2";
    check([&direct, &copy], ["-DSIZE=100"; 2], &["worse: bytes of stack: 0 -> 100", copies]);
    let longer = "worse: bytes that memcpy, memmove or memset write: 100 -> 200 ; f.c:2";
    check([&copy; 2].map(String::as_str), ["-DSIZE=100", "-DSIZE=200"], &["worse: bytes of stack: 100 -> 200", longer]);
    check([&direct, &source("use(malloc(8));")], ["-DSIZE=1"; 2], &["worse: allocations: 0 -> 1 ; f.c:2"]);
}

#[test]
fn work_inside_a_loop() {
    let source = "void f(int *QUALIFIER a, int *d, int n) {\n  for (int i = 0; i < n; i++) a[i] = n / *d;\n}";
    let flags = ["-DQUALIFIER=restrict", "-DQUALIFIER="].map(|flag| format!("-fno-vectorize -fno-unroll-loops {flag}"));
    let expected = ["worse: divisions in a loop: 0 -> 1 ; f.c:2", "worse: loads in a loop: 0 -> 1 ; f.c:2"];
    check([source; 2], flags.each_ref().map(String::as_str), &expected);
}

#[test]
fn checks_of_c() {
    let source = "int t[8];\nint f(int i, int j) { return t[i] + j; }";
    for (flags, kind) in [
        ("-ftrapv", "overflow"),
        ("-fsanitize=signed-integer-overflow", "overflow"),
        ("-fsanitize=array-bounds", "bounds"),
        ("-fsanitize=array-bounds -fsanitize-trap=all", "bounds"),
    ] {
        let run = compiled([source; 2], ["", flags]).irdiff("--effects a b");
        assert_eq!(lines_of_effects(&run), [format!("worse: {kind} checks: 0 -> 1")], "{flags}");
    }
}

#[test]
fn checks_of_rust_have_the_users_own_line() {
    let source =
        |body: &str| format!("#[unsafe(no_mangle)]\npub fn f(t: &[u8; 16], i: usize) -> u8 {{\n    {body}\n}}\n");
    for (body, expected) in [
        ("t[i & 31]", "bounds checks"),
        ("*t.get(i).unwrap()", "other ways to panic or trap"),
        ("t[0] / t[1]", "checks for division by zero"),
        ("t[0] + t[1]", "overflow checks"),
    ] {
        let scratch = Scratch::new();
        scratch.write_both("f.rs", source("t[i & 15]"), source(body));
        scratch.sh(
            "for side in a b; do (cd $side; rustc -O -g -Coverflow-checks --crate-type=lib --emit=llvm-ir f.rs); done",
        );
        assert_eq!(lines_of_effects(&scratch.irdiff("--effects a b")), [format!("worse: {expected}: 0 -> 1 ; f.rs:3")]);
    }
}

#[test]
fn losses_and_growth_come_first_and_the_rest_is_counted() {
    let calls = |name: &str, count: usize| {
        format!("define void @{name}() {{\n{}ret void }}\n", "fence seq_cst\n".repeat(count))
    };
    let scratch = compiled([DIGIT; 2], ["", "-fno-inline"]);
    let left = calls("little", 1) + &calls("much", 1) + &calls("shrank", 3) + &function("plain", "add");
    scratch.write_both(
        "g.ll",
        left,
        calls("little", 2) + &calls("much", 9) + &calls("shrank", 1) + &function("plain", "sub"),
    );
    let expected = "\
6 functions changed, 3 grew and 2 shrank: 14 -> 23 instructions (+64%)
inlined 1 worse

f.ll: digit: 4 -> 3 instructions (-25%)
  worse:  `clamp` is no longer inlined
g.ll: much: 2 -> 10 instructions (+400%)
f.ll: clamp: 0 -> 3 instructions (new)
g.ll: little: 2 -> 3 instructions (+50%)
changed without an effect: 2 functions
";
    assert_eq!(scratch.irdiff("--effects a b").expect(1).stdout, expected);
    assert_eq!(scratch.irdiff("--effects a a").expect(0).stdout, "");
}

#[test]
fn names_are_short_but_in_json() {
    let scratch = Scratch::new();
    scratch.write("f.cpp", "#include <vector>\nint first(std::vector<int> &v) { return v.front() + 1; }");
    scratch.sh("clang-22 -O2 -S -emit-llvm f.cpp -o a.ll; clang-22 -O2 -fno-inline -S -emit-llvm f.cpp -o b.ll");
    let run = scratch.irdiff("--effects a.ll b.ll").prints("\nfirst: ").prints("::front` is no longer inlined");
    assert!(!run.stdout.contains("allocator"), "{}", run.stdout);
    scratch.irdiff("--effects --format json a.ll b.ll").prints("<int> >::front()` is no longer inlined");
}

#[test]
fn every_format_has_them() {
    let scratch = compiled([ADD; 2], ["-g", "-g -fno-vectorize"]);
    let section =
        &scratch.irdiff("--effects --format json a/f.ll b/f.ll").expect(1).json()["entries"][0]["sections"][0];
    let expected = serde_json::json!([{"kind": "vectorized", "left": 4, "right": 0, "worse": true,
        "description": "a loop is no longer vectorized (width 4)", "source": "f.c:2"}]);
    assert_eq!(section["effects"], expected);
    assert!(section["instructions"]["left"].as_u64() > Some(20) && section["bytes"].is_null());
    assert!(!scratch.irdiff("--format json a b").stdout.contains("\"effects\""));
    scratch
        .irdiff("--effects --format markdown a b")
        .prints("| **worse:** a loop is no longer vectorized (width 4) at `f.c:2` |");
    scratch.irdiff("--effects -u a b").prints("@@ function add").prints("no longer vectorized");
}

#[test]
fn sources_revisions_and_builds_have_them() {
    let scratch = Scratch::plain_repository(&[("f.c", DIGIT)]);
    scratch.sh("cp f.c old.c; clang-22 -O2 -S -emit-llvm f.c").commit();
    scratch.write("f.c", format!("__attribute__((noinline)) {DIGIT}")).sh("clang-22 -O2 -S -emit-llvm f.c");
    for arguments in ["old.c f.c", "git", "build HEAD -- clang-22 -O2 -c f.c"] {
        let run = scratch.irdiff(&format!("--effects {arguments}")).expect(1).prints("`clamp` is no longer inlined");
        assert_eq!(run.stdout.contains(" bytes"), arguments.starts_with("build") && cfg!(target_os = "linux"));
    }
}

#[test]
fn objects_give_the_bytes_of_code() {
    let scratch = Scratch::new();
    let source = |count| format!("void f(void) {{ __asm__(\".skip {count}\"); }}");
    scratch.write_both("f.c", source(9), source(19));
    let compile = "clang-22 --target=x86_64-linux-gnu -O2 -fembed-bitcode -c f.c; cp f.o g.o; ar rcS lib.a f.o g.o";
    scratch.sh(&format!("for side in a b; do (cd $side; {compile}); done"));
    for inputs in ["a/f.o b/f.o", "a/lib.a b/lib.a"] {
        scratch.irdiff(&format!("--effects {inputs}")).expect(1).prints("f: 2 instructions, 10 -> 20 bytes (+100%)");
    }
}

#[test]
fn odd_loops_and_numbers_do_no_harm() {
    let module = |step: &str| {
        format!(
            "define void @f(ptr %p, i1 %c) {{
            entry: %big = alloca [9223372036854775807 x i8], i64 9223372036854775807
                   br i1 %c, label %one, label %two
            one:   br i1 %c, label %two, label %loop
            two:   br label %one
            loop:  %i = phi i128 [ -170141183460469231731687303715884105728, %one ], [ %next, %loop ]
                   store <1 x i8> zeroinitializer, ptr %p
                   %next = add i128 %i, {step}
                   %done = icmp eq i128 %next, 170141183460469231731687303715884105727
                   br i1 %done, label %end, label %loop, !llvm.loop !0
            end:   ret void
            dead:  br label %dead
            }}
            !0 = distinct !{{!0, !1}}
            !1 = !{{!\"llvm.loop.unroll.disable\"}}"
        )
    };
    for step in ["0", "-170141183460469231731687303715884105728", "%i"] {
        let run = Scratch::with_pair(&module("1"), &module(step)).irdiff("--effects a.ll b.ll").expect(1);
        assert_eq!(lines_of_effects(&run), [""; 0]);
    }
}
