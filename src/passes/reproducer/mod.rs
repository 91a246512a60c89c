//! From the first bad pass to a bug report: a small module, and a command of opt that makes the same change to it.

mod pipelines;
mod reduce;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::bisect::Culprit;
use super::compiler::driver::settings;
use super::compiler::{Compiler, Driver, options, shell};
use super::dump::{Dump, printed_name};
use super::extract::Definitions;
use super::log::Record;
use super::numbering::is_renumbered;
use super::unit::Unit;
use crate::diff::Pass;
use crate::engine::{DifferenceEngine, Selection};
use crate::load::{self, Source};
use crate::pair::Pair;
use crate::process::guard::TemporaryFolder;
use crate::process::job::Ending;
use crate::rules::Rules;
use crate::sources::compare;
use crate::syntax::tokens;
use pipelines::is_same_pass;

pub struct Reproducer {
    pub module: String,
    /// opt and its options, without the input.
    command: Vec<OsString>,
    /// For a pass that would go on to other loops or functions.
    limit: Option<u64>,
    /// The pass, as this opt names it.
    pass: Pass,
    is_crash: bool,
}

/// The change that is to be made again.
struct Goal<'a> {
    pass: &'a Pass,
    before: &'a Dump,
    /// `None` if the pass did not finish.
    after: Option<&'a Dump>,
    /// The functions that it ran on or changed.
    functions: Vec<&'a str>,
    rules: Rules,
    timeout: Option<Duration>,
    folder: TemporaryFolder,
}

impl Reproducer {
    /// Tries ever larger parts of the module with each form of the pass, and returns the first that does the same.
    pub fn find(compiler: &Compiler, culprit: &Culprit, timeout: Option<Duration>) -> Result<Reproducer> {
        let Pair { left: Some(before), right: after } = &culprit.modules else {
            bail!("there is no IR from before the pass")
        };
        let goal = Goal::new(&culprit.pass, before, after.as_ref(), timeout)?;
        let program = compiler.words().iter().find(|word| Driver::of(word).is_some()).unwrap_or(&compiler.words()[0]);
        let opt = match compiler.driver() {
            Driver::Opt if Driver::of(program).is_some() => shell::find_program(program).context("opt is gone")?,
            _ => llvm_tool("opt", program)?,
        };
        let own = compiler.words().iter().find_map(|word| word.trim_start_matches('-').strip_prefix("passes="));
        let mut pipelines = pipelines::for_pass(&opt, &culprit.pass.name, own);
        // A pass can use what is known of globals only if that was computed beforehand.
        let informed = pipelines.iter().map(|pipeline| format!("require<globals-aa>,function({pipeline})"));
        pipelines.extend(informed.collect::<Vec<_>>());

        for (module, is_whole) in goal.modules() {
            for pipeline in &pipelines {
                let mut command = vec![opt.clone().into(), format!("-passes={pipeline}").into()];
                command.extend(options_for_llvm(compiler).into_iter().map(OsString::from));
                if let Some(reproducer) = goal.attempt(&module, is_whole, command)? {
                    return Ok(reproducer);
                }
            }
        }
        bail!(
            "{} does not do the same with {} alone; the pass may rely on what earlier ones left in LLVM's analyses, \
             or on the order of uses",
            opt.display(),
            culprit.pass.name
        )
    }

    /// The command, for the module in the file `input`.
    pub fn line(&self, input: &Path) -> Result<String> {
        let limit = self.limit.map(|limit| options::limit(Some(limit)));
        let rest = limit.map(OsString::from).into_iter().chain(["-S".into(), input.into()]);
        shell::line(self.command.iter().cloned().chain(rest))
    }
}

impl<'a> Goal<'a> {
    fn new(pass: &'a Pass, before: &'a Dump, after: Option<&'a Dump>, timeout: Option<Duration>) -> Result<Self> {
        let unit = Unit::parse(&pass.unit);
        let is_changed = |name: &str, text: &str| {
            let is_there = |after: &Dump| {
                after.functions().any(|other| other.name == name && is_renumbered(Pair::new(text, other.text)))
            };
            after.is_some_and(|after| !is_there(after))
        };
        let involved =
            before.functions().filter(|one| unit.functions().contains(&one.name) || is_changed(one.name, one.text));
        let functions = involved.map(|function| function.name).collect();
        let folder = TemporaryFolder::new().context("cannot make a temporary folder")?;
        let mut goal = Goal { pass, before, after, functions, rules: Rules::default(), timeout, folder };
        // What the default rules overlook may vary from run to run, but it counts if it is all that the pass changed.
        if after.is_some() && goal.is_met_by(&before.text, true) {
            goal.rules = Rules::strict();
            ensure!(!goal.is_met_by(&before.text, true), "the pass changed nothing that shows in the IR");
        }
        Ok(goal)
    }

    /// The functions alone, then with their callers and callees, and then the whole module.
    fn modules(&self) -> Vec<(String, bool)> {
        let definitions = Definitions::of(self.before);
        let mentions = |text: &str, function: &str| {
            let name = printed_name(function);
            tokens(text, 0).any(|token| token.text.strip_prefix('@') == Some(name))
        };
        let own: Vec<_> = self.before.functions().filter(|function| self.functions.contains(&function.name)).collect();
        let is_near = |text: &str| own.iter().any(|own| mentions(text, own.text) || mentions(own.text, text));
        let near: Vec<&str> =
            self.before.functions().filter(|other| is_near(other.text)).map(|other| other.name).collect();

        let mut modules = vec![definitions.for_optimizing(&self.functions), definitions.for_optimizing(&near)];
        modules.dedup();
        // A part in which there is nothing to change would prove nothing.
        modules.retain(|module| !own.is_empty() && !self.is_met_by(module, false));
        modules.into_iter().map(|module| (module, false)).chain([(self.before.text.clone(), true)]).collect()
    }

    fn attempt(&self, module: &str, is_whole: bool, command: Vec<OsString>) -> Result<Option<Reproducer>> {
        let (input, output) = (self.folder.path().join("input.ll"), self.folder.path().join("output.ll"));
        fs::write(&input, module)?;
        let files = ["-S".into(), input.into(), "-o".into(), output.clone().into()];
        let opt = Compiler::new(&[&command[..], &files].concat(), Some(Driver::Opt))?;
        let run = |limit: Option<u64>| -> Result<(Ending, Vec<Pass>)> {
            let mut passes = Vec::new();
            let ending = opt.run(&[options::limit(limit)], self.timeout, |record| {
                if let Record::Numbered(pass) = record {
                    passes.push(pass);
                }
            })?;
            Ok((ending, passes))
        };
        let (ending, passes) = run(None)?;
        let is_ours = |pass: &&Pass| is_same_pass(&pass.name, &self.pass.name) && pass.unit == self.pass.unit;
        let found = |limit, pass: &Pass| {
            let (module, pass) = (module.to_owned(), pass.clone());
            Some(Reproducer { module, command: command.clone(), limit, pass, is_crash: self.after.is_none() })
        };
        if self.after.is_none() {
            return Ok(passes
                .last()
                .filter(is_ours)
                .filter(|_| !ending.is_success())
                .and_then(|pass| found(None, pass)));
        }
        let Some(pass) = passes.iter().find(is_ours) else { return Ok(None) };
        let is_met = |ending: Ending| {
            ending.is_success() && fs::read_to_string(&output).is_ok_and(|result| self.is_met_by(&result, is_whole))
        };
        if is_met(ending) {
            return Ok(found(None, pass));
        }
        let is_met_with_limit = passes.last() != Some(pass) && is_met(run(pass.number)?.0);
        Ok(if is_met_with_limit { found(pass.number, pass) } else { None })
    }

    /// Whether `module` has what the pass made: all of it, or else the functions that it was about.
    fn is_met_by(&self, module: &str, is_whole: bool) -> bool {
        let Some(after) = self.after else { return false };
        let mut engine = DifferenceEngine::new(self.rules);
        if !is_whole {
            let names = self.functions.iter().map(|&name| name.to_owned()).collect();
            engine.selection = Selection { names, ..Selection::default() };
        }
        let sources = Pair::new(module, &after.text).map(|text| Source::new("module", text.as_bytes())).transpose();
        sources.and_then(|sources| compare(&engine, sources.as_ref())).is_ok_and(|diff| diff.is_same())
    }
}

/// The options that the user's command gives to LLVM itself.
fn options_for_llvm(compiler: &Compiler) -> Vec<String> {
    let words = compiler.words();
    match compiler.driver() {
        Driver::Clang => words.windows(2).filter(|pair| pair[0] == "-mllvm").map(|pair| pair[1].clone()).collect(),
        Driver::Rustc => {
            settings(words, "llvm-args").into_iter().flat_map(str::split_whitespace).map(String::from).collect()
        }
        _ => {
            let is_setting = |word: &&String| {
                let name = word.trim_start_matches('-').split_once('=').map(|(name, _)| name);
                word.starts_with('-') && name.is_some_and(|name| !matches!(name, "passes" | "p" | "o"))
            };
            words.iter().filter(is_setting).cloned().collect()
        }
    }
}

/// One of LLVM's programs: the one beside `neighbour`, or else that of irdiff's own LLVM.
fn llvm_tool(name: &str, neighbour: impl AsRef<Path>) -> Result<PathBuf> {
    let beside = shell::find_program(neighbour).and_then(|path| Some(path.canonicalize().ok()?.with_file_name(name)));
    let versioned = format!("{name}-{}", load::Llvm::embedded().major());
    let mut candidates = beside.into_iter().chain([versioned.into(), name.into()]);
    candidates
        .find_map(shell::find_program)
        .with_context(|| format!("there is no {name} beside the compiler or on PATH"))
}
