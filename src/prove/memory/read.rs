//! What a load gives.

use super::{Content, History, Location, Memories, Memory, SHARED, Write};
use crate::prove::code::{Image, Piece, ScalarType};
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::{Kind, Object};
use crate::prove::terms::{FALSE, Sign, TRUE, Term};

impl Memories<'_> {
    /// The scalar at a location. The load must not be undefined.
    ///
    /// A load after two paths have met, or from one of two addresses, is one of two loads, as it is once GVN has moved
    /// it into the predecessors.
    pub fn read(&self, memory: Memory, location: &Location, ty: ScalarType) -> Value {
        const MOST_CHOICES: u32 = 3;
        self.read_by_cases(memory, location, ty, MOST_CHOICES)
    }

    fn read_by_cases(&self, memory: Memory, location: &Location, ty: ScalarType, choices_left: u32) -> Value {
        self.remembered(memory, location, ty, || {
            let is_constant =
                self.objects.all(location.provenance, |object| object.kind == Kind::Global { is_constant: true });
            let last = if is_constant {
                self.make(History::Start(SHARED))
            } else {
                self.last_to_touch(memory, Some(&[location.footprint()]))
            };
            if last != memory {
                return self.read_by_cases(last, location, ty, choices_left);
            }
            match self.in_two_cases(memory, location, ty, choices_left) {
                Some(value) => value,
                None if is_constant => {
                    let unknown = self.unknown(memory, location, ty, FALSE);
                    let object = self.objects.get(location.provenance);
                    object.and_then(|object| self.constant(&object, location, ty, unknown)).unwrap_or(unknown)
                }
                None => self.look_at(memory, location, ty, choices_left),
            }
        })
    }

    /// `None` unless the address is a choice, and it is left to that what the last step did there.
    fn in_two_cases(&self, memory: Memory, location: &Location, ty: ScalarType, choices_left: u32) -> Option<Value> {
        let terms = self.terms;
        let condition = terms
            .first_choice(location.address)
            .filter(|_| choices_left > 0 && !terms.has_folded_summand(location.address))?;
        match &*self.history(memory) {
            History::Choose(..) => return None,
            History::Write(_, write) if location.distance_to(terms, &write.to).is_some() => return None,
            _ => {}
        }
        let [then, otherwise] = [condition, terms.not(condition)].map(|case| {
            self.read_by_cases(memory, &location.in_case(terms, case), ty, choices_left - 1).on_path(terms, case)
        });
        Some(Value::choose(terms, condition, then, otherwise))
    }

    fn remembered(
        &self,
        memory: Memory,
        location: &Location,
        ty: ScalarType,
        work_out: impl FnOnce() -> Value,
    ) -> Value {
        let question = (memory, location.clone(), ty);
        if let Some(&known) = self.reads.borrow().get(&question) {
            return known;
        }
        let value = if self.terms.spend(2) { work_out() } else { Value::poison(self.terms, ty) };
        self.reads.borrow_mut().insert(question, value);
        value
    }

    /// What is there just after a step that may touch it.
    fn look_at(&self, memory: Memory, location: &Location, ty: ScalarType, choices_left: u32) -> Value {
        let (terms, objects) = (self.terms, self.objects);
        let may_be_undef = |before: Memory, writes_undef: bool| {
            let had_undef = || self.with_node(before, |node| node.has_undef) || self.may_start_undef(before, location);
            writes_undef || (had_undef() && self.read(before, location, ty).undef != FALSE)
        };
        let unknown = |may_be_undef: bool| self.unknown(memory, location, ty, terms.boolean(may_be_undef));
        match &*self.history(memory) {
            &History::Choose(condition, then, otherwise) => {
                let cases = [(condition, then), (terms.not(condition), otherwise)];
                let [then, otherwise] = cases
                    .map(|(case, memory)| self.read_by_cases(memory, &location.in_case(terms, case), ty, choices_left));
                Value::choose(terms, condition, then, otherwise)
            }
            History::Write(before, write) => self
                .written(write, location, ty)
                .or_else(|| self.pieced(memory, &write.to, location, ty))
                .unwrap_or_else(|| unknown(may_be_undef(*before, self.may_write_undef(write, location)))),
            History::Event(before, clobber) => match clobber.makes {
                Some((made, Some(byte)))
                    if made == location.provenance
                        && let Some(value) = self.repeated(byte, ty) =>
                {
                    value
                }
                _ => {
                    let is_fresh =
                        (clobber.marks_lifetimes || clobber.makes.is_some()) && self.may_start_undef(memory, location);
                    unknown(may_be_undef(*before, clobber.writes_undef || is_fresh))
                }
            },
            History::Start(_) => {
                let is_slot = terms.map_alternatives(location.provenance, |each| {
                    terms.boolean(objects.all(each, |object| matches!(object.kind, Kind::Slot { .. })))
                });
                if is_slot == TRUE {
                    return self.undefs.constant(ty);
                }
                let value =
                    unknown(!objects.all(location.provenance, |_| true) && self.may_start_undef(memory, location));
                if value.is_pointer() {
                    objects.add(value.provenance, Object { can_be_freed: true, ..Object::new(Kind::Foreign) });
                }
                if is_slot == FALSE { value } else { Value::choose(terms, is_slot, self.undefs.constant(ty), value) }
            }
        }
    }

    fn unknown(&self, memory: Memory, location: &Location, ty: ScalarType, may_be_undef: Term) -> Value {
        let (terms, birth) = (self.terms, self.birth(memory));
        let at = |address, ty| Value::unknown(terms, birth, "load", memory, &[address], ty);
        let mut value = at(location.address, ty);
        if self.is_bytewise
            && ty.width() > 8
            && ty.width().is_multiple_of(8)
            && may_be_undef == FALSE
            && !self.undefs.habits.tracks_all
        {
            let bytes: Vec<Value> = (0..ty.size())
                .map(|offset| at(terms.add_constant(location.address, offset.into()), ScalarType::Bits(8)))
                .collect();
            let joined = self.joined(&bytes);
            value = if ty.is_pointer() {
                Value { bits: joined.bits, ..value.poison_if(terms, joined.poison) }
            } else {
                joined
            };
        }
        if may_be_undef == FALSE { self.undefs.given_from_outside(value) } else { self.undefs.perhaps(value, None) }
    }

    /// Integers that lie one after the other, as one.
    fn joined(&self, parts: &[Value]) -> Value {
        let mut bits: Vec<Term> = parts.iter().map(|part| part.bits).collect();
        if self.is_big_endian {
            bits.reverse();
        }
        Value::new(self.terms.join(&bits), self.terms.any(parts.iter().map(|part| part.poison)))
    }

    fn may_write_undef(&self, write: &Write, location: &Location) -> bool {
        match &write.content {
            // The bits beyond an odd width are not specified.
            Content::Value(value) => value.undef != FALSE || !self.terms.width(value.bits).is_multiple_of(8),
            Content::Lifetime { starts } => {
                *starts && self.objects.any(location.provenance, |object| matches!(object.kind, Kind::Slot { .. }))
            }
            other => self.writes_undef(other),
        }
    }

    /// What a write put at a location, if it is known to cover it.
    pub fn written(&self, write: &Write, location: &Location, ty: ScalarType) -> Option<Value> {
        let terms = self.terms;
        if let Content::Lifetime { starts } = write.content {
            let value = if starts { self.undefs.constant(ty) } else { Value::poison(terms, ty) };
            return (write.to.provenance == location.provenance).then_some(value);
        }
        let offset = write.to.holds(terms, location)?;
        match &write.content {
            Content::Value(value) | Content::Cell(value) if value.ty(terms) == ty => Some(*value),
            Content::Value(value) => self.reinterpreted(*value, offset as u64, ty),
            Content::Repeated(byte) => self.repeated(*byte, ty),
            Content::Copy(memory, from) => Some(self.read(*memory, &from.part(terms, offset, ty.size().into()), ty)),
            Content::Cell(_) | Content::Lifetime { .. } => None,
        }
    }

    /// Some bytes of a value, as another type.
    fn reinterpreted(&self, value: Value, offset: u64, ty: ScalarType) -> Option<Value> {
        let (terms, own) = (self.terms, value.ty(self.terms));
        if !own.width().is_multiple_of(8) || !ty.width().is_multiple_of(8) {
            return None;
        }
        if self.undefs.is_constant(value) == TRUE {
            return Some(self.undefs.constant(ty).poison_if(terms, value.poison));
        }
        let from_low_end = if self.is_big_endian { own.size() - ty.size() - offset } else { offset };
        let bits = terms.slice(value.bits, 8 * from_low_end as u32, ty.width());
        let provenance = if ty.is_pointer() { self.objects.at_address(bits).provenance } else { FALSE };
        let undef = if bits == value.bits { value.undef } else { terms.and(value.undef, self.undefs.varies(bits)) };
        Some(Value { bits, provenance, undef, ..value })
    }

    /// A scalar all of whose bytes are one byte.
    fn repeated(&self, byte: Value, ty: ScalarType) -> Option<Value> {
        if ty == ScalarType::Bits(8) || self.undefs.is_constant(byte) == TRUE {
            return Some(if ty == ScalarType::Bits(8) {
                byte
            } else {
                self.undefs.constant(ty).poison_if(self.terms, byte.poison)
            });
        }
        let is_plain = ty.width().is_multiple_of(8) && byte.undef == FALSE;
        self.reinterpreted(Some(self.joined(&vec![byte; ty.size() as usize])).filter(|_| is_plain)?, 0, ty)
    }

    /// A load that a write covers in part is read in two.
    fn pieced(&self, memory: Memory, written: &Location, location: &Location, ty: ScalarType) -> Option<Value> {
        let terms = self.terms;
        let (start, length) = (location.distance_to(terms, written)?, location.length(terms)?);
        let cut = [start, start + written.length(terms)?]
            .into_iter()
            .find(|cut| (1..length).contains(cut) && ty.width().is_multiple_of(8))?;
        let parts = [(0, cut), (cut, length - cut)].map(|(offset, size)| {
            self.read(memory, &location.part(terms, offset, size), ScalarType::Bits(8 * size as u32))
        });
        // The bytes may be those of a pointer that was copied in pieces, whose provenance they then keep.
        let is_plain =
            parts.iter().all(|part| part.undef == FALSE && (!ty.is_pointer() || terms.value(part.bits).is_some()));
        self.reinterpreted(Some(self.joined(&parts)).filter(|_| is_plain)?, 0, ty)
    }

    /// What a load from a constant gives, if its initializer tells.
    fn constant(&self, object: &Object, location: &Location, ty: ScalarType, unknown: Value) -> Option<Value> {
        /// A longer table is not written out for an index that is not known.
        const MOST_ENTRIES: u64 = 256;
        let (terms, image) = (self.terms, object.image.as_ref()?);
        let offset = self.objects.offset(location.pointer());
        if let Some(offset) = terms.value(offset) {
            return self.entry(image, offset.try_into().ok()?, ty);
        }
        let stride = 1u64 << terms.low_zeros(terms.split_constant(offset).0).min(32);
        let first = terms.split_constant(offset).1.rem_euclid(stride.into()) as u64;
        let last = object.size?.checked_sub(ty.size()).filter(|last| last / stride < MOST_ENTRIES)?;
        let entries: Vec<(u64, Value)> = (first..=last)
            .step_by(stride as usize)
            .map(|at| (at, self.entry(image, at, ty).unwrap_or(unknown)))
            .collect();
        // The load is in bounds, so it is of the last entry if it is of no other.
        let (&(_, otherwise), rest) = entries.split_last()?;
        let is_up_to = |at: u64| terms.at_most(Sign::Unsigned, offset, terms.constant_like(at.into(), offset));
        Some(rest.iter().rev().fold(otherwise, |rest, &(at, value)| Value::choose(terms, is_up_to(at), value, rest)))
    }

    fn entry(&self, image: &Image, offset: u64, ty: ScalarType) -> Option<Value> {
        if let (Piece::Address(symbol, distance), 0) = image.piece_at(offset)? {
            return ty.is_pointer().then(|| self.objects.address_of(symbol).plus(self.terms, (*distance).into()));
        }
        let byte = |at: u64| {
            Some(Value::constant(self.terms, ScalarType::Bits(8), image.byte(offset.checked_add(at)?)?.into()))
        };
        self.reinterpreted(self.joined(&(0..ty.size()).map(byte).collect::<Option<Vec<_>>>()?), 0, ty)
    }
}
