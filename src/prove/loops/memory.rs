//! What a loop does to memory.

use std::collections::BTreeSet;

use crate::prove::analysis::LoopId;
use crate::prove::code::{Action, Operand};
use crate::prove::encode::{Function, World};
use crate::prove::memory::{Clobber, Content, Footprint, History, Labels, Memory, Region, SHARED};
use crate::prove::terms::{FALSE, Time};
use crate::syntax::MemoryEffects;

/// As far as its instructions tell.
#[derive(Default)]
pub struct Effects {
    pub written: BTreeSet<Region>,
    /// The slots whose lifetimes it starts or ends.
    marked: Vec<(Region, Footprint)>,
    pub frees: bool,
    pub events: usize,
    pub stores: usize,
    pub loads: usize,
    /// The blocks that it can be left from.
    pub exits: usize,
}

pub fn actions(function: &Function, cycle: LoopId) -> impl Iterator<Item = &Action> {
    function.graph.loops[cycle]
        .blocks
        .iter()
        .flat_map(|&block| &function.code.blocks[block].instructions)
        .map(|instruction| &instruction.action)
}

impl Effects {
    pub fn of(world: &World, function: &Function, cycle: LoopId) -> Effects {
        let (mut effects, region_of) =
            (Effects::default(), |pointer: &Operand| world.storage.region_of(function, pointer));
        for action in actions(function, cycle) {
            for (access, is_write) in action.accesses() {
                effects.written.extend(is_write.then(|| region_of(&access.pointer)));
                *(if is_write { &mut effects.stores } else { &mut effects.loads }) += 1;
            }
            match action {
                &Action::Lifetime { slot, .. } => {
                    let (region, provenance) =
                        (region_of(&Operand::Slot(slot)), Some(world.slot(function.role, slot).provenance));
                    effects.written.insert(region);
                    effects.marked.push((region, Footprint { provenance, ..Footprint::default() }));
                }
                Action::Call(call) if !call.is_pure() => {
                    let written = call.passed().filter(|(lane, parameter)| {
                        call.writes_through(parameter)
                            && !matches!(function.code.type_of(lane), crate::prove::code::ScalarType::Bits(_))
                    });
                    effects.written.extend(written.map(|(lane, _)| region_of(lane)));
                    effects.written.extend(
                        (call.known.memory.writes & !MemoryEffects::ARGUMENTS != 0 || call.may_synchronize())
                            .then_some(SHARED),
                    );
                    effects.frees |= call.may_free();
                    effects.events += 1;
                }
                _ => {}
            }
        }
        let blocks = &function.graph.loops[cycle].blocks;
        effects.exits = blocks.iter().filter(|&&block| function.graph.exits_at(&function.code, cycle, block)).count();
        world.terms.spend(blocks.len());
        effects
    }

    /// Anything may be written to a region.
    pub fn coarsely(&self, region: Region, time: Time) -> Clobber {
        let marked: Vec<Footprint> =
            self.marked.iter().filter(|(its, _)| *its == region).map(|(_, slot)| slot.clone()).collect();
        Clobber {
            time,
            marks_lifetimes: !marked.is_empty(),
            through: [vec![Footprint::default()], marked].concat(),
            hidden: true,
            ..Clobber::default()
        }
    }
}

/// What any turn may write, given the memory before and after one that started at some time.
pub fn summary(
    world: &World,
    before: Memory,
    after: Memory,
    since: Time,
    skips: impl Fn(&Footprint) -> bool,
) -> Clobber {
    let (terms, mut all) = (world.terms, Clobber::default());
    let mut through = Vec::new();
    for history in world.memories.between(before, after) {
        match &*history {
            History::Write(_, write) => {
                let footprint = write.to.footprint();
                all.writes_undef |= world.memories.writes_undef(&write.content);
                let marks_lifetime = matches!(write.content, Content::Lifetime { .. });
                all.marks_lifetimes |= marks_lifetime;
                through.extend((marks_lifetime || !skips(&footprint)).then_some(footprint));
            }
            History::Event(_, clobber) => {
                through.extend(clobber.through.iter().cloned().chain(clobber.makes.map(|_| Footprint::default())));
                if let Some(labels) = clobber.elsewhere.as_ref().map(|labels| labels.before(terms, since)) {
                    all.elsewhere = Some(if all.elsewhere.as_ref().is_none_or(|earlier| *earlier == labels) {
                        labels
                    } else {
                        Labels::default()
                    });
                }
                all.errno |= clobber.errno;
                all.hidden |= clobber.hidden;
                all.writes_undef |= clobber.writes_undef
                    || clobber.makes.is_some_and(|(_, byte)| byte.is_some_and(|byte| byte.undef != FALSE));
                all.marks_lifetimes |= clobber.marks_lifetimes;
            }
            History::Start(_) | History::Choose(..) => {}
        }
    }
    for footprint in through.into_iter().map(|footprint| footprint.in_any_turn(terms, since)) {
        terms.spend(all.through.len());
        if !all.through.contains(&footprint) {
            all.through.push(footprint);
        }
    }
    all
}

/// Whether all that one clobber allows, `undef` aside, another does too.
pub fn covers(guessed: &Clobber, seen: &Clobber) -> bool {
    let is_covered = |footprint: &Footprint| guessed.through.iter().any(|own| own.covers(footprint));
    let elsewhere = seen
        .elsewhere
        .as_ref()
        .is_none_or(|seen| guessed.elsewhere.as_ref().is_some_and(|own| own == seen || *own == Labels::default()));
    (is_covered(&Footprint::default())
        || (elsewhere && guessed.errno >= seen.errno && seen.through.iter().all(is_covered)))
        && guessed.hidden >= seen.hidden
        && guessed.marks_lifetimes >= seen.marks_lifetimes
}
