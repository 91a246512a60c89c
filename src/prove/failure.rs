//! Why a proof did not go through, and that in words.

use super::subject::Subject;
use crate::ir::LocalId;
use crate::pair::Side;

#[derive(Clone, Debug)]
pub struct Failure {
    pub problem: Problem,
    /// The instruction at which it failed, and its block.
    pub place: Option<String>,
}

/// The source is the function that is replaced, and the target the one that replaces it.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    Unparsed,
    Syntax,
    /// A value is used where it is not defined, or with another type.
    Invalid,
    IrreducibleLoop,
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
    /// Whether knowing more about the values could make it go away.
    pub fn may_depend_on_values(&self) -> bool {
        match self {
            Problem::Unmatched(mismatch) | Problem::UnmatchedLoop(mismatch) => *mismatch != Mismatch::Step,
            other => matches!(other, Problem::Undefined(_)),
        }
    }

    pub fn at(self, subject: &Subject, instruction: LocalId) -> Failure {
        const LONGEST: usize = 100;
        let mut quoted = subject.quote(instruction);
        if quoted.len() > LONGEST {
            quoted = format!("{}...", &quoted[..quoted.floor_char_boundary(LONGEST)]);
        }
        let place = match subject.module.str(subject.body.locals[subject.body.locals[instruction].block].name) {
            "" => format!("`{quoted}` in the entry block"),
            label => format!("`{quoted}` in block %{label}"),
        };
        Failure { problem: self, place: Some(place) }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure { problem, place: None }
    }
}

impl Failure {
    /// `target` is the side that was to replace the other.
    pub fn reason(&self, target: Side) -> String {
        let (source, target) = (target.other().name(), target.name());
        let place = self.place.as_deref().unwrap_or("its header");
        match &self.problem {
            Problem::Unparsed => "LLVM did not parse the module".to_owned(),
            Problem::Syntax => format!("irdiff does not know the syntax of {place}"),
            Problem::Invalid => format!("the IR is not valid at {place}"),
            Problem::IrreducibleLoop => "a loop that can be entered at two blocks is not modelled".to_owned(),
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
            Problem::Effort => format!("the effort ran out at {place}; --effort allows more"),
            Problem::Solver(fault) => format!("the solver {fault}"),
        }
    }
}
