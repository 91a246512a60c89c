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
/// So does a longer one than this, which is hardly ever settled by more work, and would leave none for the next tactic.
const MOST_BYTES_OF_A_HARD_QUESTION: u64 = 32_000;
/// What all questions together may take. One that gets the proof further counts for this part of its work.
const BUDGET: u64 = 3_000_000;
const SHARE_OF_PROGRESS: u64 = 8;
/// What is added to the budget for each instruction that unrolling or vectorizing has made.
const UNITS_AN_INSTRUCTION: u64 = 40_000;
/// What the solver does not count: starting on a question, and reading it.
const UNITS_TO_START: u64 = 4_000;
const UNITS_A_BYTE: u64 = 2;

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

    /// Grants more for the instructions that unrolling or vectorizing has added, since each takes its own questions.
    pub fn allow_for(&self, more_instructions: usize) {
        let more = (UNITS_AN_INSTRUCTION * more_instructions as u64).min(4 * BUDGET) * self.effort;
        self.budget.update(|budget| budget + more);
    }

    pub fn can_ask(&self) -> bool {
        self.budget.get() > 0 && self.fault.borrow().is_none()
    }

    pub fn fault(&self) -> Option<Fault> {
        self.fault.borrow().clone()
    }

    pub(super) fn ask(&self, script: Script, manner: Manner, depth: Depth) -> Answer {
        let is_hard = (depth == Depth::Full && manner != Manner::Quick) || script.theory == Theory::Floats;
        let is_promising =
            script.text.len() as u64 <= MOST_BYTES_OF_A_HARD_QUESTION * self.effort || script.theory == Theory::Floats;
        let limit = UNITS_A_QUESTION * self.effort / if is_hard && is_promising { 1 } else { QUICK_SHARE };
        let limit = limit.min(self.budget.get());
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
        // So many of its units take as long as one does on bits.
        let pace = match script.theory {
            Theory::Bits => 1,
            Theory::Floats => 2,
            Theory::Integers => 3,
        };
        let limit = (limit.min(self.budget.get()) * pace).max(1);
        let (answer, work) = self
            .unless_faulty(self.solver.borrow_mut().check(script, manner, limit))
            .unwrap_or((Answer::Undecided, None));
        let work = work.unwrap_or(if answer == Answer::Undecided { limit } else { 0 });
        log!(
            "  solver: {answer:?} after {:.0?} and {work} units, {manner:?}, {:?}\n{}",
            started.elapsed(),
            script.theory,
            script.text.trim_end()
        );
        let cost = UNITS_TO_START + UNITS_A_BYTE * script.text.len() as u64 + work / pace;
        let cost = if answer == Answer::Impossible { cost / SHARE_OF_PROGRESS } else { cost };
        self.budget.set(self.budget.get().saturating_sub(cost));
        answer
    }

    fn unless_faulty<T>(&self, result: Result<T, Fault>) -> Option<T> {
        result.map_err(|fault| *self.fault.borrow_mut() = Some(fault)).ok()
    }
}
