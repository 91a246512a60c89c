//! Effects in the library's API.

use std::fmt;

use crate::diff;
use crate::engine::DifferenceEngine;
use crate::pair::Side;

impl DifferenceEngine {
    /// This engine, with the effects in the section of each function that changed.
    ///
    /// ```
    /// use irdiff::{DifferenceEngine, Module, Side};
    ///
    /// let left = Module::parse("define void @f() { %a = alloca [8 x i8]  ret void }")?;
    /// let right = Module::parse("define void @f() { %a = alloca [64 x i8]  ret void }")?;
    /// let diff = DifferenceEngine::default().with_effects().diff(&left, &right);
    ///
    /// let section = diff.sections().next().unwrap();
    /// assert_eq!(section.instructions(Side::Left), 2);
    /// let effect = section.effects().next().unwrap();
    /// assert_eq!((effect.kind(), effect.count(Side::Right), effect.is_worse()), ("stack", 64, true));
    /// assert_eq!(effect.to_string(), "bytes of stack: 8 -> 64");
    /// # Ok::<(), irdiff::Error>(())
    /// ```
    #[must_use]
    pub fn with_effects(self) -> Self {
        DifferenceEngine { finds_effects: true, ..self }
    }
}

/// A change in a function that bears on its speed. Its [`Display`](fmt::Display) describes it.
#[derive(Clone, Copy, Debug)]
pub struct Effect<'d>(pub(super) &'d diff::Effect);

impl<'d> Effect<'d> {
    /// `vectorized`, `inlined`, `unrolled`, `checks`, `stack`, `copies`, `allocations` or `in-loops`. Later releases may
    /// have more.
    pub fn kind(self) -> &'static str {
        self.0.kind()
    }

    /// How much of it one side has: a width, calls or bytes, as its kind says.
    pub fn count(self, side: Side) -> usize {
        self.0.counts[side]
    }

    /// Whether the right side has less of an optimization, or more of a cost.
    pub fn is_worse(self) -> bool {
        self.0.is_worse()
    }

    /// Where it comes from, as `file:line`, if the IR has debug locations.
    pub fn source(self) -> Option<&'d str> {
        self.0.source.as_deref()
    }
}

impl fmt::Display for Effect<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.describe(|name| format!("`{name}`")))
    }
}
