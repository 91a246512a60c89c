//! `irdiff dups`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Arg, Args, ValueEnum};

use super::options::Comparison;
use super::output::{self, Output};
use super::review::tell_passed_over;
use super::{Status, source_files};
use crate::diff::Detail;
use crate::process::worker;
use crate::render::duplicates;
use crate::review::modules::{self, Loaded};
use crate::rules::Rules;

#[derive(Args)]
#[command(mut_args = hide_proving)]
pub struct Arguments {
    /// Modules, objects, archives, or directories of them; or source files
    #[arg(required = true, value_name = "FILE|DIR")]
    inputs: Vec<PathBuf>,
    /// Also list functions that differ only in constants or callees
    #[arg(long)]
    near: bool,
    /// Hide functions of fewer than N instructions
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    min_size: usize,
    #[command(flatten)]
    comparison: Comparison,
    /// The kind of document to write
    #[arg(long, value_enum, default_value_t = Format::Text, hide_default_value = true, help_heading = "Output")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

fn hide_proving(option: Arg) -> Arg {
    if ["prove", "effort", "solver"].contains(&option.get_id().as_str()) { option.hide(true) } else { option }
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    ensure!(arguments.comparison.proving.0.is_none(), "dups does not prove; `irdiff FILE --pair F G --prove` does");
    let _paging = output.page();
    let engine = arguments.comparison.engine(Rules::default(), Detail::Changes);
    let workers = worker::Options { allows_incomplete_ir: arguments.comparison.allow_incomplete_ir };
    let Loaded { modules: loaded, passed_over } =
        modules::load_all(&arguments.inputs, source_files::read_unmerged, &workers)?;
    tell_passed_over(passed_over);
    ensure!(!loaded.is_empty(), "nothing was searched: found no file of IR; a source file is compiled if you name it");
    let (mut modules, mut names, mut status) = (Vec::new(), Vec::new(), Status::Same);
    for result in loaded {
        match result {
            Ok((module, name)) => {
                modules.push(module);
                names.push(name);
            }
            Err(error) => {
                output::complain(&error);
                status = Status::Trouble;
            }
        }
    }
    if modules.is_empty() && status == Status::Trouble {
        return Ok(status);
    }
    modules.iter().flat_map(|module| &module.warnings).for_each(|warning| output::warn(warning));

    let groups = engine.duplicates(&modules, arguments.min_size, arguments.near)?;
    output.print(|out| match arguments.format {
        Format::Text => duplicates::write_text(out, &groups, &names),
        Format::Json => duplicates::write_json(out, &groups, &names),
    })?;
    Ok(status)
}
