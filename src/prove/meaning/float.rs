//! Floats, as their bits.
//!
//! Signs, classes and comparisons are modelled exactly. Arithmetic and conversions are unknown functions: the same
//! operation on the same operands gives the same bits, and no more is known.

use super::Scalar;
use crate::prove::terms::{FALSE, Sign, TRUE, Term, Terms, mask, sign_bit};
use crate::syntax::Float;

/// The flags that let an operation give another result, where `nnan` and `ninf` make it poison.
pub const LOOSE_FLAGS: [&str; 5] = ["nsz", "arcp", "contract", "afn", "reassoc"];

/// An IEEE 754 format. LLVM's two others are not modelled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    width: u32,
    fraction_bits: u32,
}

/// The classes of `llvm.is.fpclass`, by their bits, under the names that `nofpclass` gives them.
const CLASSES: [(&str, u32); 16] = [
    ("snan", 1),
    ("qnan", 2),
    ("ninf", 4),
    ("nnorm", 8),
    ("nsub", 16),
    ("nzero", 32),
    ("pzero", 64),
    ("psub", 128),
    ("pnorm", 256),
    ("pinf", 512),
    ("nan", 3),
    ("inf", 516),
    ("norm", 264),
    ("sub", 144),
    ("zero", 96),
    ("all", 1023),
];

/// From `nan pinf`.
pub fn classes(names: &str) -> Option<u32> {
    names.split(' ').try_fold(0, |all, name| Some(all | CLASSES.iter().find(|(known, _)| *known == name)?.1))
}

impl Format {
    pub fn of(float: Float) -> Option<Format> {
        let fraction_bits = match float {
            Float::Half => 10,
            Float::Brain => 7,
            Float::Single => 23,
            Float::Double => 52,
            Float::Quad => 112,
            Float::X86Extended | Float::DoubleDouble => return None,
        };
        Some(Format { width: float.bits(), fraction_bits })
    }

    /// The bits of a constant as LLVM prints it. It writes a `float` as the `double` of the same value.
    pub fn constant(float: Float, text: &str) -> Option<u128> {
        let double = || match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok().filter(|value: &f64| value.is_finite()).map(f64::to_bits),
        };
        let hexadecimal = |prefix| u128::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
        match float {
            Float::Double => double().map(u128::from),
            Float::Single => {
                let bits = double()?;
                let (value, payload) = (f64::from_bits(bits), (bits >> 29) as u32 & 0x7F_FFFF);
                Some(
                    if value.is_nan() {
                        ((bits >> 63) as u32) << 31 | 0x7F80_0000 | payload
                    } else {
                        (value as f32).to_bits()
                    }
                    .into(),
                )
            }
            Float::Half => hexadecimal("0xH"),
            Float::Brain => hexadecimal("0xR"),
            // Its low half comes first.
            Float::Quad => hexadecimal("0xL").map(|bits| bits.rotate_left(64)),
            Float::X86Extended | Float::DoubleDouble => None,
        }
    }

    fn number(self, terms: &Terms, bits: u128) -> Term {
        terms.constant(bits, self.width)
    }

    fn infinity(self) -> u128 {
        mask(self.width - 1) & !mask(self.fraction_bits)
    }

    pub fn magnitude(self, terms: &Terms, value: Term) -> Term {
        terms.bit_and(value, self.number(terms, mask(self.width - 1)))
    }

    pub fn negated(self, terms: &Terms, value: Term) -> Term {
        terms.xor(value, self.number(terms, sign_bit(self.width)))
    }

    pub fn with_sign_of(self, terms: &Terms, value: Term, signed: Term) -> Term {
        terms.bit_or(self.magnitude(terms, value), terms.bit_and(signed, self.number(terms, sign_bit(self.width))))
    }

    fn is_nan(self, terms: &Terms, value: Term) -> Term {
        terms.less(Sign::Unsigned, self.number(terms, self.infinity()), self.magnitude(terms, value))
    }

    pub fn is_of_class(self, terms: &Terms, value: Term, classes: u32) -> Term {
        let (magnitude, is_negative) = (self.magnitude(terms, value), terms.is_negative(value));
        let below = |bound: u128| terms.less(Sign::Unsigned, magnitude, self.number(terms, bound));
        let has = |class: u32| terms.boolean(classes & class != 0);
        let by_sign = |negative, positive| terms.choose(is_negative, has(negative), has(positive));
        let quiet_nan = self.infinity() | sign_bit(self.fraction_bits);
        // In the order of their magnitudes: zero, subnormal, normal, infinity, signalling NaN, and above those quiet NaN.
        let bands = [
            (1, by_sign(32, 64)),
            (1 << self.fraction_bits, by_sign(16, 128)),
            (self.infinity(), by_sign(8, 256)),
            (self.infinity() + 1, by_sign(4, 512)),
            (quiet_nan, has(1)),
        ];
        bands.into_iter().rev().fold(has(2), |above, (bound, within)| terms.choose(below(bound), within, above))
    }

    /// When `nnan` or `ninf` makes poison of an operation with this operand or result.
    pub fn breaks_flags(self, terms: &Terms, has: &dyn Fn(&str) -> bool, value: Term) -> Term {
        let flags = [("nnan", "nan"), ("ninf", "inf")].into_iter().filter(|(flag, _)| has(flag));
        terms.any(flags.filter_map(|(_, class)| classes(class)).map(|class| self.is_of_class(terms, value, class)))
    }

    pub fn compare(self, terms: &Terms, predicate: &str, one: Term, other: Term) -> Option<Term> {
        // As integers that are ordered like the floats, with both zeros at 0.
        let rank = |value| terms.choose(terms.is_negative(value), terms.negate(self.magnitude(terms, value)), value);
        let is_unordered = terms.or(self.is_nan(terms, one), self.is_nan(terms, other));
        let (one, other) = (rank(one), rank(other));
        let (if_unordered, relation) = match predicate {
            "true" | "false" => return Some(terms.boolean(predicate == "true")),
            "ord" => return Some(terms.not(is_unordered)),
            "uno" => return Some(is_unordered),
            _ => predicate.split_at_checked(1)?,
        };
        let holds = match relation {
            "eq" => terms.equal(one, other),
            "ne" => terms.not(terms.equal(one, other)),
            "lt" => terms.less(Sign::Signed, one, other),
            "gt" => terms.less(Sign::Signed, other, one),
            "le" => terms.at_most(Sign::Signed, one, other),
            "ge" => terms.at_most(Sign::Signed, other, one),
            _ => return None,
        };
        Some(terms.choose(is_unordered, if if_unordered == "u" { TRUE } else { FALSE }, holds))
    }

    /// `loose` are those of the [`LOOSE_FLAGS`] that the result may depend on.
    pub fn arithmetic(
        self,
        terms: &Terms,
        keyword: &str,
        loose: &[&str],
        first: Scalar,
        second: Scalar,
    ) -> Option<Scalar> {
        let (mut keyword, mut operands) = (keyword, [first.bits, second.bits]);
        if keyword == "fsub" && terms.value(second.bits).is_some() && self.is_nan(terms, second.bits) == FALSE {
            (keyword, operands[1]) = ("fadd", self.negated(terms, second.bits));
        }
        match keyword {
            "fadd" | "fmul" => operands.sort_unstable(),
            "fsub" | "fdiv" | "frem" => {}
            _ => return None,
        }
        let bits = terms.unknown("float arithmetic", (keyword, self, loose), &operands, self.width);
        Some(Scalar::new(bits, terms.or(first.poison, second.poison)))
    }
}

/// A conversion from or to a float. `formats` are those of the operand and the result.
pub fn convert(
    terms: &Terms,
    keyword: &str,
    loose: &[&str],
    formats: [Option<Format>; 2],
    value: Scalar,
    width: u32,
) -> Option<Scalar> {
    let unknown = |purpose, key: &str, operand, width| terms.unknown(purpose, (key, formats, loose), &[operand], width);
    let (bits, poison) = match (keyword, formats) {
        ("fpext" | "fptrunc", [Some(_), Some(_)]) => (unknown("conversion", keyword, value.bits, width), FALSE),
        ("fptosi" | "fptoui", [Some(_), None]) => {
            let does_not_fit = unknown("out of range", &format!("{keyword} {width}"), value.bits, 1);
            (unknown("conversion", keyword, value.bits, width), does_not_fit)
        }
        // Only the number counts, whatever its width and however it is read.
        ("sitofp" | "uitofp", [None, Some(_)]) if terms.width(value.bits) <= 64 => {
            let sign = if keyword == "sitofp" { Sign::Signed } else { Sign::Unsigned };
            (unknown("conversion", "from a number", terms.extend(sign, value.bits, 65), width), FALSE)
        }
        _ => return None,
    };
    Some(Scalar::new(bits, terms.or(value.poison, poison)))
}
