//! Finds each place where a function's states part.

use super::aligner::Aligner;
use super::states::{are_same, compare};
use super::uneven::identity;
use crate::diff::{Outcome, Parting};
use crate::engine::DifferenceEngine;
use crate::pair::{Pair, Side};
use crate::rules::Rule;

/// What two compilers differ in all over. Where several would do, the later is preferred.
const TRIFLES: [Rule; 5] = [Rule::Attributes, Rule::Metadata, Rule::Lifetimes, Rule::Flags, Rule::Target];

/// A parting with its diffs.
pub struct Fork {
    pub parting: Parting,
    /// Between the states that come next.
    pub across: Outcome,
    /// What each next pass does to the shared state, if they are two different passes.
    pub own: Option<Pair<Outcome>>,
}

/// `engine` makes the diffs that are shown, and `aligner` the others. Pipelines that part for good over a trifle are followed
/// further under the rules that hide it.
pub fn forks(engine: &DifferenceEngine, mut aligner: Aligner, function: &str) -> Vec<Fork> {
    let (states, last) = (aligner.states, aligner.last());
    let state = |at: Pair<usize>| Pair::from_fn(|side| &states[side][at[side]]);
    let passes = |at: Pair<usize>| state(at).map(|state| Some(state.after.as_ref()?.pass.clone()));

    let mut engine = engine.clone();
    let (mut forks, mut shared, mut has_set_aside) = (Vec::new(), None::<Pair<usize>>, false);
    while shared != Some(last) {
        // A side that has no further state stays in its last.
        let next = shared.map_or(Pair::default(), |at| Pair::from_fn(|side| last[side].min(at[side] + 1)));
        let mut meeting = aligner.meeting(next);
        if meeting != Some(next) {
            let trifle = if meeting.is_none() { find_trifle(&aligner, shared.unwrap_or(next), next) } else { None };
            let (set_aside, next) = trifle.unwrap_or((Vec::new(), next));
            let has_moved = |side: Side| shared.is_some_and(|shared| shared[side] < next[side]);
            let runs = Pair::from_fn(|side| state(next)[side].after.as_ref().filter(|_| has_moved(side)));
            let parting = Parting {
                function: function.to_owned(),
                shared: shared.map(passes),
                next: runs.map(|run| Some(run?.pass.clone())),
                meeting: meeting.map(passes),
                set_aside: set_aside.iter().map(|rule| rule.name()).collect(),
            };
            let are_two_passes = runs.both().is_some_and(|runs| !runs.map(identity).agrees());
            let own =
                |shared| Pair::from_fn(|side| compare(&engine, Pair::new(state(shared)[side], state(next)[side])));
            let own = shared.filter(|_| are_two_passes && set_aside.is_empty()).map(own);
            forks.push(Fork { parting, across: compare(&engine, state(next)), own });
            if !set_aside.is_empty() {
                engine = ignoring(&engine, &set_aside);
                aligner = Aligner::new(ignoring(&aligner.engine, &set_aside), states);
                (meeting, has_set_aside) = (Some(next), true);
            }
        }
        let Some(mut meeting) = meeting else { break };
        // A pass that changed only what is set aside makes no new state.
        for side in Side::BOTH.into_iter().filter(|_| has_set_aside) {
            let later = states[side][meeting[side]..].windows(2);
            meeting[side] += later.take_while(|two| are_same(&aligner.engine, Pair::new(&two[0], &two[1]))).count();
        }
        shared = Some(meeting);
    }
    forks
}

/// The fewest rules under which the two are the same after one step from `shared` towards `next`, on both sides or on one;
/// and where they are then.
fn find_trifle(aligner: &Aligner, shared: Pair<usize>, next: Pair<usize>) -> Option<(Vec<Rule>, Pair<usize>)> {
    let lenient = Aligner::new(ignoring(&aligner.engine, &TRIFLES), aligner.states);
    // A step of one side's is worth setting aside only if the other's next one does not part them anyway.
    let lone_steps = [Pair::new(next.left, shared.right), Pair::new(shared.left, next.right)].into_iter();
    let lone_steps = lone_steps.filter(|&at| at != next && lenient.are_same(at) && lenient.meeting(next).is_some());
    [next].into_iter().chain(lone_steps).find_map(|at| {
        let suffice = |rules: &[Rule]| are_same(&ignoring(&aligner.engine, rules), aligner.states_at(at));
        let mut rules = Some(Vec::from(TRIFLES)).filter(|all| suffice(all))?;
        for rule in TRIFLES {
            let fewer: Vec<Rule> = rules.iter().copied().filter(|&other| other != rule).collect();
            if suffice(&fewer) {
                rules = fewer;
            }
        }
        (!rules.is_empty()).then_some((rules, at))
    })
}

fn ignoring(engine: &DifferenceEngine, rules: &[Rule]) -> DifferenceEngine {
    DifferenceEngine { rules: rules.iter().fold(engine.rules, |all, &rule| all.ignore(rule)), ..engine.clone() }
}
