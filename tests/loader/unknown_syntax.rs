//! Syntax that a later LLVM may bring is compared, the rules leave it alone, and nothing is proved about it.

use super::readers::write_opt;
use super::*;

/// Compares two bodies of `@f`: as an LLVM that knows the syntax prints them, and as written if there is none.
fn compare_in_both_ways(options: &str, body: &str) -> [Run; 2] {
    let scratch = Scratch::new();
    let ident = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.1.0\"}";
    write_sides(&scratch, &format!("define i32 @f(i32 %a, i32 %b, ptr %p) {{\nentry:\n{body}\n}}\n{ident}\n"));
    write_opt(&scratch, "bin/opt", "exec cat");
    ["--llvm bin/opt", ""].map(|llvm| shell(&scratch, &format!("irdiff {llvm} {options} a.ll b.ll")))
}

#[test]
fn it_is_compared_up_to_the_names_of_values() {
    let renamed = "  %«x|y» = frobnicate wildly i32 %a, %b\n  ret i32 %«x|y»";
    for run in compare_in_both_ways("", renamed) {
        run.expect(0);
    }
    let edited = "  %x = frobnicate «wildly|mildly» i32 %a, %b\n  %y = add i32 %x, 1\n  ret i32 %y";
    for run in compare_in_both_ways("", edited) {
        assert_eq!(marked_lines(&run.expect(1)).len(), 2);
    }
}

#[test]
fn no_rule_sees_through_it() {
    let bodies = [
        "  %x = frobnicate i32 «%a, %b|%b, %a»\n  ret i32 %x",
        "  %x = add wildly i32 «%a, %b|%b, %a»\n  ret i32 %x",
        "  %x = add i32 «%a, %b|%b, %a», wildly\n  ret i32 %x",
        "  «%x = add wildly i32 %a, 1\n  store i32 0, ptr %p|store i32 0, ptr %p\n  %x = add wildly i32 %a, 1»\n  ret i32 %x",
        "  «%x = load wildly i32, ptr %p\n  %y = udiv i32 %a, %b|%y = udiv i32 %a, %b\n  %x = load wildly i32, ptr %p»\n  ret i32 %x",
        "  %x = add wildly i32 %a, 1\n  «%y = add wildly i32 %a, 1\n  |»ret i32 %«y|x»",
        "  %x = add wildly i32 %a, %b\n  %y = add wildly i32 %x, 1\n  «|%z = frobnicate i32 %a\n  »ret i32 %y",
        "  %x = add wildly i32 %a, «%b|1»\n  %y = add wildly i32 %x, «1|%b»\n  ret i32 %y",
        "  %c = icmp wildly «eq|ne» i32 %a, %b\n  %x = select i1 %c, «i32 1, i32 2|i32 2, i32 1»\n  ret i32 %x",
        "  %c = icmp «eq|ne» i32 %a, %b\n  br wildly i1 %c, «label %x, label %y|label %y, label %x»\nx:\n  ret i32 1\ny:\n  ret i32 2",
        "  «br wildly label %next\nnext:\n  |»ret i32 0",
        "  %x = getelementptr wildly «i32, ptr %p, i64 1|i8, ptr %p, i64 4»\n  store i8 0, ptr %x\n  ret i32 0",
    ];
    for body in bodies {
        for run in compare_in_both_ways("--loose", body) {
            assert_eq!(run.status, 1, "{body}\n{}", run.stderr);
        }
    }
}

#[test]
fn nothing_is_proved_about_it() {
    let right_change = "  %y = «mul i32 %x, 1|add i32 %x, 0»\n  ret i32 %y";
    let [known, _] = compare_in_both_ways("--prove", &format!("  %x = add i32 %a, %b\n{right_change}"));
    known.expect(0);
    let bodies = [
        format!("  %x = frobnicate i32 %a, %b\n{right_change}"),
        format!("  %x = add wildly i32 %a, %b\n{right_change}"),
        "  %x = call i32 @f(i32 «wild |»%a, i32 %b, ptr %p)\n  ret i32 %x".to_owned(),
        "  %x = call i32 @f(i32 «|wild(3) »%a, i32 %b, ptr %p)\n  ret i32 %x".to_owned(),
    ];
    for body in bodies {
        for run in compare_in_both_ways("--prove", &body) {
            run.expect(1).prints("unknown");
        }
    }
}

#[test]
fn an_attribute_is_compared_and_can_be_ignored_by_name() {
    let body = "  %x = call i32 @f(i32 wild(«1|2») %a, i32 %b, ptr %p)\n  ret i32 %x";
    for (options, status) in [("--loose", 1), ("--ignore attributes=wild", 0)] {
        for run in compare_in_both_ways(options, body) {
            run.expect(status);
        }
    }
}

#[test]
fn the_properties_of_module_asm_reach_as_far_as_its_strings() {
    let ident = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.1.0\"}";
    let status = |assembly: &str| compare("", &format!("{assembly}\n{ident}\n")).status;
    assert_eq!(status("«module asm \"a\"\nmodule asm \"b\"|module asm\n    \"a\"\n    \"b\"»"), 0);
    assert_eq!(status("module asm(target_cpu: \"x\")\n    \"a\"\n«|module asm\n»    \"b\""), 1);
    assert_eq!(status("module asm(target_cpu: \"«x|y»\")\n    \"a\""), 1);
}
