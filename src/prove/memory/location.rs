//! Where an access goes, and whether two can meet. This is the prover's alias analysis.

use std::rc::Rc;
use std::sync::Arc;

use crate::prove::code::{Tag, Variable};
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::Objects;
use crate::prove::terms::{Term, Terms, Time};

/// Some bytes that are accessed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: Term,
    pub provenance: Term,
    pub size: Term,
    pub labels: Labels,
}

/// What the metadata of an access says of which others it meets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels {
    pub tag: Option<Arc<Tag>>,
    pub scopes: Option<Rc<Scopes>>,
}

/// Each scope goes by its instance, which is born with the turn of the loop that declares it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Scopes {
    /// Each with its domain.
    pub within: Vec<(Variable, Term)>,
    pub apart_from: Vec<Term>,
}

/// All that an event may write through one pointer, or a loop with one store. What is `None` may be anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub provenance: Option<Term>,
    /// The address and the size.
    pub bytes: Option<(Term, Term)>,
    pub labels: Labels,
}

impl Scopes {
    /// If the two are apart: since when the scopes that say so have stood.
    pub fn apart_since(&self, terms: &Terms, other: &Scopes) -> Option<Time> {
        let one_way = |inner: &Scopes, outer: &Scopes| {
            let in_domain =
                |domain| inner.within.iter().filter(move |&&(its, _)| its == domain).map(|&(_, instance)| instance);
            let domains = inner.within.iter().map(|&(domain, _)| domain);
            let excluded =
                domains.filter(|&domain| in_domain(domain).all(|instance| outer.apart_from.contains(&instance)));
            excluded.filter_map(|domain| in_domain(domain).map(|instance| terms.birth(instance)).max()).min()
        };
        one_way(self, other).into_iter().chain(one_way(other, self)).min()
    }
}

impl Labels {
    pub fn are_apart(&self, terms: &Terms, other: &Labels) -> bool {
        self.tag.as_ref().zip(other.tag.as_ref()).is_some_and(|(one, other)| !one.may_alias(other))
            || self
                .scopes
                .as_ref()
                .zip(other.scopes.as_ref())
                .is_some_and(|(one, other)| one.apart_since(terms, other).is_some())
    }

    /// What holds in every turn of the loop that starts at some time.
    pub fn before(&self, terms: &Terms, time: Time) -> Labels {
        let lasts = |instance: &Term| terms.birth(*instance) < time;
        let scopes = self.scopes.as_ref().map(|scopes| {
            let domain_lasts = |domain| scopes.within.iter().all(|(its, instance)| *its != domain || lasts(instance));
            let within = scopes.within.iter().copied().filter(|&(domain, _)| domain_lasts(domain)).collect();
            Rc::new(Scopes { within, apart_from: scopes.apart_from.iter().copied().filter(lasts).collect() })
        });
        Labels { tag: self.tag.clone(), scopes }
    }
}

impl Location {
    pub fn new(pointer: Value, size: Term, labels: Labels) -> Location {
        Location { address: pointer.bits, provenance: pointer.provenance, size, labels }
    }

    pub fn pointer(&self) -> Value {
        Value { provenance: self.provenance, ..Value::defined(self.address) }
    }

    pub fn birth(&self, terms: &Terms) -> Time {
        terms.birth(self.address).max(terms.birth(self.provenance)).max(terms.birth(self.size))
    }

    /// Its size, if that is a constant.
    pub fn length(&self, terms: &Terms) -> Option<i128> {
        terms.signed_value(self.size).filter(|&size| size >= 0)
    }

    pub fn part(&self, terms: &Terms, offset: i128, length: i128) -> Location {
        Location {
            address: terms.add_constant(self.address, offset),
            size: terms.constant_like(length, self.size),
            ..self.clone()
        }
    }

    pub fn in_case(&self, terms: &Terms, case: Term) -> Location {
        Location {
            address: terms.in_case(self.address, case),
            provenance: terms.chosen(self.provenance, case),
            ..self.clone()
        }
    }

    /// How far `other` starts after this one, if that is a constant.
    pub fn distance_to(&self, terms: &Terms, other: &Location) -> Option<i128> {
        terms.distance(self.address, other.address)
    }

    /// The offset of `inner`, if it is known to lie within this one.
    pub fn holds(&self, terms: &Terms, inner: &Location) -> Option<i128> {
        let offset = self.distance_to(terms, inner)?;
        let is_the_same = offset == 0 && self.size == inner.size;
        (is_the_same || (0..=self.length(terms)? - inner.length(terms)?).contains(&offset)).then_some(offset)
    }

    pub fn footprint(&self) -> Footprint {
        Footprint {
            provenance: Some(self.provenance),
            bytes: Some((self.address, self.size)),
            labels: self.labels.clone(),
        }
    }

    /// Where the two overlap, if their sizes are constants.
    pub fn overlap(&self, terms: &Terms, other: &Location) -> Option<Term> {
        let (before, after) = (1 - other.length(terms)?, self.length(terms)? - 1);
        Some(terms.between(terms.subtract(other.address, self.address), before.cast_unsigned(), after.cast_unsigned()))
    }
}

impl Footprint {
    /// Whether the two may overlap, given that both are accessed, one of them is written, and neither access is
    /// undefined. `objects` is `None` within a region that is one object.
    pub fn may_alias(&self, terms: &Terms, objects: Option<&Objects>, other: &Footprint) -> bool {
        let ends_by =
            |size: Term, distance: i128| terms.signed_value(size).is_some_and(|size| (0..=distance).contains(&size));
        if let Some(((address, size), (its_address, its_size))) = self.bytes.zip(other.bytes)
            && let Some(distance) = terms.distance(address, its_address)
        {
            return !(ends_by(size, distance) || ends_by(its_size, -distance));
        }
        let are_objects_apart = || {
            objects
                .zip(self.provenance.zip(other.provenance))
                .is_some_and(|(objects, (one, other))| objects.are_apart(one, other))
        };
        !(self.labels.are_apart(terms, &other.labels) || are_objects_apart())
    }

    /// What it is in any turn of the loop that starts at some time.
    pub fn in_any_turn(&self, terms: &Terms, time: Time) -> Footprint {
        let lasts = |term: &Term| terms.birth(*term) < time;
        let bytes = self.bytes.filter(|(address, size)| lasts(address) && lasts(size));
        Footprint { provenance: self.provenance.filter(lasts), bytes, labels: self.labels.before(terms, time) }
    }

    pub fn covers(&self, other: &Footprint) -> bool {
        fn covers<T: PartialEq>(own: &Option<T>, other: &Option<T>) -> bool {
            own.is_none() || own == other
        }
        covers(&self.provenance, &other.provenance)
            && covers(&self.bytes, &other.bytes)
            && covers(&self.labels.tag, &other.labels.tag)
            && covers(&self.labels.scopes, &other.labels.scopes)
    }
}
