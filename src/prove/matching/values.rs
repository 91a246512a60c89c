//! Gives a result the source's spelling, if that computes the same. Then all that follows from it is the same too.

use super::refine::Refiner;
use super::trace::Results;
use crate::prove::encode::{Standard, State};
use crate::prove::meaning::Value;
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Term};

pub fn as_the_source_computes(
    refiner: &Refiner,
    results: &mut Results,
    state: &State,
    value: Value,
    other_bits: Option<Term>,
) -> Value {
    let terms = refiner.world.terms;
    let bits = match other_bits {
        _ if !results.is_new(terms, value.bits) => value.bits,
        Some(other) if !results.is_new(terms, other) => other,
        _ => as_frozen(refiner, state, value)
            .or_else(|| equal_result(refiner, results, state, value))
            .unwrap_or(value.bits),
    };
    let value = Value { bits, ..value };
    Value { poison: poison_of_the_source(refiner, results, state, value).unwrap_or(value.poison), ..value }
}

fn equal_result(refiner: &Refiner, results: &mut Results, state: &State, value: Value) -> Option<Term> {
    const MOST_TRIED: usize = 2;
    let (terms, obligations) = (refiner.world.terms, refiner.world.obligations);
    let mut candidates = results.like(terms, value.bits);
    if candidates.is_empty() {
        return None;
    }
    let unknowns = obligations.unknowns_in(value.bits);
    let paths = |filed: Term| results.of(filed).iter().map(|&(path, _)| path);
    candidates.retain(|&(bits, filed)| {
        obligations.unknowns_in(bits) == unknowns && paths(filed).any(|path| terms.overlaps(path, state.path))
    });
    candidates.sort_by_key(|&(_, filed)| !paths(filed).any(|path| path == state.path));
    let attempt = state.attempt(Depth::Quick).within(terms, terms.not(value.poison));
    candidates
        .into_iter()
        .take(MOST_TRIED)
        .map(|(bits, _)| bits)
        .find(|&bits| obligations.are_equal(attempt, bits, value.bits))
}

/// The target may have moved a `freeze` to the operands of what it froze.
fn as_frozen(refiner: &Refiner, state: &State, value: Value) -> Option<Term> {
    const MOST_TRIED: usize = 4;
    if value.poison != FALSE || value.is_pointer() || refiner.open_freezes.borrow().is_empty() {
        return None;
    }
    let (terms, mut open) = (refiner.world.terms, Vec::from_iter(refiner.open_freezes.borrow().keys().copied()));
    let unknowns = refiner.world.obligations.unknowns_in(value.bits);
    open.retain(|&result| {
        terms.width(result) == terms.width(value.bits)
            && refiner.world.obligations.unknowns_in(result).iter().any(|each| unknowns.contains(each))
    });
    open.sort_unstable();
    open.into_iter().take(MOST_TRIED).find(|&result| refiner.choose_frozen(state.attempt(Depth::Quick), result, value))
}

/// A flag that the target adds is best proved where it stands, while the question is still small.
fn poison_of_the_source(refiner: &Refiner, results: &Results, state: &State, value: Value) -> Option<Term> {
    let (world, terms, theirs) = (refiner.world, refiner.world.terms, results.of(value.bits));
    if value.poison == FALSE
        || world.standard != Standard::Refines
        || terms.value(value.bits).is_some()
        || theirs.iter().rev().any(|&(_, poison)| poison == value.poison)
    {
        return None;
    }
    terms.spend(theirs.len());
    let &(_, poison) = theirs.iter().find(|&&(path, _)| terms.entails(state.path, path))?;
    let unless_poison = state.attempt(Depth::Quick).within(terms, terms.not(poison));
    (!terms.entails(value.poison, poison) && world.obligations.holds(unless_poison, terms.not(value.poison)))
        .then_some(poison)
}
