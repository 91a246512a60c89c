//! Comparisons and tests for overflow. All predicates come down to `=` and `<`, with any constant on the right.

use super::{Arithmetic, FALSE, Memo, Operator, Sign, TRUE, Term, Terms, mask, sign_bit};

impl Terms {
    pub fn is_zero(&self, term: Term) -> Term {
        self.equal(term, self.constant_like(0, term))
    }

    pub fn is_negative(&self, term: Term) -> Term {
        self.less(Sign::Signed, term, self.constant_like(0, term))
    }

    pub fn at_most(&self, sign: Sign, one: Term, other: Term) -> Term {
        self.not(self.less(sign, other, one))
    }

    /// Whether an offset is at most a size. It is asked of each alternative, so that it makes no difference whether an
    /// address is computed before or after two paths meet.
    pub fn is_in_bounds(&self, offset: Term, size: Term) -> Term {
        const MOST_CHOICES: u32 = 4;
        self.is_in_bounds_by_cases(offset, size, MOST_CHOICES)
    }

    fn is_in_bounds_by_cases(&self, offset: Term, size: Term, choices_left: u32) -> Term {
        if let Some(condition) =
            self.first_choice(offset).or_else(|| self.first_choice(size)).filter(|_| choices_left > 0)
        {
            let in_case = |case| {
                self.is_in_bounds_by_cases(self.in_case(offset, case), self.in_case(size, case), choices_left - 1)
            };
            return self.choose(condition, in_case(condition), in_case(self.not(condition)));
        }
        if self.value(size).is_some() || self.value(offset) == Some(0) {
            return self.at_most(Sign::Unsigned, offset, size);
        }
        self.apply(Operator::InBounds, 1, &[offset, size])
    }

    pub fn equal(&self, one: Term, other: Term) -> Term {
        let (width, [one, other]) = (self.width(one), self.in_order(one, other));
        if width == 1 {
            return self.choose(one, other, self.not(other));
        }
        if let Some(difference) = self.value(self.subtract(one, other)) {
            return self.boolean(difference == 0);
        }
        if self.range(one).is_apart_from(self.range(other)) {
            return FALSE;
        }
        if let Some((_, [one, other])) = self.narrowed(one, other) {
            return self.equal(one, other);
        }
        if self.value(other).is_some() {
            return self.remembered(Memo::Equal(one, other), || self.equal_to_constant(one, other));
        }
        self.apply(Operator::Equal, 1, &[one, other])
    }

    fn equal_to_constant(&self, term: Term, constant: Term) -> Term {
        if let Some([condition, then, otherwise]) = self.operands(term, Operator::Choose) {
            return self.choose(condition, self.equal(then, constant), self.equal(otherwise, constant));
        }
        let (linear, minus_one) = (self.linear(term), mask(self.width(term)));
        if linear.constant != 0 {
            let offset = self.constant(linear.constant, self.width(term));
            return self.equal(self.subtract(term, offset), self.subtract(constant, offset));
        }
        match (&linear.summands[..], self.value(constant)) {
            (&[(one, 1), (other, factor)] | &[(one, factor), (other, 1)], Some(0)) if factor == minus_one => {
                self.equal(one, other)
            }
            _ => self.apply(Operator::Equal, 1, &[term, constant]),
        }
    }

    /// Two terms as they were before both were extended alike. The second may be a constant that fits.
    fn narrowed(&self, one: Term, other: Term) -> Option<(Sign, [Term; 2])> {
        let Operator::Extend(sign) = self.operator(one) else { return None };
        let [narrow] = self.operands(one, Operator::Extend(sign))?;
        if self.value(other).is_none() && self.operator(other) != Operator::Extend(sign) {
            return None;
        }
        let other_narrow = self.truncate(other, self.width(narrow));
        (self.extend(sign, other_narrow, self.width(one)) == other).then_some((sign, [narrow, other_narrow]))
    }

    pub fn less(&self, sign: Sign, one: Term, other: Term) -> Term {
        let width = self.width(one);
        if width == 1 {
            return if sign == Sign::Signed { self.and_not(one, other) } else { self.and_not(other, one) };
        }
        let sign = self.sign_that_matters(sign, [one, other]);
        // With this bit flipped, signed numbers are in the order of unsigned ones.
        let bias = if sign == Sign::Signed { sign_bit(width) } else { 0 };
        match (self.value(one).map(|value| value ^ bias), self.value(other).map(|value| value ^ bias)) {
            _ if one == other => return FALSE,
            (Some(one), Some(other)) => return self.boolean(one < other),
            (Some(greatest), _) if greatest == mask(width) => return FALSE,
            (Some(_), _) => return self.not(self.less(sign, other, self.add_constant(one, 1))),
            (_, Some(0)) => return FALSE,
            (_, Some(1)) => return self.equal(one, self.add_constant(other, -1)),
            (_, Some(greatest)) if greatest == mask(width) => return self.not(self.equal(one, other)),
            (_, Some(_)) if self.chooses_constants(one) => {
                return self.map_alternatives(one, |each| self.less(sign, each, other));
            }
            _ => {}
        }
        if let Some(holds) = self.range(one).is_less(sign, self.range(other)) {
            return self.boolean(holds);
        }
        match self.narrowed(one, other) {
            Some((Sign::Signed, [one, other])) => self.less(sign, one, other),
            Some((Sign::Unsigned, [one, other])) => self.less(Sign::Unsigned, one, other),
            None => self.apply(Operator::Less(sign), 1, &[one, other]),
        }
    }

    /// Whether the true result of an operation does not fit its width.
    pub fn overflows(&self, operation: Arithmetic, sign: Sign, one: Term, other: Term) -> Term {
        let width = self.width(one);
        let [one, other] = if operation == Arithmetic::Subtract { [one, other] } else { self.in_order(one, other) };
        if self.range(one).stays_in_range(operation, sign, self.range(other), width) {
            return FALSE;
        }
        let greatest = self.constant(if sign == Sign::Signed { sign_bit(width) - 1 } else { mask(width) }, width);
        let least = self.add_constant(greatest, 1);
        let is_positive = |constant: i128| sign == Sign::Unsigned || constant > 0;
        match (operation, self.signed_value(other)) {
            (Arithmetic::Subtract, _) if sign == Sign::Unsigned => self.less(sign, one, other),
            (_, Some(0)) => FALSE,
            (Arithmetic::Add, Some(constant)) if is_positive(constant) => {
                self.less(sign, self.subtract(greatest, other), one)
            }
            (Arithmetic::Add, Some(_)) => self.less(sign, one, self.subtract(least, other)),
            (Arithmetic::Subtract, Some(constant)) if constant > 0 => self.less(sign, one, self.add(least, other)),
            (Arithmetic::Subtract, Some(_)) => self.less(sign, self.add(greatest, other), one),
            (Arithmetic::Multiply, Some(constant)) if is_positive(constant) => {
                let bound = |limit| self.divide(sign, limit, other);
                self.or(self.less(sign, one, bound(least)), self.less(sign, bound(greatest), one))
            }
            (Arithmetic::Multiply, _) if width == 1 && sign == Sign::Unsigned => FALSE,
            _ if width == 1 && (one, other) == (TRUE, TRUE) => self.boolean(operation != Arithmetic::Subtract),
            _ => self.apply(Operator::Overflows(operation, sign), 1, &[one, other]),
        }
    }
}
