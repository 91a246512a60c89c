//! Loads two inputs at once, and by the same route, so that no difference between them is the loader's.

use anyhow::Result;

use super::Source;
use super::input::{Input, read_printed};
use super::llvm::{Printed, Route};
use super::reader::{self, Printout, Reader};
use super::shared::{AbridgedBitcode, Choice, Leniency, Plan};
use super::unparsed::LaidOut;
use crate::ir::Module;
use crate::pair::{Pair, Side};

pub struct Inputs<'s>(Pair<Input<'s>>);

impl<'s> Inputs<'s> {
    pub fn new(sources: Pair<&'s Source>) -> Self {
        Inputs(Pair::in_parallel(|side| Input::new(sources[side])))
    }

    /// Both modules, with all their bodies.
    pub fn load_whole(&self) -> Result<Pair<Module>> {
        let (reader, mut answers) = reader::print_all(&self.both())?;
        let printouts = Pair::from_fn(|side| reader.judge(&self.0[side], answers.remove(0))).transpose()?;
        let mut printed = match printouts {
            Pair { left: Printout::Printed(left), right: Printout::Printed(right) } => Pair::new(left, right),
            printouts => return self.load_unparsed(&printouts),
        };
        for side in Side::BOTH {
            self.undo_upgrade_of_memory(side, &mut printed);
        }
        let (left, right) = rayon::join(|| self.0.left.read(printed.left), || self.0.right.read(printed.right));
        Ok(Pair::new(left?, right?))
    }

    /// Which function bodies to leave out of two texts.
    pub fn plan(&'s self, leniency: Leniency, choice: Option<&Choice>) -> Option<Plan<'s>> {
        Plan::new(self.0.as_ref().map(|input| &input.survey), leniency, choice)
    }

    /// Both modules, with stubs as planned. `None` if that fails for any reason: only the whole text gives
    /// an error its true position.
    pub fn load_without(&self, plan: &Plan) -> Option<Pair<Module>> {
        // Bitcode would lose the order and the numbers of nodes, which the plan relies on.
        let reader = Reader::first_choice(&self.both()).ok().filter(|reader| reader.route == Route::Direct)?;
        let load = |side| {
            let input: &Input = &self.0[side];
            let mut abridged = plan.abridge(side);
            let source = Source::verbatim(&input.source.name, std::mem::take(&mut abridged.text));
            let printed = reader.print(input, &source).ok()?.ok()?;
            let mut module = read_printed(&input.source.name, abridged.with_numbers_of_input(printed)?).ok()?;
            abridged.mark_stubs(&mut module)?;
            Some(input.with_losses(module))
        };
        Pair::in_parallel(load).both().inspect(|_| reader.note_use())
    }

    /// Both modules, with stubs for the bodies that they share, if both are bitcode and that can be told.
    pub fn load_without_shared_bitcode(&self) -> Option<Pair<Module>> {
        let sources = self.0.as_ref().map(|input| Some(input.source).filter(|source| source.is_bitcode())).both()?;
        let abridged = AbridgedBitcode::new(sources.map(Source::content))?;
        let reader = Reader::first_choice(&self.both()).ok()?;
        let load = |side: Side| {
            let source = Source::verbatim(&sources[side].name, abridged.files[side].clone());
            self.0[side].read(reader.print(&self.0[side], &source).ok()?.ok()?).ok()
        };
        abridged.mark_stubs(Pair::in_parallel(load).both()?).inspect(|_| reader.note_use())
    }

    fn both(&self) -> [&Input<'s>; 2] {
        [&self.0.left, &self.0.right]
    }

    /// LLVM 22 added two kinds of memory. It takes `memory(read)` in older bitcode to exclude them, and in text to
    /// include them. This spells the bitcode's attribute as its own text would, unless the other side has the new spelling.
    fn undo_upgrade_of_memory(&self, side: Side, printed: &mut Pair<Printed>) {
        let added = match printed[side].spelling {
            ..=22 => ", target_mem0: none, target_mem1: none)",
            _ => ", target_mem: none)",
        };
        let (this, other) = (&self.0[side], self.0[side.other()].source);
        if !this.source.is_bitcode() || this.writer.is_none_or(|writer| writer.major >= 22) {
            return;
        }
        let others_text = if other.is_bitcode() { printed[side.other()].text.as_bytes() } else { other.content() };
        if memchr::memmem::find(others_text, b"target_mem").is_none() {
            let undo = |line: &str| line.replace(added, if line.starts_with("attributes #") { ")" } else { added });
            printed[side].text = printed[side].text.split_inclusive('\n').map(undo).collect();
        }
    }

    /// Reads both without LLVM, which refused one or both.
    fn load_unparsed(&self, printouts: &Pair<Printout>) -> Result<Pair<Module>> {
        let refusal = |side: Side| match &printouts[side] {
            Printout::Refused(reason) => Some(reason.as_str()),
            Printout::Printed(_) => None,
        };
        let lay_out = |side: Side| {
            let input = &self.0[side];
            let text = match &printouts[side] {
                Printout::Printed(printed) if input.source.is_bitcode() => printed.text.as_bytes(),
                _ => input.source.content(),
            };
            LaidOut::new(text).map_err(|cause| input.cannot_go_unparsed(refusal(side), &cause))
        };
        let texts = Pair::in_parallel(lay_out).transpose()?;
        Pair::in_parallel(|side| self.0[side].read_unparsed(&texts[side], &texts[side.other()], refusal(side)))
            .transpose()
    }
}
