//! The LLVMs that this process may use beside the embedded one: the one that the user names, or else the newest at hand.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::Llvm;
use super::places::{self, Candidate};

const VARIABLE: &str = "IRDIFF_LLVM";

/// What the user's command tells of where LLVM is. A worker process is handed a copy.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hints {
    /// What `--llvm` names.
    named: Option<OsString>,
    compilers: Vec<OsString>,
}

static HINTS: Mutex<Hints> = Mutex::new(Hints { named: None, compilers: Vec::new() });

impl Hints {
    fn lock() -> MutexGuard<'static, Hints> {
        HINTS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn current() -> Hints {
        Hints::lock().clone()
    }

    pub fn adopt(self) {
        *Hints::lock() = self;
    }
}

/// Has everything read by the LLVM at `path`, or else by that of `IRDIFF_LLVM`, if there is one. It fails if that
/// does not work.
pub fn name_llvm(path: Option<&Path>) -> Result<()> {
    Hints::lock().named = path.map(OsString::from);
    named().map(drop)
}

/// Makes the LLVM that comes with one of the user's compilers the first that is looked for. Call it before loading.
pub fn look_beside(compiler: &Path) {
    let compilers = &mut Hints::lock().compilers;
    if !compilers.iter().any(|known| known == compiler) {
        compilers.push(compiler.into());
    }
}

pub fn named() -> Result<Option<&'static Llvm>> {
    static NAMED: OnceLock<Result<Option<Llvm>>> = OnceLock::new();
    let named = NAMED.get_or_init(|| {
        let by_variable = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(|path| (VARIABLE, path));
        let Some((by, path)) = Hints::current().named.map(|path| ("--llvm", path)).or(by_variable) else {
            return Ok(None);
        };
        open_named(Path::new(&path))
            .map(Some)
            .with_context(|| format!("cannot use {}, which {by} names", path.display()))
    });
    named.as_ref().map(Option::as_ref).map_err(|error| anyhow!("{error:#}"))
}

fn open_named(path: &Path) -> Result<Llvm> {
    // A bare name, such as `opt-23`, is looked for as a shell would.
    let is_bare = path.components().count() == 1 && !path.exists();
    let on_path = is_bare.then(|| which::which(path).ok()).flatten();
    let path = std::path::absolute(on_path.as_deref().unwrap_or(path))?;
    if !path.metadata()?.is_dir() {
        return Llvm::open(&path, places::is_library(&path));
    }
    match open_newest(places::within(&path), 0) {
        Ok(llvm) => Ok(llvm),
        Err(failures) if failures.is_empty() => bail!("there is no libLLVM and no opt in it, nor in its lib or bin"),
        Err(failures) => bail!(failures.join("\n")),
    }
}

/// The newest LLVM at hand, if that is newer than the embedded one. Else, why those that seemed so do not work.
pub fn newer() -> Result<&'static Llvm, &'static [String]> {
    static NEWER: OnceLock<Result<Llvm, Vec<String>>> = OnceLock::new();
    let newer = NEWER.get_or_init(|| {
        let compilers: Vec<PathBuf> = Hints::current().compilers.into_iter().map(PathBuf::from).collect();
        let mut candidates = places::at_hand(&compilers);
        // To ask a library for its version would be to load it, and two in one process can disturb each other.
        candidates.retain(|candidate| candidate.major.is_some() || !candidate.is_library);
        open_newest(candidates, Llvm::embedded().major() + 1)
    });
    newer.as_ref().map_err(Vec::as_slice)
}

/// Among equals, the first that works. If none does, why each did not.
fn open_newest(candidates: Vec<Candidate>, least_major: u32) -> Result<Llvm, Vec<String>> {
    let mut failures = Vec::new();
    let mut open = |Candidate { path, is_library, .. }: &Candidate| {
        Llvm::open(path, *is_library).map_err(|error| failures.push(format!("{}: {error:#}", path.display()))).ok()
    };
    let mut ranked = Vec::new();
    for candidate in candidates {
        let asked = if candidate.major.is_none() && !candidate.is_library { open(&candidate) } else { None };
        match candidate.major.or(asked.as_ref().map(Llvm::major)) {
            Some(major) => ranked.push((major, candidate, asked)),
            None if candidate.is_library => ranked.push((0, candidate, None)),
            None => {}
        }
    }
    ranked.sort_by_key(|&(major, ..)| Reverse(major));
    let promising = ranked.into_iter().filter(|&(major, ..)| major >= least_major);
    let mut opened = promising.filter_map(|(_, candidate, asked)| asked.or_else(|| open(&candidate)));
    let newest = opened.find(|llvm| llvm.major() >= least_major);
    newest.ok_or(failures)
}
