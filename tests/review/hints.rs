//! Leading the user to their own code: names that match nothing, and the source of inlined lines.

use crate::support::{Scratch, function};

#[test]
fn a_name_that_matches_nothing_gets_the_nearest_ones() {
    let module =
        |operation| ["parse_header", "_ZN1VIiE4pushEl", "other"].map(|name| function(name, operation)).concat();
    let scratch = Scratch::new();
    scratch.write_both("x.ll", module("add"), module("sub"));
    for inputs in ["a b", "a/x.ll b/x.ll"] {
        scratch.irdiff(&format!("{inputs} --function parse_haeder")).expect(2).says("did you mean `parse_header`?");
        scratch.irdiff(&format!("{inputs} --function V::psh")).expect(2).says("did you mean `V<int>::push(long)`?");
        scratch.irdiff(&format!("{inputs} push")).expect(2).says("did you mean `_ZN1VIiE4pushEl`?");
        assert_eq!(scratch.irdiff(&format!("{inputs} --function xyz")).stderr, "irdiff: no function matches `xyz`\n");
    }
}

#[test]
fn a_function_that_was_inlined_is_said_to_be() {
    let scratch = Scratch::new();
    scratch
        .write("f.c", "void g(void); static void helper(int x) { if (x) g(); } void user(int x) { helper(x); g(); }");
    for flags in ["-g", "-fno-discard-value-names"] {
        scratch.sh(&format!("clang-22 -O2 -S -emit-llvm {flags} f.c"));
        scratch.irdiff("f.ll f.ll --function helper").expect(2).says("it was inlined into `user`");
    }
}

#[test]
fn a_line_of_a_library_is_headed_by_the_line_that_uses_it() {
    let source =
        |factor| format!("#[unsafe(no_mangle)]\npub fn f(x: u32) -> u32 {{\n    x.wrapping_mul({factor})\n}}\n");
    let scratch = Scratch::new();
    scratch.write_both("eval.rs", source(3), source(5));
    scratch.sh("for side in a b; do (cd $side; rustc -O -g --crate-type=lib --emit=llvm-ir eval.rs); done");
    scratch.irdiff("a/eval.ll b/eval.ll").expect(1).prints("; eval.rs:3\n");

    let source = |limit| format!("#include <algorithm>\nint f(int x) {{\n  return std::max(x, {limit});\n}}\n");
    scratch.write_both("f.cpp", source(3), source(5));
    scratch.sh("for side in a b; do (cd $side; clang-22 -O2 -g -S -emit-llvm f.cpp); done");
    scratch.irdiff("a/f.ll b/f.ll").expect(1).prints("; f.cpp:3\n");
}

#[test]
fn a_line_of_a_dependency_by_itself_is_its_own() {
    let source = |factor| format!("static int g(int x) {{ return x * {factor}; }}\nint f(int x) {{ return g(x); }}\n");
    let scratch = Scratch::new();
    scratch.write_both("registry/src/dep/f.c", source(3), source(5));
    scratch.sh("for side in a b; do (cd $side/registry/src/dep; clang-22 -O2 -g -S -emit-llvm f.c); done");
    scratch.irdiff("a b").expect(1).prints("; f.c:1\n");
}
