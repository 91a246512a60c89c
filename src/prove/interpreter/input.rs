//! All that a run takes from outside. It starts empty, and a [`Chooser`] answers each question when a run first asks.

use std::collections::BTreeMap;

use super::bytes::{Byte, Bytes};
use super::program::{MOST_OBJECTS, Program};
use super::value::{Lane, Object, Pointer, Scalar};

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub answers: BTreeMap<(Question, Scalar), Answer>,
    /// Of each [`Object::Given`].
    pub extents: Vec<Extent>,
    /// By the number of the call.
    pub conducts: BTreeMap<usize, Conduct>,
    pub(super) questions: u32,
    pub(super) natures: BTreeMap<Object, Nature>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    Argument {
        index: usize,
        lane: usize,
    },
    Memory {
        origin: Origin,
        offset: i64,
    },
    /// Of an observable call, by its number.
    Result {
        call: usize,
        lane: usize,
    },
    /// Of a call that LLVM may move, repeat or delete. It depends on the arguments that are numbers, and no more.
    QuietResult {
        callee: Object,
        arguments: Vec<(Scalar, u128)>,
        lane: usize,
    },
    /// What a target takes an `undef` or frozen poison to be.
    Pick(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub lane: Lane,
    /// How many questions there had been when it was first asked. `None` if the latest trial did not ask it.
    pub asked_at: Option<u32>,
}

/// Where bytes come from that the function did not write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Entry(Object),
    /// What the call of this number wrote.
    Write(usize),
    /// The object that the call of this number allocated.
    Allocation(usize),
}

/// Where an object starts and ends, from its anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub start: i64,
    pub end: i64,
}

/// What a declared callee does in one call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conduct {
    pub ending: Ending,
    /// Where it writes, and how many bytes.
    pub write: Option<(Target, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Returns,
    Exits,
    Unwinds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Argument(usize),
    At(Pointer),
}

/// What the promises about a call leave its callee free to do.
pub struct Options {
    pub may_unwind: bool,
    pub writes: Vec<(Target, u64)>,
}

/// What a declared callee is like in all its calls, on both sides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Nature {
    pub is_observable: bool,
    pub returned_argument: Option<usize>,
    pub allocates: bool,
}

pub trait Chooser {
    /// It may add an object for a pointer to point to.
    fn value(&mut self, question: &Question, scalar: Scalar, input: &mut Input, program: &Program) -> Lane;

    fn conduct(&mut self, options: &Options) -> Conduct;
}

impl Extent {
    /// Room for most fields and indices, on either side of a pointer.
    pub const AMPLE: Extent = Extent { start: -(1 << 16), end: 1 << 16 };

    pub fn holds(self, offset: i64, size: u64) -> bool {
        self.start <= offset && offset.checked_add_unsigned(size).is_some_and(|end| end <= self.end)
    }
}

impl Input {
    /// A pointer to the anchor of a new object, or null if there is no room for one.
    pub fn add_object(&mut self, extent: Extent) -> Pointer {
        if self.extents.len() >= MOST_OBJECTS as usize {
            return Pointer::NULL;
        }
        self.extents.push(extent);
        Pointer::to(Object::Given(self.extents.len() as u32 - 1), 0)
    }

    /// The last answer about memory that starts at or before `offset`.
    fn cell_before(&self, origin: Origin, offset: i64) -> Option<(i64, Scalar)> {
        match self.answers.range(..=(Question::Memory { origin, offset }, Scalar::Pointer)).next_back()?.0 {
            &(Question::Memory { origin: found, offset }, scalar) if found == origin => Some((offset, scalar)),
            _ => None,
        }
    }
}

/// The two modules and one input.
pub struct World<'w, 'm> {
    pub program: &'w mut Program<'m>,
    pub input: &'w mut Input,
    pub chooser: &'w mut dyn Chooser,
}

impl World<'_, '_> {
    pub(super) fn ask(&mut self, question: Question, scalar: Scalar) -> Lane {
        let key = (question, scalar);
        self.input.questions += 1;
        if let Some(answer) = self.input.answers.get_mut(&key) {
            answer.asked_at.get_or_insert(self.input.questions);
            return answer.lane;
        }
        let lane = self.chooser.value(&key.0, scalar, self.input, self.program);
        self.input.answers.insert(key, Answer { lane, asked_at: Some(self.input.questions) });
        lane
    }

    /// Replaces each [`Byte::Given`] with the input's answer. Memory that no run has read yet takes the type that it
    /// is first read as, so that a pointer is found where one is wanted.
    pub fn resolve(&mut self, bytes: &mut [Byte], scalar: Scalar) {
        if let Some(&Byte::Given(origin, start)) = bytes.first()
            && (start..).zip(&*bytes).all(|(offset, &byte)| byte == Byte::Given(origin, offset))
            && self.cell_within(origin, start, start + bytes.len() as i64).is_none_or(|cell| cell == (start, scalar))
        {
            bytes.copy_from_slice(&self.cell(origin, start, scalar));
        }
        for index in 0..bytes.len() {
            let Byte::Given(origin, offset) = bytes[index] else { continue };
            let (start, scalar) = self.cell_within(origin, offset, offset + 1).unwrap_or_else(|| {
                let is_unread = |size: &i64| self.cell_within(origin, offset, offset + size).is_none();
                let mut sizes = [8, 4, 2].into_iter().filter(|&size| index + size as usize <= bytes.len());
                (offset, Scalar::Integer(8 * sizes.find(is_unread).unwrap_or(1) as u32))
            });
            bytes[index] = self.cell(origin, start, scalar)[(offset - start) as usize];
        }
    }

    fn cell_within(&self, origin: Origin, start: i64, end: i64) -> Option<(i64, Scalar)> {
        let (offset, scalar) = self.input.cell_before(origin, end - 1)?;
        (offset + self.program.size_of(scalar) as i64 > start).then_some((offset, scalar))
    }

    fn cell(&mut self, origin: Origin, offset: i64, scalar: Scalar) -> Bytes {
        let lane = self.ask(Question::Memory { origin, offset }, scalar);
        self.program.encode(lane, scalar)
    }
}
