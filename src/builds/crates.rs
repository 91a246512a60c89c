//! Takes the command for one crate out of a build by cargo, so that it can be run alone.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};

use super::build::Build;
use super::compilation::{Compilation, Kind};
use super::exchange::Task;
use crate::passes::compiler::Compiler;

pub fn is_cargo(program: impl AsRef<Path>) -> bool {
    program.as_ref().file_name().is_some_and(|name| name == "cargo")
}

/// Runs `command` once. The compiler can be run for as long as `build` holds the crate's dependencies.
pub fn compiler_of(build: &Build, command: &[OsString], wanted: Option<&str>) -> Result<Compiler> {
    let built = build.run(build.command(command)?, Task::Watch, None)?;
    let all = built.records.iter().map(|record| &record.compilation);
    let crates: Vec<&Compilation> = all.filter(|one| matches!(one.kind, Kind::Crate { .. })).collect();
    let name = |one: &Compilation| one.name(Path::new(""));
    let mut chosen = crates.clone();
    match wanted {
        Some(wanted) if crates.iter().any(|one| name(one) == wanted) => chosen.retain(|one| name(one) == wanted),
        Some(wanted) => chosen.retain(|one| one.is_crate(wanted)),
        None => chosen.retain(|one| one.surroundings.variables.iter().any(|(name, _)| name == "CARGO_PRIMARY_PACKAGE")),
    }
    // If this crate is the one that failed, its passes up to the crash are what the user is after.
    if let [one] = chosen[..] {
        let mut one = one.clone();
        // cargo's jobserver has ended, and its reader of JSON too.
        one.surroundings.variables.retain(|(name, _)| !name.to_string_lossy().ends_with("MAKEFLAGS"));
        one.command.retain(|word| {
            !["--error-format=", "--json="].iter().any(|start| word.to_string_lossy().starts_with(start))
        });
        return Ok(one.compiler().called(format!("crate {}", name(&one))));
    }
    built.check_succeeded()?;
    if crates.is_empty() {
        return Err(built.nothing_compiled());
    }
    let mut names: Vec<String> = if chosen.is_empty() { crates } else { chosen }.into_iter().map(name).collect();
    names.sort();
    bail!("say with --crate which crate to follow; the build has `{}`", names.join("`, `"))
}
