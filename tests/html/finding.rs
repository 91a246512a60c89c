//! The overview, the search and the ways to get about.

use crate::browser::Page;
use crate::{SYMBOLS, open_change, open_sample, stores};

const ALL: [&str; 5] = ["function clamp", "function next", "function twice", "global @limit", "function fresh"];

fn open_many_functions() -> Page {
    open_change(|is_changed| (0..300).map(|number| stores(&format!("f{number}"), 41, is_changed)).collect())
}

#[test]
fn an_edit_leads_to_its_example_and_its_places() {
    let mut page = open_sample();
    assert_eq!(page.shown("#overview h2"), ["Differences in 4 functions and 1 global"]);
    page.click(".edit summary", "2nsw added to addin 2 functions");
    assert_eq!(page.shown(".edit mark"), ["nsw"]);
    assert_eq!(page.shown(".places a"), ["next", "twice"]);
    page.click("button", "Show only these");
    assert_eq!(page.shown(SYMBOLS), ["function next", "function twice"]);
    page.click("button", "Show all");
    assert_eq!(page.shown(SYMBOLS), ALL);
}

#[test]
fn skipping_an_edit_hides_only_what_has_no_other() {
    let mut page = open_change(|is_changed| {
        let mixed = stores("mixed", 41, is_changed).replace("i32 0,", if is_changed { "i32 77," } else { "i32 0," });
        stores("one", 1, is_changed) + &stores("other", 3, is_changed) + &mixed
    });
    page.click(".edit input", "");
    assert_eq!(page.shown(SYMBOLS), ["function mixed"]);
    assert_eq!(page.shown(".symbol ins"), ["store i32 77, ptr %p, align 4"]);
    assert_eq!(page.shown("#shown"), ["1 of 3"]);
    page.click("button", "Untick all");
    assert_eq!(page.shown(".symbol ins").len(), 4);
}

#[test]
fn search_finds_names_changed_lines_and_source_files() {
    let mut page = open_sample();
    for (sought, found) in [
        ("CLAMP", &ALL[..1]),
        ("next(int)", &ALL[1..2]),
        ("_Z4nexti", &ALL[1..2]),
        ("counter.cpp:7", &ALL[1..2]),
        ("data-edits", &[]),
        ("add nsw i", &ALL[1..3]),
    ] {
        page.search(sought);
        assert_eq!(page.shown(SYMBOLS), found, "{sought}");
        assert_eq!(page.shown("nav a").len(), found.len());
    }
    assert_eq!(page.evaluate("[...CSS.highlights.get('found')].join()"), "add nsw i,add nsw i");
    page.press("Escape");
    assert_eq!(page.shown(SYMBOLS), ALL);
}

#[test]
fn distant_functions_are_built_only_when_reached() {
    let mut page = open_many_functions();
    assert!(page.shown(".symbol ins").len() < 100);
    page.click("nav a", "f250");
    assert_eq!(page.in_view(SYMBOLS)[0], "function f250");
    assert_eq!(page.in_view("ins")[0], "store volatile i32 20, ptr %p, align 4");
    page.evaluate("scrollBy(0, -20000)");
    assert!(!page.in_view("ins").is_empty());
    page.search("f199");
    assert_eq!(page.in_view("ins").len(), 1);
}

#[test]
fn keys_step_through_the_functions_and_the_sidebar_follows() {
    let mut page = open_many_functions();
    for (key, name) in [("j", "f0"), ("j", "f1"), ("j", "f2"), ("k", "f1")] {
        page.press(key);
        assert_eq!(page.in_view(SYMBOLS)[0], format!("function {name}"));
        assert_eq!(page.in_view("nav [aria-current] > :first-child"), [name]);
    }
}

#[test]
fn an_address_leads_to_its_function_even_if_it_was_filtered_out() {
    let mut page = open_many_functions();
    page.search("f7");
    page.evaluate("location.hash = 'p1-200'");
    assert_eq!(page.in_view(SYMBOLS)[0], "function f199");
}
