//! The folder through which irdiff and its launchers tell each other what to do and what was done.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::compare::Scope;
use super::compare::bounds::Bounds;
use super::compilation::Compilation;
use crate::diff::Pass;
use crate::passes::bisect::trial::PassCount;
use crate::process::guard::remove_folder;

/// Holds the folder's path while irdiff runs a build.
pub const VARIABLE: &str = "IRDIFF_BUILD";

#[derive(Clone)]
pub struct Exchange(pub PathBuf);

/// A path that JSON can hold even if it is not UTF-8.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnyPath(OsString);

impl<Given: AsRef<Path>> From<Given> for AnyPath {
    fn from(path: Given) -> AnyPath {
        AnyPath(path.as_ref().into())
    }
}

impl Deref for AnyPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.as_ref()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub task: Task,
    /// The folder that was put on `PATH`.
    pub stand_ins: OsString,
    /// When the first run of the build began.
    pub start: SystemTime,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Count each compilation's passes, with an `-opt-bisect-limit` for those whose ids are here.
    Limit(BTreeMap<String, u64>),
    /// Record the steps of a build in a copy.
    Record { bounds: Bounds, scope: Scope },
    /// Only note each compilation.
    Watch,
}

/// The latest run of a compilation.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub compilation: Compilation,
    pub limit: Option<u64>,
    pub state: State,
    pub passes: Passes,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum State {
    Failed,
    /// It is running, or was ended from outside.
    Started,
    Succeeded,
}

/// A [`PassCount`], as it is stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Passes {
    /// Its number, name and unit.
    last: Option<(Option<u64>, String, String)>,
    has_restarted: bool,
}

impl Passes {
    pub fn new(count: PassCount) -> Passes {
        let last = count.latest.map(|pass| (pass.number, pass.name, pass.unit));
        Passes { last, has_restarted: count.has_restarted }
    }

    pub fn count(&self) -> PassCount {
        let latest = self.last.clone().map(|(number, name, unit)| Pass { number, name, unit });
        PassCount { latest, has_restarted: self.has_restarted }
    }
}

impl Exchange {
    /// That of the build which this process is a part of.
    pub fn of_this_build() -> Option<Exchange> {
        std::env::var_os(VARIABLE).map(|folder| Exchange(folder.into()))
    }

    /// A path in one of its folders, which is made if need be.
    pub fn path(&self, folder: &str, name: &str) -> Result<PathBuf> {
        let folder = self.0.join(folder);
        // The exchange folder itself is not made again once it has been cleared away.
        fs::create_dir(&folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
            .with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder.join(name))
    }

    pub fn plan(&self) -> Result<Plan> {
        read(&self.0.join("plan"))
    }

    pub fn set_plan(&self, plan: &Plan) -> Result<()> {
        write(&self.0.join("plan"), plan)
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        self.read_all("records")
    }

    pub fn record(&self, record: &Record) -> Result<()> {
        write(&self.path("records", &record.compilation.id())?, record)
    }

    /// Adds to a list, which has no order.
    pub fn note(&self, list: &str, value: &impl Serialize) -> Result<()> {
        let name = format!("{}-{}", std::process::id(), SystemTime::UNIX_EPOCH.elapsed()?.as_nanos());
        write(&self.path(list, &name)?, value)
    }

    /// Empties a list.
    pub fn take_notes<T: DeserializeOwned>(&self, list: &str) -> Result<Vec<T>> {
        let values = self.read_all(list)?;
        fs::remove_dir_all(self.0.join(list))?;
        Ok(values)
    }

    /// Notes an output that must not outlast this run of the build. `path` has no link in it.
    pub fn note_stray(&self, path: &Path) -> Result<()> {
        self.note("strays", &AnyPath::from(path))
    }

    /// A folder is removed only if it is within this one.
    pub fn remove_strays(&self) {
        for path in self.take_notes::<AnyPath>("strays").unwrap_or_default() {
            _ = if path.is_dir() && path.starts_with(&self.0) { remove_folder(&path) } else { fs::remove_file(&*path) };
        }
    }

    fn read_all<T: DeserializeOwned>(&self, folder: &str) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for entry in fs::read_dir(self.path(folder, "")?)? {
            let path = entry?.path();
            if path.extension().is_none() {
                values.push(read(&path)?);
            }
        }
        Ok(values)
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_json::from_slice(&bytes)?)
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    write_bytes(path, &serde_json::to_vec(value)?)
}

/// Other processes see all of the content or nothing of it.
pub fn write_bytes(path: &Path, content: &[u8]) -> Result<()> {
    let draft = path.with_extension(std::process::id().to_string());
    let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, path));
    written.with_context(|| format!("cannot write {}", path.display()))
}
