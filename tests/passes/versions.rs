//! Logs as other versions and options of LLVM write them.

use crate::support::Scratch;

const LOOPS: &str = "'-passes=function(sroa,loop(loop-rotate),loop-mssa(licm))' -disable-output vanishing.ll";

#[test]
fn module_asm_of_llvm_23_does_not_end_a_dump() {
    let dump = |banner: &str, body: &str| {
        let assembly = "module asm(target_features: \"+sse2\")\n    \".globl one\"\n    \".globl two\"\n";
        format!("*** IR Dump {banner} ***\n; ModuleID = 'm'\n\n{assembly}\ndefine i8 @f(i8 %x) {{\n{body}}}\n")
    };
    let log = dump("At Start", "  %y = add i8 %x, 0\n  ret i8 %y\n") + &dump("After P on f", "  ret i8 %x\n");
    let ran = Scratch::with_sources().write("log", log).irdiff("passes log").expect(0);
    // Which of the two depends on what is installed.
    assert!(["irdiff read them itself", "read with LLVM"].iter().any(|how| ran.stderr.contains(how)), "{}", ran.stderr);
    assert_eq!(ran.prints("<   %y = add i8 %x, 0").passes(), ["P on f"]);
}

#[test]
fn a_loop_may_be_dumped_with_its_function() {
    let scratch = Scratch::with_ir("vanishing");
    let passes =
        |scope| scratch.shell(&format!("opt-22 {LOOPS} -print-changed {scope} 2>&1 | $IRDIFF passes")).expect(0);
    let with_function = passes("-print-loop-func-scope").prints("LoopRotatePass on loop");
    assert_eq!(with_function.passes(), passes("-print-module-scope").passes());
}

#[test]
fn llvm_18_names_a_loop_by_its_header_alone() {
    let scratch = Scratch::with_ir("vanishing");
    for way in ["-print-changed -print-module-scope", "-print-before-all -print-module-scope", "-print-after-all"] {
        let script =
            format!("opt-22 {LOOPS} {way} 2>new && sed -E 's/ on loop %(.+) in function [a-z]+/ on \\1/' new >old");
        scratch.shell(&script).expect(0);
        assert!(!scratch.read("old").contains("RotatePass on loop"));
        let passes = |log| scratch.irdiff(&format!("passes --function total -u --stat {log}")).expect(0);
        assert_eq!(passes("old").prints("LoopRotatePass on loop").stdout, passes("new").stdout, "{way}");
    }
}

#[test]
fn functions_and_loops_without_their_module_follow_the_rules() {
    let scratch = Scratch::with_sources();
    let function = "define i8 @f(i8 %a, i8 %b) #0 {\nentry:\n  br label %loop\nloop:\n  %m = mul i8 %a, %b\n  \
                    %s = add nsw i8 %m, 1\n  %c = call i1 @more(i8 %s)\n  br i1 %c, label %loop, label %end\nend:\n  ret i8 0\n}\n";
    scratch.write("a.ll", format!("{function}declare i1 @more(i8)\nattributes #0 = {{ nounwind }}\n"));
    let ran = scratch.shell("opt-22 -passes=licm -disable-output a.ll -print-changed 2>&1 | $IRDIFF passes").expect(0);
    assert_eq!(ran.prints("in block %entry:").passes(), ["LICMPass on loop %loop in function f"]);

    let edited = function.replace("%a, %b\n", "%b, %a\n").replace("nsw ", "").replace("ret i8 0", "ret i8 1");
    scratch.write("log", format!("*** IR Dump After A on f ***\n{function}*** IR Dump After B on f ***\n{edited}"));
    assert_eq!(scratch.irdiff("passes --ignore flags log").marked_lines(), [">   ret i8 1", "<   ret i8 0"]);
}
