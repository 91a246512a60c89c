//! Decides whether a condition holds, given all that the source's having no undefined behaviour implies.
//!
//! Decision diagrams settle most. The solver gets the rest, one small question at a time: the condition, and the part of
//! the path and of the facts that shares unknowns with it.

mod facts;
mod question;

use rustc_hash::FxHashMap;

use super::solver::{Answer, Fault, Solver};
use super::terms::{FALSE, Operator, Term, Terms, smt};
use facts::Facts;
use question::{FAR, NEAR, NEAR_WITH_BOUNDS, Reach};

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
    pub depth: Depth,
}

impl Attempt {
    pub fn new(path: Term, depth: Depth) -> Attempt {
        Attempt { path, case: path, depth }
    }

    pub fn within(self, terms: &Terms, condition: Term) -> Attempt {
        Attempt { case: terms.and(self.case, condition), ..self }
    }
}

/// The solver's part in one proof. It outlasts the rounds, each of which has its own terms.
pub struct Consultation<'s> {
    pub solver: &'s mut Solver,
    /// For each question, in the solver's units.
    pub limit: u64,
    pub questions_left: u32,
    pub answers: FxHashMap<String, Answer>,
    pub fault: Option<Fault>,
}

pub struct Obligations<'t, 's> {
    terms: &'t Terms,
    consultation: &'t mut Consultation<'s>,
    pub facts: Facts<'t>,
    /// The solver's values for the last question that it refuted at full depth.
    pub counterexample: FxHashMap<Term, u128>,
}

impl<'t, 's> Obligations<'t, 's> {
    pub fn new(terms: &'t Terms, consultation: &'t mut Consultation<'s>) -> Self {
        Obligations { terms, consultation, facts: Facts::new(terms), counterexample: FxHashMap::default() }
    }

    pub fn holds(&mut self, attempt: Attempt, condition: Term) -> bool {
        let terms = self.terms;
        if terms.entails(attempt.case, condition) {
            return true;
        }
        let of_case = terms.atoms(terms.given(attempt.case, attempt.path));
        let known = self.facts.known_in(attempt.case, &[terms.atoms(condition), of_case.clone()].concat(), condition);
        if terms.entails(known, condition) {
            return true;
        }
        if attempt.depth == Depth::Logic {
            return false;
        }
        let (doubt, open) = (terms.and_not(known, condition), terms.atoms(terms.given(condition, known)));
        let is_about_bounds = |atom: &Term| terms.operator(*atom) == Operator::InBounds;
        let mut atoms = open.clone();
        atoms.extend(of_case.into_iter().filter(|atom| !is_about_bounds(atom)));
        if atoms.is_empty() {
            // The path itself is in doubt, most likely for its latest branches.
            let is_branch = |atom: &Term| !matches!(terms.operator(*atom), Operator::Unknown(_) | Operator::InBounds);
            atoms = terms.atoms(attempt.case).into_iter().rev().filter(is_branch).take(3).collect();
        }
        let holds = self.is_ruled_out_by_solver(doubt, &atoms, NEAR, false)
            || (open.iter().any(is_about_bounds) && self.is_ruled_out_by_solver(doubt, &open, NEAR_WITH_BOUNDS, false))
            || (attempt.depth == Depth::Full && self.is_ruled_out_by_solver(doubt, &atoms, FAR, true));
        if holds {
            self.facts.assume_about(&atoms, attempt.case, condition);
        }
        holds
    }

    fn is_ruled_out_by_solver(&mut self, doubt: Term, atoms: &[Term], reach: Reach, wants_model: bool) -> bool {
        if self.consultation.questions_left == 0 || self.consultation.fault.is_some() || self.terms.is_exhausted() {
            return false;
        }
        let script =
            smt::script(self.terms, &question::about(self.terms, &mut self.facts, doubt, atoms, &reach), reach.opened);
        let consultation = &mut *self.consultation;
        if let Some(known) = consultation.answers.get(&script.text) {
            return *known == Answer::Impossible;
        }
        let answer = consultation.solver.check(&script, consultation.limit).and_then(|answer| {
            if answer == Answer::Possible && wants_model {
                self.counterexample =
                    script.constants.iter().map(|&(term, _)| term).zip(consultation.solver.model(&script)?).collect();
            }
            Ok(answer)
        });
        let answer = answer.unwrap_or_else(|fault| {
            consultation.fault = Some(fault);
            Answer::Undecided
        });
        /// A question that uses up its limit takes as long as about this many others.
        const COST_OF_UNDECIDED: u32 = 50;
        let cost = if answer == Answer::Undecided { COST_OF_UNDECIDED } else { 1 };
        consultation.questions_left = consultation.questions_left.saturating_sub(cost);
        consultation.answers.insert(script.text, answer.clone());
        answer == Answer::Impossible
    }

    /// Whether two terms have the same value.
    pub fn are_equal(&mut self, attempt: Attempt, one: Term, other: Term) -> bool {
        /// Beyond so many cases, choices are left to the solver.
        const MOST_CASES: u32 = 64;
        self.are_equal_by_cases(attempt, one, other, &mut { MOST_CASES })
    }

    fn are_equal_by_cases(&mut self, attempt: Attempt, one: Term, other: Term, cases_left: &mut u32) -> bool {
        let terms = self.terms;
        let (one, other) = (terms.chosen(one, attempt.case), terms.chosen(other, attempt.case));
        if one == other || attempt.case == FALSE {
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
            // What the solver cannot or should not look into is equal if its operands are.
            let (first, second) = (terms.node(one), terms.node(other));
            let is_hard = matches!(first.operator, Operator::Unknown(_) | Operator::Divide(_) | Operator::Remainder(_));
            let mut operands = first.operands.iter().zip(&second.operands);
            if is_hard
                && first.operator == second.operator
                && operands.all(|(&one, &other)| self.are_equal_by_cases(attempt, one, other, cases_left))
            {
                return true;
            }
        }
        self.holds(attempt, terms.equal(one, other))
    }
}
