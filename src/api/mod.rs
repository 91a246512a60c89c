//! What the library offers beyond the engine: loading a module, reading a diff, and an assertion for tests.

mod diff;
mod effects;
mod prover;

use std::fmt;
use std::path::Path;

use crate::engine::DifferenceEngine;
use crate::ir::Module;
use crate::load::{self, Source};
use crate::pair::Pair;
use crate::render::terminal::printable;

pub use crate::diff::{Counts, EditKey, RowKind, SectionKind, Verdict};
pub use crate::pair::Side;
pub use diff::{Edit, Proof, Row, Section, Witness};
pub use effects::Effect;
pub use prover::Prover;

/// Why a module could not be loaded. For a syntax error it shows LLVM's line, column and caret.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // It quotes the input.
        f.write_str(&format!("{:#}", self.0).lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}

impl Module {
    /// Loads a file of textual IR or bitcode.
    pub fn read(path: impl AsRef<Path>) -> Result<Module, Error> {
        Source::read(path.as_ref()).and_then(|source| load::load(&source)).map_err(Error)
    }

    /// Loads textual IR or bitcode from memory.
    pub fn parse(content: impl AsRef<[u8]>) -> Result<Module, Error> {
        Source::new("<memory>", content.as_ref()).and_then(|source| load::load(&source)).map_err(Error)
    }
}

impl DifferenceEngine {
    /// Like [`assert_same_ir`], under this engine's rules.
    #[track_caller]
    pub fn assert_same(&self, left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) {
        let sources = Pair::new(Source::new("left", left.as_ref()), Source::new("right", right.as_ref())).transpose();
        let modules = sources.and_then(|sources| load::Inputs::new(sources.as_ref()).load_whole());
        let Pair { left, right } = modules.unwrap_or_else(|error| panic!("the IR does not load: {}", Error(error)));
        let diff = self.diff(&left, &right);
        diff.warnings().iter().for_each(|warning| eprintln!("irdiff: warning: {warning}"));
        assert!(diff.is_same(), "the IR differs (`<` is left, `>` is right):\n{diff}");
    }
}

/// Asserts that two pieces of IR are the same under the default rules.
///
/// # Panics
///
/// With the report if they differ, and with LLVM's error if either does not load.
///
/// ```
/// irdiff::assert_same_ir(
///     "define i1 @f(i8 %a) { %r = icmp slt i8 %a, 0  ret i1 %r }",
///     "define i1 @f(i8 %0) { %2 = icmp sgt i8 0, %0  ret i1 %2 }",
/// );
/// ```
#[track_caller]
pub fn assert_same_ir(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) {
    DifferenceEngine::default().assert_same(left, right);
}
