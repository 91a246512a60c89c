//! Shows that a value of the target's may replace one of the source's.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::prove::code::Captures;
use crate::prove::encode::{Frozen, Standard, World};
use crate::prove::failure::Mismatch;
use crate::prove::meaning::objects::Kind;
use crate::prove::meaning::{Value, float};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Operator, TRUE, Term, Time, sign_bit};

/// It also makes the source's open choices, each once: what a `freeze` gives, and which NaN or zero an operation does.
pub struct Refiner<'t> {
    pub world: &'t World<'t>,
    /// By their results, the source's freezes that the target does not make itself, each with the last event before it.
    pub open_freezes: RefCell<FxHashMap<Term, (Frozen, Time)>>,
    /// The choices that were made for the target, and must not be its own too.
    pub bound: RefCell<FxHashMap<Term, Term>>,
}

impl<'t> Refiner<'t> {
    pub fn new(world: &'t World<'t>) -> Self {
        Refiner { world, open_freezes: RefCell::default(), bound: RefCell::default() }
    }

    /// For a value that is seen, and not used again.
    pub fn refine(&self, attempt: Attempt, source: Value, target: Value) -> Result<(), Mismatch> {
        let as_frozen = self.world.undefs.as_frozen_in(source, target);
        if as_frozen.is_some_and(|source| self.refine_as_it_is(attempt, source, target).is_ok()) {
            Ok(())
        } else {
            self.refine_as_it_is(attempt, source, target)
        }
    }

    fn refine_as_it_is(&self, attempt: Attempt, source: Value, target: Value) -> Result<(), Mismatch> {
        let (terms, obligations) = (self.world.terms, self.world.obligations);
        if source == target {
            return Ok(());
        }
        if source.ty(terms) != target.ty(terms) {
            return Err(Mismatch::Operand);
        }
        let (unless_poison, excuse) = match self.world.standard {
            Standard::Refines => {
                (attempt.within(terms, terms.not(source.poison)), self.world.undefs.is_constant(source))
            }
            Standard::AgreesWhereDefined => {
                (attempt.within(terms, terms.and(source.is_defined(terms), target.is_defined(terms))), FALSE)
            }
        };
        let unless_excused = unless_poison.within(terms, terms.not(excuse));
        // Even in place of poison, an argument that is not to be captured must not appear.
        let for_provenance = if self.must_not_appear(target) { attempt } else { unless_excused };
        if !(self.are_equal(for_provenance, unless_excused, source, target)
            || self.choose_frozen(attempt, source.bits, target))
        {
            return Err(Mismatch::Operand);
        }
        if !obligations.holds(unless_poison, terms.not(target.poison)) {
            return Err(Mismatch::Poison);
        }
        Ok(())
    }

    /// For a value that the target goes on with. If its undefined behaviour is not to be proved but assumed, it must not
    /// be made less defined.
    pub fn can_adopt(&self, attempt: Attempt, source: Value, target: Value) -> Result<(), Mismatch> {
        let (terms, obligations) = (self.world.terms, self.world.obligations);
        self.refine(attempt, source, target)?;
        let is_as_defined =
            || obligations.holds(attempt, terms.equal(source.is_defined(terms), target.is_defined(terms)));
        if self.world.standard == Standard::Refines || is_as_defined() { Ok(()) } else { Err(Mismatch::Poison) }
    }

    pub fn refine_all(
        &self,
        attempt: Attempt,
        source: impl ExactSizeIterator<Item = Value>,
        target: impl ExactSizeIterator<Item = Value>,
    ) -> Result<(), Mismatch> {
        if source.len() != target.len() {
            return Err(Mismatch::Operand);
        }
        source.zip(target).try_for_each(|(source, target)| self.refine(attempt, source, target))
    }

    fn must_not_appear(&self, target: Value) -> bool {
        let mut parameters = self.world.target.code.attributes.parameters.iter();
        target.is_pointer()
            && self.world.standard == Standard::Refines
            && parameters.any(|parameter| parameter.captures != Captures::all())
            && self
                .world
                .objects
                .any(target.provenance, |object| matches!(object.kind, Kind::Foreign | Kind::Restricted))
    }

    fn are_equal(&self, for_provenance: Attempt, for_bits: Attempt, source: Value, target: Value) -> bool {
        let (terms, world) = (self.world.terms, self.world);
        // Where null cannot be accessed, it is associated with no object, whatever it was derived from.
        let has_same_provenance = source.provenance == target.provenance || {
            let is_null = if world.objects.null_is_valid { FALSE } else { world.objects.is_null(target) };
            world.obligations.are_equal(
                for_provenance.within(terms, terms.not(is_null)),
                source.provenance,
                target.provenance,
            )
        };
        has_same_provenance && (source.bits == target.bits || self.are_equal_bits(for_bits, source.bits, target.bits))
    }

    fn are_equal_bits(&self, attempt: Attempt, source: Term, target: Term) -> bool {
        let (terms, obligations) = (self.world.terms, self.world.obligations);
        let targets_own = terms.alternatives(target);
        let open: Vec<(Term, Term)> = terms
            .alternatives(source)
            .into_iter()
            .filter(|each| !targets_own.contains(each))
            .filter_map(|each| Some((each, self.latitude(each, target)?)))
            .collect();
        if open.is_empty() {
            return obligations.are_equal(attempt, source, target);
        }
        if obligations.are_equal(attempt.at_most(Depth::Logic), source, target) {
            return true;
        }
        let latitude = terms.map_alternatives(source, |each| {
            open.iter().find(|&&(its, _)| its == each).map_or(FALSE, |&(_, latitude)| latitude)
        });
        let are_equal = obligations.holds(attempt, terms.or(latitude, terms.equal(source, target)));
        if are_equal {
            for (source, target) in open.into_iter().map(|(each, _)| self.without_negation(each, target)) {
                self.bound
                    .borrow_mut()
                    .extend(self.choices_in(source, target).into_iter().map(|choice| (choice, target)));
            }
        }
        are_equal
    }

    /// Where a float that the source computes may just as well be another.
    fn latitude(&self, source: Term, target: Term) -> Option<Term> {
        let (terms, (source, target)) = (self.world.terms, self.without_negation(source, target));
        let is_chosen = |choice: &Term| self.bound.borrow().get(choice).is_some_and(|&earlier| earlier != target);
        // The choice is made once, so it cannot follow what changes from turn to turn.
        if terms.birth(target) > terms.birth(source) {
            return None;
        }
        let latitude =
            float::is_other_nan(terms, source, target).or_else(|| float::is_other_zero(terms, source, target));
        latitude.filter(|_| !self.choices_in(source, target).iter().any(is_chosen))
    }

    /// A float of the source's, and those on the way to it that the target does not have on the way to its own.
    fn choices_in(&self, source: Term, target: Term) -> Vec<Term> {
        let [theirs, _] = float::Payloads::of_both(self.world.terms, [source, target]);
        [theirs.operations, vec![source]].concat()
    }

    /// To choose a negated float is to choose that float.
    fn without_negation(&self, source: Term, target: Term) -> (Term, Term) {
        let terms = self.world.terms;
        match terms.operands(source, Operator::Xor) {
            Some([inner, sign]) if terms.value(sign) == Some(sign_bit(terms.width(source))) => {
                (inner, terms.xor(target, sign))
            }
            _ => (source, target),
        }
    }

    /// Lets a `freeze` of the source's give a value of the target's where it is free to, if it does so elsewhere too.
    pub fn choose_frozen(&self, attempt: Attempt, result: Term, target: Value) -> bool {
        let (terms, obligations) = (self.world.terms, self.world.obligations);
        let Some((frozen, time)) = self.open_freezes.borrow().get(&result).copied() else { return false };
        let is_free = frozen.operand.poison;
        let elsewhere = attempt.within(terms, terms.not(is_free));
        let can_choose = frozen.result.ty(terms) == target.ty(terms)
            && target.birth(terms) <= time
            && !self.bound.borrow().contains_key(&frozen.choice.bits)
            && !terms.parts(&[target.bits, target.provenance], |_| true).contains(&frozen.choice.bits)
            && obligations.holds(attempt, target.is_defined(terms))
            && self.are_equal(elsewhere, elsewhere, frozen.result, target);
        if can_choose {
            self.open_freezes.borrow_mut().remove(&result);
            self.bound.borrow_mut().insert(frozen.choice.bits, target.bits);
            let is_chosen = terms.and(
                terms.equal(frozen.choice.bits, target.bits),
                terms.equal(frozen.choice.provenance, target.provenance),
            );
            obligations.assume(Attempt { case: TRUE, ..attempt }, is_chosen);
        }
        can_choose
    }
}
