//! The least and the greatest value that a term can have, going by its shape alone.

use super::{Arithmetic, Node, Operator, Sign, Term, Terms, mask, signed};

/// Of the term read as a signed number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    least: i128,
    greatest: i128,
}

impl Range {
    fn full(width: u32) -> Range {
        let greatest = (mask(width) >> 1).cast_signed();
        Range { least: -greatest - 1, greatest }
    }

    fn up_to(greatest: i128) -> Range {
        Range { least: 0, greatest }
    }

    fn fits(self, width: u32) -> bool {
        Range::full(width).least <= self.least && self.greatest <= Range::full(width).greatest
    }

    fn if_not_negative(self) -> Option<Range> {
        Some(self).filter(|range| range.least >= 0)
    }

    /// The two ends as bits. The first is the greater if the range holds both -1 and 0.
    pub fn as_unsigned(self, width: u32) -> (u128, u128) {
        (self.least.cast_unsigned() & mask(width), self.greatest.cast_unsigned() & mask(width))
    }

    pub fn is_apart_from(self, other: Range) -> bool {
        self.greatest < other.least || other.greatest < self.least
    }

    /// `None` if it depends on the values.
    pub fn is_less(self, sign: Sign, other: Range) -> Option<bool> {
        if sign == Sign::Unsigned && (self.least < 0 || other.least < 0) {
            None
        } else if self.greatest < other.least {
            Some(true)
        } else {
            (self.least >= other.greatest).then_some(false)
        }
    }

    /// The true results of an operation.
    fn apply(self, operation: Arithmetic, other: Range) -> Option<Range> {
        let apply = match operation {
            Arithmetic::Add => i128::checked_add,
            Arithmetic::Subtract => i128::checked_sub,
            Arithmetic::Multiply => i128::checked_mul,
        };
        let (a, b) = (apply(self.least, other.least)?, apply(self.least, other.greatest)?);
        let (c, d) = (apply(self.greatest, other.least)?, apply(self.greatest, other.greatest)?);
        Some(Range { least: a.min(b).min(c).min(d), greatest: a.max(b).max(c).max(d) })
    }

    pub fn stays_in_range(self, operation: Arithmetic, sign: Sign, other: Range, width: u32) -> bool {
        self.apply(operation, other).is_some_and(|result| {
            result.fits(width) && (sign == Sign::Signed || self.least.min(other.least).min(result.least) >= 0)
        })
    }
}

impl Terms {
    pub(super) fn range(&self, term: Term) -> Range {
        if term.is_decision() { Range::full(1) } else { self.with_entry(term, |entry| entry.range) }
    }

    /// Where no operand is negative, the signed operation is the unsigned one.
    pub(super) fn sign_that_matters<const N: usize>(&self, sign: Sign, operands: [Term; N]) -> Sign {
        if operands.iter().all(|&operand| self.range(operand).least >= 0) { Sign::Unsigned } else { sign }
    }

    /// A mask of low bits that holds all that the term can have set.
    pub(super) fn possible_bits(&self, term: Term) -> u128 {
        match self.range(term).if_not_negative() {
            Some(range) => (range.greatest.cast_unsigned() + 1).next_power_of_two() - 1,
            None => mask(self.width(term)),
        }
    }

    pub(super) fn range_of_new(&self, node: &Node) -> Range {
        self.narrow_range(node).filter(|range| range.fits(node.width)).unwrap_or(Range::full(node.width))
    }

    fn narrow_range(&self, node: &Node) -> Option<Range> {
        let of = |index: usize| self.range(node.operands[index]);
        let constant = |index: usize| self.signed_value(node.operands[index]);
        match node.operator {
            Operator::Constant(value) => {
                Some(Range { least: signed(value, node.width), greatest: signed(value, node.width) })
            }
            Operator::Choose => {
                Some(Range { least: of(1).least.min(of(2).least), greatest: of(1).greatest.max(of(2).greatest) })
            }
            Operator::Sum => {
                (1..node.operands.len()).try_fold(of(0), |sum, index| sum.apply(Arithmetic::Add, of(index)))
            }
            Operator::Multiply => of(0).apply(Arithmetic::Multiply, of(1)),
            Operator::Extend(Sign::Signed) | Operator::Truncate => Some(of(0)),
            Operator::Extend(Sign::Unsigned) => {
                of(0).if_not_negative().or(Some(Range::up_to(mask(self.width(node.operands[0])).cast_signed())))
            }
            Operator::And => {
                (0..2).filter_map(|index| Some(of(index).if_not_negative()?.greatest)).min().map(Range::up_to)
            }
            Operator::Or | Operator::Xor => {
                let possible = self.possible_bits(node.operands[0]) | self.possible_bits(node.operands[1]);
                Some(Range::up_to(possible.try_into().ok()?))
            }
            Operator::ShiftRight(sign) => {
                let distance = constant(1).filter(|distance| (1..node.width.into()).contains(distance))?;
                Some(match sign {
                    Sign::Signed => Range { least: of(0).least >> distance, greatest: of(0).greatest >> distance },
                    Sign::Unsigned => Range::up_to((self.possible_bits(node.operands[0]) >> distance).cast_signed()),
                })
            }
            Operator::Remainder(Sign::Unsigned) => Some(Range::up_to(constant(1).filter(|&divisor| divisor > 0)? - 1)),
            _ => None,
        }
    }
}
