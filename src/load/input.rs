//! Loads one input.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::diagnosis::{self, Refusal};
use super::llvm::{self, Printed, Route};
use super::reader::{self, Answer, Reader};
use super::survey::Survey;
use super::unparsed::LaidOut;
use super::writer::Writer;
use super::{Source, limits, losses, printed};
use crate::ir::{ItemKind, Module};

/// What came of handing an input to LLVM, unless that is trouble.
#[derive(Serialize, Deserialize)]
pub enum Printout {
    Printed(Printed),
    /// LLVM does not take it, for this reason, and it is to be read as it is written.
    Refused(String),
}

pub fn load(source: &Source) -> Result<Module> {
    let input = Input::new(source);
    match input.print_alone()? {
        Printout::Printed(printed) => input.read(printed),
        Printout::Refused(reason) => input.read_unparsed_alone(&reason),
    }
}

/// The half of [`load`] that runs LLVM, and so can crash.
pub fn print(source: &Source) -> Result<Printout> {
    Input::new(source).print_alone()
}

/// The other half of [`load`].
pub fn read(source: &Source, printout: Printout) -> Result<Module> {
    match printout {
        Printout::Printed(printed) => read_printed(&source.name, printed),
        Printout::Refused(reason) => Input::new(source).read_unparsed_alone(&reason),
    }
}

/// If some modules that were loaded one by one needed a newer LLVM, this has it read the others too. One that it
/// refuses stays as it is, which at worst shows its spelling as a difference.
pub fn spell_alike<'m>(modules: impl IntoIterator<Item = &'m mut Module>) {
    let parsed: Vec<&mut Module> = modules.into_iter().filter(|module| !module.is_unparsed).collect();
    let newest = parsed.iter().map(|module| module.spelling).max();
    for module in parsed.into_iter().filter(|module| Some(module.spelling) < newest) {
        let source = Source::verbatim("a module", module.text.clone().into_bytes());
        if let Ok(newer) = llvm::newer()
            && let Ok(Ok(printed)) = newer.parse_and_print(&source, Route::ThroughBitcode)
            && let Ok(respelled) = read_printed(&source.name, printed)
        {
            let Module { text, slots, items, spelling, .. } = respelled;
            *module = Module { text, slots, items, spelling, ..std::mem::take(module) };
        }
    }
}

pub(super) fn read_printed(name: &str, Printed { text, block_counts, warnings, spelling }: Printed) -> Result<Module> {
    let module = read_checked(text, block_counts)
        .with_context(|| format!("{name}: cannot read the module as LLVM prints it"))?;
    Ok(Module { warnings, spelling, ..module })
}

/// Fails loudly, rather than compare half a module, if the printer's layout ever changes.
fn read_checked(text: String, block_counts: Option<Vec<usize>>) -> Result<Module> {
    ensure!(text.len() as u64 <= limits::MOST_PRINTED_BYTES, "its text is larger than 4 GiB");
    let ends_in_string = memchr::memchr_iter(b'"', text.as_bytes()).count() % 2 == 1;
    ensure!(!ends_in_string, "a string has a quote or a NUL that LLVM does not escape");
    let module = printed::read(text)?;
    let functions = module.items.iter().filter(|item| item.kind == ItemKind::Function);
    let read_counts = functions.map(|function| function.body.as_ref().map_or(0, |body| body.blocks.len()));
    ensure!(
        block_counts.is_none_or(|counts| read_counts.eq(counts)),
        "the text and the C API disagree on its functions"
    );
    Ok(module)
}

/// A source that has been looked over, but not yet parsed.
pub struct Input<'s> {
    pub source: &'s Source,
    /// Empty for bitcode.
    pub survey: Survey<'s>,
    pub writer: Option<Writer>,
}

impl<'s> Input<'s> {
    pub fn new(source: &'s Source) -> Self {
        if source.is_bitcode() {
            return Input { source, survey: Survey::default(), writer: Writer::of_bitcode(source.content()) };
        }
        let survey = Survey::of(source.content());
        Input { source, writer: Writer::of_text(&survey), survey }
    }

    fn print_alone(&self) -> Result<Printout> {
        let (reader, mut answers) = reader::print_all(&[self])?;
        self.judge(reader, answers.remove(0))
    }

    /// Says whether a refusal is trouble.
    pub fn judge(&self, reader: Reader, answer: Answer) -> Result<Printout> {
        let refusal = match answer {
            Ok(printed) => return Ok(Printout::Printed(printed)),
            Err(refusal) => refusal,
        };
        let error = diagnosis::explain(self.source, self.writer, reader.llvm, &refusal);
        // The LLVM at hand may be a build of the same branch that is a few days older.
        let may_be_newer = self.writer.is_some_and(|it| it.is_snapshot && it.major >= reader.llvm.major());
        let is_expected = llvm::allows_incomplete_ir() || may_be_newer || matches!(refusal, Refusal::TooNew);
        let is_text = !self.source.is_bitcode() && memchr::memchr(0, self.source.content()).is_none();
        if is_expected && is_text { Ok(Printout::Refused(format!("{error:#}"))) } else { Err(error) }
    }

    pub fn read(&self, printed: Printed) -> Result<Module> {
        read_printed(&self.source.name, printed).map(|module| self.with_losses(module))
    }

    pub fn with_losses(&self, module: Module) -> Module {
        Module { losses: losses::find(&self.source.name, &self.survey, &module), ..module }
    }

    fn read_unparsed_alone(&self, refusal: &str) -> Result<Module> {
        let text =
            LaidOut::new(self.source.content()).map_err(|cause| self.cannot_go_unparsed(Some(refusal), &cause))?;
        self.read_unparsed(&text, &text, Some(refusal))
    }

    /// `text` is this input's. `refusal` is LLVM's error, unless it refused only the `other` text.
    pub fn read_unparsed(&self, text: &LaidOut, other: &LaidOut, refusal: Option<&str>) -> Result<Module> {
        let unparsed = text.read_beside(other).map_err(|cause| self.cannot_go_unparsed(refusal, &cause))?;
        let warnings = losses::warnings::of_unparsed(&self.source.name, refusal, &unparsed.undefined);
        Ok(Module { warnings, ..unparsed.module })
    }

    pub fn cannot_go_unparsed(&self, refusal: Option<&str>, cause: &anyhow::Error) -> anyhow::Error {
        match refusal {
            Some(refusal) => anyhow!("{refusal}\nnote: it cannot be read without LLVM either: {cause}"),
            None => {
                anyhow!("LLVM refuses the other input, and {} cannot be read without LLVM: {cause}", self.source.name)
            }
        }
    }
}
