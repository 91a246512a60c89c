//! The attributes and the metadata that make a value poison, or its use undefined.

use super::{Outcome, Role, Run};
use crate::ir::LocalId;
use crate::prove::code::attributes::{self, Part};
use crate::prove::code::lanes;
use crate::prove::failure::Problem;
use crate::prove::meaning::float::{self, Format};
use crate::prove::meaning::{Scalar, integer, pointer};
use crate::prove::terms::{FALSE, Term};
use crate::syntax::{Attribute, Instruction, Metadata, Type};

/// The kinds of metadata that say of a result what an attribute can.
pub const ON_RESULTS: [&str; 6] =
    ["!range", "!nonnull", "!align", "!noundef", "!dereferenceable", "!dereferenceable_or_null"];

#[derive(Hash)]
enum Constraint {
    NonNull,
    Aligned(u64),
    InRanges(Vec<(i128, i128)>),
    NotOfClasses(u32),
    NoUndef,
    Dereferenceable { bytes: u64, or_null: bool },
}

impl Constraint {
    /// From an attribute, or from metadata of the same name.
    fn new(name: &str, numbers: &[i128]) -> Option<Constraint> {
        let first = || u64::try_from(*numbers.first()?).ok();
        Some(match name {
            "nonnull" => Constraint::NonNull,
            "noundef" => Constraint::NoUndef,
            "align" => Constraint::Aligned(first().filter(|alignment| alignment.is_power_of_two())?),
            "range" => Constraint::InRanges(
                numbers.chunks(2).map(|range| Some((range[0], *range.get(1)?))).collect::<Option<_>>()?,
            ),
            "dereferenceable" | "dereferenceable_or_null" => {
                Constraint::Dereferenceable { bytes: first()?, or_null: name != "dereferenceable" }
            }
            _ => return None,
        })
    }

    fn of_attribute(attribute: &Attribute) -> Option<Constraint> {
        if attribute.name == "nofpclass" {
            return float::classes(attribute.argument).map(Constraint::NotOfClasses);
        }
        // A range starts with its type, as in `i8 0, 9`.
        let words = attribute
            .argument
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .skip(usize::from(attribute.name == "range"));
        Constraint::new(attribute.name, &words.map(|word| word.parse().ok()).collect::<Option<Vec<_>>>()?)
    }
}

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn constrain(&mut self, value: &mut [Scalar], ty: &Type, all: &[Attribute]) -> Outcome<()> {
        let checked = all.iter().filter(|each| attributes::part(each, all) == Part::Checked && each.name != "returned");
        self.apply(value, ty, checked.map(Constraint::of_attribute).collect::<Option<_>>().ok_or(Problem::Syntax)?)
    }

    pub(super) fn constrain_by_metadata(
        &mut self,
        value: &mut [Scalar],
        ty: &Type,
        local: LocalId,
        instruction: &Instruction<'m>,
    ) -> Outcome<()> {
        let constraint = |kind: &str| {
            let (node, _) = self.code.attached(local, instruction, kind)?;
            Constraint::new(&kind[1..], &node.elements().iter().map(Metadata::integer).collect::<Option<Vec<_>>>()?)
        };
        let kinds = instruction
            .attachments
            .iter()
            .map(|attachment| attachment.kind.text)
            .filter(|kind| ON_RESULTS.contains(kind));
        self.apply(value, ty, kinds.map(constraint).collect::<Option<_>>().ok_or(Problem::Syntax)?)
    }

    /// What makes a value poison comes first, since poison is what `noundef` then forbids.
    fn apply(&mut self, value: &mut [Scalar], ty: &Type, constraints: Vec<Constraint>) -> Outcome<()> {
        if constraints.is_empty() {
            return Ok(());
        }
        let terms = self.terms;
        let is_modelled = lanes::of(self.code.subject.layout, ty).is_some();
        for scalar in value {
            for constraint in &constraints {
                if let Some(is_broken) = self.breaks(constraint, ty, *scalar, is_modelled) {
                    *scalar = self.settled(*scalar).poison_if(terms, is_broken);
                }
            }
            for constraint in &constraints {
                if matches!(constraint, Constraint::NoUndef | Constraint::Dereferenceable { .. }) {
                    self.require(scalar.is_defined(terms), "a value that must be `noundef` may be poison")?;
                    *scalar = Scalar { poison: FALSE, undef: FALSE, ..*scalar };
                }
                if let &Constraint::Dereferenceable { bytes, or_null } = constraint {
                    self.require_dereferenceable(*scalar, bytes, or_null)?;
                }
            }
        }
        Ok(())
    }

    /// When a constraint makes a scalar poison. `None` for one that never does.
    fn breaks(&self, constraint: &Constraint, ty: &Type, scalar: Scalar, is_modelled: bool) -> Option<Term> {
        let (terms, bits) = (self.terms, scalar.bits);
        let format = self.format(ty).filter(|_| is_modelled);
        Some(match (constraint, format) {
            (Constraint::NoUndef | Constraint::Dereferenceable { .. }, _) => return None,
            (Constraint::NonNull, _) if is_modelled => terms.is_zero(bits),
            (&Constraint::Aligned(alignment), _) if is_modelled => {
                terms.not(pointer::is_aligned(terms, bits, alignment))
            }
            (Constraint::InRanges(ranges), _) if is_modelled => {
                terms.not(terms.any(ranges.iter().map(|&(low, high)| integer::is_in_range(terms, bits, low, high))))
            }
            (&Constraint::NotOfClasses(classes), Some(format)) => format.is_of_class(terms, bits, classes),
            _ => terms.unknown("breaks", constraint, &[bits], 1),
        })
    }

    pub(super) fn format(&self, ty: &Type) -> Option<Format> {
        match ty.scalar() {
            &Type::Float(float) => Format::of(float),
            _ => None,
        }
    }

    fn require_dereferenceable(&mut self, pointer: Scalar, bytes: u64, or_null: bool) -> Outcome<()> {
        const CAUSE: &str = "a pointer may not be `dereferenceable`";
        let terms = self.terms;
        if !pointer.is_pointer() {
            return self.require(
                terms.unknown("dereferenceable", (bytes, or_null, self.state.memory), &[pointer.bits], 1),
                CAUSE,
            );
        }
        let size = terms.constant_like(bytes.into(), pointer.bits);
        let is_excused = if or_null { terms.is_zero(pointer.bits) } else { FALSE };
        self.note_that_objects_avoid_null(pointer, Scalar { bits: terms.add(pointer.bits, size), ..pointer });
        let is_allocated = self.world.memories.is_allocated(&self.world.objects, self.state.memory, pointer.provenance);
        self.require(terms.or(is_excused, self.world.objects.has_room(pointer, size)), CAUSE)?;
        self.require(terms.or(is_excused, is_allocated), CAUSE)
    }

    /// A function with a `returned` parameter must return it.
    pub(super) fn require_returned_argument(&mut self, result: &[Scalar]) -> Outcome<()> {
        let (terms, parameters) = (self.terms, &self.code.header.parameters);
        let Some(index) = parameters.iter().position(|parameter| attributes::has(&parameter.attributes, "returned"))
        else {
            return Ok(());
        };
        let is_same = |(argument, result): (&Scalar, &Scalar)| {
            let parts = argument.parts().into_iter().zip(result.parts());
            terms.all(parts.map(
                |(one, other)| if terms.width(one) == terms.width(other) { terms.equal(one, other) } else { FALSE },
            ))
        };
        let condition = terms.all(self.arguments[index].iter().zip(result).map(is_same));
        // The source is not taken to be undefined here: it may return poison in the argument's place.
        if self.role == Role::Source {
            Ok(())
        } else {
            self.require(condition, "it may not return the `returned` argument")
        }
    }
}
