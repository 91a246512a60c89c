//! Bounds on a loop's counters, as LLVM's passes rely on them: that one never turns negative, or stays below its limit.
//!
//! They are guessed for the source alone, and only when a proof has failed without them.

use super::state::Variable;
use super::{Run, Task};
use crate::ir::LocalId;
use crate::prove::code::graph::NodeId;
use crate::prove::meaning::{Scalar, integer};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Sign, Term, Terms};
use crate::syntax::Details;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invariant {
    NotPoison,
    Within(Relation, Sign, Bound),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Below,
    AtMost,
    AtLeast,
    Above,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Zero,
    /// What the variable enters the loop with.
    First,
    /// An operand of a comparison that can end the loop.
    Limit(LocalId, usize),
}

/// An invariant of a variable, with the value of its bound.
#[derive(Clone, Copy)]
pub struct Assumed {
    variable: Variable,
    invariant: Invariant,
    bound: Term,
}

impl Assumed {
    fn holds_of(self, terms: &Terms, value: Scalar) -> Term {
        let Invariant::Within(relation, sign, _) = self.invariant else { return terms.not(value.poison) };
        let is_within = match relation {
            Relation::Below => terms.less(sign, value.bits, self.bound),
            Relation::AtMost => terms.at_most(sign, value.bits, self.bound),
            Relation::AtLeast => terms.at_most(sign, self.bound, value.bits),
            Relation::Above => terms.less(sign, self.bound, value.bits),
        };
        terms.or(value.poison, is_within)
    }
}

impl Run<'_, '_, '_, '_> {
    /// Assumes of a variable's value in a turn what is guessed of it, and holds of the value that it enters with.
    pub(super) fn assume_invariants(
        &mut self,
        variable: Variable,
        on_entry: Scalar,
        in_a_turn: Scalar,
    ) -> Vec<Assumed> {
        if self.task != Task::Record || !self.guesses.has_invariants || on_entry.undef != FALSE {
            return Vec::new();
        }
        let (terms, attempt, mut all) = (self.terms, self.attempt(Depth::Quick), Vec::new());
        for (invariant, bound) in self.candidates(on_entry, in_a_turn) {
            let assumed = Assumed { variable, invariant, bound };
            let is_broken = self.guesses.broken.contains(&(self.node, variable, invariant));
            if !is_broken && self.world.obligations.holds(attempt, assumed.holds_of(terms, on_entry)) {
                all.push(assumed);
            }
        }
        all.iter().for_each(|assumed| {
            self.world.obligations.facts.assume(self.state.path, assumed.holds_of(terms, in_a_turn))
        });
        all
    }

    fn candidates(&mut self, on_entry: Scalar, in_a_turn: Scalar) -> Vec<(Invariant, Term)> {
        let (terms, first, mut all) = (self.terms, on_entry.bits, Vec::new());
        if in_a_turn.poison != FALSE {
            all.push((Invariant::NotPoison, first));
        }
        if on_entry.is_pointer() || terms.width(first) == 1 {
            return all;
        }
        let zero = terms.constant_like(0, first);
        all.push((Invariant::Within(Relation::AtLeast, Sign::Signed, Bound::Zero), zero));
        all.push((Invariant::Within(Relation::AtMost, Sign::Signed, Bound::First), first));
        if first != zero {
            all.push((Invariant::Within(Relation::AtLeast, Sign::Signed, Bound::First), first));
        }
        for (bound, sign, limit) in
            self.limits().into_iter().filter(|&(_, _, limit)| terms.width(limit) == terms.width(first))
        {
            let relations = [Relation::Below, Relation::AtMost, Relation::AtLeast, Relation::Above];
            all.extend(relations.map(|relation| (Invariant::Within(relation, sign, bound), limit)));
        }
        all
    }

    /// The values that the loop at hand compares with to decide whether it ends, as far as they are known at its entry.
    fn limits(&mut self) -> Vec<(Bound, Sign, Term)> {
        const MOST_LIMITS: usize = 3;
        let (code, line, mut limits) = (self.code, self.line, Vec::new());
        let varying = self.guesses.loops[&(self.role, self.node)].varying.clone();
        for block in self.graph.exiting_blocks(self.node) {
            let condition = code
                .instructions_in(block)
                .last()
                .and_then(|(local, branch)| code.local(local, &branch.operands.first()?.value));
            let Some((local, comparison)) = condition.and_then(|local| Some((local, code.instruction(local)?))) else {
                continue;
            };
            let Details::Predicate(predicate) = &comparison.details else { continue };
            let sign = integer::split_sign(predicate.text).map_or(Sign::Unsigned, |(sign, _)| sign);
            self.line = code.line(local);
            for (index, operand) in comparison.operands.iter().enumerate() {
                let varies = code
                    .local(local, &operand.value)
                    .is_some_and(|value| varying.contains_key(&Variable::Value(value, 0)));
                if let Some(limit) = self.scalar(operand).ok().filter(|limit| !varies && !limit.is_pointer()) {
                    limits.push((Bound::Limit(local, index), sign, limit.bits));
                }
            }
        }
        self.line = line;
        limits.truncate(MOST_LIMITS);
        limits
    }

    /// Gives up those invariants that may not hold at the start of the next turn.
    pub(super) fn revise_invariants(&mut self, header: NodeId, all: &[Assumed]) {
        for &assumed in all {
            let condition =
                self.state.get(self.terms, assumed.variable).map_or(FALSE, |next| assumed.holds_of(self.terms, next));
            let key = (header, assumed.variable, assumed.invariant);
            if !self.guesses.broken.contains(&key)
                && !self.world.obligations.holds(self.attempt(Depth::Quick), condition)
            {
                self.guesses.broken.insert(key);
                self.guesses.is_revised = true;
            }
        }
    }
}
