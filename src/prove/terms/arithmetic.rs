//! Arithmetic and bitwise operations.
//!
//! Sums are kept flat, with one coefficient for each summand, so `(p + 8) + 4`, `p + 12`, `x * 8` and `x << 3` each have
//! one spelling.

use smallvec::{SmallVec, smallvec};

use super::{FALSE, Operator, Sign, Term, Terms, mask, signed};

/// A longer sum counts as one summand of those that use it, or a chain of additions would take quadratic space.
const MOST_SUMMANDS: usize = 80;
/// A product of two sums is multiplied out if that makes no more summands than this.
const MOST_PRODUCTS: usize = 6;
/// Likewise, a product of more factors counts as one.
const MOST_FACTORS: usize = 8;

/// Terms with their coefficients, and a constant.
#[derive(Default)]
pub(super) struct Linear {
    pub summands: SmallVec<[(Term, u128); 4]>,
    pub constant: u128,
}

impl Terms {
    pub(super) fn linear(&self, term: Term) -> Linear {
        let node = self.node(term);
        let is_flat = node.operator == Operator::Sum && node.operands.len() <= MOST_SUMMANDS;
        let mut linear = Linear::default();
        for part in if is_flat { node.operands } else { smallvec![term] } {
            let scaled =
                self.operands(part, Operator::Multiply).and_then(|[base, factor]| Some((base, self.value(factor)?)));
            match self.value(part) {
                Some(constant) => linear.constant = constant,
                None => linear.summands.push(scaled.unwrap_or((part, 1))),
            }
        }
        linear
    }

    /// The sum of terms of this width, each times its coefficient.
    pub(super) fn combine(&self, width: u32, parts: impl IntoIterator<Item = (Term, u128)>) -> Term {
        if width == 1 {
            let odd = parts.into_iter().filter(|(_, coefficient)| coefficient & 1 == 1);
            return odd.fold(FALSE, |sum, (part, _)| self.xor(sum, part));
        }
        let mut whole = Linear::default();
        for (part, coefficient) in parts {
            let Linear { summands, constant } = self.linear(part);
            whole.constant = whole.constant.wrapping_add(constant.wrapping_mul(coefficient));
            whole.summands.extend(summands.into_iter().map(|(base, factor)| (base, factor.wrapping_mul(coefficient))));
        }
        whole.summands.sort_unstable();
        let mut operands: SmallVec<[Term; 4]> = SmallVec::new();
        for equal in whole.summands.chunk_by(|one, next| one.0 == next.0) {
            let base = equal[0].0;
            match equal.iter().fold(0, |sum: u128, (_, factor)| sum.wrapping_add(*factor)) & mask(width) {
                0 => {}
                1 => operands.push(base),
                factor => operands.push(self.apply(Operator::Multiply, width, &[base, self.constant(factor, width)])),
            }
        }
        if whole.constant & mask(width) != 0 || operands.is_empty() {
            operands.push(self.constant(whole.constant, width));
        }
        match operands[..] {
            [only] => only,
            _ => self.apply(Operator::Sum, width, &operands),
        }
    }

    /// The condition of the first choice that a term is, or has as a summand.
    pub fn first_choice(&self, term: Term) -> Option<Term> {
        self.linear(term)
            .summands
            .iter()
            .find_map(|&(summand, _)| self.operands(summand, Operator::Choose))
            .map(|[condition, _, _]| condition)
    }

    /// A term with such choices made, as far as a case decides them.
    pub fn in_case(&self, term: Term, case: Term) -> Term {
        if self.first_choice(term).is_none() {
            return term;
        }
        let (Linear { summands, constant }, width) = (self.linear(term), self.width(term));
        let parts = summands.iter().map(|&(summand, factor)| (self.chosen(summand, case), factor));
        self.combine(width, parts.chain([(self.constant(constant, width), 1)]))
    }

    pub fn add(&self, one: Term, other: Term) -> Term {
        self.combine(self.width(one), [(one, 1), (other, 1)])
    }

    pub fn add_constant(&self, term: Term, constant: i128) -> Term {
        self.add(term, self.constant_like(constant, term))
    }

    pub fn subtract(&self, one: Term, other: Term) -> Term {
        self.combine(self.width(one), [(one, 1), (other, u128::MAX)])
    }

    pub fn negate(&self, term: Term) -> Term {
        self.combine(self.width(term), [(term, u128::MAX)])
    }

    pub fn multiply(&self, one: Term, other: Term) -> Term {
        let (width, [one, other]) = (self.width(one), self.in_order(one, other));
        match self.value(other) {
            _ if width == 1 => self.and(one, other),
            Some(factor) => self.combine(width, [(one, factor)]),
            None => self.multiplied_out(one, other),
        }
    }

    fn multiplied_out(&self, one: Term, other: Term) -> Term {
        let (width, first, second) = (self.width(one), self.linear(one), self.linear(other));
        if first.summands.len() * second.summands.len() > MOST_PRODUCTS {
            return self.product(one, other);
        }
        let mut parts = vec![(other, first.constant)];
        for &(summand, factor) in &first.summands {
            parts.push((summand, factor.wrapping_mul(second.constant)));
            let products = second.summands.iter();
            parts.extend(
                products.map(|&(its, its_factor)| (self.product(summand, its), factor.wrapping_mul(its_factor))),
            );
        }
        self.combine(width, parts)
    }

    /// Of two terms that are no constants, with all factors in order.
    fn product(&self, one: Term, other: Term) -> Term {
        let mut factors = Vec::new();
        for mut rest in [one, other] {
            while let Some([before, last]) = self.operands(rest, Operator::Multiply)
                && self.value(last).is_none()
                && factors.len() < MOST_FACTORS
            {
                factors.push(last);
                rest = before;
            }
            factors.push(rest);
        }
        factors.sort_unstable();
        let times = |product, &factor: &Term| self.apply(Operator::Multiply, self.width(one), &[product, factor]);
        factors[1..].iter().fold(factors[0], times)
    }

    /// `other - one`, if that is a constant.
    pub fn distance(&self, one: Term, other: Term) -> Option<i128> {
        if one == other {
            return Some(0);
        }
        let (first, second, width) = (self.linear(one), self.linear(other), self.width(one));
        (first.summands == second.summands)
            .then(|| signed(second.constant.wrapping_sub(first.constant) & mask(width), width))
    }

    /// How often a term is a summand of a sum.
    pub fn coefficient(&self, sum: Term, summand: Term) -> i128 {
        let found = self.linear(sum).summands.into_iter().find(|&(each, _)| each == summand);
        found.map_or(0, |(_, factor)| signed(factor, self.width(sum)))
    }

    /// A term without the constant that is added to it, and that constant.
    pub fn split_constant(&self, term: Term) -> (Term, i128) {
        let constant = self.constant(self.linear(term).constant, self.width(term));
        match self.signed_value(constant) {
            Some(0) | None => (term, 0),
            Some(offset) => (self.subtract(term, constant), offset),
        }
    }

    /// The operands of a commutative operation, with any constant last.
    pub(super) fn in_order(&self, one: Term, other: Term) -> [Term; 2] {
        let rank = |term| (self.value(term).is_some(), term);
        if rank(one) <= rank(other) { [one, other] } else { [other, one] }
    }

    pub fn divide(&self, sign: Sign, dividend: Term, divisor: Term) -> Term {
        let sign = self.sign_that_matters(sign, [dividend, divisor]);
        match (sign, self.value(divisor)) {
            (Sign::Unsigned, Some(power)) if power.is_power_of_two() => {
                self.shift_right(sign, dividend, self.constant_like(power.ilog2().into(), dividend))
            }
            _ => self.division(Operator::Divide(sign), dividend, divisor),
        }
    }

    pub fn remainder(&self, sign: Sign, dividend: Term, divisor: Term) -> Term {
        let sign = self.sign_that_matters(sign, [dividend, divisor]);
        match (sign, self.value(divisor)) {
            (Sign::Unsigned, Some(power)) if power.is_power_of_two() => {
                self.bit_and(dividend, self.add_constant(divisor, -1))
            }
            _ => self.division(Operator::Remainder(sign), dividend, divisor),
        }
    }

    fn division(&self, operator: Operator, dividend: Term, divisor: Term) -> Term {
        let width = self.width(dividend);
        let unsigned = self.value(dividend).zip(self.value(divisor));
        let signed = self.signed_value(dividend).zip(self.signed_value(divisor));
        let folded = match operator {
            Operator::Divide(Sign::Unsigned) => unsigned.and_then(|(dividend, divisor)| dividend.checked_div(divisor)),
            Operator::Remainder(Sign::Unsigned) => {
                unsigned.and_then(|(dividend, divisor)| dividend.checked_rem(divisor))
            }
            Operator::Divide(_) => {
                signed.and_then(|(dividend, divisor)| dividend.checked_div(divisor)).map(i128::cast_unsigned)
            }
            _ => signed.and_then(|(dividend, divisor)| dividend.checked_rem(divisor)).map(i128::cast_unsigned),
        };
        folded.map_or_else(|| self.apply(operator, width, &[dividend, divisor]), |value| self.constant(value, width))
    }

    pub fn bit_and(&self, one: Term, other: Term) -> Term {
        if self.width(one) == 1 { self.and(one, other) } else { self.bitwise(Operator::And, one, other) }
    }

    pub fn bit_or(&self, one: Term, other: Term) -> Term {
        let fits_below = |low: Term, high: Term| self.possible_bits(low).checked_shr(self.low_zeros(high)) == Some(0);
        match self.width(one) {
            1 => self.or(one, other),
            _ if fits_below(one, other) || fits_below(other, one) => self.add(one, other),
            _ => self.bitwise(Operator::Or, one, other),
        }
    }

    pub fn xor(&self, one: Term, other: Term) -> Term {
        if self.width(one) == 1 {
            self.choose(one, self.not(other), other)
        } else {
            self.bitwise(Operator::Xor, one, other)
        }
    }

    pub(super) fn bitwise(&self, operator: Operator, one: Term, other: Term) -> Term {
        let (width, [one, other]) = (self.width(one), self.in_order(one, other));
        match self.value(other) {
            Some(constant) => self.bitwise_with_constant(operator, one, constant),
            None if one == other && operator == Operator::Xor => self.constant(0, width),
            None if one == other => one,
            None => self.apply(operator, width, &[one, other]),
        }
    }

    fn bitwise_with_constant(&self, operator: Operator, term: Term, constant: u128) -> Term {
        let width = self.width(term);
        let fold = |value: u128| match operator {
            Operator::And => value & constant,
            Operator::Or => value | constant,
            _ => value ^ constant,
        };
        if let Some(value) = self.value(term) {
            return self.constant(fold(value), width);
        }
        if self.chooses_constants(term) {
            return self.map_alternatives(term, |each| self.bitwise_with_constant(operator, each, constant));
        }
        if let Some([inner, first]) = self.operands(term, operator)
            && let Some(first) = self.value(first)
        {
            return self.bitwise_with_constant(operator, inner, fold(first));
        }
        // Bits that the term cannot have make no difference to a mask.
        let possible = self.possible_bits(term);
        let constant = if operator == Operator::And { constant & possible } else { constant };
        match operator {
            Operator::And if constant == 0 => return self.constant(0, width),
            Operator::And if constant == possible => return term,
            Operator::Or | Operator::Xor if constant == 0 => return term,
            Operator::Or if constant == mask(width) => return self.constant(constant, width),
            Operator::Xor if constant == mask(width) => return self.add_constant(self.negate(term), -1),
            Operator::And if constant & (constant + 1) == 0 => {
                return self.extend(Sign::Unsigned, self.truncate(term, constant.count_ones()), width);
            }
            Operator::Or | Operator::Xor if self.low_zeros(term) > constant.ilog2() => {
                return self.add(term, self.constant(constant, width));
            }
            _ => {}
        }
        if let Some([narrow]) = self.operands(term, Operator::Extend(Sign::Unsigned))
            && constant <= mask(self.width(narrow))
        {
            return self.extend(Sign::Unsigned, self.bitwise_with_constant(operator, narrow, constant), width);
        }
        self.apply(operator, width, &[term, self.constant(constant, width)])
    }

    /// How many of a term's lowest bits are plainly zero.
    pub fn low_zeros(&self, term: Term) -> u32 {
        let Linear { summands, constant } = self.linear(term);
        summands.iter().fold(constant, |all, (_, factor)| all | factor).trailing_zeros()
    }

    pub fn shift_left(&self, term: Term, amount: Term) -> Term {
        let width = self.width(term);
        match self.value(amount) {
            _ if width == 1 => self.and_not(term, amount),
            Some(amount) if amount >= width.into() => self.constant(0, width),
            Some(amount) => self.combine(width, [(term, 1 << amount)]),
            None => self.apply(Operator::ShiftLeft, width, &[term, amount]),
        }
    }

    pub fn shift_right(&self, sign: Sign, term: Term, amount: Term) -> Term {
        let (width, sign) = (self.width(term), self.sign_that_matters(sign, [term]));
        if width == 1 {
            return if sign == Sign::Signed { term } else { self.and_not(term, amount) };
        }
        let Some(distance) = self.value(amount).filter(|&distance| distance < width.into()) else {
            return self.apply(Operator::ShiftRight(sign), width, &[term, amount]);
        };
        match (sign, self.value(term), self.signed_value(term)) {
            _ if distance == 0 => term,
            (Sign::Unsigned, Some(value), _) => self.constant(value >> distance, width),
            (Sign::Signed, _, Some(value)) => self.constant_like(value >> distance, term),
            _ => match self.operands(term, Operator::Extend(sign)) {
                Some([narrow]) if distance < self.width(narrow).into() => self.extend(
                    sign,
                    self.shift_right(sign, narrow, self.constant(distance, self.width(narrow))),
                    width,
                ),
                _ => self.apply(Operator::ShiftRight(sign), width, &[term, amount]),
            },
        }
    }
}
