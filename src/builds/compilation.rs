//! One run of LLVM's optimizer within a build.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::hash::hash;
use crate::passes::compiler::{Compiler, Driver, Stages, Surroundings};
use crate::review::files::shown;

#[derive(Clone, Serialize, Deserialize)]
pub struct Compilation {
    pub kind: Kind,
    /// A command that does this and nothing else.
    pub command: Vec<OsString>,
    pub surroundings: Surroundings,
    /// The file for whose sake the build runs it. Once that is removed, the build runs it again.
    pub target: OsString,
    /// Whether it prepares or performs LTO.
    pub has_lto: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Kind {
    /// clang compiles one file.
    Source {
        path: OsString,
        /// All that it writes, the object first.
        outputs: Vec<OsString>,
        /// Whether it was cut out of a command that also links. Its object is then a file of irdiff's.
        is_cut_out: bool,
    },
    Crate {
        /// With `(bin)` or the like after it, unless it is a library.
        name: String,
        root: OsString,
    },
    /// clang runs the linker.
    Link,
}

/// What a command of a build turns out to be.
pub enum Call {
    /// To be run in this order.
    Compilations(Vec<Compilation>),
    /// It compiles a part of the program that irdiff cannot follow: this part.
    Unseen(String),
    /// A probe, or anything else that is no part of the program.
    Other,
}

impl Compilation {
    /// The same in each run of a build. It can be the name of a file.
    pub fn id(&self) -> String {
        format!("{:016x}", hash((&self.surroundings.directory, &self.target, self.source())))
    }

    /// Its source file, or the root of its crate.
    pub fn source(&self) -> Option<PathBuf> {
        match &self.kind {
            Kind::Source { path, .. } | Kind::Crate { root: path, .. } => Some(self.resolve(path)),
            Kind::Link => None,
        }
    }

    /// A path of its command, made absolute.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        Path::new(&self.surroundings.directory).join(path)
    }

    /// The crate's name, or the path of the source or the linked file, from `base` if it is below that.
    pub fn name(&self, base: &Path) -> String {
        match &self.kind {
            Kind::Source { path, .. } => self.relative(path, base),
            Kind::Crate { name, .. } => name.clone(),
            Kind::Link => self.relative(&self.target, base),
        }
    }

    pub fn relative(&self, path: impl AsRef<Path>, base: &Path) -> String {
        let path = self.resolve(path);
        let real_folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        let path = real_folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name));
        shown(path.strip_prefix(base).unwrap_or(&path))
    }

    /// As in `file src/lvm.c`.
    pub fn title(&self, base: &Path) -> String {
        let noun = match self.kind {
            Kind::Source { .. } => "file",
            Kind::Crate { .. } => "crate",
            Kind::Link => "the link of",
        };
        format!("{noun} {}", self.name(base))
    }

    pub fn is_crate(&self, wanted: &str) -> bool {
        matches!(&self.kind, Kind::Crate { name, .. } if is_crate(name, wanted))
    }

    pub fn compiler(&self) -> Compiler {
        let (driver, stages) = match self.kind {
            Kind::Source { .. } => (Driver::Clang, Stages::Compile),
            Kind::Crate { .. } => (Driver::Rustc, Stages::Compile),
            Kind::Link => (Driver::Clang, Stages::Link),
        };
        Compiler::of_build(&self.command, driver, stages, self.surroundings.clone())
    }
}

/// Whether `--crate wanted` means the crate of this name. cargo's names may have `-` where rustc's have `_`.
pub fn is_crate(name: &str, wanted: &str) -> bool {
    let wanted = wanted.replace('-', "_");
    name == wanted || name.split(' ').next() == Some(&wanted)
}
