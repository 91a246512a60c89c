//! The solver checks the normalizations: a random expression, built through the constructors, must equal the same
//! expression written out as it stands.

use super::smt::{Opened, script};
use super::*;
use crate::prove::solver::{Answer, Manner, Solver};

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
        let edges = [0, 1, 2, 3, 4, !3, mask(width), sign_bit(width), sign_bit(width) - 1, self.random.u128(..)];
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
                    [Operator::Below, Operator::Less(sign), Operator::Overflows(operation, sign), Operator::InBounds]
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
        // `Below` stands for equality here, since `Less` covers it.
        if operator == Operator::Below {
            return [terms.equal(one, other), self.plainly_equal(plain_one, plain_other)];
        }
        [
            terms.build(operator, result_width, &[one, other]),
            self.plain(operator, result_width, &[plain_one, plain_other]),
        ]
    }

    fn plainly_equal(&self, one: Term, other: Term) -> Term {
        let difference = self.plain(Operator::Xor, self.terms.width(one), &[one, other]);
        self.plain(Operator::Below, 1, &[difference, self.terms.constant_like(1, one)])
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
        let differ = generator.plain(Operator::Choose, 1, &[generator.plainly_equal(normal, plain), FALSE, TRUE]);
        let question = script(&terms, &[differ], &[], Opened::ALL);
        assert_eq!(
            solver.check(&question, Manner::Quick, 10_000_000).map(|(answer, _)| answer),
            Ok(Answer::Impossible),
            "seed {seed}: {}",
            question.text
        );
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
        assert!(terms.entails(condition, terms.project(condition, |subject| subject.0 % 2 == 0)));
    }
}

#[test]
fn a_guess_meets_its_conditions_and_is_seldom_missed() {
    let mut solver = Solver::new(&["z3".to_owned()]);
    let (mut found, mut missed) = (0, 0);
    for seed in 0..600 {
        let terms = Terms::new(u64::MAX);
        let mut generator = Generator { terms: &terms, random: fastrand::Rng::with_seed(seed) };
        let mut conditions = Vec::from([3, 4].map(|depth| generator.expression(1, depth)[1]));
        let unknowns: Vec<Term> = conditions.iter().flat_map(|&condition| terms.unknowns(condition)).collect();
        let (values, _) = guess::values(&Circuit::new(&terms, &conditions, &unknowns, Opened::ALL, |_| 0), 10_000);
        for (&unknown, &value) in unknowns.iter().zip(values.iter().flatten()) {
            conditions.push(generator.plainly_equal(unknown, terms.constant(value, terms.width(unknown))));
        }
        let (answer, _) =
            solver.check(&script(&terms, &conditions, &[], Opened::ALL), Manner::Quick, 10_000_000).unwrap();
        match (values, answer) {
            (Some(_), Answer::Possible) => found += 1,
            (None, Answer::Possible) => missed += 1,
            (None, Answer::Impossible) => {}
            other => panic!("seed {seed}: {other:?}"),
        }
    }
    assert!(found > 200 && missed < found / 20, "{found} found, {missed} missed");
}
