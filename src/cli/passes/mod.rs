//! The subcommands that say which pass did it.

mod bisect;
mod command;
mod diverge;
mod list;
mod reading;
mod saving;

use std::fmt;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Subcommand};

use super::Status;
use super::format::{Format, FormatOptions};
use super::options::Comparison;
use super::output::{self, Output, Reader};
use crate::passes::compiler::Driver;
use crate::render::terminal::{Terminal, printable};

#[derive(Subcommand)]
pub enum Command {
    /// Show what each optimization pass did, or which one made an instruction
    Passes(list::Arguments),
    /// Show where two optimization pipelines part
    Diverge(diverge::Arguments),
    /// Find the pass that breaks a program
    Bisect(bisect::Arguments),
}

#[derive(Args)]
struct Common {
    /// Which compiler the command runs, if its name does not tell
    #[arg(long, value_enum, value_name = "KIND")]
    driver: Option<Driver>,
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    format: FormatOptions,
}

pub fn run(command: &Command, output: &Output) -> Result<Status> {
    let _paging = if matches!(command, Command::Bisect(_)) { None } else { Some(output.page()) };
    match command {
        Command::Passes(arguments) => list::run(arguments, output),
        Command::Diverge(arguments) => diverge::run(arguments, output),
        Command::Bisect(arguments) => bisect::run(arguments, output),
    }
}

/// For a compiler's command without its `--`, clap's own tip would put the `--` in the wrong place.
pub fn with_tip_about_dashes(mut error: clap::Error) -> clap::Error {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let compiler = words.iter().find(|word| Driver::of(word).is_some());
    if let (Some("passes" | "bisect"), Some(compiler)) = (words.first().map(String::as_str), compiler)
        && error.kind() == ErrorKind::UnknownArgument
        && !words.iter().any(|word| word == "--")
    {
        let tip = format!("put '--' before '{}' and its arguments", printable(compiler));
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// Prints words that go with a diff. A document has no room for them, so then they go to stderr.
fn narrate(
    format: &FormatOptions,
    output: &Output,
    render: impl FnOnce(&mut Terminal) -> fmt::Result,
) -> Result<Reader> {
    if format.format == Format::Text {
        return output.print(render);
    }
    let mut text = String::new();
    render(&mut Terminal::new(&mut text, false))?;
    if !text.trim().is_empty() {
        output::tell(text.trim());
    }
    Ok(Reader::Present)
}
