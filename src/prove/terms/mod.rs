//! One table of bit-vector terms for both functions. Equal terms are one entry, so what did not change is the same
//! [`Term`] on both sides, and never reaches a solver.
//!
//! The constructors normalize as they go. A term of width 1 is a Boolean, and is kept as a BDD.

mod arithmetic;
mod bdd;
mod choice;
mod circuit;
mod comparison;
mod evaluate;
mod float;
mod fold;
pub mod guess;
pub mod integers;
mod print;
mod range;
mod rewrite;
mod sample;
pub mod smt;
#[cfg(test)]
mod tests;
mod widths;

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use bdd::Diagrams;
pub use circuit::Circuit;
pub use float::{FloatOperator, Format, Rounding};
use range::Range;
pub use sample::Samples;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

/// The widest term. Constants are held in a `u128`.
pub const MOST_BITS: u32 = 128;

/// Calls and loops are numbered as a run comes to them, from 1 on. A term's *birth* is the last of them that it
/// depends on, so one that was born before a loop is the same in every turn.
pub type Time = u32;

/// Names an unknown value or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
}

/// Shifts and divisions are total, as in SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Constant(u128),
    /// A variable, or an uninterpreted function of the operands.
    Unknown(Name),
    /// A node of a BDD: an atom, and the Booleans for when it holds and when it does not.
    Decide,
    /// A Boolean, and the values for when it holds and when it does not.
    Choose,
    /// Of any number of operands.
    Sum,
    Multiply,
    Divide(Sign),
    Remainder(Sign),
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
    Extend(Sign),
    Truncate,
    /// A term is less than a constant, as unsigned numbers. Every comparison with a constant comes down to these, and
    /// so does equality.
    Below,
    Less(Sign),
    /// An offset is at most the size of an object. There are so many of these that the solver seldom sees into them.
    InBounds,
    Overflows(Arithmetic, Sign),
    /// A large BDD, as one atom of others.
    Folded,
    Float(FloatOperator, Format),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub operator: Operator,
    pub width: u32,
    pub operands: SmallVec<[Term; 3]>,
}

impl Node {
    fn new(operator: Operator, width: u32, operands: &[Term]) -> Node {
        Node { operator, width, operands: SmallVec::from_slice(operands) }
    }
}

struct Entry {
    node: Node,
    range: Range,
    birth: Time,
    /// How often a constant was added to a choice on the way to this term.
    offset_choices: u8,
    /// About how many nodes a BDD needs to say which of its alternatives it is.
    weight: u16,
}

pub struct Terms {
    entries: RefCell<Vec<Entry>>,
    ids: RefCell<FxHashMap<Node, Term>>,
    /// The nodes of BDDs have a smaller table of their own, since most of the time goes into these.
    diagrams: RefCell<Diagrams>,
    names: RefCell<FxHashMap<(&'static str, KeyBytes), Name>>,
    /// By name, what it stands for and when it is born.
    purposes: RefCell<Vec<(&'static str, Time)>>,
    /// The results of the operations that recurse.
    memo: RefCell<FxHashMap<Memo, Term>>,
    samples: RefCell<FxHashMap<Term, Samples>>,
    steps_left: Cell<u64>,
}

#[derive(PartialEq, Eq, Hash)]
enum Memo {
    If(Term, Term, Term),
    Restrict(Term, Term),
    Overlap(Term, Term, bool),
    Truncate(Term, u32),
    Between(Term, Term, Term),
    InBounds(Term, Term),
}

impl Terms {
    /// A new entry takes as much time and memory as about this many steps on a BDD.
    const STEPS_AN_ENTRY: usize = 4;

    /// A table that gives up after so many steps.
    pub fn new(most_steps: u64) -> Terms {
        let terms = Terms {
            entries: RefCell::default(),
            ids: RefCell::default(),
            diagrams: RefCell::default(),
            names: RefCell::default(),
            purposes: RefCell::default(),
            memo: RefCell::default(),
            samples: RefCell::default(),
            steps_left: Cell::new(most_steps),
        };
        assert_eq!([terms.constant(0, 1), terms.constant(1, 1)], [FALSE, TRUE]);
        terms
    }

    /// Once this holds, every term that is made may be wrong, and nothing may be concluded from any.
    pub fn is_exhausted(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn steps_left(&self) -> u64 {
        self.steps_left.get()
    }

    /// Counts some steps of work, and says whether there are any left.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps as u64));
        !self.is_exhausted()
    }

    /// What some work comes to, unless it takes more steps than this. Running out of those leaves the table sound, as
    /// long as the work keeps no term that it makes from then on.
    pub fn within_steps<T>(&self, most_steps: u64, work: impl FnOnce() -> T) -> Option<T> {
        let held_back = self.steps_left().saturating_sub(most_steps);
        self.steps_left.update(|left| left - held_back);
        let result = Some(work()).filter(|_| !self.is_exhausted());
        self.steps_left.update(|left| left + held_back);
        result
    }

    fn with_entry<T>(&self, term: Term, read: impl FnOnce(&Entry) -> T) -> T {
        read(&self.entries.borrow()[term.0 as usize])
    }

    pub fn node(&self, term: Term) -> Node {
        match self.as_decision(term) {
            Some(decision) => {
                let operands = smallvec![decision.atom, decision.then, decision.otherwise];
                Node { operator: Operator::Decide, width: 1, operands }
            }
            None => self.with_entry(term, |Entry { node, .. }| Node::new(node.operator, node.width, &node.operands)),
        }
    }

    pub fn operator(&self, term: Term) -> Operator {
        if term.is_decision() { Operator::Decide } else { self.with_entry(term, |entry| entry.node.operator) }
    }

    pub fn width(&self, term: Term) -> u32 {
        if term.is_decision() { 1 } else { self.with_entry(term, |entry| entry.node.width) }
    }

    pub fn birth(&self, term: Term) -> Time {
        match self.as_decision(term) {
            Some(decision) => decision.birth,
            None => self.with_entry(term, |entry| entry.birth),
        }
    }

    /// The operands of `term`, if it has this operator and this many.
    pub fn operands<const N: usize>(&self, term: Term, operator: Operator) -> Option<[Term; N]> {
        if self.operator(term) != operator {
            return None;
        }
        match self.as_decision(term) {
            Some(decision) => [decision.atom, decision.then, decision.otherwise][..].try_into().ok(),
            None => self.with_entry(term, |entry| entry.node.operands[..].try_into().ok()),
        }
    }

    /// Bits beyond the width are dropped.
    pub fn constant(&self, value: u128, width: u32) -> Term {
        self.intern(Operator::Constant(value & mask(width)), width, &[])
    }

    /// A constant as wide as `other`.
    pub fn constant_like(&self, value: i128, other: Term) -> Term {
        self.constant(value as u128, self.width(other))
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        match self.operator(term) {
            Operator::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn signed_value(&self, term: Term) -> Option<i128> {
        Some(signed(self.value(term)?, self.width(term)))
    }

    /// A value of which nothing is known but that equal purposes, keys and operands give equal results. It is born
    /// with its operands, so the key must not hold anything that varies from turn to turn of a loop.
    pub fn unknown(&self, purpose: &'static str, key: impl Hash, operands: &[Term], width: u32) -> Term {
        self.unknown_at(0, purpose, key, operands, width)
    }

    /// The same, for one that is born no earlier than at some time.
    pub fn unknown_at(&self, time: Time, purpose: &'static str, key: impl Hash, operands: &[Term], width: u32) -> Term {
        let widths: SmallVec<[u32; 4]> = operands.iter().map(|&operand| self.width(operand)).collect();
        // Keys are compared whole, so two names never collide.
        let mut bytes = KeyBytes::default();
        (time, key, width, widths).hash(&mut bytes);
        let name = *self.names.borrow_mut().entry((purpose, bytes)).or_insert_with(|| {
            let mut purposes = self.purposes.borrow_mut();
            purposes.push((purpose, time));
            Name(purposes.len() as u32 - 1)
        });
        self.apply(Operator::Unknown(name), width, operands)
    }

    /// What an unknown was made for.
    pub fn purpose(&self, term: Term) -> Option<&'static str> {
        let Operator::Unknown(name) = self.operator(term) else { return None };
        Some(self.purposes.borrow()[name.0 as usize].0)
    }

    /// The node as it stands. One of width 1 is an atom, which a BDD then asks about.
    fn apply(&self, operator: Operator, width: u32, operands: &[Term]) -> Term {
        let term = self.intern(operator, width, operands);
        if width == 1 { self.holding(term) } else { term }
    }

    fn intern(&self, operator: Operator, width: u32, operands: &[Term]) -> Term {
        let node = Node::new(operator, width, operands);
        if let Some(&known) = self.ids.borrow().get(&node) {
            return known;
        }
        self.spend(Self::STEPS_AN_ENTRY + operands.len());
        let own_birth = match operator {
            Operator::Unknown(name) => self.purposes.borrow()[name.0 as usize].1,
            _ => 0,
        };
        let entry = Entry {
            range: self.range_of_new(&node),
            birth: operands.iter().map(|&operand| self.birth(operand)).fold(own_birth, Time::max),
            offset_choices: self.offset_choices_of_new(&node),
            weight: self.weight_of_new(&node),
            node: Node::new(operator, width, operands),
        };
        let mut entries = self.entries.borrow_mut();
        let term = Term(entries.len() as u32);
        entries.push(entry);
        self.ids.borrow_mut().insert(node, term);
        term
    }

    fn remembered(&self, question: Memo, work_out: impl FnOnce() -> Term) -> Term {
        if let Some(&known) = self.memo.borrow().get(&question) {
            return known;
        }
        let answer = work_out();
        if self.spend(1) {
            self.memo.borrow_mut().insert(question, answer);
        }
        answer
    }

    /// `roots` and what they are made of, operands first. It looks into a node only if `enters` says so.
    pub fn parts(&self, roots: &[Term], enters: impl Fn(Operator) -> bool) -> Vec<Term> {
        self.parts_within(roots, |term| enters(self.operator(term)))
    }

    fn parts_within(&self, roots: &[Term], enters: impl Fn(Term) -> bool) -> Vec<Term> {
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, has_its_operands)) = pending.pop() {
            if has_its_operands {
                parts.push(term);
            } else if seen.insert(term) {
                pending.push((term, true));
                if enters(term) {
                    pending.extend(self.node(term).operands.iter().rev().map(|&operand| (operand, false)));
                }
            }
        }
        self.spend(parts.len() / 2);
        parts
    }

    /// The unknowns in a term, in order, but for those that are only operands of other unknowns.
    pub fn unknowns(&self, term: Term) -> Vec<Term> {
        let is_unknown = |operator| matches!(operator, Operator::Unknown(_));
        let mut parts = self.parts(&[term], |operator| !is_unknown(operator));
        parts.retain(|&part| is_unknown(self.operator(part)));
        parts.sort_unstable();
        parts
    }
}

/// Collects what `Hash` writes, which tells any two values of one type apart.
#[derive(Default, PartialEq, Eq, Hash)]
struct KeyBytes(SmallVec<[u8; 64]>);

impl std::hash::Hasher for KeyBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        crate::hash::hash(self)
    }
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (MOST_BITS - width)
}

pub fn sign_bit(width: u32) -> u128 {
    1 << (width - 1)
}

pub fn signed(value: u128, width: u32) -> i128 {
    (value << (MOST_BITS - width)) as i128 >> (MOST_BITS - width)
}
