//! The rule `addresses`: a `getelementptr` is written as its steps in bytes, whatever its types.

use super::writer::Writer;
use crate::syntax::{Details, Instruction, Layout, Operand, Span, Type, Value, ValueKind};

pub fn may_occur_in(line: &str) -> bool {
    line.contains("getelementptr")
}

/// Respells an instruction, if it is a `getelementptr`, and the constant ones among its operands.
pub fn respell_instruction<'m>(writer: &mut Writer<'_, 'm>, layout: &Layout<'m>, view: &Instruction<'m>) {
    if view.keyword.text == "getelementptr" {
        respell(writer, layout, view);
    }
    for operand in view.all_operands() {
        respell_value(writer, layout, &operand.value);
    }
}

pub fn respell_value<'m>(writer: &mut Writer<'_, 'm>, layout: &Layout<'m>, value: &Value<'m>) {
    match &value.kind {
        ValueKind::Expression(expression) => respell_instruction(writer, layout, expression),
        ValueKind::Aggregate(elements) => {
            elements.iter().for_each(|element| respell_value(writer, layout, &element.value));
        }
        _ => {}
    }
}

/// What one index adds to the address.
#[derive(Clone, Copy)]
enum Offset {
    Bytes(i128),
    /// A variable index, times this size.
    Scaled(u64),
}

/// Writes the steps in place of the type, and leaves out the constant indices.
fn respell<'m>(writer: &mut Writer<'_, 'm>, layout: &Layout<'m>, gep: &Instruction<'m>) {
    let (Details::Type(source), [base, indices @ ..]) = (&gep.details, &gep.operands[..]) else { return };
    let Type::Pointer(space) = base.ty else { return };
    let flags: Vec<&str> =
        gep.flags.iter().filter(|flag| !writer.sifted.is_noise(flag.span)).map(|it| it.name).collect();
    let bits = layout.index_bits(space);
    let Some(steps) = steps(layout, source, indices).filter(|_| (1..=64).contains(&bits)) else { return };
    let merged = if flags.iter().any(|&flag| flag != "inrange") {
        merge_keeping_promises(&steps, bits, flags.contains(&"nuw"))
    } else {
        Some(merge_freely(&steps, bits))
    };
    let Some(merged) = merged else { return };

    let spelled = |step: &Offset| match step {
        Offset::Bytes(bytes) => format!(" + {bytes}"),
        Offset::Scaled(size) => format!(" + {size} each"),
    };
    let text = format!("bytes{}", merged.iter().map(spelled).collect::<String>());
    let type_end = base.span.start - ", ".len() as u32;
    let before_type = gep.flags.last().map_or(gep.keyword.span, |flag| flag.span).end;
    let lead = writer.module.str(Span { start: before_type, end: type_end });
    // A constant expression has a parenthesis before its type.
    let type_start = type_end - lead.trim_start_matches([' ', '(']).len() as u32;
    writer.replace(Span { start: type_start, end: type_end }, text);
    for index in indices.iter().filter(|index| index.value.integer().is_some()) {
        writer.skip(Span { start: index.span.start - ", ".len() as u32, end: index.span.end });
    }
}

/// A step for each index that is not zero. `None` for vectors of indices, and for types with no fixed size.
fn steps<'m>(layout: &Layout<'m>, source: &Type<'m>, indices: &[Operand<'m>]) -> Option<Vec<Offset>> {
    let (mut steps, mut outer) = (Vec::new(), None);
    for index in indices {
        let Type::Integer(2..=64) = index.ty else { return None };
        let constant = index.value.integer();
        let stride = |element: &Type| {
            let size = layout.size(element)?;
            Some(constant.map_or(Offset::Scaled(size), |index| Offset::Bytes(index * i128::from(size))))
        };
        let (step, inner) = match outer.map(|outer| layout.resolve(outer)) {
            None => (stride(source)?, source),
            Some(Type::Array { element, .. }) => (stride(element)?, &**element),
            Some(fields) => {
                let (offset, field) = layout.field(fields, usize::try_from(constant?).ok()?)?;
                (Offset::Bytes(offset.into()), field)
            }
        };
        if constant != Some(0) {
            steps.push(step);
        }
        outer = Some(inner);
    }
    Some(steps)
}

/// Without flags only the sum counts, and it wraps.
fn merge_freely(steps: &[Offset], bits: u32) -> Vec<Offset> {
    let (mut merged, mut sum) = (Vec::new(), 0i128);
    for &step in steps {
        match step {
            Offset::Bytes(bytes) => sum = sum.wrapping_add(bytes).rem_euclid(1 << bits),
            Offset::Scaled(_) => merged.push(step),
        }
    }
    merged.push(Offset::Bytes(sum));
    merged
}

/// Flags speak of the address after each step. Two steps in one direction that do not wrap promise no more than
/// their sum does, so only those are merged.
fn merge_keeping_promises(steps: &[Offset], bits: u32, is_unsigned: bool) -> Option<Vec<Offset>> {
    let limit = 1i128 << (bits - 1);
    let allowed = if is_unsigned { 0..limit } else { -limit..limit };
    let mut merged: Vec<Offset> = Vec::new();
    for &step in steps {
        match (merged.last_mut(), step) {
            (_, Offset::Bytes(bytes)) if !allowed.contains(&bytes) => return None,
            (Some(Offset::Bytes(sum)), Offset::Bytes(bytes)) if sum.signum() * bytes.signum() >= 0 => {
                *sum += bytes;
                if !allowed.contains(sum) {
                    return None;
                }
            }
            _ => merged.push(step),
        }
    }
    Some(merged)
}
