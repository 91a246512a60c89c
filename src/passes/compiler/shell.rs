//! Commands as shell text.

use std::env;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The words of the last command in `text`, without the variables that it sets.
pub fn last_command(text: &OsStr) -> Result<Vec<String>> {
    let text = text.to_string_lossy();
    let words =
        shlex::split(&text).with_context(|| format!("`{text}` is no file, and as a command it lacks a quote"))?;
    let mut commands = words.rsplit(|word| matches!(word.as_str(), "|" | "&&" | "||") || word.ends_with(';'));
    let last = commands.find(|command| !command.is_empty()).unwrap_or_default();
    Ok(last.iter().skip_while(|word| word.contains('=')).cloned().collect())
}

/// A line that a shell splits into `words`.
pub fn line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let quoted = words.into_iter().map(|word| quoted(word.as_ref()));
    Ok(quoted.collect::<Result<Vec<_>>>()?.join(" "))
}

fn quoted(word: &OsStr) -> Result<String> {
    let Some(word) = word.to_str().filter(|word| !word.contains(char::is_control)) else {
        // No terminal can show these bytes, so the shell is to make them.
        let octal: String = word.as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
        return Ok(format!("\"$(printf '{octal}')\""));
    };
    // In an option, `=` means nothing to a shell.
    let without_equals = word.replace('=', "-");
    if word.starts_with('-') && shlex::try_quote(&without_equals)? == without_equals {
        return Ok(word.to_owned());
    }
    Ok(shlex::try_quote(word)?.into_owned())
}

/// The file that a shell would run for this word.
pub fn find_program(word: impl AsRef<Path>) -> Option<PathBuf> {
    let word = word.as_ref();
    let is_path = word.components().count() > 1;
    let folders = if is_path { vec![PathBuf::new()] } else { env::split_paths(&env::var_os("PATH")?).collect() };
    let found = folders.into_iter().map(|folder| folder.join(word)).find(|path| is_executable(path))?;
    std::path::absolute(found).ok()
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
