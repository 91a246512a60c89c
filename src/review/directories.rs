//! Compares the files of two directories.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::{self, is_foreign_snapshot, shown};
use crate::diff::{Diff, Entry, Outcome, Subject};
use crate::engine::Selection;
use crate::pair::{Pair, Side};
use crate::process::pool;
use crate::process::worker::{Input, Options, Worker};

pub struct Directories<'a> {
    roots: Pair<&'a Path>,
    files: Vec<FilePair>,
}

struct FilePair {
    relative: PathBuf,
    /// On each side that has it, whether it can be read.
    found: Pair<Option<Result<(), String>>>,
}

/// What a look at a pair of files shows.
enum Finding {
    Identical,
    /// Neither is IR.
    Foreign {
        differs: bool,
    },
    /// For a file that one side lacks, the diff is made only if symbols are selected.
    OnlyIn(Side, Option<Diff>),
    Compared(Diff),
    Trouble(String),
}

/// What is known only once all files are done.
#[derive(Default)]
pub struct Leftovers {
    /// The selected names and patterns that no file has.
    pub unmatched: Vec<String>,
    /// How many snapshots differ that hold something other than IR.
    pub foreign_snapshots: usize,
}

impl<'a> Directories<'a> {
    pub fn list(roots: Pair<&'a Path>) -> Self {
        let mut by_path: BTreeMap<PathBuf, Pair<Option<_>>> = BTreeMap::new();
        for side in Side::BOTH {
            for (relative, state) in files::list(roots[side]) {
                by_path.entry(relative).or_default()[side] = Some(state);
            }
        }
        Directories {
            roots,
            files: by_path.into_iter().map(|(relative, found)| FilePair { relative, found }).collect(),
        }
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// Calls `report` for each file in the order of their paths, with its entry unless it is passed
    /// over. `selection` is the one that `options` make. `None` if `report` broke off.
    pub fn compare(
        &self,
        options: &Options,
        selection: &Selection,
        mut report: impl FnMut(Option<Entry>) -> Result<ControlFlow<()>>,
    ) -> Result<Option<Leftovers>> {
        let (mut unmatched, mut foreign_snapshots) = ([&selection.names[..], &selection.functions[..]].concat(), 0);
        let mut identical = Vec::new();
        let examine = |worker: &mut Worker, file: &FilePair| self.examine(worker, file, !selection.is_empty());
        let flow = pool::for_each_in_order(options, &self.files, examine, |file, finding| {
            if let Finding::Compared(diff) | Finding::OnlyIn(_, Some(diff)) = &finding {
                unmatched.retain(|wanted| diff.unmatched.contains(wanted));
            }
            let outcome = match finding {
                Finding::Identical => {
                    identical.extend((!unmatched.is_empty()).then(|| self.roots.right.join(&file.relative)));
                    Some(Outcome::Compared(Diff::default()))
                }
                Finding::Foreign { differs } => {
                    foreign_snapshots += usize::from(differs);
                    None
                }
                Finding::OnlyIn(_, Some(selected)) if selected.is_same() => None,
                Finding::OnlyIn(side, _) => Some(Outcome::OnlyIn(side)),
                Finding::Compared(diff) => Some(Outcome::Compared(diff)),
                Finding::Trouble(cause) => Some(Outcome::Trouble(cause)),
            };
            report(outcome.map(|outcome| Entry { subject: Subject::File(shown(&file.relative)), outcome }))
        })?;
        if flow.is_break() {
            return Ok(None);
        }
        Ok(Some(Leftovers { unmatched: missing_from(&identical, unmatched, options)?, foreign_snapshots }))
    }

    fn examine(&self, worker: &mut Worker, file: &FilePair, has_selection: bool) -> Finding {
        if let Some(Err(cause)) = file.found.left.iter().chain(&file.found.right).find(|state| state.is_err()) {
            return Finding::Trouble(cause.clone());
        }
        let paths = Pair::from_fn(|side| file.found[side].as_ref().map(|_| self.roots[side].join(&file.relative)));
        let paths = paths.as_ref().map(Option::as_deref);
        // A file that cannot be read is left to the worker, which says why.
        let is_identical = paths.both().is_some_and(|paths| have_same_bytes(paths).unwrap_or(false));
        if paths.left.into_iter().chain(paths.right).all(is_foreign_snapshot) {
            return Finding::Foreign { differs: !is_identical };
        }
        let mut compare = || worker.compare(paths.map(|path| path.map(Input::new)));
        let finding = match paths.only() {
            _ if is_identical => Ok(Finding::Identical),
            Some((side, _)) => has_selection.then(compare).transpose().map(|diff| Finding::OnlyIn(side, diff)),
            None => compare().map(Finding::Compared),
        };
        finding.unwrap_or_else(|error| Finding::Trouble(format!("{error:#}")))
    }
}

/// Which of the `wanted` symbols none of `paths` has. This is the only reason to parse a file that
/// is the same on both sides.
fn missing_from(paths: &[PathBuf], mut wanted: Vec<String>, options: &Options) -> Result<Vec<String>> {
    if !wanted.is_empty() {
        let look = |worker: &mut Worker, path: &PathBuf| worker.compare(Pair::new(None, Some(Input::new(path))));
        _ = pool::for_each_in_order(options, paths, look, |_, diff| {
            wanted.retain(|name| diff.iter().all(|diff| diff.unmatched.contains(name)));
            Ok(if wanted.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
    }
    Ok(wanted)
}

pub fn have_same_bytes(paths: Pair<&Path>) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 16;
    let files = paths.map(File::open).transpose()?;
    if files.left.metadata()?.len() != files.right.metadata()?.len() {
        return Ok(false);
    }
    let next_chunk = |file: &File| {
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        file.take(CHUNK).read_to_end(&mut chunk).map(|_| chunk)
    };
    loop {
        let chunks = files.as_ref().map(next_chunk).transpose()?;
        if !chunks.agrees() || chunks.left.is_empty() {
            return Ok(chunks.agrees());
        }
    }
}
