//! A row's edits account for all that differs in it, so that skipping one never hides another change.

#[path = "../common/scratch.rs"]
mod scratch;

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;
use irdiff::{Diff, DifferenceEngine, Module, RowKind, Side};
use regex::{Captures, Regex};
use scratch::{IRDIFF, Run, Scratch, run};

/// Modules in which each `«old|new»` is a change that can be made by itself. No two of one line are the same edit.
fn templates() -> Vec<String> {
    let function = |body: &str| {
        format!(
            "declare i32 @old(...)\ndeclare i32 @new(...)\n\
             define void @f(i32 %a, i32 %b, ptr %p) {{\n{body}\nret void\n}}\n"
        )
    };
    let arguments: Vec<String> = (0..20).map(|at| format!("i32 «{at}|{}»", at + 100)).collect();
    let long = "x".repeat(100);
    vec![
        function("%r = «|tail» call «|noundef» i32 (...) «@old|@new»(i32 «1|999», i32 «%a|%b», ptr «|nonnull» %p) «|cold» «|, !range !{i32 0, i32 4}»"),
        function(&format!("%r = call i32 (...) @old({})", arguments.join(", "))),
        function("%r = «add|sub» «|nsw» i32 %a, «1|2» «|, !note !{}»\nstore i32 %r, ptr %p"),
        function("%r = load «|volatile» «i32|float», ptr %p, align «4|8» «|, !nontemporal !{i32 1}», !note !{i32 «1|2»}"),
        function("switch i32 «%a|%b», label %x [ i32 1, label «%x|%y» i32 «2|3», label %y ], !prof !{!\"branch_weights\", i32 1, i32 «2|20», i32 3}\nx: unreachable\ny:"),
        function("%c = icmp «slt|sge» i32 %a, «1|2»\nbr i1 %c, «label %x, label %y|label %y, label %x» «|, !note !{}»\nx: unreachable\ny:"),
        "@t = «|weak» global [4 x i32] «[i32 1, i32 2, i32 3, i32 4]|[i32 5, i32 6, i32 7, i32 8]», section \"«a|b»\", align «4|16»".to_owned(),
        format!("@t = global i8 0, section \"{long}«a|b»\", partition \"{long}«c|d»\""),
        "define «|weak» «|fastcc» void @f(i32 «|signext» %a) «noinline|alwaysinline» \"key\"=\"«1|2»\" { ret void }".to_owned(),
    ]
}

fn choices() -> Regex {
    Regex::new(r"(?s)«(.*?)\|(.*?)»").unwrap()
}

/// The template with the changes at these positions made.
fn with_changes(template: &str, made: &BTreeSet<usize>) -> String {
    let mut positions = 0..;
    let choose = |choice: &Captures| choice[1 + usize::from(made.contains(&positions.next().unwrap()))].to_owned();
    choices().replace_all(template, choose).into_owned()
}

fn diff(template: &str, made: &BTreeSet<usize>) -> Diff {
    let load = |made| Module::parse(with_changes(template, made)).unwrap_or_else(|error| panic!("{error}"));
    DifferenceEngine::default().diff(&load(&BTreeSet::new()), &load(made))
}

fn keys(diff: &Diff) -> BTreeSet<String> {
    diff.sections()
        .flat_map(|section| section.rows())
        .flat_map(|row| row.edits())
        .map(|edit| edit.key().to_string())
        .collect()
}

#[test]
fn one_more_change_in_a_line_is_one_more_edit() {
    let mut rng = Rng::with_seed(1);
    for template in templates() {
        let count = choices().find_iter(&template).count();
        for extra in (0..count).cycle().take(24) {
            let some: BTreeSet<usize> = (0..count).filter(|&change| change != extra && rng.bool()).collect();
            let more: BTreeSet<usize> = some.iter().copied().chain([extra]).collect();
            let (fewer, all) = (diff(&template, &some), diff(&template, &more));
            assert!(!keys(&all).is_subset(&keys(&fewer)), "skipping the edits of\n{fewer}\nwould hide all of\n{all}");
        }
    }
}

#[test]
fn every_token_that_stands_out_is_in_an_edit() {
    let (mut rng, mut checked) = (Rng::with_seed(2), 0);
    // The others have edits that stand for several tokens: an inversion, and the content of a table.
    for template in templates().iter().filter(|template| !template.contains("icmp") && !template.contains("[4 x")) {
        for _ in 0..12 {
            let diff = diff(template, &(0..20).filter(|_| rng.bool()).collect());
            for row in diff.sections().flat_map(|section| section.rows()).filter(|row| row.kind() == RowKind::Changed) {
                for (side, range) in
                    Side::BOTH.into_iter().flat_map(|side| row.emphasis(side).map(move |range| (side, range)))
                {
                    let token = match &row.line(side).unwrap()[range] {
                        local if local.starts_with('%') => "%_",
                        attachment if attachment.starts_with('!') => attachment.split(' ').next().unwrap(),
                        group if group.starts_with('#') => continue,
                        token => token,
                    };
                    assert!(row.edits().any(|edit| edit.tokens(side).unwrap().contains(token)), "{token} in\n{diff}");
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 300, "only {checked} tokens stood out");
}

#[test]
fn a_key_is_the_same_in_every_release() {
    let diff = diff("define i8 @f(i8 %a) { %r = add «|nuw» i8 %a, 1  ret i8 %r }", &[0].into());
    assert_eq!(keys(&diff), ["a597338d".to_owned()].into());
    let document: serde_json::Value = serde_json::from_str(&diff.to_json()).unwrap();
    assert_eq!(document["entries"][0]["sections"][0]["blocks"][0]["rows"][0]["edits"][0]["key"], "a597338d");
}

/// Runs irdiff on a template without and with all its changes.
fn irdiff(template: &str, arguments: &[&str]) -> Run {
    let scratch = Scratch::new();
    scratch.write("a.ll", choices().replace_all(template, "$1").as_ref());
    scratch.write("b.ll", choices().replace_all(template, "$2").as_ref());
    run(Command::new(IRDIFF).current_dir(scratch.root()).args(["a.ll", "b.ll"]).args(arguments))
}

/// The key of the one edit in `--group` whose description starts so.
fn key_of(template: &str, description: &str) -> String {
    let groups = irdiff(template, &["--group", "--format=json"]).json()["groups"].take();
    let mut groups = groups.as_array().unwrap().iter();
    let group = groups.find(|group| group["description"].as_str().unwrap().starts_with(description)).unwrap();
    group["key"].as_str().unwrap().to_owned()
}

const INVERTED: &str = "declare void @use(i1)
    define i32 @f(i32 %a, i32 %b) {
      %c = icmp «slt|sge» i32 %a, %b
      ; another user
      br i1 %c, label «%yes, label %no|%no, label %yes», !prof !{!\"branch_weights\", «i32 9, i32 1|i32 1, i32 9»}
    yes: ret i32 1
    no: ret i32 2
    }";

#[test]
fn an_inverted_branch_is_one_edit() {
    irdiff(INVERTED, &["--group"]).prints("; 1 distinct edit\n`br` inverted: 1 time");
    irdiff(INVERTED, &["--ignore-edit", &key_of(INVERTED, "`br` inverted")]).expect(0);
}

#[test]
fn a_negated_condition_with_another_user_is_an_edit_of_its_own() {
    let template = INVERTED.replace("; another user", "call void @use(i1 %c)");
    let report = irdiff(&template, &["--ignore-edit", &key_of(&template, "`br` inverted")]);
    assert_eq!(report.expect(1).lines_starting("    >"), ["    >   %c = icmp sge i32 %a, %b"]);
}

#[test]
fn all_locations_that_moved_are_one_edit() {
    let location = |at: usize| {
        format!(
            r#"@at{at} = private unnamed_addr constant <{{ ptr, [16 x i8] }}> <{{ ptr @file, [16 x i8] c"\04\00\00\00\00\00\00\00\«{at}0|{at}1»\00\00\00\01\00\00\00" }}>
            define ptr @f{at}() {{ ret ptr @at{at} }}
            "#
        )
    };
    let template = "@file = private unnamed_addr constant [5 x i8] c\"l.rs\\00\"\n".to_owned()
        + &(1..4).map(location).collect::<String>();
    irdiff(&template, &["--group"]).prints("; 1 distinct edit\n`source location` moved: 3 times");
}

#[test]
fn a_skipped_move_or_function_is_hidden_whole_in_every_format() {
    let template = "define void @f(ptr %p, i1 %c) {
        a: «store i32 1, ptr %p|» br i1 %c, label %b, label %z
        b: «|store i32 1, ptr %p» br label %z
        z: ret void
        }
        «|define void @g() { ret void }»";
    let (moved, added) = (key_of(template, "`store` moved"), key_of(template, "`define` added"));
    for format in ["--format=text", "-u", "--format=html"] {
        irdiff(template, &["--ignore-edit", &moved, format]).expect(1);
        irdiff(template, &["--ignore-edit", &moved, "--ignore-edit", &added, format])
            .expect(0)
            .prints("hidden: 2 edits");
    }
}

#[test]
fn a_constant_expression_in_the_place_of_an_operand_is_one_edit() {
    let template = "@g = private global [4 x i64] zeroinitializer
        define i64 @f() {\n%r = load i64, ptr «@g|getelementptr inbounds (i8, ptr @g, i64 8)»\nret i64 %r\n}";
    let diff = diff(template, &BTreeSet::from([0]));
    let edits = diff.sections().flat_map(|section| section.rows()).flat_map(|row| row.edits());
    let edits: Vec<String> = edits.map(|edit| edit.to_string()).collect();
    assert_eq!(edits, ["`@_` became `getelementptr inbounds (i8, ptr @_, i64 8)` in `load`"]);
}
