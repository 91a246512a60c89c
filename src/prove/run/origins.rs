//! Where pointers come from: arguments, allocas and globals. And where they go: which objects are captured.

use super::guesses::Owner;
use super::{Outcome, Role, Run, Task};
use crate::ir::{ItemId, ItemKind, LocalId};
use crate::prove::code::attributes::{self, Effects};
use crate::prove::code::lanes::{self, Lane};
use crate::prove::failure::Problem;
use crate::prove::meaning::pointer::{Kind, Object};
use crate::prove::meaning::{PROVENANCE_BITS, Scalar};
use crate::prove::terms::{FALSE, TRUE, Term};
use crate::syntax::{Definition, Variable};

impl Run<'_, '_, '_, '_> {
    pub(super) fn take_arguments(&mut self) -> Outcome<()> {
        let (terms, code) = (self.terms, self.code);
        self.world.arguments.clear();
        for (index, parameter) in code.header.parameters.iter().enumerate() {
            let lanes = lanes::or_handle(code.subject.layout, &parameter.ty).into_iter().enumerate();
            let mut value: Vec<Scalar> =
                lanes.map(|(at, lane)| Scalar::unknown(terms, "argument", (index, at), &[], lane)).collect();
            self.world.arguments.push(value.clone());
            if let [pointer] = value[..]
                && pointer.is_pointer()
            {
                self.describe_argument(index, pointer.provenance);
            }
            self.constrain(&mut value, &parameter.ty, &parameter.attributes)?;
            self.arguments.push(value);
        }
        Ok(())
    }

    /// The source's promises hold of both runs, since where it breaks one the target may do anything.
    fn describe_argument(&mut self, index: usize, provenance: Term) {
        let source = self.setting.source;
        let has = |name| attributes::has(&source.header.parameters[index].attributes, name);
        let owner = (Role::Source, LocalId::new(index));
        let frees_nothing = (source.has_attribute("nofree") && source.has_attribute("nosync"))
            || Effects::of(&source.header.attributes).writes == 0;
        let can_be_freed = !(frees_nothing || has("byval") || (has("noalias") && (has("readonly") || has("readnone"))));
        let kind = Kind::Argument { is_noalias: has("noalias") };
        let object =
            Object { kind, start: None, size: None, is_captured: self.guesses.captured.contains(&owner), can_be_freed };
        self.world.objects.known.insert(provenance, object);
        if object.is_local() {
            self.world.owners.insert(provenance, owner);
        }
    }

    /// `None` for an alloca that may be made many times, or has no fixed size.
    pub(super) fn allocate(&mut self, local: LocalId) -> Option<Vec<Scalar>> {
        let (terms, slot, owner) = (self.terms, self.code.slots.get(&local)?, self.guesses.owner(self.role, local));
        let in_target = self.guesses.partners.iter().find(|&(_, &partner)| (Role::Source, partner) == owner);
        let alignment = in_target.map_or(slot.alignment, |(own, _)| self.setting.target.slots[own].alignment);
        let provenance = terms.unknown("slot", owner, &[], PROVENANCE_BITS);
        let pointer = self.start_of(provenance, alignment, self.code.subject.layout.pointer_bits(0));
        let (kind, is_captured) =
            (Kind::Slot { starts_dead: slot.starts_dead }, self.guesses.captured.contains(&owner));
        let object =
            Object { kind, start: Some(pointer.bits), size: Some(slot.size), is_captured, can_be_freed: false };
        self.world.objects.known.insert(provenance, object);
        self.world.owners.insert(provenance, owner);
        self.slots.insert(provenance, local);
        Some(vec![pointer])
    }

    /// A pointer to the start of an object that exists.
    fn start_of(&mut self, provenance: Term, alignment: u64, width: u32) -> Scalar {
        let terms = self.terms;
        let address =
            terms.multiply(terms.unknown("place", provenance, &[], width), terms.constant(alignment.into(), width));
        if self.null_is_invalid() {
            self.world.obligations.facts.assume(TRUE, terms.not(terms.is_zero(address)));
        }
        Scalar { provenance, ..Scalar::defined(address) }
    }

    pub(super) fn address_of(&mut self, global: ItemId, lane: Lane) -> Outcome<Scalar> {
        let (terms, subject) = (self.terms, &self.code.subject);
        let class = subject.classes[global];
        if subject.module.items[global].kind == ItemKind::Alias || subject.module.linkage(global) == "extern_weak" {
            return Ok(Scalar { poison: FALSE, ..Scalar::unknown(terms, "symbol", class, &[], lane) });
        }
        let variable = match subject.module.view_of(global) {
            Some(Definition::Variable(variable)) => Some(variable),
            _ => None,
        };
        let size = variable
            .as_ref()
            .and_then(|variable| subject.layout.size(&variable.ty))
            .filter(|size| size >> (lane.width - 1).min(63) == 0);
        let stated =
            variable.as_ref().and_then(|variable| attributes::argument(&variable.attributes, "align")?.parse().ok());
        let alignment = stated.or_else(|| subject.layout.alignment(&variable.as_ref()?.ty)).unwrap_or(1);
        let is_constant = variable.as_ref().is_some_and(|variable| variable.keyword == "constant");
        let is_exact = variable.as_ref().is_some_and(is_exact);

        let provenance = terms.unknown("global", class, &[], PROVENANCE_BITS);
        let (pointer, known_alignment) = match self.world.globals.get(&class) {
            Some(&known) => known,
            None => (self.start_of(provenance, alignment, lane.width), alignment),
        };
        let (start, exact_size) = if is_exact { (Some(pointer.bits), size) } else { (None, None) };
        let object = Object {
            kind: Kind::Global { is_constant },
            start,
            size: exact_size,
            is_captured: true,
            can_be_freed: false,
        };
        if *self.world.objects.known.entry(provenance).or_insert(object) != object
            || alignment < known_alignment
            || pointer.lane(terms) != lane
        {
            return Err(Problem::Setting(subject.module.str(subject.module.items[global].name).to_owned()));
        }
        if self.world.globals.insert(class, (pointer, known_alignment)).is_none()
            && let Some(size) = size
        {
            let has_room = self.world.objects.has_room(pointer, terms.constant(size.into(), lane.width));
            self.world.obligations.facts.assume(TRUE, has_room);
        }
        if is_constant && is_exact {
            self.constants.insert(provenance, global);
        }
        Ok(pointer)
    }

    /// Whether no object can be at address 0. In other address spaces one can.
    pub(super) fn null_is_invalid(&self) -> bool {
        !self.code.has_attribute("null_pointer_is_valid")
            && !self.setting.source.has_address_spaces
            && !self.setting.target.has_address_spaces
    }

    /// Two different addresses in one object show that it is not empty, and so that neither is null.
    pub(super) fn note_that_objects_avoid_null(&mut self, one: Scalar, other: Scalar) {
        if self.task == Task::Survey || !self.null_is_invalid() {
            return;
        }
        let (terms, objects) = (self.terms, &self.world.objects);
        let premise = terms.all([
            objects.is_in_bounds(one),
            objects.is_in_bounds(other),
            terms.not(terms.equal(one.bits, other.bits)),
        ]);
        for is_null in [one, other].map(|pointer| terms.is_zero(pointer.bits)) {
            self.world.obligations.facts.assume_about(
                &terms.atoms(is_null),
                TRUE,
                terms.implies(premise, terms.not(is_null)),
            );
        }
    }

    pub(super) fn limits_captures(&self) -> bool {
        let mut parameters = self.setting.target.header.parameters.iter();
        parameters.any(|parameter| {
            attributes::has(&parameter.attributes, "captures") || attributes::has(&parameter.attributes, "nocapture")
        })
    }

    pub(super) fn owners_of(&self, provenance: Term) -> Vec<Owner> {
        self.terms.alternatives(provenance).iter().filter_map(|each| self.world.owners.get(each).copied()).collect()
    }

    /// Notes that the slots that a pointer may point into are accessed in ways that only memory can follow.
    pub(super) fn keep_in_memory(&mut self, provenance: Term) {
        for owner in self.owners_of(provenance) {
            self.guesses.is_revised |= self.guesses.in_memory.insert(owner);
        }
    }

    /// Notes that a value goes where it cannot be followed, and may come back from anywhere.
    pub(super) fn capture(&mut self, value: Scalar) {
        if value.is_pointer() {
            self.keep_in_memory(value.provenance);
            for owner in self.owners_of(value.provenance) {
                self.guesses.is_revised |= self.guesses.captured.insert(owner);
            }
        }
    }
}

/// Whether this definition is the one that the program will have.
fn is_exact(variable: &Variable) -> bool {
    let can_be_replaced = ["weak", "linkonce", "common", "appending", "externally_initialized"]
        .iter()
        .any(|word| variable.has_modifier(word));
    variable.initializer().is_some() && !can_be_replaced
}
