//! The result of a comparison, as plain data. Every format is drawn from it.

mod chains;
mod conclusion;
mod counts;
mod duplicates;
mod edit;
mod effect;
mod entry;
pub mod excerpt;
mod groups;
mod hidden;
mod note;
mod parting;
mod proof;
mod trifles;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::pair::{Pair, Side};
pub use chains::Chains;
pub use conclusion::{Blamed, Cause, Conclusion, Promise};
pub use counts::{Counts, Totals, VerdictCounts};
pub use duplicates::{Duplicates, Member, Parameter};
pub use edit::{Action, Edit, EditKey};
pub use effect::{Check, Effect, Effects, Measure, Operation};
pub use entry::{Entry, Holder, Outcome, Pass, Subject};
pub use groups::{Group, Groups};
pub use hidden::Hidden;
pub use note::{LocalName, NodeChange, Note, Operand, OperandRole, Origin, SourceLocation};
pub use parting::{Parting, PassWork, Summary};
pub use proof::{Proof, Verdict, Witness};

/// How two modules differ. Its [`Display`](std::fmt::Display) is the default report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub(crate) sections: Vec<Section>,
    /// Symbols whose names differ only in a hash, while the rule `symbol-hashes` is off.
    pub(crate) rehashed: Vec<Pair<String>>,
    pub(crate) warnings: Vec<String>,
    /// The selected names and patterns that neither module has.
    pub(crate) unmatched: Vec<String>,
    pub(crate) hidden: Hidden,
    /// Whether the modules say that different compilers made them.
    pub(crate) is_across_compilers: bool,
}

/// Carries a [`Diff`] from a worker process, without making its layout part of the library's API.
#[derive(Serialize, Deserialize)]
pub struct InTransit(#[serde(with = "DiffLayout")] pub Diff);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Diff")]
struct DiffLayout {
    sections: Vec<Section>,
    rehashed: Vec<Pair<String>>,
    warnings: Vec<String>,
    unmatched: Vec<String>,
    hidden: Hidden,
    is_across_compilers: bool,
}

impl Diff {
    /// Whether the modules are the same under the rules.
    pub fn is_same(&self) -> bool {
        self.sections.is_empty() && self.rehashed.is_empty()
    }

    /// Whether every difference is covered by a proof. Modules that are the same need none.
    pub fn is_proved(&self) -> bool {
        self.sections.iter().all(Section::is_proved) && self.rehashed.is_empty()
    }

    /// What LLVM dropped while loading, and was therefore not compared.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// How much of what did not change a [`Diff`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// Changed rows only.
    #[default]
    Changes,
    /// Also every block and row of a changed function, and the bodies of added and removed ones.
    Context,
}

/// What a report needs its diffs to hold.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    pub detail: Detail,
    pub effects: bool,
}

impl From<Detail> for Needs {
    fn from(detail: Detail) -> Needs {
        Needs { detail, effects: false }
    }
}

/// The differences in one symbol or type, or in the module's own settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub kind: SectionKind,
    /// Without the sigil. `None` on a side that lacks it, and on both for the module.
    pub name: Pair<Option<String>>,
    /// A function's instructions on each side, debug records aside.
    pub size: Pair<usize>,
    /// A function's header, or the definitions of anything else.
    pub rows: Vec<Row>,
    pub blocks: Vec<Block>,
    /// Under `--prove`, for a function that both sides define.
    pub proof: Option<Proof>,
    /// Empty unless the engine was asked for them.
    pub effects: Effects,
}

/// What a section is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SectionKind {
    /// The `RUN:` and `CHECK` lines of a lit test.
    Directives,
    /// The module's settings, comdats and metadata.
    Module,
    /// A named struct type.
    Type,
    /// A variable, an alias or an ifunc.
    Global,
    /// A definition or a declaration.
    Function,
    /// The machine code of a function in a `.mir` file.
    MachineFunction,
    /// Something that could not be compared as IR, and differs: machine code, the order of an archive's members, what
    /// LLVM's parser drops, a link's arguments. The section's name says what it is.
    NotIr,
}

impl SectionKind {
    pub(crate) fn is_function(self) -> bool {
        matches!(self, SectionKind::Function | SectionKind::MachineFunction)
    }
}

impl Section {
    /// The side that has this symbol, if the other does not.
    pub fn only_in(&self) -> Option<Side> {
        self.name.as_ref().map(Option::as_ref).only().map(|(side, _)| side)
    }

    /// Whether a proof covers all that differs in it.
    pub fn is_proved(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.verdict.is_proved() && !proof.leaves_header)
    }

    /// Its rows, and then those of its blocks.
    pub fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().chain(self.blocks.iter().flat_map(|block| &block.rows))
    }

    pub fn all_rows_mut(&mut self) -> impl Iterator<Item = &mut Row> {
        self.rows.iter_mut().chain(self.blocks.iter_mut().flat_map(|block| &mut block.rows))
    }

    /// Whether its two names count as a difference. Names that a compiler generates do not.
    pub fn is_renamed(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.edits).any(|edit| edit.action == Action::Renamed)
    }
}

/// A block. One that was split on one side comes as several, which share the other side's label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// Without the `%`. `None` on a side that lacks it.
    pub label: Pair<Option<String>>,
    /// Whether a side's block began in an earlier one of those.
    pub continues: Pair<bool>,
    pub rows: Vec<Row>,
    /// On each side, the blocks that it branches to, as indices into the section's blocks. Empty
    /// without [`Detail::Context`].
    pub successors: Pair<Vec<usize>>,
}

impl Block {
    pub fn only_in(&self) -> Option<Side> {
        self.label.as_ref().map(Option::as_ref).only().map(|(side, _)| side)
    }

    pub fn is_changed(&self) -> bool {
        self.rows.iter().any(Row::is_marked)
    }
}

/// A line of one side, or a line of each that were paired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub kind: RowKind,
    pub lines: Pair<Option<Line>>,
    /// Whether the row before it in the block is marked too, with nothing unchanged between them.
    pub continues_run: bool,
    /// What differs, where the lines do not show it themselves.
    pub notes: Vec<Note>,
    /// What changed, in terms that recur from place to place. With `shared_edits`, they account for all that differs.
    pub edits: Vec<Edit>,
    /// Edits that take several rows and are counted at another, as a move is counted where it ends.
    pub shared_edits: Vec<Edit>,
    /// If its lines differ only in the values that they use: each old one with the new, as `--brief` names them.
    pub replaced_values: Vec<Pair<String>>,
}

/// What happened to a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RowKind {
    /// Context. It lacks a side where a rule treats several instructions as one.
    Same,
    /// Both sides have it, and it differs.
    Changed,
    /// Only the left side has it.
    Removed,
    /// Only the right side has it.
    Added,
    /// One of the two places of an instruction that moved. It has a line on one side.
    Moved,
}

impl Row {
    pub fn new(kind: RowKind, lines: Pair<Option<Line>>) -> Row {
        Row {
            kind,
            lines,
            continues_run: false,
            notes: Vec::new(),
            edits: Vec::new(),
            shared_edits: Vec::new(),
            replaced_values: Vec::new(),
        }
    }

    pub fn each_line(&self) -> impl Iterator<Item = &Line> {
        self.lines.left.iter().chain(&self.lines.right)
    }

    pub fn all_edits(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().chain(&self.shared_edits)
    }

    /// Where in the source program it comes from.
    pub fn source(&self) -> Option<&str> {
        self.lines.as_ref().map(|line| line.as_ref()?.source.as_deref()).newest()
    }

    pub fn is_marked(&self) -> bool {
        self.kind != RowKind::Same
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// As LLVM prints it, on one line. It may hold control characters.
    pub text: String,
    /// The byte ranges of the tokens that truly differ from the row's other line, in order.
    pub emphasis: Vec<Range<usize>>,
    /// From the debug info, as `file:line`.
    pub source: Option<String>,
    /// What `--brief` writes instead of some parts of the text, in order: the right side's name for a name of the
    /// left, and nothing for an attachment that is not compared.
    pub respellings: Vec<Respelling>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Respelling {
    pub range: Range<usize>,
    pub text: String,
}

/// What `--brief` calls something that only the left side has. No name that LLVM prints has a colon outside quotes.
pub fn left_only(name: &str) -> String {
    format!("old:{name}")
}
