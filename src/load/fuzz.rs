//! Feeds damaged text to everything here that reads text.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::survey::Survey;
use super::{Source, printed};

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
    super::print(&Source::new("varied.ll", text.as_bytes()).unwrap()).unwrap().text
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_module_that_is_read_has_its_lines_within_its_text(text in mangled(&as_llvm_prints(VARIED))) {
        if let Ok(module) = printed::read(String::from_utf8(text).unwrap()) {
            let instructions = module.items.iter().filter_map(|item| item.body.as_ref()).flat_map(|body| &body.locals);
            for line in module.items.iter().map(|item| item.line).chain(instructions.map(|local| local.line)) {
                prop_assert!(module.text.get(line.span.range()).is_some());
                prop_assert!(module.slots(line).is_sorted_by_key(|slot| slot.span));
            }
        }
    }

    #[test]
    fn a_survey_finds_bodies_within_their_functions(text in prop_oneof![mangled(VARIED), any::<Vec<u8>>()]) {
        let survey = Survey::of(&text);
        prop_assert!(survey.names.is_sorted() && survey.names.iter().all(|(name, _)| name.end as usize <= text.len()));
        for function in &survey.functions {
            prop_assert!(function.whole.text.start < function.body.start && function.body.start <= function.body.end);
            prop_assert_eq!((text[function.body.start - 1], text[function.body.end]), (b'{', b'}'));
        }
    }

    #[test]
    fn a_snapshot_header_is_blanked_in_place(text in mangled("---\nsource: tests/codegen.rs\nexpression: ir\n---\n@g = global i8 1\n")) {
        let source = Source::new("ir.snap", &text).unwrap();
        prop_assert_eq!(source.content().len(), text.len());
        prop_assert!(source.content().iter().zip(&text).all(|(&now, &before)| now == before || (now == b' ' && before != b'\n')));
    }
}
