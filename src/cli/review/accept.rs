//! `irdiff --accept OLD NEW`.

use std::fs;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::report::tell_passed_over;
use crate::cli::Status;
use crate::cli::output::{self, Output};
use crate::cli::progress;
use crate::cli::settings::Settings;
use crate::diff::{Diff, Entry};
use crate::load::is_stdin;
use crate::pair::Pair;
use crate::process::pool;
use crate::process::worker::Worker;
use crate::render::terminal::Role;
use crate::review::files::shown;
use crate::review::listing::{Content, FilePair, Listing};
use crate::review::{accept, directories};

pub struct Accept<'a> {
    pub settings: Settings<'a>,
    pub deletes: bool,
    /// Where the files that it changed are listed.
    pub output: Option<&'a Output>,
}

impl Accept<'_> {
    pub fn directories(mut self, roots: Pair<&Path>) -> Result<Status> {
        self.settings = self.settings.below(&[roots.left, roots.right]);
        if !roots.left.exists() {
            fs::create_dir_all(roots.left).with_context(|| format!("cannot create {}", shown(roots.left)))?;
        }
        let listing = directories::list(roots, &|path| self.settings.passes_over(path));
        // A build that failed must not cost the snapshots.
        let new_files = || listing.files.iter().filter_map(|file| file.contents.right.as_ref());
        ensure!(new_files().next().is_some(), "nothing was accepted: found no file of IR in {}", shown(roots.right));
        if self.deletes && new_files().any(|content| matches!(content, Content::Unreadable(_))) {
            output::warn(&format!("nothing is deleted, since not all of {} can be read", shown(roots.right)));
            self.deletes = false;
        }
        self.run(&listing, roots.left)
    }

    pub fn file(mut self, paths: Pair<&Path>) -> Result<Status> {
        ensure!(!is_stdin(paths.left), "--accept writes to its first input, which cannot be standard input");
        self.settings = self.settings.for_inputs(paths);
        let old = Some(paths.left).filter(|old| old.exists()).map(|old| Content::file(old.to_owned()));
        let file = FilePair::new(paths.left.to_owned(), Pair::new(old, Some(read_once(paths.right)?)));
        self.run(&Listing { files: vec![file], ..Listing::default() }, Path::new(""))
    }

    fn run(&self, listing: &Listing, old_root: &Path) -> Result<Status> {
        let review = self.settings.review();
        let (progress, mut stale) = (progress::over_files(listing.files.len()), Vec::new());
        let leftovers = review.compare(&listing.files, |file, entries| {
            progress.inc(1);
            let warnings = entries.iter().filter_map(Entry::diff).flat_map(Diff::warnings);
            warnings.for_each(|warning| progress.suspend(|| output::warn(warning)));
            if !entries.iter().all(Entry::is_same) {
                stale.push((old_root.join(&file.paths.left), file.clone()));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        drop(progress);
        if let Some(leftovers) = leftovers {
            tell_passed_over([listing.passed_over.clone(), leftovers.passed_over].concat());
            ensure!(leftovers.has_found_ir, "nothing was accepted: found no file of IR");
        }

        let mut status = Status::Same;
        let update = |worker: &mut Worker, (target, file): &(PathBuf, FilePair)| self.update(worker, target, file);
        // A closed pipe ends the list, but not the work.
        _ = pool::for_each_in_order(&review.workers, &stale, update, |(target, _), done| {
            match (done, self.output) {
                (Ok(Some(verb)), Some(output)) => {
                    output.print(|out| out.write_line(Role::Plain, &format!("{verb} {}", shown(target))))?;
                }
                (Ok(Some(_)), None) => {}
                (Ok(None), _) => {
                    output::tell(&format!("kept {}, which has no new version; --delete removes it", shown(target)))
                }
                (Err(error), _) => {
                    output::complain(&error);
                    status = Status::Trouble;
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(status)
    }

    /// Returns what was done to `target`, if anything.
    fn update(&self, worker: &mut Worker, target: &Path, file: &FilePair) -> Result<Option<&'static str>> {
        match &file.contents.right {
            Some(new) => {
                accept::update(worker, target, file.contents.left.as_ref(), new)?;
                Ok(Some(if file.contents.left.is_some() { "updated" } else { "added" }))
            }
            None if self.deletes => {
                fs::remove_file(target).with_context(|| format!("cannot delete {}", shown(target)))?;
                Ok(Some("deleted"))
            }
            None => Ok(None),
        }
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
