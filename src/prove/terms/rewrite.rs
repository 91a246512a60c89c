//! Substitution.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Operator, Sign, Term, Terms};

impl Terms {
    /// A term with each unknown that `replace` has a term for replaced by that.
    pub fn substitute(&self, term: Term, replace: impl Fn(Term) -> Option<Term>) -> Term {
        let mut done: FxHashMap<Term, Term> = FxHashMap::default();
        for part in self.parts(&[term], |_| true) {
            let node = self.node(part);
            // An unknown Boolean goes by its diagram, as it does everywhere outside this folder.
            let is_atom = node.width == 1 && !matches!(node.operator, Operator::Decide | Operator::Constant(_));
            let whole = if is_atom { self.holding(part) } else { part };
            let replaced = matches!(node.operator, Operator::Unknown(_)).then(|| replace(whole)).flatten();
            let operands: SmallVec<[Term; 3]> = node.operands.iter().map(|operand| done[operand]).collect();
            let result = match replaced {
                Some(replacement) => replacement,
                None if operands == node.operands => whole,
                None => self.build(node.operator, node.width, &operands),
            };
            done.insert(part, result);
        }
        done[&term]
    }

    /// An operation, through the constructor that normalizes it.
    pub(super) fn build(&self, operator: Operator, width: u32, operands: &[Term]) -> Term {
        match (operator, operands) {
            (Operator::Decide | Operator::Choose, &[condition, then, otherwise]) => {
                self.choose(condition, then, otherwise)
            }
            (Operator::Sum, _) => self.combine(width, operands.iter().map(|&operand| (operand, 1))),
            (Operator::Multiply, &[one, other]) => self.multiply(one, other),
            (Operator::Divide(sign), &[one, other]) => self.divide(sign, one, other),
            (Operator::Remainder(sign), &[one, other]) => self.remainder(sign, one, other),
            (Operator::And, &[one, other]) => self.bit_and(one, other),
            (Operator::Or, &[one, other]) => self.bit_or(one, other),
            (Operator::Xor, &[one, other]) => self.xor(one, other),
            (Operator::ShiftLeft, &[one, other]) => self.shift_left(one, other),
            (Operator::ShiftRight(sign), &[one, other]) => self.shift_right(sign, one, other),
            (Operator::Extend(sign), &[narrow]) => self.extend(sign, narrow, width),
            (Operator::Truncate, &[wide]) => self.truncate(wide, width),
            (Operator::Below, &[one, other]) => self.less(Sign::Unsigned, one, other),
            (Operator::Less(sign), &[one, other]) => self.less(sign, one, other),
            (Operator::InBounds, &[offset, size]) => self.is_in_bounds(offset, size),
            (Operator::Overflows(operation, sign), &[one, other]) => self.overflows(operation, sign, one, other),
            (Operator::Folded, &[condition]) => self.folded(condition),
            (Operator::Float(operator, format), _) => self.float(operator, format, operands),
            _ => self.apply(operator, width, operands),
        }
    }
}
