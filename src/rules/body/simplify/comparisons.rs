//! One spelling for a comparison and its inverse.

use crate::syntax::{Details, Instruction, Type};

/// Another way to write a comparison.
#[derive(Clone, Copy)]
pub struct Respelling {
    pub predicate: &'static str,
    /// Which operand is a constant that changes, and its new value.
    pub constant: Option<(usize, i128)>,
    /// Whether it gives the opposite result.
    pub is_inverse: bool,
}

impl Respelling {
    /// `None` if the comparison has that spelling already. `constants` has the values of its operands, where known.
    pub fn of(comparison: &Instruction, constants: [Option<i128>; 2]) -> Option<Respelling> {
        let Details::Predicate(printed) = comparison.details else { return None };
        let with_bound = match constants {
            [Some(constant), None] => as_upper_bound(comparison, printed.text, 0, constant),
            [None, Some(constant)] => as_upper_bound(comparison, printed.text, 1, constant),
            _ => None,
        };
        match with_bound {
            Some(respelling) => Some(respelling).filter(|respelling| respelling.predicate != printed.text),
            None => Some(Respelling { predicate: inverse_predicate(comparison)?, constant: None, is_inverse: true }),
        }
    }
}

/// Writes an ordering against a constant as `x < bound`. LLVM has no `x <= 3` once it is optimized: the inverse of
/// `x > 3` is `x < 4` there.
fn as_upper_bound(comparison: &Instruction, predicate: &str, position: usize, constant: i128) -> Option<Respelling> {
    let Type::Integer(bits @ 2..=64) = comparison.operands[0].ty else { return None };
    let (signedness, relation) = predicate.split_at(1);
    // As if the constant stood on the right.
    let (is_inverse, is_off_by_one) = match (relation, position) {
        ("lt", 1) | ("gt", 0) => (false, false),
        ("le", 1) | ("ge", 0) => (false, true),
        ("gt", 1) | ("lt", 0) => (true, true),
        ("ge", 1) | ("le", 0) => (true, false),
        _ => return None,
    };
    // LLVM prints every constant with its sign.
    let greatest_signed = (1i128 << (bits - 1)) - 1;
    let greatest = if signedness == "s" { greatest_signed } else { -1 };
    let mut bound = constant;
    if is_off_by_one {
        bound = if constant == greatest_signed { -greatest_signed - 1 } else { constant + 1 };
        let changes_sign = (bound < 0) != (constant < 0);
        if constant == greatest || (changes_sign && comparison.has_flag("samesign")) {
            return None;
        }
    }
    let predicate = if signedness == "s" { ["sgt", "slt"] } else { ["ugt", "ult"] }[position];
    Some(Respelling { predicate, constant: Some((position, bound)), is_inverse })
}

/// Of each two predicates that are inverses, this maps one to the other. Mirroring keeps a predicate in its half.
pub fn inverse_predicate(comparison: &Instruction) -> Option<&'static str> {
    const INTEGER: [(&str, &str); 5] = [("ne", "eq"), ("sge", "slt"), ("sle", "sgt"), ("uge", "ult"), ("ule", "ugt")];
    const FLOAT: [(&str, &str); 8] = [
        ("une", "oeq"),
        ("ueq", "one"),
        ("uge", "olt"),
        ("ugt", "ole"),
        ("ule", "ogt"),
        ("ult", "oge"),
        ("uno", "ord"),
        ("true", "false"),
    ];
    let Details::Predicate(predicate) = comparison.details else { return None };
    let table = if comparison.keyword.text == "icmp" { &INTEGER[..] } else { &FLOAT[..] };
    table.iter().find(|(printed, _)| *printed == predicate.text).map(|&(_, inverse)| inverse)
}
