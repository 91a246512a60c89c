//! The integer intrinsics of SSE, AVX2 and AVX-512 that clang does not turn into plain IR.

use super::integer::Sign;
use crate::prove::interpreter::value::{ones, signed, truncate};

/// Those that mix lanes do so within each 128 bits.
const GROUP_BITS: u32 = 128;

/// Each takes two operands.
#[derive(Clone, Copy)]
pub enum X86Op {
    ShiftLeft(Count),
    ShiftRight(Sign, Count),
    Average,
    /// The first, zero or its negation, by the sign of the second.
    WithSign,
    HighProduct(Sign),
    RoundedProduct,
    /// Of neighbouring lanes. With the sign of the first operand.
    SumOfProducts(Sign),
    SumOfDistances,
    /// Adds neighbouring lanes, after multiplying the second by `factor`.
    Horizontal {
        factor: i128,
        saturates: bool,
    },
    /// Narrows the lanes of both operands, with saturation.
    Pack(Sign),
    ShuffleBytes,
}

/// Which part of its second operand a shift takes for the count.
#[derive(Clone, Copy)]
pub enum Count {
    Low64Bits,
    Scalar,
    EachLane,
}

impl X86Op {
    /// `name` has lost its `llvm.x86.`, as in `sse2.psrli.w`.
    pub fn named(name: &str) -> Option<X86Op> {
        use {Count::*, Sign::*, X86Op::*};
        let (extension, name) = name.split_once('.')?;
        let (mnemonic, variant) = name.split_once('.').unwrap_or((name, ""));
        let count = |suffix| match suffix {
            "" => Some(Low64Bits),
            "i" => Some(Scalar),
            "v" => Some(EachLane),
            _ => None,
        };
        Some(match (mnemonic, mnemonic.split_at_checked(4)?) {
            _ if !matches!(extension, "sse2" | "ssse3" | "sse41" | "avx2" | "avx512") => return None,
            (_, ("psll", suffix)) => ShiftLeft(count(suffix)?),
            (_, ("psrl", suffix)) => ShiftRight(Unsigned, count(suffix)?),
            (_, ("psra", suffix)) => ShiftRight(Signed, count(suffix)?),
            ("pavg", _) => Average,
            ("psign", _) => WithSign,
            ("pmulh", _) => HighProduct(Signed),
            ("pmulhu", _) => HighProduct(Unsigned),
            ("pmul", _) if variant.starts_with("hr.sw") => RoundedProduct,
            ("pmadd", _) if variant.starts_with("ub.sw") => SumOfProducts(Unsigned),
            ("pmaddubs", _) => SumOfProducts(Unsigned),
            ("pmadd" | "pmaddw", _) => SumOfProducts(Signed),
            ("psad", _) => SumOfDistances,
            ("phadd", _) => Horizontal { factor: 1, saturates: variant.starts_with("sw") },
            ("phsub", _) => Horizontal { factor: -1, saturates: variant.starts_with("sw") },
            ("packsswb" | "packssdw", _) => Pack(Signed),
            ("packuswb" | "packusdw", _) => Pack(Unsigned),
            ("pshuf", _) if variant.starts_with('b') => ShuffleBytes,
            _ => return None,
        })
    }
}

/// One lane of the result, which has `to` bits where those of the first operand have `width`. `None` if it depends on
/// a lane that is not known.
pub fn evaluate(op: X86Op, width: u32, to: u32, operands: [&[Option<u128>]; 2], lane: usize) -> Option<u128> {
    use {Sign::*, X86Op::*};
    let bits = |operand: usize, lane: usize| *operands[operand].get(lane)?;
    let number = |sign, operand, lane| {
        bits(operand, lane).map(|bits| if sign == Signed { signed(bits, width) } else { bits as i128 })
    };
    let saturated = |sign, value: i128| match sign {
        Signed => value.clamp(-1 << (to - 1), ones(to - 1) as i128),
        Unsigned => value.clamp(0, ones(to) as i128),
    };
    // Any count is allowed, and one beyond the width shifts everything out.
    let distance = |count| {
        let whole = match count {
            Count::Low64Bits => (0..64 / width).map(|at| Some(bits(1, at as usize)? << (at * width))).sum(),
            Count::Scalar => bits(1, 0),
            Count::EachLane => bits(1, lane),
        };
        whole.map(|whole| whole.min(width.into()))
    };
    let group = (GROUP_BITS / to) as usize;
    // Where the low half of a group comes from the first operand, and the high half from the second.
    let (half, start, within) = (lane % group / (group / 2), lane - lane % group, lane % (group / 2));
    let result = match op {
        ShiftLeft(count) => number(Unsigned, 0, lane)? << distance(count)?,
        ShiftRight(sign, count) => number(sign, 0, lane)? >> distance(count)?,
        Average => (number(Unsigned, 0, lane)? + number(Unsigned, 1, lane)? + 1) >> 1,
        WithSign => number(Signed, 0, lane)? * number(Signed, 1, lane)?.signum(),
        HighProduct(sign) => number(sign, 0, lane)?.wrapping_mul(number(sign, 1, lane)?) >> width,
        RoundedProduct => (number(Signed, 0, lane)? * number(Signed, 1, lane)? + (1 << 14)) >> 15,
        SumOfProducts(sign) => {
            let product = |at| number(sign, 0, at)?.checked_mul(number(Signed, 1, at)?);
            let sum = product(2 * lane)?.wrapping_add(product(2 * lane + 1)?);
            if sign == Unsigned { saturated(Signed, sum) } else { sum }
        }
        SumOfDistances => {
            let distance = |at| Some((number(Unsigned, 0, at)? - number(Unsigned, 1, at)?).abs());
            (8 * lane..8 * lane + 8).map(distance).sum::<Option<i128>>()?
        }
        Horizontal { factor, saturates } => {
            let first = start + 2 * within;
            let sum = number(Signed, half, first)? + factor * number(Signed, half, first + 1)?;
            if saturates { saturated(Signed, sum) } else { sum }
        }
        Pack(sign) => saturated(sign, number(Signed, half, start / 2 + within)?),
        ShuffleBytes => match bits(1, lane)? {
            0x80.. => 0,
            index => number(Unsigned, 0, start + index as usize % group)?,
        },
    };
    Some(truncate(result as u128, to))
}
