//! A first run of the compiler, with hardly a dump, to learn what its log has to be asked for.

use anyhow::Result;

use super::{Compiler, Driver};
use crate::passes::dump::Dump;
use crate::passes::log::Record;

/// A filter that no function passes.
const NO_FUNCTION: &str = "-filter-print-funcs=irdiff.no.function";

/// Since LLVM 20, it has a loop pass dump its whole function.
pub const WHOLE_FUNCTIONS: &str = "-print-loop-func-scope";

/// The first pass of code generation, on every target.
pub const FIRST_PASS: &str = "pre-isel-intrinsic-lowering";

const ON_REGIONS: &str = "structurizecfg";

#[derive(Default)]
pub struct Probe {
    /// What the command optimizes: one module for each source, and those of LTO.
    pub modules: Vec<Dump>,
    /// The passes of each run of code generation, by the names that `-print-after` takes.
    pipelines: Vec<Vec<String>>,
    /// Whether it takes [`WHOLE_FUNCTIONS`], if it was asked to.
    pub has_whole_functions: bool,
}

impl Probe {
    /// It runs every pass. With fewer, it would leave an object that a build takes for an optimized one if the next run
    /// were cut short, and code generation can crash where passes are skipped.
    pub fn new(compiler: &Compiler, needs_pipelines: bool, tries_whole_functions: bool) -> Result<Probe> {
        let mut options = Vec::new();
        // It has no code generation, and refuses the option.
        if compiler.driver != Driver::Opt {
            options.push(LIST_PASSES.to_owned());
        }
        match compiler.driver {
            Driver::Llc => options.push(format!("-print-before={FIRST_PASS}")),
            _ => options.extend(["-print-changed", NO_FUNCTION].map(String::from)),
        }
        if tries_whole_functions {
            options.push(WHOLE_FUNCTIONS.to_owned());
        }
        let mut probe = Probe { has_whole_functions: tries_whole_functions, ..Probe::default() };
        let (job, mut log) = compiler.start(&options, None)?;
        while let Some(record) = log.next_record()? {
            match record {
                Record::Start(module) | Record::Before(_, module) => {
                    probe.modules.push(module);
                    // That is all there is to learn, and a later pass may well be one that hangs.
                    if !needs_pipelines && probe.modules.len() == 1 && compiler.may_stop_after_first_module() {
                        return Ok(probe);
                    }
                }
                Record::Message(line) if line.contains(WHOLE_FUNCTIONS) => probe.has_whole_functions = false,
                Record::Message(line) => probe.pipelines.extend(pipeline(&line)),
                _ => {}
            }
        }
        job.wait()?;
        if tries_whole_functions && !probe.has_whole_functions {
            return Probe::new(compiler, needs_pipelines, false);
        }
        Ok(probe)
    }

    /// The options for the dumps of code generation that `-print-changed` does not make. It shows what a pass does to
    /// one machine function, but nothing of the passes on IR, and not the state that `llc` starts from.
    pub fn dumps_of_code_generation(&self, driver: Driver) -> Vec<String> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for passes in &self.pipelines {
            let passes = passes.iter().map(String::as_str).filter(|&pass| !matches!(pass, "verify" | "DummyCGSCCPass"));
            let is_selection = |pass: &str| pass.ends_with("-isel") || pass == "irtranslator";
            after.extend(passes.clone().take_while(|pass| !is_selection(pass)).chain(["machine-outliner"]));
            // A pass on regions dumps no whole function. The dump before the next pass that is no analysis stands in.
            before.extend(
                passes.clone().take_while(|pass| !is_selection(pass)).skip_while(|&pass| pass != ON_REGIONS).skip(1),
            );
            if !passes.clone().any(is_selection) {
                // It was told where to start or stop, as by `-run-pass`.
                before.extend(passes);
            } else if driver == Driver::Llc {
                before.push(FIRST_PASS);
            }
        }
        let lists = [("before", before), ("after", after)].into_iter().filter(|(_, passes)| !passes.is_empty());
        lists.map(|(when, passes)| format!("-print-{when}={}", passes.join(","))).collect()
    }
}

/// It makes code generation write a line that [`pipeline`] reads.
pub const LIST_PASSES: &str = "-debug-pass=Arguments";

/// The passes in a line such as `Pass Arguments:  -targetpassconfig -machinemoduleinfo -loop-reduce`.
pub fn pipeline(line: &str) -> Option<Vec<String>> {
    let arguments = line.strip_prefix("Pass Arguments:").filter(|rest| rest.contains("-machinemoduleinfo"))?;
    Some(arguments.split_whitespace().map(|argument| argument.trim_start_matches('-').to_owned()).collect())
}
