//! The inliner does not delete a function that it has made dead. It leaves a lone `unreachable`,
//! and a pass manager deletes the function much later. The report shows the deletion under the inliner instead.

use rustc_hash::FxHashSet;

use super::state::State;
use crate::passes::dump::{Dump, Form, instruction_count};
use crate::passes::log::Run;
use crate::passes::unit::Unit;

#[derive(Default)]
pub struct Emptied(FxHashSet<String>);

impl Emptied {
    /// Notes the functions that `run` has emptied, given the dump after it.
    pub fn note(&mut self, run: &Run, before: &State, after: &Dump) {
        let unit = Unit::parse(&run.pass.unit);
        if run.class == "InlinerPass" {
            let is_new = |name: &str| !unit.covers(name) && before.text_of(name).is_some_and(|text| !is_empty(text));
            let emptied = after.functions().filter(|function| is_empty(function.text) && is_new(function.name));
            self.0.extend(emptied.map(|function| function.name.to_owned()));
        }
    }

    /// The dump without those functions, and whether it is the first from which LLVM has swept them.
    pub fn hide(&mut self, dump: Dump) -> (Dump, bool) {
        if self.0.is_empty() || dump.form != Form::Module {
            return (dump, false);
        }
        let is_swept = !dump.functions().any(|function| self.0.contains(function.name));
        if is_swept {
            self.0.clear();
        }
        (dump.without(|name| self.0.contains(name)), is_swept)
    }
}

fn is_empty(function: &str) -> bool {
    function.ends_with("\n  unreachable\n}\n") && instruction_count(function) == 1
}
