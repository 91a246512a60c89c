//! Keeps the function bodies that two inputs share away from LLVM, whose parser is most of the cost.
//!
//! Two bodies are shared when their texts are equal but for names. That proves them the same just when the symbols,
//! types, groups and nodes that they name are the same, pair by pair, and only the engine can tell that. So each body
//! becomes a stub that uses what the body did, and the engine checks the two lists of uses like any other operands.
//!
//! When only some symbols are chosen, the bodies that those do not depend on become stubs too. A shared body that cannot
//! be a stub, such as one whose blocks have their address taken, only loses its debug info.
//!
//! Only [`bodies`] and the survey have to be right. [`digests`], [`partners`] and [`chosen`] guess what the engine will
//! find, and a wrong guess costs a second try.

mod bitcode;
mod bodies;
mod chosen;
mod digests;
mod nodes;
mod numbers;
mod parameters;
mod partners;
mod stubs;

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::survey::{Extent, Mention, NameId, Survey};
use crate::pair::{Pair, Side};
use crate::syntax::LineKind;
pub use bitcode::AbridgedBitcode;
use bodies::Judge;
use chosen::Scope;
pub use chosen::{Choice, Wanted};
use digests::Digests;
use stubs::AbridgedText;

/// Below this, skipping saves no time worth having, and errors in the shared text would go unreported.
const LEAST_SAVED_BYTES: usize = 16 << 10;

/// What the rules overlook, as far as the loader has to know.
#[derive(Clone, Copy)]
pub struct Leniency {
    pub ignores_debug_info: bool,
    /// Symbols pair by what the first of these leaves of their names, or else by what the second does.
    pub name_keys: [fn(&str) -> Cow<'_, str>; 2],
    /// Given a node's text, the name by which it pairs if it describes a type for `!tbaa`.
    pub tbaa_type_name: fn(&str) -> Option<&str>,
}

/// A function whose body is left out on one side.
pub struct Skipped<'s> {
    function: &'s Extent,
    /// What the body uses.
    uses: Vec<Mention>,
    reason: Reason,
}

/// See [`Stub`](crate::ir::Stub).
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    SameText,
    SameTextAmongNamesakes,
    WithoutDebugInfo,
    NotChosen,
}

/// The bodies to leave out.
pub struct Plan<'s> {
    surveys: Pair<&'s Survey<'s>>,
    skipped: Vec<Pair<Skipped<'s>>>,
    ignores_debug_info: bool,
}

impl<'s> Plan<'s> {
    /// `None` if the texts are small, or anything about them is in doubt.
    pub fn new(surveys: Pair<&'s Survey<'s>>, leniency: Leniency, choice: Option<&Choice>) -> Option<Plan<'s>> {
        // The data layout decides the alignments that a text leaves out.
        if !is_suitable(surveys.left) || !is_suitable(surveys.right) || !surveys.map(target_lines).agrees() {
            return None;
        }
        let (symbols, digests) = rayon::join(
            || partners::by_name(surveys, leniency),
            || Pair::in_parallel(|side| Digests::of(surveys[side], leniency)),
        );
        let (digests, ignores_debug_info) = (digests.as_ref(), leniency.ignores_debug_info);
        let judge = Judge { surveys, digests, ignores_debug_info };
        let functions = partners::skippable_functions(surveys, &symbols);
        let mut skipped = judge.shared_among(&functions, Reason::SameText);

        if let Some(choice) = choice {
            let shared: FxHashSet<_> = skipped.iter().filter_map(|skipped| skipped.left.function.name).collect();
            let partners = Pair::from_fn(|side| symbols.iter().map(|pair| (pair[side], pair[side.other()])).collect());
            let scope = Scope { surveys, digests, partners, ignores_debug_info };
            let is_needed = scope.needed(choice, |function| shared.contains(&function));
            let is_unwanted = |functions: &Pair<&Extent>| {
                let names = functions.map(|function| function.name).both();
                names.is_some_and(|Pair { left, right }| {
                    !shared.contains(&left) && !is_needed.left[left] && !is_needed.right[right]
                })
            };
            skipped.extend(functions.into_iter().filter(is_unwanted).map(|functions| judge.skipped_unseen(functions)));
        }
        let mut plan = Plan { surveys, skipped, ignores_debug_info };
        if choice.is_none() {
            plan.add_namesakes(&judge, &partners::by_looks(surveys, digests, &symbols));
        }
        if ignores_debug_info {
            plan.add_debug_info(&judge, &symbols);
        }
        Some(plan)
    }

    /// The engine wants the body of a namesake after all if a changed function uses it.
    fn add_namesakes(&mut self, judge: &Judge<'_, 's>, namesakes: &[Pair<NameId>]) {
        let functions = partners::skippable_functions(self.surveys, namesakes);
        self.skipped.extend(judge.shared_among(&functions, Reason::SameTextAmongNamesakes));
        let used = Pair::from_fn(|side| {
            let (survey, skipped) = (self.surveys[side], self.skipped_names(side));
            let is_loaded = |function: &&Extent| function.name.is_none_or(|name| !skipped.contains(&name));
            let loaded = survey.extents_of(LineKind::Define).filter(is_loaded);
            loaded.flat_map(|function| survey.mentions_in(function)).map(|used| used.name).collect::<FxHashSet<_>>()
        });
        let is_used = |side: Side, function: &Extent| function.name.is_some_and(|name| used[side].contains(&name));
        self.skipped.retain(|skipped| {
            skipped.left.reason != Reason::SameTextAmongNamesakes
                || !Side::BOTH.into_iter().any(|side| is_used(side, skipped[side].function))
        });
    }

    fn add_debug_info(&mut self, judge: &Judge<'_, 's>, symbols: &[Pair<NameId>]) {
        let (surveys, skipped) = (self.surveys, self.skipped_names(Side::Left));
        let loaded = symbols.iter().filter(|symbols| !skipped.contains(&symbols.left));
        let definitions =
            loaded.filter_map(|symbols| Pair::from_fn(|side| surveys[side].definition(symbols[side])).both());
        self.skipped.extend(definitions.filter_map(|functions| judge.without_debug_info_if_equal(functions)));
    }

    fn skipped_names(&self, side: Side) -> FxHashSet<NameId> {
        self.skipped.iter().filter_map(|skipped| skipped[side].function.name).collect()
    }

    pub fn is_worthwhile(&self) -> bool {
        self.saved_bytes() >= LEAST_SAVED_BYTES
    }

    /// Whether it leaves out nine tenths of the code.
    pub fn leaves_little(&self) -> bool {
        let all: usize = self.surveys.left.extents_of(LineKind::Define).map(|function| function.body.len()).sum();
        self.saved_bytes() >= all - all / 10
    }

    fn saved_bytes(&self) -> usize {
        self.skipped.iter().map(|skipped| skipped.left.function.body.len()).sum()
    }

    /// Takes functions off the plan, given their names on the left without the `@`.
    pub fn keep(&mut self, names: &[String]) {
        let names: FxHashSet<&[u8]> = names.iter().map(String::as_bytes).collect();
        let survey = self.surveys.left;
        let is_kept = |function: &Extent| function.name.is_some_and(|name| names.contains(&survey.name(name)[1..]));
        self.skipped.retain(|skipped| !is_kept(skipped.left.function));
    }

    /// One side's text without the bodies.
    pub fn abridge(&self, side: Side) -> AbridgedText<'_> {
        let skipped = self.skipped.iter().map(|skipped| &skipped[side]).collect();
        AbridgedText::new(self.surveys[side], skipped, self.ignores_debug_info)
    }
}

fn is_suitable(survey: &Survey) -> bool {
    let is_incomplete = survey.undefined(b'!').chain(survey.undefined(b'#')).next().is_some();
    survey.text.len() >= LEAST_SAVED_BYTES && !survey.is_irregular && !is_incomplete
}

fn target_lines<'s>(survey: &Survey<'s>) -> Vec<&'s [u8]> {
    let settings = survey.extents_of(LineKind::Setting).map(|setting| survey.text_of(setting).trim_ascii());
    settings.filter(|setting| setting.starts_with(b"target")).collect()
}
