//! The page as a whole.

use crate::browser::Page;
use crate::{LEFT, RIGHT, SYMBOLS, open_sample, report, report_on_pair};

#[test]
fn equal_modules_get_a_page_that_says_so() {
    let mut page = Page::open(&report(&[("a.ll", LEFT)], &["a.ll", "a.ll"], 0));
    ["j", "k", "n", "e", "Escape"].into_iter().for_each(|key| page.press(key));
    assert_eq!(page.shown("main h2"), ["No differences"]);
}

#[test]
fn names_that_differ_in_a_hash_are_a_difference() {
    let module = |hash: &str| format!("define void @_ZN1a1f17h{}E() {{ ret void }}", hash.repeat(2));
    let mut page = Page::open(&report_on_pair(&module("01234567"), &module("89abcdef")));
    assert_eq!(page.shown("main h2"), ["Differences in the names of symbols"]);
    page.click("summary", "1 symbol differs in name by a hash");
    assert_eq!(page.shown("ins"), ["@_ZN1a1f17h89abcdef89abcdefE"]);
}

#[test]
fn the_page_is_the_same_every_time_and_names_no_address() {
    let html = report_on_pair(LEFT, RIGHT);
    assert_eq!(html, report_on_pair(LEFT, RIGHT));
    assert!(!html.contains("://") && !html.contains(" src="));
}

#[test]
fn the_policy_stops_other_scripts_and_all_loading() {
    let mut page = open_sample();
    let injected = "document.body.appendChild(document.createElement('script')).append('window.ran = true')";
    assert_eq!(page.evaluate(&format!("({injected}, 'ran' in window)")), false);
    assert_eq!(page.evaluate("fetch('data:,').then(() => 'loaded', () => 'refused')"), "refused");
}

#[test]
fn hostile_names_stay_text() {
    const NAME: &str = "</noscript></title></svg></script><u id='x'>&amp;<!--";
    let module = |number: u8| {
        format!(
            r#"@text = global [{length} x i8] c"{NAME}{number}"
            define i8 @"{NAME}"() "{NAME}"="{number}" {{
            "{NAME}":
              ret i8 {number}, !dbg !2
            }}
            !0 = !DIFile(filename: "{NAME}\22\1B", directory: "")
            !1 = distinct !DISubprogram(file: !0)
            !2 = !DILocation(line: 3, scope: !1)"#,
            length = NAME.len() + 1
        )
    };
    let path = "\"><u>\x1b.ll";
    let html = report(&[("a.ll", &module(1)), (path, &module(2))], &["a.ll", path], 1);
    assert!(!html.contains(|letter: char| letter.is_control() && letter != '\n'));

    let mut page = Page::open(&html);
    assert_eq!(page.evaluate("document.querySelectorAll('u, #x').length"), 0);
    assert_eq!(page.evaluate("document.title"), r#"irdiff: a.ll and "><u>\1B.ll"#);
    for place in [SYMBOLS, "nav a", ".edit summary", ".symbol ins", ".symbol ins small", "h4", "cite", ".graph g"] {
        assert!(page.shown(place).iter().any(|text| text.contains(NAME)), "{place}");
    }
    page.search("&amp;<!--2");
    assert_eq!(page.shown(SYMBOLS), ["global @text"]);
}

#[test]
fn the_theme_follows_the_system_and_the_button() {
    let mut page = open_sample();
    let is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128";
    for scheme in ["light", "dark"] {
        page.browser.prefer(scheme);
        assert_eq!(page.evaluate(is_dark), scheme == "dark");
    }
    page.click("button", "Theme");
    assert_eq!(page.evaluate(is_dark), false);
}
