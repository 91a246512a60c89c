//! The owners of the files that irdiff makes or half-makes. Each is a [`Cleanup`], so it acts on every way out.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::cleanup::{Cleanup, Stage};

/// Puts a file back as it was, with its time and mode, or removes it if there was none.
#[must_use]
pub struct Guard(Cleanup);

/// A new file that appears under its name whole, or not at all.
pub struct Draft {
    pub file: File,
    path: PathBuf,
    guard: Guard,
}

/// A private folder that goes with all that is in it.
pub struct TemporaryFolder {
    path: PathBuf,
    _removal: Cleanup,
}

impl Guard {
    /// To be called before anything writes `path`. What is no regular file, such as `/dev/null`, is left alone.
    pub fn new(path: &Path) -> io::Result<Guard> {
        let path = std::path::absolute(path)?;
        let cleanup = match path.metadata() {
            Ok(original) if original.is_file() => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut File::open(&path)?, &mut copy)?;
                Cleanup::new(move || _ = restore(&path, &original, copy))
            }
            Ok(_) => Cleanup::new(|| ()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Cleanup::new(move || remove_file(&path)),
            Err(error) => Err(error),
        };
        cleanup.map(Guard)
    }

    /// The file is good as it now is.
    pub fn keep(self) {
        self.0.call_off();
    }
}

fn restore(path: &Path, original: &Metadata, mut copy: File) -> io::Result<()> {
    let version = |file: &Metadata| (file.ino(), file.len(), file.ctime(), file.ctime_nsec());
    if path.metadata().is_ok_and(|now| version(&now) == version(original)) {
        return Ok(());
    }
    let mut write = || {
        let mut file = File::create(path)?;
        copy.rewind()?;
        io::copy(&mut copy, &mut file)?;
        file.set_permissions(original.permissions())?;
        file.set_modified(original.modified()?)
    };
    // No file is better than one that a build would take for good.
    write().inspect_err(|_| remove_file(path))
}

/// Removes a file that a compiler wrote, but no device such as `/dev/null`. Of a link it removes the target.
pub fn remove_file(path: &Path) {
    if path.is_file() {
        _ = path.canonicalize().and_then(fs::remove_file);
    }
}

impl Draft {
    /// `folder` is where it will be. It gets the mode of any new file.
    pub fn new_in(folder: &Path) -> io::Result<Draft> {
        let ((file, path), removal) = Cleanup::after(Stage::Files, || {
            let draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
            let (file, path) = draft.keep()?;
            Ok(((file, path.clone()), move || remove_file(&path)))
        })?;
        Ok(Draft { file, path, guard: Guard(removal) })
    }

    pub fn persist(self, path: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        fs::rename(&self.path, path)?;
        self.guard.keep();
        Ok(())
    }
}

impl TemporaryFolder {
    pub fn new() -> io::Result<TemporaryFolder> {
        let (path, removal) = Cleanup::after(Stage::Files, || {
            let private = Permissions::from_mode(0o700);
            let path = tempfile::Builder::new().prefix("irdiff-").permissions(private).tempdir()?.keep();
            let path = path.canonicalize()?;
            Ok((path.clone(), move || _ = remove_folder(&path)))
        })?;
        Ok(TemporaryFolder { path, _removal: removal })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Also removes folders that a build has made read-only.
pub fn remove_folder(path: &Path) -> io::Result<()> {
    fs::remove_dir_all(path).or_else(|_| {
        for entry in walkdir::WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_dir()) {
            _ = fs::set_permissions(entry.path(), Permissions::from_mode(0o700));
        }
        fs::remove_dir_all(path)
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_guard_puts_back_what_was_there_unless_it_is_told_to_keep_the_file() {
        let folder = TemporaryFolder::new().unwrap();
        let [old, new, kept] = ["old", "new", "kept"].map(|name| folder.path().join(name));
        fs::write(&old, "mine").unwrap();
        File::open(&old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

        let guards = [&old, &new].map(|path| Guard::new(path).unwrap());
        let keeper = Guard::new(&kept).unwrap();
        for path in [&old, &new, &kept] {
            fs::write(path, "half-made").unwrap();
        }
        keeper.keep();
        drop(guards);

        assert_eq!(fs::read(&old).unwrap(), b"mine");
        assert_eq!(old.metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
        assert!(!new.exists() && kept.exists());
    }

    #[test]
    fn a_draft_leaves_only_the_file_that_it_became() {
        let folder = TemporaryFolder::new().unwrap();
        let [mut finished, abandoned] = [(); 2].map(|()| Draft::new_in(folder.path()).unwrap());
        finished.file.write_all(b"whole").unwrap();
        finished.persist(&folder.path().join("a")).unwrap();
        drop(abandoned);

        assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"whole");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
