//! Skipping shared bodies must save work, and change nothing else.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::Regex;

use super::*;
use crate::load::{self, mangled};

const VARIED: &str = include_str!("../../../testdata/loader/varied.ll");

/// Short texts are always loaded whole, so each gets a long function that both sides share.
fn padded(text: impl AsRef<[u8]>) -> Source {
    let padding =
        format!("\ndefine void @padding() {{\n{}  ret void\n}}\n", format!("  ; {}\n", "-".repeat(99)).repeat(200));
    Source::new("input.ll", &[text.as_ref(), padding.as_bytes()].concat()).unwrap()
}

fn report(diff: &Diff) -> String {
    Regex::new(r"([!#])\d+").unwrap().replace_all(&diff.to_string(), "${1}N").into_owned()
}

/// The report of the whole texts, and that of the abridged ones unless skipping was given up.
fn both_ways(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> (Option<String>, Option<String>) {
    let (engine, sources) = (DifferenceEngine::default(), Pair::new(padded(left), padded(right)));
    let whole = sources
        .as_ref()
        .map(load::load)
        .transpose()
        .ok()
        .map(|modules| report(&engine.diff(&modules.left, &modules.right)));
    (whole, compare_abridged(&engine, &Inputs::new(sources.as_ref())).as_ref().map(report))
}

#[test]
fn a_shared_body_is_not_handed_to_llvm() {
    let broken = VARIED.replace("ret i64 %v", "no such instruction");
    assert_eq!(both_ways(&broken, &broken), (None, Some(String::new())));
}

#[test]
fn nor_is_one_whose_names_were_renumbered() {
    let broken = VARIED.replace("ret i64 %v", "no such instruction");
    let renumbered = broken.replace("!5", "!55").replace("#0", "#7").replace("!8", "!88");
    assert_eq!(both_ways(&broken, renumbered), (None, Some(String::new())));
}

#[test]
fn what_a_shared_body_names_is_still_compared() {
    let edits = [
        ("{ cold }", "{ hot }"),
        ("!\"llvm.loop.mustprogress\"", "!\"llvm.loop.unroll.disable\""),
        ("!{!1, !2, i64 8}", "!{!1, !4, i64 0}"),
        ("!\"pair\", !4", "!\"pair\", !2"),
        ("c\"on\\00\"", "c\"no\\00\""),
        ("{ i32, i64 }", "{ i64, i64 }"),
        ("!7, !\"domain\"", "!7, !3"),
        ("e-i64:64", "e-i64:64-i32:64"),
    ];
    for (old, new) in edits {
        let (whole, abridged) = both_ways(VARIED, VARIED.replace(old, new));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{new}");
        assert!(
            abridged == whole || (abridged.is_none() && old.starts_with("e-")),
            "{new}: {abridged:?} against {whole:?}"
        );
    }
}

#[test]
fn a_body_is_loaded_after_all_if_its_names_mean_other_things() {
    let text = |second| {
        let test = |name, node| {
            format!("define i1 @{name}(ptr %p) {{\n  %r = load i1, ptr %p, !note {node}\n  ret i1 %r\n}}\n")
        };
        test("f", "!0") + &test("g", second) + "!0 = distinct !{}\n!1 = distinct !{}\n"
    };
    let (whole, abridged) = both_ways(text("!0"), text("!1"));
    assert!(whole.as_ref().is_some_and(|report| report.contains("!note")));
    assert_eq!(abridged, whole);
}

#[test]
fn odd_spellings_hide_nothing() {
    let cases = [
        "define i8 @f(ptr %p) {\n  %r = load i8, ptr %p, !range ! 0\n  ret i8 %r\n}\n!0 = !{i8 0, i8 «»}",
        "define void @f() {\n  call void @f() #0\n  ret void\n}\nattributes #0 =\n{ \"n\"=\"«»\" }",
        "define void @f() {\n  call void @f() #0\n  ret void\n}\nattributes #0 = { cold }\nattributes #00 = { \"n\"=\"«»\" }",
        "%t = type [«» x i8]\ndefine void @f() {\n  %a = alloca %\"t\"\n  ret void\n}",
        " %0 = type { [«» x i8] }\ndefine void @f() {\n  %a = alloca %0\n  ret void\n}",
        "%t ; a comment\n= type { [«» x i8] }\ndefine void @f() {\n  %a = alloca %t\n  ret void\n}",
    ];
    for case in cases {
        let (whole, abridged) = both_ways(case.replace("«»", "4"), case.replace("«»", "5"));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{case}");
        assert!(abridged.is_none() || abridged == whole, "{case}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn mangled_text_gives_one_report_either_way(right in mangled(VARIED)) {
        if let (Some(whole), Some(abridged)) = both_ways(VARIED, right) {
            prop_assert_eq!(abridged, whole);
        }
    }
}
