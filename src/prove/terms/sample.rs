//! What terms come to on a few made-up inputs. Two that differ there are not worth asking the solver about.
//!
//! The inputs are small and positive, since many values are equal only where nothing overflows.

use super::evaluate::evaluate;
use super::{Arithmetic, Node, Operator, Sign, Term, Terms, mask};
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
            self.on_sample(&node, &operands, sample) & mask(node.width)
        };
        let samples = std::array::from_fn(value);
        self.samples.borrow_mut().insert(term, samples);
        samples
    }

    fn on_sample(&self, node: &Node, operands: &[u128], sample: usize) -> u128 {
        match node.operator {
            Operator::InBounds => 1,
            Operator::Overflows(operation, sign) => {
                (operation == Arithmetic::Subtract && sign == Sign::Unsigned && operands[0] < operands[1]).into()
            }
            operator => {
                let width = node.operands.first().map_or(node.width, |&first| self.width(first));
                evaluate(operator, width, operands)
                    .unwrap_or_else(|| u128::from(hash((operator, operands, sample))) % BOUNDS[sample])
            }
        }
    }
}
