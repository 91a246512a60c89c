//! How each format shows proofs, on diffs whose proofs are made up.

use super::hunks::Hunks;
use super::json::Json;
use super::markdown::Markdown;
use super::side_by_side::SideBySide;
use super::stat::Stat;
use super::unified::Unified;
use super::*;
use crate::diff::{Detail, Outcome, Proof, Subject, Verdict, Witness};
use crate::pair::Pair;
use crate::{DifferenceEngine, Module};

/// Five functions that each changed: `e`, `r`, `d` and `u` have the verdict of that letter, and `h` another linkage.
fn entry(detail: Detail) -> Entry {
    let module = |operation: &str, linkage: &str| {
        let function = |name| {
            format!(
                "define {} i8 @{name}(i8 %a) {{ %{name} = {operation} i8 %a, 1  ret i8 %{name} }}\n",
                if name == "h" { linkage } else { "" }
            )
        };
        Module::parse(["e", "r", "d", "u", "h"].map(function).concat()).unwrap()
    };
    let engine = DifferenceEngine { detail, ..DifferenceEngine::default() };
    let mut diff = engine.diff(&module("add", ""), &module("sub", "weak"));
    let witness = Witness {
        arguments: vec!["i8 %a = 127".to_owned()],
        outcomes: Pair::new("returns poison".to_owned(), "returns i8 0".to_owned()),
        ..Witness::default()
    };
    let proofs = [
        (Verdict::Equivalent, None, None),
        (Verdict::Refines, Some("only the left has nsw"), Some(witness.clone())),
        (Verdict::Differs, None, Some(witness)),
        (Verdict::Unknown, Some("<asm> is not modelled"), None),
        (Verdict::Equivalent, None, None),
    ];
    for (section, (verdict, reason, witness)) in diff.sections.iter_mut().zip(proofs) {
        let leaves_header = section.rows.iter().any(|row| row.is_marked());
        section.proof = Some(Proof { witness, leaves_header, ..Proof::new(verdict, reason.map(str::to_owned)) });
    }
    Entry { subject: Subject::Inputs(Pair::new("a".to_owned(), "b".to_owned())), outcome: Outcome::Compared(diff) }
}

fn totals(entry: &Entry) -> Totals {
    let mut totals = Totals::default();
    totals.add(entry);
    totals
}

fn print(mut report: Box<dyn Report>, detail: Detail) -> String {
    let (entry, mut text) = (entry(detail), String::new());
    let out = &mut Terminal::new(&mut text, false);
    report.add(out, &entry).and_then(|()| report.finish(out, &totals(&entry))).unwrap();
    text
}

#[test]
fn a_proved_function_is_one_line_and_the_others_have_their_hunks() {
    let expected = "\
function e: equivalent
function r: refines: only the left has nsw (given i8 %a = 127, the left returns poison and the right returns i8 0)

in function d:
  differs
    given:    i8 %a = 127
    left:     returns poison
    right:    returns i8 0
  in block %0:
    >   %d = sub i8 %a, 1
    <   %d = add i8 %a, 1

in function u:
  unknown: <asm> is not modelled
  in block %0:
    >   %u = sub i8 %a, 1
    <   %u = add i8 %a, 1

in function h:
  equivalent, but its header differs
  >   define weak i8 @h(i8 %a)
  <   define i8 @h(i8 %a)
";
    assert_eq!(print(Box::<Hunks>::default(), Detail::Changes), expected);
}

#[test]
fn reports_with_context_fold_the_same_functions() {
    let reports: [Box<dyn Report>; 3] = [
        Box::new(Unified { context: 3 }),
        Box::new(SideBySide { context: 3, width: 200 }),
        Box::new(Markdown::new("a and b".to_owned(), 3, false)),
    ];
    for report in reports {
        let text = print(report, Detail::Context);
        for shown in
            ["function e: equivalent\n", "function d: differs\n", "returns i8 0", "%d = sub", "%u = sub", "weak"]
        {
            assert!(text.contains(shown), "{shown} is not in\n{text}");
        }
        assert!(["%e =", "%r =", "%h ="].iter().all(|folded| !text.contains(folded)), "{text}");
    }
}

#[test]
fn summaries_lead_with_the_count_of_each_verdict() {
    const COUNTS: &str = "2 equivalent, 1 refines, 1 differs, 1 unknown";
    let stat = print(Box::<Stat>::default(), Detail::Changes);
    assert!(stat.starts_with(COUNTS) && stat.contains("function d: differs\n"), "{stat}");
    let markdown = print(Box::new(Markdown::new("a and b".to_owned(), 3, false)), Detail::Context);
    assert_eq!(markdown.lines().nth(2).unwrap(), format!("**{COUNTS}**"));
}

#[test]
fn json_has_the_proofs_and_keeps_same_structural() {
    let document = |json| serde_json::from_str::<serde_json::Value>(&print(Box::new(json), Detail::Changes)).unwrap();
    let all = document(Json::default());
    assert_eq!(all["entries"][0]["sections"][2]["proof"]["witness"]["outcomes"]["right"], "returns i8 0");
    assert_eq!((&all["summary"]["same"], &all["summary"]["proofs"]["equivalent"]), (&false.into(), &2.into()));
    assert_eq!(document(Json::new(false, false, true))["entries"][0]["sections"].as_array().unwrap().len(), 3);
}

#[test]
fn the_totals_are_proved_only_if_every_difference_is() {
    let mut entry = entry(Detail::Changes);
    for (kept, is_proved) in [(5, false), (3, false), (2, true)] {
        entry.diff_mut().unwrap().sections.truncate(kept);
        assert_eq!((totals(&entry).is_proved(), totals(&entry).is_same()), (is_proved, false));
    }
}

#[test]
fn a_long_witness_is_cut_between_its_facts() {
    let facts: Vec<String> = (0..20).map(|index| format!("i32 at A + {index} = -2147483648")).collect();
    let outcomes = Pair::new("returns poison".to_owned(), "returns i32 0".to_owned());
    let short = Witness { memory: facts, outcomes, ..Witness::default() }.in_short();
    assert!(short.contains("= -2147483648, ..., the left returns poison"), "{short}");
}
