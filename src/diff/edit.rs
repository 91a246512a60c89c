//! Edits: what changed in a row, in terms that recur from place to place.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::pair::Pair;

/// One change, free of the names and the unchanged operands around it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    /// What was edited: an opcode such as `load`, or `define`, `declare`, `global`, `type`, `!llvm.ident`.
    pub subject: String,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Action {
    Added,
    Removed,
    Moved,
    Renamed,
    /// The condition of a `br` or `select` was negated, and its arms exchanged.
    Inverted,
    /// Tokens were replaced; one side is empty if they were only added or only dropped. They are never cut short. A
    /// local value is written `%_`, a private symbol `@_` and a metadata node `!_`.
    Replaced(Pair<String>),
}

impl Action {
    /// Its name in JSON and in keys.
    pub fn name(&self) -> &'static str {
        match self {
            Action::Added => "added",
            Action::Removed => "removed",
            Action::Moved => "moved",
            Action::Renamed => "renamed",
            Action::Inverted => "inverted",
            Action::Replaced(_) => "replaced",
        }
    }
}

impl Edit {
    pub fn new(subject: &str, action: Action) -> Edit {
        Edit { subject: subject.to_owned(), action }
    }

    pub fn replaced(subject: &str, tokens: Pair<impl Into<String>>) -> Edit {
        Edit::new(subject, Action::Replaced(tokens.map(Into::into)))
    }

    /// The old and the new tokens, if it replaced some.
    pub fn tokens(&self) -> Option<Pair<&str>> {
        match &self.action {
            Action::Replaced(tokens) => Some(tokens.as_ref().map(String::as_str)),
            _ => None,
        }
    }

    /// People keep keys in their settings, so the way to compute one must not change.
    pub fn key(&self) -> EditKey {
        let tokens = self.tokens().unwrap_or_default();
        let digest = Sha256::digest([&self.subject, self.action.name(), tokens.left, tokens.right].join("\n"));
        EditKey(u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
    }
}

/// A short name for an edit, which is the same in every report: eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditKey(u32);

impl fmt::Display for EditKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl FromStr for EditKey {
    type Err = String;

    fn from_str(text: &str) -> Result<EditKey, String> {
        match u32::from_str_radix(text, 16) {
            Ok(number) if text.len() == 8 && !text.starts_with('+') => Ok(EditKey(number)),
            _ => Err("the key of an edit is eight hexadecimal digits, as --group prints it".to_owned()),
        }
    }
}
