//! Arithmetic on integers of 1 to 128 bits.

use std::cmp::Ordering;

use super::flags::{Computed, Flags};
use crate::prove::interpreter::value::{ones, signed, truncate};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IntegerOp {
    Wrapping(Ring),
    Saturating(Ring, Sign),
    /// The flag of a `with.overflow` intrinsic.
    Overflows(Ring, Sign),
    Divide(Sign),
    Remainder(Sign),
    And,
    Nand,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
    SaturatingShift(Sign),
    FunnelLeft,
    FunnelRight,
    Least(Sign),
    Greatest(Sign),
    Compare(Predicate),
    ThreeWay(Sign),
    /// A truncation or an extension.
    Resize(Sign),
    Absolute,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ring {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// A comparison, as the orders for which it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predicate {
    pub sign: Sign,
    less: bool,
    equal: bool,
    greater: bool,
}

impl IntegerOp {
    /// That of an instruction, of an intrinsic without its `llvm.` and its types, or of an `atomicrmw`.
    pub fn named(name: &str) -> Option<IntegerOp> {
        use {IntegerOp::*, Ring::*, Sign::*};
        Some(match name {
            "add" => Wrapping(Add),
            "sub" => Wrapping(Subtract),
            "mul" => Wrapping(Multiply),
            "sadd.sat" => Saturating(Add, Signed),
            "uadd.sat" => Saturating(Add, Unsigned),
            "ssub.sat" => Saturating(Subtract, Signed),
            "usub.sat" | "usub_sat" => Saturating(Subtract, Unsigned),
            "sdiv" => Divide(Signed),
            "udiv" => Divide(Unsigned),
            "srem" => Remainder(Signed),
            "urem" => Remainder(Unsigned),
            "and" => And,
            "nand" => Nand,
            "or" => Or,
            "xor" => Xor,
            "shl" => ShiftLeft,
            "ashr" => ShiftRight(Signed),
            "lshr" => ShiftRight(Unsigned),
            "sshl.sat" => SaturatingShift(Signed),
            "ushl.sat" => SaturatingShift(Unsigned),
            "fshl" => FunnelLeft,
            "fshr" => FunnelRight,
            "smin" | "min" => Least(Signed),
            "umin" => Least(Unsigned),
            "smax" | "max" => Greatest(Signed),
            "umax" => Greatest(Unsigned),
            "scmp" => ThreeWay(Signed),
            "ucmp" => ThreeWay(Unsigned),
            "sext" => Resize(Signed),
            "zext" | "trunc" | "ptrtoint" | "ptrtoaddr" | "inttoptr" => Resize(Unsigned),
            "abs" => Absolute,
            "ctlz" => LeadingZeros,
            "cttz" => TrailingZeros,
            "ctpop" => CountOnes,
            "bswap" => SwapBytes,
            "bitreverse" => ReverseBits,
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        match self {
            IntegerOp::Resize(_) | IntegerOp::CountOnes | IntegerOp::SwapBytes | IntegerOp::ReverseBits => 1,
            IntegerOp::FunnelLeft | IntegerOp::FunnelRight => 3,
            _ => 2,
        }
    }
}

impl Sign {
    pub fn compare(self, a: u128, b: u128, width: u32) -> Ordering {
        if self == Sign::Signed { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) }
    }
}

impl Predicate {
    pub const EQUAL: Predicate = Predicate { sign: Sign::Unsigned, less: false, equal: true, greater: false };

    pub fn named(name: &str) -> Option<Predicate> {
        let (less, equal, greater) = match name.trim_start_matches(['s', 'u']) {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "lt" => (true, false, false),
            "le" => (true, true, false),
            "gt" => (false, false, true),
            "ge" => (false, true, true),
            _ => return None,
        };
        Some(Predicate {
            sign: if name.starts_with('s') { Sign::Signed } else { Sign::Unsigned },
            less,
            equal,
            greater,
        })
    }

    pub fn holds(self, order: Ordering) -> bool {
        match order {
            Ordering::Less => self.less,
            Ordering::Equal => self.equal,
            Ordering::Greater => self.greater,
        }
    }

    pub fn is_equality(self) -> bool {
        self.less == self.greater
    }
}

/// The result of `add`, `sub` or `mul`, and whether it wrapped.
pub struct Wrapped {
    pub bits: u128,
    pub as_unsigned: bool,
    pub as_signed: bool,
}

impl Wrapped {
    fn overflows(&self, sign: Sign) -> bool {
        if sign == Sign::Signed { self.as_signed } else { self.as_unsigned }
    }
}

pub fn wrapping(ring: Ring, width: u32, a: u128, b: u128) -> Wrapped {
    let (x, y) = (signed(a, width), signed(b, width));
    let ((whole, carries), exact) = match ring {
        Ring::Add => (a.overflowing_add(b), x.checked_add(y)),
        Ring::Subtract => (a.overflowing_sub(b), x.checked_sub(y)),
        Ring::Multiply => (a.overflowing_mul(b), x.checked_mul(y)),
    };
    let bits = truncate(whole, width);
    Wrapped { bits, as_unsigned: carries || bits != whole, as_signed: exact != Some(signed(bits, width)) }
}

/// The operands have `width` bits and the result has `to`. Those that the operation does not take are ignored.
pub fn evaluate(op: IntegerOp, flags: &Flags, width: u32, to: u32, [a, b, c]: [u128; 3]) -> Computed {
    use {IntegerOp::*, Sign::*};
    let (x, y) = (signed(a, width), signed(b, width));
    let least = 1 << (width - 1);
    let signed_limit = if x < 0 { least } else { least - 1 };
    let unless_wrapped = |bits, as_unsigned: bool, as_signed: bool| match () {
        () if flags.nuw && as_unsigned => Computed::Poison("breaks its `nuw`"),
        () if flags.nsw && as_signed => Computed::Poison("breaks its `nsw`"),
        () => Computed::Bits(bits),
    };
    let bits = match op {
        Wrapping(ring) => {
            let result = wrapping(ring, width, a, b);
            return unless_wrapped(result.bits, result.as_unsigned, result.as_signed);
        }
        Overflows(ring, sign) => wrapping(ring, width, a, b).overflows(sign).into(),
        Saturating(ring, sign) => match wrapping(ring, width, a, b) {
            result if !result.overflows(sign) => result.bits,
            _ if sign == Signed => signed_limit,
            _ if ring == Ring::Add => u128::MAX,
            _ => 0,
        },
        Divide(_) | Remainder(_) if b == 0 => return Computed::Undefined("divides by zero"),
        Divide(Signed) | Remainder(Signed) if a == least && y == -1 => return Computed::Undefined("overflows"),
        Divide(Signed) if flags.exact && x % y != 0 => return Computed::Poison("breaks its `exact`"),
        Divide(Unsigned) if flags.exact && !a.is_multiple_of(b) => return Computed::Poison("breaks its `exact`"),
        Divide(Signed) => (x / y) as u128,
        Divide(Unsigned) => a / b,
        Remainder(Signed) => (x % y) as u128,
        Remainder(Unsigned) => a % b,
        And => a & b,
        Nand => !(a & b),
        Or if flags.disjoint && a & b != 0 => return Computed::Poison("breaks its `disjoint`"),
        Or => a | b,
        Xor => a ^ b,
        ShiftLeft | ShiftRight(_) | SaturatingShift(_) if b >= width.into() => {
            return Computed::Poison("shifts by its width or more");
        }
        ShiftLeft => {
            let bits = truncate(a << b, width);
            return unless_wrapped(bits, bits >> b != a, signed(bits, width) >> b != x);
        }
        ShiftRight(_) if flags.exact && a >> b << b != a => return Computed::Poison("breaks its `exact`"),
        ShiftRight(Signed) => (x >> b) as u128,
        ShiftRight(Unsigned) => a >> b,
        SaturatingShift(Signed) if signed(a << b, width) >> b != x => signed_limit,
        SaturatingShift(Unsigned) if truncate(a << b, width) >> b != a => ones(width),
        SaturatingShift(_) => a << b,
        FunnelLeft | FunnelRight => match (op, (c % u128::from(width)) as u32) {
            (FunnelLeft, 0) => a,
            (_, 0) => b,
            (FunnelLeft, amount) => a << amount | b >> (width - amount),
            (_, amount) => a << (width - amount) | b >> amount,
        },
        Least(sign) if sign.compare(a, b, width).is_lt() => a,
        Greatest(sign) if sign.compare(a, b, width).is_gt() => a,
        Least(_) | Greatest(_) => b,
        Compare(_) if flags.samesign && (x < 0) != (y < 0) => return Computed::Poison("breaks its `samesign`"),
        Compare(predicate) => predicate.holds(predicate.sign.compare(a, b, width)).into(),
        ThreeWay(sign) => sign.compare(a, b, width) as i128 as u128,
        Resize(_) if flags.nneg && x < 0 => return Computed::Poison("breaks its `nneg`"),
        Resize(sign) => {
            let bits = truncate(if sign == Signed { x as u128 } else { a }, to);
            return unless_wrapped(bits, bits != a, signed(bits, to) != x);
        }
        Absolute if b == 1 && a == least => return Computed::Poison("is given the least integer"),
        Absolute => x.unsigned_abs(),
        LeadingZeros | TrailingZeros if b == 1 && a == 0 => return Computed::Poison("is given zero"),
        LeadingZeros => (a.leading_zeros() - (128 - width)).into(),
        TrailingZeros => a.trailing_zeros().min(width).into(),
        CountOnes => a.count_ones().into(),
        SwapBytes => a.swap_bytes() >> (128 - width),
        ReverseBits => a.reverse_bits() >> (128 - width),
    };
    Computed::Bits(truncate(bits, to))
}
