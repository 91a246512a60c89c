//! Which functions are proved from the first pass to the last.

use std::collections::BTreeMap;

use super::{Entry, Outcome, Pass, SectionKind, Subject, Verdict, VerdictCounts};

#[derive(Default)]
pub struct Chains {
    /// A step is what one pass does to one function.
    pub steps: VerdictCounts,
    /// Each function that a pass changed, with its first step that is not proved.
    pub functions: BTreeMap<String, Option<Gap>>,
    /// The first pass whose change could not be compared, and so may be to any function.
    pub blind_spot: Option<Pass>,
}

pub struct Gap {
    pub pass: Pass,
    pub verdict: Verdict,
}

impl Chains {
    pub fn add(&mut self, entry: &Entry) {
        let Subject::Pass(pass) = &entry.subject else { return };
        let pass = || pass.clone();
        if !matches!(entry.outcome, Outcome::Compared(_)) {
            self.blind_spot.get_or_insert_with(pass);
        }
        for section in entry.sections().iter().filter(|section| section.kind.is_function()) {
            let is_declared = section.kind == SectionKind::Function && section.size.left + section.size.right == 0;
            let Some(names) = section.name.clone().both().filter(|_| !is_declared) else { continue };
            let verdict = section.proof.as_ref().map_or(Verdict::Unknown, |proof| proof.verdict);
            self.steps.add(verdict);
            let earlier = self.functions.remove(&names.left).flatten();
            self.functions
                .insert(names.right, earlier.or_else(|| (!verdict.is_proved()).then(|| Gap { pass: pass(), verdict })));
        }
    }
}
