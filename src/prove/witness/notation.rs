//! How a witness writes values. The objects of the input are `A`, `B` and so on, in the order of their mention.

use crate::pair::Side;
use crate::prove::interpreter::{Lane, Object, Pointer, Program, Scalar, Typed, scalars, show_float, signed};
use crate::syntax::Type;

pub struct Notation<'n, 'm> {
    program: &'n Program<'m>,
    /// The given objects that have a name so far.
    pub named: Vec<u32>,
}

impl<'n, 'm> Notation<'n, 'm> {
    pub fn new(program: &'n Program<'m>) -> Self {
        Notation { program, named: Vec::new() }
    }

    pub fn callee(&mut self, callee: Object) -> String {
        self.pointer(Pointer::to(callee, 0))
    }

    pub fn typed(&mut self, side: Side, value: &Typed<'m>) -> String {
        format!("{} {}", value.ty, self.value(side, value))
    }

    pub fn value(&mut self, side: Side, value: &Typed<'m>) -> String {
        let scalars = scalars(self.program.subjects[side].layout, &value.ty).unwrap_or_default();
        let lanes: Vec<String> =
            scalars.iter().zip(&value.lanes).map(|(&scalar, &lane)| self.lane(scalar, lane)).collect();
        match value.ty {
            Type::Vector { .. } => format!("<{}>", lanes.join(", ")),
            Type::Array { .. } => format!("[{}]", lanes.join(", ")),
            Type::Struct { .. } | Type::Named(_) => format!("{{ {} }}", lanes.join(", ")),
            _ => lanes.concat(),
        }
    }

    pub fn typed_lane(&mut self, scalar: Scalar, lane: Lane) -> String {
        format!("{} {}", scalar.ty(), self.lane(scalar, lane))
    }

    pub fn lane(&mut self, scalar: Scalar, lane: Lane) -> String {
        match (lane, scalar) {
            (Lane::Bits(bits), Scalar::Integer(1)) => (bits == 1).to_string(),
            (Lane::Bits(bits), Scalar::Float(format)) => show_float(format, bits),
            (Lane::Bits(bits), _) => signed(bits, scalar.width(self.program.pointer_width)).to_string(),
            (Lane::Pointer(pointer), _) => self.pointer(pointer),
            (Lane::Nan, _) => "NaN".to_owned(),
            (Lane::Poison(_), _) => "poison".to_owned(),
            (Lane::Unknown, _) => "(any value)".to_owned(),
        }
    }

    pub fn pointer(&mut self, pointer: Pointer) -> String {
        let object = match pointer.object {
            None => "null".to_owned(),
            Some(Object::Global(index)) => self.program.symbol(index).name.to_owned(),
            Some(Object::Local(index)) => format!("allocation {}", index + 1),
            Some(Object::Given(index)) => self.name(index),
        };
        match pointer.offset {
            0 => object,
            offset @ 1.. => format!("{object} + {offset}"),
            offset => format!("{object} - {}", offset.unsigned_abs()),
        }
    }

    fn name(&mut self, object: u32) -> String {
        let position = self.named.iter().position(|&named| named == object).unwrap_or_else(|| {
            self.named.push(object);
            self.named.len() - 1
        });
        let letter = char::from(b'A' + (position % 26) as u8);
        if position < 26 { letter.to_string() } else { format!("{letter}{}", position / 26) }
    }
}
