//! Loads and stores, and what makes any access to memory defined.

use std::rc::Rc;

use super::constraints::ON_RESULTS;
use super::state::Variable;
use super::values::HINTS;
use super::{Outcome, Role, Run, Task};
use crate::ir::LocalId;
use crate::prove::code::alignment;
use crate::prove::code::attributes::{self, Effects};
use crate::prove::code::lanes::{self, Lane};
use crate::prove::code::tbaa::Tag;
use crate::prove::failure::{Mismatch, Problem};
use crate::prove::meaning::Scalar;
use crate::prove::meaning::pointer::{self, Kind};
use crate::prove::memory::{Content, History, Location, Write};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Operator, TRUE, Term};
use crate::syntax::{Instruction, Type};

#[derive(Clone)]
pub struct Access {
    pub pointer: Scalar,
    pub size: Term,
    pub alignment: u64,
    pub is_write: bool,
    pub claims: Claims,
    /// What a load gave.
    pub loaded: Option<Scalar>,
}

/// What the metadata on an access promises about other accesses. The target's must follow from the source's.
#[derive(Clone, Default)]
pub struct Claims {
    tag: Option<Rc<Tag>>,
    /// Alias scopes and all else, as spelled.
    pub others: Vec<String>,
}

impl Claims {
    fn is_empty(&self) -> bool {
        self.tag.is_none() && self.others.is_empty()
    }

    fn imply(&self, weaker: &Claims) -> bool {
        let has_tag = weaker.tag.as_ref().is_none_or(|weaker| self.tag.as_ref().is_some_and(|own| own.implies(weaker)));
        has_tag && weaker.others.iter().all(|claim| self.others.contains(claim))
    }
}

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn claims(&self, local: LocalId, instruction: &Instruction<'m>) -> Claims {
        let (code, is_call) = (self.code, instruction.call().is_some());
        let tag = code
            .attached(local, instruction, "!tbaa")
            .filter(|_| !is_call)
            .and_then(|(node, line)| Tag::of(&code.subject, &node, line));
        let is_other =
            |kind: &str| !(HINTS.contains(&kind) || ON_RESULTS.contains(&kind) || (kind == "!tbaa" && tag.is_some()));
        let others = instruction.attachments.iter().filter(|attachment| is_other(attachment.kind.text));
        Claims {
            others: others.map(|attachment| code.attachment_spelling(code.line(local), attachment)).collect(),
            tag: tag.map(Rc::new),
        }
    }

    /// An access to the lane at `offset` of a load or a store.
    fn lane_access(&self, base: Scalar, offset: u64, size: u64, instruction: &Instruction, claims: &Claims) -> Access {
        Access {
            pointer: Scalar { bits: self.terms.add_constant(base.bits, offset.into()), ..base },
            size: self.terms.constant_like(size.into(), base.bits),
            alignment: if offset == 0 { alignment(instruction) } else { 1 },
            is_write: instruction.keyword.text == "store",
            claims: claims.clone(),
            loaded: None,
        }
    }

    /// The pointer of a plain load or store, and the lanes of its type. Any other is not modelled.
    fn plain_access(
        &mut self,
        instruction: &Instruction<'m>,
        ty: &Type<'m>,
    ) -> Outcome<Option<(Scalar, Vec<(u64, Lane)>)>> {
        let pointer = self.scalar(instruction.operands.last().ok_or(Problem::Invalid)?)?;
        let places = lanes::in_memory(self.code.subject.layout, ty).filter(|places| !places.is_empty());
        Ok(places.filter(|_| instruction.flags.is_empty() && pointer.is_pointer()).map(|places| (pointer, places)))
    }

    pub(super) fn load(
        &mut self,
        local: LocalId,
        instruction: &Instruction<'m>,
        ty: &Type<'m>,
    ) -> Outcome<Option<Vec<Scalar>>> {
        let Some((base, places)) = self.plain_access(instruction, ty)? else { return Ok(None) };
        let (claims, mut value) = (self.claims(local, instruction), Vec::new());
        let padding = self.padding(ty, &places);
        for (offset, lane) in places.into_iter().chain(padding.iter().copied()) {
            let access = self.lane_access(base, offset, lane.size(), instruction, &claims);
            value.push(match self.cell(&access, lane)? {
                Some((slot, cell)) => {
                    let held = self.state.get(self.terms, cell).ok_or(Problem::Invalid)?;
                    held.poison_if(self.terms, self.terms.not(self.is_live(slot)))
                }
                None => self.read(access, lane)?,
            });
        }
        value.truncate(value.len() - padding.len());
        self.constrain_by_metadata(&mut value, ty, local, instruction)?;
        Ok(Some(value))
    }

    pub(super) fn store(&mut self, local: LocalId, instruction: &Instruction<'m>) -> Outcome<Option<Vec<Scalar>>> {
        let ty = &instruction.operands[0].ty;
        let Some((base, places)) = self.plain_access(instruction, ty)? else { return Ok(None) };
        let (claims, value) = (self.claims(local, instruction), self.operand(&instruction.operands[0])?);
        let padding = self
            .padding(ty, &places)
            .into_iter()
            .map(|(offset, lane)| ((offset, lane), Scalar::undef(self.terms, lane)));
        for ((offset, lane), scalar) in places.into_iter().zip(value).chain(padding.collect::<Vec<_>>()) {
            let access = self.lane_access(base, offset, lane.size(), instruction, &claims);
            if let Some((slot, cell)) = self.cell(&access, lane)? {
                self.require(self.is_live(slot), "its alloca may be dead")?;
                self.state.variables.insert(cell, scalar);
            } else {
                self.capture(scalar);
                let to = self.access(access)?;
                self.write(to, Content::Value(scalar));
            }
        }
        Ok(Some(Vec::new()))
    }

    /// The bytes of an aggregate that no lane covers. A store makes them `undef`.
    fn padding(&self, ty: &Type<'m>, places: &[(u64, Lane)]) -> Vec<(u64, Lane)> {
        let starts = places.iter().map(|&(offset, _)| offset).chain(self.code.subject.layout.store_size(ty));
        let ends = std::iter::once(0).chain(places.iter().map(|&(offset, lane)| offset + lane.size()));
        ends.zip(starts)
            .flat_map(|(end, start)| end..start)
            .map(|offset| (offset, Lane { width: 8, is_pointer: false }))
            .collect()
    }

    pub(super) fn write(&mut self, to: Location, content: Content) {
        self.state.memory = self.world.memories.make(History::Write(self.state.memory, Write { to, content }));
    }

    /// The slot and the variable that an access goes to, if that is a whole piece of a private slot.
    fn cell(&mut self, access: &Access, lane: Lane) -> Outcome<Option<(LocalId, Variable)>> {
        let (terms, pointer) = (self.terms, access.pointer);
        let Some(slot) = self.private_slot(pointer.provenance) else { return Ok(None) };
        let fits = |offset: &u64| offset.checked_add(lane.size()).is_some_and(|end| end <= self.code.slots[&slot].size);
        let Some(offset) =
            terms.value(self.world.objects.offset(pointer)).and_then(|offset| offset.try_into().ok()).filter(fits)
        else {
            return Ok(None);
        };
        let pieces = self.cells.entry(slot).or_default();
        if !pieces.contains(&(offset, lane)) {
            if pieces.iter().any(|&(start, other)| start < offset + lane.size() && offset < start + other.size()) {
                return Ok(None);
            }
            pieces.push((offset, lane));
        }

        if self.role == Role::Target && !self.tags_of_cell_agree(slot, offset, &access.claims) {
            return Ok(None);
        }
        self.require(pointer.is_defined(terms), "its pointer may be poison")?;
        self.require(pointer::is_aligned(terms, pointer.bits, access.alignment), "its pointer may not be so aligned")?;
        Ok(Some((slot, Variable::Cell(slot, offset, lane))))
    }

    /// Whether an access to a private slot can break no promise of its metadata. That takes another access to clash with.
    fn tags_of_cell_agree(&mut self, slot: LocalId, offset: u64, claims: &Claims) -> bool {
        let earlier = self.cell_tags.entry((slot, offset)).or_default();
        let agrees = claims.tag.as_ref().is_none_or(|tag| earlier.iter().all(|other| tag.may_alias(other)));
        earlier.extend(claims.tag.clone().filter(|tag| !earlier.contains(tag)));
        agrees && claims.others.is_empty()
    }

    pub(super) fn private_slot(&self, provenance: Term) -> Option<LocalId> {
        let slot = *self.slots.get(&provenance)?;
        (!self.guesses.in_memory.contains(&self.guesses.owner(self.role, slot))).then_some(slot)
    }

    fn is_live(&self, slot: LocalId) -> Term {
        if !self.code.slots[&slot].starts_dead {
            return TRUE;
        }
        self.state.get(self.terms, Variable::IsLive(slot)).map_or(FALSE, |is_live| is_live.bits)
    }

    fn read(&mut self, access: Access, lane: Lane) -> Outcome<Scalar> {
        let location = self.check_access(&access)?;
        let mut value = self.world.memories.read(&self.world.objects, self.state.memory, &location, lane);
        value = self.initial_value(&location, value).unwrap_or(value);
        if self.task == Task::Check && self.is_new(value.bits) && self.terms.value(value.bits).is_none() {
            value = self.as_the_source_loads(&location, lane).unwrap_or(value);
        }
        self.note(|trace| &mut trace.accesses, &[location.address], Access { loaded: Some(value), ..access });
        Ok(value)
    }

    /// What the source loads from the same place of the same memory.
    fn as_the_source_loads(&mut self, location: &Location, lane: Lane) -> Option<Scalar> {
        let (terms, pointer, memory) = (self.terms, location.pointer(), self.state.memory);
        let is_like = |other: &Access| {
            other.loaded.is_some_and(|value| value.lane(terms) == lane)
                && self.may_be_one_address(other.pointer, pointer)
        };
        let candidates = self.due(&self.world.trace.accesses, is_like);
        if candidates.is_empty() {
            return None;
        }
        let matched = self.cover(candidates, Depth::Quick, |run, attempt, step| {
            run.same_memory(attempt, step.memory, memory)?;
            run.refine(attempt, step.what.pointer, pointer)
        });
        let matched = matched.ok().filter(|matched| !matched.steps.is_empty())?;
        self.state.memory =
            matched.junction.memory(&mut self.world.memories, matched.steps.iter().map(|step| step.memory).collect());
        matched.junction.scalar(terms, matched.steps.iter().filter_map(|step| step.what.loaded).collect())
    }

    /// A quick look at whether it is worth asking if two pointers are equal.
    pub(super) fn may_be_one_address(&self, one: Scalar, other: Scalar) -> bool {
        let terms = self.terms;
        if one.bits == other.bits || one.lane(terms) != other.lane(terms) {
            return one.bits == other.bits;
        }
        let objects = terms.alternatives(other.provenance);
        let is_derived =
            |provenance| terms.operator(provenance) == Operator::Choose || !terms.node(provenance).operands.is_empty();
        let may_share_object = terms.alternatives(one.provenance).iter().any(|object| objects.contains(object))
            || (is_derived(one.provenance) && is_derived(other.provenance) && self.is_new(other.provenance));
        may_share_object && terms.value(terms.subtract(one.bits, other.bits)).is_none()
    }

    /// An access other than a load.
    pub(super) fn access(&mut self, access: Access) -> Outcome<Location> {
        let location = self.check_access(&access)?;
        self.note(|trace| &mut trace.accesses, &[location.address], access);
        Ok(location)
    }

    /// Requires all that makes an access defined, and gives its location. An access to no bytes always is.
    fn check_access(&mut self, access: &Access) -> Outcome<Location> {
        let terms = self.terms;
        self.keep_in_memory(access.pointer.provenance);
        let counterpart = if self.task == Task::Check { self.counterpart(access)? } else { None };
        let (pointer, size, alignment) = counterpart.unwrap_or((access.pointer, access.size, 1));
        let mut conditions = Vec::new();
        if counterpart.is_none() {
            self.note_that_objects_avoid_null(
                pointer,
                Scalar { bits: terms.add(pointer.bits, access.size), ..pointer },
            );
            conditions.push((pointer.is_defined(terms), "its pointer may be poison"));
            conditions.push((self.world.objects.has_room(pointer, access.size), "it may be out of bounds"));
        }
        if alignment < access.alignment {
            conditions.push((
                pointer::is_aligned(terms, pointer.bits, access.alignment),
                "its pointer may not be so aligned",
            ));
        }
        let is_allocated = self.world.memories.is_allocated(&self.world.objects, self.state.memory, pointer.provenance);
        conditions.push((is_allocated, "its object may have been freed"));
        if access.is_write {
            let is_live = terms.map_alternatives(pointer.provenance, |each| {
                self.slots.get(&each).map_or(TRUE, |&slot| self.is_live(slot))
            });
            conditions.push((is_live, "its alloca may be dead"));
        } else if counterpart.is_none() {
            conditions.push((self.may_read(pointer.provenance), "the function's attributes may forbid it"));
        }
        for (condition, cause) in conditions {
            self.require(terms.or(terms.is_zero(size), condition), cause)?;
        }
        Ok(Location::new(pointer, size, access.claims.tag.clone()))
    }

    /// The pointer, the size and the alignment with which the source makes the same access, if it does. It must, unless the access
    /// promises nothing and is a read or goes to a slot: another thread may be reading what is written.
    fn counterpart(&mut self, access: &Access) -> Outcome<Option<(Scalar, Term, u64)>> {
        let (terms, pointer) = (self.terms, access.pointer);
        let may_be_as_large = |size: Term| {
            terms
                .value(size)
                .zip(terms.value(access.size))
                .is_none_or(|(size, own)| size == own || (size > own && access.claims.is_empty()))
        };
        let is_like = |other: &Access| {
            (other.is_write || !access.is_write) && may_be_as_large(other.size) && other.claims.imply(&access.claims)
        };
        let accesses = &self.world.trace.accesses;
        // What a scope promises depends on where it is declared, so with such a claim the time counts too.
        let mut candidates = if access.claims.others.is_empty() {
            self.at_any_time(accesses, pointer.bits, is_like)
        } else {
            Vec::new()
        };
        let is_covered = candidates.iter().any(|(paths, step)| {
            step.what.pointer == pointer && step.what.size == access.size && terms.entails(self.state.path, *paths)
        });
        if !is_covered {
            candidates
                .extend(self.due(accesses, |other| is_like(other) && self.may_be_one_address(other.pointer, pointer)));
        }
        candidates.sort_by_key(|(paths, _)| !terms.entails(self.state.path, *paths));
        let is_needed = !access.claims.is_empty()
            || (access.is_write && !self.world.objects.all(pointer.provenance, |object| object.is_slot()));
        if candidates.is_empty() && !is_needed {
            return Ok(None);
        }
        let matched =
            self.cover(candidates, if is_needed { Depth::Full } else { Depth::Quick }, |run, attempt, step| {
                let are_constants = terms.value(step.what.size).and(terms.value(access.size)).is_some();
                if !are_constants && !run.world.obligations.are_equal(attempt, step.what.size, access.size) {
                    return Err(Mismatch::Operand);
                }
                run.refine(attempt, step.what.pointer, pointer)
            });
        match matched {
            Ok(matched) => {
                let own_spelling = matched.steps.iter().all(|step| step.what.pointer.bits == pointer.bits)
                    || (matched.steps.len() > 1 && !self.is_new(pointer.bits));
                let theirs =
                    matched.junction.scalar(terms, matched.steps.iter().map(|step| step.what.pointer).collect());
                let alignment = matched.steps.iter().map(|step| step.what.alignment).min().unwrap_or(u64::MAX);
                let size = match &matched.steps[..] {
                    [only] if terms.value(access.size).is_none() => only.what.size,
                    _ => access.size,
                };
                Ok(Some((theirs.filter(|_| !own_spelling).unwrap_or(pointer), size, alignment)))
            }
            Err(mismatch) if is_needed => Err(Problem::Unmatched(mismatch)),
            Err(_) => Ok(None),
        }
    }

    /// Whether the target's attributes let it read an object. They do if the source reads it, having promised no less.
    fn may_read(&self, provenance: Term) -> Term {
        let (terms, header) = (self.terms, &self.setting.target.header);
        let reads = Effects::of(&header.attributes).reads;
        let is_unreadable =
            |name: &&str| header.parameters.iter().any(|parameter| attributes::has(&parameter.attributes, name));
        let reads_arguments =
            reads & Effects::ARGUMENTS != 0 && !["readnone", "writeonly", "initializes"].iter().any(is_unreadable);
        let reads_others = reads & Effects::OTHER != 0;
        terms.map_alternatives(provenance, |each| {
            let is_allowed = match self.world.objects.known.get(&each).map(|object| object.kind) {
                Some(Kind::Slot { .. } | Kind::Global { is_constant: true }) => true,
                Some(Kind::Global { .. }) => reads_others,
                Some(Kind::Argument { .. }) => reads_arguments,
                None => reads_arguments && reads_others,
            };
            if is_allowed { TRUE } else { terms.unknown("may read", (), &[each], 1) }
        })
    }
}
