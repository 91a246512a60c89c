//! Finds the source's counterparts of a step of the target's. There are several where the target merged two paths.

use crate::prove::encode::{Junction, State, World};
use crate::prove::failure::Mismatch;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, TRUE, Term, Terms};

/// The paths on which something may be the counterpart.
pub type Candidate<T> = (Term, T);

pub struct Matched<T> {
    /// Its path is the target's, less what was shown never to happen.
    pub junction: Junction,
    pub parts: Vec<Candidate<T>>,
}

/// Where the last events on two clocks are one and the same.
pub fn same_clock(terms: &Terms, one: Term, other: Term) -> Term {
    if one == other { TRUE } else { terms.map_alternatives(one, |event| terms.equal(other, event)) }
}

/// Shows that on every path that leads here, the source takes one of the candidates and it `matches`.
pub fn cover<T>(
    world: &World,
    state: &State,
    candidates: impl IntoIterator<Item = Candidate<T>>,
    depth: Depth,
    mut matches: impl FnMut(Attempt, &T) -> Result<(), Mismatch>,
) -> Result<Matched<T>, Mismatch> {
    let (terms, mut candidates) = (world.terms, candidates.into_iter());
    let (mut rest, mut parts, mut unmatched, mut mismatch) = (state.path, Vec::new(), Vec::new(), Mismatch::Step);
    // It hands back a candidate that is worth another try.
    let mut try_one = |(paths, step): Candidate<T>, rest: &mut Term, parts: &mut Vec<Candidate<T>>, depth| {
        let case = Some(terms.and(*rest, paths)).filter(|&case| case != FALSE && terms.spend(1))?;
        let outcome = matches(Attempt { case, ..state.attempt(depth) }, &step);
        mismatch = outcome.err().unwrap_or(mismatch.max(Mismatch::Path));
        if outcome.is_err() {
            return Some((paths, step));
        }
        *rest = terms.and_not(*rest, case);
        parts.push((case, step));
        None
    };
    while rest != FALSE
        && let Some(candidate) = candidates.next()
    {
        unmatched.extend(try_one(candidate, &mut rest, &mut parts, Depth::Logic));
    }
    let is_covered = |rest: Term, depth| world.obligations.holds(state.attempt(depth), terms.not(rest));
    if !is_covered(rest, if parts.is_empty() { Depth::Logic } else { depth.min(Depth::Quick) }) {
        let has_others = unmatched.iter().any(|&(paths, _)| terms.overlaps(rest, paths));
        unmatched
            .into_iter()
            .filter(|_| depth > Depth::Logic)
            .for_each(|candidate| _ = try_one(candidate, &mut rest, &mut parts, depth));
        // What a candidate failed on says more than that the path is left over.
        if !is_covered(rest, if has_others && parts.is_empty() { depth.min(Depth::Quick) } else { depth }) {
            if !has_others && depth == Depth::Full {
                world.obligations.doubt(Attempt { case: rest, ..state.attempt(depth) });
            }
            return Err(mismatch);
        }
    }
    Ok(Matched { junction: Junction::new(terms, parts.iter().map(|&(case, _)| case)), parts })
}

impl<T> Matched<T> {
    /// Where the two spell a condition differently, a step on the other branch can match in cases that never arise.
    pub fn without_idle_parts(mut self, world: &World, state: &State) -> Self {
        if self.parts.len() > 1 {
            self.parts
                .retain(|&(case, _)| !world.obligations.holds(state.attempt(Depth::Quick), world.terms.not(case)));
            self.junction = Junction::new(world.terms, self.parts.iter().map(|&(case, _)| case));
        }
        self
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.parts.iter().map(|(_, step)| step)
    }
}
