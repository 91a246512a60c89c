//! Where a path really leads, and whether `--accept` may touch what is there.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use crate::pair::Pair;
use crate::review::files::shown;
use crate::review::listing::{Content, FilePair};

pub enum Roots {
    /// The one file that the user named may be anywhere.
    Files,
    Directories {
        given: Pair<PathBuf>,
        real: Pair<PathBuf>,
    },
}

impl Roots {
    pub fn directories(given: Pair<&Path>) -> Result<Roots> {
        let real = given.map(resolve).transpose()?;
        if real.left.starts_with(&real.right) && !real.agrees() {
            let Pair { left: old, right: new } = given.map(shown);
            bail!("nothing was accepted: {old} is inside {new}, where --accept writes nothing");
        }
        Ok(Roots::Directories { given: given.map(Path::to_owned), real })
    }

    /// The path of a file's snapshot, as the user would write it.
    pub fn target(&self, file: &FilePair) -> PathBuf {
        match self {
            Roots::Files => file.paths.left.clone(),
            Roots::Directories { given, .. } => given.left.join(&file.paths.left),
        }
    }
}

pub struct Places<'f> {
    roots: &'f Roots,
    /// Each file and link that is on the way to a snapshot with a new version, with those snapshots.
    snapshots: FxHashMap<PathBuf, Vec<&'f FilePair>>,
    /// Likewise for the new versions themselves.
    new_versions: FxHashMap<PathBuf, &'f str>,
}

impl<'f> Places<'f> {
    pub fn new(roots: &'f Roots, files: &'f [FilePair]) -> Self {
        let mut places = Places { roots, snapshots: FxHashMap::default(), new_versions: FxHashMap::default() };
        for file in files.iter().filter(|file| file.contents.right.is_some()) {
            for entry in route(&roots.target(file)) {
                places.snapshots.entry(entry).or_default().push(file);
            }
            if let Some(Content::File { path, name }) = &file.contents.right {
                places.new_versions.extend(route(path).into_iter().map(|entry| (entry, name.as_str())));
            }
        }
        places
    }

    /// The file that `target` leads to, which may not exist yet.
    pub fn to_write(&self, target: &Path, file: &FilePair) -> Result<PathBuf> {
        let place = resolve(target)?;
        self.check_bounds(&place)?;
        ensure!(place.is_file() || !place.exists(), "it is no regular file");
        let new_bytes = |file: &FilePair| Some(file.contents.right.as_ref()?.read_raw().ok()?.0);
        for other in self.snapshots.get(&place).into_iter().flatten().filter(|other| other.paths != file.paths) {
            let name = shown(&self.roots.target(other));
            ensure!(new_bytes(other) == new_bytes(file), "it is also {name}, which has another new version");
        }
        Ok(place)
    }

    /// The entry of a folder that `target` names. If that is a link, only the link goes.
    pub fn to_delete(&self, target: &Path) -> Result<PathBuf> {
        let entry = entry_of(target)?;
        self.check_bounds(&entry)?;
        if let Some(other) = self.snapshots.get(&entry).and_then(|files| files.first()) {
            bail!("it is also {}, which has a new version", shown(&self.roots.target(other)));
        }
        Ok(entry)
    }

    fn check_bounds(&self, place: &Path) -> Result<()> {
        if let Roots::Directories { given, real } = self.roots {
            ensure!(place.starts_with(&real.left), "it is {}, outside {}", shown(place), shown(&given.left));
            ensure!(!place.starts_with(&real.right), "it is {}, inside {}", shown(place), shown(&given.right));
        }
        match self.new_versions.get(place) {
            Some(name) => bail!("{name} leads to it"),
            None => Ok(()),
        }
    }
}

/// A path with no link in it. Its end need not exist.
fn resolve(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
        }
        if real.is_symlink() {
            real = real.canonicalize().with_context(|| format!("cannot follow the link {}", shown(&real)))?;
        }
    }
    Ok(real)
}

/// The same, but its end may be a link.
fn entry_of(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(resolve(folder)?.join(name)),
        _ => resolve(&path),
    }
}

/// The links that lead from a path to a file, and that file.
fn route(path: &Path) -> Vec<PathBuf> {
    let (mut route, mut next) = (Vec::new(), entry_of(path).ok());
    while let Some(entry) = next.filter(|entry| !route.contains(entry)) {
        next = fs::read_link(&entry).ok().and_then(|link| entry_of(&entry.with_file_name(link)).ok());
        route.push(entry);
    }
    route
}
