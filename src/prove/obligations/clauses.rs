//! All facts at once, as clauses for a SAT solver.
//!
//! A BDD of a few facts is quick to make, and one of many may be vast. Here nothing has to be picked, and nothing stays
//! folded. The atoms mean as little as they do to a BDD: only bounds on one subject are related.

use std::collections::BTreeMap;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::{Attempt, Depth};
use crate::prove::terms::{FALSE, Operator, TRUE, Term, Terms};

const MOST_CONFLICTS: u32 = 500;

pub struct Clauses<'t> {
    terms: &'t Terms,
    solver: batsat::Solver<Conflicts>,
    /// For BDDs and their atoms.
    literals: FxHashMap<Term, Lit>,
    /// For each barrier, that the facts behind it count.
    gates: FxHashMap<Term, Lit>,
    /// The barriers that the target has not passed on all paths, each with those on which it has.
    closed: Vec<(Term, Term)>,
    /// By subject and bound, that the one is below the other.
    bounds: FxHashMap<Term, BTreeMap<u128, Lit>>,
    /// By an object's size, an offset into it and a constant that is added to that.
    reaches: FxHashMap<[Term; 2], BTreeMap<i128, Reach>>,
}

/// That an address at or before some offset is in bounds, and that one at or after it is.
#[derive(Clone, Copy)]
struct Reach {
    before: Lit,
    after: Lit,
}

#[derive(Default)]
struct Conflicts(u32);

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.0 += 1;
    }

    fn stop(&self) -> bool {
        self.0 > MOST_CONFLICTS
    }
}

impl<'t> Clauses<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        let (literals, gates, closed, bounds, reaches) = Default::default();
        let solver = batsat::Solver::new(SolverOpts::default(), Conflicts::default());
        let mut clauses = Clauses { terms, solver, literals, gates, closed, bounds, reaches };
        let truth = clauses.fresh();
        clauses.add([truth]);
        clauses.literals.extend([(TRUE, truth), (FALSE, !truth)]);
        clauses
    }

    pub fn entail(&mut self, facts: &mut Facts, attempt: Attempt, condition: Term) -> bool {
        self.catch_up(facts, attempt);
        let case = self.literal(attempt.case);
        // Then it could follow only if the case never arises, which is seldom worth a search of all clauses.
        if attempt.depth < Depth::Full && self.knows_nothing_of(condition) {
            return false;
        }
        let doubt = [self.gate(attempt.barrier), case, !self.literal(condition)];
        let propagations = self.solver.num_propagations();
        *self.solver.cb_mut() = Conflicts::default();
        let is_ruled_out = !self.terms.is_exhausted() && self.solver.solve_limited(&doubt) == lbool::FALSE;
        self.terms.spend((self.solver.num_propagations() - propagations) as usize / 4);
        is_ruled_out
    }

    fn knows_nothing_of(&self, condition: Term) -> bool {
        let terms = self.terms;
        let is_new = |subject: Term| {
            !(self.literals.contains_key(&subject)
                || self.bounds.contains_key(&subject)
                || terms.is_folded(subject)
                || matches!(terms.operator(subject), Operator::InBounds | Operator::Choose))
        };
        terms.value(condition).is_none() && terms.subjects(condition).into_iter().all(is_new)
    }

    fn catch_up(&mut self, facts: &mut Facts, attempt: Attempt) {
        for fact in facts.take_usable(attempt) {
            let clause = [!self.gate(fact.barrier), !self.literal(fact.path), self.literal(fact.condition)];
            self.add(clause);
        }
        for (barrier, earlier) in std::mem::take(&mut self.closed) {
            let passed = facts.guard(barrier);
            if passed != earlier {
                let clause = [!self.literal(passed), self.gates[&barrier]];
                self.add(clause);
            }
            self.closed.extend((passed != TRUE).then_some((barrier, passed)));
        }
    }

    fn gate(&mut self, barrier: Term) -> Lit {
        if !self.gates.contains_key(&barrier) {
            let gate = self.fresh();
            self.gates.insert(barrier, gate);
            self.closed.push((barrier, FALSE));
        }
        self.gates[&barrier]
    }

    fn fresh(&mut self) -> Lit {
        self.terms.spend(4);
        Lit::new(self.solver.new_var_default(), true)
    }

    fn add<const N: usize>(&mut self, clause: [Lit; N]) {
        self.solver.add_clause_reuse(&mut clause.to_vec());
    }

    fn literal(&mut self, term: Term) -> Lit {
        if let Some(&known) = self.literals.get(&term) {
            return known;
        }
        let terms = self.terms;
        let literal = match terms.operands(term, Operator::Decide).or_else(|| terms.unfolded(term)) {
            Some([condition, TRUE, FALSE]) => self.literal(condition),
            Some([condition, FALSE, TRUE]) => !self.literal(condition),
            Some(parts) if !terms.is_exhausted() => {
                let ([condition, then, otherwise], whole) = (parts.map(|part| self.literal(part)), self.fresh());
                for (case, value) in [(condition, then), (!condition, otherwise)] {
                    self.add([!case, !value, whole]);
                    self.add([!case, value, !whole]);
                }
                whole
            }
            _ => self.fresh(),
        };
        self.literals.insert(term, literal);
        if let Some([subject, bound]) = terms.operands(term, Operator::Below) {
            terms.value(bound).inspect(|&bound| self.order(subject, bound, literal));
        } else if let Some([offset, size]) = terms.operands(term, Operator::InBounds) {
            self.place(offset, size, literal);
        }
        literal
    }

    /// What is below a bound is below each greater one.
    fn order(&mut self, subject: Term, bound: u128, is_below: Lit) {
        let [lower, higher] = insert(self.bounds.entry(subject).or_default(), bound, is_below);
        lower.inspect(|&lower| self.add([!lower, is_below]));
        higher.inspect(|&higher| self.add([!is_below, higher]));
    }

    /// An address is in bounds if one before it and one after it are.
    fn place(&mut self, offset: Term, size: Term, is_in_bounds: Lit) {
        let (terms, (base, distance)) = (self.terms, self.terms.split_constant(offset));
        if distance.unsigned_abs() >> (terms.width(offset) - 3) != 0 {
            return;
        }
        let own = Reach { before: self.fresh(), after: self.fresh() };
        self.add([!is_in_bounds, own.before]);
        self.add([!is_in_bounds, own.after]);
        self.add([!own.before, !own.after, is_in_bounds]);
        // An object starts at offset 0.
        if terms.value(base) == Some(0) && distance >= 0 {
            self.add([own.before]);
        }
        let [lower, higher] = insert(self.reaches.entry([size, base]).or_default(), distance, own);
        for (lower, higher) in [lower.zip(Some(own)), Some(own).zip(higher)].into_iter().flatten() {
            self.add([!lower.before, higher.before]);
            self.add([!higher.after, lower.after]);
        }
    }
}

/// It gives the two that are next to the new one.
fn insert<K: Ord + Copy, V: Copy>(all: &mut BTreeMap<K, V>, key: K, value: V) -> [Option<V>; 2] {
    let neighbours = [all.range(..key).next_back(), all.range(key..).next()].map(|each| each.map(|(_, &value)| value));
    all.insert(key, value);
    neighbours
}
