//! The report on many files, be they of two directories or of two revisions.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::cli::Status;
use crate::cli::format::{FormatOptions, Printer};
use crate::cli::output::{self, Output, Reader};
use crate::cli::progress;
use crate::cli::settings::{SettingOptions, Settings};
use crate::compile::Language;
use crate::diff::{Diff, Entry, Hidden, Outcome, Subject, Totals};
use crate::load::{NoBitcode, Source};
use crate::pair::Pair;
use crate::render::terminal::Role;
use crate::render::wording::{counted, grouped};
use crate::review::comparison::{Leftovers, Review};
use crate::review::files::shown;
use crate::review::listing::{FilePair, Listing, PassedOver};
use crate::review::{moves, not_ir, renames};

/// How files are compared, and how that is reported.
#[derive(Args)]
pub struct ReportOptions {
    #[command(flatten)]
    pub settings: SettingOptions,
    /// Pair files that were renamed, and show functions that moved to another file as moved
    #[arg(long, hide_short_help = true, help_heading = "What to compare")]
    find_renames: bool,
    #[command(flatten)]
    pub format: FormatOptions,
    /// Only list the files that differ
    #[arg(long, help_heading = "Output")]
    #[arg(conflicts_with_all = ["format", "unified", "context", "side_by_side", "stat", "group", "effects"])]
    name_only: bool,
    /// Print no report; the exit status tells
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,
}

/// Takes the entries of each file in turn.
struct Report<'o> {
    destination: Destination<'o>,
    totals: Totals,
}

enum Destination<'o> {
    Nowhere,
    Names(&'o Output),
    Document(Box<Printer<'o>>),
    /// The pipe was closed.
    Gone,
}

impl ReportOptions {
    fn report<'o>(&'o self, output: &'o Output, title: String) -> Report<'o> {
        let destination = if self.quiet {
            Destination::Nowhere
        } else if self.name_only {
            Destination::Names(output)
        } else {
            Destination::Document(Box::new(self.format.printer(output, title)))
        };
        Report { destination, totals: Totals::default() }
    }

    /// Reports the one diff of two files.
    pub fn report_on_inputs(&self, inputs: Pair<String>, diff: Diff, output: &Output) -> Result<Status> {
        let _paging = output.page();
        let mut report = self.report(output, format!("{} and {}", inputs.left, inputs.right));
        let entry = Entry { subject: Subject::Inputs(inputs.clone()), outcome: Outcome::Compared(diff) };
        _ = report.add(Path::new(&inputs.right), vec![entry])?;
        report.finish(inputs, Ok(()))
    }

    /// Compares and reports two objects of machine code.
    pub fn report_on_objects(
        &self,
        objects: Pair<Option<Source>>,
        settings: &Settings,
        paths: Pair<&Path>,
        inputs: Pair<String>,
        output: &Output,
    ) -> Result<Status> {
        let objects = objects.both().context("an input is missing")?;
        let settings = settings.for_file(paths);
        let mut diff =
            settings.judge(|engine| Ok(not_ir::compare_bytes(engine, objects.as_ref().map(Source::content))))?;
        settings.engine.selection.check_all_matched(&diff.unmatched)?;
        if !diff.is_same() {
            diff.warnings.push(NoBitcode::of(&objects.right).to_string());
        }
        self.report_on_inputs(inputs, diff, output)
    }

    /// Compares and reports the files of `listing`, which are those of `inputs`.
    pub fn run(
        &self,
        mut listing: Listing,
        settings: &Settings,
        inputs: Pair<String>,
        output: &Output,
    ) -> Result<Status> {
        let title = if inputs.agrees() { inputs.left.clone() } else { format!("{} and {}", inputs.left, inputs.right) };
        let _paging = output.page();
        let mut report = self.report(output, title);
        let review = Review { holder: listing.holder, ..settings.review() };
        let leftovers = if self.find_renames {
            renames::pair_files(&mut listing.files, &review.workers)?;
            compare_with_moves(&review, &listing.files, &mut report)?
        } else {
            let progress = progress::over_files(listing.files.len());
            review.compare(&listing.files, |file, entries| {
                progress.inc(1);
                if entries.iter().all(Entry::is_unchanged_file) {
                    return progress.suspend(|| report.add(&file.paths.right, entries));
                }
                progress::around_report(&progress, || report.add(&file.paths.right, entries))
            })?
        };
        let Some(leftovers) = leftovers else { return Ok(report.status()) };
        report.note_settings_file(settings.file_that_excludes(&listing.passed_over));
        tell_passed_over([listing.passed_over, leftovers.passed_over].concat());
        let ending = review.check_all_matched(&leftovers.unmatched, &listing.files);
        if ending.is_ok() && !leftovers.has_found_ir && !listing.omits_unchanged_ir {
            let outcome = Outcome::Trouble("nothing was compared: found no file of IR".to_owned());
            _ = report.add(Path::new(""), vec![Entry { subject: Subject::Inputs(inputs.clone()), outcome }])?;
        }
        report.finish(inputs, ending)
    }
}

/// Where a function went is known only once all files are compared, so nothing is printed before.
fn compare_with_moves(review: &Review, files: &[FilePair], report: &mut Report) -> Result<Option<Leftovers>> {
    let (progress, mut all_entries) = (progress::over_files(files.len()), Vec::new());
    let leftovers = review.compare(files, |_, entries| {
        progress.inc(1);
        all_entries.push(entries);
        Ok(ControlFlow::Continue(()))
    })?;
    moves::show(review, files, &mut all_entries)?;
    drop(progress);
    for (file, entries) in files.iter().zip(all_entries) {
        if report.add(&file.paths.right, entries)?.is_break() {
            return Ok(None);
        }
    }
    Ok(leftovers)
}

impl Report<'_> {
    /// Breaks off once nobody reads on and the exit status can no longer be 0.
    fn add(&mut self, path: &Path, entries: Vec<Entry>) -> Result<ControlFlow<()>> {
        let mut differs = false;
        for entry in entries {
            self.totals.add(&entry);
            match &entry.outcome {
                Outcome::Trouble(cause) => output::tell(cause),
                _ => differs |= !entry.diff().is_some_and(Diff::is_proved),
            }
            entry.diff().into_iter().flat_map(Diff::warnings).for_each(|warning| output::warn(warning));
            if let Destination::Document(printer) = &mut self.destination
                && printer.print(entry)? == Reader::Gone
            {
                self.destination = Destination::Gone;
            }
        }
        if let (Destination::Names(output), true) = (&self.destination, differs)
            && output.print(|out| out.write_line(Role::Plain, &shown(path)))? == Reader::Gone
        {
            self.destination = Destination::Gone;
        }
        let is_settled = matches!(self.destination, Destination::Gone) && self.status() != Status::Same;
        Ok(if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Notes that irdiff.toml hid something that has no entry.
    fn note_settings_file(&mut self, settings_file: Option<String>) {
        let hidden = Hidden { settings_file, ..Hidden::default() };
        self.totals.hidden += &hidden;
        if let Destination::Document(printer) = &mut self.destination {
            printer.add_hidden(&hidden);
        }
    }

    /// `ending` is how the work on `inputs` ended.
    fn finish(self, inputs: Pair<String>, ending: Result<()>) -> Result<Status> {
        let status = self.status();
        match self.destination {
            Destination::Document(printer) => {
                printer.conclude(inputs, ending)?;
                let proved = self.totals.verdicts.equivalent + self.totals.verdicts.refines;
                if status == Status::Same && proved > 0 {
                    output::tell(&format!("{} proved", counted(proved, "function")));
                }
            }
            Destination::Names(_) if self.totals.hidden.settings_file.is_some() => {
                self.totals.hidden.describe().iter().for_each(|hidden| output::tell(hidden));
                ending?;
            }
            _ => ending?,
        }
        Ok(status)
    }

    fn status(&self) -> Status {
        Status::of(&self.totals)
    }
}

impl Status {
    /// The one place where the entries of a report become an exit status.
    pub fn of(totals: &Totals) -> Status {
        if totals.trouble > 0 {
            Status::Trouble
        } else if totals.is_proved() {
            Status::Same
        } else {
            Status::Different
        }
    }
}

pub fn tell_passed_over(mut files: Vec<(PassedOver, PathBuf)>) {
    const MOST_NAMES: usize = 3;
    const ADDS_BITCODE: &str = "; clang adds it with -fembed-bitcode, and rustc with -Cembed-bitcode=yes";
    files.sort();
    for group in files.chunk_by(|(one, _), (other, _)| one == other) {
        let (noun, why, hint) = match group[0].0 {
            PassedOver::Extension if group.iter().all(|(_, path)| Language::of(path).is_some()) => (
                "changed file",
                "of source code",
                "; `irdiff OLD NEW` compiles two files, and `irdiff build` a project",
            ),
            PassedOver::Extension => ("changed file", "with another extension", "; --include GLOB adds files"),
            PassedOver::Excluded => ("changed file", "by exclude-files", ""),
            PassedOver::NoIr => ("changed snapshot", "with no IR", ""),
            PassedOver::NoBitcode => ("object", "with no bitcode", ADDS_BITCODE),
        };
        let mut names = group.iter().take(MOST_NAMES).map(|(_, path)| shown(path)).collect::<Vec<_>>().join(", ");
        if group.len() > MOST_NAMES {
            names.push_str(&format!(" and {} more", grouped(group.len() - MOST_NAMES)));
        }
        output::tell(&format!("passed over {} {why}: {names}{hint}", counted(group.len(), noun)));
    }
}
