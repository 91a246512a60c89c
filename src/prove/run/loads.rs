//! Loads and stores: to the variables that stand for a private slot, or else to memory.

use super::access::{Access, Claims};
use super::state::Variable;
use super::{Outcome, Role, Run, Task};
use crate::ir::LocalId;
use crate::prove::code::alignment;
use crate::prove::code::lanes::{self, Lane};
use crate::prove::failure::Problem;
use crate::prove::meaning::{Scalar, pointer};
use crate::prove::memory::{Content, History, Location, Write};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, TRUE, Term};
use crate::syntax::{Instruction, Type};

/// The pointer of a load or a store, and the lanes of its type with their offsets.
type Places = (Scalar, Vec<(u64, Lane)>);

impl<'m> Run<'_, '_, '_, 'm> {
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

    /// The pointer of a plain load or store, and the lanes of its type. Any other is not modelled, nor is one in
    /// another address space, where the same address may mean other bytes.
    fn plain_access(&mut self, instruction: &Instruction<'m>, ty: &Type<'m>) -> Outcome<Option<Places>> {
        let operand = instruction.operands.last().ok_or(Problem::Invalid)?;
        let pointer = self.scalar(operand)?;
        let places = lanes::in_memory(self.code.subject.layout, ty).filter(|places| !places.is_empty());
        Ok(places
            .filter(|_| instruction.flags.is_empty() && operand.ty == Type::Pointer(0) && pointer.is_pointer())
            .map(|places| (pointer, places)))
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

    pub(super) fn is_live(&self, slot: LocalId) -> Term {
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
}
