//! `irdiff git-driver`, git's external diff. Git dies if it exits with anything but 0.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ColorChoice, Parser};

use crate::cli::format::{Format, FormatOptions};
use crate::cli::output::{self, Output};
use crate::cli::settings::SettingOptions;
use crate::diff::{Diff, Entry, Outcome, Subject};
use crate::pair::{Pair, Side};
use crate::process::git::{self, git};
use crate::process::worker::Worker;
use crate::render::terminal::Role;
use crate::review::git::change::Change;
use crate::review::listing::{Content, FilePair, Holds};
use crate::review::text;

#[derive(Args)]
pub struct Arguments {
    /// Options as for two files, such as -u or --ignore, and then what git passes:
    /// PATH [OLD-FILE OLD-HEX OLD-MODE NEW-FILE NEW-HEX NEW-MODE [NEW-PATH HEADER]]
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

#[derive(Parser)]
#[command(name = "irdiff git-driver", no_binary_name = true, args_override_self = true)]
struct Options {
    #[command(flatten)]
    settings: SettingOptions,
    #[command(flatten)]
    format: FormatOptions,
    #[command(flatten)]
    output: Output,
}

/// It fails only if it is called wrongly.
pub fn run(arguments: &Arguments, output: &Output) -> Result<()> {
    let (options, change) = Change::split_off(&arguments.arguments).context("git's arguments are missing")?;
    let mut options = Options::try_parse_from(options).unwrap_or_else(|error| error.exit());
    let chosen = [options.output.color, output.color].into_iter().find(|&choice| choice != ColorChoice::Auto);
    options.output.color = chosen.unwrap_or_else(|| color_of_git(output.has_color()));
    show(&change, &options).unwrap_or_else(|error| output::complain(&error));
    Ok(())
}

/// Git's pager shows colour though it is no terminal, and `color.diff` or `color.ui` has the last word.
fn color_of_git(has_color: bool) -> ColorChoice {
    let is_paged = env::var_os("GIT_PAGER_IN_USE").is_some_and(|value| value == "true" || value == "1");
    let is_wanted = has_color || (is_paged && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));
    let mut query = git(&["config", "--get-colorbool", "color.diff", &is_wanted.to_string()]);
    // Only the setting is asked for; where the output goes is settled above.
    let answer = git::run(query.env_remove("GIT_PAGER_IN_USE").env("TERM", "ansi"));
    let is_on = answer.map_or(is_wanted, |answer| answer.starts_with(b"true"));
    if is_on { ColorChoice::Always } else { ColorChoice::Never }
}

fn show(change: &Change, options: &Options) -> Result<()> {
    let driver = Driver { options, names: change.names(), heading: change.heading() };
    let content = |side: Side| {
        change.versions[side]
            .map(|version| Content::File { path: version.file.into(), name: driver.names[side].clone() })
    };
    let file = FilePair {
        paths: change.paths.as_ref().map(PathBuf::from),
        contents: Pair::from_fn(content),
        holds: Holds::Ir,
        objects: None,
    };
    if change.is_unmerged() || file.are_identical_files() {
        return driver.say(Role::Heading, &driver.heading);
    }
    match driver.compare(&file) {
        Ok(diff) => driver.show_diff(diff, change.versions.both().is_some())?,
        Err(error) => driver.show_as_text(&file, format!("{error:#}"))?,
    }
    driver.say(Role::Plain, "")
}

struct Driver<'a> {
    options: &'a Options,
    names: Pair<String>,
    heading: String,
}

impl Driver<'_> {
    fn compare(&self, file: &FilePair) -> Result<Diff> {
        let Options { settings, format, .. } = self.options;
        // Git stops if the driver fails, so a fault in irdiff.toml costs only its settings.
        let settings = settings.load(&[], format.needs()).unwrap_or_else(|error| {
            output::complain(&error);
            settings.without_file(&[], format.needs())
        });
        let settings = settings.below(&[Path::new(".")]);
        let (sources, workers) = (file.read()?, settings.workers());
        let mut worker = Worker::new(&workers, rayon::current_num_threads());
        let settings = settings.for_file(file.paths.as_ref().map(PathBuf::as_path));
        settings.compare(&mut worker, sources.as_ref().map(Option::as_ref))
    }

    fn show_diff(&self, diff: Diff, has_both_sides: bool) -> Result<()> {
        let is_whole = self.options.settings.comparison.functions.is_empty() && diff.hidden.is_empty();
        let is_noise = diff.is_same() && has_both_sides && is_whole && diff.warnings().is_empty();
        self.say(Role::Heading, &format!("{}{}", self.heading, if is_noise { ": only noise changed" } else { "" }))?;
        diff.warnings().iter().for_each(|warning| output::warn(warning));
        self.report(&self.options.format, Outcome::Compared(diff))
    }

    /// `cause` is why the file could not be compared as IR.
    fn show_as_text(&self, file: &FilePair, cause: String) -> Result<()> {
        self.say(Role::Heading, &self.heading)?;
        let first_line = cause.lines().next().unwrap_or_default();
        self.say(Role::Note, &format!("not valid IR, so this is a text diff: {first_line}"))?;
        let (names, contents) = (&self.names, file.read_raw()?);
        match text::compare(names.as_ref().map(String::as_str), contents.as_ref().map(Vec::as_slice)) {
            Some(diff) => self.report(&self.options.format.for_plain_text(), Outcome::ComparedAsText(diff)),
            None => {
                self.say(Role::Plain, &format!("Binary files {} and {} differ", names.left, names.right))?;
                self.report(&self.options.format, Outcome::Trouble(cause))
            }
        }
    }

    /// Any format but text is a document, with no room for lines of the driver's own.
    fn say(&self, role: Role, line: &str) -> Result<()> {
        if self.options.format.format == Format::Text {
            self.options.output.print(|out| out.write_line(role, line))?;
        }
        Ok(())
    }

    fn report(&self, format: &FormatOptions, outcome: Outcome) -> Result<()> {
        let mut printer = format.printer(&self.options.output, self.heading.clone());
        printer.print(Entry { subject: Subject::Inputs(self.names.clone()), outcome })?;
        printer.finish().map(drop)
    }
}
