//! Values. A vector or an aggregate is the list of its scalars, each in a lane.

use smallvec::SmallVec;

use crate::syntax::{Float, Layout, Type};

index_vec::define_index_type! {
    /// An instruction or a parameter.
    pub struct SiteId = u32;
}

/// The type of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// With its width, which is at most 128. A wider integer takes a lane for each 128 bits, from the lowest up.
    Integer(u32),
    Float(Float),
    Pointer {
        space: u32,
        width: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    /// An integer, a float, or a pointer without provenance, such as null. It has zeros above its width.
    Bits(u128),
    /// A pointer into an object, or an integer that holds one.
    Address(Pointer),
    Open(Open),
    /// It has no cause if it is a constant or part of the input.
    Poison(Option<Cause>),
    /// Anything, poison too. With the load that read it, if it stems from memory that was never initialized.
    Unknown(Option<SiteId>),
}

pub type Value = SmallVec<[Lane; 1]>;

/// A scalar that is not poison, and of which the language leaves some bits open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Open {
    /// Zero where it is open.
    pub bits: u128,
    pub mask: u128,
    /// Whether each use may see other bits. Otherwise it is one value, as the payload of a NaN is.
    pub is_undef: bool,
    /// The load that read it from memory that was never initialized.
    pub read: Option<SiteId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    pub object: Object,
    /// From the object's anchor.
    pub offset: i64,
    pub loan: Loan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// One that the input provides.
    Given(u32),
    /// A variable or a function. It has the same number in every module.
    Global(u32),
    /// One that the run allocated.
    Local(u32),
    /// The `FILE` of `stdout` or `stderr`, by its descriptor.
    Stream(u32),
}

/// Which parameter a pointer was last passed as, of those that promise something. They are numbered as they are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loan(pub u32);

/// What a value stems from, from the least up: nothing, the branch that chose it among constants, an answer, or a
/// derivation. Where it has passed through an operation that is not recorded, it is the greatest of the influences on the
/// operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Influence(pub u32);

pub type Influenced = (Lane, Influence);

/// What made poison or undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cause {
    pub site: SiteId,
    /// What it did, as in "divides by zero".
    pub deed: &'static str,
}

pub fn truncate(bits: u128, width: u32) -> u128 {
    bits & ones(width)
}

pub fn ones(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

impl Scalar {
    /// That of a scalar type, or of a vector's elements.
    pub fn of(layout: &Layout, ty: &Type) -> Option<Scalar> {
        Some(match *ty.scalar() {
            Type::Integer(width @ ..=128) => Scalar::Integer(width),
            Type::Float(format) if format != Float::DoubleDouble => Scalar::Float(format),
            Type::Pointer(space) if layout.is_integral(space) && (8..=64).contains(&layout.pointer_bits(space)) => {
                Scalar::Pointer { space, width: layout.pointer_bits(space) }
            }
            _ => return None,
        })
    }

    pub fn ty(self) -> Type<'static> {
        match self {
            Scalar::Integer(width) => Type::Integer(width),
            Scalar::Float(format) => Type::Float(format),
            Scalar::Pointer { space, .. } => Type::Pointer(space),
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Scalar::Integer(width) | Scalar::Pointer { width, .. } => width,
            Scalar::Float(format) => format.bits(),
        }
    }

    /// In bytes.
    pub fn size(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Scalar::Pointer { .. })
    }
}

impl Lane {
    pub const NULL: Lane = Lane::Bits(0);

    /// Some one value.
    pub fn any(width: u32) -> Lane {
        Open::FIXED.with(0, ones(width))
    }

    pub fn undef(width: u32) -> Lane {
        Open { is_undef: true, ..Open::FIXED }.with(0, ones(width))
    }

    pub fn is_undef(self) -> bool {
        matches!(self, Lane::Open(Open { is_undef: true, .. }))
    }

    pub fn is_poison(self) -> bool {
        matches!(self, Lane::Poison(_))
    }

    /// The load that read it, or something that it was computed from, from memory that was never initialized.
    pub fn uninitialized_read(self) -> Option<SiteId> {
        match self {
            Lane::Open(Open { read, .. }) | Lane::Unknown(read) => read,
            _ => None,
        }
    }

    /// Its known and its open bits, if it is a number.
    pub fn as_open(self) -> Option<Open> {
        match self {
            Lane::Bits(bits) => Some(Open { bits, ..Open::FIXED }),
            Lane::Open(open) => Some(open),
            _ => None,
        }
    }
}

impl Open {
    /// Zero, with nothing open.
    pub const FIXED: Open = Open { bits: 0, mask: 0, is_undef: false, read: None };

    /// A lane that is open for the same reason.
    pub fn with(self, bits: u128, mask: u128) -> Lane {
        if mask == 0 { Lane::Bits(bits) } else { Lane::Open(Open { bits: bits & !mask, mask, ..self }) }
    }

    /// The reason for which what is computed from both is open.
    pub fn and(self, other: Open) -> Open {
        Open { is_undef: self.is_undef || other.is_undef, read: self.read.or(other.read), ..self }
    }

    /// The greatest value that it may have.
    pub fn most(self) -> u128 {
        self.bits | self.mask
    }
}

impl Pointer {
    pub fn to(object: Object, offset: i64) -> Pointer {
        Pointer { object, offset, loan: Loan::NONE }
    }

    /// An address at which it is far from every other object, for where the input decides none.
    pub fn far_address(self) -> u128 {
        let (region, index) = match self.object {
            Object::Global(index) => (1, index),
            Object::Local(index) | Object::Stream(index) => (2, index),
            Object::Given(index) => (3, index),
        };
        ((region << 61) + (u64::from(index) << 30)).wrapping_add_signed(self.offset).into()
    }

    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer { offset: self.offset.wrapping_add_unsigned(bytes), ..self }
    }
}

impl Influence {
    pub const NONE: Influence = Influence(0);

    const BRANCHES: u32 = 1 << 24;

    /// By its index among the decisions of the run.
    pub fn of_branch(index: usize) -> Influence {
        if index < Influence::BRANCHES as usize { Influence(index as u32 + 1) } else { Influence::NONE }
    }

    pub fn of_answer(number: u32) -> Influence {
        Influence(Influence::BRANCHES + number)
    }

    pub fn branch(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1).filter(|_| !self.is_some())
    }

    /// Of one that is no derivation. Zero if it is no answer either.
    pub fn answer(self) -> u32 {
        self.0.saturating_sub(Influence::BRANCHES)
    }

    /// Whether the value is computed from the input.
    pub fn is_some(self) -> bool {
        self.0 > Influence::BRANCHES
    }
}

impl Loan {
    pub const NONE: Loan = Loan(0);
    /// Of a pointer that was made from a bare address, and so may be based on any other.
    pub const ANY: Loan = Loan(u32::MAX);
}
