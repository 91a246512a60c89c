//! What terms come to on a few made-up inputs. Two that differ there are not worth asking the solver about.
//!
//! The inputs are small and positive, since many values are equal only where nothing overflows.

use super::{Arithmetic, Node, Operator, Sign, Term, Terms, mask, signed};
use crate::hash::hash;

pub type Samples = [u128; 6];

/// For each sample, the unknowns are below this.
const BOUNDS: Samples = [2, 4, 16, 64, 100, 120];

impl Terms {
    pub fn samples(&self, term: Term) -> Samples {
        if let Some(&known) = self.samples.borrow().get(&term) {
            return known;
        }
        let node = self.node(term);
        self.spend(Self::STEPS_AN_ENTRY);
        let operands: Vec<Samples> = node.operands.iter().map(|&operand| self.samples(operand)).collect();
        let value = |sample: usize| {
            let operands: Vec<u128> = operands.iter().map(|operand| operand[sample]).collect();
            self.evaluate(&node, &operands, sample) & mask(node.width)
        };
        let samples = std::array::from_fn(value);
        self.samples.borrow_mut().insert(term, samples);
        samples
    }

    fn evaluate(&self, node: &Node, operands: &[u128], sample: usize) -> u128 {
        let number = |sign: Sign, index: usize| match sign {
            Sign::Signed => signed(operands[index], self.width(node.operands[index])),
            Sign::Unsigned => operands[index].cast_signed(),
        };
        let distance = || operands[1].min(127) as u32;
        match node.operator {
            Operator::Constant(value) => value,
            Operator::Unknown(_) | Operator::Float(..) => {
                u128::from(hash((node.operator, operands, sample))) % BOUNDS[sample]
            }
            Operator::Decide | Operator::Choose => operands[if operands[0] == 1 { 1 } else { 2 }],
            Operator::Sum => operands.iter().fold(0, |sum, operand| sum.wrapping_add(*operand)),
            Operator::Multiply => operands[0].wrapping_mul(operands[1]),
            Operator::Divide(sign) => number(sign, 0).checked_div(number(sign, 1)).unwrap_or(0).cast_unsigned(),
            Operator::Remainder(sign) => number(sign, 0).checked_rem(number(sign, 1)).unwrap_or(0).cast_unsigned(),
            Operator::And => operands[0] & operands[1],
            Operator::Or => operands[0] | operands[1],
            Operator::Xor => operands[0] ^ operands[1],
            Operator::ShiftLeft => operands[0] << distance(),
            Operator::ShiftRight(sign) => (number(sign, 0) >> distance()).cast_unsigned(),
            Operator::Extend(sign) => number(sign, 0).cast_unsigned(),
            Operator::Truncate | Operator::Folded => operands[0],
            Operator::Below => (operands[0] < operands[1]).into(),
            Operator::Less(sign) => (number(sign, 0) < number(sign, 1)).into(),
            Operator::InBounds => 1,
            Operator::Overflows(operation, sign) => {
                (operation == Arithmetic::Subtract && sign == Sign::Unsigned && operands[0] < operands[1]).into()
            }
        }
    }
}
