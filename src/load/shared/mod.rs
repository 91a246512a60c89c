//! Keeps the function bodies that two texts share away from LLVM, whose parser is most of the cost.
//!
//! Two bodies are shared when their texts are equal but for names. That proves them the same just when the symbols,
//! types, groups and nodes that they name are the same, pair by pair, and only the engine can tell that. So each body
//! becomes a stub that uses what the body did, and the engine checks the two lists of uses like any other operands.
//!
//! Only [`bodies`] and the survey have to be right. [`digests`] and [`partners`] guess what the engine will find, and a
//! wrong guess costs a second try.

mod bodies;
mod digests;
mod partners;
mod stubs;

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::survey::{Extent, Mention, Survey};
use crate::pair::{Pair, Side};
use crate::syntax::LineKind;
use digests::Digests;
pub use stubs::Abridged;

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
pub struct Stub<'s> {
    function: &'s Extent,
    /// What the body uses.
    uses: Vec<Mention>,
}

/// The bodies to leave out.
pub struct Plan<'s> {
    surveys: Pair<&'s Survey<'s>>,
    stubs: Vec<Pair<Stub<'s>>>,
    ignores_debug_info: bool,
}

impl<'s> Plan<'s> {
    /// `None` if the texts are small, or anything about them is in doubt.
    pub fn new(surveys: Pair<&'s Survey<'s>>, leniency: Leniency) -> Option<Plan<'s>> {
        // The data layout decides the alignments that a text leaves out.
        if !is_suitable(surveys.left) || !is_suitable(surveys.right) || !surveys.map(target_lines).agrees() {
            return None;
        }
        let (symbols, digests) = rayon::join(
            || partners::by_name(surveys, leniency),
            || Pair::in_parallel(|side| Digests::of(surveys[side], leniency)),
        );
        let functions = partners::skippable_functions(surveys, &symbols);
        let judge =
            bodies::Judge { surveys, digests: digests.as_ref(), ignores_debug_info: leniency.ignores_debug_info };
        let stubs: Vec<_> =
            functions.into_par_iter().filter_map(|functions| judge.stubs_if_shared(functions)).collect();
        Some(Plan { surveys, stubs, ignores_debug_info: leniency.ignores_debug_info })
    }

    pub fn is_worthwhile(&self) -> bool {
        self.stubs.iter().map(|stubs| stubs.left.function.body.len()).sum::<usize>() >= LEAST_SAVED_BYTES
    }

    /// Takes functions off the plan, given their names on the left without the `@`.
    pub fn keep(&mut self, names: &[String]) {
        let (survey, names): (_, FxHashSet<&[u8]>) = (self.surveys.left, names.iter().map(String::as_bytes).collect());
        self.stubs
            .retain(|stubs| !stubs.left.function.name.is_some_and(|name| names.contains(&survey.name(name)[1..])));
    }

    /// One side's text without the bodies.
    pub fn abridge(&self, side: Side) -> Abridged<'_> {
        let stubs = self.stubs.iter().map(|stubs| &stubs[side]).collect();
        Abridged::new(self.surveys[side], stubs, self.ignores_debug_info)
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
