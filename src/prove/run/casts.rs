//! Casts, and `getelementptr`.

use super::Run;
use super::floats::has_float_flag;
use crate::prove::code::lanes::{self, Lane};
use crate::prove::meaning::pointer::{self, Wrapping};
use crate::prove::meaning::{Scalar, float, integer};
use crate::prove::terms::{Arithmetic, FALSE, Sign, Term};
use crate::syntax::{Instruction, Type};

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn cast(&mut self, instruction: &Instruction, value: &[Scalar], to: &Type<'m>) -> Option<Vec<Scalar>> {
        let (terms, keyword, has) = (self.terms, instruction.keyword.text, &|flag: &str| instruction.has_flag(flag));
        let lanes = lanes::of(self.code.subject.layout, to)?;
        if keyword == "bitcast" {
            return self.bitcast(value, &lanes);
        }
        let formats = [self.format(&instruction.operands[0].ty), self.format(to)];
        let (loose, width) = (self.loose_flags(instruction), lanes.first()?.width);
        let mut cast = |&scalar: &Scalar| match keyword {
            "ptrtoint" | "ptrtoaddr" => {
                self.capture(scalar);
                Some(Scalar::new(terms.resize(Sign::Unsigned, scalar.bits, width), scalar.poison))
            }
            "inttoptr" => {
                let bits = terms.resize(Sign::Unsigned, scalar.bits, width);
                Some(Scalar { bits, provenance: pointer::of_address(terms, bits), ..scalar })
            }
            _ if formats == [None, None] => {
                let as_signed = has("nneg").then(|| integer::cast(terms, "sext", has, scalar, width)).flatten();
                integer::cast(terms, keyword, has, scalar, width)
                    .map(|result| self.in_known_spelling(result, as_signed))
            }
            _ => {
                let is_negative = if has("nneg") { terms.is_negative(scalar.bits) } else { FALSE };
                let result =
                    float::convert(terms, keyword, &loose, formats, scalar.poison_if(terms, is_negative), width)?;
                let floats =
                    formats.into_iter().zip([scalar, result]).filter_map(|(format, value)| Some((format?, value.bits)));
                let breaks_flags = floats
                    .map(|(format, bits)| format.breaks_flags(terms, &|flag| has_float_flag(instruction, flag), bits));
                Some(result.poison_if(terms, terms.any(breaks_flags)))
            }
        };
        value.iter().map(&mut cast).collect()
    }

    /// A lane of the result is poison if any bit of it comes from one that is.
    fn bitcast(&self, value: &[Scalar], lanes: &[Lane]) -> Option<Vec<Scalar>> {
        let (terms, from, to) = (self.terms, value.first()?.lane(self.terms), *lanes.first()?);
        if from == to {
            return Some(value.to_vec());
        }
        if from.is_pointer || to.is_pointer || !from.width.max(to.width).is_multiple_of(from.width.min(to.width)) {
            return None;
        }
        let low_first = |mut parts: Vec<Scalar>| {
            if self.code.subject.layout.is_big_endian {
                parts.reverse();
            }
            parts
        };
        if from.width > to.width {
            let part = |whole: Scalar, index: u32| Scalar {
                bits: terms.slice(whole.bits, index * to.width, to.width),
                ..whole
            };
            return Some(
                value
                    .iter()
                    .flat_map(|&whole| low_first((0..from.width / to.width).map(|index| part(whole, index)).collect()))
                    .collect(),
            );
        }
        let joined = |parts: &[Scalar]| {
            let bits: Vec<Term> = low_first(parts.to_vec()).iter().map(|part| part.bits).collect();
            Scalar::new(terms.join(&bits), terms.any(parts.iter().map(|part| part.poison)))
        };
        Some(value.chunks((to.width / from.width) as usize).map(joined).collect())
    }

    /// `getelementptr`, on scalars.
    pub(super) fn address(
        &mut self,
        instruction: &Instruction<'m>,
        ty: &Type<'m>,
        operands: &[Vec<Scalar>],
    ) -> Option<Scalar> {
        let (terms, layout) = (self.terms, self.code.subject.layout);
        if instruction.operands.iter().any(|operand| matches!(operand.ty, Type::Vector { .. })) {
            return None;
        }
        let scalars: Vec<Scalar> = operands.concat();
        let (&base, indices) = scalars.split_first()?;
        let width = terms.width(base.bits);
        let flags = Wrapping {
            inbounds: instruction.has_flag("inbounds"),
            nusw: instruction.has_flag("nusw"),
            nuw: instruction.has_flag("nuw"),
        };
        let number =
            |value: u64| Some(terms.constant(value.into(), width)).filter(|_| u128::from(value) >> (width - 1) == 0);

        let (mut steps, mut indexed) = (Vec::new(), ty);
        for (position, &index) in indices.iter().enumerate() {
            let is_exact = terms.width(index.bits) <= width || !(flags.inbounds || flags.nusw || flags.nuw);
            let wide =
                Some(Scalar { bits: terms.resize(Sign::Signed, index.bits, width), ..index }).filter(|_| is_exact)?;
            match layout.resolve(indexed) {
                _ if position == 0 => steps.push((wide, number(layout.size(indexed)?)?)),
                Type::Array { element, .. } => {
                    indexed = element;
                    steps.push((wide, number(layout.size(indexed)?)?));
                }
                _ => {
                    let (offset, field) = layout.field(indexed, terms.value(index.bits)?.try_into().ok()?)?;
                    indexed = field;
                    steps.push((Scalar { bits: number(offset)?, ..index }, number(1)?));
                }
            }
        }
        let is_idle = terms.all(indices.iter().map(|index| terms.is_zero(index.bits)));
        let (mut pointer, mut total) = (base, number(0)?);
        for (index, stride) in steps {
            let moved = self.world.objects.advance(pointer, index, stride, flags, is_idle);
            if flags.inbounds && moved.bits != pointer.bits {
                self.note_that_objects_avoid_null(pointer, moved);
            }
            let offset = terms.subtract(moved.bits, pointer.bits);
            let total_wraps = if flags.nusw && !flags.inbounds {
                terms.overflows(Arithmetic::Add, Sign::Signed, total, offset)
            } else {
                FALSE
            };
            (pointer, total) = (moved.poison_if(terms, total_wraps), terms.add(total, offset));
        }
        Some(pointer)
    }
}
