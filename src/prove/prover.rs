//! Shares the changed functions out among threads, and settles what their proofs rest on.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::failure::{Failure, Problem};
use super::program::{Functions, Program};
use super::solver::{Fault, Solver};
use super::verdict::{Judge, Judgement, unknown};
use crate::diff::Proof;
use crate::ir::ItemId;
use crate::pair::Side;

/// Decision diagrams and histories of memory are walked by recursion, as deep as a function is long.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Prover {
    pub command: Vec<String>,
    pub effort: u32,
    /// Whether the modules were compiled from source files.
    pub is_for_source: bool,
    /// What is wrong with the solver, if it failed its first examination.
    fault: Option<Fault>,
    /// Told how many of how many functions are done.
    #[serde(skip)]
    pub on_progress: Option<fn(usize, usize)>,
    /// The processes that are running and not in use.
    #[serde(skip)]
    idle: Arc<Mutex<Vec<Solver>>>,
}

impl std::fmt::Debug for Prover {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Prover").field("command", &self.command).field("effort", &self.effort).finish_non_exhaustive()
    }
}

impl Prover {
    pub const DEFAULT_SOLVER: &str = "z3";

    /// `solver` is a program, with any arguments as a shell would split them. It fails if that cannot be started.
    pub fn new(solver: &str) -> Result<Prover> {
        let is_path = std::path::Path::new(solver).is_file();
        let command = if is_path { vec![solver.to_owned()] } else { shlex::split(solver).unwrap_or_default() };
        ensure!(!command.is_empty(), "`{solver}` is no command");
        let mut first = Solver::new(&command);
        let health = first.examine().with_context(|| {
            format!("--prove needs an SMT solver: install z3 (`apt install z3`, `brew install z3`), or name one with --solver. Cannot run `{}`", command[0])
        })?;
        Ok(Prover {
            command,
            effort: 1,
            is_for_source: false,
            fault: health.err(),
            on_progress: None,
            idle: Arc::new(Mutex::new(vec![first])),
        })
    }

    /// A proof for each pair of functions.
    pub fn prove_all(&self, program: &Program, changes: &[Functions]) -> Vec<Proof> {
        let done = AtomicUsize::new(0);
        let judge = |&functions: &Functions| {
            let judgement = self.judge(program, functions, |judge| judge.judge());
            self.on_progress.inspect(|tell| tell(done.fetch_add(1, Ordering::Relaxed) + 1, changes.len()));
            (functions.left, judgement)
        };
        let mut judgements: FxHashMap<ItemId, Judgement> = changes.par_iter().with_max_len(1).map(judge).collect();
        self.add_premises(program, &mut judgements);
        self.withdraw_unfounded(program, changes, &mut judgements);
        let proof = |&functions: &Functions| Proof {
            leaves_header: program.leaves_header(functions),
            ..judgements[&functions.left].proof.clone()
        };
        changes.iter().map(proof).collect()
    }

    /// Judges the functions that others rest on, and that have not changed themselves.
    fn add_premises(&self, program: &Program, judgements: &mut FxHashMap<ItemId, Judgement>) {
        let mut missing: FxHashSet<ItemId> = judgements.values().flat_map(premises).collect();
        loop {
            let functions: Vec<Functions> = missing
                .into_iter()
                .filter(|left| !judgements.contains_key(left))
                .filter_map(|left| program.with_partner(left))
                .collect();
            let judge = |&functions: &Functions| {
                (functions.left, self.judge(program, functions, |judge| judge.judge_briefly()))
            };
            let more: Vec<(ItemId, Judgement)> = functions.par_iter().map(judge).collect();
            if more.is_empty() {
                return;
            }
            missing = more.iter().flat_map(|(_, each)| premises(each)).collect();
            judgements.extend(more);
        }
    }

    /// Takes back each proof that rests on a function which is not proved.
    fn withdraw_unfounded(
        &self,
        program: &Program,
        changes: &[Functions],
        judgements: &mut FxHashMap<ItemId, Judgement>,
    ) {
        let mut withdrawn: FxHashMap<ItemId, ItemId> = FxHashMap::default();
        loop {
            let grounds = |function: &ItemId| {
                judgements.get(function)?.grounds.as_ref().filter(|_| !withdrawn.contains_key(function))
            };
            let first_unproved = |function: &ItemId| {
                let mut premises = grounds(function)?.rests_on.iter();
                Some((
                    *function,
                    *premises.find(|&(premise, &most)| grounds(premise).is_none_or(|its| its.context > most))?.0,
                ))
            };
            let unfounded: Vec<(ItemId, ItemId)> = judgements.keys().filter_map(first_unproved).collect();
            if unfounded.is_empty() {
                break;
            }
            withdrawn.extend(unfounded);
        }
        let judge = |&functions: &Functions| {
            let premise = program.units.left.module().name(*withdrawn.get(&functions.left)?);
            Some((functions.left, self.judge(program, functions, |judge| judge.judge_without(premise))))
        };
        judgements.par_extend(changes.par_iter().filter_map(judge));
    }

    fn judge(&self, program: &Program, functions: Functions, how: impl Fn(&Judge) -> Judgement) -> Judgement {
        let failed = |problem| Judgement {
            proof: unknown(Failure::from(problem).reason(Side::Right, |_| String::new())),
            grounds: None,
        };
        if let Some(fault) = &self.fault {
            return failed(Problem::Solver(fault.clone()));
        }
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let solver = RefCell::new(idle().pop().unwrap_or_else(|| Solver::new(&self.command)));
        let judgement = stacker::grow(STACK_BYTES, || {
            Judge::new(program, functions, &solver, self.effort).map(|judge| how(&judge))
        });
        idle().push(solver.into_inner());
        judgement.unwrap_or_else(|| failed(Problem::Invalid))
    }
}

fn premises(judgement: &Judgement) -> impl Iterator<Item = ItemId> {
    judgement.grounds.iter().flat_map(|grounds| grounds.rests_on.keys()).copied()
}
