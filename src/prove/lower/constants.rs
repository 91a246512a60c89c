//! Operands, and the initializers of constants.

use super::builder::{Builder, Lanes};
use super::unit::Unit;
use super::{computations, module};
use crate::ir::{ItemId, Line};
use crate::prove::code::{Image, Operand, Piece, ScalarType};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::subject::Subject;
use crate::syntax::{self, Definition, Details, Type, Value, ValueKind, unescape, unquote};

pub fn operand<'m>(builder: &mut Builder<'_, 'm>, operand: &syntax::Operand<'m>) -> Outcome<Lanes> {
    value(builder, &operand.ty, &operand.value)
}

pub fn operands<'m>(builder: &mut Builder<'_, 'm>, all: &[syntax::Operand<'m>]) -> Outcome<Vec<Lanes>> {
    all.iter().map(|each| operand(builder, each)).collect()
}

pub fn value<'m>(builder: &mut Builder<'_, 'm>, ty: &Type<'m>, value: &Value<'m>) -> Outcome<Lanes> {
    let types = builder.lanes(ty);
    let each = |make: fn(ScalarType) -> Operand| types.iter().copied().map(make).collect();
    let is_handle = types == [ScalarType::Handle];
    let lanes: Lanes = match &value.kind {
        _ if types.is_empty() => Vec::new(),
        ValueKind::Local => builder.values.get(&builder.local(value)?).ok_or(Problem::Invalid)?.clone(),
        ValueKind::Poison => each(Operand::Poison),
        ValueKind::Undef => each(Operand::Undef),
        ValueKind::Null | ValueKind::Zero => each(|ty| Operand::Constant(ty, 0)),
        ValueKind::Expression(expression) => computations::lower(builder, expression, Some(ty))?,
        ValueKind::Aggregate(elements) if !is_handle => operands(builder, elements)?.concat(),
        ValueKind::Splat(element) if !is_handle => vec![operand(builder, element)?; types.len()].concat(),
        ValueKind::Bytes if !is_handle => {
            bytes(value).into_iter().map(|byte| Operand::number(byte.into(), 8)).collect()
        }
        ValueKind::Global if !is_handle => {
            let item = builder.subject.item(builder.line, value.span).ok_or(Problem::Invalid)?;
            vec![Operand::Symbol(builder.unit.symbol(item)?)]
        }
        ValueKind::Integer | ValueKind::Float if !is_handle => {
            vec![Operand::number(number(ty, value).ok_or(Problem::Syntax)?, types[0].width())]
        }
        _ => {
            let key = format!("{} {}", builder.type_spelling(ty)?, builder.spelling(value.span)?);
            builder.opaque(&key, &[], &types, !matches!(value.kind, ValueKind::Aggregate(_) | ValueKind::Splat(_)))
        }
    };
    if lanes.iter().map(|lane| builder.code.type_of(lane)).eq(types) { Ok(lanes) } else { Err(Problem::Invalid) }
}

fn bytes(value: &Value) -> Vec<u8> {
    unescape(unquote(&value.text[1..]))
}

fn number(ty: &Type, value: &Value) -> Option<u128> {
    match ty {
        Type::Float(float) => float.literal(value.text),
        _ => value.integer().map(i128::cast_unsigned),
    }
}

pub fn image(unit: &Unit, subject: &Subject, item: ItemId) -> Option<Image> {
    let Definition::Variable(variable) = subject.module.view_of(item)? else { return None };
    let (line, initializer) = (subject.module.items[item].line, variable.initializer()?);
    let mut painter = Painter { unit, subject, line, pieces: Vec::new() };
    painter.paint(0, &variable.ty, initializer)?;
    // What the rules hide is the same on both sides, whatever it holds.
    (!subject.hides(variable.value.as_ref()?.span)).then_some(())?;
    Some(Image {
        pieces: painter.pieces,
        spelling: module::spelling(subject, line, variable.value?.span).ok()?
            + &super::types::spelling(subject.layout, &variable.ty).ok()?,
    })
}

struct Painter<'a, 'm> {
    unit: &'a Unit<'a>,
    subject: &'a Subject<'m>,
    line: Line,
    pieces: Vec<(u64, Piece)>,
}

impl<'m> Painter<'_, 'm> {
    fn paint(&mut self, offset: u64, ty: &Type<'m>, value: &Value<'m>) -> Option<()> {
        let layout = self.subject.layout;
        let size = layout.store_size(ty)?;
        let piece = match (&value.kind, layout.resolve(ty)) {
            (ValueKind::Aggregate(elements), Type::Array { element, .. }) => {
                let stride = layout.size(element)?;
                return (0..)
                    .zip(elements)
                    .try_for_each(|(index, each)| self.paint(offset + index * stride, element, &each.value));
            }
            (ValueKind::Aggregate(fields), Type::Struct { .. }) => {
                return fields.iter().enumerate().try_for_each(|(index, field)| {
                    self.paint(offset + layout.field(ty, index)?.0, &field.ty, &field.value)
                });
            }
            (ValueKind::Zero, _) | (ValueKind::Null, Type::Pointer(0)) => Piece::Zeros(size),
            (ValueKind::Bytes, _) => Piece::Bytes(bytes(value)),
            (ValueKind::Integer | ValueKind::Float, _) if size <= 16 && layout.bits(ty) == Some(8 * size) => {
                let mut bytes = number(ty, value)?.to_le_bytes()[..size as usize].to_vec();
                if layout.is_big_endian {
                    bytes.reverse();
                }
                Piece::Bytes(bytes)
            }
            (_, Type::Pointer(0)) => self.address(value).unwrap_or(Piece::Unknown),
            _ => Piece::Unknown,
        };
        self.pieces.push((offset, piece));
        Some(())
    }

    fn address(&self, value: &Value<'m>) -> Option<Piece> {
        let (base, offset) = match &value.kind {
            ValueKind::Expression(step) if step.keyword.text == "getelementptr" && step.flags.is_empty() => {
                let ([base, offset], Details::Type(Type::Integer(8))) = (&step.operands[..], &step.details) else {
                    return None;
                };
                (&base.value, offset.value.integer()?.try_into().ok()?)
            }
            _ => (value, 0),
        };
        let item = self.subject.item(self.line, base.span).filter(|_| matches!(base.kind, ValueKind::Global))?;
        Some(Piece::Address(self.unit.symbol(item).ok()?, offset))
    }
}
