//! Memory as its history: the writes and the events that led to it.
//!
//! A load looks back through that history for the store that it reads, as far as alias analysis lets it. The solver sees
//! none of this, only the values that come out.

mod read;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::lanes::Lane;
use super::code::tbaa::Tag;
use super::meaning::Scalar;
use super::meaning::pointer::{Kind, Objects};
use super::terms::{Term, Terms};

/// A state of memory. It comes after those that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Memory(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum History {
    Entry,
    Write(Memory, Write),
    /// After a call or some turns of a loop. The number tells one such event from another.
    Event(Memory, usize, Clobber),
    Choose(Term, Memory, Memory),
}

/// Some bytes that are accessed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: Term,
    pub provenance: Term,
    pub size: Term,
    pub tag: Option<Rc<Tag>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub to: Location,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Value(Scalar),
    /// One byte, over and over.
    Repeated(Scalar),
    CopyOf(Location),
    /// The start or the end of a slot's lifetime.
    Lifetime {
        starts: bool,
    },
}

/// What an event may do to memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clobber {
    /// It may write through pointers with these provenances.
    pub through: Vec<Term>,
    /// It may write to any object that is captured.
    pub elsewhere: bool,
    pub errno: bool,
    /// It may write memory that only callees can reach.
    pub hidden: bool,
    pub frees: bool,
}

struct State {
    history: History,
    /// Which event came last, and which came last of those that may free. Each chooses among numbers.
    clock: Term,
    epoch: Term,
}

pub struct Memories<'t> {
    terms: &'t Terms,
    is_big_endian: bool,
    states: Vec<State>,
    ids: FxHashMap<History, Memory>,
    reads: FxHashMap<(Memory, Location, Lane), Scalar>,
}

impl Location {
    pub fn new(pointer: Scalar, size: Term, tag: Option<Rc<Tag>>) -> Location {
        Location { address: pointer.bits, provenance: pointer.provenance, size, tag }
    }

    pub fn pointer(&self) -> Scalar {
        Scalar { provenance: self.provenance, ..Scalar::defined(self.address) }
    }

    fn in_case(&self, terms: &Terms, case: Term) -> Location {
        Location {
            address: terms.in_case(self.address, case),
            provenance: terms.chosen(self.provenance, case),
            ..self.clone()
        }
    }

    /// How far `other` starts after this one, if that is a constant.
    fn distance_to(&self, terms: &Terms, other: &Location) -> Option<i128> {
        let have_one_width = terms.width(self.address) == terms.width(other.address);
        have_one_width.then(|| terms.signed_value(terms.subtract(other.address, self.address)))?
    }

    /// The offset of `inner`, if it is known to lie within this one.
    pub fn holds(&self, terms: &Terms, inner: &Location) -> Option<u64> {
        let offset = self.distance_to(terms, inner)?;
        if offset == 0 && self.size == inner.size {
            return Some(0);
        }
        let room =
            terms.signed_value(self.size)?.checked_sub(terms.signed_value(inner.size).filter(|&size| size >= 0)?)?;
        u64::try_from(offset).ok().filter(|_| offset <= room)
    }

    /// Whether the two may overlap, given that both are accessed, one of them is written, and neither access is undefined.
    pub fn may_alias(&self, terms: &Terms, objects: &Objects, other: &Location) -> bool {
        let ends_by = |first: &Location, distance: i128| {
            terms.signed_value(first.size).is_some_and(|size| (0..=distance).contains(&size))
        };
        let is_beside =
            self.distance_to(terms, other).is_some_and(|distance| ends_by(self, distance) || ends_by(other, -distance));
        let has_other_type =
            self.tag.as_ref().zip(other.tag.as_ref()).is_some_and(|(one, other)| !one.may_alias(other));
        !(is_beside || has_other_type || objects.are_apart(self.provenance, other.provenance))
    }
}

impl Clobber {
    fn may_write(&self, terms: &Terms, objects: &Objects, location: &Location) -> bool {
        const ERRNO_BYTES: u128 = 4;
        let is_out_of_reach = || objects.all(location.provenance, |object| object.is_local() && !object.is_captured);
        let may_be_errno = || {
            terms.value(location.size).is_none_or(|size| size <= ERRNO_BYTES)
                && !objects.all(location.provenance, |object| object.is_slot())
        };
        self.through.iter().any(|&provenance| !objects.are_apart(provenance, location.provenance))
            || ((self.elsewhere || (self.errno && may_be_errno())) && !is_out_of_reach())
    }

    fn writes_nothing(&self) -> bool {
        *self == Clobber::default()
    }
}

impl<'t> Memories<'t> {
    pub const AT_ENTRY: Memory = Memory(0);
    const CLOCK_BITS: u32 = 32;

    pub fn new(terms: &'t Terms, is_big_endian: bool) -> Self {
        let mut memories = Memories {
            terms,
            is_big_endian,
            states: Vec::new(),
            ids: FxHashMap::default(),
            reads: FxHashMap::default(),
        };
        memories.make(History::Entry);
        memories
    }

    pub fn history(&self, memory: Memory) -> &History {
        &self.states[memory.0 as usize].history
    }

    pub fn clock(&self, memory: Memory) -> Term {
        self.states[memory.0 as usize].clock
    }

    /// When the last events before two states are one and the same.
    pub fn same_clock(&self, one: Memory, other: Memory) -> Term {
        let (terms, one, other) = (self.terms, self.clock(one), self.clock(other));
        if one == other { terms.boolean(true) } else { terms.map_alternatives(one, |event| terms.equal(other, event)) }
    }

    pub fn make(&mut self, history: History) -> Memory {
        if let Some(&known) = self.ids.get(&history) {
            return known;
        }
        let (terms, memory) = (self.terms, Memory(self.states.len() as u32));
        let now = || terms.constant(memory.0.into(), Self::CLOCK_BITS);
        let times = |memory: &Memory| (self.states[memory.0 as usize].clock, self.states[memory.0 as usize].epoch);
        let (clock, epoch) = match &history {
            History::Entry => (now(), now()),
            History::Write(before, _) => times(before),
            History::Event(before, _, clobber) => (now(), if clobber.frees { now() } else { times(before).1 }),
            History::Choose(condition, then, otherwise) => {
                let (then, otherwise) = (times(then), times(otherwise));
                (terms.choose(*condition, then.0, otherwise.0), terms.choose(*condition, then.1, otherwise.1))
            }
        };
        self.ids.insert(history.clone(), memory);
        self.states.push(State { history, clock, epoch });
        memory
    }

    pub fn choose(&mut self, condition: Term, then: Memory, otherwise: Memory) -> Memory {
        match self.terms.value(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None if then < otherwise => self.make(History::Choose(condition, then, otherwise)),
            None => self.make(History::Choose(self.terms.not(condition), otherwise, then)),
        }
    }

    /// The earliest state that holds just the same bytes.
    pub fn as_last_written(&self, mut memory: Memory) -> Memory {
        while let History::Event(before, _, clobber) = self.history(memory)
            && clobber.writes_nothing()
        {
            memory = *before;
        }
        memory
    }

    /// Whether the object with this provenance has not been freed.
    pub fn is_allocated(&self, objects: &Objects, memory: Memory, provenance: Term) -> Term {
        let terms = self.terms;
        terms.map_alternatives(provenance, |object| match objects.known.get(&object) {
            // An argument may dangle from the start.
            Some(known) if !known.can_be_freed && matches!(known.kind, Kind::Argument { .. }) => {
                terms.unknown("allocated on entry", (), &[object], 1)
            }
            Some(known) if !known.can_be_freed => terms.boolean(true),
            _ => terms.map_alternatives(self.states[memory.0 as usize].epoch, |epoch| {
                terms.unknown("allocated", epoch, &[object], 1)
            }),
        })
    }

    /// All that may have been done to memory on the way from `start` to `end`.
    pub fn clobber_between(&self, start: Memory, end: Memory) -> Clobber {
        let (mut all, mut seen, mut pending) = (Clobber::default(), FxHashSet::from_iter([start]), vec![end]);
        while let Some(memory) = pending.pop() {
            if !seen.insert(memory) {
                continue;
            }
            match self.history(memory) {
                History::Entry => {}
                History::Write(before, write) => {
                    all.through.push(write.to.provenance);
                    pending.push(*before);
                }
                History::Event(before, _, clobber) => {
                    all.through.extend(&clobber.through);
                    all.elsewhere |= clobber.elsewhere || clobber.errno;
                    all.hidden |= clobber.hidden;
                    all.frees |= clobber.frees;
                    pending.push(*before);
                }
                History::Choose(_, then, otherwise) => pending.extend([then, otherwise]),
            }
        }
        all
    }
}

fn is_constant(objects: &Objects, provenance: Term) -> bool {
    objects.all(provenance, |object| object.kind == Kind::Global { is_constant: true })
}
