//! Finds the compilations in a command of a C compiler.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::compilation::{Call, Compilation, Kind};
use super::exchange::{self, Exchange};
use crate::hash::hash;
use crate::passes::compiler::outline::{Outline, Translation, is_source};
use crate::passes::compiler::{Compiler, Driver, Stages, Surroundings};

pub fn recognize(command: &[OsString], surroundings: &Surroundings, exchange: &Exchange) -> Result<Call> {
    if is_probe(command, surroundings) {
        return Ok(Call::Other);
    }
    let command = &spelled_out(command);
    let has_source = command.iter().any(|word| is_source(word));
    if is_in_build_script() {
        return Ok(if has_source { Call::Unseen("the code that build scripts compiled".into()) } else { Call::Other });
    }
    let Some(outline) = outline(command, surroundings, exchange)?.filter(|outline| outline.is_clang) else {
        let name = Path::new(&command[0]).file_name().unwrap_or_default().display();
        let unseen = Call::Unseen(format!("the files that {name} compiled, since it is not clang"));
        return Ok(if has_source { unseen } else { Call::Other });
    };
    let is_discarded = |output: &OsString| output == "/dev/null";
    if outline.translations().any(|translation| is_nameless(translation) || is_discarded(&translation.output))
        || outline.link.as_ref().is_some_and(|link| is_discarded(&link.output))
    {
        return Ok(Call::Other);
    }
    let has_loose_ends = outline.link.is_none() && !outline.other_inputs.is_empty();
    let is_split = outline.link.is_some() || outline.translations().count() > 1;
    let obstacle = if is_split && (has_loose_ends || !has_sources_apart(command, &outline)) {
        Some("its command cannot be split into one for each source")
    } else {
        outline.sources.iter().any(|translation| translation.output == "-").then_some("its object goes to stdout")
    };
    if let Some((obstacle, first)) = obstacle.zip(outline.sources.first()) {
        return Ok(Call::Unseen(format!("{}, since {obstacle}", first.source.display())));
    }
    Splitter { command, surroundings, outline: &outline }.split(exchange).map(Call::Compilations)
}

/// The same command with its response files read, and with no `--` before its inputs, so that options can be added.
pub fn spelled_out(command: &[OsString]) -> Vec<OsString> {
    const DEEPEST: usize = 8;
    let read = |word: &OsString| {
        let text = fs::read(OsStr::from_bytes(word.as_bytes().strip_prefix(b"@")?)).ok()?;
        Some(shlex::bytes::split(&text)?.into_iter().map(OsString::from_vec).collect())
    };
    let mut words = command.to_vec();
    for _ in 0..DEEPEST {
        words = words.into_iter().flat_map(|word| read(&word).unwrap_or_else(|| vec![word])).collect();
    }
    let is_input = |word: &OsString| !word.as_bytes().starts_with(b"-") && Path::new(word).exists();
    if let Some(dashes) = words.iter().rposition(|word| !is_input(word)).filter(|&last| words[last] == "--") {
        words.remove(dashes);
    }
    words
}

/// Whether its source comes through standard input or is empty, as that of a probe often is.
pub fn is_nameless(translation: &Translation) -> bool {
    translation.source == "-" || ["/dev/null", "/dev/stdin"].map(OsStr::new).contains(&&*translation.source)
}

/// Whether each source is a word of the command, and is compiled once.
pub fn has_sources_apart(command: &[OsString], outline: &Outline) -> bool {
    let mut seen = FxHashSet::default();
    outline.translations().all(|one| command.contains(&one.source) && seen.insert(&one.source))
}

/// The command with no source but `kept`.
pub fn for_one_source(command: &[OsString], outline: &Outline, kept: &Translation) -> Vec<OsString> {
    let is_other = |word: &OsString| *word != kept.source && outline.translations().any(|one| one.source == *word);
    command.iter().filter(|word| !is_other(word)).cloned().collect()
}

pub fn without_output(mut command: Vec<OsString>) -> Vec<OsString> {
    if let Some(option) = command.iter().rposition(|word| word == "-o") {
        command.drain(option..command.len().min(option + 2));
    }
    command
}

/// cargo describes the target to build scripts, and to nothing else.
pub fn is_in_build_script() -> bool {
    std::env::var_os("CARGO_CFG_TARGET_ARCH").is_some()
}

/// Whether a build system is trying out the compiler, as autoconf, CMake and Meson do.
pub fn is_probe(command: &[OsString], surroundings: &Surroundings) -> bool {
    let is_probe_file = |word: &OsString| Path::new(word).file_stem().is_some_and(|stem| stem == "conftest");
    is_of_probe(&surroundings.directory) || command.iter().any(|word| is_probe_file(word) || is_of_probe(word))
}

/// Whether a path is among those that CMake and Meson keep for their probes.
pub fn is_of_probe(path: &OsStr) -> bool {
    let path = path.to_string_lossy();
    let in_cmake = path.split_once("CMakeFiles/").map_or("", |(_, rest)| rest);
    let names = ["CMakeScratch/", "CMakeTmp", "/CompilerId", "/CMakeDetermineCompilerABI", "_CMakeLTOTest"];
    path.contains("meson-private/") || names.iter().any(|name| in_cmake.contains(name))
}

/// clang is asked once for each command, since it takes longer to start than an object takes to copy.
fn outline(command: &[OsString], surroundings: &Surroundings, exchange: &Exchange) -> Result<Option<Outline>> {
    let path = exchange.path("outlines", &hash((command, &surroundings.directory)).to_string())?;
    if path.exists() {
        return exchange::read(&path);
    }
    let outline = Compiler::of_build(command, Driver::Clang, Stages::Compile, surroundings.clone()).outline();
    exchange::write(&path, &outline)?;
    Ok(outline)
}

/// Makes one command for each source, and one for the link.
struct Splitter<'a> {
    command: &'a [OsString],
    surroundings: &'a Surroundings,
    outline: &'a Outline,
}

impl Splitter<'_> {
    fn split(&self, exchange: &Exchange) -> Result<Vec<Compilation>> {
        let Some(link) = &self.outline.link else {
            return Ok(self.outline.sources.iter().map(|translation| self.compile(translation)).collect());
        };
        let (mut compilations, mut link_command) = (Vec::new(), self.command.to_vec());
        for translation in &self.outline.sources {
            let Translation { source, dependency_file, is_for_lto, .. } = translation;
            let name = hash((&self.surroundings.directory, &link.output, source));
            let object = exchange.path("cut-out", &format!("{name}.o"))?.into_os_string();
            let mut command = without_output(for_one_source(self.command, self.outline, translation));
            // Both would be named for the object.
            if let Some(file) = dependency_file {
                command.extend(["-MF".into(), file.clone()]);
                if !command
                    .iter()
                    .any(|word| word.as_bytes().starts_with(b"-MT") || word.as_bytes().starts_with(b"-MQ"))
                {
                    command.extend(["-MQ".into(), link.output.clone()]);
                }
            }
            command.extend(["-Qunused-arguments".into(), "-c".into(), "-o".into(), object.clone()]);
            let outputs = [&object].into_iter().chain(dependency_file).cloned().collect();
            let kind = Kind::Source { path: source.clone(), outputs, is_cut_out: true };
            compilations.push(self.compilation(kind, command, &link.output, *is_for_lto));

            // An `-x c` before the source must not apply to its object.
            let place = link_command.iter().position(|word| word == source).unwrap_or_default();
            link_command.splice(place..=place, ["-xnone".into(), object]);
        }
        if !compilations.is_empty() {
            link_command.push("-Qunused-arguments".into());
        }
        compilations.push(self.compilation(Kind::Link, link_command, &link.output, link.has_llvm));
        Ok(compilations)
    }

    fn compile(&self, translation: &Translation) -> Compilation {
        let Translation { source, output, side_outputs, is_for_lto, .. } = translation;
        let outputs = [output].into_iter().chain(side_outputs).cloned().collect();
        let kind = Kind::Source { path: source.clone(), outputs, is_cut_out: false };
        self.compilation(kind, for_one_source(self.command, self.outline, translation), output, *is_for_lto)
    }

    fn compilation(&self, kind: Kind, command: Vec<OsString>, target: &OsString, has_lto: bool) -> Compilation {
        Compilation { kind, command, surroundings: self.surroundings.clone(), target: target.clone(), has_lto }
    }
}
