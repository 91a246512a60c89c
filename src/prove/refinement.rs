//! Proves that one function may replace another.

use rustc_hash::FxHashMap;

use super::code::graph::Graph;
use super::code::{Code, header};
use super::failure::{Failure, Problem};
use super::meaning::float::LOOSE_FLAGS;
use super::obligations::Consultation;
use super::run::guesses::Guesses;
use super::run::{Role, Run, Setting, Task, World};
use super::solver::Solver;
use super::subject::Callees;
use super::terms::Terms;
use super::witness::Hints;

/// What one proof may spend at an effort of 1. All of it is counted, so a verdict does not depend on the machine.
const STEPS: u64 = 300_000;
const MORE_STEPS_AN_INSTRUCTION: u64 = 200;
const QUESTIONS: u32 = 150;
const SOLVER_UNITS_A_QUESTION: u64 = 400_000;
/// Each round weakens a guess, so there is an end to them, but it can be far.
const MOST_ROUNDS: usize = 40;

pub struct Refinement<'a, 'm> {
    setting: Setting<'a, 'm>,
    consultation: Consultation<'a>,
    steps_left: u64,
    /// Whether a proof that fails is tried again with bounds on the loops' counters.
    pub tries_invariants: bool,
    /// From the solver's answer to the question on which the proof failed.
    pub hints: Hints,
}

impl<'a, 'm> Refinement<'a, 'm> {
    pub fn new(
        source: &'a Code<'m>,
        target: &'a Code<'m>,
        callees: &'a Callees<'m>,
        solver: &'a mut Solver,
        effort: u32,
    ) -> Self {
        let attachments = target
            .instructions()
            .flat_map(|(local, instruction)| instruction.attachments.iter().map(move |each| (local, each)));
        let lists = attachments.filter(|(_, attachment)| matches!(attachment.kind.text, "!alias.scope" | "!noalias"));
        let scopes =
            lists.filter_map(|(local, list)| target.classes_in(target.line(local), &list.node)).flatten().collect();
        let is_in_target = |flag: &&str| {
            target.instructions().any(|(_, instruction)| instruction.has_flag(flag) || instruction.has_flag("fast"))
        };
        let setting = Setting {
            source,
            target,
            callees,
            scopes,
            loose_flags: LOOSE_FLAGS.into_iter().filter(is_in_target).collect(),
        };
        let consultation = Consultation {
            solver,
            limit: SOLVER_UNITS_A_QUESTION * u64::from(effort),
            questions_left: QUESTIONS.saturating_mul(effort),
            answers: FxHashMap::default(),
            fault: None,
        };
        let steps = STEPS + MORE_STEPS_AN_INSTRUCTION * source.instructions().count() as u64;
        Refinement {
            setting,
            consultation,
            steps_left: steps * u64::from(effort),
            tries_invariants: true,
            hints: Hints::default(),
        }
    }

    pub fn prove(&mut self) -> Result<(), Failure> {
        let outcome = self.prove_with_any_cuts();
        match (outcome, self.consultation.fault.take()) {
            (_, Some(fault)) => Err(Problem::Solver(fault).into()),
            (Err(failure), _) if self.consultation.questions_left == 0 => {
                Err(Failure { problem: Problem::Effort, ..failure })
            }
            (outcome, _) => outcome,
        }
    }

    /// Loops are cut at their headers. Where one side has rotated some, all are rotated first.
    fn prove_with_any_cuts(&mut self) -> Result<(), Failure> {
        header::check(self.setting.source, self.setting.target)?;
        let graphs = [Graph::new(self.setting.source)?, Graph::new(self.setting.target)?];
        let [in_source, in_target] = graphs.each_ref().map(|graph| graph.unrotated_loops().len());
        if in_source == in_target {
            return self.prove_on(&graphs);
        }
        let Err(failure) = self.prove_on(&graphs.each_ref().map(Graph::rotated)) else { return Ok(()) };
        self.prove_on(&graphs).map_err(|_| failure)
    }

    fn prove_on(&mut self, [source, target]: &[Graph; 2]) -> Result<(), Failure> {
        let mut guesses = Guesses::default();
        self.until_settled(&mut guesses, &[(source, Role::Source, Task::Survey)])?;
        self.until_settled(&mut guesses, &[(target, Role::Target, Task::Survey)])?;
        guesses.pair_slots(self.setting.source, self.setting.target);
        let both = [(source, Role::Source, Task::Record), (target, Role::Target, Task::Check)];
        match self.until_settled(&mut guesses.clone(), &both) {
            Err(failure)
                if self.tries_invariants && !source.loops.is_empty() && failure.problem.may_depend_on_values() =>
            {
                guesses.has_invariants = true;
                self.until_settled(&mut guesses, &both)
            }
            outcome => outcome,
        }
    }

    /// Repeats some runs until they revise no guess. What they found before that says nothing.
    fn until_settled(&mut self, guesses: &mut Guesses, runs: &[(&Graph, Role, Task)]) -> Result<(), Failure> {
        for _ in 0..MOST_ROUNDS {
            guesses.is_revised = false;
            let terms = Terms::new(self.steps_left);
            let mut world =
                World::new(&terms, &mut self.consultation, self.setting.source.subject.layout.is_big_endian);
            let outcome = runs.iter().try_for_each(|&(graph, role, task)| {
                Run::new(&mut world, guesses, &self.setting, graph, role, task).run()
            });
            self.steps_left = terms.steps_left();
            if outcome.is_err() && !world.obligations.counterexample.is_empty() {
                self.hints = hints(&world);
            }
            if terms.is_exhausted() {
                return outcome.and(Err(Problem::Effort.into()));
            }
            if !guesses.is_revised {
                return outcome;
            }
        }
        Err(Problem::Effort.into())
    }
}

fn hints(world: &World) -> Hints {
    let model = &world.obligations.counterexample;
    let arguments = world.arguments.iter().map(|lanes| {
        let is_constrained = lanes.iter().any(|lane| !lane.is_pointer() && model.contains_key(&lane.bits));
        is_constrained.then(|| lanes.iter().map(|lane| model.get(&lane.bits).copied().unwrap_or(0)).collect())
    });
    let mut values: Vec<u128> = model.values().copied().collect();
    values.sort_unstable();
    values.dedup();
    Hints { arguments: arguments.collect(), values, ..Hints::default() }
}
