//! `--help` shows what most people need, and `--help-all` every option.

use clap::{Arg, ArgAction, Command};

/// Clap would give `--help` its long form, which takes three lines for each option.
pub fn with_short_help(command: Command) -> Command {
    let short = Arg::new("help").short('h').long("help").action(ArgAction::HelpShort).help("Print help");
    let long = Arg::new("help-all").long("help-all").action(ArgAction::HelpLong).help("Print help on every option");
    let flags = [short, long.hide_short_help(true)].map(|flag| flag.global(true).help_heading(None));
    name_rare_options(command.disable_help_flag(true).mut_subcommands(name_rare_options)).args(flags)
}

/// Adds a paragraph that names the options which the short help leaves out.
fn name_rare_options(command: Command) -> Command {
    let rare = command.get_arguments().filter(|option| option.is_hide_short_help_set() && !option.is_hide_set());
    let names: Vec<String> = rare.filter_map(Arg::get_long).map(|name| format!("--{name}")).collect();
    if names.is_empty() {
        return command;
    }
    let rest = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let short = format!("--help-all also explains {}.\n\n{rest}", names.join(", "));
    let long = command.get_after_long_help().map_or(rest, ToString::to_string);
    command.after_help(short.trim_end().to_owned()).after_long_help(long)
}
