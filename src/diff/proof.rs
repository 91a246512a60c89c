//! What `--prove` says about a changed function.

use serde::{Deserialize, Serialize};

use crate::pair::Pair;

/// Whether a change alters what a function does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub verdict: Verdict,
    /// One sentence. For `unknown`, where and why the proof failed; for `refines`, the promise that only the left makes.
    pub reason: Option<String>,
    /// For `differs`, and for `refines` if the converse was refuted.
    pub witness: Option<Witness>,
    /// Whether the function's header differs in how it is linked, placed, called or compiled. No verdict covers that.
    pub leaves_header: bool,
    /// Whether it is proved that the two do the same on every input on which neither has undefined behaviour.
    pub agrees_where_defined: bool,
}

impl Proof {
    pub fn new(verdict: Verdict, reason: Option<String>) -> Proof {
        Proof { verdict, reason, witness: None, leaves_header: false, agrees_where_defined: verdict.is_proved() }
    }
}

/// How the right function relates to the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Each may replace the other.
    Equivalent,
    /// The right may replace the left.
    Refines,
    /// The right may not replace the left, as a witness shows.
    Differs,
    /// Neither a proof nor a witness was found.
    Unknown,
}

/// One input on which both functions were run, in words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    /// As in `i32 %a = -1`.
    pub arguments: Vec<String>,
    /// What memory holds at entry, where it is read.
    pub memory: Vec<String>,
    /// What each declared callee does, in the order of the calls.
    pub calls: Vec<String>,
    /// As in `returns i32 0`.
    pub outcomes: Pair<String>,
}

impl Verdict {
    /// Whether the right is shown to be a correct replacement.
    pub fn is_proved(self) -> bool {
        matches!(self, Verdict::Equivalent | Verdict::Refines)
    }
}
