//! `irdiff git-driver`, git's external diff. Git dies if it exits with anything but 0.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, ColorChoice, Parser};

use crate::cli::format::{Format, FormatOptions};
use crate::cli::output::{self, Output};
use crate::cli::settings::{SettingOptions, Settings};
use crate::diff::{Diff, Entry, Outcome, Subject};
use crate::pair::Pair;
use crate::process::worker::Worker;
use crate::render::terminal::Role;
use crate::review::files::have_same_bytes;
use crate::review::git::change::Change;
use crate::review::listing::{Content, FilePair};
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
    let mut query = Command::new("git");
    query.args(["config", "--get-colorbool", "color.diff", &is_wanted.to_string()]);
    // Only the setting is asked for; where the output goes is settled above.
    let answer = query.env_remove("GIT_PAGER_IN_USE").env("TERM", "ansi").output();
    let is_on = answer.map_or(is_wanted, |answer| answer.stdout.starts_with(b"true"));
    if is_on { ColorChoice::Always } else { ColorChoice::Never }
}

fn show(change: &Change, options: &Options) -> Result<()> {
    let Options { settings: setting_options, format, output } = options;
    let (names, files) = (change.names(), change.versions.map(|version| version.map(|version| version.file)));
    let heading = change.heading();
    // Any other format is a document, with no room for lines of ours.
    let say = |role: Role, line: &str| match format.format {
        Format::Text => output.print(|out| out.write_line(role, line)).map(drop),
        _ => Ok(()),
    };
    let report = |format: &FormatOptions, outcome: Outcome| {
        let mut printer = format.printer(output, heading.clone());
        printer.print(Entry { subject: Subject::Inputs(names.clone()), outcome })?;
        printer.finish().map(drop)
    };
    if change.is_unmerged() || files.both().is_some_and(|files| have_same_bytes(files).unwrap_or(false)) {
        return say(Role::Heading, &heading);
    }

    // Git stops if the driver fails, so a fault in irdiff.toml costs only its settings.
    let settings = setting_options.load(&[], format.detail()).unwrap_or_else(|error| {
        output::complain(&error);
        setting_options.without_file(&[], format.detail())
    });
    let contents =
        Pair::from_fn(|side| files[side].map(|file| Content::File { path: file.into(), name: names[side].clone() }));
    let file = FilePair { paths: change.paths.as_ref().map(PathBuf::from), contents };
    match compare(&file, &settings.below(&[Path::new(".")])) {
        Ok(diff) => {
            let has_seen_all =
                setting_options.comparison.functions.is_empty() && diff.warnings().is_empty() && diff.hidden.is_empty();
            let is_noise = diff.is_same() && files.both().is_some() && has_seen_all;
            say(Role::Heading, &format!("{heading}{}", if is_noise { ": only noise changed" } else { "" }))?;
            diff.warnings().iter().for_each(|warning| output::warn(warning));
            report(format, Outcome::Compared(diff))?;
        }
        Err(error) => {
            let cause = format!("{error:#}");
            say(Role::Heading, &heading)?;
            say(
                Role::Note,
                &format!("not valid IR, so this is a text diff: {}", cause.lines().next().unwrap_or_default()),
            )?;
            let read = |side| {
                files[side]
                    .map_or(Ok(Vec::new()), std::fs::read)
                    .with_context(|| format!("cannot read {}", names[side]))
            };
            let contents = Pair::from_fn(read).transpose()?;
            match text::compare(names.as_ref().map(String::as_str), contents.as_ref().map(Vec::as_slice)) {
                Some(diff) => report(&format.for_plain_text(), Outcome::ComparedAsText(diff))?,
                None => {
                    say(Role::Plain, &format!("Binary files {} and {} differ", names.left, names.right))?;
                    report(format, Outcome::Trouble(cause))?;
                }
            }
        }
    }
    say(Role::Plain, "")
}

fn compare(file: &FilePair, settings: &Settings) -> Result<Diff> {
    let (sources, workers) = (file.read()?, settings.workers());
    let mut worker = Worker::new(&workers, rayon::current_num_threads());
    let settings = settings.for_file(file.paths.as_ref().map(PathBuf::as_path));
    settings.compare(&mut worker, sources.as_ref().map(Option::as_ref))
}
