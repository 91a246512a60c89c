//! Reads the arguments with which git calls an external diff.

use std::ffi::OsString;
use std::path::Path;

use crate::pair::{Pair, Side};
use crate::review::files::shown;

pub struct Change<'a> {
    /// They differ for a rename or a copy, and under `--no-index`.
    pub paths: Pair<String>,
    /// Neither side has one if the file is unmerged.
    pub versions: Pair<Option<Version<'a>>>,
    /// Git's own extended header, which says whether the file was renamed or copied.
    header: String,
}

#[derive(Clone, Copy)]
pub struct Version<'a> {
    /// Where its content can be read.
    pub file: &'a Path,
    pub mode: &'a str,
}

impl<'a> Change<'a> {
    /// Splits off git's arguments, which come last, from the user's options. A path may look like an
    /// option, so it is the two modes that tell how many there are.
    pub fn split_off(arguments: &'a [OsString]) -> Option<(&'a [OsString], Change<'a>)> {
        let with_versions = |count: usize| {
            let (options, ours) = arguments.split_at(arguments.len().checked_sub(count)?);
            let version = |at: usize| match ours[at + 2].to_str()? {
                "." => Some(None),
                mode if mode.len() == 6 && mode.bytes().all(|digit| digit.is_ascii_digit()) => {
                    Some(Some(Version { file: ours[at].as_ref(), mode }))
                }
                _ => None,
            };
            let change = Change {
                paths: Pair::new(&ours[0], ours.get(7).unwrap_or(&ours[0])).map(|path| shown(path.as_ref())),
                versions: Pair::new(version(1)?, version(4)?),
                header: ours.get(8).map(|header| header.to_string_lossy().into_owned()).unwrap_or_default(),
            };
            Some((options, change))
        };
        // A rename adds the new path and, unless it is empty, a header. An unmerged file has its path alone.
        [7, 8, 9].into_iter().find_map(with_versions).or_else(|| {
            let (path, options) = arguments.split_last()?;
            let paths = Pair::from_fn(|_| shown(path.as_ref()));
            Some((options, Change { paths, versions: Pair::default(), header: String::new() }))
        })
    }

    pub fn is_unmerged(&self) -> bool {
        self.versions.newest().is_none()
    }

    /// As in `file new.ll (renamed from old.ll, mode 100644 -> 100755)`.
    pub fn heading(&self) -> String {
        let mut remarks = Vec::new();
        let mut path = &self.paths.right;
        match self.versions.only() {
            Some((Side::Left, _)) => {
                path = &self.paths.left;
                remarks.push("deleted".to_owned());
            }
            Some((Side::Right, _)) => remarks.push("added".to_owned()),
            None if self.is_unmerged() => remarks.push("unmerged".to_owned()),
            None if self.paths.agrees() => {}
            None if self.header.contains("rename from ") => remarks.push(format!("renamed from {}", self.paths.left)),
            None if self.header.contains("copy from ") => remarks.push(format!("copied from {}", self.paths.left)),
            None => remarks.push(format!("against {}", self.paths.left)),
        }
        if let Some(Pair { left, right }) = self.versions.both()
            && left.mode != right.mode
        {
            remarks.push(format!("mode {} -> {}", left.mode, right.mode));
        }
        if remarks.is_empty() { format!("file {path}") } else { format!("file {path} ({})", remarks.join(", ")) }
    }

    /// What messages call each side, in git's manner.
    pub fn names(&self) -> Pair<String> {
        let prefixes = Pair::new("a", "b");
        Pair::from_fn(|side| match self.versions[side] {
            Some(_) => format!("{}/{}", prefixes[side], self.paths[side].trim_start_matches('/')),
            None => "/dev/null".to_owned(),
        })
    }
}
