//! The folder through which irdiff and its launchers tell each other what to do and what was done.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::compilation::Compilation;
use crate::diff::Pass;
use crate::hash::hash;
use crate::passes::bisect::trial::PassCount;

/// Holds the folder's path while irdiff runs a build.
pub const VARIABLE: &str = "IRDIFF_BUILD";

#[derive(Clone)]
pub struct Exchange(pub PathBuf);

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
    /// Keep the IR of each source file, and of the named crates or else those below `root`.
    KeepIr { root: OsString, crates: Vec<String> },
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
    /// A path in one of its folders, which is made if need be.
    pub fn path(&self, folder: &str, name: &str) -> Result<PathBuf> {
        let folder = self.0.join(folder);
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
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

    pub fn forget(&self, compilation: &Compilation) -> Result<()> {
        Ok(fs::remove_file(self.path("records", &compilation.id())?)?)
    }

    /// The parts of the program that were compiled out of irdiff's sight.
    pub fn unseen(&self) -> Result<Vec<String>> {
        let mut parts: Vec<String> = self.read_all("unseen")?;
        parts.sort();
        Ok(parts)
    }

    pub fn note_unseen(&self, part: &str) -> Result<()> {
        write(&self.path("unseen", &hash(part).to_string())?, &part)
    }

    /// Where the IR of a compilation is kept.
    pub fn ir(&self, compilation: &Compilation) -> Result<PathBuf> {
        self.path("ir", &format!("{}.ll", compilation.id()))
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

/// Other processes see all of the value or nothing of it.
pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let draft = path.with_extension(std::process::id().to_string());
    let written = fs::write(&draft, serde_json::to_vec(value)?).and_then(|()| fs::rename(&draft, path));
    written.with_context(|| format!("cannot write {}", path.display()))
}
