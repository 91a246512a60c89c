//! The cases in testdata/proofs.

use regex::{Captures, Regex};

use super::{proof_of_f, prove};

/// Instructions that stand alone are the inside of a function.
fn module(body: &str, side: usize) -> String {
    let text =
        Regex::new(r"(?s)«(.*?)\|(.*?)»").unwrap().replace_all(body, |choice: &Captures| choice[side].to_owned());
    if text.contains("define ") {
        return text.into_owned();
    }
    format!("define void @f(i32 %a, i32 %b, ptr %p) {{\n{text}\n  ret void\n}}\ndeclare void @use(...)\n")
}

fn check(file: &str) {
    let cases: Vec<&str> = file.split("\n== ").skip(1).collect();
    assert!(!cases.is_empty());
    let mut wrong = Vec::new();
    for case in cases {
        let (heading, body) = case.split_once('\n').unwrap();
        let [_, expected, arguments @ ..] = &heading.split(' ').collect::<Vec<_>>()[..] else { panic!("{heading}") };
        let proof =
            proof_of_f(&prove([&module(body, 1), &module(body, 2)], &[&["--format", "json"], arguments].concat()));
        let allowed: &[&str] = match *expected {
            "proved" => &["equivalent", "refines"],
            "nothing" => &["differs", "unknown"],
            "maybe" => &["equivalent", "refines", "unknown"],
            _ => &[expected],
        };
        if !allowed.contains(&proof["verdict"].as_str().unwrap()) {
            wrong.push(format!("{heading}: {proof}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn basics() {
    check(include_str!("../../testdata/proofs/basics.txt"));
}

#[test]
fn passes() {
    check(include_str!("../../testdata/proofs/passes.txt"));
}

#[test]
fn traps() {
    check(include_str!("../../testdata/proofs/traps.txt"));
}

#[test]
fn subtle_faults_are_not_proved() {
    for case in include_str!("../../testdata/proofs/subtle.txt").split("\n== ").skip(1) {
        let (heading, body) = case.split_once('\n').unwrap();
        let run = prove([&module(body, 1), &module(body, 2)], &[]);
        assert_eq!(run.status, 1, "{heading}");
        assert!(!run.stdout.contains("contradicts"), "{heading}: {}", run.stdout);
        assert!(!(heading.starts_with("agree") && run.stdout.contains("proved to agree")), "{heading}");
    }
}
