//! Getting about a history: choosing passes, saving their results, `--quick` and the pager.

use std::collections::BTreeSet;
use std::fs;

use crate::support::Scratch;

const OPT: &str = "opt-22 -passes=sroa,instcombine,simplifycfg,adce -disable-output sum.ll";

#[test]
fn passes_are_chosen_by_number_and_left_out_by_pattern() {
    let scratch = Scratch::with_ir("sum");
    let numbers = |options: &str| -> Vec<u32> {
        let ran = scratch.irdiff(&format!("passes {options} -- {OPT}")).expect(0);
        ran.passes().iter().map(|pass| pass[1..pass.find(')').unwrap()].parse().unwrap()).collect()
    };
    assert_eq!(numbers(""), [1, 2, 3, 5, 6]);
    assert_eq!(numbers("--pass 2"), [2]);
    assert_eq!(numbers("--pass 1,3-5"), [1, 3, 5]);
    assert_eq!(numbers("--pass 5- --pass simplify"), [3, 5, 6]);
    assert_eq!(numbers("--exclude-pass sroa --exclude-pass 3"), [2, 6]);
    scratch.irdiff(&format!("passes --pass 5-3 -- {OPT}")).expect(2).says("must not end before");
}

#[test]
fn the_hint_lists_only_passes_that_have_a_diff() {
    let scratch = Scratch::with_sources();
    let passes = |options: &str| {
        scratch.irdiff(&format!("passes --function rotate {options} -- clang-22 -O2 -S -emit-llvm sum.c"))
    };
    let hint = passes("--pass nothing").expect(0).stderr;
    let (_, listed) = hint.trim().split_once("it has changes by ").unwrap();
    for pass in listed.split(", ") {
        passes(&format!("--pass '^{pass}$'")).prints("function ");
    }
}

#[test]
fn save_keeps_the_ir_after_each_listed_pass() {
    let scratch = Scratch::with_ir("sum");
    let save = format!("passes --function rotate --save kept -- {OPT}");
    scratch.irdiff(&save).expect(0);
    assert_eq!(fs::read_dir(scratch.path("kept")).unwrap().count(), 2);
    scratch.irdiff("kept/0001-sroa-5.ll kept/0002-instcombine-6.ll").expect(1).prints("llvm.fshl");
    scratch.irdiff(&save).expect(2).says("does not overwrite");
}

#[test]
fn blame_follows_a_line_of_source() {
    let scratch = Scratch::with_sources();
    let blame = |place: &str, debug: &str| {
        scratch.irdiff(&format!("passes --blame {place} -- clang-22 -O1 {debug} -S -emit-llvm ./sum.c")).expect(0)
    };
    let ran = blame("sum.c:1", "-g").prints("instcombine on rotate").prints("llvm.fshl");
    assert!(!ran.stdout.contains("getelementptr"), "{}", ran.stdout);
    blame("um.c:1", "-g").says("no pass in the log changes an instruction from um.c:1");
    blame("sum.c:1", "").says("they need -g");
}

#[test]
fn brief_has_clang_keep_names() {
    let scratch = Scratch::with_sources();
    scratch
        .irdiff("passes --brief --pass loop-rotate -- clang-22 -O1 -S -emit-llvm sum.c")
        .expect(0)
        .prints("%for.body");
}

#[test]
fn quick_lists_the_same_passes() {
    let scratch = Scratch::with_sources();
    for command in ["clang-22 -O2 -g -c sum.c", "clang-22 -O3 -c vanishing.c"] {
        let numbers = |options: &str| -> BTreeSet<String> {
            let ran = scratch.irdiff(&format!("passes {options} -- {command}")).expect(0);
            ran.passes().iter().map(|pass| pass.split(" on ").next().unwrap().to_owned()).collect()
        };
        assert_eq!(numbers("--quick"), numbers(""), "{command}");
    }
    // It has no -print-loop-func-scope.
    let ran = scratch.irdiff("passes --quick -- clang-19 -O1 -S -emit-llvm sum.c").expect(0);
    ran.prints("llvm.fshl").says("what `#0` and `!3` stand for is not compared");
}

#[test]
fn a_terminal_gets_the_report_through_the_pager() {
    let scratch = Scratch::with_ir("sum");
    let on_terminal = |pager: &str, options: &str| {
        scratch.shell(&format!(
            "IRDIFF_PAGER='{pager}' script -qec '$IRDIFF passes --color=never {options} -- {OPT}' /dev/null"
        ))
    };
    on_terminal("sed s/^/paged:/", "").expect(0).prints("paged:pass (1) sroa on sum");
    for (pager, options) in [("sed s/^/paged:/", "--no-pager"), ("no-such-pager", "")] {
        assert!(!on_terminal(pager, options).expect(0).prints("pass (1) sroa on sum").stdout.contains("paged:"));
    }
    on_terminal("true", "").expect(0);
    let plain = "echo '@g = global i8 0' >g.ll; script -qec '$IRDIFF --color=never sum.ll g.ll' /dev/null";
    scratch.shell(&format!("export PAGER='sed s/^/paged:/'; {plain}")).expect(1).prints("paged:global @g exists only");
    let piped = scratch.shell(&format!("PAGER='sed s/^/paged:/' $IRDIFF passes -- {OPT}"));
    assert!(piped.stdout.starts_with("pass (1)"));
}

#[test]
fn prove_labels_each_pass_and_unproved_leaves_those_out() {
    let scratch = Scratch::with_ir("sum");
    let passes =
        |options: &str| scratch.irdiff(&format!("passes --prove --function rotate {options} -- {OPT}")).expect(0);
    for options in ["", "--stat"] {
        passes(&format!("--pass 6 {options}")).prints("pass (6) instcombine on rotate: equivalent");
        let ran = passes(&format!("--pass 6 --unproved {options}")).says("every pass that changed the IR is proved");
        assert!(!ran.stdout.contains("instcombine"), "{}", ran.stdout);
    }
}
