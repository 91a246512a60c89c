//! Two files that hold what `-print-after` wrote.

use crate::support::{Scratch, compare, compare_sides};

fn dump(scratch: &Scratch, pass: &str) -> String {
    scratch.run(&format!("llc-22 -print-after={pass} sample.ll")).expect(0).stderr
}

#[test]
fn slot_indexes_and_comments_are_noise() {
    let text = "\
# *** IR Dump After «Greedy|Basic» Register Allocator ***:
# Machine code for function f: NoPHIs, TracksLiveness«|, TracksDebugUserValues»
Frame Objects:
  fi#-1: size=4, align=16, fixed, at location [SP+8]
  fi#«0|1»: size=32, align=16, at location [SP+8]
  fi#«1|0»: size=4, align=4, at location [SP+8]

«0B\t|»bb.«0|3».entry:
«16B\t|»  %«1|7»:gr64 = LEA64r %stack.«0|1», 1, $noreg, 0, $noreg«|, debug-location !5; a.c:4:1»
«48B\t|»  EH_LABEL <mcsymbol .Ltmp«0|12»>
«64B\t|»  RET 0, %«1|7»:gr64 :: (load (s32) from %fixed-stack.0, !tbaa «!3|<0x55d0>»)

# End machine code for function f.
";
    compare_sides(text, "").expect(0).says("a dump does not say what metadata");
}

#[test]
fn a_class_is_marked_where_the_register_is_defined() {
    let text = "\
# Machine code for function f: IsSSA
bb.0:
  %0:«gr64|gr64_nosp» = COPY $rdi
  %1:gr64 = LEA64r %0:«gr64|gr64_nosp», 2, %0:«gr64|gr64_nosp», 0, $noreg
# End machine code for function f.
";
    compare_sides(text, "").marks(&["> %0:gr64_nosp = COPY $rdi", "< %0:gr64 = COPY $rdi"]);
}

#[test]
fn a_real_dump_shows_its_stack_objects_and_constants() {
    let scratch = Scratch::with_sample("--target=x86_64-linux-gnu");
    let dump = dump(&scratch, "phi-node-elimination");
    compare(&dump, &dump, "").expect(0);
    let run = compare(&dump, &dump.replace("size=32", "size=64").replace("0x3FF5EB8520000000", "0.5"), "").expect(1);
    run.prints(">   %stack.0: size=64, align=16").prints(": 0.5, align=4");
    assert_eq!(run.marked().len(), 4, "{}", run.stdout);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let scratch = Scratch::with_sample("--target=x86_64-linux-gnu");
    let dump = dump(&scratch, "greedy");
    let file = scratch.run("llc-22 -stop-after=greedy sample.ll -o -").stdout;
    compare(&dump, &dump[..dump.len() - 100], "").expect(2).says("the dump of spill").says("cut off");
    compare(&dump, &format!("{dump}\ndefine void @f()"), "").expect(2).says("is no part of a machine function");
    compare(&dump, &file, "").expect(2).says("left.mir is a dump and right.mir is a .mir file");
    compare(&scratch.read("sample.ll"), &file, "").expect(2).says("right.mir is Machine IR, but left.mir is not");
}

#[test]
fn prove_says_that_it_does_not_read_machine_functions() {
    let scratch = Scratch::with_sample("--target=x86_64-linux-gnu");
    let [before, after] = ["phi-node-elimination", "virtregrewriter"].map(|pass| dump(&scratch, pass));
    compare(&before, &after, "--prove").expect(1).says("--prove does not read Machine IR");
}
