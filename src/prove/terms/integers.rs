//! Terms as SMT-LIB's linear arithmetic on integers.
//!
//! A question about counters and addresses takes a solver minutes if it works on 64 bits one by one, and no time on
//! integers. Each term is the unsigned number that it stands for. What is not linear is just some number of its width,
//! so an answer of `unsat` holds of the bits too.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::smt::{Opened, Script, Theory};
use super::{Arithmetic, Name, Node, Operator, Sign, Term, Terms, mask};

/// The modulus of a wider term cannot be written down.
const WIDEST: u32 = 126;

/// A script, and whether it leaves out nothing that one on bits would see.
pub fn script(terms: &Terms, conditions: &[Term], opened: Opened) -> (Script, bool) {
    let mut writer = Writer {
        terms,
        opened,
        names: FxHashMap::default(),
        functions: FxHashMap::default(),
        text: String::new(),
        is_exact: true,
    };
    let conditions: Vec<String> = conditions.iter().map(|&condition| writer.name(condition)).collect();
    let text = format!("{}(assert (and true {}))\n", writer.text, conditions.join(" "));
    (Script { text, wanted: Vec::new(), theory: Theory::Integers }, writer.is_exact)
}

struct Writer<'t> {
    terms: &'t Terms,
    opened: Opened,
    names: FxHashMap<Term, String>,
    functions: FxHashMap<Name, usize>,
    text: String,
    is_exact: bool,
}

fn sort(width: u32) -> &'static str {
    if width == 1 { "Bool" } else { "Int" }
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

impl Writer<'_> {
    fn name(&mut self, term: Term) -> String {
        if let Some(name) = self.names.get(&term) {
            return name.clone();
        }
        let node = self.terms.node(term);
        let is_narrow =
            node.width <= WIDEST && node.operands.iter().all(|&operand| self.terms.width(operand) <= WIDEST);
        let expression = match node.operator {
            Operator::Constant(value) if node.width == 1 => return (value == 1).to_string(),
            Operator::Constant(value) => return value.to_string(),
            Operator::Unknown(_) if node.operands.is_empty() || !self.opened.functions => None,
            Operator::InBounds if !self.opened.bounds => None,
            _ if !self.opened.folded && self.terms.is_folded(term) => None,
            _ => {
                let expression = is_narrow.then(|| self.expression(term, &node)).flatten();
                self.is_exact &= expression.is_some();
                expression
            }
        };
        let name = format!("t{}", self.names.len());
        _ = write!(self.text, "(declare-fun {name} () {})", sort(node.width));
        expression.inspect(|expression| _ = write!(self.text, "(assert (= {name} {expression}))"));
        if (2..=WIDEST).contains(&node.width) {
            _ = write!(self.text, "(assert (<= 0 {name} {}))", mask(node.width));
        }
        self.text.push('\n');
        self.names.insert(term, name.clone());
        name
    }

    fn expression(&mut self, term: Term, node: &Node) -> Option<String> {
        let (terms, operands) = (self.terms, &node.operands[..]);
        let constant = operands.last().and_then(|&last| terms.value(last));
        Some(match (node.operator, operands) {
            (Operator::Decide | Operator::Choose, _) => format!("(ite {})", self.names(operands)),
            (Operator::Folded, _) => self.names(operands),
            (Operator::Unknown(name), _) => format!("(f{} {})", self.function(name, node), self.names(operands)),
            (Operator::Below | Operator::Less(Sign::Unsigned), &[one, other]) => {
                format!("(< {} {})", self.value(Sign::Unsigned, one), self.value(Sign::Unsigned, other))
            }
            (Operator::Less(sign), &[one, other]) => {
                format!("(< {} {})", self.value(sign, one), self.value(sign, other))
            }
            (Operator::InBounds, _) => format!("(<= {})", self.names(operands)),
            (Operator::Overflows(operation, sign), &[one, other]) => self.overflows(operation, sign, one, other)?,
            (Operator::Truncate, &[wide]) if node.width == 1 => format!("(= 1 (mod {} 2))", self.name(wide)),
            _ if node.width == 1 => return None,
            (Operator::Sum, _) => self.sum(operands, node.width),
            (Operator::Multiply, &[_, _]) => constant.map(|_| self.sum(&[term], node.width))?,
            (Operator::Extend(Sign::Unsigned), &[narrow]) => self.value(Sign::Unsigned, narrow),
            (Operator::Extend(Sign::Signed), &[narrow]) => self.as_unsigned(narrow, node.width),
            (Operator::Truncate, &[wide]) => wrapped(&self.name(wide), node.width),
            (Operator::ShiftRight(sign), &[value, _]) => {
                let quotient = format!(
                    "(div {} {})",
                    self.value(sign, value),
                    1u128 << constant.filter(|&amount| amount < node.width.into())?
                );
                if sign == Sign::Signed { wrapped(&quotient, node.width) } else { quotient }
            }
            (Operator::Divide(Sign::Unsigned), &[value, _]) => {
                format!("(div {} {})", self.name(value), constant.filter(|&divisor| divisor > 0)?)
            }
            (Operator::Remainder(Sign::Unsigned), &[value, _]) => {
                format!("(mod {} {})", self.name(value), constant.filter(|&divisor| divisor > 0)?)
            }
            (Operator::And, &[value, _]) => self.masked(value, constant?)?,
            _ => return None,
        })
    }

    fn names(&mut self, terms: &[Term]) -> String {
        terms.iter().map(|&term| self.name(term)).collect::<Vec<_>>().join(" ")
    }

    fn function(&mut self, name: Name, node: &Node) -> usize {
        let next = self.functions.len();
        let number = *self.functions.entry(name).or_insert(next);
        if number == next {
            let sorts: Vec<&str> = node.operands.iter().map(|&operand| sort(self.terms.width(operand))).collect();
            _ = writeln!(self.text, "(declare-fun f{next} ({}) {})", sorts.join(" "), sort(node.width));
        }
        number
    }

    /// The number that a term is, with or without a sign.
    fn value(&mut self, sign: Sign, term: Term) -> String {
        let (width, name) = (self.terms.width(term), self.name(term));
        match sign {
            _ if width == 1 => format!("(ite {name} {} 0)", if sign == Sign::Signed { "(- 1)" } else { "1" }),
            Sign::Unsigned => name,
            Sign::Signed => format!("(ite (< {name} {}) {name} (- {name} {}))", 1u128 << (width - 1), 1u128 << width),
        }
    }

    /// A term with its sign extended.
    fn as_unsigned(&mut self, narrow: Term, width: u32) -> String {
        let signed = self.value(Sign::Signed, narrow);
        format!("(ite (< {signed} 0) (+ {signed} {}) {signed})", 1u128 << width)
    }

    /// A sum wraps once, so its products need not. If it can wrap only a few times, those are spelled out, since a
    /// solver may never get done with a `mod` of such a size.
    fn sum(&mut self, summands: &[Term], width: u32) -> String {
        const MOST_WRAPS: u128 = 4;
        let (terms, mut parts, mut downward, mut upward) = (self.terms, Vec::new(), 0u128, 0u128);
        for &summand in summands {
            let product = terms.operands(summand, Operator::Multiply);
            let (name, factor, is_constant) = match (product, terms.signed_value(summand)) {
                (Some([value, factor]), _) if let Some(factor) = terms.signed_value(factor) => {
                    (self.name(value), factor, false)
                }
                (_, Some(constant)) => ("1".to_owned(), constant, true),
                _ => (self.name(summand), 1, false),
            };
            parts.push(format!("(* {} {name})", number(factor)));
            let wraps = if factor < 0 { &mut downward } else { &mut upward };
            *wraps = wraps.saturating_add(if is_constant { 1 } else { factor.unsigned_abs() });
        }
        let (exact, modulus) = (format!("(+ 0 {})", parts.join(" ")), 1u128 << width);
        if downward.saturating_add(upward) > MOST_WRAPS {
            return wrapped(&exact, width);
        }
        let multiple = |times: i128| format!("(* {} {modulus})", number(times));
        let (least, most) = (-(downward as i128), upward.saturating_sub(1) as i128);
        let wraps = (least..most).rfold(multiple(most), |more, times| {
            format!("(ite (< sum {}) {} {more})", multiple(times + 1), multiple(times))
        });
        format!("(let ((sum {exact})) (- sum {wraps}))")
    }

    /// `None` unless the bits of the mask are next to each other.
    fn masked(&mut self, value: Term, bits: u128) -> Option<String> {
        let (low, high) = (bits.trailing_zeros(), u128::BITS - bits.leading_zeros());
        (bits != 0 && bits.count_ones() == high - low).then(|| {
            let name = self.name(value);
            let below = if high == self.terms.width(value) { name.clone() } else { wrapped(&name, high) };
            format!("(- {below} {})", wrapped(&name, low))
        })
    }

    fn overflows(&mut self, operation: Arithmetic, sign: Sign, one: Term, other: Term) -> Option<String> {
        let (terms, width) = (self.terms, self.terms.width(one));
        let constant = |term| {
            if sign == Sign::Signed { terms.signed_value(term) } else { terms.value(term).map(u128::cast_signed) }
        };
        let exact = match operation {
            Arithmetic::Add => format!("(+ {} {})", self.value(sign, one), self.value(sign, other)),
            Arithmetic::Subtract => format!("(- {} {})", self.value(sign, one), self.value(sign, other)),
            Arithmetic::Multiply => {
                let (factor, value) =
                    constant(other).map(|factor| (factor, one)).or(constant(one).map(|factor| (factor, other)))?;
                format!("(* {} {})", number(factor), self.value(sign, value))
            }
        };
        let least = if sign == Sign::Signed { -(1i128 << (width - 1)) } else { 0 };
        Some(format!("(not (<= {} {exact} {}))", number(least), number(least + mask(width).cast_signed())))
    }
}

fn wrapped(expression: &str, width: u32) -> String {
    format!("(mod {expression} {})", 1u128 << width)
}
