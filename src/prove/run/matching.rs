//! Finds the source's counterparts of a step of the target's, and compares values.

use std::rc::Rc;

use super::state::Junction;
use super::trace::{Step, Steps, Trace};
use super::{Run, Task};
use crate::prove::failure::Mismatch;
use crate::prove::meaning::Scalar;
use crate::prove::meaning::pointer::Kind;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Term};

/// A step of the source's, and the paths on which it may be the counterpart.
pub type Candidate<T> = (Term, Rc<Step<T>>);

/// The counterparts of one step. There are several where the target merged two paths.
pub struct Matched<T> {
    pub junction: Junction,
    pub steps: Vec<Rc<Step<T>>>,
}

impl<'m> Run<'_, '_, '_, 'm> {
    /// Puts a step in the trace, if this run leaves one.
    pub(super) fn note<T>(
        &mut self,
        kind: impl for<'a> FnOnce(&'a mut Trace<'m>) -> &'a mut Steps<T>,
        keys: &[Term],
        what: T,
    ) {
        if self.task == Task::Record && self.state.path != FALSE {
            let events = self.terms.alternatives(self.world.memories.clock(self.state.memory));
            kind(&mut self.world.trace).add(
                events.into_iter().chain(keys.iter().copied()),
                self.state.path,
                self.state.memory,
                what,
            );
        }
    }

    /// The steps that the source takes after the same event as the target's last.
    pub(super) fn due<T>(&self, steps: &Steps<T>, is_like: impl Fn(&T) -> bool) -> Vec<Candidate<T>> {
        let memories = &self.world.memories;
        let steps = steps.under(&self.terms.alternatives(memories.clock(self.state.memory))).into_iter();
        let steps = steps.filter(|step| is_like(&step.what) && self.terms.overlaps(step.path, self.state.path));
        steps
            .map(|step| (self.terms.and(step.path, memories.same_clock(step.memory, self.state.memory)), step))
            .collect()
    }

    /// The steps under a key, whenever they are taken.
    pub(super) fn at_any_time<T>(
        &self,
        steps: &Steps<T>,
        key: Term,
        is_like: impl Fn(&T) -> bool,
    ) -> Vec<Candidate<T>> {
        steps.under(&[key]).into_iter().filter(|step| is_like(&step.what)).map(|step| (step.path, step)).collect()
    }

    /// Shows that on every path that leads here, the source takes one of the candidates and it `matches`.
    pub(super) fn cover<T>(
        &mut self,
        mut candidates: Vec<Candidate<T>>,
        depth: Depth,
        mut matches: impl FnMut(&mut Self, Attempt, &Step<T>) -> Result<(), Mismatch>,
    ) -> Result<Matched<T>, Mismatch> {
        let (terms, path) = (self.terms, self.state.path);
        let (mut rest, mut parts, mut mismatch) = (path, Vec::<Candidate<T>>::new(), Mismatch::Step);
        for depth in [Depth::Logic, depth] {
            candidates.retain(|(paths, step)| {
                let case = if rest == FALSE { FALSE } else { terms.and(rest, *paths) };
                if case == FALSE {
                    return false;
                }
                let outcome = matches(self, Attempt { path, case, depth }, step);
                mismatch = outcome.err().unwrap_or(mismatch.max(Mismatch::Path));
                if outcome.is_ok() {
                    rest = terms.and_not(rest, case);
                    parts.push((case, step.clone()));
                }
                outcome.is_err()
            });
            let depth = if parts.is_empty() { depth } else { depth.max(Depth::Quick) };
            if rest == FALSE || self.world.obligations.holds(Attempt::new(path, depth), terms.not(rest)) {
                return Ok(self.without_idle_parts(parts));
            }
        }
        Err(mismatch)
    }

    /// Where the two spell a condition differently, a step on the other branch can match in cases that never arise.
    fn without_idle_parts<T>(&mut self, mut parts: Vec<Candidate<T>>) -> Matched<T> {
        if parts.len() > 1 && self.has_new_atom(self.state.path) {
            let attempt = self.attempt(Depth::Quick);
            parts.retain(|&(case, _)| !self.world.obligations.holds(attempt, self.terms.not(case)));
        }
        let junction = Junction::new(self.terms, parts.iter().map(|&(case, _)| case));
        // The paths that are left out were just shown never to be taken.
        self.state.path = junction.path;
        Matched { junction, steps: parts.into_iter().map(|(_, step)| step).collect() }
    }

    pub(super) fn is_new(&self, term: Term) -> bool {
        term >= self.world.first_new_term
    }

    fn has_new_atom(&self, condition: Term) -> bool {
        self.is_new(condition) && self.terms.atoms(condition).into_iter().any(|atom| self.is_new(atom))
    }

    /// A result in the source's spelling, if it computes the same value. Then all that follows from it is the same too.
    pub(super) fn as_the_source_computes(&mut self, result: Vec<Scalar>) -> Vec<Scalar> {
        result.into_iter().map(|lane| self.lane_as_the_source_computes(lane)).collect()
    }

    fn lane_as_the_source_computes(&mut self, result: Scalar) -> Scalar {
        if self.terms.value(result.bits).is_some() {
            return result;
        }
        match self.task {
            Task::Survey => result,
            Task::Record => {
                self.world.trace.results.add(self.state.path, result);
                result
            }
            Task::Check => {
                let bits = self.bits_of_the_source(result).unwrap_or(result.bits);
                let poison = self.poison_of_the_source(Scalar { bits, ..result }).unwrap_or(result.poison);
                Scalar { bits, poison, ..result }
            }
        }
    }

    /// Whether the source has no term like this one.
    pub(super) fn is_spelled_anew(&self, term: Term) -> bool {
        self.task == Task::Check
            && if self.terms.width(term) == 1 { self.has_new_atom(term) } else { self.is_new(term) }
    }

    fn bits_of_the_source(&mut self, result: Scalar) -> Option<Term> {
        const MOST_TRIED: usize = 2;
        if !self.is_spelled_anew(result.bits) {
            return None;
        }
        let terms = self.terms;
        let (attempt, unknowns) =
            (self.attempt(Depth::Quick).within(terms, terms.not(result.poison)), terms.unknowns(result.bits));
        let mut candidates = self.world.trace.results.like(terms, result.bits);
        candidates.retain(|&(path, bits)| {
            terms.overlaps(path, self.state.path) && *self.world.obligations.facts.unknowns_in(bits) == *unknowns
        });
        candidates.sort_by_key(|&(path, _)| path != self.state.path);
        candidates.dedup_by_key(|&mut (_, bits)| bits);
        let mut tried = candidates.into_iter().take(MOST_TRIED).map(|(_, bits)| bits);
        tried.find(|&bits| self.world.obligations.are_equal(attempt, bits, result.bits))
    }

    /// A flag that the target adds is best proved where it stands, while the question is still small.
    fn poison_of_the_source(&mut self, result: Scalar) -> Option<Term> {
        let terms = self.terms;
        let theirs = self
            .world
            .trace
            .results
            .poison_of(result.bits)
            .iter()
            .find(|&&(path, _)| terms.entails(self.state.path, path));
        let &(_, poison) = theirs.filter(|_| self.has_new_atom(result.poison))?;
        let unless_poison = self.attempt(Depth::Quick).within(terms, terms.not(poison));
        self.world.obligations.holds(unless_poison, terms.not(result.poison)).then_some(poison)
    }

    /// Shows that the target's value may replace the source's.
    pub(super) fn refine(&mut self, attempt: Attempt, source: Scalar, target: Scalar) -> Result<(), Mismatch> {
        let terms = self.terms;
        if source == target {
            return Ok(());
        }
        if source.lane(terms) != target.lane(terms) {
            return Err(Mismatch::Operand);
        }
        let unless_poison = attempt.within(terms, terms.not(source.poison));
        let unless_undef = unless_poison.within(terms, terms.not(source.undef));
        // Even in place of poison, an argument that is not to be captured must not appear.
        let is_argument =
            self.world.objects.any(target.provenance, |object| matches!(object.kind, Kind::Argument { .. }));
        let for_provenance = if is_argument && self.limits_captures() { attempt } else { unless_undef };
        let is_equal = self.same_provenance(for_provenance, source, target)
            && self.world.obligations.are_equal(unless_undef, source.bits, target.bits);
        if !is_equal {
            return Err(Mismatch::Operand);
        }
        let obligations = &mut self.world.obligations;
        let is_defined = obligations.holds(unless_poison, terms.not(target.poison))
            && obligations.holds(unless_undef, terms.not(target.undef));
        if is_defined { Ok(()) } else { Err(Mismatch::Poison) }
    }

    /// Where null cannot be accessed, it is associated with no object, whatever it was derived from.
    fn same_provenance(&mut self, attempt: Attempt, source: Scalar, target: Scalar) -> bool {
        if source.provenance == target.provenance {
            return true;
        }
        let unless_null = if self.null_is_invalid() {
            attempt.within(self.terms, self.terms.not(self.terms.is_zero(target.bits)))
        } else {
            attempt
        };
        self.world.obligations.are_equal(unless_null, source.provenance, target.provenance)
    }

    pub(super) fn refine_all(
        &mut self,
        attempt: Attempt,
        source: &[Scalar],
        target: &[Scalar],
    ) -> Result<(), Mismatch> {
        if source.len() != target.len() {
            return Err(Mismatch::Operand);
        }
        source.iter().zip(target).try_for_each(|(&source, &target)| self.refine(attempt, source, target))
    }
}
