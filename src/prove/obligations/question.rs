//! Picks what the solver is told. A small question is answered fast, and leaving a fact out can only make it fail.

use rustc_hash::FxHashSet;

use super::facts::Facts;
use crate::prove::terms::smt::Opened;
use crate::prove::terms::{Operator, TRUE, Term, Terms};

/// How far from a condition facts are gathered, and how much of their terms the solver sees.
pub struct Reach {
    hops: usize,
    most_facts: usize,
    pub opened: Opened,
}

pub const NEAR: Reach = Reach { hops: 1, most_facts: 12, opened: Opened { functions: false, bounds: false } };
pub const NEAR_WITH_BOUNDS: Reach = Reach { hops: 1, most_facts: 8, opened: Opened { functions: false, bounds: true } };
pub const FAR: Reach = Reach { hops: 3, most_facts: 40, opened: Opened { functions: true, bounds: false } };

/// A fact that holds only on some of the paths in doubt is left out if it takes more atoms than this to say which.
const MOST_PATH_ATOMS: usize = 6;

/// The doubt and the facts that bear on some of its atoms, without the atoms that have nothing to do with those.
pub fn about(terms: &Terms, facts: &mut Facts, doubt: Term, atoms: &[Term], reach: &Reach) -> Vec<Term> {
    let is_seen_into = |atom: &Term| reach.opened.bounds || terms.operator(*atom) != Operator::InBounds;
    let in_doubt: Vec<Term> = terms.atoms(doubt).into_iter().filter(is_seen_into).collect();
    let (mut kept, mut frontier) = (FxHashSet::from_iter(atoms.iter().copied()), atoms.to_vec());
    let (mut keys, mut told, mut seen) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
    for _ in 0..reach.hops {
        let mut related: Vec<Term> = std::mem::take(&mut frontier).into_iter().filter(is_seen_into).collect();
        let mut new_keys: Vec<Term> = Vec::new();
        for &atom in &related {
            new_keys
                .extend(facts.keys_of(atom).iter().chain(&*facts.unknowns_in(atom)).filter(|&&key| keys.insert(key)));
        }
        for &atom in &in_doubt {
            if facts.keys_of(atom).iter().any(|key| keys.contains(key)) && kept.insert(atom) {
                frontier.push(atom);
            }
        }
        // The atoms that bring in the fewest other unknowns come first, and of those the latest.
        related.extend(new_keys.iter().flat_map(|&key| facts.atoms_under(key)));
        related.sort_by_cached_key(|&atom| {
            (facts.unknowns_in(atom).iter().filter(|unknown| !keys.contains(unknown)).count(), std::cmp::Reverse(atom))
        });
        let mut candidates: Vec<_> = related.into_iter().flat_map(|atom| facts.about(atom)).collect();
        candidates.sort_by_cached_key(|fact| !terms.entails(doubt, fact.path));
        for fact in candidates {
            if told.len() == reach.most_facts || !seen.insert(*fact) || !terms.overlaps(doubt, fact.path) {
                continue;
            }
            let path = terms.given(fact.path, doubt);
            if terms.atoms(path).len() > MOST_PATH_ATOMS {
                continue;
            }
            let known =
                terms.implies(path, terms.project(fact.condition, |atom| is_seen_into(&atom) || kept.contains(&atom)));
            if known != TRUE && !told.contains(&known) {
                told.push(known);
                frontier.extend(terms.atoms(known).into_iter().filter(|&atom| kept.insert(atom)));
            }
        }
    }
    told.push(terms.project(doubt, |atom| kept.contains(&atom)));
    told
}
