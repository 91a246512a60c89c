//! Shell completions and man pages, both generated from the definition of the command line.

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;

use super::Status;
use super::output::write_stdout;

pub fn completions(mut command: Command, shell: Shell) -> Result<Status> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    write_stdout(&script).map(|_| Status::Same)
}

pub fn man_page(mut command: Command, subcommand: Option<&str>) -> Result<Status> {
    command.build();
    if let Some(name) = subcommand {
        command = command.find_subcommand(name).with_context(|| format!("there is no command `{name}`"))?.clone();
    }
    // A man page has no place for text that comes before the options.
    if let Some((before, after)) = command.get_before_help().zip(command.get_after_long_help()) {
        let both = format!("{before}\n\n{after}");
        command = command.after_long_help(both);
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    write_stdout(&page).map(|_| Status::Same)
}
