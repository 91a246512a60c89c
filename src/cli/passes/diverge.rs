//! `irdiff diverge`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgAction, Args};

use super::command::CrateChoice;
use super::reading::{Depth, Input, Unmatched};
use super::{Common, narrate};
use crate::cli::Status;
use crate::cli::format::{Format, FormatOptions, Printer};
use crate::cli::output::{self, Output, Reader};
use crate::diff::{Edit, EditKey, Entry, Hidden, Outcome, Parting, Pass, Row, Section, Subject};
use crate::engine::Selection;
use crate::pair::{Pair, Side};
use crate::passes::diverge::{self, Divergence, Fork, Trails};
use crate::render::effects::write_effects;
use crate::render::passes::{write_ending, write_parting, write_uneven};
use crate::render::terminal::{Role, Terminal};
use crate::render::wording::counted;
use crate::rules::Rules;

const EXAMPLES: &str = "\
Examples:
  irdiff diverge 'clang -O2 -c sum.c' 'clang -O3 -c sum.c'
  irdiff diverge --codegen --final 'clang-19 -O2 -c sum.c' 'clang-22 -O2 -c sum.c'
  irdiff diverge --pair fast slow 'clang -O2 -c both.c'
  irdiff diverge --function sum old.log new.log

Exit status: 0 every function goes through the same states, 1 they part, 2 trouble.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A log if there is such a file, and otherwise a shell command that ends in opt, llc, clang, rustc or cargo
    left: OsString,
    /// What to compare it with
    #[arg(required_unless_present = "pair")]
    right: Option<OsString>,
    /// Follow function F on the left and G on the right, or both in one pipeline
    #[arg(long, num_args = 2, value_names = ["F", "G"], action = ArgAction::Set)]
    #[arg(conflicts_with = "functions", help_heading = "What to compare")]
    pair: Vec<String>,
    /// Show how each function differs in the end, instead of where the pipelines part
    #[arg(long = "final", help_heading = "Output")]
    shows_ending: bool,
    #[command(flatten)]
    depth: Depth,
    #[command(flatten)]
    choice: CrateChoice,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let Common { comparison, format, .. } = &arguments.common;
    let given = Pair::new(&arguments.left, arguments.right.as_ref().unwrap_or(&arguments.left));
    ensure!(
        arguments.right.is_none() || given.left != "-" || given.right != "-",
        "only one side can be standard input"
    );
    let engine = comparison.engine(Rules::default(), format.needs());
    let patterns = if arguments.pair.is_empty() { &comparison.functions } else { &arguments.pair };

    // One after the other, since two commands may well write the same file.
    let (left, mut unmatched) = arguments.follow(given.left, patterns)?;
    let right = arguments.right.as_ref().map(|right| arguments.follow(right, patterns)).transpose()?;
    let trails = Pair::new(&left, right.as_ref().map_or(&left, |(trails, _)| trails));
    let functions = match &arguments.pair[..] {
        [left, right] => vec![Pair::new(Some(find(trails.left, left)?), Some(find(trails.right, right)?))],
        _ => {
            unmatched
                .patterns
                .retain(|pattern| right.as_ref().is_none_or(|(_, other)| other.patterns.contains(pattern)));
            unmatched.check(&engine.selection)?;
            diverge::functions(trails)?
        }
    };
    if trails.left.has_fragments() || trails.right.has_fragments() {
        output::warn(
            "without -print-module-scope, what `#0` and `!3` stand for is not compared; \
             logs made with different -print options may seem to part",
        );
    }
    let mut divergences = Vec::new();
    for function in functions {
        divergences.extend(diverge::follow(&engine, trails, function, !arguments.pair.is_empty())?);
    }
    let status = if divergences.is_empty() { Status::Same } else { Status::Different };

    let names = given.map(|given| given.to_string_lossy().into_owned());
    let printer = format.printer(output, format!("{} and {}", names.left, names.right));
    let mut report = Report { format, output, printer, names, needs_gap: false, trifles: BTreeSet::new() };
    let reader = if format.effects {
        report.print_endings(divergences)
    } else {
        report.print(divergences, arguments.shows_ending)
    };
    if reader? == Reader::Present {
        report.printer.finish()?;
    }
    Ok(status)
}

impl Arguments {
    fn input<'a>(&self, given: &'a OsStr) -> Result<Input<'a>> {
        if given == "-" || Path::new(given).exists() {
            return Ok(Input::Log(Path::new(given)));
        }
        Ok(Input::Compiler(self.choice.of_shell_text(given, self.common.driver)?.for_format(&self.common.format)))
    }

    /// Also returns the patterns that matched nothing.
    fn follow(&self, given: &OsStr, patterns: &[String]) -> Result<(Trails, Unmatched)> {
        let (input, mut trails) = (self.input(given)?, Trails::new()?);
        let scope = self.depth.scope(&input, patterns);
        let read = input.follow(scope, |event, _| trails.record(&event).map(|()| Reader::Present))?;
        if let Some(read) = &read {
            read.conclude()?;
        }
        ensure!(!patterns.is_empty() || !trails.functions.is_empty(), "{} shows the IR of no function", input.name());
        Ok((trails, read.map(|read| read.unmatched).unwrap_or_default()))
    }
}

/// The position of the one function that has this name, mangled or demangled.
fn find(trails: &Trails, wanted: &str) -> Result<usize> {
    let names: Vec<&str> = trails.functions.iter().map(|(name, _)| name.as_str()).collect();
    let picks = Selection::pick_exactly(wanted, &names);
    if picks.iter().filter(|&&is_picked| is_picked).count() > 1 {
        bail!("several functions are called `{wanted}`; give the mangled name");
    }
    picks.iter().position(|&is_picked| is_picked).with_context(|| format!("its side has no function named `{wanted}`"))
}

struct Report<'a> {
    format: &'a FormatOptions,
    output: &'a Output,
    printer: Printer<'a>,
    /// Those of the two inputs.
    names: Pair<String>,
    /// Whether the next paragraph needs a blank line before it.
    needs_gap: bool,
    /// The edits that were set aside so far. Each is shown once.
    trifles: BTreeSet<EditKey>,
}

impl Report<'_> {
    fn print(&mut self, divergences: Vec<Divergence>, shows_ending: bool) -> Result<Reader> {
        // What matters most goes before all partings.
        let mut ranked: Vec<_> = divergences.iter().filter(|it| needs_ranking(it, shows_ending)).collect();
        ranked.sort_by_key(|Divergence { summary, .. }| (summary.effects.is_empty(), Reverse(summary.lines)));
        for Divergence { summary, .. } in ranked {
            self.paragraph(|out| {
                write_ending(out, summary)?;
                write_effects(out, &summary.effects)?;
                write_uneven(out, summary)
            })?;
        }
        let mut unmentioned = 0;
        for mut divergence in divergences {
            let is_ranked = needs_ranking(&divergence, shows_ending);
            if shows_ending {
                self.paragraph(|out| if is_ranked { Ok(()) } else { write_ending(out, &divergence.summary) })?;
                if self.print_endings([divergence])? == Reader::Gone {
                    return Ok(Reader::Gone);
                }
                continue;
            }
            divergence.forks.retain_mut(|fork| self.is_news(fork));
            let Divergence { summary, forks, .. } = divergence;
            if forks.is_empty() {
                unmentioned += 1;
                continue;
            }
            for fork in forks {
                if self.print_fork(fork)? == Reader::Gone {
                    return Ok(Reader::Gone);
                }
            }
            if !is_ranked && summary.lines > 0 {
                self.paragraph(|out| write_ending(out, &summary))?;
            }
        }
        if unmentioned == 0 {
            return Ok(Reader::Present);
        }
        let others =
            format!("nothing but what was set aside above differs in {}", counted(unmentioned, "more function"));
        self.paragraph(|out| out.write_line(Role::Comment, &others))
    }

    /// How the last states differ.
    fn print_endings(&mut self, divergences: impl IntoIterator<Item = Divergence>) -> Result<Reader> {
        for Divergence { summary, mut ending, .. } in divergences.into_iter().filter(|it| it.summary.lines > 0) {
            // The rest of its module is only there for it to parse.
            if let (Outcome::Compared(diff), true) = (&mut ending, self.format.effects) {
                diff.sections.retain(|section| section.size != Pair::default());
            }
            let pass = Pass { number: None, name: Pass::LAST.to_owned(), unit: summary.function };
            if self.print_across(pass, ending)? == Reader::Gone {
                return Ok(Reader::Gone);
            }
        }
        Ok(Reader::Present)
    }

    /// Whether a fork is over more than the trifles that were shown already. If it is over others, it keeps only those.
    fn is_news(&mut self, fork: &mut Fork) -> bool {
        let (Outcome::Compared(diff), false) = (&mut fork.across, fork.parting.set_aside.is_empty()) else {
            return true;
        };
        diff.hide_edits(&Vec::from_iter(self.trifles.iter().copied()));
        diff.hidden = Hidden::default();
        self.trifles.extend(diff.sections.iter().flat_map(Section::all_rows).flat_map(Row::all_edits).map(Edit::key));
        !diff.is_same()
    }

    fn print_fork(&mut self, Fork { parting, across, own }: Fork) -> Result<Reader> {
        self.paragraph(|out| write_parting(out, &parting, matches!(across, Outcome::ComparedAsText(_))))?;
        // A document has one entry for each parting.
        let (Some(own), Some(passes), Format::Text) = (own, parting.next.clone().both(), self.format.format) else {
            return self.print_across(both_passes(parting), across);
        };
        let mut reader = Reader::Present;
        for (side, pass, outcome) in [(Side::Left, passes.left, own.left), (Side::Right, passes.right, own.right)] {
            self.output
                .print(|out| out.write_line(Role::Label, &format!("from the shared state, on the {}:", side.name())))?;
            reader = self.printer.print(Entry { subject: Subject::Pass(pass), outcome })?;
        }
        self.needs_gap = false;
        Ok(reader)
    }

    /// Prints a diff between the two sides. In a document it goes by `pass`.
    fn print_across(&mut self, pass: Pass, outcome: Outcome) -> Result<Reader> {
        let is_text = self.format.format == Format::Text;
        let subject = if is_text { Subject::Inputs(self.names.clone()) } else { Subject::Pass(pass) };
        self.printer.print(Entry { subject, outcome })
    }

    fn paragraph(&mut self, render: impl FnOnce(&mut Terminal) -> fmt::Result) -> Result<Reader> {
        let needs_gap = std::mem::replace(&mut self.needs_gap, true);
        narrate(self.format, self.output, |out| {
            if needs_gap {
                out.end_line()?;
            }
            render(out)
        })
    }
}

/// Whether its ranking tells more than the rest of the report: it has an effect, or ends differently through more than a
/// trifle and the pass at which it first parts.
fn needs_ranking(Divergence { summary, forks, .. }: &Divergence, shows_ending: bool) -> bool {
    let first = forks.iter().map(|fork| &fork.parting).find(|parting| parting.set_aside.is_empty());
    let is_named = |name: &str| {
        let is_next = |next: &Pair<Option<Pass>>| next.left.iter().chain(&next.right).any(|pass| pass.name == name);
        !shows_ending && first.is_none_or(|parting| is_next(&parting.next))
    };
    !summary.effects.is_empty() || (summary.lines > 0 && !summary.uneven.iter().all(|work| is_named(&work.pass)))
}

/// The two passes that came next, as one.
fn both_passes(parting: Parting) -> Pass {
    let name = |side: Side| parting.next[side].as_ref().map_or("no pass", |pass| &pass.name);
    Pass { number: None, name: format!("{} / {}", name(Side::Left), name(Side::Right)), unit: parting.function }
}
