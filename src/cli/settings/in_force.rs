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
use crate::rules::{Rule, Rules, Topic};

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

/// Names each rule, and each name within one, under the last of the `stages` that switched it.
fn write_rules(out: &mut Terminal, stages: &[(&str, Rules); 3]) -> fmt::Result {
    out.write_line(Role::Heading, "Rules in force:")?;
    let whole = Rule::all().map(|rule| Topic { rule, name: None });
    let topics: Vec<Topic> = whole.chain(stages[2].1.topics().filter(|topic| topic.name.is_some())).collect();
    // A name is listed where it is an exception to its rule.
    let is_on = |topic: &Topic, stage: usize| {
        let rules = stages[stage].1;
        rules.ignores(topic.rule) != (topic.name.is_some() && rules.topics().any(|other| other == *topic))
    };
    let last_switch =
        |topic: &Topic| (1..stages.len()).rfind(|&stage| is_on(topic, stage) != is_on(topic, stage - 1)).unwrap_or(0);
    for (stage, (origin, _)) in stages.iter().enumerate() {
        for (word, state) in [("on", true), ("off", false)] {
            let switched = topics.iter().filter(|topic| last_switch(topic) == stage && is_on(topic, stage) == state);
            let names: Vec<String> = switched.map(Topic::to_string).collect();
            if !names.is_empty() && (state || stage > 0) {
                out.write_line(Role::Plain, &format!("  {word} {origin}: {}", names.join(", ")))?;
            }
        }
    }
    Ok(())
}
