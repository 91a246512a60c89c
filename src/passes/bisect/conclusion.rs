//! Draws a [`Conclusion`] from the proofs about the first bad pass.

use crate::diff::{Conclusion, Diff, Outcome, Pass, Promise, Section, Verdict};
use crate::engine::{DifferenceEngine, Selection};
use crate::pair::Pair;
use crate::passes::dump::{Dump, printed_name};
use crate::passes::history::compare_modules;
use crate::passes::unit::Unit;
use crate::rules::{Rule, Topic};
use crate::syntax::tokens;

/// What a program can promise in its IR, by the rule that takes the promise off.
const PROMISES: [(Rule, &[&str]); 3] = [
    (Rule::Metadata, &["!tbaa", "!noalias", "!range", "!nonnull", "!invariant.load"]),
    (Rule::Attributes, &["noalias", "nonnull", "dereferenceable", "range", "readonly"]),
    (Rule::Flags, &["nsw", "nuw", "inbounds", "exact", "nnan", "ninf"]),
];

/// `diff` is what `engine`, which has a prover, made of `modules`.
pub fn draw(pass: &Pass, diff: &Diff, engine: &DifferenceEngine, modules: Pair<&Dump>) -> Conclusion {
    let has_witness = |verdict| diff.sections.iter().any(|section| is_witnessed(section, verdict));
    if has_witness(Verdict::Differs) {
        let is_local = matches!(Unit::parse(&pass.unit), Unit::Function(_));
        return if is_local { Conclusion::Miscompiled } else { Conclusion::MayBeMiscompiled };
    }
    // The fault may be in what `--function` has left out.
    let hides_a_function = !engine.selection.is_empty() && !matches!(Unit::parse(&pass.unit), Unit::Function(_));
    if diff.is_same() || !diff.is_proved() || hides_a_function {
        return Conclusion::Unknown;
    }
    if has_witness(Verdict::Refines) {
        return Conclusion::UsedPromise;
    }
    let promise = diff.sections.iter().find_map(|section| needed_promise(section, engine, modules));
    promise.map_or(Conclusion::Preserved, |promise| Conclusion::ReliedOn(Box::new(promise)))
}

fn is_witnessed(section: &Section, verdict: Verdict) -> bool {
    section.proof.as_ref().is_some_and(|proof| proof.verdict == verdict && proof.witness.is_some())
}

/// Where a program breaks `!tbaa` or `nonnull`, both sides are undefined, and so they are equivalent. Taking each
/// promise off in turn shows which one the pass needed.
fn needed_promise(section: &Section, engine: &DifferenceEngine, modules: Pair<&Dump>) -> Option<Promise> {
    let name = section.name.left.as_deref()?;
    let function = modules.left.functions().find(|function| printed_name(function.text) == name)?;
    let mut promises = PROMISES.into_iter().flat_map(|(rule, words)| words.iter().map(move |&word| (rule, word)));
    promises.find_map(|(rule, word)| {
        let making = function.text.lines().filter(|line| tokens(line, 0).any(|token| token.text == word));
        let lines: Vec<String> = making.map(|line| line.trim().trim_end_matches(" {").to_owned()).collect();
        if lines.is_empty() {
            return None;
        }
        let rules = engine.rules.with(&Topic { rule, name: Some(word.trim_start_matches('!').to_owned()) }, true);
        let selection = Selection { names: vec![function.name.to_owned()], ..Selection::default() };
        let engine = DifferenceEngine { rules, selection, ..engine.clone() };
        let Outcome::Compared(diff) = compare_modules(&engine, modules.map(|module| module.text.as_str())) else {
            return None;
        };
        let without = diff.sections.into_iter().find(|section| is_witnessed(section, Verdict::Differs))?;
        Some(Promise { word, lines, without })
    })
}
