//! Where an LLVM may be installed. The working directory is never among those places.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustc_hash::FxHashSet;

/// Distributions put each version under a prefix of its own, or all libraries into one folder.
const SYSTEM_PREFIXES: [&str; 7] = [
    "/usr/local",
    "/usr",
    "/usr/lib/llvm*",
    "/usr/lib64/llvm*",
    "/usr/lib/llvm/*",
    "/usr/local/opt/llvm*",
    "/opt/homebrew/opt/llvm*",
];

/// A file that is named as a part of LLVM is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub path: PathBuf,
    /// What its name says. A plain `opt` has to be asked.
    pub major: Option<u32>,
    pub is_library: bool,
}

impl Candidate {
    /// Knows `libLLVM.so.23.1`, `libLLVM-23.so`, `libLLVM-24git.so`, `libLLVM.dylib`, `opt` and `opt-23`.
    fn of(path: PathBuf) -> Option<Candidate> {
        let name = path.file_name()?.to_str()?;
        let is_library = is_library(&path);
        let rest = name.strip_prefix(if is_library { "libLLVM" } else { "opt" })?;
        let rest = rest.strip_prefix(".so").or_else(|| rest.strip_prefix(".dylib")).unwrap_or(rest);
        let major = if rest.is_empty() { None } else { Some(leading_number(rest.strip_prefix(['-', '.'])?)?) };
        path.is_file().then_some(Candidate { path, major, is_library })
    }
}

pub fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.contains(".so.") || name.ends_with(".so") || name.ends_with(".dylib")
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// Those in a folder that the user named: a prefix or a build tree, or its `bin` or `lib`.
pub fn within(folder: &Path) -> Vec<Candidate> {
    distinct(under_prefix(folder).into_iter().chain(candidates_in(folder)))
}

/// All at hand: beside `compilers`, on `PATH`, in rustc's sysroot, and in the system's folders, in that order.
pub fn at_hand(compilers: &[PathBuf]) -> Vec<Candidate> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<PathBuf> = env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    let mut found: Vec<Candidate> = compilers.iter().flat_map(|compiler| beside(compiler)).collect();
    for folder in &folders {
        for program in files_in(folder).filter(|program| comes_with_llvm(program)) {
            found.extend(beside(&program));
            found.extend(Candidate::of(program));
        }
    }
    let system = SYSTEM_PREFIXES.iter().flat_map(|pattern| glob::glob(pattern)).flatten().flatten();
    found.extend(sysroots(&folders).into_iter().chain(system).flat_map(|prefix| under_prefix(&prefix)));
    distinct(found)
}

/// As in `clang`, `clang-23` and `opt`.
fn comes_with_llvm(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-');
    matches!(stem, "clang" | "opt" | "llc" | "llvm-config")
}

/// `/usr/bin/clang-23` is a link into the prefix of its LLVM.
fn beside(program: &Path) -> Vec<Candidate> {
    let Ok(program) = program.canonicalize() else { return Vec::new() };
    let Some(programs) = program.parent() else { return Vec::new() };
    programs.parent().map(libraries_under).into_iter().flatten().chain(candidates_in(programs)).collect()
}

/// That of rustc, and under rustup those of the other toolchains.
fn sysroots(folders: &[PathBuf]) -> Vec<PathBuf> {
    let Some(rustc) = folders.iter().map(|folder| folder.join("rustc")).find(|rustc| rustc.is_file()) else {
        return Vec::new();
    };
    let mut command = Command::new(rustc);
    // A rust-toolchain.toml in the working directory could name any program as rustc.
    command.args(["--print", "sysroot"]).current_dir("/").env("RUSTUP_AUTO_INSTALL", "0").stdin(Stdio::null());
    let printed = command.output().map(|output| output.stdout).unwrap_or_default();
    let sysroot = PathBuf::from(String::from_utf8_lossy(&printed).trim_end());
    let toolchains = sysroot.parent().filter(|parent| parent.ends_with("toolchains"));
    let others: Vec<PathBuf> = toolchains.into_iter().flat_map(files_in).collect();
    [sysroot].into_iter().chain(others).filter(|sysroot| sysroot.is_absolute()).collect()
}

fn under_prefix(prefix: &Path) -> Vec<Candidate> {
    libraries_under(prefix).into_iter().chain(candidates_in(&prefix.join("bin"))).collect()
}

fn libraries_under(prefix: &Path) -> Vec<Candidate> {
    let by_architecture = format!("lib/{}-linux-gnu", env::consts::ARCH);
    ["lib", "lib64", &by_architecture].iter().flat_map(|folder| candidates_in(&prefix.join(folder))).collect()
}

fn candidates_in(folder: &Path) -> Vec<Candidate> {
    files_in(folder).filter_map(Candidate::of).collect()
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut files: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path()).collect();
    files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    files.into_iter()
}

/// One for each file, under a name with a version if it has any. Most names are links.
fn distinct(candidates: impl IntoIterator<Item = Candidate>) -> Vec<Candidate> {
    let resolved =
        candidates.into_iter().filter_map(|candidate| Some((candidate.path.canonicalize().ok()?, candidate)));
    let resolved: Vec<(PathBuf, Candidate)> = resolved.collect();
    let versioned: FxHashSet<&PathBuf> =
        resolved.iter().filter(|(_, candidate)| candidate.major.is_some()).map(|(file, _)| file).collect();
    let mut seen = FxHashSet::default();
    let best_named = resolved.iter().filter(|(file, candidate)| candidate.major.is_some() || !versioned.contains(file));
    best_named.filter(|(file, _)| seen.insert(file)).map(|(_, candidate)| candidate.clone()).collect()
}
