//! `--prove` and its options.

use std::sync::{Mutex, PoisonError};

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches, value_parser};
use indicatif::ProgressBar;

use crate::cli::progress;
use crate::prove::Prover;

#[derive(Args)]
struct ProofOptions {
    /// Say of each changed function whether it still does the same; needs z3
    #[arg(long)]
    prove: bool,
    /// Try N times as hard to prove or refute
    #[arg(long, value_name = "N", requires = "prove", value_parser = value_parser!(u32).range(1..=1000), hide_short_help = true)]
    effort: Option<u32>,
    /// The SMT solver to run in place of z3
    #[arg(long, value_name = "COMMAND", requires = "prove", hide_short_help = true)]
    solver: Option<String>,
}

/// The prover that was asked for. Its solver is started as the arguments are read, so that one that is missing is told
/// of before any work is done.
#[derive(Clone, Debug)]
pub struct Proving(pub Option<Prover>);

impl Args for Proving {
    fn augment_args(command: Command) -> Command {
        ProofOptions::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        ProofOptions::augment_args_for_update(command)
    }
}

impl FromArgMatches for Proving {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let ProofOptions { prove, effort, solver } = ProofOptions::from_arg_matches(matches)?;
        if !prove {
            return Ok(Proving(None));
        }
        let mut prover = Prover::new(solver.as_deref().unwrap_or(Prover::DEFAULT_SOLVER)).unwrap_or_else(|error| {
            clap::Error::raw(ErrorKind::Io, format!("{error:#}\n")).exit();
        });
        prover.effort = effort.unwrap_or(prover.effort);
        prover.on_progress = Some(show_progress);
        Ok(Proving(Some(prover)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|proving| *self = proving)
    }
}

fn show_progress(done: usize, total: usize) {
    static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
    let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if done == total {
        *bar = None;
    } else {
        bar.get_or_insert_with(|| progress::over_proofs(total)).set_position(done as u64);
    }
}
