//! Chooses a format, and prints the entries of a report in it as they come.

use std::io::{self, IsTerminal};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::output::{self, Output, Reader};
use crate::diff::{Detail, Entry, Hidden, Needs, Outcome, Subject, Totals};
use crate::pair::Pair;
use crate::render::brief::{Brief, Condensed};
use crate::render::effects::EffectsReport;
use crate::render::groups::Grouped;
use crate::render::hunks::Hunks;
use crate::render::json::Json;
use crate::render::markdown::Markdown;
use crate::render::side_by_side::SideBySide;
use crate::render::stat::Stat;
use crate::render::terminal::Role;
use crate::render::unified::Unified;
use crate::render::{self, Report};

const DEFAULT_CONTEXT: usize = 3;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct FormatOptions {
    /// A unified diff, with context and with the bodies of added and removed functions
    #[arg(short, long)]
    pub unified: bool,
    /// Like -u, with N lines of context instead of 3; also for -y
    #[arg(short = 'U', long, value_name = "N")]
    context: Option<usize>,
    /// Two columns that fit the terminal
    #[arg(short = 'y', long, conflicts_with = "unified")]
    side_by_side: bool,
    /// A table of how much changed where
    #[arg(long)]
    pub stat: bool,
    /// Each distinct edit once, with its count and an example
    #[arg(long)]
    group: bool,
    /// What got better or worse: size, vectorizing, inlining, checks, copies
    #[arg(long)]
    pub effects: bool,
    /// One set of names, short symbols, and one line for each move
    #[arg(long)]
    pub brief: bool,
    /// With --prove, leave out what is proved
    #[arg(long, requires = "prove", hide_short_help = true)]
    pub unproved: bool,
    /// The kind of document to write
    #[arg(long, value_enum, default_value_t = Format::Text, hide_default_value = true)]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

impl FormatOptions {
    /// How much the diffs must hold for this format.
    pub fn needs(&self) -> Needs {
        let needs_context = self.asks_for_context() || matches!(self.format, Format::Markdown | Format::Html);
        let detail = if needs_context { Detail::Context } else { Detail::Changes };
        Needs { detail, effects: self.effects || self.format == Format::Html }
    }

    /// `title` says what is compared, in formats that have one.
    pub fn printer<'o>(&'o self, output: &'o Output, title: String) -> Printer<'o> {
        let document = match self.format {
            Format::Text => Document::Streamed(self.text_reports()),
            Format::Json => Document::Streamed(vec![Box::new(Json::new(self.group, self.effects, self.unproved))]),
            Format::Markdown => Document::Streamed(vec![Box::new(Markdown::new(title, self.context(), self.effects))]),
            Format::Html => Document::Page { title, entries: Vec::new() },
        };
        Printer { output, options: self, document, brief: Brief::default(), totals: Totals::default() }
    }

    /// The same options, for a diff of lines that are not IR. Those need their context.
    pub fn for_plain_text(&self) -> FormatOptions {
        FormatOptions { unified: true, stat: false, group: false, effects: false, ..self.clone() }
    }

    /// The same options without `--stat`, unless that leaves no report that was asked for.
    pub fn besides_stat(&self) -> Option<FormatOptions> {
        (self.group || self.effects || self.asks_for_context()).then(|| FormatOptions { stat: false, ..self.clone() })
    }

    fn asks_for_context(&self) -> bool {
        self.unified || self.side_by_side || self.context.is_some()
    }

    fn context(&self) -> usize {
        self.context.unwrap_or(DEFAULT_CONTEXT)
    }

    /// A summary takes the place of the default report, and follows one that was asked for.
    fn text_reports(&self) -> Vec<Box<dyn Report>> {
        let (mut reports, context) = (Vec::<Box<dyn Report>>::new(), self.context());
        if self.side_by_side {
            reports.push(Box::new(SideBySide { context, width: output::width() }));
        } else if self.asks_for_context() {
            reports.push(Box::new(Unified { context }));
        } else if !self.stat && !self.group && !self.effects {
            reports.push(Box::new(Hunks { is_brief: self.brief }));
        }
        if self.brief
            && let Some(lines) = reports.pop()
        {
            reports.push(Box::new(Condensed { report: lines, is_terse: !self.asks_for_context() }));
        }
        if self.effects {
            reports.push(Box::<EffectsReport>::default());
        }
        if self.stat {
            reports.push(Box::<Stat>::default());
        }
        if self.group {
            reports.push(Box::new(Grouped::new(self.brief)));
        }
        reports
    }
}

pub struct Printer<'o> {
    output: &'o Output,
    options: &'o FormatOptions,
    document: Document,
    brief: Brief,
    totals: Totals,
}

enum Document {
    Streamed(Vec<Box<dyn Report>>),
    /// It cannot be written until all is known.
    Page {
        title: String,
        entries: Vec<Entry>,
    },
}

impl Printer<'_> {
    pub fn print(&mut self, mut entry: Entry) -> Result<Reader> {
        self.totals.add(&entry);
        // JSON has the lines as LLVM prints them, and the page has switches of its own.
        if matches!(self.options.format, Format::Text | Format::Markdown) {
            if let Some(diff) = entry.diff_mut().filter(|_| self.options.unproved) {
                if diff.is_proved() {
                    return Ok(Reader::Present);
                }
                diff.sections.retain(|section| !section.is_proved());
            }
            if self.options.brief {
                self.brief.rename(&mut entry);
            }
        }
        match &mut self.document {
            Document::Streamed(reports) => {
                self.output.print(|out| reports.iter_mut().try_for_each(|report| report.add(out, &entry)))
            }
            Document::Page { entries, .. } => {
                if let Outcome::Compared(diff) = &mut entry.outcome {
                    diff.abridge();
                }
                if !entry.is_unchanged_file() {
                    entries.push(entry);
                }
                Ok(Reader::Present)
            }
        }
    }

    /// The page is read without standard error, so it has to say itself why its history ends early.
    pub fn note_early_end(&mut self, inputs: Pair<String>, cause: String) {
        if let Document::Page { entries, .. } = &mut self.document {
            let entry = Entry { subject: Subject::Inputs(inputs), outcome: Outcome::Trouble(cause) };
            self.totals.add(&entry);
            entries.push(entry);
        }
    }

    pub fn add_hidden(&mut self, hidden: &Hidden) {
        self.totals.hidden += hidden;
    }

    /// Finishes the report on `inputs`, and passes on how the work on them ended. A document is read
    /// without standard error, so after a failure it holds the cause, or is not written at all.
    pub fn conclude(mut self, inputs: Pair<String>, ending: Result<()>) -> Result<()> {
        if let (Err(error), false) = (&ending, self.options.format == Format::Text) {
            if self.totals.is_same() && self.totals.same == 0 {
                return ending;
            }
            self.print(Entry { subject: Subject::Inputs(inputs), outcome: Outcome::Trouble(format!("{error:#}")) })?;
        }
        self.finish().and(ending)
    }

    pub fn finish(self) -> Result<Reader> {
        match self.document {
            Document::Streamed(reports) => self.output.print(|out| {
                for (index, report) in reports.into_iter().enumerate() {
                    if index > 0 && !self.totals.is_same() {
                        out.end_line()?;
                    }
                    report.finish(out, &self.totals)?;
                }
                let advice = self.totals.advice().filter(|_| !self.options.effects && io::stdout().is_terminal());
                let remarks = self.totals.hidden.describe().into_iter().chain(advice);
                let mut remarks = remarks.filter(|_| self.options.format == Format::Text);
                remarks.try_for_each(|remark| out.write_line(Role::Comment, &remark))
            }),
            Document::Page { title, mut entries } => output::write_stdout(
                render::html::page(&title, &mut entries, self.totals, self.options.unproved)?.as_bytes(),
            ),
        }
    }
}
