//! Tries inputs until one is a witness or the steps are spent.
//!
//! The solver's candidates come first. After that the aim is to have each comparison come out each way, in a run that
//! comes to an end: a way that no such run has taken is a *lead*, kept with an input that came to that comparison.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::aim::Aim;
use super::candidate::Follower;
use super::exits::Exits;
use super::hints::{Candidate, HintedLane, Hints};
use super::random::{Random, Temper};
use super::trial::{Evidence, Goal, Trial, Trials};
use super::turn::{self, Turner, Way};
use super::verdict::GaveUp;
use crate::pair::Side;
use crate::prove::interpreter::{Decided, Decision, Input, Pointer, Run, SiteId, Stop};

/// Most runs are cut short, since a loop on a made-up bound would otherwise spend all the steps.
const SHORT_RUN: u64 = 10_000;
const TURNS_OF_A_SHORT_RUN: u32 = 64;
const LONG_RUN: u64 = 50_000;

/// How many steps a call may take in a hasty run.
const HASTE: u64 = 1_200;

/// How often a load is made to overlap a store that it has crossed.
const JOINS: u32 = 12;

/// How often in a row an input is changed to get its run to an end.
const REPAIRS: usize = 24;

/// How often a lead is tried, for each unit of effort.
const ATTEMPTS: u32 = 24;

/// How much less often than a lead near the change one is tried elsewhere in the function, and one in a callee.
const FAR_PENALTY: u32 = 3;
const CALLEE_PENALTY: u32 = 18;

/// How far one comparison or branch is remembered in one run.
const FIRST_TURNS: usize = 3;

/// It gives up once it has taken no new way for so many steps, and for so many more for each way that it knows of.
const PATIENCE: u64 = 120_000;
const PATIENCE_FOR_A_WAY: u64 = 2_000;

#[derive(Clone, Copy)]
pub struct Budget {
    /// For each unit of effort.
    pub steps: u64,
    pub effort: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Pace {
    Hasty,
    Short,
    Long,
}

struct Seed {
    input: Input,
    temper: Temper,
    pace: Pace,
    /// The answers that its decisions rest on.
    decisive: FxHashSet<u32>,
    writes: Vec<Pointer>,
    came_to_an_end: bool,
}

struct Lead {
    seed: Rc<Seed>,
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
    /// How often repairs have failed to bring each call to return.
    struggles: FxHashMap<SiteId, usize>,
    exits: Exits,
    leads: BTreeMap<Way, Lead>,
    /// Inputs on which a load overlaps a store that it has crossed, and how many were made for each load.
    joined: Vec<(Input, Temper)>,
    joins: FxHashMap<SiteId, u32>,
    /// The inputs that first took one, each as often as it should be varied.
    seeds: Vec<Rc<Seed>>,
    /// That of the latest run.
    pace: Pace,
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
        struggles: FxHashMap::default(),
        exits: Exits::default(),
        leads: BTreeMap::new(),
        joined: Vec::new(),
        joins: FxHashMap::default(),
        seeds: Vec::new(),
        pace: Pace::Hasty,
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
            Some(&side) if decision.is_outermost() && self.aim.holds(side, site.line) => 1,
            _ if decision.is_outermost() => FAR_PENALTY,
            _ => CALLEE_PENALTY,
        }
    }

    fn prepare(&mut self, temper: Temper, pace: Pace) {
        self.pace = pace;
        self.random.set_temper(temper);
        self.trials.haste = (pace == Pace::Hasty).then_some(HASTE);
        let is_long = pace == Pace::Long;
        let size = self.trials.codes.left.subject.body.locals.len() as u64;
        let length = if is_long { LONG_RUN * u64::from(self.budget.effort) } else { SHORT_RUN + size };
        self.trials.most_turns = if is_long { u32::MAX } else { TURNS_OF_A_SHORT_RUN };
        self.trials.most_steps = length.min(self.budget.steps * u64::from(self.budget.effort) / 4);
    }

    fn follow(&mut self, candidate: &Candidate) {
        let mut pace = Pace::Long;
        for (keeps_addresses, oddness) in [(false, 0), (true, 0), (false, 6), (true, 6)] {
            let temper = Temper { oddness, plainness: 8, ..Temper::default() };
            self.prepare(temper, pace);
            let (program, code) = (&mut self.trials.program, &self.trials.codes.left);
            let (mut follower, mut input) = Follower::new(candidate, keeps_addresses, program, code, &mut self.random);
            let trial = self.trials.run(&mut input, &mut follower, true);
            self.learn(&input, temper, &trial);
            if !self.goes_on() {
                break;
            }
            pace = if matches!(trial.source.end, Err(Stop::OutOfSteps)) { Pace::Short } else { Pace::Long };
        }
    }

    fn turner<'t>(&'t mut self, input: &'t mut Input) -> Turner<'t, 'm> {
        Turner { input, program: &self.trials.program, random: &mut self.random }
    }

    /// Pursues a lead, varies an input that took a new way, or makes a new one.
    fn explore(&mut self) {
        let (rng, most_attempts) = (&mut self.random.rng, ATTEMPTS.saturating_mul(self.budget.effort));
        let fresh = Temper {
            oddness: [0, 2, 8, 1, 4, 12][rng.usize(..6)],
            plainness: [0, 0, 4, 10, 14][rng.usize(..5)],
            is_flat: rng.bool(),
            matches_strings: rng.u8(..4) > 0,
            has_poison: self.count > 8,
        };
        self.trials.steps += self.leads.len() as u64 / 8;
        let open = self.leads.iter_mut().filter(|(_, lead)| lead.attempts < most_attempts);
        // The callees have far more leads, and would take all the turns.
        let wants_own = rng.u8(..8) > 0;
        let urgency = |lead: &Lead| ((lead.penalty < CALLEE_PENALTY) != wants_own, (lead.attempts + 1) * lead.penalty);
        let lead = open.min_by_key(|(_, lead)| urgency(lead));
        let (input, temper) = match (rng.u8(..10), lead, rng.choice(&self.seeds).cloned()) {
            _ if self.count == 0 => (Input::default(), Temper { plainness: 8, ..Temper::default() }),
            (0 | 8, ..) if !self.joined.is_empty() => self.joined.swap_remove(rng.usize(..self.joined.len())),
            (0..6, Some((&way, lead)), _) if self.count > 2 => {
                lead.attempts += 1;
                let seed = lead.seed.clone();
                return self.pursue(&seed, way);
            }
            (3..9, _, Some(seed)) => {
                let (mut input, overlaps) = (seed.input.clone(), rng.u8(..4) == 0);
                let mut turner = self.turner(&mut input);
                if !overlaps || turner.overlap(&seed.writes).is_none() {
                    turner.vary(&seed.decisive);
                }
                (input, Temper { is_flat: seed.temper.is_flat, ..fresh })
            }
            _ => (Input::default(), fresh),
        };
        self.bring_to_an_end(input, temper, None);
    }

    /// Runs a seed again to see what the decision rests on, and then turns it.
    fn pursue(&mut self, seed: &Seed, lead @ (site, way): Way) {
        let (mut input, is_sources) = (seed.input.clone(), self.is_sources(site));
        let side = if is_sources { self.trials.goal.source() } else { self.trials.goal.source().other() };
        self.prepare(seed.temper, seed.pace);
        let run = self.trials.replay(side, &mut input, &mut self.random);
        let decisions = run.record.decisions.iter().enumerate();
        let turns: Vec<_> = decisions.filter(|(_, decision)| decision.site == site).take(FIRST_TURNS).collect();
        for _ in 0..3 {
            let Some(&(index, decision)) = self.random.rng.choice(&turns) else { return };
            let (mut turned, is_call) = (input.clone(), matches!(decision.subject, Decided::Call { .. }));
            // A call is brought to return by repairs.
            let wanted = if is_call { (site, 0) } else { lead };
            let needs_no_turn = way_of(decision) == Some(wanted) || is_call;
            if (needs_no_turn || self.turner(&mut turned).turn(&run, index, way).is_some())
                && self.bring_to_an_end(turned, seed.temper, is_sources.then_some(wanted))
            {
                return;
            }
        }
    }

    /// Repairs an input until its run ends, without losing the way that it was made for. Returns whether it took that.
    fn bring_to_an_end(&mut self, mut input: Input, mut temper: Temper, wanted: Option<Way>) -> bool {
        temper.has_poison &= !self.trials.wants_defined;
        let (mut furthest, mut repairs, mut tried) = (None::<(Input, Run)>, 0, FxHashMap::default());
        // The call that it is stuck in is kept too, so that the repairs get through it and not around it.
        let (mut call, mut calls) = (None::<Way>, FxHashSet::default());
        while repairs < REPAIRS && self.goes_on() {
            let trial = self.attempt_at_any_pace(&mut input, temper, repairs == 0);
            let source = trial.uncut.unwrap_or(trial.source);
            repairs += 1;
            if after(&source, wanted).and(after(&source, call)).is_some() {
                call = unfinished_call(&source).filter(|&(site, _)| self.exits.may_return(&self.trials.program, site));
                // Each call that it gets to is a gain.
                if call.is_some_and(|call| calls.insert(call)) {
                    repairs = 1;
                }
                let is_stuck = !source.came_to_an_end() || source.record.fails_in_callee;
                let stuck = if is_stuck { Some(source) } else { trial.target.filter(|it| !is_conclusive(it)) };
                let Some(run) = stuck else { return true };
                furthest = Some((input, run));
            }
            let Some((kept, run)) = &furthest else { return false };
            if call.is_some_and(|(site, _)| call != wanted && self.loses_patience(site, repairs)) {
                if self.random.rng.bool() {
                    break;
                }
                call = None;
            }
            input = kept.clone();
            let first = after(run, wanted).max(after(run, call)).unwrap_or(0);
            let mut turner = Turner { input: &mut input, program: &self.trials.program, random: &mut self.random };
            let Some(()) = turner.repair(run, first, &mut self.exits, &mut tried) else { break };
            // What the run reads for the first time should not stop it again.
            (temper.plainness, temper.oddness) = (temper.plainness.max(12), temper.oddness.min(2));
            temper.matches_strings = true;
        }
        true
    }

    /// A call gets fewer repairs each time that they fail.
    fn loses_patience(&mut self, call: SiteId, repairs: usize) -> bool {
        let struggles = self.struggles.entry(call).or_default();
        let has_lost = repairs * (4 + *struggles) >= 3 * REPAIRS;
        *struggles += usize::from(has_lost);
        has_lost
    }

    /// First in haste, and again with more steps if that looks worth it.
    fn attempt_at_any_pace(&mut self, input: &mut Input, temper: Temper, is_new: bool) -> Trial<'m> {
        let mut trial = self.attempt(input, temper, Pace::Hasty, is_new);
        let source = trial.uncut.as_ref().unwrap_or(&trial.source);
        if source.record.is_hurried && matches!(source.end, Err(Stop::OutOfSteps)) {
            let has_news = own_decisions(source).filter_map(way_of).any(|way| !self.taken.contains(&way));
            let odds = if has_news && is_new {
                2
            } else if has_news {
                8
            } else {
                24
            };
            if self.random.rng.u8(..odds) == 0 || turn::would_end(source) {
                trial = self.attempt(input, temper, Pace::Short, true);
            }
        }
        let may_be_long = 4 * self.long_steps <= self.trials.steps + 4 * LONG_RUN;
        if may_be_long && (trial.runs().any(turn::would_end) || (is_new && self.random.rng.u8(..64) == 0)) {
            trial = self.attempt(input, temper, Pace::Long, true);
        }
        trial
    }

    fn attempt(&mut self, input: &mut Input, temper: Temper, pace: Pace, may_cut: bool) -> Trial<'m> {
        if let Some(callers) = &self.trials.callers {
            callers.impose(&self.trials.codes.left, input, &mut self.random.rng);
        }
        self.prepare(temper, pace);
        let may_cut = may_cut || self.random.rng.u8(..4) == 0;
        let trial = self.trials.run(input, &mut self.random, may_cut);
        let excess = trial.uncut.as_ref().unwrap_or(&trial.source).record.steps.saturating_sub(SHORT_RUN);
        if pace == Pace::Long {
            (self.long_steps, self.latest_news) = (self.long_steps + excess, self.latest_news + excess);
        }
        self.learn(input, temper, &trial);
        trial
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
                Err(Stop::OutOfSteps) if !run.record.is_hurried => self.cut_short += 1,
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
        let writes = furthest.record.writes.iter().map(|&(pointer, _)| pointer).collect();
        let seed = Rc::new(Seed {
            input: input.clone(),
            temper,
            pace: self.pace,
            decisive: turn::decisive_answers(furthest),
            writes,
            came_to_an_end: furthest.came_to_an_end(),
        });
        let changed: Vec<_> = trial.target.iter().flat_map(own_decisions).filter(|it| self.penalty(it) == 1).collect();
        let has_own_lead = self.note_leads(&seed, furthest.record.decisions.iter().chain(changed));
        if let Some(target) = &trial.target {
            self.note_crossings(&seed, &trial.source, target);
        }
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
    fn note_leads<'d>(&mut self, seed: &Rc<Seed>, decisions: impl Iterator<Item = &'d Decision>) -> bool {
        let (mut has_own_lead, mut seen) = (false, FxHashSet::default());
        for decision in decisions.filter(|decision| seen.insert(decision.site)) {
            for way in turn::ways(decision).map(|way| (decision.site, way)).filter(|way| !self.taken.contains(way)) {
                let is_return = matches!(decision.subject, Decided::Call { .. }) && way.1 == 1;
                if is_return && !self.exits.may_return(&self.trials.program, way.0) {
                    continue;
                }
                let penalty = self.penalty(decision);
                has_own_lead |= decision.is_outermost() && !self.leads.contains_key(&way);
                let lead = self.leads.entry(way).or_insert_with(|| Lead { seed: seed.clone(), penalty, attempts: 0 });
                // Another input may leave it more room.
                if self.random.rng.u8(..if seed.came_to_an_end { 3 } else { 8 }) == 0 {
                    lead.seed = seed.clone();
                }
            }
        }
        has_own_lead
    }

    fn note_crossings(&mut self, seed: &Seed, source: &Run, target: &Run) {
        for (load, stores) in turn::crossings(source, target) {
            let joins = self.joins.entry(load.site).or_default();
            // The tries are spread over different runs.
            if *joins < JOINS.saturating_mul(self.budget.effort) && self.random.rng.u32(..=*joins / 2) == 0 {
                *joins += 1;
                let (mut input, store) = (seed.input.clone(), self.random.one_of(&stores));
                if self.turner(&mut input).join(source, [load, store]).is_some() {
                    self.joined.push((input, seed.temper));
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
    target.record.decisions.iter().filter(|decision| decision.is_outermost())
}

fn way_of(decision: &Decision) -> Option<Way> {
    Some((decision.site, turn::way_taken(decision)?))
}

/// How many decisions a run made until it first took a way. `None` if it never did.
fn after(run: &Run, way: Option<Way>) -> Option<usize> {
    let Some(way) = way else { return Some(0) };
    run.record.decisions.iter().position(|decision| way_of(decision) == Some(way)).map(|index| index + 1)
}

/// The call of the outermost function that has not returned.
fn unfinished_call(run: &Run) -> Option<Way> {
    let last = run.record.decisions.iter().rfind(|decision| decision.is_outermost())?;
    way_of(last).filter(|_| matches!(last.subject, Decided::Call { has_returned: false }))
}

fn is_conclusive(target: &Run) -> bool {
    target.came_to_an_end() || matches!(target.end, Err(Stop::Undefined(_)))
}
