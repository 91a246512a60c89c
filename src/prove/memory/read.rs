//! What a load gives.

use super::{Content, History, Location, Memories, Memory, Write, is_constant};
use crate::prove::code::lanes::Lane;
use crate::prove::meaning::Scalar;
use crate::prove::meaning::pointer::{Kind, Objects};
use crate::prove::terms::{FALSE, Terms};

impl Memories<'_> {
    /// The scalar at a location. The load must not be undefined.
    ///
    /// A load from one of two addresses is one of two loads, as it is once GVN has moved it into the predecessors.
    pub fn read(&mut self, objects: &Objects, memory: Memory, location: &Location, lane: Lane) -> Scalar {
        let terms = self.terms;
        let Some(condition) = terms.first_choice(location.address) else {
            return self.look_back(objects, memory, location, lane);
        };
        let cases = [condition, terms.not(condition)].map(|case| (case, location.in_case(terms, case)));
        if cases.iter().any(|(_, location)| terms.first_choice(location.address).is_some()) {
            return self.look_back(objects, memory, location, lane);
        }
        let [then, otherwise] = cases.map(|(case, location)| {
            let value = self.look_back(objects, memory, &location, lane);
            Scalar { bits: terms.chosen(value.bits, case), provenance: terms.chosen(value.provenance, case), ..value }
        });
        Scalar::choose(terms, condition, then, otherwise)
    }

    fn look_back(&mut self, objects: &Objects, memory: Memory, location: &Location, lane: Lane) -> Scalar {
        let memory = if is_constant(objects, location.provenance) {
            Memories::AT_ENTRY
        } else {
            self.last_to_touch(objects, memory, location)
        };
        let question = (memory, location.clone(), lane);
        if let Some(&known) = self.reads.get(&question) {
            return known;
        }
        let terms = self.terms;
        let unknown = || Scalar::unknown(terms, "load", memory, &[location.address], lane);
        let value = match self.history(memory).clone() {
            History::Choose(condition, then, otherwise) => {
                let cases = [(condition, then), (terms.not(condition), otherwise)];
                let [then, otherwise] =
                    cases.map(|(case, memory)| self.read(objects, memory, &location.in_case(terms, case), lane));
                Scalar::choose(terms, condition, then, otherwise)
            }
            History::Write(before, write) => {
                self.written(objects, before, &write, location, lane).unwrap_or_else(|| {
                    let may_be_undef = self.may_leave_undef(objects, before, &write, location, lane);
                    Scalar {
                        undef: if may_be_undef {
                            terms.unknown("undef", memory, &[location.address], 1)
                        } else {
                            FALSE
                        },
                        ..unknown()
                    }
                })
            }
            History::Entry => {
                let is = |kind| {
                    terms.map_alternatives(location.provenance, |each| {
                        terms.boolean(objects.all(each, |object| object.kind == kind))
                    })
                };
                let fresh =
                    Scalar::choose(terms, is(Kind::Slot { starts_dead: false }), Scalar::undef(terms, lane), unknown());
                Scalar::choose(terms, is(Kind::Slot { starts_dead: true }), Scalar::poison(terms, lane), fresh)
            }
            History::Event(..) => unknown(),
        };
        self.reads.insert(question, value);
        value
    }

    /// Goes back past the writes and events that leave a location alone.
    fn last_to_touch(&self, objects: &Objects, mut memory: Memory, location: &Location) -> Memory {
        while self.terms.take_step() {
            memory = match self.history(memory) {
                History::Write(before, write) if !write.to.may_alias(self.terms, objects, location) => *before,
                History::Event(before, _, clobber) if !clobber.may_write(self.terms, objects, location) => *before,
                _ => break,
            };
        }
        memory
    }

    /// What a write put at a location, if it is known to cover it.
    fn written(
        &mut self,
        objects: &Objects,
        before: Memory,
        write: &Write,
        location: &Location,
        lane: Lane,
    ) -> Option<Scalar> {
        let (terms, offset) = (self.terms, write.to.holds(self.terms, location)?);
        // An integer and a pointer, or the bits beyond an odd width, do not turn into each other.
        let is_plain_bytes = |lane: Lane| !lane.is_pointer && lane.width.is_multiple_of(8);
        match &write.content {
            Content::Value(value) if value.lane(terms) == lane => Some(*value),
            Content::Value(value) if is_plain_bytes(lane) && is_plain_bytes(value.lane(terms)) => {
                let from_low_end =
                    if self.is_big_endian { value.lane(terms).size() - lane.size() - offset } else { offset };
                Some(Scalar { bits: terms.slice(value.bits, 8 * from_low_end as u32, lane.width), ..*value })
            }
            Content::Value(_) => None,
            Content::Repeated(byte) => repeated(terms, *byte, lane),
            Content::CopyOf(original) => {
                let address = terms.add_constant(original.address, offset.into());
                let size = terms.constant_like(lane.size().into(), address);
                Some(self.read(
                    objects,
                    before,
                    &Location { address, provenance: original.provenance, size, tag: None },
                    lane,
                ))
            }
            Content::Lifetime { starts: true } => Some(Scalar::undef(terms, lane)),
            Content::Lifetime { starts: false } => Some(Scalar::poison(terms, lane)),
        }
    }

    /// Whether a location can hold `undef` after a write that may or may not cover it.
    fn may_leave_undef(
        &mut self,
        objects: &Objects,
        before: Memory,
        write: &Write,
        location: &Location,
        lane: Lane,
    ) -> bool {
        let is_in_slot = |location: &Location| objects.any(location.provenance, |object| object.is_slot());
        let writes_undef = match &write.content {
            Content::Value(value) | Content::Repeated(value) => value.undef != FALSE,
            Content::CopyOf(original) => is_in_slot(original),
            Content::Lifetime { starts } => *starts && is_in_slot(location),
        };
        writes_undef || (is_in_slot(location) && self.read(objects, before, location, lane).undef != FALSE)
    }
}

/// A scalar all of whose bytes are one byte.
fn repeated(terms: &Terms, byte: Scalar, lane: Lane) -> Option<Scalar> {
    if terms.value(byte.bits) == Some(0) && lane.width.is_multiple_of(8) {
        return Some(Scalar { poison: byte.poison, undef: byte.undef, ..Scalar::zero(terms, lane) });
    }
    let is_plain_bytes = !lane.is_pointer && lane.width.is_multiple_of(8);
    is_plain_bytes.then(|| Scalar { bits: terms.join(&vec![byte.bits; lane.size() as usize]), ..byte })
}
