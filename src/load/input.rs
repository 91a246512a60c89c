//! One input: what is known of it before LLVM sees it, and the module that is made of LLVM's answer.

use anyhow::{Context, Result, anyhow, ensure};

use super::llvm::Printed;
use super::survey::Survey;
use super::unparsed::LaidOut;
use super::writer::Writer;
use super::{Source, limits, losses, printed};
use crate::ir::{ItemKind, Module};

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

    pub fn read(&self, printed: Printed) -> Result<Module> {
        read_printed(&self.source.name, printed).map(|module| self.with_losses(module))
    }

    pub fn with_losses(&self, module: Module) -> Module {
        Module { losses: losses::find(self, &module), ..module }
    }

    pub fn read_unparsed_alone(&self, refusal: &str) -> Result<Module> {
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
