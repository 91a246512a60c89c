//! Each access of the target's answers to one of the source's, unless it claims nothing and can do no harm.

use std::rc::Rc;

use super::cover::{Candidate, Matched, cover, same_clock};
use super::memory::{Moment, may_be_one_address, same_memory};
use super::refine::Refiner;
use super::trace::{Made, Step, Trace};
use crate::prove::code::{Promises, ScalarType};
use crate::prove::encode::{Access, Role, Standard, State, World};
use crate::prove::failure::Mismatch;
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::Kind;
use crate::prove::memory::{Content, History, Labels, Location, Memory, SHARED};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Sign, TRUE, Term};

pub type Counterparts<'t> = Matched<Rc<Step<Made<'t>>>>;

pub struct Search<'a, 't> {
    pub refiner: &'a Refiner<'t>,
    pub trace: &'a Trace<'t>,
    pub state: &'a State,
}

/// Whether an access breaks what a `noalias` argument promises. The source's do not. One of the target's own that does
/// reads poison, as LLVM takes it to when it speculates a load.
pub fn breaks_noalias(world: &World, access: &Access) -> Term {
    let attributes = &world.source.code.attributes;
    let can_break = attributes.memory.writes != 0
        && attributes.parameters.iter().any(|parameter| parameter.promises.contains(Promises::NOALIAS))
        && !world.objects.all(access.pointer.provenance, |object| {
            matches!(object.kind, Kind::Slot { .. } | Kind::Global { is_constant: true })
        });
    if can_break {
        world.terms.unknown("breaks noalias", (), &[access.pointer.bits, access.pointer.provenance, access.size], 1)
    } else {
        FALSE
    }
}

/// Whether the proof would rely, for an access of the target's, on a `noalias` that only the source has.
pub fn may_break_lost_noalias(world: &World, access: &Access) -> bool {
    let mut parameters = world.source.code.attributes.parameters.iter().zip(&world.target.code.attributes.parameters);
    parameters.any(|(theirs, own)| (theirs.promises - own.promises).contains(Promises::NOALIAS))
        && !world.objects.all(access.pointer.provenance, |object| matches!(object.kind, Kind::Slot { .. }))
}

impl<'t> Search<'_, 't> {
    fn world(&self) -> &'t World<'t> {
        self.refiner.world
    }

    /// Whether the target may make an access only where the source does.
    pub fn is_needed(&self, access: &Access) -> bool {
        let claims = access.claims;
        // No write can conflict with the type that it claims of a constant.
        let is_typed = claims.tag.is_some()
            && !self
                .world()
                .objects
                .all(access.pointer.provenance, |object| object.kind == Kind::Global { is_constant: true });
        self.world().standard == Standard::Refines
            && (!access.is_free || is_typed || claims.is_tail || !claims.others.is_empty())
    }

    /// The counterparts of an access, or of each piece of it where the target merged several.
    pub fn counterparts(&self, access: &Access<'t>) -> Result<Vec<Counterparts<'t>>, Mismatch> {
        let at_same_base =
            |offset| self.trace.accesses.under(&(self.world().terms.split_constant(access.pointer.bits).0, offset));
        let (_, offset) = self.world().terms.split_constant(access.pointer.bits);
        let plain = self
            .among(access, at_same_base(Some(offset)), Depth::Logic)
            .or_else(|_| self.among(access, at_same_base(None), Depth::Logic));
        plain
            .map(|only| vec![only])
            .or_else(|_| self.of_pieces(access, at_same_base(None)).ok_or(Mismatch::Step))
            .or_else(|_: Mismatch| self.anywhere(access, at_same_base(None)).map(|only| vec![only]))
    }

    fn among(&self, access: &Access, steps: &[Rc<Step<Made<'t>>>], depth: Depth) -> Result<Counterparts<'t>, Mismatch> {
        // One on just these paths is the likeliest, and spares the rest.
        let first = steps.iter().filter(|step| (step.path, step.clock) == (self.state.path, self.state.clock));
        let candidates = first.chain(steps).filter_map(|step| self.as_candidate(access, step));
        cover(self.world(), self.state, candidates, depth, |attempt, step| self.matches(attempt, access, &step.what))
    }

    fn of_pieces(&self, access: &Access<'t>, steps: &[Rc<Step<Made<'t>>>]) -> Option<Vec<Counterparts<'t>>> {
        let (terms, whole) = (self.world().terms, access.location());
        let length = whole.length(terms)?;
        terms.spend(steps.len());
        let bounds = steps.iter().filter_map(|step| {
            let (start, its_length) = (
                terms.distance(whole.address, step.what.access.pointer.bits)?,
                terms.signed_value(step.what.access.size)?,
            );
            terms.overlaps(step.path, self.state.path).then_some([start, start + its_length])
        });
        let mut cuts: Vec<i128> = bounds.flatten().filter(|cut| (1..length).contains(cut)).chain([0, length]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let piece = |ends: &[i128]| {
            let piece = Access {
                pointer: access.pointer.plus(terms, ends[0]),
                size: terms.constant_like(ends[1] - ends[0], access.size),
                ..access.clone()
            };
            self.among(&piece, steps, Depth::Logic).ok()
        };
        (cuts.len() > 2).then(|| cuts.windows(2).map(piece).collect())?
    }

    /// Also among those whose addresses are spelled otherwise.
    fn anywhere(&self, access: &Access, at_same_base: &[Rc<Step<Made<'t>>>]) -> Result<Counterparts<'t>, Mismatch> {
        let (world, terms) = (self.world(), self.world().terms);
        let is_like = |made: &Made| {
            let theirs = made.access.pointer;
            made.access.region == access.region
                && terms.distance(theirs.bits, access.pointer.bits).is_none()
                && may_be_one_address(world, theirs, access.pointer)
        };
        let others = self.trace.accesses.due(world, self.state, is_like).into_iter().map(|(_, step)| step);
        let mut candidates: Vec<_> =
            at_same_base.iter().cloned().chain(others).filter_map(|step| self.as_candidate(access, &step)).collect();
        let is_needed = self.is_needed(access);
        if candidates.is_empty() && !is_needed {
            return Err(Mismatch::Step);
        }
        candidates.sort_by_cached_key(|(paths, step)| {
            (
                terms.samples(step.what.access.pointer.bits) != terms.samples(access.pointer.bits),
                !terms.entails(self.state.path, *paths),
            )
        });
        const MOST_TRIED_IN_VAIN: usize = 6;
        candidates.truncate(if is_needed { candidates.len() } else { MOST_TRIED_IN_VAIN });
        let depth = if is_needed { Depth::Full } else { Depth::Quick };
        cover(world, self.state, candidates, depth, |attempt, step| self.matches(attempt, access, &step.what))
    }

    /// A step with the paths on which it happens at a time that will do.
    fn as_candidate(&self, access: &Access, step: &Rc<Step<Made<'t>>>) -> Option<Candidate<Rc<Step<Made<'t>>>>> {
        let (world, terms, theirs) = (self.world(), self.world().terms, &step.what.access);
        terms.spend(1);
        let is_elsewhere = terms.distance(theirs.pointer.bits, access.pointer.bits).is_some()
            && theirs.location().holds(terms, &access.location()).is_none();
        let are_constants = terms.value(theirs.size).and(terms.value(access.size)).is_some();
        if theirs.region != access.region
            || (is_elsewhere && are_constants)
            || !terms.overlaps(step.path, self.state.path)
        {
            return None;
        }
        let (mut when, claims) = (world.obligations.has_passed(step.barrier), access.claims);
        if world.standard == Standard::Refines {
            let has_tag = claims
                .tag
                .as_ref()
                .is_none_or(|weaker| theirs.claims.tag.as_ref().is_some_and(|own| own.implies(weaker)));
            let has_others = claims.others.iter().all(|claim| theirs.claims.others.contains(claim))
                && (theirs.claims.is_tail || !claims.is_tail);
            let is_of_a_group = claims.others.iter().any(|claim| claim.starts_with("!invariant.group"));
            let must_write_first =
                world.target.code.attributes.parameters.iter().any(|parameter| !parameter.initializes.is_empty());
            let is_of_its_kind = theirs.is_write == access.is_write || (theirs.is_write && !must_write_first);
            if !(has_tag && has_others && is_of_its_kind)
                || (is_of_a_group && step.what.memory != self.state.memory[access.region])
            {
                return None;
            }
            // A write may come after an unlock, and memory may have another type after a call.
            let must_be_now = (access.is_write && access.region == SHARED)
                || claims.others.iter().any(|claim| !claim.starts_with("!invariant.load"));
            when = match () {
                _ if must_be_now => same_clock(terms, step.clock, self.state.clock),
                _ if claims.tag.is_some() => terms.and(when, self.is_recent(access, step)),
                _ => when,
            };
        }
        Some((terms.and(step.path, when), step.clone()))
    }

    /// Where no event since a step can have changed what its memory is used for.
    pub fn is_recent(&self, access: &Access, step: &Step<Made>) -> Term {
        let (world, terms) = (self.world(), self.world().terms);
        if step.clock == self.state.clock || (access.region != SHARED && world.source.code.calls().next().is_none()) {
            return TRUE;
        }
        let untouched = Location::new(access.pointer, access.size, Labels::default()).footprint();
        let last_event =
            |memory| world.memories.birth(world.memories.last_to_touch(memory, Some(std::slice::from_ref(&untouched))));
        if last_event(self.state.memory[access.region]) <= world.memories.birth(step.what.memory)
            && terms.value(step.clock).is_some()
        {
            return TRUE;
        }
        terms.map_alternatives(step.clock, |then| terms.at_most(Sign::Unsigned, self.state.clock, then))
    }

    fn matches(&self, attempt: Attempt, access: &Access, made: &Made) -> Result<(), Mismatch> {
        let (terms, theirs) = (self.world().terms, &made.access);
        let offset = theirs.location().holds(terms, &access.location());
        let is_as_large = || match terms.value(theirs.size).zip(terms.value(access.size)) {
            Some((size, own)) => size >= own,
            None => self.world().obligations.are_equal(attempt, theirs.size, access.size),
        };
        if offset.is_none() && !is_as_large() {
            return Err(Mismatch::Operand);
        }
        // An access to no bytes says nothing of its pointer.
        let unless_empty = attempt.within(terms, terms.not(terms.is_zero(access.size)));
        self.refiner.refine(unless_empty, theirs.pointer.plus(terms, offset.unwrap_or(0)), access.pointer)?;
        if self.keeps_slots_alive(attempt, access, made.memory) { Ok(()) } else { Err(Mismatch::Memory) }
    }

    /// A write through an unknown pointer must not go to a slot that only the target has let die.
    fn keeps_slots_alive(&self, attempt: Attempt, access: &Access, theirs: Memory) -> bool {
        let (world, own) = (self.world(), self.state.memory[SHARED]);
        let may_be_to_slot = access.is_write
            && access.region == SHARED
            && own != theirs
            && !world.objects.all(access.pointer.provenance, |_| true);
        !may_be_to_slot
            || world.storage.partners.keys().all(|&slot| {
                let slot = world.slot(Role::Target, slot).provenance;
                let is_as_alive =
                    world.terms.implies(world.memories.is_live(theirs, slot), world.memories.is_live(own, slot));
                world.objects.are_apart(slot, access.pointer.provenance)
                    || world.obligations.holds(attempt.at_most(Depth::Quick), is_as_alive)
            })
    }

    /// What the source loads from the same place of the same memory.
    pub fn as_the_source_loads(&self, access: &Access, ty: ScalarType) -> Option<Value> {
        let (world, terms, location) = (self.world(), self.world().terms, access.location());
        let (base, offset) = terms.split_constant(access.pointer.bits);
        let is_like = |made: &Made| {
            made.loaded.is_some_and(|(its_type, _)| its_type == ty) && made.access.region == access.region
        };
        let same_place = self
            .trace
            .accesses
            .under(&(base, Some(offset)))
            .iter()
            .filter(|step| is_like(&step.what) && terms.overlaps(step.path, self.state.path));
        let mut candidates: Vec<_> = same_place
            .map(|step| (terms.and(step.path, world.obligations.has_passed(step.barrier)), step.clone()))
            .collect();
        candidates.sort_by_key(|(_, step)| step.clock != self.state.clock);
        const MOST_TRIED: usize = 8;
        candidates.truncate(MOST_TRIED);
        candidates.extend(
            self.trace
                .accesses
                .due(world, self.state, |made| {
                    is_like(made)
                        && made.access.pointer.bits != access.pointer.bits
                        && may_be_one_address(world, made.access.pointer, access.pointer)
                })
                .into_iter()
                .take(MOST_TRIED),
        );
        if candidates.is_empty() {
            return None;
        }
        let matched = cover(world, self.state, candidates, Depth::Quick, |attempt, step| {
            self.refiner.refine(attempt, step.what.access.pointer, access.pointer)?;
            same_memory(
                self.refiner,
                attempt,
                [step.what.memory, self.state.memory[access.region]],
                Moment::Load(&location),
            )
        });
        let matched = matched.ok().filter(|matched| !matched.parts.is_empty())?;
        Some(matched.junction.value(terms, matched.steps().filter_map(|step| Some(step.what.loaded?.1))))
    }

    /// The source's memory after a write like the one that the target has just made.
    pub fn as_the_source_writes(&self, access: &Access, before: Memory) -> Option<Memory> {
        let (memories, own) = (self.world().memories, self.state.memory[access.region]);
        let theirs = self.trace.writes.get(&(before, access.location())).filter(|all| !all.contains(&own))?;
        let value = |memory| match &*memories.history(memory) {
            History::Write(_, write) if let Content::Value(value) = write.content => Some(value),
            _ => None,
        };
        let (own, attempt) = (value(own)?, self.state.attempt(Depth::Logic));
        // One that is less defined on the source may be overwritten there, and is better left for later.
        let is_alike = |theirs: Value| {
            self.world().undefs.is_constant(theirs) == FALSE
                && theirs.poison != TRUE
                && self.refiner.can_adopt(attempt, theirs, own).is_ok()
        };
        theirs.iter().copied().find(|&after| value(after).is_some_and(is_alike))
    }
}
