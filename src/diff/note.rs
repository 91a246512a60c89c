//! Notes: what differs in a row, where its lines do not show it. `render::notes` puts them into words.

use serde::{Deserialize, Serialize};

use crate::pair::{Pair, Side};

/// Pieces of IR in a note are cut to a length that can be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    /// One side defines the function, and the other declares it.
    BodyOnlyIn(Side),
    /// Arguments that have both another place and another name. Their uses are not marked.
    ArgumentsMoved(Vec<Pair<String>>),
    /// A variable has another place among those of its section.
    MovedInSection,
    /// A function was in this other file.
    MovedFromFile(String),
    /// LLVM's parser drops what differs. `owner` is the symbol or type that it is in, and each place a file and a line.
    Dropped {
        owner: String,
        places: Vec<String>,
    },
    BlockMoved,
    CaseMoved,
    /// The block that has the instruction on the other side; `None` if it stayed in its block.
    InstructionMoved(Option<LocalName>),
    /// Both lines have the same tokens.
    Reordered,
    /// How the instruction breaks LLVM's rules on one side.
    Invalid(Side, String),
    /// Each attribute that differs behind a `#0`. It is empty on a side that lacks it.
    Attributes(Vec<Pair<String>>),
    /// `kind` is that of the attachment, as in `!tbaa`; a node that is an operand has none.
    Metadata {
        kind: Option<String>,
        change: NodeChange,
    },
    /// The branch weight of a switch's case, or of its default.
    Weight {
        case: Option<String>,
        weights: Pair<String>,
    },
    /// Two `blockaddress` constants that read the same name different blocks.
    OtherBlockAddress,
    /// Two functions of different modules use this name, each for a symbol of its own module.
    OtherSymbol(String),
    /// Both lines have `name`, but what `side` means by it is called `partner` on the other side.
    Counterpart {
        side: Side,
        name: String,
        partner: String,
    },
    /// What a private variable holds, or what a type is.
    Definition {
        side: Side,
        name: String,
        value: String,
    },
    /// A Rust `Location`, and a function that uses it.
    Location {
        locations: Pair<Option<SourceLocation>>,
        user: Option<String>,
    },
    /// The condition of a `br` or `select` was negated, and its arms exchanged.
    Inverted,
    TargetsExchanged,
    /// Under `--brief`, in the place of a symbol's two definitions.
    RenamedFrom(String),
    /// Under `--brief`, in the place of the many rows in which one value replaced another.
    Replaced {
        values: Pair<String>,
        uses: usize,
    },
    /// Under `--brief`, in the place of many blocks that only the left side has.
    BlocksRemoved {
        blocks: usize,
        instructions: usize,
    },
    /// Which value or block replaced which, where renumbering makes that hard to see.
    Operand {
        role: OperandRole,
        operands: Pair<Operand>,
    },
}

/// How metadata differs. A side is empty if it has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeChange {
    /// The nodes, with those that they refer to written out.
    Whole(Pair<String>),
    /// Of two long nodes, the elements that only one has.
    Elements(Pair<String>),
    /// Elements that have another place in the node.
    Moved(String),
    /// Two distinct nodes that both read like this.
    Identity(String),
}

/// The name of an argument, an instruction or a block, without its `%`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LocalName {
    pub own: String,
    /// What the other side calls it, if it has it.
    pub partner: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    pub name: LocalName,
    pub origin: Origin,
}

/// What defines an operand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Argument,
    Block,
    Instruction { opcode: String, block: String },
}

/// What an operand is to the instruction that has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OperandRole {
    Value,
    /// The block from which a phi's value comes.
    Predecessor,
    /// Where a terminator goes, with its position from 0 if there are several.
    Target(Option<usize>),
}

impl OperandRole {
    pub fn is_target(self) -> bool {
        matches!(self, OperandRole::Target(_))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    pub column: u32,
}
