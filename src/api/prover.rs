//! Proofs in the library's API.

use super::Error;
use crate::engine::DifferenceEngine;
use crate::prove::Prover as Inner;

/// Says of each changed function whether it still does the same. It runs an SMT solver as a child process.
///
/// ```
/// use irdiff::{DifferenceEngine, Module, Prover};
///
/// let left = Module::parse("define i8 @f(i8 %a) { %r = mul i8 %a, 8  ret i8 %r }")?;
/// let right = Module::parse("define i8 @f(i8 %a) { %r = shl i8 %a, 3  ret i8 %r }")?;
///
/// let diff = DifferenceEngine::default().with_prover(Prover::new()?).diff(&left, &right);
/// assert!(!diff.is_same() && diff.is_proved());
/// # Ok::<(), irdiff::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prover(Inner);

impl Prover {
    /// A prover that runs `z3`. It fails if that cannot be started.
    pub fn new() -> Result<Prover, Error> {
        Prover::with_solver(Inner::DEFAULT_SOLVER)
    }

    /// A prover that runs another solver: a program, with any arguments as a shell would split them.
    pub fn with_solver(command: &str) -> Result<Prover, Error> {
        Inner::new(command).map(Prover).map_err(Error)
    }

    /// Tries so many times as hard as by default.
    #[must_use]
    pub fn with_effort(mut self, effort: u32) -> Prover {
        self.0.effort = effort.max(1);
        self
    }
}

impl DifferenceEngine {
    /// This engine, with a proof in the section of each function that both sides define and that changed.
    #[must_use]
    pub fn with_prover(self, prover: Prover) -> Self {
        DifferenceEngine { prover: Some(prover.0), ..self }
    }
}
