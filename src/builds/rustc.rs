//! Finds the compilation in a command of rustc.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::clang::is_in_build_script;
use super::compilation::{Call, Compilation, Kind};
use crate::passes::compiler::driver::{is_on, settings};
use crate::passes::compiler::{Compiler, Driver, Stages, Surroundings};

/// A command that compiles a crate.
pub struct Crate {
    /// With `(bin)` or the like after it, unless it is a library.
    pub name: String,
    pub root: OsString,
    /// With its `@` files read.
    pub command: Vec<OsString>,
    /// The same, to look at.
    pub words: Vec<String>,
    /// The code that it writes, the main file first.
    pub outputs: Vec<OsString>,
    /// Where `--emit=dep-info` goes, unless there is an `-o`.
    pub dependency_file: OsString,
}

/// Wrappers may come before rustc, and cargo may know it under another name.
pub fn is_rustc(command: &[OsString]) -> bool {
    let words = || command.iter().filter_map(|word| word.to_str());
    words().take_while(|word| !word.starts_with('-')).any(|word| Driver::of(word) == Some(Driver::Rustc))
        || words().any(|word| word == "--crate-name")
}

pub fn recognize(command: &[OsString], surroundings: &Surroundings) -> Call {
    let Some(mut found) = Crate::of(command, surroundings).filter(|found| !found.is_macro()) else {
        return Call::Other;
    };
    Call::Compilations(vec![Compilation {
        has_lto: found.has_lto(),
        target: found.outputs.swap_remove(0),
        kind: Kind::Crate { name: found.name, root: found.root },
        command: found.command,
        surroundings: surroundings.clone(),
    }])
}

impl Crate {
    /// `None` for a query, a check, a build script and what that compiles.
    pub fn of(command: &[OsString], surroundings: &Surroundings) -> Option<Crate> {
        let command = spelled_out(command);
        let compiler = Compiler::of_build(&command, Driver::Rustc, Stages::Compile, surroundings.clone());
        let words = compiler.words().to_vec();
        let root = command.iter().find(|word| Path::new(word).extension().is_some_and(|end| end == "rs"))?.clone();
        let is_build_script = values(&words, "--crate-name").iter().any(|name| name.starts_with("build_script_"));
        let goes_on = |asked: &&str| asked.starts_with("link-args") || asked.starts_with("native-static-libs");
        let emitted = emitted(&words);
        if emitted.is_empty()
            || is_build_script
            || is_in_build_script()
            || !values(&words, "--print").iter().all(goes_on)
        {
            return None;
        }

        let printed = compiler.with_arguments(&["--print=crate-name", "--print=file-names"]).output().ok()?;
        let printed = String::from_utf8(printed.stdout).ok()?;
        let (name, linked) = printed.split_once('\n')?;
        let folder = Path::new(values(&words, "--out-dir").pop().unwrap_or_default());
        let stem = format!("{name}{}", settings(&words, "extra-filename").pop().unwrap_or_default());
        let named = |extension: &str| folder.join(format!("{stem}.{extension}")).into_os_string();
        let mut outputs = Vec::from_iter(values(&words, "-o").pop().map(OsString::from));
        for (extension, path) in emitted {
            match (extension, path) {
                (_, Some(path)) => outputs.push(path.into()),
                ("", None) => outputs.extend(linked.lines().map(|file| folder.join(file).into_os_string())),
                (extension, None) => outputs.push(named(extension)),
            }
        }
        // A package's library, program and tests may all have one name.
        let name = if words.iter().any(|word| word == "--test") {
            format!("{name} (test)")
        } else if values(&words, "--crate-type").contains(&"bin") {
            format!("{name} (bin)")
        } else {
            name.to_owned()
        };
        let dependency_file = named("d");
        Some(Crate { name, root, command, words, outputs, dependency_file }).filter(|found| !found.outputs.is_empty())
    }

    pub fn has_lto(&self) -> bool {
        is_on(&self.words, "lto") || is_on(&self.words, "linker-plugin-lto")
    }

    pub fn is_macro(&self) -> bool {
        values(&self.words, "--crate-type").contains(&"proc-macro")
    }

    /// Whether other crates can use it.
    pub fn is_library(&self) -> bool {
        let mut types = values(&self.words, "--crate-type").into_iter().flat_map(|types| types.split(','));
        types.any(|kind| matches!(kind, "lib" | "rlib" | "dylib"))
            || self.outputs.iter().any(|output| Path::new(output).extension().is_some_and(|end| end == "rlib"))
    }
}

/// The code that `--emit` asks for: the extension of each file, which is empty for what is linked, and its path if given.
fn emitted(words: &[String]) -> Vec<(&'static str, Option<&str>)> {
    const KINDS: [(&str, &str); 5] = [("link", ""), ("obj", "o"), ("asm", "s"), ("llvm-bc", "bc"), ("llvm-ir", "ll")];
    let mut asked: Vec<&str> = values(words, "--emit").into_iter().flat_map(|kinds| kinds.split(',')).collect();
    if asked.is_empty() {
        asked.push("link");
    }
    let asked = || asked.iter().map(|one| one.split_once('=').map_or((*one, None), |(kind, path)| (kind, Some(path))));
    let find = |(kind, extension)| Some((extension, asked().find(|(asked, _)| *asked == kind)?.1));
    KINDS.into_iter().filter_map(find).collect()
}

/// An `@` file has an argument on each line.
fn spelled_out(command: &[OsString]) -> Vec<OsString> {
    let read = |word: &OsString| {
        let text = fs::read_to_string(word.to_str()?.strip_prefix('@')?).ok()?;
        Some(text.lines().map(OsString::from).collect())
    };
    command.iter().flat_map(|word| read(word).unwrap_or_else(|| vec![word.clone()])).collect()
}

/// The values of an option, given as `--option value`, `--option=value` or `-ovalue`.
pub fn values<'w>(words: &'w [String], option: &str) -> Vec<&'w str> {
    let value = |pair: &'w [String]| match pair[1].strip_prefix(option) {
        _ if pair[0] == option => Some(pair[1].as_str()),
        Some(rest) if option.starts_with("--") => rest.strip_prefix('='),
        rest => rest.filter(|rest| !rest.is_empty()),
    };
    words.windows(2).filter_map(value).collect()
}

/// The command without the options that say what it is to write.
pub fn without_outputs(command: &[OsString]) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), command.iter());
    while let Some(word) = words.next() {
        let has_start = |start: &&str| word.as_encoded_bytes().starts_with(start.as_bytes());
        if ["--emit", "--out-dir", "--print", "-o"].iter().any(|option| word == option) {
            words.next();
        } else if !["--emit=", "--out-dir=", "--print=", "-o"].iter().any(has_start) {
            kept.push(word.clone());
        }
    }
    kept
}
