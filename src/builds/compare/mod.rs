//! `irdiff build`: builds two versions of a project away from the user's files, and lists what is to be compared.
//!
//! Each side is built in a copy of the [`tree`], within [`bounds`]. The launchers [`record`] a [`step`] for each
//! compile and link that they see. They need not see all: the [`account`] starts from the binaries that the build
//! left, and what no step explains is compared as bytes. [`pairs`] makes the two accounts into one list of files.

mod account;
pub(super) mod bounds;
mod pairs;
pub(super) mod record;
mod step;
mod tree;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::build::{Build, Built};
use super::exchange::Task;
use crate::pair::Pair;
use crate::process::git::GIT_VARIABLES;
use crate::process::guard::remove_folder;
use crate::review::listing::FilePair;
use account::{Exhibit, Matter};
use bounds::Bounds;
use step::{Step, Store};
use tree::Repository;

/// What to build for one side.
pub struct Version {
    /// What messages call it.
    pub name: String,
    /// `None` is the working tree.
    pub revision: Option<OsString>,
    pub command: Vec<OsString>,
}

/// What the user asks about.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scope {
    /// If there are any, nothing else is compared.
    pub crates: Vec<String>,
    pub ignores_source_locations: bool,
}

pub struct Collected {
    /// In the order of their paths. That of a source's IR is the source's own from `root`, with `.ll` added.
    pub files: Vec<FilePair>,
    /// The repository's.
    pub root: PathBuf,
    pub has_ir: bool,
    /// It holds the files.
    _build: Build,
}

struct Collector<'a> {
    repository: Repository,
    /// The current directory, from the repository's root.
    folder: PathBuf,
    scope: &'a Scope,
    build: Build,
    /// Both sides are built here in turn, so that no path differs and cargo builds dependencies once.
    copy: PathBuf,
    /// The seconds that `__DATE__` and `__TIME__` stand for.
    time: String,
    /// The steps of the crates from outside the repository, which the second side may take over from the first.
    dependencies: Vec<Step>,
}

/// `on_start` hears the name of each version before it is built.
pub fn collect(versions: &Pair<Version>, scope: &Scope, on_start: impl Fn(&str)) -> Result<Collected> {
    let here = std::env::current_dir()?;
    let repository = Repository::around(&here).context("`irdiff build` needs a git repository")?;
    for version in [&versions.left, &versions.right] {
        version.revision.as_deref().map(|revision| repository.resolve(revision)).transpose()?;
    }
    let build = Build::new()?;
    let mut collector = Collector {
        folder: here.strip_prefix(&repository.root)?.to_owned(),
        copy: build.path("copy").join(repository.root.file_name().unwrap_or_default()),
        repository,
        scope,
        build,
        time: std::env::var("SOURCE_DATE_EPOCH").unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_secs().to_string()),
        dependencies: Vec::new(),
    };
    let mut exhibits_of = |version: &Version| {
        on_start(&version.name);
        collector.exhibits_of(version).with_context(|| format!("in {}", version.name))
    };
    let exhibits = Pair::new(exhibits_of(&versions.left)?, exhibits_of(&versions.right)?);

    let all = || exhibits.left.iter().chain(&exhibits.right);
    if let Some(name) = scope.crates.iter().find(|name| !all().any(|one| super::compilation::is_crate(&one.name, name)))
    {
        bail!("neither build compiles a crate named `{name}`");
    }
    let has_ir = all().any(|exhibit| matches!(exhibit.matter, Matter::Ir(_)));
    let names = versions.as_ref().map(|version| version.name.as_str());
    let files = pairs::files(exhibits, names, &Store(&collector.build.exchange));
    Ok(Collected { files, root: collector.repository.root, has_ir, _build: collector.build })
}

impl Collector<'_> {
    fn exhibits_of(&mut self, version: &Version) -> Result<Vec<Exhibit>> {
        let outer = self.build.path("copy");
        if outer.exists() {
            remove_folder(&outer).context("cannot remove the first build")?;
        }
        match &version.revision {
            Some(revision) => self.repository.export(&self.repository.resolve(revision)?, &self.copy)?,
            None => self.repository.copy_working_tree(&self.copy)?,
        }
        self.repository.lend_lock_files(&self.copy, &self.folder)?;
        let (command, bounds) = self.confined(&version.command)?;
        let given = account::binaries_in(&outer)?;

        let built = self.run(command, &bounds)?;
        let exchange = &self.build.exchange;
        let (mut steps, dependencies): (Vec<Step>, Vec<Step>) =
            exchange.take_notes::<Step>("steps")?.into_iter().partition(|step| step.anchor.is_some());
        let is_made_anew = |old: &Step| dependencies.iter().any(|new| new.key == old.key);
        self.dependencies.retain(|old| !is_made_anew(old));
        self.dependencies.extend(dependencies);
        steps.extend(self.dependencies.iter().cloned());

        let mut made = if self.scope.crates.is_empty() { account::binaries_in(&outer)? } else { Default::default() };
        made.retain(|path, version| given.get(path) != Some(version));
        let exhibits = account::exhibits(steps, made.keys(), &bounds, &Store(exchange))?;
        exchange.remove_strays();
        if exhibits.is_empty() && self.scope.crates.is_empty() {
            return Err(built.nothing_compiled());
        }
        Ok(exhibits)
    }

    /// The process that builds the copy, with the copy in place of the repository in all that it is given.
    fn confined(&self, words: &[OsString]) -> Result<(Command, Bounds)> {
        let directory = self.copy.join(&self.folder);
        ensure!(directory.is_dir(), "there is no folder {}", self.folder.display());
        let mut bounds = Bounds::new(&self.repository, &self.copy, &self.build.exchange.0)?;
        for program in self.build.programs() {
            bounds.admit_program(program)?;
        }
        let words: Vec<OsString> = words.iter().map(|word| bounds.redirect(word)).collect::<Result<_>>()?;
        bounds.check_scripts(&words)?;
        let mut command = self.build.command(&words)?;
        let own = self.build.variables();
        let inherited = std::env::vars_os().filter(|(name, _)| own.iter().all(|(own, _)| own != name));
        for (name, value) in inherited.chain(own.iter().map(|(name, value)| (name.into(), value.clone()))) {
            command.env(&name, bounds.redirect_variable(&name, &value)?);
        }
        // A target folder that the user has configured is the user's own.
        command.env("CARGO_TARGET_DIR", "target").env("GIT_CEILING_DIRECTORIES", self.build.path(""));
        command.current_dir(&directory).env("PWD", &directory).env("SOURCE_DATE_EPOCH", &self.time);
        for variable in GIT_VARIABLES {
            command.env_remove(variable);
        }
        Ok((command, bounds))
    }

    fn run(&self, command: Command, bounds: &Bounds) -> Result<Built> {
        let built =
            self.build.run(command, Task::Record { bounds: bounds.clone(), scope: self.scope.clone() }, None)?;
        // The build may have taken a launcher's failure for an answer, and gone on.
        if let Some(trouble) = self.build.exchange.take_notes::<String>("trouble")?.into_iter().min() {
            bail!(trouble);
        }
        bounds.check_tree_is_untouched(self.build.start)?;
        built.check_succeeded()?;
        Ok(built)
    }
}
