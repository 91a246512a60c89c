//! Builds two versions of a project away from the user's files, and keeps the IR of each source file and crate.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;

use super::build::{Build, remove_output};
use super::compilation::{Compilation, Kind};
use super::exchange::Task;
use super::tree::{GIT_VARIABLES, Repository};
use crate::pair::{Pair, Side};
use crate::passes::compiler::{driver, shell};

/// What to build for one side.
pub struct Version {
    /// What messages call it.
    pub name: String,
    /// `None` is the working tree.
    pub revision: Option<OsString>,
    pub command: Vec<OsString>,
}

/// Two folders of IR, in which the files that belong together have the same path.
pub struct Collected {
    pub folders: Pair<PathBuf>,
    /// The repository's. The path of a file in the folders is that of its source from here, with `.ll` added.
    pub root: PathBuf,
    /// What is not in them.
    pub unseen: Vec<String>,
    _build: Build,
}

/// The IR of one compilation.
struct Kept {
    name: String,
    /// Tells it from others of that name.
    detail: String,
    file: PathBuf,
}

struct Collector<'a> {
    repository: Repository,
    /// The current directory, from the repository's root.
    folder: PathBuf,
    crates: &'a [String],
    build: Build,
    /// Both sides are built here in turn, so that no path differs and cargo builds dependencies once.
    copy: PathBuf,
    /// The seconds that `__DATE__` and `__TIME__` stand for.
    time: String,
    unseen: Vec<String>,
    unmatched: Vec<String>,
}

/// With `crates`, only those are kept. `on_start` hears the name of each version before it is built.
pub fn collect(versions: &Pair<Version>, crates: &[String], on_start: impl Fn(&str)) -> Result<Collected> {
    let here = std::env::current_dir()?;
    let repository = Repository::around(&here).context("`irdiff build` needs a git repository")?;
    for version in [&versions.left, &versions.right] {
        version.revision.as_deref().map(|revision| repository.resolve(revision)).transpose()?;
        check_stays_in_copy(&version.command, &repository.root)?;
    }
    let build = Build::new()?;
    let mut collector = Collector {
        folder: here.strip_prefix(&repository.root)?.to_owned(),
        copy: build.path("copy").join(repository.root.file_name().unwrap_or_default()),
        repository,
        crates,
        build,
        time: std::env::var("SOURCE_DATE_EPOCH").unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_secs().to_string()),
        unseen: Vec::new(),
        unmatched: crates.to_vec(),
    };
    let mut keep = |side: Side| {
        on_start(&versions[side].name);
        collector.keep(side, &versions[side]).with_context(|| format!("in {}", versions[side].name))
    };
    let kept = Pair::new(keep(Side::Left)?, keep(Side::Right)?);
    if let Some(name) = collector.unmatched.first() {
        bail!("neither build compiles a crate named `{name}`");
    }
    let folders = Pair::from_fn(|side| collector.build.path(side.name()));
    arrange(&kept, &folders)?;
    collector.unseen.sort();
    collector.unseen.dedup();
    Ok(Collected { folders, root: collector.repository.root, unseen: collector.unseen, _build: collector.build })
}

/// A command that names the user's tree would build there, and the same sources for both sides.
fn check_stays_in_copy(command: &[OsString], root: &Path) -> Result<()> {
    let words = command.iter().map(|word| word.to_string_lossy());
    let is_separator = |letter: char| letter.is_whitespace() || "='\";".contains(letter);
    for word in words {
        for path in [&*word].into_iter().chain(word.split(is_separator)).map(Path::new) {
            ensure!(
                !path.starts_with(root) || shell::is_executable(path),
                "the build runs in a copy of the repository, so it must not name {}; give a relative path",
                path.display()
            );
        }
    }
    Ok(())
}

impl Collector<'_> {
    fn keep(&mut self, side: Side, version: &Version) -> Result<Vec<Kept>> {
        self.make_copy(version)?;
        let directory = self.copy.join(&self.folder);
        ensure!(directory.is_dir(), "there is no folder {}", self.folder.display());
        let mut command = self.build.command(&version.command)?;
        command.current_dir(&directory).env("PWD", &directory).env("SOURCE_DATE_EPOCH", &self.time);
        command.env("CARGO_TARGET_DIR", self.build.path("target")).env("GIT_CEILING_DIRECTORIES", self.build.path(""));
        for variable in GIT_VARIABLES {
            command.env_remove(variable);
        }
        let task = Task::KeepIr { root: self.copy.clone().into(), crates: self.crates.to_vec() };
        let built = self.build.run(command, task, None)?;
        built.check_succeeded()?;

        let mut kept = Vec::new();
        for compilation in built.records.iter().map(|record| &record.compilation) {
            self.build.exchange.forget(compilation)?;
            let ir = self.build.exchange.ir(compilation)?;
            if !ir.exists() {
                continue;
            }
            let file = ir.with_extension(side.name());
            fs::rename(ir, &file)?;
            kept.push(Kept { name: compilation.name(&self.copy), detail: self.detail(compilation), file });
            // The other side has to compile it too, even if it is a dependency that has not changed.
            remove_output(&compilation.resolve(&compilation.target));
            self.unmatched.retain(|name| !compilation.is_crate(name));
            if compilation.has_lto {
                self.unseen.push("what the link-time passes of LTO do".to_owned());
            }
        }
        if kept.is_empty() && self.crates.is_empty() {
            return Err(built.nothing_compiled());
        }
        self.unseen.extend(built.unseen);
        Ok(kept)
    }

    fn make_copy(&self, version: &Version) -> Result<()> {
        let outer = self.build.path("copy");
        if outer.exists() {
            fs::remove_dir_all(outer).context("cannot remove the first build")?;
        }
        match &version.revision {
            Some(revision) => self.repository.export(&self.repository.resolve(revision)?, &self.copy)?,
            None => self.repository.copy_working_tree(&self.copy)?,
        }
        self.repository.lend_lock_files(&self.copy, &self.folder)
    }

    fn detail(&self, compilation: &Compilation) -> String {
        match &compilation.kind {
            Kind::Crate { root, .. } => {
                // A crate that a build script uses too is compiled twice, with different settings.
                let words = compilation.compiler().words().to_vec();
                let level = driver::settings(&words, "opt-level").pop().unwrap_or("0");
                format!("{} -O{level}", compilation.relative(root, &self.copy))
            }
            _ => compilation.relative(&compilation.target, &self.copy),
        }
    }
}

/// Names each file for its source or crate, and where that is compiled more than once, for its output too.
fn arrange(kept: &Pair<Vec<Kept>>, folders: &Pair<PathBuf>) -> Result<()> {
    let mut repeated = FxHashSet::default();
    for side in Side::BOTH {
        let mut seen = FxHashSet::default();
        repeated.extend(kept[side].iter().map(|one| &one.name).filter(|&name| !seen.insert(name)));
    }
    for side in Side::BOTH {
        fs::create_dir_all(&folders[side])?;
        for Kept { name, detail, file } in &kept[side] {
            let mut stem = name.trim_start_matches('/').replace("../", "");
            if repeated.contains(name) {
                stem = format!("{stem} ({})", detail.replace('/', " "));
            }
            let mut path = folders[side].join(format!("{stem}.ll"));
            while path.exists() {
                path.set_extension("again.ll");
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(file, path)?;
        }
    }
    Ok(())
}
