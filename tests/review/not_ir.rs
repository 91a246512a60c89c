//! What could not be compared as IR: machine code, and the order of an archive's members.

use crate::support::Scratch;

const TRIPLE: &str = "int n(int x) { return x * 3; }";

/// In `a` and `b`: lib.a, with the same bitcode in f.o, and with n.o as `compile` makes it of each side's source.
fn archives(sources: [&str; 2], compile: [&str; 2]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("f.c", "int f(void) { return 1; }").write_both("n.c", sources[0], sources[1]);
    for (side, compile) in ["a", "b"].into_iter().zip(compile) {
        scratch.sh(&format!("cd {side}; clang-22 -flto -c ../f.c; {compile} -c n.c; ar rcS lib.a f.o n.o; rm *.c *.o"));
    }
    scratch
}

#[test]
fn machine_code_that_differs_is_in_every_format() {
    let scratch = archives([TRIPLE, &TRIPLE.replace('3', "5")], ["clang-22"; 2]);
    for format in ["", "-u ", "-y ", "--stat ", "--brief ", "--prove ", "--format markdown "] {
        scratch
            .irdiff(&format!("{format}a b"))
            .expect(1)
            .prints("lib.a(n.o)")
            .prints("machine code (not compared as IR)");
    }
    scratch.irdiff("--group a b").expect(1).prints("in `machine code`: 1 time in 1 part not compared as IR");
    scratch.irdiff("--format html a b").expect(1).prints("in 1 part not compared as IR").prints(".text");
    scratch.irdiff("--format json a b").expect(1).prints(r#""kind":"not-ir","name":{"left":"machine code""#);
    assert_eq!(scratch.irdiff("--name-only a/lib.a b/lib.a").expect(1).stdout, "n.o\n");
    scratch.sh("ar dS b/lib.a n.o").irdiff("a/lib.a b/lib.a").expect(1).prints("file n.o exists only in left");
}

#[test]
fn machine_code_counts_if_it_defines_a_chosen_symbol() {
    let scratch = archives([TRIPLE, &TRIPLE.replace('3', "5")], ["clang-22"; 2]);
    scratch.irdiff("a/lib.a b/lib.a f").expect(0);
    scratch.irdiff("a/lib.a b/lib.a n").expect(1);
    scratch.irdiff("--function ^n a b").expect(1);
    scratch.irdiff("a/lib.a a/lib.a n").expect(0);
    scratch.irdiff("a/lib.a b/lib.a other").expect(2);
}

#[test]
fn debug_sections_are_noise() {
    let source = "int g(int); static int t[4]; static int h(int x) { return t[x]++; } int n(int x) { return g(h(x)); }";
    let commented = format!("// A comment\n{source}");
    for target in ["x86_64-linux-gnu", "aarch64-linux-gnu", "arm64-apple-macos", "x86_64-windows-msvc"] {
        let compile = format!("clang-22 -g --target={target}");
        let scratch = archives([source, &commented], [&compile; 2]);
        scratch.irdiff("a b").expect(0);
        scratch.irdiff("--no-ignore debug-info a b").expect(1).prints("debug");
    }
    archives([source; 2], ["clang-22", "clang-22 -g"]).irdiff("a b").expect(0);
}

#[test]
fn all_else_in_an_object_is_compared() {
    let pairs = [
        [
            "int g(void), h(void); int n(void) { return g() - h(); }",
            "int g(void), h(void); int n(void) { return h() - g(); }",
        ],
        ["int t[4], *p = t + 1;", "int t[4], *p = t + 2;"],
        ["int n = 1;", "__attribute__((weak)) int n = 1;"],
        ["int n = 1;", "__attribute__((visibility(\"hidden\"))) int n = 1;"],
        ["int n = 1;", "_Alignas(64) int n = 1;"],
        ["int n[4];", "int n[8];"],
        ["int n = 1, m = 2;", "int m = 1, n = 2;"],
        ["#pragma comment(lib, \"m\")", "#pragma comment(lib, \"z\")"],
        [
            "__attribute__((section(\".debug_mine\"))) int n = 1;",
            "__attribute__((section(\".debug_mine\"))) int n = 2;",
        ],
    ];
    for [left, right] in pairs {
        // The debug info differs too, so that only the parts can tell.
        archives([left, &format!("\n{right}")], ["clang-22 -g"; 2]).irdiff("a b").expect(1).prints("machine code");
    }
}

#[test]
fn a_member_that_lost_its_bitcode_is_trouble() {
    let scratch = archives([TRIPLE; 2], ["clang-22 -flto", "clang-22"]);
    scratch.irdiff("a b").expect(2).prints("lib.a(n.o) could not be compared").says("no bitcode");
}

#[test]
fn a_member_of_text_shows_its_lines() {
    let scratch = archives([TRIPLE; 2], ["clang-22"; 2]);
    scratch.sh("for side in a b; do echo \"built in $side\" >notes; ar qS $side/lib.a notes; done");
    scratch.irdiff("a b").expect(1).prints(">   built in b");
}

#[test]
fn the_order_of_members_counts_if_they_define_one_symbol() {
    let constructor =
        |name| format!("int puts(); __attribute__((constructor)) static void c(void) {{ puts(\"{name}\"); }}");
    let inline = |name| format!("inline int g() {{ return 1; }} int {name}() {{ return g(); }}");
    let cases = [
        ("int g(void) { return 1; }".to_owned(), "int g(void) { return 2; }".to_owned(), "c", 1),
        ("__attribute__((weak)) int g = 1;".to_owned(), "int g = 2;".to_owned(), "c", 1),
        (constructor("p"), constructor("q"), "c -w", 1),
        ("static int g = 1; int *p = &g;".to_owned(), "static int g = 2; int *q = &g;".to_owned(), "c", 0),
        (inline("p"), inline("q"), "c++", 0),
    ];
    for (p, q, language, status) in cases {
        let scratch = Scratch::new();
        scratch.write("p.c", p).write("q.c", q);
        for flags in ["-flto", ""] {
            scratch
                .sh(&format!("rm -f *.a; clang-22 -flto -x {language} -c p.c; clang-22 {flags} -x {language} -c q.c"));
            let report = scratch.sh("ar qcS 1.a p.o q.o; ar qcS 2.a q.o p.o").irdiff("1.a 2.a").expect(status);
            assert_eq!(report.stdout.contains("is defined by q.o, p.o"), status == 1, "{report:?}");
        }
    }
}

#[test]
fn the_order_of_members_follows_the_selection() {
    let scratch = Scratch::new();
    scratch.write("p.c", "int g = 1, p;").write("q.c", "int g = 2;");
    scratch.sh("clang-22 -flto -c p.c q.c; mkdir a b; ar qcS a/lib.a p.o q.o; ar qcS b/lib.a q.o p.o");
    scratch.irdiff("a b g").expect(1).prints("file lib.a(order)\nin the order of members");
    scratch.irdiff("a b p").expect(0);
}

#[test]
fn each_section_of_bitcode_is_compared() {
    let scratch = Scratch::new();
    scratch.write("f.c", "int f(void) { return N; }").write("g.c", "int g(void) { return 0; }");
    scratch.sh("clang-22 -fembed-bitcode -c g.c; clang-22 -flto -ffat-lto-objects -c g.c -o fat.o
        for n in 1 2; do clang-22 -DN=$n -fembed-bitcode -c f.c
            ld -r --unique=.llvmbc g.o f.o -o unique$n.o; ld -r fat.o f.o -o mixed$n.o; done");
    scratch.irdiff("unique1.o unique2.o").expect(1).prints("ret i32 2");
    scratch.irdiff("mixed1.o mixed2.o").expect(1).prints("ret i32 2");
}

#[test]
fn thin_archives_are_read_as_gnu_ar_writes_them() {
    let scratch = Scratch::new();
    scratch.write("f.c", "int f(void) { return N; }").write("g.c", "int g(void) { return 0; }");
    let build = |side: &str, value: u32| {
        scratch.sh(&format!(
            "rm -rf {side}; mkdir {side}; cd {side}; clang-22 -DN={value} -flto -c ../f.c ../g.c
            ar rcST absolute.a $PWD/f.o $PWD/g.o; ar rcS inner.a f.o g.o; ar rcST nested.a inner.a
            llvm-ar-22 rcT relative.a f.o g.o"
        ));
    };
    build("a", 1);
    for (value, status) in [(1, 0), (2, 1)] {
        build("b", value);
        for name in ["absolute", "nested", "relative"] {
            let report = scratch.irdiff(&format!("a/{name}.a b/{name}.a")).expect(status);
            assert_eq!(report.stdout.contains("ret i32 2"), status == 1, "{report:?}");
        }
    }
}

#[test]
fn machine_code_that_was_linked_with_bitcode_is_compared() {
    let scratch = Scratch::new();
    scratch.write(
        "main.c",
        "int n(int), puts(const char *); extern void *stdout; int main(void) { return !stdout + n(puts(\"\")); }",
    );
    scratch.write("1.c", TRIPLE).write("2.c", format!("\n{TRIPLE}")).write("3.c", TRIPLE.replace('3', "5"));
    scratch.sh("clang-22 -fembed-bitcode -c main.c
        for n in 1 2 3; do cp $n.c n.c; clang-22 -g -c n.c; ld -r main.o n.o -o mixed.o; ar rcS $n.a mixed.o
            mv mixed.o $n.o; clang-22 main.o n.o -o $n.out; done");
    for ending in ["o", "a", "out"] {
        scratch.irdiff(&format!("1.{ending} 2.{ending}")).expect(0);
        scratch.irdiff(&format!("1.{ending} 3.{ending}")).expect(1).prints("in machine code");
        scratch.irdiff(&format!("1.{ending} 3.{ending} main")).expect(0);
        scratch.irdiff(&format!("1.{ending} 3.{ending} n")).expect(1);
    }
}

#[test]
fn machine_code_that_has_its_bitcode_is_not() {
    let scratch = Scratch::new();
    scratch.write(
        "f.cpp",
        r#"#include <stdio.h>
        asm(".globl in_assembly\nin_assembly:");
        thread_local int counter = 1; int table[4]; struct S { S() { puts(""); } ~S(); } s; S::~S() {}
        int main() { try { fputs("", stdout); throw 1; } catch (int) { return counter; } }"#,
    );
    for flags in ["-c -fembed-bitcode", "-c -O2 -fembed-bitcode -femulated-tls", "-fembed-bitcode"] {
        scratch.sh(&format!("clang++-22 {flags} f.cpp -o f; llvm-objcopy-22 --dump-section .llvmbc=f.bc f"));
        scratch.irdiff("f f.bc").expect(0);
    }
}

#[test]
fn a_file_that_assembly_includes_is_compared() {
    let scratch = Scratch::new();
    scratch.write("f.c", r#"__asm__(".globl table\ntable: .incbin \"data\"");"#).write_both("data", "1", "2");
    scratch.sh("for side in a b; do (cd $side; clang-22 -fembed-bitcode -c ../f.c); done");
    scratch.irdiff("a/f.o b/f.o").expect(1).prints("machine code (not compared as IR)");
}

#[test]
fn no_file_with_bitcode_in_it_is_passed_over() {
    let wasm = "clang-22 --target=wasm32 -fembed-bitcode -c n.c";
    for (make, status) in [
        (wasm.to_owned(), 2),
        (format!("{wasm}; ar rcS n.a n.o n.o; rm n.o"), 2),
        ("clang-22 -flto -c n.c; ar rcS n.a n.o; gzip n.a; rm n.o".to_owned(), 1),
        ("clang-22 -flto -c n.c; ar rcS in.a n.o; ar rcS n.a in.a in.a; rm n.o in.a".to_owned(), 1),
    ] {
        let scratch = Scratch::new();
        scratch.write_both("n.c", TRIPLE, TRIPLE.replace('3', "5")).write_both("same.ll", "", "");
        scratch.sh(&format!("for side in a b; do (cd $side; {make}; rm n.c); done"));
        let run = scratch.irdiff("a b");
        assert!((1..=status).contains(&run.status) && !run.stderr.contains("passed over"), "{make}: {run:?}");
    }
}
