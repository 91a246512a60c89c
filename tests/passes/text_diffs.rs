//! What a text diff cannot see, it does not call noise.

use crate::support::{Run, Scratch};

const UNSURE: &str = "could not be compared (only noise shows, but a change may hide behind a number)";

const START: &str = "\
define void @f(i8 %0, i8 %1) {
  br label %3
3:
  %4 = add i8 %0, 0
  call void @g(i8 %4)
  br i1 undef, label %3, label %5
5:
  br label %6
6:
  %7 = mul i8 %0, 3
  call void @g(i8 %0)
  ret void
}
";

/// The loop of [`START`] without its `add`.
const RENUMBERED_LOOP: &str = "\
; Loop:
3:
  call void @g(i8 %0)
  br i1 undef, label %3, label %4

; Exit blocks
4:
  br label %5
";

/// All of the function after that, with the given operand in its last call.
fn renumbered(operand: &str) -> String {
    let blocks = RENUMBERED_LOOP.replace("; Loop:\n", "").replace("\n; Exit blocks\n", "");
    let end = format!("5:\n  %6 = mul i8 %0, 3\n  call void @g(i8 {operand})\n  ret void\n");
    format!("define void @f(i8 %0, i8 %1) {{\n  br label %3\n{blocks}{end}}}\n")
}

/// A log of the passes A, B and C.
fn log(dumps: &[&str]) -> String {
    dumps.iter().zip('A'..).map(|(dump, pass)| format!("; *** IR Dump After {pass} on f ***\n{dump}")).collect()
}

fn passes(dumps: &[&str]) -> Run {
    Scratch::with_sources().write("log", log(dumps)).irdiff("passes log").expect(0)
}

#[test]
fn new_names_alone_are_noise() {
    assert_eq!(passes(&[START, &START.replace("%7", "%product")]).stdout, "pass B on f: only noise changed\n");
}

#[test]
fn another_operand_after_a_renumbered_loop_is_no_noise() {
    passes(&[START, RENUMBERED_LOOP, &renumbered("%6")]).prints(&format!("pass C on f {UNSURE}"));
}

#[test]
fn another_operand_from_outside_a_loop_is_shown() {
    let body = &START[START.find("3:").unwrap()..START.find("5:").unwrap()];
    let ran = passes(&[START, &format!("; Loop:\n{}", body.replace("%0", "%1"))]);
    assert_eq!(ran.marked_lines(), [">   %4 = add i8 %1, 0", "<   %4 = add i8 %0, 0"]);
}

#[test]
fn a_change_behind_an_attribute_group_is_no_noise() {
    let scratch = Scratch::with_sources();
    let callee = "define void @g() nounwind {\n  ret void\n}\n";
    scratch
        .write("a.ll", format!("define void @f() {{\n  call void @g() convergent nounwind\n  ret void\n}}\n{callee}"));
    for way in ["-print-changed", "-print-before-all -print-after-all"] {
        let ran =
            scratch.shell(&format!("opt-22 -passes=instcombine -disable-output a.ll {way} 2>&1 | $IRDIFF passes"));
        assert_eq!(ran.expect(0).passes(), [format!("InstCombinePass on f {UNSURE}")], "{way}");
    }
}

#[test]
fn pipelines_part_at_an_operand_after_a_renumbered_loop() {
    let scratch = Scratch::with_sources();
    for (name, operand) in [("left", "%0"), ("right", "%6")] {
        scratch.write(name, log(&[START, RENUMBERED_LOOP, &renumbered(operand)]));
    }
    let ran = scratch.irdiff("diverge left right").expect(1).says("is not compared");
    assert_eq!(ran.marked_lines(), [">   call void @g(i8 %6)", "<   call void @g(i8 %0)"]);
}

#[test]
fn a_pass_is_not_listed_because_its_dump_numbers_metadata_in_another_way() {
    let log = "clang-22 -g -O2 -S -emit-llvm sum.c -mllvm -print-after-all 2>&1";
    let ran = Scratch::with_sources().shell(&format!("{log} | $IRDIFF passes --pass 'sroa|coro|require'")).expect(0);
    assert!(ran.prints("SROAPass").passes().iter().all(|pass| pass.starts_with("SROAPass")), "{}", ran.stdout);
}
