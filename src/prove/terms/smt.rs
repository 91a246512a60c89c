//! Terms as SMT-LIB.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Arithmetic, Node, Operator, Sign, Symbol, Term, Terms};

/// A question for a solver: can these all hold?
pub struct Script {
    /// Declarations and one assertion. Names are numbered afresh, so questions of one shape have one text.
    pub text: String,
    /// The unknowns that became constants of the script, with their names.
    pub constants: Vec<(Term, String)>,
}

/// What the solver sees into. Anything else is a constant to it, which forgets facts and makes a smaller question.
#[derive(Clone, Copy)]
pub struct Opened {
    /// The operands of unknown functions, and divisions.
    pub functions: bool,
    pub bounds: bool,
}

pub fn script(terms: &Terms, conditions: &[Term], opened: Opened) -> Script {
    let is_constant = |operator| match operator {
        Operator::Unknown(_) | Operator::Divide(_) | Operator::Remainder(_) => !opened.functions,
        Operator::InBounds => !opened.bounds,
        _ => false,
    };
    let mut writer = Writer { terms, names: FxHashMap::default(), functions: FxHashMap::default() };
    let (mut declarations, mut bindings, mut depth, mut constants) = (String::new(), String::new(), 0, Vec::new());
    for term in terms.parts(conditions, |operator| !is_constant(operator)) {
        let (node, mut name) = (terms.node(term), format!("t{}", writer.names.len()));
        match node.operator {
            Operator::Constant(value) if node.width == 1 => name = (value == 1).to_string(),
            Operator::Constant(value) => name = format!("(_ bv{value} {})", node.width),
            operator if node.operands.is_empty() || is_constant(operator) => {
                _ = writeln!(declarations, "(declare-fun {name} () {})", sort(node.width));
                constants.push((term, name.clone()));
            }
            _ => {
                _ = write!(bindings, "(let (({name} {})) ", writer.expression(&node, &mut declarations));
                depth += 1;
            }
        }
        writer.names.insert(term, name);
    }
    let all: Vec<&str> = conditions.iter().map(|condition| writer.names[condition].as_str()).collect();
    let text = format!("{declarations}(assert {bindings}(and true {}){})\n", all.join(" "), ")".repeat(depth));
    Script { text, constants }
}

fn sort(width: u32) -> String {
    if width == 1 { "Bool".to_owned() } else { format!("(_ BitVec {width})") }
}

fn by_sign(sign: Sign, unsigned: &'static str, signed: &'static str) -> &'static str {
    if sign == Sign::Signed { signed } else { unsigned }
}

fn extended(sign: Sign, more_bits: u32, operand: &str) -> String {
    format!("((_ {} {more_bits}) {operand})", by_sign(sign, "zero_extend", "sign_extend"))
}

struct Writer<'t> {
    terms: &'t Terms,
    names: FxHashMap<Term, String>,
    functions: FxHashMap<Symbol, usize>,
}

impl Writer<'_> {
    fn expression(&mut self, node: &Node, declarations: &mut String) -> String {
        let names = || node.operands.iter().map(|operand| self.names[operand].as_str()).collect::<Vec<_>>().join(" ");
        match node.operator {
            Operator::Decide | Operator::Choose => format!("(ite {})", names()),
            Operator::Unknown(symbol) => {
                let (operands, next) = (names(), self.functions.len());
                let number = *self.functions.entry(symbol).or_insert_with(|| {
                    let sorts: Vec<String> =
                        node.operands.iter().map(|&operand| sort(self.terms.width(operand))).collect();
                    _ = writeln!(declarations, "(declare-fun f{next} ({}) {})", sorts.join(" "), sort(node.width));
                    next
                });
                format!("(f{number} {operands})")
            }
            Operator::Equal | Operator::InBounds | Operator::Less(_) | Operator::Overflows(..) => self.on_vectors(node),
            _ if node.width == 1 => format!("(= #b1 {})", self.on_vectors(node)),
            _ => self.on_vectors(node),
        }
    }

    /// An operation on bit vectors. A Boolean operand becomes one of a single bit.
    fn on_vectors(&self, node: &Node) -> String {
        let vector = |operand: &Term| match self.terms.width(*operand) {
            1 => format!("(ite {} #b1 #b0)", self.names[operand]),
            _ => self.names[operand].clone(),
        };
        let operands: Vec<String> = node.operands.iter().map(vector).collect();
        let width = self.terms.width(node.operands[0]);
        let function = match node.operator {
            Operator::Extend(sign) => return extended(sign, node.width - width, &operands[0]),
            Operator::Truncate => return format!("((_ extract {} 0) {})", node.width - 1, operands[0]),
            Operator::Overflows(operation, sign) => {
                let (function, more_bits) = match operation {
                    Arithmetic::Add => ("bvadd", 1),
                    Arithmetic::Subtract => ("bvsub", 1),
                    Arithmetic::Multiply => ("bvmul", width),
                };
                let wide = |narrow: &str| extended(sign, more_bits, narrow);
                let wrapped = wide(&format!("({function} {} {})", operands[0], operands[1]));
                return format!("(distinct {wrapped} ({function} {} {}))", wide(&operands[0]), wide(&operands[1]));
            }
            Operator::Sum => "bvadd",
            Operator::Multiply => "bvmul",
            Operator::Divide(sign) => by_sign(sign, "bvudiv", "bvsdiv"),
            Operator::Remainder(sign) => by_sign(sign, "bvurem", "bvsrem"),
            Operator::And => "bvand",
            Operator::Or => "bvor",
            Operator::Xor => "bvxor",
            Operator::ShiftLeft => "bvshl",
            Operator::ShiftRight(sign) => by_sign(sign, "bvlshr", "bvashr"),
            Operator::Less(sign) => by_sign(sign, "bvult", "bvslt"),
            Operator::Equal => "=",
            Operator::InBounds => "bvule",
            Operator::Constant(_) | Operator::Unknown(_) | Operator::Decide | Operator::Choose => {
                unreachable!("these are no operations on vectors")
            }
        };
        format!("({function} {})", operands.join(" "))
    }
}
