//! The instructions that compute a value from their operands alone.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::float::{self, INFINITE, NAN, ZERO};
use super::integer::{self, signed, truncate};
use super::machine::Machine;
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Computed, Format, Lane, Scalar, Value, parts};
use crate::syntax::{Details, Instruction, Layout, Opcode, Type, ValueKind};

impl<'m> Machine<'_, '_, 'm> {
    pub fn compute(&mut self, layout: &Layout<'m>, instruction: &Instruction<'m>, operands: &[Value]) -> Flow<Value> {
        if matches!(Opcode::of(instruction.keyword.text), Opcode::Other | Opcode::Pad | Opcode::Call) {
            return Err(Inconclusive);
        }
        let ty = &instruction.operands.first().ok_or(Inconclusive)?.ty;
        let parts = |ty| parts(layout, ty).ok_or(Inconclusive);
        match (instruction.keyword.text, &instruction.details, operands) {
            ("getelementptr", Details::Type(element), _) => {
                self.element_pointers(layout, instruction, element, operands)
            }
            ("bitcast", Details::Type(to), [value]) => self.bitcast(ty, to, parts(to)?.len(), value),
            ("select", _, [condition, yes, no]) => {
                let chosen = (0..yes.len()).map(|lane| match at_lane(condition, lane) {
                    Lane::Bits(1) => yes[lane],
                    Lane::Bits(_) => no[lane],
                    open => open,
                });
                Ok(self.under_fast_math(instruction, &instruction.operands[1].ty, chosen.collect()))
            }
            ("freeze", _, [value]) => {
                let lanes = value.iter().zip(parts(ty)?);
                Ok(lanes
                    .map(|(&lane, part)| if let Lane::Poison(_) = lane { self.pick(part.scalar) } else { lane })
                    .collect())
            }
            ("extractvalue", Details::Indices(indices), [whole]) => {
                Ok(whole[member(layout, ty, indices).ok_or(Inconclusive)?].into())
            }
            ("insertvalue", Details::Indices(indices), [whole, part]) => {
                let mut whole = whole.clone();
                whole[member(layout, ty, indices).ok_or(Inconclusive)?].copy_from_slice(part);
                Ok(whole)
            }
            ("extractelement", _, [vector, index]) => match self.position(index[0], vector.len()) {
                Ok(position) => Ok(smallvec![vector[position]]),
                Err(open) => Ok(smallvec![open]),
            },
            ("insertelement", _, [vector, element, index]) => match self.position(index[0], vector.len()) {
                Ok(position) => Ok([&vector[..position], element, &vector[position + 1..]].concat().into()),
                Err(open) => Ok(smallvec![open; vector.len()]),
            },
            ("shufflevector", _, [first, second, mask]) => {
                // In a mask, LLVM reads `undef` as poison.
                if matches!(instruction.operands[2].value.kind, ValueKind::Undef) {
                    return Err(Inconclusive);
                }
                let both = [&first[..], second].concat();
                Ok(mask
                    .iter()
                    .map(|&index| self.position(index, both.len()).map_or_else(|it| it, |at| both[at]))
                    .collect())
            }
            _ => {
                let scalar = Scalar::of(ty).ok_or(Inconclusive)?;
                if matches!(instruction.keyword.text, "udiv" | "urem" | "sdiv" | "srem") {
                    self.check_division(instruction, scalar, operands)?;
                }
                self.lanewise(operands, |machine, lanes| machine.scalar_operation(instruction, scalar, lanes))
            }
        }
    }

    /// Applies an operation that is poison if an operand is. A scalar operand stands for itself in every lane.
    pub fn lanewise(
        &mut self,
        operands: &[Value],
        mut operation: impl FnMut(&mut Self, &[Lane]) -> Option<Computed>,
    ) -> Flow<Value> {
        let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
        self.spend(count as u32 / 2)?;
        let mut result = Value::new();
        for lane in 0..count {
            let lanes: SmallVec<[Lane; 4]> = operands.iter().map(|operand| at_lane(operand, lane)).collect();
            result.push(match lanes.iter().find(|lane| matches!(lane, Lane::Poison(_))) {
                Some(Lane::Poison(None)) => self.poison("has an operand that is poison"),
                Some(&poison) => poison,
                None if lanes.contains(&Lane::Unknown) => Lane::Unknown,
                None => {
                    let computed = operation(self, &lanes).ok_or(Inconclusive)?;
                    self.lane_of(computed)?
                }
            });
        }
        Ok(result)
    }

    /// A division can be undefined although an operand is poison or unknown.
    fn check_division(&mut self, instruction: &Instruction, scalar: Scalar, operands: &[Value]) -> Flow<()> {
        let ([dividends, divisors], Scalar::Integer(width)) = (operands, scalar) else { return Err(Inconclusive) };
        for (dividend, &divisor) in dividends.iter().zip(divisors) {
            let divisor = self.number(&[divisor], "divides by poison")?;
            if divisor == 0 {
                return Err(self.undefined("divides by zero"));
            }
            let may_overflow = instruction.keyword.text.starts_with('s') && signed(divisor, width) == -1;
            self.doubt_if(may_overflow && !matches!(dividend, Lane::Bits(_)))?;
        }
        Ok(())
    }

    fn scalar_operation(&mut self, instruction: &Instruction, scalar: Scalar, lanes: &[Lane]) -> Option<Computed> {
        match (scalar, &instruction.details, lanes) {
            (_, Details::Type(to), &[lane]) => self.cast(instruction, scalar, Scalar::of(to)?, lane),
            (Scalar::Integer(width), Details::Predicate(predicate), &[Lane::Bits(a), Lane::Bits(b)]) => {
                self.trail.compared.push(signed(b, width));
                integer::compare(instruction, predicate.text, width, a, b)
            }
            (Scalar::Integer(width), _, &[Lane::Bits(a), Lane::Bits(b)]) => integer::binary(instruction, width, a, b),
            (Scalar::Pointer, Details::Predicate(predicate), &[Lane::Pointer(a), Lane::Pointer(b)]) => {
                self.compare_pointers(instruction, predicate.text, a, b)
            }
            (Scalar::Float(format), Details::Predicate(predicate), &[a, b]) => {
                let holds = float::compare(predicate.text, format, a, b)?;
                Some(self.fast_math(instruction, format, lanes).unwrap_or(Computed::bits(holds)))
            }
            (Scalar::Float(format), _, _) => {
                self.float_arithmetic(instruction, instruction.keyword.text, format, lanes)
            }
            _ => None,
        }
    }

    pub fn float_arithmetic(&self, at: &Instruction, name: &str, format: Format, lanes: &[Lane]) -> Option<Computed> {
        let result = float::arithmetic(name, format, lanes)?;
        let by_flags = self.fast_math(at, format, lanes).or_else(|| self.fast_math(at, format, &[result]));
        Some(by_flags.unwrap_or(Computed::Lane(result)))
    }

    fn cast(&mut self, instruction: &Instruction, from: Scalar, to: Scalar, lane: Lane) -> Option<Computed> {
        let keyword = instruction.keyword.text;
        Some(match (from, to, lane) {
            (Scalar::Integer(from), Scalar::Integer(to), Lane::Bits(bits)) => {
                integer::resize(instruction, from, to, bits)
            }
            (Scalar::Integer(width), Scalar::Float(format), Lane::Bits(bits)) => {
                if instruction.has_flag("nneg") && signed(bits, width) < 0 {
                    return Some(Computed::Poison("breaks its `nneg`"));
                }
                let result = float::from_integer(format, bits, width, keyword == "sitofp");
                self.fast_math(instruction, format, &[result]).unwrap_or(Computed::Lane(result))
            }
            (Scalar::Float(format), Scalar::Integer(width), _) => {
                float::to_integer(format, lane, width, keyword == "fptosi", false)
            }
            (Scalar::Float(from), Scalar::Float(to), _) => {
                let result = float::convert(from, to, lane);
                self.fast_math(instruction, to, &[result]).unwrap_or(Computed::Lane(result))
            }
            (Scalar::Pointer, _, Lane::Pointer(pointer)) if self.is_source() && self.is_uncaptured(pointer) => {
                return None;
            }
            (Scalar::Pointer, Scalar::Integer(width), Lane::Pointer(pointer)) => {
                self.address(pointer).map_or(Computed::UNKNOWN, |address| Computed::bits(truncate(address, width)))
            }
            (Scalar::Integer(_), Scalar::Pointer, Lane::Bits(bits)) => {
                Computed::Lane(Lane::Pointer(self.world.program.pointer_at(bits)))
            }
            _ => return None,
        })
    }

    fn bitcast(&self, from: &Type, to: &Type, count: usize, value: &[Lane]) -> Flow<Value> {
        let (from, to) = Scalar::of(from).zip(Scalar::of(to)).ok_or(Inconclusive)?;
        if from == to {
            return Ok(value.into());
        }
        let program = &self.world.program;
        let (from, to) = (from.width(program.pointer_width) as usize, to.width(program.pointer_width) as usize);
        // Lanes are counted from the least significant one.
        let by_significance = |lane: usize, count: usize| if program.is_big_endian { count - 1 - lane } else { lane };
        let lane = |index: usize| {
            let mut result = Lane::Bits(0);
            for bit in 0..to {
                let position = by_significance(index, count) * to + bit;
                result = match (value[by_significance(position / from, value.len())], result) {
                    (poison @ Lane::Poison(_), _) => return poison,
                    (Lane::Bits(bits), Lane::Bits(so_far)) => {
                        Lane::Bits(so_far | (bits >> (position % from) & 1) << bit)
                    }
                    _ => Lane::Unknown,
                };
            }
            result
        };
        Ok((0..count).map(lane).collect())
    }

    /// An index into a vector, or else what the result is.
    fn position(&mut self, index: Lane, length: usize) -> Result<usize, Lane> {
        match index {
            Lane::Bits(index) if index < length as u128 => Ok(index as usize),
            Lane::Bits(_) => Err(self.poison("has an index beyond its vector")),
            open => Err(open),
        }
    }

    /// What the fast-math flags make of a result, if these operands or results let them change it.
    pub fn fast_math(&self, instruction: &Instruction, format: Format, lanes: &[Lane]) -> Option<Computed> {
        if instruction.flags.is_empty() {
            return None;
        }
        let has = |flag| instruction.has_flag(flag) || instruction.has_flag("fast");
        let known = lanes.iter().filter(|lane| matches!(lane, Lane::Bits(_) | Lane::Nan));
        let classes = known.fold(0, |classes, &lane| classes | float::class(format, lane));
        let is_inexact = ["reassoc", "arcp", "contract", "afn"].into_iter().any(has);
        if has("nnan") && classes & NAN != 0 {
            Some(Computed::Poison("breaks its `nnan`"))
        } else if has("ninf") && classes & INFINITE != 0 {
            Some(Computed::Poison("breaks its `ninf`"))
        } else if self.is_source() && (is_inexact || (has("nsz") && classes & ZERO != 0)) {
            Some(Computed::UNKNOWN)
        } else {
            None
        }
    }

    /// The result of a `select`, a phi or a call.
    pub fn under_fast_math(&mut self, instruction: &Instruction, ty: &Type, mut value: Value) -> Value {
        if !instruction.flags.iter().any(|flag| crate::syntax::is_fast_math_flag(flag.name)) {
            return value;
        }
        let Some(Scalar::Float(format)) = Scalar::of(ty) else { return smallvec![Lane::Unknown; value.len()] };
        for lane in &mut value {
            if let Some(computed) = self.fast_math(instruction, format, &[*lane]) {
                *lane = self.lane_of(computed).unwrap_or(Lane::Unknown);
            }
        }
        value
    }
}

fn at_lane(value: &[Lane], lane: usize) -> Lane {
    if value.len() == 1 { value[0] } else { value[lane] }
}

/// The lanes of an aggregate that hold one of its members.
fn member<'m>(layout: &Layout<'m>, ty: &Type<'m>, indices: &[u32]) -> Option<Range<usize>> {
    let count = |ty| Some(parts(layout, ty)?.len());
    let Some((&index, rest)) = indices.split_first() else { return Some(0..count(ty)?) };
    let (start, inner) = match layout.resolve(ty) {
        Type::Array { element, .. } => (count(element)? * index as usize, &**element),
        Type::Struct { fields, .. } => {
            (fields.iter().take(index as usize).map(count).sum::<Option<usize>>()?, fields.get(index as usize)?)
        }
        _ => return None,
    };
    let within = member(layout, inner, rest)?;
    Some(start + within.start..start + within.end)
}
