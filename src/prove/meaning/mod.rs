//! What each operation on values means, by LLVM's language reference: its bits, and when it is poison.

pub mod float;
pub mod integer;
pub mod intrinsic;
pub mod pointer;

use super::code::lanes::Lane;
use super::terms::{FALSE, TRUE, Term, Terms};

/// The width of the terms that name objects.
pub const PROVENANCE_BITS: u32 = 32;

/// An integer, a float or a pointer.
///
/// Flags add to `poison` alone, so two instructions that differ in their flags have the same `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// Of a pointer, its address.
    pub bits: Term,
    /// The object that a pointer may access. [`FALSE`] for anything else.
    pub provenance: Term,
    pub poison: Term,
    /// Whether it is `undef`, or was computed from `undef` and may still vary from use to use.
    pub undef: Term,
}

impl Scalar {
    pub fn new(bits: Term, poison: Term) -> Scalar {
        Scalar { bits, provenance: FALSE, poison, undef: FALSE }
    }

    pub fn defined(bits: Term) -> Scalar {
        Scalar::new(bits, FALSE)
    }

    pub fn zero(terms: &Terms, lane: Lane) -> Scalar {
        let provenance = if lane.is_pointer { pointer::no_object(terms) } else { FALSE };
        Scalar { provenance, ..Scalar::defined(terms.constant(0, lane.width)) }
    }

    pub fn poison(terms: &Terms, lane: Lane) -> Scalar {
        Scalar { poison: TRUE, ..Scalar::zero(terms, lane) }
    }

    pub fn undef(terms: &Terms, lane: Lane) -> Scalar {
        Scalar { undef: TRUE, ..Scalar::zero(terms, lane) }
    }

    /// Any value, poison too, but the same one for equal purposes, keys and operands.
    pub fn unknown(
        terms: &Terms,
        purpose: &'static str,
        key: impl std::hash::Hash,
        operands: &[Term],
        lane: Lane,
    ) -> Scalar {
        let part = |part: u8, width| terms.unknown(purpose, (&key, lane, part), operands, width);
        let provenance = if lane.is_pointer { part(0, PROVENANCE_BITS) } else { FALSE };
        Scalar { provenance, ..Scalar::new(part(1, lane.width), part(2, 1)) }
    }

    pub fn lane(self, terms: &Terms) -> Lane {
        Lane { width: terms.width(self.bits), is_pointer: self.is_pointer() }
    }

    pub fn is_pointer(self) -> bool {
        self.provenance != FALSE
    }

    /// Neither poison nor `undef`.
    pub fn is_defined(self, terms: &Terms) -> Term {
        terms.not(terms.or(self.poison, self.undef))
    }

    pub fn poison_if(self, terms: &Terms, condition: Term) -> Scalar {
        Scalar { poison: terms.or(self.poison, condition), ..self }
    }

    pub fn parts(self) -> [Term; 4] {
        [self.bits, self.provenance, self.poison, self.undef]
    }

    pub fn choose(terms: &Terms, condition: Term, then: Scalar, otherwise: Scalar) -> Scalar {
        // The bits of poison and `undef` may be any, so they are those of the other arm.
        let has_bits = |arm: Scalar| arm.poison != TRUE && arm.undef != TRUE;
        let which_bits = if has_bits(then) == has_bits(otherwise) { condition } else { terms.boolean(has_bits(then)) };
        Scalar {
            bits: terms.choose(which_bits, then.bits, otherwise.bits),
            provenance: terms.choose(which_bits, then.provenance, otherwise.provenance),
            poison: terms.choose(condition, then.poison, otherwise.poison),
            undef: terms.choose(condition, then.undef, otherwise.undef),
        }
    }
}
