//! A type as the lanes of its values, and where each lies in memory.

use std::ops::Range;

use smallvec::SmallVec;

use super::value::Scalar;
use crate::syntax::{Layout, Type};

/// A type with more lanes than this is not modelled.
const MOST_LANES: usize = 1 << 12;

#[derive(Debug)]
pub struct Shape<'m> {
    pub ty: Type<'m>,
    pub parts: SmallVec<[Part; 1]>,
    /// How many bytes a store writes.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub scalar: Scalar,
    /// An element of a vector has none if it does not fill whole bytes.
    pub offset: Option<u64>,
}

impl<'m> Shape<'m> {
    /// `None` if the type is not modelled.
    pub fn of(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Shape<'m>> {
        let size = if *ty == Type::Void { 0 } else { layout.store_size(ty)? };
        let mut shape = Shape { ty: ty.clone(), parts: SmallVec::new(), size };
        match *ty {
            Type::Integer(width @ 129..) => shape.add_wide(width, layout.is_big_endian)?,
            _ => shape.add(layout, ty, 0)?,
        }
        Some(shape)
    }

    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> {
        self.parts.iter().map(|part| part.scalar)
    }

    pub fn has_lanes_of(&self, other: &Shape) -> bool {
        self.scalars().eq(other.scalars())
    }

    /// Whether its lanes are the pieces of one integer.
    pub fn is_wide(&self) -> bool {
        matches!(self.ty, Type::Integer(129..))
    }

    /// The type of its only lane, or of all the lanes of a vector.
    pub fn scalar(&self) -> Option<Scalar> {
        let is_uniform = matches!(self.ty.scalar(), Type::Integer(..=128) | Type::Float(_) | Type::Pointer(_));
        self.parts.first().map(|part| part.scalar).filter(|_| is_uniform)
    }

    fn add_wide(&mut self, width: u32, is_big_endian: bool) -> Option<()> {
        (width as usize / 128 < MOST_LANES).then_some(())?;
        for low in (0..width).step_by(128) {
            let high = width.min(low + 128);
            let first_bit = if is_big_endian { width - high } else { low };
            let offset = width.is_multiple_of(8).then_some(u64::from(first_bit / 8));
            self.parts.push(Part { scalar: Scalar::Integer(high - low), offset });
        }
        Some(())
    }

    fn add(&mut self, layout: &Layout<'m>, ty: &Type<'m>, start: u64) -> Option<()> {
        match layout.resolve(ty) {
            Type::Void => {}
            Type::Vector { length, is_scalable: false, element } if *length <= MOST_LANES as u64 => {
                let (scalar, bits) = (Scalar::of(layout, element)?, layout.bits(element)?);
                let offset = |index: u64| bits.is_multiple_of(8).then_some(start + index * bits / 8);
                self.parts.extend((0..*length).map(|index| Part { scalar, offset: offset(index) }));
            }
            Type::Array { length, element } => {
                let size = layout.size(element)?;
                let count = if size == 0 { 0 } else { *length };
                (0..count).try_for_each(|index| self.add(layout, element, start + index * size))?;
            }
            Type::Struct { fields, .. } => {
                for index in 0..fields.len() {
                    let (offset, field) = layout.field(ty, index)?;
                    self.add(layout, field, start + offset)?;
                }
            }
            Type::Vector { .. } => return None,
            scalar => self.parts.push(Part { scalar: Scalar::of(layout, scalar)?, offset: Some(start) }),
        }
        (self.parts.len() <= MOST_LANES).then_some(())
    }
}

/// The lanes of an aggregate that hold one of its members.
pub fn member<'m>(layout: &Layout<'m>, ty: &Type<'m>, indices: &[u32]) -> Option<Range<usize>> {
    let count = |ty| Some(Shape::of(layout, ty)?.parts.len());
    let Some((&index, rest)) = indices.split_first() else { return Some(0..count(ty)?) };
    let (start, inner) = match layout.resolve(ty) {
        Type::Array { element, .. } => (count(element)? * index as usize, &**element),
        Type::Struct { fields, .. } => {
            (fields.iter().take(index as usize).map(count).sum::<Option<usize>>()?, fields.get(index as usize)?)
        }
        _ => return None,
    };
    let within = member(layout, inner, rest)?;
    Some(start + within.start..start + within.end)
}

/// Whether a variable of this type keeps it in C and C++. Arrays of bytes and unions serve as room for anything.
pub fn is_typed<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> bool {
    match layout.resolve(ty) {
        _ if matches!(ty, Type::Named(name) if name.contains("union")) || layout.size(ty).is_none() => false,
        Type::Array { element, .. } => **element != Type::Integer(8) && is_typed(layout, element),
        Type::Struct { fields, .. } => fields.iter().all(|field| is_typed(layout, field)),
        _ => true,
    }
}
