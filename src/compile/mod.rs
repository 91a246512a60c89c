//! Compiles source files to the IR that is then compared.

mod language;
mod recipe;

use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use crate::load::Source;
use crate::passes::compiler::shell;
use crate::process::guard::TemporaryFolder;
use crate::process::job::Job;
pub use language::Language;
pub use recipe::{Naming, Recipe};

/// One source with its compiler.
pub struct Compilation<'a> {
    pub file: &'a Path,
    pub recipe: Recipe,
    pub naming: Naming,
}

impl Compilation<'_> {
    /// For the user, who can run it as it is to see the IR.
    pub fn command_line(&self) -> Result<String> {
        let command = self.recipe.command(self.file, &self.naming, Path::new("-"));
        shell::line([command.get_program()].into_iter().chain(command.get_args()))
    }

    /// `name` is what messages are to call the IR. The compiler's warnings are dropped.
    pub fn run(&self, name: &str) -> Result<Source> {
        self.run_as(&self.naming, name).map_err(|error| match self.naming {
            // rustc's messages would call the file by its shared name.
            Naming::Shared(_) => self.run_as(&Naming::AsItIs, name).err().unwrap_or(error),
            Naming::AsItIs => error,
        })
    }

    fn run_as(&self, naming: &Naming, name: &str) -> Result<Source> {
        // What else the compiler writes, such as the file of `-MD`, goes beside its output.
        let folder = TemporaryFolder::new()?;
        let output = folder.path().join("output.ll");
        let mut command = self.recipe.command(self.file, naming, &output);
        command.args(self.recipe.arguments_to_stay_in(folder.path())).env("RUSTC_ICE", "0");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());

        let compiler = self.recipe.program();
        let mut job = Job::start(command, None, true).with_context(|| format!("cannot run {compiler}"))?;
        let mut said = Vec::new();
        job.take_stderr().context("the compiler has no stderr")?.read_to_end(&mut said)?;
        let said = anstream::adapter::strip_str(&String::from_utf8_lossy(&said)).to_string().replace('\t', "    ");
        let (ending, file) = (job.wait()?, self.file.display());
        ensure!(ending.is_success(), "{compiler} failed on {file} ({ending})\n{}", said.trim_end());

        let ir = Source::new(name, &std::fs::read(&output).unwrap_or_default())?;
        ensure!(ir.content().starts_with(b"; ModuleID"), "{compiler} wrote no LLVM IR for {file}\n{}", said.trim_end());
        Ok(ir)
    }
}
