//! One scalar, on all paths at once.

use std::hash::Hash;

use crate::prove::code::ScalarType;
use crate::prove::terms::{FALSE, TRUE, Term, Terms, Time};

/// The width of the terms that name objects.
pub const PROVENANCE_BITS: u32 = 32;

/// Flags add to `poison` alone, so two instructions that differ in their flags have the same `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// Of a pointer, its address.
    pub bits: Term,
    /// The object that a pointer may access. [`FALSE`] for anything else.
    pub provenance: Term,
    pub poison: Term,
    /// Whether it may vary from use to use. Of a handle, whether any part of it is poison or `undef`.
    pub undef: Term,
    /// The instances of [origins](super::undef) that it is computed from, as a set of bits.
    pub origins: u64,
}

impl Value {
    pub fn new(bits: Term, poison: Term) -> Value {
        Value { bits, provenance: FALSE, poison, undef: FALSE, origins: 0 }
    }

    pub fn defined(bits: Term) -> Value {
        Value::new(bits, FALSE)
    }

    /// A pointer gets no object.
    pub fn constant(terms: &Terms, ty: ScalarType, bits: u128) -> Value {
        let provenance = if ty.is_pointer() { terms.constant(0, PROVENANCE_BITS) } else { FALSE };
        Value { provenance, ..Value::defined(terms.constant(bits, ty.width())) }
    }

    pub fn poison(terms: &Terms, ty: ScalarType) -> Value {
        Value { poison: TRUE, ..Value::constant(terms, ty, 0) }
    }

    /// Any value, poison too, but the same one for equal purposes, keys and operands.
    pub fn unknown(
        terms: &Terms,
        time: Time,
        purpose: &'static str,
        key: impl Hash,
        operands: &[Term],
        ty: ScalarType,
    ) -> Value {
        let bits = terms.unknown_at(time, purpose, (&key, ty), operands, ty.width());
        let part =
            |purpose_of_part, width| terms.unknown_at(time, purpose_of_part, (purpose, &key, ty), operands, width);
        match ty {
            ScalarType::Handle => Value { undef: terms.unknown("flawed", (), &[bits], 1), ..Value::defined(bits) },
            ScalarType::Bits(_) => Value::new(bits, part("poison", 1)),
            ScalarType::Pointer(_) => {
                Value { provenance: part("object", PROVENANCE_BITS), ..Value::new(bits, part("poison", 1)) }
            }
        }
    }

    /// A handle passes for bits.
    pub fn ty(self, terms: &Terms) -> ScalarType {
        if self.is_pointer() {
            ScalarType::Pointer(terms.width(self.bits))
        } else {
            ScalarType::Bits(terms.width(self.bits))
        }
    }

    pub fn is_pointer(self) -> bool {
        self.provenance != FALSE
    }

    /// Neither poison nor `undef`.
    pub fn is_defined(self, terms: &Terms) -> Term {
        terms.not(terms.or(self.poison, self.undef))
    }

    /// The value, where it is known to be defined.
    pub fn as_defined(self) -> Value {
        Value { poison: FALSE, undef: FALSE, origins: 0, ..self }
    }

    pub fn poison_if(self, terms: &Terms, condition: Term) -> Value {
        Value { poison: terms.or(self.poison, condition), ..self }
    }

    pub fn plus(self, terms: &Terms, offset: i128) -> Value {
        if offset == 0 { self } else { Value { bits: terms.add_constant(self.bits, offset), ..self } }
    }

    pub fn birth(self, terms: &Terms) -> Time {
        [self.bits, self.provenance, self.poison, self.undef]
            .into_iter()
            .map(|part| terms.birth(part))
            .fold(0, Time::max)
    }

    /// With the choices at its top made, as far as a path decides them.
    pub fn on_path(self, terms: &Terms, path: Term) -> Value {
        let value =
            Value { bits: terms.chosen(self.bits, path), provenance: terms.chosen(self.provenance, path), ..self };
        if self.undef != FALSE && !terms.overlaps(path, self.undef) {
            Value { undef: FALSE, origins: 0, ..value }
        } else {
            value
        }
    }

    pub fn choose(terms: &Terms, condition: Term, then: Value, otherwise: Value) -> Value {
        if then == otherwise || condition == TRUE {
            return then;
        }
        if condition == FALSE {
            return otherwise;
        }
        // The bits of poison may be any, so they are those of the other arm.
        let which = match (then.poison, otherwise.poison) {
            (TRUE, _) => FALSE,
            (_, TRUE) => TRUE,
            _ => condition,
        };
        Value {
            bits: terms.choose(which, then.bits, otherwise.bits),
            provenance: terms.choose(which, then.provenance, otherwise.provenance),
            poison: terms.folded(terms.choose(condition, then.poison, otherwise.poison)),
            undef: terms.choose(condition, then.undef, otherwise.undef),
            origins: then.origins | otherwise.origins,
        }
    }
}
