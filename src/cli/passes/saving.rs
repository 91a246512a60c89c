//! `--save`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cli::output;
use crate::pair::{Pair, Side};
use crate::passes::bisect::Culprit;
use crate::passes::dump::SymbolKind;
use crate::passes::history::Change;
use crate::passes::reproducer::Reproducer;

const MODULES: Pair<&str> = Pair { left: "before.ll", right: "after.ll" };
const MACHINE_FUNCTIONS: Pair<&str> = Pair { left: "before.mir", right: "after.mir" };
const SMALL_MODULE: &str = "repro.ll";
const SCRIPT: &str = "repro.sh";

/// Checked before the search, which may take long.
pub fn check_vacant(directory: &Path) -> Result<()> {
    check_is_directory(directory)?;
    let names = [MODULES.left, MODULES.right, MACHINE_FUNCTIONS.left, MACHINE_FUNCTIONS.right, SMALL_MODULE, SCRIPT];
    for path in names.map(|name| directory.join(name)) {
        ensure!(path.symlink_metadata().is_err(), "{} exists already, and --save does not overwrite", path.display());
    }
    Ok(())
}

fn check_is_directory(directory: &Path) -> Result<()> {
    ensure!(directory.is_dir() || !directory.exists(), "cannot save in {}: it is no directory", directory.display());
    Ok(())
}

/// The names of the files for the IR before and after the pass.
pub fn names(culprit: &Culprit) -> Pair<&'static str> {
    if culprit.is_on_machine_code() { MACHINE_FUNCTIONS } else { MODULES }
}

pub fn save_modules(culprit: &Culprit, directory: &Path) -> Result<()> {
    for side in Side::BOTH {
        let name = names(culprit)[side];
        match &culprit.modules[side] {
            Some(module) => save(directory, name, &module.text)?,
            None => output::warn(&format!("there is no IR to save as {}", directory.join(name).display())),
        }
    }
    Ok(())
}

/// Keeps the IR after each pass that `irdiff passes` lists.
pub struct Snapshots<'a> {
    directory: &'a Path,
    count: usize,
}

impl<'a> Snapshots<'a> {
    pub fn new(directory: &'a Path) -> Result<Self> {
        check_is_directory(directory)?;
        let is_empty = fs::read_dir(directory).map_or(true, |mut entries| entries.next().is_none());
        ensure!(is_empty, "{} is not empty, and --save does not overwrite", directory.display());
        Ok(Snapshots { directory, count: 0 })
    }

    /// Writes a file such as `0003-instcombine-22.ll`: the place in the list, the pass, and its number if it has one.
    pub fn save(&mut self, Change { run, modules, symbols, .. }: &Change) -> Result<()> {
        const MOST_CHARACTERS: usize = 60;
        self.count += 1;
        let pass = run.argument().unwrap_or(&run.pass.name).chars().take(MOST_CHARACTERS);
        let pass: String = pass.map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' }).collect();
        let number = run.pass.number.map(|number| format!("-{number}")).unwrap_or_default();
        let extension = if symbols.iter().any(|symbol| symbol.kind == SymbolKind::Machine) { "mir" } else { "ll" };
        let name = format!("{:04}-{pass}{number}.{extension}", self.count);
        match modules {
            Some(modules) => save(self.directory, &name, &modules.right.text),
            None => save(
                self.directory,
                &name,
                &String::from_iter(symbols.iter().filter_map(|it| it.texts.right.as_deref())),
            ),
        }
    }
}

/// Returns the command to run in the current directory.
pub fn save_reproducer(reproducer: &Reproducer, directory: &Path) -> Result<String> {
    save(directory, SMALL_MODULE, &reproducer.module)?;
    let script = format!("cd \"$(dirname \"$0\")\" || exit\n{}\n", reproducer.line(Path::new(SMALL_MODULE))?);
    save(directory, SCRIPT, &script)?;
    reproducer.line(&directory.join(SMALL_MODULE))
}

fn save(directory: &Path, name: &str, text: &str) -> Result<()> {
    let path = directory.join(name);
    let written = fs::create_dir_all(directory).and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
