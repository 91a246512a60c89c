//! Booleans as reduced ordered binary decision diagrams.
//!
//! Two conditions that are built differently from the same atoms are one term, so a diamond, a `select` and a threaded
//! jump meet without a solver.
//!
//! An atom is about a *subject*: `x < 5` is about `x`, and any other atom is its own subject. Subjects are ordered as
//! they were first asked about, which follows the code, and the atoms of one subject by their bounds. Where `x < 5`
//! holds, `x < 9` is not asked. So a `switch`, a chain of tests and a range check meet without a solver too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FALSE, Memo, Operator, TRUE, Term, Terms, Time};

/// Marks the terms that are in the table of decisions.
const DECISION: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub struct Decision {
    pub atom: Term,
    pub then: Term,
    pub otherwise: Term,
    pub birth: Time,
    /// The place of the atom's subject in the order, and that of the last subject in the whole diagram.
    level: u32,
    last_level: u32,
}

#[derive(Default)]
pub struct Diagrams {
    decisions: Vec<Decision>,
    ids: FxHashMap<[Term; 3], Term>,
    levels: FxHashMap<Term, u32>,
    /// By level.
    subjects: Vec<Term>,
}

impl Term {
    pub(super) fn is_decision(self) -> bool {
        self.0 & DECISION != 0
    }
}

impl Terms {
    pub fn boolean(&self, holds: bool) -> Term {
        if holds { TRUE } else { FALSE }
    }

    /// The Boolean that is true where an atom holds.
    pub fn holding(&self, atom: Term) -> Term {
        let subject = self.operands(atom, Operator::Below).map_or(atom, |[subject, _]| subject);
        let level = {
            let Diagrams { levels, subjects, .. } = &mut *self.diagrams.borrow_mut();
            *levels.entry(subject).or_insert_with(|| {
                subjects.push(subject);
                subjects.len() as u32 - 1
            })
        };
        self.decision(atom, level, TRUE, FALSE)
    }

    pub fn not(&self, condition: Term) -> Term {
        self.decide(condition, FALSE, TRUE)
    }

    pub fn and(&self, one: Term, other: Term) -> Term {
        self.decide(one.min(other), one.max(other), FALSE)
    }

    pub fn or(&self, one: Term, other: Term) -> Term {
        self.decide(one.min(other), TRUE, one.max(other))
    }

    pub fn and_not(&self, one: Term, other: Term) -> Term {
        self.decide(other, FALSE, one)
    }

    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.decide(premise, conclusion, TRUE)
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(TRUE, |all, next| self.and(all, next))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(FALSE, |any, next| self.or(any, next))
    }

    pub(super) fn as_decision(&self, term: Term) -> Option<Decision> {
        term.is_decision().then(|| self.diagrams.borrow().decisions[(term.0 & !DECISION) as usize])
    }

    /// Of two decisions, the one that is asked first.
    fn earlier(&self, one: Decision, other: Decision) -> Decision {
        let bound = |decision: Decision| self.value(self.node(decision.atom).operands[1]);
        let is_first = if one.level == other.level && one.atom != other.atom {
            bound(one) < bound(other)
        } else {
            one.level <= other.level
        };
        if is_first { one } else { other }
    }

    fn first_decision<const N: usize>(&self, conditions: [Term; N]) -> Option<Decision> {
        conditions.into_iter().filter_map(|each| self.as_decision(each)).reduce(|one, other| self.earlier(one, other))
    }

    /// Whether one diagram ends before the other begins, so that neither says anything about the other.
    fn are_apart(&self, one: Term, other: Term) -> bool {
        let both = self.as_decision(one).zip(self.as_decision(other));
        both.is_some_and(|(one, other)| one.last_level < other.level || other.last_level < one.level)
    }

    /// What is left of a condition where an atom, which comes no later than its own, holds and where it does not.
    fn cofactors(&self, condition: Term, first: Decision) -> [Term; 2] {
        match self.as_decision(condition) {
            Some(own) if own.atom == first.atom => [own.then, own.otherwise],
            Some(own) if own.level == first.level => [own.then, condition],
            _ => [condition, condition],
        }
    }

    fn decision(&self, atom: Term, level: u32, then: Term, otherwise: Term) -> Term {
        let next = self.as_decision(otherwise);
        if then == otherwise || next.is_some_and(|next| next.level == level && next.then == then) {
            return otherwise;
        }
        if let Some(&known) = self.diagrams.borrow().ids.get(&[atom, then, otherwise]) {
            return known;
        }
        let later = [self.as_decision(then), next];
        let decision = Decision {
            atom,
            then,
            otherwise,
            birth: later.iter().flatten().map(|later| later.birth).fold(self.birth(atom), Time::max),
            level,
            last_level: later.iter().flatten().map(|later| later.last_level).fold(level, u32::max),
        };
        let mut diagrams = self.diagrams.borrow_mut();
        let term = Term(diagrams.decisions.len() as u32 | DECISION);
        diagrams.decisions.push(decision);
        diagrams.ids.insert([atom, then, otherwise], term);
        term
    }

    pub(super) fn decide(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        let then = if then == condition { TRUE } else { then };
        let otherwise = if otherwise == condition { FALSE } else { otherwise };
        match (condition, then, otherwise) {
            (TRUE, ..) => return then,
            (FALSE, ..) => return otherwise,
            (_, TRUE, FALSE) => return condition,
            _ if then == otherwise => return then,
            _ => {}
        }
        self.remembered(Memo::If(condition, then, otherwise), || {
            let parts = [condition, then, otherwise];
            let Some(first) = self.first_decision(parts).filter(|_| !self.is_exhausted()) else { return FALSE };
            let [condition, then, otherwise] = parts.map(|part| self.cofactors(part, first));
            let branch = |index: usize| self.decide(condition[index], then[index], otherwise[index]);
            self.decision(first.atom, first.level, branch(0), branch(1))
        })
    }

    /// Whether both can hold, taking all subjects as independent.
    pub fn overlaps(&self, one: Term, other: Term) -> bool {
        self.can_be(one, other, true)
    }

    /// Whether the conclusion follows by logic alone.
    pub fn entails(&self, premise: Term, conclusion: Term) -> bool {
        !self.can_be(premise, conclusion, false)
    }

    fn can_be(&self, premise: Term, condition: Term, wanted: bool) -> bool {
        if premise == FALSE || condition == self.boolean(!wanted) {
            return false;
        }
        if premise == TRUE || condition == self.boolean(wanted) || self.are_apart(premise, condition) {
            return true;
        }
        if premise == condition {
            return wanted;
        }
        let answer = self.remembered(Memo::Overlap(premise, condition, wanted), || {
            let parts = [premise, condition];
            let Some(first) = self.first_decision(parts).filter(|_| !self.is_exhausted()) else { return TRUE };
            let [premise, condition] = parts.map(|part| self.cofactors(part, first));
            self.boolean((0..2).any(|index| self.can_be(premise[index], condition[index], wanted)))
        });
        answer == TRUE
    }

    /// A simpler condition that is the same wherever `given` holds. This is Coudert and Madre's `restrict`.
    pub fn given(&self, condition: Term, given: Term) -> Term {
        let (Some(own), Some(its)) = (self.as_decision(condition), self.as_decision(given)) else { return condition };
        if condition == given {
            return TRUE;
        }
        if self.are_apart(condition, given) || self.is_exhausted() {
            return condition;
        }
        self.remembered(Memo::Restrict(condition, given), || {
            if its.level < own.level {
                return self.given(condition, self.or(its.then, its.otherwise));
            }
            let first = self.earlier(own, its);
            let [then, otherwise] = self.cofactors(condition, first);
            match self.cofactors(given, first) {
                [rest, FALSE] => self.given(then, rest),
                [FALSE, rest] => self.given(otherwise, rest),
                [if_so, if_not] => {
                    self.decision(first.atom, first.level, self.given(then, if_so), self.given(otherwise, if_not))
                }
            }
        })
    }

    /// A consequence of a condition that asks only about the subjects that are kept.
    pub fn project(&self, condition: Term, keeps: impl Fn(Term) -> bool) -> Term {
        let mut projected = FxHashMap::from_iter([(FALSE, FALSE), (TRUE, TRUE)]);
        for (part, decision) in self.decisions_in(condition) {
            let (then, otherwise) = (projected[&decision.then], projected[&decision.otherwise]);
            let subject = self.diagrams.borrow().subjects[decision.level as usize];
            let result = if keeps(subject) {
                self.decision(decision.atom, decision.level, then, otherwise)
            } else {
                self.or(then, otherwise)
            };
            projected.insert(part, result);
        }
        projected[&condition]
    }

    /// What a condition asks about, in order.
    pub fn subjects(&self, condition: Term) -> Vec<Term> {
        let mut levels: Vec<u32> = self.decisions_in(condition).iter().map(|(_, decision)| decision.level).collect();
        levels.sort_unstable();
        levels.dedup();
        let diagrams = self.diagrams.borrow();
        levels.into_iter().map(|level| diagrams.subjects[level as usize]).collect()
    }

    /// The constants that a condition compares a subject with.
    pub fn bounds(&self, condition: Term, subject: Term) -> Vec<u128> {
        let atoms = self
            .decisions_in(condition)
            .into_iter()
            .filter_map(|(_, decision)| self.operands(decision.atom, Operator::Below));
        let mut bounds: Vec<u128> =
            atoms.filter(|&[its, _]| its == subject).filter_map(|[_, bound]| self.value(bound)).collect();
        bounds.sort_unstable();
        bounds.dedup();
        bounds
    }

    /// The nodes of a diagram, each after its branches.
    fn decisions_in(&self, condition: Term) -> Vec<(Term, Decision)> {
        let (mut all, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![condition]);
        while let Some(term) = pending.pop() {
            if let Some(decision) = self.as_decision(term).filter(|_| seen.insert(term)) {
                all.push((term, decision));
                pending.extend([decision.then, decision.otherwise]);
            }
        }
        self.spend(all.len() / 2);
        all.sort_unstable_by_key(|&(term, _)| term);
        all
    }
}
