//! What an instruction can compute from scalars. `meaning/` says what each gives.

use std::sync::Arc;

use crate::prove::terms::{Arithmetic, FloatOperator, Format, Sign};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Copy,
    Select,
    /// An index and some lanes. It gives poison for an index that is out of range.
    Element,
    Freeze,
    Arithmetic(Arithmetic, Flags),
    /// Whether the true result does not fit.
    Overflows(Arithmetic, Sign),
    Divide(Sign, Flags),
    Remainder(Sign),
    Bitwise(Bitwise, Flags),
    ShiftLeft(Flags),
    ShiftRight(Sign, Flags),
    /// Of two integers, or of the addresses of two pointers.
    Compare(Comparison, Flags),
    /// Extends or truncates to the width of the result.
    Resize(Sign, Flags),
    /// As many bits as the result has, from this one on.
    Slice(u32),
    /// The bits of all operands, with those of the first lowest.
    Join,
    Intrinsic(Intrinsic),
    /// The flags are the fast-math ones that allow another result.
    Float(FloatOperation, Format, Flags),
    /// `getelementptr`: a pointer, and an index as wide as it for each of these strides.
    Advance(Arc<[u64]>, Flags),
    /// `ptrtoint`, which exposes the object, or `ptrtoaddr`, which does not.
    Address {
        exposes: bool,
    },
    FromAddress,
    MaskPointer,
    /// The operand, or poison if it is outside a limit.
    Limit(Limit),
    /// The operand. The behaviour is undefined if that is poison or `undef`.
    Defined,
    /// The same, where `noundef` or `!noundef` says so.
    NoUndef,
    /// The behaviour is undefined unless a pointer has as many bytes as the second operand says.
    Dereferenceable {
        or_null: bool,
    },
    /// The behaviour is undefined unless a Boolean holds.
    Assume,
    /// One lane of a function of its operands of which only the spelling is known. It is strict if its result is
    /// poison just where an operand is.
    Opaque {
        key: Arc<str>,
        lane: usize,
        is_strict: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

/// The other orders are these with the operands exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Unequal,
    Less(Sign),
    AtMost(Sign),
}

/// Those on integers. A Boolean says whether the result is poison for the least number, or for zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Absolute(bool),
    CountOnes,
    LeadingZeros(bool),
    TrailingZeros(bool),
    /// Reverses the order of units of so many bits.
    Reverse(u32),
    FunnelLeft,
    FunnelRight,
    Minimum(Sign),
    Maximum(Sign),
    ThreeWay(Sign),
    Saturating(Arithmetic, Sign),
    SaturatingShift(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOperation {
    Arithmetic(FloatOperator),
    FromInteger(Sign),
    /// `llvm.fmuladd`, which may be fused or not.
    MultiplyAdd,
    Negate,
    Absolute,
    CopySign,
    /// The mask of `llvm.is.fpclass`.
    IsOfClass(u32),
    /// What it gives for less, equal, greater and unordered operands.
    Compare([bool; 4]),
    /// `llvm.minnum`, `llvm.maximum` and their kin. Some of them pass over a NaN. What two zeros give is not
    /// modelled, but depends on `orders_zeros`.
    Extreme {
        is_greatest: bool,
        skips_nan: bool,
        orders_zeros: bool,
    },
    /// The operand, with either sign if it is zero.
    Loosen,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    NonNull,
    Aligned(u64),
    /// Each from its first number up to its second, which may wrap around.
    InRanges(Arc<[(i128, i128)]>),
    /// The mask of `llvm.is.fpclass`.
    NotOfClasses(Format, u32),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
        const REASSOC = 1 << 14;
        /// The fast-math flags that allow another result, where `nnan` and `ninf` make it poison.
        const LOOSE = 0b11111 << 10;
        const FAST = 0b1111111 << 8;
    }
}

impl Operation {
    /// Whether the behaviour can be undefined, so that it counts even if its result is not used.
    pub fn can_be_undefined(&self) -> bool {
        matches!(
            self,
            Operation::Divide(..)
                | Operation::Remainder(_)
                | Operation::Defined
                | Operation::NoUndef
                | Operation::Dereferenceable { .. }
                | Operation::Assume
        )
    }

    /// Whether the result is the first operand, unless it is poison or the behaviour is undefined.
    pub fn passes_on(&self) -> bool {
        use Operation::*;
        matches!(self, Copy | Limit(_) | Defined | NoUndef | Dereferenceable { .. })
    }
}
