//! Shrinks a reproducer with llvm-reduce.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Reproducer, llvm_tool};
use crate::passes::bisect::trial::{LastLines, temporary_file};
use crate::passes::compiler::{options, shell};
use crate::process::job::{Job, TemporaryFolder};

impl Reproducer {
    pub fn is_crash(&self) -> bool {
        self.is_crash
    }

    /// Shrinks the module while opt crashes in the same pass. If it does not crash, then while `judge`, a line of
    /// shell, succeeds on the files `$before` and `$after`.
    pub fn reduce(&mut self, judge: &str) -> Result<()> {
        let folder = TemporaryFolder::new().context("cannot make a temporary folder")?;
        let [input, test, output] = ["input.ll", "test", "output.ll"].map(|name| folder.path().join(name));
        fs::write(&input, &self.module)?;
        fs::write(&test, self.test(judge)?)?;
        fs::set_permissions(&test, fs::Permissions::from_mode(0o700))?;

        let mut command = Command::new(llvm_tool("llvm-reduce", &self.command[0])?);
        let said = temporary_file()?;
        command.arg("--test").arg(test).arg(input).arg("-o").arg(&output).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.stdin(Stdio::null()).stdout(said.try_clone()?).stderr(said.try_clone()?);
        let ending = Job::start(command, None, true).and_then(Job::wait).context("cannot run llvm-reduce")?;
        ensure!(ending.is_success(), LastLines::of(said)?.account("llvm-reduce failed", ending));
        // It writes no output if it can take nothing away.
        if output.exists() {
            self.module = fs::read_to_string(output)?;
        }
        self.limit = None;
        Ok(())
    }

    /// llvm-reduce's test. It has no limit, since a pass's number changes as loops and functions go.
    fn test(&self, judge: &str) -> Result<String> {
        let start = "#!/bin/sh\nbefore=$1 after=$1.after.ll";
        if !self.is_crash {
            let opt = shell::line(&self.command)?;
            return Ok(format!("{start}\n{opt} -S \"$before\" -o \"$after\" && {judge}\n"));
        }
        let opt = shell::line(self.command.iter().cloned().chain([OsString::from(options::limit(None))]))?;
        let pass = shell::line([format!(") {} on ", self.pass.name)])?;
        Ok(format!(
            "{start}\n{opt} -disable-output \"$before\" 2>\"$after\" && exit 1\n\
             grep -a '^BISECT: ' \"$after\" | tail -n 1 | grep -qF {pass}\n"
        ))
    }
}
