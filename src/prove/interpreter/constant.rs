//! Constants, and the initializers of variables.

use std::rc::Rc;

use smallvec::smallvec;

use super::bytes::Byte;
use super::float::float_literal;
use super::integer::truncate;
use super::machine::Machine;
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Lane, Pointer, Scalar, Value, parts};
use crate::ir::Line;
use crate::pair::Side;
use crate::syntax::{self, Type, ValueKind, unescape};

/// The line in which a constant or an attachment is written.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub side: Side,
    pub line: Line,
}

impl<'m> Machine<'_, '_, 'm> {
    /// Unless `picks_undef`, an `undef` is unknown to a target too.
    pub fn constant(
        &mut self,
        place: Place,
        ty: &Type<'m>,
        value: &syntax::Value<'m>,
        picks_undef: bool,
    ) -> Flow<Value> {
        let subject = self.world.program.subjects[place.side];
        let parts = || parts(subject.layout, ty).ok_or(Inconclusive);
        let lane = match (&value.kind, Scalar::of(ty)) {
            (ValueKind::Integer, Some(Scalar::Integer(width))) => {
                Lane::Bits(truncate(value.integer().ok_or(Inconclusive)? as u128, width))
            }
            (ValueKind::Float, Some(Scalar::Float(format))) => {
                Lane::Bits(float_literal(format, value.text).ok_or(Inconclusive)?)
            }
            (ValueKind::Global, Some(Scalar::Pointer)) => {
                let item = subject.item(place.line, value.span);
                let object = item.and_then(|item| self.world.program.global(place.side, item));
                object.map_or(Lane::Unknown, |object| Lane::Pointer(Pointer::to(object, 0)))
            }
            (ValueKind::SpecialAddress, Some(Scalar::Pointer)) => Lane::Unknown,
            (ValueKind::Null | ValueKind::Zero, _) => {
                return Ok(parts()?.iter().map(|part| part.scalar.zero()).collect());
            }
            (ValueKind::Poison, _) => return Ok(smallvec![Lane::Poison(None); parts()?.len()]),
            (ValueKind::Undef, _) if picks_undef => {
                return Ok(parts()?.iter().map(|part| self.pick(part.scalar)).collect());
            }
            (ValueKind::Undef, _) => return Ok(smallvec![Lane::Unknown; parts()?.len()]),
            (ValueKind::Bytes, _) => {
                let bytes = unescape(&value.text[2..value.text.len() - 1]);
                return Ok(bytes.into_iter().map(|byte| Lane::Bits(byte.into())).collect());
            }
            (ValueKind::Splat(element), _) => {
                let element = self.constant(place, &element.ty, &element.value, picks_undef)?;
                return Ok(element.repeat(parts()?.len()).into());
            }
            (ValueKind::Aggregate(elements), _) => {
                let mut lanes = Value::new();
                for element in elements {
                    lanes.extend(self.constant(place, &element.ty, &element.value, picks_undef)?);
                }
                return Ok(lanes);
            }
            (ValueKind::Expression(expression), _) => {
                let operands = expression.operands.iter();
                let operands = operands.map(|operand| self.constant(place, &operand.ty, &operand.value, picks_undef));
                let operands = operands.collect::<Flow<Vec<_>>>()?;
                return self.compute(subject.layout, expression, &operands);
            }
            _ => return Err(Inconclusive),
        };
        Ok(smallvec![lane])
    }

    /// The bytes of a constant variable. `None` if it is only declared.
    pub fn initializer(&mut self, index: u32) -> Flow<Option<Rc<[Byte]>>> {
        let symbol = self.world.program.symbol(index).clone();
        let has_initializer = |side: &Side| symbol.variables[*side].as_ref().is_some_and(|it| it.value.is_some());
        let Some(side) = [self.mode.definitions, self.mode.definitions.other()].into_iter().find(has_initializer)
        else {
            return Ok(None);
        };
        if let Some(bytes) = self.world.program.initializers.get(&(side, index)) {
            return Ok(Some(bytes.clone()));
        }
        let (variable, item) = symbol.variables[side].as_ref().zip(symbol.items[side]).ok_or(Inconclusive)?;
        let subject = self.world.program.subjects[side];
        let place = Place { side, line: subject.module.items[item].line };
        // Its size is checked first, since a huge one takes long to read.
        parts(subject.layout, &variable.ty).ok_or(Inconclusive)?;
        let value = self.constant(place, &variable.ty, variable.initializer().ok_or(Inconclusive)?, false)?;
        let bytes: Rc<[Byte]> = self.bytes_of(subject.layout, &variable.ty, &value)?.into_vec().into();
        self.world.program.initializers.insert((side, index), bytes.clone());
        Ok(Some(bytes))
    }
}
