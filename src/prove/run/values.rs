//! The instructions that compute a value and touch no memory. Each gives `None` for what is not modelled.

use super::{Outcome, Run};
use crate::prove::code::lanes;
use crate::prove::failure::Problem;
use crate::prove::meaning::{Scalar, integer};
use crate::prove::terms::{FALSE, Sign, TRUE};
use crate::syntax::{Details, Instruction, Opcode, is_cast};

/// Whether an instruction does nothing but compute a value.
pub fn is_computation(keyword: &str) -> bool {
    matches!(
        Opcode::of(keyword),
        Opcode::Commutative | Opcode::Binary | Opcode::Division | Opcode::Compare | Opcode::Pure
    )
}

/// The kinds of metadata that do not bear on behaviour.
pub const HINTS: [&str; 7] =
    ["!prof", "!unpredictable", "!nontemporal", "!annotation", "!nosanitize", "!llvm.loop", "!inline_history"];

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn compute(&mut self, instruction: &Instruction<'m>) -> Outcome<Option<Vec<Scalar>>> {
        let (keyword, layout) = (instruction.keyword.text, self.code.subject.layout);
        let is_modelled = instruction.operands.iter().all(|operand| lanes::of(layout, &operand.ty).is_some())
            && instruction.attachments.iter().all(|attachment| HINTS.contains(&attachment.kind.text))
            && !instruction.has_flag("inrange");
        if !is_modelled || !is_computation(keyword) {
            return Ok(None);
        }
        let mut operands: Vec<Vec<Scalar>> =
            instruction.operands.iter().map(|operand| self.operand(operand)).collect::<Outcome<_>>()?;
        // An operand that is only copied may stay `undef`.
        let looked_at = match keyword {
            "select" => 0..1,
            "extractelement" | "insertelement" => operands.len() - 1..operands.len(),
            "freeze" | "extractvalue" | "insertvalue" | "shufflevector" => 0..0,
            _ => 0..operands.len(),
        };
        operands[looked_at].iter_mut().flatten().for_each(|scalar| *scalar = self.settled(*scalar));
        Ok(match (keyword, &instruction.details, &operands[..]) {
            ("freeze", _, [value]) => Some(value.iter().map(|&scalar| self.freeze(scalar)).collect()),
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
        })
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
    pub(super) fn in_known_spelling(&self, result: Scalar, other: Option<Scalar>) -> Scalar {
        let other = other.filter(|other| self.is_spelled_anew(result.bits) && !self.is_spelled_anew(other.bits));
        Scalar { bits: other.unwrap_or(result).bits, ..result }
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
