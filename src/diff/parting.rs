//! Where two pipelines take a function different ways.

use super::{Effect, Pass};
use crate::pair::Pair;

/// A state is given by the pass that led to it on each side; `None` is the start of the log.
pub struct Parting {
    pub function: String,
    /// The last state that both share. `None` if they differ from the start.
    pub shared: Option<Pair<Option<Pass>>>,
    /// The next pass to change it. `None` on a side where none does.
    pub next: Pair<Option<Pass>>,
    /// The next state that both reach.
    pub meeting: Option<Pair<Option<Pass>>>,
    /// If they part over a trifle, the rules that hide it. The function is followed further under those.
    pub set_aside: Vec<&'static str>,
}

/// What a function's partings come to.
pub struct Summary {
    pub function: String,
    /// The instructions that it ends with.
    pub sizes: Pair<usize>,
    /// How many lines differ between its last states.
    pub lines: usize,
    /// The passes that changed it on one side only, or far more on one side. The largest difference comes first.
    pub uneven: Vec<PassWork>,
    /// Between its last states as IR.
    pub effects: Vec<Effect>,
}

/// What all runs of one pass did to a function.
#[derive(Default)]
pub struct PassWork {
    pub pass: String,
    /// How many lines they added, removed or changed.
    pub lines: Pair<usize>,
}
