//! Pointers, and the objects that they point into.
//!
//! An object has a start and a size. It is smaller than half the address space, and does not wrap around its end.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{PROVENANCE_BITS, Value};
use crate::prove::code::{Flags, Image, ScalarType, Symbol, SymbolKind};
use crate::prove::obligations::Obligations;
use crate::prove::terms::{Arithmetic, FALSE, Sign, TRUE, Term, Terms, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `is_paired` says whether the other side has it too.
    Slot {
        is_paired: bool,
    },
    Global {
        is_constant: bool,
    },
    /// What an argument points into, or a pointer that is in memory at entry.
    Foreign,
    /// The same for a `noalias` argument.
    Restricted,
    /// What a `noalias` call gives.
    Heap,
}

/// What is known of the object with some provenance.
#[derive(Clone)]
pub struct Object {
    pub kind: Kind,
    pub start: Option<Term>,
    pub size: Option<u64>,
    pub can_be_freed: bool,
    /// Whether nobody sees what is left in it.
    pub is_dead_at_return: bool,
    /// Whether nothing else that is alive can have its address.
    pub has_own_address: bool,
    /// Of a local object, since when others can reach it.
    pub escape: Option<Escape>,
    pub image: Option<Arc<Image>>,
}

#[derive(Clone, Copy)]
pub struct Escape {
    /// A pointer that is born before this is not derived from it.
    pub to_pointers: Time,
    /// An event before this does not touch it, unless it is handed a pointer.
    pub to_events: Time,
}

impl Object {
    pub fn new(kind: Kind) -> Object {
        Object {
            kind,
            start: None,
            size: None,
            can_be_freed: false,
            is_dead_at_return: matches!(kind, Kind::Slot { .. }),
            has_own_address: false,
            escape: None,
            image: None,
        }
    }

    /// Whether all pointers to it are derived from its one name in the function.
    pub fn is_local(&self) -> bool {
        matches!(self.kind, Kind::Slot { .. } | Kind::Restricted | Kind::Heap)
    }
}

/// What a constant holds, if that is known.
pub type Images<'t> = &'t dyn Fn(&Symbol) -> Option<Arc<Image>>;

pub struct Objects<'t> {
    terms: &'t Terms,
    obligations: &'t Obligations<'t>,
    pub pointer_bits: u32,
    pub null_is_valid: bool,
    images: Images<'t>,
    known: RefCell<FxHashMap<Term, Object>>,
    /// The alignment of each of the target's variables, by class. The source may put its own wherever those are.
    pub alignments: FxHashMap<u64, u64>,
    symbols: RefCell<FxHashMap<(crate::pair::Side, u64), Value>>,
    /// The addresses that were compared with null, and for each other one, the pointers that it is known to share an
    /// object with if both are in bounds.
    tested: RefCell<FxHashSet<Term>>,
    neighbours: RefCell<FxHashMap<Term, Vec<[Value; 2]>>>,
    /// By address, where it is known not to be null.
    not_null: RefCell<FxHashMap<Term, Term>>,
}

impl<'t> Objects<'t> {
    pub fn new(
        terms: &'t Terms,
        obligations: &'t Obligations<'t>,
        pointer_bits: u32,
        null_is_valid: bool,
        images: Images<'t>,
    ) -> Self {
        let (known, alignments, symbols, tested, neighbours, not_null) = Default::default();
        Objects {
            terms,
            obligations,
            pointer_bits,
            null_is_valid,
            images,
            known,
            alignments,
            symbols,
            tested,
            neighbours,
            not_null,
        }
    }

    pub fn add(&self, provenance: Term, object: Object) {
        self.known.borrow_mut().entry(provenance).or_insert(object);
    }

    pub fn get(&self, provenance: Term) -> Option<Object> {
        self.known.borrow().get(&provenance).cloned()
    }

    /// Whether every object that a pointer may point into is known, and passes a test.
    pub fn all(&self, provenance: Term, test: impl Fn(&Object) -> bool) -> bool {
        let known = self.known.borrow();
        self.terms.alternatives(provenance).iter().all(|each| known.get(each).is_some_and(&test))
    }

    pub fn any(&self, provenance: Term, test: impl Fn(&Object) -> bool) -> bool {
        let known = self.known.borrow();
        self.terms.alternatives(provenance).iter().any(|each| known.get(each).is_some_and(&test))
    }

    /// A pointer to the start of an object that exists.
    pub fn place(&self, provenance: Term, alignment: u64) -> Value {
        let (terms, width) = (self.terms, self.pointer_bits);
        let address =
            terms.multiply(terms.unknown("place", provenance, &[], width), terms.constant(alignment.into(), width));
        if !self.null_is_valid {
            self.obligations.axiom(terms.not(terms.is_zero(address)));
            self.not_null.borrow_mut().insert(address, TRUE);
        }
        Value { provenance, ..Value::defined(address) }
    }

    /// Two constants are one object just if they hold the same.
    pub fn address_of(&self, symbol: &Symbol) -> Value {
        if let Some(&known) = self.symbols.borrow().get(&(symbol.side, symbol.class)) {
            return known;
        }
        let (terms, image) = (self.terms, (self.images)(symbol));
        let (size, alignment, is_constant) = match symbol.kind {
            SymbolKind::Variable { size, alignment, is_constant } => (size, alignment, is_constant || image.is_some()),
            SymbolKind::Function => (None, 1, true),
            SymbolKind::Unknown => {
                return Value {
                    poison: FALSE,
                    ..Value::unknown(terms, 0, "symbol", symbol.class, &[], ScalarType::Pointer(self.pointer_bits))
                };
            }
        };
        let identity = (symbol.class, size, is_constant, symbol.is_odr, image.as_ref().map(|image| &image.spelling));
        let provenance = terms.unknown("global", identity, &[], PROVENANCE_BITS);
        let raised = self.alignments.get(&symbol.class).filter(|&&raised| raised > alignment && symbol.is_exact);
        let pointer = self.place(provenance, raised.copied().unwrap_or(alignment));
        let (start, exact_size) = if symbol.is_odr { (Some(pointer.bits), size) } else { (None, None) };
        let object = Object {
            start,
            size: exact_size,
            image,
            has_own_address: symbol.has_own_address,
            ..Object::new(Kind::Global { is_constant })
        };
        self.add(provenance, object);
        if let Some(size) = size {
            self.obligations.axiom(self.has_room(pointer, terms.constant(size.into(), self.pointer_bits)));
        }
        self.symbols.borrow_mut().insert((symbol.side, symbol.class), pointer);
        pointer
    }

    /// What `inttoptr` gives: a pointer into any object whose address is known.
    pub fn at_address(&self, address: Term) -> Value {
        let terms = self.terms;
        let has_no_object = terms.value(address) == Some(0) && !self.null_is_valid;
        let provenance = if has_no_object {
            terms.constant(0, PROVENANCE_BITS)
        } else {
            terms.unknown("object at", (), &[address], PROVENANCE_BITS)
        };
        Value { provenance, ..Value::defined(address) }
    }

    /// Notes that a value goes where it cannot be followed.
    pub fn let_escape(&self, value: Value, escape: Escape) {
        if value.is_pointer() {
            let mut known = self.known.borrow_mut();
            for provenance in self.terms.alternatives(value.provenance) {
                known.entry(provenance).and_modify(|object| object.let_escape(escape));
            }
        }
    }

    /// The same for every local object so far, at the start of a loop that may let any out.
    pub fn let_all_escape(&self, time: Time) {
        let mut known = self.known.borrow_mut();
        self.terms.spend(known.len());
        known.values_mut().for_each(|object| object.let_escape(Escape { to_pointers: time, to_events: time }));
    }

    /// Whether an event that is handed no pointer to it cannot touch an object.
    pub fn is_out_of_reach(&self, provenance: Term, event: Time) -> bool {
        self.all(provenance, |object| object.is_local() && object.escape.is_none_or(|escape| event < escape.to_events))
    }

    /// Whether a write through a pointer with one provenance can never meet an access through one with the other.
    pub fn are_apart(&self, one: Term, other: Term) -> bool {
        let (terms, known) = (self.terms, self.known.borrow());
        let is_underived = |object: &Object, pointer: Term| {
            let is_older = |escape: Escape| {
                terms.birth(pointer) < escape.to_pointers && terms.purpose(pointer) != Some("object at")
            };
            object.is_local() && object.escape.is_none_or(is_older)
        };
        let are_apart = |&one: &Term, &other: &Term| match (known.get(&one), known.get(&other)) {
            _ if one == other => false,
            _ if terms.value(one).or(terms.value(other)) == Some(0) => true,
            (Some(one), Some(other)) => {
                one.is_local()
                    || other.is_local()
                    || matches!((one.kind, other.kind), (Kind::Global { .. }, Kind::Global { .. }))
            }
            (Some(object), None) => is_underived(object, other),
            (None, Some(object)) => is_underived(object, one),
            (None, None) => false,
        };
        one != other && {
            let others = terms.alternatives(other);
            terms.alternatives(one).iter().all(|one| others.iter().all(|other| are_apart(one, other)))
        }
    }

    pub fn start(&self, provenance: Term) -> Term {
        let (terms, width) = (self.terms, self.pointer_bits);
        terms.map_alternatives(provenance, |each| {
            match self.known.borrow().get(&each).and_then(|object| object.start) {
                Some(start) => start,
                None if terms.value(each) == Some(0) => terms.constant(0, width),
                None => terms.unknown("start", (), &[each], width),
            }
        })
    }

    pub fn size(&self, provenance: Term) -> Term {
        let (terms, width) = (self.terms, self.pointer_bits);
        terms.map_alternatives(provenance, |each| match self.known.borrow().get(&each).and_then(|object| object.size) {
            Some(size) => terms.constant(size.into(), width),
            None if terms.value(each) == Some(0) => terms.constant(0, width),
            None => terms.extend(Sign::Unsigned, terms.unknown("size", (), &[each], width - 1), width),
        })
    }

    pub fn offset(&self, pointer: Value) -> Term {
        self.terms.subtract(pointer.bits, self.start(pointer.provenance))
    }

    /// Whether a pointer points into its object, or just past it.
    pub fn is_in_bounds(&self, pointer: Value) -> Term {
        self.terms.is_in_bounds(self.offset(pointer), self.size(pointer.provenance))
    }

    /// Whether so many bytes from a pointer on lie in its object.
    pub fn has_room(&self, pointer: Value, size: Term) -> Term {
        let end = Value { bits: self.terms.add(pointer.bits, size), ..pointer };
        self.note_neighbours(pointer, end);
        self.terms.all([
            self.is_in_bounds(pointer),
            self.is_in_bounds(end),
            self.terms.not(self.terms.is_negative(size)),
        ])
    }

    /// `getelementptr`.
    pub fn advance(&self, base: Value, indices: &[Value], strides: &[u64], flags: Flags) -> Value {
        let terms = self.terms;
        let is_idle = terms.all(indices.iter().map(|index| terms.is_zero(index.bits)));
        let (mut pointer, mut faults) = (base, Vec::new());
        for (index, &stride) in indices.iter().zip(strides) {
            let stride = terms.constant(stride.into(), self.pointer_bits);
            let offset = terms.multiply(index.bits, stride);
            let moved = Value { bits: terms.add(pointer.bits, offset), ..pointer };
            faults.push(index.poison);
            if flags.intersects(Flags::INBOUNDS | Flags::NUSW) {
                faults.push(terms.overflows(Arithmetic::Multiply, Sign::Signed, index.bits, stride));
            }
            if flags.contains(Flags::INBOUNDS) {
                // Two addresses in one object are less than half the address space apart, so nothing else can wrap.
                if is_idle != TRUE {
                    faults.push(
                        terms.not(terms.or(is_idle, terms.and(self.is_in_bounds(pointer), self.is_in_bounds(moved)))),
                    );
                    self.note_neighbours(pointer, moved);
                }
                if flags.contains(Flags::NUW) && terms.value(stride) != Some(0) {
                    faults.push(terms.is_negative(index.bits));
                }
            } else {
                let wraps_upward = || terms.less(Sign::Unsigned, moved.bits, pointer.bits);
                if flags.contains(Flags::NUSW) {
                    let wraps_downward = terms.less(Sign::Unsigned, pointer.bits, moved.bits);
                    faults.push(terms.choose(terms.is_negative(offset), wraps_downward, wraps_upward()));
                    faults.push(terms.overflows(
                        Arithmetic::Add,
                        Sign::Signed,
                        terms.subtract(pointer.bits, base.bits),
                        offset,
                    ));
                }
                if flags.contains(Flags::NUW) {
                    faults.extend([
                        terms.overflows(Arithmetic::Multiply, Sign::Unsigned, index.bits, stride),
                        wraps_upward(),
                    ]);
                }
            }
            pointer = moved;
        }
        pointer.poison_if(terms, terms.any(faults))
    }

    /// Two different addresses in one object show that it is not empty, and so that neither is null.
    fn note_neighbours(&self, one: Value, other: Value) {
        if self.null_is_valid || one.bits == other.bits {
            return;
        }
        for address in [one.bits, other.bits] {
            if self.tested.borrow().contains(&address) {
                self.rule_out_null(address, [one, other]);
            } else {
                self.neighbours.borrow_mut().entry(address).or_default().push([one, other]);
            }
        }
    }

    fn rule_out_null(&self, address: Term, [one, other]: [Value; 2]) {
        let terms = self.terms;
        let premise =
            terms.all([self.is_in_bounds(one), self.is_in_bounds(other), terms.not(terms.equal(one.bits, other.bits))]);
        self.obligations.axiom(terms.implies(premise, terms.not(terms.is_zero(address))));
        self.not_null
            .borrow_mut()
            .entry(address)
            .and_modify(|known| *known = terms.or(*known, premise))
            .or_insert(premise);
    }

    /// Where a pointer is null, unless it is poison. That leaves out an address that is moved within its object, as
    /// LLVM does when it threads a jump, so that the paths stay the same on both sides.
    pub fn is_null_unless_poison(&self, pointer: Value) -> Term {
        let (terms, is_null) = (self.terms, self.is_null(pointer));
        let (alternatives, not_poison) = (terms.alternatives(pointer.bits), terms.not(terms.opened(pointer.poison)));
        let is_ruled_out = |&address: &Term| {
            let case = || terms.map_alternatives(pointer.bits, |each| terms.boolean(each == address));
            self.not_null
                .borrow()
                .get(&address)
                .is_some_and(|&known| terms.entails(terms.and(case(), not_poison), known))
        };
        let ruled_out: Vec<Term> = alternatives.into_iter().filter(is_ruled_out).collect();
        if ruled_out.is_empty() {
            return is_null;
        }
        terms.map_alternatives(pointer.bits, |each| if ruled_out.contains(&each) { FALSE } else { terms.is_zero(each) })
    }

    pub fn is_null(&self, pointer: Value) -> Term {
        for address in self.terms.alternatives(pointer.bits).into_iter().chain([pointer.bits]) {
            if self.tested.borrow_mut().insert(address) {
                let neighbours = self.neighbours.borrow_mut().remove(&address).unwrap_or_default();
                FxHashSet::from_iter(neighbours).into_iter().for_each(|both| self.rule_out_null(address, both));
            }
        }
        if !self.null_is_valid
            && let Some(size) = self.get(pointer.provenance).and_then(|object| object.size).filter(|&size| size > 0)
        {
            let is_inside = self.terms.between(self.offset(pointer), 0, size.into());
            self.obligations.axiom(self.terms.implies(is_inside, self.terms.not(self.terms.is_zero(pointer.bits))));
        }
        self.terms.is_zero(pointer.bits)
    }

    /// No address in an object wraps around. So two in one object are in the order of their offsets, and moving two
    /// pointers alike within their objects keeps their order.
    pub fn note_order(&self, one: Value, other: Value) {
        let terms = self.terms;
        let is_small = |distance: i128| distance != 0 && distance.unsigned_abs() >> (self.pointer_bits - 2) == 0;
        let are_in_bounds = |pointers: [Value; 2]| terms.all(pointers.map(|pointer| self.is_in_bounds(pointer)));
        let is_before = |[one, other]: [Value; 2]| terms.less(Sign::Unsigned, one.bits, other.bits);
        let offset = terms.split_constant(one.bits).1;
        for both in [[one, other], [other, one]] {
            let (premise, order) = match terms.distance(both[0].bits, both[1].bits) {
                Some(distance) if is_small(distance) && one.provenance == other.provenance => {
                    (are_in_bounds(both), terms.boolean(distance > 0))
                }
                None if is_small(offset) && terms.split_constant(other.bits).1 == offset => {
                    let bases = both.map(|pointer| pointer.plus(terms, -offset));
                    (terms.and(are_in_bounds(both), are_in_bounds(bases)), is_before(bases))
                }
                _ => return,
            };
            self.obligations.axiom(terms.implies(premise, terms.equal(is_before(both), order)));
        }
    }

    /// Adds what is known of whether two pointers can be equal.
    pub fn note_comparison(&self, one: Value, other: Value) {
        let terms = self.terms;
        for (pointer, rest) in [(one, other), (other, one)] {
            if terms.value(rest.bits) == Some(0) {
                self.is_null(pointer);
            }
        }
        let is_inside = |pointer: Value| {
            let size = self.get(pointer.provenance).filter(|object| object.has_own_address)?.size?;
            Some(terms.between(self.offset(pointer), 0, size.checked_sub(1)?.into()))
        };
        if let Some((first, second)) =
            is_inside(one).zip(is_inside(other)).filter(|_| one.provenance != other.provenance)
        {
            self.obligations
                .axiom(terms.implies(terms.and(first, second), terms.not(terms.equal(one.bits, other.bits))));
        }
    }
}

impl Object {
    fn let_escape(&mut self, escape: Escape) {
        let earlier = self.escape.unwrap_or(escape);
        self.escape = Some(Escape {
            to_pointers: earlier.to_pointers.min(escape.to_pointers),
            to_events: earlier.to_events.min(escape.to_events),
        });
    }
}

pub fn is_aligned(terms: &Terms, address: Term, alignment: u64) -> Term {
    match alignment.trailing_zeros() {
        0 => TRUE,
        bits => terms.is_zero(terms.truncate(address, bits.min(terms.width(address)))),
    }
}
