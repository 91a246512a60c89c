//! Why a proof did not go through, and that in words.

use super::code::Place;
use crate::pair::Side;

#[derive(Clone, Debug)]
pub struct Failure {
    pub problem: Problem,
    pub place: Option<Place>,
}

pub type Outcome<T> = Result<T, Problem>;

/// The source is the function that is replaced, and the target the one that replaces it.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    Unparsed,
    Syntax,
    /// A value is used where it is not defined, or with another type.
    Invalid,
    /// Lowering refuses this.
    Refused(String),
    Signature,
    /// The two differ in this, which says what their instructions mean.
    Setting(String),
    /// Only the target promises this.
    Promise(String),
    /// The target may have undefined behaviour, for this reason, where the source has none.
    Undefined(&'static str),
    /// The source was not shown to do the same at that point.
    Unmatched(Mismatch),
    /// The same, on entering a loop or on going round it.
    UnmatchedLoop(Mismatch),
    /// The same, at an instruction whose meaning is not known.
    NotModelled,
    /// Two slots that are alive together in the source are not in the target.
    Lifetimes,
    /// The proof needs one of this function, which there is not.
    RestsOn(String),
    Effort,
    Solver(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    /// Nothing like it happens there.
    Step,
    /// It may happen on other paths.
    Path,
    Memory,
    Operand,
    Poison,
}

impl Problem {
    pub fn at(self, place: Place) -> Failure {
        Failure { problem: self, place: Some(place) }
    }

    pub fn refused(what: impl std::fmt::Display) -> Problem {
        Problem::Refused(what.to_string())
    }

    /// Whether another way of going about the proof could make it go away.
    pub fn is_open(&self) -> bool {
        use Problem::*;
        matches!(
            self,
            Signature
                | Promise(_)
                | Setting(_)
                | Undefined(_)
                | Unmatched(_)
                | UnmatchedLoop(_)
                | NotModelled
                | Lifetimes
        )
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure { problem, place: None }
    }
}

impl Failure {
    /// `target` is the side that was to replace the other. `quote` words a place.
    pub fn reason(&self, target: Side, quote: impl Fn(Place) -> String) -> String {
        let (source, target) = (target.other().name(), target.name());
        let place = self.place.map_or("its header".to_owned(), quote);
        match &self.problem {
            Problem::Unparsed => "LLVM did not parse the module".to_owned(),
            Problem::Syntax => format!("irdiff does not know the syntax of {place}"),
            Problem::Invalid => format!("the IR is not valid at {place}"),
            Problem::Refused(what) if self.place.is_none() => format!("{what} is not modelled"),
            Problem::Refused(what) => format!("{what} is not modelled, at {place}"),
            Problem::Signature => "the two have different types".to_owned(),
            Problem::Setting(name) => format!("the two differ in `{name}`, which changes what their instructions mean"),
            Problem::Promise(promise) => format!("only the {target} promises `{promise}`, at {place}"),
            Problem::Undefined(cause) => format!("not shown that the {target}'s {place} is defined: {cause}"),
            Problem::NotModelled => {
                format!("the {target}'s {place} is not modelled, and the {source} does not do just the same")
            }
            Problem::Unmatched(mismatch) | Problem::UnmatchedLoop(mismatch) => {
                let doubt = match mismatch {
                    Mismatch::Step => format!("the {source} has nothing like it there"),
                    Mismatch::Path => format!("the {source} may come to it on other paths"),
                    Mismatch::Memory => "memory may hold other values there".to_owned(),
                    Mismatch::Operand => "an operand may have another value".to_owned(),
                    Mismatch::Poison => format!("an operand may be poison only on the {target}"),
                };
                let what = if matches!(self.problem, Problem::UnmatchedLoop(_)) { "loop at " } else { "" };
                format!("no match for the {target}'s {what}{place}: {doubt}")
            }
            Problem::Lifetimes => {
                format!("two allocas that are alive together on the {source} may share an address on the {target}")
            }
            Problem::RestsOn(function) => {
                format!("it rests on the change to @{function}, which is not proved for all calls")
            }
            Problem::Effort => format!("the effort ran out at {place}; --effort allows more"),
            Problem::Solver(fault) => format!("the solver {fault}"),
        }
    }
}
