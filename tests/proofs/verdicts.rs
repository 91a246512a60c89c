//! The cases in testdata/proofs.

use regex::{Captures, Regex};

use super::scratch::Run;
use super::{proof_of_f, prove, prove_files};

const SIDES: &str = r"(?s)«(.*?)\|(.*?)»";
const SOUND_OR_TRAP: &str = r"(?s)‹(.*?)\|(.*?)›";

/// The text with the first of each two alternatives, and with the second.
fn alternatives(text: &str, pattern: &str) -> [String; 2] {
    let pattern = Regex::new(pattern).unwrap();
    [1, 2].map(|index| pattern.replace_all(text, |choice: &Captures| choice[index].to_owned()).into_owned())
}

/// Instructions that stand alone are the inside of a function.
fn module(text: String) -> String {
    if text.contains("define ") {
        return text;
    }
    format!("define void @f(i32 %a, i32 %b, ptr %p) {{\n{text}\n  ret void\n}}\ndeclare void @use(...)\n")
}

fn prove_case(body: &str, arguments: &[&str]) -> Run {
    let (extension, [left, right]) = match body.strip_prefix("; source: ").and_then(|rest| rest.split_once('\n')) {
        Some((extension, source)) => (extension, alternatives(source, SIDES)),
        None => ("ll", alternatives(body, SIDES).map(module)),
    };
    let run = prove_files(extension, [&left, &right], &[&["--format", "json"], arguments].concat());
    // The interpreter would otherwise turn a wrong proof into an `unknown` that passes.
    assert!(!run.stdout.contains("contradicts the proof"), "{body}\n{}", run.stdout);
    run
}

fn holds(claim: &str, run: &Run) -> bool {
    let proof = proof_of_f(run);
    let (verdict, agrees) = (proof["verdict"].as_str().unwrap(), proof["agrees_where_defined"].as_bool().unwrap());
    let is_proved = matches!(verdict, "equivalent" | "refines");
    match claim {
        "equivalent" | "refines" | "differs" | "unknown" => verdict == claim,
        "proved" => is_proved,
        "nothing" => !is_proved,
        "maybe" => verdict != "differs",
        "covered" => is_proved && run.status == 0,
        "agrees" => agrees,
        "disagrees" => verdict == "differs" && !agrees,
        _ => panic!("`{claim}` is no claim"),
    }
}

fn check(file: &str) {
    let cases: Vec<&str> = file.split("\n== ").skip(1).collect();
    assert!(!cases.is_empty());
    let mut wrong = Vec::new();
    for case in cases {
        let (heading, body) = case.split_once('\n').unwrap();
        let [_, claim, arguments @ ..] = &heading.split(' ').collect::<Vec<_>>()[..] else { panic!("{heading}") };
        let [sound, trap] = alternatives(body, SOUND_OR_TRAP);
        let run = prove_case(&sound, arguments);
        if !holds(claim, &run) {
            wrong.push(format!("{heading}: status {}, {}", run.status, proof_of_f(&run)));
        }
        if trap != sound {
            let run = prove_case(&trap, arguments);
            if holds(if matches!(*claim, "equivalent" | "refines") { "proved" } else { claim }, &run) {
                wrong.push(format!("the trap of {heading}: status {}, {}", run.status, proof_of_f(&run)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn basics() {
    check(include_str!("../../testdata/proofs/basics.txt"));
}

#[test]
fn corners() {
    check(include_str!("../../testdata/proofs/corners.txt"));
}

#[test]
fn functions() {
    check(include_str!("../../testdata/proofs/functions.txt"));
}

#[test]
fn loops() {
    check(include_str!("../../testdata/proofs/loops.txt"));
}

#[test]
fn passes() {
    check(include_str!("../../testdata/proofs/passes.txt"));
}

#[test]
fn sources() {
    check(include_str!("../../testdata/proofs/sources.txt"));
}

#[test]
fn traps() {
    check(include_str!("../../testdata/proofs/traps.txt"));
}

#[test]
fn values() {
    check(include_str!("../../testdata/proofs/values.txt"));
}

#[test]
fn subtle_faults_are_not_proved() {
    for case in include_str!("../../testdata/proofs/subtle.txt").split("\n== ").skip(1) {
        let (heading, body) = case.split_once('\n').unwrap();
        let [left, right] = alternatives(body, SIDES).map(module);
        let run = prove([&left, &right], &[]);
        assert_eq!(run.status, 1, "{heading}");
        assert!(!run.stdout.contains("contradicts"), "{heading}: {}", run.stdout);
        assert!(!(heading.starts_with("agree") && run.stdout.contains("proved to agree")), "{heading}");
    }
}
