//! What a round takes for granted before it can know.
//!
//! Each guess starts as the boldest one, and a round that finds it wrong makes it weaker. Only a round in which none was
//! revised counts, and in that round they are inductive: true on entering a loop, and again after any turn of it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::prove::analysis::LoopId;
use crate::prove::code::Variable;
use crate::prove::encode::Role;
use crate::prove::memory::Region;
use crate::prove::terms::Sign;

/// How much is guessed about loops. Most proofs need only the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rigour {
    /// Variables that enter with one value stay equal.
    Plain,
    /// Also what a loop reads and writes, what its first turn shows, and the bounds that need no solver. That is what
    /// moving code out of a loop rests on.
    Careful,
    /// Also how variables go with the number of turns, and their bounds.
    Counting,
}

/// Something that a loop changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Variable(Variable),
    /// A place in memory, by its number among the loop's.
    Cell(usize),
    /// Likewise, of one that stays in memory.
    Loaded(usize),
}

pub type Key = (Role, Holder);

pub struct Guesses {
    pub rigour: Rigour,
    /// How many turns of a loop the target may have peeled.
    pub peeled: usize,
    /// By the target's loop.
    pub loops: FxHashMap<LoopId, AboutLoop>,
    pub is_revised: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct AboutLoop {
    pub flaws: FxHashMap<Key, Flaws>,
    /// Variables of one family that enter with the same value stay equal.
    pub families: FxHashMap<Key, u32>,
    pub refuted: FxHashSet<(Key, Claim)>,
    /// By their places in the list of candidates.
    pub broken_invariants: FxHashSet<usize>,
    /// The regions of which a trial did not show all that the loop writes, and those that it writes `undef` to.
    pub coarse: FxHashSet<(Role, Region)>,
    pub gets_undef: FxHashSet<(Role, Region)>,
    /// Those in which a turn may leave other bytes in a cell than one value of its type.
    pub has_no_cells: FxHashSet<(Role, Region)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flaws {
    pub changes_object: bool,
    pub may_be_poison: bool,
    pub may_be_undef: bool,
}

/// What a variable may be guessed to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Unchanged,
    /// It goes up by the same step in each turn.
    Affine,
    /// It is what a place in the source's memory holds.
    Mirrors(Key),
    /// It is made from one of the source's.
    Follows(Key, Conversion),
    /// It is what the lanes of a reduction come to. The number says which reduction.
    Reduces(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// It is extended with this sign if it is wider.
    Resized(Sign),
    /// A pointer is so many bytes further on, as when `instcombine` has moved a `getelementptr` past a phi.
    Moved(i128),
}

impl Guesses {
    pub fn new(rigour: Rigour) -> Guesses {
        Guesses { rigour, peeled: 1, loops: FxHashMap::default(), is_revised: false }
    }
}
