//! The `RUN:` and `CHECK` lines of lit tests.

use crate::support::{Scratch, function};

fn test(comments: &str) -> String {
    format!("; RUN: opt -S < %s | FileCheck %s --check-prefixes=CHECK,avx2\n{comments}\n{}", function("f", "add"))
}

fn status_of_directories(left: &str, right: &str) -> i32 {
    Scratch::new().write_both("x.ll", test(left), test(right)).irdiff("a b").status
}

#[test]
fn a_directory_review_shows_them_with_their_lines() {
    let scratch = Scratch::new();
    scratch.write_both("x.ll", test("; CHECK: add i32"), test("\n; CHECK: sub i32"));
    let expected = "file x.ll\nin lit directives:\n  ; b/x.ll:3\n  >   ; CHECK: sub i32\n  <   ; CHECK: add i32\n\n";
    assert_eq!(scratch.irdiff("a b").expect(1).stdout, expected);
    scratch.irdiff("-u a b").prints(" ; RUN: opt").prints("+; CHECK: sub i32\n");
    assert_eq!(scratch.irdiff("--format json a b").json()["entries"][0]["sections"][0]["kind"], "directives");
    scratch.irdiff("a b f").expect(0);
}

#[test]
fn each_is_found_once_in_a_large_test() {
    let checks = format!("; CHECK: {}\n", "x;".repeat(500)).repeat(3000);
    let scratch = Scratch::new();
    scratch.write_both("x.ll", test(""), test(&checks));
    assert_eq!(scratch.irdiff("a b").expect(1).stdout.matches("; CHECK: x").count(), 3000);
}

#[test]
fn any_prefix_counts() {
    let directives = [
        "; RUN: X",
        ";REQUIRES: X",
        "; XFAIL: X",
        "; DEFINE: X",
        ";; CHECK-NEXT: X",
        "; avx2: X",
        "; see avx2: X",
        "; GFX9_A: X",
        "; from-config-DAG: X",
        "; other-COUNT-2: X",
        "; CHECK{LITERAL}: X",
        "@g = global [1 x i8] c\";\" ; CHECK: X",
    ];
    for directive in directives {
        assert_eq!(
            status_of_directories(&directive.replace(": X", ": 1"), &directive.replace(": X", ": 2")),
            1,
            "{directive}"
        );
    }
    assert_eq!(status_of_directories("", "; END."), 1);
    assert_eq!(status_of_directories("; CHECK: a\n; CHECK: b", "; CHECK: b\n; CHECK: a"), 1);
}

#[test]
fn other_comments_stay_noise() {
    for comment in ["; NOTE: X", "; TODO: X", "; Function Attrs: X", "; A::fmt X", "; <label>:5: X", "; why: X"] {
        assert_eq!(status_of_directories(&comment.replace(" X", " 1"), &comment.replace(" X", " 2")), 0, "{comment}");
    }
    assert_eq!(status_of_directories("; CHECK: a", "  ; CHECK: a \r"), 0);
    assert_eq!(status_of_directories("source_filename = \"; RUN: a\"", "source_filename = \"; RUN: b\""), 0);
}

#[test]
fn two_files_keep_their_verdict_and_get_a_warning() {
    let report = Scratch::with_pair(&test("; CHECK: a"), &test("; CHECK: b")).irdiff("a.ll b.ll");
    assert_eq!(report.expect(0).says("directives differ").stdout, "");
}

#[test]
fn git_does_not_call_them_noise() {
    let repository = Scratch::repository(&[("x.ll", &test("; CHECK: a"))]);
    repository.write("x.ll", test("; CHECK: b"));
    repository.git("diff").prints("file x.ll\nin lit directives:").prints(">   ; CHECK: b");
    repository.irdiff("git").expect(1).prints(">   ; CHECK: b");
}

#[test]
fn machine_ir_is_reviewed_with_its_directives() {
    let test = |opcode: &str, check: &str| {
        format!(
            "# RUN: llc -run-pass=none %s -o - | FileCheck %s\n# CHECK: {check}\n---\nname: f\nbody: |\n  bb.0:\n    \
            $eax = {opcode} $eax, $ecx, implicit-def $eflags\n    RET64 $eax\n...\n"
        )
    };
    let repository = Scratch::repository(&[("a/x.mir", &test("ADD32rr", "ADD")), ("a/rust.mir", "// WARNING: one")]);
    repository.write("b/x.mir", test("SUB32rr", "SUB")).write("b/rust.mir", "// WARNING: two");
    let report = repository.irdiff("a b").expect(1).says("no IR: rust.mir");
    report.prints(">   # CHECK: SUB").prints(">   $eax = SUB32rr");
    assert_eq!(repository.irdiff("--accept a b").expect(0).stdout, "updated a/x.mir\n");
    repository.git("diff").prints("file a/x.mir\n").prints(">   $eax = SUB32rr");
}
