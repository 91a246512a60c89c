//! The pairs of files that a review covers, wherever they are kept.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::blob::Blob;
use super::files::{have_same_bytes, shown};
use super::order::Contest;
use super::snapshots::{Beginning, beginning};
use crate::diff::{Holder, Subject};
use crate::load::{Source, is_stdin};
use crate::pair::{Pair, Side};

#[derive(Default)]
pub struct Listing {
    /// In the order of their paths.
    pub files: Vec<FilePair>,
    pub holder: Holder,
    /// The files that differ, but are not compared.
    pub passed_over: Vec<(PassedOver, PathBuf)>,
    /// Whether git knows of IR that did not change. Then a listing without IR is no sign of a mistake.
    pub omits_unchanged_ir: bool,
}

/// Why a file is not compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PassedOver {
    Extension,
    Excluded,
    NoIr,
    NoBitcode,
}

/// Says why the file at a relative path is not to be compared, if it is not.
pub type Filter<'a> = &'a dyn Fn(&Path) -> Option<PassedOver>;

#[derive(Clone)]
pub struct FilePair {
    /// Relative to the two directories, or to the repository. They differ only if the file was renamed.
    pub paths: Pair<PathBuf>,
    pub contents: Pair<Option<Content>>,
    pub holds: Holds,
    /// The machine code that was made from the two, if it is in other files.
    pub objects: Option<Pair<PathBuf>>,
}

/// What a pair of files is compared as.
#[derive(Clone)]
pub enum Holds {
    /// A module, or a container of modules.
    Ir,
    /// An object of machine code, less its noise; or any other file, as it is.
    Bytes,
    /// Lines of text, with what the report calls them, such as `link arguments`.
    Text(&'static str),
    /// No file, but the order of the members of two archives.
    Order(Vec<Contest>),
}

#[derive(Clone)]
pub enum Content {
    File {
        path: PathBuf,
        name: String,
    },
    Blob(Blob),
    Memory {
        bytes: Vec<u8>,
        name: String,
    },
    Loaded(Source),
    /// With the whole message.
    Unreadable(String),
}

impl FilePair {
    pub fn new(path: PathBuf, contents: Pair<Option<Content>>) -> FilePair {
        FilePair { paths: Pair::new(path.clone(), path), contents, holds: Holds::Ir, objects: None }
    }

    /// The side that has the file, if the other does not.
    pub fn only_in(&self) -> Option<Side> {
        self.contents.as_ref().map(Option::as_ref).only().map(|(side, _)| side)
    }

    pub fn subject(&self) -> Subject {
        if self.paths.agrees() {
            Subject::File(shown(&self.paths.right))
        } else {
            Subject::RenamedFile(self.paths.as_ref().map(|path| shown(path)))
        }
    }

    /// Whether both sides are files on disk with the same bytes. That is known without holding them in memory.
    pub fn are_identical_files(&self) -> bool {
        match (&self.contents.left, &self.contents.right) {
            (Some(Content::File { path: left, .. }), Some(Content::File { path: right, .. })) => {
                have_same_bytes(Pair::new(left, right)).unwrap_or(false)
            }
            _ => false,
        }
    }

    /// Whether a file that both sides have begins as a module does, whatever its name.
    pub fn is_ir_by_content(&self) -> bool {
        let is_module = |content: &Content| {
            let source = content.read_start().and_then(|start| Source::new("", &start));
            source.is_ok_and(|source| beginning(&source) == Beginning::Module)
        };
        self.contents
            .as_ref()
            .map(Option::as_ref)
            .both()
            .is_some_and(|both| is_module(both.right) || is_module(both.left))
    }

    pub fn read(&self) -> Result<Pair<Option<Source>>> {
        self.contents.as_ref().map(|content| content.as_ref().map(Content::read).transpose()).transpose()
    }

    /// The bytes as they are stored. A side that lacks the file has none.
    pub fn read_raw(&self) -> Result<Pair<Vec<u8>>> {
        let read = |content: &Option<Content>| content.as_ref().map_or(Ok(Vec::new()), |file| Ok(file.read_raw()?.0));
        self.contents.as_ref().map(read).transpose()
    }
}

impl Content {
    pub fn file(path: PathBuf) -> Content {
        Content::File { name: shown(&path), path }
    }

    pub fn read(&self) -> Result<Source> {
        match self {
            Content::File { path, name } => {
                // The path `-` is a file here, not standard input.
                let mut source = Source::read(if is_stdin(path) { Path::new("./-") } else { path })?;
                source.name.clone_from(name);
                Ok(source)
            }
            Content::Memory { bytes, name } => Source::new(name, bytes),
            Content::Loaded(source) => Ok(source.clone()),
            Content::Blob(blob) => Source::new(&blob.name, &blob.read()?),
            Content::Unreadable(message) => bail!("{message}"),
        }
    }

    /// Enough to tell what it holds. It may be a film.
    fn read_start(&self) -> Result<Vec<u8>> {
        const ENOUGH: u64 = 1 << 16;
        let mut start = Vec::new();
        match self {
            Content::File { path, .. } => _ = fs::File::open(path)?.take(ENOUGH).read_to_end(&mut start)?,
            Content::Blob(blob) => start = blob.read_start(ENOUGH)?,
            _ => start = self.read_raw()?.0,
        }
        Ok(start)
    }

    /// The bytes as they are stored, and what messages call them.
    pub fn read_raw(&self) -> Result<(Vec<u8>, &str)> {
        match self {
            Content::File { path, name } => Ok((fs::read(path).with_context(|| format!("cannot read {name}"))?, name)),
            Content::Memory { bytes, name } => Ok((bytes.clone(), name)),
            Content::Loaded(source) => Ok((source.content().to_vec(), &source.name)),
            Content::Blob(blob) => Ok((blob.read()?, &blob.name)),
            Content::Unreadable(message) => bail!("{message}"),
        }
    }
}
