//! The steps that the source takes, filed so that the target finds those that it may be taking too.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::access::Access;
use super::loops::{Entry, Turn};
use super::operations::Performed;
use crate::prove::meaning::Scalar;
use crate::prove::memory::Memory;
use crate::prove::terms::{Samples, Term, Terms};

#[derive(Default)]
pub struct Trace<'m> {
    /// Also by address.
    pub accesses: Steps<Access>,
    /// Also by what is called.
    pub calls: Steps<Performed<'m>>,
    pub results: Results,
    pub loop_entries: Steps<Entry>,
    pub turns: Steps<Turn>,
    pub returns: Steps<Vec<Scalar>>,
}

pub struct Step<T> {
    /// Its place among the steps of its kind.
    pub number: usize,
    pub path: Term,
    /// Before the step.
    pub memory: Memory,
    pub what: T,
}

/// Filed under each event that can be the last before them, and under any other terms that were given.
pub struct Steps<T> {
    count: usize,
    by_key: FxHashMap<Term, Vec<Rc<Step<T>>>>,
}

impl<T> Default for Steps<T> {
    fn default() -> Self {
        Steps { count: 0, by_key: FxHashMap::default() }
    }
}

impl<T> Steps<T> {
    pub fn add(&mut self, keys: impl IntoIterator<Item = Term>, path: Term, memory: Memory, what: T) {
        let step = Rc::new(Step { number: self.count, path, memory, what });
        self.count += 1;
        keys.into_iter().for_each(|key| self.by_key.entry(key).or_default().push(step.clone()));
    }

    /// In the order in which they were taken.
    pub fn under(&self, keys: &[Term]) -> Vec<Rc<Step<T>>> {
        let mut steps: Vec<_> = keys.iter().filter_map(|key| self.by_key.get(key)).flatten().cloned().collect();
        steps.sort_by_key(|step| step.number);
        steps.dedup_by_key(|step| step.number);
        steps
    }
}

/// The values that the source computes, each with its path.
#[derive(Default)]
pub struct Results {
    /// Most proofs never look one up, so they are filed only then.
    unfiled: Vec<(Term, Term)>,
    by_samples: FxHashMap<(u32, Samples), Vec<(Term, Term)>>,
    poison_by_bits: FxHashMap<Term, Vec<(Term, Term)>>,
}

impl Results {
    pub fn add(&mut self, path: Term, value: Scalar) {
        self.unfiled.push((path, value.bits));
        self.poison_by_bits.entry(value.bits).or_default().push((path, value.poison));
    }

    /// When the values with these bits are poison.
    pub fn poison_of(&self, bits: Term) -> &[(Term, Term)] {
        self.poison_by_bits.get(&bits).map_or(&[], Vec::as_slice)
    }

    /// Those that may be equal to a value. The negation of each Boolean is among them.
    pub fn like(&mut self, terms: &Terms, value: Term) -> Vec<(Term, Term)> {
        let key = |value: Term| (terms.width(value), terms.samples(value));
        for (path, value) in self.unfiled.drain(..) {
            self.by_samples.entry(key(value)).or_default().push((path, value));
            if terms.width(value) == 1 {
                self.by_samples.entry(key(terms.not(value))).or_default().push((path, terms.not(value)));
            }
        }
        self.by_samples.get(&key(value)).cloned().unwrap_or_default()
    }
}
