//! Lists the files of two directories.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::files::shown;
use super::listing::{Content, FilePair, Filter, Listing, PassedOver};
use crate::pair::{Pair, Side};

/// Pairs the files below two directories by their relative paths. One that lies within the other is no part of that.
pub fn list(roots: Pair<&Path>, filter: Filter) -> Listing {
    list_present(roots.map(Some), filter)
}

/// A side with no directory has no files.
pub fn list_present(roots: Pair<Option<&Path>>, filter: Filter) -> Listing {
    let real = roots.map(|root| root?.canonicalize().ok()).both();
    let mut by_path: BTreeMap<PathBuf, (Option<PassedOver>, Pair<Option<Content>>)> = BTreeMap::new();
    for side in Side::BOTH {
        let other = real.as_ref().and_then(|real| real[side.other()].strip_prefix(&real[side]).ok());
        let is_own = |found: &Found| other.is_none_or(|other| other == "" || !found.relative.starts_with(other));
        let found = roots[side].into_iter().flat_map(|root| walk(root, filter));
        for Found { relative, content, passed_over } in found.filter(is_own) {
            let (reason, contents) = by_path.entry(relative).or_insert((passed_over, Pair::default()));
            *reason = reason.and(passed_over);
            contents[side] = Some(content);
        }
    }
    let mut listing = Listing::default();
    for (path, (passed_over, contents)) in by_path {
        let file = FilePair::new(path, contents);
        match passed_over {
            None => listing.files.push(file),
            Some(_) if is_gits_own(&file.paths.right) || file.are_identical_files() => {}
            Some(PassedOver::Extension) if file.is_ir_by_content() => listing.files.push(file),
            Some(reason) => listing.passed_over.push((reason, file.paths.right)),
        }
    }
    listing
}

pub struct Found {
    pub relative: PathBuf,
    pub content: Content,
    pub passed_over: Option<PassedOver>,
}

/// The files below `root`, through symbolic links. What cannot be read stands among them with the reason.
pub fn walk(root: &Path, filter: Filter) -> Vec<Found> {
    let mut found = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
        let unreadable =
            |path: &Path, cause: &str| Content::Unreadable(format!("cannot read {}: {cause}", shown(path)));
        let (path, content, may_be_folder) = match &entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) if entry.file_type().is_file() => (entry.path(), Content::file(entry.path().to_owned()), false),
            // To open a named pipe could block for ever.
            Ok(entry) => (entry.path(), unreadable(entry.path(), "it is no regular file"), false),
            Err(error) => {
                // A link to a folder above it has no I/O error, and leads only to files that are listed anyway.
                let Some(cause) = error.io_error() else { continue };
                match error.path() {
                    Some(path) => (path, unreadable(path, &cause.to_string()), !is_dangling_link(path, cause)),
                    None => (root, unreadable(root, &format!("a folder that it links to: {cause}")), true),
                }
            }
        };
        let relative = path.strip_prefix(root).ok().filter(|path| *path != "").unwrap_or(Path::new("."));
        // A folder has no extension, but may hold files that do.
        let passed_over = filter(relative).filter(|&reason| !(may_be_folder && reason == PassedOver::Extension));
        found.push(Found { relative: relative.to_owned(), content, passed_over });
    }
    found
}

fn is_dangling_link(path: &Path, cause: &io::Error) -> bool {
    let is_cycle = cause.raw_os_error() == Some(libc::ELOOP);
    path.is_symlink() && (is_cycle || matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// Two checkouts always differ there.
fn is_gits_own(path: &Path) -> bool {
    path.iter().any(|component| component == ".git")
}
