//! Loads one input.

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::llvm::{self, Printed, Refusal, Route, keys};
use super::survey::Survey;
use super::unparsed::LaidOut;
use super::{Source, diagnosis, limits, losses, printed};
use crate::ir::{ItemKind, Module};
use crate::syntax::LineKind;

pub fn load(source: &Source) -> Result<Module> {
    let input = Input::new(source);
    match input.print(Route::Direct) {
        Ok(printed) => read(&source.name, printed).map(|module| input.with_losses(module)),
        Err(refusal) if input.may_go_unparsed() => {
            let text =
                LaidOut::new(source.content()).map_err(|cause| input.cannot_go_unparsed(Some(&refusal), &cause))?;
            input.read_unparsed(&text, &text, Some(&refusal))
        }
        Err(error) => Err(error),
    }
}

/// The half of [`load`] that runs LLVM, and so can crash. It fails if LLVM refuses the input.
pub fn print(source: &Source) -> Result<Printed> {
    Input::new(source).print(Route::Direct)
}

/// The other half of [`load`]. `name` is the source's.
pub fn read(name: &str, Printed { text, block_counts, warnings }: Printed) -> Result<Module> {
    let module = read_checked(text, &block_counts)
        .with_context(|| format!("{name}: cannot read the module as LLVM prints it"))?;
    Ok(Module { warnings, ..module })
}

/// Fails loudly, rather than compare half a module, if the printer's layout ever changes.
fn read_checked(text: String, block_counts: &[usize]) -> Result<Module> {
    ensure!(u32::try_from(text.len()).is_ok(), "its text is larger than 4 GiB");
    let ends_in_string = memchr::memchr_iter(b'"', text.as_bytes()).count() % 2 == 1;
    ensure!(!ends_in_string, "a string has a quote or a NUL that LLVM does not escape");
    let module = printed::read(text)?;
    let functions = module.items.iter().filter(|item| item.kind == ItemKind::Function);
    let read_counts = functions.map(|function| function.body.as_ref().map_or(0, |body| body.blocks.len()));
    ensure!(read_counts.eq(block_counts.iter().copied()), "the text and the C API disagree on its functions");
    Ok(module)
}

/// A source that has been looked over, but not yet parsed.
pub struct Input<'s> {
    pub source: &'s Source,
    /// Empty for bitcode.
    pub survey: Survey<'s>,
}

impl<'s> Input<'s> {
    pub fn new(source: &'s Source) -> Self {
        Input { source, survey: if source.is_bitcode() { Survey::default() } else { Survey::of(source.content()) } }
    }

    pub fn print(&self, route: Route) -> Result<Printed> {
        self.print_in_place_of(self.source, route)
    }

    /// `abridged` is this input, perhaps less some parts.
    pub fn print_in_place_of(&self, abridged: &Source, route: Route) -> Result<Printed> {
        limits::check_nesting(self.source, &self.survey)?;
        let printed = llvm::parse_and_print(abridged, route)?
            .and_then(|printed| self.check_keys().map(|()| printed))
            .map_err(|refusal| diagnosis::explain(abridged, &refusal))?;
        let name = &self.source.name;
        let mut warnings = losses::warnings::of_parsed(name, &self.survey, llvm::allows_incomplete_ir());
        warnings.extend(printed.warnings.iter().map(|warning| format!("{name}: {warning}")));
        Ok(Printed { warnings, ..printed })
    }

    pub fn with_losses(&self, module: Module) -> Module {
        Module { losses: losses::find(&self.source.name, &self.survey, &module), ..module }
    }

    fn check_keys(&self) -> Result<(), Refusal> {
        let survey = &self.survey;
        let lines = survey
            .extents
            .iter()
            .filter(|extent| matches!(extent.kind, LineKind::Variable | LineKind::AttributeGroup | LineKind::Unknown));
        match lines.map(|extent| survey.text_of(extent)).find_map(keys::first_ambiguous_in_line) {
            Some(key) => Err(Refusal::AmbiguousKey(key)),
            None => Ok(()),
        }
    }

    /// Whether it is to be read without LLVM if LLVM refuses it.
    pub fn may_go_unparsed(&self) -> bool {
        llvm::allows_incomplete_ir()
            && !self.source.is_bitcode()
            && memchr::memchr(0, self.source.content()).is_none()
            && limits::check_nesting(self.source, &self.survey).is_ok()
    }

    /// `text` is this input's. `refusal` is LLVM's error, unless it refused only the `other` text.
    pub fn read_unparsed(&self, text: &LaidOut, other: &LaidOut, refusal: Option<&Error>) -> Result<Module> {
        let unparsed = text.read_beside(other).map_err(|cause| self.cannot_go_unparsed(refusal, &cause))?;
        let warnings = losses::warnings::of_unparsed(&self.source.name, refusal, &unparsed.undefined);
        Ok(Module { warnings, ..unparsed.module })
    }

    pub fn cannot_go_unparsed(&self, refusal: Option<&Error>, cause: &Error) -> Error {
        match refusal {
            Some(refusal) => anyhow!("{refusal:#}\nnote: it cannot be read without LLVM either: {cause}"),
            None => {
                anyhow!("LLVM refuses the other input, and {} cannot be read without LLVM: {cause}", self.source.name)
            }
        }
    }
}
