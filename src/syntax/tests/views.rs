//! Every line that LLVM prints has a kind and a view, and the view prints back what it read.

use super::{print, through_opt};
use crate::syntax::*;

const GRAMMAR: &str = include_str!("../../../testdata/syntax/grammar.ll");

/// The lines of a printed module, each instruction with its further lines.
fn logical_lines(printed: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in printed.lines() {
        match lines.last_mut() {
            Some(last) if continues_instruction(line.as_bytes()) => *last += &format!("\n{line}"),
            _ => lines.push(line.to_owned()),
        }
    }
    lines
}

/// Returns how many lines had a view.
fn assert_lossless(printed: &str) -> usize {
    let words = |text| {
        tokens(text, 0).map(|token| token.text).take_while(|&word| word != ";").map(str::to_owned).collect::<Vec<_>>()
    };
    let mut pairs = Vec::new();
    for line in logical_lines(printed) {
        let again = match classify(&line, 0).0 {
            LineKind::Blank | LineKind::Label | LineKind::EndOfBody => continue,
            LineKind::Unknown | LineKind::Summary => None,
            LineKind::Instruction | LineKind::DebugRecord => {
                Instruction::parse(&line, 7).as_ref().map(print::instruction)
            }
            _ => Definition::parse(&line, 7).as_ref().map(print::definition),
        };
        pairs.push((again.unwrap_or_else(|| panic!("no view of {line}")), line));
    }
    for (again, line) in &pairs {
        assert_eq!(words(again), words(line));
    }
    pairs.len()
}

#[test]
fn the_view_covers_the_grammar() {
    assert!(assert_lossless(&through_opt(GRAMMAR, "")) > 100);
}

#[test]
#[ignore = "it needs the folder that scripts/corpus prints, in CORPUS"]
fn the_view_covers_the_corpus() {
    let files = std::fs::read_dir(std::env::var("CORPUS").unwrap()).unwrap().map(|entry| entry.unwrap().path());
    let modules = files.filter(|path| path.extension().is_some_and(|extension| extension == "ll"));
    let lines: usize = modules.map(|path| assert_lossless(&std::fs::read_to_string(path).unwrap())).sum();
    println!("{lines} lines");
    assert!(lines > 0);
}

#[test]
fn a_line_that_is_cut_or_lacks_a_token_causes_no_panic() {
    let (mut viewed, mut refused) = (0, 0);
    for line in logical_lines(&through_opt(GRAMMAR, "")) {
        for token in tokens(&line, 0) {
            let (before, after) = (&line[..token.span.start as usize], &line[token.span.end as usize..]);
            for damaged in
                [before.to_owned(), format!("{before}{after}"), line[..token.span.end as usize - 1].to_owned()]
            {
                classify(&damaged, 0);
                let has_view = Instruction::parse(&damaged, 0).is_some() || Definition::parse(&damaged, 0).is_some();
                *(if has_view { &mut viewed } else { &mut refused }) += 1;
            }
        }
    }
    assert!(viewed > 100 && refused > 1000, "{viewed} and {refused}");
}

#[test]
fn unknown_syntax_has_no_view() {
    let deep = format!("load {}i8{}, ptr %p", "[1 x ".repeat(5000), "]".repeat(5000));
    for line in ["%r = frobnicate i32 %a", "%r = add newflag i32 %a, %b", "load i32, i32* %p", "ret void void", &deep] {
        assert!(Instruction::parse(line, 0).is_none(), "{line}");
    }
}

#[test]
fn a_name_is_a_type_or_a_value_by_its_place() {
    let text = "%2 = call %0 %1(%0 %0, ptr byval(%1) %1)";
    let call = Instruction::parse(text, 100).unwrap().call().cloned().unwrap();
    assert_eq!((&call.ty, call.callee.span), (&Type::Named("%0"), Span::new(113, 115)));
    assert_eq!((&call.arguments[0].ty, call.arguments[0].value.span), (&Type::Named("%0"), Span::new(119, 121)));
    assert_eq!((call.arguments[1].attributes[0].name, call.arguments[1].attributes[0].argument), ("byval", "%1"));
}

#[test]
fn lines_are_classified_with_their_names() {
    let cases = [
        ("  ; a comment", LineKind::Blank, ""),
        ("target triple = \"x\"", LineKind::Setting, "target triple"),
        ("%t = type { i8 }", LineKind::Type, "%t"),
        ("  %t = load i8, ptr %p", LineKind::Instruction, "%t"),
        ("@\"alias\" = internal global i8 0", LineKind::Variable, "@\"alias\""),
        ("@global = weak alias i8, ptr @g", LineKind::Alias, "@global"),
        ("define %t @f(ptr %p) {", LineKind::Define, "@f"),
        ("store:   ; preds = %0", LineKind::Label, "store"),
        ("    #dbg_value(i8 0, !1, !DIExpression(), !2)", LineKind::DebugRecord, ""),
        ("!llvm.ident = !{!0}", LineKind::NamedMetadata, "!llvm.ident"),
        ("define a word", LineKind::Unknown, ""),
        ("x = 1", LineKind::Unknown, "x"),
    ];
    for (line, kind, name) in cases {
        let (found, span) = classify(line, 0);
        assert_eq!((found, &line[span.range()]), (kind, name), "{line}");
    }
}
