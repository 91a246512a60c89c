//! `irdiff rules`: the list of the rules, and which settings are in force here.

use std::fmt;

use anyhow::Result;
use clap::Args;

use super::file::{self, SettingsFile};
use crate::cli::Status;
use crate::cli::output::Output;
use crate::cli::rule_options::RuleOptions;
use crate::render;
use crate::render::terminal::{Role, Terminal};
use crate::review::files::shown;
use crate::rules::{Rule, Rules};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    rules: RuleOptions,
    /// Do not read irdiff.toml
    #[arg(long)]
    no_config: bool,
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<Status> {
    let file = if arguments.no_config { None } else { SettingsFile::find()? };
    let with_file = file.as_ref().map_or(Rules::default(), |file| file.top.layer.rules.applied_to(Rules::default()));
    let stages = [
        ("by default", Rules::default()),
        ("by irdiff.toml", with_file),
        ("by the command line", arguments.rules.applied_to(with_file)),
    ];
    output.print(|out| {
        render::rules::write(out)?;
        out.end_line()?;
        if let Some(file) = &file {
            write_file(out, file)?;
        }
        write_rules(out, &stages)
    })?;
    Ok(Status::Same)
}

fn write_file(out: &mut Terminal, file: &SettingsFile) -> fmt::Result {
    out.write_line(Role::Heading, &format!("Settings from {}:", shown(&file.path)))?;
    let tables = [&file.top].into_iter().chain(file.overrides.iter().map(|(_, table)| table));
    for (number, line) in tables.flat_map(|table| &table.lines) {
        out.write(Role::Comment, &format!("  {}:{number}: ", file::NAME))?;
        out.write_line(Role::Plain, line)?;
    }
    Ok(())
}

/// Names each rule under the last of the `stages` that switched it.
fn write_rules(out: &mut Terminal, stages: &[(&str, Rules)]) -> fmt::Result {
    out.write_line(Role::Heading, "Rules in force:")?;
    let last_switch = |rule: Rule| {
        let switches = |&index: &usize| stages[index].1.ignores(rule) != stages[index - 1].1.ignores(rule);
        (1..stages.len()).rfind(switches).unwrap_or(0)
    };
    for (index, (origin, rules)) in stages.iter().enumerate() {
        for (state, is_on) in [("on", true), ("off", false)] {
            let switched = Rule::all().filter(|&rule| last_switch(rule) == index && rules.ignores(rule) == is_on);
            let names: Vec<&str> = switched.map(Rule::name).collect();
            if !names.is_empty() && (is_on || index > 0) {
                out.write_line(Role::Plain, &format!("  {state} {origin}: {}", names.join(", ")))?;
            }
        }
    }
    Ok(())
}
