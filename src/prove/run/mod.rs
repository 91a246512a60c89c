//! Runs a function on symbolic inputs, through all its paths at once.
//!
//! The source runs first. It leaves facts, which are what its having no undefined behaviour implies, and a trace of its
//! steps. Then the target runs: it must show that it is defined, and find each of its steps in that trace. Where it does,
//! it goes on with the source's results, so that all that follows is the same terms again. Taking a value of the
//! source's in place of its own can only make the target less defined, so what is proved holds of the real one.

mod access;
mod branches;
mod calls;
mod casts;
mod constraints;
mod floats;
pub mod guesses;
mod intrinsics;
mod invariants;
mod loads;
mod loops;
mod matching;
mod operands;
mod operations;
mod origins;
mod same_memory;
mod state;
mod trace;
mod values;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::code::graph::{Graph, NodeId};
use super::code::lanes::Lane;
use super::code::tbaa::Tag;
use super::failure::{Failure, Problem};
use super::meaning::Scalar;
use super::meaning::pointer::Objects;
use super::memory::Memories;
use super::obligations::{Attempt, Consultation, Depth, Obligations};
use super::subject::Callees;
use super::terms::{FALSE, Term, Terms};
use crate::ir::{ItemId, Line, LocalId};
use crate::syntax::{Details, Instruction};
use guesses::{Guesses, Owner};
use state::State;
use trace::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// The function that is replaced.
    Source,
    Target,
}

/// What stays the same through all the rounds of a proof.
pub struct Setting<'a, 'm> {
    pub source: &'a Code<'m>,
    pub target: &'a Code<'m>,
    pub callees: &'a Callees<'m>,
    /// The alias scopes that the target's instructions name, by class.
    pub scopes: FxHashSet<u64>,
    /// The fast-math flags that the target has anywhere. The source need not use the licence of any other.
    pub loose_flags: Vec<&'static str>,
}

/// What the two runs of a round share.
pub struct World<'t, 's, 'm> {
    terms: &'t Terms,
    objects: Objects<'t>,
    memories: Memories<'t>,
    pub obligations: Obligations<'t, 's>,
    trace: Trace<'m>,
    /// Whose provenance a term is, for slots and `noalias` arguments.
    owners: FxHashMap<Term, Owner>,
    /// The address and the alignment of each global, by class.
    globals: FxHashMap<u64, (Scalar, u64)>,
    /// The arguments as the caller passes them.
    pub arguments: Vec<Vec<Scalar>>,
    /// How many events there have been.
    events: usize,
    /// Terms from this one on were made by the target alone.
    first_new_term: Term,
}

impl<'t, 's> World<'t, 's, '_> {
    pub fn new(terms: &'t Terms, consultation: &'t mut Consultation<'s>, is_big_endian: bool) -> Self {
        World {
            terms,
            objects: Objects::new(terms),
            memories: Memories::new(terms, is_big_endian),
            obligations: Obligations::new(terms, consultation),
            trace: Trace::default(),
            owners: FxHashMap::default(),
            globals: FxHashMap::default(),
            arguments: Vec::new(),
            events: 0,
            first_new_term: FALSE,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// To run alone, only to correct the guesses.
    Survey,
    /// To leave facts and a trace.
    Record,
    /// To check against them.
    Check,
}

pub struct Run<'r, 't, 's, 'm> {
    terms: &'t Terms,
    world: &'r mut World<'t, 's, 'm>,
    guesses: &'r mut Guesses,
    setting: &'r Setting<'r, 'm>,
    code: &'r Code<'m>,
    graph: &'r Graph,
    role: Role,
    task: Task,
    state: State,
    node: NodeId,
    /// The line whose operands are being read.
    line: Line,
    arguments: Vec<Vec<Scalar>>,
    /// The states in which control reaches each node, but for those from inside its loop.
    arrivals: FxHashMap<NodeId, Vec<State>>,
    heads: FxHashMap<NodeId, loops::Head>,
    /// This function's allocas and this module's constants, by provenance.
    slots: FxHashMap<Term, LocalId>,
    constants: FxHashMap<Term, ItemId>,
    /// The pieces in which each private slot has been accessed.
    cells: FxHashMap<LocalId, Vec<(u64, Lane)>>,
    cell_tags: FxHashMap<(LocalId, u64), Vec<Rc<Tag>>>,
    /// How often each value has been frozen, in each loop.
    freezes: FxHashMap<(Term, Option<NodeId>), u32>,
}

type Outcome<T> = Result<T, Problem>;

impl<'r, 't, 's, 'm> Run<'r, 't, 's, 'm> {
    pub fn new(
        world: &'r mut World<'t, 's, 'm>,
        guesses: &'r mut Guesses,
        setting: &'r Setting<'r, 'm>,
        graph: &'r Graph,
        role: Role,
        task: Task,
    ) -> Self {
        let code = if role == Role::Source { setting.source } else { setting.target };
        if task == Task::Check {
            world.first_new_term = world.terms.watermark();
        }
        let (arguments, arrivals, heads, slots, constants, cells, cell_tags, freezes) = Default::default();
        let (terms, state, line) =
            (world.terms, State::at_entry(), code.subject.module.items[code.subject.function].line);
        Run {
            terms,
            world,
            guesses,
            setting,
            code,
            graph,
            role,
            task,
            state,
            node: 0,
            line,
            arguments,
            arrivals,
            heads,
            slots,
            constants,
            cells,
            cell_tags,
            freezes,
        }
    }

    pub fn run(mut self) -> Result<(), Failure> {
        self.take_arguments()?;
        self.arrivals.insert(0, vec![self.state.clone()]);
        for &node in &self.graph.order {
            if let Some(arrivals) = self.arrivals.remove(&node) {
                self.node = node;
                self.state = State::merged(self.terms, &mut self.world.memories, arrivals);
                self.run_block(self.graph.nodes[node].block)?;
            }
        }
        Ok(())
    }

    fn run_block(&mut self, block: LocalId) -> Result<(), Failure> {
        let code = self.code;
        let mut must_enter_loop = self.graph.loops.contains_key(&self.node);
        for (local, instruction) in
            code.instructions_in(block).filter(|(_, instruction)| instruction.keyword.text != "phi")
        {
            self.line = code.line(local);
            let mut outcome = Ok(());
            if std::mem::take(&mut must_enter_loop) {
                outcome = self.enter_loop();
            }
            if outcome.is_ok() && self.state.path != FALSE {
                outcome = self.run_instruction(local, instruction);
            }
            if self.terms.is_exhausted() {
                outcome = Err(Problem::Effort);
            }
            outcome.map_err(|problem| problem.at(&code.subject, local))?;
        }
        Ok(())
    }

    fn run_instruction(&mut self, local: LocalId, instruction: &Instruction<'m>) -> Outcome<()> {
        let result = match (instruction.keyword.text, &instruction.details) {
            ("ret", _) => return self.leave(instruction),
            ("unreachable", _) => return self.require(FALSE, "it may be reached"),
            ("br" | "switch", _) => return self.branch(local, instruction),
            (_, Details::Call(call)) => return self.call(local, instruction, call),
            ("alloca", _) => self.allocate(local),
            ("load", Details::Type(ty)) => self.load(local, instruction, ty)?,
            ("store", _) => self.store(local, instruction)?,
            _ => self.compute(instruction)?.map(|result| self.as_the_source_computes(result)),
        };
        match result {
            Some(result) => self.state.define(local, &result),
            None => self.unmodelled(local, instruction)?,
        }
        Ok(())
    }

    /// The behaviour is undefined unless a condition holds. `cause` says how it may fail to.
    fn require(&mut self, condition: Term, cause: &'static str) -> Outcome<()> {
        match self.task {
            Task::Survey => {}
            Task::Record => self.world.obligations.facts.assume(self.state.path, condition),
            Task::Check if self.world.obligations.holds(self.attempt(Depth::Full), condition) => {}
            Task::Check => return Err(Problem::Undefined(cause)),
        }
        if condition == FALSE {
            self.state.path = FALSE;
        }
        Ok(())
    }

    fn attempt(&self, depth: Depth) -> Attempt {
        Attempt::new(self.state.path, depth)
    }

    /// A value as an operation or an attribute sees it. If it is `undef`, the source is free to see the bits that it has,
    /// and the target is taken to see poison, which is worse than any bits. So no value is ever partly `undef`.
    fn settled(&self, value: Scalar) -> Scalar {
        let settled = Scalar { undef: FALSE, ..value };
        if self.role == Role::Target { settled.poison_if(self.terms, value.undef) } else { settled }
    }
}
