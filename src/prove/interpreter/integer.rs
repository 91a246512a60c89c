//! Arithmetic on integers of 1 to 128 bits. Each is held with zeros above its width.

use super::value::Computed;
use crate::syntax::Instruction;

pub fn truncate(bits: u128, width: u32) -> u128 {
    bits & (u128::MAX >> (128 - width))
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

fn signed_maximum(width: u32) -> u128 {
    truncate(u128::MAX, width) >> 1
}

fn signed_minimum(width: u32) -> u128 {
    1 << (width - 1)
}

/// The result of `add`, `sub` or `mul`, and whether it wrapped.
pub struct Wrapped {
    pub bits: u128,
    pub as_unsigned: bool,
    pub as_signed: bool,
}

pub fn wrapping(operation: &str, width: u32, a: u128, b: u128) -> Option<Wrapped> {
    let (x, y) = (signed(a, width), signed(b, width));
    let ((whole, carries), exact) = match operation {
        "add" => (a.overflowing_add(b), x.checked_add(y)),
        "sub" => (a.overflowing_sub(b), x.checked_sub(y)),
        "mul" => (a.overflowing_mul(b), x.checked_mul(y)),
        _ => return None,
    };
    let bits = truncate(whole, width);
    Some(Wrapped { bits, as_unsigned: carries || bits != whole, as_signed: exact != Some(signed(bits, width)) })
}

/// `bits`, unless the instruction has one of the flags that these operands break.
fn unless_broken(instruction: &Instruction, bits: u128, broken: &[(&str, bool)]) -> Computed {
    let Some(&(flag, _)) = broken.iter().find(|&&(flag, is_broken)| is_broken && instruction.has_flag(flag)) else {
        return Computed::bits(bits);
    };
    Computed::Poison(match flag {
        "nuw" => "breaks its `nuw`",
        "nsw" => "breaks its `nsw`",
        "exact" => "breaks its `exact`",
        "disjoint" => "breaks its `disjoint`",
        "nneg" => "breaks its `nneg`",
        _ => "breaks its `samesign`",
    })
}

pub fn binary(instruction: &Instruction, width: u32, a: u128, b: u128) -> Option<Computed> {
    let (x, y) = (signed(a, width), signed(b, width));
    let flagged = |bits, broken: &[(&str, bool)]| unless_broken(instruction, truncate(bits, width), broken);
    Some(match instruction.keyword.text {
        "and" => Computed::bits(a & b),
        "xor" => Computed::bits(a ^ b),
        "or" => flagged(a | b, &[("disjoint", a & b != 0)]),
        "shl" | "lshr" | "ashr" if b >= width.into() => Computed::Poison("shifts by its width or more"),
        "shl" => {
            let bits = truncate(a << b, width);
            flagged(bits, &[("nuw", bits >> b != a), ("nsw", signed(bits, width) >> b != x)])
        }
        "lshr" => flagged(a >> b, &[("exact", a >> b << b != a)]),
        "ashr" => flagged((x >> b) as u128, &[("exact", a >> b << b != a)]),
        "udiv" | "urem" | "sdiv" | "srem" if b == 0 => Computed::Undefined("divides by zero"),
        "sdiv" | "srem" if a == signed_minimum(width) && y == -1 => Computed::Undefined("overflows"),
        "udiv" => flagged(a / b, &[("exact", !a.is_multiple_of(b))]),
        "sdiv" => flagged((x / y) as u128, &[("exact", x % y != 0)]),
        "urem" => Computed::bits(a % b),
        "srem" => flagged((x % y) as u128, &[]),
        operation => {
            let result = wrapping(operation, width, a, b)?;
            flagged(result.bits, &[("nuw", result.as_unsigned), ("nsw", result.as_signed)])
        }
    })
}

pub fn compare(instruction: &Instruction, predicate: &str, width: u32, a: u128, b: u128) -> Option<Computed> {
    let (x, y) = (signed(a, width), signed(b, width));
    let holds = match predicate {
        "eq" => a == b,
        "ne" => a != b,
        "ult" => a < b,
        "ule" => a <= b,
        "ugt" => a > b,
        "uge" => a >= b,
        "slt" => x < y,
        "sle" => x <= y,
        "sgt" => x > y,
        "sge" => x >= y,
        _ => return None,
    };
    Some(unless_broken(instruction, holds.into(), &[("samesign", (x < 0) != (y < 0))]))
}

/// `trunc`, `zext` or `sext`.
pub fn resize(instruction: &Instruction, from: u32, to: u32, a: u128) -> Computed {
    let x = signed(a, from);
    let bits = truncate(if instruction.keyword.text == "sext" { x as u128 } else { a }, to);
    unless_broken(instruction, bits, &[("nuw", bits != a), ("nsw", signed(bits, to) != x), ("nneg", x < 0)])
}

/// An intrinsic whose result has the type of its first operand.
pub fn intrinsic(name: &str, width: u32, operands: &[u128]) -> Option<Computed> {
    let bits = match (name, operands) {
        ("abs", &[a, 1]) if a == signed_minimum(width) => return Some(Computed::Poison("is given the least integer")),
        ("ctlz" | "cttz", [0, 1]) => return Some(Computed::Poison("is given zero")),
        ("abs", &[a, _]) => signed(a, width).unsigned_abs(),
        ("ctlz", &[a, _]) => (a.leading_zeros() - (128 - width)).into(),
        ("cttz", &[a, _]) => a.trailing_zeros().min(width).into(),
        ("ctpop", &[a]) => a.count_ones().into(),
        ("bswap", &[a]) => a.swap_bytes() >> (128 - width),
        ("bitreverse", &[a]) => a.reverse_bits() >> (128 - width),
        ("fshl" | "fshr", &[high, low, amount]) => match (name, (amount % u128::from(width)) as u32) {
            ("fshl", 0) => high,
            (_, 0) => low,
            ("fshl", amount) => high << amount | low >> (width - amount),
            (_, amount) => high << (width - amount) | low >> amount,
        },
        ("ushl.sat" | "sshl.sat", &[_, b]) if b >= width.into() => {
            return Some(Computed::Poison("shifts by its width or more"));
        }
        (_, &[a, b]) => combine(name, width, a, b)?,
        _ => return None,
    };
    Some(Computed::bits(truncate(bits, width)))
}

/// An operation on two integers that never makes poison: a minimum, a saturating one, or a step of a reduction.
pub fn combine(name: &str, width: u32, a: u128, b: u128) -> Option<u128> {
    let (x, y) = (signed(a, width), signed(b, width));
    let signed_limit = if x < 0 { signed_minimum(width) } else { signed_maximum(width) };
    let bits = match name {
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "umin" => a.min(b),
        "umax" => a.max(b),
        "smin" => x.min(y) as u128,
        "smax" => x.max(y) as u128,
        "usub.sat" => a.saturating_sub(b),
        "uadd.sat" => a.saturating_add(b).min(truncate(u128::MAX, width)),
        "sadd.sat" | "ssub.sat" => {
            let result = wrapping(&name[1..4], width, a, b)?;
            if result.as_signed { signed_limit } else { result.bits }
        }
        "ushl.sat" if truncate(a << b, width) >> b != a => u128::MAX,
        "sshl.sat" if signed(a << b, width) >> b != x => signed_limit,
        "ushl.sat" | "sshl.sat" => a << b,
        _ => wrapping(name, width, a, b)?.bits,
    };
    Some(truncate(bits, width))
}
