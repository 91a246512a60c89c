//! Where a run stands: on which paths, after which events, with what in memory and in each variable.

use smallvec::SmallVec;

use super::world::World;
use crate::prove::meaning::Value;
use crate::prove::memory::Memory;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Term, Terms, Time};

#[derive(Clone)]
pub struct State {
    /// Where control comes here, if every call returns and every loop ends.
    pub path: Term,
    /// The last event, the last that may not have ended, and the last that may have freed. Each chooses among numbers.
    pub clock: Term,
    pub barrier: Term,
    pub epoch: Term,
    /// The event of the innermost loop that this is a turn of.
    pub turn: Time,
    /// That of the last turn which came by a place where it may spin. It chooses among numbers too.
    pub spun: Term,
    /// By region.
    pub memory: SmallVec<[Memory; 4]>,
    /// Between blocks, the values of the variables that the next one needs.
    pub variables: Vec<Value>,
}

impl State {
    pub fn attempt(&self, depth: Depth) -> Attempt {
        Attempt { path: self.path, case: self.path, barrier: self.barrier, depth }
    }

    pub fn within(&self, terms: &Terms, condition: Term) -> State {
        State { path: terms.and(self.path, condition), ..self.clone() }
    }

    /// One state for several whose paths exclude each other. `None` if no path is left.
    pub fn merged(world: &World, mut states: Vec<State>) -> Option<State> {
        states.retain(|state| state.path != FALSE);
        if states.len() <= 1 {
            return states.pop();
        }
        // So that it makes no difference in which order the paths were run.
        states.sort_by_key(|state| state.path);
        let (terms, first) = (world.terms, &states[0]);
        let junction = Junction::new(terms, states.iter().map(|state| state.path));
        terms.spend(states.len() * (first.variables.len() + first.memory.len()) / 4);
        let term = |of: fn(&State) -> Term| junction.term(terms, states.iter().map(of));
        Some(State {
            path: junction.path,
            clock: term(|state| state.clock),
            barrier: term(|state| state.barrier),
            epoch: term(|state| state.epoch),
            turn: first.turn,
            spun: term(|state| state.spun),
            memory: (0..first.memory.len())
                .map(|region| junction.memory(world, states.iter().map(|state| state.memory[region])))
                .collect(),
            variables: (0..first.variables.len())
                .map(|index| junction.value(terms, states.iter().map(|state| state.variables[index])))
                .collect(),
        })
    }
}

/// Some paths that exclude each other, where they meet. Its methods take one thing for each path, and there must be one.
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
        junction
    }

    fn choose<T: PartialEq>(&self, things: impl DoubleEndedIterator<Item = T>, choose: impl Fn(Term, T, T) -> T) -> T {
        let mut from_last = things.rev().zip(&self.selectors);
        let (last, _) = from_last.next().expect("a junction has a path");
        from_last
            .fold(last, |rest, (thing, &selector)| if thing == rest { rest } else { choose(selector, thing, rest) })
    }

    pub fn term(&self, terms: &Terms, all: impl DoubleEndedIterator<Item = Term>) -> Term {
        self.choose(all, |selector, then, otherwise| terms.choose(selector, then, otherwise))
    }

    pub fn value(&self, terms: &Terms, all: impl DoubleEndedIterator<Item = Value>) -> Value {
        self.choose(all, |selector, then, otherwise| Value::choose(terms, selector, then, otherwise))
    }

    pub fn memory(&self, world: &World, all: impl DoubleEndedIterator<Item = Memory>) -> Memory {
        self.choose(all, |selector, then, otherwise| world.memories.choose(selector, then, otherwise))
    }
}
