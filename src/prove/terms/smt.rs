//! Terms as SMT-LIB.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Arithmetic, FloatOperator, Format, Name, Node, Operator, Rounding, Sign, Term, Terms};

/// A question for a solver: can these all hold?
pub struct Script {
    /// Declarations and one assertion. Names are numbered afresh, so questions of one shape have one text.
    pub text: String,
    /// The constants whose values are wanted.
    pub wanted: Vec<String>,
    pub theory: Theory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theory {
    Bits,
    Floats,
    Integers,
}

/// What the solver sees into. Anything else is a constant to it, which forgets facts and makes a smaller question.
#[derive(Clone, Copy)]
pub struct Opened {
    /// The operands of unknown functions, and divisions.
    pub functions: bool,
    pub bounds: bool,
    pub floats: bool,
    pub folded: bool,
}

impl Opened {
    pub const NOTHING: Opened = Opened { functions: false, bounds: false, floats: false, folded: false };
    pub const ALL: Opened = Opened { functions: true, bounds: true, floats: true, folded: true };

    pub(super) fn includes(self, terms: &Terms, term: Term) -> bool {
        match terms.operator(term) {
            Operator::Unknown(_) | Operator::Divide(_) | Operator::Remainder(_) => self.functions,
            Operator::InBounds => self.bounds,
            Operator::Float(..) => self.floats,
            _ => self.folded || !terms.is_folded(term),
        }
    }
}

/// `wanted` are the terms whose values a model is to have.
pub fn script(terms: &Terms, conditions: &[Term], wanted: &[Term], opened: Opened) -> Script {
    let (names, functions, declarations, assertions) = Default::default();
    let mut writer = Writer { terms, names, functions, declarations, assertions };
    let (mut bindings, mut depth, mut theory) = (String::new(), 0, Theory::Bits);
    for term in terms.parts_within(&[conditions, wanted].concat(), |term| opened.includes(terms, term)) {
        let (node, mut name) = (terms.node(term), format!("t{}", writer.names.len()));
        match node.operator {
            Operator::Constant(value) if node.width == 1 => name = (value == 1).to_string(),
            Operator::Constant(value) => name = format!("(_ bv{value} {})", node.width),
            _ if node.operands.is_empty() || !opened.includes(terms, term) => writer.declare(&name, node.width),
            Operator::Float(operator, format) => {
                theory = Theory::Floats;
                writer.declare(&name, node.width);
                writer.assertions.push(writer.float_definition(&name, &node, operator, format));
            }
            _ => {
                _ = write!(bindings, "(let (({name} {})) ", writer.expression(&node));
                depth += 1;
            }
        }
        writer.names.insert(term, name);
    }
    let wanted_names: Vec<String> = (0..wanted.len()).map(|index| format!("w{index}")).collect();
    for (name, &term) in wanted_names.iter().zip(wanted) {
        writer.declare(name, terms.width(term));
        writer.assertions.push(format!("(= {name} {})", writer.names[&term]));
    }
    let Writer { names, declarations, mut assertions, .. } = writer;
    assertions.extend(conditions.iter().map(|condition| names[condition].clone()));
    let text = format!("{declarations}(assert {bindings}(and true {}){})\n", assertions.join(" "), ")".repeat(depth));
    Script { text, wanted: wanted_names, theory }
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

fn to_float(format: Format, arguments: &str) -> String {
    format!("((_ to_fp {} {}) {arguments})", format.width - format.fraction_bits - 1, format.fraction_bits + 1)
}

struct Writer<'t> {
    terms: &'t Terms,
    names: FxHashMap<Term, String>,
    functions: FxHashMap<Name, usize>,
    declarations: String,
    assertions: Vec<String>,
}

impl Writer<'_> {
    fn declare(&mut self, name: &str, width: u32) {
        _ = writeln!(self.declarations, "(declare-fun {name} () {})", sort(width));
    }

    fn expression(&mut self, node: &Node) -> String {
        let names = node.operands.iter().map(|operand| self.names[operand].as_str()).collect::<Vec<_>>().join(" ");
        match node.operator {
            Operator::Decide | Operator::Choose => self.as_equality(node).unwrap_or_else(|| format!("(ite {names})")),
            Operator::Folded => names,
            Operator::Unknown(name) => {
                let next = self.functions.len();
                let number = *self.functions.entry(name).or_insert(next);
                if number == next {
                    let sorts: Vec<String> =
                        node.operands.iter().map(|&operand| sort(self.terms.width(operand))).collect();
                    _ = writeln!(self.declarations, "(declare-fun f{next} ({}) {})", sorts.join(" "), sort(node.width));
                }
                format!("(f{number} {names})")
            }
            Operator::Below if self.terms.value(node.operands[1]) == Some(1) => {
                format!("(= {} (_ bv0 {}))", self.vector(node.operands[0]), self.terms.width(node.operands[0]))
            }
            Operator::Below | Operator::InBounds | Operator::Less(_) | Operator::Overflows(..) => self.on_vectors(node),
            _ if node.width == 1 => format!("(= #b1 {})", self.on_vectors(node)),
            _ => self.on_vectors(node),
        }
    }

    /// A BDD asks `x = 5` as `x < 5` and then `x < 6`, from which a solver would learn less.
    fn as_equality(&self, node: &Node) -> Option<String> {
        let terms = self.terms;
        let [subject, bound] = terms.operands(node.operands[0], Operator::Below)?;
        let next = terms.as_decision(node.operands[2]).filter(|next| next.otherwise == node.operands[1])?;
        let [its_subject, its_bound] = terms.operands(next.atom, Operator::Below)?;
        let name = |term| &self.names[&term];
        (its_subject == subject && terms.value(its_bound)? - terms.value(bound)? == 1).then(|| {
            format!("(ite (= {} {}) {} {})", name(subject), name(bound), name(next.then), name(next.otherwise))
        })
    }

    /// A Boolean becomes a vector of one bit.
    fn vector(&self, term: Term) -> String {
        match self.terms.width(term) {
            1 => format!("(ite {} #b1 #b0)", self.names[&term]),
            _ => self.names[&term].clone(),
        }
    }

    fn on_vectors(&self, node: &Node) -> String {
        let operands: Vec<String> = node.operands.iter().map(|&operand| self.vector(operand)).collect();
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
            Operator::Multiply => return self.product(node, &operands),
            Operator::Sum => "bvadd",
            Operator::Divide(sign) => by_sign(sign, "bvudiv", "bvsdiv"),
            Operator::Remainder(sign) => by_sign(sign, "bvurem", "bvsrem"),
            Operator::And => "bvand",
            Operator::Or => "bvor",
            Operator::Xor => "bvxor",
            Operator::ShiftLeft => "bvshl",
            Operator::ShiftRight(sign) => by_sign(sign, "bvlshr", "bvashr"),
            Operator::Less(sign) => by_sign(sign, "bvult", "bvslt"),
            Operator::Below => "bvult",
            Operator::InBounds => "bvule",
            Operator::Constant(_)
            | Operator::Unknown(_)
            | Operator::Decide
            | Operator::Choose
            | Operator::Folded
            | Operator::Float(..) => {
                unreachable!("these are no operations on vectors")
            }
        };
        format!("({function} {})", operands.join(" "))
    }

    /// A shift costs a solver nothing, where it may build a whole multiplier for a factor such as -8.
    fn product(&self, node: &Node, operands: &[String]) -> String {
        let factor = self.terms.signed_value(node.operands[1]).filter(|factor| factor.unsigned_abs().is_power_of_two());
        let Some(factor) = factor else { return format!("(bvmul {})", operands.join(" ")) };
        let shifted = format!("(bvshl {} (_ bv{} {}))", operands[0], factor.trailing_zeros(), node.width);
        if factor < 0 { format!("(bvneg {shifted})") } else { shifted }
    }

    /// SMT-LIB cannot turn a float into bits, so the bits are a constant that is said to spell the result.
    fn float_definition(&self, name: &str, node: &Node, operator: FloatOperator, format: Format) -> String {
        let floats: Vec<String> = node.operands.iter().map(|&bits| to_float(format, &self.vector(bits))).collect();
        let floats = floats.join(" ");
        let spells = |format, value: String| format!("(= {} {value})", to_float(format, name));
        let function = match operator {
            FloatOperator::Add => "fp.add RNE",
            FloatOperator::Subtract => "fp.sub RNE",
            FloatOperator::Multiply => "fp.mul RNE",
            FloatOperator::Divide => "fp.div RNE",
            FloatOperator::SquareRoot => "fp.sqrt RNE",
            FloatOperator::FusedMultiplyAdd => "fp.fma RNE",
            FloatOperator::ToIntegral(Rounding::NearestEven) => "fp.roundToIntegral RNE",
            FloatOperator::ToIntegral(Rounding::NearestAway) => "fp.roundToIntegral RNA",
            FloatOperator::ToIntegral(Rounding::Up) => "fp.roundToIntegral RTP",
            FloatOperator::ToIntegral(Rounding::Down) => "fp.roundToIntegral RTN",
            FloatOperator::ToIntegral(Rounding::TowardZero) => "fp.roundToIntegral RTZ",
            FloatOperator::Resize(to) => return spells(to, to_float(to, &format!("RNE {floats}"))),
            FloatOperator::FromInteger => {
                return spells(format, to_float(format, &format!("RNE {}", self.vector(node.operands[0]))));
            }
            FloatOperator::ToInteger(sign, width) => {
                let own = if width == 1 { format!("(ite {name} #b1 #b0)") } else { name.to_owned() };
                return format!("(= {own} ((_ fp.to_{}bv {width}) RTZ {floats}))", by_sign(sign, "u", "s"));
            }
            FloatOperator::Fits(sign, width) => {
                let magnitude_bits = width - u32::from(sign == Sign::Signed);
                let limit = to_float(format, &format!("RNE #b01{}", "0".repeat(magnitude_bits as usize)));
                let least =
                    if sign == Sign::Signed { format!("(fp.neg {limit})") } else { to_float(format, "RNE 0.0") };
                let whole = format!("(fp.roundToIntegral RTZ {floats})");
                let is_finite = format!("(not (fp.isInfinite {floats}))");
                return format!("(= {name} (and {is_finite} (fp.leq {least} {whole}) (fp.lt {whole} {limit})))");
            }
        };
        spells(format, format!("({function} {floats})"))
    }
}
