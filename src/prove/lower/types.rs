//! A value is a flat list of *lanes*: one scalar for each element of a vector and each field of an aggregate.

use std::fmt::Write;
use std::ops::Range;

use crate::prove::code::ScalarType;
use crate::prove::failure::{Outcome, Problem};
use crate::prove::terms::{Format, MOST_BITS};
use crate::syntax::{Float, Layout, Type};

/// A larger type is not modelled.
const MOST_LANES: usize = 256;

/// `None` if the type is not modelled.
pub fn modelled<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Vec<ScalarType>> {
    Some(placed(layout, ty)?.into_iter().map(|(_, lane)| lane).collect())
}

pub fn lanes<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Vec<ScalarType> {
    modelled(layout, ty).unwrap_or_else(|| vec![ScalarType::Handle])
}

/// The lanes with their offsets in memory. `None` also if they do not each start at a byte.
pub fn in_memory<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Vec<(u64, ScalarType)>> {
    placed(layout, ty)?.into_iter().map(|(offset, lane)| Some((offset?, lane))).collect()
}

fn placed<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Vec<(Option<u64>, ScalarType)>> {
    if matches!(ty, Type::Void | Type::Metadata) {
        return Some(Vec::new());
    }
    // This also refuses a struct that holds itself.
    layout.size(ty)?;
    let shifted = |lanes: &[(Option<u64>, ScalarType)], by: Option<u64>| {
        lanes.iter().map(|&(offset, lane)| (offset.zip(by).map(|(offset, by)| offset + by), lane)).collect::<Vec<_>>()
    };
    let mut all = Vec::new();
    match layout.resolve(ty) {
        Type::Pointer(0) => all.push((Some(0), ScalarType::Pointer(layout.pointer_bits(0)))),
        scalar @ (Type::Integer(_) | Type::Float(_)) => {
            let width = u32::try_from(layout.bits(scalar)?).ok().filter(|&width| width <= MOST_BITS)?;
            all.push((Some(0), ScalarType::Bits(width)));
        }
        sequence @ (Type::Vector { length, element, .. } | Type::Array { length, element }) => {
            let lanes = placed(layout, element).filter(|_| *length <= MOST_LANES as u64)?;
            let stride = match sequence {
                Type::Vector { .. } => layout.bits(element).filter(|bits| bits % 8 == 0).map(|bits| bits / 8),
                _ => layout.size(element),
            };
            (0..*length).for_each(|index| all.extend(shifted(&lanes, stride.map(|stride| stride * index))));
        }
        Type::Struct { fields, .. } if fields.len() <= MOST_LANES => {
            for index in 0..fields.len() {
                let (offset, field) = layout.field(ty, index)?;
                all.extend(shifted(&placed(layout, field)?, Some(offset)));
            }
        }
        _ => return None,
    }
    (all.len() <= MOST_LANES).then_some(all)
}

/// The lanes of an aggregate that `extractvalue` takes with these indices.
pub fn member<'m>(layout: &Layout<'m>, aggregate: &Type<'m>, indices: &[u32]) -> Option<Range<usize>> {
    let count = |ty: &Type<'m>| Some(modelled(layout, ty)?.len());
    let (mut first, mut ty) = (0, aggregate);
    for &index in indices {
        let index = index as usize;
        (first, ty) = match layout.resolve(ty) {
            Type::Array { element, .. } => (first + index * count(element)?, &**element),
            Type::Struct { fields, .. } => {
                (first + fields.get(..index)?.iter().map(count).sum::<Option<usize>>()?, fields.get(index)?)
            }
            _ => return None,
        };
    }
    Some(first..first + count(ty)?)
}

/// The format of a float, or of the floats in a vector. LLVM's two that are not IEEE 754's have none.
pub fn format(ty: &Type) -> Option<Format> {
    let &Type::Float(float) = ty.scalar() else { return None };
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

/// A type with its structs written out, since two structs that are paired may still differ.
pub fn spelling<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Outcome<String> {
    let mut text = String::new();
    spell(layout, ty, &mut text).ok_or_else(|| Problem::refused("a type of this size"))?;
    Ok(text)
}

fn spell<'m>(layout: &Layout<'m>, ty: &Type<'m>, text: &mut String) -> Option<()> {
    const LONGEST: usize = 1 << 14;
    let (open, parts, close): (String, Vec<&Type>, &str) = match layout.resolve(ty) {
        _ if text.len() > LONGEST => return None,
        Type::Struct { fields, is_packed: false } => ("{".into(), fields.iter().collect(), "}"),
        Type::Struct { fields, is_packed: true } => ("<{".into(), fields.iter().collect(), "}>"),
        Type::Array { length, element } => (format!("[{length} x "), vec![element], "]"),
        Type::Function { result, parameters, is_variadic } => {
            ("(".into(), [&**result].into_iter().chain(parameters).collect(), if *is_variadic { "...)" } else { ")" })
        }
        other => return write!(text, "{other}").ok(),
    };
    *text += &open;
    for part in parts {
        spell(layout, part, text)?;
        text.push(',');
    }
    *text += close;
    Some(())
}
