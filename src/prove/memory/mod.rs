//! Memory as its history: the writes and the events that led to it.
//!
//! A load looks back through that history for the store that it reads, as far as alias analysis lets it. The solver sees
//! none of this, only the values that come out.
//!
//! Memory falls into *regions*, each with a history of its own. A slot or a `noalias` argument that never escapes is
//! one, so a call cannot tell what was done to it. All the rest is the shared region.

mod location;
mod read;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::ScalarType;
use super::meaning::Value;
use super::meaning::objects::{Kind, Objects};
use super::meaning::undef::Undefs;
use super::terms::{FALSE, TRUE, Term, Terms, Time};
pub use location::{Footprint, Labels, Location, Scopes};

pub type Region = usize;

pub const SHARED: Region = 0;

/// A state of one region. It comes after those that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Memory(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum History {
    Start(Region),
    Write(Memory, Write),
    /// After a call or some turns of a loop.
    Event(Memory, Clobber),
    Choose(Term, Memory, Memory),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub to: Location,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Value(Value),
    /// One byte, over and over.
    Repeated(Value),
    /// What another place held.
    Copy(Memory, Location),
    /// The start or the end of a slot's lifetime.
    Lifetime {
        starts: bool,
    },
    /// No store, but what a load of just this place and type gives at the start of a turn.
    Cell(Value),
}

impl Write {
    /// Whether it leaves one value of a type at a place. A load of other bytes would lose provenance or spread poison.
    pub fn is_whole_value(&self, terms: &Terms, place: &Location, ty: ScalarType) -> bool {
        self.to.address == place.address
            && matches!(self.content, Content::Value(value) | Content::Cell(value) if value.ty(terms) == ty)
    }

    /// Whether it plainly changes some bytes of a place. The start or the end of a lifetime is more than that.
    pub fn goes_to(&self, terms: &Terms, place: &Location) -> bool {
        place.overlap(terms, &self.to) == Some(TRUE) && !matches!(self.content, Content::Lifetime { .. })
    }
}

/// What an event may do to a region.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clobber {
    pub time: Time,
    pub through: Vec<Footprint>,
    /// It may write to any object that has escaped, unless these labels say that it does not.
    pub elsewhere: Option<Labels>,
    pub errno: bool,
    /// It may write what only callees can reach.
    pub hidden: bool,
    /// Whether it may write `undef`, or start or end a lifetime. Only a loop does.
    pub writes_undef: bool,
    pub marks_lifetimes: bool,
    /// An object that it makes, and the byte that this is filled with, if any.
    pub makes: Option<(Term, Option<Value>)>,
}

struct Node {
    history: Rc<History>,
    region: Region,
    birth: Time,
    /// Whether any store of a value that may be `undef` leads to it.
    has_undef: bool,
}

pub struct Memories<'t> {
    terms: &'t Terms,
    objects: &'t Objects<'t>,
    undefs: &'t Undefs<'t>,
    is_big_endian: bool,
    /// Whether an unknown integer is read byte by byte, so that loads of different widths are related.
    pub is_bytewise: bool,
    nodes: RefCell<Vec<Node>>,
    ids: RefCell<FxHashMap<Rc<History>, Memory>>,
    reads: RefCell<FxHashMap<(Memory, Location, ScalarType), Value>>,
    lifetimes: RefCell<FxHashMap<(Memory, Term), Term>>,
}

impl<'t> Memories<'t> {
    pub fn new(terms: &'t Terms, objects: &'t Objects<'t>, undefs: &'t Undefs<'t>, is_big_endian: bool) -> Self {
        let (nodes, ids, reads, lifetimes) = Default::default();
        Memories { terms, objects, undefs, is_big_endian, is_bytewise: false, nodes, ids, reads, lifetimes }
    }

    fn with_node<T>(&self, memory: Memory, read: impl FnOnce(&Node) -> T) -> T {
        read(&self.nodes.borrow()[memory.0 as usize])
    }

    pub fn history(&self, memory: Memory) -> Rc<History> {
        self.terms.spend(1);
        self.with_node(memory, |node| node.history.clone())
    }

    pub fn birth(&self, memory: Memory) -> Time {
        self.with_node(memory, |node| node.birth)
    }

    pub fn region(&self, memory: Memory) -> Region {
        self.with_node(memory, |node| node.region)
    }

    pub fn make(&self, history: History) -> Memory {
        if let Some(&known) = self.ids.borrow().get(&history) {
            return known;
        }
        let terms = self.terms;
        let of = |memory: Memory| self.with_node(memory, |node| (node.birth, node.has_undef));
        let (before, (birth, has_undef)) = match &history {
            History::Start(_) => (None, (0, false)),
            History::Event(before, clobber) => (Some(*before), (clobber.time, clobber.writes_undef)),
            History::Choose(condition, then, otherwise) => {
                (Some(*then), (of(*otherwise).0.max(terms.birth(*condition)), of(*otherwise).1))
            }
            History::Write(before, Write { to, content }) => {
                let birth = match content {
                    Content::Value(value) | Content::Repeated(value) | Content::Cell(value) => value.birth(terms),
                    Content::Copy(memory, from) => of(*memory).0.max(from.birth(terms)),
                    Content::Lifetime { .. } => 0,
                };
                (Some(*before), (birth.max(to.birth(terms)), self.writes_undef(content)))
            }
        };
        let region = match history {
            History::Start(region) => region,
            _ => before.map_or(SHARED, |before| self.with_node(before, |node| node.region)),
        };
        let (its_birth, its_undef) = before.map_or((0, false), of);
        let (history, mut nodes) = (Rc::new(history), self.nodes.borrow_mut());
        nodes.push(Node {
            history: history.clone(),
            region,
            birth: birth.max(its_birth),
            has_undef: has_undef || its_undef,
        });
        self.ids.borrow_mut().insert(history, Memory(nodes.len() as u32 - 1));
        terms.spend(4);
        Memory(nodes.len() as u32 - 1)
    }

    pub fn write(&self, before: Memory, to: Location, content: Content) -> Memory {
        self.make(History::Write(before, Write { to, content }))
    }

    pub fn choose(&self, condition: Term, then: Memory, otherwise: Memory) -> Memory {
        match condition {
            FALSE => otherwise,
            TRUE => then,
            _ if then == otherwise => then,
            _ if then < otherwise => self.make(History::Choose(condition, then, otherwise)),
            _ => self.make(History::Choose(self.terms.not(condition), otherwise, then)),
        }
    }

    /// Whether two places in a region may overlap.
    pub fn may_alias(&self, memory: Memory, one: &Footprint, other: &Footprint) -> bool {
        one.may_alias(self.terms, self.with_node(memory, |node| node.region == SHARED).then_some(self.objects), other)
    }

    pub fn may_write(&self, memory: Memory, clobber: &Clobber, place: &Footprint) -> bool {
        const ERRNO_BYTES: u128 = 4;
        let (terms, objects) = (self.terms, self.objects);
        let is_in_reach =
            || !place.provenance.is_some_and(|provenance| objects.is_out_of_reach(provenance, clobber.time));
        let may_be_errno = || {
            place.bytes.and_then(|(_, size)| terms.value(size)).is_none_or(|size| size <= ERRNO_BYTES)
                && !place.provenance.is_some_and(|provenance| {
                    objects.all(provenance, |object| matches!(object.kind, Kind::Slot { .. } | Kind::Heap))
                })
        };
        let is_made = |(made, _)| place.provenance.is_none_or(|provenance| !objects.are_apart(made, provenance));
        terms.spend(clobber.through.len());
        clobber.through.iter().any(|footprint| self.may_alias(memory, footprint, place))
            || clobber.makes.is_some_and(is_made)
            || (clobber.elsewhere.as_ref().is_some_and(|labels| !labels.are_apart(terms, &place.labels))
                && is_in_reach())
            || (clobber.errno && may_be_errno() && is_in_reach())
    }

    /// Goes back past the writes and events that leave some places alone. `None` stands for all that a callee can see.
    pub fn last_to_touch(&self, mut memory: Memory, places: Option<&[Footprint]>) -> Memory {
        while !self.terms.is_exhausted() {
            memory = match (&*self.history(memory), places) {
                (History::Write(before, write), Some(places))
                    if !places.iter().any(|place| self.may_alias(memory, &write.to.footprint(), place)) =>
                {
                    *before
                }
                (History::Event(before, clobber), Some(places))
                    if !places.iter().any(|place| self.may_write(memory, clobber, place)) =>
                {
                    *before
                }
                (History::Event(before, clobber), None)
                    if *clobber == (Clobber { time: clobber.time, ..Clobber::default() }) =>
                {
                    *before
                }
                _ => break,
            };
        }
        memory
    }

    /// Whether the lifetime of a slot has started and not ended.
    pub fn is_live(&self, memory: Memory, slot: Term) -> Term {
        if let Some(&known) = self.lifetimes.borrow().get(&(memory, slot)) {
            return known;
        }
        let terms = self.terms;
        let is_live = match &*self.history(memory) {
            _ if terms.is_exhausted() => FALSE,
            History::Start(_) => TRUE,
            History::Write(_, Write { to, content: Content::Lifetime { starts } }) if to.provenance == slot => {
                terms.boolean(*starts)
            }
            History::Event(_, clobber)
                if clobber.marks_lifetimes && clobber.through.iter().any(|each| each.provenance == Some(slot)) =>
            {
                terms.unknown_at(clobber.time, "alive", (memory, slot), &[], 1)
            }
            History::Write(before, _) | History::Event(before, _) => self.is_live(*before, slot),
            History::Choose(condition, then, otherwise) => {
                terms.choose(*condition, self.is_live(*then, slot), self.is_live(*otherwise, slot))
            }
        };
        self.lifetimes.borrow_mut().insert((memory, slot), is_live);
        is_live
    }

    /// The writes and events on the way from `start` to `end`.
    pub fn between(&self, start: Memory, end: Memory) -> Vec<Rc<History>> {
        let (mut all, mut seen, mut pending) = (Vec::new(), FxHashSet::from_iter([start]), vec![end]);
        while let Some(memory) = pending.pop() {
            let history = self.history(memory);
            match *history {
                _ if !seen.insert(memory) => {}
                History::Start(_) => {}
                History::Write(before, _) | History::Event(before, _) => {
                    pending.push(before);
                    all.push(history);
                }
                History::Choose(_, then, otherwise) => pending.extend([then, otherwise]),
            }
        }
        all
    }

    pub fn writes_undef(&self, content: &Content) -> bool {
        match content {
            Content::Value(value) | Content::Repeated(value) | Content::Cell(value) => value.undef != FALSE,
            Content::Copy(memory, from) => {
                self.with_node(*memory, |node| node.has_undef) || self.may_start_undef(*memory, from)
            }
            Content::Lifetime { .. } => false,
        }
    }

    /// Whether a place may be in an object that is made without contents.
    fn may_start_undef(&self, memory: Memory, place: &Location) -> bool {
        let is_fresh = |object: &super::meaning::objects::Object| matches!(object.kind, Kind::Slot { .. } | Kind::Heap);
        let is_private = self.with_node(memory, |node| node.region != SHARED);
        self.objects.any(place.provenance, is_fresh) || (is_private && !self.objects.all(place.provenance, |_| true))
    }
}
