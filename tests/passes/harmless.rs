//! What irdiff adds to a command neither crashes the compiler nor leaves half-optimized files.

use crate::support::Scratch;

#[test]
fn no_combination_of_options_crashes_the_compiler() {
    let scratch = Scratch::with_ir("several");
    for compiler in ["clang-19 -O2 -c several.c", "clang-22 -O2 -c several.c", "llc-22 several.ll"] {
        for function in ["--function empty", "--function total"] {
            for depth in ["", "--codegen", "--quick", "--codegen --quick"] {
                let run = scratch.irdiff(&format!("passes --stat {function} {depth} -- {compiler}")).expect(0);
                let reaches_machine_code = depth.contains("--codegen") || compiler.starts_with("llc");
                let selects = run.stdout.contains("x86-isel") || run.stdout.contains("Instruction Selection");
                assert_eq!(selects, reaches_machine_code, "{compiler} {function} {depth}");
                assert!(depth.contains("--quick") || !run.stderr.contains("-print-module-scope"), "{}", run.stderr);
            }
        }
    }
}

#[test]
fn a_listing_that_is_cut_short_leaves_no_unoptimized_object() {
    let scratch = Scratch::with_sources();
    // The real run fails at once, so whatever is left is from the probe.
    scratch.write_script("cc", "case \"$*\" in *-print-before-changed*) exit 1 ;; esac; exec clang-22 \"$@\"");
    scratch.shell("clang-22 -O2 -c several.c -o plain.o").expect(0);
    for depth in ["", "--codegen"] {
        scratch.irdiff(&format!("passes --driver clang --function total {depth} -- ./cc -O2 -c several.c")).expect(2);
        scratch.shell("cmp several.o plain.o && rm several.o").expect(0);
    }
}

#[test]
fn a_bisection_puts_the_output_back() {
    let scratch = Scratch::with_ir("several");
    scratch.write("lib.rs", "#[no_mangle] pub fn f(x: u32) -> u32 { (0..4).map(|i| x ^ i).sum() }");
    let commands = [
        ("clang-22 -O2 -S several.c", "several.s", "! grep -q xmm[3-9] several.s"),
        ("opt-22 -O2 -S several.ll -o out.ll", "out.ll", "grep -q alloca out.ll"),
        ("rustc -O --crate-type=lib --emit=link,llvm-ir lib.rs", "lib.ll", "grep -q alloca lib.ll"),
    ];
    for (command, output, test) in commands {
        scratch.write(output, "mine");
        scratch.irdiff(&format!("bisect --test '{test}' -- {command}")).expect(0);
        assert_eq!(scratch.read(output), "mine");
    }
    assert!(!scratch.path("liblib.rlib").exists());
}
