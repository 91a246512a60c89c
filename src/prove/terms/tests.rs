//! The solver checks the normalizations: a random expression, built through the constructors, must equal the same
//! expression written out as it stands.

use super::smt::{Opened, script};
use super::*;
use crate::prove::solver::{Answer, Solver};

/// Builds each expression twice. The plain copy bypasses every normalization.
struct Generator<'t> {
    terms: &'t Terms,
    random: fastrand::Rng,
}

impl Generator<'_> {
    fn plain(&self, operator: Operator, width: u32, operands: &[Term]) -> Term {
        self.terms.intern(operator, width, operands)
    }

    fn constant(&mut self, width: u32) -> Term {
        let edges = [0, 1, 2, 4, mask(width), sign_bit(width), sign_bit(width) - 1, self.random.u128(..)];
        self.terms.constant(edges[self.random.usize(..edges.len())], width)
    }

    /// The normalized term and the plain one.
    fn expression(&mut self, width: u32, depth: u32) -> [Term; 2] {
        let terms = self.terms;
        if depth == 0 || self.random.u8(..8) == 0 {
            let leaf = if self.random.u8(..3) == 0 {
                self.constant(width)
            } else {
                terms.unknown("x", self.random.bool(), &[], width)
            };
            return [leaf, leaf];
        }
        let sign = if self.random.bool() { Sign::Signed } else { Sign::Unsigned };
        let other_width = [1, 2, 3, 5][self.random.usize(..4)];
        match self.random.u8(..8) {
            0 => {
                let [condition, then, otherwise] = [1, width, width].map(|width| self.expression(width, depth - 1));
                let plain = self.plain(Operator::Choose, width, &[condition[1], then[1], otherwise[1]]);
                [terms.choose(condition[0], then[0], otherwise[0]), plain]
            }
            1 | 2 if other_width != width => {
                let [normal, plain] = self.expression(other_width, depth - 1);
                let operator = if other_width < width { Operator::Extend(sign) } else { Operator::Truncate };
                [terms.resize(sign, normal, width), self.plain(operator, width, &[plain])]
            }
            3..7 if width == 1 => {
                let operation = [Arithmetic::Add, Arithmetic::Subtract, Arithmetic::Multiply][self.random.usize(..3)];
                let operator =
                    [Operator::Equal, Operator::Less(sign), Operator::Overflows(operation, sign), Operator::InBounds]
                        [self.random.usize(..4)];
                self.binary(operator, other_width, 1, depth)
            }
            _ => {
                use Operator::*;
                let all =
                    [Sum, Sum, Multiply, Divide(sign), Remainder(sign), And, And, Or, Xor, ShiftLeft, ShiftRight(sign)];
                let operator = all[self.random.usize(..all.len())];
                self.binary(operator, width, width, depth)
            }
        }
    }

    fn binary(&mut self, operator: Operator, width: u32, result_width: u32, depth: u32) -> [Term; 2] {
        let terms = self.terms;
        let [one, plain_one] = self.expression(width, depth - 1);
        let [other, plain_other] =
            if self.random.bool() { [self.constant(width); 2] } else { self.expression(width, depth - 1) };
        let normal = match operator {
            Operator::Sum => terms.add(one, other),
            Operator::Multiply => terms.multiply(one, other),
            Operator::Divide(sign) => terms.divide(sign, one, other),
            Operator::Remainder(sign) => terms.remainder(sign, one, other),
            Operator::And => terms.bit_and(one, other),
            Operator::Or => terms.bit_or(one, other),
            Operator::Xor => terms.xor(one, other),
            Operator::ShiftLeft => terms.shift_left(one, other),
            Operator::ShiftRight(sign) => terms.shift_right(sign, one, other),
            Operator::Equal => terms.equal(one, other),
            Operator::InBounds => terms.is_in_bounds(one, other),
            Operator::Less(sign) => terms.less(sign, one, other),
            Operator::Overflows(operation, sign) => terms.overflows(operation, sign, one, other),
            _ => unreachable!(),
        };
        [normal, self.plain(operator, result_width, &[plain_one, plain_other])]
    }
}

#[test]
fn no_normalization_changes_a_value() {
    let trials = std::env::var("TRIALS").map_or(3000, |trials| trials.parse().unwrap());
    let mut solver = Solver::new(&["z3".to_owned()]);
    let mut rewritten = 0;
    for seed in 0..trials {
        let terms = Terms::new(u64::MAX);
        let mut generator = Generator { terms: &terms, random: fastrand::Rng::with_seed(seed) };
        let [normal, plain] = generator.expression([1, 1, 3, 5][seed as usize % 4], 2 + seed as u32 % 3);
        let is_equal = generator.plain(Operator::Equal, 1, &[normal, plain]);
        let question = script(
            &terms,
            &[generator.plain(Operator::Choose, 1, &[is_equal, FALSE, TRUE])],
            Opened { functions: true, bounds: true },
        );
        assert_eq!(solver.check(&question, 10_000_000), Ok(Answer::Impossible), "seed {seed}: {}", question.text);
        rewritten += u64::from(normal != plain);
    }
    assert!(rewritten > trials / 2);
}

#[test]
fn a_restricted_condition_is_the_same_where_the_premise_holds() {
    for seed in 0..500 {
        let terms = Terms::new(u64::MAX);
        let mut generator = Generator { terms: &terms, random: fastrand::Rng::with_seed(seed) };
        let [condition, premise] = [4, 4].map(|depth| generator.expression(1, depth)[0]);
        let both = terms.and(condition, premise);
        assert_eq!(terms.and(terms.given(condition, premise), premise), both);
        assert_eq!(
            (terms.overlaps(premise, condition), terms.entails(premise, condition)),
            (both != FALSE, both == premise)
        );
        assert!(terms.entails(condition, terms.project(condition, |atom| atom.0 % 2 == 0)));
    }
}
