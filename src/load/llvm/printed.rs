//! What any LLVM is asked for, and what it answers.

use serde::{Deserialize, Serialize};

/// What LLVM is told that every input is called, and where `opt` finds it.
pub const INPUT_NAME: &str = "/dev/fd/0";

/// How a text gets to the printer.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Direct,
    /// LLVM's bitcode reader upgrades more than its parser does, such as the data layout.
    ThroughBitcode,
}

/// A module as LLVM prints it.
#[derive(Serialize, Deserialize)]
pub struct Printed {
    pub text: String,
    /// The number of blocks in each function, as the C API counts them. `opt` does not tell.
    pub block_counts: Option<Vec<usize>>,
    pub warnings: Vec<String>,
    /// The major version of the LLVM that printed it.
    pub spelling: u32,
}

impl Printed {
    pub fn new(mut text: String, block_counts: Option<Vec<usize>>) -> Printed {
        // LLVM takes the input's name for the `source_filename` of a module that has none.
        let invented = format!("source_filename = \"{INPUT_NAME}\"");
        let second_line = text.find('\n').map_or(0, |end| end + 1);
        if text[second_line..].starts_with(&invented) {
            text.replace_range(second_line..second_line + invented.len(), "");
        }
        Printed { text, block_counts, warnings: Vec::new(), spelling: 0 }
    }
}

/// Why LLVM refuses an input, from after the file's name: `:3:7: error: ...`, the line and a caret.
pub struct Complaint(pub String);

impl Complaint {
    pub fn new(message: &str) -> Complaint {
        Complaint(message.split_once(INPUT_NAME).map_or(message, |(_, rest)| rest).trim_end().to_owned())
    }

    /// The line and the column that LLVM got to.
    pub fn position(&self) -> Vec<usize> {
        self.0.split(':').skip(1).map_while(|number| number.parse().ok()).collect()
    }
}
