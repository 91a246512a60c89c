//! Shrinks a reproducer with llvm-reduce.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Reproducer, llvm_tool};
use crate::diff::Verdict;
use crate::passes::bisect::trial::{LastLines, temporary_file};
use crate::passes::compiler::{options, shell};
use crate::process::guard::TemporaryFolder;
use crate::process::job::Job;
use crate::prove::Prover;

impl Reproducer {
    pub fn is_crash(&self) -> bool {
        self.is_crash
    }

    /// Shrinks the module while opt fails in the same pass.
    pub fn reduce_crash(&mut self) -> Result<()> {
        let opt = shell::line(self.command.iter().cloned().chain([OsString::from(options::limit(None))]))?;
        let pass = shell::line([format!(") {} on ", self.pass.name)])?;
        self.reduce(&format!(
            r#"{opt} -disable-output "$1" 2>"$1.log" && exit 1
grep -a '^BISECT: ' "$1.log" | tail -n 1 | grep -qF {pass}"#
        ))
    }

    /// Shrinks the module while the pass's change to some function has this verdict, and a witness.
    pub fn reduce_witness(&mut self, prover: &Prover, verdict: Verdict) -> Result<()> {
        let (opt, irdiff) = (shell::line(&self.command)?, shell::line([std::env::current_exe()?])?);
        let (solver, effort, verdict) = (shell::line([shell::line(&prover.command)?])?, prover.effort, verdict.name());
        self.reduce(&format!(
            r#"{opt} -S "$1" -o "$1.after.ll" || exit 1
{irdiff} --no-config --strict --prove --solver {solver} --effort {effort} --format json "$1" "$1.after.ll" |
  grep -qE '"verdict":"{verdict}","reason":"([^"\\]|\\.)*","witness":\{{'"#
        ))
    }

    /// `script` is llvm-reduce's test. It gives opt no limit, since a pass's number changes as loops and functions go.
    fn reduce(&mut self, script: &str) -> Result<()> {
        let folder = TemporaryFolder::new().context("cannot make a temporary folder")?;
        let [input, test, output] = ["input.ll", "test", "output.ll"].map(|name| folder.path().join(name));
        fs::write(&input, &self.module)?;
        fs::write(&test, format!("#!/bin/sh\n{script}\n"))?;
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
}
