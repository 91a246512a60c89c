//! `irdiff passes`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::Common;
use super::command::CrateChoice;
use super::reading::{Depth, Input};
use super::saving::Snapshots;
use crate::cli::format::{Format, FormatOptions, Printer};
use crate::cli::output::{self, Output, Reader};
use crate::cli::{Status, progress};
use crate::diff::{Chains, Detail, Diff, Entry, Needs, Outcome, Subject};
use crate::engine::DifferenceEngine;
use crate::pair::Pair;
use crate::passes::blame::Blame;
use crate::passes::filter::PassPattern;
use crate::passes::history::{Change, Event};
use crate::passes::log::Run;
use crate::render::brief::Brief;
use crate::render::passes::{write_chains, write_table_head, write_table_row};
use crate::render::terminal::Terminal;
use crate::rules::Rules;

const EXAMPLES: &str = "\
Examples:
  irdiff passes --function sum -- clang -O2 -c sum.c
  irdiff passes --blame llvm.fshl -- opt -O2 -disable-output sum.ll
  irdiff passes --quick --codegen --stat -- clang -O2 -c sum.c
  irdiff passes --stat print-after-all.log

Exit status: 0 it ran, 2 trouble.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A saved log or an -ir-dump-directory; `-`, or none, is standard input
    #[arg(value_name = "LOG", conflicts_with_all = ["command", "driver", "name", "quick"])]
    log: Option<PathBuf>,
    /// opt, llc, clang, rustc or cargo with its arguments; irdiff adds those that make the log
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Only the passes whose names match, in any case, or those with these numbers, as in 12 or 10-20
    #[arg(long, value_name = "REGEX|N-M")]
    pass: Vec<PassPattern>,
    /// Leave out the passes that match, as for --pass
    #[arg(long, value_name = "REGEX|N-M")]
    exclude_pass: Vec<PassPattern>,
    /// Only the passes at which a matching instruction appears or disappears, or that change those of a source line
    #[arg(long, value_name = "REGEX|FILE:LINE")]
    blame: Option<Blame>,
    /// Keep the IR after each listed pass here
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    #[command(flatten)]
    depth: Depth,
    #[command(flatten)]
    choice: CrateChoice,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let Common { comparison, format, .. } = &arguments.common;
    let snapshots = arguments.save.as_deref().map(Snapshots::new).transpose()?;
    let input = arguments.input()?;
    let detail = if arguments.blame.is_some() { Detail::Context } else { format.needs().detail };
    // Unasked, a page does without effects: they take each pass's whole module.
    let engine = comparison.engine(Rules::default(), Needs { detail, effects: format.effects });
    let has_table = format.stat && format.format == Format::Text;
    let report = if has_table { format.besides_stat() } else { Some(format.clone()) };
    let mut listing = Listing {
        arguments,
        engine: &engine,
        printer: report.as_ref().map(|report| report.printer(output, format!("the passes of {}", input.name()))),
        table: has_table.then(|| Table { output, format, text: String::new(), brief: Brief::default(), rows: 0 }),
        snapshots,
        seen: Seen::default(),
        waiting: Vec::new(),
        batch_size: batch_size(&engine, &input),
    };

    let scope = arguments.depth.scope(&input, &comparison.functions);
    let read = input.follow(scope, |event, progress| listing.add(event, progress));
    let Some(read) = read.transpose() else { return Ok(Status::Same) };
    if listing.flush(&ProgressBar::hidden())? == Reader::Gone {
        return Ok(Status::Same);
    }
    let Listing { mut printer, table, seen, .. } = listing;
    table.map(|mut table| table.flush()).transpose()?;
    if let (Some(printer), Some(crash)) = (&mut printer, read.as_ref().ok().and_then(|read| read.crash_in_log())) {
        printer.note_early_end(Pair::from_fn(|_| input.name()), crash);
    }
    let ending = read.and_then(|read| read.conclude().and(read.unmatched.check(&engine.selection)));
    match printer {
        Some(printer) => printer.conclude(Pair::from_fn(|_| input.name()), ending)?,
        None => ending?,
    }
    if engine.prover.is_some() && format.format == Format::Text {
        let is_whole = arguments.pass.is_empty() && arguments.exclude_pass.is_empty() && arguments.blame.is_none();
        let mut text = String::new();
        write_chains(&mut Terminal::new(&mut text, output.has_color()), &seen.chains, is_whole)?;
        output::write_stdout(
            format!("{}{text}", if seen.listed > 0 && !text.is_empty() { "\n" } else { "" }).as_bytes(),
        )?;
    }
    if seen.listed == 0 {
        output::tell(&seen.why_none_is_listed(arguments));
    }
    Ok(Status::Same)
}

/// How many passes are compared at a time, on all cores.
fn batch_size(engine: &DifferenceEngine, input: &Input) -> usize {
    match input {
        // Proofs differ widely in how long they take.
        _ if engine.prover.is_some() => 12 * rayon::current_num_threads(),
        Input::Log(path) if path.is_file() || path.is_dir() => 2 * rayon::current_num_threads(),
        // The compiler has a core to itself, and its next pass may hang.
        _ => 1,
    }
}

impl Arguments {
    fn input(&self) -> Result<Input<'_>> {
        if !self.command.is_empty() {
            let followed = self.choice.of_words(&self.command, self.common.driver)?;
            return Ok(Input::Compiler(followed.for_format(&self.common.format)));
        }
        ensure!(self.log.is_some() || !io::stdin().is_terminal(), "give a log, or a compiler's command after `--`");
        Ok(Input::Log(self.log.as_deref().unwrap_or(Path::new("-"))))
    }

    fn wants(&self, run: &Run) -> bool {
        let is_among = |patterns: &[PassPattern]| patterns.iter().any(|pattern| pattern.matches(run));
        (self.pass.is_empty() || is_among(&self.pass)) && !is_among(&self.exclude_pass)
    }
}

/// Lists the passes as they come.
struct Listing<'a> {
    arguments: &'a Arguments,
    engine: &'a DifferenceEngine,
    printer: Option<Printer<'a>>,
    table: Option<Table<'a>>,
    snapshots: Option<Snapshots<'a>>,
    seen: Seen,
    waiting: Vec<Event>,
    batch_size: usize,
}

#[derive(Default)]
struct Seen {
    listed: usize,
    proved: usize,
    chains: Chains,
    /// The names of the passes that were filtered out, and would have had a diff.
    passed_over: BTreeSet<String>,
    has_source_lines: bool,
}

impl Listing<'_> {
    fn add(&mut self, event: Event, progress: &ProgressBar) -> Result<Reader> {
        let Some((run, change)) = parts(&event) else { return Ok(Reader::Present) };
        if !self.arguments.wants(run) {
            self.pass_over(run, change);
            return Ok(Reader::Present);
        }
        self.waiting.push(event);
        if self.waiting.len() < self.batch_size { Ok(Reader::Present) } else { self.flush(progress) }
    }

    fn flush(&mut self, progress: &ProgressBar) -> Result<Reader> {
        let (events, engine) = (std::mem::take(&mut self.waiting), self.engine);
        let passes: Vec<_> = events.iter().filter_map(parts).collect();
        let outcomes: Vec<_> = passes.par_iter().with_max_len(1).map(|&(_, change)| outcome(engine, change)).collect();
        for ((run, change), outcome) in passes.into_iter().zip(outcomes) {
            if let Some(outcome) = outcome.and_then(|outcome| self.narrowed(outcome))
                && self.list(run, change, outcome, progress)? == Reader::Gone
            {
                return Ok(Reader::Gone);
            }
        }
        Ok(Reader::Present)
    }

    fn list(&mut self, run: &Run, change: Option<&Change>, outcome: Outcome, progress: &ProgressBar) -> Result<Reader> {
        let entry = Entry { subject: Subject::Pass(run.pass.clone()), outcome };
        self.seen.chains.add(&entry);
        for warning in entry.diff().map_or(&[][..], Diff::warnings) {
            progress.suspend(|| output::warn(warning));
        }
        if self.arguments.common.format.unproved && entry.diff().is_some_and(Diff::is_proved) {
            self.seen.proved += 1;
            // It lists no such pass, but counts it.
            return self.printer.as_mut().map_or(Ok(Reader::Present), |printer| printer.print(entry));
        }
        self.seen.listed += 1;
        if let (Some(snapshots), Some(change)) = (&mut self.snapshots, change) {
            snapshots.save(change)?;
        }
        if let Some(table) = &mut self.table {
            table.add(&entry, change.map(|change| change.size))?;
        }
        // The table is printed row by row, unless it has to wait for the end of another report.
        progress::around_report(progress, || match (&mut self.printer, &mut self.table) {
            (Some(printer), _) => printer.print(entry),
            (None, Some(table)) => table.flush(),
            (None, None) => Ok(Reader::Present),
        })
    }

    /// The hint needs a diff of each pass that it names, but only as long as it may be printed.
    fn pass_over(&mut self, run: &Run, change: Option<&Change>) {
        if self.seen.listed > 0 || self.seen.passed_over.contains(&run.pass.name) {
            return;
        }
        let engine = DifferenceEngine { prover: None, ..self.engine.clone() };
        if let Some(Outcome::Compared(diff) | Outcome::ComparedAsText(diff)) =
            outcome(&engine, change).and_then(|outcome| self.narrowed(outcome))
            && !diff.is_same()
        {
            self.seen.passed_over.insert(run.pass.name.clone());
        }
    }

    /// `None` if `--blame` leaves nothing of it.
    fn narrowed(&mut self, mut outcome: Outcome) -> Option<Outcome> {
        let Some(blame) = &self.arguments.blame else { return Some(outcome) };
        let (Outcome::Compared(diff) | Outcome::ComparedAsText(diff)) = &mut outcome else { return None };
        self.seen.has_source_lines |=
            diff.sections.iter().flat_map(|it| it.all_rows()).any(|row| row.source().is_some());
        blame.narrow(diff);
        if diff.is_same() { None } else { Some(outcome) }
    }
}

/// The pass of an event, and its change if the log has a dump of it.
fn parts(event: &Event) -> Option<(&Run, Option<&Change>)> {
    match event {
        Event::Change(change) => Some((&change.run, Some(change))),
        Event::Undumped(run) => Some((run, None)),
        Event::First { .. } => None,
    }
}

/// `None` if there is nothing to say about the pass.
fn outcome(engine: &DifferenceEngine, change: Option<&Change>) -> Option<Outcome> {
    change
        .map_or_else(|| Some(Outcome::Trouble("the log has no dump after it".into())), |change| change.outcome(engine))
}

impl Seen {
    fn why_none_is_listed(&self, arguments: &Arguments) -> String {
        match &arguments.blame {
            _ if self.proved > 0 => "every pass that changed the IR is proved".to_owned(),
            _ if !self.passed_over.is_empty() => format!(
                "the log shows no pass that {} and changed the IR; it has changes by {}",
                if arguments.pass.is_empty() { "--exclude-pass leaves in" } else { "matches --pass" },
                Vec::from_iter(self.passed_over.iter().map(String::as_str)).join(", ")
            ),
            Some(Blame::Source(_)) if !self.has_source_lines => {
                "the log shows no source lines; they need -g, and whole modules in the log, so no --quick".to_owned()
            }
            Some(Blame::Source(place)) => format!("no pass in the log changes an instruction from {place}"),
            Some(pattern) => {
                format!("at no pass in the log does an instruction that matches `{pattern}` appear or disappear")
            }
            None => "the log shows no pass that changed the IR".to_owned(),
        }
    }
}

/// `--stat`.
struct Table<'a> {
    output: &'a Output,
    format: &'a FormatOptions,
    /// What has not been printed yet.
    text: String,
    brief: Brief,
    rows: usize,
}

impl Table<'_> {
    /// `size` is the number of instructions before and after the pass.
    fn add(&mut self, entry: &Entry, size: Option<Pair<usize>>) -> Result<()> {
        let out = &mut Terminal::new(&mut self.text, self.output.has_color());
        if self.rows == 0 {
            write_table_head(out)?;
        }
        self.rows += 1;
        if !self.format.brief {
            return Ok(write_table_row(out, entry, size)?);
        }
        let mut renamed = entry.clone();
        self.brief.rename(&mut renamed);
        Ok(write_table_row(out, &renamed, size)?)
    }

    fn flush(&mut self) -> Result<Reader> {
        output::write_stdout(std::mem::take(&mut self.text).as_bytes())
    }
}
