//! Values. A vector or an aggregate is the list of its scalars, each in a lane.

use smallvec::SmallVec;

use super::run::CauseId;
use crate::syntax::{Float, Layout, Type};

/// A type with more scalars than this is not modelled.
const MOST_LANES: usize = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    /// With its width, which is at most 128.
    Integer(u32),
    Float(Format),
    /// In address space 0.
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Half,
    Brain,
    Single,
    Double,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    /// An integer or a float.
    Bits(u128),
    Pointer(Pointer),
    /// A NaN that arithmetic made, whose sign and payload are open.
    Nan,
    /// It has no cause if it is a constant or part of the input.
    Poison(Option<CauseId>),
    /// Anything, poison too.
    Unknown,
}

pub type Value = SmallVec<[Lane; 1]>;

#[derive(Clone, Debug)]
pub struct Typed<'m> {
    pub ty: Type<'m>,
    pub lanes: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    /// Its provenance. Null and what was made from an integer have none.
    pub object: Option<Object>,
    /// From the object's anchor, or else from null.
    pub offset: i64,
    /// A bit for each parameter that it is based on, of those that promise something.
    pub based_on: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// One that the input provides.
    Given(u32),
    /// A variable or a function. It has the same number on both sides.
    Global(u32),
    /// One that the run allocated.
    Local(u32),
}

/// What an operation makes of scalars that are not poison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Computed {
    Lane(Lane),
    /// With what the operation did.
    Poison(&'static str),
    Undefined(&'static str),
}

impl Computed {
    pub const UNKNOWN: Computed = Computed::Lane(Lane::Unknown);

    pub fn bits(bits: impl Into<u128>) -> Computed {
        Computed::Lane(Lane::Bits(bits.into()))
    }
}

impl Pointer {
    pub const NULL: Pointer = Pointer { object: None, offset: 0, based_on: 0 };

    pub fn to(object: Object, offset: i64) -> Pointer {
        Pointer { object: Some(object), offset, based_on: 0 }
    }

    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer { offset: self.offset.wrapping_add_unsigned(bytes), ..self }
    }
}

impl Scalar {
    /// That of a scalar type, or of a vector's elements.
    pub fn of(ty: &Type) -> Option<Scalar> {
        Some(match *ty.scalar() {
            Type::Integer(width @ ..=128) => Scalar::Integer(width),
            Type::Float(Float::Half) => Scalar::Float(Format::Half),
            Type::Float(Float::Brain) => Scalar::Float(Format::Brain),
            Type::Float(Float::Single) => Scalar::Float(Format::Single),
            Type::Float(Float::Double) => Scalar::Float(Format::Double),
            Type::Float(Float::Quad) => Scalar::Float(Format::Quad),
            Type::Pointer(0) => Scalar::Pointer,
            _ => return None,
        })
    }

    pub fn ty(self) -> Type<'static> {
        match self {
            Scalar::Integer(width) => Type::Integer(width),
            Scalar::Float(Format::Half) => Type::Float(Float::Half),
            Scalar::Float(Format::Brain) => Type::Float(Float::Brain),
            Scalar::Float(Format::Single) => Type::Float(Float::Single),
            Scalar::Float(Format::Double) => Type::Float(Float::Double),
            Scalar::Float(Format::Quad) => Type::Float(Float::Quad),
            Scalar::Pointer => Type::Pointer(0),
        }
    }

    pub fn width(self, pointer_width: u32) -> u32 {
        match self.ty() {
            Type::Integer(width) => width,
            Type::Float(float) => float.bits(),
            _ => pointer_width,
        }
    }

    pub fn zero(self) -> Lane {
        if self == Scalar::Pointer { Lane::Pointer(Pointer::NULL) } else { Lane::Bits(0) }
    }
}

/// A scalar of a type, and where it lies in memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub scalar: Scalar,
    /// An element of a vector has none if it does not fill whole bytes.
    pub offset: Option<u64>,
}

pub type Parts = SmallVec<[Part; 2]>;

/// One for each lane of a type. `None` if the type is not modelled.
pub fn parts<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Parts> {
    let mut parts = Parts::new();
    add_parts(layout, ty, 0, &mut parts)?;
    Some(parts)
}

pub fn scalars<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<SmallVec<[Scalar; 2]>> {
    Some(parts(layout, ty)?.iter().map(|part| part.scalar).collect())
}

fn add_parts<'m>(layout: &Layout<'m>, ty: &Type<'m>, start: u64, parts: &mut Parts) -> Option<()> {
    match layout.resolve(ty) {
        Type::Void => {}
        Type::Vector { length, is_scalable: false, element } if *length <= MOST_LANES as u64 => {
            let (scalar, bits) = (Scalar::of(element)?, layout.bits(element)?);
            let offset = |index: u64| bits.is_multiple_of(8).then_some(start + index * bits / 8);
            parts.extend((0..*length).map(|index| Part { scalar, offset: offset(index) }));
        }
        Type::Array { length, element } if *length <= MOST_LANES as u64 => {
            let size = layout.size(element)?;
            let count = if size == 0 { 0 } else { *length };
            (0..count).try_for_each(|index| add_parts(layout, element, start + index * size, parts))?;
        }
        Type::Struct { fields, .. } => {
            // A struct that holds itself has no size.
            layout.size(ty)?;
            for index in 0..fields.len() {
                let (offset, field) = layout.field(ty, index)?;
                add_parts(layout, field, start + offset, parts)?;
            }
        }
        Type::Vector { .. } => return None,
        scalar => parts.push(Part { scalar: Scalar::of(scalar)?, offset: Some(start) }),
    }
    (parts.len() <= MOST_LANES).then_some(())
}
