//! Finds the compilation in a command of rustc.

use std::ffi::OsString;
use std::path::Path;

use super::clang::is_in_build_script;
use super::compilation::{Call, Compilation, Kind};
use crate::passes::compiler::driver::is_on;
use crate::passes::compiler::{Compiler, Driver, Stages, Surroundings};

/// Wrappers may come before rustc, and cargo may know it under another name.
pub fn is_rustc(command: &[OsString]) -> bool {
    let words = || command.iter().filter_map(|word| word.to_str());
    words().take_while(|word| !word.starts_with('-')).any(|word| Driver::of(word) == Some(Driver::Rustc))
        || words().any(|word| word == "--crate-name")
}

pub fn recognize(command: &[OsString], surroundings: &Surroundings) -> Call {
    match compilation(command, surroundings) {
        Some(compilation) => Call::Compilations(vec![compilation]),
        None => Call::Other,
    }
}

/// `None` for a query, a check, and code that runs only during the build.
fn compilation(command: &[OsString], surroundings: &Surroundings) -> Option<Compilation> {
    let compiler = Compiler::of_build(command, Driver::Rustc, Stages::Compile, surroundings.clone());
    let words = compiler.words();
    let root = command.iter().find(|word| Path::new(word).extension().is_some_and(|end| end == "rs"))?;
    let (emitted, types) = (values(words, "--emit"), values(words, "--crate-type"));
    let makes_code = emitted.is_empty() || emitted.iter().any(|kinds| kinds.contains("link") || kinds.contains("obj"));
    let is_build_script = values(words, "--crate-name").iter().any(|name| name.starts_with("build_script_"));
    let is_for_build = is_build_script || is_in_build_script() || types.contains(&"proc-macro");
    if !makes_code || is_for_build || !values(words, "--print").is_empty() {
        return None;
    }

    let printed = compiler.with_arguments(&["--print=crate-name", "--print=file-names"]).output().ok()?;
    let printed = String::from_utf8(printed.stdout).ok()?;
    let mut lines = printed.lines();
    let (name, file) = (lines.next()?, lines.next()?);
    let target = match (values(words, "-o").last(), values(words, "--out-dir").last()) {
        (Some(output), _) => output.into(),
        (None, folder) => Path::new(folder.unwrap_or(&"")).join(file).into_os_string(),
    };
    // A package's library, program and tests may all have one name.
    let name = if words.iter().any(|word| word == "--test") {
        format!("{name} (test)")
    } else if types.contains(&"bin") {
        format!("{name} (bin)")
    } else {
        name.to_owned()
    };
    Some(Compilation {
        kind: Kind::Crate { name, root: root.clone() },
        command: command.to_vec(),
        surroundings: surroundings.clone(),
        target,
        has_lto: is_on(words, "lto") || is_on(words, "linker-plugin-lto"),
    })
}

/// The values of an option, given as `--option value` or `--option=value`.
fn values<'w>(words: &'w [String], option: &str) -> Vec<&'w str> {
    let value = |pair: &'w [String]| {
        if pair[0] == option { Some(pair[1].as_str()) } else { pair[1].strip_prefix(option)?.strip_prefix('=') }
    };
    words.windows(2).filter_map(value).collect()
}

/// The command without the options that say what it is to write.
pub fn without_outputs(command: &[OsString]) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), command.iter());
    while let Some(word) = words.next() {
        if word == "--emit" || word == "-o" {
            words.next();
        } else if !word.as_encoded_bytes().starts_with(b"--emit=") {
            kept.push(word.clone());
        }
    }
    kept
}
