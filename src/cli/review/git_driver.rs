//! `irdiff git-driver`, git's external diff. Git dies if it exits with anything but 0.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, ColorChoice, Parser};

use crate::cli::format::{Format, FormatOptions};
use crate::cli::options::Comparison;
use crate::cli::output::{self, Output};
use crate::diff::{Entry, Outcome, Subject};
use crate::pair::Pair;
use crate::process::worker::{Input, Worker};
use crate::render::terminal::Role;
use crate::review::directories::have_same_bytes;
use crate::review::git_change::Change;
use crate::review::text;
use crate::rules::Rules;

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
    comparison: Comparison,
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
    let Options { comparison, format, output } = options;
    let (names, files) = (change.names(), change.versions.map(|version| version.map(|version| version.file)));
    let heading = change.heading();
    // Any other format is a document, with no room for lines of ours.
    let say = |role: Role, line: &str| {
        (format.format == Format::Text).then(|| output.print(|out| out.write_line(role, line))).transpose().map(drop)
    };
    let report = |format: &FormatOptions, outcome: Outcome| {
        let mut printer = format.printer(output, heading.clone());
        printer.print(Entry { subject: Subject::Inputs(names.clone()), outcome })?;
        printer.finish().map(drop)
    };
    if change.is_unmerged() || files.both().is_some_and(|files| have_same_bytes(files).unwrap_or(false)) {
        return say(Role::Heading, &heading);
    }

    let inputs = Pair::from_fn(|side| files[side].map(|file| Input::named(file, names[side].clone())));
    let for_worker = comparison.for_workers(&comparison.engine(Rules::default(), format.detail()));
    match Worker::new(&for_worker, rayon::current_num_threads()).compare(inputs) {
        Ok(diff) => {
            let has_seen_all = comparison.functions.is_empty() && diff.warnings().is_empty();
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
