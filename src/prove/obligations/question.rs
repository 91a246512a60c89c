//! Picks what the solver is told. A small question is answered fast, and leaving a fact out can only make it fail.

use rustc_hash::FxHashSet;

use super::Attempt;
use super::facts::Facts;
use crate::prove::solver::Manner;
use crate::prove::terms::smt::Opened;
use crate::prove::terms::{Operator, TRUE, Term, Terms};

/// How far from a condition facts are gathered, and how much of their terms the solver sees.
pub struct Reach {
    hops: usize,
    most_facts: usize,
    pub opened: Opened,
    pub manner: Manner,
}

pub const NEAR: Reach = Reach { hops: 1, most_facts: 12, opened: Opened::NOTHING, manner: Manner::Quick };
pub const NEAR_WITH_BOUNDS: Reach = Reach { most_facts: 8, opened: Opened { bounds: true, ..Opened::NOTHING }, ..NEAR };
pub const FAR: Reach = Reach {
    hops: 3,
    most_facts: 40,
    opened: Opened { functions: true, folded: true, ..Opened::NOTHING },
    manner: Manner::Thorough,
};
pub const NEAR_WITH_FLOATS: Reach = Reach { most_facts: 6, opened: Opened { floats: true, ..Opened::NOTHING }, ..NEAR };

/// A fact that holds only on some of the paths in doubt is left out if it takes more subjects than this to say which.
const MOST_PATH_SUBJECTS: usize = 6;
/// Of the subjects that share an unknown with a question, only the nearest are looked at.
const MOST_RELATED: usize = 64;

/// The doubt and the facts that bear on some of its subjects, without the subjects that have nothing to do with those.
pub fn about(
    terms: &Terms,
    facts: &mut Facts,
    attempt: Attempt,
    doubt: Term,
    subjects: &[Term],
    reach: &Reach,
) -> Vec<Term> {
    let is_seen_into = |subject: &Term| reach.opened.bounds || terms.operator(*subject) != Operator::InBounds;
    let in_doubt: Vec<Term> = terms.subjects(doubt).into_iter().filter(is_seen_into).collect();
    let (mut kept, mut frontier) = (FxHashSet::from_iter(subjects.iter().copied()), subjects.to_vec());
    let (mut keys, mut told, mut seen) = (FxHashSet::default(), Vec::<(Vec<Term>, Term)>::new(), FxHashSet::default());
    for _ in 0..reach.hops {
        let mut related: Vec<Term> = std::mem::take(&mut frontier).into_iter().filter(is_seen_into).collect();
        let mut new_keys: Vec<Term> = Vec::new();
        for &subject in &related {
            new_keys.extend(
                facts.keys_of(subject).iter().chain(&*facts.leaves_in(subject)).filter(|&&key| keys.insert(key)),
            );
        }
        for &subject in &in_doubt {
            if facts.keys_of(subject).iter().any(|key| keys.contains(key)) && kept.insert(subject) {
                frontier.push(subject);
            }
        }
        // The subjects that bring in the fewest other unknowns come first, and of those the latest.
        new_keys.iter().for_each(|&key| related.extend(facts.subjects_under(key)));
        terms.spend(related.len());
        related.sort_by_cached_key(|&subject| {
            (
                facts.leaves_in(subject).iter().filter(|unknown| !keys.contains(unknown)).count(),
                std::cmp::Reverse(subject),
            )
        });
        related.dedup();
        let mut candidates = Vec::new();
        for subject in related.into_iter().take(MOST_RELATED) {
            for fact in facts.about(subject).to_vec().into_iter().filter(|&fact| seen.insert(fact)) {
                let paths = facts.paths_of(fact, attempt);
                candidates.extend(terms.overlaps(doubt, paths).then_some((paths, fact.condition)));
            }
        }
        candidates.sort_by_cached_key(|&(paths, _)| !terms.entails(doubt, paths));
        for (paths, condition) in candidates {
            if told.len() == reach.most_facts {
                break;
            }
            let path = terms.given(paths, doubt);
            if terms.subjects(path).len() > MOST_PATH_SUBJECTS {
                continue;
            }
            let known = terms
                .implies(path, terms.project(condition, |subject| is_seen_into(&subject) || kept.contains(&subject)));
            let its_subjects = terms.subjects(known);
            frontier.extend(its_subjects.iter().filter(|&&subject| kept.insert(subject)));
            // Facts about the same subjects, such as those of a vector's lanes, count as one.
            match told.iter_mut().find(|(subjects, _)| *subjects == its_subjects) {
                Some((_, all)) => *all = terms.and(*all, known),
                None if known != TRUE => told.push((its_subjects, known)),
                None => {}
            }
        }
    }
    // What the path says of the unknowns that the facts brought in costs little, and is often what they need.
    keys.extend(frontier.iter().flat_map(|&subject| facts.leaves_in(subject).to_vec()));
    kept.extend(
        in_doubt.into_iter().filter(|&subject| facts.leaves_in(subject).iter().all(|unknown| keys.contains(unknown))),
    );
    told.into_iter().map(|(_, known)| known).chain([terms.project(doubt, |subject| kept.contains(&subject))]).collect()
}
