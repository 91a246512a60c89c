//! `--brief`, and the length of reports on names and constants that are very long.

#[path = "../common/scratch.rs"]
mod scratch;

use std::process::Command;

use regex::Regex;
use scratch::{IRDIFF, Run, Scratch, run};

/// Runs irdiff on the two modules that `«left|right»` makes of a template.
fn irdiff(template: &str, arguments: &str) -> Run {
    let (scratch, choices) = (Scratch::new(), Regex::new(r"(?s)«(.*?)\|(.*?)»").unwrap());
    scratch.write("a.ll", choices.replace_all(template, "$1").as_ref());
    scratch.write("b.ll", choices.replace_all(template, "$2").as_ref());
    run(Command::new(IRDIFF).current_dir(scratch.root()).args(["a.ll", "b.ll"]).args(arguments.split_whitespace()))
        .expect(1)
}

#[test]
fn both_sides_have_the_names_of_the_right() {
    let template = r#"
        «|@.str = private constant [1 x i8] c"a"»
        «@.str|@.str.1» = private constant [1 x i8] c"b"
        «|@first = global ptr @.str, !note !{i32 7}»
        define i32 @f(ptr %«p|0») {
          «%gone = load volatile i8, ptr %p|»
          %«x|2» = load i32, ptr «@.str|@.str.1», align «1|2», !range !{i32 0, i32 9}, !dbg !DILocation(scope: !0)
          store i8 «%gone|0», ptr %«p|0»
          ret i32 %«x|2»
        }
        !0 = distinct !DISubprogram()"#;
    let expected = "\
in function f:
  in block %1:
    >   %2 = load i32, ptr @.str.1, align 2, !range !
    >   store i8 0, ptr %0, align 1
    <   %old:gone = load volatile i8, ptr %0, align 1
    <   %2 = load i32, ptr @.str.1, align 1, !range !
    <   store i8 %old:gone, ptr %0, align 1
";
    let report = irdiff(template, "--brief f").stdout;
    let node = Regex::new("!range (![0-9]+)").unwrap().captures(&report).unwrap()[1].to_owned();
    assert!(report.replace(&node, "!").starts_with(expected), "{report}");
}

#[test]
fn a_node_that_changed_has_another_name_on_the_left() {
    let template = "define i32 @f(ptr %p) { %x = load i32, ptr %p, !range !{i32 0, i32 «9|10»} ret i32 %x }";
    irdiff(template, "--brief").prints("!range !0\n").prints("!range !old:0\n").prints("i32 9} -> ");
}

#[test]
fn symbols_are_short_but_apart_in_every_format() {
    let template = "declare void @_ZN1VIiE4pushEl()\ndeclare void @_ZN1VIcE4pushEl()
        define void @_ZN2ns4workERKSt6vectorIiSaIiEE() { call void @_ZN1VI«i|c»E4pushEl() ret void }";
    for format in ["", "-u", "-y", "--group", "--format=markdown", "--stat -u"] {
        let report = irdiff(template, &format!("--brief {format}"));
        report.prints("ns::work").prints("@V<int>::push()").prints("@V<char>::push()");
        assert!(!report.stdout.contains("_ZN2ns") && !report.stdout.contains("vector"), "{}", report.stdout);
    }
    irdiff(template, "--brief --group").prints("`@V<int>::push` became `@V<char>::push`");
    assert_eq!(irdiff(template, "--brief --format=json").stdout, irdiff(template, "--format=json").stdout);
}

const CONDENSED: &str = "
    define internal void @«before|after»(ptr %p) { store i32 1, ptr %p  store i32 2, ptr %p  ret void }
    define void @f(ptr %p, ptr %q, i1 %c) {
    entry:
      «call void @before(ptr null)|»
      br i1 %c, label %then, label %end
    then:
      «|call void @after(ptr null)»
      store i32 1, ptr «%p|%q»
      store i32 2, ptr «%p|%q»
      br label %end
    end:
      store i32 3, ptr «%p|%q»
      store «i32|i64» 4, ptr «%p|%q»
      ret void
    }";

#[test]
fn a_rename_a_move_and_a_replaced_value_are_one_line_each() {
    let expected = "\
function after was renamed from before

in function f:
  %q replaces %p in 3 uses
  in block %then:
    >   call void @after(ptr null)  ; moved from block %entry
  in block %end:
    >   store i64 4, ptr %q, align 4
    <   store i32 4, ptr %p, align 4
";
    assert_eq!(irdiff(CONDENSED, "--brief").stdout, expected);
    for format in ["-u", "-y"] {
        let report = irdiff(CONDENSED, &format!("--brief {format}"));
        report.prints("renamed from before").prints("%q replaces %p in 3 uses").prints("; moved from block %entry");
        assert_eq!(report.stdout.matches("call void @after").count(), 1);
    }
}

#[test]
fn a_branch_or_a_phi_with_other_edges_is_one_line() {
    let template = "define i32 @f(i1 %c, i1 %d) {
        entry: br i1 %c, label %one, label %join
        one: br i1 %d, label %two, label «%stop|%join»
        two: call void @f()  br i1 %d, label %join, label %stop
        stop: unreachable
        join:
          %r = phi i32 [ 0, %entry ], [ 2, %two ]«|, [ 1, %one ]»
          %s = phi i32 [ 0, %entry ], [ «2|3», %two ]«|, [ 1, %one ]»
          %t = phi «|nsz» float [ 0.0, %entry ], [ 2.0, %two ]«|, [ 1.0, %one ]»
          %u = sub i32 %r, %s
          ret i32 %u
        }";
    let report = irdiff(template, "--brief");
    report.prints("label %two, label %join  ; %join replaces %stop\n").prints("[ 1, %one ]  ; gains [ 1, %one ]\n");
    report.prints("  ; [ 3, %two ], [ 1, %one ] in place of [ 2, %two ]\n");
    assert_eq!(report.lines_starting("    <").len(), 1, "only the phi whose flags changed too has two lines");
    assert_eq!(irdiff(template, "--brief -u").lines_starting("-  ").len(), 4);
}

#[test]
fn a_call_that_only_gained_attributes_is_one_line() {
    let template = "define void @f(ptr %p) { call void @f(ptr «|noundef nonnull» %p)  call void @f(ptr «nonnull|noundef» null) ret void }";
    let report = irdiff(template, "--brief");
    report.prints("call void @f(ptr noundef nonnull %p)  ; gains noundef nonnull\n");
    assert_eq!(report.lines_starting("    <"), ["    <   call void @f(ptr nonnull null)"]);
}

#[test]
fn so_is_any_line_that_only_gained_or_only_lost_something() {
    let template = "define «|noundef» i32 @f(i32 %a) { %r = add «nsw|» i32 %a, 1  ret i32 %r }";
    let report = irdiff(template, "--brief");
    report.prints("define noundef i32 @f(i32 %a)  ; gains noundef\n").prints("%r = add i32 %a, 1  ; loses nsw\n");
    assert_eq!(report.lines_starting("  <").len() + report.lines_starting("    <").len(), 0);
}

#[test]
fn an_invoke_with_another_target_is_one_line() {
    let template = "define void @f() personality ptr null {
        entry: invoke void @f() to label %next unwind label %one
        next: invoke void @f() to label %last unwind label %two
        last: invoke void @f() to label %end unwind label «%one|%two»
        one: %a = landingpad i8 cleanup  resume i8 %a
        two: %b = landingpad i8 cleanup  unreachable
        end: ret void
        }";
    irdiff(template, "--brief").prints("unwind label %two  ; %two replaces %one\n");
}

#[test]
fn much_removed_code_is_summed_up_unless_context_is_asked_for() {
    let stores: String = (0..30).map(|at| format!("store i32 {at}, ptr %p\n")).collect();
    let template = format!(
        "define void @f(ptr %p, i1 %c) {{ entry: «br i1 %c, label %dead, label %end\n dead: {stores} unreachable|br label %end»\n end: ret void }}"
    );
    irdiff(&template, "--brief").prints("  removed: 1 block with 31 instructions (-u shows them)\n");
    irdiff(&template, "--brief -u").prints("-  store i32 29");
}

#[test]
fn the_function_of_a_pass_is_named_once() {
    let (scratch, function) =
        (Scratch::new(), |result| format!("define i32 @_Z4worki(i32 %0) {{\n  ret i32 {result}\n}}\n"));
    let banner = |when| format!("; *** IR Dump {when} SCCPPass on _Z4worki ***\n");
    scratch.write("log", [banner("Before"), function("%0"), banner("After"), function("1")].concat());
    let report = run(Command::new(IRDIFF).current_dir(scratch.root()).args(["passes", "--brief", "log"]));
    assert!(report.stdout.starts_with("pass SCCPPass on work\n  in block %1:\n"), "{report:?}");
}

#[test]
fn summaries_count_the_lines_that_are_condensed() {
    assert_eq!(irdiff(CONDENSED, "--brief --stat").stdout, irdiff(CONDENSED, "--stat").stdout);
}

#[test]
fn exchanged_operands_are_not_called_replaced() {
    let subtraction = |at| format!("%r{at} = sub i32 «%a, %b|%b, %a»\nstore i32 %r{at}, ptr %p\n");
    let body: String = (0..4).map(subtraction).collect();
    let report = irdiff(&format!("define void @f(i32 %a, i32 %b, ptr %p) {{\n{body}ret void }}"), "--brief");
    assert_eq!(report.lines_starting("    >").len(), 4);
}

#[test]
fn a_name_that_demangles_to_megabytes_is_cut() {
    let digits = "0123456789ABCDEFGHIJKL";
    let nested: String = digits.chars().map(|digit| format!("S_IS{digit}_S{digit}_E")).collect();
    let template = format!("define i32 @_Z1f1AIiiE{nested}() {{ ret i32 «0|1» }}");
    for format in ["", "--brief", "--stat", "--format=json"] {
        assert!(irdiff(&template, format).stdout.len() < 6000);
    }
    irdiff(&template, "").prints("  ; f(A<int, int>, ").prints("...\n");
}

#[test]
fn of_a_long_list_that_many_stores_use_only_the_new_scope_is_named() {
    let scopes: String = (1..=400).map(|at| format!("!{at} = distinct !{{!{at}, !0, !\"scope {at}\"}}\n")).collect();
    let list = |count: usize| (1..=count).map(|at| format!("!{at}")).collect::<Vec<_>>().join(", ");
    let stores: String = (0..1000).map(|at| format!("store i32 {at}, ptr %p, !noalias !500\n")).collect();
    let template = format!(
        "define void @f(ptr %p) {{\n{stores}ret void\n}}\n!0 = distinct !{{!0}}\n{scopes}!500 = !{{«{}|{}»}}",
        list(399),
        list(400)
    );
    assert_eq!(irdiff(&template, "").lines_starting("        "), ["        !noalias: gains scope \"scope 400\""]);
}
