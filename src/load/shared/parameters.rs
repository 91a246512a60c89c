//! Finds the parameters that a stub can do without. Nothing in a stub uses them, and they are most of its text.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::load::survey::{Extent, NameId, Survey};
use crate::syntax::LineKind;

pub struct Parameters<'s> {
    survey: &'s Survey<'s>,
    /// LLVM's parser turns some metadata, such as `!nvvm.annotations`, into attributes of a function's parameters.
    named_by_nodes: FxHashSet<NameId>,
}

impl<'s> Parameters<'s> {
    pub fn of(survey: &'s Survey) -> Self {
        let used = survey.extents_of(LineKind::Node).flat_map(|node| survey.mentions_in(node)).map(|used| used.name);
        let is_function = |&name: &NameId| survey.definition(name).is_some_and(|it| it.kind == LineKind::Define);
        Parameters { survey, named_by_nodes: used.filter(is_function).collect() }
    }

    /// What is between the parentheses of a function, if it means the same in any module.
    pub fn dispensable_in(&self, function: &Extent) -> Option<Range<usize>> {
        let survey = self.survey;
        let name = function.name.filter(|name| !self.named_by_nodes.contains(name))?;
        let mut mentions = survey.mentions_in(function).iter().skip_while(|mention| mention.name != name);
        let start = survey.range_of(*mentions.next()?).end;
        // A type's name may stand for another type on each side. LLVM upgrades an intrinsic by its parameters.
        let next_name = mentions.next().map_or(function.body.start, |mention| mention.start as usize);
        if survey.name(name).starts_with(b"@llvm.") || survey.text[start] != b'(' {
            return None;
        }
        let mut depth = 0;
        for at in start..next_name.min(function.body.start) {
            match survey.text[at] {
                b'(' => depth += 1,
                b')' if depth == 1 => return Some(start + 1..at),
                b')' => depth -= 1,
                b'"' | b';' => return None,
                _ => {}
            }
        }
        None
    }
}
