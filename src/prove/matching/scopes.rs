//! `!alias.scope` and `!noalias` promise that two accesses never meet. For each two of the target's that do, there must
//! be a reason: the source promises the same of its counterparts, or alias analysis or the solver shows it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::prove::encode::{State, World};
use crate::prove::memory::{Labels, Location, Region, Scopes};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{TRUE, Term, Time};

/// Accesses of the target's that differ only in the constant that is added to their addresses.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Group {
    pub scopes: Rc<Scopes>,
    /// Those of the counterparts. There are none for an access that the source does not make.
    pub theirs: Vec<Labels>,
    /// `None` for a call that may touch anything.
    pub object: Option<(Region, Term)>,
    pub base: Option<Term>,
    pub is_write: bool,
    pub path: Term,
}

#[derive(Default)]
pub struct Promised {
    /// Each with the least and the greatest offset, and a barrier. The first `checked` are known to keep their promises
    /// to each other.
    groups: Vec<(Group, (i128, i128), Term)>,
    checked: usize,
    positions: FxHashMap<Group, usize>,
    /// What holds in any turn of each loop so far.
    pub invariants: Vec<Term>,
}

impl Promised {
    pub fn add(&mut self, state: &State, group: Group, (start, end): (i128, i128)) {
        match self.positions.get(&group) {
            Some(&position) if position >= self.checked => {
                let range = &mut self.groups[position].1;
                *range = (range.0.min(start), range.1.max(end));
            }
            Some(_) if group.base.is_none() => {}
            _ => {
                self.positions.insert(group.clone(), self.groups.len());
                self.groups.push((group, (start, end), state.barrier));
            }
        }
    }

    /// It must come before the target passes another event.
    pub fn check(&mut self, world: &World) -> bool {
        let first = std::mem::replace(&mut self.checked, self.groups.len());
        (first..self.groups.len()).all(|later| {
            world.terms.spend(later) && (0..=later).all(|earlier| self.keep_their_promise(world, earlier, later))
        })
    }

    fn keep_their_promise(&self, world: &World, earlier: usize, later: usize) -> bool {
        let (terms, one, other) = (world.terms, &self.groups[earlier].0, &self.groups[later].0);
        let Some(since) = one.scopes.apart_since(terms, &other.scopes).filter(|_| one.is_write || other.is_write)
        else {
            return true;
        };
        let source_says_so = |one: &Labels, other: &Labels| {
            let by_scopes =
                one.scopes.as_ref().zip(other.scopes.as_ref()).and_then(|(one, other)| one.apart_since(terms, other));
            by_scopes.is_some_and(|its_since| its_since <= since)
                || one.tag.as_ref().zip(other.tag.as_ref()).is_some_and(|(one, other)| !one.may_alias(other))
        };
        let have_counterparts = !one.theirs.is_empty() && !other.theirs.is_empty();
        // A pointer that is older than an object of this turn may be into that of the last.
        let are_objects_apart = |((region, one), (its_region, other)): ((Region, Term), (Region, Term))| {
            let holds_across_turns = terms.birth(one).min(terms.birth(other)) <= since
                || [one, other].into_iter().all(|provenance| world.objects.all(provenance, |_| true));
            region != its_region || (holds_across_turns && world.objects.are_apart(one, other))
        };
        // A call cannot touch a region that it is not handed.
        let is_out_of_reach = |one: &Group, other: &Group| {
            one.object.is_none() && other.object.is_some_and(|(region, _)| region != crate::prove::memory::SHARED)
        };
        (have_counterparts && one.theirs.iter().all(|one| other.theirs.iter().all(|other| source_says_so(one, other))))
            || one.object.zip(other.object).is_some_and(are_objects_apart)
            || is_out_of_reach(one, other)
            || is_out_of_reach(other, one)
            || self.never_meet(world, earlier, later, since)
    }

    /// Whether the two are apart in any two turns of the loops that started after some time.
    fn never_meet(&self, world: &World, earlier: usize, later: usize, since: Time) -> bool {
        let terms = world.terms;
        let in_other_turn = |term| {
            let other =
                |unknown| terms.unknown_at(terms.birth(unknown), "in another turn", unknown, &[], terms.width(unknown));
            terms.substitute(term, |unknown| (terms.birth(unknown) > since).then(|| other(unknown)))
        };
        let place = |index: usize, address: &dyn Fn(Term) -> Term| {
            let (group, (start, end), _) = &self.groups[index];
            let address = terms.add_constant(address(group.base?), *start);
            Some(Location {
                address,
                provenance: TRUE,
                size: terms.constant_like(end - start, address),
                labels: Labels::default(),
            })
        };
        let Some(overlap) = place(earlier, &in_other_turn)
            .zip(place(later, &|address| address))
            .and_then(|(one, other)| one.overlap(terms, &other))
        else {
            return false;
        };
        let (path, barrier) = (self.groups[later].0.path, self.groups[later].2);
        let other_path = terms.and(self.groups[earlier].0.path, terms.all(self.invariants.iter().copied()));
        let attempt = Attempt { path, case: terms.and(path, in_other_turn(other_path)), barrier, depth: Depth::Full };
        world.obligations.holds(attempt, terms.not(overlap))
    }
}
