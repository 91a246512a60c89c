//! Reports on directories and on passes.

use crate::browser::Page;
use crate::{LEFT, RIGHT, SYMBOLS, report, stores};

const PARTS: &str = "article > h2 > a";

fn open_directories() -> Page {
    let files = [
        ("a/broken.ll", "define"),
        ("b/broken.ll", "define <u>"),
        ("a/gone.ll", LEFT),
        ("a/sample.ll", LEFT),
        ("b/sample.ll", RIGHT),
        ("a/same.ll", LEFT),
        ("b/same.ll", LEFT),
        ("a/sub/stores.ll", &stores("fill", 9, false)),
        ("b/sub/stores.ll", &stores("fill", 9, true)),
    ];
    Page::open(&report(&files, &["a", "b"], 2))
}

fn open_passes() -> Page {
    let log = include_str!("../../testdata/html/passes.log");
    Page::open(&report(&[("passes.log", log)], &["passes", "passes.log"], 0))
}

#[test]
fn the_first_screen_tells_of_trouble_and_of_files_on_one_side() {
    let mut page = open_directories();
    let verdict =
        "2 files with differences, in 5 functions and 1 global; 1 file on one side only; 1 could not be compared";
    assert_eq!(page.in_view("#overview h2"), [verdict]);
    assert!(page.in_view("#overview .problem")[0].starts_with("broken.ll: "));
    assert_eq!(page.shown(PARTS), ["broken.ll", "gone.ll", "sample.ll", "sub/stores.ll"]);
    assert_eq!(page.shown("nav a em"), ["not compared", "only in left"]);
}

#[test]
fn many_warnings_fold_away_behind_the_trouble() {
    let function = |group: &str, result: u8| format!("define i8 @f() {group} {{\n  ret i8 {result}\n}}\n");
    let (left, right) = (function("#0", 1), function("", 2));
    let paths: Vec<_> = (0..30).map(|file| (format!("a/{file}.ll"), format!("b/{file}.ll"))).collect();
    let mut files = vec![("a/z.ll", "define"), ("b/z.ll", "define <u>")];
    files.extend(paths.iter().flat_map(|(a, b)| [(a.as_str(), left.as_str()), (b.as_str(), right.as_str())]));
    let mut page = Page::open(&report(&files, &["a", "b"], 2));
    assert_eq!(page.in_view("#overview .problem a"), ["z.ll", "0.ll", "1.ll"]);
    assert_eq!(page.in_view(".edit summary b"), ["30"]);
    page.click("summary", "28 more warnings");
    assert_eq!(page.shown("#overview .problem").len(), 31);
}

#[test]
fn the_sidebar_and_the_keys_lead_from_file_to_file() {
    let mut page = open_directories();
    page.click("nav a", "sub/stores.ll");
    assert_eq!(page.in_view(SYMBOLS), ["function fill"]);
    page.press("p");
    assert_eq!(page.in_view(PARTS)[0], "sample.ll");
    page.press("j");
    assert_eq!(page.in_view(SYMBOLS)[0], "function next");
    page.press("n");
    assert_eq!(page.in_view(PARTS)[0], "sub/stores.ll");
}

#[test]
fn a_crowded_sidebar_lists_the_functions_of_the_file_in_view() {
    let module = |file: &str, is_changed| (0..40).map(|at| stores(&format!("{file}{at}"), 1, is_changed)).collect();
    let texts: [String; 4] = [module("x", false), module("x", true), module("y", false), module("y", true)];
    let files: Vec<_> =
        ["a/x.ll", "b/x.ll", "a/y.ll", "b/y.ll"].into_iter().zip(texts.iter().map(String::as_str)).collect();
    let mut page = Page::open(&report(&files, &["a", "b"], 1));
    assert_eq!(page.shown("nav bdi"), ["x.ll", "y.ll"]);
    page.click("nav a", "y.ll");
    assert_eq!(page.shown("nav bdi")[..3], ["x.ll", "y.ll", "y0"]);
}

#[test]
fn search_finds_files_by_path_and_by_content() {
    let mut page = open_directories();
    for (sought, file) in [("sub/", "sub/stores.ll"), ("gone", "gone.ll"), ("twice", "sample.ll")] {
        page.search(sought);
        assert_eq!(page.shown(PARTS), [file]);
    }
}

#[test]
fn the_timeline_shows_one_pass_at_a_time() {
    let mut page = open_passes();
    assert_eq!(page.shown(PARTS), ["DCEPass on f"]);
    assert_eq!(page.shown("#overview h2"), ["3 passes changed the IR"]);
    assert_eq!(page.shown(".edit i")[0], "in 1 pass");
    page.click("#later", "");
    assert_eq!(page.shown(PARTS), ["PromotePass on f"]);
    assert_eq!(page.in_view("#step"), ["2 of 3"]);
    ["ArrowRight", "ArrowRight"].into_iter().for_each(|key| page.press(key));
    assert_eq!(page.in_view(".symbol ins"), ["%a = shl i32 %x, 1"]);
    page.press("ArrowLeft");
    assert_eq!(page.in_view("#step"), ["2 of 3"]);
    page.click("#timeline a", "");
    assert_eq!(page.in_view(".symbol del"), ["%old:dead = add i32 %x, 1"]);
}

#[test]
fn search_finds_the_pass_that_brought_an_instruction() {
    let mut page = open_passes();
    page.search("shl");
    assert_eq!(page.in_view(PARTS), ["InstCombinePass on f"]);
    assert_eq!(page.shown("#timeline a.unmatched").len(), 2);
}
