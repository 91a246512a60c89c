//! Text that LLVM refuses, under `--allow-incomplete-ir`.

use super::*;

const ALLOW: &str = "--allow-incomplete-ir";

#[test]
fn an_undefined_type_is_compared_by_name() {
    let text = "define i32 @f(ptr %0) #0 {
  %2 = getelementptr %struct.«a|b», ptr %0, i32 0, i32 1
  %3 = load i32, ptr %2, !tbaa !«5|6»
  ret i32 %3
}";
    compare("", text).expect(2).says(ALLOW);
    let run = compare(ALLOW, text).expect(1).says("a.ll:2:").says("LLVM did not parse");
    run.says("b.ll: undefined, and so compared by name only: %struct.b");
    run.says("a.ll: undefined, and so not compared: #0, !5");
    assert_eq!(marked_lines(&run).len(), 2, "{run:?}");
}

#[test]
fn the_rules_apply_as_usual() {
    let text = "declare void @trace(i32)
define i32 @f(i32 %x) !dbg !7 {
start:
    #dbg_value(i32 %x, !«22|23», !DIExpression(), !24)
  %done = call void @trace(i32 1) ; a \" in a comment
  «%r = add i32 %x, 1|%sum=add  i32 1,%x», !dbg !25
  switch i32 %x, label %out [«|\n» i32 1, label %out«|\n» i32 2, label %out«|\n» ]
out: ret i32 «%r|%sum»
}";
    let run = compare(ALLOW, text).expect(0).says("LLVM did not parse");
    assert_eq!(run.stdout, "");
    let changed = compare(ALLOW, &text.replace("trace(i32 1)", "trace(i32 «1|2»)")).expect(1);
    assert_eq!(marked_lines(&changed), [">   %done = call void @trace(i32 2)", "<   %done = call void @trace(i32 1)"]);
}

#[test]
fn a_callee_that_only_one_side_uses_is_not_reported_as_added() {
    let run = compare(ALLOW, "define void @f() {\n  novel\n  call void @«g|h»()\n  ret void\n}").expect(1);
    assert_eq!(marked_lines(&run), [">   call void @h()", "<   call void @g()"]);
    assert!(!run.stdout.contains("only in"), "{run:?}");
}

#[test]
fn one_refused_text_has_both_read_alike() {
    let run = compare(ALLOW, "define i8 @f(ptr %p) {\n  %v = load i8, ptr %p\n  «|novel»\n  ret i8 %v\n}").expect(1);
    assert_eq!(marked_lines(&run), [">   novel"]);
}

#[test]
fn the_comment_above_a_dumped_function_stands_for_its_attributes() {
    let text = "; Function Attrs: «cold|hot»\ndefine void @f() #0 {\n  novel\n  call void @g() #0\n  ret void\n}";
    assert_eq!(marked_lines(&compare(ALLOW, text).expect(1).prints("cold -> hot")).len(), 2);
}

#[test]
fn module_asm_of_llvm_23_is_compared_string_by_string() {
    let text = "module asm(target_cpu: \"x86-64\")\n    \"nop\"\n    \"«ret|hlt»\"\n@g = global i8 0";
    let run = compare(ALLOW, text).expect(1);
    assert_eq!(marked_lines(&run), [">   module asm \"hlt\"", "<   module asm \"ret\""]);
    compare(ALLOW, &text.replace("«ret|hlt»", "ret").replace("x86-64", "«k8|znver4»")).expect(1).prints("znver4");
}

#[test]
fn what_could_be_misread_is_refused() {
    let cases = [
        ("define i8 @f() {\n  novel i8 1\n  novel i8 2\n  ret i8 %1\n}", "others with no name"),
        ("define i8 @f(i8, i8) {\n  %r = novel i8 %0\n  ret i8 %r\n}", "others with no name"),
        ("define i8 @f() {\n  %r = novel 1\n  %r = novel 2\n  ret i8 %r\n}", "`%r` is defined twice"),
        ("@g = global i8 0\n@g = global i8 1", "`@g` is defined twice"),
        ("define void @f() {\n  novel\n", "brackets do not match"),
        ("dear reader", "it defines nothing"),
    ];
    for (text, cause) in cases {
        compare(ALLOW, text).expect(2).says("a.ll:").says(cause);
    }
}
