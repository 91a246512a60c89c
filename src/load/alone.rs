//! Loads one input by itself.

use anyhow::Result;

use super::Source;
use super::input::{Input, read_printed};
use super::llvm::{self, Route};
use super::reader::{self, Printout};
use crate::ir::Module;

pub fn load(source: &Source) -> Result<Module> {
    let input = Input::new(source);
    match print_input(&input)? {
        Printout::Printed(printed) => input.read(printed),
        Printout::Refused(reason) => input.read_unparsed_alone(&reason),
    }
}

/// The half of [`load`] that runs LLVM, and so can crash.
pub fn print(source: &Source) -> Result<Printout> {
    print_input(&Input::new(source))
}

fn print_input(input: &Input) -> Result<Printout> {
    let (reader, mut answers) = reader::print_all(&[input])?;
    reader.judge(input, answers.remove(0))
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
