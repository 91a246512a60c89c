//! Copies the sources of a git revision or of the working tree, and writes nothing in the repository.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::builds::binary::Binary;
use crate::process::cleanup::halt_if_ending;
use crate::process::git::{as_path, fields, git_in, run, run_writing};

pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Repository> {
        let root = run(git_in(folder).args(["rev-parse", "--show-toplevel"]))?;
        Ok(Repository { root: as_path(root).canonicalize()? })
    }

    /// The id of a revision's tree.
    pub fn resolve(&self, revision: &OsStr) -> Result<OsString> {
        let id_of = |name: &OsStr| {
            let id = run(git_in(&self.root).args(["rev-parse", "--verify", "--quiet", "--end-of-options"]).arg(name));
            Some(as_path(id.ok()?).into_os_string())
        };
        // After `:/text`, the suffix would be a part of the pattern.
        let tree = id_of(revision).and_then(|id| id_of(&OsString::from_iter([id, "^{tree}".into()])));
        tree.with_context(|| format!("git knows no revision `{}`", revision.display()))
    }

    /// Writes a revision into `copy`, through an index of its own. So do its submodules, if they are checked out.
    pub fn export(&self, revision: &OsStr, copy: &Path) -> Result<()> {
        fs::create_dir_all(copy)?;
        let index = copy.with_added_extension("irdiff-index");
        let with_index = |arguments: &[&str]| {
            let mut command = git_in(&self.root);
            command.args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "--work-tree"]).arg(copy);
            command.env("GIT_INDEX_FILE", &index).args(arguments);
            command
        };
        run_writing(with_index(&["read-tree", "--no-recurse-submodules"]).arg(revision))?;
        run_writing(&mut with_index(&["checkout-index", "--all"]))?;
        let entries = run_writing(&mut with_index(&["ls-files", "--stage", "-z"]))?;
        fs::remove_file(&index)?;

        // A submodule is listed as `160000 COMMIT 0<tab>PATH`.
        for entry in entries.split(|&byte| byte == 0).filter_map(|entry| entry.strip_prefix(b"160000 ")) {
            let mut parts = entry.splitn(3, |&byte| byte == b' ' || byte == b'\t').map(OsStr::from_bytes);
            let (Some(commit), Some(path)) = (parts.next(), parts.nth(1)) else { continue };
            if let Some(submodule) = self.submodule(path.as_ref()) {
                let exported = submodule.export(commit, &copy.join(path));
                exported.with_context(|| format!("cannot check out the submodule {}", path.display()))?;
            }
        }
        Ok(())
    }

    /// Copies the files that are tracked, and those that are neither ignored nor left by an earlier build.
    pub fn copy_working_tree(&self, copy: &Path) -> Result<()> {
        fs::create_dir_all(copy)?;
        let tracked = self.files(&["--cached"])?;
        let mut untracked = self.files(&["--others", "--exclude-standard"])?;
        untracked.retain(|path| !self.is_build_output(path));
        for path in tracked.iter().chain(&untracked) {
            match self.submodule(path) {
                Some(submodule) => submodule.copy_working_tree(&copy.join(path))?,
                None => copy_file(&self.root.join(path), &copy.join(path))
                    .with_context(|| format!("cannot copy {}", path.display()))?,
            }
        }
        self.copy_outside_sparse_checkout(copy)
    }

    /// To git, such a file is as the index has it.
    fn copy_outside_sparse_checkout(&self, copy: &Path) -> Result<()> {
        let tagged = self.files(&["--cached", "-t"])?;
        let skipped = tagged.iter().filter_map(|path| path.as_os_str().as_bytes().strip_prefix(b"S "));
        let mut list = tempfile::tempfile()?;
        for path in skipped.filter(|path| copy.join(OsStr::from_bytes(path)).symlink_metadata().is_err()) {
            list.write_all(&[path, b"\0"].concat())?;
        }
        if list.stream_position()? > 0 {
            list.rewind()?;
            let mut command = git_in(&self.root);
            command.args(["checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin", "--prefix"]);
            run_writing(command.arg(copy.join("")).stdin(list))?;
        }
        Ok(())
    }

    /// The outermost folders in which git ignores everything.
    pub fn ignored_folders(&self) -> Result<Vec<PathBuf>> {
        let mut ignored = self.files(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
        ignored.retain(|path| self.root.join(path).is_dir());
        Ok(ignored)
    }

    /// Gives a copy the `Cargo.lock` files that it lacks, so that both sides are built with the same dependencies.
    pub fn lend_lock_files(&self, copy: &Path, folder: &Path) -> Result<()> {
        for lock in folder.ancestors().map(|folder| folder.join("Cargo.lock")) {
            if copy.join(&lock).with_file_name("Cargo.toml").exists() {
                copy_file(&self.root.join(&lock), &copy.join(&lock))?;
            }
        }
        Ok(())
    }

    fn files(&self, which: &[&str]) -> Result<Vec<PathBuf>> {
        let listed = run(git_in(&self.root).args(["ls-files", "-z"]).args(which))?;
        Ok(fields(&listed).map(Path::to_owned).collect())
    }

    fn submodule(&self, path: &Path) -> Option<Repository> {
        let root = self.root.join(path);
        (!root.is_symlink() && root.join(".git").exists()).then_some(Repository { root })
    }

    /// An object would pass for up to date in the copy, and a configured build folder would lead back to the user's.
    fn is_build_output(&self, path: &Path) -> bool {
        const MARKERS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];
        let is_build_folder = |folder: &Path| MARKERS.iter().any(|name| self.root.join(folder).join(name).exists());
        path.ancestors().skip(1).any(is_build_folder) || Binary::at(&self.root.join(path)).is_some()
    }
}

/// Does nothing if `from` has been deleted or `to` is there. The copy is as new as a file that git checks out.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    halt_if_ending();
    let Ok(original) = from.symlink_metadata() else { return Ok(()) };
    if to.symlink_metadata().is_ok() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if original.is_symlink() {
        std::os::unix::fs::symlink(fs::read_link(from)?, to)?;
    } else if original.is_file() {
        io::copy(&mut File::open(from)?, &mut File::create_new(to)?)?;
        fs::set_permissions(to, original.permissions())?;
    }
    Ok(())
}
