//! JSON and Markdown, and names that must stay text.

use serde_json::{Value, json};

use crate::support::{Scratch, function, stores};

#[test]
fn json_is_as_the_manual_shows_it() {
    let manual = include_str!("../../docs/formats.md");
    let example = manual.split("```json\n").nth(1).unwrap().split("```").next().unwrap();
    let report = Scratch::with_pair(&function("f", "add"), &function("f", "add nuw")).irdiff("--format json a.ll b.ll");
    assert_eq!(report.json(), serde_json::from_str::<Value>(example).unwrap());
}

#[test]
fn json_is_a_document_even_if_nothing_differs() {
    let scratch = Scratch::with_pair("", "");
    scratch.write_both("same.ll", "", "");
    for inputs in ["a.ll b.ll", "a b"] {
        let report = scratch.irdiff(&format!("--format json {inputs}"));
        let document = report.json();
        assert_eq!((report.status, &document["summary"]["same"]), (0, &json!(true)));
        assert_eq!(document["entries"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn json_gives_every_file_a_status_and_can_hold_groups() {
    let scratch = Scratch::new();
    scratch.write_both("1.ll", "", "").write_both("2.ll", function("f", "add"), function("f", "add nuw"));
    scratch.write("a/3.ll", "").write_both("4.ll", "", "junk");
    let document = scratch.irdiff("--format json --group a b").json();
    let statuses: Vec<_> = document["entries"].as_array().unwrap().iter().map(|entry| &entry["status"]).collect();
    assert_eq!(statuses, ["same", "different", "one_sided", "error"]);
    assert_eq!(document["entries"][2]["only_in"], "left");
    assert!(document["entries"][3]["error"].as_str().unwrap().contains("b/4.ll:1:1"));
    assert_eq!(document["groups"][0]["places"], json!([{"file": "2.ll", "kind": "function", "name": "f", "count": 1}]));
}

#[test]
fn markdown_stays_under_githubs_limit_and_says_what_it_leaves_out() {
    let scratch = Scratch::new();
    for file in 0..30 {
        let module = |offset: usize| -> String {
            (0..20).map(|index| stores(&format!("{}{index}", "f".repeat(300)), [file * 20 + index + offset])).collect()
        };
        scratch.write_both(format!("{file}.ll"), module(0), module(1000));
    }
    (0..300).for_each(|file| _ = scratch.write(format!("a/{}{file}.ll", "gone".repeat(20)), ""));
    let report = scratch.irdiff("--format markdown a b");
    assert!((30_000..65_536).contains(&report.stdout.len()), "{}", report.stdout.len());
    report.prints("30 of 330 files differ");
    assert_eq!(report.lines_starting("Left out").len(), 4);
    assert_eq!(report.lines_starting("```"), ["```diff", "```"]);
}

#[test]
fn markdown_keeps_names_as_text() {
    let scratch = Scratch::new();
    let name = "\"<img src=x>|```@someone\"";
    scratch.write_both("<b>|`.ll", function(name, "add"), function(name, "sub"));
    let report = scratch.irdiff("--format markdown a b");
    assert_eq!(report.lines_starting("```"), ["````diff", "````"]);
    let outside = report.stdout.split("````").next().unwrap();
    assert!(!outside.contains("<img") && !outside.contains("<b>") && !outside.contains("@someone"), "{outside}");
    let row = outside.lines().find(|line| line.contains("someone")).unwrap();
    assert_eq!(row.matches('|').count(), 5, "{row}");
}

#[test]
fn no_format_writes_a_raw_control_character() {
    let scratch = Scratch::new();
    let (file, name) = ("\x1b[2J\x07\x7f\u{9b}\u{202e}\r.ll", "\"\\1B[2J\"");
    scratch.write_both(file, function(name, "add"), function(name, "sub")).write_both("\x1b.ll", "", "\x1b[2J");
    for option in ["--format=text", "-u", "-y", "--stat", "--group", "--format=markdown", "--format=json"] {
        let report = scratch.irdiff(&format!("{option} a b"));
        report.prints("[2J");
        let all = report.stdout + &report.stderr;
        assert!(!all.contains(|letter: char| letter.is_control() && letter != '\n'), "{all:?}");
        assert!(!all.contains('\u{202e}'), "{all:?}");
    }
    assert_eq!(scratch.irdiff("--format=json a b").json()["entries"][1]["file"], file);
}

#[test]
fn a_document_tells_of_a_name_that_no_file_has() {
    let scratch = Scratch::new();
    scratch.write_both("1.ll", function("f", "add"), function("f", "sub"));
    let report = |format| scratch.irdiff(&format!("--format {format} --function absent a b")).expect(2);
    assert_eq!(report("json").json()["summary"]["same"], false);
    for format in ["json", "markdown", "html"] {
        assert!(!report(format).prints("no function matches").stdout.contains("No differences"));
    }
}
