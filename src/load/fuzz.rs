//! Feeds damaged text to everything here that reads text.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use super::survey::Survey;
use super::words::{as_ascii, words};
use super::{Source, printed, read_unparsed};
use crate::engine::DifferenceEngine;
use crate::ir::Module;
use crate::pair::Pair;
use crate::syntax::LineKind;

const VARIED: &str = include_str!("../../testdata/loader/varied.ll");

/// `text` with a few stretches replaced by fragments of syntax.
pub fn mangled(text: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
    let fragments = [
        "", "1", "2", " ", "\n", "\r\n", "\"", ";", "{", "}", "(", ")", "%", "@", "!", "#0", "!5", " = ", "---\n",
        "\0", "/*",
    ];
    let edit = (any::<Index>(), prop_oneof![4 => 0..2usize, 1 => 0..200usize], select(fragments.to_vec()));
    let text = text.as_bytes().to_vec();
    prop::collection::vec(edit, 1..3).prop_map(move |edits| {
        let mut text = text.clone();
        for (at, length, fragment) in edits {
            let start = at.index(text.len());
            text.splice(start..text.len().min(start + length), fragment.bytes());
        }
        text
    })
}

fn as_llvm_prints(text: &str) -> String {
    super::load(&Source::new("varied.ll", text.as_bytes()).unwrap()).unwrap().text
}

/// Runs `check` on seeded cases. It says whether a case got as far as its assertions, which `least_hits` of them must.
pub fn check_cases<S: Strategy>(cases: u32, least_hits: u32, strategy: S, check: impl Fn(S::Value) -> bool) {
    let config = ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let hits = Cell::new(0);
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        hits.set(hits.get() + u32::from(check(case)));
        Ok(())
    });
    outcome.unwrap();
    assert!(hits.get() >= least_hits, "only {} of {cases} cases tested anything", hits.get());
}

fn assert_within_its_text(module: &Module) {
    let instructions = module.items.iter().filter_map(|item| item.body.as_ref()).flat_map(|body| &body.locals);
    for line in module.items.iter().map(|item| item.line).chain(instructions.map(|local| local.line)) {
        assert!(module.text.get(line.span.range()).is_some());
        assert!(module.slots(line).is_sorted_by_key(|slot| slot.span));
    }
}

#[test]
fn a_module_that_is_read_has_its_lines_within_its_text() {
    check_cases(2000, 500, mangled(&as_llvm_prints(VARIED)), |text| {
        printed::read(String::from_utf8(text).unwrap()).inspect(assert_within_its_text).is_ok()
    });
}

#[test]
fn text_that_is_read_without_llvm_is_the_same_as_itself_and_can_be_compared() {
    check_cases(400, 100, mangled(VARIED), |text| {
        let Ok(beside_varied) = read_unparsed(Pair::new(VARIED.as_bytes(), &text)) else { return false };
        assert_within_its_text(&beside_varied.right.module);
        let engine = DifferenceEngine::default();
        let diff = engine.diff(&beside_varied.left.module, &beside_varied.right.module);
        assert_eq!(diff.is_same(), diff.to_string().is_empty());
        let twice = read_unparsed(Pair::new(&text, &text)).unwrap();
        assert_eq!(engine.diff(&twice.left.module, &twice.right.module).to_string(), "");
        true
    });
}

#[test]
fn what_llvm_printed_is_laid_out_as_it_was() {
    let printed = as_llvm_prints(VARIED);
    let unparsed = read_unparsed(Pair::new(printed.as_bytes(), b"")).unwrap().left;
    assert!(unparsed.undefined.is_empty());
    let lines = |module: &Module| -> Vec<String> {
        let locals = module.items.iter().filter_map(|item| item.body.as_ref()).flat_map(|body| &body.locals);
        let lines = module.items.iter().map(|item| item.line).chain(locals.map(|local| local.line));
        lines.map(|line| module.str(line.span).to_owned()).collect()
    };
    assert_eq!(lines(&unparsed.module), lines(&printed::read(printed).unwrap()));
}

fn is_reference(word: &str) -> bool {
    matches!(word.as_bytes(), [b'@' | b'%', ..] | [b'!' | b'#', b'0'..=b'9', ..])
}

#[test]
fn the_scanner_finds_the_references_that_the_lexer_does() {
    let module = printed::read(as_llvm_prints(VARIED)).unwrap();
    let instructions = module.items.iter().filter_map(|item| item.body.as_ref()).flat_map(|body| &body.locals);
    for line in instructions.map(|local| local.line) {
        let lexed: Vec<_> =
            module.tokens(line.span).filter(|token| is_reference(token.text)).map(|token| token.span).collect();
        assert_eq!(module.slots(line).iter().map(|slot| slot.span).collect::<Vec<_>>(), lexed);
    }
}

#[test]
fn a_survey_that_is_sure_finds_the_names_that_the_lexer_does() {
    check_cases(2000, 500, mangled(VARIED), |text| {
        let (survey, ascii) = (Survey::of(&text), as_ascii(&text));
        if survey.is_irregular {
            return false;
        }
        let types: Vec<&[u8]> = survey.extents_of(LineKind::Type).map(|ty| survey.name(ty.name.unwrap())).collect();
        let is_wanted = |name: &&[u8]| name[0] != b'%' || types.contains(name);
        let surveyed = survey.mentions.iter().map(|mention| survey.name(mention.name));
        let lexed = words(&ascii).filter(|word| is_reference(word.text)).map(|word| word.text.as_bytes());
        assert_eq!(surveyed.filter(is_wanted).collect::<Vec<_>>(), lexed.filter(is_wanted).collect::<Vec<_>>());
        true
    });
}

#[test]
fn a_survey_finds_bodies_between_braces() {
    check_cases(2000, 500, prop_oneof![mangled(VARIED), any::<Vec<u8>>()], |text| {
        let survey = Survey::of(&text);
        let functions: Vec<_> =
            survey.extents_of(LineKind::Define).filter(|function| !function.body.is_empty()).collect();
        for function in &functions {
            assert!(function.text.start < function.body.start && function.body.end < function.text.end);
            assert!(text[function.body.start - 1] == b'{' && b")]}>".contains(&text[function.body.end]));
        }
        !functions.is_empty()
    });
}

#[test]
fn a_snapshot_header_is_blanked_in_place() {
    let snapshot = "---\nsource: tests/codegen.rs\nexpression: ir\n---\n@g = global i8 1\n";
    check_cases(2000, 500, mangled(snapshot), |text| {
        let source = Source::new("ir.snap", &text).unwrap();
        assert_eq!(source.content().len(), text.len());
        let mut bytes = source.content().iter().zip(&text);
        assert!(bytes.all(|(&now, &before)| now == before || (now == b' ' && before != b'\n')));
        source.content() != text
    });
}
