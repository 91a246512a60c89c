//! Floating-point literals, and the classes that `nofpclass` and `llvm.is.fpclass` speak of.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;

use super::Float;

impl Float {
    /// The bits of a literal of this type, as any LLVM prints it.
    pub fn literal(self, text: &str) -> Option<u128> {
        if let Some(digits) = text.strip_prefix("f0x") {
            return hexadecimal(digits, self.bits());
        }
        if let Some(digits) = text.strip_prefix("0x") {
            return self.literal_before_llvm_23(digits);
        }
        match self {
            Float::Half => number::<Half>(text),
            Float::Brain => number::<BFloat>(text),
            Float::Single => number::<Single>(text),
            Float::Double => number::<Double>(text),
            Float::X86Extended => number::<X87DoubleExtended>(text),
            Float::Quad => number::<Quad>(text),
            Float::DoubleDouble => number::<DoubleDouble>(text),
        }
    }

    fn literal_before_llvm_23(self, digits: &str) -> Option<u128> {
        let after = |letter| hexadecimal(digits.strip_prefix(letter)?, self.bits());
        match self {
            Float::Half => after('H'),
            Float::Brain => after('R'),
            Float::Single => single_of(hexadecimal(digits, 64)? as u64).map(u128::from),
            Float::Double => hexadecimal(digits, 64),
            Float::X86Extended => after('K'),
            // The low half comes first.
            Float::Quad => after('L').map(|bits| bits.rotate_left(64)),
            Float::DoubleDouble => after('M').map(|bits| bits.rotate_left(64)),
        }
    }
}

/// LLVM's printer never leaves out a leading zero, except for a `double`.
fn hexadecimal(digits: &str, bits: u32) -> Option<u128> {
    let length = bits as usize / 4;
    let fits = digits.len() == length || (bits <= 64 && digits.len() < length);
    u128::from_str_radix(digits, 16).ok().filter(|_| fits)
}

/// A `float` was written as the `double` of the same value, or as a NaN with the same leading bits.
fn single_of(double: u64) -> Option<u32> {
    const DROPPED_BITS: u32 = 29;
    let value = f64::from_bits(double);
    if value.is_nan() {
        let (sign, fraction) = ((double >> 63) as u32, (double >> DROPPED_BITS) as u32 & 0x7F_FFFF);
        return (double.trailing_zeros() >= DROPPED_BITS).then_some(sign << 31 | 0x7F80_0000 | fraction);
    }
    let single = value as f32;
    (f64::from(single) == value).then_some(single.to_bits())
}

/// A decimal, which is rounded to nearest, or one of `+inf`, `+qnan`, `+nan(0x1)` and `+snan(0x1)`, with either sign.
fn number<F: rustc_apfloat::Float>(text: &str) -> Option<u128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |rest: &str| u128::from_str_radix(rest.strip_prefix("0x")?.strip_suffix(')')?, 16).ok();
    let magnitude = match unsigned.split_once('(') {
        Some(("nan", rest)) => F::qnan(Some(payload(rest)?)),
        Some(("snan", rest)) => F::snan(Some(payload(rest)?)),
        None if unsigned == "inf" => F::INFINITY,
        None if unsigned == "qnan" => F::qnan(None),
        None if unsigned.starts_with(|first: char| first.is_ascii_digit()) => unsigned.parse().ok()?,
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// The mask of `llvm.is.fpclass` that the argument of `nofpclass` spells, as in `nan pinf`.
pub fn float_classes(names: &str) -> Option<u32> {
    /// In the order of their bits. Without its first letter, a name stands for both kinds or both signs.
    const CLASSES: [&str; 10] = ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
    let mut mask = 0;
    for name in names.split(' ') {
        let is_meant = |class: &str| name == "all" || name == class || name == &class[1..];
        let bits = CLASSES.iter().enumerate().filter(|(_, class)| is_meant(class)).map(|(bit, _)| 1 << bit);
        mask |= bits.reduce(|all, bit| all | bit)?;
    }
    Some(mask)
}
