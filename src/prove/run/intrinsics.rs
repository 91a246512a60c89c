//! The calls whose meaning is known. Each gives `None` for one that is not, which is then a call like any other.

use super::access::Access;
use super::state::Variable;
use super::{Outcome, Run};
use crate::ir::LocalId;
use crate::prove::code::attributes;
use crate::prove::code::lanes;
use crate::prove::meaning::{Scalar, intrinsic, pointer};
use crate::prove::memory::{Content, Location};
use crate::prove::terms::{FALSE, Sign, Term};
use crate::syntax::{Bundle, Call, Instruction, Type, ValueKind, is_fast_math_flag};

/// The name of an intrinsic without the types at its end: `sadd.sat` for `sadd.sat.v4i32`.
fn without_types(name: &str) -> &str {
    let is_type = |part: &str| part.contains(|character: char| character.is_ascii_digit());
    name.match_indices('.')
        .map(|(at, _)| at)
        .find(|&at| name[at + 1..].split('.').next().is_some_and(is_type))
        .map_or(name, |at| &name[..at])
}

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn intrinsic(
        &mut self,
        local: LocalId,
        instruction: &Instruction<'m>,
        call: &Call<'m>,
        arguments: &[Vec<Scalar>],
    ) -> Outcome<Option<Vec<Scalar>>> {
        let Some(name) = call.intrinsic().map(without_types) else { return Ok(None) };
        let layout = self.code.subject.layout;
        if name == "experimental.noalias.scope.decl" {
            return Ok((!self.declares_scope_in_use(call)).then(Vec::new));
        }
        let is_plain = call.arguments.iter().all(|argument| lanes::of(layout, &argument.ty).is_some())
            && (call.bundles.is_empty() || name == "assume")
            && !self.promises_more_than_its_declaration(local, call);
        let scalars: Vec<Scalar> = arguments.concat();
        match (name, &scalars[..]) {
            _ if !is_plain => Ok(None),
            ("donothing", []) => Ok(Some(Vec::new())),
            ("assume", &[condition]) => self.assume(condition, &call.bundles).map(|()| Some(Vec::new())),
            ("lifetime.start" | "lifetime.end", &[pointer]) => {
                Ok(self.mark_lifetime(pointer, name == "lifetime.start"))
            }
            (
                "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline",
                &[to, content, length, is_volatile],
            ) if is_volatile.bits == FALSE
                && call.arguments.iter().all(|argument| !matches!(argument.ty, Type::Pointer(1..))) =>
            {
                self.transfer(local, instruction, name, [to, content, length]).map(|()| Some(Vec::new()))
            }
            _ if !self.claims(local, instruction).others.is_empty() => Ok(None),
            _ => {
                let settled: Vec<Vec<Scalar>> =
                    arguments.iter().map(|value| value.iter().map(|&scalar| self.settled(scalar)).collect()).collect();
                let result = self.on_values(instruction, call, name, &settled);
                Ok(result.map(|result| self.as_the_source_computes(result)))
            }
        }
    }

    /// Whether the attributes at a call promise what the meaning of the intrinsic does not give.
    fn promises_more_than_its_declaration(&self, local: LocalId, call: &Call<'m>) -> bool {
        let known = self.known_attributes(local, call);
        let written = [&call.attributes, &call.result_attributes]
            .into_iter()
            .chain(call.arguments.iter().map(|argument| &argument.attributes));
        written
            .zip(known)
            .any(|(claimed, known)| attributes::first_unfounded(claimed, &known[claimed.len()..]).is_some())
    }

    fn on_values(
        &self,
        instruction: &Instruction,
        call: &Call<'m>,
        name: &str,
        arguments: &[Vec<Scalar>],
    ) -> Option<Vec<Scalar>> {
        let (terms, result) = (self.terms, lanes::of(self.code.subject.layout, call.result_type())?);
        // An argument that is no vector is the same for every lane.
        let lane = |index: usize| {
            arguments.iter().map(|value| value.get(index).or(value.first()).copied()).collect::<Option<Vec<_>>>()
        };
        let all_lanes = (0..arguments.first()?.len()).map(lane).collect::<Option<Vec<_>>>()?;
        if let Some(format) = self.format(&call.arguments[0].ty) {
            let on_lane = |lane: &Vec<Scalar>| {
                let bits = match (name, &lane[..]) {
                    ("fabs", [value]) => format.magnitude(terms, value.bits),
                    ("copysign", [value, signed]) => format.with_sign_of(terms, value.bits, signed.bits),
                    ("is.fpclass", [value, classes]) => {
                        format.is_of_class(terms, value.bits, terms.value(classes.bits)? as u32)
                    }
                    _ => return None,
                };
                Some(Scalar::new(bits, terms.any(lane.iter().map(|each| each.poison))))
            };
            let has_flags = instruction.flags.iter().any(|flag| is_fast_math_flag(flag.name));
            return all_lanes
                .iter()
                .filter(|_| !has_flags)
                .map(on_lane)
                .collect::<Option<Vec<_>>>()
                .filter(|lanes| !lanes.is_empty());
        }
        if name.starts_with("vector.reduce.") {
            return Some(vec![intrinsic::reduce(terms, name, &arguments[0])?]);
        }
        if name.ends_with(".with.overflow") {
            let both =
                all_lanes.iter().map(|lane| intrinsic::with_overflow(terms, name, *lane.first()?, *lane.get(1)?));
            let (values, overflows): (Vec<_>, Vec<_>) = both.collect::<Option<Vec<_>>>()?.into_iter().unzip();
            return Some([values, overflows].concat());
        }
        let on_lane = |lane: &Vec<Scalar>| match (name, &lane[..]) {
            ("ptrmask", &[pointer, mask]) if terms.width(pointer.bits) == terms.width(mask.bits) => {
                Some(Scalar { bits: terms.bit_and(pointer.bits, mask.bits), ..pointer.poison_if(terms, mask.poison) })
            }
            _ if lane.iter().any(|each| each.is_pointer()) => None,
            _ => intrinsic::on_lane(terms, name, lane, result.first()?.width),
        };
        all_lanes.iter().map(on_lane).collect()
    }

    fn assume(&mut self, condition: Scalar, bundles: &[Bundle<'m>]) -> Outcome<()> {
        const CAUSE: &str = "what it assumes may be false";
        let terms = self.terms;
        self.require(terms.and(condition.is_defined(terms), condition.bits), CAUSE)?;
        for bundle in bundles {
            let operands =
                bundle.operands.iter().map(|operand| self.operand(operand)).collect::<Outcome<Vec<_>>>()?.concat();
            let alignment = operands
                .get(1)
                .and_then(|alignment| u64::try_from(terms.value(alignment.bits)?).ok())
                .filter(|alignment| alignment.is_power_of_two());
            let holds = match (bundle.tag, &operands[..], alignment) {
                ("\"ignore\"", ..) => continue,
                ("\"nonnull\"", [pointer], _) => terms.and_not(pointer.is_defined(terms), terms.is_zero(pointer.bits)),
                ("\"align\"", [pointer, _], Some(alignment)) => {
                    terms.and(pointer.is_defined(terms), pointer::is_aligned(terms, pointer.bits, alignment))
                }
                _ => {
                    let parts: Vec<Term> = operands.iter().flat_map(|operand| operand.parts()).collect();
                    terms.unknown("assumed", (bundle.tag, self.world.memories.clock(self.state.memory)), &parts, 1)
                }
            };
            self.require(holds, CAUSE)?;
        }
        Ok(())
    }

    fn declares_scope_in_use(&self, call: &Call<'m>) -> bool {
        let Some(ValueKind::Metadata(list)) = call.arguments.first().map(|argument| &argument.value.kind) else {
            return true;
        };
        self.code
            .classes_in(self.line, list)
            .is_none_or(|scopes| scopes.iter().any(|scope| self.setting.scopes.contains(scope)))
    }

    fn mark_lifetime(&mut self, pointer: Scalar, starts: bool) -> Option<Vec<Scalar>> {
        let slot = *self.slots.get(&pointer.provenance)?;
        let described = Some(self.code.slots[&slot]).filter(|described| described.starts_dead)?;
        self.state.variables.insert(Variable::IsLive(slot), Scalar::defined(self.terms.boolean(starts)));
        if self.private_slot(pointer.provenance).is_some() {
            self.state.empty_slot(slot);
        } else {
            let size = self.terms.constant_like(described.size.into(), pointer.bits);
            self.write(Location::new(pointer, size, None), Content::Lifetime { starts });
        }
        Some(Vec::new())
    }

    /// `memcpy`, `memmove` and `memset`. The content is the pointer that is copied from, or the byte.
    fn transfer(
        &mut self,
        local: LocalId,
        instruction: &Instruction<'m>,
        name: &str,
        [to, content, length]: [Scalar; 3],
    ) -> Outcome<()> {
        let terms = self.terms;
        self.require(length.is_defined(terms), "its length may be poison")?;
        if terms.value(length.bits) == Some(0) {
            return Ok(());
        }
        let claims = self.claims_of_call(local, instruction);
        let access = |pointer: Scalar, is_write| {
            let size = terms.resize(Sign::Unsigned, length.bits, terms.width(pointer.bits));
            Access { pointer, size, alignment: 1, is_write, claims: claims.clone(), loaded: None }
        };
        let to = self.access(access(to, true))?;
        if !content.is_pointer() {
            self.write(to, Content::Repeated(content));
            return Ok(());
        }
        let from = self.access(Access {
            size: terms.resize(Sign::Unsigned, to.size, terms.width(content.bits)),
            ..access(content, false)
        })?;
        if name != "memmove"
            && to.may_alias(terms, &self.world.objects, &from)
            && terms.width(to.address) == terms.width(from.address)
        {
            let is_before = |one: Term, other: Term| terms.at_most(Sign::Unsigned, to.size, terms.subtract(other, one));
            let are_apart = terms.and(is_before(to.address, from.address), is_before(from.address, to.address));
            let do_not_overlap = terms.or(terms.equal(to.address, from.address), are_apart);
            self.require(do_not_overlap, "its two ranges may overlap")?;
        }
        self.write(to, Content::CopyOf(from));
        Ok(())
    }
}
