//! Standard output and standard error.

pub mod pager;

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use clap::{Args, ColorChoice};

use crate::render::terminal::{Terminal, printable};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Colour the report; `auto` heeds NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    pub color: ColorChoice,
    /// Do not send a long report through $IRDIFF_PAGER, $PAGER or less
    #[arg(long, global = true, hide_short_help = true)]
    no_pager: bool,
}

/// Whether anyone still reads standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Present,
    /// The pipe was closed, as by `head`. That is no error.
    Gone,
}

impl Output {
    /// Makes a report that goes to a terminal go through the user's pager.
    pub fn page(&self) -> pager::Paging {
        if !self.no_pager {
            pager::enable();
        }
        pager::Paging
    }

    pub fn has_color(&self) -> bool {
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        }
    }

    /// Renders something and writes it to standard output.
    pub fn print(&self, render: impl FnOnce(&mut Terminal) -> fmt::Result) -> Result<Reader> {
        let mut text = String::new();
        render(&mut Terminal::new(&mut text, self.has_color()))?;
        write_stdout(text.as_bytes())
    }
}

/// How many columns there are. Under its pager, git says so in `COLUMNS`.
pub fn width() -> usize {
    const WITHOUT_TERMINAL: u16 = 160;
    let told = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    told.or_else(|| terminal_size::terminal_size().map(|(width, _)| width.0)).unwrap_or(WITHOUT_TERMINAL).into()
}

pub fn write_stdout(bytes: &[u8]) -> Result<Reader> {
    let mut stdout = io::stdout().lock();
    match pager::write(bytes).unwrap_or_else(|| stdout.write_all(bytes).and_then(|()| stdout.flush())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Reader::Gone),
        written => written.map(|()| Reader::Present).context("cannot write the report"),
    }
}

pub fn complain(error: &anyhow::Error) {
    tell(&format!("{error:#}"));
}

pub fn warn(warning: &str) {
    tell_once(&format!("warning: {warning}"));
}

/// For what may hold of both sides, or of each pass.
pub fn tell_once(message: &str) {
    static TOLD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if TOLD.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_owned()) {
        tell(message);
    }
}

/// Messages quote the user's files, so all control characters but line breaks are escaped.
pub fn tell(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    write_stderr(&format!("irdiff: {}\n", lines.join("\n")));
}

pub fn write_stderr(text: &str) {
    if !pager::write_message(text) {
        // With standard error gone too, there is nobody left to tell.
        _ = io::stderr().write_all(text.as_bytes());
    }
}
