//! Bounds on a loop's variables, as LLVM's passes rely on them: that one never turns negative, or stays below its limit.

use super::counting::counts;
use super::guesses::AboutLoop;
use super::head::Head;
use super::memory::actions;
use super::trial::{TURN_BITS, Trial};
use crate::prove::analysis::LoopId;
use crate::prove::code::{Action, Comparison, Operand, Operation, ScalarType};
use crate::prove::encode::{Function, Role, Standard, World};
use crate::prove::meaning::Value;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Operator, Sign, Term};

pub struct Invariants {
    /// Each with its place in the list of candidates.
    guessed: Vec<(usize, Term)>,
    /// How hard they are checked.
    depth: Depth,
}

impl Invariants {
    /// The candidates that hold on entry and are not known to break. A candidate goes by its place in the
    /// list, so those that are not wanted are there too, as `FALSE`.
    pub fn guess(world: &World, head: &Head, candidates: Vec<Term>, attempt: Attempt, about: &AboutLoop) -> Invariants {
        let (terms, mut seen) = (world.terms, Vec::new());
        let mut all: Vec<(usize, Term)> = candidates.into_iter().enumerate().collect();
        all.retain(|&(number, invariant)| {
            let is_new = !seen.contains(&invariant) && terms.value(invariant).is_none();
            seen.push(invariant);
            let on_entry = || {
                head.instantiate(invariant, terms.constant(0, TURN_BITS), head.carried.iter().map(|each| each.on_entry))
            };
            is_new
                && !about.broken_invariants.contains(&number)
                && world.obligations.holds(attempt.at_most(Depth::Quick), on_entry())
        });
        Invariants { guessed: all, depth: attempt.depth }
    }

    pub fn none() -> Invariants {
        Invariants { guessed: Vec::new(), depth: Depth::Logic }
    }

    pub fn all(&self) -> impl Iterator<Item = Term> {
        self.guessed.iter().map(|&(_, invariant)| invariant)
    }

    /// Gives up those that may not hold at the start of the next turn.
    pub fn revise(&self, world: &World, head: &Head, attempt: Attempt, about: &mut AboutLoop, next: &[Value]) {
        let attempt = attempt.at_most(self.depth);
        for &(number, invariant) in &self.guessed {
            let afterwards = head.instantiate(invariant, world.terms.add_constant(head.turns, 1), next.iter().copied());
            let is_about_count = world.terms.unknowns(invariant).contains(&head.turns);
            if !world
                .obligations
                .holds(attempt.at_most(if is_about_count { Depth::Full } else { Depth::Quick }), afterwards)
            {
                about.broken_invariants.insert(number);
            }
        }
    }
}

/// That a loop has not gone round more often than it counts. Each trial is with how many of its turns one of both is.
pub fn turn_limits(world: &World, head: &Head, trials: [(&Trial, usize); 2]) -> Vec<Term> {
    let (terms, mut all) = (world.terms, Vec::new());
    for (trial, stride) in trials {
        let turns = terms.multiply(head.turns, terms.constant(stride as u128, TURN_BITS));
        all.extend(counts(world, trial).into_iter().map(|count| terms.at_most(Sign::Unsigned, turns, count)));
    }
    all
}

/// The signs and the limits of the variables. `is_counted` says whether a limit on the turns tells those of counters.
pub fn bounds(world: &World, head: &Head, source: &Trial, sentinels: &[(u32, u128)], is_counted: bool) -> Vec<Term> {
    let (terms, limits, mut all) = (world.terms, limits(world, source), Vec::new());
    for (index, own) in head.carried.iter().enumerate().filter(|(_, own)| matches!(own.ty, ScalarType::Bits(2..))) {
        let (value, first) = (own.value.bits, own.on_entry.bits);
        let is_plain = own.value.origins == 0 && own.key.0 == Role::Source;
        let (has_sign, has_limits) = (
            is_plain && (own.is_free() || own.is_affine()),
            is_plain && (own.is_free() || (own.is_affine() && !is_counted)),
        );
        let mut add = |is_wanted: bool, holds: &dyn Fn() -> Term| {
            all.push(if is_wanted { terms.or(own.value.poison, holds()) } else { FALSE })
        };
        let is_also_affine = !own.may_vary()
            && own.follows()
            && world.standard == Standard::Refines
            && head.affine(index, head.turns).is_some();
        add(is_also_affine, &|| head.affine(index, head.turns).map_or(FALSE, |affine| terms.equal(value, affine)));
        add(has_sign, &|| terms.not(terms.is_negative(value)));
        add(has_sign, &|| terms.at_most(Sign::Signed, first, value));
        add(has_limits, &|| terms.at_most(Sign::Signed, value, first));
        for &(_, sentinel) in sentinels.iter().filter(|&&(width, _)| width == terms.width(first)) {
            add(has_limits, &|| terms.not(terms.between(value, sentinel, sentinel)));
        }
        for &(sign, limit) in limits.iter().filter(|&&(_, limit)| terms.width(limit) == terms.width(first)) {
            add(has_limits, &|| terms.less(sign, value, limit));
            add(has_limits, &|| terms.at_most(sign, value, limit));
            add(has_limits, &|| terms.at_most(sign, limit, value));
            add(has_limits, &|| terms.less(sign, limit, value));
        }
    }
    all
}

/// That a pointer which keeps a distance from one of the source's is in bounds, and that one too.
pub fn pointers_in_bounds(world: &World, head: &Head) -> impl Iterator<Item = Term> {
    let (terms, objects) = (world.terms, world.objects);
    head.carried.iter().map(move |own| {
        own.distance().map_or(FALSE, |distance| {
            let both = [own.value, own.value.plus(terms, -distance)];
            terms.or(own.value.poison, terms.all(both.map(|pointer| objects.is_in_bounds(pointer))))
        })
    })
}

/// The constants that a loop tests for, such as the -1 at the end of a list, each with its width.
pub fn sentinels(function: &Function, cycle: LoopId) -> Vec<(u32, u128)> {
    const MOST_SENTINELS: usize = 2;
    let mut all = Vec::new();
    for action in actions(function, cycle) {
        if let Action::Compute {
            operation: Operation::Compare(Comparison::Equal | Comparison::Unequal, _),
            operands,
            ..
        } = action
            && let Operand::Constant(ScalarType::Bits(width), value) = operands[1]
            && !all.contains(&(width, value))
        {
            all.push((width, value));
        }
    }
    // The tests that end a turn come last.
    all.split_off(all.len().saturating_sub(MOST_SENTINELS))
}

/// The values that a loop compares with to decide whether it goes round, as far as they are known at its entry.
fn limits(world: &World, trial: &Trial) -> Vec<(Sign, Term)> {
    const MOST_LIMITS: usize = 3;
    let (terms, goes_round, mut all) = (world.terms, trial.goes_round(world), Vec::new());
    for subject in terms.subjects(goes_round).into_iter().filter(|&subject| !trial.is_invariant(world, subject)) {
        let node = terms.node(subject);
        if let Operator::Less(sign) = node.operator {
            all.extend(
                node.operands
                    .into_iter()
                    .filter(|&operand| trial.is_invariant(world, operand))
                    .map(|limit| (sign, limit)),
            );
        } else if terms.purpose(subject) == Some("in any turn") && node.width > 1 {
            let bounds = terms
                .bounds(goes_round, subject)
                .into_iter()
                .filter(|&bound| bound > 1 && bound >> (node.width - 2) == 0);
            all.extend(bounds.map(|bound| (Sign::Signed, terms.constant(bound, node.width))));
        }
    }
    all.truncate(MOST_LIMITS);
    all
}
