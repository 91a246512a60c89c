//! A question, taken out of its table of terms. Two of one shape are equal, whichever round they come from.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::smt::Opened;
use super::{Name, Operator, Term, Terms, mask};

#[derive(PartialEq, Eq, Hash)]
pub struct Circuit {
    /// Each comes after its operands.
    pub(super) gates: Vec<Gate>,
    /// The gates that are all to be true.
    pub(super) conditions: Vec<usize>,
    /// Those whose values are then wanted.
    pub(super) wanted: Vec<usize>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Gate {
    pub operator: Operator,
    pub width: u32,
    pub operands: SmallVec<[usize; 3]>,
    /// Of an unknown, the value that a guess starts with.
    pub start: u128,
}

impl Circuit {
    /// What is not `opened` becomes an unknown.
    pub fn new(
        terms: &Terms,
        conditions: &[Term],
        wanted: &[Term],
        opened: Opened,
        start: impl Fn(Term) -> u128,
    ) -> Circuit {
        // A question on integers sees into every division.
        let is_division = |term| matches!(terms.operator(term), Operator::Divide(_) | Operator::Remainder(_));
        let is_open = |term| opened.includes(terms, term) || is_division(term);
        let (mut gates, mut places, mut names) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for term in terms.parts_within(&[conditions, wanted].concat(), is_open) {
            let (node, own_name) = (terms.node(term), Name(gates.len() as u32));
            let (operator, operands) = match node.operator {
                _ if !is_open(term) => (Operator::Unknown(own_name), &[][..]),
                Operator::Unknown(name) => {
                    (Operator::Unknown(*names.entry(name).or_insert(own_name)), &node.operands[..])
                }
                operator => (operator, &node.operands[..]),
            };
            let operands = operands.iter().map(|operand| places[operand]).collect();
            places.insert(term, gates.len());
            gates.push(Gate { operator, width: node.width, operands, start: start(term) & mask(node.width) });
        }
        let [conditions, wanted] = [conditions, wanted].map(|all| all.iter().map(|term| places[term]).collect());
        Circuit { gates, conditions, wanted }
    }

    pub fn size(&self) -> u64 {
        self.gates.len() as u64
    }
}
