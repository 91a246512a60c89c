//! Tries inputs until one is a witness or the steps are spent.
//!
//! The solver's candidates come first. After that the aim is to have each comparison come out each way, in a run that
//! comes to an end: a way that no such run has taken is a *lead*, kept with an input that came to that comparison.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::aim::Aim;
use super::candidate::Follower;
use super::hints::{Candidate, HintedLane, Hints};
use super::random::{Random, Temper};
use super::trial::{Evidence, Goal, Trial, Trials};
use super::turn::{self, Turner};
use super::verdict::GaveUp;
use crate::pair::Side;
use crate::prove::interpreter::{Decided, Decision, Input, Pointer, Run, SiteId, Stop};

/// Most runs are cut short, since a loop on a made-up bound would otherwise spend all the steps.
const SHORT_RUN: u64 = 10_000;
const TURNS_OF_A_SHORT_RUN: u32 = 64;
const LONG_RUN: u64 = 50_000;

/// How often in a row an input is changed to get its run to an end.
const REPAIRS: usize = 24;

/// How often a lead is tried, for each unit of effort.
const ATTEMPTS: u32 = 24;

/// How much less often than a lead near the change one is tried elsewhere in the function, and one in a callee.
const FAR_PENALTY: u32 = 3;
const CALLEE_PENALTY: u32 = 18;

/// How far one comparison or branch is remembered in one run.
const FIRST_TURNS: u8 = 3;

/// It gives up once it has taken no new way for so many steps, and for so many more for each way that it knows of.
const PATIENCE: u64 = 120_000;
const PATIENCE_FOR_A_WAY: u64 = 2_000;

#[derive(Clone, Copy)]
pub struct Budget {
    /// For each unit of effort.
    pub steps: u64,
    pub effort: u32,
}

/// A site, and one way of its decision.
type Way = (SiteId, u32);

struct Seed {
    input: Input,
    temper: Temper,
    decisions: Vec<Decision>,
    writes: Vec<Pointer>,
    came_to_an_end: bool,
}

struct Lead {
    seed: Rc<Seed>,
    /// How many of the seed's decisions lead up to it, with its own.
    depth: usize,
    penalty: u32,
    attempts: u32,
}

struct Search<'s, 'm> {
    trials: &'s mut Trials<'m>,
    budget: Budget,
    random: Random,
    aim: Aim,
    /// The ways that were taken by runs that were compared.
    taken: FxHashSet<Way>,
    /// The last calls that any runs got to.
    reached: FxHashSet<Way>,
    leads: BTreeMap<Way, Lead>,
    /// The inputs that first took one, each as often as it should be varied.
    seeds: Vec<Rc<Seed>>,
    count: u32,
    /// The step at which the function itself last took or came to a new way.
    latest_news: u64,
    last_step: u64,
    /// Those that long runs have taken beyond a short one. They do not try its patience.
    long_steps: u64,
    /// How many runs stopped at each site that is not modelled, and how many were cut short.
    obstacles: FxHashMap<SiteId, u32>,
    cut_short: u32,
    best: Option<(Input, Evidence<'m>)>,
    is_done: bool,
}

pub fn search<'m>(trials: &mut Trials<'m>, hints: &Hints, budget: Budget) -> Result<(Input, Evidence<'m>), GaveUp> {
    let mut search = Search {
        random: Random::new(&trials.codes, &hints.values),
        aim: Aim::of(trials.codes.as_ref().map(|code| &code.subject)),
        last_step: budget.steps * u64::from(budget.effort),
        trials,
        budget,
        taken: FxHashSet::default(),
        reached: FxHashSet::default(),
        leads: BTreeMap::new(),
        seeds: Vec::new(),
        count: 0,
        long_steps: 0,
        latest_news: 0,
        obstacles: FxHashMap::default(),
        cut_short: 0,
        best: None,
        is_done: false,
    };
    let lanes = |bits: &Option<Vec<u128>>| bits.iter().flatten().map(|&bits| HintedLane::Bits(bits)).collect();
    let partial = Candidate { arguments: hints.arguments.iter().map(lanes).collect(), ..Candidate::default() };
    for candidate in hints.candidates.iter().chain((!hints.arguments.is_empty()).then_some(&partial)) {
        search.follow(candidate);
    }
    while search.goes_on() {
        search.explore();
    }
    let reason = search.reason();
    search.best.ok_or(reason)
}

impl<'m> Search<'_, 'm> {
    fn goes_on(&self) -> bool {
        let patience = PATIENCE + PATIENCE_FOR_A_WAY * (self.taken.len() + self.leads.len()) as u64;
        let last_step = self.last_step.min(self.latest_news + patience * u64::from(self.budget.effort));
        !self.is_done && self.trials.steps < last_step
    }

    fn is_sources(&self, site: SiteId) -> bool {
        self.trials.program.site(site).unit == self.trials.goal.source() as usize
    }

    fn penalty(&self, decision: &Decision) -> u32 {
        let site = self.trials.program.site(decision.site);
        match Side::BOTH.get(site.unit) {
            Some(&side) if decision.is_outermost && self.aim.holds(side, site.line) => 1,
            _ if decision.is_outermost => FAR_PENALTY,
            _ => CALLEE_PENALTY,
        }
    }

    fn set_length(&mut self, is_long: bool) {
        let size = self.trials.codes.left.subject.body.locals.len() as u64;
        let length = if is_long { LONG_RUN * u64::from(self.budget.effort) } else { SHORT_RUN + size };
        self.trials.most_turns = if is_long { u32::MAX } else { TURNS_OF_A_SHORT_RUN };
        self.trials.most_steps = length.min(self.budget.steps * u64::from(self.budget.effort) / 4);
    }

    fn follow(&mut self, candidate: &Candidate) {
        self.set_length(true);
        for (keeps_addresses, oddness) in [(false, 0), (true, 0), (false, 6), (true, 6)] {
            let temper = Temper { oddness, plainness: 8, ..Temper::default() };
            self.random.set_temper(temper);
            let (program, code) = (&mut self.trials.program, &self.trials.codes.left);
            let (mut follower, mut input) = Follower::new(candidate, keeps_addresses, program, code, &mut self.random);
            let trial = self.trials.run(&mut input, &mut follower, true);
            self.learn(&input, temper, &trial);
            if !self.goes_on() {
                break;
            }
            self.set_length(!matches!(trial.source.end, Err(Stop::OutOfSteps)));
        }
    }

    /// Makes one input, and tries to get its run to an end without losing the way that it was made for.
    fn explore(&mut self) {
        let (mut input, mut temper, mut wanted) = self.next_input();
        temper.has_poison &= !self.trials.wants_defined;
        let (mut furthest, mut repairs) = (None::<(Input, Run)>, 0);
        while repairs < REPAIRS && self.goes_on() {
            let mut trial = self.attempt(&mut input, temper, false, repairs == 0);
            let may_be_long = repairs == 0 && 4 * self.long_steps <= self.trials.steps + 4 * LONG_RUN;
            if may_be_long && (trial.runs().any(turn::would_end) || self.random.rng.u8(..64) == 0) {
                trial = self.attempt(&mut input, temper, true, true);
            }
            let source = trial.uncut.unwrap_or(trial.source);
            repairs += 1;
            if wanted.is_none_or(|wanted| source.record.decisions.iter().any(|it| way_of(it) == Some(wanted))) {
                // Each call that it gets to is a gain that is kept.
                let is_call = |it: &&Decision| matches!(it.subject, Decided::Call { .. });
                let last_call = source.record.decisions.iter().rfind(is_call).and_then(way_of);
                if last_call.is_some_and(|call| self.reached.insert(call)) {
                    repairs = 0;
                }
                wanted =
                    last_call.filter(|_| !source.record.decisions.last().is_some_and(|it| it.is_outermost)).or(wanted);
                let is_stuck = !source.came_to_an_end() || source.record.fails_in_callee;
                let stuck = if is_stuck { Some(source) } else { trial.target.filter(|it| !is_conclusive(it)) };
                let Some(run) = stuck else { break };
                furthest = Some((input, run));
            }
            let Some((kept, run)) = &furthest else { break };
            input = kept.clone();
            let mut turner = Turner { input: &mut input, program: &self.trials.program, random: &mut self.random };
            let Some(()) = turner.repair(run) else { break };
            // What the run reads for the first time should not stop it again.
            (temper.plainness, temper.oddness) = (temper.plainness.max(12), temper.oddness.min(2));
            temper.matches_strings = true;
        }
    }

    fn attempt(&mut self, input: &mut Input, temper: Temper, is_long: bool, may_cut: bool) -> Trial<'m> {
        if let Some(callers) = &self.trials.callers {
            callers.impose(&self.trials.codes.left, input, &mut self.random.rng);
        }
        self.set_length(is_long);
        self.random.set_temper(temper);
        let may_cut = may_cut || self.random.rng.u8(..4) == 0;
        let trial = self.trials.run(input, &mut self.random, may_cut);
        let excess = trial.uncut.as_ref().unwrap_or(&trial.source).record.steps.saturating_sub(SHORT_RUN);
        if is_long {
            (self.long_steps, self.latest_news) = (self.long_steps + excess, self.latest_news + excess);
        }
        self.learn(input, temper, &trial);
        trial
    }

    fn next_input(&mut self) -> (Input, Temper, Option<Way>) {
        let (rng, most_attempts) = (&mut self.random.rng, ATTEMPTS.saturating_mul(self.budget.effort));
        let fresh = Temper {
            oddness: [0, 2, 8, 1, 4, 12][rng.usize(..6)],
            plainness: [0, 0, 4, 10, 14][rng.usize(..5)],
            is_flat: rng.bool(),
            matches_strings: rng.u8(..4) > 0,
            has_poison: self.count > 8,
        };
        let urgency = |lead: &Lead| (lead.attempts + 1) * lead.penalty;
        let open = self.leads.iter_mut().filter(|(_, lead)| lead.attempts < most_attempts);
        let lead = open.min_by_key(|(_, lead)| urgency(lead));
        let (seed, wanted) = match (rng.u8(..10), lead, rng.choice(&self.seeds)) {
            _ if self.count == 0 => return (Input::default(), Temper { plainness: 8, ..Temper::default() }, None),
            (0..6, Some((&way, lead)), _) if self.count > 2 => {
                lead.attempts += 1;
                (lead.seed.clone(), Some((lead.depth, way)))
            }
            (3..9, _, Some(seed)) => (seed.clone(), None),
            _ => return (Input::default(), fresh, None),
        };
        self.trials.steps += self.leads.len() as u64 / 8;
        let mut input = seed.input.clone();
        let mut turner = Turner { input: &mut input, program: &self.trials.program, random: &mut self.random };
        if let Some((depth, wanted @ (site, way))) = wanted {
            let decision = &seed.decisions[depth - 1];
            // A call is brought to return by repairs.
            let wanted = if let Decided::Call { .. } = decision.subject { (site, 0) } else { wanted };
            let is_taken = way_of(decision) == Some(wanted) || matches!(decision.subject, Decided::Call { .. });
            if is_taken || turner.turn(&seed.decisions[..depth], way).is_some() {
                return (input, seed.temper, self.is_sources(site).then_some(wanted));
            }
        }
        if turner.random.rng.u8(..4) > 0 || turner.overlap(&seed.writes).is_none() {
            turner.vary(&seed.decisions);
        }
        (input, Temper { is_flat: seed.temper.is_flat, ..fresh }, None)
    }

    fn learn(&mut self, input: &Input, temper: Temper, trial: &Trial<'m>) {
        self.count += 1;
        if trial.difference.is_some() {
            self.confirm(input.clone());
        }
        let furthest = trial.uncut.as_ref().unwrap_or(&trial.source);
        for run in trial.runs() {
            match run.end {
                Err(Stop::CannotRun(site)) => *self.obstacles.entry(site).or_default() += 1,
                Err(Stop::OutOfSteps) => self.cut_short += 1,
                _ => {}
            }
        }
        let compared = trial.target.iter().filter(|target| is_conclusive(target));
        let compared = compared.flat_map(|target| trial.source.record.decisions.iter().chain(own_decisions(target)));
        let mut least_penalty = None;
        for decision in compared {
            if let Some(way) = way_of(decision).filter(|&way| self.taken.insert(way)) {
                self.leads.remove(&way);
                least_penalty = Some(self.penalty(decision).min(least_penalty.unwrap_or(u32::MAX)));
            }
        }
        let mut turns = FxHashMap::<SiteId, u8>::default();
        let is_early = |decision: &&Decision| {
            let count = turns.entry(decision.site).or_default();
            *count = count.saturating_add(1);
            *count <= FIRST_TURNS
        };
        let decisions = furthest.record.decisions.iter().chain(trial.target.iter().flat_map(own_decisions));
        let decisions = decisions.filter(is_early).cloned().collect();
        let writes = furthest.record.writes.iter().map(|&(pointer, _)| pointer).collect();
        let seed = Rc::new(Seed {
            input: input.clone(),
            temper,
            decisions,
            writes,
            came_to_an_end: furthest.came_to_an_end(),
        });
        let has_own_lead = self.note_leads(&seed);
        self.random.learn_habits(input, furthest.record.answers_used_well);
        if let Some(penalty) =
            least_penalty.or((self.seeds.is_empty() && seed.came_to_an_end).then_some(CALLEE_PENALTY))
        {
            self.seeds.extend(std::iter::repeat_n(seed, (CALLEE_PENALTY / penalty) as usize));
        }
        if has_own_lead || least_penalty.is_some_and(|penalty| penalty < CALLEE_PENALTY) {
            self.latest_news = self.trials.steps;
        }
    }

    /// Returns whether there is a new one in the function itself.
    fn note_leads(&mut self, seed: &Rc<Seed>) -> bool {
        let mut has_own_lead = false;
        for (index, decision) in seed.decisions.iter().enumerate() {
            for way in turn::ways(decision).map(|way| (decision.site, way)).filter(|way| !self.taken.contains(way)) {
                let penalty = self.penalty(decision);
                let new = || Lead { seed: seed.clone(), depth: index + 1, penalty, attempts: 0 };
                has_own_lead |= decision.is_outermost && !self.leads.contains_key(&way);
                let lead = self.leads.entry(way).or_insert_with(new);
                // Another input may leave it more room.
                if self.random.rng.u8(..if seed.came_to_an_end { 3 } else { 8 }) == 0 {
                    (lead.seed, lead.depth) = (seed.clone(), index + 1);
                }
            }
        }
        has_own_lead
    }

    /// After a witness on which a side is not defined, it looks a little further for one on which both are.
    fn confirm(&mut self, mut input: Input) {
        let knew_callers = self.trials.callers.is_some();
        let evidence = self.trials.witness(&mut input, &mut self.random);
        if let Some(callers) = self.trials.callers.as_ref().filter(|_| !knew_callers) {
            // What was covered so far may have been so with arguments that no caller passes.
            (self.is_done, self.latest_news) = (callers.are_dead(), self.trials.steps);
            self.taken.clear();
            self.leads.clear();
        }
        let Some(evidence) = evidence else { return };
        self.is_done = evidence.both_defined || self.trials.goal == Goal::BrokenPromise;
        self.last_step = self.last_step.min(2 * self.trials.steps + self.last_step / 16);
        self.trials.wants_defined = true;
        self.best = Some((input, evidence));
    }

    fn reason(&self) -> GaveUp {
        let commonest = self.obstacles.iter().max_by_key(|&(&site, &count)| (count, site));
        match commonest.filter(|&(_, &count)| 8 * count >= self.count) {
            Some((&site, _)) => GaveUp::CannotRun(self.trials.program.site(site).obstacle()),
            None if self.trials.steps >= self.last_step || 2 * self.cut_short >= self.count => GaveUp::Effort,
            None => GaveUp::FoundNone,
        }
    }
}

/// A target's callees are mostly the source's over again.
fn own_decisions<'r>(target: &'r Run) -> impl Iterator<Item = &'r Decision> {
    target.record.decisions.iter().filter(|decision| decision.is_outermost)
}

fn way_of(decision: &Decision) -> Option<Way> {
    Some((decision.site, turn::way_taken(decision)?))
}

fn is_conclusive(target: &Run) -> bool {
    target.came_to_an_end() || matches!(target.end, Err(Stop::Undefined(_)))
}
