//! `irdiff passes -- COMMAND`.

use crate::support::Scratch;

const OPT: &str = "opt-22 -O3 -S vanishing.ll";

/// The passes at which the output of `opt` differs from that with a limit one lower.
fn sweep(scratch: &Scratch, opt: &str) -> Vec<String> {
    let output = |limit: usize| scratch.shell(&format!("{opt} -opt-bisect-limit={limit}")).expect(0).stdout;
    let all = scratch.shell(&format!("{opt} -opt-bisect-limit=-1"));
    let outputs: Vec<String> = (0..=all.numbered().len()).map(output).collect();
    let changing = all.numbered().into_iter().zip(outputs.windows(2)).filter(|(_, around)| around[0] != around[1]);
    changing.map(|(pass, _)| pass.to_owned()).collect()
}

#[test]
fn lists_the_passes_that_a_sweep_finds() {
    let scratch = Scratch::with_ir("vanishing");
    let swept = sweep(&scratch, OPT);
    // LLVM's own -print-changed has no dump for these two.
    assert!(["loop-deletion", "loop-unroll-full"].iter().all(|name| swept.iter().any(|pass| pass.contains(name))));
    assert_eq!(scratch.irdiff(&format!("passes -- {OPT}")).expect(0).passes(), swept);
}

#[test]
fn a_function_that_was_inlined_away_goes_with_the_inliner() {
    let (scratch, opt) = (Scratch::with_ir("sum"), "opt-22 -O1 -disable-output sum.ll");
    for script in [
        "$IRDIFF passes --function rotate -- OPT",
        "OPT -print-after-all -print-module-scope 2>&1 | $IRDIFF passes --function rotate",
    ] {
        let ran = scratch.shell(&script.replace("OPT", opt)).expect(0);
        assert!(ran.stdout.ends_with(" on (sum)\nfunction @rotate exists only in left module\n\n"), "{}", ran.stdout);
    }
    let ran = scratch.shell(&format!("{opt} -print-after-all 2>&1 | $IRDIFF passes --function rotate")).expect(0);
    assert!(ran.passes().last().unwrap().starts_with("outside the log on rotate"), "{}", ran.stdout);
}

#[test]
fn a_function_is_followed_through_passes_on_its_callee() {
    let scratch = Scratch::with_ir("vanishing");
    let ran = scratch.irdiff(&format!("passes --function caller -- {OPT}")).expect(0).prints("argpromotion on (read)");
    assert!(ran.stdout.lines().filter(|line| line.starts_with("in ")).all(|line| line == "in function caller:"));
    assert_eq!(ran.stdout, scratch.irdiff(&format!("passes --function '^cal+er$' -- {OPT}")).stdout);
    scratch.irdiff(&format!("passes --function absent -- {OPT}")).expect(2).says("matches `absent`");
}

#[test]
fn a_large_module_is_filtered_and_a_change_by_a_filtered_pass_is_not_misplaced() {
    let scratch = Scratch::with_ir("vanishing");
    let padding = format!("@padding = global [600000 x i8] c\"{}\"\n", "x".repeat(600_000));
    scratch.write("large.ll", scratch.read("vanishing.ll") + &padding);
    let pipeline = "'-passes=function(sroa,loop(loop-rotate,loop-unroll-full),gvn),cgscc(argpromotion),function(sroa)'";
    let passes = |function| scratch.irdiff(&format!("passes --function {function} -- opt-22 {pipeline} large.ll"));
    passes("caller").expect(0).prints("pass outside the log on caller\n");
    let total = passes("total").expect(0);
    assert!(total.passes().iter().any(|pass| pass.contains("loop-unroll-full")), "{}", total.stdout);
    assert_eq!(total.stderr, "");
}

#[test]
fn a_dump_that_is_written_late_is_no_step_backwards() {
    let opt = "opt-22 '-passes=cgscc(coro-split),coro-cleanup' -disable-output coroutine.ll";
    let ran = Scratch::with_sources().irdiff(&format!("passes --function f -- {opt}"));
    assert_eq!(ran.expect(0).passes(), ["CoroSplitPass on (f)", "outside the log on f", "(1) simplifycfg on f"]);
}

#[test]
fn a_pipe_is_read_only_once() {
    let scratch = Scratch::with_ir("sum");
    let piped = |command: &str, input: &str| scratch.shell(&format!("cat sum.ll | $IRDIFF {command} {input}"));
    for input in ["/dev/fd/3 3<&0 <&-", "/dev/stdin"] {
        let ran = piped("passes --function sum -- opt-22 -passes=sroa -disable-output", input);
        assert_eq!(ran.expect(0).passes(), ["(1) sroa on sum"], "{input}");
    }
    piped("bisect -- opt-22 -O2", "/dev/fd/3 3<&0").expect(2).says("reads a pipe");
}

#[test]
fn a_pass_goes_by_its_pipeline_name_in_a_log_of_classes() {
    let scratch = Scratch::with_ir("sum");
    scratch.shell("opt-22 -passes=sroa,loop-rotate -print-changed -print-module-scope sum.ll -o x 2>log").expect(0);
    scratch.irdiff("passes --pass loop-rotate log").expect(0).prints("pass LoopRotatePass on loop");
    scratch.irdiff("passes --pass asan log").expect(0).says("LoopRotatePass, SROAPass");
}

#[test]
fn warns_that_a_large_module_is_slow() {
    let scratch = Scratch::with_sources();
    scratch.write("many.ll", String::from_iter((0..600).map(|n| format!("define void @f{n}() {{ ret void }}\n"))));
    scratch.irdiff("passes -- opt-22 -passes=globaldce many.ll").expect(0).says("will be slow").says("--function");
    assert!(!scratch.irdiff("passes --function f1 -- opt-22 -passes=globaldce many.ll").stderr.contains("slow"));
}

#[test]
fn drives_clang_and_counts_machine_code() {
    let ran = Scratch::with_sources().irdiff("passes --pass '^sroa$' -- clang-22 -O2 -c sum.c").expect(0);
    let ran = ran.prints("sroa on rotate\nin function rotate:\n").says("dumps of machine IR");
    assert!(ran.passes().iter().all(|pass| pass.contains(") sroa on ")));
}

#[test]
fn drives_rustc_and_takes_a_demangled_name() {
    let ran =
        Scratch::with_sources().irdiff("passes --function overflow::grows -- rustc -O --emit=llvm-ir overflow.rs");
    ran.expect(0).prints("; overflow::grows").prints(">   ret i1 true");
}

#[test]
fn noise_takes_one_line_unless_strict() {
    let scratch = Scratch::with_sources();
    scratch.write("a.ll", "define i8 @f(i8 %a) {\n  %r = add i8 1, %a\n  ret i8 %r\n}\n");
    let ran = scratch.irdiff("passes -- opt-22 -passes=instcombine a.ll").expect(0);
    assert_eq!(ran.stdout, "pass (1) instcombine on f: only noise changed\n");
    scratch.irdiff("passes --strict -- opt-22 -passes=instcombine a.ll").prints(">   %r = add i8 %a, 1");
}

#[test]
fn the_table_counts_instructions() {
    let ran = Scratch::with_ir("sum").irdiff("passes --stat --function rotate -- opt-22 -passes=sroa sum.ll").expect(0);
    let row: Vec<&str> = ran.stdout.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(row.join(" "), "8 4 0 4 2 pass (2) sroa on rotate");
}

#[test]
fn blame_names_the_passes_at_which_an_instruction_comes_and_goes() {
    let ran = Scratch::with_ir("sum")
        .irdiff("passes --blame llvm.fshl -- opt-22 -O1 -disable-loop-unrolling sum.ll")
        .expect(0);
    let passes: Vec<&str> = ran.passes().iter().map(|pass| pass.split_once(") ").unwrap().1).collect();
    // Not tailcallelim, which alters the call, nor loop-rotate, which moves it.
    assert_eq!(passes, ["instcombine on rotate", "inline on (sum)"]);
    let marks: Vec<&str> = ran.marked_lines().iter().map(|line| &line[..1]).collect();
    assert_eq!(marks, [">", ">", "<"]);
    assert!(ran.marked_lines().iter().all(|line| line.contains("call") && line.contains("@llvm.fshl")));
}

#[test]
fn a_crash_shows_what_came_before() {
    let ran = Scratch::with_ir("sum").irdiff("passes -- opt-22 -passes=sroa,trigger-crash-function sum.ll");
    let ran = ran.expect(2).prints("pass (1) sroa on sum\n").says("Stack dump:\n0.\tProgram arguments");
    ran.says("the last pass was (2) trigger-crash-function on sum");
}

#[test]
fn a_document_is_alone_on_stdout() {
    let scratch = Scratch::with_sources();
    assert!(
        scratch.irdiff("passes --format json -- clang-22 -O1 -c sum.c").expect(0).json().to_string().contains("sroa")
    );
}

#[test]
fn a_wrapper_needs_its_kind_and_gets_the_arguments_as_given() {
    let scratch = Scratch::with_ir("sum");
    scratch.shell("cp sum.ll '$(touch x); *.ll'").expect(0);
    let command = "-- env opt-22 -passes=sroa '$(touch x); *.ll'";
    scratch.irdiff(&format!("passes {command}")).expect(2).says("--driver");
    scratch.irdiff(&format!("passes --driver opt {command}")).expect(0).prints("sroa on sum");
    assert!(!scratch.path("x").exists());
    scratch.irdiff("passes -- ./no/opt-22 sum.ll").expect(2).says("cannot run ./no/opt-22");
}

#[test]
fn a_command_without_its_dashes_is_told_where_they_go() {
    let scratch = Scratch::with_sources();
    scratch.irdiff("passes --stat clang-22 -O2 sum.c").expect(2).says("put '--' before 'clang-22'");
    scratch.irdiff("bisect opt-22 sum.ll").expect(2).says("put '--' before 'opt-22'");
    assert!(!scratch.irdiff("passes --stats -- clang-22 sum.c").expect(2).stderr.contains("put '--'"));
}

#[test]
fn the_compiler_may_read_standard_input() {
    let ran = Scratch::with_ir("sum").shell("cat sum.ll | $IRDIFF passes --function sum -- opt-22 -passes=sroa");
    assert_eq!(ran.expect(0).passes(), ["(1) sroa on sum"]);
}

#[test]
fn several_sources_are_not_compared_with_each_other() {
    let ran = Scratch::with_sources()
        .irdiff("passes --pass 'sroa|annotation' -- clang-22 -O1 -S -emit-llvm sum.c vanishing.c");
    assert!(!ran.expect(0).prints("sroa on sum").prints("sroa on clear").stdout.contains("exists only"));
}

#[test]
fn a_document_tells_of_a_crash() {
    let scratch = Scratch::with_ir("sum");
    let crash = "-- opt-22 -passes=sroa,trigger-crash-function sum.ll";
    for format in ["json", "markdown", "html"] {
        let ran = scratch.irdiff(&format!("passes --format {format} {crash}")).expect(2);
        ran.prints("alloca").prints("the last pass was (2) trigger-crash-function on sum");
    }
}

#[test]
fn the_table_comes_between_a_diff_and_its_groups() {
    let ran = Scratch::with_ir("sum").irdiff("passes -u --stat --group -- opt-22 -passes=sroa sum.ll").expect(0);
    let places = ["@@ function rotate", " before    after", "2 of 2 passes change"].map(|part| ran.stdout.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{}", ran.stdout);
    assert!(!ran.prints("  in pass (1) sroa on sum (").stdout.contains(" functions"));
}

#[test]
fn effects_come_in_the_order_of_the_pipeline() {
    let ran = Scratch::with_sources().irdiff("passes --effects -- clang-22 -O2 -S -emit-llvm sum.c").expect(0);
    let number = |pass: &&str| pass[1..].split(')').next().unwrap().parse::<u32>().unwrap();
    assert!(ran.passes().iter().map(number).is_sorted(), "{}", ran.stdout);
    ran.prints("loop-rotate on a loop in function sum: 14 ->").prints("inline on (sum): 13 instructions\n");
}
