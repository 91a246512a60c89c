//! Loads two inputs at once, and by the same route, so that no difference between them is the loader's.

use anyhow::Result;

use super::input::{Input, read};
use super::llvm::{Printed, Route};
use super::shared::{AbridgedBitcode, Choice, Leniency, Plan};
use super::unparsed::LaidOut;
use super::{Source, bitstream};
use crate::ir::Module;
use crate::pair::{Pair, Side};

pub struct Inputs<'s>(Pair<Input<'s>>);

impl<'s> Inputs<'s> {
    pub fn new(sources: Pair<&'s Source>) -> Self {
        Inputs(Pair::in_parallel(|side| Input::new(sources[side])))
    }

    /// Both modules, with all their bodies.
    pub fn load_whole(&self) -> Result<Pair<Module>> {
        let printed = Pair::in_parallel(|side| self.0[side].print(self.route(side)));
        let is_refused = |side: Side| printed[side].is_err();
        let is_readable = |side: Side| !is_refused(side) || self.0[side].may_go_unparsed();
        if Side::BOTH.into_iter().any(is_refused) && Side::BOTH.into_iter().all(is_readable) {
            return self.load_unparsed(&printed);
        }
        let mut printed = printed.transpose()?;
        for side in Side::BOTH {
            self.undo_upgrade_of_memory(side, &mut printed);
        }
        let (left, right) =
            rayon::join(|| self.read(Side::Left, printed.left), || self.read(Side::Right, printed.right));
        Ok(Pair::new(left?, right?))
    }

    /// Which function bodies to leave out of two texts.
    pub fn plan(&'s self, leniency: Leniency, choice: Option<&Choice>) -> Option<Plan<'s>> {
        Plan::new(self.0.as_ref().map(|input| &input.survey), leniency, choice)
    }

    /// Both modules, with stubs as planned. `None` if that fails for any reason: only the whole text gives
    /// an error its true position.
    pub fn load_without(&self, plan: &Plan) -> Option<Pair<Module>> {
        let load = |side| {
            let input: &Input = &self.0[side];
            let mut abridged = plan.abridge(side);
            let source = Source::verbatim(&input.source.name, std::mem::take(&mut abridged.text));
            let printed = input.print_in_place_of(&source, Route::Direct).ok()?;
            let mut module = read(&input.source.name, abridged.with_numbers_of_input(printed)?).ok()?;
            abridged.mark_stubs(&mut module)?;
            Some(input.with_losses(module))
        };
        Pair::in_parallel(load).both()
    }

    /// Both modules, with stubs for the bodies that they share, if both are bitcode and that can be told.
    pub fn load_without_shared_bitcode(&self) -> Option<Pair<Module>> {
        let sources = self.0.as_ref().map(|input| Some(input.source).filter(|source| source.is_bitcode())).both()?;
        let abridged = AbridgedBitcode::new(sources.map(Source::content))?;
        let load = |side: Side| {
            let source = Source::verbatim(&sources[side].name, abridged.files[side].clone());
            self.read(side, self.0[side].print_in_place_of(&source, Route::Direct).ok()?).ok()
        };
        abridged.mark_stubs(Pair::in_parallel(load).both()?)
    }

    fn read(&self, side: Side, printed: Printed) -> Result<Module> {
        let input = &self.0[side];
        read(&input.source.name, printed).map(|module| input.with_losses(module))
    }

    fn route(&self, side: Side) -> Route {
        let is_bitcode = |side: Side| self.0[side].source.is_bitcode();
        if !is_bitcode(side) && is_bitcode(side.other()) { Route::ThroughBitcode } else { Route::Direct }
    }

    /// LLVM 22 added two kinds of memory. It takes `memory(read)` in older bitcode to exclude them, and in text to
    /// include them. This spells the bitcode's attribute as its own text would, unless the other side has the new spelling.
    fn undo_upgrade_of_memory(&self, side: Side, printed: &mut Pair<Printed>) {
        const ADDED: &str = ", target_mem0: none, target_mem1: none)";
        let (this, other) = (self.0[side].source, self.0[side.other()].source);
        if !this.is_bitcode() || bitstream::producer_version(this.content()).is_none_or(|major| major >= 22) {
            return;
        }
        let others_text = if other.is_bitcode() { printed[side.other()].text.as_bytes() } else { other.content() };
        if memchr::memmem::find(others_text, b"target_mem").is_none() {
            let undo = |line: &str| line.replace(ADDED, if line.starts_with("attributes #") { ")" } else { ADDED });
            printed[side].text = printed[side].text.split_inclusive('\n').map(undo).collect();
        }
    }

    /// Reads both without LLVM, which refused one or both.
    fn load_unparsed(&self, printed: &Pair<Result<Printed>>) -> Result<Pair<Module>> {
        let refusal = |side: Side| printed[side].as_ref().err();
        let lay_out = |side: Side| {
            let input = &self.0[side];
            let text = match &printed[side] {
                Ok(printed) if input.source.is_bitcode() => printed.text.as_bytes(),
                _ => input.source.content(),
            };
            LaidOut::new(text).map_err(|cause| input.cannot_go_unparsed(refusal(side), &cause))
        };
        let texts = Pair::in_parallel(lay_out).transpose()?;
        Pair::in_parallel(|side| self.0[side].read_unparsed(&texts[side], &texts[side.other()], refusal(side)))
            .transpose()
    }
}
