//! Plain loads and stores, lane by lane.

use super::builder::{Builder, Lanes, only};
use super::computations::bitcast;
use super::metadata::{self, Attached};
use super::{constants, types};
use crate::prove::code::{Access, Action, Claims, Operand, Operation, ScalarType};
use crate::prove::failure::Outcome;
use crate::syntax::{Details, Instruction, Type};

/// Where the lanes of a type are.
enum Shape {
    /// With the bytes that no lane covers.
    Lanes { places: Vec<(u64, ScalarType)>, padding: Vec<u64> },
    /// A vector whose elements are no whole bytes is an integer in memory.
    Packed(ScalarType),
}

impl Shape {
    fn has_bytes(&self) -> bool {
        !matches!(self, Shape::Lanes { places, .. } if places.is_empty())
    }
}

fn shape<'m>(builder: &Builder<'_, 'm>, ty: &Type<'m>) -> Option<Shape> {
    let layout = builder.subject.layout;
    let Some(places) = types::in_memory(layout, ty) else {
        let width = layout.bits(ty).filter(|_| builder.is_modelled(ty))?.try_into().ok()?;
        return types::modelled(layout, &Type::Integer(width)).map(|_| Shape::Packed(ScalarType::Bits(width)));
    };
    const MOST_PADDING: usize = 256;
    let starts = places.iter().map(|&(offset, _)| offset).chain(layout.store_size(ty));
    let ends = std::iter::once(0).chain(places.iter().map(|&(offset, lane)| offset + lane.size()));
    let padding: Vec<u64> = ends.zip(starts).flat_map(|(end, start)| end..start).take(MOST_PADDING).collect();
    (padding.len() < MOST_PADDING && (padding.is_empty() || !places.is_empty()))
        .then_some(Shape::Lanes { places, padding })
}

pub fn alignment(instruction: &Instruction) -> u64 {
    instruction.qualifier("align").and_then(|align| align.argument.parse().ok()).unwrap_or(1)
}

struct Target {
    pointer: Operand,
    alignment: u64,
    claims: Claims,
}

impl Target {
    fn at(&self, builder: &mut Builder, offset: u64) -> Access {
        let alignment = if offset == 0 { self.alignment } else { 1 };
        Access { claims: self.claims.clone(), ..Access::plain(builder.emit().offset(&self.pointer, offset), alignment) }
    }

    fn load(&self, builder: &mut Builder, offset: u64, ty: ScalarType) -> Operand {
        let (from, result) = (self.at(builder, offset), builder.code.variables.push(ty));
        builder.emit().push(Action::Load { result, from });
        Operand::Variable(result)
    }

    fn store(&self, builder: &mut Builder, offset: u64, value: Operand) {
        let to = self.at(builder, offset);
        builder.emit().push(Action::Store { value, to });
    }
}

/// `None` for one that is volatile or atomic, in another address space, or of a type that is not modelled.
pub fn load_or_store<'m>(builder: &mut Builder<'_, 'm>, instruction: &Instruction<'m>) -> Outcome<Option<Lanes>> {
    let (ty, stored, pointer) = match (&instruction.details, &instruction.operands[..]) {
        (Details::Type(ty), [pointer]) => (ty, None, pointer),
        (_, [value, pointer]) => (&value.ty, Some(value), pointer),
        _ => return Ok(None),
    };
    let is_plain = instruction.flags.is_empty() && pointer.ty == Type::Pointer(0);
    let Some(shape) = shape(builder, ty).filter(|shape| is_plain && (shape.has_bytes() || alignment(instruction) == 1))
    else {
        return Ok(None);
    };
    let Attached { result: constraints, claims } = metadata::of(builder, instruction)?;
    let target =
        Target { pointer: only(constants::operand(builder, pointer)?)?, alignment: alignment(instruction), claims };
    let stored = stored.map(|value| constants::operand(builder, value)).transpose()?;
    let byte = ScalarType::Bits(8);
    let loaded = match (shape, stored) {
        (Shape::Packed(whole), None) => {
            let bits = target.load(builder, 0, whole);
            bitcast(builder, &[bits], &builder.lanes(ty)).unwrap_or_default()
        }
        (Shape::Packed(whole), Some(lanes)) => {
            let bits = only(bitcast(builder, &lanes, &[whole]).unwrap_or_default())?;
            target.store(builder, 0, bits);
            Vec::new()
        }
        (shape, _) if !shape.has_bytes() => {
            builder.emit().apply(Operation::Defined, &[target.pointer]);
            Vec::new()
        }
        (Shape::Lanes { places, padding }, None) => {
            padding.into_iter().for_each(|offset| _ = target.load(builder, offset, byte));
            places.into_iter().map(|(offset, ty)| target.load(builder, offset, ty)).collect()
        }
        (Shape::Lanes { places, padding }, Some(lanes)) => {
            places.into_iter().zip(lanes).for_each(|((offset, _), lane)| target.store(builder, offset, lane));
            padding.into_iter().for_each(|offset| target.store(builder, offset, Operand::Undef(byte)));
            Vec::new()
        }
    };
    Ok(Some(loaded.into_iter().map(|lane| builder.emit().constrain(lane, &[&constraints])).collect()))
}
