//! Decides which LLVM reads some inputs, and by which route. All go the same way, so that no difference between them is
//! the loader's.

use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::diagnosis::{self, Refusal};
use super::input::Input;
use super::llvm::{self, Llvm, Printed, Route};
use super::{Source, keys, limits, losses};

/// The LLVM that has read something in this run, if that was not the embedded one.
static OTHER_LLVM: OnceLock<String> = OnceLock::new();

pub fn other_llvm() -> Option<&'static str> {
    OTHER_LLVM.get().map(String::as_str)
}

pub fn note_other_llvm(description: String) {
    _ = OTHER_LLVM.set(description);
}

pub type Answer = Result<Printed, Refusal>;

/// What came of handing an input to LLVM, unless that is trouble.
#[derive(Serialize, Deserialize)]
pub enum Printout {
    Printed(Printed),
    /// LLVM does not take it, for this reason, and it is to be read as it is written.
    Refused(String),
}

#[derive(Clone, Copy)]
pub struct Reader {
    pub llvm: &'static Llvm,
    /// That of text.
    pub route: Route,
    /// Whether the user asked for this LLVM, so that no other may be tried.
    is_named: bool,
}

impl Reader {
    /// The named LLVM; else the embedded one, unless an input is newer and an LLVM for it is at hand.
    pub fn first_choice(inputs: &[&Input]) -> Result<Reader> {
        if let Some(named) = llvm::named()? {
            return Ok(Reader { is_named: true, ..Reader::new(named, inputs) });
        }
        let needed = inputs.iter().filter_map(|input| input.writer).map(|writer| writer.major).max().unwrap_or(0);
        let newer = if needed > Llvm::embedded().major() { llvm::newer().ok() } else { None };
        Ok(Reader::new(newer.filter(|newer| newer.major() >= needed).unwrap_or(Llvm::embedded()), inputs))
    }

    pub fn new(llvm: &'static Llvm, inputs: &[&Input]) -> Reader {
        // Only the bitcode reader turns `"denormal-fp-math"` into LLVM 23's `denormal_fpenv`, for example.
        let majors = || inputs.iter().filter_map(|input| input.writer).map(|writer| writer.major);
        let spans_new_release = majors().min() < majors().max() && majors().max() > Some(Llvm::embedded().major());
        let has_bitcode = inputs.iter().any(|input| input.source.is_bitcode());
        let route = if has_bitcode || spans_new_release { Route::ThroughBitcode } else { Route::Direct };
        Reader { llvm, route, is_named: false }
    }

    /// `abridged` is the input, perhaps less some parts.
    pub fn print(self, input: &Input, abridged: &Source) -> Result<Answer> {
        let (Input { source, survey, writer }, name) = (input, &input.source.name);
        limits::check_nesting(name, survey)?;
        // An older reader drops parts of bitcode in silence. Of text it takes all or nothing, so a named one may try.
        let is_newer = writer.is_some_and(|writer| writer.major > self.llvm.major());
        if is_newer && (source.is_bitcode() || !self.is_named) {
            return Ok(Err(Refusal::TooNew));
        }
        let route = if source.is_bitcode() { Route::Direct } else { self.route };
        let printed = match self.llvm.parse_and_print(abridged, route)? {
            Ok(printed) => printed,
            Err(complaint) => return Ok(Err(Refusal::Complaint(complaint))),
        };
        let ambiguous = if source.is_bitcode() {
            keys::first_ambiguous_in_bitcode(source.content())
                .map_err(|()| anyhow!("{name}: the bitcode is not laid out as LLVM writes it, and may be damaged"))?
        } else {
            keys::first_ambiguous_in_text(survey)
        };
        if let Some(key) = ambiguous {
            return Ok(Err(Refusal::AmbiguousKey(key)));
        }
        let mut warnings = losses::warnings::of_parsed(name, survey, llvm::allows_incomplete_ir());
        warnings.extend(printed.warnings.iter().map(|warning| format!("{name}: {warning}")));
        Ok(Ok(Printed { warnings, ..printed }))
    }

    /// Says whether a refusal is trouble.
    pub fn judge(self, input: &Input, answer: Answer) -> Result<Printout> {
        let refusal = match answer {
            Ok(printed) => return Ok(Printout::Printed(printed)),
            Err(refusal) => refusal,
        };
        let error = diagnosis::explain(input.source, input.writer, self.llvm, &refusal);
        // The LLVM at hand may be a build of the same branch that is a few days older.
        let may_be_newer = input.writer.is_some_and(|it| it.is_snapshot && it.major >= self.llvm.major());
        let is_expected = llvm::allows_incomplete_ir() || may_be_newer || matches!(refusal, Refusal::TooNew);
        let is_text = !input.source.is_bitcode() && memchr::memchr(0, input.source.content()).is_none();
        if is_expected && is_text { Ok(Printout::Refused(format!("{error:#}"))) } else { Err(error) }
    }

    pub fn note_use(self) {
        if !self.llvm.is_embedded() {
            note_other_llvm(self.llvm.to_string());
        }
    }

    fn print_each(self, inputs: &[&Input]) -> Result<Vec<Answer>> {
        let answers: Vec<Result<Answer>> = inputs.par_iter().map(|input| self.print(input, input.source)).collect();
        answers.into_iter().collect()
    }

    /// Text need not say which LLVM printed it, so what the embedded one refuses may suit a newer one.
    fn second_choice(self, inputs: &[&Input], answers: &[Answer]) -> Option<Reader> {
        let may_be_newer = |(input, answer): (&&Input, &Answer)| {
            matches!(answer, Err(Refusal::Complaint(_))) && (!input.source.is_bitcode() || input.writer.is_none())
        };
        let may_try_another = self.llvm.is_embedded() && inputs.iter().zip(answers).any(may_be_newer);
        may_try_another.then(|| llvm::newer().ok()).flatten().map(|newer| Reader::new(newer, inputs))
    }
}

/// The reader that gets furthest, and its answer for each input.
pub fn print_all(inputs: &[&Input]) -> Result<(Reader, Vec<Answer>)> {
    let mut reader = Reader::first_choice(inputs)?;
    let mut answers = reader.print_each(inputs)?;
    if let Some(second) = reader.second_choice(inputs, &answers)
        && let Ok(second_answers) = second.print_each(inputs)
        && progress(&second_answers) > progress(&answers)
    {
        (reader, answers) = (second, second_answers);
    }
    reader.note_use();
    Ok((reader, answers))
}

/// How many inputs were taken, and where the complaints about the others are.
fn progress(answers: &[Answer]) -> (usize, Vec<Vec<usize>>) {
    let positions = answers.iter().filter_map(|answer| match answer {
        Err(Refusal::Complaint(complaint)) => Some(complaint.position()),
        _ => None,
    });
    (answers.iter().filter(|answer| answer.is_ok()).count(), positions.collect())
}
