//! From the command that `passes` or `diverge` is given to the compiler whose passes it follows.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, ensure};
use clap::Args;

use crate::builds::{self, Build, crates};
use crate::cli::format::FormatOptions;
use crate::cli::progress;
use crate::passes::compiler::{Compiler, Driver, shell};

#[derive(Args)]
pub struct CrateChoice {
    /// Which crate of a build by cargo to follow [default: that of the package]
    #[arg(long = "crate", value_name = "NAME", help_heading = "What to compare")]
    name: Option<String>,
}

pub struct Followed {
    pub compiler: Compiler,
    /// It holds the crates that the compiler needs.
    _build: Option<Build>,
}

impl Followed {
    /// `--brief` shows one set of names, which says little if they are all numbers.
    pub fn for_format(mut self, format: &FormatOptions) -> Box<Followed> {
        if format.brief {
            self.compiler.keep_value_names();
        }
        Box::new(self)
    }
}

impl CrateChoice {
    pub fn of_words(&self, command: &[OsString], driver: Option<Driver>) -> Result<Followed> {
        if command.first().is_some_and(crates::is_cargo) {
            return self.of_cargo(command);
        }
        self.of_compiler(Compiler::new(command, driver)?)
    }

    pub fn of_shell_text(&self, text: &OsStr, driver: Option<Driver>) -> Result<Followed> {
        if shell::last_command(text)?.first().is_some_and(crates::is_cargo) {
            return self.of_cargo(&builds::in_shell(text));
        }
        self.of_compiler(Compiler::in_shell(text, driver)?)
    }

    fn of_compiler(&self, compiler: Compiler) -> Result<Followed> {
        ensure!(self.name.is_none(), "--crate is for a command of cargo");
        Ok(Followed { compiler: compiler.through_link(), _build: None })
    }

    fn of_cargo(&self, command: &[OsString]) -> Result<Followed> {
        let _progress = progress::spinner().with_message("building with cargo");
        let build = Build::new()?;
        Ok(Followed { compiler: crates::compiler_of(&build, command, self.name.as_deref())?, _build: Some(build) })
    }
}
