//! The instructions that compute a value and touch no memory. Each gives `None` for what is not modelled.

use super::{Outcome, Run};
use crate::prove::code::lanes::{self, Lane};
use crate::prove::failure::Problem;
use crate::prove::meaning::pointer::{self, Wrapping};
use crate::prove::meaning::{Scalar, float, integer};
use crate::prove::terms::{Arithmetic, FALSE, Sign, TRUE, Term};
use crate::syntax::{Details, Instruction, Type, is_cast, is_fast_math_flag};

/// The kinds of metadata that do not bear on behaviour.
pub const HINTS: [&str; 7] =
    ["!prof", "!unpredictable", "!nontemporal", "!annotation", "!nosanitize", "!llvm.loop", "!inline_history"];

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn compute(&mut self, instruction: &Instruction<'m>) -> Outcome<Option<Vec<Scalar>>> {
        let (keyword, layout) = (instruction.keyword.text, self.code.subject.layout);
        let is_modelled = instruction.operands.iter().all(|operand| lanes::of(layout, &operand.ty).is_some())
            && instruction.attachments.iter().all(|attachment| HINTS.contains(&attachment.kind.text))
            && !instruction.has_flag("inrange");
        if !is_modelled || !super::calls::is_computation(keyword) {
            return Ok(None);
        }
        let operands: Vec<Vec<Scalar>> =
            instruction.operands.iter().map(|operand| self.operand(operand)).collect::<Outcome<_>>()?;
        let result = match (keyword, &instruction.details, &operands[..]) {
            ("freeze", _, [value]) => return Ok(Some(value.iter().map(|&scalar| self.freeze(scalar)).collect())),
            ("select", _, [condition, then, otherwise]) if then.len() == otherwise.len() => {
                let selected = self.select(condition, then, otherwise);
                Some(self.under_float_flags(instruction, &instruction.operands[1].ty, selected)?)
            }
            ("getelementptr", Details::Type(ty), _) => {
                self.address(instruction, ty, &operands).map(|pointer| vec![pointer])
            }
            (_, Details::Type(to), [value]) if is_cast(keyword) => self.cast(instruction, value, to),
            ("extractvalue" | "insertvalue" | "extractelement" | "insertelement" | "shufflevector", ..) => {
                self.rearrange(instruction, &operands)
            }
            _ if self.format(&instruction.operands[0].ty).is_some() => self.on_floats(instruction, &operands),
            (_, _, [first, second]) if first.len() == second.len() => self.on_integers(instruction, first, second)?,
            _ => None,
        };
        // The other operands of these are only copied.
        let (looked_at, copies) = match keyword {
            "select" => (&operands[..1], true),
            "extractelement" | "insertelement" => (&operands[operands.len() - 1..], true),
            "extractvalue" | "insertvalue" | "shufflevector" => (&[][..], true),
            _ => (&operands[..], false),
        };
        let result = result.map(|lanes| {
            lanes.into_iter().map(|lane| if copies { lane } else { Scalar { undef: FALSE, ..lane } }).collect()
        });
        Ok(result.map(|result| self.tainted(instruction, &operands, looked_at, result)))
    }

    /// A result that may vary from use to use, because an operand that it `looked_at` is `undef`.
    ///
    /// Whether it does is an unknown of this very operation. So the two sides may compute the same from `undef`, and
    /// nothing else that the target computes from it is taken to be defined.
    pub(super) fn tainted(
        &self,
        instruction: &Instruction<'m>,
        operands: &[Vec<Scalar>],
        looked_at: &[Vec<Scalar>],
        result: Vec<Scalar>,
    ) -> Vec<Scalar> {
        let terms = self.terms;
        let takes_undef = terms.any(looked_at.iter().flatten().map(|operand| operand.undef));
        if takes_undef == FALSE {
            return result;
        }
        let flags: Vec<&str> = instruction.flags.iter().map(|flag| flag.name).collect();
        let operation = (
            instruction.keyword.text,
            flags,
            instruction.call().map(|call| call.callee.text),
            self.detail_spelling(instruction),
        );
        let bits: Vec<Term> = operands.iter().flatten().map(|operand| operand.bits).collect();
        let taint = |(index, lane): (usize, Scalar)| {
            let varies = terms.unknown("varies", (&operation, &bits, index), &[], 1);
            Scalar { undef: terms.or(lane.undef, terms.and(takes_undef, varies)), ..lane }
        };
        result.into_iter().enumerate().map(taint).collect()
    }

    /// An instruction's type, predicate or the like, in terms that hold on both sides.
    pub(super) fn detail_spelling(&self, instruction: &Instruction<'m>) -> String {
        match &instruction.details {
            Details::Type(ty) => self.code.type_spelling(ty),
            Details::Predicate(predicate) => predicate.text.to_owned(),
            Details::LandingPad { ty, clauses } => format!("{} {clauses:?}", self.code.type_spelling(ty)),
            Details::Indices(indices) => format!("{indices:?}"),
            Details::UnwindsToCaller(does) => does.to_string(),
            _ => String::new(),
        }
    }

    fn on_integers(
        &mut self,
        instruction: &Instruction,
        first: &[Scalar],
        second: &[Scalar],
    ) -> Outcome<Option<Vec<Scalar>>> {
        let (terms, keyword, has) = (self.terms, instruction.keyword.text, &|flag: &str| instruction.has_flag(flag));
        let mut result = Vec::new();
        for (&first, &second) in first.iter().zip(second) {
            if first.lane(terms) != second.lane(terms) {
                return Err(Problem::Invalid);
            }
            if let Some((sign, "div" | "rem")) = integer::split_sign(keyword) {
                self.require(integer::can_divide(terms, sign, first, second), "it may divide by zero, or overflow")?;
            }
            result.push(match &instruction.details {
                Details::Predicate(predicate) if keyword == "icmp" => {
                    // Under `samesign`, the signed and the unsigned comparison are one.
                    let with_other_sign =
                        integer::split_sign(predicate.text).filter(|_| has("samesign")).and_then(|(sign, relation)| {
                            integer::compare(
                                terms,
                                &format!("{}{relation}", if sign == Sign::Signed { 'u' } else { 's' }),
                                has,
                                first,
                                second,
                            )
                        });
                    integer::compare(terms, predicate.text, has, first, second)
                        .map(|result| self.in_known_spelling(result, with_other_sign))
                }
                _ => integer::binary(terms, keyword, has, first, second),
            });
        }
        Ok(result.into_iter().collect())
    }

    /// Takes the bits of another operation, which gives the same unless the result is poison, if the source has those.
    fn in_known_spelling(&self, result: Scalar, other: Option<Scalar>) -> Scalar {
        let other = other.filter(|other| self.is_spelled_anew(result.bits) && !self.is_spelled_anew(other.bits));
        Scalar { bits: other.unwrap_or(result).bits, ..result }
    }

    fn loose_flags(&self, instruction: &Instruction) -> Vec<&'static str> {
        self.setting.loose_flags.iter().copied().filter(|flag| has_float_flag(instruction, flag)).collect()
    }

    fn on_floats(&mut self, instruction: &Instruction, operands: &[Vec<Scalar>]) -> Option<Vec<Scalar>> {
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

    fn select(&self, condition: &[Scalar], then: &[Scalar], otherwise: &[Scalar]) -> Vec<Scalar> {
        let lanes = condition.iter().cycle().zip(then.iter().zip(otherwise));
        lanes
            .map(|(condition, (&then, &otherwise))| {
                Scalar::choose(self.terms, condition.bits, then, otherwise).poison_if(self.terms, condition.poison)
            })
            .collect()
    }

    /// The target's choice may be any. The source makes the same one at its like `freeze` of the same value.
    fn freeze(&mut self, value: Scalar) -> Scalar {
        let (terms, place) = (self.terms, self.loop_in_the_source());
        let count = self.freezes.entry((value.bits, place)).or_default();
        *count += 1;
        let any = Scalar::unknown(terms, "freeze", (value.bits, place, *count), &[], value.lane(terms));
        let is_defined = terms.given(value.is_defined(terms), self.state.path);
        Scalar::choose(
            terms,
            is_defined,
            Scalar { poison: FALSE, undef: FALSE, ..value },
            Scalar { poison: FALSE, ..any },
        )
    }

    fn cast(&mut self, instruction: &Instruction, value: &[Scalar], to: &Type<'m>) -> Option<Vec<Scalar>> {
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
    fn address(&mut self, instruction: &Instruction<'m>, ty: &Type<'m>, operands: &[Vec<Scalar>]) -> Option<Scalar> {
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

    /// The instructions that only move lanes about.
    fn rearrange(&self, instruction: &Instruction<'m>, operands: &[Vec<Scalar>]) -> Option<Vec<Scalar>> {
        let terms = self.terms;
        let is_lane = |index: Scalar, lane: usize| {
            let fits = (lane as u128).checked_shr(terms.width(index.bits)).is_none_or(|beyond| beyond == 0);
            if fits { terms.equal(index.bits, terms.constant_like(lane as i128, index.bits)) } else { FALSE }
        };
        let element = |vector: &[Scalar], index: Scalar| {
            let outside = Scalar::poison(terms, vector.first()?.lane(terms));
            let chosen = vector
                .iter()
                .enumerate()
                .rev()
                .fold(outside, |rest, (lane, &scalar)| Scalar::choose(terms, is_lane(index, lane), scalar, rest));
            Some(chosen.poison_if(terms, index.poison))
        };
        match (instruction.keyword.text, &instruction.details, operands) {
            (_, Details::Indices(indices), [aggregate, rest @ ..]) => {
                let member = lanes::member(self.code.subject.layout, &instruction.operands[0].ty, indices)?;
                let (before, inside, after) =
                    (aggregate.get(..member.start)?, aggregate.get(member.clone())?, aggregate.get(member.end..)?);
                Some(rest.first().map_or_else(|| inside.to_vec(), |inserted| [before, inserted, after].concat()))
            }
            ("extractelement", _, [vector, index]) => Some(vec![element(vector, *index.first()?)?]),
            ("insertelement", _, [vector, inserted, index]) => {
                let (&inserted, &index) = (inserted.first()?, index.first()?);
                let is_poison =
                    terms.or(index.poison, terms.not(terms.any((0..vector.len()).map(|lane| is_lane(index, lane)))));
                let lane = |(lane, &old)| {
                    Scalar::choose(terms, is_lane(index, lane), inserted, old).poison_if(terms, is_poison)
                };
                Some(vector.iter().enumerate().map(lane).collect())
            }
            ("shufflevector", _, [first, second, mask]) => {
                let both = [&first[..], second].concat();
                mask.iter()
                    .map(|&index| {
                        element(&both, if index.undef == TRUE { index.poison_if(terms, TRUE) } else { index })
                    })
                    .collect()
            }
            _ => None,
        }
    }
}

pub fn has_float_flag(instruction: &Instruction, flag: &str) -> bool {
    instruction.has_flag(flag) || instruction.has_flag("fast")
}
