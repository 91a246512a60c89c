//! What is to be overlooked in which file: `irdiff.toml`, its overrides by path, and last the command line.

mod file;
pub mod in_force;
mod pattern;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser};
use regex::Regex;

use super::options::Comparison;
use super::rule_options::RuleOptions;
use crate::diff::{Detail, EditKey, Holder, Needs};
use crate::engine::{Callees, DifferenceEngine, Rename, Selection};
use crate::load;
use crate::pair::Pair;
use crate::process::worker;
use crate::review::comparison::{FileSettings, Review};
use crate::review::files::has_known_extension;
use crate::review::listing::PassedOver;
use crate::rules::{Rule, Rules};
use file::SettingsFile;
use pattern::{Pattern, any_match};

/// All that `irdiff.toml` can say. The file comes with a repository, so no option here may run a program.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Layer {
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    skipping: Skipping,
    #[arg(long, hide_short_help = true)]
    allow_incomplete_ir: bool,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "What to compare")]
struct Skipping {
    /// Hide the edits with these keys, which --group prints
    #[arg(long, value_name = "KEYS", value_delimiter = ',', hide_short_help = true)]
    ignore_edit: Vec<EditKey>,
    /// Leave out the symbols that match; mangled or demangled
    #[arg(long, value_name = "REGEX", value_parser = checked_regex, hide_short_help = true)]
    exclude: Vec<String>,
    /// Pair the symbols whose names are the same after this replacement
    #[arg(long, value_name = "REGEX=TEXT", hide_short_help = true)]
    rename: Vec<Rename>,
    /// In directories and git, also compare these files, such as '*.ll.golden'
    #[arg(long, value_name = "GLOB", hide_short_help = true)]
    include: Vec<Pattern>,
    /// In directories and git, leave out these files
    #[arg(long, value_name = "GLOB", hide_short_help = true)]
    exclude_files: Vec<Pattern>,
}

fn checked_regex(pattern: &str) -> Result<String, regex::Error> {
    Regex::new(pattern).map(|_| pattern.to_owned())
}

/// The options of the commands that compare two versions of some files.
#[derive(Args, Clone)]
#[command(next_help_heading = "What to compare")]
pub struct SettingOptions {
    #[command(flatten)]
    pub comparison: Comparison,
    #[command(flatten)]
    skipping: Skipping,
    /// With a chosen symbol, also compare the internal and inline functions and data that it uses
    #[arg(long, hide_short_help = true)]
    callees: bool,
    /// Do not read irdiff.toml
    #[arg(long, hide_short_help = true)]
    no_config: bool,
}

pub struct Settings<'a> {
    file: Option<SettingsFile>,
    options: &'a SettingOptions,
    names: &'a [String],
    needs: Needs,
    /// The folders to which the paths of the compared files are relative.
    roots: Vec<PathBuf>,
    /// The files that were named, if no directories were. What holds for them holds for their members.
    inputs: Option<Pair<PathBuf>>,
}

impl SettingOptions {
    /// Reads `irdiff.toml`, and readies the loader. `names` are the chosen symbols.
    pub fn load<'a>(&'a self, names: &'a [String], needs: Needs) -> Result<Settings<'a>> {
        let file = if self.no_config { None } else { SettingsFile::find()? };
        let settings = Settings { file, ..self.without_file(names, needs) };
        if settings.workers().allows_incomplete_ir {
            load::allow_incomplete_ir();
        }
        Ok(settings)
    }

    pub fn without_file<'a>(&'a self, names: &'a [String], needs: Needs) -> Settings<'a> {
        Settings { file: None, options: self, names, needs, roots: Vec::new(), inputs: None }
    }
}

impl Settings<'_> {
    /// The settings for files whose paths are given relative to `roots`.
    pub fn below(self, roots: &[&Path]) -> Self {
        Settings { roots: roots.iter().filter_map(|root| root.canonicalize().ok()).collect(), ..self }
    }

    /// The settings for two files.
    pub fn for_inputs(self, paths: Pair<&Path>) -> Self {
        let inputs = Some(paths.map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned())));
        Settings { inputs, ..self.below(&[Path::new(".")]) }
    }

    pub fn review(&self) -> Review<'_> {
        let functions = self.options.comparison.functions.clone();
        Review {
            holder: Holder::default(),
            workers: self.workers(),
            settings: Box::new(|file| self.for_file(file.paths.as_ref().map(PathBuf::as_path))),
            selection: Selection { names: self.names.to_vec(), functions, ..Selection::default() },
        }
    }

    pub fn workers(&self) -> worker::Options {
        let in_file = self.file.as_ref().is_some_and(|file| file.top.layer.allow_incomplete_ir);
        worker::Options { allows_incomplete_ir: in_file || self.options.comparison.allow_incomplete_ir }
    }

    /// Why a file is not compared, if it is not. The command line wins.
    pub fn passes_over(&self, path: &Path) -> Option<PassedOver> {
        let spellings = self.spellings(path);
        let in_file = self.file.as_ref().map(|file| &file.top.layer.skipping);
        let mut passed_over = if has_known_extension(path) { None } else { Some(PassedOver::Extension) };
        for skipping in in_file.into_iter().chain([&self.options.skipping]) {
            if any_match(&skipping.include, &spellings) {
                passed_over = None;
            }
            if any_match(&skipping.exclude_files, &spellings) {
                passed_over = Some(PassedOver::Excluded);
            }
        }
        passed_over
    }

    /// How the file with these two paths is compared.
    pub fn for_file(&self, paths: Pair<&Path>) -> FileSettings {
        let paths = self.inputs.as_ref().map_or(paths, |inputs| inputs.as_ref().map(PathBuf::as_path));
        let spellings = [self.spellings(paths.left), self.spellings(paths.right)].concat();
        let mut layers = Vec::new();
        if let Some(file) = &self.file {
            layers.push(&file.top.layer);
            let overrides = file.overrides.iter().filter(|(patterns, _)| any_match(patterns, &spellings));
            layers.extend(overrides.map(|(_, table)| &table.layer));
        }
        let mut settings = self.under(&layers);
        if let Some(file) = &self.file {
            let mut bare = self.under(&[]);
            // Only what the file hides is of interest, and not what it brings to light.
            let turned_off = |rule: &Rule| bare.engine.rules.ignores(*rule) && !settings.engine.rules.ignores(*rule);
            let rules = Rule::all().filter(turned_off).fold(bare.engine.rules, Rules::no_ignore);
            bare.engine =
                DifferenceEngine { rules, prover: None, detail: Detail::Changes, finds_effects: false, ..bare.engine };
            settings.without_file = Some((file.name.clone(), Box::new(bare)));
        }
        settings
    }

    /// The path of irdiff.toml, if it is what leaves out one of these files.
    pub fn file_that_excludes(&self, passed_over: &[(PassedOver, PathBuf)]) -> Option<String> {
        let is_by_file = |(reason, path): &(PassedOver, PathBuf)| {
            *reason == PassedOver::Excluded && !any_match(&self.options.skipping.exclude_files, &self.spellings(path))
        };
        self.file.as_ref().filter(|_| passed_over.iter().any(is_by_file)).map(|file| file.name.clone())
    }

    /// The command line, on top of some layers of the file.
    fn under(&self, layers: &[&Layer]) -> FileSettings {
        let rules = layers.iter().fold(Rules::default(), |rules, layer| layer.rules.applied_to(rules));
        let mut engine = self.options.comparison.engine(rules, self.needs);
        engine.selection.names = self.names.to_vec();
        engine.selection.callees = if self.options.callees { Callees::Compare } else { Callees::Mention };

        // The command line's renames come first, and so win.
        let mut skipped_edits = Vec::new();
        for skipping in [&self.options.skipping].into_iter().chain(layers.iter().rev().map(|layer| &layer.skipping)) {
            skipped_edits.extend(&skipping.ignore_edit);
            engine.selection.excluded.extend_from_slice(&skipping.exclude);
            engine.selection.renames.extend_from_slice(&skipping.rename);
        }
        FileSettings { engine, skipped_edits, without_file: None }
    }

    /// A pattern may speak of a file as the report does, or from the folder of `irdiff.toml`.
    fn spellings(&self, path: &Path) -> Vec<PathBuf> {
        // The names of the folders above a project must not match.
        let own = if path.is_absolute() { path.file_name().map_or(path, Path::new) } else { path };
        let mut spellings = vec![own.strip_prefix(".").unwrap_or(own).to_owned()];
        if let Some(file) = &self.file {
            let within_folder = |root: &PathBuf| Some(root.join(path).strip_prefix(file.folder()).ok()?.to_owned());
            spellings.extend(self.roots.iter().filter_map(within_folder));
        }
        spellings
    }
}
