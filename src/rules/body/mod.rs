//! A function body under the rules.

mod code;
mod folding;
mod mobility;
mod regroup;
mod rotate;
mod simplify;

use std::sync::{Arc, OnceLock};

use super::form::{Form, Forms};
use super::line::Sieve;
use super::table::Rule;
use crate::ir::{Function, LocalId, Module, Ref};
use crate::syntax::Opcode;
use code::{Code, Fold};
use folding::Folding;
pub use mobility::Mobility;
pub use simplify::inverse_predicate;

pub struct NormalBody<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    sieve: Arc<Sieve<'m>>,
    printed: BodyVersion,
    /// Made on demand, since most bodies are the same as printed.
    simplified: OnceLock<Option<Box<BodyVersion>>>,
}

/// One of the two ways to write a body, with the folds that it allows.
struct BodyVersion {
    code: Code,
    folds: Vec<Fold>,
    folded_forms: Forms,
}

impl BodyVersion {
    fn of<'m>(sieve: &Sieve<'m>, function: &'m Function, code: Code) -> BodyVersion {
        let folding = Folding { sieve, function, code: &code, uses: code.use_counts() };
        let (mut folds, mut folded_forms) = (Vec::new(), Forms::default());
        if sieve.rules.ignores(Rule::Regroup) {
            folds = regroup::folds(&folding, &mut folded_forms);
        }
        if sieve.rules.ignores(Rule::Rotate) {
            folds.extend(rotate::folds(&folding, &folds, &mut folded_forms));
        }
        BodyVersion { code, folds, folded_forms }
    }
}

impl<'m> NormalBody<'m> {
    pub(super) fn new(sieve: &Arc<Sieve<'m>>, function: &'m Function) -> Self {
        let printed = BodyVersion::of(sieve, function, Code::as_printed(sieve, function));
        NormalBody { module: sieve.module, function, sieve: Arc::clone(sieve), printed, simplified: OnceLock::new() }
    }

    /// The body as it is printed, with the folds that `is_folded` picks by their roots.
    pub fn outline(&self, is_folded: impl Fn(LocalId) -> bool) -> Outline<'_> {
        Outline { body: self, version: &self.printed, states: Vec::new() }.folded(is_folded)
    }

    /// The body under the rules that remove instructions and blocks, with nothing folded. `None` if those are all
    /// off, or if the body is not valid enough for them.
    pub fn simplified(&self) -> Option<Outline<'_>> {
        let version = self.simplified.get_or_init(|| {
            let code = simplify::simplify(&self.sieve, self.function, &self.printed.code)?;
            Some(Box::new(BodyVersion::of(&self.sieve, self.function, code)))
        });
        Some(Outline { body: self, version: version.as_deref()?, states: Vec::new() })
    }

    /// The body under all the rules that are on.
    pub fn canonical(&self) -> Outline<'_> {
        self.simplified().unwrap_or_else(|| self.outline(|_| false)).folded(|_| true)
    }

    pub(super) fn printed_operands(&self) -> &[Ref] {
        self.printed.code.forms.all_operands()
    }
}

/// The instructions of a body that are compared, as printed or simplified, and with some folds applied.
#[derive(Clone)]
pub struct Outline<'b> {
    pub body: &'b NormalBody<'b>,
    version: &'b BodyVersion,
    /// Empty if nothing is folded.
    states: Vec<FoldState>,
}

#[derive(Clone, Copy)]
enum FoldState {
    Plain,
    Root(u32),
    Inner,
}

impl<'b> Outline<'b> {
    /// The same version of the body, with the folds that `is_folded` picks by their roots.
    pub fn folded(&self, is_folded: impl Fn(LocalId) -> bool) -> Outline<'b> {
        let mut states = Vec::new();
        for (index, fold) in self.folds().iter().enumerate().filter(|(_, fold)| is_folded(fold.root)) {
            states.resize(self.function().locals.len(), FoldState::Plain);
            states[fold.root.index()] = FoldState::Root(index as u32);
            for inner in &fold.inner {
                states[inner.index()] = FoldState::Inner;
            }
        }
        Outline { body: self.body, version: self.version, states }
    }

    /// All that could be applied.
    pub fn folds(&self) -> &'b [Fold] {
        &self.version.folds
    }

    pub fn is_simplified(&self) -> bool {
        self.version.code.arrangement.is_some()
    }

    pub fn form(&self, local: LocalId) -> Option<Form<'b>> {
        match self.states.get(local.index()) {
            None | Some(FoldState::Plain) => self.version.code.form(local),
            Some(&FoldState::Root(fold)) => Some(self.version.folded_forms.get(self.folds()[fold as usize].form)),
            Some(FoldState::Inner) => None,
        }
    }

    pub fn function(&self) -> &'b Function {
        self.body.function
    }

    pub fn opcode(&self, local: LocalId) -> Opcode {
        self.function().locals[local].opcode
    }

    pub fn mobility(&self, local: LocalId) -> Mobility {
        self.version.code.mobility[local]
    }

    pub fn blocks(&self) -> &'b [LocalId] {
        self.version.code.arrangement.as_ref().map_or(&self.function().blocks, |arrangement| &arrangement.blocks)
    }

    pub fn block_of(&self, local: LocalId) -> LocalId {
        self.version.code.block_of(self.function(), local)
    }

    /// The arguments, then each block's label followed by its instructions, whether they are compared or not.
    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        self.version.code.in_order(0)
    }

    pub fn instructions(&self) -> impl Iterator<Item = (LocalId, Form<'b>)> {
        self.locals().filter_map(|local| Some((local, self.form(local)?)))
    }

    pub fn instructions_in(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        self.lines_in(block).filter(|&local| self.form(local).is_some())
    }

    /// The instructions of a block, whether they are compared or not.
    pub fn lines_in(&self, block: LocalId) -> impl Iterator<Item = LocalId> {
        let label = match &self.version.code.arrangement {
            Some(arrangement) => arrangement.positions.get(&block).copied().unwrap_or(arrangement.order.len()),
            None => block.index(),
        };
        self.version.code.in_order(label + 1).take_while(move |&local| self.block_of(local) == block)
    }

    /// The blocks that an instruction branches to, with repeats.
    pub fn targets(&self, instruction: LocalId) -> impl Iterator<Item = LocalId> {
        let form = self.form(instruction).filter(|_| self.opcode(instruction) != Opcode::Phi);
        let operands = form.map_or(&[][..], Form::operands);
        operands.iter().filter_map(|operand| operand.local()).filter(|&local| self.opcode(local) == Opcode::Label)
    }

    /// The printed blocks that were joined to the end of a block.
    pub fn joined_to(&self, block: LocalId) -> &'b [LocalId] {
        let arrangement = self.version.code.arrangement.as_ref();
        arrangement.and_then(|arrangement| arrangement.joined.get(&block)).map_or(&[], Vec::as_slice)
    }

    /// Each removed value or block, with the one that its users use instead.
    pub fn stand_ins(&self) -> impl Iterator<Item = (LocalId, LocalId)> {
        self.version.code.stand_ins.locals()
    }

    /// Whether a comparison has the inverse of its printed predicate, and its users their arms exchanged.
    pub fn is_inverted(&self, comparison: LocalId) -> bool {
        self.version.code.inverted.contains(&comparison)
    }
}
