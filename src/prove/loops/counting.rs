//! How often a loop goes round.

use super::trial::{TURN_BITS, Trial};
use crate::prove::encode::World;
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Operator, Sign, TRUE, Term, Terms, mask};

/// For each test that counts, a guess at how often it lets the loop go round.
pub fn counts(world: &World, trial: &Trial) -> Vec<Term> {
    let (terms, turns) = (world.terms, turns(world, trial));
    let goes_round = trial.in_turn(world, trial.goes_round(world), turns);
    let counter = Counter { terms, trial_time: trial.time, turns };
    let mut all = Vec::new();
    for subject in terms.subjects(goes_round) {
        let allowed = terms.project(goes_round, |each| each == subject);
        match terms.operator(subject) {
            _ if allowed == TRUE => {}
            Operator::Less(sign) => all.extend(counter.until_passed(sign, subject, allowed == terms.holding(subject))),
            _ if terms.width(subject) > 1 => all.extend(counter.until_reached(subject, allowed)),
            _ => {}
        }
    }
    all.into_iter().map(|count| terms.extend(Sign::Unsigned, count, TURN_BITS)).collect()
}

/// Stands for the number of any turn.
pub fn turns(world: &World, trial: &Trial) -> Term {
    world.terms.unknown_at(trial.time, "turns", (), &[], TURN_BITS)
}

/// How often a loop goes round, if that is shown to depend on its counters alone.
pub fn exact_count(world: &World, trial: &Trial) -> Option<Term> {
    let (terms, turns, attempt) = (world.terms, turns(world, trial), trial.entry.attempt(Depth::Quick));
    let goes_round = |turns| trial.in_turn(world, trial.goes_round(world), turns);
    let only_counts = terms
        .unknowns(goes_round(turns))
        .into_iter()
        .all(|unknown| unknown == turns || trial.is_invariant(world, unknown));
    let is_exact = |&count: &Term| {
        let is_earlier = terms.less(Sign::Unsigned, turns, count);
        world.obligations.holds(attempt, terms.not(goes_round(count)))
            && world.obligations.holds(attempt, terms.implies(is_earlier, goes_round(turns)))
    };
    counts(world, trial).into_iter().filter(|_| only_counts).find(is_exact)
}

/// A term as a start and a constant step for each turn.
pub fn as_line(terms: &Terms, term: Term, turns: Term, time: crate::prove::terms::Time) -> Option<(Term, i128)> {
    let own = terms.truncate(turns, Some(terms.width(term)).filter(|&width| width <= TURN_BITS)?);
    let step = terms.coefficient(term, own);
    let start = terms.subtract(term, terms.multiply(own, terms.constant_like(step, own)));
    (terms.birth(start) < time).then_some((start, step))
}

struct Counter<'t> {
    terms: &'t Terms,
    trial_time: crate::prove::terms::Time,
    turns: Term,
}

impl Counter<'_> {
    fn line(&self, term: Term) -> Option<(Term, i128)> {
        as_line(self.terms, term, self.turns, self.trial_time)
    }

    /// How many steps it takes to cover a distance.
    fn steps(&self, distance: Term, step: i128, rounds_up: bool) -> Term {
        let terms = self.terms;
        let distance = if rounds_up { terms.add_constant(distance, step - 1) } else { distance };
        terms.divide(Sign::Unsigned, distance, terms.constant_like(step, distance))
    }

    /// The loop goes on while one term is less than another, or else while it is not.
    fn until_passed(&self, sign: Sign, test: Term, while_less: bool) -> Option<Term> {
        let (terms, [one, other]) = (self.terms, self.terms.operands(test, Operator::Less(sign))?);
        let ((low, rise), (high, its_rise)) =
            if while_less { (self.line(one)?, self.line(other)?) } else { (self.line(other)?, self.line(one)?) };
        let speed = Some(rise - its_rise).filter(|&speed| speed > 0)?;
        let (gap, zero) = (terms.subtract(high, low), terms.constant_like(0, low));
        Some(match while_less {
            true => terms.choose(terms.less(sign, low, high), self.steps(gap, speed, true), zero),
            false => {
                terms.choose(terms.at_most(sign, low, high), terms.add_constant(self.steps(gap, speed, false), 1), zero)
            }
        })
    }

    /// The loop goes on while a subject is one of the numbers that are allowed.
    fn until_reached(&self, subject: Term, allowed: Term) -> Vec<Term> {
        let (terms, greatest) = (self.terms, mask(self.terms.width(subject)));
        let Some((start, step)) = self.line(subject).filter(|&(_, step)| step != 0) else { return Vec::new() };
        let allows =
            |number: u128| terms.overlaps(allowed, terms.between(subject, number & greatest, number & greatest));
        let ahead = step.signum().cast_unsigned();
        let bounds = terms.bounds(allowed, subject).into_iter().chain([0]);
        let ends = bounds
            .map(|bound| if step > 0 { bound } else { bound.wrapping_sub(1) })
            .filter(|&end| !allows(end) && allows(end.wrapping_sub(ahead)));
        let count = |end: u128| {
            let distance = terms.multiply(
                terms.subtract(terms.constant(end, terms.width(start)), start),
                terms.constant_like(step.signum(), start),
            );
            if allows(end.wrapping_add(ahead)) {
                return self.steps(distance, step.abs(), false);
            }
            let at_first =
                terms.substitute(allowed, |unknown| (unknown == self.turns).then(|| terms.constant(0, TURN_BITS)));
            if at_first == FALSE {
                terms.constant_like(0, start)
            } else {
                terms.choose(at_first, self.steps(distance, step.abs(), true), terms.constant_like(0, start))
            }
        };
        ends.map(count).collect()
    }
}
