//! `--codegen`, `llc`, and `bisect` in code generation.

use crate::support::Scratch;

const CLANG: &str = "clang-22 -O1 -fno-discard-value-names -c sum.c";

fn with_optimized_ir() -> Scratch {
    let scratch = Scratch::with_sources();
    scratch.shell("clang-22 -O1 -fno-discard-value-names -S -emit-llvm sum.c").expect(0);
    scratch
}

#[test]
fn llc_goes_through_passes_on_ir_and_on_machine_code() {
    let scratch = with_optimized_ir();
    for options in ["", "--function sum", "--quick"] {
        let ran = scratch.irdiff(&format!("passes {options} -- llc-22 sum.ll")).expect(0);
        ran.prints("pass (2) Loop Strength Reduction on loop in function sum\nin function sum:\n").prints("%scevgep");
        ran.prints("x86-isel on function (sum)\nmachine function @sum exists only in right");
        ran.prints("peephole-opt on function (sum)\nin machine function sum:\n").prints(">   CMP64rr");
        assert!(!ran.stdout.contains("Debug Variable Analysis"), "{}", ran.stdout);
        assert_eq!(ran.stderr.lines().count(), usize::from(options == "--quick"), "{}", ran.stderr);
    }
}

#[test]
fn llc_may_start_from_machine_code() {
    let scratch = with_optimized_ir();
    scratch.shell("llc-22 -stop-before=peephole-opt sum.ll -o sum.mir").expect(0);
    let ran = scratch.irdiff("passes -- llc-22 -run-pass=peephole-opt sum.mir -o out.mir").expect(0);
    assert_eq!(ran.passes(), ["(1) peephole-opt on function (sum)"]);
}

#[test]
fn other_targets_and_versions() {
    let scratch = with_optimized_ir();
    let ran = scratch.irdiff("passes --codegen --stat -- clang-22 --target=aarch64 -O1 -fglobal-isel -c sum.c");
    ran.expect(0).prints("irtranslator").prints("RegBankSelect").prints("Loop Strength Reduction");
    let ran = scratch.irdiff("passes --codegen --pass loop-reduce --pass peephole-opt -- clang-19 -O1 -c sum.c");
    assert_eq!(ran.expect(0).prints("Peephole Optimizations on function (sum)").passes().len(), 2);
    let ran = scratch.irdiff("passes --codegen --function overflow::main --stat -- rustc -O --emit=obj overflow.rs");
    ran.expect(0).prints("Virtual Register Rewriter");
}

#[test]
fn blame_finds_a_machine_instruction() {
    let scratch = Scratch::with_sources();
    let ran = scratch.irdiff(&format!("passes --codegen --blame CMP64rr -- {CLANG}")).expect(0);
    assert!(matches!(ran.passes()[..], [pass] if pass.contains("peephole-opt")), "{}", ran.stdout);
    scratch.irdiff(&format!("passes --codegen --blame ROL32 -- {CLANG}")).expect(0).prints("x86-isel");
}

#[test]
fn saved_logs_of_each_kind_name_the_same_pass() {
    let scratch = with_optimized_ir();
    for way in ["-print-after-all", "-print-before-all", "-print-changed"] {
        scratch.shell(&format!("llc-22 sum.ll {way} 2>log")).expect(0);
        let ran = scratch.irdiff("passes --codegen --blame CMP64rr log").expect(0);
        assert_eq!(ran.passes(), ["Peephole Optimizations (peephole-opt) on sum"], "{way}");
    }
}

#[test]
fn one_line_says_what_is_missing() {
    let scratch = Scratch::with_sources();
    let ran = scratch.irdiff(&format!("passes -- {CLANG}")).expect(0).says("--codegen shows them");
    assert_eq!(ran.stderr.lines().count(), 1);
    scratch.irdiff(&format!("passes --codegen -- {CLANG} -emit-llvm")).expect(0).says("any pass of code generation");
}

#[test]
fn diverge_names_a_pass_that_is_turned_off() {
    let scratch = Scratch::with_sources();
    scratch.irdiff(&format!("diverge --codegen '{CLANG}' '{CLANG}'")).expect(0);
    let ran = scratch.irdiff(&format!("diverge --codegen '{CLANG}' '{CLANG} -mllvm -disable-lsr'")).expect(1);
    ran.prints(" 0  Loop Strength Reduction (loop-reduce)\n");
}

#[test]
fn bisect_shows_a_pass_on_ir() {
    let ran = with_optimized_ir().irdiff(
        "bisect --save kept --test '! grep -q scevgep out.mir' -- llc-22 sum.ll -stop-after=finalize-isel -o out.mir",
    );
    ran.expect(0).prints("first bad pass: (2) Loop Strength Reduction on loop in function sum\nin function sum:\n");
}

#[test]
fn bisect_shows_and_saves_a_pass_on_machine_code() {
    let scratch = with_optimized_ir();
    for (llc, pass) in [("llc-22", "peephole-opt"), ("llc-19", "Peephole Optimizations")] {
        scratch.shell(&format!("clang-{} -O1 -S -emit-llvm sum.c", &llc[4..])).expect(0);
        let test = "! grep -q CMP64rr out.mir";
        let command = format!("{llc} -fast-isel=false sum.ll -stop-after=phi-node-elimination -o out.mir");
        let ran = scratch.irdiff(&format!("bisect --save {llc} --test '{test}' -- {command}")).expect(0);
        ran.prints(&format!(") {pass} on function (sum)\nin machine function sum:\n")).prints(">   CMP64rr");
        scratch.irdiff(&format!("{llc}/before.mir {llc}/after.mir")).expect(1).prints(">   CMP64rr");
    }
}

#[test]
fn a_pass_on_regions_gets_its_own_change() {
    let scratch = Scratch::with_sources();
    scratch.shell("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O1 -S -emit-llvm sum.c").expect(0);
    for options in ["", "--quick"] {
        let ran = scratch.irdiff(&format!("passes {options} --blame 'br .*%Flow' -- llc-22 sum.ll")).expect(0);
        assert_eq!(ran.passes()[0], "Structurize control flow (structurizecfg) on sum", "{options}");
    }
    scratch.shell("llc-22 sum.ll -print-after-all 2>&1 | $IRDIFF passes --codegen").expect(0).prints("S_CBRANCH");
}
