//! `irdiff LEFT RIGHT`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgAction, Args};

use super::Status;
use super::format::{FormatOptions, Printer};
use super::options::Comparison;
use super::output::{self, Output};
use super::review::directories;
use crate::diff::{Diff, Entry, Outcome, Subject};
use crate::engine::DifferenceEngine;
use crate::engine::compare;
use crate::load::{self, Source, is_stdin};
use crate::pair::Pair;
use crate::review::files::shown;
use crate::rules::Rules;

#[derive(Args)]
pub struct Arguments {
    /// Textual IR, bitcode or a directory of them; `-` is standard input
    #[arg(required = true)]
    left: Option<PathBuf>,
    /// What to compare it with
    #[arg(required_unless_present = "pair")]
    right: Option<PathBuf>,
    /// Compare only these symbols
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Compare function F with function G, in one input or in two
    #[arg(long, num_args = 2, value_names = ["F", "G"], action = ArgAction::Set)]
    #[arg(conflicts_with_all = ["names", "functions"], help_heading = "What to compare")]
    pair: Vec<String>,
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    format: FormatOptions,
    /// Print no report; the exit status tells
    #[arg(short, long, help_heading = "Output")]
    quiet: bool,
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let (left, right) = (arguments.left.as_deref().context("no input is given")?, arguments.right.as_deref());
    ensure!(!(is_stdin(left) && right.is_some_and(is_stdin)), "only one side can be standard input");
    let mut engine = arguments.comparison.engine(Rules::default(), arguments.format.detail());
    engine.selection.names.clone_from(&arguments.names);

    let (names, diff) = if let [first, second] = &arguments.pair[..] {
        compare_functions(&engine, left, right, Pair::new(first, second))?
    } else {
        let paths = Pair::new(left, right.context("two inputs are needed")?);
        if are_directories(paths)? {
            let printer = arguments.printer(output, &paths.map(shown));
            return directories::run(paths, &arguments.comparison, &engine, printer);
        }
        use_one_thread_if_small(paths)?;
        let sources = Pair::in_parallel(|side| Source::read(paths[side])).transpose()?;
        let diff = compare(&engine, sources.as_ref())?;
        (sources.map(|source| source.name), diff)
    };
    diff.warnings().iter().for_each(|warning| output::warn(warning));
    engine.selection.check_all_matched(&diff.unmatched)?;
    let status = if diff.is_proved() { Status::Same } else { Status::Different };
    if let Some(mut printer) = arguments.printer(output, &names) {
        printer.print(Entry { subject: Subject::Inputs(names), outcome: Outcome::Compared(diff) })?;
        printer.finish()?;
    }
    Ok(status)
}

/// The names of the inputs, and the diff. Without a `right` input both functions are in the `left`.
fn compare_functions(
    engine: &DifferenceEngine,
    left: &Path,
    right: Option<&Path>,
    functions: Pair<&str>,
) -> Result<(Pair<String>, Diff)> {
    let load = |path: &Path| -> Result<_> {
        ensure!(!is_directory(path), "{} is a directory, and --pair takes files", shown(path));
        let source = Source::read(path)?;
        Ok((load::load(&source)?, source.name))
    };
    let (left, right) = rayon::join(|| load(left), || right.filter(|&right| right != left).map(load).transpose());
    let (left, right) = (left?, right?);
    let inputs = Pair::new(&left, right.as_ref().unwrap_or(&left));
    let diff = engine.diff_functions(inputs.map(|(module, _)| module), functions)?;
    Ok((inputs.map(|(_, name)| name.clone()), diff))
}

/// Starting a thread for each core takes longer than comparing two small files.
fn use_one_thread_if_small(paths: Pair<&Path>) -> Result<()> {
    const SMALL_BYTES: u64 = 8 << 10;
    let is_small = |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() <= SMALL_BYTES);
    if is_small(paths.left) && is_small(paths.right) {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    }
    Ok(())
}

fn is_directory(path: &Path) -> bool {
    !is_stdin(path) && path.is_dir()
}

/// Fails if only one of them is.
fn are_directories(paths: Pair<&Path>) -> Result<bool> {
    let directories = paths.map(|path| Some(path).filter(|path| is_directory(path)));
    let Some((side, directory)) = directories.only() else { return Ok(directories.both().is_some()) };
    let file = paths[side.other()];
    if !is_stdin(file) {
        file.metadata().with_context(|| format!("cannot read {}", shown(file)))?;
    }
    bail!("{} is a directory but {} is a file; give two files or two directories", shown(directory), shown(file))
}

impl Arguments {
    fn printer<'o>(&'o self, output: &'o Output, names: &Pair<String>) -> Option<Printer<'o>> {
        (!self.quiet).then(|| self.format.printer(output, format!("{} and {}", names.left, names.right)))
    }
}
