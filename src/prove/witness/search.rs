//! Tries inputs until one is a witness or the steps are spent.
//!
//! The solver's candidates come first. After that the aim is to have each comparison come out each way, in a run that
//! comes to an end: a way that no such run has taken is a *lead*, kept with an input that came to that comparison.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Follower;
use super::hints::{Candidate, HintedLane, Hints};
use super::random::{Random, Temper};
use super::trial::{Evidence, Goal, Trial, Trials};
use super::turn::{self, Turner};
use super::verdict::GaveUp;
use crate::prove::interpreter::{Decision, Input, Run, SiteId, Stop};

/// Most runs are cut short, since a loop on a made-up bound would otherwise spend all the steps.
const SHORT_RUN: u64 = 1_500;
const LONG_RUN: u64 = 30_000;

/// How often in a row an input is changed to get its run to an end.
const REPAIRS: usize = 8;

/// How often a lead is tried, for each unit of effort.
const ATTEMPTS: u32 = 24;

/// How much less often a lead in a callee is tried than one in the function itself.
const CALLEE_PENALTY: u32 = 6;

/// How far one comparison or branch is remembered in one run.
const FIRST_TURNS: u8 = 3;

/// The first two are for each unit of effort.
#[derive(Clone, Copy)]
pub struct Budget {
    pub steps: u64,
    /// It gives up once so many trials in a row have taken no new way.
    pub trials_without_news: u32,
    pub effort: u32,
}

/// A site, and one way of its decision.
type Way = (SiteId, u32);

struct Seed {
    input: Input,
    temper: Temper,
    decisions: Vec<Decision>,
    came_to_an_end: bool,
}

struct Lead {
    seed: Rc<Seed>,
    /// How many of the seed's decisions lead up to it, with its own.
    depth: usize,
    is_outermost: bool,
    attempts: u32,
}

struct Search<'s, 'm> {
    trials: &'s mut Trials<'m>,
    budget: Budget,
    random: Random,
    /// The ways that were taken by runs that were compared.
    taken: FxHashSet<Way>,
    leads: BTreeMap<Way, Lead>,
    /// The inputs that first took one.
    seeds: Vec<Rc<Seed>>,
    count: u32,
    latest_news: u32,
    last_step: u64,
    /// How many runs stopped at each site that is not modelled, and how many were cut short.
    obstacles: FxHashMap<SiteId, u32>,
    cut_short: u32,
    best: Option<(Input, Evidence<'m>)>,
    is_done: bool,
}

pub fn search<'m>(trials: &mut Trials<'m>, hints: &Hints, budget: Budget) -> Result<(Input, Evidence<'m>), GaveUp> {
    let mut search = Search {
        random: Random::new(trials.codes.as_ref().map(|code| &code.subject), &hints.values),
        last_step: budget.steps * u64::from(budget.effort),
        trials,
        budget,
        taken: FxHashSet::default(),
        leads: BTreeMap::new(),
        seeds: Vec::new(),
        count: 0,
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
        let patience = self.budget.trials_without_news.saturating_mul(self.budget.effort);
        let patience = patience.saturating_mul(1 + self.taken.len() as u32 / 32);
        // A small function has few ways, but its runs cost little.
        let is_hopeful = self.count - self.latest_news < patience || self.trials.steps < self.last_step / 8;
        !self.is_done && self.trials.steps < self.last_step && is_hopeful
    }

    fn set_length(&mut self, is_long: bool) {
        let size = self.trials.codes.left.subject.body.locals.len() as u64;
        let length = if is_long { LONG_RUN * u64::from(self.budget.effort) } else { SHORT_RUN + size };
        self.trials.most_steps = length.min(self.budget.steps * u64::from(self.budget.effort) / 8);
    }

    fn follow(&mut self, candidate: &Candidate) {
        self.set_length(true);
        for (keeps_addresses, oddness) in [(false, 0), (true, 0), (false, 6), (true, 6)] {
            let temper = Temper { oddness, plainness: 8, ..Temper::default() };
            self.random.set_temper(temper);
            let (program, code) = (&mut self.trials.program, &self.trials.codes.left);
            let (mut follower, mut input) = Follower::new(candidate, keeps_addresses, program, code, &mut self.random);
            let trial = self.trials.run(&mut input, &mut follower);
            self.learn(&input, temper, &trial);
            if !self.goes_on() {
                break;
            }
            self.set_length(!matches!(trial.source.end, Err(Stop::OutOfSteps)));
        }
    }

    /// Makes one input, and tries to get its run to an end.
    fn explore(&mut self) {
        let (mut input, mut temper) = self.next_input();
        temper.has_poison &= !self.trials.wants_defined;
        let mut is_long = self.random.rng.u8(..24) == 0;
        for _ in 0..REPAIRS {
            if let Some(callers) = &self.trials.callers {
                callers.impose(&self.trials.codes.left, &mut input, &mut self.random.rng);
            }
            self.set_length(std::mem::take(&mut is_long));
            self.random.set_temper(temper);
            let trial = self.trials.run(&mut input, &mut self.random);
            self.learn(&input, temper, &trial);
            let source = trial.uncut.as_ref().unwrap_or(&trial.source);
            let mut turner = Turner { input: &mut input, program: &self.trials.program, random: &mut self.random };
            if source.came_to_an_end() || turner.repair(source).is_none() || !self.goes_on() {
                break;
            }
            // What the run reads for the first time should not stop it again.
            temper = Temper { plainness: temper.plainness.max(12), oddness: temper.oddness.min(2), ..temper };
        }
    }

    fn next_input(&mut self) -> (Input, Temper) {
        let (rng, most_attempts) = (&mut self.random.rng, ATTEMPTS.saturating_mul(self.budget.effort));
        let fresh = Temper {
            oddness: [0, 2, 8, 1, 4, 12][rng.usize(..6)],
            plainness: [0, 0, 4, 10, 14][rng.usize(..5)],
            is_flat: rng.u8(..3) == 0,
            has_poison: self.count > 8,
        };
        let urgency = |lead: &Lead| (lead.attempts + 1) * if lead.is_outermost { 1 } else { CALLEE_PENALTY };
        let open = self.leads.iter_mut().filter(|(_, lead)| lead.attempts < most_attempts);
        let lead = open.min_by_key(|(_, lead)| urgency(lead));
        let (seed, turn) = match (rng.u8(..10), lead, rng.choice(&self.seeds)) {
            (0..6, Some((&(_, way), lead)), _) if self.count > 2 => {
                lead.attempts += 1;
                (lead.seed.clone(), Some((lead.depth, way)))
            }
            (3..9, _, Some(seed)) => (seed.clone(), None),
            _ => {
                return (
                    Input::default(),
                    if self.count == 0 { Temper { plainness: 8, ..Temper::default() } } else { fresh },
                );
            }
        };
        self.trials.steps += self.leads.len() as u64 / 8;
        let mut input = seed.input.clone();
        let mut turner = Turner { input: &mut input, program: &self.trials.program, random: &mut self.random };
        if turn.and_then(|(depth, way)| turner.turn(&seed.decisions[..depth], way)).is_some() {
            return (input, seed.temper);
        }
        turner.vary(&seed.decisions);
        (input, Temper { is_flat: seed.temper.is_flat, ..fresh })
    }

    fn learn(&mut self, input: &Input, temper: Temper, trial: &Trial<'m>) {
        self.count += 1;
        if trial.difference.is_some() {
            self.confirm(input.clone());
        }
        let furthest = trial.uncut.as_ref().unwrap_or(&trial.source);
        for run in [Some(furthest), trial.target.as_ref()].into_iter().flatten() {
            match run.end {
                Err(Stop::CannotRun(site)) => *self.obstacles.entry(site).or_default() += 1,
                Err(Stop::OutOfSteps) => self.cut_short += 1,
                _ => {}
            }
        }
        let compared =
            trial.target.iter().flat_map(|target| trial.source.record.decisions.iter().chain(own_decisions(target)));
        let known = self.taken.len();
        for way in compared.filter_map(|decision| Some((decision.site, turn::way_taken(decision)?))) {
            if self.taken.insert(way) {
                self.leads.remove(&way);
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
        let seed = Rc::new(Seed { input: input.clone(), temper, decisions, came_to_an_end: furthest.came_to_an_end() });
        let leads = self.leads.len();
        self.note_leads(&seed);
        if self.taken.len() > known || (self.seeds.is_empty() && seed.came_to_an_end) {
            self.seeds.push(seed);
        }
        if self.taken.len() > known || self.leads.len() > leads {
            self.latest_news = self.count;
        }
    }

    fn note_leads(&mut self, seed: &Rc<Seed>) {
        for (index, decision) in seed.decisions.iter().enumerate() {
            let ways = (0..turn::ways(decision)).filter(|&way| turn::is_possible(decision, way));
            for way in ways.map(|way| (decision.site, way)).filter(|way| !self.taken.contains(way)) {
                let new =
                    || Lead { seed: seed.clone(), depth: index + 1, is_outermost: decision.is_outermost, attempts: 0 };
                let lead = self.leads.entry(way).or_insert_with(new);
                // Another input may leave it more room.
                if self.random.rng.u8(..if seed.came_to_an_end { 3 } else { 8 }) == 0 {
                    (lead.seed, lead.depth) = (seed.clone(), index + 1);
                }
            }
        }
    }

    /// After a witness on which a side is not defined, it looks a little further for one on which both are.
    fn confirm(&mut self, mut input: Input) {
        let knew_callers = self.trials.callers.is_some();
        let evidence = self.trials.witness(&mut input, &mut self.random);
        if let Some(callers) = self.trials.callers.as_ref().filter(|_| !knew_callers) {
            // What was covered so far may have been so with arguments that no caller passes.
            (self.is_done, self.latest_news) = (callers.are_dead(), self.count);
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
