//! The values of operands: results, arguments and constants.

use super::{Outcome, Run};
use crate::ir::Ref;
use crate::prove::code::lanes::{self, Lane};
use crate::prove::failure::Problem;
use crate::prove::meaning::float::Format;
use crate::prove::meaning::{Scalar, pointer};
use crate::prove::memory::Location;
use crate::prove::terms::FALSE;
use crate::syntax::{Definition, Operand, Type, Value, ValueKind, unescape, unquote};

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn operand(&mut self, operand: &Operand<'m>) -> Outcome<Vec<Scalar>> {
        self.value(&operand.ty, &operand.value)
    }

    /// An operand that is no vector or aggregate.
    pub(super) fn scalar(&mut self, operand: &Operand<'m>) -> Outcome<Scalar> {
        match self.operand(operand)?[..] {
            [scalar] => Ok(scalar),
            _ => Err(Problem::Invalid),
        }
    }

    pub(super) fn value(&mut self, ty: &Type<'m>, value: &Value<'m>) -> Outcome<Vec<Scalar>> {
        let (terms, modelled) = (self.terms, lanes::of(self.code.subject.layout, ty));
        let lanes = modelled.clone().unwrap_or_else(|| vec![Lane::HANDLE]);
        let scalars = match value.kind {
            _ if lanes.is_empty() => Vec::new(),
            ValueKind::Local => self.local(value, &lanes)?,
            ValueKind::Poison => lanes.iter().map(|&lane| Scalar::poison(terms, lane)).collect(),
            ValueKind::Undef => lanes.iter().map(|&lane| Scalar::undef(terms, lane)).collect(),
            _ if modelled.is_none() => self.unknown_constant(ty, value, &lanes),
            _ => self.constant(ty, value, &lanes)?.unwrap_or_else(|| self.unknown_constant(ty, value, &lanes)),
        };
        if scalars.iter().map(|scalar| scalar.lane(terms)).eq(lanes) { Ok(scalars) } else { Err(Problem::Invalid) }
    }

    fn local(&self, value: &Value, lanes: &[Lane]) -> Outcome<Vec<Scalar>> {
        let (terms, path) = (self.terms, self.state.path);
        let local =
            self.code.subject.module.target(self.line, value.span).and_then(Ref::local).ok_or(Problem::Invalid)?;
        let scalars = self.arguments.get(local.index()).cloned().unwrap_or_else(|| self.state.value(local));
        Ok(match scalars[..] {
            // An instruction that is not modelled gives a handle, whatever the type of its result.
            [handle] if handle.lane(terms) == Lane::HANDLE && lanes != [Lane::HANDLE] => {
                let part = |(index, &lane)| {
                    Scalar::unknown(terms, "part", (index, lanes), &[handle.bits, handle.poison], lane)
                };
                lanes.iter().enumerate().map(part).collect()
            }
            _ => {
                let on_path = |each: Scalar| Scalar {
                    bits: terms.chosen(each.bits, path),
                    provenance: terms.chosen(each.provenance, path),
                    ..each
                };
                scalars.into_iter().map(on_path).collect()
            }
        })
    }

    /// A constant that is only known to be equal to those that are spelled the same.
    fn unknown_constant(&self, ty: &Type<'m>, value: &Value<'m>, lanes: &[Lane]) -> Vec<Scalar> {
        let spelling = (self.code.type_spelling(ty), self.code.spelling(self.line, value.span));
        let may_hold_poison =
            matches!(value.kind, ValueKind::Expression(_) | ValueKind::Aggregate(_) | ValueKind::Splat(_));
        let lane = |(index, &lane)| {
            let unknown = Scalar::unknown(self.terms, "constant", (&spelling, index), &[], lane);
            if may_hold_poison { unknown } else { Scalar { poison: FALSE, ..unknown } }
        };
        lanes.iter().enumerate().map(lane).collect()
    }

    fn constant(&mut self, ty: &Type<'m>, value: &Value<'m>, lanes: &[Lane]) -> Outcome<Option<Vec<Scalar>>> {
        let terms = self.terms;
        let number = |bits: u128| vec![Scalar::defined(terms.constant(bits, lanes[0].width))];
        Ok(match (&value.kind, ty) {
            (ValueKind::Integer, _) => value.integer().map(|integer| number(integer.cast_unsigned())),
            (ValueKind::Float, &Type::Float(float)) => Format::constant(float, value.text).map(number),
            (ValueKind::Null | ValueKind::Zero, _) => Some(lanes.iter().map(|&lane| self.zero(lane)).collect()),
            (ValueKind::Bytes, _) => {
                Some(unescape(unquote(&value.text[1..])).into_iter().flat_map(|byte| number(byte.into())).collect())
            }
            (ValueKind::Splat(element), _) => Some(self.operand(element)?.repeat(lanes.len())),
            (ValueKind::Aggregate(elements), _) => {
                Some(elements.iter().map(|element| self.operand(element)).collect::<Outcome<Vec<_>>>()?.concat())
            }
            (ValueKind::Global, _) => {
                let global = self.code.subject.item(self.line, value.span).ok_or(Problem::Invalid)?;
                Some(vec![self.address_of(global, lanes[0])?])
            }
            (ValueKind::Expression(expression), _) => self.compute(expression)?,
            _ => None,
        })
    }

    fn zero(&self, lane: Lane) -> Scalar {
        let zero = Scalar::zero(self.terms, lane);
        if lane.is_pointer && !self.null_is_invalid() {
            Scalar { provenance: pointer::of_address(self.terms, zero.bits), ..zero }
        } else {
            zero
        }
    }

    /// What a load from a constant global gives, if its initializer tells. `unknown` is what memory says.
    pub(super) fn initial_value(&mut self, location: &Location, unknown: Scalar) -> Option<Scalar> {
        /// A longer table is not written out for an index that is not known.
        const MOST_ENTRIES: usize = 32;
        let (terms, subject) = (self.terms, self.code.subject);
        let global = *self.constants.get(&location.provenance)?;
        let Definition::Variable(variable) = subject.module.view_of(global)? else { return None };
        let places = lanes::in_memory(subject.layout, &variable.ty)?;
        let offset = self.world.objects.offset(location.pointer());
        if terms.value(offset).is_none() && places.len() > MOST_ENTRIES {
            return None;
        }
        let line = std::mem::replace(&mut self.line, subject.module.items[global].line);
        let values = variable.value.as_ref().and_then(|initializer| self.operand(initializer).ok());
        self.line = line;
        let entries = places.into_iter().zip(values?).filter(|((_, lane), _)| *lane == unknown.lane(terms));
        let is_at = |place: u64| terms.equal(offset, terms.constant_like(place.into(), offset));
        Some(entries.rev().fold(unknown, |rest, ((place, _), value)| Scalar::choose(terms, is_at(place), value, rest)))
    }
}
