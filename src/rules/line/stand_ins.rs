//! What the users of a removed instruction or block use in its place.

use rustc_hash::FxHashMap;

use crate::ir::{Line, LocalId, Module, Ref};
use crate::syntax::{Span, Value};

/// An operand, apart from the line that it is written in.
#[derive(Clone, Copy, Debug)]
pub enum Used {
    Local(LocalId),
    /// With the slots of the line that spells it.
    Constant(Line),
}

impl Used {
    pub fn of(module: &Module, line: Line, value: &Value) -> Used {
        match module.target(line, value.span) {
            Some(Ref::Local(local)) => Used::Local(local),
            _ => Used::Constant(Line { span: value.span, ..line }),
        }
    }

    pub fn local(self) -> Option<LocalId> {
        match self {
            Used::Local(local) => Some(local),
            Used::Constant(_) => None,
        }
    }

    /// Whether two operands in one function are the same.
    pub fn is(self, other: Used, module: &Module) -> bool {
        let spelling = |span: Span| module.str(span);
        match (self, other) {
            (Used::Local(one), Used::Local(other)) => one == other,
            (Used::Constant(one), Used::Constant(other)) => spelling(one.span) == spelling(other.span),
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct StandIns(FxHashMap<LocalId, Used>);

impl StandIns {
    pub fn insert(&mut self, removed: LocalId, stand_in: Used) {
        self.0.insert(removed, stand_in);
    }

    pub fn replaces(&self, local: LocalId) -> bool {
        self.0.contains_key(&local)
    }

    /// The operand itself, unless it was removed.
    pub fn resolve(&self, mut used: Used) -> Used {
        while let Some(&stand_in) = used.local().and_then(|local| self.0.get(&local)) {
            used = stand_in;
        }
        used
    }

    /// Each removed local that another local stands in for, with that one.
    pub fn locals(&self) -> impl Iterator<Item = (LocalId, LocalId)> {
        self.0.iter().filter_map(|(&removed, &stand_in)| Some((removed, self.resolve(stand_in).local()?)))
    }
}
