//! Lines side by side, and the folds between them.

use crate::{open_change, open_sample, stores};

#[test]
fn only_the_tokens_that_differ_stand_out() {
    let mut page = open_sample();
    page.search("twice");
    assert_eq!(page.shown("del"), ["%sum = add i64 %n, %n"]);
    page.click("button", "Raw");
    assert_eq!(page.shown("del"), ["%2 = add i64 %0, %0"]);
    assert_eq!(page.shown("ins"), ["%sum = add nsw i64 %n, %n"]);
    assert_eq!(page.shown("mark"), ["nsw"]);
    let is_side_by_side = "(([left, right]) => left.top == right.top && left.right <= right.left + 1)\
        ([...document.querySelectorAll('.symbol:not([hidden]) :is(del, ins)')].map(line => line.getBoundingClientRect()))";
    assert_eq!(page.evaluate(is_side_by_side), true);
}

#[test]
fn a_hunk_names_its_source_line() {
    assert_eq!(open_sample().shown("h4 cite"), ["counter.cpp:7"]);
}

#[test]
fn a_long_initializer_is_cut_down_to_what_differs() {
    let mut page = open_change(|is_changed| {
        let entry = |at| format!("i32 {}", if is_changed && at == 500 { -1 } else { at });
        format!("@table = global [1000 x i32] [{}]", (0..1000).map(entry).collect::<Vec<_>>().join(", "))
    });
    assert_eq!(page.shown("mark"), ["500", "-1"]);
    assert!(page.shown("ins")[0].len() < 400);
}

#[test]
fn context_unfolds_by_mouse_and_by_key() {
    let mut page = open_change(|is_changed| stores("f", 41, is_changed));
    let lines = ".symbol p";
    assert_eq!(page.shown(".fold > summary"), ["17 unchanged lines", "18 unchanged lines"]);
    assert_eq!(page.shown(lines).len(), 1 + 7);
    page.click("summary", "17 unchanged");
    assert_eq!(page.shown(lines).len(), 1 + 7 + 17);
    page.press("e");
    assert_eq!(page.shown(lines).len(), 1 + 42);
    page.press("e");
    assert_eq!(page.shown(lines).len(), 1 + 7);
}

#[test]
fn the_body_of_a_long_new_function_starts_folded_and_is_whole() {
    let mut page = open_change(|is_changed| if is_changed { stores("f", 99, false) } else { String::new() });
    assert_eq!(page.shown("ins"), ["define void @f(ptr %p)"]);
    page.click("summary", "The body, 100 lines");
    assert_eq!(page.shown("ins").len(), 101);
}

#[test]
fn a_large_page_leaves_out_distant_context_and_says_how_much() {
    let mut page = open_change(|is_changed| stores("long", 40_001, is_changed) + &stores("short", 41, is_changed));
    let count = |text: String| text.split(' ').next().unwrap().replace(',', "").parse::<u64>().unwrap();
    let gaps: Vec<String> =
        serde_json::from_value(page.evaluate("[...document.querySelectorAll('.gap')].map(gap => gap.textContent)"))
            .unwrap();
    let held = page.evaluate("document.querySelector('.symbol').querySelectorAll('p').length").as_u64().unwrap();
    assert_eq!(gaps.len(), 2);
    assert_eq!(held + gaps.into_iter().map(count).sum::<u64>(), 1 + 40_002);
}
