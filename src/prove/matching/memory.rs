//! Shows that the target's memory may replace the source's.
//!
//! Both histories are followed back to where they meet, which leaves two lists of writes, each with the paths on which it
//! is made. Then the last write to some place is compared with what the other side has there. If they agree, that place
//! is settled: all writes to it go, and others become the last.

use std::collections::BTreeMap;

use super::refine::Refiner;
use crate::prove::code::ScalarType;
use crate::prove::encode::{Role, World};
use crate::prove::failure::Mismatch;
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::Kind;
use crate::prove::memory::{Content, History, Location, Memory, Write};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::{FALSE, Operator, TRUE, Term};

/// When two memories are compared, which says what of them counts.
#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// The target goes on with the source's memory.
    Event,
    /// The same, but for the values of some types that some places hold.
    Turn(&'a [(Location, ScalarType)]),
    /// The slots are about to go.
    Return,
    Load(&'a Location),
}

struct Pending {
    paths: Term,
    write: Write,
}

const SOURCE: usize = Role::Source as usize;
const TARGET: usize = Role::Target as usize;

struct Comparison<'a, 't> {
    refiner: &'a Refiner<'t>,
    world: &'t World<'t>,
    moment: Moment<'a>,
    memories: [Memory; 2],
    /// The latest first.
    pending: [Vec<Pending>; 2],
}

pub fn same_memory(refiner: &Refiner, attempt: Attempt, memories: [Memory; 2], moment: Moment) -> Result<(), Mismatch> {
    if memories[SOURCE] == memories[TARGET] {
        return Ok(());
    }
    let mut comparison = Comparison { refiner, world: refiner.world, moment, memories, pending: Default::default() };
    let is_same =
        comparison.unwind(attempt) && comparison.leave_out_the_dead(attempt) && comparison.settle_all(attempt);
    if is_same { Ok(()) } else { Err(Mismatch::Memory) }
}

/// A quick look at whether it is worth asking if two pointers are equal.
pub fn may_be_one_address(world: &World, one: Value, other: Value) -> bool {
    let terms = world.terms;
    if let Some(distance) = terms.distance(one.bits, other.bits) {
        return distance == 0;
    }
    let objects = terms.alternatives(other.provenance);
    let is_derived =
        |provenance| terms.operator(provenance) == Operator::Choose || !terms.node(provenance).operands.is_empty();
    terms.alternatives(one.provenance).iter().any(|object| objects.contains(object))
        || (is_derived(one.provenance)
            && is_derived(other.provenance)
            && terms.samples(one.bits) == terms.samples(other.bits))
}

impl Comparison<'_, '_> {
    /// Fails if an event happens on one side only, or a cell is written in part.
    fn unwind(&mut self, attempt: Attempt) -> bool {
        let (terms, memories) = (self.world.terms, self.world.memories);
        let mut frontier =
            BTreeMap::from([(self.memories[SOURCE], [TRUE, FALSE]), (self.memories[TARGET], [FALSE, TRUE])]);
        while let Some((memory, paths)) = frontier.pop_last() {
            let history = memories.history(memory);
            for side in [SOURCE, TARGET] {
                let alone = terms.and_not(paths[side], paths[1 - side]);
                if !terms.overlaps(attempt.case, alone) {
                    continue;
                }
                let mut go_on = |before: Memory, paths: Term| {
                    let known = &mut frontier.entry(before).or_insert([FALSE; 2])[side];
                    *known = terms.or(*known, paths);
                };
                let alone = terms.given(alone, attempt.case);
                match (&*history, self.moment) {
                    (History::Choose(condition, then, otherwise), _) => {
                        go_on(*then, terms.and(alone, *condition));
                        go_on(*otherwise, terms.and_not(alone, *condition));
                    }
                    (History::Write(before, write), Moment::Turn(cells))
                        if let Some((place, ty)) = cells.iter().find(|(place, _)| write.goes_to(terms, place)) =>
                    {
                        if !write.is_whole_value(terms, place, *ty) {
                            return false;
                        }
                        go_on(*before, alone);
                    }
                    (History::Write(before, write), _) => {
                        if self.counts(side, memory, *before, write) {
                            self.pending[side].push(Pending {
                                paths: terms.and_not(alone, terms.is_zero(write.to.size)),
                                write: write.clone(),
                            });
                        }
                        go_on(*before, alone);
                    }
                    (History::Event(before, clobber), Moment::Load(place))
                        if !memories.may_write(memory, clobber, &place.footprint()) =>
                    {
                        go_on(*before, alone)
                    }
                    _ if self.world.obligations.holds(attempt, terms.not(alone)) => {}
                    _ => return false,
                }
            }
        }
        !terms.is_exhausted()
    }

    fn counts(&self, side: usize, memory: Memory, before: Memory, write: &Write) -> bool {
        let (world, terms) = (self.world, self.world.terms);
        let is_all = |test: fn(Kind) -> bool| world.objects.all(write.to.provenance, |object| test(object.kind));
        let is_seen = match self.moment {
            Moment::Load(place) => world.memories.may_alias(memory, &write.to.footprint(), &place.footprint()),
            Moment::Return => !world.objects.all(write.to.provenance, |object| object.is_dead_at_return),
            // Nobody has the address of a slot that the target lacks, or the two would differ in that.
            _ if side == SOURCE && is_all(|kind| kind == Kind::Slot { is_paired: false }) => false,
            Moment::Event | Moment::Turn(_) => true,
        };
        // The source's write of what was there can only lose provenance or spread poison.
        let writes_what_was_there = || match write.content {
            Content::Value(value) if side == SOURCE && terms.width(value.bits).is_multiple_of(8) => {
                let must_initialize =
                    world.target.code.attributes.parameters.iter().any(|parameter| !parameter.initializes.is_empty());
                let there = world.memories.read(before, &write.to, value.ty(terms));
                !must_initialize
                    && (there.bits, there.provenance) == (value.bits, value.provenance)
                    && terms.entails(there.poison, value.poison)
            }
            Content::Copy(from, ref original) if side == SOURCE => {
                original.holds(terms, &write.to) == Some(0)
                    && from == world.memories.last_to_touch(before, Some(&[original.footprint()]))
            }
            _ => false,
        };
        is_seen && !writes_what_was_there()
    }

    /// What is in a slot counts only where the source's is alive, and there the target's must be too.
    fn leave_out_the_dead(&mut self, attempt: Attempt) -> bool {
        let (world, terms) = (self.world, self.world.terms);
        let is_live = |side: usize, slot| world.memories.is_live(self.memories[side], slot);
        for Pending { paths, write } in self.pending.iter_mut().flatten() {
            let slot = write.to.provenance;
            if world.objects.get(slot).is_some_and(|object| object.kind == Kind::Slot { is_paired: true }) {
                *paths = terms.and(*paths, is_live(SOURCE, slot));
            }
            if let Content::Lifetime { starts } = write.content {
                if !world.obligations.holds(attempt, terms.implies(is_live(SOURCE, slot), is_live(TARGET, slot))) {
                    return false;
                }
                let byte = ScalarType::Bits(8);
                write.content =
                    Content::Repeated(if starts { world.undefs.constant(byte) } else { Value::poison(terms, byte) });
            }
        }
        true
    }

    fn settle_all(&mut self, attempt: Attempt) -> bool {
        self.cut_into_pieces();
        for depth in [Depth::Logic, attempt.depth] {
            while self.settle_some(attempt.at_most(depth)) {}
            let (terms, all) = (self.world.terms, self.pending.iter().flatten());
            let rest = terms.any(all.map(|pending| pending.paths));
            if rest == FALSE
                || (!terms.entails(attempt.case, rest) && self.world.obligations.holds(attempt, terms.not(rest)))
            {
                return true;
            }
        }
        false
    }

    /// Cuts each write where another starts or ends in it, so that two are at one place or apart.
    fn cut_into_pieces(&mut self) {
        let terms = self.world.terms;
        let range = |to: &Location| Some((terms.split_constant(to.address), to.length(terms)?));
        let ranges = self.pending.iter().flatten().filter_map(|pending| range(&pending.write.to));
        let bounds: std::collections::BTreeSet<(Term, i128)> =
            ranges.flat_map(|((base, start), length)| [(base, start), (base, start + length)]).collect();
        for side in [SOURCE, TARGET] {
            for whole in std::mem::take(&mut self.pending[side]) {
                let pieces = range(&whole.write.to).and_then(|((base, start), length)| {
                    let cuts: Vec<i128> =
                        bounds.range((base, start)..=(base, start + length)).map(|&(_, bound)| bound - start).collect();
                    let piece = |ends: &[i128]| {
                        let to = whole.write.to.part(terms, ends[0], ends[1] - ends[0]);
                        Some(Pending {
                            paths: whole.paths,
                            write: Write { content: self.part_of(&whole.write, &to)?, to },
                        })
                    };
                    terms.spend(cuts.len());
                    cuts.windows(2).map(piece).collect::<Option<Vec<_>>>().filter(|pieces| pieces.len() > 1)
                });
                self.pending[side].extend(pieces.unwrap_or_else(|| vec![whole]));
            }
        }
    }

    /// Just what a write leaves at a place in it. A part of a pointer is not the same as a part of its address.
    fn part_of(&self, write: &Write, place: &Location) -> Option<Content> {
        let (terms, offset) = (self.world.terms, write.to.holds(self.world.terms, place)?);
        match &write.content {
            content if write.to.size == place.size => Some(content.clone()),
            Content::Value(value) if !value.is_pointer() || terms.value(value.provenance) == Some(0) => self
                .world
                .memories
                .written(write, place, ScalarType::Bits(8 * place.length(terms)? as u32))
                .map(Content::Value),
            Content::Repeated(byte) => Some(Content::Repeated(*byte)),
            Content::Copy(memory, from) => Some(Content::Copy(*memory, from.part(terms, offset, place.length(terms)?))),
            Content::Value(_) | Content::Cell(_) | Content::Lifetime { .. } => None,
        }
    }

    /// One pass over the writes. It says whether that got anywhere.
    fn settle_some(&mut self, attempt: Attempt) -> bool {
        let (terms, mut has_settled) = (self.world.terms, false);
        self.pending.iter_mut().for_each(|all| all.retain(|pending| terms.overlaps(attempt.case, pending.paths)));
        for side in [TARGET, SOURCE] {
            for index in 0..self.pending[side].len() {
                let mut rest = self.where_last(attempt, side, index);
                for other in 0..self.pending[1 - side].len() {
                    if !terms.overlaps(attempt.case, rest) || !terms.spend(1) {
                        break;
                    }
                    let writes = if side == SOURCE { [index, other] } else { [other, index] };
                    let settled = self.where_both_agree(attempt, writes, rest);
                    if settled != FALSE {
                        [SOURCE, TARGET]
                            .into_iter()
                            .for_each(|side| self.settle(self.pending[side][writes[side]].write.to.clone(), settled));
                        (rest, has_settled) = (terms.and_not(rest, settled), true);
                    }
                }
                if terms.overlaps(attempt.case, rest) && self.is_there_anyway(attempt.within(terms, rest), side, index)
                {
                    self.settle(self.pending[side][index].write.to.clone(), rest);
                    has_settled = true;
                }
            }
        }
        has_settled && !terms.is_exhausted()
    }

    /// The paths on which a write is made, and no later one that is not settled may touch its place.
    fn where_last(&self, attempt: Attempt, side: usize, index: usize) -> Term {
        let (world, terms, Pending { paths, write }) = (self.world, self.world.terms, &self.pending[side][index]);
        let mut last = *paths;
        for later in &self.pending[side][..index] {
            let may_alias = || {
                terms.spend(1);
                world.memories.may_alias(self.memories[side], &later.write.to.footprint(), &write.to.footprint())
                    && !world.are_apart(attempt.at_most(Depth::Quick), &later.write.to, &write.to)
            };
            if last != FALSE && later.paths != FALSE && terms.overlaps(last, later.paths) && may_alias() {
                last = terms.and_not(last, later.paths);
            }
        }
        last
    }

    fn where_both_agree(&self, attempt: Attempt, indices: [usize; 2], paths: Term) -> Term {
        let (world, terms) = (self.world, self.world.terms);
        let [source, target] = [SOURCE, TARGET].map(|side| &self.pending[side][indices[side]]);
        let have_other_sizes =
            source.write.to.length(terms).zip(target.write.to.length(terms)).is_some_and(|(one, other)| one != other);
        let both = terms.and(source.paths, target.paths);
        if have_other_sizes
            || !terms.overlaps(paths, both)
            || !may_be_one_address(world, source.write.to.pointer(), target.write.to.pointer())
        {
            return FALSE;
        }
        let paths = terms.all([
            paths,
            self.where_last(attempt, SOURCE, indices[SOURCE]),
            self.where_last(attempt, TARGET, indices[TARGET]),
        ]);
        let there = attempt.within(terms, paths);
        let agree = there.case != FALSE
            && self.is_same_place(there, &source.write.to, &target.write.to)
            && self.is_same_content(there, &source.write.to, &source.write.content, &target.write.content);
        if agree { paths } else { FALSE }
    }

    /// Whether the other side ends up with what a write leaves, without a write like it.
    fn is_there_anyway(&self, attempt: Attempt, side: usize, index: usize) -> bool {
        let Write { to, content } = &self.pending[side][index].write;
        // What the write's own labels say is nothing that the other side has promised.
        let other = Content::Copy(
            self.memories[1 - side],
            if side == SOURCE { to.clone() } else { Location { labels: Default::default(), ..to.clone() } },
        );
        let [source, target] = if side == SOURCE { [content, &other] } else { [&other, content] };
        !matches!((source, target), (Content::Copy(..), Content::Copy(..)))
            && self.is_same_content(attempt, to, source, target)
    }

    fn settle(&mut self, place: Location, paths: Term) {
        let terms = self.world.terms;
        terms.spend((self.pending[SOURCE].len() + self.pending[TARGET].len()) / 2);
        // A write to anywhere in an object lies in one to the whole of it.
        let is_whole = self
            .world
            .objects
            .get(place.provenance)
            .and_then(|object| object.size)
            .is_some_and(|size| place.length(terms) == Some(size.into()));
        for pending in self.pending.iter_mut().flatten().filter(|pending| pending.paths != FALSE) {
            if place.holds(terms, &pending.write.to).is_some()
                || (is_whole && pending.write.to.provenance == place.provenance)
            {
                pending.paths = terms.and_not(pending.paths, paths);
            }
        }
    }

    fn is_same_place(&self, attempt: Attempt, source: &Location, target: &Location) -> bool {
        self.world.obligations.are_equal(attempt, source.size, target.size)
            && self.refiner.refine(attempt, source.pointer(), target.pointer()).is_ok()
    }

    fn is_same_content(&self, attempt: Attempt, place: &Location, source: &Content, target: &Content) -> bool {
        let (terms, memories) = (self.world.terms, self.world.memories);
        let refines = |source, target| match self.moment {
            Moment::Return => self.refiner.refine(attempt, source, target).is_ok(),
            _ => self.refiner.can_adopt(attempt, source, target).is_ok(),
        };
        let as_type = |content: &Content, like: Value| {
            memories.written(&Write { to: place.clone(), content: content.clone() }, place, like.ty(terms))
        };
        match (source, target) {
            _ if source == target => true,
            (Content::Repeated(byte), _) if byte.poison == TRUE => true,
            (&Content::Repeated(source), &Content::Repeated(target)) => refines(source, target),
            (Content::Copy(from, original), Content::Copy(its_from, its_original))
                if may_be_one_address(self.world, original.pointer(), its_original.pointer())
                    && self.is_same_place(attempt, original, its_original) =>
            {
                memories.region(*from) == memories.region(*its_from)
                    && same_memory(self.refiner, attempt, [*from, *its_from], Moment::Load(original)).is_ok()
            }
            (Content::Copy(from, original), _)
                if self.is_each_origin(attempt, *from, original, &|attempt, origin| {
                    self.is_same_content(attempt, place, origin, target)
                }) =>
            {
                true
            }
            (Content::Copy(..) | Content::Repeated(_), Content::Copy(from, original)) => {
                self.is_each_origin(attempt, *from, original, &|attempt, origin| {
                    self.is_same_content(attempt, place, source, origin)
                })
            }
            // An integer in place of a pointer has lost its provenance, and one of an odd width does not fill its bytes.
            (&Content::Value(value) | &Content::Cell(value), _) => {
                as_type(target, value).is_some_and(|target| refines(value, target))
            }
            (Content::Repeated(_), &Content::Value(value) | &Content::Cell(value)) => {
                as_type(source, value).is_some_and(|source| refines(source, value))
            }
            _ => false,
        }
    }

    /// Whether a test holds of all that a place may hold, if it is known just what was written there.
    fn is_each_origin(
        &self,
        attempt: Attempt,
        memory: Memory,
        place: &Location,
        test: &dyn Fn(Attempt, &Content) -> bool,
    ) -> bool {
        let (world, terms) = (self.world, self.world.terms);
        let (memory, byte) = (world.memories.last_to_touch(memory, Some(&[place.footprint()])), ScalarType::Bits(8));
        let is = |test: fn(Kind) -> bool| world.objects.all(place.provenance, |object| test(object.kind));
        let content = match &*world.memories.history(memory) {
            _ if attempt.case == FALSE => return true,
            _ if terms.is_exhausted() => None,
            _ if is(|kind| kind == Kind::Global { is_constant: true }) => {
                place.length(terms).filter(|length| (1..=16).contains(length)).and_then(|length| {
                    let value = world.memories.read(memory, place, ScalarType::Bits(8 * length as u32));
                    terms.value(value.bits).map(|_| Content::Value(value))
                })
            }
            &History::Choose(condition, then, otherwise) => {
                let mut cases = [(condition, then), (terms.not(condition), otherwise)].into_iter();
                return cases
                    .all(|(case, memory)| self.is_each_origin(attempt.within(terms, case), memory, place, test));
            }
            History::Write(_, Write { to, content: Content::Lifetime { starts } })
                if to.provenance == place.provenance =>
            {
                Some(Content::Repeated(if *starts { world.undefs.constant(byte) } else { Value::poison(terms, byte) }))
            }
            History::Write(_, write) => {
                self.part_of(write, place).filter(|content| !matches!(content, Content::Cell(_)))
            }
            History::Start(_) if is(|kind| matches!(kind, Kind::Slot { .. })) => {
                Some(Content::Repeated(world.undefs.constant(byte)))
            }
            History::Event(_, clobber) => clobber
                .makes
                .filter(|&(made, _)| made == place.provenance)
                .and_then(|(_, byte)| byte)
                .map(Content::Repeated),
            History::Start(_) => None,
        };
        content.is_some_and(|content| test(attempt, &content))
    }
}
