//! Compares the headers of two functions.

use super::Code;
use super::attributes::{Part, first_unfounded, part};
use crate::ir::Line;
use crate::pair::Pair;
use crate::prove::failure::Problem;
use crate::syntax::{Attribute, Attributes};

/// What a body means depends on these, so the two can only be compared if they agree on them.
const SETS_THE_MEANING: &[&str] = &[
    "null_pointer_is_valid",
    "strictfp",
    "naked",
    "presplitcoroutine",
    "vscale_range",
    "personality",
    "gc",
    "prefix",
    "prologue",
    "byval",
    "byref",
    "inalloca",
    "preallocated",
    "swifterror",
    "denormal_fpenv",
    "\"denormal-fp-math\"",
    "\"denormal-fp-math-f32\"",
    "\"no-nans-fp-math\"",
    "\"no-infs-fp-math\"",
    "\"no-signed-zeros-fp-math\"",
    "\"unsafe-fp-math\"",
];

impl<'m> Code<'m> {
    fn header_line(&self) -> Line {
        self.subject.module.items[self.subject.function].line
    }

    /// The function's own attributes, those of its result, and those of each parameter.
    fn attribute_lists(&self) -> impl Iterator<Item = &Attributes<'m>> {
        let of_parameters = self.header.parameters.iter().map(|parameter| &parameter.attributes);
        [&self.header.attributes, &self.header.result_attributes].into_iter().chain(of_parameters)
    }

    /// The attributes of a list that are picked, in terms that hold on both sides. `line` holds any that name an item.
    pub fn spellings(
        &self,
        line: Line,
        list: &[Attribute],
        picks: impl Fn(&Attribute, &[Attribute]) -> bool,
    ) -> Vec<String> {
        list.iter().filter(|each| picks(each, list)).map(|each| self.spelling(line, each.span)).collect()
    }

    fn header_spellings(&self, picks: impl Fn(&Attribute, &[Attribute]) -> bool) -> Vec<Vec<String>> {
        self.attribute_lists().map(|list| self.spellings(self.header_line(), list, &picks)).collect()
    }

    fn signature(&self) -> (Vec<String>, bool) {
        let types = self.header.parameters.iter().map(|parameter| &parameter.ty).chain([&self.header.result]);
        (types.map(|ty| self.type_spelling(ty)).collect(), self.header.is_variadic)
    }
}

/// Fails unless the target's header asks nothing more of its callers and its body than the source's does.
pub fn check(source: &Code, target: &Code) -> Result<(), Problem> {
    if source.signature() != target.signature() {
        return Err(Problem::Signature);
    }
    for name in SETS_THE_MEANING {
        let [in_source, in_target] = [source, target].map(|code| code.header_spellings(|each, _| each.name == *name));
        if in_source != in_target {
            return Err(Problem::Setting((*name).to_owned()));
        }
    }
    for (known, claimed) in source.attribute_lists().zip(target.attribute_lists()) {
        if let Some(promise) = first_unfounded(claimed, known) {
            return Err(Problem::Promise(target.subject.module.str(promise.span).to_owned()));
        }
    }
    Ok(())
}

/// Whether the two differ in how they are linked, placed, called or compiled. A proof says nothing of that.
pub fn differ_beyond_behaviour(codes: Pair<&Code>, compares_linkage: bool) -> bool {
    let is_linkage = |word: &Attribute| crate::syntax::is_linkage(word.name) || word.name == "comdat";
    let description = |code: &Code| {
        let counts = |word: &Attribute, all: &[Attribute]| {
            let places_function = word.name == "align" && std::ptr::eq(all, &code.header.attributes[..]);
            (places_function || matches!(part(word, all), Part::Fixed | Part::Hint))
                && (compares_linkage || !is_linkage(word))
        };
        let attached: Vec<String> =
            code.header.attachments.iter().map(|each| code.attachment_spelling(code.header_line(), each)).collect();
        (code.spellings(code.header_line(), &code.header.modifiers, counts), code.header_spellings(counts), attached)
    };
    !codes.map(description).agrees()
}
