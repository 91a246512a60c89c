//! The values of the variables at a cut point, and Houdini's weakening of what is guessed about them.

use rustc_hash::FxHashMap;

use super::guesses::{AboutLoop, Claim, Conversion, Flaws, Holder, Key, Rigour};
use super::reductions::Reduction;
use super::trial::{Motion, TURN_BITS};
use crate::prove::code::ScalarType;
use crate::prove::encode::{Role, Standard};
use crate::prove::matching::Refiner;
use crate::prove::meaning::Value;
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Sign, TRUE, Term, Time};

/// Something that a loop changes.
pub struct Carried {
    pub key: Key,
    pub ty: ScalarType,
    /// In a turn of both loops.
    pub motion: Motion,
    pub on_entry: Value,
    /// How its loop extends it, if it does.
    pub sign: Sign,
    /// At the start of any turn.
    pub value: Value,
    relation: Relation,
}

enum Relation {
    Unchanged,
    /// It has an unknown, which it shares with its family.
    Own,
    Affine,
    /// It is no variable, but what a place in memory holds.
    Loaded,
    /// A variable of the source's that is the same as such a one.
    Mirrors(usize),
    /// It is all of these, which share one value.
    Follows(Vec<usize>, Conversion),
    /// The number of a reduction, the variables of its lanes, and its start.
    Reduces(usize, Vec<usize>, Term),
}

pub struct Head<'a, 't> {
    refiner: &'a Refiner<'t>,
    rigour: Rigour,
    pub time: Time,
    /// How many turns there have been.
    pub turns: Term,
    pub carried: Vec<Carried>,
    reductions: Vec<Reduction>,
}

impl Carried {
    pub fn new(key: Key, ty: ScalarType, motion: Motion, on_entry: Value) -> Carried {
        Carried { key, ty, motion, on_entry, sign: Sign::Signed, value: on_entry, relation: Relation::Unchanged }
    }

    /// `value` is what a place in the source's memory holds at the start of any turn.
    pub fn loaded(key: Key, ty: ScalarType, on_entry: Value, value: Value) -> Carried {
        Carried { value, relation: Relation::Loaded, ..Carried::new(key, ty, Motion::Other, on_entry) }
    }

    fn is_loaded(&self) -> bool {
        matches!(self.relation, Relation::Loaded)
    }

    /// Whether nothing but invariants says what it is.
    pub fn is_free(&self) -> bool {
        matches!(self.relation, Relation::Own)
    }

    pub fn is_affine(&self) -> bool {
        matches!(self.relation, Relation::Affine)
    }

    /// Whether it is computed from something that may be `undef`, on entry or in any turn.
    pub fn may_vary(&self) -> bool {
        self.value.origins | self.on_entry.origins != 0
    }

    pub fn follows(&self) -> bool {
        matches!(self.relation, Relation::Follows(..))
    }

    /// If it keeps a distance from a pointer of the source's, how far on it is.
    pub fn distance(&self) -> Option<i128> {
        if let Relation::Follows(_, Conversion::Moved(distance)) = self.relation { Some(distance) } else { None }
    }
}

/// What is kept of a head while its loops run, which needs the refiner too.
pub struct Parts {
    rigour: Rigour,
    time: Time,
    turns: Term,
    carried: Vec<Carried>,
    reductions: Vec<Reduction>,
}

impl<'a, 't> Head<'a, 't> {
    /// The places that are loaded come first, and then the source's variables.
    pub fn new(
        refiner: &'a Refiner<'t>,
        rigour: Rigour,
        time: Time,
        carried: Vec<Carried>,
        reductions: Vec<Reduction>,
    ) -> Self {
        let turns = refiner.world.terms.unknown_at(time, "turns", (), &[], TURN_BITS);
        Head { refiner, rigour, time, turns, carried, reductions }
    }

    pub fn put_aside(self) -> Parts {
        let Head { rigour, time, turns, carried, reductions, .. } = self;
        Parts { rigour, time, turns, carried, reductions }
    }

    pub fn resume(refiner: &'a Refiner<'t>, Parts { rigour, time, turns, carried, reductions }: Parts) -> Self {
        Head { refiner, rigour, time, turns, carried, reductions }
    }

    /// Gives each variable the boldest value that is not refuted, and that holds on entry.
    pub fn guess(&mut self, attempt: Attempt, about: &mut AboutLoop) {
        for index in self.carried.partition_point(Carried::is_loaded)..self.carried.len() {
            self.note_flaws_on_entry(attempt, about, index);
            let Carried { key, motion, on_entry, .. } = self.carried[index];
            let is_open = |claim| !about.refuted.contains(&(key, claim));
            let is_lane = self.reductions.iter().any(|reduction| matches!(key, (Role::Target, Holder::Variable(variable)) if reduction.lanes.contains(&variable)));
            let (relation, value) = if motion == Motion::None && is_open(Claim::Unchanged) {
                (Relation::Unchanged, on_entry)
            } else if let Some(place) = self.mirrored(attempt, about, index) {
                (Relation::Mirrors(place), self.carried[place].value)
            } else if let Some((followed, conversion)) =
                (key.0 == Role::Target && !is_lane).then(|| self.followed(attempt, about, index)).flatten()
            {
                let theirs = self.converted(self.carried[followed[0]].value, conversion, on_entry);
                let is_adopted = self.refiner.world.standard == Standard::Refines;
                (
                    Relation::Follows(followed, conversion),
                    if is_adopted {
                        theirs
                    } else {
                        Value { bits: theirs.bits, provenance: theirs.provenance, ..self.unknown(about, index, false) }
                    },
                )
            } else if let Some(bits) =
                self.affine(index, self.turns).filter(|_| is_open(Claim::Affine) && self.is_steady(about, index))
            {
                (Relation::Affine, Value { bits, ..self.unknown(about, index, false) })
            } else {
                (Relation::Own, self.unknown(about, index, !is_lane))
            };
            (self.carried[index].relation, self.carried[index].value) = (relation, value);
        }
        (0..self.reductions.len()).for_each(|number| self.guess_reduction(attempt, about, number));
    }

    fn mirrored(&self, attempt: Attempt, about: &AboutLoop, index: usize) -> Option<usize> {
        let own = Some(&self.carried[index]).filter(|own| own.key.0 == Role::Source && own.motion == Motion::Other)?;
        self.carried.iter().take_while(|place| place.is_loaded()).position(|place| {
            place.on_entry.on_path(self.refiner.world.terms, attempt.case) == own.on_entry
                && !about.refuted.contains(&(own.key, Claim::Mirrors(place.key)))
        })
    }

    fn note_flaws_on_entry(&self, attempt: Attempt, about: &mut AboutLoop, index: usize) {
        let (world, Carried { key, on_entry, .. }) = (self.refiner.world, &self.carried[index]);
        let flaws = about.flaws.entry(*key).or_default();
        flaws.may_be_poison = flaws.may_be_poison
            || self.rigour == Rigour::Plain
            || !world.obligations.holds(attempt.at_most(self.depth_for_flaws()), world.terms.not(on_entry.poison));
        flaws.may_be_undef |= on_entry.origins != 0
            && !world.obligations.holds(attempt.at_most(Depth::Logic), world.terms.not(on_entry.undef));
        flaws.changes_object |= on_entry.poison == TRUE || on_entry.undef == TRUE;
    }

    fn depth_for_flaws(&self) -> Depth {
        if self.rigour == Rigour::Counting { Depth::Full } else { Depth::Quick }
    }

    fn is_steady(&self, about: &AboutLoop, index: usize) -> bool {
        let flaws = about.flaws[&self.carried[index].key];
        !(flaws.may_be_undef || flaws.changes_object && self.carried[index].ty.is_pointer())
    }

    /// A variable's bits after some turns, if it is seen to move evenly.
    pub fn affine(&self, index: usize, turns: Term) -> Option<Term> {
        let (terms, Carried { motion, on_entry, .. }) = (self.refiner.world.terms, &self.carried[index]);
        let (Motion::Step(step), Rigour::Counting) = (*motion, self.rigour) else { return None };
        Some(terms.add(on_entry.bits, terms.multiply(step, terms.truncate(turns, terms.width(step)))))
    }

    fn unknown(&self, about: &AboutLoop, index: usize, is_shared: bool) -> Value {
        let (world, Carried { key, ty, on_entry, .. }) = (self.refiner.world, &self.carried[index]);
        let (flaws, family) = (about.flaws[key], about.families.get(key).copied().unwrap_or(0));
        let group = (key.0, *on_entry, flaws, family, (!is_shared).then_some(key));
        let unknown = Value::unknown(world.terms, self.time, "in a turn", group, &[], *ty);
        let Flaws { changes_object, may_be_poison, may_be_undef } = flaws;
        let value = Value {
            provenance: if changes_object { unknown.provenance } else { on_entry.provenance },
            poison: if may_be_poison {
                world.terms.unknown_at(self.time, "poison in a turn", group, &[], 1)
            } else {
                FALSE
            },
            ..unknown
        };
        if may_be_undef && *ty != ScalarType::Handle { world.undefs.perhaps(value, None) } else { value }
    }

    /// A value of the source's, as one like the target's.
    fn converted(&self, value: Value, conversion: Conversion, like: Value) -> Value {
        let terms = self.refiner.world.terms;
        match conversion {
            Conversion::Resized(sign) => {
                Value { bits: terms.resize(sign, value.bits, terms.width(like.bits)), ..value }
            }
            Conversion::Moved(distance) => value.plus(terms, distance),
        }
    }

    /// Where the target keeps its own poison, it must have the source's bits even where those are poison.
    fn can_follow(&self, attempt: Attempt, source: Value, target: Value) -> bool {
        let source = if self.refiner.world.standard == Standard::Refines { source } else { source.as_defined() };
        self.refiner.refine(attempt, source, target).is_ok()
    }

    /// The source's variables that one of the target's is guessed to follow.
    fn followed(&self, attempt: Attempt, about: &AboutLoop, index: usize) -> Option<(Vec<usize>, Conversion)> {
        let (terms, own) = (self.refiner.world.terms, &self.carried[index]);
        let conversions = |other: &Carried| {
            let can_be_resized = matches!((own.ty, other.ty), (ScalarType::Bits(2..), ScalarType::Bits(2..)))
                && other.value.origins == 0
                && !other.is_loaded();
            let can_be_moved = self.rigour == Rigour::Careful && own.ty.is_pointer() && other.ty == own.ty;
            let distance = can_be_moved.then(|| terms.distance(other.on_entry.bits, own.on_entry.bits)).flatten();
            [
                (other.ty == own.ty || can_be_resized).then_some(Conversion::Resized(Sign::Signed)),
                (can_be_resized && other.ty.width() < own.ty.width()).then_some(Conversion::Resized(Sign::Unsigned)),
                distance.filter(|&distance| distance != 0).map(Conversion::Moved),
            ]
        };
        let mut possible: Vec<(usize, Conversion)> = Vec::new();
        for (position, other) in self.carried[..index].iter().enumerate() {
            if other.key.0 == Role::Source && !matches!(other.relation, Relation::Unchanged) {
                let is_open = |&conversion: &Conversion| {
                    !about.refuted.contains(&(own.key, Claim::Follows(other.key, conversion)))
                };
                possible.extend(
                    conversions(other).into_iter().flatten().filter(is_open).map(|conversion| (position, conversion)),
                );
            }
        }
        terms.spend(index);
        let on_entry = |(other, conversion): (usize, Conversion)| {
            self.converted(self.carried[other].on_entry, conversion, own.on_entry).on_path(terms, attempt.case)
        };
        // Anything may replace a variable that is not initialized, so those come last.
        let is_unset = |value: Value| value.undef == TRUE || value.poison == TRUE;
        let rank = |candidate: (usize, Conversion)| {
            let (theirs, other) = (on_entry(candidate), &self.carried[candidate.0]);
            let closeness = match () {
                _ if is_unset(other.on_entry) != is_unset(own.on_entry) => 3,
                _ if matches!(candidate.1, Conversion::Moved(_)) => 1,
                _ if theirs.bits == own.on_entry.bits => 0,
                _ if terms.samples(theirs.bits) == terms.samples(own.on_entry.bits) || theirs.origins != 0 => 1,
                _ => 2,
            };
            let moves_otherwise = matches!((self.affine(index, self.turns), self.affine(candidate.0, self.turns)), (Some(own), Some(its)) if terms.width(own) == terms.width(its) && terms.birth(terms.subtract(own, its)) >= self.time);
            let is_counter = |each: &Carried| matches!(each.motion, Motion::Step(_));
            (
                moves_otherwise,
                closeness,
                (
                    is_counter(other) != is_counter(own),
                    other.ty != own.ty,
                    candidate.1 != Conversion::Resized(other.sign),
                    other.is_loaded(),
                ),
            )
        };
        possible.sort_by_cached_key(|&candidate| rank(candidate));
        let mut long_shots = if self.rigour == Rigour::Counting { 4 } else { 1 };
        let (first, conversion) = possible.iter().copied().find(|&candidate| {
            let (moves_otherwise, closeness, _) = rank(candidate);
            let is_long_shot = closeness == 2 && long_shots > 0;
            long_shots -= usize::from(is_long_shot);
            let depth = if closeness == 2 && !is_long_shot {
                Depth::Logic
            } else if self.rigour == Rigour::Counting {
                Depth::Full
            } else {
                Depth::Quick
            };
            !moves_otherwise && self.can_follow(attempt.at_most(depth), on_entry(candidate), own.on_entry)
        })?;
        let shares = |&(other, its_conversion): &(usize, Conversion)| {
            its_conversion == conversion && self.carried[other].value == self.carried[first].value
        };
        Some((
            [first]
                .into_iter()
                .chain(possible.into_iter().filter(shares).map(|(other, _)| other).filter(|&other| other != first))
                .collect(),
            conversion,
        ))
    }

    /// Finds the scalar of the source's that the lanes of a reduction come to.
    fn guess_reduction(&mut self, attempt: Attempt, about: &AboutLoop, number: usize) {
        let (world, reduction) = (self.refiner.world, &self.reductions[number]);
        let position = |&lane| self.carried.iter().position(|each| each.key == (Role::Target, Holder::Variable(lane)));
        let lanes: Vec<usize> = reduction.lanes.iter().filter_map(position).collect();
        // Adding up the lanes would let an `undef` in one cancel that in another.
        if lanes.iter().any(|&lane| self.carried[lane].may_vary()) {
            return;
        }
        let is_followed = |index| {
            self.carried.iter().any(|each| matches!(&each.relation, Relation::Follows(all, _) if all.contains(&index)))
        };
        let is_possible = |&index: &usize| {
            let scalar = &self.carried[index];
            scalar.key.0 == Role::Source
                && scalar.ty == self.carried[lanes[0]].ty
                && scalar.is_free()
                && scalar.value.origins == 0
                && !is_followed(index)
                && !about.refuted.contains(&(scalar.key, Claim::Reduces(number)))
        };
        let found = (0..self.carried.len()).filter(is_possible).find_map(|index| {
            let (scalar, on_entry) =
                (self.carried[index].on_entry, || lanes.iter().map(|&lane| self.carried[lane].on_entry));
            let start = reduction.start(world, scalar.bits, on_entry());
            self.refiner
                .refine(attempt, scalar, reduction.total(world, start, on_entry()))
                .is_ok()
                .then_some((index, start))
        });
        if let Some((index, start)) = found {
            let total = reduction.total(world, start, lanes.iter().map(|&lane| self.carried[lane].value));
            self.carried[index].value = total.poison_if(world.terms, self.unknown(about, index, false).poison);
            self.carried[index].relation = Relation::Reduces(number, lanes, start);
        }
    }

    /// Gives up each guess that may not hold of the values with which the next turn starts.
    pub fn revise(&self, attempt: Attempt, about: &mut AboutLoop, next: &[Value]) {
        let (world, terms) = (self.refiner.world, self.refiner.world.terms);
        // For each unknown, the values that the variables which share it come back with, and their new families.
        let mut returns: FxHashMap<Term, Vec<(Value, u32)>> = FxHashMap::default();
        let mut families = about.families.values().copied().max().unwrap_or(0);
        for (index, Carried { key, value, relation, .. }) in self.carried.iter().enumerate() {
            let has_bits = |bits| {
                world.obligations.are_equal(
                    attempt.within(terms, terms.not(next[index].poison)),
                    bits,
                    next[index].bits,
                )
            };
            let refuted = match relation {
                Relation::Unchanged => {
                    let is_same = next[index] == value.on_path(terms, attempt.case) || next[index] == *value;
                    let is_as_true = || {
                        let is_defined = |value: Value| world.obligations.holds(attempt, value.is_defined(terms));
                        terms.width(value.bits) == 1
                            && has_bits(value.bits)
                            && is_defined(*value)
                            && is_defined(next[index])
                    };
                    (!is_same && !is_as_true()).then_some(Claim::Unchanged)
                }
                Relation::Loaded => None,
                &Relation::Mirrors(place) => {
                    (next[index] != next[place]).then_some(Claim::Mirrors(self.carried[place].key))
                }
                Relation::Affine => (!self.affine(index, terms.add_constant(self.turns, 1)).is_some_and(has_bits))
                    .then_some(Claim::Affine),
                Relation::Reduces(number, lanes, start) => {
                    let total = self.reductions[*number].total(world, *start, lanes.iter().map(|&lane| next[lane]));
                    self.refiner.refine(attempt, next[index], total).is_err().then_some(Claim::Reduces(*number))
                }
                Relation::Follows(followed, conversion) => {
                    self.revise_followed(attempt, about, index, followed, *conversion, next);
                    None
                }
                Relation::Own => {
                    let seen = returns.entry(value.bits).or_default();
                    let family = match seen.iter().find(|&&(its, _)| its == next[index]) {
                        Some(&(_, family)) => family,
                        None if seen.is_empty() => about.families.get(key).copied().unwrap_or(0),
                        None => {
                            families += 1;
                            families
                        }
                    };
                    seen.push((next[index], family));
                    if family != 0 {
                        about.families.insert(*key, family);
                    }
                    None
                }
            };
            about.refuted.extend(refuted.map(|claim| (*key, claim)));
            let is_adopted = matches!(relation, Relation::Follows(..)) && world.standard == Standard::Refines;
            if !is_adopted && !matches!(relation, Relation::Unchanged | Relation::Loaded | Relation::Mirrors(_)) {
                self.revise_flaws(attempt, about, index, next[index]);
            }
        }
    }

    fn revise_flaws(&self, attempt: Attempt, about: &mut AboutLoop, index: usize, next: Value) {
        let (world, terms, own) = (self.refiner.world, self.refiner.world.terms, &self.carried[index]);
        let (flaws, logic) = (about.flaws.entry(own.key).or_default(), attempt.at_most(Depth::Logic));
        flaws.may_be_poison = flaws.may_be_poison
            || !world.obligations.holds(attempt.at_most(self.depth_for_flaws()), terms.not(next.poison));
        flaws.may_be_undef |= next.origins != 0 && !world.obligations.holds(logic, terms.not(next.undef));
        flaws.changes_object = flaws.changes_object
            || (!own.follows() && !world.obligations.are_equal(logic, next.provenance, own.value.provenance));
    }

    fn revise_followed(
        &self,
        attempt: Attempt,
        about: &mut AboutLoop,
        index: usize,
        followed: &[usize],
        conversion: Conversion,
        next: &[Value],
    ) {
        let mut theirs: Vec<(usize, Value)> =
            followed.iter().map(|&other| (other, self.converted(next[other], conversion, next[index]))).collect();
        theirs.sort_by_key(|(_, value)| value.bits != next[index].bits);
        let refined = |depth| {
            theirs
                .iter()
                .map(|&(_, value)| value)
                .find(|&value| self.can_follow(attempt.at_most(depth), value, next[index]))
        };
        let kept = refined(Depth::Logic).or_else(|| refined(Depth::Full));
        let lost = theirs.iter().filter(|&&(_, value)| Some(value) != kept);
        about.refuted.extend(
            lost.map(|&(other, _)| (self.carried[index].key, Claim::Follows(self.carried[other].key, conversion))),
        );
    }

    /// A term about the start of any turn, for the turn that has some number and starts with some values.
    pub fn instantiate(&self, term: Term, turns: Term, values: impl Iterator<Item = Value>) -> Term {
        let (terms, mut known) = (self.refiner.world.terms, FxHashMap::from_iter([(self.turns, turns)]));
        for (own, value) in self.carried.iter().zip(values) {
            match own.relation {
                Relation::Own => {
                    let parts = |value: Value| [value.bits, value.poison, value.provenance];
                    known.extend(
                        parts(own.value)
                            .into_iter()
                            .zip(parts(value))
                            .filter(|&(part, _)| terms.birth(part) == self.time),
                    );
                }
                Relation::Affine => _ = known.insert(own.value.poison, value.poison),
                _ => {}
            }
        }
        terms.substitute(term, |unknown| known.get(&unknown).copied())
    }
}
