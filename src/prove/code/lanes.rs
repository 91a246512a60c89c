//! A value is a flat list of scalars, one for each element of a vector and each field of an aggregate.

use crate::prove::terms::MOST_BITS;
use crate::syntax::{Layout, Type};

/// A larger type is not modelled.
const MOST_LANES: usize = 256;

/// The type of one scalar. A float is its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub width: u32,
    pub is_pointer: bool,
}

impl Lane {
    /// Stands for a whole value of a type that is not modelled. Nothing can be learnt of it but that it is itself.
    pub const HANDLE: Lane = Lane { width: MOST_BITS - 1, is_pointer: false };

    pub fn size(self) -> u64 {
        self.width.div_ceil(8).into()
    }
}

/// `None` if the type is not modelled.
pub fn of<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Vec<Lane>> {
    Some(placed(layout, ty)?.into_iter().map(|(_, lane)| lane).collect())
}

pub fn or_handle<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Vec<Lane> {
    of(layout, ty).unwrap_or_else(|| vec![Lane::HANDLE])
}

/// The lanes with their offsets in memory. `None` also if they do not each start at a byte.
pub fn in_memory<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Vec<(u64, Lane)>> {
    placed(layout, ty)?.into_iter().map(|(offset, lane)| Some((offset?, lane))).collect()
}

fn placed<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> Option<Vec<(Option<u64>, Lane)>> {
    if *ty == Type::Void {
        return Some(Vec::new());
    }
    // This also refuses a struct that holds itself.
    layout.size(ty)?;
    let shifted = |lanes: &[(Option<u64>, Lane)], by: Option<u64>| {
        lanes.iter().map(|&(offset, lane)| (offset.zip(by).map(|(offset, by)| offset + by), lane)).collect::<Vec<_>>()
    };
    let mut all = Vec::new();
    match layout.resolve(ty) {
        Type::Pointer(space) if !layout.is_integral(*space) => return None,
        scalar @ (Type::Integer(_) | Type::Float(_) | Type::Pointer(_)) => {
            let width = u32::try_from(layout.bits(scalar)?).ok().filter(|&width| width <= MOST_BITS)?;
            all.push((Some(0), Lane { width, is_pointer: matches!(scalar, Type::Pointer(_)) }));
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
pub fn member<'m>(layout: &Layout<'m>, aggregate: &Type<'m>, indices: &[u32]) -> Option<std::ops::Range<usize>> {
    let count = |ty: &Type<'m>| Some(of(layout, ty)?.len());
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

/// A type with its structs written out. A huge one goes by its size and alignment.
pub fn spelling<'m>(layout: &Layout<'m>, ty: &Type<'m>) -> String {
    const MOST_LEVELS: u32 = 6;
    fn spell<'m>(layout: &Layout<'m>, ty: &Type<'m>, level: u32) -> String {
        let listed =
            |types: &[Type<'m>]| types.iter().map(|each| spell(layout, each, level + 1)).collect::<Vec<_>>().join(",");
        match layout.resolve(ty) {
            Type::Struct { .. } if level > MOST_LEVELS => format!("{:?}", (layout.size(ty), layout.alignment(ty))),
            Type::Struct { fields, is_packed } => format!("{is_packed}{{{}}}", listed(fields)),
            Type::Array { length, element } => format!("[{length} x {}]", spell(layout, element, level)),
            Type::Function { result, parameters, is_variadic } => {
                format!("{}({}){is_variadic}", spell(layout, result, level), listed(parameters))
            }
            other => other.to_string(),
        }
    }
    spell(layout, ty, 0)
}
