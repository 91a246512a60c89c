//! Reads `irdiff.toml`. Each key is the long name of an option of [`Layer`], and clap parses its values,
//! so the file and the command line cannot come to disagree.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{CommandFactory, Parser};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Layer;
use super::pattern::Pattern;
use crate::review::files::shown;

pub const NAME: &str = "irdiff.toml";
const OVERRIDE: &str = "override";
const PATHS: &str = "paths";
/// These are needed before it is known which files there are.
const TOP_LEVEL_ONLY: [&str; 3] = ["include", "exclude-files", "allow-incomplete-ir"];

pub struct SettingsFile {
    pub path: PathBuf,
    /// Its path from the working directory.
    pub name: String,
    pub top: Table,
    /// Each with the paths that it is for. Later ones win.
    pub overrides: Vec<(Vec<Pattern>, Table)>,
}

pub struct Table {
    pub layer: Layer,
    /// Each setting in words, with the number of its line.
    pub lines: Vec<(usize, String)>,
}

impl SettingsFile {
    /// The nearest one in the working directory or above it, up to the top of the repository.
    pub fn find() -> Result<Option<SettingsFile>> {
        // A working directory that was deleted has nothing above it.
        let Ok(here) = std::env::current_dir() else { return Ok(None) };
        let named_top = std::env::var_os("GIT_WORK_TREE").and_then(|top| Path::new(&top).canonicalize().ok());
        let is_top = |folder: &Path| folder.join(".git").exists() || named_top.as_deref() == Some(folder);
        let levels = here.ancestors().position(is_top).map_or(usize::MAX, |level| level + 1);
        let mut candidates = here.ancestors().take(levels).map(|folder| folder.join(NAME)).enumerate();
        let Some((level, path)) = candidates.find(|(_, path)| path.symlink_metadata().is_ok()) else { return Ok(None) };
        ensure!(path.is_file(), "cannot read {}: it is no regular file", shown(&path));
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", shown(&path)))?;
        Reader { path: &path, text: &text }.read("../".repeat(level) + NAME).map(Some)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

type Value<'t> = Spanned<DeValue<'t>>;

struct Reader<'t> {
    path: &'t Path,
    text: &'t str,
}

impl Reader<'_> {
    fn read(&self, name: String) -> Result<SettingsFile> {
        let document = DeTable::parse(self.text)
            .map_err(|error| anyhow!("{}: {}", self.place(error.span().unwrap_or_default()), error.message()))?;
        let top = self.read_table(document.get_ref(), OVERRIDE)?;
        let mut overrides = Vec::new();
        if let Some(value) = document.get_ref().get(OVERRIDE) {
            let expected = || format!("{}: write each as `[[{OVERRIDE}]]`", self.place(value.span()));
            for element in value.get_ref().as_array().with_context(expected)?.iter() {
                overrides
                    .push(self.read_override(element.get_ref().as_table().with_context(expected)?, element.span())?);
            }
        }
        Ok(SettingsFile { path: self.path.to_owned(), name, top, overrides })
    }

    fn read_override(&self, table: &DeTable, span: Range<usize>) -> Result<(Vec<Pattern>, Table)> {
        let mut settings = self.read_table(table, PATHS)?;
        let paths = table.get(PATHS).with_context(|| format!("{}: `{PATHS}` is missing", self.place(span)))?;
        let globs = self.strings(PATHS, paths)?;
        let patterns = globs.iter().map(|(glob, span)| glob.parse().with_context(|| self.place(span.clone())));
        let list = globs.iter().map(|&(glob, _)| glob).collect::<Vec<_>>().join(", ");
        for (_, line) in &mut settings.lines {
            line.push_str(&format!(" (for {list})"));
        }
        Ok((patterns.collect::<Result<_>>()?, settings))
    }

    /// Reads all but `own_key`, which is [`OVERRIDE`] at the top and [`PATHS`] within an override.
    fn read_table(&self, table: &DeTable, own_key: &str) -> Result<Table> {
        let (command, is_top) = (Layer::command(), own_key == OVERRIDE);
        let mut entries: Vec<_> = table.iter().filter(|(key, _)| key.get_ref() != own_key).collect();
        // The later of `ignore` and `no-ignore` wins.
        entries.sort_by_key(|(key, _)| key.span().start);
        let (mut arguments, mut lines) = (Vec::new(), Vec::new());
        for (key, value) in entries {
            let (name, place): (&str, _) = (key.get_ref(), self.place(key.span()));
            let Some(option) = command.get_arguments().find(|option| option.get_long() == Some(name)) else {
                let known = command.get_arguments().filter_map(|option| option.get_long()).chain([own_key]);
                bail!("{place}: unknown key `{name}`; {}", suggest(name, &known.collect::<Vec<_>>()));
            };
            ensure!(
                is_top || !TOP_LEVEL_ONLY.contains(&name),
                "{place}: `{name}` belongs above the first [[{OVERRIDE}]]"
            );
            if option.get_action().takes_values() {
                for (text, span) in self.strings(name, value)? {
                    arguments.push(format!("--{name}={text}"));
                    parse(&arguments[arguments.len() - 1..]).with_context(|| self.place(span.clone()))?;
                    lines.push((self.line(span), format!("{name} {text}")));
                }
            } else if value.get_ref().as_bool().with_context(|| format!("{place}: `{name}` is true or false"))? {
                arguments.push(format!("--{name}"));
                parse(&arguments).with_context(|| place)?;
                lines.push((self.line(key.span()), name.to_owned()));
            } else {
                ensure!(is_top, "{place}: an override cannot turn `{name}` off; use `ignore` or `no-ignore`");
            }
        }
        Ok(Table { layer: parse(&arguments).with_context(|| shown(self.path))?, lines })
    }

    /// A list of strings, or one alone.
    fn strings<'v>(&self, key: &str, value: &'v Value) -> Result<Vec<(&'v str, Range<usize>)>> {
        let string = |value: &'v Value| match value.get_ref().as_str() {
            Some(text) => Ok((text, value.span())),
            None => bail!("{}: `{key}` takes a list of strings, as in [\"one\", \"two\"]", self.place(value.span())),
        };
        match value.get_ref().as_array() {
            Some(list) => list.iter().map(string).collect(),
            None => Ok(vec![string(value)?]),
        }
    }

    fn line(&self, span: Range<usize>) -> usize {
        1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count()
    }

    fn place(&self, span: Range<usize>) -> String {
        format!("{}:{}", shown(self.path), self.line(span))
    }
}

/// Of clap's message, the usage does not apply here.
fn parse(arguments: &[String]) -> Result<Layer> {
    Layer::try_parse_from(arguments).map_err(|error| {
        let message = error.to_string();
        let message = message.trim_start_matches("error: ").split("\nUsage:").next().unwrap_or_default();
        anyhow!("{}", message.trim_end().replace("\n\n", "\n"))
    })
}

fn suggest(wrong: &str, known: &[&str]) -> String {
    match similar::get_close_matches(wrong.to_lowercase().as_str(), known, 1, 0.7).first() {
        Some(key) => format!("did you mean `{key}`?"),
        None => format!("the keys are {}", known.join(", ")),
    }
}
