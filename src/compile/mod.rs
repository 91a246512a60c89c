//! Compiles source files to the IR that is then compared.

mod language;
mod recipe;

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::load::Source;
use crate::passes::compiler::shell;
use crate::process::guard::TemporaryFolder;
use crate::process::job::Job;
use crate::rust_library::{self, Mir, with_path};
pub use language::Language;
pub use recipe::{Naming, Recipe};

/// One source with its compiler.
pub struct Compilation<'a> {
    pub file: &'a Path,
    pub recipe: Recipe,
    pub naming: Naming,
    /// Whether to add what a Rust library leaves to other crates. IR that the user made lacks that.
    pub wants_all_code: bool,
}

/// The code of one input.
#[derive(Clone)]
pub struct Code {
    pub ir: Source,
    /// Rust's generic functions and constants, which have no IR.
    pub mir: Mir,
}

impl Code {
    pub fn of(ir: Source) -> Code {
        Code { ir, mir: Mir::new() }
    }

    pub fn is_empty(&self) -> bool {
        let is_code = |line: &[u8]| [&b"define "[..], b"@", b"module asm"].iter().any(|start| line.starts_with(start));
        self.mir.is_empty() && !self.ir.content().split(|&byte| byte == b'\n').any(is_code)
    }
}

impl Compilation<'_> {
    /// For the user, who can run it as it is to see the IR.
    pub fn command_line(&self) -> Result<String> {
        let command = self.recipe.command(self.file, &self.naming, Some(Path::new("-")));
        let line = shell::line([command.get_program()].into_iter().chain(command.get_args()))?;
        Ok(if self.runs_twice() { format!("{line}  # and again, for inline and generic functions") } else { line })
    }

    fn runs_twice(&self) -> bool {
        self.wants_all_code && self.recipe.makes_rust_library()
    }

    /// `name` is what messages are to call the IR. The compiler's warnings are dropped.
    pub fn run(&self, name: &str) -> Result<Code> {
        self.run_as(&self.naming, name).map_err(|error| match self.naming {
            // rustc's messages would call the file by its shared name.
            Naming::Shared(_) => self.run_as(&Naming::AsItIs, name).err().unwrap_or(error),
            Naming::AsItIs => error,
        })
    }

    fn run_as(&self, naming: &Naming, name: &str) -> Result<Code> {
        // What else the compiler writes, such as the file of `-MD`, goes beside its output.
        let temporary = TemporaryFolder::new()?;
        let folder = temporary.path();
        let (output, dependencies) = (folder.join("output.ll"), folder.join("output.d"));
        let mut command = self.recipe.command(self.file, naming, Some(&output));
        command.args(self.runs_twice().then(|| with_path("--emit=dep-info=", &dependencies)));
        let said = self.run_in(folder, command)?;

        let ir = std::fs::read(&output).unwrap_or_default();
        let (compiler, file) = (self.recipe.program(), self.file.display());
        ensure!(ir.starts_with(b"; ModuleID"), "{compiler} wrote no LLVM IR for {file}\n{said}");
        if !self.runs_twice() {
            return Ok(Code::of(Source::new(name, &ir)?));
        }

        let (built, mut failure) = (String::from_utf8_lossy(&ir), None);
        let compile_again = |arguments: &[OsString]| {
            let mut command = self.recipe.command(self.file, naming, None);
            command.args(arguments);
            failure = self.run_in(folder, command).err();
            failure.is_none()
        };
        let offer = rust_library::offer(crate_name(&built), &built, &sources_in(&dependencies), folder, compile_again);
        failure.map_or(Ok(()), Err)?;
        let offer = offer.with_context(|| format!("{compiler} wrote no MIR for {file}"))?;
        Ok(Code { ir: Source::new(name, offer.ir.as_bytes())?, mir: offer.mir })
    }

    /// Returns what the compiler said. It must succeed.
    fn run_in(&self, folder: &Path, mut command: Command) -> Result<String> {
        command.args(self.recipe.arguments_to_stay_in(folder)).env("RUSTC_ICE", "0");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());

        let compiler = self.recipe.program();
        let mut job = Job::start(command, None, true).with_context(|| format!("cannot run {compiler}"))?;
        let mut said = Vec::new();
        job.take_stderr().context("the compiler has no stderr")?.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(said.trim_ascii_end());
        let said = anstream::adapter::strip_str(&said).to_string().replace('\t', "    ");
        let ending = job.wait()?;
        ensure!(ending.is_success(), "{compiler} failed on {} ({ending})\n{said}", self.file.display());
        Ok(said)
    }
}

/// rustc's IR starts with `; ModuleID = 'NAME.HASH-cgu.0'`.
fn crate_name(ir: &str) -> &str {
    ir.split(['\'', '.']).nth(1).unwrap_or_default()
}

/// In rustc's file of dependencies, each source has a rule of its own.
fn sources_in(dependencies: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(dependencies).unwrap_or_default();
    text.lines().filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " ").into())).collect()
}
