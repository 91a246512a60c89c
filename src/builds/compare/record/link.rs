//! Makes a linker's command into what is the same in any two runs: options, and files by their content.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Recorder;
use crate::builds::compare::step::{Argument, Stored};
use crate::review::files::shown;

/// The temporary objects of a command that also compiles, each with what stands for it.
pub type Inline<'o> = FxHashMap<&'o OsStr, Stored>;

impl Recorder<'_> {
    /// `linker` is the command that `command`, the build's own, leads to.
    pub(super) fn link_arguments(
        &self,
        linker: &[OsString],
        command: &[OsString],
        inline: &Inline,
    ) -> Result<Vec<Argument>> {
        let (linker, command) = (joined(linker), joined(command));
        let given: FxHashSet<&OsStr> =
            command.iter().flat_map(|word| pieces(word, b",").chain(pieces(word, b"="))).collect();
        let folders: Vec<PathBuf> =
            linker.iter().filter_map(|word| after(word, "-L")).map(|it| self.absolute(it)).collect();
        let is_own = |folder: &OsStr| self.is_in_copy(&self.absolute(folder));

        let mut arguments = Vec::new();
        for word in &linker {
            if let Some(object) = inline.get(&**word) {
                arguments.push(Argument::File(object.name.clone(), object.clone()));
                continue;
            }
            // A folder matters only by what is found in it. gcc names a temporary file anew for each link.
            if after(word, "-o ").is_some()
                || after(word, "-L").is_some_and(is_own)
                || after(word, "-plugin-opt=-fresolution=").is_some()
            {
                continue;
            }
            if !self.is_ours(&self.absolute(word)) {
                let text = shown(word.as_ref()).replace(&shown(&self.bounds.copy), ".");
                arguments.push(if given.contains(&**word) { Argument::Given(text) } else { Argument::Added(text) });
            }
            let files = match after(word, "-l") {
                Some(name) => libraries(name, &folders),
                None => pieces(word, b"=,@").chain(after(word, "-T")).map(PathBuf::from).collect(),
            };
            for file in files.iter().filter(|file| self.is_ours(&self.absolute(file))) {
                let stored = self.stored(&self.absolute(file))?;
                let is_plain = file.is_relative() && after(word, "-l").is_none();
                let name = shown(if is_plain { file } else { file.file_name().unwrap_or_default().as_ref() });
                arguments.push(Argument::File(name, stored));
            }
        }
        Ok(arguments)
    }
}

/// Makes one word of `-L DIR`, of `-l NAME` and of `-o FILE`.
pub fn joined(words: &[OsString]) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for word in words {
        match joined.last_mut() {
            Some(last) if last == "-L" || last == "-l" => last.push(word),
            Some(last) if last == "-o" => last.extend([OsStr::new(" "), word]),
            _ => joined.push(word.clone()),
        }
    }
    joined
}

fn after<'w>(word: &'w OsStr, start: &str) -> Option<&'w OsStr> {
    word.as_bytes().strip_prefix(start.as_bytes()).map(OsStr::from_bytes)
}

/// The parts of a word between `separators`.
fn pieces<'w>(word: &'w OsStr, separators: &'static [u8]) -> impl Iterator<Item = &'w OsStr> {
    word.as_bytes().split(|byte| separators.contains(byte)).map(OsStr::from_bytes)
}

/// The files that `-lNAME` may mean, in the first folder that has one.
fn libraries(name: &OsStr, folders: &[PathBuf]) -> Vec<PathBuf> {
    let named = |ending: &str| OsString::from_iter(["lib".as_ref(), name, OsStr::new(ending)]);
    let files = after(name, ":").map_or_else(|| [".so", ".dylib", ".a"].map(named).to_vec(), |file| vec![file.into()]);
    let found_in = |folder: &Path| files.iter().map(|file| folder.join(file)).filter(|path| path.is_file()).collect();
    folders.iter().map(|folder| found_in(folder)).find(|found: &Vec<PathBuf>| !found.is_empty()).unwrap_or_default()
}
