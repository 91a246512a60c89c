//! `--ignore-edit`, `--exclude` and `--rename`.

use crate::support::{Scratch, function};

/// The key of the most frequent edit.
fn first_key(scratch: &Scratch, inputs: &str) -> String {
    let report = scratch.irdiff(&format!("--group --format json {inputs}")).json();
    report["groups"][0]["key"].as_str().unwrap().to_owned()
}

#[test]
fn a_skipped_edit_is_hidden_but_a_line_with_another_stays() {
    let scratch = Scratch::new();
    scratch.write_both("x.ll", function("f", "add"), function("f", "add nuw"));
    let key = first_key(&scratch, "a b");
    for inputs in ["a b", "a/x.ll b/x.ll"] {
        assert_eq!(
            scratch.irdiff(&format!("--ignore-edit {key} {inputs}")).expect(0).stdout,
            "hidden: 1 edit by --ignore-edit\n"
        );
    }
    scratch.write_both("y.ll", function("g", "add"), function("g", "add nuw").replace(", 1", ", 2"));
    let report = scratch.irdiff(&format!("--ignore-edit {key} a b")).expect(1).prints(">   %r = add nuw i32 %a, 2");
    assert_eq!(report.lines_starting("file "), ["file y.ll"]);
    scratch.irdiff("--ignore-edit nuw a b").expect(2).says("hexadecimal");
}

#[test]
fn a_team_fails_reviews_skips_and_accepts() {
    let repository = Scratch::plain_repository(&[(".gitignore", "out")]);
    repository.write("out/x.ll", function("f", "add")).write("out/y.ll", function("g", "sub"));
    repository.irdiff("--accept snapshots out").expect(0);
    repository.commit();

    repository
        .write("out/x.ll", function("f", "add nuw") + &function("h", "add"))
        .write("out/y.ll", function("g", "sub nuw"));
    let key = first_key(&repository, "snapshots/y.ll out/y.ll");
    repository.irdiff("--group snapshots out").expect(1).prints(&key);
    repository.write("irdiff.toml", format!("ignore-edit = [\n  \"{key}\", # nuw added to sub\n]"));
    assert_eq!(repository.irdiff("--name-only snapshots out").expect(1).stdout, "x.ll\n");
    assert_eq!(repository.irdiff("--accept snapshots out").expect(0).stdout, "updated snapshots/x.ll\n");
    repository.irdiff("snapshots out").expect(0);
    repository.irdiff("git").expect(1).prints("function @h exists only in right module");
}

fn literal_user(name: &str, literal: &str) -> String {
    format!("define ptr @{name}() {{ ret ptr @{literal} }}\n")
}

#[test]
fn an_excluded_symbol_takes_along_the_literals_that_only_it_uses() {
    let module = |own: u8, shared: u8| {
        format!("@own = private constant i8 {own}\n@shared = private constant i16 {shared}\n")
            + &literal_user("_ZN5debug3logEv", "own")
            + &literal_user("_ZN5debug4dumpEv", "shared")
            + &literal_user("main", "shared")
    };
    Scratch::with_pair(&module(1, 1), &module(2, 1))
        .irdiff("--exclude ^debug:: a.ll b.ll")
        .expect(0)
        .prints("hidden: 1 symbol");
    let report = Scratch::with_pair(&module(1, 1), &module(2, 2)).irdiff("--exclude 5debug a.ll b.ll").expect(1);
    assert_eq!(report.lines_starting("in "), ["in global @shared:"]);
}

#[test]
fn exclusion_narrows_a_pattern_but_not_a_name() {
    let scratch = Scratch::with_pair(&function("f", "add"), &(function("f", "sub") + &function("f2", "add")));
    for (choice, status) in [("-q", 0), ("--function ^f", 0), ("--function f", 1), ("f", 1)] {
        scratch.irdiff(&format!("--exclude f a.ll b.ll {choice}")).expect(status);
    }
    scratch.irdiff("--exclude ( a.ll b.ll").expect(2).says("unclosed group");
}

#[test]
fn a_symbol_that_was_renamed_into_the_excluded_ones_stays() {
    let scratch = Scratch::with_pair(&function("api", "add"), &function("test_api", "add"));
    scratch.irdiff("--exclude ^test_ a.ll b.ll").expect(1).prints("@api");
}

#[test]
fn rename_pairs_names_despite_their_counters() {
    let module = |first: u8, operation| {
        let (one, two) = (format!("kernel_v{first}"), format!("kernel_v{}", first + 1));
        function(&one, "add") + &function(&two, operation) + &literal_user("main", &two)
    };
    let scratch = Scratch::with_pair(&module(1, "sub"), &module(2, "sub"));
    scratch.irdiff("a.ll b.ll").expect(1);
    let rename = r"--rename (\w+)_v\d+=$1";
    scratch.irdiff(&format!("{rename} a.ll b.ll")).expect(0).prints("hidden: 2 ");
    scratch.write_both("x.ll", module(1, "sub"), module(2, "xor"));
    let report = scratch.irdiff(&format!("{rename} a b")).expect(1);
    assert_eq!(report.lines_starting("in "), ["in function kernel_v2 / kernel_v3:"]);
    scratch.irdiff(&format!("{rename} a b main")).expect(1).prints("xor");
    scratch.irdiff("--rename kernel a.ll b.ll").expect(2).says("REGEX=TEXT");
}

#[test]
fn rename_does_not_hide_a_call_of_another_function() {
    let module = |callee| function("k1", "add") + &function("k2", "sub") + &literal_user("main", callee);
    Scratch::with_pair(&module("k1"), &module("k2")).irdiff(r"--rename \d= a.ll b.ll").expect(1);
}
