//! Choices between values, as phis and `select`s make them.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{FALSE, Operator, TRUE, Term, Terms};

impl Terms {
    pub fn choose(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        if self.width(then) == 1 {
            return self.decide(condition, then, otherwise);
        }
        if condition == TRUE || then == otherwise {
            return then;
        }
        if condition == FALSE {
            return otherwise;
        }
        if let Some(extreme) = self.as_minimum_or_maximum(condition, then, otherwise) {
            return extreme;
        }
        // A value that both arms can give is chosen once.
        for (inner, outer, is_then) in [(then, otherwise, true), (otherwise, then, false)] {
            let into_inner = || if is_then { condition } else { self.not(condition) };
            match self.operands(inner, Operator::Choose) {
                Some([nested, first, second]) if second == outer => {
                    return self.choose(self.and(into_inner(), nested), first, outer);
                }
                Some([nested, first, second]) if first == outer => {
                    return self.choose(self.and_not(into_inner(), nested), second, outer);
                }
                _ => {}
            }
        }
        let operands =
            if then < otherwise { [condition, then, otherwise] } else { [self.not(condition), otherwise, then] };
        self.apply(Operator::Choose, self.width(then), &operands)
    }

    /// A minimum or a maximum has one spelling, whichever way it compares.
    fn as_minimum_or_maximum(&self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let test = self.as_decision(condition).filter(|test| test.then.max(test.otherwise) == TRUE)?;
        let Operator::Less(sign) = self.operator(test.atom) else { return None };
        let [one, other] = self.operands(test.atom, Operator::Less(sign))?;
        if (then.max(otherwise), then.min(otherwise)) != (one, other) {
            return None;
        }
        let is_minimum = (test.then == TRUE) == (then == one);
        let (then, otherwise) = if is_minimum { (other, one) } else { (one, other) };
        Some(self.choose(self.less(sign, other, one), then, otherwise))
    }

    /// A value with the choices at its top made, as far as `given` decides them.
    pub fn chosen(&self, mut value: Term, given: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.operands(value, Operator::Choose) {
            if self.entails(given, condition) {
                value = then;
            } else if !self.overlaps(given, condition) {
                value = otherwise;
            } else {
                break;
            }
        }
        value
    }

    /// The values among which a term chooses; of any other term, the term itself.
    pub fn alternatives(&self, value: Term) -> SmallVec<[Term; 4]> {
        if self.operator(value) != Operator::Choose {
            return smallvec![value];
        }
        let (mut all, mut seen, mut pending) = (SmallVec::new(), FxHashSet::default(), vec![value]);
        while let Some(term) = pending.pop() {
            match self.operands(term, Operator::Choose) {
                _ if !seen.insert(term) => {}
                Some([_, then, otherwise]) => pending.extend([otherwise, then]),
                None => all.push(term),
            }
        }
        self.spend(seen.len() / 2);
        all
    }

    /// The same choices, between what `convert` makes of each alternative.
    pub fn map_alternatives(&self, value: Term, mut convert: impl FnMut(Term) -> Term) -> Term {
        self.map_choices(value, &mut convert, &mut FxHashMap::default())
    }

    fn map_choices(
        &self,
        value: Term,
        convert: &mut dyn FnMut(Term) -> Term,
        done: &mut FxHashMap<Term, Term>,
    ) -> Term {
        let Some([condition, then, otherwise]) = self.operands(value, Operator::Choose) else { return convert(value) };
        if let Some(&known) = done.get(&value) {
            return known;
        }
        self.spend(1);
        let (then, otherwise) = (self.map_choices(then, convert, done), self.map_choices(otherwise, convert, done));
        let result = self.choose(condition, then, otherwise);
        done.insert(value, result);
        result
    }

    /// Whether a term chooses between two constants, so that an operation on it is best done on each.
    pub(super) fn chooses_constants(&self, value: Term) -> bool {
        let is_constant = |term| self.value(term).is_some();
        self.operands(value, Operator::Choose)
            .is_some_and(|[_, then, otherwise]| is_constant(then) && is_constant(otherwise))
    }
}
