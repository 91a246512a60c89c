//! Decides whether a condition holds, given all that the source's having no undefined behaviour implies.
//!
//! BDDs settle most, and a SAT solver what takes many facts. The SMT solver gets the rest, one small question at a
//! time: the condition, and the part of the path and of the facts that shares unknowns with it. Most such questions have
//! a counterexample that is quicker to guess.

mod clauses;
mod consultation;
mod facts;
mod question;
#[cfg(test)]
mod tests;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::log::log;
use super::solver::{Answer, Manner};
use super::terms::smt::Opened;
use super::terms::{Circuit, FALSE, Operator, TRUE, Term, Terms, Time, integers, smt};
use clauses::Clauses;
pub use consultation::Consultation;
use facts::{Fact, Facts};
use question::{FAR, NEAR, NEAR_WITH_BOUNDS, NEAR_WITH_FLOATS, Reach};

/// What may be spent on one BDD of facts, and on picking those that the SMT solver is told.
const STEPS_FOR_FACTS: u64 = 4_000;
const STEPS_FOR_A_QUESTION: u64 = 40_000;

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Without the solver.
    Logic,
    /// With a small question, for what would only be a help.
    Quick,
    Full,
}

/// Where something is to be shown, and how hard to try.
#[derive(Clone, Copy)]
pub struct Attempt {
    /// The paths that lead to the instruction at hand.
    pub path: Term,
    /// The part of them that the question is about.
    pub case: Term,
    /// The last event before it that may not have ended.
    pub barrier: Term,
    pub depth: Depth,
}

impl Attempt {
    pub fn within(self, terms: &Terms, condition: Term) -> Attempt {
        Attempt { case: terms.and(self.case, condition), ..self }
    }

    pub fn at_most(self, depth: Depth) -> Attempt {
        Attempt { depth: self.depth.min(depth), ..self }
    }
}

pub struct Obligations<'t> {
    terms: &'t Terms,
    consultation: &'t Consultation<'t>,
    facts: RefCell<Facts<'t>>,
    clauses: OnceCell<RefCell<Clauses<'t>>>,
    unknowns: RefCell<FxHashMap<Term, Rc<[Term]>>>,
    /// By case and condition, how hard the solver was asked in vain.
    failed: RefCell<FxHashMap<(Term, Term), Depth>>,
    /// The last thing that could not be ruled out at full depth.
    doubt: Cell<Option<(Attempt, Term)>>,
    has_another_round: Cell<bool>,
}

impl<'t> Obligations<'t> {
    pub fn new(terms: &'t Terms, consultation: &'t Consultation<'t>) -> Self {
        Obligations {
            terms,
            consultation,
            facts: RefCell::new(Facts::new(terms)),
            clauses: OnceCell::new(),
            unknowns: RefCell::default(),
            failed: RefCell::default(),
            doubt: Cell::new(None),
            has_another_round: Cell::new(false),
        }
    }

    /// Notes that a failure will only lead to another round, so that a hard question is not worth its while.
    pub fn expect_another_round(&self) {
        self.has_another_round.set(true);
    }

    /// Notes that a condition holds in a case.
    pub fn assume(&self, attempt: Attempt, condition: Term) {
        self.facts.borrow_mut().assume(Fact { path: attempt.case, barrier: attempt.barrier, condition });
    }

    /// Notes that a condition holds always.
    pub fn axiom(&self, condition: Term) {
        self.facts.borrow_mut().assume(Fact { path: TRUE, barrier: self.event(0), condition });
    }

    /// The number of an event as a term.
    pub fn event(&self, event: Time) -> Term {
        self.terms.constant(event.into(), Time::BITS)
    }

    /// Notes that the target has passed an event on some of the paths on which it happens.
    pub fn pass(&self, event: Time, paths: Term, happens: Term) {
        self.facts.borrow_mut().pass(event, paths, happens);
    }

    /// Where the target has passed a barrier.
    pub fn has_passed(&self, barrier: Term) -> Term {
        self.facts.borrow_mut().guard(barrier)
    }

    pub fn unknowns_in(&self, term: Term) -> Rc<[Term]> {
        self.unknowns.borrow_mut().entry(term).or_insert_with(|| self.terms.unknowns(term).into()).clone()
    }

    pub fn holds(&self, attempt: Attempt, condition: Term) -> bool {
        let terms = self.terms;
        if condition == TRUE
            || terms.entails(attempt.case, condition)
            || self.facts.borrow_mut().has(attempt, condition)
        {
            return true;
        }
        let has_failed =
            self.failed.borrow().get(&(attempt.case, condition)).is_some_and(|&depth| depth >= attempt.depth);
        let holds = !has_failed && !terms.is_exhausted() && self.follows(attempt, condition);
        if holds {
            self.assume(attempt, condition);
        } else if attempt.depth > Depth::Logic && !has_failed {
            self.failed.borrow_mut().insert((attempt.case, condition), attempt.depth);
        }
        if !holds && attempt.depth == Depth::Full {
            log!(
                "  not shown: {}\n    where: {}",
                terms.show(condition),
                terms.show(terms.given(attempt.case, attempt.path))
            );
            self.doubt.set(Some((attempt, condition)));
        }
        holds
    }

    fn follows(&self, attempt: Attempt, condition: Term) -> bool {
        let terms = self.terms;
        let (own, of_case) = (terms.subjects(condition), terms.subjects(terms.given(attempt.case, attempt.path)));
        let has_folded = own.iter().chain(&of_case).any(|&subject| terms.is_folded(subject));
        if attempt.depth == Depth::Logic && !has_folded && self.are_unheard_of(&own, attempt.case) {
            return false;
        }
        let with_facts = terms.within_steps(STEPS_FOR_FACTS, || {
            let known = self.facts.borrow_mut().known_in(attempt, &[&own[..], &of_case].concat(), condition);
            (known, terms.entails(known, condition))
        });
        if let Some((_, true)) = with_facts {
            return true;
        }
        if attempt.depth > Depth::Logic || has_folded || with_facts.is_none() {
            let clauses = self.clauses.get_or_init(|| RefCell::new(Clauses::new(terms)));
            if clauses.borrow_mut().entail(&mut self.facts.borrow_mut(), attempt, condition) {
                return true;
            }
        }
        if attempt.depth == Depth::Logic {
            return false;
        }
        let known = with_facts.map_or(attempt.case, |(known, _)| known);
        let (doubt, open) = (terms.and_not(known, condition), terms.subjects(terms.given(condition, known)));
        let is_about_bounds = |subject: &Term| terms.operator(*subject) == Operator::InBounds;
        let mut subjects = open.clone();
        subjects.extend(of_case.into_iter().filter(|subject| !is_about_bounds(subject)));
        if subjects.is_empty() {
            // The path itself is in doubt, most likely for its latest branches.
            let is_branch = |subject: &Term| {
                terms.width(*subject) > 1
                    || !matches!(terms.operator(*subject), Operator::Unknown(_) | Operator::InBounds)
            };
            subjects = terms.subjects(attempt.case).into_iter().rev().filter(is_branch).take(3).collect();
        }
        let has_floats = || {
            let parts = terms.parts(&subjects, |operator| !matches!(operator, Operator::Unknown(_)));
            parts.into_iter().any(|part| matches!(terms.operator(part), Operator::Float(..)))
        };
        let rules_out = |subjects: &[Term], reach| self.is_ruled_out_by_solver(attempt, doubt, subjects, reach);
        rules_out(&subjects, NEAR)
            || (open.iter().any(is_about_bounds) && rules_out(&open, NEAR_WITH_BOUNDS))
            || (attempt.depth == Depth::Full
                && !self.has_another_round.get()
                && (rules_out(&subjects, FAR) || (has_floats() && rules_out(&subjects, NEAR_WITH_FLOATS))))
    }

    /// Whether there are some subjects, and neither a case nor a fact says anything of them.
    fn are_unheard_of(&self, subjects: &[Term], case: Term) -> bool {
        let (terms, facts) = (self.terms, &mut self.facts.borrow_mut());
        !subjects.is_empty()
            && subjects.iter().all(|&each| terms.operator(each) != Operator::InBounds && facts.about(each).is_empty())
            && !terms.subjects(case).iter().any(|each| subjects.contains(each))
    }

    fn is_ruled_out_by_solver(&self, attempt: Attempt, doubt: Term, subjects: &[Term], reach: Reach) -> bool {
        if !self.consultation.can_ask() {
            return false;
        }
        let pick = || question::about(self.terms, &mut self.facts.borrow_mut(), attempt, doubt, subjects, &reach);
        let Some(told) = self.terms.within_steps(STEPS_FOR_A_QUESTION, pick) else { return false };
        let question = Circuit::new(self.terms, &told, &[], reach.opened, |_| 0);
        !self.terms.is_exhausted() && self.consultation.rules_out(question, reach.manner, || self.ask(&told, &reach))
    }

    /// Whether the solver rules out that some conditions all hold.
    fn ask(&self, conditions: &[Term], reach: &Reach) -> bool {
        if is_about_counting(self.terms, conditions) {
            let (script, is_exact) = integers::script(self.terms, conditions, reach.opened);
            match self.consultation.ask(&script, reach.manner) {
                Answer::Impossible => return true,
                Answer::Possible if is_exact => return false,
                Answer::Possible | Answer::Undecided => {}
            }
        }
        let script = smt::script(self.terms, conditions, &[], reach.opened);
        self.consultation.ask(&script, reach.manner) == Answer::Impossible
    }

    /// Notes what a proof has failed on, if no question says it.
    pub fn doubt(&self, attempt: Attempt) {
        self.doubt.set(Some((attempt, FALSE)));
    }

    /// The values of some terms in a run in which the source is defined, and what was last in doubt is false. A
    /// guess starts with the value that is `likely` of each unknown.
    pub fn counterexample(
        &self,
        wanted: &[Term],
        preferred: &[Term],
        likely: impl Fn(Term) -> u128,
    ) -> Option<Vec<u128>> {
        let (terms, (attempt, condition)) = (self.terms, self.doubt.get()?);
        let mut told = vec![attempt.case, terms.not(condition)];
        let all: Vec<Fact> = self.facts.borrow().every().collect();
        told.extend(
            all.into_iter().map(|fact| terms.implies(self.facts.borrow_mut().paths_of(fact, attempt), fact.condition)),
        );
        let ask = |told: &[Term]| {
            let guess =
                self.consultation.guess(&Circuit::new(terms, told, wanted, Opened::ALL, &likely), Manner::Thorough);
            guess.or_else(|| self.consultation.model(&smt::script(terms, told, wanted, Opened::ALL)))
        };
        if terms.is_exhausted() { None } else { ask(&[&told, preferred].concat()).or_else(|| ask(&told)) }
    }

    /// Whether two terms have the same value.
    pub fn are_equal(&self, attempt: Attempt, one: Term, other: Term) -> bool {
        /// Beyond so many cases, choices are left to the solver.
        const MOST_CASES: u32 = 128;
        self.are_equal_by_cases(attempt, one, other, &mut { MOST_CASES })
    }

    fn are_equal_by_cases(&self, attempt: Attempt, one: Term, other: Term, cases_left: &mut u32) -> bool {
        let terms = self.terms;
        if one == other || attempt.case == FALSE {
            return true;
        }
        let (one, other) = (terms.in_case(one, attempt.case), terms.in_case(other, attempt.case));
        if one == other {
            return true;
        }
        if *cases_left > 0 {
            *cases_left -= 1;
            for (chooser, rest) in [(one.max(other), one.min(other)), (one.min(other), one.max(other))] {
                if let Some([condition, then, otherwise]) = terms.operands(chooser, Operator::Choose) {
                    let mut cases = [(condition, then), (terms.not(condition), otherwise)].into_iter();
                    return cases.all(|(case, value)| {
                        self.are_equal_by_cases(attempt.within(terms, case), value, rest, cases_left)
                    });
                }
            }
            if self.are_equal_by_parts(attempt, one, other, cases_left) {
                return true;
            }
            if let Some(condition) = terms.first_choice(terms.subtract(one, other)).filter(|_| terms.width(one) > 1) {
                let cases =
                    [condition, terms.not(condition)].map(|case| attempt.at_most(Depth::Logic).within(terms, case));
                if cases
                    .iter()
                    .all(|&case| case.case != attempt.case && self.are_equal_by_cases(case, one, other, cases_left))
                {
                    return true;
                }
            }
        }
        self.holds(attempt, terms.equal(one, other))
    }

    /// What the solver cannot or should not look into is equal if its operands are.
    fn are_equal_by_parts(&self, attempt: Attempt, one: Term, other: Term, cases_left: &mut u32) -> bool {
        let (first, second) = (self.terms.node(one), self.terms.node(other));
        let is_hard = match first.operator {
            Operator::Multiply => self.terms.value(first.operands[1]).is_none(),
            operator => matches!(
                operator,
                Operator::Unknown(_) | Operator::Divide(_) | Operator::Remainder(_) | Operator::Float(..)
            ),
        };
        let mut operands = first.operands.iter().zip(&second.operands);
        is_hard
            && first.operator == second.operator
            && operands.all(|(&one, &other)| {
                self.terms.width(one) == self.terms.width(other)
                    && self.are_equal_by_cases(attempt, one, other, cases_left)
            })
    }
}

/// Whether some conditions add up wide numbers and compare them by size, which is slow work on bits.
fn is_about_counting(terms: &Terms, conditions: &[Term]) -> bool {
    const LEAST_WIDTH: u32 = 32;
    let parts = terms.parts(conditions, |operator| !matches!(operator, Operator::Unknown(_)));
    let has = |test: fn(Operator) -> bool| {
        parts.iter().any(|&part| test(terms.operator(part)) && terms.width(terms.node(part).operands[0]) >= LEAST_WIDTH)
    };
    has(|operator| matches!(operator, Operator::Sum | Operator::Multiply))
        && has(|operator| matches!(operator, Operator::Less(_) | Operator::InBounds | Operator::Overflows(..)))
}
