//! What a command of clang is going to do, by clang's own account.
//!
//! `clang -###` prints the programs that it would run. Reading that spares irdiff from knowing clang's options.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// The files that go through LLVM's passes.
    pub sources: Vec<Translation>,
    /// The files that are only preprocessed or assembled.
    pub other_inputs: Vec<OsString>,
    pub link: Option<Link>,
}

#[derive(Serialize, Deserialize)]
pub struct Translation {
    pub source: OsString,
    pub output: OsString,
    /// Dependency files and the like.
    pub side_outputs: Vec<OsString>,
    pub is_for_lto: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub output: OsString,
    /// Whether the linker has an LLVM that takes `-plugin-opt`.
    pub has_llvm: bool,
}

impl Outline {
    /// `None` if it was not clang that printed this.
    pub fn parse(printed: &[u8]) -> Option<Outline> {
        memchr::memmem::find(printed, b"\nInstalledDir: ")?;
        let mut outline = Outline::default();
        for line in printed.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b" \"")) {
            let words: Vec<OsString> = shlex::bytes::split(line)?.into_iter().map(OsString::from_vec).collect();
            outline.add(&words);
        }
        Some(outline)
    }

    pub fn links_with_llvm(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.has_llvm)
    }

    /// Whether it has several sources, or links what may be bitcode. Each run of LLVM numbers its passes anew.
    pub fn runs_llvm_again(&self) -> bool {
        let may_link_bitcode = self.sources.iter().all(|source| source.is_for_lto);
        self.sources.len() > 1 || (self.links_with_llvm() && may_link_bitcode)
    }

    fn add(&mut self, job: &[OsString]) {
        let has = |option: &str| job.iter().any(|word| word == option);
        let has_start = |start: &str| job.iter().any(|word| word.as_encoded_bytes().starts_with(start.as_bytes()));
        let value = |option: &str| job.windows(2).rfind(|pair| pair[0] == option).map(|pair| pair[1].clone());
        let (Some(output), Some(input)) = (value("-o"), job.last().cloned()) else { return };
        if has("-cc1") && ["-emit-obj", "-emit-llvm-bc", "-emit-llvm", "-S"].into_iter().any(has) {
            let sides = ["-dependency-file", "-split-dwarf-output", "-coverage-notes-file", "-opt-record-file"];
            let side_outputs = sides.into_iter().filter_map(value).collect();
            self.sources.push(Translation { source: input, output, side_outputs, is_for_lto: has_start("-flto=") });
        } else if has("-cc1") || has("-cc1as") || is_named(&job[0], "as") {
            self.other_inputs.push(input);
        } else {
            self.link = Some(Link { output, has_llvm: has_start("-plugin-opt=") || is_named(&job[0], "ld.lld") });
        }
    }
}

/// Allows for a target before the name and a version after it.
fn is_named(program: &OsStr, name: &str) -> bool {
    Path::new(program).file_name().unwrap_or_default().to_string_lossy().split('-').any(|word| word == name)
}
