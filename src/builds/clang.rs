//! Finds the compilations in a command of a C compiler.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;

use super::compilation::{Call, Compilation, Kind};
use super::exchange::{self, Exchange};
use crate::hash::hash;
use crate::passes::compiler::outline::{Outline, Translation};
use crate::passes::compiler::{Compiler, Driver, Stages, Surroundings};

pub fn recognize(command: &[OsString], surroundings: &Surroundings, exchange: &Exchange) -> Result<Call> {
    if is_probe(command, surroundings) {
        return Ok(Call::Other);
    }
    let has_source = command.iter().any(|word| is_c_family(word));
    if is_in_build_script() {
        return Ok(if has_source { Call::Unseen("the code that build scripts compiled".into()) } else { Call::Other });
    }
    let Some(outline) = outline(command, surroundings, exchange)? else {
        let name = Path::new(&command[0]).file_name().unwrap_or_default().display();
        let unseen = Call::Unseen(format!("the files that {name} compiled, since it is not clang"));
        return Ok(if has_source { unseen } else { Call::Other });
    };
    let mut names_its_sources = outline.sources.iter().map(|translation| command.contains(&translation.source));
    let has_several_inputs = outline.sources.len() + outline.other_inputs.len() > 1;
    let is_split = outline.link.is_some() || has_several_inputs;
    let repeats_a_source = outline.sources.windows(2).any(|pair| pair[0].source == pair[1].source);
    let has_loose_ends = outline.link.is_none() && !outline.other_inputs.is_empty() && !outline.sources.is_empty();
    if is_split && (repeats_a_source || has_loose_ends || !names_its_sources.all(|is_named| is_named)) {
        let source = outline.sources[0].source.display();
        return Ok(Call::Unseen(format!("{source}, since its command cannot be split into one for each source")));
    }
    Splitter { command, surroundings, outline: &outline }.split(exchange).map(Call::Compilations)
}

/// cargo describes the target to build scripts, and to nothing else.
pub fn is_in_build_script() -> bool {
    std::env::var_os("CARGO_CFG_TARGET_ARCH").is_some()
}

/// Whether a build system is trying out the compiler, as autoconf, CMake, Meson and Kbuild do.
fn is_probe(command: &[OsString], surroundings: &Surroundings) -> bool {
    const FOLDERS: [&str; 4] = ["/CMakeScratch/", "/CMakeTmp", "/CompilerId", "meson-private/"];
    let is_in_probe = |path: &OsString| FOLDERS.iter().any(|folder| path.to_string_lossy().contains(folder));
    let is_probe_file = |word: &OsString| {
        word == "-" || word == "/dev/null" || Path::new(word).file_stem().is_some_and(|stem| stem == "conftest")
    };
    is_in_probe(&surroundings.directory) || command.iter().any(|word| is_probe_file(word) || is_in_probe(word))
}

fn is_c_family(word: &OsStr) -> bool {
    Path::new(word)
        .extension()
        .is_some_and(|end| ["c", "cc", "cpp", "cxx", "C", "m", "mm"].map(OsStr::new).contains(&end))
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
            let Translation { source, is_for_lto, .. } = translation;
            let name = hash((&self.surroundings.directory, &link.output, source));
            let object = exchange.path("cut-out", &format!("{name}.o"))?.into_os_string();
            let mut command = self.without_other_inputs(source);
            if let Some(option) = command.iter().rposition(|word| word == "-o") {
                command.drain(option..command.len().min(option + 2));
            }
            command.extend(["-Qunused-arguments".into(), "-c".into(), "-o".into(), object.clone()]);
            let kind = Kind::Source { path: source.clone(), outputs: vec![object.clone()], is_cut_out: true };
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

    fn compile(&self, Translation { source, output, side_outputs, is_for_lto }: &Translation) -> Compilation {
        let outputs = [output].into_iter().chain(side_outputs).cloned().collect();
        let kind = Kind::Source { path: source.clone(), outputs, is_cut_out: false };
        self.compilation(kind, self.without_other_inputs(source), output, *is_for_lto)
    }

    fn without_other_inputs(&self, kept: &OsString) -> Vec<OsString> {
        let sources = self.outline.sources.iter().map(|translation| &translation.source);
        let others: Vec<&OsString> = sources.chain(&self.outline.other_inputs).filter(|&input| input != kept).collect();
        self.command.iter().filter(|word| !others.contains(word)).cloned().collect()
    }

    fn compilation(&self, kind: Kind, command: Vec<OsString>, target: &OsString, has_lto: bool) -> Compilation {
        Compilation { kind, command, surroundings: self.surroundings.clone(), target: target.clone(), has_lto }
    }
}
