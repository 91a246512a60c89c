//! What changed in a function that bears on its speed.

use serde::{Deserialize, Serialize};

use crate::pair::{Pair, Side};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    /// The optimizations first.
    pub list: Vec<Effect>,
    /// The size of its machine code, where irdiff has both objects.
    pub bytes: Option<Pair<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effect {
    pub measure: Measure,
    pub counts: Pair<usize>,
    /// As `file:line`, in the user's own code.
    pub source: Option<String>,
    /// Where two pipelines are compared, the pass behind it and the side on which that acted.
    pub pass: Option<(Side, String)>,
}

/// What an effect counts. An optimization counts 0 on a side that lacks it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Measure {
    /// The elements in each of a loop's vectors. A scalable vector has a multiple of them.
    Vectorized {
        is_scalable: Pair<bool>,
    },
    /// The calls that only one side has inlined, out of all that the other makes. `callee` is its symbol.
    Inlined {
        callee: String,
        calls: usize,
    },
    /// The copies of a loop's body.
    Unrolled,
    /// The same, where no loop is left.
    FullyUnrolled,
    Checks(Check),
    /// The bytes of allocas.
    Stack,
    Copies,
    /// The bytes of those copies whose length is constant.
    CopiedBytes,
    Allocations,
    InLoop(Operation),
}

/// A way to panic or to trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    Bounds,
    Overflow,
    DivisionByZero,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Operation {
    Call,
    Division,
    Load,
    Store,
}

impl Measure {
    /// Whether more of it is better. All else is a cost.
    pub fn is_optimization(&self) -> bool {
        matches!(
            self,
            Measure::Vectorized { .. } | Measure::Inlined { .. } | Measure::Unrolled | Measure::FullyUnrolled
        )
    }
}

impl Effect {
    /// The side that has more of it.
    pub fn larger_side(&self) -> Side {
        let is_scalable = match self.measure {
            Measure::Vectorized { is_scalable } => is_scalable,
            _ => Pair::default(),
        };
        let sizes = Pair::from_fn(|side| (is_scalable[side], self.counts[side]));
        if sizes.left > sizes.right { Side::Left } else { Side::Right }
    }

    /// Whether the right side has less of an optimization, or more of a cost.
    pub fn is_worse(&self) -> bool {
        self.measure.is_optimization() == (self.larger_side() == Side::Left)
    }
}
