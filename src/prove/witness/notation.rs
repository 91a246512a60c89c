//! How a witness writes values. The objects of the input are `A`, `B` and so on, in the order of their mention.

use crate::prove::interpreter::float::{self, NAN};
use crate::prove::interpreter::{Lane, Object, Open, Pointer, Program, Scalar, Typed, ones, signed, wide};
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

    pub fn object(&mut self, object: Object) -> String {
        self.pointer(Pointer::to(object, 0))
    }

    pub fn typed(&mut self, value: &Typed<'m>) -> String {
        format!("{} {}", value.shape.ty, self.value(value))
    }

    pub fn value(&mut self, value: &Typed<'m>) -> String {
        let lanes: Vec<String> =
            value.shape.scalars().zip(&value.lanes).map(|(it, &lane)| self.lane(it, lane)).collect();
        let pieces = || value.lanes.iter().map(|&lane| if let Lane::Bits(bits) = lane { Some(bits) } else { None });
        match (&value.shape.ty, pieces().collect::<Option<Vec<_>>>()) {
            (Type::Vector { .. }, _) => format!("<{}>", lanes.join(", ")),
            (Type::Array { .. }, _) => format!("[{}]", lanes.join(", ")),
            (Type::Struct { .. } | Type::Named(_), _) => format!("{{ {} }}", lanes.join(", ")),
            (&Type::Integer(width @ 129..), Some(pieces)) => wide::show(pieces, width),
            _ if value.lanes.iter().all(|lane| lane.is_poison()) => "poison".to_owned(),
            _ => lanes.join(", then "),
        }
    }

    pub fn typed_lane(&mut self, scalar: Scalar, lane: Lane) -> String {
        format!("{} {}", scalar.ty(), self.lane(scalar, lane))
    }

    pub fn lane(&mut self, scalar: Scalar, lane: Lane) -> String {
        match (lane, scalar) {
            (Lane::Bits(bits), Scalar::Integer(1)) => (bits == 1).to_string(),
            (Lane::Bits(bits), Scalar::Float(format)) => float::show(format, bits),
            (Lane::NULL, Scalar::Pointer { .. }) => "null".to_owned(),
            (Lane::Bits(bits), Scalar::Pointer { .. }) => format!("null + {bits}"),
            (Lane::Bits(bits), Scalar::Integer(width)) => signed(bits, width).to_string(),
            (Lane::Address(pointer), _) => self.pointer(pointer),
            (Lane::Open(open), Scalar::Float(format)) if float::classes(format, open) & !NAN == 0 => {
                let sign = float::sign_bit(format);
                let prefix = if open.mask & sign != 0 {
                    ""
                } else if open.bits & sign != 0 {
                    "-"
                } else {
                    "+"
                };
                format!("{prefix}NaN")
            }
            (Lane::Open(Open { bits, mask, is_undef, .. }), _) => {
                let open = if is_undef { "undef" } else { "(any value)" };
                match (mask == ones(scalar.width()), bits) {
                    (true, _) => open.to_owned(),
                    (false, 0) => format!("({open} & {mask:#x})"),
                    (false, _) => format!("({open} & {mask:#x} | {bits:#x})"),
                }
            }
            (Lane::Poison(_), _) => "poison".to_owned(),
            (Lane::Unknown(_), _) => "(any value)".to_owned(),
        }
    }

    pub fn pointer(&mut self, pointer: Pointer) -> String {
        let object = match pointer.object {
            Object::Global(index) => self.program.tables.symbols.get(index).name.to_owned(),
            Object::Local(index) => format!("allocation {}", index + 1),
            Object::Stream(descriptor) => if descriptor == 1 { "stdout" } else { "stderr" }.to_owned(),
            Object::Given(index) => self.name(index),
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

/// Each text from a little before where it parts from the other, in quotes.
pub fn excerpts(texts: [&[u8]; 2]) -> [String; 2] {
    const BEFORE: usize = 24;
    const LONGEST: usize = 72;
    let start = texts[0].iter().zip(texts[1]).take_while(|(a, b)| a == b).count().saturating_sub(BEFORE);
    texts.map(|text| {
        let end = text.len().min(start + LONGEST);
        let dots = |is_cut| if is_cut { "..." } else { "" };
        format!("{}\"{}\"{}", dots(start > 0), text[start..end].escape_ascii(), dots(end < text.len()))
    })
}
