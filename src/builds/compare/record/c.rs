//! Records a command of clang or gcc.
//!
//! The command runs as it is. Each source is also compiled aside: to IR if it goes through LLVM, and otherwise to an
//! object without debug info or gcc's LTO, neither of which would be the same twice.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::process::ExitStatus;
use std::time::SystemTime;

use anyhow::Result;

use super::link::Inline;
use super::{Recorder, words};
use crate::builds::clang::{self, for_one_source, has_sources_apart, is_nameless, spelled_out, without_output};
use crate::builds::compare::bounds::resolved;
use crate::builds::compare::step::{Digest, Evidence, Link, Step, Stored};
use crate::builds::exchange;
use crate::hash::hash;
use crate::passes::compiler::outline::{self, Outline, Translation};
use crate::passes::compiler::{Compiler, Driver, Stages};
use crate::review::files::shown;

/// No rule can tell the line of an assertion in machine code, so it is left out beforehand, for glibc and musl.
const ASSERT_WITHOUT_LINE: &str = "\
#undef __assert_fail
#include_next <assert.h>
#define __assert_fail(condition, file, line, function) __assert_fail(condition, file, 0, function)
";

/// What a source was compiled to aside.
struct Aside<'o> {
    translation: &'o Translation,
    content: Digest,
    is_ir: bool,
}

impl Recorder<'_> {
    pub(super) fn c(&self, command: &[OsString]) -> Result<ExitStatus> {
        let spelled = spelled_out(command);
        let outline = if clang::is_probe(&spelled, self.surroundings) || self.is_for_dependency() {
            None
        } else {
            Compiler::of_build(&spelled, Driver::Clang, Stages::Compile, self.surroundings.clone()).outline()
        };
        let Some(outline) = outline else { return self.run_aloud(command) };
        // This time with what its response files say.
        self.bounds.check_words(&spelled[1..], self.surroundings.directory.as_ref())?;
        match &outline.link {
            Some(link) => self.claim(&link.output)?,
            None => outline.translations().try_for_each(|translation| self.claim(&translation.output))?,
        }
        if !self.scope.crates.is_empty()
            || outline.translations().any(is_nameless)
            || !has_sources_apart(&spelled, &outline)
        {
            return self.run_aloud(command);
        }

        let code = outline.translations().filter(|translation| translation.is_code);
        let asides = code.map(|one| self.compile_aside(&spelled, &outline, one)).collect::<Result<Option<Vec<_>>>>()?;
        let Some(asides) = asides else { return self.run_aloud(command) };
        let link = outline.link.as_ref().map(|link| self.link_of(link, &spelled, &outline, &asides)).transpose()?;
        let status = self.run_aloud(command)?;
        if status.success() {
            for aside in &asides {
                self.note(&self.step_of_source(aside, &outline)?)?;
            }
            if let Some((link, job)) = link.zip(outline.link.as_ref()) {
                self.note(&self.step_of_link(link, &job.output, asides.iter().all(|aside| aside.is_ir))?)?;
            }
        }
        Ok(status)
    }

    /// What the build script of a dependency compiles becomes part of that crate's library.
    fn is_for_dependency(&self) -> bool {
        let package = std::env::var_os("CARGO_MANIFEST_DIR").filter(|_| clang::is_in_build_script());
        package.is_some_and(|package| !self.is_in_copy(package.as_ref()))
    }

    /// `None` if the compiler fails.
    fn compile_aside<'o>(
        &self,
        command: &[OsString],
        outline: &Outline,
        translation: &'o Translation,
    ) -> Result<Option<Aside<'o>>> {
        // With `--coverage` its name is in the result, so it is the same on both sides.
        let target = outline.link.as_ref().map_or(&translation.output, |link| &link.output);
        let name = hash((&self.surroundings.directory, &translation.source, target));
        let output = self.exchange.path("aside", &format!("{name}.out"))?;
        let dependency_file = output.with_extension("d");

        let is_ir = outline.sources.iter().any(|source| source.source == translation.source);
        let mut command = without_output(for_one_source(command, outline, translation));
        if is_ir {
            command.extend(words(["-S", "-emit-llvm", "-fembed-bitcode=off"]));
        } else {
            command.retain(|word| word != "-S");
            command.extend(words(["-c", "-g0", "-fno-lto", "-frandom-seed=0"]));
            if self.scope.ignores_source_locations {
                let header = self.exchange.path("include", "assert.h")?;
                exchange::write_bytes(&header, ASSERT_WITHOUT_LINE.as_bytes())?;
                command.extend(["-isystem".into(), header.with_file_name("").into()]);
            }
        }
        if outline.is_clang {
            command.push("-Qunused-arguments".into());
        }
        command.extend(words(["-w", "-MD", "-MF"]));
        command.extend([dependency_file.clone().into(), "-o".into(), output.clone().into()]);
        if !self.run_aside(&command) || !output.is_file() {
            return Ok(None);
        }
        self.checked_inputs(&dependency_file)?;
        let content = self.store().put_file(&output)?;
        fs::remove_file(output)?;
        Ok(Some(Aside { translation, content, is_ir }))
    }

    fn link_of(&self, job: &outline::Link, command: &[OsString], outline: &Outline, asides: &[Aside]) -> Result<Link> {
        let inline: Inline = asides.iter().map(|aside| (&*aside.translation.output, self.as_input(aside))).collect();
        let arguments = self.link_arguments(&job.command, command, &inline)?;
        Ok(Link { compiler: outline.compiler.clone(), arguments })
    }

    /// What stands for the temporary object of a command that also links.
    fn as_input(&self, aside: &Aside) -> Stored {
        Stored { name: self.name_of_source(&aside.translation.source), content: aside.content.clone() }
    }

    /// Two sources outside the copy may well have one name, and their folders are seldom random.
    fn name_of_source(&self, source: &OsStr) -> String {
        let path = self.absolute(source);
        if self.is_ours(&path) {
            self.bounds.name(&path)
        } else {
            shown(&resolved(&path)).trim_start_matches('/').into()
        }
    }

    fn step_of_source(&self, aside: &Aside, outline: &Outline) -> Result<Step> {
        let Translation { source, output, side_outputs, .. } = aside.translation;
        let mut made = self.made([output])?;
        let (content, object) = (aside.content.clone(), made.first().map(|object| object.content.clone()));
        made.extend(self.made(side_outputs)?);
        made.extend(outline.link.as_ref().map(|_| self.as_input(aside)));
        Ok(Step {
            name: self.name_of_source(source),
            detail: self.bounds.name(&self.absolute(outline.link.as_ref().map_or(output, |link| &link.output))),
            key: Default::default(),
            time: SystemTime::now(),
            anchor: Some(self.absolute(source).into()),
            made,
            evidence: if aside.is_ir {
                Evidence::Source { ir: content, object }
            } else {
                Evidence::Object { content, extension: "o".to_owned(), link: Link::default() }
            },
        })
    }

    /// `has_whole_inputs` unless the link has inputs that irdiff knows only as they were compiled aside by gcc.
    fn step_of_link(&self, link: Link, output: &OsString, has_whole_inputs: bool) -> Result<Step> {
        let (path, made) = (self.absolute(output), self.made([output])?);
        // Other formats hold times, or the names of temporary objects.
        let is_elf = |program: &&Stored| {
            fs::read(self.store().path(&program.content)).is_ok_and(|it| it.starts_with(b"\x7FELF"))
        };
        let program = made.first().filter(|_| has_whole_inputs).filter(is_elf).map(|program| program.content.clone());
        Ok(Step {
            name: self.bounds.name(&path),
            detail: String::new(),
            key: Default::default(),
            time: SystemTime::now(),
            anchor: Some(path).filter(|_| !made.is_empty()).map(Into::into),
            made,
            evidence: Evidence::Link { link, program },
        })
    }
}
