//! Constants, and the initializers of variables.

use num_bigint::BigInt;
use smallvec::smallvec;

use super::reader::Reader;
use super::step::{Index, Operand};
use crate::ir::{ItemId, ItemKind};
use crate::prove::interpreter::arithmetic::wide;
use crate::prove::interpreter::memory::{Block, Byte, Bytes, encode};
use crate::prove::interpreter::value::{Influence, Lane, Object, Pointer, Scalar, Value, signed, truncate};
use crate::syntax::{self, Definition, Details, Instruction, Layout, Type, ValueKind, unescape};

/// LLVM's verifier refuses a circle of aliases, but not all that is read has been verified.
const LONGEST_ALIAS: usize = 8;

/// What is left open in an initializer takes room, as zeros do not.
const LARGEST_OPEN_PART: u64 = 1 << 16;

pub fn operand<'m>(reader: &mut Reader<'_, 'm>, ty: &Type<'m>, value: &syntax::Value<'m>) -> Option<Operand> {
    match value.kind {
        ValueKind::Local => reader.local(value).map(Operand::Register),
        _ => constant(reader, ty, value).map(Operand::Constant),
    }
}

pub fn operands<'m>(reader: &mut Reader<'_, 'm>, all: &[syntax::Operand<'m>]) -> Option<Vec<Operand>> {
    all.iter().map(|it| operand(reader, &it.ty, &it.value)).collect()
}

pub fn constant<'m>(reader: &mut Reader<'_, 'm>, ty: &Type<'m>, value: &syntax::Value<'m>) -> Option<Value> {
    let shape = reader.shape(ty)?;
    let each = |lane: fn(u32) -> Lane| Some(shape.scalars().map(|scalar| lane(scalar.width())).collect());
    let lanes: Value = match (&value.kind, ty) {
        _ if is_hidden(reader, value) => return each(Lane::any),
        (ValueKind::Null | ValueKind::Zero, _) => return each(|_| Lane::Bits(0)),
        (ValueKind::Poison, _) => return each(|_| Lane::Poison(None)),
        (ValueKind::Undef, _) => return each(Lane::undef),
        (ValueKind::SpecialAddress, _) => match reader.item(value.span) {
            Some(item) if value.text.starts_with("blockaddress") => smallvec![address_of(reader, item)?],
            _ => return each(Lane::any),
        },
        (ValueKind::Integer, &Type::Integer(width @ ..=128)) => {
            smallvec![Lane::Bits(truncate(value.integer()? as u128, width))]
        }
        (ValueKind::Integer, &Type::Integer(width)) => {
            wide::split(&value.text.parse::<BigInt>().ok()?, width).map(Lane::Bits).collect()
        }
        (ValueKind::Float, Type::Float(format)) => smallvec![Lane::Bits(format.literal(value.text)?)],
        (ValueKind::Global, _) => {
            let item = reader.item(value.span)?;
            smallvec![address_of(reader, item).unwrap_or(Lane::Unknown(None))]
        }
        (ValueKind::Bytes, _) => string(value).into_iter().map(|byte| Lane::Bits(byte.into())).collect(),
        (ValueKind::Splat(element), _) => {
            constant(reader, &element.ty, &element.value)?.repeat(shape.parts.len()).into()
        }
        (ValueKind::Aggregate(elements), _) => {
            let mut lanes = Value::new();
            for element in elements {
                lanes.extend(constant(reader, &element.ty, &element.value)?);
            }
            lanes
        }
        (ValueKind::Expression(expression), _) => match (shape.scalar(), shape.parts.len()) {
            (Some(scalar), 1) => smallvec![fold(reader, expression, scalar).unwrap_or(Lane::Unknown(None))],
            _ => return None,
        },
        _ => return None,
    };
    (lanes.len() == shape.parts.len()).then_some(lanes)
}

/// No witness may rest on a source location that the rules hide, so that is left open.
fn is_hidden(reader: &Reader, value: &syntax::Value) -> bool {
    !matches!(value.kind, ValueKind::Aggregate(_)) && reader.subject.hides(value.span)
}

fn string(value: &syntax::Value) -> Vec<u8> {
    unescape(&value.text[2..value.text.len() - 1])
}

fn address_of(reader: &mut Reader, mut item: ItemId) -> Option<Lane> {
    let module = reader.subject.module;
    for _ in 0..LONGEST_ALIAS {
        if module.items[item].kind != ItemKind::Alias {
            let is_absolute = module.attachments(module.items[item].line).any(|(kind, _)| kind == "!absolute_symbol");
            let index =
                reader.tables.symbols.intern(&reader.tables.units, reader.unit, item).filter(|_| !is_absolute)?;
            return Some(Lane::Address(Pointer::to(Object::Global(index), 0)));
        }
        let Definition::Variable(alias) = module.view_of(item)? else { return None };
        let aliasee =
            alias.value.filter(|it| alias.keyword == "alias" && matches!(it.value.kind, ValueKind::Global))?;
        item = reader.at(item).item(aliasee.value.span)?;
    }
    None
}

/// The constant expressions that compilers write: an address plus an offset, perhaps as an integer.
fn fold<'m>(reader: &mut Reader<'_, 'm>, expression: &Instruction<'m>, to: Scalar) -> Option<Lane> {
    let first = expression.operands.first()?;
    let from = reader.scalar(&first.ty)?;
    let [lane] = constant(reader, &first.ty, &first.value)?[..] else { return None };
    let is_flagged = expression.flags.iter().any(|flag| flag.name != "inrange");
    let bytes = match (expression.keyword.text, &expression.details, lane) {
        ("inttoptr" | "ptrtoint", _, Lane::Bits(bits)) => return Some(Lane::Bits(truncate(bits, to.width()))),
        ("inttoptr" | "ptrtoint", ..) => return (from.width() == to.width()).then_some(lane),
        ("add", _, _) if !is_flagged => expression.operands.get(1)?.value.integer()?,
        ("getelementptr", Details::Type(element), _) => {
            let mut total: i128 = 0;
            for (index, count) in
                indices(reader.subject.layout, element, expression)?.iter().zip(&expression.operands[1..])
            {
                total = total.checked_add(match *index {
                    Index::Field(offset) => offset.into(),
                    Index::Elements { size, .. } => count.value.integer()?.checked_mul(size.into())?,
                })?;
            }
            total
        }
        _ => return None,
    };
    match lane {
        Lane::Bits(bits) if !is_flagged => Some(Lane::Bits(truncate(bits.wrapping_add_signed(bytes), to.width()))),
        Lane::Address(base) => {
            let offset = signed((i128::from(base.offset).wrapping_add(bytes)) as u128, to.width()) as i64;
            let size = reader.tables.symbols.of(base.object)?.size;
            let is_within = bytes >= 0 && u64::try_from(offset).is_ok_and(|offset| offset <= size);
            (is_within || !is_flagged).then_some(Lane::Address(Pointer { offset, ..base }))
        }
        _ => None,
    }
}

/// What each index of a `getelementptr` counts.
pub fn indices<'m>(layout: &Layout<'m>, element: &Type<'m>, instruction: &Instruction<'m>) -> Option<Vec<Index>> {
    let (mut indices, mut outer) = (Vec::new(), None::<&Type>);
    for operand in instruction.operands.get(1..)? {
        let Scalar::Integer(width) = Scalar::of(layout, &operand.ty)? else { return None };
        let inner = match outer.map(|outer| layout.resolve(outer)) {
            None => element,
            Some(Type::Array { element, .. }) => element,
            Some(Type::Vector { element, .. }) if layout.bits(element)? == 8 * layout.size(element)? => element,
            Some(fields) => {
                let (offset, field) = layout.field(fields, operand.value.splat_integer()?.try_into().ok()?)?;
                indices.push(Index::Field(offset));
                outer = Some(field);
                continue;
            }
        };
        indices.push(Index::Elements { size: layout.size(inner)?, width });
        outer = Some(inner);
    }
    Some(indices)
}

/// Writes a constant into a block of zeros.
pub fn image<'m>(
    reader: &mut Reader<'_, 'm>,
    ty: &Type<'m>,
    value: &syntax::Value<'m>,
    start: u64,
    block: &mut Block,
) -> Option<()> {
    let layout = reader.subject.layout;
    let mut fill = |byte: Byte| {
        let size = layout.store_size(ty).filter(|&size| size <= LARGEST_OPEN_PART)?;
        block.put(start as i64, &vec![byte; size as usize], Influence::NONE);
        Some(())
    };
    match (&value.kind, layout.resolve(ty)) {
        _ if is_hidden(reader, value) => fill(Byte::ANY)?,
        (ValueKind::Zero | ValueKind::Null, _) => {}
        (ValueKind::Undef, _) => fill(Byte::UNDEF)?,
        (ValueKind::Poison, _) => fill(Byte::Poison(None))?,
        (ValueKind::Bytes, _) => {
            block.put(start as i64, &string(value).into_iter().map(Byte::Bits).collect::<Bytes>(), Influence::NONE)
        }
        (ValueKind::Aggregate(members), whole @ (Type::Array { .. } | Type::Struct { .. })) => {
            for (index, member) in members.iter().enumerate() {
                let offset = match whole {
                    Type::Array { element, .. } => layout.size(element)? * index as u64,
                    _ => layout.field(whole, index)?.0,
                };
                image(reader, &member.ty, &member.value, start + offset, block)?;
            }
        }
        _ => {
            for (lane, part) in constant(reader, ty, value)?.into_iter().zip(&reader.shape(ty)?.parts) {
                let mut bytes: Bytes = smallvec![Byte::UNDEF; part.scalar.size()];
                encode(lane, part.scalar, layout.is_big_endian, &mut bytes);
                block.put((start + part.offset?) as i64, &bytes, Influence::NONE);
            }
        }
    }
    Some(())
}
