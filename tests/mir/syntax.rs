//! Files that LLVM's parser takes, though its printer would not write them so.

use crate::support::{Scratch, compare_sides};

/// Both sides must also pass `llc`.
#[track_caller]
fn check(status: i32, text: &str) {
    let choice = regex::Regex::new("«([^|]*)\\|([^»]*)»").unwrap();
    for side in ["$1", "$2"] {
        let scratch = Scratch::new();
        scratch.write("f.mir", &*choice.replace_all(text, side));
        scratch.run("llc-22 -mtriple=x86_64-linux -run-pass=none f.mir -o /dev/null").expect(0);
    }
    compare_sides(text, "").expect(status);
}

#[track_caller]
fn check_body(status: i32, body: &str) {
    check(status, &format!("---\nname: f\nbody: |\n  {}\n...\n", body.replace('\n', "\n    ")));
}

#[test]
fn an_instruction_may_follow_a_label_or_a_brace() {
    check_body(1, "bb.0: $eax = MOV32ri «1|2»\nRET64");
    check_body(0, "bb.0 (align 4):« |\n»$eax = MOV32ri 1\nRET64");
    check_body(0, "bb.0:\n$eax = MOV32ri 1 {« |\n»$ecx = MOV32ri 2\n}« |\n»RET64");
    check_body(1, "bb.0: liveins: «$edi|$esi»\nRET64");
}

#[test]
fn a_comment_between_operands_hides_nothing_and_says_nothing() {
    check_body(1, "bb.0:\n$eax = MOV32ri /* a; b */ «1|2»\nRET64");
    check_body(0, "bb.0:\n$eax = MOV32ri 1« /* one */|»\nRET64");
}

#[test]
fn lists_of_one_kind_are_joined() {
    check_body(0, "bb.0:\nliveins: $edi« ; first\nliveins:|,» $esi\nRET64");
    check_body(1, "bb.0:\nliveins: $edi ; first\nliveins: «$esi|$edx»\nRET64");
}

#[test]
fn leading_zeros_make_no_other_register() {
    check_body(1, "bb.0:\n%1:gr32 = MOV32ri 1\n%«01|2»:gr32 = MOV32ri 2\n$eax = COPY %1\nRET64");
}

#[test]
fn no_callee_saved_register_is_not_the_default() {
    check(1, "---\nname: f\n«|calleeSavedRegisters: []\n»body: |\n  bb.0:\n    RET64\n...\n");
}

#[test]
fn a_file_may_start_in_any_way_that_yaml_allows() {
    let body = "body: |\n  bb.0:\n    $eax = MOV32ri «1|2»\n";
    for start in ["# A comment.\n\n...\n---\n", "%YAML 1.2\n---\n", "alignment: 16\n"] {
        check(1, &format!("{start}name: f\n{body}"));
    }
}

#[test]
fn the_brace_of_a_bundle_is_no_part_of_a_debug_location() {
    let body = |lines: &str| format!("---\nname: f\nbody: |\n  bb.0:\n    {}\n    }}\n", lines.replace('\n', "\n    "));
    let located = "BUNDLE« debug-location !3|» {\n$ecx = MOV32ri 2";
    compare_sides(&body(located), "").expect(0);
    let moved = "NOOP debug-location !3« {|»\nNOOP debug-location !3«| {»\nNOOP";
    compare_sides(&body(moved), "").expect(1);
}
