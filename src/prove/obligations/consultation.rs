//! The solver's part in one proof. It outlasts the rounds, each of which has its own terms.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::Depth;
use crate::prove::log::log;
use crate::prove::solver::{Answer, Fault, Manner, Solver};
use crate::prove::terms::smt::{Script, Theory};

/// What a question may take at an effort of 1, in the solver's own units of work.
const UNITS_A_QUESTION: u64 = 2_000_000;
/// One that would only be a help gets this part of them.
const QUICK_SHARE: u64 = 8;
/// The solver's units take about so many times as long on integers.
const SLOWNESS_OF_INTEGERS: u64 = 8;
/// What all questions together may cost. Each costs 1, and more if it is long or uses up its limit.
const BUDGET: u64 = 600;
const BYTES_A_POINT: usize = 4_000;
const UNITS_A_POINT: u64 = 20_000;

pub struct Consultation<'s> {
    solver: &'s RefCell<Solver>,
    effort: u64,
    budget: Cell<u64>,
    /// Each with the limit under which it was given.
    answers: RefCell<FxHashMap<String, (Answer, u64)>>,
    fault: RefCell<Option<Fault>>,
}

impl<'s> Consultation<'s> {
    pub fn new(solver: &'s RefCell<Solver>, effort: u32) -> Self {
        solver.borrow_mut().forget();
        let effort = u64::from(effort);
        Consultation {
            solver,
            effort,
            budget: Cell::new(BUDGET * effort),
            answers: RefCell::default(),
            fault: RefCell::default(),
        }
    }

    /// Grants the whole budget again, or a part of it.
    pub fn renew(&self, share: u64) {
        self.budget.set(BUDGET * self.effort / share);
    }

    pub fn can_ask(&self) -> bool {
        self.budget.get() > 0 && self.fault.borrow().is_none()
    }

    pub fn fault(&self) -> Option<Fault> {
        self.fault.borrow().clone()
    }

    pub(super) fn ask(&self, script: Script, manner: Manner, depth: Depth) -> Answer {
        let limit = UNITS_A_QUESTION * self.effort
            / if depth == Depth::Full && manner != Manner::Quick || script.theory == Theory::Floats {
                1
            } else {
                QUICK_SHARE
            };
        let known = self.answers.borrow().get(&script.text).copied();
        if let Some((answer, _)) =
            known.filter(|&(answer, its_limit)| answer != Answer::Undecided || its_limit >= limit)
        {
            return answer;
        }
        let answer = self.check(&script, manner, limit);
        self.answers.borrow_mut().insert(script.text, (answer, limit));
        answer
    }

    pub(super) fn model(&self, script: &Script) -> Option<Vec<u128>> {
        let is_possible =
            self.can_ask() && self.check(script, Manner::Thorough, UNITS_A_QUESTION * self.effort) == Answer::Possible;
        is_possible.then(|| self.unless_faulty(self.solver.borrow_mut().model(script))).flatten()
    }

    fn check(&self, script: &Script, manner: Manner, limit: u64) -> Answer {
        let started = std::time::Instant::now();
        let units = if script.theory == Theory::Integers { limit / SLOWNESS_OF_INTEGERS } else { limit };
        let answer =
            self.unless_faulty(self.solver.borrow_mut().check(script, manner, units)).unwrap_or(Answer::Undecided);
        log!(
            "  solver: {answer:?} after {:.0?}, {manner:?}, {:?}\n{}",
            started.elapsed(),
            script.theory,
            script.text.trim_end()
        );
        let cost = 1
            + (script.text.len() / BYTES_A_POINT) as u64
            + if answer == Answer::Undecided { limit / UNITS_A_POINT } else { 0 };
        self.budget.set(self.budget.get().saturating_sub(cost));
        answer
    }

    fn unless_faulty<T>(&self, result: Result<T, Fault>) -> Option<T> {
        result.map_err(|fault| *self.fault.borrow_mut() = Some(fault)).ok()
    }
}
