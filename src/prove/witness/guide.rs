//! Chooses the branch to turn in a run that is stuck: by the distances in the code, and by how earlier runs have fared.

use rustc_hash::{FxHashMap, FxHashSet};

use super::exits::{Destination, Exits};
use super::turn::{Way, has_say, is_branch, way_of, way_taken, ways};
use crate::prove::interpreter::{Decided, Decision, Fault, Program, Run, SiteId, Stop};

/// Of a branch in a loop, only so many turns are considered.
const FIRST_TURNS: u8 = 3;

/// Ways out whose lengths differ by less than this are about as good as each other.
const SLACK: f32 = 20.0;

#[derive(Default)]
pub struct Guide {
    pub exits: Exits,
    fortunes: FxHashMap<Way, Fortune>,
    /// How many runs got stuck at each site.
    jams: FxHashMap<SiteId, u32>,
}

#[derive(Clone, Copy, Default)]
struct Fortune {
    /// How many runs that took a way got back to the outermost function, and went on there.
    passes: u32,
    /// How often a run was turned that way.
    detours: u32,
}

/// Another way for one decision of a run.
pub struct Detour {
    pub index: usize,
    pub way: Way,
    pub cost: f32,
}

impl Guide {
    /// Takes note of how a source has fared, and of any call that it could never have got back from.
    pub fn learn(&mut self, program: &mut Program, run: &Run) {
        let decisions = &run.record.decisions;
        let is_stuck = jam(run).map(|site| *self.jams.entry(site).or_default() += 1).is_some();
        let goes_on = |it: &Decision| it.is_outermost() && !matches!(it.subject, Decided::Call { has_returned: true });
        let passed = if is_stuck { decisions.iter().rposition(goes_on).unwrap_or(0) } else { decisions.len() };
        let branches = decisions[..passed].iter().filter(|it| is_branch(it) && !it.is_outermost());
        for way in branches.filter_map(way_of).collect::<FxHashSet<_>>() {
            self.fortunes.entry(way).or_default().passes += 1;
        }
        let unfinished: Vec<_> = run.unfinished_calls().collect();
        if let Some((_, call)) = unfinished.iter().rfind(|(_, call)| !self.exits.may_return(program, call.site)) {
            program.dead_ends.insert(call.site);
        }
    }

    pub fn note_detour(&mut self, way: Way) {
        self.fortunes.entry(way).or_default().detours += 1;
    }

    /// How many runs got stuck at a site.
    pub fn jams_at(&self, site: Option<SiteId>) -> u32 {
        site.and_then(|site| self.jams.get(&site)).copied().unwrap_or(0)
    }

    /// How far it is to a destination, once a decision has gone one way.
    pub fn distance(&mut self, program: &Program, decision: &Decision, way: u32, to: Destination) -> Option<u32> {
        let block = match &decision.subject {
            Decided::Branch { cases, default, .. } => cases.get(way as usize).map_or(*default, |case| case.1),
            _ => program.site(decision.site).block,
        };
        self.exits.distance(program, decision.site, block, to)
    }

    /// How far from a destination the outermost function was after each of its decisions.
    pub fn progress(&mut self, program: &Program, run: &Run, to: Destination) -> Vec<Option<u32>> {
        let own = run.record.decisions.iter().filter(|decision| decision.is_outermost());
        own.map(|decision| self.distance(program, decision, way_taken(decision)?, to)).collect()
    }

    /// Those from the decision `first` on that lead to a destination.
    pub fn detours(&mut self, program: &Program, run: &Run, first: usize, to: Destination) -> Vec<Detour> {
        let beyond = self.exits.beyond_frames(program, run, to);
        let (mut detours, mut turns) = (Vec::new(), FxHashMap::<(SiteId, u32), u8>::default());
        for (index, decision) in run.record.decisions.iter().enumerate().skip(first) {
            let to = if decision.is_outermost() { to } else { Destination::Return };
            if !is_branch(decision) || !has_say(decision) {
                continue;
            }
            let turn = turns.entry((decision.site, decision.frame)).or_default();
            *turn = turn.saturating_add(1);
            for way in ways(decision).filter(|&way| *turn <= FIRST_TURNS && Some(way) != way_taken(decision)) {
                let distance = self.distance(program, decision, way, to).zip(beyond[decision.frame as usize]);
                let way = (decision.site, way);
                detours.extend(distance.map(|(own, beyond)| Detour { index, way, cost: own as f32 + beyond as f32 }));
            }
        }
        let shortest = detours.iter().map(|detour| detour.cost).fold(f32::MAX, f32::min);
        for Detour { way, cost, .. } in &mut detours {
            let Fortune { passes, detours } = self.fortunes.get(way).copied().unwrap_or_default();
            // A way that is tried again and again, and seldom gets a run on, is no short cut.
            let wear = 1.0 + detours as f32 / (2.0 + passes as f32);
            *cost = (*cost - shortest + SLACK) * wear;
        }
        detours
    }
}

/// Where a run got stuck, if it did.
pub fn jam(run: &Run) -> Option<SiteId> {
    match run.end {
        _ if run.came_to_an_end() && !run.record.fails_in_callee => None,
        Err(Stop::Undefined(Fault { cause, .. }) | Stop::Doubt(cause)) if !run.record.fails_in_callee => {
            Some(cause.site)
        }
        _ => run.record.decisions.last().map(|decision| decision.site),
    }
}
