//! How a run is set up, and what it leaves behind.

use rustc_hash::FxHashSet;

use super::bytes::{Byte, Bytes};
use super::input::Conduct;
use super::value::{Object, Typed};
use crate::ir::{ItemId, LocalId};
use crate::pair::Side;

#[derive(Clone, Copy)]
pub struct Mode {
    pub side: Side,
    pub role: Role,
    /// The side whose callees and constants it uses, where both sides have them.
    pub definitions: Side,
    pub aliasing: Aliasing,
    /// Whether an input that breaks the attributes of a parameter is no input at all.
    pub trusts_callers: bool,
    pub most_steps: u32,
}

/// A target fails to refine a source if one of its behaviours is none of the source's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The run must stand for all behaviours, so it gives up where it may be undefined.
    Source,
    /// Any one behaviour will do, so the run may pick a value for `undef`, and go on where it may be undefined.
    Target,
}

/// Which accesses count as breaking `!tbaa`, `noalias` or a scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aliasing {
    Unchecked,
    /// Those that LLVM might take to be apart.
    Possible,
    /// Those that it would.
    Certain,
}

/// Why a function did not return.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Unwinds,
    /// A declared callee did not return.
    Exits,
    Undefined(Fault),
    Inconclusive,
}

pub type Flow<T> = Result<T, Stop>;

/// Undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub cause: CauseId,
    /// What made the poison that it used.
    pub poison: Option<CauseId>,
}

index_vec::define_index_type! {
    pub struct CauseId = u32;
}

/// What made poison or undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause<'m> {
    /// The instruction or the parameter.
    pub text: &'m str,
    /// What it did, as in "divides by zero".
    pub deed: &'static str,
}

pub struct Run<'m> {
    pub end: Flow<Typed<'m>>,
    /// The calls whose order and arguments the rest of the program can observe.
    pub calls: Vec<Call<'m>>,
    /// To memory that outlives the function, in order.
    pub writes: Vec<Write>,
    /// What a `noalias` parameter pointed into. A callee need not see it up to date.
    pub exclusive: FxHashSet<Object>,
    /// What a `dead_on_return` or `dead_on_unwind` parameter pointed into.
    pub dead: FxHashSet<Object>,
    pub trail: Trail,
    /// Whether it depends on where objects lie.
    pub reads_addresses: bool,
    pub steps: u32,
}

/// What a search can learn from a run.
#[derive(Default)]
pub struct Trail {
    /// Each with its function.
    pub edges: Vec<(ItemId, LocalId, LocalId)>,
    /// The integers that it compared others with, in order.
    pub compared: Vec<i128>,
}

pub struct Write {
    pub object: Object,
    pub offset: i64,
    pub bytes: Bytes,
}

pub struct Call<'m> {
    pub callee: Object,
    pub arguments: Vec<Argument<'m>>,
    /// How many of the run's writes came before it.
    pub writes_before: usize,
    /// Whether the callee may read memory that it was not passed.
    pub reads_memory: bool,
    pub conduct: Conduct,
}

pub struct Argument<'m> {
    pub value: Typed<'m>,
    /// The first bytes that a pointer points to, if the callee may read them.
    pub pointee: Vec<Byte>,
}
