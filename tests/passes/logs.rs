//! `irdiff passes LOG`, for each kind of log that LLVM writes.

use crate::support::{Run, Scratch};

const PIPELINE: &str = "'-passes=function(sroa,instcombine<no-verify-fixpoint>,adce)'";
const CHANGING: [&str; 4] =
    ["SROAPass on sum", "InstCombinePass on sum", "SROAPass on rotate", "InstCombinePass on rotate"];
const AS_TEXT: &str = " (text diff: not valid IR by itself)";

fn read_log_of(scratch: &Scratch, compiler: &str) -> Run {
    scratch.shell(&format!("{compiler} 2>log >/dev/null")).expect(0);
    scratch.irdiff("passes log").expect(0)
}

#[test]
fn every_way_to_dump_gives_the_same_passes() {
    let scratch = Scratch::with_ir("sum");
    // The first pass gives a log of `-print-after-all` its start, and the last one gives that of
    // `-print-before-all` its end.
    let pipeline = PIPELINE.replace("=function", "=no-op-module,function");
    let ways = ["-print-changed", "-print-after-all", "-print-before-all", "-print-before-all -print-after-all"];
    for way in ways.into_iter().chain(["-print-changed -print-before-changed"]) {
        let opt = format!("opt-22 {pipeline} sum.ll {way}");
        assert_eq!(read_log_of(&scratch, &format!("{opt} -print-module-scope")).passes(), CHANGING, "{way}");
        assert_eq!(
            read_log_of(&scratch, &opt).says("`#0` and `!3` stand for is not compared").passes(),
            CHANGING,
            "{way}"
        );
    }
}

#[test]
fn a_dump_directory_is_read_in_the_order_of_its_numbers() {
    let scratch = Scratch::with_ir("vanishing");
    let opt = "opt-22 -O1 -disable-output vanishing.ll -print-before-all -print-after-all -print-module-scope";
    scratch.shell(&format!("{opt} -ir-dump-directory=dumps")).expect(0);
    let from_directory = scratch.irdiff("passes dumps").expect(0).prints("pass LoopDeletionPass on loop");
    assert_eq!(from_directory.stdout, read_log_of(&scratch, opt).stdout);
}

#[test]
fn a_log_without_a_start_says_what_is_missing() {
    let scratch = Scratch::with_ir("sum");
    let ran = read_log_of(&scratch, &format!("opt-22 {PIPELINE} sum.ll -print-changed=quiet -print-module-scope"));
    assert_eq!(ran.says("no IR from before SROAPass on sum").passes(), CHANGING[1..]);
}

#[test]
fn a_filtered_log_shows_only_its_function() {
    let options = "-print-changed -print-module-scope -filter-print-funcs=rotate";
    let ran = read_log_of(&Scratch::with_ir("sum"), &format!("opt-22 {PIPELINE} sum.ll {options}"));
    assert_eq!(ran.passes(), CHANGING[2..]);
    assert!(!ran.stdout.contains("in function sum"));
}

#[test]
fn a_pass_that_has_no_dump_is_named() {
    let opt = "opt-22 -O1 vanishing.ll -opt-bisect-limit=-1 -print-changed -print-module-scope";
    let ran = read_log_of(&Scratch::with_ir("vanishing"), opt).says("no dump after");
    assert!(ran.passes().iter().any(|pass| pass.contains("loop-deletion") && pass.ends_with("no dump after it)")));
}

#[test]
fn banners_without_a_semicolon_are_read() {
    let scratch = Scratch::with_ir("sum");
    let expected = read_log_of(&scratch, "opt-22 -O1 sum.ll -print-after-all").prints("SROAPass on sum").stdout;
    scratch.write("log", scratch.read("log").replace("; *** IR", "*** IR"));
    assert_eq!(scratch.irdiff("passes log").stdout, expected);
}

#[test]
fn ir_in_code_generation_is_compared_and_machine_code_is_skipped() {
    let scratch = Scratch::with_sources();
    for scope in ["", "-mllvm -print-module-scope"] {
        let ran = read_log_of(&scratch, &format!("clang-22 -O2 -c sum.c -mllvm -print-after-all {scope}"));
        let ran = ran.prints("pass CodeGen Prepare (codegenprepare) on sum").prints("(loop-reduce) on sum");
        ran.says("skipped the dumps of machine IR");
    }
}

#[test]
fn a_loop_is_compared_with_its_blocks_in_the_function() {
    let opt = "opt-22 -O2 sum.ll -print-after-all";
    let scratch = Scratch::with_ir("sum");
    read_log_of(&scratch, opt);
    let ran = scratch.irdiff("passes --pass indvar log").prints("IndVarSimplifyPass on loop").prints(AS_TEXT);
    assert!(!ran.prints(">   %indvars.iv = phi i64").marked_lines().iter().any(|line| line.contains("load")));
}

#[test]
fn a_text_diff_tells_a_renumbered_operand_from_another_one() {
    let scratch = Scratch::with_sources();
    let dump =
        |pass: &str, body: &str| format!("; *** IR Dump After {pass} on f ***\ndefine i8 @f(i8 %0) #0 {{\n{body}}}\n");
    let bodies = [
        "  %2 = add i8 %0, 0\n  %3 = mul i8 %0, 3\n  %4 = xor i8 %3, 1\n  ret i8 %4\n",
        "  %2 = mul i8 %0, 3\n  %3 = xor i8 %2, 1\n  ret i8 %3\n",
        "  %2 = mul i8 %0, 3\n  %3 = xor i8 %2, 1\n  ret i8 %2\n",
    ];
    scratch.write("log", dump("A", bodies[0]) + &dump("B", bodies[1]) + &dump("C", bodies[2]));
    let ran = scratch.shell("$IRDIFF passes <log").expect(0);
    assert_eq!(ran.marked_lines(), ["<   %2 = add i8 %0, 0", ">   ret i8 %2", "<   ret i8 %3"]);
    assert_eq!(scratch.irdiff("passes --blame 'add|ret' log").marked_lines(), ["<   %2 = add i8 %0, 0"]);
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let scratch = Scratch::with_ir("sum");
    let expected = read_log_of(&scratch, &format!("opt-22 {PIPELINE} sum.ll -print-changed -print-module-scope"));
    assert_eq!(expected.passes(), CHANGING);
    let marked = format!("\u{FEFF}{}", scratch.read("log").replace('\n', "\r\n"));
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>();
    for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        scratch.write("log", bytes);
        assert_eq!(scratch.irdiff("passes log").stdout, expected.stdout);
    }
}

#[test]
fn odd_names_are_followed() {
    let scratch = Scratch::with_sources();
    let names =
        [("a on b, c", "a on b, c"), ("\\FF", "\\FF"), ("\\C3\\A9", "é"), ("\\1B[1m", "\\1B[1m"), ("loop", "loop")];
    let function = |(name, _)| format!("define i8 @\"{name}\"(i8 %a) {{\n  %r = add i8 %a, 0\n  ret i8 %r\n}}\n");
    scratch.write("a.ll", names.map(function).concat());
    for (number, (_, shown)) in (1..).zip(names) {
        let pattern = shown.replace("\\1B", "\x1B");
        let ran =
            scratch.irdiff(&format!("passes --function '{pattern}' -- opt-22 -passes=instcombine a.ll")).expect(0);
        assert_eq!(ran.prints("<   %r = add i8 %a, 0").passes(), [format!("({number}) instcombine on {shown}")]);
    }
}

#[test]
fn what_is_no_usable_log_is_trouble() {
    let scratch = Scratch::with_ir("sum");
    scratch.irdiff("passes sum.ll").expect(2).says("sum.ll holds no IR dumps");
    scratch.irdiff("passes tmp").expect(2).says("tmp holds no IR dumps");
    scratch.irdiff("passes absent").expect(2).says("cannot read absent");
    let diffs = "opt-22 -passes=sroa -disable-output sum.ll -print-changed=diff 2>&1 | $IRDIFF passes -";
    scratch.shell(diffs).expect(2).says("plain -print-changed");
}

#[test]
fn a_dump_that_is_cut_off_is_left_out() {
    let scratch = Scratch::with_ir("sum");
    read_log_of(&scratch, &format!("opt-22 {PIPELINE} sum.ll -print-changed"));
    let log = scratch.read("log");
    scratch.write("log", &log[..log.rfind("  ret ").unwrap()]);
    assert_eq!(scratch.irdiff("passes log").expect(0).says("1 dump cut off").passes().len(), CHANGING.len() - 1);

    read_log_of(&scratch, &format!("opt-22 {PIPELINE} sum.ll -print-changed -print-module-scope"));
    let log = scratch.read("log");
    scratch.write("log", &log[..log.rfind(" Attrs: ").unwrap()]);
    assert_eq!(scratch.irdiff("passes log").expect(0).says("1 dump cut off").passes().len(), CHANGING.len() - 1);
}

#[test]
fn no_document_is_made_of_what_is_no_log() {
    let scratch = Scratch::with_sources();
    for format in ["json", "markdown", "html"] {
        assert_eq!(scratch.irdiff(&format!("passes --format {format} sum.c")).expect(2).stdout, "");
    }
}
