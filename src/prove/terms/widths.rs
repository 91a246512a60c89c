//! Extending, truncating, slicing and joining.

use super::{Memo, Operator, Sign, Term, Terms};

impl Terms {
    /// Extends or truncates.
    pub fn resize(&self, sign: Sign, term: Term, width: u32) -> Term {
        if width < self.width(term) { self.truncate(term, width) } else { self.extend(sign, term, width) }
    }

    pub fn extend(&self, sign: Sign, term: Term, width: u32) -> Term {
        if width == self.width(term) {
            return term;
        }
        if self.width(term) == 1 {
            let one = if sign == Sign::Signed { u128::MAX } else { 1 };
            return self.choose(term, self.constant(one, width), self.constant(0, width));
        }
        let sign = self.sign_that_matters(sign, [term]);
        match (sign, self.value(term), self.signed_value(term)) {
            (Sign::Unsigned, Some(value), _) => self.constant(value, width),
            (Sign::Signed, _, Some(value)) => self.constant(value.cast_unsigned(), width),
            _ if self.chooses_constants(term) => self.map_alternatives(term, |each| self.extend(sign, each, width)),
            _ => {
                let [narrowest] = self.operands(term, Operator::Extend(sign)).unwrap_or([term]);
                self.apply(Operator::Extend(sign), width, &[narrowest])
            }
        }
    }

    /// The low bits of a sum or a bitwise operation come from those of its operands, so it moves down to them.
    pub fn truncate(&self, term: Term, width: u32) -> Term {
        let node = self.node(term);
        if width == node.width {
            return term;
        }
        if self.is_exhausted() {
            return self.constant(0, width);
        }
        let low = |operand| self.truncate(operand, width);
        self.remembered(Memo::Truncate(term, width), || match (node.operator, &node.operands[..]) {
            (Operator::Constant(value), _) => self.constant(value, width),
            (Operator::Truncate, &[wide]) => low(wide),
            (Operator::Extend(sign), &[narrow]) => self.resize(sign, narrow, width),
            (Operator::Sum, summands) => self.combine(width, summands.iter().map(|&summand| (low(summand), 1))),
            (Operator::Multiply, &[one, other]) => self.multiply(low(one), low(other)),
            (Operator::And, &[one, other]) => self.bit_and(low(one), low(other)),
            (Operator::Or, &[one, other]) => self.bit_or(low(one), low(other)),
            (Operator::Xor, &[one, other]) => self.xor(low(one), low(other)),
            (Operator::ShiftRight(_), &[value, amount])
                if width == 1 && self.value(amount) == Some((node.width - 1).into()) =>
            {
                self.is_negative(value)
            }
            (Operator::Choose, &[condition, then, otherwise]) => self.choose(condition, low(then), low(otherwise)),
            (Operator::ShiftRight(Sign::Signed), &[value, amount])
                if self.value(amount).is_some_and(|amount| amount <= (node.width - width).into()) =>
            {
                low(self.shift_right(Sign::Unsigned, value, amount))
            }
            _ => self.apply(Operator::Truncate, width, &[term]),
        })
    }

    /// `width` bits from bit `first` on.
    pub fn slice(&self, term: Term, first: u32, width: u32) -> Term {
        self.truncate(self.shift_right(Sign::Unsigned, term, self.constant_like(first.into(), term)), width)
    }

    /// The bits of all parts, with those of the first lowest.
    pub fn join(&self, parts: &[Term]) -> Term {
        let width = parts.iter().map(|&part| self.width(part)).sum();
        let (mut joined, mut first) = (self.constant(0, width), 0);
        for &part in parts {
            let placed = self.shift_left(self.extend(Sign::Unsigned, part, width), self.constant(first, width));
            joined = if width == 1 { placed } else { self.bitwise(Operator::Or, joined, placed) };
            first += u128::from(self.width(part));
        }
        joined
    }
}
