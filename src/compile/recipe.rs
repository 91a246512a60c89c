//! The command that turns one source into textual IR.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::Language;
use crate::passes::compiler::driver::values;
use crate::passes::compiler::{Driver, look_for_llvm_beside};
use crate::rust_library::with_path;

/// A compiler and its flags.
pub struct Recipe {
    words: Vec<String>,
    driver: Driver,
}

/// What the code is told that its file is called. That shows in asserts, in panics and in the names of Rust's symbols.
#[derive(Clone)]
pub enum Naming {
    AsItIs,
    /// A name that it shares with the other side's.
    Shared(PathBuf),
}

impl Naming {
    pub fn shared_by(one: &Path, other: &Path) -> Naming {
        match one.file_name() {
            _ if one == other => Naming::AsItIs,
            Some(name) if other.file_name() == Some(name) => Naming::Shared(name.into()),
            _ => Naming::Shared(Path::new("input").with_extension(one.extension().unwrap_or_default())),
        }
    }
}

impl Recipe {
    /// The optimizing build of the usual compiler.
    pub fn default_for(language: Language, is_for_proof: bool) -> Result<Recipe> {
        Ok(Recipe::new(language.default_command(is_for_proof)?, Some(language)))
    }

    /// From what `--with` gives, which no shell sees. Flags alone are added to the usual command.
    pub fn parse(text: &str, language: Option<Language>) -> Result<Recipe> {
        let words = shlex::split(text).with_context(|| format!("--with `{text}` lacks a closing quote"))?;
        if words.first().is_some_and(|first| !first.starts_with('-')) {
            return Ok(Recipe::new(words, language));
        }
        let usual = language.with_context(|| format!("--with `{text}` names no compiler"))?.default_command(false)?;
        Ok(Recipe::new([usual, words].concat(), language))
    }

    fn new(words: Vec<String>, language: Option<Language>) -> Recipe {
        look_for_llvm_beside(&words);
        // It may come after a wrapper. Most other front ends of LLVM take clang's flags.
        let named = words.iter().take_while(|word| !word.starts_with('-')).find_map(|word| Driver::of(word));
        let driver = named.unwrap_or(if language == Some(Language::Rust) { Driver::Rustc } else { Driver::Clang });
        Recipe { words, driver }
    }

    pub fn program(&self) -> &str {
        &self.words[0]
    }

    /// Whether its input is IR.
    pub fn is_opt(&self) -> bool {
        self.driver == Driver::Opt
    }

    /// Whether other crates are to use what it makes. Any other kind of crate has all its code in its IR.
    pub fn makes_rust_library(&self) -> bool {
        let mut kinds = values(&self.words, "--crate-type").flat_map(|kinds| kinds.split(','));
        let has_library = !self.has("--crate-type") || kinds.any(|kind| matches!(kind, "lib" | "rlib" | "dylib"));
        self.driver == Driver::Rustc && has_library && !self.has("--test")
    }

    /// Without an `output` for the IR, the caller says what to emit.
    pub fn command(&self, file: &Path, naming: &Naming, output: Option<&Path>) -> Command {
        // It must not pass for an option, or for a file of options.
        let is_misleading = file.as_os_str().as_encoded_bytes().first().is_some_and(|first| b"-@".contains(first));
        let file = if is_misleading { Path::new(".").join(file) } else { file.to_owned() };
        let mut command = Command::new(self.program());
        command.args(&self.words[1..]);
        match self.driver {
            Driver::Opt | Driver::Llc => command.arg("-S"),
            Driver::Clang => command.args(prefix_maps("-ffile-prefix-map=", &file, naming)).args(["-S", "-emit-llvm"]),
            Driver::Rustc => {
                command.args(self.defaults_of_rustc(naming)).args(prefix_maps("--remap-path-prefix=", &file, naming))
            }
        };
        command.arg(file);
        match output {
            Some(output) if self.driver == Driver::Rustc => _ = command.arg(with_path("--emit=llvm-ir=", output)),
            Some(output) => _ = command.arg("-o").arg(output),
            None => {}
        }
        command
    }

    /// The arguments that keep the compiler's by-products in `folder`.
    pub fn arguments_to_stay_in(&self, folder: &Path) -> Vec<OsString> {
        match self.driver {
            Driver::Clang if self.words.iter().any(|word| Driver::of(word).is_some()) => {
                vec!["-fno-crash-diagnostics".into()]
            }
            Driver::Rustc if !self.has("--out-dir") => vec!["--out-dir".into(), folder.into()],
            _ => Vec::new(),
        }
    }

    fn defaults_of_rustc(&self, naming: &Naming) -> Vec<&'static str> {
        // Otherwise rustc writes a file for each unit.
        let mut arguments = vec!["-Ccodegen-units=1"];
        if !self.has("--edition") {
            arguments.push("--edition=2021");
        }
        if !self.has("--crate-type") && !self.has("--test") {
            arguments.push("--crate-type=lib");
        }
        if !self.has("--crate-name") && matches!(naming, Naming::Shared(_)) {
            arguments.push("--crate-name=input");
        }
        arguments
    }

    fn has(&self, option: &str) -> bool {
        self.words.iter().any(|word| word.split('=').next() == Some(option))
    }
}

/// The source is compiled where it is, so that it finds its headers and modules. Those lose their folder too.
/// Of two maps that match, the later counts.
fn prefix_maps(option: &str, file: &Path, naming: &Naming) -> Vec<OsString> {
    let Naming::Shared(shared) = naming else { return Vec::new() };
    let map = |from: &OsStr, to: &OsStr| joined(&[option.as_ref(), from, "=".as_ref(), to]);
    let mut maps = Vec::new();
    if let Some(folder) = file.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        maps.push(map(folder.join("").as_ref(), "".as_ref()));
        // For `__FILE_NAME__`.
        maps.extend(file.file_name().filter(|&name| name != shared).map(|name| map(name, shared.as_ref())));
    }
    if file.file_name() != Some(shared.as_ref()) {
        maps.push(map(file.as_ref(), shared.as_ref()));
    }
    maps
}

fn joined(parts: &[&OsStr]) -> OsString {
    parts.join(OsStr::new(""))
}
