//! The jobs of a review, each done in Chromium and in Firefox.

use std::process::Command;

use crate::browser::{Browser, Page};
use crate::chromium::Chromium;
use crate::firefox::Firefox;
use crate::scratch::{IRDIFF, Scratch, run};
use crate::{SYMBOLS, report, report_on_pair, stores};

type AnyPage = Page<dyn Browser>;

/// Firefox takes seconds to start, so one does all the jobs.
macro_rules! in_both_browsers {
    ($($job:ident)*) => {
        mod in_chromium {
            $(#[test]
            fn $job() {
                super::$job(&mut super::Page::blank(super::Chromium::start()));
            })*
        }

        #[test]
        fn in_firefox() {
            let mut page = Page::blank(Firefox::start());
            $(println!("{}", stringify!($job));
            $job(&mut page);)*
        }
    };
}

in_both_browsers! {
    a_search_leads_to_each_match_and_stays_there
    every_changed_line_is_found_by_its_source_location
    an_exact_name_comes_before_its_callers
    no_match_gets_a_message
    a_chosen_edit_is_led_to
    back_leads_to_where_the_reader_was
    a_link_outlives_its_report
    ticks_last_and_count
    a_ticked_move_fades_at_both_ends
    the_brief_view_has_one_line_for_many_uses
    what_is_proved_is_folded_and_can_be_hidden
    page_down_scrolls_the_page_after_a_click_in_the_sidebar
    the_timeline_stays_under_the_pointer
    a_second_click_unticks
    ticks_outlast_every_way_back_to_the_whole_report
    the_headline_leaves_out_what_is_ticked
    a_report_on_passes_offers_no_settings
    a_plain_name_leads_to_its_function_among_rehashed_ones
    a_crash_is_in_the_headline
    copied_code_is_just_code
    back_from_a_block_leads_to_its_graph
    a_chosen_edit_counts_each_line_once
    a_link_to_what_is_missing_says_so
    the_theme_outlasts_a_reload
    the_overview_leads_with_the_effects
    a_narrow_window_has_the_title_and_the_sidebar
    a_narrow_window_names_the_pass
}

fn change(module: impl Fn(bool) -> String) -> String {
    report_on_pair(&module(false), &module(true))
}

fn functions(names: impl Iterator<Item = usize> + Clone) -> String {
    change(|is_changed| names.clone().map(|number| stores(&format!("f{number}"), 41, is_changed)).collect())
}

/// Two functions of 200 changed stores. Only the store of 150 in each becomes volatile; the others gain alignment.
fn long_functions() -> String {
    change(|is_changed| {
        let store = |at| match (is_changed, at) {
            (false, _) => format!("store i32 {at}, ptr %p, align 4\n"),
            (true, 150) => format!("store volatile i32 {at}, ptr %p, align 4\n"),
            (true, _) => format!("store i32 {at}, ptr %p, align 8\n"),
        };
        let body: String = (0..200).map(store).collect();
        ["f", "g"].map(|name| format!("define void @{name}(ptr %p) {{\n{body}ret void\n}}\n")).concat()
    })
}

const LOG: &str = include_str!("../../testdata/html/passes.log");

fn on_passes(log: &str) -> String {
    report(&[("passes.log", log)], &["passes", "passes.log"], 0)
}

const VOLATILE: &str = "store volatile i32 150, ptr %p, align 4";

fn a_search_leads_to_each_match_and_stays_there(page: &mut AnyPage) {
    page.load(&long_functions());
    page.search("volatile");
    for (name, count) in [("f", "1 of 2"), ("g", "2 of 2"), ("f", "1 of 2")] {
        assert_eq!(page.in_view(".pointed"), [VOLATILE]);
        assert_eq!(page.shown("#match"), [count]);
        assert_eq!(page.evaluate("location.hash"), format!("#function:{name}"));
        page.click("#next-match", "");
    }
    page.press("Escape");
    assert_eq!(page.in_view(".pointed"), [VOLATILE]);
    assert_eq!(page.in_view(SYMBOLS), ["function g"]);
}

fn every_changed_line_is_found_by_its_source_location(page: &mut AnyPage) {
    let body: String =
        (1..=40).map(|line| format!("store i32 {line}, ptr %p, !dbg !DILocation(line: {line}, scope: !1)\n")).collect();
    let function = format!(
        "define void @f(ptr %p) {{\n{body}ret void\n}}\n!0 = !DIFile(filename: \"f.c\", directory: \"\")\n\
         !1 = distinct !DISubprogram(file: !0)"
    );
    page.load(&report_on_pair("", &function));
    page.search("f.c:37");
    assert_eq!(page.in_view(".pointed"), ["store i32 37, ptr %p, align 4"]);
}

fn an_exact_name_comes_before_its_callers(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let caller = |at| {
            format!(
                "define void @caller{at}() {{ {} call void @work(ptr null) ret void }}\n",
                if is_changed { "tail" } else { "" }
            )
        };
        (0..30).map(caller).collect::<String>() + &stores("work", 1, is_changed)
    }));
    page.search("work");
    assert_eq!(page.in_view(SYMBOLS)[0], "function work");
}

fn no_match_gets_a_message(page: &mut AnyPage) {
    page.load(&long_functions());
    page.click(".edit:nth-of-type(2) input", "");
    page.click("nav a", "g");
    page.search("absent");
    assert_eq!(page.in_view("#no-match"), ["No name or changed line matches."]);
    page.search("volatile");
    assert_eq!(page.in_view("#no-match"), ["No name or changed line matches. 2 hidden among the ticked edits."]);
    page.press("Escape");
    assert_eq!(page.in_view(SYMBOLS)[0], "function g");
}

fn a_chosen_edit_is_led_to(page: &mut AnyPage) {
    page.load(&long_functions());
    page.click(".edit summary", "volatile");
    page.click("button", "Show only these");
    assert!(page.in_view(".symbol ins").contains(&VOLATILE.to_owned()));
}

fn back_leads_to_where_the_reader_was(page: &mut AnyPage) {
    page.load(&functions(0..100));
    page.click("nav a", "f20");
    page.click("nav a", "f70");
    page.go_back();
    assert_eq!(page.in_view(SYMBOLS)[0], "function f20");
    page.go_back();
    assert_eq!(page.in_view("#overview h2").len(), 1);
}

fn a_link_outlives_its_report(page: &mut AnyPage) {
    page.load(&functions(10..30));
    page.click("nav a", "f20");
    let address = page.evaluate("location.hash");
    page.load_at(&functions(0..30), address.as_str().unwrap());
    assert_eq!(page.in_view(SYMBOLS)[0], "function f20");
    page.load_at(&functions(0..30), "#p1-8");
    assert_eq!(page.in_view(SYMBOLS)[0], "function f7");
}

fn ticks_last_and_count(page: &mut AnyPage) {
    page.load(&long_functions());
    assert_eq!(page.shown("#totals .changed"), ["~400"]);
    page.click(".edit input", "");
    page.type_search("store");
    page.press("Escape");
    page.evaluate("null");
    page.browser.reload();
    assert_eq!(page.shown("#totals .changed"), ["~2"]);
    assert_eq!(page.shown("nav .tally"), ["~1", "~1"]);
    let settings = "ignore-edit = [\n  \"KEY\", # align 4 became align 8 in store\n]";
    let key = page.evaluate("document.querySelector('.edit').dataset.key");
    assert_eq!(page.shown("#settings pre"), [settings.replace("KEY", key.as_str().unwrap())]);
}

fn a_ticked_move_fades_at_both_ends(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let [first, second] = if is_changed { ["", "store i32 1, ptr %p"] } else { ["store i32 1, ptr %p", ""] };
        let last = u8::from(is_changed);
        format!("define i8 @f(ptr %p, i1 %c) {{ a: {first} br i1 %c, label %b, label %z  b: {second} br label %z  z: ret i8 {last} }}")
    }));
    assert_eq!(page.shown(".symbol .moved").len(), 1);
    page.click("button", "Raw");
    assert_eq!(page.shown(".symbol .moved").len(), 2);
    let number = page.evaluate("document.querySelector('.symbol ins.moved').dataset.edits");
    page.click(&format!(".edit[data-edit={number}] input"), "");
    assert!(page.shown(".symbol .moved").is_empty());
    assert_eq!(page.shown(".graph g.skipped text"), ["%a", "%b"]);
}

fn the_brief_view_has_one_line_for_many_uses(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let store = |at| format!("store i32 {at}, ptr {}\n", if is_changed { "%q" } else { "%p" });
        format!(
            "define void @_ZN1VIiE4pushEl(ptr %p, ptr %q) {{\n{}ret void\n}}",
            (0..5).map(store).collect::<String>()
        )
    }));
    assert_eq!(page.shown(SYMBOLS), ["function V::push"]);
    assert_eq!(page.shown(".summary"), ["%q replaces %p in 5 uses"]);
    assert!(page.shown(".symbol ins").is_empty());
    page.press("r");
    assert_eq!(page.shown(SYMBOLS), ["function V<int>::push(long)"]);
    assert_eq!((page.shown(".summary").len(), page.shown(".symbol ins").len()), (0, 5));
}

fn what_is_proved_is_folded_and_can_be_hidden(page: &mut AnyPage) {
    let function = |name, operation| format!("define i8 @{name}(i8 %a) {{ %r = {operation}  ret i8 %r }}\n");
    let left = function("right", "mul i8 %a, 2") + &function("wrong", "mul i8 %a, 2");
    let right = function("right", "shl i8 %a, 1") + &function("wrong", "shl i8 %a, 2");
    page.load(&report(&[("a.ll", &left), ("b.ll", &right)], &["--prove", "a.ll", "b.ll"], 1));
    assert_eq!(page.in_view("#verdicts em"), ["1 equivalent", "0 refines", "1 differs", "0 unknown"]);
    assert_eq!(page.shown(".symbol ins"), ["%r = shl i8 %a, 2"]);
    assert!(page.shown(".proof dt").ends_with(&["left".to_owned(), "right".to_owned()]));
    page.click("button", "Unproved");
    assert_eq!(page.shown(SYMBOLS), ["function wrong"]);
}

fn page_down_scrolls_the_page_after_a_click_in_the_sidebar(page: &mut AnyPage) {
    page.load(&functions(0..100));
    page.click("nav a", "f5");
    page.press("PageDown");
    assert_ne!(page.in_view(SYMBOLS)[0], "function f5");
}

fn the_timeline_stays_under_the_pointer(page: &mut AnyPage) {
    page.load(&on_passes(LOG));
    let (x, y) = page.click("#later", "");
    page.evaluate("null");
    page.browser.click(x, y);
    assert_eq!(page.in_view("#step"), ["3 of 3"]);
    page.search("shl");
    assert_eq!((page.shown("#step"), page.shown("#shown")), (vec!["1 of 1".to_owned()], vec!["1 of 3".to_owned()]));
    assert_eq!(page.evaluate("location.hash"), "#pass:InstCombinePass:f/function:f");
}

fn a_narrow_window_has_the_title_and_the_sidebar(page: &mut AnyPage) {
    page.browser.set_width(800);
    page.load(&functions(0..30));
    assert_eq!(page.in_view("h1"), ["a.ll and b.ll"]);
    page.click("#menu", "");
    page.click("nav a", "f20");
    assert_eq!(page.in_view(SYMBOLS)[0], "function f20");
}

fn a_narrow_window_names_the_pass(page: &mut AnyPage) {
    page.browser.set_width(800);
    page.load_at(&on_passes(LOG), "#pass:InstCombinePass:f/function:f");
    assert_eq!(page.in_view("#pass"), ["InstCombinePass on f"]);
    assert_eq!(page.in_view(SYMBOLS), ["function f"]);
}

fn a_second_click_unticks(page: &mut AnyPage) {
    page.load(&long_functions());
    for ticked in [1, 0] {
        page.click(".edit input", "");
        assert_eq!(page.shown(".edit input:checked").len(), ticked);
    }
}

fn ticks_outlast_every_way_back_to_the_whole_report(page: &mut AnyPage) {
    page.load(&long_functions());
    page.click(".edit input", "");
    page.click(".edit summary", "volatile");
    page.click("button", "Show only these");
    page.click("button", "Show all");
    ["Escape", "Escape"].into_iter().for_each(|key| page.press(key));
    assert_eq!(page.shown("#totals .changed"), ["~2"]);
    page.evaluate("scrollTo(0, 0)");
    page.click("button", "Untick all");
    assert_eq!(page.shown("#totals .changed"), ["~400"]);
}

fn the_headline_leaves_out_what_is_ticked(page: &mut AnyPage) {
    let two = |is_changed| stores("f", 1, is_changed) + &stores("g", 1, is_changed);
    let other = |value| format!("@x = global i8 {value}\ndefine i8 @h() {{ ret i8 {value} }}");
    let texts = [two(false), two(true), other(1), other(2)];
    let files: Vec<_> =
        ["a/x.ll", "b/x.ll", "a/y.ll", "b/y.ll"].into_iter().zip(texts.iter().map(String::as_str)).collect();
    page.load(&report(&files, &["a", "b"], 1));
    for headline in
        ["1 file with differences, in 1 function and 1 global", "2 files with differences, in 3 functions and 1 global"]
    {
        page.click(".edit input", "");
        assert_eq!(page.shown("#overview h2"), [headline]);
    }
    (0..3).for_each(|_| _ = page.click(".edit input:not(:checked)", ""));
    assert_eq!(page.shown("#overview h2"), ["Only the ticked edits differ"]);
}

fn a_report_on_passes_offers_no_settings(page: &mut AnyPage) {
    page.load(&on_passes(LOG));
    while !page.shown(".edit input:not(:checked)").is_empty() {
        page.click(".edit input:not(:checked)", "");
    }
    assert!(!page.shown("#overview")[0].contains("irdiff.toml"));
    page.click(".edit input", "");
    assert_eq!(page.shown("#overview h2"), ["1 of 3 passes changed the IR"]);
}

fn a_plain_name_leads_to_its_function_among_rehashed_ones(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let hash = if is_changed { "fedcba9876543210" } else { "0123456789abcdef" };
        let function =
            |name: &str, differs| stores(&format!("_ZN3app{}{name}17h{hash}E", name.len()), 41, is_changed && differs);
        let others: String = (0..20).map(|number| function(&format!("parse_{number}"), true)).collect();
        others + &function("unrelated", true) + &function("parse", true) + &function("quiet", false)
    }));
    page.search("parse");
    assert_eq!(page.in_view(SYMBOLS)[0], "function app::parse");
    assert_eq!(page.shown("#shown"), ["21 of 22"]);
    page.search("quiet");
    assert_eq!(page.in_view(".pointed"), ["@_ZN3app5quiet17hfedcba9876543210E"]);
}

fn a_crash_is_in_the_headline(page: &mut AnyPage) {
    page.load(&on_passes(&format!("{LOG}\nStack dump:\n")));
    assert_eq!(
        page.in_view("#overview h2"),
        ["The compiler crashed, so the history is incomplete; 3 passes changed the IR"]
    );

    let scratch = Scratch::new();
    scratch.write("passes.log", LOG).write("opt", "#!/bin/sh\ncat passes.log >&2\nkill -SEGV $$\n");
    let script = format!("chmod +x opt; {IRDIFF} passes --format html -- ./opt");
    page.load(&run(Command::new("sh").args(["-c", &script]).current_dir(scratch.root())).expect(2).stdout);
    let headline = page.in_view("#overview h2").remove(0);
    assert!(headline.contains("opt crashed (signal: 11") && headline.contains("history is incomplete"), "{headline}");
}

fn copied_code_is_just_code(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let (value, kind) = if is_changed { (2, "cold") } else { (1, "hot") };
        format!(
            "declare void @g()\ndefine i8 @f() {{ a: call void @g() {kind}  br label %b  b: call void @g()  ret i8 {value} }}"
        )
    }));
    page.click(".symbol ins", "");
    let copied = page.evaluate(
        "(() => {
            const [first, last] = document.querySelectorAll('.symbol ins');
            getSelection().setBaseAndExtent(first, 0, last, last.childNodes.length);
            const event = new ClipboardEvent('copy', { clipboardData: new DataTransfer(), bubbles: true });
            first.dispatchEvent(event);
            return event.clipboardData.getData('text/plain');
        })()",
    );
    assert_eq!(copied, "call void @g() #0\nbr label %b\ncall void @g()\nret i8 2");
}

fn back_from_a_block_leads_to_its_graph(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let stores = |from: usize| (from..from + 100).map(|at| format!("store i32 {at}, ptr %p\n")).collect::<String>();
        let body = stores(if is_changed { 1000 } else { 0 });
        format!("define i8 @f(ptr %p) {{ a: {body} br label %z  z: ret i8 {} }}", u8::from(is_changed))
    }));
    page.click("nav a", "f");
    page.click(".graph g", "%z");
    assert!(page.in_view(".graph text").is_empty());
    page.go_back();
    assert_eq!(page.evaluate("location.hash"), "#function:f");
    assert_eq!(page.in_view(".graph text"), ["%a", "%z"]);
}

fn a_chosen_edit_counts_each_line_once(page: &mut AnyPage) {
    page.load(&long_functions());
    page.click(".edit summary", "volatile");
    page.click("button", "Show only these");
    assert_eq!(page.shown("#match"), ["1 of 2"]);
}

fn a_link_to_what_is_missing_says_so(page: &mut AnyPage) {
    page.load_at(&functions(0..3), "#function:a~3Cb");
    assert!(page.in_view("#missing")[0].ends_with(": function a<b"));
    page.click("nav a", "f1");
    assert!(page.shown("#missing").is_empty());
}

fn the_theme_outlasts_a_reload(page: &mut AnyPage) {
    page.load(&functions(0..1));
    let background = "getComputedStyle(document.body).backgroundColor";
    let before = page.evaluate(background);
    page.click("button", "Theme");
    page.evaluate("null");
    page.browser.reload();
    assert_ne!(page.evaluate(background), before);
}

fn the_overview_leads_with_the_effects(page: &mut AnyPage) {
    page.load(&change(|is_changed| {
        let others: String = (0..20).map(|number| stores(&format!("f{number}"), 41, is_changed)).collect();
        let body = if is_changed { "%r = call i8 @\"<b>\"(i8 %a)" } else { "%r = mul i8 %a, 3" };
        format!(
            "{others}define i8 @\"<b>\"(i8 %a) {{ %r = mul i8 %a, 3  ret i8 %r }}\ndefine i8 @last(i8 %a) {{ {body}  ret i8 %r }}"
        )
    }));
    assert_eq!(page.in_view("#overview h3")[0], "Effects inlined 1 worse");
    assert_eq!(page.in_view("#effects p"), ["worse <b> is no longer inlined"]);
    page.click("#effects a", "last");
    assert_eq!(page.in_view(SYMBOLS)[0], "function last");
}
