//! What a launcher tells of one compile or link.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::builds::exchange::{self, AnyPath, Exchange};
use crate::rust_library::Mir;

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    /// That of its source, its crate or the file that it links.
    pub name: String,
    /// Tells it from others of that name.
    pub detail: String,
    /// What another crate knows it by. Empty unless it is a crate.
    pub key: AnyPath,
    pub time: SystemTime,
    /// The step counts if this file is there after the build, as that of a probe is not. Otherwise, and for a
    /// dependency, it counts only if something that counts was made from it.
    pub anchor: Option<AnyPath>,
    /// The files that need no other comparison than that of this step.
    pub made: Vec<Stored>,
    pub evidence: Evidence,
}

/// What is compared of a step.
#[derive(Clone, Serialize, Deserialize)]
pub enum Evidence {
    Source {
        ir: Digest,
        object: Option<Digest>,
    },
    Crate {
        ir: Digest,
        mir: Mir,
        link: Link,
    },
    /// What gcc or an assembler made, or the library of a dependency.
    Object {
        content: Digest,
        extension: String,
        link: Link,
    },
    Link {
        link: Link,
        /// The program, if the same arguments and inputs must give the same one.
        program: Option<Digest>,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Link {
    /// Tells apart the compilers, each of which adds other arguments of its own.
    pub compiler: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Argument {
    /// One that the build gave.
    Given(String),
    /// One that the compiler added.
    Added(String),
    /// A file of the repository's or the build's, with what the command calls it.
    File(String, Stored),
    /// The key of a step.
    Crate(AnyPath),
}

/// A file as it was at one moment of the build.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    pub name: String,
    pub content: Digest,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(String);

/// Keeps files by their content, since a build may overwrite or remove them.
pub struct Store<'e>(pub &'e Exchange);

impl Digest {
    pub fn of(content: &[u8]) -> Digest {
        Digest(Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

impl Store<'_> {
    pub fn put(&self, content: &[u8]) -> Result<Digest> {
        let digest = Digest::of(content);
        let path = self.0.path("store", &digest.0)?;
        if !path.exists() {
            exchange::write_bytes(&path, content)?;
        }
        Ok(digest)
    }

    pub fn put_file(&self, path: &Path) -> Result<Digest> {
        self.put(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?)
    }

    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.0.0.join("store").join(&digest.0)
    }
}
