//! Instructions on floats, and what fast-math flags do to any result.

use super::{Outcome, Run};
use crate::prove::code::lanes;
use crate::prove::failure::Problem;
use crate::prove::meaning::Scalar;
use crate::syntax::{Details, Instruction, Type, is_fast_math_flag};

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn loose_flags(&self, instruction: &Instruction) -> Vec<&'static str> {
        self.setting.loose_flags.iter().copied().filter(|flag| has_float_flag(instruction, flag)).collect()
    }

    pub(super) fn on_floats(&mut self, instruction: &Instruction, operands: &[Vec<Scalar>]) -> Option<Vec<Scalar>> {
        let (terms, format, loose) =
            (self.terms, self.format(&instruction.operands[0].ty)?, self.loose_flags(instruction));
        let breaks_flags =
            |value: Scalar| format.breaks_flags(terms, &|flag| has_float_flag(instruction, flag), value.bits);
        let flushes_subnormals =
            self.code.header.attributes.iter().any(|attribute| attribute.name.contains("denormal"));
        let lane = |index: usize| {
            let inputs: Vec<Scalar> =
                operands.iter().map(|lanes| lanes[index].poison_if(terms, breaks_flags(lanes[index]))).collect();
            match (instruction.keyword.text, &instruction.details, &inputs[..]) {
                ("fneg", _, &[value]) if loose.is_empty() => {
                    Some(Scalar { bits: format.negated(terms, value.bits), ..value })
                }
                ("fcmp", Details::Predicate(predicate), &[one, other]) if !flushes_subnormals => Some(Scalar::new(
                    format.compare(terms, predicate.text, one.bits, other.bits)?,
                    terms.or(one.poison, other.poison),
                )),
                (keyword, _, &[one, other]) => format
                    .arithmetic(terms, keyword, &loose, one, other)
                    .map(|result| result.poison_if(terms, breaks_flags(result))),
                _ => None,
            }
        };
        (0..operands[0].len()).map(lane).collect()
    }

    /// The result of a phi, a `select` or a call, given its fast-math flags.
    pub(super) fn under_float_flags(
        &self,
        instruction: &Instruction,
        ty: &Type<'m>,
        value: Vec<Scalar>,
    ) -> Outcome<Vec<Scalar>> {
        if !instruction.flags.iter().any(|flag| is_fast_math_flag(flag.name)) {
            return Ok(value);
        }
        let (terms, has) = (self.terms, &|flag: &str| has_float_flag(instruction, flag));
        let format = self
            .format(ty)
            .filter(|_| lanes::of(self.code.subject.layout, ty).is_some())
            .ok_or(Problem::NotModelled)?;
        let has_loose_zero = self.loose_flags(instruction).contains(&"nsz");
        let under_flags = |scalar: Scalar| {
            let scalar = self.settled(scalar).poison_if(terms, format.breaks_flags(terms, has, scalar.bits));
            let bits = if has_loose_zero {
                terms.unknown("either zero", (), &[scalar.bits], terms.width(scalar.bits))
            } else {
                scalar.bits
            };
            Scalar { bits, ..scalar }
        };
        Ok(value.into_iter().map(under_flags).collect())
    }
}

pub fn has_float_flag(instruction: &Instruction, flag: &str) -> bool {
    instruction.has_flag(flag) || instruction.has_flag("fast")
}
