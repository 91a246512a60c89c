//! What is known to hold, and what follows from it without a solver.
//!
//! A call may never return, and a loop may never end. Such an event is a *barrier*: the source's undefined behaviour
//! after it excuses nothing that the target does before it. So a fact counts only once the target has passed its barrier.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Attempt;
use crate::prove::terms::{FALSE, Operator, TRUE, Term, Terms, Time};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fact {
    pub path: Term,
    /// It chooses among the numbers of events.
    pub barrier: Term,
    pub condition: Term,
}

pub struct Facts<'t> {
    terms: &'t Terms,
    all: FxHashSet<Fact>,
    /// In order. Most questions need no more than `by_condition`, so the other tables are brought up to date only
    /// when they are needed.
    listed: Vec<Fact>,
    by_condition: FxHashMap<Term, SmallVec<[Fact; 1]>>,
    filed: usize,
    by_subject: FxHashMap<Term, Vec<Fact>>,
    unfiled_subjects: Vec<Term>,
    /// For each unknown, the subjects of facts that it occurs in. One about bounds goes by the size of its object.
    subjects_by_unknown: FxHashMap<Term, Vec<Term>>,
    leaves: FxHashMap<Term, Rc<[Term]>>,
    /// Where the source has undefined behaviour whatever the values.
    dead_ends: Vec<Fact>,
    /// By event, the paths on which the target has passed it.
    passed: FxHashMap<Time, Term>,
    /// The same by barrier, since the last event was passed.
    guards: FxHashMap<Term, Term>,
    open_barriers: FxHashSet<Term>,
    /// By barrier, those that [`Facts::take_usable`] has not handed out.
    untaken: BTreeMap<Term, Vec<Fact>>,
}

impl<'t> Facts<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        let (all, listed, by_condition, filed, by_subject, unfiled_subjects) = Default::default();
        let (subjects_by_unknown, leaves, dead_ends, guards, open_barriers, untaken) = Default::default();
        let passed = FxHashMap::from_iter([(0, TRUE)]);
        Facts {
            terms,
            all,
            listed,
            by_condition,
            filed,
            by_subject,
            unfiled_subjects,
            subjects_by_unknown,
            leaves,
            dead_ends,
            passed,
            guards,
            open_barriers,
            untaken,
        }
    }

    pub fn assume(&mut self, fact: Fact) {
        if fact.condition == TRUE || fact.path == FALSE || !self.all.insert(fact) {
            return;
        }
        self.terms.spend(2);
        self.untaken.entry(fact.barrier).or_default().push(fact);
        if fact.condition == FALSE {
            return self.dead_ends.push(fact);
        }
        self.listed.push(fact);
        self.by_condition.entry(fact.condition).or_default().push(fact);
    }

    pub fn every(&self) -> impl Iterator<Item = Fact> {
        self.listed.iter().chain(&self.dead_ends).copied()
    }

    /// The facts that may count by now, and that it has not given before.
    pub fn take_usable(&mut self, attempt: Attempt) -> Vec<Fact> {
        self.terms.spend(self.untaken.len());
        let mut usable = Vec::new();
        for barrier in Vec::from_iter(self.untaken.keys().copied()) {
            if barrier == attempt.barrier || self.guard(barrier) != FALSE {
                usable.extend(self.untaken.remove(&barrier).unwrap_or_default());
            }
        }
        usable
    }

    /// Notes that the target has passed an event on some of the paths on which it happens.
    pub fn pass(&mut self, event: Time, paths: Term, happens: Term) {
        let passed = self.passed.entry(event).or_insert(FALSE);
        *passed = self.terms.or(*passed, paths);
        if self.terms.entails(happens, *passed) {
            *passed = TRUE;
        }
        self.guards = FxHashMap::default();
    }

    /// Where the target has passed a barrier.
    pub fn guard(&mut self, barrier: Term) -> Term {
        if self.open_barriers.contains(&barrier) {
            return TRUE;
        }
        if let Some(&known) = self.guards.get(&barrier) {
            return known;
        }
        let terms = self.terms;
        let of_event = |event| terms.value(event).and_then(|event| self.passed.get(&(event as Time))).copied();
        let guard = terms.map_alternatives(barrier, |event| of_event(event).unwrap_or(FALSE));
        match guard {
            // It may be wrong then, and steps may be granted again.
            _ if terms.is_exhausted() => {}
            TRUE => _ = self.open_barriers.insert(barrier),
            _ => _ = self.guards.insert(barrier, guard),
        }
        guard
    }

    /// The paths on which a fact can be relied on.
    pub fn paths_of(&mut self, fact: Fact, attempt: Attempt) -> Term {
        self.terms.spend(1);
        if fact.barrier == attempt.barrier { fact.path } else { self.terms.and(fact.path, self.guard(fact.barrier)) }
    }

    /// Whether a condition is a fact as it stands.
    pub fn has(&mut self, attempt: Attempt, condition: Term) -> bool {
        if self.all.contains(&Fact { path: attempt.case, barrier: attempt.barrier, condition }) {
            return true;
        }
        let count = self.by_condition.get(&condition).map_or(0, SmallVec::len);
        (0..count)
            .any(|index| self.terms.entails(attempt.case, self.paths_of(self.by_condition[&condition][index], attempt)))
    }

    pub fn leaves_in(&mut self, term: Term) -> Rc<[Term]> {
        self.leaves.entry(term).or_insert_with(|| self.terms.leaves(term).into()).clone()
    }

    /// What a subject is filed under.
    pub fn keys_of(&mut self, subject: Term) -> Rc<[Term]> {
        match self.terms.operands(subject, Operator::InBounds) {
            Some([_, size]) => Rc::new([size]),
            None => self.leaves_in(subject),
        }
    }

    pub fn about(&mut self, subject: Term) -> &[Fact] {
        for &fact in &self.listed[std::mem::replace(&mut self.filed, self.listed.len())..] {
            for subject in self.terms.subjects(fact.condition) {
                let about = self.by_subject.entry(subject).or_default();
                if about.is_empty() {
                    self.unfiled_subjects.push(subject);
                }
                about.push(fact);
            }
        }
        self.by_subject.get(&subject).map_or(&[], Vec::as_slice)
    }

    pub fn subjects_under(&mut self, key: Term) -> &[Term] {
        self.about(key);
        for subject in std::mem::take(&mut self.unfiled_subjects) {
            for &key in &*self.keys_of(subject) {
                self.subjects_by_unknown.entry(key).or_default().push(subject);
            }
        }
        self.subjects_by_unknown.get(&key).map_or(&[], Vec::as_slice)
    }

    /// A case together with the facts about some subjects, as far as it takes for a condition to follow. The facts that
    /// hold all through the case come first, since there are many others about what happens later.
    pub fn known_in(&mut self, attempt: Attempt, subjects: &[Term], condition: Term) -> Term {
        let (terms, case) = (self.terms, attempt.case);
        let mut known = self
            .with_facts(attempt, case, subjects, condition, |fact, paths| terms.entails(case, paths).then_some(fact));
        for index in 0..self.dead_ends.len() {
            if !terms.entails(known, condition) && terms.overlaps(known, self.dead_ends[index].path) {
                known = terms.and_not(known, self.paths_of(self.dead_ends[index], attempt));
            }
        }
        for &subject in subjects {
            if !terms.entails(known, condition) && self.lies_between_bounds(attempt, subject) {
                known = terms.and(known, terms.holding(subject));
            }
        }
        self.with_facts(attempt, known, subjects, condition, |fact, paths| {
            terms.overlaps(case, paths).then(|| terms.implies(terms.given(paths, case), fact))
        })
    }

    /// Adds what the facts about some subjects `tell`, and then those about the subjects of those.
    fn with_facts(
        &mut self,
        attempt: Attempt,
        mut known: Term,
        subjects: &[Term],
        condition: Term,
        tell: impl Fn(Term, Term) -> Option<Term>,
    ) -> Term {
        const HOPS: usize = 3;
        const MOST_FACTS: usize = 32;
        let terms = self.terms;
        let (mut frontier, mut seen_subjects) = (subjects.to_vec(), FxHashSet::from_iter(subjects.iter().copied()));
        let (mut seen, mut used) = (FxHashSet::default(), 0);
        for _ in 0..HOPS {
            for subject in std::mem::take(&mut frontier) {
                for index in 0..self.about(subject).len() {
                    if used == MOST_FACTS || terms.entails(known, condition) || terms.is_exhausted() {
                        return known;
                    }
                    let fact = self.by_subject[&subject][index];
                    if !seen.insert(fact) || terms.entails(known, fact.condition) {
                        continue;
                    }
                    if let Some(more) =
                        tell(fact.condition, self.paths_of(fact, attempt)).filter(|&more| !terms.entails(known, more))
                    {
                        (known, used) = (terms.and(known, more), used + 1);
                        frontier.extend(
                            terms.subjects(fact.condition).into_iter().filter(|&next| seen_subjects.insert(next)),
                        );
                    }
                }
            }
        }
        known
    }

    /// An address is in bounds if one before it and one after it are.
    fn lies_between_bounds(&mut self, attempt: Attempt, subject: Term) -> bool {
        let terms = self.terms;
        let Some([offset, size]) = terms.operands(subject, Operator::InBounds) else { return false };
        let ((base, own), mut distances) = (terms.split_constant(offset), Vec::new());
        for other in self.subjects_under(size).to_vec() {
            let Some([its_offset, _]) = terms.operands(other, Operator::InBounds) else { continue };
            let (its_base, its) = terms.split_constant(its_offset);
            terms.spend(1);
            if its_base == base && (its - own).unsigned_abs() >> (terms.width(offset) - 2) == 0 {
                let mut facts = self.about(other).to_vec().into_iter();
                if facts.any(|fact| {
                    terms.entails(fact.condition, terms.holding(other))
                        && terms.entails(attempt.case, self.paths_of(fact, attempt))
                }) {
                    distances.push(its - own);
                }
            }
        }
        // An object starts at offset 0.
        distances.extend((terms.value(base) == Some(0) && own >= 0).then_some(-own));
        distances.iter().any(|&distance| distance <= 0) && distances.iter().any(|&distance| distance >= 0)
    }
}
