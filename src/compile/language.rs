//! The languages that irdiff knows a compiler for.

use std::path::Path;

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// C or C++.
    C,
    Rust,
}

impl Language {
    pub fn of(file: &Path) -> Option<Language> {
        match file.extension()?.to_str()? {
            "c" | "i" | "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" => Some(Language::C),
            "rs" => Some(Language::Rust),
            _ => None,
        }
    }

    pub fn default_command(self, is_for_proof: bool) -> Result<Vec<String>> {
        let (compiler, flags) = match self {
            Language::Rust => ("rustc".to_owned(), "-O"),
            // The optimizer can erase an overflow that the edit brought in.
            Language::C if is_for_proof => (clang()?, "-O2 -Xclang -disable-llvm-passes"),
            Language::C => (clang()?, "-O2"),
        };
        Ok([compiler].into_iter().chain(flags.split(' ').map(str::to_owned)).collect())
    }
}

/// `clang`, or else the newest `clang-N`.
fn clang() -> Result<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let files = std::env::split_paths(&path).flat_map(|folder| folder.read_dir()).flatten().flatten();
    let mut majors: Vec<u32> =
        files.filter_map(|file| file.file_name().to_str()?.strip_prefix("clang-")?.parse().ok()).collect();
    majors.sort_unstable();
    let mut names = ["clang".to_owned()].into_iter().chain(majors.iter().rev().map(|major| format!("clang-{major}")));
    names.find(|name| which::which(name).is_ok()).context("there is no clang on PATH; --with COMMAND names a compiler")
}
