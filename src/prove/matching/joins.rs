//! Where paths meet, the two sides may choose among the same things in other orders, as after a threaded jump. The target
//! takes the source's choices where it can, so that what follows is the same again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cover::same_clock;
use super::memory::{Moment, same_memory};
use super::refine::Refiner;
use crate::prove::encode::State;
use crate::prove::meaning::Value;
use crate::prove::memory::Memory;
use crate::prove::obligations::Depth;
use crate::prove::terms::{Operator, Term, Terms};

const MOST_TRIED: usize = 3;

#[derive(Default)]
pub struct Joins {
    /// The source's states without their variables, by their paths and the latest event that they can come after.
    states: FxHashMap<(Term, Option<u128>), Vec<State>>,
    /// Its choices, by each of their alternatives. Few proofs look for one, so they are filed only then.
    choices: FxHashMap<Term, Vec<Value>>,
    unfiled: Vec<Value>,
    /// What the source has, or the target has looked for already.
    settled_values: FxHashSet<Value>,
    settled_memories: FxHashSet<Memory>,
    /// The memories that the target has had, so that it is past them.
    passed: FxHashSet<Memory>,
}

fn key(terms: &Terms, state: &State) -> (Term, Option<u128>) {
    (state.path, terms.alternatives(state.clock).into_iter().filter_map(|event| terms.value(event)).max())
}

fn is_choice(terms: &Terms, value: &Value) -> bool {
    terms.operator(value.bits) == Operator::Choose
}

impl Joins {
    pub fn add(&mut self, terms: &Terms, state: &State) {
        terms.spend(state.variables.len() / 4);
        state.variables.iter().for_each(|&value| self.add_value(terms, value));
        self.settled_memories.extend(&state.memory);
        let history = State { variables: Vec::new(), memory: state.memory.clone(), ..*state };
        self.states.entry(key(terms, state)).or_default().push(history);
    }

    /// The target may have a phi for what the source loads.
    pub fn add_value(&mut self, terms: &Terms, value: Value) {
        if is_choice(terms, &value) && self.settled_values.insert(value) {
            self.unfiled.push(value);
        }
    }

    pub fn adopt(&mut self, refiner: &Refiner, state: &mut State) {
        self.adopt_history(refiner, state);
        let (terms, attempt, mut adopted) = (refiner.world.terms, state.attempt(Depth::Logic), FxHashMap::default());
        for own in state.variables.iter_mut().filter(|value| is_choice(terms, value)) {
            if self.settled_values.insert(*own) {
                let mut candidates = self.like(terms, *own).into_iter();
                adopted.extend(
                    candidates
                        .find(|&value| refiner.can_adopt(attempt, value, *own).is_ok())
                        .map(|value| (*own, value)),
                );
            }
            *own = adopted.get(own).copied().unwrap_or(*own);
        }
    }

    fn adopt_history(&mut self, refiner: &Refiner, state: &mut State) {
        let (world, terms, attempt) = (refiner.world, refiner.world.terms, state.attempt(Depth::Logic));
        let Some(theirs) = self.states.get(&key(terms, state)) else { return };
        if theirs[0].clock != state.clock {
            let is_same = |one, other| terms.entails(attempt.path, same_clock(terms, one, other));
            let State { clock, barrier, epoch, .. } = theirs[0];
            if is_same(clock, state.clock) && is_same(barrier, state.barrier) && is_same(epoch, state.epoch) {
                (state.clock, state.barrier, state.epoch) = (clock, barrier, epoch);
            }
        }
        for (region, own) in state.memory.iter_mut().enumerate().filter(|&(region, _)| world.storage.is_paired[region])
        {
            if self.settled_memories.insert(*own) {
                terms.spend(theirs.len());
                let mut candidates: Vec<Memory> = theirs.iter().map(|state| state.memory[region]).collect();
                candidates.dedup();
                candidates.retain(|memory| !self.passed.contains(memory));
                let is_same = |&memory: &Memory| same_memory(refiner, attempt, [memory, *own], Moment::Event).is_ok();
                *own = candidates.into_iter().take(MOST_TRIED).find(is_same).unwrap_or(*own);
            }
            self.passed.insert(*own);
        }
    }

    /// The source's choices whose alternatives are the most like those of one.
    fn like(&mut self, terms: &Terms, own: Value) -> Vec<Value> {
        const MOST_RANKED: usize = 64;
        for value in self.unfiled.drain(..) {
            terms
                .alternatives(value.bits)
                .into_iter()
                .for_each(|each| self.choices.entry(each).or_default().push(value));
        }
        let alternatives = terms.alternatives(own.bits);
        let mut sharing: Vec<&Vec<Value>> = alternatives.iter().filter_map(|each| self.choices.get(each)).collect();
        sharing.sort_by_key(|values| values.len());
        let mut seen = FxHashSet::default();
        let distinct = sharing.into_iter().flatten().copied().filter(|&value| seen.insert(value));
        let mut ranked = Vec::new();
        for value in distinct.take(MOST_RANKED).filter(|value| value.origins == own.origins) {
            let theirs = terms.alternatives(value.bits);
            let common = theirs.iter().filter(|each| alternatives.contains(each)).count();
            let odd = theirs.len() + alternatives.len() - 2 * common;
            ranked.push((odd, value));
        }
        ranked.sort_by_key(|&(odd, _)| odd);
        ranked.into_iter().take(MOST_TRIED).map(|(_, value)| value).collect()
    }
}
