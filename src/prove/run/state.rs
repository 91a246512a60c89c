//! Where a run stands: on which paths, with what in memory, and with what in each variable.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::ir::LocalId;
use crate::prove::code::lanes::Lane;
use crate::prove::meaning::Scalar;
use crate::prove::memory::{Memories, Memory};
use crate::prove::terms::{FALSE, TRUE, Term, Terms};

#[derive(Clone)]
pub struct State {
    pub path: Term,
    pub memory: Memory,
    pub variables: BTreeMap<Variable, Scalar>,
}

/// A slot whose address is only ever used to load and store is *private*. Its contents are variables like the results
/// of instructions, so it makes no difference whether it was promoted to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// One lane of an instruction's result.
    Value(LocalId, usize),
    /// What a private slot holds at an offset.
    Cell(LocalId, u64, Lane),
    /// Whether a slot's lifetime has started.
    IsLive(LocalId),
}

impl State {
    pub fn at_entry() -> State {
        State { path: TRUE, memory: Memories::AT_ENTRY, variables: BTreeMap::new() }
    }

    /// `None` for a result that is not defined here.
    pub fn get(&self, terms: &Terms, variable: Variable) -> Option<Scalar> {
        self.variables.get(&variable).copied().or_else(|| match variable {
            Variable::Value(..) => None,
            Variable::Cell(_, _, lane) => Some(Scalar::undef(terms, lane)),
            Variable::IsLive(_) => Some(Scalar::defined(FALSE)),
        })
    }

    pub fn define(&mut self, local: LocalId, lanes: &[Scalar]) {
        self.variables.extend(lanes.iter().enumerate().map(|(lane, &scalar)| (Variable::Value(local, lane), scalar)));
    }

    pub fn value(&self, local: LocalId) -> Vec<Scalar> {
        self.variables
            .range(Variable::Value(local, 0)..=Variable::Value(local, usize::MAX))
            .map(|(_, &scalar)| scalar)
            .collect()
    }

    pub fn keep_values(&mut self, live: &FxHashSet<LocalId>) {
        self.variables.retain(|variable, _| !matches!(variable, Variable::Value(local, _) if !live.contains(local)));
    }

    pub fn empty_slot(&mut self, slot: LocalId) {
        self.variables.retain(|variable, _| !matches!(variable, Variable::Cell(owner, ..) if *owner == slot));
    }

    /// One state for several whose paths exclude each other. There must be at least one.
    pub fn merged(terms: &Terms, memories: &mut Memories, mut states: Vec<State>) -> State {
        if states.len() == 1 {
            return states.remove(0);
        }
        let junction = Junction::new(terms, states.iter().map(|state| state.path));
        let all: BTreeSet<Variable> = states.iter().flat_map(|state| state.variables.keys()).copied().collect();
        let merge = |variable: Variable| {
            let values = states.iter().map(|state| state.get(terms, variable)).collect::<Option<Vec<_>>>()?;
            Some((variable, junction.scalar(terms, values)?))
        };
        let memory = junction.memory(memories, states.iter().map(|state| state.memory).collect());
        State { path: junction.path, memory, variables: all.into_iter().filter_map(merge).collect() }
    }
}

/// Some paths that exclude each other, where they meet.
pub struct Junction {
    pub path: Term,
    /// For each path, what tells it from those after it. Conditions that all of them share are left out.
    selectors: Vec<Term>,
}

impl Junction {
    pub fn new(terms: &Terms, paths: impl DoubleEndedIterator<Item = Term>) -> Junction {
        let mut junction = Junction { path: FALSE, selectors: Vec::new() };
        for path in paths.rev() {
            junction.path = terms.or(junction.path, path);
            junction.selectors.push(terms.given(path, junction.path));
        }
        junction.selectors.reverse();
        junction
    }

    /// Chooses among one thing for each path.
    pub fn choose<T: PartialEq>(&self, things: Vec<T>, mut choose: impl FnMut(Term, T, T) -> T) -> Option<T> {
        let mut from_last = things.into_iter().zip(&self.selectors).rev();
        let last = from_last.next()?.0;
        Some(
            from_last.fold(
                last,
                |rest, (thing, &selector)| if thing == rest { rest } else { choose(selector, thing, rest) },
            ),
        )
    }

    /// `None` if they are not of one type.
    pub fn scalar(&self, terms: &Terms, values: Vec<Scalar>) -> Option<Scalar> {
        if !values.windows(2).all(|two| two[0].lane(terms) == two[1].lane(terms)) {
            return None;
        }
        self.choose(values, |selector, then, otherwise| Scalar::choose(terms, selector, then, otherwise))
    }

    pub fn memory(&self, memories: &mut Memories, all: Vec<Memory>) -> Memory {
        self.choose(all, |selector, then, otherwise| memories.choose(selector, then, otherwise))
            .unwrap_or(Memories::AT_ENTRY)
    }
}
