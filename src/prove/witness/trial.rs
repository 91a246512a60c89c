//! Runs both functions on one input.

use super::internal;
use super::judge::{Difference, Judge};
use crate::pair::{Pair, Side};
use crate::prove::interpreter::{
    Aliasing, Chooser, Conduct, Ending, Input, Lane, Mode, Program, Role, Run, Stop, World, run, scalars,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Difference,
    BrokenPromise,
}

pub struct Trials<'m> {
    pub program: Program<'m>,
    pub goal: Goal,
    /// Of one run.
    pub most_steps: u32,
    /// Of all runs so far.
    pub steps: u64,
    is_internal: bool,
    judges_result: bool,
}

pub struct Trial<'m> {
    pub source: Run<'m>,
    /// Only a source that came to an end is worth comparing with.
    pub target: Option<Run<'m>>,
    pub difference: Option<Difference<'m>>,
}

impl Goal {
    /// The side that must be defined, and that the other fails to refine.
    pub fn source(self) -> Side {
        match self {
            Goal::Difference => Side::Left,
            Goal::BrokenPromise => Side::Right,
        }
    }
}

fn came_to_an_end(run: &Run) -> bool {
    matches!(run.end, Ok(_) | Err(Stop::Exits | Stop::Unwinds))
}

impl<'m> Trials<'m> {
    /// `None` if no input could be a witness.
    pub fn new(program: Program<'m>, goal: Goal) -> Option<Trials<'m>> {
        let functions = program.subjects.as_ref();
        let headers = functions.map(|function| function.header(function.function)).both()?;
        let signatures = Pair::from_fn(|side| {
            let types = headers[side].parameters.iter().map(|parameter| &parameter.ty).chain([&headers[side].result]);
            types.map(|ty| scalars(functions[side].layout, ty)).collect::<Option<Vec<_>>>()
        });
        let is_internal = goal == Goal::Difference && internal::is_internal(functions);
        if !signatures.both()?.agrees() || (is_internal && internal::rests_on_callers(functions, headers.as_ref())) {
            return None;
        }
        let judges_result = !(is_internal && internal::drops_result(functions.right));
        Some(Trials { program, goal, most_steps: 0, steps: 0, is_internal, judges_result })
    }

    /// Afterwards the input holds what the runs asked, and no more.
    pub fn run(&mut self, input: &mut Input, chooser: &mut dyn Chooser) -> Trial<'m> {
        let source_side = self.goal.source();
        let mut source = self.run_source(input, chooser);
        // What went before the last call can still be compared, if that call never returns.
        if let Some(last) = source.calls.len().checked_sub(1).filter(|_| !came_to_an_end(&source)) {
            input.conducts.insert(last, Conduct { ending: Ending::Exits, write: None });
            source = self.run_source(input, chooser);
        }
        input.conducts.retain(|&call, _| call < source.calls.len());
        let (mut target, mut difference) = (None, None);
        if came_to_an_end(&source) {
            let (run, found) = self.run_target(&source, source_side.other(), input, chooser);
            (target, difference) = (Some(run), found);
        }
        input.answers.retain(|_, answer| answer.asked_at.is_some());
        Trial { source, target, difference }
    }

    /// The runs and how they differ, if the input is a witness.
    pub fn witness(&mut self, input: &mut Input, chooser: &mut dyn Chooser) -> Option<(Pair<Run<'m>>, Difference<'m>)> {
        let Trial { source, target, difference } = self.run(input, chooser);
        let (target, difference) = target.zip(difference)?;
        // Each side used its own callees and constants. If it is they that differ, this function is not to blame.
        let (_, with_the_sources) = self.run_target(&source, self.goal.source(), &mut input.clone(), chooser);
        with_the_sources?;
        Some((Pair::oriented(self.goal.source(), source, target), difference))
    }

    fn run_source(&mut self, input: &mut Input, chooser: &mut dyn Chooser) -> Run<'m> {
        input.answers.values_mut().for_each(|answer| answer.asked_at = None);
        let mode = self.mode(Role::Source, self.goal.source());
        let source = run(&mut World { program: &mut self.program, input, chooser }, mode);
        self.steps += u64::from(source.steps);
        source
    }

    fn run_target(
        &mut self,
        source: &Run<'m>,
        definitions: Side,
        input: &mut Input,
        chooser: &mut dyn Chooser,
    ) -> (Run<'m>, Option<Difference<'m>>) {
        let mode = self.mode(Role::Target, definitions);
        let mut world = World { program: &mut self.program, input, chooser };
        let target = run(&mut world, mode);
        self.steps += u64::from(target.steps);
        let difference = Judge::new(&mut world, self.goal.source(), source, &target).difference(self.judges_result);
        let is_broken_promise = |difference: &Difference| match difference {
            Difference::Undefined(_) => true,
            Difference::Values { lanes, .. } => matches!(lanes.left, Lane::Poison(_)),
            Difference::Step(_) => false,
        };
        (target, difference.filter(|difference| self.goal == Goal::Difference || is_broken_promise(difference)))
    }

    fn mode(&self, role: Role, definitions: Side) -> Mode {
        let side = if role == Role::Source { self.goal.source() } else { self.goal.source().other() };
        let aliasing = match (self.goal, role) {
            (Goal::Difference, Role::Source) => Aliasing::Possible,
            (Goal::Difference, Role::Target) => Aliasing::Unchecked,
            (Goal::BrokenPromise, _) => Aliasing::Certain,
        };
        // A target may well take longer than its source.
        let most_steps = if role == Role::Source { self.most_steps } else { self.most_steps.saturating_mul(2) };
        Mode { side, role, definitions, aliasing, trusts_callers: self.is_internal, most_steps }
    }
}
