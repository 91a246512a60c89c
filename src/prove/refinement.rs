//! Shows that one function may replace another.
//!
//! A *round* runs both once, under some guesses. One that revises a guess does not count, and is made again. If a
//! round fails, the next *tactic* is tried. All of them draw on one budget.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::Graph;
use super::candidate;
use super::code::{Action, BlockId, Code, Flags, Operand, Operation, ScalarType, SymbolKind};
use super::encode::{Function, Role, Standard, Storage, World, merged_callees};
use super::failure::{Failure, Problem};
use super::log::log;
use super::loops::{Cutting, Guesses, Partners, Product, Rigour, ShortLoops, align_cuts, run_bounded, short_loops};
use super::matching::Checker;
use super::meaning::objects::{Images, Objects};
use super::meaning::undef::{Habits, Undefs};
use super::memory::Memories;
use super::obligations::{Consultation, Obligations};
use super::terms::Terms;
use super::witness::Hints;
use crate::pair::{Pair, Side};

/// The steps that all rounds together may take at an effort of 1, and how many more for each instruction.
const STEPS: u64 = 1_200_000;
const STEPS_AN_INSTRUCTION: u64 = 1_250;
/// A step takes memory too, so the largest functions get no more than this.
const MOST_STEPS: u64 = 4_000_000;
/// A round leaves this part of the rest, since another way may be far cheaper.
const RESERVE_SHARE: u64 = 16;
/// Looking for the short loops of one side may take this part of them.
const SURVEY_SHARE: u64 = 12;
const MOST_ROUNDS: usize = 24;
const MOST_PEELED_TURNS: usize = 8;

/// The short loops that were found so far, by a function's side and the headers of its loops. Like any choice of the
/// loops to unroll, one that is out of date can only make a proof fail.
pub type Surveys = RefCell<FxHashMap<(Side, Vec<BlockId>), FxHashSet<BlockId>>>;

pub struct Refinement<'a> {
    pub consultation: &'a Consultation<'a>,
    surveys: &'a Surveys,
    pub standard: Standard,
    /// Whether to go on with all tactics after the first has failed.
    pub is_thorough: bool,
    most_steps: u64,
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
    pub fn new(
        consultation: &'a Consultation<'a>,
        surveys: &'a Surveys,
        standard: Standard,
        size: usize,
        effort: u32,
    ) -> Self {
        let most_steps = (STEPS + STEPS_AN_INSTRUCTION * size as u64).min(MOST_STEPS) * u64::from(effort);
        Refinement { consultation, surveys, standard, is_thorough: true, most_steps, steps_left: Cell::new(most_steps) }
    }

    /// The same with a part of its steps.
    pub fn with_share(self, share: u64) -> Self {
        let most_steps = self.most_steps / share;
        Refinement { most_steps, steps_left: Cell::new(most_steps), ..self }
    }

    /// Whether too few steps are left for another way.
    pub fn is_spent(&self) -> bool {
        self.steps_left.get() < self.most_steps / (RESERVE_SHARE * RESERVE_SHARE)
    }

    /// The source is on the left. The failure is that of the first way of cutting the loops.
    pub fn prove(&self, codes: &Pair<Code>, images: Images) -> Result<(), Failure> {
        let (mut first_failure, mut has_reshaped) = (None, false);
        let (all_short, none) = (self.short_loops(codes, images)?, Pair::from_fn(|_| FxHashSet::default()));
        for cutting in [Cutting::Alike, Cutting::Flattened, Cutting::AsWritten] {
            let (mut codes, short) = (codes.clone(), if cutting == Cutting::AsWritten { &none } else { &all_short });
            let moves_cuts = align_cuts(&mut codes, cutting, short);
            has_reshaped |= cutting == Cutting::Alike && (moves_cuts || all_short != none);
            if (cutting == Cutting::Flattened && !moves_cuts) || (cutting == Cutting::AsWritten && !has_reshaped) {
                continue;
            }
            log!("cutting {cutting:?}, the short loops are {short:?}\nsource:\n{}target:\n{}", codes.left, codes.right);
            let Err(failure) = self.prove_as_cut(&self.functions(codes)?, short, images) else { return Ok(()) };
            let goes_on = failure.problem.is_open() && self.is_thorough;
            first_failure.get_or_insert(failure);
            if !goes_on {
                break;
            }
        }
        first_failure.map_or(Ok(()), Err)
    }

    fn short_loops(&self, codes: &Pair<Code>, images: Images) -> Result<ShortLoops, Failure> {
        let keys = codes.as_ref().map(|code| {
            (code.symbol.side, Graph::new(code).loops.iter().map(|cycle| cycle.header).collect::<Vec<_>>())
        });
        if keys.left.1.is_empty() || keys.right.1.is_empty() {
            return Ok(Pair::from_fn(|_| FxHashSet::default()));
        }
        if let Some(known) = keys.as_ref().map(|key| self.surveys.borrow().get(key).cloned()).both() {
            return Ok(known);
        }
        let [source, target] = self.functions(codes.clone())?;
        let setup = Setup { source: &source, target: &target, storage: &Storage::new(&source, &target, false), images };
        let found = Pair::new(Role::Source, Role::Target).map(|role| {
            self.with_world(&setup, &Habits::default(), PLAIN, |world| {
                let steps = self.most_steps / SURVEY_SHARE;
                world.terms.within_steps(steps, || short_loops(world, world.function(role))).unwrap_or_default()
            })
        });
        self.surveys.borrow_mut().extend([(keys.left, found.left.clone()), (keys.right, found.right.clone())]);
        Ok(found)
    }

    /// Inputs on which the two may differ within a few turns of their loops.
    pub fn search(&self, codes: &Pair<Code>, images: Images) -> Option<Hints> {
        const TURNS: usize = 3;
        let [source, target] = self.functions(codes.clone()).ok()?;
        let setup = Setup { source: &source, target: &target, storage: &Storage::new(&source, &target, false), images };
        let habits = Habits { keeps_constant: true, ..Habits::default() };
        self.with_world(&setup, &habits, PLAIN, |world| {
            let mut checker = Checker::new(world);
            run_bounded(world, &mut checker, TURNS).err().and_then(|_| candidate::hints(world, &checker.trace))
        })
    }

    fn functions(&self, codes: Pair<Code>) -> Result<[Function; 2], Failure> {
        Ok([
            Function::new(Role::Source, codes.left, self.most_steps)?,
            Function::new(Role::Target, codes.right, self.most_steps)?,
        ])
    }

    fn prove_as_cut(
        &self,
        [source, target]: &[Function; 2],
        short: &ShortLoops,
        images: Images,
    ) -> Result<(), Failure> {
        let partners =
            Partners::new(Pair::new(source, target).map(|function| (&function.code, &function.graph)), short);
        let mut storages = vec![Storage::new(source, target, false), Storage::new(source, target, true)];
        storages.dedup();
        let (mut failure, mut habits) = (Failure::from(Problem::Effort), Habits::default());
        for tactic in tactics(source, target, partners.are_one_to_one(Pair::new(&source.graph, &target.graph), short)) {
            for storage in &storages {
                let Err(next) =
                    self.prove_by(&Setup { source, target, storage, images }, &partners, tactic, &mut habits)
                else {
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

    /// `habits` are those that earlier tactics found to be needed.
    fn prove_by(&self, setup: &Setup, partners: &Partners, tactic: Tactic, habits: &mut Habits) -> Result<(), Failure> {
        let boldest = || Guesses { peeled: tactic.peeled, ..Guesses::new(tactic.rigour) };
        let mut guesses = boldest();
        habits.tracks_all = false;
        habits.seals_freezes =
            self.standard == Standard::Refines && setup.source.from_outside.is_frozen_in(&setup.source.code);
        for _ in 0..MOST_ROUNDS {
            guesses.is_revised = false;
            let (outcome, wanted) = self.with_world(setup, habits, tactic, |world| {
                let outcome = Product::new(world, &mut Checker::new(world), &mut guesses, partners).run();
                let place = outcome.as_ref().err().and_then(|failure| failure.place);
                let outcome =
                    if world.terms.is_exhausted() { Err(Failure { problem: Problem::Effort, place }) } else { outcome };
                (outcome, world.undefs.wanted.borrow().clone())
            });
            if let Some(fault) = self.consultation.fault() {
                return Err(Problem::Solver(fault).into());
            }

            match outcome {
                Ok(()) if !guesses.is_revised && wanted.tracks_all == habits.tracks_all => return Ok(()),
                Ok(()) => habits.tracks_all = wanted.tracks_all,
                Err(failure) if failure.problem == Problem::Effort => return Err(failure),
                // A guess may have been given up only for want of a habit.
                Err(_) if wanted != *habits => (*habits, guesses) = (wanted, boldest()),
                Err(_) if guesses.is_revised => {}
                Err(_) if habits.seals_freezes => {
                    (habits.seals_freezes, habits.tracks_all, guesses) = (false, true, boldest());
                }
                Err(failure) if self.consultation.can_ask() => return Err(failure),
                Err(failure) => return Err(Failure { problem: Problem::Effort, ..failure }),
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
        let &Setup { source, target, storage, images } = setup;
        let reserve = self.steps_left.get() / RESERVE_SHARE;
        let terms = Terms::new(self.steps_left.get() - reserve);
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
        self.steps_left.set(reserve + terms.steps_left());
        result
    }
}

/// The cheapest first.
fn tactics(source: &Function, target: &Function, has_same_loops: bool) -> Vec<Tactic> {
    let tactic = |rigour| Tactic { rigour, asks_about_aliases: true, ..PLAIN };
    let mut all = vec![PLAIN];
    if source.graph.loops.is_empty() && target.graph.loops.is_empty() {
        let has_writes =
            source.code.instructions().flat_map(|each| each.action.accesses()).any(|(_, is_write)| is_write);
        all.extend(has_writes.then(|| tactic(Rigour::Careful)));
    } else {
        all.extend([tactic(Rigour::Careful), tactic(Rigour::Counting)]);
        if !has_same_loops {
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
