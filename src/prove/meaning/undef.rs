//! `undef`, which may be another value at each use.
//!
//! An *origin* is an unknown that may be `undef` in whole or in part: the constant, an argument, a load. A proof holds
//! for every value of every unknown, and the source is free to see the same one at all its uses. So origins need no
//! further thought as long as each result of the target's looks at each of them once. Where two operands share an
//! origin, one of them gets a second *instance* of it. The source takes that instance too if the target was seen to.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Value;
use crate::prove::code::ScalarType;
use crate::prove::terms::{FALSE, Operator, TRUE, Term, Terms, Time};

/// Each origin has two bits in [`Value::origins`]. Beyond this many they share bits, and seem to meet where they do not.
const MOST_ORIGINS: usize = 32;
/// A value of more terms is not built again for another instance.
const MOST_PARTS: usize = 300;
const FIRST_INSTANCES: u64 = 0x5555_5555_5555_5555;

/// What the source has to do to keep up with the target.
#[derive(Clone, Default, PartialEq)]
pub struct Habits {
    /// The arguments of which it takes second instances, and for what. `None` stands for all other origins.
    pub doubled: FxHashSet<(Option<usize>, Use)>,
    /// Whether it computes with the constant as the target does. Otherwise it picks what makes a phi go away.
    pub keeps_constant: bool,
    /// Whether memory at entry and the results of callees are origins too, as a new `noundef` needs.
    pub tracks_all: bool,
    /// Whether nothing is known of what its freezes give, so that the target must keep each for all its uses. That
    /// spares `tracks_all`, which a dropped `freeze` needs.
    pub seals_freezes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    LookedAt,
    /// As an arm of a `select` is.
    PassedOn,
}

/// Names an instance of an origin other than its first.
#[derive(Clone, Copy, Hash)]
pub enum Instance {
    Second,
    /// That of one of the freezes in a turn.
    Frozen {
        turn: Time,
        number: u32,
    },
}

#[derive(Clone, Copy)]
struct Origin {
    bits: Term,
    is_undef: Term,
    argument: Option<usize>,
}

pub struct Undefs<'t> {
    terms: &'t Terms,
    pub habits: Habits,
    /// Those that this round shows to be needed.
    pub wanted: RefCell<Habits>,
    /// The operands of the freezes that are sealed.
    pub sealed: RefCell<FxHashSet<Value>>,
    origins: RefCell<Vec<Origin>>,
    numbers: RefCell<FxHashMap<Term, usize>>,
    /// By its unknown, each other instance: its origin, and what stands for that.
    instances: RefCell<FxHashMap<Term, (Term, Term)>>,
}

impl<'t> Undefs<'t> {
    pub fn new(terms: &'t Terms, habits: &Habits) -> Self {
        Undefs {
            terms,
            habits: habits.clone(),
            wanted: RefCell::new(habits.clone()),
            sealed: RefCell::default(),
            origins: RefCell::default(),
            numbers: RefCell::default(),
            instances: RefCell::default(),
        }
    }

    /// Makes an origin of an unknown value, which is `undef` where a condition holds.
    pub fn origin(&self, value: Value, is_undef: Term, argument: Option<usize>) -> Value {
        if is_undef == FALSE {
            return value;
        }
        let mut origins = self.origins.borrow_mut();
        let number = *self.numbers.borrow_mut().entry(value.bits).or_insert_with(|| {
            origins.push(Origin { bits: value.bits, is_undef, argument });
            origins.len() - 1
        });
        Value { undef: self.terms.or(value.undef, is_undef), origins: 1 << (2 * (number % MOST_ORIGINS)), ..value }
    }

    /// The same, where nothing is known of when it is.
    pub fn perhaps(&self, value: Value, argument: Option<usize>) -> Value {
        self.origin(value, self.varies(value.bits), argument)
    }

    /// What memory holds at entry, or a callee gives.
    pub fn given_from_outside(&self, value: Value) -> Value {
        if self.habits.tracks_all { self.perhaps(value, None) } else { value }
    }

    pub fn constant(&self, ty: ScalarType) -> Value {
        self.origin(
            Value { undef: FALSE, poison: FALSE, ..Value::unknown(self.terms, 0, "undef", (), &[], ty) },
            TRUE,
            None,
        )
    }

    fn constant_like(&self, value: Value) -> Value {
        self.constant(value.ty(self.terms))
    }

    /// Whether the instances of its origins give a term more than one value.
    pub fn varies(&self, bits: Term) -> Term {
        let terms = self.terms;
        let key = if terms.width(bits) == 1 { bits.min(terms.not(bits)) } else { terms.split_constant(bits).0 };
        if terms.value(key).is_some() { FALSE } else { terms.unknown_at(terms.birth(key), "varies", key, &[], 1) }
    }

    /// Where a value is just the constant, which any other may replace.
    pub fn is_constant(&self, value: Value) -> Term {
        let terms = self.terms;
        if value.undef == FALSE {
            return FALSE;
        }
        if terms.width(value.bits) > 1 {
            let is_undef = |term| terms.purpose(term) == Some("undef");
            let paths = terms.map_alternatives(value.bits, |each| terms.boolean(is_undef(each)));
            // One that is chosen for its value, as by `umin`, is not any value.
            return if terms.unknowns(paths).into_iter().any(is_undef) { FALSE } else { paths };
        }
        // A Boolean keeps no choices, but it is the constant wherever it follows that alone.
        let constant = self.constant_like(value).bits;
        let with = |bit| terms.substitute(value.bits, |unknown| (unknown == constant).then_some(bit));
        terms.xor(with(TRUE), with(FALSE))
    }

    /// An operand as an operation sees it.
    pub fn looked_at(&self, value: Value, is_target: bool) -> Value {
        let (terms, is_constant) = (self.terms, self.is_constant(value));
        if is_constant == FALSE || self.habits.keeps_constant {
            return value;
        }
        if is_target {
            self.wanted.borrow_mut().keeps_constant = true;
            return value;
        }
        let zero = Value::constant(terms, value.ty(terms), 0);
        if terms.width(value.bits) == 1 {
            let constant = self.constant_like(value).bits;
            return Value {
                bits: terms.substitute(value.bits, |unknown| (unknown == constant).then_some(FALSE)),
                ..value
            };
        }
        let constant = self.constant_like(value);
        let provenance = without(terms, value.provenance, &|each| each == constant.provenance && value.is_pointer())
            .unwrap_or(zero.provenance);
        let bits = without(terms, value.bits, &|each| terms.purpose(each) == Some("undef")).unwrap_or(zero.bits);
        let undef = terms.and_not(value.undef, is_constant);
        Value { bits, provenance, undef, origins: if undef == FALSE { 0 } else { value.origins }, ..value }
    }

    /// An operand whose instances have nothing to do with those in `others`.
    pub fn apart_from(&self, value: Value, others: u64, uses: &[Use], is_target: bool) -> Value {
        let mut shared = value.origins & others;
        if shared == 0 {
            return value;
        }
        for (bits, origin) in self.origins_in(shared) {
            let mut habits = uses.iter().map(|&each| (origin.argument, each));
            if is_target {
                self.wanted.borrow_mut().doubled.extend(habits);
            } else if !habits.any(|habit| self.habits.doubled.contains(&habit)) {
                shared &= !bits;
            }
        }
        if shared == 0 {
            return value;
        }
        let has_room = shared & FIRST_INSTANCES == shared && (value.origins | others) & shared << 1 == 0;
        match has_room.then(|| self.instance(value, shared, Instance::Second)).flatten() {
            Some(other) => Value { origins: value.origins & !shared | shared << 1, ..other },
            None => self.opaque_instance(value, others),
        }
    }

    fn origins_in(&self, set: u64) -> Vec<(u64, Origin)> {
        let origins = self.origins.borrow();
        let all = origins.iter().enumerate().map(|(number, &origin)| (0b11 << (2 * (number % MOST_ORIGINS)), origin));
        self.terms.spend(origins.len());
        all.filter(|(bits, _)| set & bits != 0).collect()
    }

    /// A value with another instance of some origins. `None` if they are second instances already, or it is too large.
    pub fn instance(&self, value: Value, origins: u64, which: Instance) -> Option<Value> {
        let terms = self.terms;
        let is_large = || terms.parts(&[value.bits, value.poison, value.provenance], |_| true).len() > MOST_PARTS;
        if origins & FIRST_INSTANCES != origins || is_large() {
            return None;
        }
        let other = |Origin { bits, is_undef, .. }| {
            let turn = if let Instance::Frozen { turn, .. } = which { turn } else { 0 };
            let unknown =
                terms.unknown_at(turn.max(terms.birth(bits)), "instance", (bits, which), &[], terms.width(bits));
            *self.instances.borrow_mut().entry(unknown).or_insert_with(|| (bits, terms.choose(is_undef, unknown, bits)))
        };
        let others: FxHashMap<Term, Term> =
            self.origins_in(origins).into_iter().map(|(_, origin)| other(origin)).collect();
        let replaced = |term| terms.substitute(term, |unknown| others.get(&unknown).copied());
        Some(Value {
            bits: replaced(value.bits),
            poison: replaced(value.poison),
            provenance: replaced(value.provenance),
            ..value
        })
    }

    /// A value of the source's, with the instances that one of the target's has frozen. `None` if it has none.
    pub fn as_frozen_in(&self, source: Value, target: Value) -> Option<Value> {
        let (terms, instances) = (self.terms, self.instances.borrow());
        if source.origins == 0 || instances.is_empty() {
            return None;
        }
        let origins: FxHashSet<Term> =
            self.origins_in(source.origins).into_iter().map(|(_, origin)| origin.bits).collect();
        let own = terms.unknowns(source.bits);
        let frozen = terms
            .unknowns(target.bits)
            .into_iter()
            .filter(|unknown| !own.contains(unknown))
            .filter_map(|unknown| instances.get(&unknown).copied());
        let others: FxHashMap<Term, Term> = frozen.filter(|(origin, _)| origins.contains(origin)).collect();
        let replaced = |term| terms.substitute(term, |unknown| others.get(&unknown).copied());
        (!others.is_empty()).then(|| Value {
            bits: replaced(source.bits),
            poison: replaced(source.poison),
            provenance: replaced(source.provenance),
            ..source
        })
    }

    /// A new origin that stands for any instance of a value.
    fn opaque_instance(&self, value: Value, others: u64) -> Value {
        let (terms, mut number) = (self.terms, 0);
        loop {
            let unknown = Value::unknown(
                terms,
                value.birth(terms),
                "any instance",
                (value.bits, value.provenance, value.poison, number),
                &[],
                value.ty(terms),
            );
            let other = self.origin(unknown, TRUE, None);
            if other.origins & others == 0 || number == MOST_ORIGINS {
                let is_open = terms.or(value.undef, self.varies(value.poison));
                return Value {
                    undef: value.undef,
                    origins: other.origins,
                    ..Value::choose(terms, is_open, other, value)
                };
            }
            number += 1;
        }
    }
}

/// A choice with some alternatives left out. `None` if that leaves none.
fn without(terms: &Terms, term: Term, is_left_out: &dyn Fn(Term) -> bool) -> Option<Term> {
    let mut done: FxHashMap<Term, Option<Term>> = FxHashMap::default();
    for part in terms.parts(&[term], |operator| operator == Operator::Choose) {
        let rest = match terms.operands(part, Operator::Choose) {
            Some([condition, then, otherwise]) => match (done[&then], done[&otherwise]) {
                (Some(then), Some(otherwise)) => Some(terms.choose(condition, then, otherwise)),
                (then, otherwise) => then.or(otherwise),
            },
            None => Some(part).filter(|&part| !is_left_out(part)),
        };
        done.insert(part, rest);
    }
    done[&term]
}
