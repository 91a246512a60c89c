//! Terms for people, in the prover's log.

use super::{Operator, Term, Terms, signed};

impl Terms {
    /// A term down to some depth. What lies below goes by its number.
    pub fn show(&self, term: Term) -> String {
        const DEPTH: u32 = 7;
        self.show_down_to(term, DEPTH)
    }

    fn show_down_to(&self, term: Term, depth: u32) -> String {
        let node = self.node(term);
        let name = match node.operator {
            Operator::Constant(value) if node.width == 1 => return (value == 1).to_string(),
            Operator::Constant(value) => return signed(value, node.width).to_string(),
            Operator::Unknown(_) => return format!("{}#{}", self.purpose(term).unwrap_or_default(), term.0),
            _ if depth == 0 => return format!("#{}", term.0),
            Operator::Extend(_) | Operator::Truncate => format!("{:?}:{}", node.operator, node.width),
            Operator::Decide => "If".to_owned(),
            operator => format!("{operator:?}"),
        };
        let operands: Vec<String> =
            node.operands.iter().map(|&operand| self.show_down_to(operand, depth - 1)).collect();
        format!("{name}({})", operands.join(", "))
    }
}
