//! Accounts for one build: each binary that it left is explained by a step, or is itself to be compared.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use rustc_hash::FxHashMap;
use walkdir::{DirEntry, WalkDir};

use super::bounds::Bounds;
use super::step::{Argument, Digest, Evidence, Link, Step, Store, Stored};
use crate::builds::binary::{Binary, members};
use crate::builds::clang::is_of_probe;
use crate::rust_library::Mir;

/// One thing that is to be compared with its like from the other build.
pub struct Exhibit {
    /// That of a source or a crate, or the path of a file.
    pub name: String,
    /// For a source or a crate: what tells it from others of that name, and the extension of what is compared.
    pub compiled: Option<(String, String)>,
    pub matter: Matter,
}

pub enum Matter {
    Ir(Ir),
    Bytes(Digest),
    Link(Linked),
    /// Lines, with what the report calls them.
    Text(&'static str, String),
    /// A second name for what has an exhibit already, with the label of that.
    Copy(String),
}

pub struct Ir {
    pub ir: Digest,
    pub object: Option<Digest>,
    /// The object, library or program that has its machine code.
    pub code: Option<Digest>,
    pub mir: Mir,
    pub link: Linked,
}

/// A link, with each file under a label that does not depend on the file's content.
#[derive(Default)]
pub struct Linked {
    pub compiler: String,
    /// A line for each argument that the build gave.
    pub given: String,
    /// The same with those that the compiler added.
    pub all: String,
    pub inputs: Vec<Digest>,
    pub program: Option<Digest>,
}

/// The binaries below a folder, each with what changes when it is written.
pub fn binaries_in(folder: &Path) -> Result<BTreeMap<PathBuf, (u64, i64, i64)>> {
    let mut binaries = BTreeMap::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_no_product(entry)) {
        let entry = entry.context("cannot list the build's files")?;
        if entry.file_type().is_file() && Binary::at(entry.path()).is_some() {
            let file = entry.path().metadata()?;
            binaries.insert(entry.into_path(), (file.ino(), file.ctime(), file.ctime_nsec()));
        }
    }
    Ok(binaries)
}

/// What probes leave, split debug info, ThinLTO's cache, and the inner folders of a cargo that has no `build-dir`.
fn is_no_product(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
    is_of_probe(path.as_os_str())
        || [".dwo", ".dwp", ".dSYM"].iter().any(|ending| name.ends_with(ending))
        || name.starts_with("llvmcache-")
        || (["build", "deps"].contains(&&*name) && path.with_file_name(".fingerprint").exists())
}

/// `made` are the binaries that the build left.
pub fn exhibits<'p>(
    mut steps: Vec<Step>,
    made: impl Iterator<Item = &'p PathBuf>,
    bounds: &Bounds,
    store: &Store,
) -> Result<Vec<Exhibit>> {
    steps.sort_by_cached_key(|step| (step.name.clone(), step.detail.clone(), step.key.to_path_buf(), step.time));
    let mut account = Account::new(&steps, store);
    // Archives come last, so that a member which is also a file goes by that file's path.
    let mut made: Vec<&PathBuf> = made.collect();
    made.sort_by_cached_key(|path| Binary::at(path) == Some(Binary::Archive));
    for path in made {
        account.add_left_behind(Stored { name: bounds.name(path), content: store.put_file(path)? })?;
    }
    for (index, step) in steps.iter().enumerate() {
        if step.anchor.as_ref().is_some_and(|anchor| anchor.exists()) {
            account.count(index);
        }
    }
    let mut of_steps = BTreeMap::new();
    while let Some(index) = account.waiting.pop() {
        of_steps.insert(index, account.exhibit(&steps[index])?);
    }
    Ok(of_steps.into_values().chain(account.of_files).collect())
}

struct Account<'a> {
    steps: &'a [Step],
    store: &'a Store<'a>,
    /// For each content, the steps that made it, and under which name.
    makers: FxHashMap<&'a Digest, Vec<(usize, &'a str)>>,
    is_counted: Vec<bool>,
    /// The steps that count, and have no exhibit yet.
    waiting: Vec<usize>,
    /// For each content that no step made, the names under which it has an exhibit.
    unexplained: FxHashMap<Digest, Vec<String>>,
    of_files: Vec<Exhibit>,
}

impl<'a> Account<'a> {
    fn new(steps: &'a [Step], store: &'a Store<'a>) -> Self {
        let mut makers: FxHashMap<&Digest, Vec<(usize, &str)>> = FxHashMap::default();
        for (index, step) in steps.iter().enumerate() {
            for file in &step.made {
                makers.entry(&file.content).or_default().push((index, &file.name));
            }
        }
        let is_counted = vec![false; steps.len()];
        Account {
            steps,
            store,
            makers,
            is_counted,
            waiting: Vec::new(),
            unexplained: FxHashMap::default(),
            of_files: Vec::new(),
        }
    }

    /// Returns the step's label.
    fn count(&mut self, index: usize) -> String {
        if !std::mem::replace(&mut self.is_counted[index], true) {
            self.waiting.push(index);
        }
        let step = &self.steps[index];
        let is_alike = |other: &&Step| other.name == step.name && other.key.as_os_str().is_empty();
        let name = if matches!(step.evidence, Evidence::Link { .. }) { bare(&step.name) } else { &step.name };
        match self.steps[..index].iter().rev().take_while(is_alike).count() {
            0 => name.to_owned(),
            earlier => format!("{name} ({})", earlier + 1),
        }
    }

    /// The step that made a file, and whether under that very name. Several sources may give one object.
    fn maker(&self, file: &Stored) -> Option<(usize, bool)> {
        let likeness = |name: &str| (name == file.name, bare(name) == bare(&file.name));
        let (index, name) = self.makers.get(&file.content)?.iter().max_by_key(|(_, name)| likeness(name))?;
        Some((*index, *name == file.name))
    }

    fn add_left_behind(&mut self, file: Stored) -> Result<()> {
        let Some((index, is_as_made)) = self.maker(&file) else { return self.add_unexplained(&file) };
        let label = self.count(index);
        if !is_as_made {
            self.of_files.push(Exhibit { name: file.name, compiled: None, matter: Matter::Copy(label + "\n") });
        }
        Ok(())
    }

    /// Makes sure that an input of a link or an archive is compared, and returns its label.
    fn add_input(&mut self, called: &str, file: &Stored) -> Result<String> {
        if let Some((index, _)) = self.maker(file) {
            return Ok(self.count(index));
        }
        let names = self.unexplained.get(&file.content);
        if !names.is_some_and(|names| names.iter().any(|name| bare(name) == bare(&file.name))) {
            self.add_unexplained(file)?;
        }
        Ok(called.to_owned())
    }

    fn add_unexplained(&mut self, file: &Stored) -> Result<()> {
        static COMMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?ms)/\*.*?\*/|^\s*#[^\n]*").expect("it is valid"));
        self.unexplained.entry(file.content.clone()).or_default().push(file.name.clone());
        let (digest, content) = (file.content.clone(), fs::read(self.store.path(&file.content))?);
        let matter = match (Binary::of(&content), str::from_utf8(&content)) {
            (Some(Binary::Bitcode), _) => {
                Matter::Ir(Ir { ir: digest, object: None, code: None, mir: BTreeMap::new(), link: Linked::default() })
            }
            (Some(Binary::Archive), _) if let Ok(members) = members(&content) => {
                Matter::Text("members", self.add_members(&file.name, &members)?)
            }
            (None, Ok(script)) => {
                let script = COMMENT.replace_all(script, "");
                let lines = script.lines().map(str::trim_end).filter(|line| !line.is_empty());
                Matter::Text("linker script", lines.flat_map(|line| [line, "\n"]).collect())
            }
            _ => Matter::Bytes(digest),
        };
        self.of_files.push(Exhibit { name: file.name.clone(), compiled: None, matter });
        Ok(())
    }

    /// Returns a line for each.
    fn add_members(&mut self, archive: &str, members: &[(String, &[u8])]) -> Result<String> {
        let mut lines = String::new();
        for (name, content) in members {
            // A member of a thin archive is a file of its own.
            if content.is_empty() {
                lines += name;
            } else {
                let member = Stored { name: format!("{archive}({name})"), content: self.store.put(content)? };
                lines += &self.add_input(name, &member)?;
            }
            lines.push('\n');
        }
        Ok(lines)
    }

    fn exhibit(&mut self, step: &Step) -> Result<Exhibit> {
        let (extension, matter) = match step.evidence.clone() {
            Evidence::Source { ir, object } => (
                Some("ll".to_owned()),
                Matter::Ir(Ir { ir, code: object.clone(), object, mir: BTreeMap::new(), link: Linked::default() }),
            ),
            Evidence::Crate { ir, mir, link } => {
                let code =
                    step.made.iter().find(|file| !file.name.ends_with(".rmeta")).map(|file| file.content.clone());
                (Some("ll".to_owned()), Matter::Ir(Ir { ir, object: None, code, mir, link: self.add_link(link)? }))
            }
            Evidence::Object { content, extension, link } => {
                self.add_link(link)?;
                (Some(extension), Matter::Bytes(content))
            }
            Evidence::Link { link, program } => (None, Matter::Link(Linked { program, ..self.add_link(link)? })),
        };
        let compiled = extension.map(|extension| (step.detail.clone(), extension));
        Ok(Exhibit { name: step.name.clone(), compiled, matter })
    }

    fn add_link(&mut self, link: Link) -> Result<Linked> {
        let mut linked = Linked { compiler: link.compiler, ..Linked::default() };
        for argument in &link.arguments {
            let line = match argument {
                Argument::Given(word) | Argument::Added(word) => word.clone(),
                Argument::File(called, file) => {
                    linked.inputs.push(file.content.clone());
                    self.add_input(called, file)?
                }
                // A macro has no step.
                Argument::Crate(key) => match self.steps.iter().rposition(|step| step.key == *key) {
                    Some(index) => format!("crate {}", self.count(index)),
                    None => continue,
                },
            };
            linked.all.extend([&line, "\n"]);
            if !matches!(argument, Argument::Added(_)) {
                linked.given.extend([&line, "\n"]);
            }
        }
        Ok(linked)
    }
}

/// The last part of a path, or of `archive(member)`.
pub fn bare(name: &str) -> &str {
    let member = name.strip_suffix(')').and_then(|name| name.rsplit_once('(')).map(|(_, member)| member);
    member.unwrap_or(name).rsplit('/').next().unwrap_or(name)
}
