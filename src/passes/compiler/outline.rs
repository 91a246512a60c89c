//! What a command of clang or gcc is going to do, by the compiler's own account.
//!
//! `-###` prints the programs that it would run. Reading that spares irdiff from knowing their options.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// The line in which the compiler gives its version.
    pub compiler: String,
    pub is_clang: bool,
    /// The files that go through LLVM's passes.
    pub sources: Vec<Translation>,
    /// The files that are only preprocessed or assembled, and all that gcc compiles.
    pub other_inputs: Vec<Translation>,
    pub link: Option<Link>,
}

/// The way of one input, through one job or several.
#[derive(Default, Serialize, Deserialize)]
pub struct Translation {
    pub source: OsString,
    pub output: OsString,
    /// Dependency files, what one job hands to the next, and the like.
    pub side_outputs: Vec<OsString>,
    pub dependency_file: Option<OsString>,
    /// Whether the output is IR, assembly or an object.
    pub is_code: bool,
    pub is_for_lto: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub output: OsString,
    /// The linker and its arguments.
    pub command: Vec<OsString>,
    /// Whether the linker has an LLVM that takes `-plugin-opt`.
    pub has_llvm: bool,
}

/// One of the programs that the compiler runs, with its arguments.
struct Job(Vec<OsString>);

impl Outline {
    /// `None` if neither clang nor gcc printed this, or if it does not tell what is compiled.
    pub fn parse(printed: &[u8]) -> Option<Outline> {
        let lines = || printed.split(|&byte| byte == b'\n');
        let is_clang = lines().any(|line| line.starts_with(b"InstalledDir: "));
        if !is_clang && !lines().any(|line| line.starts_with(b"COLLECT_GCC=")) {
            return None;
        }
        let version = lines().map(String::from_utf8_lossy).find(|line| line.to_lowercase().contains("version "));
        let mut outline = Outline { compiler: version.unwrap_or_default().into(), is_clang, ..Outline::default() };

        // Each with whether it goes through LLVM.
        let mut translations: Vec<(Translation, bool)> = Vec::new();
        for line in lines().filter(|line| line.starts_with(if is_clang { b" \"" } else { b" " })) {
            let job = Job(shlex::bytes::split(line)?.into_iter().map(OsString::from_vec).collect());
            let Some(output) = job.output() else { continue };
            if !job.translates() {
                let has_llvm = is_clang && (job.has_start("-plugin-opt=") || job.is_named("ld.lld"));
                outline.link.get_or_insert(Link { output, has_llvm, command: job.0 });
                continue;
            }
            if !translations.last().is_some_and(|(last, _)| job.reads(&last.output)) {
                translations.push((Translation { source: job.input()?, ..Translation::default() }, false));
            }
            let (translation, has_llvm) = translations.last_mut()?;
            translation.add(&job, output);
            *has_llvm |= job.runs_llvm();
        }
        for (translation, has_llvm) in translations {
            if has_llvm { &mut outline.sources } else { &mut outline.other_inputs }.push(translation);
        }
        Some(outline)
    }

    pub fn translations(&self) -> impl Iterator<Item = &Translation> {
        self.sources.iter().chain(&self.other_inputs)
    }

    pub fn links_with_llvm(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.has_llvm)
    }

    /// Whether it has several sources, or links what may be bitcode. Each run of LLVM numbers its passes anew.
    pub fn runs_llvm_again(&self) -> bool {
        let may_link_bitcode = self.sources.iter().all(|source| source.is_for_lto);
        self.sources.len() > 1 || (self.links_with_llvm() && may_link_bitcode)
    }
}

impl Translation {
    fn add(&mut self, job: &Job, output: OsString) {
        let handed_on = std::mem::replace(&mut self.output, output);
        self.side_outputs.extend(Some(handed_on).filter(|file| !file.is_empty() && file != "-"));
        let sides = ["-dependency-file", "-split-dwarf-output", "-coverage-notes-file", "-opt-record-file"];
        self.side_outputs.extend(sides.into_iter().filter_map(|option| job.value(option)));
        self.dependency_file = self.dependency_file.take().or(job.value("-dependency-file"));
        self.is_for_lto |= job.runs_llvm() && job.has_start("-flto=");
        self.is_code = if job.has("-cc1") {
            job.runs_llvm()
        } else {
            !job.has("-E") && !job.has("-fsyntax-only") && !job.has_start("--output-pch")
        };
    }
}

impl Job {
    fn has(&self, option: &str) -> bool {
        self.0.iter().any(|word| word == option)
    }

    fn has_start(&self, start: &str) -> bool {
        self.0.iter().any(|word| word.as_encoded_bytes().starts_with(start.as_bytes()))
    }

    fn value(&self, option: &str) -> Option<OsString> {
        self.0.windows(2).rfind(|pair| pair[0] == option).map(|pair| pair[1].clone())
    }

    /// Allows for a target before the name and a version after it.
    fn is_named(&self, name: &str) -> bool {
        let program = self.0.first().and_then(|program| Path::new(program).file_name());
        program.unwrap_or_default().to_string_lossy().split('-').any(|word| word == name)
    }

    fn runs_llvm(&self) -> bool {
        self.has("-cc1") && ["-emit-obj", "-emit-llvm-bc", "-emit-llvm", "-S"].iter().any(|action| self.has(action))
    }

    /// Whether it preprocesses, compiles or assembles. gcc tells each of its front ends to be quiet.
    fn translates(&self) -> bool {
        self.has("-cc1") || self.has("-cc1as") || self.has("-quiet") || self.is_named("as")
    }

    fn output(&self) -> Option<OsString> {
        self.value("-o").or_else(|| self.is_named("collect2").then(|| "a.out".into()))
    }

    fn reads(&self, file: &OsStr) -> bool {
        let is_piped = file == "-" && self.is_named("as");
        is_piped || self.0.windows(2).any(|pair| pair[0] != "-o" && pair[1] == file)
    }

    fn input(&self) -> Option<OsString> {
        if self.has("-cc1") || self.has("-cc1as") {
            self.0.last().cloned()
        } else if self.is_named("as") {
            self.0.iter().skip_while(|word| *word != "-o").nth(2).cloned()
        } else {
            let is_input = |pair: &&[OsString]| pair[0] != "-include" && is_source(&pair[1]);
            self.0.windows(2).find(is_input).map(|pair| pair[1].clone())
        }
    }
}

/// Whether a word names a file of C, of its kin, or of assembly.
pub fn is_source(word: &OsStr) -> bool {
    const ENDINGS: [&str; 11] = ["c", "cc", "cpp", "cxx", "c++", "C", "m", "mm", "i", "ii", "S"];
    let is_option = word.as_encoded_bytes().starts_with(b"-");
    !is_option && Path::new(word).extension().is_some_and(|ending| ENDINGS.map(OsStr::new).contains(&ending))
}
