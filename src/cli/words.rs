//! Tells whether the command line is a comparison of two paths or a command. A path may have a command's name.

use std::ffi::OsString;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{ColorChoice, FromArgMatches, Parser, Subcommand};

use super::output::Output;
use super::{Cli, Command, Reading, definition, diff};

/// The command line of the plain comparison alone. Most runs are that, and it is faster not to define the commands.
#[derive(Parser)]
#[command(args_override_self = true)]
struct PlainCli {
    #[command(flatten)]
    diff: diff::Arguments,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

pub fn parse(words: &[OsString]) -> Result<Cli, clap::Error> {
    let words = &with_color_joined(words);
    let before_dashes = || words.iter().enumerate().skip(1).take_while(|(_, word)| *word != "--");
    let names_command =
        |word: &OsString| word.to_str().is_some_and(|it| !it.starts_with('-') && Command::has_subcommand(it));
    let command = match PlainCli::try_parse_from(words) {
        Ok(PlainCli { diff, reading, output }) => {
            let command = before_dashes().find(|(_, word)| diff.starts_with(word) && names_command(word));
            let are_paths = command.is_none_or(|(at, _)| may_be_path(words, at) && diff.has_existing_inputs());
            if are_paths {
                return Ok(Cli { command: None, diff, reading, output });
            }
            command
        }
        // That is how a command's own options, or its lack of arguments, look to the plain comparison.
        Err(error) if matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::MissingRequiredArgument) => {
            let starts_with_option = words.get(1).is_some_and(|word| word.as_encoded_bytes().starts_with(b"-"));
            before_dashes().find(|(_, word)| starts_with_option && names_command(word))
        }
        Err(_) => None,
    };
    // Options before a command are the command's.
    let mut words = words.to_vec();
    if let Some((at, _)) = command {
        words[1..=at].rotate_right(1);
    }
    Cli::from_arg_matches(&definition().try_get_matches_from(words)?)
}

/// `--color` may stand alone, so clap takes its value only after a `=`. In `--color never a.ll`, `never` may be a file too.
fn with_color_joined(words: &[OsString]) -> Vec<OsString> {
    let is_choice = |word: &str| word.parse::<ColorChoice>().is_ok() && !Path::new(word).exists();
    let (mut joined, mut is_own) = (Vec::<OsString>::new(), true);
    for word in words {
        is_own &= word != "--" && word != "--launch";
        match (joined.last_mut(), word.to_str()) {
            (Some(last), Some(word)) if is_own && last == "--color" && is_choice(word) => last.push(format!("={word}")),
            _ => joined.push(word.clone()),
        }
    }
    joined
}

/// `irdiff build build2` compares two directories if both are there, although `build` is a command too.
fn may_be_path(words: &[OsString], at: usize) -> bool {
    match words[at].to_str() {
        Some("git") => words.get(at + 1).is_none_or(|next| next != "--"),
        // In `irdiff build main -- make`, the branch may well be the name of a file too.
        Some("build") => !words.iter().any(|word| word == "--"),
        _ => at > 1,
    }
}
