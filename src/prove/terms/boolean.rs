//! Booleans as reduced ordered decision diagrams, and choices between values.
//!
//! Two conditions that are built differently from the same atoms are one term, so a diamond, a `select` and a threaded
//! jump meet without a solver. Atoms are ordered as they were made, which follows the code.

use rustc_hash::FxHashMap;

use super::{FALSE, Memo, Node, Operator, TRUE, Term, Terms};

#[derive(Clone, Copy)]
pub struct Decision {
    atom: Term,
    branches: [Term; 2],
    /// The latest atom in the whole diagram.
    last_atom: Term,
}

impl Terms {
    pub fn boolean(&self, holds: bool) -> Term {
        if holds { TRUE } else { FALSE }
    }

    /// The Boolean that is true where an atom holds.
    pub fn holding(&self, atom: Term) -> Term {
        self.decision(atom, TRUE, FALSE)
    }

    pub fn not(&self, condition: Term) -> Term {
        self.decide(condition, FALSE, TRUE)
    }

    pub fn and(&self, one: Term, other: Term) -> Term {
        self.decide(one.min(other), one.max(other), FALSE)
    }

    pub fn or(&self, one: Term, other: Term) -> Term {
        self.decide(one.min(other), TRUE, one.max(other))
    }

    pub fn and_not(&self, one: Term, other: Term) -> Term {
        self.decide(other, FALSE, one)
    }

    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.decide(premise, conclusion, TRUE)
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(TRUE, |all, next| self.and(all, next))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(FALSE, |any, next| self.or(any, next))
    }

    pub(super) fn decision_of_new(&self, node: &Node) -> Option<Decision> {
        let (Operator::Decide, &[atom, then, otherwise]) = (node.operator, &node.operands[..]) else { return None };
        let branches = [then, otherwise];
        let later = branches.into_iter().filter_map(|branch| self.as_decision(branch)).map(|branch| branch.last_atom);
        Some(Decision { atom, branches, last_atom: later.max().unwrap_or(atom) })
    }

    fn as_decision(&self, condition: Term) -> Option<Decision> {
        self.decisions.borrow()[condition.0 as usize]
    }

    fn top_atom(&self, condition: Term) -> Option<Term> {
        Some(self.as_decision(condition)?.atom)
    }

    /// Whether one diagram ends before the other begins, so that neither says anything about the other.
    fn are_apart(&self, one: Term, other: Term) -> bool {
        let both = self.as_decision(one).zip(self.as_decision(other));
        both.is_some_and(|(one, other)| one.last_atom < other.atom || other.last_atom < one.atom)
    }

    /// What is left of a condition where `atom`, which comes no later than its own, holds and where it does not.
    fn cofactors(&self, condition: Term, atom: Term) -> [Term; 2] {
        match self.as_decision(condition) {
            Some(decision) if decision.atom == atom => decision.branches,
            _ => [condition, condition],
        }
    }

    fn decision(&self, atom: Term, then: Term, otherwise: Term) -> Term {
        if then == otherwise { then } else { self.intern(Operator::Decide, 1, &[atom, then, otherwise]) }
    }

    fn decide(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        let then = if then == condition { TRUE } else { then };
        let otherwise = if otherwise == condition { FALSE } else { otherwise };
        match (condition, then, otherwise) {
            (TRUE, ..) => return then,
            (FALSE, ..) => return otherwise,
            (_, TRUE, FALSE) => return condition,
            _ if then == otherwise => return then,
            _ => {}
        }
        self.remembered(Memo::If(condition, then, otherwise), || {
            let parts = [condition, then, otherwise];
            let first_atom = parts.into_iter().filter_map(|part| self.top_atom(part)).min();
            let Some(atom) = first_atom.filter(|_| self.take_step()) else { return FALSE };
            let [condition, then, otherwise] = parts.map(|part| self.cofactors(part, atom));
            let branch = |index: usize| self.decide(condition[index], then[index], otherwise[index]);
            self.decision(atom, branch(0), branch(1))
        })
    }

    /// Whether both can hold, taking all atoms as independent.
    pub fn overlaps(&self, one: Term, other: Term) -> bool {
        self.can_be(one, other, true)
    }

    /// Whether the conclusion follows by propositional logic alone.
    pub fn entails(&self, premise: Term, conclusion: Term) -> bool {
        !self.can_be(premise, conclusion, false)
    }

    fn can_be(&self, premise: Term, condition: Term, wanted: bool) -> bool {
        if premise == FALSE || condition == self.boolean(!wanted) {
            return false;
        }
        if premise == TRUE || condition == self.boolean(wanted) || self.are_apart(premise, condition) {
            return true;
        }
        if premise == condition {
            return wanted;
        }
        let answer = self.remembered(Memo::Overlap(premise, condition, wanted), || {
            let first_atom = self.top_atom(premise).min(self.top_atom(condition));
            let Some(atom) = first_atom.filter(|_| self.take_step()) else { return TRUE };
            let (premise, condition) = (self.cofactors(premise, atom), self.cofactors(condition, atom));
            self.boolean((0..2).any(|index| self.can_be(premise[index], condition[index], wanted)))
        });
        answer == TRUE
    }

    /// A simpler condition that is the same wherever `given` holds. This is Coudert and Madre's `restrict`.
    pub fn given(&self, condition: Term, given: Term) -> Term {
        let (Some(atom), Some(given_atom)) = (self.top_atom(condition), self.top_atom(given)) else { return condition };
        if condition == given {
            return TRUE;
        }
        if self.are_apart(condition, given) {
            return condition;
        }
        self.remembered(Memo::Restrict(condition, given), || {
            if !self.take_step() {
                return condition;
            }
            if given_atom < atom {
                let [then, otherwise] = self.cofactors(given, given_atom);
                return self.given(condition, self.or(then, otherwise));
            }
            let [then, otherwise] = self.cofactors(condition, atom);
            match self.cofactors(given, atom) {
                [rest, FALSE] => self.given(then, rest),
                [FALSE, rest] => self.given(otherwise, rest),
                [if_so, if_not] => self.decision(atom, self.given(then, if_so), self.given(otherwise, if_not)),
            }
        })
    }

    /// The strongest consequence of a condition that asks only about the atoms that are kept.
    pub fn project(&self, condition: Term, keeps: impl Fn(Term) -> bool) -> Term {
        let mut projected = FxHashMap::from_iter([(FALSE, FALSE), (TRUE, TRUE)]);
        for part in self.parts(&[condition], |operator| operator == Operator::Decide) {
            if let Some([atom, then, otherwise]) = self.operands(part, Operator::Decide) {
                let (then, otherwise) = (projected[&then], projected[&otherwise]);
                projected.insert(
                    part,
                    if keeps(atom) { self.decision(atom, then, otherwise) } else { self.or(then, otherwise) },
                );
            }
        }
        projected[&condition]
    }

    /// What a condition asks about, in order.
    pub fn atoms(&self, condition: Term) -> Vec<Term> {
        let mut parts = self.parts(&[condition], |operator| operator == Operator::Decide);
        parts.retain(|&part| !matches!(self.operator(part), Operator::Decide | Operator::Constant(_)));
        parts
    }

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
        // A minimum or a maximum has one spelling, whichever way it compares.
        if let Some([atom, holds, _]) =
            self.operands(condition, Operator::Decide).filter(|&[_, holds, fails]| holds.max(fails) == TRUE)
            && let Operator::Less(sign) = self.operator(atom)
            && let Some([one, other]) = self.operands(atom, Operator::Less(sign))
            && one > other
            && self.value(other).is_none()
            && (then.max(otherwise), then.min(otherwise)) == (one, other)
        {
            let is_minimum = (holds == TRUE) == (then == one);
            let (then, otherwise) = if is_minimum { (other, one) } else { (one, other) };
            return self.choose(self.less(sign, other, one), then, otherwise);
        }
        // A value that both arms can give is chosen once.
        for (inner, outer, into_inner) in [(then, otherwise, condition), (otherwise, then, self.not(condition))] {
            match self.operands(inner, Operator::Choose) {
                Some([nested, first, second]) if second == outer => {
                    return self.choose(self.and(into_inner, nested), first, outer);
                }
                Some([nested, first, second]) if first == outer => {
                    return self.choose(self.and_not(into_inner, nested), second, outer);
                }
                _ => {}
            }
        }
        let operands =
            if then < otherwise { [condition, then, otherwise] } else { [self.not(condition), otherwise, then] };
        self.apply(Operator::Choose, self.width(then), &operands)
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
    pub fn alternatives(&self, value: Term) -> Vec<Term> {
        let mut parts = self.parts(&[value], |operator| operator == Operator::Choose);
        parts.retain(|&part| part == value || self.width(part) > 1);
        parts.retain(|&part| self.operator(part) != Operator::Choose);
        parts
    }

    /// The same choices, between what `convert` makes of each alternative.
    pub fn map_alternatives(&self, value: Term, mut convert: impl FnMut(Term) -> Term) -> Term {
        let mut converted: FxHashMap<Term, Term> = FxHashMap::default();
        for part in self.parts(&[value], |operator| operator == Operator::Choose) {
            match self.operands(part, Operator::Choose) {
                Some([condition, then, otherwise]) => {
                    converted.insert(part, self.choose(condition, converted[&then], converted[&otherwise]))
                }
                None if part == value || self.width(part) > 1 => converted.insert(part, convert(part)),
                None => None,
            };
        }
        converted[&value]
    }

    /// Whether a term chooses among a few constants, so that an operation on it is best done on each.
    pub(super) fn chooses_constants(&self, value: Term) -> bool {
        let is_constant = |term| self.value(term).is_some();
        self.operands(value, Operator::Choose)
            .is_some_and(|[_, then, otherwise]| is_constant(then) && is_constant(otherwise))
    }
}
