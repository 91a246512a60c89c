//! `irdiff --accept OLD NEW`.

use std::fs;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::report::tell_passed_over;
use crate::cli::Status;
use crate::cli::output::{self, Output};
use crate::cli::progress;
use crate::cli::settings::Settings;
use crate::diff::{Diff, Entry, Totals};
use crate::load::is_stdin;
use crate::pair::Pair;
use crate::render::terminal::Role;
use crate::review::accept::{self, Roots, Step};
use crate::review::directories;
use crate::review::files::shown;
use crate::review::listing::{Content, FilePair, Listing};

pub struct Accept<'a> {
    pub settings: Settings<'a>,
    pub deletes: bool,
    /// Where the files that it changed are listed.
    pub output: Option<&'a Output>,
}

impl Accept<'_> {
    pub fn directories(mut self, paths: Pair<&Path>) -> Result<Status> {
        let roots = Roots::directories(paths)?;
        self.settings = self.settings.below(&[paths.left, paths.right]);
        let filter = |path: &Path| self.settings.passes_over(path);
        // The first snapshots have no folder yet.
        let listing =
            directories::list_present(Pair::new(paths.left.exists().then_some(paths.left), Some(paths.right)), &filter);
        // A build that failed must not cost the snapshots.
        let has_new_files = listing.files.iter().any(|file| file.contents.right.is_some());
        ensure!(has_new_files, "nothing was accepted: found no file of IR in {}", shown(paths.right));
        self.run(&listing, &roots)
    }

    pub fn file(mut self, paths: Pair<&Path>) -> Result<Status> {
        let old = paths.left;
        ensure!(!is_stdin(old), "--accept writes to its first input, which cannot be standard input");
        ensure!(old.is_file() || !old.exists(), "did not write {}: it is no regular file", shown(old));
        self.settings = self.settings.for_inputs(paths);
        let contents = Pair::new(old.exists().then(|| Content::file(old.to_owned())), Some(read_once(paths.right)?));
        self.run(&Listing { files: vec![FilePair::new(old.to_owned(), contents)], ..Listing::default() }, &Roots::Files)
    }

    fn run(&self, listing: &Listing, roots: &Roots) -> Result<Status> {
        let stale = self.find_stale(listing)?;
        let mut status = Status::Same;
        for Step { target, action } in
            accept::plan(roots, &listing.files, &stale, self.deletes, &self.settings.workers())?
        {
            match (action.and_then(|action| action.carry_out(&target)), self.output) {
                // A closed pipe ends the list, but not the work.
                (Ok(Some(verb)), Some(output)) => {
                    output.print(|out| out.write_line(Role::Plain, &format!("{verb} {}", shown(&target))))?;
                }
                (Ok(Some(_)), None) => {}
                (Ok(None), _) => {
                    output::tell(&format!("kept {}, which has no new version; --delete removes it", shown(&target)));
                    status = if status == Status::Same { Status::Different } else { status };
                }
                (Err(error), _) => {
                    output::complain(&error);
                    status = Status::Trouble;
                }
            }
        }
        Ok(status)
    }

    /// The files that differ by more than noise.
    fn find_stale<'f>(&self, listing: &'f Listing) -> Result<Vec<&'f FilePair>> {
        let (progress, mut totals) = (progress::over_files(listing.files.len()), Totals::default());
        let (mut files, mut stale, mut has_new_ir) = (listing.files.iter(), Vec::new(), false);
        let leftovers = self.settings.review().compare(&listing.files, |file, entries| {
            progress.inc(1);
            let warnings = entries.iter().filter_map(Entry::diff).flat_map(Diff::warnings);
            warnings.for_each(|warning| progress.suspend(|| output::warn(warning)));
            entries.iter().for_each(|entry| totals.add(entry));
            has_new_ir |= file.contents.right.is_some() && !entries.is_empty();
            stale.extend(files.next().filter(|_| !entries.iter().all(Entry::is_same)));
            Ok(ControlFlow::Continue(()))
        })?;
        drop(progress);
        tell_passed_over([listing.passed_over.clone(), leftovers.map_or_else(Vec::new, |it| it.passed_over)].concat());
        totals.hidden.describe().iter().for_each(|hidden| output::tell(hidden));
        ensure!(has_new_ir, "nothing was accepted: found no file of IR");
        Ok(stale)
    }
}

/// The new version may come through a pipe, and is both compared and copied.
fn read_once(path: &Path) -> Result<Content> {
    if is_stdin(path) {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).context("cannot read <stdin>")?;
        return Ok(Content::Memory { bytes, name: "<stdin>".to_owned() });
    }
    let name = shown(path);
    Ok(Content::Memory { bytes: fs::read(path).with_context(|| format!("cannot read {name}"))?, name })
}
