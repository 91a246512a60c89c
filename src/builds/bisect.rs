//! Finds the compilation of a build whose optimization breaks a test, and then the pass within it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::build::{Build, Built};
use super::clang::without_output;
use super::compilation::{Compilation, Kind};
use super::exchange::{Record, State, Task};
use crate::pair::Pair;
use crate::passes::bisect::trial::{Compiled, Trial, Verdict};
use crate::passes::bisect::{Bisection, Culprit, Interval};
use crate::passes::compiler::{options, shell};
use crate::process::cleanup::Cleanup;
use crate::process::guard::remove_file;

/// Where in a build the first bad pass is.
pub struct Location {
    pub compilation: Compilation,
    /// The compilations that were held at limit 0 meanwhile, since the test fails with their passes too.
    pub held: Vec<Compilation>,
    /// If it compiles one source file: the build's other ones.
    pub other_sources: Vec<Compilation>,
}

/// The limit of each compilation that has one, by its id.
type Limits = BTreeMap<String, u64>;

pub struct BuildBisection<'a> {
    bisection: &'a Bisection<'a>,
    command: &'a [OsString],
    here: PathBuf,
    /// It needs the build's folder, so it must be dropped first.
    _removal: Cleanup,
    build: Build,
}

impl<'a> BuildBisection<'a> {
    pub fn new(bisection: &'a Bisection, command: &'a [OsString]) -> Result<Self> {
        let build = Build::new()?;
        let removal = removal_of(&build, |record| record.limit.is_some() || record.state != State::Succeeded)?;
        Ok(BuildBisection { bisection, command, here: std::env::current_dir()?, _removal: removal, build })
    }

    /// `tell` hears what irdiff could not follow.
    pub fn find(&self, tell: impl Fn(&str)) -> Result<(Culprit, Location)> {
        (self.bisection.on_trial)("the whole build".to_owned());
        let built = self.run(Limits::new())?;
        if self.bisection.judge.test.is_none() && !built.ending.is_success() {
            return self.find_crash(built);
        }
        let compilations = in_order(&built.records);
        if compilations.is_empty() && built.ending.is_success() {
            return Err(built.nothing_compiled());
        }
        built.unseen.iter().for_each(|part| tell(&format!("not bisected: {part}")));
        self.bisection.check_is_bad_with_all(&self.judge(built, None)?)?;

        // From here on, any program may have been linked of half-optimized objects.
        let removal = removal_of(&self.build, |record| matches!(record.compilation.kind, Kind::Link))?;
        let found = self.find_compilation(&compilations).and_then(|location| {
            let compilation = &location.compilation;
            let culprit = self.bisection.search(&compilation.compiler(), &|limit| {
                let mut limits = at_zero(&location.held);
                limits.extend(limit.map(|limit| (compilation.id(), limit)));
                self.judge(self.run(limits)?, Some(compilation))
            })?;
            Ok((culprit, location))
        });
        (self.bisection.on_trial)("the whole build again".to_owned());
        match self.run(Limits::new()).and_then(|built| built.check_succeeded()) {
            Ok(()) => removal.call_off(),
            Err(error) => tell(&format!("removed the half-optimized files, but could not make them anew: {error:#}")),
        }
        found
    }

    /// Without a test, what is bad is the failure of one compiler, and that can be run alone.
    fn find_crash(&self, built: Built) -> Result<(Culprit, Location)> {
        let failed = built.records.iter().filter(|record| record.state != State::Succeeded);
        let record = failed.min_by_key(|record| (record.state, record.compilation.source()));
        let record =
            record.with_context(|| format!("no compiler that ran through irdiff failed: {}", built.failure()))?;
        let compilation = record.compilation.clone();
        // The record stays one of a failure, so whatever these runs write is removed in the end.
        let culprit = self.bisection.of_command(&compilation.compiler())?;
        Ok((culprit, Location { compilation, held: Vec::new(), other_sources: Vec::new() }))
    }

    /// Finds the first compilation with whose passes the test fails, while all later ones run none.
    fn find_compilation(&self, all: &[Compilation]) -> Result<Location> {
        let try_holding = |held: &[Compilation]| {
            (self.bisection.on_trial)(format!("{} of {} compilations optimized", all.len() - held.len(), all.len()));
            self.judge(self.run(at_zero(held))?, None)
        };
        let mut interval = Interval::new(all.len() as u64);
        while let Some(optimized) = interval.middle() {
            interval.record(optimized, try_holding(&all[optimized as usize..])?);
        }
        // This compiles every file once more, so it is tried only if no other step has been good.
        if interval.good == 0 {
            let seen = || format!("irdiff saw only what the build had to compile or link ({} in all)", all.len());
            self.bisection.check_is_good_with_none(&try_holding(all)?).with_context(seen)?;
        }
        let (earlier, later) = all.split_at(interval.bad as usize);
        let suspects = &earlier[interval.good as usize..];
        if let Some(reason) = interval.reason_for_gap() {
            let titles: Vec<String> = suspects.iter().map(|suspect| suspect.title(&self.here)).collect();
            bail!("the cause is in one of {}, but the builds between were skipped: {reason}", titles.join(", "));
        }
        // It is easier to reproduce if all the rest can be built as usual.
        let is_alone = later.is_empty() || try_holding(suspects)?.verdict == Verdict::Good;
        let (compilation, held) = (suspects[0].clone(), if is_alone { Vec::new() } else { later.to_vec() });
        let is_source = |it: &Compilation| matches!(it.kind, Kind::Source { .. });
        let mut other_sources: Vec<Compilation> =
            self.build.exchange.records()?.into_iter().map(|it| it.compilation).collect();
        other_sources.retain(|other| {
            let is_there = other.source().is_some_and(|source| source.exists());
            is_source(&compilation) && is_source(other) && is_there && other.source() != compilation.source()
        });
        Ok(Location { compilation, held, other_sources })
    }

    /// Builds, having removed the files that were made under other limits.
    fn run(&self, limits: Limits) -> Result<Built> {
        let is_stale = |record: &Record| record.limit != limits.get(&record.compilation.id()).copied();
        for record in self.build.exchange.records()? {
            if is_stale(&record) || record.state != State::Succeeded {
                remove_file(&record.compilation.resolve(&record.compilation.target));
            }
        }
        let (command, timeout) = (self.build.command(self.command)?, self.bisection.judge.timeout);
        let built = self.build.run(command, Task::Limit(limits.clone()), timeout)?;
        if let Some(Record { compilation, .. }) = built.records.iter().find(|record| is_stale(record)) {
            ensure!(
                !built.ending.is_success(),
                "the build did not make {} again after irdiff had removed it; give a command that rebuilds \
                 everything under the same names, such as `make -B`",
                compilation.relative(&compilation.target, &self.here)
            );
        }
        Ok(built)
    }

    /// The trial's last pass is that of `watched`.
    fn judge(&self, built: Built, watched: Option<&Compilation>) -> Result<Trial> {
        let id = watched.map(Compilation::id);
        let record = built.records.iter().find(|record| Some(record.compilation.id()) == id);
        let last_pass = record.map(|record| record.passes.count().last()).transpose()?.flatten();
        let (ending, failure) = (built.ending, built.failure());
        // Without them, a test such as `cargo run` would build a program of its own, with all passes.
        let variables = self.build.variables();
        self.bisection.judge.judge(Compiled { ending, last_pass, failure, output: Some(built.stdout), variables })
    }
}

/// The compilations that have passes to turn off. Those that finish LTO come last, as they do in the pipeline.
fn in_order(records: &[Record]) -> Vec<Compilation> {
    let with_passes = records.iter().filter(|record| record.passes.count().latest.is_some());
    let mut compilations: Vec<Compilation> = with_passes.map(|record| record.compilation.clone()).collect();
    // A probe that irdiff did not know for one has left nothing behind.
    compilations.retain(|one| one.resolve(&one.target).exists() || one.source().is_some_and(|source| source.exists()));
    compilations.sort_by_cached_key(|one| {
        let is_library = Path::new(&one.target).extension().is_some_and(|end| end == "rlib");
        let links = !matches!(one.kind, Kind::Source { .. }) && !is_library;
        (links, one.source(), one.target.clone())
    });
    compilations
}

fn at_zero(compilations: &[Compilation]) -> Limits {
    compilations.iter().map(|compilation| (compilation.id(), 0)).collect()
}

/// Removes the targets that a later build must not take for up to date. That build then also makes anew what other
/// tools, such as `ar`, have made of them.
fn removal_of(build: &Build, is_suspect: fn(&Record) -> bool) -> std::io::Result<Cleanup> {
    let exchange = build.exchange.clone();
    Cleanup::new(move || {
        for Record { compilation, .. } in exchange.records().unwrap_or_default().into_iter().filter(is_suspect) {
            remove_file(&compilation.resolve(&compilation.target));
        }
    })
}

impl Location {
    pub fn describe_held(&self, here: &Path) -> Option<String> {
        const MOST_NAMED: usize = 5;
        let mut titles: Vec<String> = self.held.iter().take(MOST_NAMED).map(|held| held.title(here)).collect();
        if self.held.len() > MOST_NAMED {
            titles.push(format!("{} more", self.held.len() - MOST_NAMED));
        }
        let titles = Some(titles.join(", ")).filter(|titles| !titles.is_empty())?;
        Some(format!("Other passes break the test too, so these ran with a limit of 0: {titles}."))
    }

    /// A heading, and what to run under each of two limits. Files of irdiff's are gone by then, so no line names one.
    pub fn reproduction(&self, limits: Pair<u64>, here: &Path) -> Result<(String, Pair<String>)> {
        let Location { compilation, .. } = self;
        let arguments = limits.map(|limit| compilation.compiler().arguments(&[options::limit(Some(limit))]));
        let is_ours = |word: &OsString| word == "-xnone" || word.to_string_lossy().contains("/cut-out/");
        let mut command = compilation.command.clone();
        let heading = match &compilation.kind {
            Kind::Crate { name, .. } => {
                command.clear();
                format!("to reproduce, give rustc these arguments for crate {name}:")
            }
            Kind::Link if command.iter().any(is_ours) => {
                command.clear();
                "to reproduce, add these arguments to the command that links:".to_owned()
            }
            Kind::Link => "to reproduce:".to_owned(),
            Kind::Source { is_cut_out, .. } => {
                if *is_cut_out {
                    command = without_output(command);
                }
                "to reproduce, link the program again after:".to_owned()
            }
        };
        let mut start = String::new();
        if !command.is_empty() && here != compilation.surroundings.directory {
            start = format!("cd {} && ", shell::line([&compilation.surroundings.directory])?);
        }
        let line = |arguments: Vec<String>| -> Result<String> {
            let words = command.iter().cloned().chain(arguments.into_iter().map(OsString::from));
            Ok(format!("{start}{}", shell::line(words)?))
        };
        Ok((heading, arguments.map(line).transpose()?))
    }
}
