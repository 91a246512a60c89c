//! `irdiff a.c b.c`, and `--with`.

use super::*;

fn compare_sources(extension: &str, options: &str, text: &str) -> Run {
    let scratch = Scratch::new();
    write_sides(&scratch, text);
    let run = shell(
        &scratch,
        &format!("mv a.ll a.{extension}; mv b.ll b.{extension}; irdiff {options} a.{extension} b.{extension}"),
    );
    assert_eq!(std::fs::read_dir(scratch.root()).unwrap().count(), 2, "something was left behind");
    run
}

#[test]
fn c_and_cpp_are_optimized_and_compared() {
    for extension in ["c", "cpp"] {
        let same = compare_sources(extension, "", "int f(int x) { «return x + 1;|int one = 1; return one + x;» }");
        assert_eq!(same.expect(0).says("irdiff: running clang").says(" -O2 ").stdout, "");
        compare_sources(extension, "", "int f(int x) { return x + «1|2»; }").expect(1).prints("add nsw i32 %0, 2");
    }
}

#[test]
fn each_public_function_of_rust_is_compared() {
    for start in ["pub", "#[inline] pub", "#[inline(always)] pub", "#[no_mangle] pub extern \"C\""] {
        compare_sources("rs", "", &format!("{start} fn f(x: u32) -> u32 {{ x ^ «1|2» }}")).expect(1).prints("xor");
    }
    compare_sources("rs", "", "fn main() { std::process::exit(«1|2») }").expect(1);
}

#[test]
fn generic_code_of_rust_is_compared_though_it_has_no_ir() {
    let edit = "pub fn pick<T: Ord>(a: T, b: T) -> T { a.«max|min»(b) }\npub fn other() {}";
    compare_sources("rs", "", edit).expect(1).prints("MIR of pick").prints("min");
    compare_sources("rs", "--function pick", edit).expect(1);
    compare_sources("rs", "--exclude pick", edit).expect(0);
    compare_sources("rs", "", "«|// Moved.\n»pub fn pick<T: Ord>(«a|x»: T, b: T) -> T { «a|x».max(b) }").expect(0);
}

#[test]
fn a_private_helper_of_rust_shows_only_in_its_callers() {
    let extracted = "pub fn f(v: &[u32]) -> Option<u32> { v.first().map(|&x| «x ^ 5|h(x)») }\n\
                     «|fn h(x: u32) -> u32 { x ^ 5 }»";
    compare_sources("rs", "", extracted).expect(0);
    compare_sources("rs", "", "fn unused() -> u8 { «1|2» }").expect(2).says("nothing to compare");
}

#[test]
fn the_names_of_the_files_make_no_difference() {
    let scratch = Scratch::new();
    let cpp = "#include <cassert>\n#include \"h.h\"\nint g(); int x = g();\n\
               const char *name() { return __FILE_NAME__; }\nint f(int a) { assert(a); return h(a); }\n";
    let rust = "mod m;\npub fn f(v: &[u8], i: usize) -> u8 { v[i] / m::g(v) }\n";
    for file in ["old/a", "new/a", "new/b", "c", "-d"] {
        let folder = std::path::Path::new(file).parent().unwrap();
        scratch.write(format!("{file}.cpp"), cpp).write(format!("{file}.rs"), rust);
        scratch.write(folder.join("h.h"), "static int h(int a) { assert(a > 1); return a; }\n");
        scratch.write(folder.join("m.rs"), "pub fn g(v: &[u8]) -> u8 { v[3] }\n");
    }
    for extension in ["cpp", "rs"] {
        for (left, right) in [("old/a", "new/a"), ("old/a", "$PWD/new/b"), ("./c", "-d")] {
            shell(&scratch, &format!("irdiff -- {left}.{extension} {right}.{extension}")).expect(0);
        }
    }
    scratch.write("new/h.h", "static int h(int a) { assert(a > 2); return a; }\n");
    shell(&scratch, "irdiff old/a.cpp new/a.cpp").expect(1);
}

#[test]
fn with_gives_the_command_of_both_sides_or_of_each() {
    let scratch = Scratch::new();
    scratch.write("f.c", "int grows(int x) { return x + 1 > x; }\nint same(int x) { return 1; }");
    shell(&scratch, "irdiff f.c --with 'clang-22 -O2' --with 'clang-22 -O2 -fwrapv'").expect(1).prints("2147483647");
    shell(&scratch, "irdiff f.c --with '' --with -fwrapv").expect(1).prints("2147483647");
    shell(&scratch, "irdiff --pair grows same f.c").expect(0);
    shell(&scratch, "irdiff --pair grows same f.c --with 'env clang-19 -O2 -fwrapv -MD'").expect(1);
    assert_eq!(std::fs::read_dir(scratch.root()).unwrap().count(), 1);

    shell(&scratch, "clang-22 -O2 -S -emit-llvm f.c && irdiff f.ll f.c --with 'clang-22 -O2'").expect(0);
    shell(&scratch, "irdiff f.ll --with opt-22 --with 'opt-22 -passes=internalize'").expect(1).prints("internal");
}

#[test]
fn a_proof_sees_the_overflow_that_the_optimizer_would_erase() {
    let edit = "int f(int x) { return «x|(x + 1) - 1»; }";
    compare_sources("c", "", edit).expect(0);
    compare_sources("c", "--prove", edit).expect(1).says("-disable-llvm-passes").prints("differs");
}

#[test]
fn a_compile_error_is_trouble_with_the_message_of_the_compiler() {
    compare_sources("c", "", "int f(void) { return «1|nope»; }").expect(2).says("b.c:1:22: error").says("nope");
    compare_sources("rs", "", "pub fn f() -> u8 { «nope|1» }").expect(2).says("a.rs:1:20").says("nope");
}

#[test]
fn what_yields_no_ir_is_trouble() {
    let edit = "int f(void) { return «1|2»; }";
    compare_sources("c", "--with true", edit).expect(2).says("true wrote no LLVM IR");
    compare_sources("c", "--with no-such-compiler", edit).expect(2).says("cannot run no-such-compiler");
    compare_sources("c", "--with \"clang '\"", edit).expect(2).says("closing quote");
    compare_sources("c", "--with -O1 --with -O2 --with -O3", edit).expect(2).says("--with is given once");
    compare_sources("cpp", "", &format!("inline {edit}")).expect(2).says("nothing to compare");
    compare("--with clang-22", "@g = global i8 «1|2»").expect(2).says("a.ll is LLVM IR already");
    shell(&Scratch::new(), "irdiff f.c --with clang-22").expect(2).says("--with twice");
}

#[test]
fn a_quiet_run_does_not_say_what_it_runs() {
    let run = compare_sources("c", "-q", "int f(int x) { return x + «1|2»; }").expect(1);
    assert!(run.stdout.is_empty() && !run.stderr.contains("running"), "{}", run.stderr);
}

#[test]
fn dups_compiles_the_sources_that_are_named() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int f(int x) { return x * x + 1; }").write("b.c", "int g(int y) { return 1 + y * y; }");
    scratch.write("a.rs", "pub fn f(x: u8) -> u8 { x ^ 5 }\npub fn g(y: u8) -> u8 { 5 ^ y }").write("none.c", "");
    shell(&scratch, "irdiff dups a.c b.c").expect(0).says("running clang").prints("@f in a.c\n  @g in b.c\n");
    shell(&scratch, "irdiff dups a.rs").expect(0).prints("2 functions of 2 instructions are the same");
    shell(&scratch, "irdiff dups none.c").expect(2).says("nothing to search in none.c");
    shell(&scratch, "irdiff dups .").expect(2).says("found no file of IR");
}

#[test]
fn sources_in_directories_are_passed_over_with_a_hint() {
    let scratch = Scratch::new();
    scratch.write("a/f.c", "int one;").write("b/f.c", "int two;");
    shell(&scratch, "irdiff a b").expect(2).says("1 changed file of source code: f.c;").says("`irdiff build`");
}
