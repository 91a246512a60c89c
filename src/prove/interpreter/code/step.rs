//! An instruction, decoded.

use std::rc::Rc;

use super::claims::Claims;
use crate::ir::{ItemId, LocalId};
use crate::prove::interpreter::arithmetic::Flags;
use crate::prove::interpreter::arithmetic::float::FloatOp;
use crate::prove::interpreter::arithmetic::integer::IntegerOp;
use crate::prove::interpreter::arithmetic::x86::X86Op;
use crate::prove::interpreter::memory::aliasing::TagId;
use crate::prove::interpreter::shape::Shape;
use crate::prove::interpreter::value::{Scalar, SiteId, Value};
use crate::syntax;

pub struct Step<'m> {
    pub site: SiteId,
    /// The register that gets its result.
    pub local: LocalId,
    pub operation: Operation<'m>,
    pub operands: Vec<Operand>,
    pub checks: Option<Box<Checks>>,
}

pub enum Operand {
    Register(LocalId),
    Constant(Value),
}

/// What attributes, metadata and fast-math flags say of the operands and the result of a step.
#[derive(Default)]
pub struct Checks {
    pub operands: Vec<Claims>,
    pub result: Claims,
    pub fast_math: Option<Lanewise>,
}

pub enum Operation<'m> {
    Pure(Pure<'m>),
    Access(Access<'m>),
    Effect(Effect),
    /// Its operands are the arguments and then the callee.
    Call(Box<Call<'m>>),
    /// With the block from which each operand comes.
    Phi(Vec<LocalId>),
    Jump(LocalId),
    /// A `br` is a switch on one bit.
    Switch {
        width: u32,
        default: LocalId,
        /// In order.
        cases: Rc<[(u128, LocalId)]>,
    },
    /// With the far address of each `blockaddress` that it may be given, in order.
    IndirectJump(Rc<[(u128, LocalId)]>),
    Return,
    Resume,
    Unreachable,
    Unsupported,
}

/// What computes a value from its operands alone.
pub enum Pure<'m> {
    Lanewise(Lanewise),
    /// The lanes of one result and then those of the other.
    Both([Lanewise; 2]),
    /// Folds all the lanes of its operands, in order.
    Reduce(Lanewise),
    /// On integers of which one has more than 128 bits.
    Wide {
        op: IntegerOp,
        flags: Flags,
        width: u32,
        to: u32,
    },
    /// With the width of the first operand's lanes, and the width and the number of the result's.
    X86 {
        op: X86Op,
        width: u32,
        to: u32,
        count: usize,
    },
    ElementPointer(ElementPointer),
    Bitcast([Rc<Shape<'m>>; 2]),
    Select,
    Freeze(Rc<Shape<'m>>),
    /// Picks from the lanes of all its operands. `None` is poison.
    Rearrange(Vec<Option<usize>>),
    ExtractElement,
    InsertElement,
    /// Whether a base plus the number of each of so many lanes is below a limit.
    ActiveLanes(usize),
    /// What the optimizer may put in the place of `llvm.is.constant` or `llvm.objectsize`, and what it does at worst.
    Estimate {
        width: u32,
        fallback: u128,
    },
}

#[derive(Clone, Copy)]
pub struct Lanewise {
    pub op: Op,
    /// The type of the first operand, and that of the result.
    pub from: Scalar,
    pub to: Scalar,
    pub flags: Flags,
}

#[derive(Clone, Copy)]
pub enum Op {
    Integer(IntegerOp),
    Float(FloatOp),
}

impl Op {
    pub fn arity(self) -> usize {
        match self {
            Op::Integer(op) => op.arity(),
            Op::Float(op) => op.arity(),
        }
    }
}

pub struct ElementPointer {
    pub width: u32,
    pub flags: Flags,
    /// One for each operand after the base.
    pub indices: Vec<Index>,
}

#[derive(Clone, Copy)]
pub enum Index {
    /// With its offset.
    Field(u64),
    /// With the size of an element, and the width of the operand that counts them.
    Elements { size: u64, width: u32 },
}

pub struct Access<'m> {
    pub kind: AccessKind,
    pub shape: Rc<Shape<'m>>,
    pub alignment: u64,
    pub is_volatile: bool,
    /// Whether it is atomic, and stronger than `monotonic`.
    pub synchronizes: bool,
    pub labels: Labels,
}

/// Each with its operands.
#[derive(Clone, Copy)]
pub enum AccessKind {
    /// The pointer.
    Load { is_of_callee: bool },
    /// The value and the pointer.
    Store,
    /// The pointer and the value. Without an operation it is an exchange.
    Modify(Option<Lanewise>),
    /// The pointer, the expected value and the new one.
    CompareExchange { is_weak: bool },
    /// The pointers, the mask, and the lanes for where that is false.
    MaskedLoad(Spread),
    /// The value, the pointers and the mask.
    MaskedStore(Spread),
}

/// Where the lanes of a masked access lie.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Contiguous,
    /// Those that the mask selects follow each other.
    Packed,
    /// Each has a pointer of its own.
    Scattered,
}

/// What the metadata of an access or a call says about aliasing.
#[derive(Clone, Default)]
pub struct Labels {
    pub tag: TagId,
    /// Its `!alias.scope`, and its `!noalias`.
    pub scopes: Vec<ItemId>,
    pub apart_from: Vec<ItemId>,
}

pub enum Effect {
    Nothing,
    Alloca {
        size: u64,
        alignment: u64,
        is_typed: bool,
        is_scoped: bool,
    },
    /// `lifetime.start`, or `lifetime.end`.
    Lifetime(bool),
    Assume,
    DeclareScopes(Vec<ItemId>),
    Fence,
    SaveStack,
    RestoreStack,
    StartVariadic,
    EndVariadic,
    CopyVariadic,
    TakeVariadic(Scalar),
    /// The destination, the source or the byte, and the length.
    Transfer(Box<Transfer>),
}

pub struct Transfer {
    pub kind: TransferKind,
    pub is_tail_call: bool,
    pub labels: Labels,
    /// The offset, the size and the type of each field that `!tbaa.struct` lists.
    pub fields: Option<Vec<(u64, u64, TagId)>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TransferKind {
    Copy,
    Move,
    Set,
}

pub struct Call<'m> {
    pub view: syntax::Call<'m>,
    pub flags: Flags,
    pub is_tail_call: bool,
    pub labels: Labels,
    /// Where an `invoke` goes on if it returns, and if it unwinds.
    pub targets: Option<[LocalId; 2]>,
}
