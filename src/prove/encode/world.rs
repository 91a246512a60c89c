//! What the two functions share while they run.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::merging::Merging;
use super::storage::{Function, Role, Storage};
use crate::prove::code::{Flags, Promises, ScalarType, SlotId};
use crate::prove::meaning::objects::{Kind, Object, Objects};
use crate::prove::meaning::undef::Undefs;
use crate::prove::meaning::{PROVENANCE_BITS, Value};
use crate::prove::memory::{Location, Memories};
use crate::prove::obligations::{Attempt, Obligations};
use crate::prove::terms::{FALSE, TRUE, Term, Terms, Time};

/// What is to be proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    Refines,
    /// The two do the same on every input on which neither has undefined behaviour.
    AgreesWhereDefined,
}

pub struct World<'t> {
    pub terms: &'t Terms,
    pub obligations: &'t Obligations<'t>,
    pub objects: &'t Objects<'t>,
    pub undefs: &'t Undefs<'t>,
    pub memories: &'t Memories<'t>,
    pub storage: &'t Storage,
    pub source: &'t Function,
    pub target: &'t Function,
    pub standard: Standard,
    /// Whether alias analysis may ask the solver.
    pub asks_about_aliases: bool,
    /// The fast-math flags that the target has anywhere. The source need not use the licence of any other.
    pub loose_flags: Flags,
    /// The classes of the callees whose pure calls the target has fewer of.
    pub merged_callees: &'t FxHashMap<u64, Merging>,
    /// Whether the source uses an `nsz` that the target has nowhere, to give either zero.
    pub frees_zeros: bool,
    /// The number of the last event.
    pub time: Cell<Time>,
    /// For the unknowns that must be like no other.
    pub serial: Cell<u32>,
}

impl World<'_> {
    pub fn function(&self, role: Role) -> &Function {
        if role == Role::Source { self.source } else { self.target }
    }

    pub fn next_event(&self) -> Time {
        self.time.update(|time| time + 1);
        self.time.get()
    }

    pub fn next_serial(&self) -> u32 {
        self.serial.update(|serial| serial + 1);
        self.serial.get()
    }

    /// One lane of an argument, as the caller passes it. The source's promises hold of both runs, since where it breaks
    /// one the target may do anything.
    pub fn argument(&self, index: usize, lane: usize, ty: ScalarType) -> Value {
        let (attributes, value) =
            (&self.source.code.attributes, Value::unknown(self.terms, 0, "argument", (index, lane), &[], ty));
        let parameter = &attributes.parameters[index];
        if value.is_pointer() {
            let has = |promises| parameter.promises.contains(promises);
            let is_copy = parameter.by_value.is_some();
            let frees_nothing =
                attributes.promises.contains(Promises::NOFREE | Promises::NOSYNC) || attributes.memory.writes == 0;
            let kind = if is_copy || has(Promises::NOALIAS) { Kind::Restricted } else { Kind::Foreign };
            let is_dead_at_return = is_copy || has(Promises::DEAD_ON_RETURN);
            let can_be_freed = !(frees_nothing
                || is_copy
                || has(Promises::NOALIAS | Promises::READONLY)
                || has(Promises::NOALIAS | Promises::NOFREE));
            self.objects.add(value.provenance, Object { can_be_freed, is_dead_at_return, ..Object::new(kind) });
        }
        match ty {
            _ if parameter.demands_noundef() => value.as_defined(),
            ScalarType::Handle => value,
            _ => self.undefs.perhaps(value, Some(index)),
        }
    }

    pub fn slot(&self, role: Role, slot: SlotId) -> Value {
        let (owner, in_target) = (self.storage.owner(role, slot), self.storage.in_target(role, slot));
        let own = self.function(role).code.slots[slot];
        let alignment = in_target.map_or(own.alignment, |slot| self.target.code.slots[slot].alignment);
        let pointer = self.objects.place(self.terms.unknown("slot", owner, &[], PROVENANCE_BITS), alignment);
        let kind = Kind::Slot { is_paired: owner.0 == Role::Source && in_target.is_some() };
        self.objects
            .add(pointer.provenance, Object { start: Some(pointer.bits), size: Some(own.size), ..Object::new(kind) });
        pointer
    }

    /// Whether the facts show that two places do not overlap.
    pub fn are_apart(&self, attempt: Attempt, one: &Location, other: &Location) -> bool {
        let overlap = one.overlap(self.terms, other).filter(|_| self.asks_about_aliases);
        overlap.is_some_and(|overlap| {
            overlap != TRUE
                && (overlap == FALSE || self.are_related(attempt.case, one, other))
                && self.obligations.holds(attempt, self.terms.not(overlap))
        })
    }

    /// Whether two places have an unknown in common, or a path compares them. Others are not worth asking about.
    fn are_related(&self, path: Term, one: &Location, other: &Location) -> bool {
        let unknowns = |term| self.obligations.unknowns_in(term);
        let share = |one: &[Term], other: &[Term]| one.iter().any(|each| other.binary_search(each).is_ok());
        let (ones, others) = (unknowns(one.address), unknowns(other.address));
        share(&ones, &others)
            || self.terms.subjects(path).into_iter().map(unknowns).any(|its| share(&ones, &its) && share(&others, &its))
    }

    /// Whether the object with some provenance has not been freed by the last event that may free.
    pub fn is_allocated(&self, epoch: Term, provenance: Term) -> Term {
        let terms = self.terms;
        terms.map_alternatives(provenance, |object| match self.objects.get(object) {
            Some(known) if matches!(known.kind, Kind::Slot { .. } | Kind::Global { .. }) => TRUE,
            // An argument may dangle from the start.
            Some(known) if !known.can_be_freed => terms.unknown("allocated on entry", (), &[object], 1),
            _ if terms.value(object) == Some(0) => FALSE,
            _ => terms.map_alternatives(epoch, |epoch| {
                terms.unknown_at(terms.value(epoch).unwrap_or(0) as Time, "allocated", (), &[object], 1)
            }),
        })
    }
}
