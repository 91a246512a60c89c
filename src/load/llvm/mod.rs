//! The one door to LLVM. All that irdiff asks of it is to parse a module and print it.
//!
//! Behind the door is the [`embedded`] LLVM, a [`library`] of the user's, or their [`opt`]. The first two run
//! [`in_process`], under a [`guard`]. [`choice`] finds the latter two in the usual [`places`].

mod api;
mod choice;
mod embedded;
mod guard;
mod in_process;
mod library;
mod module;
mod opt;
mod options;
mod places;
mod printed;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;

use super::Source;
pub use choice::{Hints, look_beside, name_llvm, named, newer};
use embedded::Embedded;
pub use guard::exit_on_crash;
use in_process::InProcess;
use library::Library;
use opt::Opt;
pub use options::{allow_incomplete_ir, allows_incomplete_ir};
pub use printed::{Complaint, Printed, Route};

pub struct Llvm {
    version: [u32; 3],
    reader: Reader,
}

enum Reader {
    Embedded,
    Library(PathBuf, Box<Library>),
    Opt(PathBuf, Opt),
}

impl Llvm {
    pub fn embedded() -> &'static Llvm {
        static EMBEDDED: LazyLock<Llvm> =
            LazyLock::new(|| Llvm { version: Embedded.api().version(), reader: Reader::Embedded });
        &EMBEDDED
    }

    fn open(path: &Path, is_library: bool) -> Result<Llvm> {
        if is_library {
            let library = Box::new(Library::load(path)?);
            Ok(Llvm { version: library.api().version(), reader: Reader::Library(path.to_owned(), library) })
        } else {
            let (opt, version) = Opt::start(path)?;
            Ok(Llvm { version, reader: Reader::Opt(path.to_owned(), opt) })
        }
    }

    pub fn major(&self) -> u32 {
        self.version[0]
    }

    /// As in `22.1.8`.
    pub fn version(&self) -> String {
        self.version.map(|number| number.to_string()).join(".")
    }

    pub fn is_embedded(&self) -> bool {
        matches!(self.reader, Reader::Embedded)
    }

    /// It fails if LLVM does, and gives a complaint if the input is to blame.
    pub fn parse_and_print(&self, source: &Source, route: Route) -> Result<Result<Printed, Complaint>> {
        let answer = match &self.reader {
            Reader::Embedded => in_process::parse_and_print(&Embedded, source, route),
            Reader::Library(_, library) => in_process::parse_and_print(&**library, source, route),
            Reader::Opt(_, opt) => opt.parse_and_print(source, route),
        };
        Ok(answer?.map(|printed| Printed { spelling: self.major(), ..printed }))
    }
}

impl fmt::Display for Llvm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "LLVM {}", self.version())?;
        match &self.reader {
            Reader::Embedded => Ok(()),
            Reader::Library(path, _) | Reader::Opt(path, _) => write!(f, " ({})", path.display()),
        }
    }
}
