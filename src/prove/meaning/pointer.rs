//! Pointers, and the objects that they point into.
//!
//! An object has a start and a size. It is smaller than half the address space, and does not wrap around its end.

use rustc_hash::FxHashMap;

use super::{PROVENANCE_BITS, Scalar};
use crate::prove::terms::{Arithmetic, FALSE, Sign, TRUE, Term, Terms};

/// The provenance of `null`, which gives access to nothing.
pub fn no_object(terms: &Terms) -> Term {
    terms.constant(0, PROVENANCE_BITS)
}

/// The provenance that `inttoptr` gives: that of any object whose address is known.
pub fn of_address(terms: &Terms, address: Term) -> Term {
    terms.unknown("object at", (), &[address], PROVENANCE_BITS)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An alloca that is made once. It `starts_dead` if its lifetime is marked.
    Slot {
        starts_dead: bool,
    },
    Global {
        is_constant: bool,
    },
    /// What an argument points into.
    Argument {
        is_noalias: bool,
    },
}

/// What is known of the object with some provenance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub kind: Kind,
    pub start: Option<Term>,
    pub size: Option<u64>,
    /// Whether a pointer that is read from memory or returned by a call can point into it.
    pub is_captured: bool,
    pub can_be_freed: bool,
}

impl Object {
    /// Whether it is reached only through pointers that the function derives from its one name.
    pub fn is_local(&self) -> bool {
        matches!(self.kind, Kind::Slot { .. } | Kind::Argument { is_noalias: true })
    }

    pub fn is_slot(&self) -> bool {
        matches!(self.kind, Kind::Slot { .. })
    }
}

pub struct Objects<'t> {
    terms: &'t Terms,
    pub known: FxHashMap<Term, Object>,
}

/// The flags of a `getelementptr`.
#[derive(Clone, Copy)]
pub struct Wrapping {
    pub inbounds: bool,
    pub nusw: bool,
    pub nuw: bool,
}

impl<'t> Objects<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        Objects { terms, known: FxHashMap::default() }
    }

    /// Whether every object that a pointer may point into is known, and passes a test.
    pub fn all(&self, provenance: Term, test: impl Fn(&Object) -> bool) -> bool {
        self.terms.alternatives(provenance).iter().all(|each| self.known.get(each).is_some_and(&test))
    }

    pub fn any(&self, provenance: Term, test: impl Fn(&Object) -> bool) -> bool {
        self.terms.alternatives(provenance).iter().any(|each| self.known.get(each).is_some_and(&test))
    }

    /// Whether a write through a pointer with one provenance can never meet an access through one with the other.
    pub fn are_apart(&self, one: Term, other: Term) -> bool {
        let are_apart = |one: &Term, other: &Term| match (self.known.get(one), self.known.get(other)) {
            _ if one == other => false,
            (Some(one), Some(other)) => {
                one.is_local()
                    || other.is_local()
                    || matches!((one.kind, other.kind), (Kind::Global { .. }, Kind::Global { .. }))
            }
            (Some(only), None) | (None, Some(only)) => only.is_local() && !only.is_captured,
            (None, None) => false,
        };
        one != other && {
            let others = self.terms.alternatives(other);
            self.terms.alternatives(one).iter().all(|one| others.iter().all(|other| are_apart(one, other)))
        }
    }

    pub fn start(&self, provenance: Term, width: u32) -> Term {
        self.terms.map_alternatives(provenance, |each| match self.known.get(&each).and_then(|object| object.start) {
            Some(start) if self.terms.width(start) == width => start,
            _ if each == no_object(self.terms) => self.terms.constant(0, width),
            _ => self.terms.unknown("start", (), &[each], width),
        })
    }

    pub fn size(&self, provenance: Term, width: u32) -> Term {
        let terms = self.terms;
        terms.map_alternatives(provenance, |each| match self.known.get(&each).and_then(|object| object.size) {
            Some(size) => terms.constant(size.into(), width),
            None if each == no_object(terms) => terms.constant(0, width),
            None => terms.extend(Sign::Unsigned, terms.unknown("size", (), &[each], width - 1), width),
        })
    }

    pub fn offset(&self, pointer: Scalar) -> Term {
        self.terms.subtract(pointer.bits, self.start(pointer.provenance, self.terms.width(pointer.bits)))
    }

    /// Whether a pointer points into its object, or just past it.
    pub fn is_in_bounds(&self, pointer: Scalar) -> Term {
        self.terms.is_in_bounds(self.offset(pointer), self.size(pointer.provenance, self.terms.width(pointer.bits)))
    }

    /// Whether so many bytes from a pointer on lie in its object.
    pub fn has_room(&self, pointer: Scalar, size: Term) -> Term {
        let end = Scalar { bits: self.terms.add(pointer.bits, size), ..pointer };
        self.terms.all([
            self.is_in_bounds(pointer),
            self.is_in_bounds(end),
            self.terms.not(self.terms.is_negative(size)),
        ])
    }

    /// One step of a `getelementptr`: an index times a stride. `is_idle` says that all its indices are zero.
    pub fn advance(&self, pointer: Scalar, index: Scalar, stride: Term, flags: Wrapping, is_idle: Term) -> Scalar {
        let terms = self.terms;
        let offset = terms.multiply(index.bits, stride);
        let moved = Scalar { bits: terms.add(pointer.bits, offset), ..pointer };
        let mut faults = vec![pointer.poison, index.poison];
        if flags.inbounds || flags.nusw {
            faults.push(terms.overflows(Arithmetic::Multiply, Sign::Signed, index.bits, stride));
        }
        if flags.inbounds {
            // Two addresses in one object are less than half the address space apart, so nothing else can wrap.
            let stays_inside = terms.and(self.is_in_bounds(pointer), self.is_in_bounds(moved));
            faults.push(terms.not(terms.or(is_idle, stays_inside)));
            faults.push(if flags.nuw && terms.is_zero(stride) != TRUE { terms.is_negative(index.bits) } else { FALSE });
        } else {
            let wraps_upward = || terms.less(Sign::Unsigned, moved.bits, pointer.bits);
            if flags.nusw {
                faults.push(terms.choose(
                    terms.is_negative(offset),
                    terms.less(Sign::Unsigned, pointer.bits, moved.bits),
                    wraps_upward(),
                ));
            }
            if flags.nuw {
                faults.extend([
                    terms.overflows(Arithmetic::Multiply, Sign::Unsigned, index.bits, stride),
                    wraps_upward(),
                ]);
            }
        }
        Scalar { poison: terms.any(faults), ..moved }
    }
}

pub fn is_aligned(terms: &Terms, address: Term, alignment: u64) -> Term {
    match alignment.trailing_zeros() {
        0 => TRUE,
        bits => terms.is_zero(terms.truncate(address, bits.min(terms.width(address)))),
    }
}
