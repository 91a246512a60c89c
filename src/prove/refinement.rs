//! Shows that one function may replace another.
//!
//! A *round* runs both once, under some guesses. One that revises a guess does not count, and is made again. If a
//! round fails, the next *tactic* is tried. All of them draw on one budget.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate;
use super::code::{Action, Code, Flags, Instruction, Operand, Operation, ScalarType, SymbolKind};
use super::encode::{Function, Merging, Role, Standard, Storage, World};
use super::failure::{Failure, Problem};
use super::log::log;
use super::loops::{Cutting, Guesses, Partners, Product, Rigour, align_cuts, run_bounded};
use super::matching::Checker;
use super::meaning::objects::{Images, Objects};
use super::meaning::undef::{Habits, Undefs};
use super::memory::Memories;
use super::obligations::{Consultation, Obligations};
use super::terms::Terms;
use super::witness::Hints;
use crate::lists::surplus;
use crate::pair::Pair;

/// The steps that a round may take at an effort of 1, and how many more for each instruction.
const STEPS_A_ROUND: u64 = 600_000;
const STEPS_AN_INSTRUCTION: u64 = 1_500;
/// A step takes memory too, so the largest functions get no more than this.
const MOST_STEPS_A_ROUND: u64 = 8_000_000;
/// All rounds together may take as many steps as so many.
const FULL_ROUNDS: u64 = 3;
const MOST_ROUNDS: usize = 24;
const MOST_PEELED_TURNS: usize = 8;

pub struct Refinement<'a> {
    pub consultation: &'a Consultation<'a>,
    pub standard: Standard,
    /// Whether to go on with all tactics after the first has failed.
    pub is_thorough: bool,
    steps_a_round: u64,
    steps_left: Cell<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Tactic {
    rigour: Rigour,
    peeled: usize,
    asks_about_aliases: bool,
    /// Whether a load is made of those of its bytes, as it must be if the two sides load in other widths.
    is_bytewise: bool,
    frees_zeros: bool,
}

const PLAIN: Tactic =
    Tactic { rigour: Rigour::Plain, peeled: 1, asks_about_aliases: false, is_bytewise: false, frees_zeros: false };

/// What stays the same from round to round.
struct Setup<'a> {
    source: &'a Function,
    target: &'a Function,
    storage: &'a Storage,
    images: Images<'a>,
}

impl<'a> Refinement<'a> {
    /// `size` is the number of instructions on both sides.
    pub fn new(consultation: &'a Consultation<'a>, standard: Standard, size: usize, effort: u32) -> Self {
        let steps_a_round =
            (STEPS_A_ROUND + STEPS_AN_INSTRUCTION * size as u64).min(MOST_STEPS_A_ROUND) * u64::from(effort);
        Refinement {
            consultation,
            standard,
            is_thorough: true,
            steps_a_round,
            steps_left: Cell::new(FULL_ROUNDS * steps_a_round),
        }
    }

    /// The same with a part of its steps.
    pub fn with_share(self, share: u64) -> Self {
        Refinement {
            steps_a_round: self.steps_a_round / share,
            steps_left: Cell::new(self.steps_left.get() / share),
            ..self
        }
    }

    /// The source is on the left. The failure is that of the first way of cutting the loops.
    pub fn prove(&self, codes: &Pair<Code>, images: Images) -> Result<(), Failure> {
        let (mut first_failure, mut has_moved_cuts) = (None, false);
        for cutting in [Cutting::Alike, Cutting::Flattened, Cutting::AsWritten] {
            let mut codes = codes.clone();
            let moves_cuts = align_cuts(&mut codes, cutting);
            has_moved_cuts |= moves_cuts && cutting == Cutting::Alike;
            if (cutting == Cutting::Flattened && !moves_cuts) || (cutting == Cutting::AsWritten && !has_moved_cuts) {
                continue;
            }
            log!("cutting {cutting:?}\nsource:\n{}target:\n{}", codes.left, codes.right);
            let Err(failure) = self.prove_as_cut(&self.functions(codes)?, images) else { return Ok(()) };
            let goes_on = failure.problem.is_open() && self.is_thorough;
            first_failure.get_or_insert(failure);
            if !goes_on {
                break;
            }
        }
        first_failure.map_or(Ok(()), Err)
    }

    /// Inputs on which the two may differ within a few turns of their loops.
    pub fn search(&self, codes: &Pair<Code>, images: Images) -> Hints {
        const TURNS: usize = 3;
        let Ok([source, target]) = self.functions(codes.clone()) else { return Hints::default() };
        let setup = Setup { source: &source, target: &target, storage: &Storage::new(&source, &target, false), images };
        let habits = Habits { keeps_constant: true, ..Habits::default() };
        self.with_world(&setup, &habits, PLAIN, |world| {
            let mut checker = Checker::new(world);
            run_bounded(world, &mut checker, TURNS)
                .err()
                .and_then(|_| candidate::hints(world, &checker.trace))
                .unwrap_or_default()
        })
    }

    fn functions(&self, codes: Pair<Code>) -> Result<[Function; 2], Failure> {
        Ok([
            Function::new(Role::Source, codes.left, self.steps_a_round)?,
            Function::new(Role::Target, codes.right, self.steps_a_round)?,
        ])
    }

    fn prove_as_cut(&self, [source, target]: &[Function; 2], images: Images) -> Result<(), Failure> {
        let partners = Partners::new(Pair::new(source, target).map(|function| (&function.code, &function.graph)));
        let mut storages = vec![Storage::new(source, target, false), Storage::new(source, target, true)];
        storages.dedup();
        let mut failure = Failure::from(Problem::Effort);
        for tactic in tactics(source, target, &partners) {
            for storage in &storages {
                let Err(next) = self.prove_by(&Setup { source, target, storage, images }, &partners, tactic) else {
                    return Ok(());
                };
                log!("{tactic:?} fails: {next:?}");
                if !(next.problem.is_open() && self.is_thorough) {
                    return Err(if next.problem == Problem::Effort && failure.place.is_some() {
                        Failure { problem: Problem::Effort, ..failure }
                    } else {
                        next
                    });
                }
                failure = next;
            }
        }
        Err(failure)
    }

    fn prove_by(&self, setup: &Setup, partners: &Partners, tactic: Tactic) -> Result<(), Failure> {
        let (mut guesses, mut habits) =
            (Guesses { peeled: tactic.peeled, ..Guesses::new(tactic.rigour) }, Habits::default());
        for _ in 0..MOST_ROUNDS {
            guesses.is_revised = false;
            let (outcome, wanted) = self.with_world(setup, &habits, tactic, |world| {
                let outcome = Product::new(world, &mut Checker::new(world), &mut guesses, partners).run();
                let place = outcome.as_ref().err().and_then(|failure| failure.place);
                let outcome =
                    if world.terms.is_exhausted() { Err(Failure { problem: Problem::Effort, place }) } else { outcome };
                (outcome, world.undefs.wanted.borrow().clone())
            });
            if let Some(fault) = self.consultation.fault() {
                return Err(Problem::Solver(fault).into());
            }
            let has_to_be_redone = guesses.is_revised || wanted.tracks_all != habits.tracks_all;
            match outcome {
                Ok(()) if !has_to_be_redone => return Ok(()),
                Err(failure) if failure.problem == Problem::Effort => return Err(failure),
                Err(failure) if !has_to_be_redone && wanted == habits => {
                    return Err(if self.consultation.can_ask() {
                        failure
                    } else {
                        Failure { problem: Problem::Effort, ..failure }
                    });
                }
                Err(_) if !guesses.is_revised => habits = wanted,
                _ => habits.tracks_all = wanted.tracks_all,
            }
            log!("another round");
        }
        Err(Problem::Effort.into())
    }

    fn with_world<T>(
        &self,
        setup: &Setup,
        habits: &Habits,
        tactic: Tactic,
        run: impl for<'t> FnOnce(&'t World<'t>) -> T,
    ) -> T {
        let (&Setup { source, target, storage, images }, steps) =
            (setup, self.steps_a_round.min(self.steps_left.get()));
        let terms = Terms::new(steps);
        terms.spend(source.code.size() + target.code.size());
        let (obligations, undefs) = (Obligations::new(&terms, self.consultation), Undefs::new(&terms, habits));
        let mut objects =
            Objects::new(&terms, &obligations, source.code.pointer_bits, source.code.null_is_valid(), images);
        objects.alignments = alignments(&target.code);
        let mut memories = Memories::new(&terms, &objects, &undefs, source.code.is_big_endian);
        memories.is_bytewise = tactic.is_bytewise;
        let world = World {
            terms: &terms,
            obligations: &obligations,
            objects: &objects,
            undefs: &undefs,
            memories: &memories,
            storage,
            source,
            target,
            standard: self.standard,
            asks_about_aliases: tactic.asks_about_aliases,
            loose_flags: loose_flags(&target.code),
            merged_callees: &merged_callees(source, target),
            frees_zeros: tactic.frees_zeros,
            time: Cell::new(0),
            serial: Cell::new(0),
        };
        let result = run(&world);
        self.steps_left.update(|left| left - (steps - terms.steps_left()));
        result
    }
}

/// The cheapest first.
fn tactics(source: &Function, target: &Function, partners: &Partners) -> Vec<Tactic> {
    let tactic = |rigour| Tactic { rigour, asks_about_aliases: true, ..PLAIN };
    let mut all = vec![PLAIN];
    if source.graph.loops.is_empty() && target.graph.loops.is_empty() {
        let has_writes =
            source.code.instructions().flat_map(|each| each.action.accesses()).any(|(_, is_write)| is_write);
        all.extend(has_writes.then(|| tactic(Rigour::Careful)));
    } else {
        all.extend([tactic(Rigour::Careful), tactic(Rigour::Counting)]);
        if !partners.are_one_to_one(source.graph.loops.len()) {
            all.rotate_right(1);
        }
        all.extend(
            (target.code.size() > source.code.size())
                .then_some(Tactic { peeled: MOST_PEELED_TURNS, ..tactic(Rigour::Careful) }),
        );
    }
    let loads = [source, target].map(|function| loaded_types(&function.code));
    all.extend((!loads[1].is_subset(&loads[0])).then_some(Tactic { is_bytewise: true, ..PLAIN }));
    let drops_nsz = (loose_flags(&source.code) - loose_flags(&target.code)).contains(Flags::NSZ);
    all.extend(drops_nsz.then_some(Tactic { frees_zeros: true, ..PLAIN }));
    all
}

fn loaded_types(code: &Code) -> FxHashSet<ScalarType> {
    code.instructions()
        .filter_map(
            |each| if let Action::Load { result, .. } = each.action { Some(code.variables[result]) } else { None },
        )
        .collect()
}

fn alignments(code: &Code) -> FxHashMap<u64, u64> {
    let alignment = |operand: &Operand| match operand {
        Operand::Symbol(symbol) if let SymbolKind::Variable { alignment, .. } = symbol.kind => {
            Some((symbol.class, alignment))
        }
        _ => None,
    };
    code.operands().filter_map(alignment).collect()
}

fn loose_flags(code: &Code) -> Flags {
    let flags = |action: &Action| match action {
        Action::Compute { operation: Operation::Float(_, _, flags), .. } => *flags,
        _ => Flags::empty(),
    };
    code.instructions().map(|instruction| flags(&instruction.action)).collect()
}

fn merged_callees(source: &Function, target: &Function) -> FxHashMap<u64, Merging> {
    let surplus = surplus(Pair::new(source, target).map(|function| pure_callees(function).map(|(callee, _)| callee)));
    let mut merged: FxHashMap<u64, Merging> =
        surplus.into_iter().filter(|&(_, more)| more > 0).map(|(callee, _)| (callee, Merging::Always)).collect();
    for (callee, _) in pure_callees(target).filter(|&(_, is_in_loop)| is_in_loop) {
        merged.entry(callee).and_modify(|merging| *merging = Merging::WithinATurn);
    }
    merged
}

/// For each pure call, the class of its callee and whether it is in a loop.
fn pure_callees(function: &Function) -> impl Iterator<Item = (u64, bool)> {
    function.code.blocks.iter_enumerated().flat_map(move |(id, block)| {
        let calls = block.instructions.iter().filter_map(Instruction::call).filter(|call| call.is_pure());
        calls.filter_map(move |call| Some((call.symbol()?.class, function.graph.innermost[id].is_some())))
    })
}
