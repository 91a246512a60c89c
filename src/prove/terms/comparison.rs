//! Comparisons and tests for overflow. All predicates come down to `<`.

use super::{Arithmetic, FALSE, Memo, Node, Operator, Sign, TRUE, Term, Terms, mask, sign_bit};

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
        self.remembered(Memo::InBounds(offset, size), || self.is_in_bounds_by_cases(offset, size, MOST_CHOICES))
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
        if one == other {
            return TRUE;
        }
        if width == 1 {
            return self.choose(one, other, self.not(other));
        }
        if let Some(constant) = self.value(other) {
            return self.between(one, constant, constant);
        }
        if self.range(one).is_apart_from(self.range(other)) {
            return FALSE;
        }
        match self.narrowed(one, other) {
            Some((_, [one, other])) => self.equal(one, other),
            None => self.between(self.subtract(one, other), 0, 0),
        }
    }

    /// Whether a term is one of the numbers from `low` through `high`, which may wrap around.
    pub fn between(&self, term: Term, low: u128, high: u128) -> Term {
        let width = self.width(term);
        let (low, high) = (low & mask(width), high & mask(width));
        if high.wrapping_add(1) & mask(width) == low {
            return TRUE;
        }
        if low > high {
            return self.not(self.between(term, high + 1, low - 1));
        }
        match self.value(term) {
            Some(value) => self.boolean((low..=high).contains(&value)),
            None if width == 1 && low == 1 => term,
            None if width == 1 => self.not(term),
            None if self.is_exhausted() => FALSE,
            None => {
                let question = Memo::Between(term, self.constant(low, width), self.constant(high, width));
                self.remembered(question, || {
                    self.between_by_shape(term, low, high).unwrap_or_else(|| {
                        let is_not_above = if high == mask(width) { TRUE } else { self.below(term, high + 1) };
                        self.and_not(is_not_above, self.below(term, low))
                    })
                })
            }
        }
    }

    /// The same question about what a term is made of, so that tests of `x`, `x + 1` and `zext x` share a subject.
    fn between_by_shape(&self, term: Term, low: u128, high: u128) -> Option<Term> {
        let (node, linear) = (self.node(term), self.linear(term));
        let width = node.width;
        if linear.constant != 0 {
            let (offset, rest) = (linear.constant, self.subtract(term, self.constant(linear.constant, width)));
            return Some(self.between(rest, low.wrapping_sub(offset), high.wrapping_sub(offset)));
        }
        if linear.summands.first().is_some_and(|&(_, factor)| factor > sign_bit(width)) {
            return Some(self.between(self.negate(term), high.wrapping_neg(), low.wrapping_neg()));
        }
        // The part of the numbers that lies between two others, as one of `inner`.
        let part = |inner: Term, first: u128, last: u128| {
            if low > last || high < first { FALSE } else { self.between(inner, low.max(first), high.min(last)) }
        };
        let constant = node.operands.get(1).and_then(|&second| self.value(second));
        Some(match (node.operator, &node.operands[..], constant) {
            (Operator::Choose, &[condition, then, otherwise], _)
                if self.has_few_offsets(term) && !self.is_folded(term) =>
            {
                self.choose(condition, self.between(then, low, high), self.between(otherwise, low, high))
            }
            (Operator::Extend(Sign::Unsigned), &[narrow], _) => part(narrow, 0, mask(self.width(narrow))),
            (Operator::Extend(Sign::Signed), &[narrow], _) => {
                let greatest = sign_bit(self.width(narrow)) - 1;
                self.or(part(narrow, 0, greatest), part(narrow, mask(width) - greatest, mask(width)))
            }
            (Operator::And, &[whole, _], Some(bit)) if bit.is_power_of_two() => {
                let includes = |value| self.boolean((low..=high).contains(&value));
                self.choose(self.slice(whole, bit.ilog2(), 1), includes(bit), includes(0))
            }
            (Operator::And, &[whole, _], Some(kept))
                if low == 0 && (!kept & mask(width)).trailing_ones() == width - kept.count_ones() =>
            {
                self.between(whole, 0, high | !kept)
            }
            (Operator::ShiftRight(Sign::Unsigned), &[whole, _], Some(distance)) if distance < width.into() => {
                let greatest = mask(width) >> distance;
                let last = (high.min(greatest) << distance) | ((1 << distance) - 1);
                if low > greatest { FALSE } else { self.between(whole, low << distance, last) }
            }
            (Operator::Or, &[one, other], _) if high == 0 => self.and(self.is_zero(one), self.is_zero(other)),
            (Operator::Xor, &[one, other], _) if high == 0 => self.equal(one, other),
            _ => return None,
        })
    }

    fn below(&self, term: Term, bound: u128) -> Term {
        let width = self.width(term);
        let bound = match self.range(term).as_unsigned(width) {
            _ if bound == 0 => return FALSE,
            (least, greatest) if least <= greatest && bound <= least => return FALSE,
            (least, greatest) if least <= greatest && bound > greatest => return TRUE,
            (least, greatest) if greatest < bound && bound <= least => sign_bit(width),
            _ => bound,
        };
        self.apply(Operator::Below, 1, &[term, self.constant(bound, width)])
    }

    /// Each constant that is added to a choice can double the number of questions about its alternatives.
    pub(super) fn has_few_offsets(&self, choice: Term) -> bool {
        const MOST_OFFSET_CHOICES: u8 = 3;
        self.with_entry(choice, |entry| entry.offset_choices) <= MOST_OFFSET_CHOICES
    }

    pub(super) fn offset_choices_of_new(&self, node: &Node) -> u8 {
        let wide = node.operands.iter().filter(|operand| !operand.is_decision());
        let most = wide.map(|&operand| self.with_entry(operand, |entry| entry.offset_choices)).max().unwrap_or(0);
        match node.operator {
            Operator::Choose | Operator::Extend(_) | Operator::Multiply | Operator::ShiftRight(_) => most,
            Operator::Sum if node.operands.len() == 2 && self.value(node.operands[1]).is_some() => {
                most.saturating_add(1)
            }
            _ => 0,
        }
    }

    /// Two terms as they were before both were extended alike.
    fn narrowed(&self, one: Term, other: Term) -> Option<(Sign, [Term; 2])> {
        let Operator::Extend(sign) = self.operator(one) else { return None };
        let ([one], [other]) =
            (self.operands(one, Operator::Extend(sign))?, self.operands(other, Operator::Extend(sign))?);
        let width = self.width(one).max(self.width(other));
        Some((sign, [one, other].map(|narrow| self.extend(sign, narrow, width))))
    }

    pub fn less(&self, sign: Sign, one: Term, other: Term) -> Term {
        let width = self.width(one);
        if width == 1 {
            return if sign == Sign::Signed { self.and_not(one, other) } else { self.and_not(other, one) };
        }
        let least = if sign == Sign::Signed { sign_bit(width) } else { 0 };
        let greatest = least.wrapping_sub(1) & mask(width);
        match (self.value(one), self.value(other)) {
            _ if one == other => return FALSE,
            (_, Some(bound)) if bound == least => return FALSE,
            (_, Some(bound)) => return self.between(one, least, bound.wrapping_sub(1)),
            (Some(bound), _) if bound == greatest => return FALSE,
            (Some(bound), _) => return self.between(other, bound.wrapping_add(1), greatest),
            (None, None) => {}
        }
        let sign = self.sign_that_matters(sign, [one, other]);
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
