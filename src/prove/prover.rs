//! Gives each changed function its verdict.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::code::{Code, header};
use super::failure::{Failure, Problem};
use super::refinement::Refinement;
use super::solver::{Fault, Solver};
use super::subject::{Callees, Subject};
use super::witness::{self, Found, Hints};
use crate::diff::{Proof, Verdict};
use crate::ir::ItemKind;
use crate::pair::{Pair, Side};

/// Decision diagrams and histories of memory are walked by recursion, as deep as a function is long.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Prover {
    pub command: Vec<String>,
    pub effort: u32,
    /// What is wrong with the solver, if it failed its first examination.
    fault: Option<Fault>,
    /// Told how many of how many functions are done.
    #[serde(skip)]
    pub on_progress: Option<fn(usize, usize)>,
    /// The processes that are running and not in use.
    #[serde(skip)]
    idle: Arc<Mutex<Vec<Solver>>>,
}

/// A function as both sides define it.
#[derive(Clone, Copy)]
pub struct Change<'m> {
    pub functions: Pair<Subject<'m>>,
    /// Whether it counts as a difference how the two are linked.
    pub compares_linkage: bool,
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
            fault: health.err(),
            on_progress: None,
            idle: Arc::new(Mutex::new(vec![first])),
        })
    }

    /// A proof for each change. All must be between the same two modules.
    pub fn prove_all(&self, changes: &[Change]) -> Vec<Proof> {
        let Some(first) = changes.first() else { return Vec::new() };
        let callees = Callees::of(first.functions.left);
        let (next, proofs) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let mut solver = idle().pop().unwrap_or_else(|| Solver::new(&self.command));
            while let Some((index, change)) =
                Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|index| Some((index, changes.get(index)?)))
            {
                let proof = self.prove(change, &callees, &mut solver);
                let mut proofs = proofs.lock().unwrap_or_else(PoisonError::into_inner);
                proofs.push((index, proof));
                self.on_progress.inspect(|tell| tell(proofs.len(), changes.len()));
            }
            idle().push(solver);
        };
        std::thread::scope(|scope| {
            let start =
                |_: &usize| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).is_ok();
            if (0..rayon::current_num_threads().min(changes.len())).filter(start).count() == 0 {
                work();
            }
        });
        let mut proofs = proofs.into_inner().unwrap_or_else(PoisonError::into_inner);
        proofs.sort_by_key(|&(index, _)| index);
        proofs.into_iter().map(|(_, proof)| proof).collect()
    }

    fn prove(&self, change: &Change, callees: &Callees, solver: &mut Solver) -> Proof {
        let codes = match self.check_premises(change).and_then(|()| change.functions.map(Code::new).transpose()) {
            Ok(codes) => codes,
            Err(failure) => return unknown(failure.reason(Side::Right)),
        };
        solver.forget();
        let leaves_header = header::differ_beyond_behaviour(codes.as_ref(), change.compares_linkage);
        Proof { leaves_header, ..self.judge(codes.as_ref(), callees, solver) }
    }

    fn check_premises(&self, change: &Change) -> Result<(), Failure> {
        let modules = change.functions.map(|function| function.module);
        let data_layouts = modules.map(|module| {
            let mut settings = module.items_of(ItemKind::Setting);
            settings
                .find(|&setting| module.name(setting) == "target datalayout")
                .map(|setting| module.str(module.definition(setting)))
        });
        let problem = match &self.fault {
            Some(fault) => Problem::Solver(fault.clone()),
            None if modules.left.is_unparsed || modules.right.is_unparsed => Problem::Unparsed,
            None if !data_layouts.agrees() => Problem::Setting("target datalayout".to_owned()),
            None => return Ok(()),
        };
        Err(problem.into())
    }

    #[allow(clippy::result_large_err, reason = "made at most twice for a proof")]
    fn judge<'m>(&self, codes: Pair<&Code<'m>>, callees: &Callees<'m>, solver: &mut Solver) -> Proof {
        let functions = codes.map(|code| &code.subject);
        let mut replace_by = |target: Side| -> Result<(), (Failure, Hints)> {
            let mut refinement = Refinement::new(codes[target.other()], codes[target], callees, solver, self.effort);
            // The converse fails for a good reason far more often than for want of an invariant.
            refinement.tries_invariants = target == Side::Right;
            refinement.prove().map_err(|failure| (failure, refinement.hints))
        };
        if let Err((failure, hints)) = replace_by(Side::Right) {
            let trusts_solver = !matches!(failure.problem, Problem::Solver(_));
            return match trusts_solver.then(|| witness::difference(functions, &hints, self.effort).ok()).flatten() {
                Some(found) => with_witness(Verdict::Differs, found),
                None if turns_copy_into_load(codes) => {
                    unknown(format!("{}; {COPY_AS_LOAD}", failure.reason(Side::Right)))
                }
                None => unknown(failure.reason(Side::Right)),
            };
        }
        match replace_by(Side::Left) {
            Ok(()) => Proof { verdict: Verdict::Equivalent, reason: None, witness: None, leaves_header: false },
            Err((failure @ Failure { problem: Problem::Solver(_), .. }, _)) => unknown(failure.reason(Side::Left)),
            Err((failure, hints)) => match witness::broken_promise(functions, &hints, self.effort) {
                Some(found) => with_witness(Verdict::Refines, found),
                None => Proof {
                    verdict: Verdict::Refines,
                    ..unknown(format!("the converse is open: {}", failure.reason(Side::Left)))
                },
            },
        }
    }
}

fn unknown(reason: String) -> Proof {
    Proof { verdict: Verdict::Unknown, reason: Some(reason), witness: None, leaves_header: false }
}

fn with_witness(verdict: Verdict, found: Found) -> Proof {
    Proof { verdict, reason: Some(found.reason), witness: Some(found.witness), leaves_header: false }
}

const COPY_AS_LOAD: &str =
    "a small `memcpy` seems to have become a load and a store, which spread a poison byte and lose provenance";

fn turns_copy_into_load(codes: Pair<&Code>) -> bool {
    const MOST_BYTES: i128 = 16;
    let small_copies = codes.map(|code| {
        let copies = code
            .instructions()
            .filter_map(|(_, instruction)| instruction.call())
            .filter(|call| call.callee.text.starts_with("@llvm.memcpy."));
        copies
            .filter(|call| {
                call.arguments
                    .get(2)
                    .and_then(|length| length.value.integer())
                    .is_some_and(|length| length <= MOST_BYTES)
            })
            .count()
    });
    small_copies.left > small_copies.right
}
