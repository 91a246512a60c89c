use super::clauses::Clauses;
use super::facts::{Fact, Facts};
use super::{Attempt, Depth};
use crate::prove::terms::{FALSE, Sign, TRUE, Term, Terms, Time};

const BOOLEANS: usize = 6;
const BITS: u32 = 2;

fn after(terms: &Terms, event: Time) -> Attempt {
    Attempt { path: TRUE, case: TRUE, barrier: terms.constant(event.into(), Time::BITS), depth: Depth::Full }
}

fn always(terms: &Terms, event: Time, condition: Term) -> Fact {
    Fact { path: TRUE, barrier: after(terms, event).barrier, condition }
}

#[test]
fn clauses_see_into_what_is_folded() {
    let (mut random, mut answers, mut has_folded) = (fastrand::Rng::with_seed(1), [0, 0], false);
    for _ in 0..40 {
        let terms = Terms::new(u64::MAX);
        let booleans: Vec<Term> = (0..BOOLEANS).map(|index| terms.unknown("boolean", index, &[], 1)).collect();
        let number = terms.unknown("number", (), &[], BITS);
        let mut clause = |_| {
            let literal = |_| terms.xor(booleans[random.usize(..BOOLEANS)], terms.boolean(random.bool()));
            terms.any((0..3).map(literal))
        };
        let mut condition = |clauses: usize| terms.all((0..clauses).map(&mut clause));
        let choice = (1..10).fold(number, |rest, at| terms.choose(condition(4), terms.add_constant(number, at), rest));
        has_folded |= terms.is_folded(choice);
        let is_below = |term, bound| terms.less(Sign::Unsigned, term, terms.constant(bound, BITS));
        let known = [is_below(choice, 2), terms.or(is_below(number, 1), condition(6)), condition(3)];
        let wanted = terms.or(is_below(choice, 1), condition(1));

        let doubt = terms.and_not(terms.all(known), wanted);
        let is_true = (0..1 << (BOOLEANS as u32 + BITS)).all(|bits: u128| {
            let value = |unknown| match booleans.iter().position(|&boolean| boolean == unknown) {
                Some(index) => terms.boolean(bits >> index & 1 == 1),
                None => terms.constant(bits >> BOOLEANS, BITS),
            };
            terms.substitute(doubt, |unknown| Some(value(unknown))) == FALSE
        });
        let mut facts = Facts::new(&terms);
        known.into_iter().for_each(|condition| facts.assume(always(&terms, 0, condition)));
        assert_eq!(Clauses::new(&terms).entail(&mut facts, after(&terms, 0), wanted), is_true);
        answers[usize::from(is_true)] += 1;
    }
    assert!(has_folded && !answers.contains(&0), "{answers:?}");
}

#[test]
fn a_fact_counts_only_where_its_barrier_is_passed() {
    let terms = Terms::new(u64::MAX);
    let [fact, branch] = ["fact", "branch"].map(|purpose| terms.unknown(purpose, (), &[], 1));
    let (mut facts, mut clauses, before) = (Facts::new(&terms), Clauses::new(&terms), after(&terms, 0));
    facts.assume(always(&terms, 1, fact));
    assert!(clauses.entail(&mut facts, after(&terms, 1), fact));
    assert!(!clauses.entail(&mut facts, before, fact));
    facts.pass(1, branch, TRUE);
    assert!(clauses.entail(&mut facts, before.within(&terms, branch), fact));
    assert!(!clauses.entail(&mut facts, before, fact));
}

#[test]
fn an_address_between_two_in_bounds_is_in_bounds() {
    let terms = Terms::new(u64::MAX);
    let (offset, size) = (terms.unknown("offset", (), &[], 64), terms.unknown("size", (), &[], 63));
    let is_in_bounds = |at| terms.is_in_bounds(terms.add_constant(offset, at), terms.extend(Sign::Unsigned, size, 64));
    let (mut facts, mut clauses) = (Facts::new(&terms), Clauses::new(&terms));
    [-8, 16].into_iter().for_each(|at| facts.assume(always(&terms, 0, is_in_bounds(at))));
    let shown = [-9, 4, 0, 15, 17].map(|at| clauses.entail(&mut facts, after(&terms, 0), is_in_bounds(at)));
    assert_eq!(shown, [false, true, true, true, false]);
}
