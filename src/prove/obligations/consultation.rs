//! The solver's part in one proof. It outlasts the rounds, each of which has its own terms.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::prove::log::log;
use crate::prove::solver::{Answer, Fault, Manner, Solver};
use crate::prove::terms::smt::{Script, Theory};
use crate::prove::terms::{Circuit, guess};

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
/// How many steps of a guess take as long as one unit.
const GUESSES_A_UNIT: u64 = 6;
/// These take a small part of the time that the solver gets for the same question.
const STEPS_FOR_A_QUICK_GUESS: u64 = 30_000;
const STEPS_FOR_A_THOROUGH_GUESS: u64 = 150_000;

pub struct Consultation<'s> {
    solver: &'s RefCell<Solver>,
    effort: u64,
    budget: Cell<u64>,
    findings: RefCell<FxHashMap<Circuit, Finding>>,
    fault: RefCell<Option<Fault>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Finding {
    RuledOut,
    Met,
    /// Neither was shown in this manner.
    Open(Manner),
}

impl<'s> Consultation<'s> {
    pub fn new(solver: &'s RefCell<Solver>, effort: u32) -> Self {
        solver.borrow_mut().forget();
        let effort = u64::from(effort);
        Consultation {
            solver,
            effort,
            budget: Cell::new(BUDGET * effort),
            findings: RefCell::default(),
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

    /// Whether the conditions of a question cannot all hold. The solver is asked only if that is not known yet, and no
    /// guess meets them.
    pub(super) fn rules_out(&self, question: Circuit, manner: Manner, by_solver: impl FnOnce() -> bool) -> bool {
        let known = self.findings.borrow().get(&question).copied();
        if let Some(known) = known.filter(|&known| known != Finding::Open(Manner::Quick) || manner == Manner::Quick) {
            return known == Finding::RuledOut;
        }
        let finding = match () {
            _ if self.guess(&question, manner).is_some() => Finding::Met,
            _ if by_solver() => Finding::RuledOut,
            _ => Finding::Open(manner),
        };
        self.findings.borrow_mut().insert(question, finding);
        finding == Finding::RuledOut
    }

    pub(super) fn guess(&self, question: &Circuit, manner: Manner) -> Option<Vec<u128>> {
        let most_steps = if manner == Manner::Quick { STEPS_FOR_A_QUICK_GUESS } else { STEPS_FOR_A_THOROUGH_GUESS };
        let (values, steps) = guess::values(question, most_steps * self.effort);
        self.spend(question.size() + steps / GUESSES_A_UNIT);
        values
    }

    pub(super) fn ask(&self, script: &Script, manner: Manner) -> Answer {
        let is_hard = (manner == Manner::Thorough && self.is_short(script)) || script.theory == Theory::Floats;
        self.check(script, manner, UNITS_A_QUESTION * self.effort / if is_hard { 1 } else { QUICK_SHARE })
    }

    pub(super) fn model(&self, script: &Script) -> Option<Vec<u128>> {
        let is_possible =
            self.can_ask() && self.is_short(script) && self.ask(script, Manner::Thorough) == Answer::Possible;
        is_possible.then(|| self.unless_faulty(self.solver.borrow_mut().model(script))).flatten()
    }

    fn is_short(&self, script: &Script) -> bool {
        script.text.len() as u64 <= MOST_BYTES_OF_A_HARD_QUESTION * self.effort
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
        self.spend(if answer == Answer::Impossible { cost / SHARE_OF_PROGRESS } else { cost });
        answer
    }

    fn spend(&self, units: u64) {
        self.budget.update(|budget| budget.saturating_sub(units));
    }

    fn unless_faulty<T>(&self, result: Result<T, Fault>) -> Option<T> {
        result.map_err(|fault| *self.fault.borrow_mut() = Some(fault)).ok()
    }
}
