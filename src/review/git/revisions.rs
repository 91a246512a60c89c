//! Lists the files that `git diff` would.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::diff::Holder;
use crate::pair::{Pair, Side};
use crate::process::git::{as_path, fields, git, run};
use crate::review::blob::Blob;
use crate::review::files::{may_hold_no_ir, shown};
use crate::review::listing::{Content, FilePair, Filter, Holds, Listing, PassedOver};

/// What `git diff` is asked.
pub struct Query<'a> {
    pub revisions: &'a [OsString],
    pub is_staged: bool,
    pub pathspecs: &'a [OsString],
}

/// The top of the working tree, or the current directory in a bare repository. It fails outside of a
/// repository, where `git diff` would take its arguments for files.
pub fn top() -> Result<PathBuf> {
    let up = as_path(run(&mut git(&["rev-parse", "--show-cdup"]))?);
    Path::new(".").join(up).canonicalize().context("cannot find the top of the repository")
}

impl Query<'_> {
    pub fn list(&self, top: &Path, filter: Filter) -> Result<Listing> {
        let mut diff = git(&["diff", "--raw", "-z", "--no-abbrev", "--no-relative", "--no-color", "--find-renames"]);
        if self.is_staged {
            diff.arg("--staged");
        }
        diff.arg("--end-of-options").args(self.revisions);
        // Without the dashes, git tells revisions from paths by itself.
        if !self.pathspecs.is_empty() {
            diff.arg("--").args(self.pathspecs);
        }
        let output = run(&mut diff)?;

        let (mut files, mut fields) = (Vec::<(FilePair, Option<PassedOver>)>::new(), fields(&output));
        while let Some(header) = fields.next() {
            let file = read_record(header, &mut fields, top)?;
            let reason = file.paths.as_ref().map(|path| filter(path)).both().map(|reasons| reasons.right);
            // An unmerged file is listed twice.
            if files.last().is_none_or(|(last, _)| last.paths != file.paths) {
                files.push((file, reason));
            }
        }
        files.par_iter_mut().for_each(|(file, reason)| {
            reason.take_if(|reason| *reason == PassedOver::Extension && file.is_ir_by_content());
        });
        let mut listing = Listing { holder: Holder::Revision, ..Listing::default() };
        for (file, reason) in files {
            match reason {
                Some(reason) => listing.passed_over.push((reason, file.paths.right)),
                None => listing.files.push(file),
            }
        }
        listing.files.sort_by(|one, other| one.paths.right.cmp(&other.paths.right));
        // A mistyped path must not pass for one at which nothing changed.
        if listing.files.iter().all(|file| may_hold_no_ir(&file.paths.right)) {
            listing.omits_unchanged_ir = self.covers_ir(filter)?;
        }
        Ok(listing)
    }

    /// Whether git tracks any IR file at the paths, changed or not, in the index or in one of the revisions.
    fn covers_ir(&self, filter: Filter) -> Result<bool> {
        let (mut commits, mut pathspecs) = (String::new(), self.pathspecs);
        for (index, word) in self.revisions.iter().enumerate() {
            let named = run(git(&["rev-parse", "--revs-only"]).arg(word))?;
            // Without the dashes, the paths start at the first word that is no revision.
            if named.is_empty() {
                pathspecs = &self.revisions[index..];
                break;
            }
            commits.push_str(&String::from_utf8_lossy(&named));
        }
        let trees = commits.lines().map(|commit| Some(format!("--with-tree={}", commit.trim_start_matches('^'))));
        let everything = [OsString::from(":/")];
        let pathspecs = if pathspecs.is_empty() { &everything } else { pathspecs };
        for tree in [None].into_iter().chain(trees) {
            let files = run(git(&["ls-files", "-z", "--full-name"]).args(tree).arg("--").args(pathspecs))?;
            if fields(&files).any(|path| filter(path).is_none()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The query as it was typed, for a title.
    pub fn describe(&self) -> String {
        let mut words = vec![OsStr::new("git diff")];
        if self.is_staged {
            words.push(OsStr::new("--staged"));
        }
        words.extend(self.revisions.iter().map(OsString::as_os_str));
        if !self.pathspecs.is_empty() {
            words.push(OsStr::new("--"));
            words.extend(self.pathspecs.iter().map(OsString::as_os_str));
        }
        shown(words.join(OsStr::new(" ")).as_ref())
    }
}

/// Reads `:OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS`, and the one or two paths that follow.
fn read_record<'a>(header: &Path, rest: &mut impl Iterator<Item = &'a Path>, top: &Path) -> Result<FilePair> {
    let header = header.to_string_lossy();
    ensure!(!header.starts_with("::"), "that is a merge with several parents; name two revisions");
    let unexpected = || format!("git diff printed `{header}`, which irdiff cannot read");
    let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
    let &[old_mode, new_mode, old_id, new_id, status] = words.as_slice() else { bail!(unexpected()) };
    let old_path = rest.next().with_context(unexpected)?;
    let new_path = if status.starts_with(['R', 'C']) { rest.next().with_context(unexpected)? } else { old_path };
    let (modes, ids, paths) = (Pair::new(old_mode, new_mode), Pair::new(old_id, new_id), Pair::new(old_path, new_path));

    let content = |side: Side| {
        let name = format!("{}/{}", Pair::new("a", "b")[side], shown(paths[side]));
        let is_in_working_tree = ids[side].bytes().all(|digit| digit == b'0');
        Some(match modes[side] {
            _ if status == "U" => Content::Unreadable(format!("{} is unmerged", shown(new_path))),
            "000000" => return None,
            "120000" => Content::Unreadable(format!("{name} is a symbolic link; `git diff` shows where it leads")),
            "160000" => Content::Unreadable(format!("{name} is a submodule")),
            _ if is_in_working_tree => Content::File { path: top.join(paths[side]), name },
            _ => Content::Blob(Blob { name, id: ids[side].to_owned(), top: top.to_owned(), path: paths[side].into() }),
        })
    };
    Ok(FilePair { paths: paths.map(Path::to_owned), contents: Pair::from_fn(content), holds: Holds::Ir, objects: None })
}
