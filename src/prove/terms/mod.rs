//! One table of bit-vector terms for both functions. Equal terms are one entry, so what did not change is the same
//! [`Term`] on both sides, and never reaches a solver.
//!
//! The constructors normalize as they go. A term of width 1 is a Boolean, and is kept as a decision diagram.

mod arithmetic;
mod boolean;
mod comparison;
mod range;
mod sample;
pub mod smt;
#[cfg(test)]
mod tests;
mod widths;

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use boolean::Decision;
use range::Range;
pub use sample::Samples;

/// A term comes after all that it is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

/// The widest term. Constants are held in a `u128`.
pub const MOST_BITS: u32 = 128;

/// Names an unknown value or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    Unknown(Symbol),
    /// A node of a decision diagram: an atom, and the Booleans for when it holds and when it does not.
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
    Equal,
    Less(Sign),
    /// An offset is at most the size of an object. There are so many of these that the solver seldom sees into them.
    InBounds,
    Overflows(Arithmetic, Sign),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub operator: Operator,
    pub width: u32,
    pub operands: SmallVec<[Term; 3]>,
}

pub struct Terms {
    nodes: RefCell<Vec<(Node, Range)>>,
    ids: RefCell<FxHashMap<Node, Term>>,
    /// Beside `nodes`, and far smaller, since most of the time goes into walking these.
    decisions: RefCell<Vec<Option<Decision>>>,
    symbols: RefCell<FxHashMap<(&'static str, Vec<u8>), Symbol>>,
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
    Equal(Term, Term),
}

impl Terms {
    /// A table that gives up after so many steps on decision diagrams.
    pub fn new(most_steps: u64) -> Terms {
        let terms = Terms {
            nodes: RefCell::default(),
            ids: RefCell::default(),
            decisions: RefCell::default(),
            symbols: RefCell::default(),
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

    /// Counts a step of work, and says whether there was one left.
    pub fn take_step(&self) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(1));
        !self.is_exhausted()
    }

    /// A term that all those made so far come before, and no later one does.
    pub fn watermark(&self) -> Term {
        Term(self.nodes.borrow().len() as u32)
    }

    pub fn node(&self, term: Term) -> Node {
        self.nodes.borrow()[term.0 as usize].0.clone()
    }

    pub fn operator(&self, term: Term) -> Operator {
        self.nodes.borrow()[term.0 as usize].0.operator
    }

    pub fn width(&self, term: Term) -> u32 {
        self.nodes.borrow()[term.0 as usize].0.width
    }

    /// The operands of `term`, if it has this operator and this many.
    pub fn operands<const N: usize>(&self, term: Term, operator: Operator) -> Option<[Term; N]> {
        let node = &self.nodes.borrow()[term.0 as usize].0;
        if node.operator == operator { node.operands[..].try_into().ok() } else { None }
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

    /// The symbol for a purpose and a key. They are compared whole, so two symbols never collide.
    pub fn symbol(&self, purpose: &'static str, key: impl Hash) -> Symbol {
        let mut bytes = KeyBytes::default();
        key.hash(&mut bytes);
        let mut symbols = self.symbols.borrow_mut();
        let next = Symbol(symbols.len() as u32);
        *symbols.entry((purpose, bytes.0)).or_insert(next)
    }

    /// A value of which nothing is known but that equal purposes, keys and operands give equal results.
    pub fn unknown(&self, purpose: &'static str, key: impl Hash, operands: &[Term], width: u32) -> Term {
        let widths: SmallVec<[u32; 4]> = operands.iter().map(|&operand| self.width(operand)).collect();
        self.apply(Operator::Unknown(self.symbol(purpose, (key, width, widths))), width, operands)
    }

    /// The node as it stands. One of width 1 is an atom, which a decision diagram then asks about.
    fn apply(&self, operator: Operator, width: u32, operands: &[Term]) -> Term {
        let term = self.intern(operator, width, operands);
        if width == 1 { self.holding(term) } else { term }
    }

    fn intern(&self, operator: Operator, width: u32, operands: &[Term]) -> Term {
        let node = Node { operator, width, operands: operands.into() };
        if let Some(&known) = self.ids.borrow().get(&node) {
            return known;
        }
        let (term, range) = (self.watermark(), self.range_of_new(&node));
        let decision = self.decision_of_new(&node);
        self.decisions.borrow_mut().push(decision);
        self.nodes.borrow_mut().push((node.clone(), range));
        self.ids.borrow_mut().insert(node, term);
        term
    }

    fn remembered(&self, question: Memo, work_out: impl FnOnce() -> Term) -> Term {
        if let Some(&known) = self.memo.borrow().get(&question) {
            return known;
        }
        let answer = work_out();
        self.memo.borrow_mut().insert(question, answer);
        answer
    }

    /// `roots` and what they are made of, operands first. It looks into a node only if `enters` says so.
    pub fn parts(&self, roots: &[Term], enters: impl Fn(Operator) -> bool) -> Vec<Term> {
        let (nodes, mut seen, mut pending) = (self.nodes.borrow(), FxHashSet::default(), roots.to_vec());
        while let Some(term) = pending.pop() {
            let node = &nodes[term.0 as usize].0;
            if seen.insert(term) && enters(node.operator) {
                pending.extend(&node.operands);
            }
        }
        let mut parts = Vec::from_iter(seen);
        parts.sort_unstable();
        parts
    }

    /// The unknowns in a term, but for those that are only operands of other unknowns.
    pub fn unknowns(&self, term: Term) -> Vec<Term> {
        let is_unknown = |operator| matches!(operator, Operator::Unknown(_));
        let mut parts = self.parts(&[term], |operator| !is_unknown(operator));
        parts.retain(|&part| is_unknown(self.operator(part)));
        parts
    }
}

/// Collects what `Hash` writes, which tells any two values of one type apart.
#[derive(Default)]
struct KeyBytes(Vec<u8>);

impl std::hash::Hasher for KeyBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        crate::hash::hash(&self.0)
    }
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (MOST_BITS - width)
}

pub fn sign_bit(width: u32) -> u128 {
    1 << (width - 1)
}

fn signed(value: u128, width: u32) -> i128 {
    (value << (MOST_BITS - width)) as i128 >> (MOST_BITS - width)
}
