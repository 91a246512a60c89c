//! What makes an access to memory defined.

use std::rc::Rc;

use super::constraints::ON_RESULTS;
use super::values::HINTS;
use super::{Outcome, Run, Task};
use crate::ir::LocalId;
use crate::prove::code::attributes::{self, Effects};
use crate::prove::code::tbaa::Tag;
use crate::prove::failure::{Mismatch, Problem};
use crate::prove::meaning::Scalar;
use crate::prove::meaning::pointer::{self, Kind};
use crate::prove::memory::Location;
use crate::prove::obligations::Depth;
use crate::prove::terms::{Operator, TRUE, Term};
use crate::syntax::Instruction;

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
    pub tag: Option<Rc<Tag>>,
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
    pub(super) fn check_access(&mut self, access: &Access) -> Outcome<Location> {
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
        } else {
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
        let may_race = access.is_write && !self.world.objects.all(pointer.provenance, |object| object.is_slot());
        // The time counts too for a write, which may come after an unlock, and for what a declared scope promises.
        let mut candidates = if access.claims.others.is_empty() && !may_race {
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
        let is_needed = !access.claims.is_empty() || may_race;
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
