//! `irdiff LEFT RIGHT`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgAction, Args};

use super::Status;
use super::output::{self, Output};
use super::review::{self, Accept, ReportOptions};
use super::source_files::Compilers;
use crate::compile::{Code, Language};
use crate::diff::{Holder, Needs};
use crate::ir::Module;
use crate::load::{self, Inputs, is_stdin};
use crate::pair::Pair;
use crate::process::threads;
use crate::process::worker::Worker;
use crate::review::files::shown;
use crate::review::listing::{Content, FilePair, Listing};
use crate::review::members::{self, Opened};
use crate::review::{directives, not_ir};
use crate::sources::compare;

/// What makes no sense when whole files are copied and no report is printed.
const NOT_WITH_ACCEPT: [&str; 14] = [
    "with",
    "names",
    "functions",
    "pair",
    "prove",
    "find_renames",
    "name_only",
    "format",
    "unified",
    "context",
    "side_by_side",
    "stat",
    "group",
    "effects",
];

#[derive(Args)]
pub struct Arguments {
    /// IR, bitcode, an object, an archive, a directory, or source code; `-` is standard input
    #[arg(required = true)]
    left: Option<PathBuf>,
    /// What to compare it with
    #[arg(required_unless_present_any = ["pair", "with"])]
    right: Option<PathBuf>,
    /// Compare only these symbols
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Update the snapshots in LEFT that differ from RIGHT by more than noise
    #[arg(long, conflicts_with_all = NOT_WITH_ACCEPT)]
    accept: bool,
    /// With --accept, also delete the snapshots that RIGHT lacks
    #[arg(long, requires = "accept", hide_short_help = true)]
    delete: bool,
    /// Compare function F with function G, in one input or in two
    #[arg(long, num_args = 2, value_names = ["F", "G"], action = ArgAction::Set)]
    #[arg(conflicts_with_all = ["names", "functions", "callees", "exclude", "rename"], help_heading = "What to compare")]
    pair: Vec<String>,
    #[command(flatten)]
    compilers: Compilers,
    #[command(flatten)]
    options: ReportOptions,
}

impl Arguments {
    /// Whether `word` is its first input.
    pub fn starts_with(&self, word: &OsStr) -> bool {
        self.left.as_ref().is_some_and(|left| left.as_os_str() == word)
    }

    /// Whether the inputs that it names are there.
    pub fn has_existing_inputs(&self) -> bool {
        self.left.iter().chain(&self.right).all(|path| is_stdin(path) || path.exists())
    }

    fn read(&self, paths: Pair<&Path>) -> Result<Pair<Code>> {
        self.compilers.read(paths, &self.options)
    }
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let (left, right) = (arguments.left.as_deref().context("no input is given")?, arguments.right.as_deref());
    ensure!(!(is_stdin(left) && right.is_some_and(is_stdin)), "only one side can be standard input");
    ensure!(
        right.is_some() || !arguments.pair.is_empty() || arguments.compilers.are_two(),
        "give a second file, or --with twice to compile this one in two ways"
    );
    let (paths, options) = (Pair::new(left, right.unwrap_or(left)), &arguments.options);
    start_threads(paths);
    if arguments.accept {
        accept(arguments, paths, output)
    } else if let [first, second] = &arguments.pair[..] {
        compare_functions(arguments, paths, Pair::new(first, second), output)
    } else if are_directories(paths)? {
        ensure!(!arguments.compilers.are_given(), "--with takes files; `irdiff build` compares whole builds");
        review::compare_directories(paths, &arguments.names, options, output)
    } else {
        compare_files(arguments, paths, output)
    }
}

fn accept(arguments: &Arguments, paths: Pair<&Path>, output: &Output) -> Result<Status> {
    let settings = arguments.options.settings.load(&[], Needs::default())?;
    let accept =
        Accept { settings, deletes: arguments.delete, output: Some(output).filter(|_| !arguments.options.quiet) };
    // The first snapshots have no place yet.
    let takes_directories = if paths.left.exists() { are_directories(paths)? } else { is_directory(paths.right) };
    if takes_directories { accept.directories(paths) } else { accept.file(paths) }
}

fn compare_files(arguments: &Arguments, paths: Pair<&Path>, output: &Output) -> Result<Status> {
    let options = &arguments.options;
    let settings = options.settings.load(&arguments.names, options.format.needs())?.for_inputs(paths);
    let Pair { left, right } = arguments.read(paths)?;
    let (sources, mir) = (Pair::new(left.ir, right.ir), Pair::new(left.mir, right.mir));
    let names = sources.as_ref().map(|source| source.name.clone());
    let sources = match members::open(sources.map(Some))? {
        Opened::Modules(sources) => sources.both().context("an input has no module")?,
        Opened::Objects(sources) => return options.report_on_objects(sources, &settings, paths, names, output),
        Opened::Members(members) => {
            let files = members.into_files(&mut Worker::new(&settings.workers(), 1));
            return options.run(
                Listing { files, holder: Holder::Input, ..Listing::default() },
                &settings,
                names,
                output,
            );
        }
    };
    let (review, mut settings) = (settings.review(), settings.for_file(paths));
    if let Some(prover) = &mut settings.engine.prover {
        prover.is_for_source = Language::of(paths.left).and(Language::of(paths.right)).is_some();
    }
    let engine = &settings.engine;
    // Proofs can take minutes, after which the files may have changed.
    let has_other_directives = engine.selection.is_empty() && directives::were_edited(sources.as_ref());
    let mut diff = settings.judge_modules(sources.as_ref(), |engine| {
        let mut diff = compare(engine, sources.as_ref())?;
        not_ir::add_generic_code(engine, mir.as_ref(), &mut diff);
        Ok(diff)
    })?;
    if has_other_directives {
        diff.warnings.push("the lit and FileCheck directives differ, and were not compared".to_owned());
    }
    let file = FilePair::new(PathBuf::new(), sources.map(|source| Some(Content::Loaded(source))));
    if let Err(error) = review.check_all_matched(&diff.unmatched, &[file]) {
        diff.warnings().iter().for_each(|warning| output::warn(warning));
        return Err(error);
    }
    options.report_on_inputs(names, diff, output)
}

/// Both paths may be the same.
fn compare_functions(
    arguments: &Arguments,
    paths: Pair<&Path>,
    functions: Pair<&str>,
    output: &Output,
) -> Result<Status> {
    let options = &arguments.options;
    let settings = options.settings.load(&[], options.format.needs())?.for_inputs(paths);
    let settings = settings.for_file(paths);
    for path in [paths.left, paths.right] {
        ensure!(!is_directory(path), "{} is a directory, and --pair takes files", shown(path));
    }
    let sources = arguments.read(paths)?.map(|code| members::only_module(code.ir)).transpose()?;
    let names = sources.as_ref().map(|source| source.name.clone());
    let compare = |modules: Pair<&Module>| settings.judge(|engine| engine.diff_functions(modules, functions));
    let diff = if paths.agrees() && !arguments.compilers.are_two() {
        let module = load::load(&sources.left)?;
        compare(Pair::new(&module, &module))?
    } else {
        compare(Inputs::new(sources.as_ref()).load_whole()?.as_ref())?
    };
    options.report_on_inputs(names, diff, output)
}

/// Starting a thread for each core takes longer than comparing two small files.
fn start_threads(paths: Pair<&Path>) {
    const SMALL_BYTES: u64 = 8 << 10;
    let is_small = |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() <= SMALL_BYTES);
    if is_small(paths.left) && is_small(paths.right) {
        threads::use_only_this_one();
    } else {
        threads::start();
    }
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
