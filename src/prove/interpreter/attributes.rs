//! What attributes and metadata promise about one value.

use super::float::{class, class_mask};
use super::integer::truncate;
use super::machine::{Frame, Machine};
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Lane, Scalar, Value};
use super::words::Words;
use crate::syntax::{Attribute, Instruction, Metadata, Type};

/// A promise, from an attribute or from its twin among the kinds of metadata.
enum Claim {
    NotNull,
    Aligned(u64),
    /// Half-open ranges, which may wrap.
    Within(Vec<(i128, i128)>),
    NotOfClass(u32),
    Defined,
    Dereferenceable {
        size: u64,
        may_be_null: bool,
    },
}

/// Metadata that says nothing of a value. Some of it is about aliasing, and the rest only guides the optimizer.
static OTHER_METADATA: Words = Words::new(
    "!tbaa !tbaa.struct !alias.scope !noalias !invariant.load !invariant.group !prof \
    !nontemporal !unpredictable !annotation !nosanitize !srcloc !heapallocsite !memprof !callsite !pcsections",
);

impl<'m> Machine<'_, '_, 'm> {
    /// A parameter, an argument or a result under its attributes.
    pub fn under_attributes(&mut self, attributes: &[Attribute], ty: &Type, value: Value) -> Flow<Value> {
        let mut claims = Vec::new();
        for &Attribute { name, argument, .. } in attributes {
            let numbers = || match name {
                "range" => argument.split([' ', ',']).skip(1).filter_map(|word| word.parse().ok()).collect(),
                _ => Vec::from_iter(argument.parse().ok()),
            };
            claims.push(match name {
                "nofpclass" => Claim::NotOfClass(class_mask(argument).ok_or(Inconclusive)?),
                "nonnull" | "align" | "range" | "noundef" | "dereferenceable" | "dereferenceable_or_null" => {
                    Claim::new(name, &numbers()).ok_or(Inconclusive)?
                }
                _ => continue,
            });
        }
        self.under_claims(&claims, ty, value)
    }

    /// The result of a load or a call under its metadata.
    pub fn under_attachments(
        &mut self,
        frame: &Frame<'_, 'm>,
        instruction: &Instruction<'m>,
        ty: &Type,
        value: Value,
    ) -> Flow<Value> {
        let mut claims = Vec::new();
        for attachment in &instruction.attachments {
            let kind = attachment.kind.text;
            if OTHER_METADATA.contains(kind) {
                continue;
            }
            let (node, _) = frame.code.subject.node(frame.place().line, &attachment.node).ok_or(Inconclusive)?;
            let numbers: Vec<i128> = node.elements().iter().filter_map(Metadata::integer).collect();
            claims.push(Claim::new(&kind[1..], &numbers).ok_or(Inconclusive)?);
        }
        self.under_claims(&claims, ty, value)
    }

    fn under_claims(&mut self, claims: &[Claim], ty: &Type, mut value: Value) -> Flow<Value> {
        for lane in &mut value {
            for claim in claims {
                *lane = self.poison_if_broken(claim, Scalar::of(ty), *lane);
            }
            for claim in claims {
                self.check_defined(claim, *lane)?;
            }
        }
        Ok(value)
    }

    fn poison_if_broken(&mut self, claim: &Claim, scalar: Option<Scalar>, lane: Lane) -> Lane {
        let (holds, deed) = match (claim, lane, scalar) {
            (_, Lane::Poison(_) | Lane::Unknown, _) | (Claim::Defined | Claim::Dereferenceable { .. }, ..) => {
                return lane;
            }
            (Claim::NotNull, Lane::Pointer(pointer), _) => {
                (self.is_null(pointer).map(|is_null| !is_null), "breaks its `nonnull`")
            }
            (&Claim::Aligned(alignment), Lane::Pointer(pointer), _) => {
                (self.is_aligned(pointer, alignment), "breaks its `align`")
            }
            (Claim::Within(ranges), Lane::Bits(bits), Some(Scalar::Integer(width))) => {
                let distance = |from: i128, to: i128| truncate(to.wrapping_sub(from) as u128, width);
                let is_within = |&(low, high): &(i128, i128)| distance(low, bits as i128) < distance(low, high);
                (Some(ranges.iter().any(is_within)), "breaks its `range`")
            }
            (&Claim::NotOfClass(mask), _, Some(Scalar::Float(format))) => {
                let class = class(format, lane);
                let is_sure = class & mask == 0 || class & mask == class;
                (is_sure.then_some(class & mask == 0), "breaks its `nofpclass`")
            }
            _ => return Lane::Unknown,
        };
        match holds {
            Some(true) => lane,
            Some(false) => self.poison(deed),
            None => Lane::Unknown,
        }
    }

    fn check_defined(&mut self, claim: &Claim, lane: Lane) -> Flow<()> {
        match (claim, lane) {
            (Claim::Defined, Lane::Poison(poison)) => Err(self.undefined_by(poison, "breaks its `noundef`")),
            (Claim::Dereferenceable { .. }, Lane::Poison(poison)) => {
                Err(self.undefined_by(poison, "breaks its `dereferenceable`"))
            }
            (Claim::Defined | Claim::Dereferenceable { .. }, Lane::Unknown) => self.doubt_if(true),
            (&Claim::Dereferenceable { size, may_be_null }, Lane::Pointer(pointer)) => {
                if may_be_null && self.is_null(pointer) == Some(true) {
                    return Ok(());
                }
                match self.holds(pointer, size) {
                    Some(false) if size > 0 => Err(self.undefined("breaks its `dereferenceable`")),
                    Some(true) => self.doubt_if(!pointer.object.is_some_and(|object| self.memory.is_alive(object))),
                    _ => self.doubt_if(true),
                }
            }
            _ => Ok(()),
        }
    }
}

impl Claim {
    fn new(name: &str, numbers: &[i128]) -> Option<Claim> {
        let number = || u64::try_from(*numbers.first()?).ok();
        Some(match name {
            "nonnull" => Claim::NotNull,
            "noundef" => Claim::Defined,
            "align" => Claim::Aligned(number()?),
            "range" if !numbers.is_empty() => {
                Claim::Within(numbers.chunks_exact(2).map(|range| (range[0], range[1])).collect())
            }
            "dereferenceable" => Claim::Dereferenceable { size: number()?, may_be_null: false },
            "dereferenceable_or_null" => Claim::Dereferenceable { size: number()?, may_be_null: true },
            _ => return None,
        })
    }
}
