//! Runs a function on symbolic inputs, through all its paths at once.
//!
//! The source runs first. It leaves facts, which are what its having no undefined behaviour implies, and a trace of its
//! steps. Then the target runs: it must show that it is defined, and find each of its steps in that trace. Where it does,
//! it goes on with the source's results, so that all that follows is the same terms again. Taking a value of the
//! source's in place of its own can only make the target less defined, so what is proved holds of the real one.

mod access;
mod calls;
mod constraints;
pub mod guesses;
mod intrinsics;
mod invariants;
mod loops;
mod matching;
mod operands;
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
use super::terms::{FALSE, TRUE, Term, Terms};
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

    /// A value as an attribute or a fast-math flag sees it. If it is `undef`, the source is free to see the bits that it
    /// has, and the target is taken to see poison, which is worse than any bits.
    fn settled(&self, value: Scalar) -> Scalar {
        let settled = Scalar { undef: FALSE, ..value };
        if self.role == Role::Target { settled.poison_if(self.terms, value.undef) } else { settled }
    }

    fn branch(&mut self, local: LocalId, instruction: &Instruction<'m>) -> Outcome<()> {
        let (terms, labels) = (self.terms, self.code.labels(local, instruction));
        if let [_] = instruction.operands[..] {
            return self.go_to(labels.into_iter().zip([TRUE]));
        }
        let subject = self.scalar(&instruction.operands[0])?;
        self.require(subject.is_defined(terms), "its condition may be poison")?;
        if instruction.keyword.text == "br" {
            return self.go_to(labels.into_iter().zip([subject.bits, terms.not(subject.bits)]));
        }
        let mut cases = Vec::new();
        for (case, &label) in instruction.operands[2..].iter().step_by(2).zip(&labels[1..]) {
            cases.push((self.scalar(case)?.bits, label));
        }
        // The order of the cases says nothing, and must not show in the terms.
        cases.sort_by_key(|&(value, _)| terms.value(value));
        let (mut edges, mut is_default) = (Vec::new(), TRUE);
        for (value, label) in cases {
            let is_case = terms.equal(subject.bits, value);
            edges.push((label, terms.and(is_default, is_case)));
            is_default = terms.and_not(is_default, is_case);
        }
        edges.push((labels[0], is_default));
        self.go_to(edges)
    }

    /// Sends the state to each block on its condition. The conditions exclude each other.
    fn go_to(&mut self, edges: impl IntoIterator<Item = (LocalId, Term)>) -> Outcome<()> {
        let mut conditions: Vec<(LocalId, Term)> = Vec::new();
        for (label, condition) in edges {
            match conditions.iter_mut().find(|(known, _)| *known == label) {
                Some((_, any)) => *any = self.terms.or(*any, condition),
                None => conditions.push((label, condition)),
            }
        }
        let (leaving, line) = (self.state.clone(), self.line);
        for (label, condition) in conditions {
            self.state.path = self.terms.and(leaving.path, condition);
            if self.state.path != FALSE {
                self.follow_edge(label)?;
            }
            (self.state, self.line) = (leaving.clone(), line);
        }
        Ok(())
    }

    fn follow_edge(&mut self, label: LocalId) -> Outcome<()> {
        let (code, from) = (self.code, &self.graph.nodes[self.node]);
        let &(_, node) = from.successors.iter().find(|(known, _)| *known == label).ok_or(Problem::Invalid)?;
        let mut phis = Vec::new();
        for (local, phi) in code.instructions_in(label).filter(|(_, instruction)| instruction.keyword.text == "phi") {
            let mut entries = phi.operands.chunks_exact(2);
            let entry =
                entries.find(|entry| code.local(local, &entry[1].value) == Some(from.block)).ok_or(Problem::Invalid)?;
            self.line = code.line(local);
            let value = self.operand(&entry[0])?;
            phis.push((local, self.under_float_flags(phi, &entry[0].ty, value)?));
        }
        phis.iter().for_each(|(local, value)| self.state.define(*local, value));
        self.state.keep_values(&code.live[&label]);
        if self.graph.is_back_edge(self.node, node) {
            return self.end_turn(node);
        }
        self.arrivals.entry(node).or_default().push(self.state.clone());
        Ok(())
    }

    fn leave(&mut self, instruction: &Instruction<'m>) -> Outcome<()> {
        let header = &self.code.header;
        if self.code.has_attribute("noreturn") {
            return self.require(FALSE, "the function is `noreturn`");
        }
        let mut value = instruction.operands.first().map_or(Ok(Vec::new()), |operand| self.operand(operand))?;
        self.constrain(&mut value, &header.result, &header.result_attributes)?;
        self.require_returned_argument(&value)?;
        if self.task != Task::Check {
            self.note(|trace| &mut trace.returns, &[], value);
            return Ok(());
        }
        let candidates = self.due(&self.world.trace.returns, |_| true);
        let matched = self.cover(candidates, Depth::Full, |run, attempt, step| {
            run.refine_all(attempt, &step.what, &value)?;
            run.same_memory_at_return(attempt, step.memory, run.state.memory)
        });
        matched.map(drop).map_err(Problem::Unmatched)
    }
}
